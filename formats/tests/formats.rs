use serde_json::{Value, json};
use spirule_formats::{Baseline, Format, Reports, Setting, Writer};

const HOSTILE: &str = "a\n::error::x ##[error]y <b a=\"&\">\u{1b}[2J\u{9b}\u{202e}%0A,[l](1) ##vso[task]";

fn reports(name: &str, instructions: &[&str]) -> Reports {
    let diagnostic = |text: &&str| {
        json!({
            "rule": "DOC-OpX-01", "severity": "error", "message": format!("{name} is wrong"),
            "instruction": {"index": 26, "opcode": text.split(' ').find(|word| word.starts_with("Op")).unwrap_or("OpX"), "text": text, "span": [text.len() - 2, text.len()]},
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
        assert!(
            !out.contains(['\u{1b}', '\u{9b}', '\u{202e}'])
                && !out.contains("##[")
                && !out.contains("##vso["),
            "{name}: {out}"
        );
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
        [
            "testsuites",
            "testsuite",
            "properties",
            "property",
            "property",
            "testcase",
            "failure",
            "system-out"
        ]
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
        "::error file=a%3Ab%2Cc,line=3,col=9,title=DOC-OpX-01::a:b,c is wrong%0A%25d%0Anote: defined here (a:b,c): %25d = OpY%0AIt is right.%0Ahttps://example.org/#OpX"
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
fn every_format_names_what_a_module_was_not_checked_for() {
    let mut reports = reports("m", &[]);
    (reports.modules[0].valid, reports.modules[0].not_checked) = (true, vec!["someFeature".into()]);
    reports.modules[0].unchecked_rules = vec!["DOC-OpX-02".into()];
    reports.modules[0].unknown_documents = vec!["SPV_ACME_pageless".into()];
    for name in Format::NAMES {
        let out = render(name.parse().unwrap(), &reports);
        assert!(out.contains("someFeature") && out.contains("no check for them: DOC-OpX-02"), "{name}");
        assert!(out.contains("SPV_ACME_pageless"), "{name}");
    }
}

#[test]
fn a_module_is_written_before_the_next_one_comes() {
    for format in [Format::Text, Format::Json, Format::Sarif, Format::Github] {
        let mut out = Vec::new();
        Writer::new(format, &mut out, false).unwrap().module(&reports("m", &["%d"]).modules[0]).unwrap();
        assert!(String::from_utf8(out).unwrap().contains("m is wrong"), "{format:?}");
    }
    for format in [Format::Json, Format::Sarif] {
        let mut out = Vec::new();
        Writer::new(format, &mut out, false).unwrap().finish(&Setting::default()).unwrap();
        assert!(serde_json::from_slice::<Value>(&out).unwrap().is_object());
    }
}

#[test]
fn a_rule_that_is_reported_once_is_known_by_its_count_and_not_by_its_first_place() {
    let counted = |text, count| {
        let mut reports = reports("m", &[text]);
        reports.modules[0].diagnostics[0].count = Some(count);
        reports
    };
    let mut baseline = Baseline::default();
    baseline.record("m", &counted("%a = OpX %d", 3).modules[0]);
    let accepted = |count| baseline.apply("m", &mut counted("%b = OpX %d", count).modules[0]).accepted;
    assert_eq!([1, 3, 4].map(accepted), [1, 1, 0]);

    let [first, second] = [counted("%a = OpX %d", 1), counted("%b = OpX %d", 3)].map(|reports| {
        serde_json::from_str::<Value>(&render(Format::Sarif, &reports)).unwrap()["runs"][0]["results"][0]
            .take()
    });
    assert_eq!(first["partialFingerprints"]["spirule/v2"], second["partialFingerprints"]["spirule/v2"]);
    assert_eq!(second["occurrenceCount"], 3);
    assert!(render(Format::Github, &counted("%a = OpX %d", 3)).contains("the first of 3 such places"));
}

/// How many of the `later` instructions' diagnostics are new to a baseline of the `earlier` ones.
fn new_ones(earlier: &[&str], later: &[&str]) -> usize {
    let (mut baseline, mut report) = (Baseline::default(), reports("m", later).modules.remove(0));
    baseline.record("m", &reports("m", earlier).modules[0]);
    baseline.apply("m", &mut report);
    assert_eq!(report.valid, report.diagnostics.is_empty());
    report.diagnostics.len()
}

#[test]
fn a_fingerprint_outlives_what_an_edit_elsewhere_changes() {
    let sarif = |text| {
        let log: Value = serde_json::from_str(&render(Format::Sarif, &reports("m", &[text]))).unwrap();
        log["runs"][0]["results"][0]["partialFingerprints"]["spirule/v2"].as_str().unwrap().to_owned()
    };
    for (earlier, later, is_same) in [
        ("%7 = OpX %d", "%90 = OpX %d", true),
        ("%7 = OpX %_ptr_Uniform__arr_11_uint_4 %d", "%7 = OpX %_ptr_Uniform__arr_20_uint_4 %d", true),
        ("%i = OpX %_struct_5 %param_9 %d", "%i_31 = OpX %_struct_8 %param_44 %d", true),
        ("OpEntryPoint Vertex %main \"main\" %d", "OpEntryPoint Vertex %main \"main\" %new %d", true),
        (
            "%9 = OpExtInst %void %1 DebugLine %5 %uint_12 %d",
            "%9 = OpExtInst %void %1 DebugLine %5 %uint_13 %d",
            true,
        ),
        ("OpEntryPoint Vertex %main \"main\" %a %d", "OpEntryPoint Vertex %main \"main\" %d %a", false),
        ("%7 = OpX %uint_4 %d", "%7 = OpX %uint_5 %d", false),
        ("%7 = OpX %textures %d", "%7 = OpX %samplers %d", false),
    ] {
        assert_eq!(
            (new_ones(&[earlier], &[later]) == 0, sarif(earlier) == sarif(later)),
            (is_same, is_same),
            "{later}"
        );
    }
    assert_eq!(new_ones(&["%7 = OpX %d"], &["%7 = OpX %d", "%8 = OpX %d"]), 1);
}

#[test]
fn an_entry_follows_a_demand_of_spirv_val_to_its_sentence() {
    let (mut baseline, mut report) = (Baseline::default(), reports("m", &["%7 = OpX %d"]).modules.remove(0));
    let mut earlier = report.clone();
    earlier.diagnostics[0].rule = "spirv-val-X".into();
    baseline.record("m", &earlier);
    assert_eq!(baseline.apply("m", &mut report).accepted, 1);
}
