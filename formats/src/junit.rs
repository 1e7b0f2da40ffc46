//! JUnit XML: one test case for each file.

use std::io::{self, Write};

use spirule_engine::{Report, Severity};

use crate::summary::{Summary, Unreadable};
use crate::{Setting, inert, run_notes, text, xml_text};

/// The test cases as XML. They wait here because the suite's counts stand in front of them.
#[derive(Default)]
pub(crate) struct Suite(String);

impl Suite {
    pub fn add_module(&mut self, report: &Report) -> io::Result<()> {
        let text = element_text(|out| text::write_module(out, report, false))?;
        let first = report.diagnostics.iter().find(|diagnostic| diagnostic.severity == Severity::Error);
        let (rule, message) =
            first.map(|first| (attribute(&first.rule), attribute(&first.message))).unwrap_or_default();
        let body = match report.valid {
            false => format!(r#"<failure type="{rule}" message="{message}">{text}</failure>"#),
            true if text.is_empty() => text,
            true => format!("<system-out>{text}</system-out>"),
        };
        self.add_case(&report.name, &body);
        Ok(())
    }

    pub fn add_unreadable(&mut self, file: &Unreadable) {
        self.add_case(
            &file.name,
            &format!(r#"<error type="unreadable" message="{}"/>"#, attribute(&file.reason)),
        );
    }

    fn add_case(&mut self, name: &str, body: &str) {
        self.0.extend([
            r#"    <testcase classname="spirule" name=""#,
            &attribute(name),
            "\">",
            body,
            "</testcase>\n",
        ]);
    }

    pub fn finish(self, out: &mut impl Write, setting: &Setting, summary: &Summary) -> io::Result<()> {
        let (failures, errors) = (summary.modules - summary.valid, summary.unreadable.len());
        let tests = summary.modules + errors;
        let counts = format!(r#"name="spirule" tests="{tests}" failures="{failures}" errors="{errors}""#);
        writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
        writeln!(out, "<testsuites {counts}>\n  <testsuite {counts}>\n    <properties>")?;
        let target = setting.target_env.iter().map(|target| ("target_env", target));
        let editions = summary.editions.iter().map(|(document, edition)| (document.as_str(), edition));
        for (name, value) in [("catalog", &setting.catalog)].into_iter().chain(target).chain(editions) {
            writeln!(out, r#"      <property name="{}" value="{}"/>"#, attribute(name), attribute(value))?;
        }
        write!(out, "    </properties>\n{}", self.0)?;
        let notes = element_text(|out| text::write_notes(out, run_notes(setting, &summary.unchecked_rules)))?;
        if !notes.is_empty() {
            writeln!(out, "    <system-out>{notes}</system-out>")?;
        }
        writeln!(out, "  </testsuite>\n</testsuites>")
    }
}

fn element_text(write: impl FnOnce(&mut Vec<u8>) -> io::Result<()>) -> io::Result<String> {
    let mut text = Vec::new();
    write(&mut text)?;
    Ok(xml_text(String::from_utf8_lossy(&text).trim_end()))
}

fn attribute(text: &str) -> String {
    xml_text(&inert(text))
}
