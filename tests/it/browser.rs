//! The pages in a real browser.

use serde_json::json;

use crate::operations::token;
use crate::pipelines::{FRAGMENT, MISMATCH, VERTEX};
use crate::support::*;

const SCRIPT: &str = "<script>alert(1)</script>";

fn with_database(folder: &Folder) -> String {
    write_database(&folder.path("catalog.db"));
    format!("--db {}", folder.path("catalog.db"))
}

#[test]
#[ignore = "needs chromedriver"]
fn an_upload_leads_to_its_rule_and_history_and_all_text_stays_text() {
    let folder = Folder::new();
    let (service, browser) = (Service::start(&with_database(&folder)), Browser::start());
    let shows = |selector: &str, text: &str| {
        assert_has(&browser.text(selector), text);
        assert_eq!(browser.count("script"), 0);
    };
    let named = format!("%file = OpString \"{SCRIPT}\"\nOpName %zoom \"{SCRIPT}\"\n%void =");
    let text = read(INVALID).replace("%void =", &named).replace("%scaled =", "OpLine %file 1 1\n%scaled =");
    browser.open(&service.url("/"));
    browser.fill("[name=module]", &folder.write("<script>.spv", assembled(&folder.write("a.spvasm", text))));
    browser.click("[name=target_env] [value='vulkan1.3']");
    browser.follow("main button");
    shows(".verdict", "<script>.spv is invalid");
    shows(".listing", &format!("\"{SCRIPT}\""));
    shows(".faulty", "OpMatrixTimesScalar");
    shows(".faulty + .finding blockquote", SENTENCE);
    browser.click(".faulty mark a");
    shows(".line:target", "OpConstant");

    browser.follow(".finding a.rule");
    shows("h1", BROKEN_RULE);
    shows(".context mark", SENTENCE);
    shows(".timeline", "1.6r99");
    browser.follow("main [href^='/instructions']");
    shows(".cards", SENTENCE);

    browser.open(&service.url("/search"));
    browser.enter("#search [name=q]", &format!("\"></textarea>{SCRIPT}"));
    shows("main", SCRIPT);
    browser.click("summary");
    browser.fill("textarea", &format!("</textarea>\n{SCRIPT}"));
    browser.follow("#log button");
    shows("main", SCRIPT);
}

#[test]
#[ignore = "needs chromedriver"]
fn two_editions_compare_behind_a_token() {
    let folder = Folder::new();
    let secret = token(&folder.path("tokens"), "");
    let service = Service::start(&format!("--tokens {} {}", folder.path("tokens"), with_database(&folder)));
    let browser = Browser::start();
    browser.open(&service.url("/changes"));
    browser.fill("[name=token]", &secret);
    browser.follow("main button");
    browser.follow("[href$='effect=unreviewed']");
    assert_eq!([browser.text("del"), browser.text("ins")], ["whole.", "fractional."]);
    browser.click("[name=from] [value='1.6r2']");
    browser.click("[name=to] [value='1.6r3']");
    browser.follow("#editions button");
    browser.follow("[href$='effect=tightened']");
    assert_has(&browser.text(".cards"), "Workgroup");
    assert_eq!(browser.count(".cards .relaxed"), 0);
}

#[test]
#[ignore = "needs chromedriver"]
fn validating_again_judges_the_same_module_under_the_same_profile() {
    let (folder, service, browser) = (Folder::new(), Service::start(""), Browser::start());
    let validate = |verdict: &str| {
        browser.follow("main button");
        assert_has(&browser.text(".verdict"), verdict);
        browser.text(".conditions")
    };
    let doubles = read(VALID).replacen("OpCapability", "OpCapability Float64\nOpCapability", 1);
    let profile = r#"{"capabilities": {"c": {"features": {"VkPhysicalDeviceFeatures": {"shaderFloat64": false}}}},
                      "profiles": {"p": {"api-version": "1.3.0", "capabilities": ["c"]}}}"#;
    browser.open(&service.url("/?sample=types"));
    browser.fill(
        "[name=module]",
        &folder.write("a.b \u{e9}.spv", assembled(&folder.write("a.spvasm", &doubles))),
    );
    validate("a.b \u{e9}.spv is valid");
    browser.click("summary");
    browser.fill("[name=profile]", &folder.write("phone.json", profile));
    for _ in 0..3 {
        assert_has(&validate("a.b \u{e9}.spv is invalid"), "phone.json");
    }
    browser.fill("[name=assembly]", &doubles);
    validate("Pasted assembly is invalid");
    assert_eq!(browser.count("[name=kept_module]"), 0);
    browser.click("[name=kept_profile]");
    assert!(!validate("Pasted assembly is valid").contains("phone.json"));
}

