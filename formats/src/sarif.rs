//! SARIF 2.1.0, for code-scanning dashboards.

use std::collections::HashMap;
use std::io::{self, Write};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use spirule_engine::{Diagnostic, Note, Report};

use crate::fingerprint::{Fingerprints, of_rule};
use crate::inert::write_value;
use crate::json::write_last_fields;
use crate::summary::{Summary, Unreadable};
use crate::{Location, Setting, inert, level, link, module_notes, repetition, run_notes, wording};

const NOT_IN_A_PATH: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

pub(crate) const START: &str =
    r#"{"$schema":"https://json.schemastore.org/sarif-2.1.0.json","version":"2.1.0","runs":[{"results":["#;

/// The results are written as they come. This is what follows them.
#[derive(Default)]
pub(crate) struct Log {
    rules: Vec<Value>,
    indexes: HashMap<String, usize>,
    /// Each module's name with one of its notes.
    notes: Vec<(String, String)>,
}

impl Log {
    pub fn write_module(
        &mut self,
        out: &mut impl Write,
        report: &Report,
        given_name: &str,
    ) -> io::Result<()> {
        let [as_given, in_repository] = [given_name, &report.name].map(|name| Fingerprints::of(name, report));
        for (diagnostic, (given, own)) in
            report.diagnostics.iter().zip(as_given.into_iter().zip(in_repository))
        {
            if !self.rules.is_empty() {
                out.write_all(b",")?;
            }
            let index = *self.indexes.entry(diagnostic.rule.clone()).or_insert_with(|| {
                self.rules.push(rule(diagnostic));
                self.rules.len() - 1
            });
            let v2 = |name, v2| diagnostic.count.map_or(v2, |_| of_rule(name, &diagnostic.rule));
            let first = repetition(diagnostic)
                .map_or(diagnostic.message.clone(), |it| format!("{}. {it}", diagnostic.message));
            let text: Vec<String> = [first].into_iter().chain(crate::advice(diagnostic)).collect();
            let mut result = json!({
                "ruleId": diagnostic.rule,
                "ruleIndex": index,
                "level": level(diagnostic),
                "message": message(&text.join("\n")),
                "analysisTarget": artifact(&report.name),
                "locations": [place(report, diagnostic)],
                "partialFingerprints": {
                    "spirule/v1": given.v1,
                    "spirule/v2": v2(given_name, given.v2),
                    // GitHub reads no other. Its own hashes a line of text, which a binary does not have.
                    "primaryLocationLineHash": format!("{}:1", v2(&report.name, own.v2)),
                },
            });
            if crate::places(diagnostic) > 1 {
                result["occurrenceCount"] = crate::places(diagnostic).into();
            }
            if !diagnostic.notes.is_empty() {
                let notes = diagnostic.notes.iter().enumerate();
                result["relatedLocations"] = notes.map(|(id, note)| related(report, id, note)).collect();
            }
            write_value(out, &result)?;
        }
        self.notes.extend(module_notes(report).into_iter().map(|note| (report.name.clone(), note)));
        Ok(())
    }

    pub fn finish(self, out: &mut impl Write, setting: &Setting, summary: &Summary) -> io::Result<()> {
        let about = |level: &str, name: &str, text: &str| {
            let place = json!({"physicalLocation": {"artifactLocation": artifact(name)}});
            json!({"level": level, "message": message(text), "locations": [place]})
        };
        let of_run = run_notes(setting, &summary.unchecked_rules)
            .into_iter()
            .map(|note| json!({"level": "warning", "message": message(&note)}));
        let of_modules = self.notes.iter().map(|(name, note)| about("warning", name, note));
        let of_files =
            summary.unreadable.iter().map(|Unreadable { name, reason }| about("error", name, reason));
        let rest = json!({
            "tool": {"driver": {"name": "spirule", "version": env!("CARGO_PKG_VERSION"), "rules": self.rules}},
            "invocations": [{
                "executionSuccessful": summary.unreadable.is_empty(),
                "toolExecutionNotifications": of_run.chain(of_modules).chain(of_files).collect::<Value>(),
            }],
            "properties": {"catalog": setting.catalog, "targetEnv": setting.target_env, "editions": summary.editions},
        });
        write_last_fields(out, &rest)?;
        writeln!(out, "]}}")
    }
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
    let path = path.replace('\\', "/");
    let (start, rest) = match path.as_bytes() {
        [b'/', b'/', ..] => ("file:".into(), &path[..]),
        [b'/', ..] => ("file://".into(), &path[..]),
        [drive, b':', b'/', ..] if drive.is_ascii_alphabetic() => {
            (format!("file:///{}", &path[..2]), &path[2..])
        }
        _ => (String::new(), &path[..]),
    };
    json!({"uri": format!("{start}{}", utf8_percent_encode(rest, NOT_IN_A_PATH))})
}

fn physical(location: &Location) -> Value {
    // Dashboards refuse a result without a line, which a binary does not have.
    let mut region = json!({"startLine": location.line.unwrap_or(1)});
    if let Some(column) = location.column {
        region["startColumn"] = column.into();
    }
    json!({"artifactLocation": artifact(location.file), "region": region})
}

fn related(report: &Report, id: usize, note: &Note) -> Value {
    let (module, place) = (note.module.as_ref().unwrap_or(&report.name), &note.instruction);
    let text = format!("{} ({module}, instruction {}: {})", note.message, place.index, place.text);
    json!({"id": id, "physicalLocation": physical(&Location::of_note(report, note)), "message": message(&text)})
}

fn place(report: &Report, diagnostic: &Diagnostic) -> Value {
    let mut place = json!({"physicalLocation": physical(&Location::of_diagnostic(report, diagnostic))});
    if let Some(instruction) = &diagnostic.instruction {
        place["message"] = message(&format!("instruction {}: {}", instruction.index, instruction.text));
    }
    place
}
