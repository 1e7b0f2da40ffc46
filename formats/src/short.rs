//! A line for each diagnostic, as C compilers print it, for editors and build logs.

use std::io::{self, Write};

use spirule_engine::Report;

use crate::text::write_notes;
use crate::{Location, inert_line, level, module_notes, places};

pub(crate) fn write_module(out: &mut impl Write, report: &Report) -> io::Result<()> {
    for diagnostic in &report.diagnostics {
        let Location { file, line, column } = Location::of_diagnostic(report, diagnostic);
        // An editor's pattern wants both numbers, which a binary does not have.
        let place = format!("{file}:{}:{}", line.unwrap_or(1), column.unwrap_or(1));
        let instruction = diagnostic.instruction.as_ref().filter(|_| line.is_none());
        let asides = [
            (file != report.name).then(|| format!("in {}", report.name)),
            instruction.map(|it| format!("instruction {}", it.index)),
            (places(diagnostic) > 1).then(|| format!("the first of {} places", places(diagnostic))),
        ];
        let asides = Vec::from_iter(asides.into_iter().flatten()).join(", ");
        let asides = if asides.is_empty() { asides } else { format!(" ({asides})") };
        let text =
            format!("{place}: {}: {}{asides} [{}]", level(diagnostic), diagnostic.message, diagnostic.rule);
        writeln!(out, "{}", inert_line(&text))?;
    }
    write_notes(out, module_notes(report))
}
