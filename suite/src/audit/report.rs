//! An audit's findings, grouped by instruction.

use std::io::{self, Write};

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};
use spirule_formats::{inert, inert_line, write_json};

use super::finding::{Finding, Outcome};

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum AuditFormat {
    Text,
    Json,
    Junit,
    Markdown,
}

impl AuditFormat {
    /// `left_out` counts the rules that have no pair, or none without flags.
    pub fn write(self, out: &mut impl Write, findings: &mut [Finding], left_out: usize) -> io::Result<()> {
        findings.sort_by(|a, b| (&a.opcode, &a.rule).cmp(&(&b.opcode, &b.rule)));
        match self {
            Self::Text => write_text(out, findings, left_out),
            Self::Json => write_json(out, &serde_json::json!({"rules": findings, "left_out": left_out})),
            Self::Junit => write_junit(out, findings),
            Self::Markdown => write_markdown(out, findings, left_out),
        }
    }
}

fn groups(findings: &[Finding]) -> impl Iterator<Item = (&str, &[Finding])> {
    findings
        .chunk_by(|a, b| a.opcode == b.opcode)
        .map(|group| (group[0].opcode.as_deref().unwrap_or("The module"), group))
}

/// The groups that have new drift, with only that.
fn drift(findings: &[Finding]) -> impl Iterator<Item = (&str, Vec<&Finding>)> {
    let drift = groups(findings)
        .map(|(name, group)| (name, group.iter().filter(|it| it.is_new_drift()).collect::<Vec<_>>()));
    drift.filter(|(_, group)| !group.is_empty())
}

fn summary(findings: &[Finding], left_out: usize) -> String {
    let count = |outcome: Outcome| {
        format!("{} {}", findings.iter().filter(|it| it.outcome == outcome).count(), outcome.name())
    };
    let known = findings.iter().filter(|it| it.is_known && it.outcome.is_drift()).count();
    let known = if known > 0 { format!(" The baseline accepts {known}.") } else { String::new() };
    let left_out = if left_out > 0 {
        format!(" {left_out} more have no pair that runs without flags.")
    } else {
        String::new()
    };
    format!("{} rules: {}.{known}{left_out}", findings.len(), Outcome::ALL.map(count).join(", "))
}

/// What a reader needs in order to see the outcome again.
fn details(finding: &Finding) -> Vec<String> {
    let said = Some(&finding.message).filter(|it| !it.is_empty()).map(|it| format!("it said: {it}"));
    let lines = [finding.sentence.clone()]
        .into_iter()
        .chain(said)
        .chain(finding.command.iter().map(|it| format!("$ {it}")));
    let assembly = finding.assembly.iter().flat_map(|it| it.lines()).map(|line| format!("  {line}"));
    lines.chain(assembly).map(|line| inert_line(&line).into()).collect()
}

fn write_text(out: &mut impl Write, findings: &[Finding], left_out: usize) -> io::Result<()> {
    for (name, group) in drift(findings) {
        writeln!(out, "{}", inert_line(name))?;
        for finding in group {
            writeln!(out, "  {}[{}]", finding.outcome.name(), inert_line(&finding.rule))?;
            details(finding).iter().try_for_each(|line| writeln!(out, "    {line}"))?;
        }
        writeln!(out)?;
    }
    writeln!(out, "{}", summary(findings, left_out))
}

/// Others' text stands only in indented blocks, where nothing is markup.
fn write_markdown(out: &mut impl Write, findings: &[Finding], left_out: usize) -> io::Result<()> {
    let plain = |text: &str| text.replace(|c: char| !c.is_alphanumeric() && !" ._-".contains(c), "?");
    writeln!(out, "# Audit\n\n{}", summary(findings, left_out))?;
    for (name, group) in drift(findings) {
        writeln!(out, "\n## {}", plain(name))?;
        for finding in group {
            writeln!(out, "\n`{}`: {}\n", plain(&finding.rule), finding.outcome.name())?;
            details(finding).iter().try_for_each(|line| writeln!(out, "    {line}"))?;
        }
    }
    Ok(())
}

fn write_junit(out: &mut impl Write, findings: &[Finding]) -> io::Result<()> {
    let mut report = Report::new("spirule audit");
    for (name, group) in groups(findings) {
        let mut suite = TestSuite::new(&*inert(name));
        for finding in group {
            let mut status = match finding.outcome {
                Outcome::Enforced => TestCaseStatus::success(),
                _ if finding.is_new_drift() => TestCaseStatus::non_success(NonSuccessKind::Failure),
                _ => TestCaseStatus::skipped(),
            };
            status.set_message(finding.outcome.name()).set_description(details(finding).join("\n"));
            suite.add_test_case(TestCase::new(&*inert(&finding.rule), status));
        }
        report.add_test_suite(suite);
    }
    report.serialize(out).map_err(io::Error::other)
}
