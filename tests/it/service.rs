//! The REST API.

use std::io::Write;

use crate::support::*;

#[test]
fn it_gives_the_reports_of_the_command_line() {
    let service = Service::start("");
    let rules = "examples/project/house.rules";
    let parts = [
        ("module", VALID, &*read(VALID)),
        ("module", INVALID, &read(INVALID)),
        ("rules", rules, &read(rules)),
    ];
    for format in ["text", "json", "sarif", "junit", "github"] {
        let answer = service
            .post_parts(&format!("/v1/validate?target_env=vulkan1.2&spec=1.6r4&format={format}"), &parts);
        let line = format!(
            "validate --target-env vulkan1.2 --spec 1.6r4 --rules {rules} --format {format} {VALID} {INVALID}"
        );
        assert_eq!((answer.status, &answer.text), (200, &spirule(&line).stdout));
        assert_eq!(spirule(&format!("{line} --server {}", service.url(""))).stdout, answer.text);
    }
    assert_has(&service.suggestion, INVALID);
}

#[test]
fn it_answers_look_ups_as_the_command_line_does() {
    let service = Service::start("");
    let pairs = [
        ("/v1/rules/SPIRV-OpBitcast-01", "rule SPIRV-OpBitcast-01"),
        ("/v1/rules?q=pointer&opcode=OpLoad&limit=5", "search pointer --opcode OpLoad --limit 5"),
        ("/v1/specs", "specs"),
        ("/v1/rulesets", "rulesets"),
        ("/v1/coverage?document=Vulkan", "coverage Vulkan"),
        ("/v1/changes?from=1.6r2&to=1.6r3&effect=relaxed", "changes 1.6r2 1.6r3 --effect relaxed"),
    ];
    for (path, line) in pairs {
        assert_eq!(service.get(path).json(), spirule(&format!("{line} --format json")).json(), "{path}");
    }
    let history = service.get("/v1/rules/SPIRV-OpBitcast-01/history").json();
    assert_eq!(history["history"], service.get("/v1/rules/SPIRV-OpBitcast-01").json()["history"]);
    let module = "tests/cases/first/nonuniform-workgroup-1.6r3.spvasm";
    let impact = service.post_parts("/v1/impact?from=1.6r2&to=1.6r3", &[("module", module, &read(module))]);
    assert_eq!(impact.json(), spirule(&format!("impact 1.6r2 1.6r3 {module} --format json")).json());
    let feed = service.get("/v1/changes.atom?document=SPIRV").text;
    let feed = roxmltree::Document::parse(&feed).unwrap();
    assert_eq!(feed.descendants().filter(|node| node.has_tag_name("entry")).count(), 10);
}

#[test]
fn fail_turns_an_invalid_module_into_422() {
    let service = Service::start("");
    let status =
        |query: &str, module| service.post(&format!("/v1/validate?{query}"), assembled(module)).status;
    assert_eq!(
        [status("", INVALID), status("fail=true", INVALID), status("fail=true", VALID)],
        [200, 422, 200]
    );
}

#[test]
fn bodies_may_be_compressed() {
    let service = Service::start("");
    let (media_type, body) = multipart(&[("module", "a", &read(VALID)), ("file", "b", &read(INVALID))]);
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(body.as_bytes()).unwrap();
    for (encoding, body) in
        [("gzip", gzip.finish().unwrap()), ("zstd", zstd::encode_all(body.as_bytes(), 3).unwrap())]
    {
        let post = |body: &[u8]| {
            service.post_with("/v1/validate", &[media_type, ("content-encoding", encoding)], body)
        };
        assert_eq!(each(&post(&body).json()["modules"], "name"), ["a", "b"]);
        assert_eq!(post(&body[..body.len() / 2]).status, 400);
    }
    assert_eq!(service.post_with("/v1/validate", &[("content-encoding", "br")], "x").status, 415);
}

#[test]
fn mistakes_are_problem_documents_that_suggest() {
    let service = Service::start("");
    let cases = [
        ("target_env=vulkan9", "vulkan1.3"),
        ("spec=1.6r77", "1.6r6"),
        ("extensions=SPV_KHR_cooperative_matrx", "SPV_KHR_cooperative_matrix"),
        ("allow=SPIRV-OpMatrixTimesScaler-03", BROKEN_RULE),
        ("targetenv=spv1.3", "target_env"),
    ];
    for (query, suggestion) in cases {
        let answer = service.post(&format!("/v1/validate?{query}"), read(VALID));
        assert_eq!((answer.status, answer.header("content-type")), (400, "application/problem+json"));
        assert!(list(&answer.json()["suggestions"]).contains(&suggestion.into()), "{}", answer.text);
    }
    let statuses =
        ["/v1/rules/SPIRV-Nothing-01", "/v1/nothing", "/v1/specs?x=1", "/v1/validate", "/v1/changes"];
    assert_eq!(statuses.map(|path| service.get(path).json()["status"].take()), [404, 404, 400, 405, 400]);
}

#[test]
fn a_client_cannot_name_a_file_of_the_server() {
    let folder = Folder::new();
    let profile = folder.write("profile.json", r#"{"profiles": {"p": {"api-version": "1.3.0"}}}"#);
    assert_eq!(spirule(&format!("validate --profile {profile} {VALID}")).code, 0);
    let service = Service::start("");
    for query in ["profile", "rules", "db", "baseline"].map(|name| format!("/v1/validate?{name}={profile}")) {
        assert_eq!(service.post(&query, read(VALID)).status, 400);
    }
    let sent = service
        .post_parts("/v1/validate", &[("module", "a", &read(VALID)), ("profile", "p", &read(&profile))]);
    assert_eq!(sent.json()["target_env"], "vulkan1.3");
}

#[test]
fn every_reference_of_the_openapi_document_resolves() {
    let answer = Service::start("").get("/openapi.json");
    let document = answer.json();
    assert!(document["paths"]["/v1/rules/{id}/history"]["get"].is_object());
    for reference in answer.text.split("\"$ref\":\"#").skip(1).map(|rest| rest.split('"').next().unwrap()) {
        assert!(document.pointer(reference).is_some(), "{reference}");
    }
}
