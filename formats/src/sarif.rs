//! SARIF 2.1.0, for code-scanning dashboards.

use std::collections::BTreeMap;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use spirule_engine::{Diagnostic, Report};

use crate::baseline::fingerprints;
use crate::{Reports, inert, level, link, location, wording};

const NOT_IN_A_PATH: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

pub(crate) fn log(reports: &Reports) -> Value {
    let (mut rules, mut indexes, mut results) = (Vec::new(), BTreeMap::new(), Vec::new());
    for report in &reports.modules {
        for (diagnostic, fingerprint) in report.diagnostics.iter().zip(fingerprints(report)) {
            let index = *indexes.entry(&diagnostic.rule).or_insert_with(|| {
                rules.push(rule(diagnostic));
                rules.len() - 1
            });
            results.push(json!({
                "ruleId": diagnostic.rule,
                "ruleIndex": index,
                "level": level(diagnostic),
                "message": message(&diagnostic.message),
                "analysisTarget": artifact(&report.name),
                "locations": [place(report, diagnostic)],
                "partialFingerprints": {"spirule/v1": fingerprint},
            }));
        }
    }
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "spirule", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
            "results": results,
            "properties": {"catalog": reports.catalog, "targetEnv": reports.target_env, "editions": reports.editions()},
        }],
    })
}

fn rule(diagnostic: &Diagnostic) -> Value {
    let citation = &diagnostic.citation;
    let mut rule = json!({
        "id": diagnostic.rule,
        "shortDescription": {"text": citation.check},
        "fullDescription": {"text": wording(diagnostic)},
        "help": {"text": wording(diagnostic)},
        "properties": {"document": citation.document, "edition": citation.edition, "section": citation.section},
    });
    if let Some(url) = link(diagnostic) {
        rule["helpUri"] = url.into();
    }
    rule
}

/// In a result's message, square brackets would make a link.
fn message(text: &str) -> Value {
    json!({"text": inert(text).replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]")})
}

fn artifact(path: &str) -> Value {
    let scheme = if path.starts_with('/') { "file://" } else { "" };
    json!({"uri": format!("{scheme}{}", utf8_percent_encode(&path.replace('\\', "/"), NOT_IN_A_PATH))})
}

fn place(report: &Report, diagnostic: &Diagnostic) -> Value {
    let location = location(report, diagnostic);
    // Dashboards refuse a result without a line, which a binary does not have.
    let mut region = json!({"startLine": location.line.unwrap_or(1)});
    if let Some(column) = location.column {
        region["startColumn"] = column.into();
    }
    let mut place =
        json!({"physicalLocation": {"artifactLocation": artifact(location.file), "region": region}});
    if let Some(instruction) = &diagnostic.instruction {
        place["message"] = message(&format!("instruction {}: {}", instruction.index, instruction.text));
    }
    place
}
