//! The built-in profiles, and the table of shaders by profiles.

use serde_json::{Value, json};
use spirule_rules::Profile;

use crate::support::*;

const DOUBLES: &str = "OpCapability Float64";
const PROFILES: &str =
    "--profile android-2022 --profile android-16 --profile VP_LUNARG_desktop_baseline_2026";

/// A stage that picks one of so many samplers at a binding, by an index that it computes.
pub fn sampling(model: &str, samplers: u32, binding: u32) -> String {
    let mode = if model == "Fragment" { "OpExecutionMode %main OriginUpperLeft" } else { "" };
    format!(
        r#"; Version: 1.0
        OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint {model} %main "main"
        {mode}
        OpDecorate %samplers DescriptorSet 0
        OpDecorate %samplers Binding {binding}
        %void = OpTypeVoid
        %signature = OpTypeFunction %void
        %uint = OpTypeInt 32 0
        %zero = OpConstant %uint 0
        %length = OpConstant %uint {samplers}
        %sampler = OpTypeSampler
        %array = OpTypeArray %sampler %length
        %to_array = OpTypePointer UniformConstant %array
        %to_sampler = OpTypePointer UniformConstant %sampler
        %samplers = OpVariable %to_array UniformConstant
        %main = OpFunction %void None %signature
        %entry = OpLabel
        %index = OpIAdd %uint %zero %zero
        %chosen = OpAccessChain %to_sampler %samplers %index
        %loaded = OpLoad %sampler %chosen
        OpReturn
        OpFunctionEnd
"#
    )
}

/// The module with more capabilities or extensions.
pub fn declaring(module: &str, declarations: &str) -> String {
    module.replace("OpMemoryModel", &format!("{declarations}\nOpMemoryModel"))
}

/// One fits every profile of `PROFILES`, one only the newer ones, and one none.
fn shaders(folder: &Folder) -> [String; 3] {
    let few = sampling("Fragment", 16, 0);
    [
        ("a.spvasm", few.clone()),
        ("b.spvasm", sampling("Fragment", 64, 0)),
        ("<i>c.spvasm", declaring(&few, DOUBLES)),
    ]
    .map(|(name, text)| folder.write(&native(&format!("shaders/{}", permitted(name))), text))
}

fn errors(report: &Value) -> Vec<&str> {
    let errors = list(&report["diagnostics"]).iter().filter(|it| it["severity"] == "error");
    errors.map(|it| it["rule"].as_str().unwrap()).collect()
}

#[test]
fn several_profiles_over_a_folder_give_a_table() {
    let (folder, service) = (Folder::new(), Service::start(""));
    let [few, many, doubles] = shaders(&folder);
    let validate = |flags: &str| spirule(&format!("validate {PROFILES} {flags} {}", folder.path("shaders")));
    let table = format!(
        "\
VP_ANDROID_vulkan_profile_2022: 1 of 3 fit
|      VP_ANDROID_16_requirements: 2 of 3 fit
|      |      VP_LUNARG_desktop_baseline_2026: 2 of 3 fit
|      |      |
no     no     no     {doubles}
 ^      ^      ^       Float64 needs the feature shaderFloat64, which the device lacks [Vulkan-spirvenv-Capabilities-06]
yes    yes    yes    {few}
no     yes    yes    {many}
"
    );
    for output in [validate(""), validate(&format!("--server {}", service.url("")))] {
        assert_eq!(output.code, 1);
        assert_has(&output.stdout, &table);
        assert_has(
            &output.stdout,
            "64 samplers, but the device's maxPerStageDescriptorSamplers is 16 [spirule-",
        );
    }

    let fits = validate("--format json").json()["modules"][2]["profiles"].take();
    assert_eq!(
        each(&fits[0]["reasons"], "rule"),
        ["spirule-DescriptorCount", "spirule-LayoutDescriptorCount"]
    );
    assert_eq!(
        fits[1],
        json!({"profile": "VP_ANDROID_16_requirements", "fits": true, "reasons": [], "not_checked": []})
    );
    let query = PROFILES.replace("--profile ", "profile=").replace(' ', "&");
    assert_eq!(
        service.post(&format!("/v1/validate?{query}"), read(&many)).json()["modules"][0]["profiles"],
        fits
    );
}

#[test]
fn what_a_profile_does_not_state_makes_a_maybe() {
    let output =
        spirule("validate --profile roadmap-2026 --profile minimum-1.3 examples/cooperative-matrix.spvasm");
    assert_has(&output.stdout, "VP_KHR_roadmap_2026: 0 of 1 fit, and 1 may\n");
    assert_has(&output.stdout, "maybe  no     examples/");
    assert_has(&output.stdout, " ^              it also depends on cooperativeMatrixProperties\n");
}

