//! Standard output for a long run, beside its progress bar.

use std::io::{self, IsTerminal, Write};

use indicatif::{ProgressBar, ProgressFinish};

/// A bar on a terminal's standard error, for more than one file. Dropping it clears it.
pub(crate) fn progress(files: usize) -> Option<ProgressBar> {
    let is_wanted = files > 1 && io::stderr().is_terminal();
    is_wanted.then(|| ProgressBar::new(files as u64).with_finish(ProgressFinish::AndClear))
}

/// Standard output. When its reader has had enough, as `head` does, the run goes on to its verdict.
pub(crate) struct Console {
    /// Cleared before the first write to the same terminal.
    progress: Option<ProgressBar>,
}

impl Console {
    pub fn buffered(progress: Option<ProgressBar>) -> io::BufWriter<Self> {
        io::BufWriter::with_capacity(
            1 << 16,
            Self { progress: progress.filter(|_| io::stdout().is_terminal()) },
        )
    }
}

fn unless_closed<T>(result: io::Result<T>, otherwise: T) -> io::Result<T> {
    result.or_else(|error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(otherwise) } else { Err(error) })
}

impl Write for Console {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.progress.take().iter().for_each(ProgressBar::finish_and_clear);
        unless_closed(io::stdout().write(bytes), bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        unless_closed(io::stdout().flush(), ())
    }
}
