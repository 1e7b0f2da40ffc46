//! Takes each of `validate`'s results through the baseline to standard output.

use std::io::{self, BufWriter};
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result};
use indicatif::ProgressBar;
use spirule_formats::{Format, Setting, Writer};
use spirule_rules::Report;

use crate::baseline::BaselineFile;
use crate::console::{self, Console};
use crate::sources::Sources;
use crate::{TROUBLE, complain, files, verdict};

pub(crate) struct Reporter {
    writer: Writer<BufWriter<Console>>,
    baseline: Option<BaselineFile>,
    sources: Option<Sources>,
    progress: Option<ProgressBar>,
    all_valid: bool,
    all_read: bool,
    /// The first failure to write.
    written: io::Result<()>,
}

impl Reporter {
    pub fn new(
        format: Format,
        baseline: Option<BaselineFile>,
        sources: Option<Sources>,
        files: usize,
    ) -> Result<Self> {
        let progress = console::progress(files);
        let out = Console::buffered(progress.clone());
        let writer = Writer::new(format, out, files::takes_color(io::stdout()))?;
        Ok(Self { writer, baseline, sources, progress, all_valid: true, all_read: true, written: Ok(()) })
    }

    /// A file that has no report does not keep the others from theirs.
    pub fn take(&mut self, path: &Path, result: Result<Report>) {
        let written = match result {
            Ok(mut report) => {
                self.baseline.iter_mut().for_each(|baseline| baseline.apply(path, &mut report));
                self.all_valid &= report.valid;
                let given_name = report.name.clone();
                self.sources.iter_mut().for_each(|sources| sources.place(&mut report));
                self.writer.renamed_module(&report, &given_name)
            }
            Err(error) => {
                complain(&error);
                self.all_read = false;
                let name = path.to_string_lossy();
                let placed = self.sources.as_ref().map(|sources| sources.module(&name));
                self.writer.unreadable(placed.as_deref().unwrap_or(&name), &format!("{error:#}"))
            }
        };
        if self.written.is_ok() {
            self.written = written;
        }
        self.progress.iter().for_each(|bar| bar.inc(1));
    }

    pub fn finish(self, setting: &Setting) -> Result<ExitCode> {
        self.progress.iter().for_each(ProgressBar::finish_and_clear);
        self.written.and_then(|()| self.writer.finish(setting)).context("cannot write to standard output")?;
        self.baseline.map(BaselineFile::finish).transpose()?;
        Ok(if self.all_read { verdict(self.all_valid) } else { TROUBLE.into() })
    }
}
