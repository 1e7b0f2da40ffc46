//! Checks each file of `tests/cases` against its own header.
//!
//! `; expect:` is `valid`, or `invalid`, `warning` or `flagged` (either) with the opcodes at which. `; cites:` is a
//! regular expression for the diagnostic's rule, document and section. `NAME.fixed.spvasm` is `NAME` repaired.

use std::path::Path;

use regex::Regex;
use serde_json::Value;

use crate::support::{each, list, read, spirule};

fn header(path: &str, key: &str) -> String {
    read(path).lines().find_map(|line| line.strip_prefix(&format!("; {key}: "))).unwrap_or_default().into()
}

fn report(path: &str) -> Value {
    let (target, flags) = (header(path, "target"), header(path, "flags"));
    spirule(&format!("validate --format json --target-env {target} {flags} {path}")).json()["modules"][0]
        .take()
}

fn holds(path: &str, report: &Value) -> bool {
    let expect = header(path, "expect");
    let (verdict, opcodes) = expect.split_once(' ').unwrap_or((&expect, ""));
    let severities = match verdict {
        "valid" => return report["valid"] == true,
        "warning" if report["valid"] == false => return false,
        "warning" => ["warning"; 2],
        "invalid" => ["error"; 2],
        _ => ["error", "warning"],
    };
    let twin = path.replace(".spvasm", ".fixed.spvasm");
    let twin = Path::new(&twin).exists().then(|| self::report(&twin));
    let drawn_anyway = twin.as_ref().map(|twin| each(&twin["diagnostics"], "rule")).unwrap_or_default();
    let cites = Regex::new(&header(path, "cites")).unwrap();
    list(&report["diagnostics"]).iter().any(|diagnostic| {
        let text = |pointer| diagnostic.pointer(pointer).and_then(Value::as_str).unwrap_or_default();
        severities.contains(&text("/severity"))
            && !drawn_anyway.contains(&text("/rule"))
            && (opcodes.is_empty() || opcodes.split(' ').any(|opcode| opcode == text("/instruction/opcode")))
            && cites.is_match(&["/rule", "/citation/document", "/citation/section"].map(text).join(" "))
    })
}

#[test]
fn every_case_gets_its_verdict() {
    let files = walkdir::WalkDir::new("tests/cases").sort_by_file_name().into_iter().map(Result::unwrap);
    let paths: Vec<_> =
        files.map(|file| file.path().display().to_string()).filter(|it| it.ends_with(".spvasm")).collect();
    assert!(!paths.is_empty());
    let failures =
        paths.iter().map(|path| (path, report(path))).filter(|(path, report)| !holds(path, report));
    let describe = |(path, report): (&String, Value)| {
        format!(
            "{path}: expected {}, got {:?}\n",
            header(path, "expect"),
            each(&report["diagnostics"], "rule")
        )
    };
    let failures: String = failures.map(describe).collect();
    assert!(failures.is_empty(), "{failures}");
}
