//! GitHub Actions' workflow commands, which become annotations.

use std::io::{self, Write};

use crate::{Reports, inert, level, link, location, wording};

pub(crate) fn write(out: &mut impl Write, reports: &Reports) -> io::Result<()> {
    for report in &reports.modules {
        for diagnostic in &report.diagnostics {
            let location = location(report, diagnostic);
            write!(out, "::{} file={}", level(diagnostic), property(location.file))?;
            for (key, number) in [("line", location.line), ("col", location.column)] {
                number.map_or(Ok(()), |number| write!(out, ",{key}={number}"))?;
            }
            let instruction = diagnostic.instruction.as_ref().map(|place| place.text.as_str());
            let lines =
                [Some(&*diagnostic.message), instruction, Some(wording(diagnostic)), link(diagnostic)];
            let lines: Vec<_> = lines.into_iter().flatten().map(data).collect();
            writeln!(out, ",title={}::{}", property(&diagnostic.rule), lines.join("%0A"))?;
        }
    }
    crate::text::write_summary(out, reports)
}

fn data(text: &str) -> String {
    inert(text).replace('%', "%25")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
