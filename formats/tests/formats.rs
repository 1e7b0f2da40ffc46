use serde_json::{Value, json};
use spirule_formats::{Baseline, Format, Reports};

const HOSTILE: &str = "a\n::error::x ##[error]y <b a=\"&\">\u{1b}[2J\u{9b}\u{202e}%0A,[l](1)";

fn reports(name: &str, instructions: &[&str]) -> Reports {
    let diagnostic = |text: &&str| {
        json!({
            "rule": "DOC-OpX-01", "severity": "error", "message": format!("{name} is wrong"),
            "instruction": {"index": 26, "opcode": "OpX", "text": text, "span": [text.len() - 2, text.len()]},
            "notes": [{"message": "defined here", "instruction": {"index": 7, "opcode": "OpY", "text": "%d = OpY"}}],
            "source": {"file": name, "line": 3, "column": 9, "text": name},
            "citation": {"document": "DOC", "edition": "r1", "section": "OpX", "url": "https://example.org/#OpX",
                         "text": null, "check": "It is right."},
        })
    };
    let module = json!({"name": name, "valid": false, "editions": {"DOC": "r1"},
                        "diagnostics": instructions.iter().map(diagnostic).collect::<Value>()});
    serde_json::from_value(json!({"catalog": "c0ffee", "awaiting_review": 0, "modules": [module]})).unwrap()
}

fn render(format: Format, reports: &Reports) -> String {
    let mut out = Vec::new();
    format.write(&mut out, reports, false).unwrap();
    String::from_utf8(out).unwrap()
}

#[test]
fn text_marks_the_operand_and_cites_the_rule() {
    let expected = "\
error[DOC-OpX-01]: m is wrong
  --> m, instruction 26
   |
26 | %r = OpX %d
   |          ^^
   |
 7 | %d = OpY
   | -------- defined here
   = source: m:3:9: m
   = rule: It is right.
   = from: DOC, r1, OpX, https://example.org/#OpX

note: no client API's rules were checked; choose one with --target-env
note: catalog c0ffee, DOC r1
0 of 1 module valid: 1 error, 0 warnings
";
    assert_eq!(render(Format::Text, &reports("m", &["%r = OpX %d"])), expected);
}

#[test]
fn hostile_names_stay_inert_in_every_format() {
    let hostile = reports(HOSTILE, &[&format!("{HOSTILE} %d")]);
    for name in Format::NAMES {
        let format = name.parse().unwrap();
        let out = render(format, &hostile);
        assert!(!out.contains(['\u{1b}', '\u{9b}', '\u{202e}']) && !out.contains("##["), "{name}: {out}");
        let commands = out.lines().filter(|line| line.trim_start().starts_with("::")).count();
        assert_eq!(commands, usize::from(format == Format::Github), "{name}: {out}");
        assert_eq!(out.lines().count(), render(format, &reports("m", &["%d"])).lines().count(), "{name}");
    }
    assert_eq!(serde_json::from_str::<Reports>(&render(Format::Json, &hostile)).unwrap(), hostile);
    let junit = render(Format::Junit, &hostile);
    let junit = roxmltree::Document::parse(&junit).unwrap();
    let tags: Vec<_> =
        junit.descendants().map(|node| node.tag_name().name()).filter(|tag| !tag.is_empty()).collect();
    assert_eq!(
        tags,
        ["testsuites", "testsuite", "properties", "property", "property", "testcase", "failure"]
    );
}

#[test]
fn every_format_names_the_catalog_and_the_editions() {
    for name in Format::NAMES {
        let out = render(name.parse().unwrap(), &reports("m", &[]));
        assert!(["c0ffee", "DOC", "r1"].iter().all(|part| out.contains(part)), "{name}: {out}");
    }
}

#[test]
fn github_escapes_its_separators() {
    assert_eq!(
        render(Format::Github, &reports("a:b,c", &["%d"])).lines().next().unwrap(),
        "::error file=a%3Ab%2Cc,line=3,col=9,title=DOC-OpX-01::a:b,c is wrong%0A%25d%0AIt is right.%0Ahttps://example.org/#OpX"
    );
}

#[test]
fn sarif_has_rules_locations_and_distinct_fingerprints() {
    let log: Value =
        serde_json::from_str(&render(Format::Sarif, &reports("a b.comp", &["%d", "%d"]))).unwrap();
    let (driver, results) = (&log["runs"][0]["tool"]["driver"], &log["runs"][0]["results"]);
    assert_eq!((&log["version"], &driver["name"]), (&json!("2.1.0"), &json!("spirule")));
    assert_eq!(driver["rules"].as_array().unwrap().len(), 1);
    assert_eq!(driver["rules"][0]["id"], results[1]["ruleId"]);
    assert_eq!(results[0]["message"]["text"], "a b.comp is wrong");
    assert_eq!(
        results[0]["locations"][0]["physicalLocation"],
        json!({"artifactLocation": {"uri": "a%20b.comp"}, "region": {"startLine": 3, "startColumn": 9}})
    );
    assert_ne!(results[0]["partialFingerprints"], results[1]["partialFingerprints"]);
}

#[test]
fn a_baseline_outlives_renumbering_and_lets_new_faults_through() {
    let baseline = Baseline::record(&reports("m", &["%7 = OpX %d"]));
    let mut renumbered = reports("./m", &["%90 = OpX %d"]);
    assert_eq!(baseline.apply(&mut renumbered), 1);
    assert!(renumbered.all_valid());
    let mut repeated = reports("m", &["%7 = OpX %d", "%8 = OpX %d"]);
    assert_eq!(baseline.apply(&mut repeated), 1);
    assert!(!repeated.all_valid());
}
