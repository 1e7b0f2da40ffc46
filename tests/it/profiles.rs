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
fn a_length_is_folded_through_vectors_and_one_that_is_unknown_is_named() {
    let with_length =
        |length: &str| TILED.replace("%length = OpSpecConstantOp %uint IMul %width %four", length);
    let folded = with_length(
        "%fours = OpConstantComposite %uint3 %four %four %four
        %product = OpSpecConstantOp %uint3 IMul %size %fours
        %turned = OpSpecConstantOp %uint3 VectorShuffle %fours %product 0 3 1
        %patched = OpSpecConstantOp %uint3 CompositeInsert %one %turned 0
        %length = OpSpecConstantOp %uint CompositeExtract %patched 1",
    );
    let broken = |flags| each(&report(&small_device(), flags, &folded)["diagnostics"], "rule").join(" ");
    assert_eq!(broken("--spec-constant 0=128"), "");
    assert_eq!(broken("--spec-constant 0=129"), "VUID-RuntimeSpirv-Workgroup-06530");

    let unknown =
        with_length("%zero = OpConstant %uint 0\n%length = OpSpecConstantOp %uint UDiv %width %zero");
    assert_eq!(report(&small_device(), "", &unknown)["not_checked"], json!(["the size of %tile"]));
    assert_eq!(
        piped("requirements --format json -", unknown).json()["not_checked"],
        json!(["the size of %tile"])
    );
}

#[test]
fn push_constants_have_a_size_though_they_hold_a_pointer_that_is_declared_later() {
    let module = r#"OpCapability Shader; OpCapability PhysicalStorageBufferAddresses
        OpMemoryModel PhysicalStorageBuffer64 GLSL450; OpEntryPoint Vertex %main "main" %pushed
        OpDecorate %Pushed Block; OpMemberDecorate %Pushed 0 Offset 128
        OpDecorate %Data Block; OpMemberDecorate %Data 0 Offset 0
        %void = OpTypeVoid; %fn = OpTypeFunction %void; %uint = OpTypeInt 32 0
        OpTypeForwardPointer %address PhysicalStorageBuffer; %Pushed = OpTypeStruct %address
        %Data = OpTypeStruct %uint; %address = OpTypePointer PhysicalStorageBuffer %Data
        %pointer = OpTypePointer PushConstant %Pushed; %pushed = OpVariable %pointer PushConstant
        %main = OpFunction %void None %fn; %entry = OpLabel; OpReturn; OpFunctionEnd"#
        .replace(';', "\n");
    assert_eq!(report(&json!({}), "", &module)["valid"], false);
    assert_eq!(piped("requirements --format json -", module).json()["limits"]["maxPushConstantsSize"], 136);
}

#[test]
fn a_feature_that_is_false_or_unstated_is_absent() {
    let mut device = small_device();
    for features in [json!({"VkPhysicalDeviceFeatures": {"shaderFloat64": false}}), json!({})] {
        device["features"] = features;
        let report = report(&device, "", TILED);
        assert_eq!(report["valid"], false);
        assert_has(each(&report["diagnostics"], "message")[0], "shaderFloat64");
    }
}

#[test]
fn an_unstated_limit_is_the_guaranteed_minimum() {
    let device = json!({"features": {"VkPhysicalDeviceFeatures": {"shaderFloat64": true}}});
    let broken = |flags, module| each(&report(&device, flags, module)["diagnostics"], "rule").join(" ");
    assert_eq!(broken("--spec-constant 0=128", TILED), "");
    assert_has(&broken("--spec-constant 0=129", TILED), "VUID-RuntimeSpirv-x-06429");
    let shared = |doubles: u32| {
        TILED.replace("%four = OpConstant %uint 4", &format!("%four = OpConstant %uint {doubles}"))
    };
    let [fitting, larger, endless] = [32, 33, u32::MAX / 64].map(shared);
    assert_eq!(broken("", &fitting), "");
    assert_eq!([broken("", &larger), broken("", &endless)], ["VUID-RuntimeSpirv-Workgroup-06530"; 2]);

    let roadmap = piped("validate --profile VP_KHR_roadmap_2024 -", &larger);
    assert_eq!(roadmap.code, 1);
    assert_has(&roadmap.stdout, "shaderFloat64");
    assert_has(&roadmap.stdout, "maxComputeSharedMemorySize is 16384");
}

#[test]
fn what_a_version_makes_mandatory_is_present() {
    let needing = |capability: &str| {
        read(VALID).replace("OpCapability Shader", &format!("OpCapability Shader\nOpCapability {capability}"))
    };
    let fits = |capability| report(&json!({}), "", &needing(capability))["valid"] == true;
    assert!(["MultiView", "GroupNonUniform"].into_iter().all(fits));
    assert!(!["Int16", "GroupNonUniformVote"].into_iter().any(fits));
}

#[test]
fn a_set_past_the_limit_is_an_error() {
    let in_set =
        |set: &str| report(&json!({}), "", &read(VALID).replace("DescriptorSet 0", set))["valid"] == true;
    assert_eq!(["DescriptorSet 3", "DescriptorSet 4"].map(in_set), [true, false]);
}

