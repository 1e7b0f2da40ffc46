//! Text in the manner of rustc.
//!
//! It is laid out by hand, in 0.9 µs a diagnostic. annotate-snippets 0.12 takes 10 µs, a fifth of a small module's time.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use spirule_engine::{Diagnostic, Place, Report, Severity, Source};

use crate::summary::{Summary, count};
use crate::{Setting, inert, level, module_notes, run_notes, wording};

/// How many documents' editions the summary names; JSON has all.
const SHOWN_EDITIONS: usize = 4;

pub(crate) fn write_module(out: &mut impl Write, report: &Report, color: bool) -> io::Result<()> {
    for diagnostic in &report.diagnostics {
        write_diagnostic(out, &report.name, diagnostic, color)?;
    }
    write_notes(out, module_notes(report))
}

/// One module's diagnostics and notes, without colours.
pub fn report_text(report: &Report) -> String {
    let mut text = Vec::new();
    write_module(&mut text, report, false).expect("memory takes whatever is written");
    String::from_utf8_lossy(&text).into_owned()
}

pub(crate) fn write_notes(out: &mut impl Write, notes: Vec<String>) -> io::Result<()> {
    notes.iter().try_for_each(|note| writeln!(out, "note: {}", inert(note)))
}

/// What the run did not check, what the reports were made with, and the counts.
pub(crate) fn write_summary(out: &mut impl Write, setting: &Setting, summary: &Summary) -> io::Result<()> {
    summary.fits.write(out)?;
    let mut counts = format!("{}, {}", count(summary.errors, "error"), count(summary.warnings, "warning"));
    if !summary.unreadable.is_empty() {
        counts += &format!("; {} could not be read", count(summary.unreadable.len(), "file"));
    }
    if !summary.targets.is_empty() {
        let targets =
            summary.targets.iter().map(|(name, &modules)| format!("{name} for {}", count(modules, "module")));
        write_notes(out, vec![format!("the target is {}", Vec::from_iter(targets).join(", "))])?;
    }
    if summary.modules > 0 {
        write_notes(
            out,
            [run_notes(setting, &summary.unchecked_rules), vec![provenance(setting, summary)]].concat(),
        )?;
    }
    writeln!(out, "{} of {} valid: {counts}", summary.valid, count(summary.modules, "module"))
}

fn provenance(setting: &Setting, summary: &Summary) -> String {
    let mut editions = Vec::from_iter(&summary.editions);
    editions.sort_by_key(|(document, _)| (*document != "SPIRV", document.starts_with("SPV_")));
    let shown =
        editions.iter().take(SHOWN_EDITIONS).map(|(document, edition)| format!(", {document} {edition}"));
    let rest = match editions.len().saturating_sub(SHOWN_EDITIONS) {
        0 => String::new(),
        more => format!(" and {more} more"),
    };
    format!("catalog {}{}{rest}", setting.catalog, shown.collect::<String>())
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
    line(&[&gutter("", "-->"), " ", &inert(name), &position(diagnostic.instruction.as_ref())])?;
    let offender = diagnostic.instruction.iter().map(|place| (place, &loud, "^", "", None));
    let notes =
        diagnostic.notes.iter().map(|it| (&it.instruction, &frame, "-", it.message.as_str(), Some(it)));
    let (bar, equals) = (gutter("", " |"), gutter("", " ="));
    for (place, [style, reset], mark, label, note) in offender.chain(notes) {
        if let Some(module) = note.and_then(|note| note.module.as_ref()) {
            line(&[&bar])?;
            line(&[&gutter("", ":::"), " ", &inert(module), &position(Some(place))])?;
        }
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
        if let Some(source) =
            note.and_then(|note| note.source.as_ref()).filter(|it| Some(*it) != diagnostic.source.as_ref())
        {
            line(&[&bar, " from ", &inert(&source_line(source))])?;
        }
    }

    let mut footer =
        |key: &str, text: &str| line(&[&equals, " ", &strong[0], key, &strong[1], ": ", &inert(text)]);
    if let Some(source) = &diagnostic.source {
        footer("source", &source_line(source))?;
    }
    diagnostic.details.iter().try_for_each(|detail| footer("note", detail))?;
    diagnostic.help.iter().try_for_each(|help| footer("help", help))?;
    let citation = &diagnostic.citation;
    footer("rule", wording(diagnostic))?;
    let origin = [&citation.document, &citation.edition, &citation.section];
    let origin: Vec<&str> =
        origin.into_iter().chain(&citation.url).map(String::as_str).filter(|part| !part.is_empty()).collect();
    footer("from", &origin.join(", "))?;
    citation.page.iter().try_for_each(|page| footer("see", page))?;
    line(&[])
}

/// What follows a module's name to say where in it.
fn position(place: Option<&Place>) -> String {
    let joint = |place: &Place| if place.line.is_some() { ":" } else { ", instruction " };
    place.map(|place| [joint(place), &number(place).to_string()].concat()).unwrap_or_default()
}

fn source_line(source: &Source) -> String {
    let text = source.text.as_ref().map_or(String::new(), |text| format!(": {}", text.trim()));
    format!("{}:{}:{}{text}", source.file, source.line, source.column)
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
