//! The pages' forms and links in a real browser, as a newcomer uses them.

use serde_json::json;

use crate::support::*;

const MESSAGE: &str =
    "error: line 9: the scalar is not of the matrix's component type\n  %r = OpMatrixTimesScalar %m %a %b\n";

#[test]
#[ignore = "needs chromedriver"]
fn searching_takes_the_enter_key_a_long_log_and_any_filter() {
    let (service, browser) = (Service::start(""), Browser::start());
    browser.open(&service.url("/search"));
    browser.enter("#search [name=q]", "atomic exchange");
    assert_has(&browser.text(".cards .rule"), "OpAtomicExchange");
    assert_has(browser.evaluate("location.search").as_str().unwrap(), "q=atomic+exchange");
    browser.enter("header [name=q]", "spirv.gl.fmix");
    assert_eq!(browser.text("h1"), "FMix");
    browser.enter("header [name=q]", "opatomicload");
    assert_eq!(browser.count("h2#Vulkan"), 1);
    browser.click("[name=target_env] [value='opencl2.2']");
    browser.follow("main button");
    assert_eq!([browser.count("h2#SPIRV"), browser.count("h2#Vulkan")], [1, 0]);

    let log = "[12/90] Building an object file\n".repeat(2400) + MESSAGE;
    browser.open(&service.url("/search"));
    browser.click("summary");
    browser.paste("#log textarea", &log);
    browser.follow("#log button");
    let guesses = || {
        assert_has(&browser.text("#found h2"), "Guesses");
        assert_has(&browser.text(".cards"), BROKEN_RULE);
    };
    guesses();
    browser.paste("header [name=q]", &log.replace('\n', " "));
    browser.enter("header [name=q]", "");
    guesses();

    for words in
        ["the result type of a vector must have the same component type", &MESSAGE.replace('\n', " ")]
    {
        browser.open(&service.url("/search"));
        browser.click("[name=document] [value='OpenCL.std']");
        browser.enter("#search [name=q]", words);
        assert_eq!(
            browser.count(".cards .rule"),
            browser.count(".cards .rule[href^='/rules/OpenCL.std-']"),
            "{words}"
        );
    }

    browser.open(&service.url("/coverage?document=SPIRV@1.6r2"));
    browser.follow(".coverage a");
    browser.click("[name=document] [value='GLSL.std.450']");
    browser.follow("#search button");
    assert_has(&browser.text(".cards .rule"), "GLSL.std.450-");
    assert_has(&browser.text("#found"), "has no edition 1.6r2");

    browser.open(&service.url("/changes"));
    browser.click("[name=document] [value=Vulkan]");
    browser.follow("#editions button");
    assert_has(&browser.text("#editions + h2"), "Vulkan");
}

#[test]
#[ignore = "needs chromedriver"]
fn pasted_assembly_is_shown_by_its_lines_and_counted_in_full() {
    let (service, browser) = (Service::start("--max-body 1048576"), Browser::start());
    let validate = |text: &str| {
        browser.paste("[name=assembly]", text);
        browser.follow("main button");
    };
    let invalid = format!("\n\n{}", read(INVALID));
    let (at, faulty) = invalid.lines().enumerate().find(|(_, line)| line.contains("%scaled =")).unwrap();
    browser.open(&service.url("/"));
    validate(&invalid);
    for _ in 0..2 {
        assert_eq!(browser.text(".faulty > .number"), (at + 1).to_string());
        browser.follow("main button");
    }
    validate(&invalid.replace("= OpMatrixTimesScalar", "= OpMatrixTimesScaler"));
    assert_eq!(browser.text(".faulty > .number"), (at + 1).to_string());
    assert_has(&browser.text(".faulty"), "OpMatrixTimesScaler");

    let many: String =
        (0..500).map(|number| faulty.replace("%scaled", &format!("%r{number}")) + "\n").collect();
    validate(&invalid.replace(faulty, &many));
    assert_has(&browser.text(".verdict"), "500 errors");
    assert_eq!(browser.count(".finding"), 200);

    browser.click("summary");
    browser.paste("[name=flags]", &format!("--allow {BROKEN_RULE} --warn 'VUID-*' --scalar-block-layout"));
    validate(&invalid);
    assert_eq!(browser.count(".verdict.passed"), 1);
    browser.paste("[name=flags]", "--allow --strict");
    browser.follow("main button");
    assert_has(&browser.text(".alert"), "--allow needs a value");
    validate(&";".repeat(1 << 20));
    assert_has(&browser.text(".alert"), "is 1 MiB");
}

#[test]
#[ignore = "needs chromedriver"]
fn a_rules_links_lead_where_they_say_and_fit_a_finger() {
    let folder = Folder::new();
    write_database(&folder.path("catalog.db"));
    let (service, browser) =
        (Service::start(&format!("--db {}", folder.path("catalog.db"))), Browser::start());
    let english = service.get(&format!("/v1/rules/{BROKEN_RULE}")).json()["check"].take();
    browser.open(&service.url(&format!("/rules/{BROKEN_RULE}")));
    assert_eq!(english, browser.text(".lead"));
    assert_eq!(browser.text("main").matches(english.as_str().unwrap()).count(), 1);
    browser.follow("a.status");
    assert_has(&browser.text(":target"), "derived");
    let statuses = service.get("/v1/coverage").json()["statuses"].take();
    assert!(statuses.as_object().unwrap().keys().all(|name| browser.count(&format!("li#{name}")) == 1));

    browser.open(&service.url("/rules/SPIRV-OpMatrixTimesScalar-01?edition=1.6r2"));
    browser.follow(".context a");
    assert_has(&browser.text(".head"), "1.6r2");

    // An amendment may name its rules by a glob, or name one clause.
    let rules = service.get("/v1/rules?document=SPV_KHR_cooperative_matrix&limit=500").json();
    let amends = |id: &&str| {
        let rule = service.get(&format!("/v1/rules/{id}")).json();
        list(&rule["checks"]).iter().any(|check| check["amends"] != check["amended"])
    };
    let id = each(&rules["rules"], "id").into_iter().find(amends).unwrap();
    browser.open(&service.url(&format!("/rules/{id}")));
    let links = browser.evaluate("[...document.querySelectorAll('.amends a')].map(it => it.pathname)");
    assert!(!list(&links).is_empty());
    list(&links).iter().for_each(|path| {
        assert_eq!(service.get(&format!("/v1{}/history", path.as_str().unwrap())).status, 200)
    });

    browser.emulate(360, "light");
    let small = "[...document.querySelectorAll('a[href], button, select, summary')]\
                 .filter(it => !it.matches('.skip, .line a') && it.checkVisibility() && it.getBoundingClientRect().height < 44)\
                 .filter(it => !it.matches('p:not([class]) > a, p.quiet:not(.cited, .subjects) > a')).map(it => it.outerHTML)";
    let rule = format!("/rules/{id}");
    for page in [
        "/",
        "/?sample=types",
        "/search",
        "/search?q=zebra",
        &rule,
        "/instructions/FMix",
        "/changes",
        "/coverage",
        "/statuses",
    ] {
        browser.open(&service.url(page));
        assert_eq!(browser.evaluate(small), json!([]), "{page}");
    }
}
