//! `devices`, `run` and `validate --device`.

use serde_json::{Value, json};

use crate::support::*;

pub fn example(name: &str, devices: &str) -> Value {
    spirule(&format!(
        "run examples/{name}.spvasm --job examples/{name}.json --device {devices} --format json"
    ))
    .json()
}

pub fn run_job(module: &str, job: &Value, devices: &str) -> Output {
    let folder = Folder::new();
    let job = folder.write("job.json", job.to_string());
    piped(&format!("run - --job {job} --device {devices} --format json"), module)
}

pub fn scale_job() -> Value {
    serde_json::from_str(&read("examples/scale.json")).unwrap()
}

#[test]
fn without_a_driver_it_says_what_to_install() {
    for line in ["devices".into(), format!("run {VALID}"), format!("validate --device all {VALID}")] {
        let output =
            run(program(BINARY).env("SPIRULE_VULKAN_LOADER", "./absent.so").args(line.split(' ')), b"");
        assert_eq!(output.code, 2);
        assert_has(&output.stderr, "mesa-lavapipe");
    }
    let service = Service::of(program(BINARY).env("SPIRULE_VULKAN_LOADER", "./absent.so").arg("serve"));
    assert_eq!(
        ["/v1/validate", "/v1/execute"]
            .map(|path| service.post_as_operator(path, &[("module", "m", &read(VALID))]).status),
        [200, 409]
    );
}

#[test]
#[ignore = "needs lavapipe and SwiftShader"]
fn the_examples_compute_their_values() {
    for name in ["scale", "subgroup-sum"] {
        assert_eq!(each(&example(name, "lavapipe,swiftshader")["runs"], "outcome"), ["passed"; 2]);
    }
    for (name, feature) in
        [("cooperative-matrix", "cooperativeMatrix"), ("atomic-float-add", "Float32AtomicAdd")]
    {
        let answer = example(name, "lavapipe,swiftshader");
        assert_eq!(each(&answer["runs"], "outcome"), ["passed", "unsupported"]);
        assert_has(each(&answer["runs"], "reason")[0], feature);
    }
}

#[test]
#[ignore = "needs lavapipe and SwiftShader"]
fn a_wrong_expectation_is_a_mismatch_and_a_wrong_job_an_error() {
    let mut job = scale_job();
    job["buffers"][1]["expect"][1] = 5.into();
    let output = run_job(&read(VALID), &job, "swiftshader");
    let run = &output.json()["runs"][0];
    assert_eq!((output.code, &run["outcome"]), (1, &"mismatch".into()));
    assert_eq!(run["buffers"][1]["differences"], json!([{"index": 1, "expected": 5.0, "found": 4.5}]));
    job["buffers"][1]["tolerance"] = json!({"absolute": 0.5});
    assert_eq!(run_job(&read(VALID), &job, "swiftshader").code, 0);
    job["buffers"][1]["binding"] = 7.into();
    assert_has(&run_job(&read(VALID), &job, "swiftshader").stderr, "no buffer for set 0, binding 1");
}

#[test]
#[ignore = "needs lavapipe and SwiftShader"]
fn seeded_runs_agree_and_differences_between_devices_are_found() {
    assert_eq!(spirule(&format!("run {VALID} --device all")).code, 0);
    // Subgroups have 8 invocations on one and 4 on the other.
    let wide = read("examples/subgroup-sum.spvasm").replace("LocalSize 4", "LocalSize 8");
    let output = piped("run - --device lavapipe,swiftshader --format json", wide);
    assert_eq!((output.code, &output.json()["disagreements"][0]["mismatches"]), (1, &8.into()));
}

#[test]
#[ignore = "needs lavapipe and SwiftShader"]
fn an_invalid_or_unfit_module_reaches_no_driver() {
    let too_wide = read(VALID).replace("LocalSize 2", "LocalSize 4096");
    for (module, outcome) in
        [(read(INVALID), "invalid"), ("nonsense".into(), "invalid"), (too_wide, "unsupported")]
    {
        let run = &piped("run - --device lavapipe --format json", module).json()["runs"][0];
        assert_eq!((&run["outcome"], &run["driver_micros"]), (&outcome.into(), &Value::Null));
    }
}

#[test]
#[ignore = "needs lavapipe and SwiftShader"]
fn a_device_and_its_exported_profile_give_one_fit() {
    let (folder, module) = (Folder::new(), "examples/cooperative-matrix.spvasm");
    for (device, code) in [("lavapipe", 0), ("swiftshader", 1)] {
        let profile = folder.write("profile.json", spirule(&format!("devices --export {device}")).stdout);
        let live = spirule(&format!("validate --device {device} {module}"));
        assert_eq!(
            (live.code, live.stdout),
            (code, spirule(&format!("validate --profile {profile} {module}")).stdout)
        );
    }
    assert_has(&spirule(&format!("validate --device all {module}")).stdout, "on swiftshader: ");
    assert_has(&spirule("devices --export nothing").stderr, "lavapipe");
}

#[test]
#[ignore = "needs lavapipe and SwiftShader"]
fn a_lone_stage_gets_a_partner_or_is_compiled_alone() {
    let mesh = "OpCapability MeshShadingEXT\nOpExtension \"SPV_EXT_mesh_shader\"";
    let stages: [(_, _, &[_], _); 6] = [
        ("Vertex", "", &[], "all"),
        ("Fragment", "", &["OriginUpperLeft"], "all"),
        (
            "Geometry",
            "OpCapability Geometry",
            &["InputPoints", "OutputPoints", "OutputVertices 1", "Invocations 1"],
            "lavapipe",
        ),
        ("TessellationControl", "OpCapability Tessellation", &["OutputVertices 3"], "lavapipe"),
        (
            "TessellationEvaluation",
            "OpCapability Tessellation",
            &["Triangles", "SpacingEqual", "VertexOrderCw"],
            "lavapipe",
        ),
        (
            "MeshEXT",
            mesh,
            &["LocalSize 1 1 1", "OutputPoints", "OutputVertices 1", "OutputPrimitivesEXT 1"],
            "lavapipe",
        ),
    ];
    for (model, declarations, modes, devices) in stages {
        let modes: String = modes.iter().map(|mode| format!("OpExecutionMode %main {mode}\n")).collect();
        let module = format!(
            "OpCapability Shader\n{declarations}\nOpMemoryModel Logical GLSL450\nOpEntryPoint {model} %main \"main\"\n{modes}\
             %void = OpTypeVoid\n%fn = OpTypeFunction %void\n%main = OpFunction %void None %fn\n%entry = OpLabel\n\
             OpReturn\nOpFunctionEnd"
        );
        let output = piped(&format!("run - --device {devices}"), module);
        assert_eq!(output.code, 0, "{model}: {}{}", output.stdout, output.stderr);
        let has_partner = ["Vertex", "Fragment", "MeshEXT"].contains(&model);
        assert_has(
            &output.stdout,
            if has_partner { "passed\n  note: a generated" } else { ": compiled: it was not run" },
        );
    }
    assert_eq!(spirule("run examples/draw/quad.frag.spvasm --compile-only --device all").code, 0);
    assert_has(&spirule(&format!("run {VALID} --compile-only")).stdout, "passed: compiled and not run");
}
