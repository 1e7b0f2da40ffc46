//! Validation against a device profile, and `spirule requirements`.

use serde_json::{Value, json};

use crate::support::*;

const COOPERATIVE: &str = "examples/cooperative-matrix.spvasm";

/// Its workgroup is `SpecId` 0 wide, and shares four doubles for each invocation.
const TILED: &str = r#"; Version: 1.3
    OpCapability Shader
    OpCapability Float64
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "main"
    OpDecorate %width SpecId 0
    OpDecorate %size BuiltIn WorkgroupSize
    %void = OpTypeVoid
    %signature = OpTypeFunction %void
    %uint = OpTypeInt 32 0
    %uint3 = OpTypeVector %uint 3
    %double = OpTypeFloat 64
    %one = OpConstant %uint 1
    %four = OpConstant %uint 4
    %width = OpSpecConstant %uint 64
    %size = OpSpecConstantComposite %uint3 %width %one %one
    %length = OpSpecConstantOp %uint IMul %width %four
    %array = OpTypeArray %double %length
    %pointer = OpTypePointer Workgroup %array
    %tile = OpVariable %pointer Workgroup
    %main = OpFunction %void None %signature
    %entry = OpLabel
    %all = OpLoad %array %tile
    OpReturn
    OpFunctionEnd
"#;

fn report(device: &Value, flags: &str, module: &str) -> Value {
    let file = json!({
        "capabilities": {"device": device},
        "profiles": {"VP_TEST": {"api-version": "1.3.0", "capabilities": ["device"]}},
    });
    let folder = Folder::new();
    let profile = folder.write("profile.json", file.to_string());
    piped(&format!("validate --format json --profile {profile} {flags} -"), module).json()["modules"][0]
        .take()
}

fn small_device() -> Value {
    json!({
        "extensions": {},
        "features": {"VkPhysicalDeviceFeatures": {"shaderFloat64": true}},
        "properties": {"VkPhysicalDeviceProperties": {"limits": {
            "maxComputeWorkGroupSize": [256, 256, 64],
            "maxComputeWorkGroupInvocations": 256,
            "maxComputeSharedMemorySize": 4096,
        }}},
    })
}

#[test]
fn limits_hold_for_the_specialized_module() {
    let broken = |flags| each(&report(&small_device(), flags, TILED)["diagnostics"], "rule").join(" ");
    assert_eq!(broken(""), "");
    assert_eq!(broken("--spec-constant 0=128 --spec-constant 7=1"), "");
    assert_eq!(broken("--spec-constant 0=129"), "VUID-RuntimeSpirv-Workgroup-06530");
    assert_has(&broken("--spec-constant 0=257"), "VUID-RuntimeSpirv-x-06429");
    assert_eq!(broken("--spec-constant 0=0.5"), "spirule-SpecConstant");
}

#[test]
fn a_missing_feature_is_named_and_an_unstated_one_is_not_checked() {
    let mut device = small_device();
    device["features"]["VkPhysicalDeviceFeatures"]["shaderFloat64"] = false.into();
    assert_has(each(&report(&device, "", TILED)["diagnostics"], "message")[0], "shaderFloat64");

    device["features"] = json!({});
    let unstated = report(&device, "", TILED);
    assert_eq!((&unstated["valid"], &unstated["not_checked"]), (&json!(true), &json!(["shaderFloat64"])));
}

