//! `spirule requirements` over many modules.

use serde_json::json;

use crate::fit::{declaring, sampling};
use crate::support::*;

#[test]
fn a_folder_gives_the_union_and_who_demands_what() {
    let folder = Folder::new();
    let storage =
        declaring(&sampling("Vertex", 4, 0), r#"OpExtension "SPV_KHR_storage_buffer_storage_class""#);
    let old = folder.write("old.spvasm", storage.replace("DescriptorSet 0", "DescriptorSet 9"));
    let new = declaring(&sampling("Fragment", 64, 0), "OpCapability Float64")
        .replace("Version: 1.0", "Version: 1.3");
    let new = folder.write(&native("sub/new.spvasm"), new);
    let alone = spirule(&format!("requirements --format json {old}")).json();
    assert_eq!(alone["extensions"], json!(["VK_KHR_storage_buffer_storage_class"]));
    assert_eq!(alone.as_object().unwrap().len(), 5);

    // Vulkan 1.1 has taken that extension in.
    let union = spirule(&format!("requirements --format json {}", folder.path(""))).json();
    assert_eq!([&union["vulkan"], &union["extensions"]], [&json!("1.1"), &json!([])]);
    assert_eq!(union["features"], json!(["shaderFloat64", "shaderSampledImageArrayDynamicIndexing"]));
    assert_eq!(
        ["maxBoundDescriptorSets", "maxPerStageDescriptorSamplers"].map(|it| &union["limits"][it]),
        [10, 64]
    );
    for (demand, modules) in [
        ("vulkan", json!([new])),
        ("shaderSampledImageArrayDynamicIndexing", json!([old, new])),
        ("maxBoundDescriptorSets", json!([old])),
        ("maxPerStageDescriptorSamplers", json!([new])),
    ] {
        assert_eq!(union["demanded_by"][demand], modules, "{demand}");
    }
    assert_eq!(each(&union["modules"], "least_vulkan"), ["1.0", "1.1"]);

    let text = piped(&format!("requirements - {new}"), read(&old));
    let lines: Vec<_> =
        text.stdout.lines().map(|line| Vec::from_iter(line.split_whitespace()).join(" ")).collect();
    for line in
        [format!("Vulkan 1.1 {new}"), format!("shaderFloat64 {new}"), "maxBoundDescriptorSets >= 10 -".into()]
    {
        assert!(lines.contains(&line), "{line:?} is not in:\n{}", text.stdout);
    }
    assert_eq!(text.code, 0);
}

#[test]
fn a_module_that_is_invalid_or_unreadable_is_named_and_fails_the_run() {
    let invalid = spirule(&format!("requirements {VALID} {INVALID}"));
    assert_eq!(invalid.code, 1);
    [BROKEN_RULE, "Limits:", "leaves out 1 of 2 modules"]
        .iter()
        .for_each(|part| assert_has(&invalid.stdout, part));

    let unreadable = spirule(&format!("requirements --format json {VALID} absent.spv {INVALID}"));
    let union = unreadable.json();
    assert_eq!((unreadable.code, &union["unreadable"]), (2, &json!(["absent.spv"])));
    assert_eq!([each(&union["modules"], "name"), each(&union["invalid"], "name")], [[VALID], [INVALID]]);
}
