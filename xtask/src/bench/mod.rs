//! Times spirule beside the spirv-val on `PATH`: as whole processes, and as libraries.

mod in_process;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use self::in_process::Harness;
use crate::checkout::root;
use crate::corpus::Choice;

/// The target of the everyday shaders.
const TARGET: &str = "vulkan1.3";
/// Copies fill a folder until start-up no longer counts.
const COPIES: usize = 10;
const COLD_BYTES: usize = 2048;
/// A command is not run again once its runs have taken this long.
const PATIENCE: Duration = Duration::from_secs(3);

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    choice: Choice,
    /// Time the command and the C library in this folder, and build nothing
    #[arg(long, value_name = "FOLDER")]
    built: Option<PathBuf>,
    /// Also time `spirule suite`, which takes minutes
    #[arg(long)]
    suite: bool,
    #[arg(skip)]
    binary: PathBuf,
    /// Also time this file or folder, under the default target
    #[arg(long)]
    also: Vec<PathBuf>,
    /// Also time runs with this database, and with this core edition of it, beside plain ones
    #[arg(long, num_args = 2, value_names = ["DATABASE", "EDITION"])]
    overlay: Vec<String>,
    /// Each time is the least of so many runs
    #[arg(long, default_value_t = 15)]
    runs: usize,
}

/// Flags and a path: one run of a validator.
type Job = (Vec<String>, PathBuf);

pub fn run(mut args: Args) -> Result<()> {
    let (scratch, built) = (tempfile::tempdir()?, args.built.clone().map_or_else(build, Ok)?);
    // Linux maps the file that a linker has just written more slowly than an installed one, such as spirv-val.
    args.binary = scratch.path().join("spirule");
    fs::copy(built.join("spirule"), &args.binary).with_context(|| format!("no spirule is in {built:?}"))?;
    let (mut large, mut small) = (Vec::new(), Vec::new());
    let folder = (vec!["--target-env".into(), TARGET.into()], scratch.path().join("folder"));
    fs::create_dir(&folder.1)?;
    for entry in args.choice.load()?.into_iter().filter(|entry| entry.valid) {
        let (path, bytes) = (scratch.path().join(format!("{}.spv", entry.id)), entry.bytes()?);
        fs::write(&path, &bytes)?;
        if entry.area == "large" {
            large.push((entry.family, (entry.args, path)));
        } else if entry.args == folder.0 {
            (0..COPIES)
                .try_for_each(|copy| fs::write(folder.1.join(format!("{copy}-{}.spv", entry.id)), &bytes))?;
            small.push((bytes.len().abs_diff(COLD_BYTES), path));
        }
    }
    large.extend(args.also.iter().map(|path| (path.display().to_string(), (Vec::new(), path.clone()))));
    let cold = (
        folder.0.clone(),
        small.iter().min().with_context(|| format!("no module is for {TARGET}"))?.1.clone(),
    );

    println!("{:48} {:>10} {:>10} {:>7} {:>9} {:>9}", "", "spirv-val", "spirule", "ratio", "peak", "allowed");
    let [theirs, _] =
        args.compare(&format!("one folder: {COPIES} copies of {} modules", small.len()), &folder, args.runs)?;
    println!("{}", row("that folder, only read by cat", [theirs, reading_seconds(&folder.1, args.runs)?]));
    let modules: Vec<_> = small.iter().map(|(_, path)| path).collect();
    let harness = Harness::build(&built.join("libspirule_c.a"), scratch.path(), TARGET, &modules)?;
    println!("{}", row("those modules in process, --compat", harness.seconds(2 * args.runs)?));
    large.iter().try_for_each(|(name, job)| args.compare(name, job, args.runs).map(drop))?;
    args.compare("one 2 KB module", &cold, 40 * args.runs)?;

    let [one, two] = seconds([1, 2].map(|cores| args.spirule(&folder, cores)), args.runs)?;
    println!("the folder on two cores: {:.2}× as fast as on one", one / two);
    let [compat, default] = ["compat", "default"].map(|rules| harness.instructions_for_each_word(rules));
    println!("instructions for each word: {} under --compat, {} by default", compat?, default?);
    args.compare_overlay("one 2 KB module", &cold, 40 * args.runs)?;
    args.compare_overlay("the folder", &folder, args.runs)?;
    if args.suite { args.time_suite(&scratch.path().join("suite")) } else { Ok(()) }
}

