//! Times a spirule binary beside the spirv-val on `PATH`, as whole processes.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use crate::corpus::Choice;

const COLD_BYTES: usize = 2048;
/// A command is not run again once its runs have taken this long.
const PATIENCE: Duration = Duration::from_secs(3);

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    choice: Choice,
    #[arg(long, default_value = "target/release/spirule")]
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
    let scratch = tempfile::tempdir()?;
    // Linux maps the file that a linker has just written more slowly than an installed one, such as spirv-val.
    let installed = scratch.path().join("spirule");
    fs::copy(&args.binary, &installed).with_context(|| format!("cannot copy {:?}", args.binary))?;
    args.binary = installed;
    let (mut folders, mut singles, mut small) = (BTreeMap::new(), Vec::new(), Vec::new());
    for entry in args.choice.load()?.into_iter().filter(|entry| entry.valid) {
        let folder =
            scratch.path().join(if entry.area == "large" { "large".into() } else { entry.args.concat() });
        let (path, bytes) = (folder.join(format!("{}.spv", entry.id)), entry.bytes()?);
        fs::create_dir_all(&folder)?;
        fs::write(&path, &bytes)?;
        if entry.area == "large" {
            singles.push((entry.family, (entry.args, path)));
        } else {
            folders.insert(entry.args.clone(), folder);
            small.push((bytes.len().abs_diff(COLD_BYTES), (entry.args, path)));
        }
    }
    println!("{:48} {:>10} {:>10} {:>7} {:>9} {:>9}", "", "spirv-val", "spirule", "ratio", "peak", "allowed");
    let folders: Vec<Job> = folders.into_iter().collect();
    let name = format!("{} small modules in {} folders", small.len(), folders.len());
    let mut total = args.compare(&name, &folders, args.runs)?;
    println!("{}", row("those folders, only read by cat", [total[0], reading_seconds(&folders, args.runs)?]));
    if let Some(folder) = folders.iter().max_by_key(|job| small.iter().filter(|it| it.1.0 == job.0).count()) {
        args.compare(
            &format!("of those, the fullest folder ({})", folder.0[1]),
            std::slice::from_ref(folder),
            args.runs,
        )?;
    }
    for (name, job) in singles {
        let times = args.compare(&name, &[job], args.runs)?;
        total = [total[0] + times[0], total[1] + times[1]];
    }
    println!("{}", row("the whole corpus", total));
    for path in &args.also {
        args.compare(&path.display().to_string(), &[(Vec::new(), path.clone())], args.runs)?;
    }
    args.time_suite(&scratch.path().join("suite"))?;
    let Some((_, job)) = small.iter().min() else { return Ok(()) };
    args.compare("one 2 KB module", std::slice::from_ref(job), 40 * args.runs)?;
    let all = args.compare_cores(scratch.path(), small.iter().map(|(_, job)| &job.1))?;
    args.compare_overlay("one 2 KB module", job, 40 * args.runs)?;
    args.compare_overlay("those copies", &all, args.runs)
}

impl Args {
    fn spirule(&self, (flags, path): &Job, cores: usize) -> Command {
        let mut command = Command::new(&self.binary);
        // The user's own database would count too.
        command.env("SPIRULE_DB", self.binary.with_extension("absent"));
        command.args(["validate", "--jobs", &cores.to_string()]).args(flags).arg(path);
        command
    }

    fn compare(&self, name: &str, jobs: &[Job], runs: usize) -> Result<[f64; 2]> {
        let (mut theirs, mut ours) = (0.0, 0.0);
        for job in jobs {
            let mut spirv_val = Command::new("spirv-val");
            spirv_val.args(&job.0).arg(&job.1);
            let times = seconds([spirv_val, self.spirule(job, 1)], runs)?;
            (theirs, ours) = (theirs + times[0], ours + times[1]);
        }
        print!("{}", row(name, [theirs, ours]));
        if let [job] = jobs
            && job.1.is_file()
        {
            let allowed = allowed_mebibytes(fs::metadata(&job.1)?.len());
            print!(" {:5.1} MiB {allowed:5.1} MiB", peak_mebibytes(&self.spirule(job, 1))?);
        }
        println!();
        Ok([theirs, ours])
    }

    /// Copies fill the folder until start-up no longer counts.
    fn compare_cores<'p>(&self, scratch: &Path, modules: impl Iterator<Item = &'p PathBuf>) -> Result<Job> {
        const COPIES: usize = 10;
        let job = (Vec::new(), scratch.join("all"));
        fs::create_dir(&job.1)?;
        for (at, module) in modules.flat_map(|module| [module; COPIES]).enumerate() {
            fs::copy(module, job.1.join(format!("{at}.spv")))?;
        }
        let [one, two] = seconds([1, 2].map(|cores| self.spirule(&job, cores)), self.runs)?;
        println!(
            "{COPIES} copies of the small modules: {:.1} ms on one core, {:.1} ms on two, {:.2}×",
            one * 1e3,
            two * 1e3,
            one / two
        );
        Ok(job)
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

/// What starting a process for each folder and reading its files takes, with no validation.
fn reading_seconds(folders: &[Job], runs: usize) -> Result<f64> {
    let time = |(_, folder): &Job| {
        let mut cat = Command::new("cat");
        for file in fs::read_dir(folder)? {
            cat.arg(file?.path());
        }
        Ok(seconds([cat], runs)?[0])
    };
    folders.iter().map(time).sum()
}

fn row(name: &str, [theirs, ours]: [f64; 2]) -> String {
    format!("{name:48} {:8.2} ms {:6.2} ms {:6.1}×", theirs * 1e3, ours * 1e3, theirs / ours)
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
