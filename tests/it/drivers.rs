//! Finding drivers, and calling them as Vulkan demands.

use std::process::Command;

use serde_json::{Value, json};

use crate::shaders::Shaders;
use crate::support::*;

/// A manifest for SwiftShader, whose library is copied to a folder that a worker has no other reason to read.
fn manifest(folder: &Folder) -> Value {
    let installed = std::env::var("VK_DRIVER_FILES").unwrap();
    let installed =
        std::path::Path::new(installed.split(':').find(|path| path.contains("swiftshader")).unwrap());
    let mut manifest: Value = serde_json::from_str(&read(installed.to_str().unwrap())).unwrap();
    let library = installed.with_file_name(manifest["ICD"]["library_path"].as_str().unwrap());
    manifest["ICD"]["library_path"] = folder.write("opt/driver.so", std::fs::read(library).unwrap()).into();
    manifest
}

fn without_drivers() -> Command {
    let mut command = program(BINARY);
    command.env_remove("VK_DRIVER_FILES").env_remove("XDG_DATA_HOME");
    command
}

#[test]
#[ignore = "needs SwiftShader"]
fn a_driver_is_found_wherever_the_loader_looks() {
    let folder = Folder::new();
    let mut manifest = manifest(&folder);
    for path in ["home/.local/share/vulkan/icd.d/a.json", "data/vulkan/icd.d/a.json", "near/a.json"] {
        folder.write(path, manifest.to_string());
    }
    (manifest["file_format_version"], manifest["ICD"]["is_portability_driver"]) =
        ("1.0.1".into(), true.into());
    let places = [
        ("HOME", folder.path("home")),
        ("XDG_DATA_DIRS", folder.path("data")),
        ("XDG_CONFIG_HOME", folder.path("data")),
        ("VK_DRIVER_FILES", "near/a.json".into()),
        ("VK_DRIVER_FILES", folder.path("near")),
        ("VK_DRIVER_FILES", folder.write("portable.json", manifest.to_string())),
    ];
    for (variable, value) in places {
        let mut command = without_drivers();
        command.env(variable, &value).current_dir(folder.path("")).args([
            "run",
            "-",
            "--device",
            "swiftshader",
        ]);
        let output = run(&mut command, read(VALID).as_bytes());
        assert_eq!(output.code, 0, "{variable}={value}: {}", output.stderr);
    }
}

#[test]
#[ignore = "needs SwiftShader and a C compiler"]
fn a_broken_driver_is_named_and_what_it_prints_does_no_harm() {
    let folder = Folder::new();
    let source = "#include <unistd.h>\n__attribute__((constructor)) void greet(void) { (void)!write(1, \"Hello\\n\", 6); }";
    let (source, library) = (folder.write("noisy/noisy.c", source), folder.path("noisy/noisy.so"));
    assert_eq!(run(program("cc").args(["-shared", "-fPIC", &source, "-o", &library]), b"").code, 0);
    let noisy =
        json!({"file_format_version": "1.0.0", "ICD": {"library_path": library, "api_version": "1.3.0"}});
    let noisy = folder.write("noisy.json", noisy.to_string());
    let both = format!("{noisy}:{}", std::env::var("VK_DRIVER_FILES").unwrap());
    let with = |drivers: &str, line: &str| {
        run(without_drivers().env("VK_DRIVER_FILES", drivers).args(line.split(' ')), b"")
    };
    for (drivers, code) in [(&noisy, 2), (&both, 0)] {
        let output = with(drivers, "devices");
        assert_eq!(output.code, code);
        assert_has(&output.stderr, "noisy.so");
    }
    assert_eq!(with(&both, &format!("run {VALID} --device swiftshader")).code, 0);
}

#[test]
#[ignore = "needs lavapipe, SwiftShader and the validation layers"]
fn the_tests_run_under_the_validation_layers_and_a_message_fails_a_run() {
    for device in list(&spirule("devices --format json").json()["devices"]) {
        assert!(list(&device["layers"]).contains(&"VK_LAYER_KHRONOS_validation".into()), "{device}");
    }
    // Correct calls draw a message too, if the layers are asked to warn of those that have a newer form.
    let output = run(program(BINARY).env("VK_LAYER_LEGACY_DETECTION", "1").args(["run", VALID]), b"");
    assert_ne!(output.code, 0);
    assert_has(&(output.stdout + &output.stderr), "the validation layers report WARNING-legacy");
}

