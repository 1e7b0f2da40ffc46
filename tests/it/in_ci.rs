//! What a CI system and an editor need: paths in the checkout, short lines, and a target for each module.

use serde_json::Value;

use crate::pipelines::{FRAGMENT, MISMATCH, VERTEX};
use crate::support::*;

/// A repository with `shaders/g.frag`.
fn repository() -> Folder {
    let folder = Folder::new();
    folder.write(".git/HEAD", "");
    folder.write("shaders/g.frag", "");
    folder
}

/// Writes an invalid binary whose fault is at line 7 of `source`.
fn compile(folder: &Folder, module: &str, source: &str) {
    let named = format!("%file = OpString {source:?}\n%void =");
    let text = read(INVALID).replace("%void =", &named).replace("%scaled =", "OpLine %file 7 3\n%scaled =");
    folder.write(module, assembled(&folder.write("scratch.txt", text)));
}

fn within(folder: &Folder, working: &str, line: &str) -> Output {
    run(program(BINARY).current_dir(folder.path(working)).args(line.split_whitespace()), b"")
}

fn first_result(output: Output) -> Value {
    output.json()["runs"][0]["results"][0].take()
}

fn uri(result: &Value) -> &Value {
    &result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]
}

#[test]
fn a_compilers_path_is_found_in_the_repository() {
    let folder = repository();
    let recorded = [
        "shaders/g.frag",
        "./shaders//g.frag",
        "../shaders/g.frag",
        "../../../src/shaders/g.frag",
        &folder.path("shaders/g.frag"),
        "/home/runner/work/repo/repo/shaders/g.frag",
        "D:/a/repo/repo/shaders/g.frag",
        r"D:\a\repo\repo\shaders\g.frag",
        "file:///D:/a/repo/repo/shaders/g.frag",
    ];
    folder.write("g.frag", "A shorter tail must not win.");
    for source in recorded {
        compile(&folder, "build/out/g.spv", source);
        for (working, module) in [("", "build/out/g.spv"), ("build", "out/g.spv")] {
            let result = first_result(within(&folder, working, &format!("validate --format sarif {module}")));
            assert_eq!(uri(&result), "shaders/g.frag", "{source} from {working:?}");
            assert_eq!(result["analysisTarget"]["uri"], "build/out/g.spv");
        }
        let annotations = within(&folder, "build", "validate --format github out").stdout;
        assert_has(&annotations, "::error file=shaders/g.frag,line=7,col=3,");
    }
}

#[test]
fn a_source_beside_its_module_wins_and_a_source_root_finds_the_others() {
    let folder = repository();
    let found = |line: &str| {
        uri(&first_result(within(&folder, "", &format!("validate --format sarif {line}")))).clone()
    };
    ["shaders/g.spv", "build/g.spv"].iter().for_each(|module| compile(&folder, module, "g.frag"));
    assert_eq!([found("shaders"), found("build")], ["shaders/g.frag", "g.frag"]);
    assert_eq!(found("--source-root shaders build"), "shaders/g.frag");
    folder.write("spirule.toml", "source-root = \"shaders\"");
    assert_eq!(found("build"), "shaders/g.frag");
    compile(&folder, "build/g.spv", "D:/elsewhere/h.frag");
    assert_eq!(found("build"), "file:///D:/elsewhere/h.frag");
    assert_has(&within(&folder, "", "validate --source-root absent build").stderr, "is not a folder");
}

#[test]
fn githubs_fingerprint_is_the_same_from_any_folder_and_the_older_ones_are_a_baselines() {
    let folder = repository();
    compile(&folder, "build/g.spv", "../shaders/g.frag");
    let [top, inner] = [("", "build/g.spv"), ("build", "g.spv")].map(|(working, module)| {
        first_result(within(&folder, working, &format!("validate --format sarif {module}")))["partialFingerprints"].take()
    });
    assert!(top["primaryLocationLineHash"].is_string());
    assert_eq!(top["primaryLocationLineHash"], inner["primaryLocationLineHash"]);
    within(&folder, "build", "validate --baseline accepted.json --update-baseline g.spv");
    assert_has(&read(&folder.path("build/accepted.json")), inner["spirule/v2"].as_str().unwrap());
    assert_eq!(within(&folder, "", "validate --format sarif --baseline build/accepted.json build").code, 0);
}

#[test]
fn the_short_format_has_a_line_that_an_editor_can_open() {
    let (folder, service) = (repository(), Service::start(""));
    compile(&folder, "build/g.spv", "D:/a/repo/shaders/g.frag");
    folder.write("build/plain.spv", assembled(INVALID));
    folder.write("build/typo.spvasm", "OpCapability Shader\n\n  OpNothing\n");
    let local = within(&folder, "build", "validate --format short g.spv plain.spv typo.spvasm").stdout;
    let lines: Vec<_> = local.lines().collect();
    for (line, start) in lines.iter().zip(["../shaders/g.frag:7:3", "plain.spv:1:1", "typo.spvasm:3:3"]) {
        assert!(line.starts_with(&format!("{start}: error: ")), "{line}");
    }
    assert!(lines[1].contains("(instruction ") && lines[1].ends_with(&format!("[{BROKEN_RULE}]")));
    let remote = format!("validate --server {} --format short g.spv plain.spv typo.spvasm", service.url(""));
    assert_eq!(within(&folder, "build", &remote).stdout, local);
    let answer = service.post("/v1/validate?format=short&name=plain.spv", assembled(INVALID));
    assert_eq!(answer.text.lines().next(), Some(lines[1]));
}