#[test]
fn the_stages_of_a_pipeline_share_the_descriptors_of_one_layout() {
    let folder = Folder::new();
    // Android 16 has 128 samplers for a stage, but promises only 96 for a layout. The roadmap may update them after binding.
    let broken = |profile: &str, samplers, binding| {
        folder.write("a.vert.spvasm", sampling("Vertex", 48, 0));
        folder.write("a.frag.spvasm", sampling("Fragment", samplers, binding));
        let reports =
            spirule(&format!("validate --format json --pipeline --profile {profile} {}", folder.path("")))
                .json();
        list(&reports["modules"]).iter().flat_map(errors).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(broken("android-16", 48, 1), "");
    assert_eq!(broken("android-16", 49, 1), "spirule-PipelineDescriptorCount");
    assert_eq!(broken("android-16", 96, 0), "");
    assert_eq!(broken("android-16", 97, 1), "spirule-LayoutDescriptorCount");
    assert_eq!(broken("roadmap-2022", 100_000, 1), "");
}

#[test]
fn dynamic_indexing_needs_its_feature_though_the_capability_is_missing() {
    let on = |profile| {
        piped(&format!("validate --format json --profile {profile} -"), sampling("Fragment", 2, 0)).json()
    };
    assert_eq!(errors(&on("minimum-1.3")["modules"][0]), ["Vulkan-interfaces-DescriptorSetInterface-15"]);
    assert_eq!(on("minimum-1.4")["modules"][0]["valid"], true);
}

#[test]
fn a_file_with_a_built_in_parent_hides_no_other_file() {
    let folder = Folder::new();
    let file = |name: &str, parents: &[&str]| {
        let profile = json!({"api-version": "1.1.0", "capabilities": [], "profiles": parents});
        folder.write(&format!("{name}/profile.json"), json!({"profiles": {name: profile}}).to_string())
    };
    let names = ["VP_MINE", "VP_ANDROID_vulkan_profile_2022"];
    let (child, namesake) = (file(names[0], &names[1..]), file(names[1], &[]));
    let reports =
        spirule(&format!("validate --format json --profile {child} --profile {namesake} {VALID}")).json();
    assert_eq!(each(&reports["modules"][0]["profiles"], "profile"), names);
}

#[test]
#[ignore = "needs ../shared/khronos"]
fn each_built_in_profile_has_the_facts_of_its_file() {
    let shared = std::env::var("SPIRULE_SHARED").unwrap_or("../shared".into());
    let files = std::fs::read_dir(format!("{shared}/khronos/vulkan/profiles")).unwrap();
    let files: Vec<_> = files.map(|entry| std::fs::read_to_string(entry.unwrap().path()).unwrap()).collect();
    let holders: Vec<_> = files
        .iter()
        .flat_map(|text| Profile::names_in(text).into_iter().map(move |name| (name, text)))
        .collect();
    assert_eq!(holders.len(), Profile::names().count());
    let mut find =
        |wanted: &str| holders.iter().find(|(name, _)| name == wanted).map(|(_, text)| (*text).clone());
    for (name, text) in &holders {
        let built_in = Profile::named(name).unwrap().to_facts();
        let published = Profile::parse_with(text, Some(name), &mut find).unwrap().to_facts();
        let lacking = |all: &str, from: &str| {
            // No module depends on this one, so spirule does not know that less of it is better.
            let facts = all.lines().filter(|fact| !fact.starts_with("bufferImageGranularity"));
            Vec::from_iter(facts.filter(|fact| !from.lines().any(|it| it == *fact))).join(" ")
        };
        // The published minimums also list features that a device may lack.
        if !name.contains("minimum") {
            assert_eq!([lacking(&published, &built_in), lacking(&built_in, &published)], ["", ""], "{name}");
        }
    }
}

#[test]
#[ignore = "needs chromedriver, and axe.min.js at AXE_CORE"]
fn the_page_shows_the_table_and_keeps_the_shaders_for_other_profiles() {
    let (folder, service, browser) = (Folder::new(), Service::start(""), Browser::start());
    let rows = || {
        browser.evaluate(
            "[...document.querySelectorAll('tbody tr')].map(row => [...row.cells].map(it => it.innerText).join(' '))",
        )
    };
    browser.open(&service.url("/"));
    browser.follow("nav [href='/fit']");
    browser.follow("main button");
    assert_eq!(browser.text(".alert"), "choose some shaders");
    browser.fill("[name=module]", &shaders(&folder).join("\n"));
    browser.follow("main button");
    assert_eq!(rows(), json!(["a.spvasm yes yes yes", "b.spvasm yes no no", "<i>c.spvasm no no no"]));
    browser.click("tbody tr:nth-child(2) a");
    assert_has(&browser.text("li:target"), "maxPerStageDescriptorSamplers is 16");

    let device = json!({"features": {"VkPhysicalDeviceFeatures": {"shaderFloat64": true}}});
    let profile = json!({"api-version": "1.4.0", "capabilities": ["device"]});
    let file = json!({"capabilities": {"device": device}, "profiles": {"<i>mine": profile}});
    browser.click("[value=VP_LUNARG_desktop_baseline_2024]");
    browser.fill("[name=profile]", &folder.write("mine.json", file.to_string()));
    browser.follow("main button");
    assert_eq!(rows(), json!(["a.spvasm yes yes yes", "b.spvasm yes no no", "<i>c.spvasm no no yes"]));
    assert_has(&browser.text("thead th:last-child"), "<i>mine");
    assert_eq!(browser.count("i"), 0);

    browser.run(&read(&std::env::var("AXE_CORE").unwrap()));
    for (width, scheme) in [(1280, "light"), (360, "dark")] {
        browser.emulate(width, scheme);
        let serious = "axe.run().then(found => found.violations\
                       .filter(it => ['serious', 'critical'].includes(it.impact)).map(it => [it.id, it.nodes[0].html]))";
        assert_eq!(browser.evaluate(serious), json!([]), "in {scheme}");
        assert_eq!(
            browser.evaluate("document.documentElement.scrollWidth <= innerWidth"),
            true,
            "at {width}"
        );
    }
    browser.follow(".cards a.rule");
    assert_has(&browser.text("h1"), "DescriptorCount");
}
