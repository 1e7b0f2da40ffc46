//! GitHub Actions' workflow commands, which become annotations.

use std::io::{self, Write};

use spirule_engine::Report;

use crate::summary::Unreadable;
use crate::{inert, level, link, location, module_notes, repetition, wording};

pub(crate) fn write_module(out: &mut impl Write, report: &Report) -> io::Result<()> {
    for diagnostic in &report.diagnostics {
        let location = location(report, diagnostic);
        write!(out, "::{} file={}", level(diagnostic), property(location.file))?;
        for (key, number) in [("line", location.line), ("col", location.column)] {
            number.map_or(Ok(()), |number| write!(out, ",{key}={number}"))?;
        }
        let instruction = diagnostic.instruction.as_ref().map(|place| place.text.as_str());
        let (message, repetition) = (Some(&*diagnostic.message), repetition(diagnostic));
        let lines =
            [message, instruction, repetition.as_deref(), Some(wording(diagnostic)), link(diagnostic)];
        let lines: Vec<_> = lines.into_iter().flatten().map(data).collect();
        writeln!(out, ",title={}::{}", property(&diagnostic.rule), lines.join("%0A"))?;
    }
    let notice = |note: &String| writeln!(out, "::notice file={}::{}", property(&report.name), data(note));
    module_notes(report).iter().try_for_each(notice)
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