#[test]
#[ignore = "needs chromedriver"]
fn several_files_are_kept_and_matched_as_a_pipeline() {
    let (folder, service, browser) = (Folder::new(), Service::start(""), Browser::start());
    let files = [("<b>.vert.spv", VERTEX), ("<b>.frag.spv", FRAGMENT)]
        .map(|(name, path)| folder.write(name, assembled(path)));
    browser.open(&service.url("/"));
    browser.fill("[name=module]", &files.join("\n"));
    browser.follow("main button");
    assert_eq!(browser.count(".verdict.passed"), 2);
    browser.click("[name=stages] [value=pipeline]");
    browser.follow("main button");
    assert_has(&browser.text(".alert"), "needs a Vulkan target");
    browser.click("[name=target_env] [value='vulkan1.3']");
    for stages in ["pipeline", "pipelines=by-name"] {
        browser.click(&format!("[name=stages] [value='{stages}']"));
        browser.follow("main button");
        assert_has(&browser.text(".verdict.error"), "<b>.frag.spv is invalid");
        [MISMATCH, "in <b>.vert.spv (sky.vert:7)"]
            .iter()
            .for_each(|it| assert_has(&browser.text(".finding"), it));
    }
    browser.click(".faulty a.id");
    assert_has(&browser.text(".line:target"), "OpTypePointer Input");
}

#[test]
#[ignore = "needs chromedriver"]
fn the_edition_menu_holds_after_trying_a_rule() {
    let (service, browser) = (Service::start(""), Browser::start());
    let rules = service.get("/v1/rules?status=written&document=SPIRV").json();
    let mut pages = each(&rules["rules"], "id").into_iter().map(|id| format!("/rules/{id}"));
    browser.open(&service.url(&pages.find(|page| service.get(page).text.contains("Try it")).unwrap()));
    browser.follow("a.button");
    assert_eq!(browser.evaluate("document.querySelector('[name=edition]').value"), "1.6r6");
    browser.click("[name=edition] [value='1.6r2']");
    browser.follow("main button");
    assert_has(&browser.text(".conditions"), "SPIRV 1.6r2");
}

#[test]
#[ignore = "needs chromedriver and lavapipe"]
fn running_needs_the_printed_token_and_running_again_runs_the_same_module() {
    let (folder, service, browser) = (Folder::new(), Service::with_devices("--workers 1"), Browser::start());
    browser.open(&service.url("/devices"));
    assert_has(&browser.text(".hint"), "needs a token");
    browser.follow("main button");
    assert_eq!(browser.text("h1"), "A token is needed");
    browser.open(&service.sign_in_url());
    browser.fill("[name=module]", &folder.write("broken.spv", assembled(INVALID)));
    for _ in 0..2 {
        browser.follow("main button");
        assert_has(&browser.text(".verdict"), "broken.spv");
        assert_eq!(
            (browser.text("#result .tag").to_lowercase(), browser.count(".passed")),
            ("invalid".into(), 0)
        );
    }
}

#[test]
#[ignore = "needs chromedriver, lavapipe, and axe.min.js at AXE_CORE"]
fn every_page_is_accessible_in_both_themes_and_fits_a_phone() {
    let (folder, axe) = (Folder::new(), read(&std::env::var("AXE_CORE").unwrap()));
    let (service, browser) =
        (Service::with_devices(&format!("--workers 1 {}", with_database(&folder))), Browser::start());
    let pages = "/ /?sample=types /?sample=flow /rules/SPIRV-OpMatrixTimesScalar-03 /rules/SPIRV-OpGroupNonUniformBallot-02 \
                 /instructions/OpBitcast /search /search?q=zebra /search?q=nothing-like-it /changes /coverage?document=GLSL.std.450 \
                 /statuses /api /sign-in /absent /rules/SPIRV-OpNothing-01 /devices";
    browser.open(&service.sign_in_url());
    for page in pages.split_whitespace() {
        browser.open(&service.url(page));
        if page == "/devices" {
            browser.follow("main button");
            assert_has(&browser.text("#result"), "1, 4, 9, 16");
        }
        browser.run(&axe);
        for (width, scheme) in [(1280, "light"), (360, "dark")] {
            browser.emulate(width, scheme);
            let serious = "axe.run({resultTypes: ['violations']}).then(found => found.violations\
                           .filter(it => ['serious', 'critical'].includes(it.impact)).map(it => [it.id, it.nodes[0].html]))";
            assert_eq!(browser.evaluate(serious), json!([]), "{page} in {scheme}");
            assert_eq!(
                browser.evaluate("document.documentElement.scrollWidth <= innerWidth"),
                true,
                "{page} at {width}"
            );
        }
    }
}
