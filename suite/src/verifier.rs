//! Another program that judges modules.

use std::io::{self, Read, Seek};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use spirule_engine::Target;
use wait_timeout::ChildExt;

/// How much of a verifier's output is read.
const OUTPUT_BYTES: u64 = 4096;

/// A command, in which `{}` is the module's path and `{target}` its target. No shell is involved.
pub struct Verifier {
    words: Vec<String>,
    timeout: Duration,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Accepted,
    /// With its exit status.
    Refused(i32),
    Crashed,
    TimedOut,
}

pub struct Answer {
    pub verdict: Verdict,
    /// The first line that it wrote to standard error.
    pub message: String,
}

impl Verifier {
    pub fn new(words: Vec<String>, timeout: Duration) -> Result<Self, &'static str> {
        let names_module = words.iter().skip(1).any(|word| word.contains("{}"));
        names_module
            .then_some(Self { words, timeout })
            .ok_or("the command needs {} where the module's path goes")
    }

    fn words(&self, module: &Path, target: Target) -> Vec<String> {
        let fill =
            |word: &String| word.replace("{target}", target.name()).replace("{}", &module.to_string_lossy());
        self.words.iter().map(fill).collect()
    }

    /// The command as a POSIX shell takes it.
    pub fn line(&self, module: &Path, target: Target) -> String {
        shlex::try_join(self.words(module, target).iter().map(String::as_str)).unwrap_or_default()
    }

    /// Fails if the program cannot be started.
    pub fn run(&self, module: &Path, target: Target) -> io::Result<Answer> {
        // A pipe would fill up, or stay open in a process that the verifier leaves behind.
        let (words, mut output) = (self.words(module, target), tempfile::tempfile()?);
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).stdin(Stdio::null()).stdout(Stdio::null()).stderr(output.try_clone()?);
        let named =
            |cause: io::Error| io::Error::new(cause.kind(), format!("cannot run {:?}: {cause}", words[0]));
        let mut child = command.spawn().map_err(named)?;
        let verdict = match child.wait_timeout(self.timeout)?.map(|status| status.code()) {
            None => child.kill().and_then(|()| child.wait()).map(|_| Verdict::TimedOut)?,
            Some(Some(0)) => Verdict::Accepted,
            // A shell gives a signal as 128 and its number, and Windows an exception as a negative status.
            Some(None | Some(129..=159 | ..=-2)) => Verdict::Crashed,
            Some(Some(status)) => Verdict::Refused(status),
        };
        let mut said = Vec::new();
        output.rewind().and_then(|()| output.take(OUTPUT_BYTES).read_to_end(&mut said))?;
        let message = String::from_utf8_lossy(&said)
            .lines()
            .find(|line| !line.trim().is_empty())
            .unwrap_or_default()
            .into();
        Ok(Answer { verdict, message })
    }
}