#[test]
#[ignore = "needs lavapipe"]
fn a_device_is_opened_with_just_what_the_module_needs() {
    let enabled = |name| crate::devices::example(name, "lavapipe")["runs"][0]["enabled"].take();
    assert_eq!(enabled("scale"), json!(["robustBufferAccess"]));
    assert_eq!(
        enabled("atomic-float-add"),
        json!(["VK_EXT_shader_atomic_float", "robustBufferAccess", "shaderBufferFloat32AtomicAdd"])
    );
}

const MATRICES: &str = "#extension GL_KHR_cooperative_matrix : require
    #extension GL_KHR_memory_scope_semantics : require
    #extension GL_EXT_shader_explicit_arithmetic_types : require
    #pragma use_vulkan_memory_model
    layout(binding = 0) buffer Data { uvec4 data[]; };";

#[test]
#[ignore = "needs lavapipe and glslang"]
fn a_cooperative_matrix_needs_a_shape_and_whole_subgroups() {
    let run = |width: u32, component: &str, size: u32| {
        let source = format!(
            "{MATRICES} layout(local_size_x = {width}) in;
             void main() {{
                 coopMatStore(coopmat<{component}, gl_ScopeSubgroup, {size}, {size}, gl_MatrixUseA>(1), data, 0, 4, 0);
             }}"
        );
        let run = &Shaders::new(&[("comp", &source)]).run(&json!({}), "--device lavapipe").json()["runs"][0];
        format!("{} {} {}", run["outcome"], run["reason"], run["enabled"])
    };
    let fixed = run(8, "float16_t", 8);
    assert!(fixed.starts_with("\"passed") && !fixed.contains("Flexible"), "{fixed}");
    assert_has(&run(8, "float16_t", 16), "cooperativeMatrixFlexibleDimensions");
    assert_has(&run(8, "uint", 8), "\"unsupported\" \"the device has no cooperative-matrix shape");
    assert_has(&run(4, "float16_t", 8), "a multiple of the subgroupSize");

    // lavapipe has each of these matrices, but multiplies bytes only if both have one sign.
    for (second, outcome) in [("int8_t", "passed"), ("uint8_t", "unsupported")] {
        let matrix = |of, usage| format!("coopmat<{of}, gl_ScopeSubgroup, 16, 16, gl_MatrixUse{usage}>(1)");
        let product = [matrix("int8_t", "A"), matrix(second, "B"), matrix("int", "Accumulator")].join(", ");
        let source = format!(
            "{MATRICES} layout(local_size_x = 8) in; void main() {{ coopMatStore(coopMatMulAdd({product}), data, 0, 4, 0); }}"
        );
        let answer = Shaders::new(&[("comp", &source)]).run(&json!({}), "--device lavapipe").json();
        assert_eq!(each(&answer["runs"], "outcome"), [outcome], "{}", answer["runs"][0]["reason"]);
    }
}

#[test]
#[ignore = "needs lavapipe, SwiftShader and glslang"]
fn a_pipeline_past_a_limit_is_refused_before_the_driver_is_called() {
    let source = "layout(binding = 0) uniform U { int value; } all[16]; shared int sum; void main() { sum = all[15].value; }";
    let answer = Shaders::new(&[("comp", source)]).run(&json!({}), "--device swiftshader,lavapipe").json();
    assert_eq!(each(&answer["runs"], "outcome"), ["unsupported", "passed"]);
    assert_has(each(&answer["runs"], "reason")[0], "maxPerStageDescriptorUniformBuffers");

    let source = "layout(points, invocations = 99) in; layout(points, max_vertices = 1) out; void main() {}";
    let answer = Shaders::new(&[("geom", source)]).run(&json!({}), "--device lavapipe").json();
    assert_eq!(each(&answer["runs"], "outcome"), ["unsupported"]);
    assert_has(each(&answer["runs"], "reason")[0], "maxGeometryShaderInvocations");
}
