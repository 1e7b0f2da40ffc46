//! Pipelines through the command line, `spirule.toml` and the service.

use serde_json::Value;

use crate::support::*;

pub const VERTEX: &str = "examples/pipeline/sky.vert.spvasm";
pub const FRAGMENT: &str = "examples/pipeline/sky.frag.spvasm";
/// What `FRAGMENT` draws after `VERTEX`.
pub const MISMATCH: &str = "VUID-RuntimeSpirv-OpEntryPoint-07754";
/// Has the entry points `vs` and `fs`, which do not fit each other. Nor does `vs` fit `FRAGMENT`.
const BOTH: &str = "tests/cases/pipelines/vertex-float-fragment-uint.spvasm";

fn validate(arguments: &str) -> Output {
    spirule(&format!("validate --target-env vulkan1.3 {arguments}"))
}

/// Each module's file name, with the file names in its diagnostics' notes. `.` is the module itself.
fn blamed(reports: &Value) -> String {
    let file =
        |name: &Value| name.as_str().map_or(".", |name| name.rsplit(['/', '\\']).next().unwrap()).to_owned();
    let modules = list(&reports["modules"]).iter().map(|module| {
        let others: Vec<_> =
            list(&module["diagnostics"]).iter().map(|it| file(&it["notes"][0]["module"])).collect();
        format!("{}({})", file(&module["name"]), others.join(" "))
    });
    modules.collect::<Vec<_>>().join(" ")
}

#[test]
fn every_format_shows_the_other_stage_with_its_source_line() {
    assert_eq!(validate(&format!("{VERTEX} {FRAGMENT}")).code, 0);
    assert_eq!(validate(&format!("--pipeline --compat {VERTEX} {FRAGMENT}")).code, 0);
    let report = |format| validate(&format!("--pipeline --format {format} {FRAGMENT} {VERTEX}"));
    for format in ["text", "junit", "github"] {
        let output = report(format);
        assert_eq!(output.code, 1);
        [MISMATCH, VERTEX, "sky.vert:7"].iter().for_each(|part| assert_has(&output.stdout, part));
    }
    let json = report("json").json();
    assert_eq!(blamed(&json), "sky.frag.spvasm(sky.vert.spvasm) sky.vert.spvasm()");
    assert_eq!(json["modules"][0]["diagnostics"][0]["notes"][0]["source"]["line"], 7);
    let related = &report("sarif").json()["runs"][0]["results"][0]["relatedLocations"][0]["physicalLocation"];
    assert_eq!(
        (&related["artifactLocation"]["uri"], &related["region"]["startLine"]),
        (&"sky.vert".into(), &7.into())
    );
}

#[test]
fn a_baseline_accepts_a_mismatch() {
    let folder = Folder::new();
    let flags = format!("--pipelines by-name --baseline {} examples/pipeline", folder.path("accepted.json"));
    assert_eq!(validate(&format!("--update-baseline {flags}")).code, 0);
    assert_has(&read(&folder.path("accepted.json")), MISMATCH);
    assert_eq!(validate(&flags).code, 0);
}

/// Two pipelines by name, a lone file, and a module with two entry points.
fn shaders() -> Folder {
    let folder = Folder::new();
    for (name, path) in [
        ("Sea_PS.spv", FRAGMENT),
        ("Sea_VS.spv", VERTEX),
        ("both.spv", BOTH),
        ("lone.frag.spv", FRAGMENT),
        ("sky.frag.spv", FRAGMENT),
        ("sky.vert.spv", VERTEX),
    ] {
        folder.write(&format!("out/{name}"), assembled(path));
    }
    folder
}

