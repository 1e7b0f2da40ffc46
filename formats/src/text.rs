//! Text in the manner of rustc.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use spirule_engine::{Diagnostic, Place, Severity};

use crate::{Reports, inert, level, wording};

/// How many documents' editions the summary names; JSON has all.
const SHOWN_EDITIONS: usize = 4;

pub(crate) fn write(out: &mut impl Write, reports: &Reports, color: bool) -> io::Result<()> {
    for report in &reports.modules {
        for diagnostic in &report.diagnostics {
            write_diagnostic(out, &report.name, diagnostic, color)?;
        }
    }
    write_summary(out, reports)
}

/// What the diagnostics leave unsaid, what they were made with, and the counts.
pub(crate) fn write_summary(out: &mut impl Write, reports: &Reports) -> io::Result<()> {
    for report in &reports.modules {
        let name = inert(&report.name);
        if report.omitted > 0 {
            writeln!(out, "note: {name} has {} more, not shown", count(report.omitted, "diagnostic"))?;
        }
        if !report.not_checked.is_empty() {
            let unstated = report.not_checked.join(", ");
            writeln!(
                out,
                "note: not checked in {name}, as the profile does not state: {}",
                inert(&unstated)
            )?;
        }
    }
    if reports.awaiting_review > 0 {
        let checks = count(reports.awaiting_review, "check");
        writeln!(out, "note: {checks} did not run: the chosen editions reword their sentences")?;
    }
    if reports.target_env.is_none() {
        writeln!(out, "note: no client API's rules were checked; choose one with --target-env")?;
    }
    writeln!(out, "note: {}", inert(&provenance(reports)))?;
    let all = || reports.modules.iter().flat_map(|report| &report.diagnostics);
    let errors = all().filter(|diagnostic| diagnostic.severity == Severity::Error).count();
    let valid = reports.modules.iter().filter(|report| report.valid).count();
    let (modules, warnings) =
        (count(reports.modules.len(), "module"), count(all().count() - errors, "warning"));
    writeln!(out, "{valid} of {modules} valid: {}, {warnings}", count(errors, "error"))
}

fn provenance(reports: &Reports) -> String {
    let mut editions = Vec::from_iter(reports.editions());
    editions.sort_by_key(|(document, _)| (*document != "SPIRV", document.starts_with("SPV_")));
    let shown =
        editions.iter().take(SHOWN_EDITIONS).map(|(document, edition)| format!(", {document} {edition}"));
    let rest = match editions.len().saturating_sub(SHOWN_EDITIONS) {
        0 => String::new(),
        more => format!(" and {more} more"),
    };
    format!("catalog {}{}{rest}", reports.catalog, shown.collect::<String>())
}

fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Writes one diagnostic of the module called `name`, and a blank line.
pub fn write_diagnostic(
    out: &mut impl Write,
    name: &str,
    diagnostic: &Diagnostic,
    color: bool,
) -> io::Result<()> {
    let bold = |hue: Option<AnsiColor>| match Style::new().bold().fg_color(hue.map(Into::into)) {
        style if color => [style.to_string(), format!("{style:#}")],
        _ => Default::default(),
    };
    let loud =
        bold(Some(if diagnostic.severity == Severity::Error { AnsiColor::Red } else { AnsiColor::Yellow }));
    let (strong, frame) = (bold(None), bold(Some(AnsiColor::BrightBlue)));
    let places = diagnostic.instruction.iter().chain(diagnostic.notes.iter().map(|note| &note.instruction));
    let margin = " ".repeat(places.map(number).max().unwrap_or(0).max(1).ilog10() as usize + 1);
    let gutter = |label: &str, bar: &str| [&frame[0], &margin[label.len()..], label, bar, &frame[1]].concat();
    // A module may draw a thousand diagnostics, and `writeln!` would take as long as finding them.
    let mut line =
        |parts: &[&str]| parts.iter().chain(&["\n"]).try_for_each(|part| out.write_all(part.as_bytes()));

    let (rule, message) = (inert(&diagnostic.rule), inert(&diagnostic.message));
    line(&[&loud[0], level(diagnostic), "[", &rule, "]", &loud[1], &strong[0], ": ", &message, &strong[1]])?;
    let (joint, at) = match &diagnostic.instruction {
        Some(place) => (if place.line.is_some() { ":" } else { ", instruction " }, number(place).to_string()),
        None => Default::default(),
    };
    line(&[&gutter("", "-->"), " ", &inert(name), joint, &at])?;
    let offender = diagnostic.instruction.iter().map(|place| (place, &loud, "^", ""));
    let notes = diagnostic.notes.iter().map(|note| (&note.instruction, &frame, "-", note.message.as_str()));
    let (bar, equals) = (gutter("", " |"), gutter("", " ="));
    for (place, [style, reset], mark, label) in offender.chain(notes) {
        let ((before, marked), label) = (marked(place), inert(label));
        let (indent, underline, label) = (" ".repeat(before), mark.repeat(marked.max(1)), label.trim_end());
        line(&[&bar])?;
        line(&[&gutter(&number(place).to_string(), " |"), " ", &inert(&place.text)])?;
        line(&[
            &bar,
            " ",
            style,
            &indent,
            &underline,
            if label.is_empty() { "" } else { " " },
            label,
            reset,
        ])?;
    }

    let mut footer =
        |key: &str, text: &str| line(&[&equals, " ", &strong[0], key, &strong[1], ": ", &inert(text)]);
    if let Some(source) = &diagnostic.source {
        let line = source.text.as_ref().map_or(String::new(), |text| format!(": {}", text.trim()));
        footer("source", &format!("{}:{}:{}{line}", source.file, source.line, source.column))?;
    }
    let citation = &diagnostic.citation;
    footer("rule", wording(diagnostic))?;
    let origin = [&citation.document, &citation.edition, &citation.section];
    let origin: Vec<&str> =
        origin.into_iter().chain(&citation.url).map(String::as_str).filter(|part| !part.is_empty()).collect();
    footer("from", &origin.join(", "))?;
    citation.page.iter().try_for_each(|page| footer("see", page))?;
    line(&[])
}

/// The line of assembly, or in a binary, the instruction's index.
fn number(place: &Place) -> usize {
    place.line.unwrap_or(place.index)
}

/// How many printed characters precede the offending operand, and how many it takes.
fn marked(place: &Place) -> (usize, usize) {
    let printed = |text: &str| inert(text).chars().count();
    let parts =
        place.span.and_then(|(start, end)| Some((place.text.get(..start)?, place.text.get(start..end)?)));
    let (before, operand) = parts.unwrap_or(("", &place.text));
    (printed(before), printed(operand))
}