#[test]
fn cooperative_matrices_need_a_shape() {
    let with_shapes = |shapes: Value| {
        let device = json!({
            "extensions": {"VK_KHR_cooperative_matrix": 2},
            "features": {"VkPhysicalDeviceCooperativeMatrixFeaturesKHR": {"cooperativeMatrix": true}},
            "cooperativeMatrixProperties": shapes,
        });
        report(&device, "", &read(COOPERATIVE))
    };
    let shape = |size: u32, saturates: bool| {
        json!([{
            "MSize": size, "NSize": size, "KSize": size, "scope": "VK_SCOPE_SUBGROUP_KHR",
            "AType": "VK_COMPONENT_TYPE_FLOAT16_KHR", "BType": "VK_COMPONENT_TYPE_FLOAT16_KHR",
            "CType": "VK_COMPONENT_TYPE_FLOAT32_KHR", "ResultType": "VK_COMPONENT_TYPE_FLOAT32_KHR",
            "saturatingAccumulation": saturates,
        }])
    };
    let broken = |shapes| each(&with_shapes(shapes)["diagnostics"], "rule").join(" ");
    assert_eq!(broken(shape(8, false)), "");
    assert_eq!(broken(shape(8, true)), "VUID-RuntimeSpirv-OpCooperativeMatrixMulAddKHR-10060");
    assert_has(&broken(shape(16, false)), "VUID-RuntimeSpirv-OpTypeCooperativeMatrixKHR-10163");
    assert!(list(&with_shapes(Value::Null)["not_checked"]).contains(&json!("cooperativeMatrixProperties")));
}

#[test]
fn features_choose_the_block_layout() {
    let packed = read(VALID).replace("OpTypeRuntimeArray %float", "OpTypeRuntimeArray %float3");
    let packed = packed
        .replace("ArrayStride 4", "ArrayStride 12")
        .replace("OpTypeFloat 32", "OpTypeFloat 32\n%float3 = OpTypeVector %float 3");
    let stride_faults = |has: bool| {
        let device = json!({"features": {"VkPhysicalDeviceVulkan12Features": {"scalarBlockLayout": has}}});
        let report = report(&device, "", &packed);
        each(&report["diagnostics"], "message")
            .iter()
            .filter(|it| it.to_lowercase().contains("stride"))
            .count()
    };
    assert!(stride_faults(false) > 0);
    assert_eq!(stride_faults(true), 0);
}

#[test]
fn roadmaps_are_known_by_name() {
    assert_eq!(spirule(&format!("validate --profile VP_KHR_roadmap_2026 {COOPERATIVE}")).code, 0);
    let refused = spirule(&format!("validate --profile VP_KHR_roadmap_2022 {COOPERATIVE}"));
    assert_eq!(refused.code, 1);
    assert_has(&refused.stdout, "VK_KHR_cooperative_matrix");
    assert_has(
        &spirule(&format!("validate --profile VP_KHR_roadmap_1999 {VALID}")).stderr,
        "VP_KHR_roadmap_2024",
    );
}

#[test]
fn requirements_are_the_least_that_fits() {
    let needs = piped("requirements --format json --spec-constant 0=100 -", TILED).json();
    assert_eq!(
        [&needs["vulkan"], &needs["extensions"], &needs["features"]],
        [&json!("1.1"), &json!([]), &json!(["shaderFloat64"])]
    );
    assert_eq!(
        [&needs["limits"]["maxComputeWorkGroupSize[0]"], &needs["limits"]["maxComputeSharedMemorySize"]],
        [100, 3200]
    );

    let text = spirule(&format!("requirements {COOPERATIVE}")).stdout;
    for line in
        ["Vulkan 1.3\n", "  VK_KHR_cooperative_matrix\n", "  cooperativeMatrix\n", "  shaderFloat16\n"]
    {
        assert_has(&text, line);
    }
    let invalid = spirule(&format!("requirements {INVALID}"));
    assert_eq!(invalid.code, 1);
    assert_has(&invalid.stdout, BROKEN_RULE);
}

#[test]
#[ignore = "needs ../shared/profiles"]
fn a_cooperative_matrix_fits_lavapipe_and_not_swiftshader() {
    let folders = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).ancestors();
    let profiles = folders.map(|it| it.join("shared/profiles")).find(|it| it.exists()).unwrap();
    let on =
        |device| spirule(&format!("validate --profile {}/{device}.json {COOPERATIVE}", profiles.display()));
    assert_eq!([on("lavapipe-26.2").code, on("swiftshader").code], [0, 1]);
    assert_has(&on("swiftshader").stdout, "the feature cooperativeMatrix");
}