#[test]
fn files_are_grouped_by_name_or_by_the_project_and_a_service_says_the_same() {
    let (folder, service) = (shaders(), Service::start(""));
    let project = r#"
        [[pipeline]]
        modules = ["out/sky.vert.spv", "out/lone.frag.spv"]
        [[pipeline]]
        modules = ["out/both.spv#vs", "out/lone.frag.spv"]
        [[pipeline]]
        modules = ["out/both.spv#vs", "out/both.spv#fs"]"#;
    let (out, config) = (folder.path("out"), folder.write("spirule.toml", project));
    for (arguments, expected) in [
        (
            format!("--pipelines by-name {out}"),
            "Sea_PS.spv(Sea_VS.spv) Sea_VS.spv() both.spv() lone.frag.spv() sky.frag.spv(sky.vert.spv) sky.vert.spv()",
        ),
        (
            format!("--config {config} {out}"),
            "Sea_PS.spv() Sea_VS.spv() both.spv(.) lone.frag.spv(both.spv sky.vert.spv) sky.frag.spv() sky.vert.spv()",
        ),
        (format!("--config {config} {out}/sky.vert.spv"), "sky.vert.spv() lone.frag.spv(sky.vert.spv)"),
        (format!("--config {config} --pipeline {out}/both.spv"), "both.spv(.)"),
    ] {
        let local = validate(&format!("--format json {arguments}")).json();
        assert_eq!(blamed(&local), expected);
        assert_eq!(
            validate(&format!("--format json --server {} {arguments}", service.url(""))).json(),
            local
        );
    }
}

#[test]
fn mistakes_name_their_cause() {
    let folder = shaders();
    for (project, code, cause) in [
        ("[[pipeline]]\nmodules = ['out/both.spv#ps']", 1, r#"no entry point called "ps"; try "vs", "fs""#),
        (
            "[[pipeline]]\nmodules = ['out/both.spv', 'out/sky.vert.spv']",
            1,
            "Two entry points are the vertex stage",
        ),
        ("[[pipeline]]\nmodules = ['out/sky.vert.spv', 'gone.spv']", 2, "were not matched: cannot read"),
        ("[[pipeline]]\nmodules = ['gone.spv']", 0, "no file of the [[pipeline]]"),
        ("[[pipeline]]\nfiles = ['out/both.spv']", 2, "unknown field `files`"),
        ("[[pipeline]]\nmodules = []", 2, "has no modules"),
        ("[[pipelines]]\nmodules = ['out/both.spv']", 2, "is called [[pipeline]]"),
        ("pipelines = 'by-size'", 2, "takes by-name"),
    ] {
        let output =
            validate(&format!("--config {} {}", folder.write("spirule.toml", project), folder.path("out")));
        assert_eq!(output.code, code, "{project}");
        assert_has(&(output.stdout + &output.stderr), cause);
    }
    let untargeted = spirule(&format!("validate --pipeline {VERTEX} {FRAGMENT}"));
    assert_eq!(untargeted.code, 2);
    assert_has(&untargeted.stderr, "needs a Vulkan target");
}

#[test]
fn the_service_matches_the_modules_of_a_request() {
    let service = Service::start("");
    let texts = [VERTEX, FRAGMENT, BOTH].map(read);
    let parts =
        [("module", "a.vert", &*texts[0]), ("module", "a.frag", &texts[1]), ("module", "both", &texts[2])];
    let post =
        |query: &str, parts| service.post_parts(&format!("/v1/validate?target_env=vulkan1.3&{query}"), parts);
    assert_eq!(blamed(&post("pipeline=true", &parts[..2]).json()), "a.vert() a.frag(a.vert)");
    assert_eq!(blamed(&post("pipelines=by-name", &parts).json()), "a.vert() a.frag(a.vert) both()");
    assert_eq!(
        blamed(&post("pipeline=true&entry_point=both%23vs", &parts[1..]).json()),
        "a.frag(both) both()"
    );
    for (query, cause) in [
        ("pipeline=true&entry_point=vs", "`entry_point` takes"),
        ("pipeline=true&entry_point=other%23vs", "unknown module"),
        ("entry_point=both%23vs", "needs `pipeline`"),
        ("pipeline=true&pipelines=by-name", "exclude each other"),
        ("pipeline=true&target_env=opencl2.2", "needs a Vulkan target"),
    ] {
        let answer = post(query, &parts);
        assert_eq!(answer.status, 400, "{query}");
        assert_has(&answer.text, cause);
    }
    assert_eq!(service.post_parts("/", &[parts[0]; 33]).status, 413);
}