const SHADER: &str = "OpCapability Shader\nOpMemoryModel Logical GLSL450\nOpEntryPoint Fragment %main \"main\"\n\
                      OpExecutionMode %main OriginUpperLeft\n%void = OpTypeVoid\n%fn = OpTypeFunction %void\n\
                      %main = OpFunction %void None %fn\n%start = OpLabel\nOpReturn\nOpFunctionEnd\n";
const VERTEX_ID: &str = "OpDecorate %id BuiltIn VertexId\n%int = OpTypeInt 32 1\n%in = OpTypePointer Input %int\n\
                         %id = OpVariable %in Input\n%void =";

#[test]
fn auto_gives_each_module_its_own_target() {
    let (folder, service) = (Folder::new(), Service::start(""));
    let modules = [
        ("1.0", SHADER.into(), "vulkan1.0"),
        ("1.3", SHADER.into(), "vulkan1.1"),
        ("1.4", SHADER.into(), "vulkan1.1spv1.4"),
        ("1.6", SHADER.into(), "vulkan1.3"),
        ("1.0", SHADER.replace("Upper", "Lower"), "opengl4.5"),
        ("1.0", SHADER.replace("%void =", VERTEX_ID), "opengl4.5"),
        ("1.5", "OpCapability Shader\nOpCapability Linkage\nOpMemoryModel Logical GLSL450".into(), "spv1.5"),
        ("1.2", "OpCapability Kernel\nOpCapability Addresses\nOpCapability Linkage\nOpMemoryModel Physical64 OpenCL".into(), "opencl3.0"),
    ];
    for (number, (version, text, _)) in modules.iter().enumerate() {
        folder.write(&format!("{number}.spvasm"), format!("; Version: {version}\n{text}"));
    }
    let output = within(&folder, "", "validate --target-env auto --format json .");
    assert_eq!(each(&output.json()["modules"], "target_env"), modules.map(|it| it.2));
    assert_eq!((output.code, &output.json()["target_env"]), (0, &"auto".into()), "{}", output.stdout);
    let remote = format!("validate --server {} --target-env auto --format json .", service.url(""));
    assert_eq!(within(&folder, "", &remote).stdout, output.stdout);
    let text = within(&folder, "", "validate --target-env auto .").stdout;
    [&native("no client API's rules were checked in ./6.spvasm"), "vulkan1.0 for 1 module"]
        .iter()
        .for_each(|it| assert_has(&text, it));

    let not_for_vulkan =
        SHADER.replace("OpExecutionMode", "OpExecutionMode %main PixelCenterInteger\nOpExecutionMode");
    assert_has(&piped("validate --target-env auto -", not_for_vulkan).stdout, "error[VUID-");
    assert_has(
        &spirule(&format!("validate --target-env auto --pipeline {VERTEX} {FRAGMENT}")).stdout,
        MISMATCH,
    );
    assert_eq!(piped("validate --target-env auto -", "not a module").code, 1);
}

#[test]
fn a_folder_has_its_own_settings_under_the_flags() {
    let (folder, service) = (Folder::new(), Service::start(""));
    for name in ["a", "old/b", "old/lax/c", "older/d"] {
        folder.write(&format!("{name}.spvasm"), read(INVALID));
    }
    let inner = format!("[[folder]]\npath = \"old/lax\"\nallow = [\"{BROKEN_RULE}\"]\n");
    let outer = "[[folder]]\npath = \"old\"\ntarget-env = \"vulkan1.1\"\n";
    folder.write("spirule.toml", format!("target-env = \"vulkan1.3\"\n{inner}{outer}"));
    for server in [String::new(), format!("--server {}", service.url(""))] {
        let report = within(&folder, "old", &format!("validate {server} --format json ..")).json();
        assert_eq!(
            each(&report["modules"], "target_env"),
            ["vulkan1.3", "vulkan1.1", "vulkan1.1", "vulkan1.3"]
        );
        assert_eq!(
            Vec::from_iter(list(&report["modules"]).iter().map(|it| it["valid"] == true)),
            [false, false, true, false]
        );
    }
    let overruled = within(&folder, "", "validate --target-env vulkan1.2 --format json .").json();
    assert_eq!(each(&overruled["modules"], "target_env"), ["vulkan1.2"; 4]);
    assert_eq!(within(&folder, "", "impact 1.6r2 1.6r3 --format json .").json()["checked"], 4);

    for (table, cause) in [
        ("strict = true", "needs `path"),
        ("path = \"old/**\"", "is a glob"),
        ("path = \"old\"\nbaseline = \"a.json\"", "is for the whole run"),
        ("path = \"old\"\ntarget = \"spv1.0\"", "unknown parameter"),
        ("path = \"olde\"", "does not exist"),
    ] {
        folder.write("spirule.toml", format!("[[folder]]\n{table}"));
        assert_has(&within(&folder, "", "validate .").stderr, cause);
    }
}
