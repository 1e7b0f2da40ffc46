//! Writes a run's reports as they come, so that a folder's are never all in memory.

use std::io::{self, Write};

use spirule_engine::Report;

use crate::summary::{Summary, Unreadable};
use crate::{Format, Setting, github, json, junit, sarif, short, text};

pub struct Writer<W> {
    out: W,
    state: State,
    summary: Summary,
}

/// A format, with what it has to remember.
enum State {
    Text { color: bool },
    Json,
    Sarif(sarif::Log),
    Junit(junit::Suite),
    Github,
    Short,
}

impl<W: Write> Writer<W> {
    /// Only text takes `color`.
    pub fn new(format: Format, mut out: W, color: bool) -> io::Result<Self> {
        let (state, start) = match format {
            Format::Text => (State::Text { color }, ""),
            Format::Json => (State::Json, json::START),
            Format::Sarif => (State::Sarif(sarif::Log::default()), sarif::START),
            Format::Junit => (State::Junit(junit::Suite::default()), ""),
            Format::Github => (State::Github, ""),
            Format::Short => (State::Short, ""),
        };
        out.write_all(start.as_bytes())?;
        Ok(Self { out, state, summary: Summary::default() })
    }

    pub fn module(&mut self, report: &Report) -> io::Result<()> {
        self.renamed_module(report, &report.name)
    }

    /// For a report that no longer has the name that the user gave. The fingerprints that dashboards hold are made
    /// from that name.
    pub fn renamed_module(&mut self, report: &Report, given_name: &str) -> io::Result<()> {
        self.summary.add(report);
        match &mut self.state {
            State::Text { color } => text::write_module(&mut self.out, report, *color),
            State::Json => json::write_module(&mut self.out, report, self.summary.modules == 1),
            State::Sarif(log) => log.write_module(&mut self.out, report, given_name),
            State::Junit(suite) => suite.add_module(report),
            State::Github => github::write_module(&mut self.out, report),
            State::Short => short::write_module(&mut self.out, report),
        }
    }

    /// Names a file that has no report. Text only counts it: a person reads the reason on standard error.
    pub fn unreadable(&mut self, name: &str, reason: &str) -> io::Result<()> {
        let file = Unreadable { name: name.into(), reason: reason.into() };
        match &mut self.state {
            State::Junit(suite) => suite.add_unreadable(&file),
            State::Github => github::write_unreadable(&mut self.out, &file)?,
            State::Text { .. } | State::Short | State::Json | State::Sarif(_) => {}
        }
        self.summary.unreadable.push(file);
        Ok(())
    }

    pub fn finish(self, setting: &Setting) -> io::Result<()> {
        let Self { mut out, state, summary } = self;
        match state {
            State::Text { .. } | State::Short | State::Github => {
                text::write_summary(&mut out, setting, &summary)
            }
            State::Json => json::finish(&mut out, setting, &summary),
            State::Sarif(log) => log.finish(&mut out, setting, &summary),
            State::Junit(suite) => suite.finish(&mut out, setting, &summary),
        }?;
        out.flush()
    }
}
