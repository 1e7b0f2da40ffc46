//! GitHub Actions' workflow commands, which become annotations.

use std::io::{self, Write};

use spirule_engine::{Note, Report};

use crate::summary::Unreadable;
use crate::{Location, advice, inert, level, link, module_notes, repetition, wording};

pub(crate) fn write_module(out: &mut impl Write, report: &Report) -> io::Result<()> {
    for diagnostic in &report.diagnostics {
        let location = Location::of_diagnostic(report, diagnostic);
        write!(out, "::{} file={}", level(diagnostic), property(location.file))?;
        for (key, number) in [("line", location.line), ("col", location.column)] {
            number.map_or(Ok(()), |number| write!(out, ",{key}={number}"))?;
        }
        let instruction = diagnostic.instruction.as_ref().map(|place| place.text.as_str());
        let (message, repetition) = (Some(&*diagnostic.message), repetition(diagnostic));
        let notes: Vec<_> =
            diagnostic.notes.iter().map(|it| note(report, it)).chain(advice(diagnostic)).collect();
        let rest = [repetition.as_deref(), Some(wording(diagnostic)), link(diagnostic)];
        let lines = [message, instruction].into_iter().chain(notes.iter().map(|it| Some(&**it))).chain(rest);
        let lines: Vec<_> = lines.flatten().map(data).collect();
        writeln!(out, ",title={}::{}", property(&diagnostic.rule), lines.join("%0A"))?;
    }
    let notice = |note: &String| writeln!(out, "::notice file={}::{}", property(&report.name), data(note));
    module_notes(report).iter().try_for_each(notice)
}

/// An annotation has one place, so its text names those of the notes.
fn note(report: &Report, note: &Note) -> String {
    let Location { file, line, .. } = Location::of_note(report, note);
    let line = line.map(|line| format!(":{line}")).unwrap_or_default();
    let module = note.module.iter().find(|module| *module != file).map(|module| format!(", in {module}"));
    format!("note: {} ({file}{line}{}): {}", note.message, module.unwrap_or_default(), note.instruction.text)
}

pub(crate) fn write_unreadable(out: &mut impl Write, file: &Unreadable) -> io::Result<()> {
    writeln!(out, "::error file={}::{}", property(&file.name), data(&file.reason))
}

fn data(text: &str) -> String {
    inert(text).replace('%', "%25")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