/// Builds the command and the C library, and gives their folder.
fn build() -> Result<PathBuf> {
    let target = std::env::var_os("CARGO_TARGET_DIR").map_or(root().join("target"), PathBuf::from);
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--release", "--package", "spirule", "--package", "spirule-c", "--target-dir"]);
    ensure!(cargo.arg(&target).status()?.success(), "the build failed");
    Ok(target.join("release"))
}

impl Args {
    fn spirule(&self, (flags, path): &Job, cores: usize) -> Command {
        let mut command = Command::new(&self.binary);
        // The user's own database would count too.
        command.env("SPIRULE_DB", self.binary.with_extension("absent"));
        command.args(["validate", "--jobs", &cores.to_string()]).args(flags).arg(path);
        command
    }

    fn compare(&self, name: &str, job: &Job, runs: usize) -> Result<[f64; 2]> {
        let mut spirv_val = Command::new("spirv-val");
        spirv_val.args(&job.0).arg(&job.1);
        let times = seconds([spirv_val, self.spirule(job, 1)], runs)?;
        print!("{}", row(name, times));
        if job.1.is_file() {
            let allowed = allowed_mebibytes(fs::metadata(&job.1)?.len());
            print!(" {:5.1} MiB {allowed:5.1} MiB", peak_mebibytes(&self.spirule(job, 1))?);
        }
        println!();
        Ok(times)
    }

    fn time_suite(&self, folder: &Path) -> Result<()> {
        let mut command = Command::new(&self.binary);
        command.env("SPIRULE_DB", self.binary.with_extension("absent")).args(["suite", "--to"]).arg(folder);
        let ([seconds], cores) = (seconds([command], self.runs)?, std::thread::available_parallelism()?);
        println!("the whole suite of pairs: {seconds:.1} s on {cores} cores");
        Ok(())
    }

    fn compare_overlay(&self, name: &str, job: &Job, runs: usize) -> Result<()> {
        let [database, edition] = &self.overlay[..] else { return Ok(()) };
        let with = |flags: &[&str]| {
            let mut command = self.spirule(job, 1);
            command.args(flags);
            command
        };
        let commands = [with(&[]), with(&["--db", database]), with(&["--db", database, "--spec", edition])];
        let [plain, overlaid, selected] = seconds(commands, runs)?;
        let (milliseconds, overlaid, selected) = (plain * 1e3, overlaid / plain, selected / plain);
        println!(
            "{name}: {milliseconds:.2} ms, {overlaid:.2}× that with the overlay, and {selected:.2}× under {edition}"
        );
        Ok(())
    }
}

/// What starting a process and reading the folder's files takes, with no validation.
fn reading_seconds(folder: &Path, runs: usize) -> Result<f64> {
    let mut cat = Command::new("cat");
    for file in fs::read_dir(folder)? {
        cat.arg(file?.path());
    }
    Ok(seconds([cat], runs)?[0])
}

fn row(name: &str, [theirs, ours]: [f64; 2]) -> String {
    format!("{name:48} {:8.2} ms {:6.2} ms {:7.2}×", theirs * 1e3, ours * 1e3, theirs / ours)
}

pub fn allowed_mebibytes(module_bytes: u64) -> f64 {
    8.0 * module_bytes as f64 / f64::from(1 << 20) + 16.0
}

/// The least time of each command. They take turns, so that a slow spell of the machine falls on all of them.
pub fn seconds<const N: usize>(commands: [Command; N], runs: usize) -> Result<[f64; N]> {
    let mut timed = commands.map(|command| (command, Vec::<Duration>::new()));
    for _ in 0..runs {
        for (command, times) in timed.iter_mut().filter(|it| it.1.iter().sum::<Duration>() < PATIENCE) {
            let start = Instant::now();
            let status = command.stdout(Stdio::null()).stderr(Stdio::null()).status();
            times.push(start.elapsed());
            let status = status.with_context(|| format!("cannot run {:?}", command.get_program()))?;
            ensure!(matches!(status.code(), Some(0 | 1)), "{command:?} ended with {status}");
        }
    }
    Ok(timed.map(|(_, times)| times.iter().min().map_or(f64::NAN, Duration::as_secs_f64)))
}

pub fn peak_mebibytes(command: &Command) -> Result<f64> {
    let mut timed = Command::new("time");
    let output = timed
        .args(["-f", "%M"])
        .arg(command.get_program())
        .args(command.get_args())
        .output()
        .context("cannot run GNU time")?;
    Ok(String::from_utf8_lossy(&output.stderr).lines().last().unwrap_or_default().parse::<f64>()? / 1024.0)
}
