//! JUnit XML: one test case for each module.

use std::io::{self, Write};

use spirule_engine::Severity;

use crate::{Reports, inert, write_diagnostic, xml_text};

pub(crate) fn write(out: &mut impl Write, reports: &Reports) -> io::Result<()> {
    let failures = reports.modules.iter().filter(|report| !report.valid).count();
    let counts =
        format!(r#"name="spirule" tests="{}" failures="{failures}" errors="0""#, reports.modules.len());
    writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
    writeln!(out, "<testsuites {counts}>\n  <testsuite {counts}>")?;
    writeln!(out, "    <properties>")?;
    for (name, value) in [("catalog", reports.catalog.as_str())].into_iter().chain(reports.editions()) {
        writeln!(out, r#"      <property name="{}" value="{}"/>"#, attribute(name), attribute(value))?;
    }
    writeln!(out, "    </properties>")?;
    for report in &reports.modules {
        let mut text = Vec::new();
        for diagnostic in &report.diagnostics {
            write_diagnostic(&mut text, &report.name, diagnostic, false)?;
        }
        let text = xml_text(String::from_utf8_lossy(&text).trim_end());
        write!(out, r#"    <testcase classname="spirule" name="{}">"#, attribute(&report.name))?;
        if !report.valid {
            let first = report.diagnostics.iter().find(|diagnostic| diagnostic.severity == Severity::Error);
            let (rule, message) =
                first.map(|first| (attribute(&first.rule), attribute(&first.message))).unwrap_or_default();
            write!(out, r#"<failure type="{rule}" message="{message}">{text}</failure>"#)?;
        } else if !text.is_empty() {
            write!(out, "<system-out>{text}</system-out>")?;
        }
        writeln!(out, "</testcase>")?;
    }
    writeln!(out, "  </testsuite>\n</testsuites>")
}

fn attribute(text: &str) -> String {
    xml_text(&inert(text))
}
