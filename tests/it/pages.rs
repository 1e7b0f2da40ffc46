//! The pages, without a browser.

use crate::operations::token;
use crate::support::*;

#[test]
fn every_page_has_a_strict_policy_and_no_script() {
    let service = Service::start("");
    let pages = [
        "/",
        "/search?q=pointer",
        "/rules/SPIRV-OpBitcast-01",
        "/instructions/OpLoad",
        "/changes",
        "/coverage",
        "/statuses",
        "/devices",
        "/api",
    ];
    let missing = ["/rules/SPIRV-OpBitcast-0l", "/instructions/OpNone", "/absent", "/changes?document=None"];
    for (page, status) in pages.map(|page| (page, 200)).into_iter().chain(missing.map(|page| (page, 404))) {
        let answer = Answer::of("GET", &service.url(page), &[("accept", "text/html")], b"");
        assert_eq!(
            (answer.status, answer.header("content-type")),
            (status, "text/html; charset=utf-8"),
            "{page}"
        );
        assert!(
            answer.header("content-security-policy").starts_with("default-src 'none'")
                && !answer.text.contains("<script")
        );
    }
}

#[test]
fn the_samples_are_invalid_and_control_flow_is_drawn() {
    let service = Service::start("");
    for sample in ["types", "flow", "scope"] {
        let page = service.get(&format!("/?sample={sample}")).text;
        assert_has(&page, "Example is invalid");
        assert_eq!(page.contains("The blocks around %inner"), sample == "flow");
    }
}

#[test]
fn a_rules_example_can_be_tried() {
    let service = Service::start("");
    let rules = service.get("/v1/rules?status=written&document=SPV_KHR_cooperative_matrix").json();
    let id = each(&rules["rules"], "id")
        .into_iter()
        .find(|id| service.get(&format!("/rules/{id}")).text.contains("Try it"))
        .unwrap();
    assert_has(&service.get(&format!("/?rule={id}")).text, &format!("href=\"/rules/{id}?edition="));
    let on_a_device = service.get("/?rule=spirule-StageFeature").text;
    assert_has(&on_a_device, "--assume=meshShader=false");
    assert_has(&on_a_device, "href=\"/rules/spirule-StageFeature?edition=");
}

#[test]
fn a_large_module_shows_the_parts_around_its_diagnostics() {
    let large = read(INVALID).replace("%scaled =", &format!("{}%scaled =", "OpNoLine\n".repeat(100_000)));
    let page = Service::start("").post_parts("/", &[("module", "large.spvasm", &large)]).text;
    assert!(page.len() < 40_000);
    assert_has(&page, "id=\"i100015\" class=\"line faulty\"");
    assert_has(&page, "not shown");
}

#[test]
fn a_mistake_keeps_the_form() {
    let page = Service::start("")
        .post_parts("/", &[("assembly", "", "OpCapability Shader"), ("flags", "", "--strikt")])
        .text;
    assert_has(&page, "try strict");
    assert_has(&page, "OpCapability Shader</textarea>");
}

#[test]
fn one_box_takes_an_id_an_opcode_or_a_message() {
    let service = Service::start("");
    let search = |text: &str| service.get(&format!("/search?q={}", text.replace(' ', "+")));
    assert_eq!(search(BROKEN_RULE).header("location"), format!("/rules/{BROKEN_RULE}"));
    assert_eq!(search("OpBitcast").header("location"), "/instructions/OpBitcast");
    assert_has(&search("SPIRV-OpMatrixTimesScaler-03").text, BROKEN_RULE);
    assert_has(
        &search(
            "'spirv.MatrixTimesScalar' op failed to verify that matrix and scalar have same element type",
        )
        .text,
        BROKEN_RULE,
    );
}

#[test]
fn diagnostics_link_to_their_pages_at_a_public_address() {
    let service = Service::start("--public-url https://example.org/");
    for format in ["text", "json", "sarif", "junit", "github"] {
        let report = spirule(&format!("validate --server {} --format {format} {INVALID}", service.url("")));
        assert_has(&report.stdout, &format!("https://example.org/rules/{BROKEN_RULE}"));
    }
}

#[test]
fn another_site_can_neither_spend_the_cookie_nor_run_a_job() {
    let folder = Folder::new();
    let secret = token(&folder.path("tokens"), "");
    let service = Service::start(&format!("--tokens {}", folder.path("tokens")));
    let sign_in = |token, next| service.post_parts("/sign-in", &[("token", "", token), ("next", "", next)]);
    assert_eq!(sign_in("guess", "/").status, 401);
    assert_eq!(
        ["/coverage", "//example.org", "/\\example.org"]
            .map(|next| sign_in(&secret, next).header("location").to_owned()),
        ["/coverage", "/", "/"]
    );
    let cookie = format!("spirule_token={secret}");
    let from = |origin: &str| {
        service.post_with("/v1/validate", &[("cookie", &cookie), ("origin", origin)], "x").status
    };
    assert_eq!([from(&service.url("")), from("https://example.org")], [200, 401]);

    let local = Service::start("");
    let cookie = format!("spirule_token={}", local.secret());
    let run =
        |origin: &str| local.post_with("/v1/execute", &[("cookie", &cookie), ("origin", origin)], "x").status;
    // 409: admitted, and there is no device.
    assert_eq!([run(&local.url("")), run("https://example.org")], [409, 401]);
}

#[test]
fn a_verdict_names_what_was_not_checked() {
    let service = Service::start("");
    for (target, is_checked) in [("", false), ("spv1.6", false), ("opengl4.5", false), ("vulkan1.3", true)] {
        let page =
            service.post_parts("/", &[("assembly", "", &read(VALID)), ("target_env", "", target)]).text;
        assert_eq!(page.contains("Note: no client API"), !is_checked, "{target}");
    }
    assert_eq!(service.post_parts("/", &[("kept_module", "", "AAAA.a.spv")]).status, 400);
}