#[test]
fn a_mesh_shader_needs_its_feature() {
    let module = r#"OpCapability MeshShadingEXT; OpExtension "SPV_EXT_mesh_shader"; OpMemoryModel Logical GLSL450
        OpEntryPoint MeshEXT %main "main"; OpExecutionMode %main LocalSize 1 1 1; OpExecutionMode %main OutputPoints
        OpExecutionMode %main OutputVertices 3; OpExecutionMode %main OutputPrimitivesEXT 1
        %void = OpTypeVoid; %fn = OpTypeFunction %void
        %main = OpFunction %void None %fn; %entry = OpLabel; OpReturn; OpFunctionEnd"#;
    let broken = |has: bool| {
        let features = json!({"VkPhysicalDeviceMeshShaderFeaturesEXT": {"meshShader": has}});
        let device = json!({"extensions": {"VK_EXT_mesh_shader": 1}, "features": features});
        each(&report(&device, "", &module.replace(';', "\n"))["diagnostics"], "rule").join(" ")
    };
    assert_eq!([true, false].map(broken), ["", "spirule-StageFeature"]);
}

/// A file with one profile, which has doubles or not.
fn profile_file(name: &str, parents: &[&str], has_doubles: bool) -> String {
    let device = json!({"features": {"VkPhysicalDeviceFeatures": {"shaderFloat64": has_doubles}}});
    let profile = json!({"api-version": "1.3.0", "capabilities": ["device"], "profiles": parents});
    json!({"capabilities": {"device": device}, "profiles": {name: profile}}).to_string()
}

#[test]
fn a_parent_is_beside_its_child_or_built_in_or_named() {
    let folder = Folder::new();
    let child = folder.write("child.json", profile_file("VP_A", &["VP_Z", "VP_KHR_roadmap_2022"], false));
    // Only the roadmap takes so wide a workgroup, and only the other parent has doubles.
    let validate = || piped(&format!("validate --profile {child} --spec-constant 0=256 -"), TILED);
    assert_eq!(validate().code, 2);
    assert_has(&validate().stderr, "VP_Z");
    folder.write("other.json", "not JSON, but VP_Z");
    folder.write("parent.json", profile_file("VP_Z", &["VP_A"], true));
    assert_eq!(validate().code, 0, "{}", validate().stdout);

    let (service, files) =
        (Service::start(""), ["child.json", "parent.json"].map(|name| read(&folder.path(name))));
    let parts = [("module", "m", TILED), ("profile", "a", &files[0]), ("profile", "z", &files[1])];
    assert_eq!(service.post_parts("/v1/validate?fail&profile=VP_A", &parts).status, 200);
    assert_has(&service.post_parts("/v1/validate", &parts[..2]).text, "VP_Z");
}

#[test]
fn a_module_must_fit_each_profile() {
    let (folder, service) = (Folder::new(), Service::start(""));
    let with = folder.write("with.json", profile_file("VP_WITH", &[], true));
    let without = folder.write("without.json", profile_file("VP_WITHOUT", &[], false));
    let config = folder.write("spirule.toml", r#"profile = ["without.json", "with.json"]"#);
    let validate = |flags: String| piped(&format!("validate {flags} -"), TILED);
    for (flags, unfit) in [
        (format!("--profile {with} --profile {without}"), "VP_WITHOUT"),
        (format!("--profile {without} --profile {with}"), "VP_WITHOUT"),
        (format!("--profile VP_KHR_roadmap_2022 --profile {with}"), "VP_KHR_roadmap_2022"),
        (format!("--config {config}"), "VP_WITHOUT"),
        (format!("--server {} --profile {without} --profile {with}", service.url("")), "VP_WITHOUT"),
    ] {
        let output = validate(flags);
        assert_eq!(output.code, 1, "{}", output.stderr);
        assert_has(&output.stdout, &format!("on {unfit}: Float64"));
    }
    assert_eq!(validate(format!("--config {config} --profile {with}")).code, 0);
    let both = service.post("/v1/validate?profile=roadmap_2022&profile=roadmap_2026", read(COOPERATIVE));
    assert_has(&both.text, "on VP_KHR_roadmap_2022: ");
}

#[test]
fn a_profile_that_repeats_a_large_block_is_refused() {
    let file = json!({
        "capabilities": {"a": {"properties": {"VkLarge": {"numbers": vec![1; 1000]}}}},
        "profiles": {"VP_TEST": {"api-version": "1.3.0", "capabilities": vec!["a"; 1000]}},
    });
    let folder = Folder::new();
    let output =
        spirule(&format!("validate --profile {} {VALID}", folder.write("profile.json", file.to_string())));
    assert_eq!(output.code, 2);
    assert_has(&output.stderr, "more than 250000 values");
}

#[test]
fn a_choice_of_blocks_promises_what_they_have_in_common() {
    let folder = Folder::new();
    let block = |has: bool| json!({"features": {"VkPhysicalDeviceFeatures": {"shaderFloat64": has}}});
    let code = |choice: [&str; 2]| {
        let file = json!({
            "capabilities": {"a": block(true), "b": block(true), "c": block(false)},
            "profiles": {"VP_TEST": {"api-version": "1.3.0", "capabilities": [choice]}},
        });
        piped(&format!("validate --profile {} -", folder.write("profile.json", file.to_string())), TILED).code
    };
    assert_eq!([["a", "b"], ["a", "c"]].map(code), [0, 1]);
}

#[test]
fn cooperative_matrices_need_a_shape() {
    let with_shapes = |shapes: Value| {
        let device = json!({
            "extensions": {"VK_KHR_cooperative_matrix": 2},
            "features": {
                "VkPhysicalDeviceCooperativeMatrixFeaturesKHR": {"cooperativeMatrix": true},
                "VkPhysicalDeviceVulkan12Features": {"shaderFloat16": true},
            },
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
    let shared = std::env::var("SPIRULE_SHARED").unwrap_or("../shared".into());
    let on = |device| spirule(&format!("validate --profile {shared}/profiles/{device}.json {COOPERATIVE}"));
    assert_eq!([on("lavapipe-26.2").code, on("swiftshader").code], [0, 1]);
    assert_has(&on("swiftshader").stdout, "the feature cooperativeMatrix");
}
