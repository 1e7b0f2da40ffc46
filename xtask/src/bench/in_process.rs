//! Times the C library beside that of SPIRV-Tools, and counts its instructions.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::checkout::root;

/// `in_process.cpp`, built, with the modules that it validates.
pub struct Harness<'a> {
    program: PathBuf,
    target: &'a str,
    modules: &'a [&'a PathBuf],
}

impl<'a> Harness<'a> {
    /// SPIRV-Tools' header and library are taken from beside the spirv-val on `PATH`.
    pub fn build(
        library: &Path,
        scratch: &Path,
        target: &'a str,
        modules: &'a [&'a PathBuf],
    ) -> Result<Self> {
        let path = std::env::var_os("PATH").unwrap_or_default();
        let bin = std::env::split_paths(&path).find(|it| it.join("spirv-val").is_file());
        let (peer, program) =
            (bin.context("spirv-val is not on PATH")?.join(".."), scratch.join("in_process"));
        let mut compile = Command::new("c++");
        compile.args(["-std=c++17", "-O2", "-o"]).arg(&program);
        compile.arg(root().join("xtask/src/bench/in_process.cpp")).arg(library);
        compile.arg("-I").arg(root().join("include")).arg("-I").arg(peer.join("include"));
        compile
            .arg("-L")
            .arg(peer.join("lib"))
            .args(["-Xlinker", "-rpath", "-Xlinker"])
            .arg(peer.join("lib"));
        output(compile.args(["-lSPIRV-Tools", "-lpthread", "-ldl"]))?;
        Ok(Self { program, target, modules })
    }

    fn arguments(&self, rounds: usize, rules: &str) -> Vec<OsString> {
        let settings = [self.target, &rounds.to_string(), rules].map(OsString::from);
        settings.into_iter().chain(self.modules.iter().map(OsString::from)).collect()
    }

    /// The least time of each library under `--compat`, SPIRV-Tools' first.
    pub fn seconds(&self, rounds: usize) -> Result<[f64; 2]> {
        let times = output(Command::new(&self.program).args(self.arguments(rounds, "compat")))?;
        let (theirs, ours) = times.trim().split_once(' ').context("the harness printed no times")?;
        Ok([theirs.parse()?, ours.parse()?])
    }

    /// By callgrind's count, which the machine's load does not move. `rules` is `compat` or `default`.
    pub fn instructions_for_each_word(&self, rules: &str) -> Result<u64> {
        // What is done only once, such as wording a rule, drops out of the difference.
        let instructions = self.instructions(2, rules)? - self.instructions(1, rules)?;
        let bytes = self.modules.iter().map(|path| Ok(fs::metadata(path)?.len())).sum::<Result<u64>>()?;
        Ok(instructions * 4 / bytes)
    }

    fn instructions(&self, rounds: usize, rules: &str) -> Result<u64> {
        let (counts, mut callgrind) = (self.program.with_extension("out"), Command::new("valgrind"));
        callgrind.args(["--tool=callgrind", "--toggle-collect=spirule_validate"]);
        callgrind.args([
            "--toggle-collect=spirule_report_free",
            &format!("--callgrind-out-file={}", counts.display()),
        ]);
        output(callgrind.arg(&self.program).args(self.arguments(rounds, rules)))?;
        let counts = fs::read_to_string(counts)?;
        let total = counts.lines().find_map(|line| line.strip_prefix("totals: "));
        Ok(total.context("callgrind wrote no total")?.parse()?)
    }
}

fn output(command: &mut Command) -> Result<String> {
    let name = command.get_program().to_owned();
    let output = command.output().with_context(|| format!("cannot run {name:?}"))?;
    ensure!(output.status.success(), "{name:?} failed: {}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?)
}
