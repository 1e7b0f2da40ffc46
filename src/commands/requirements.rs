//! `spirule requirements`.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use spirule_formats::{Format, Reports, inert_line, write_diagnostic, write_json};
use spirule_frontend::{Choices, Library};
use spirule_rules::built_in::Rulebook;
use spirule_rules::{Report, Requirements, Selection, Severity};

use crate::flags::{DatabaseFlag, Output, SelectionFlags};
use crate::folders::PathFlags;
use crate::union::{Needs, Union};
use crate::{TROUBLE, complain, files, parallel, verdict};

/// How many modules the text names for each demand; JSON has all.
const SHOWN_MODULES: usize = 3;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    paths: PathFlags,
    /// The form of the answer
    #[arg(long, default_value = "text")]
    format: Output,
    /// Modules to work on at once [default: the number of cores]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    database: DatabaseFlag,
    #[command(flatten)]
    selection: SelectionFlags,
}

pub(crate) fn run(args: Args) -> Result<ExitCode> {
    let choices = args.selection.over(Choices::default())?;
    let selection = choices.selection()?;
    ensure!(
        choices.profiles()?.is_empty(),
        "`requirements` takes no profile; `validate --profile` checks the fit with one"
    );
    let library = args.database.library()?;
    if let Some(path) = args.paths.single_file() {
        return answer_for_one(&library, &selection, path, args.format);
    }
    let mut union = gather(&library.rulebook()?, &selection, &args.paths.modules(Vec::new())?, args.jobs)?;
    library.quote(union.invalid.iter_mut().flat_map(|report| &mut report.diagnostics))?;
    files::print(|out| {
        if args.format == Output::Json { write_json(out, &union) } else { write_union(out, &union) }
    })?;
    Ok(if union.unreadable.is_empty() { verdict(union.invalid.is_empty()) } else { TROUBLE.into() })
}

fn answer_for_one(library: &Library, selection: &Selection, path: &Path, format: Output) -> Result<ExitCode> {
    let (rulebook, input) = (library.rulebook()?, files::read(path)?);
    match Requirements::of(&rulebook, selection, &path.to_string_lossy(), &input)? {
        Ok(needs) if format == Output::Json => files::print(|out| write_json(out, &needs))?,
        Ok(needs) => files::print(|out| write_text(out, &needs, &BTreeMap::new()))?,
        Err(mut report) => {
            library.quote(report.diagnostics.iter_mut())?;
            let mut reports = Reports::default();
            reports.setting.target_env =
                Some(selection.target.map_or("vulkan1.4", |target| target.name()).into());
            reports.modules.push(*report);
            let format = if format == Output::Json { Format::Json } else { Format::Text };
            files::print(|out| format.write(out, &reports, files::takes_color(io::stdout())))?;
            return Ok(verdict(false));
        }
    }
    Ok(ExitCode::SUCCESS)
}

/// One device has one version, so a module that could do with an older one is asked again under the newest of all.
/// It then needs no extension that this version has taken in.
fn gather(
    rulebook: &Rulebook,
    selection: &Selection,
    paths: &[PathBuf],
    jobs: Option<NonZeroUsize>,
) -> Result<Union> {
    // Standard input can be read only once.
    let piped = paths.iter().find(|path| files::is_stdio(path)).map(|path| files::read(path)).transpose()?;
    let ask = |selection: &Selection, path: &Path| -> Result<Answer> {
        let input = piped.clone().filter(|_| files::is_stdio(path)).map_or_else(|| files::read(path), Ok);
        Ok(match input {
            Ok(input) => Ok(Requirements::of(rulebook, selection, &path.to_string_lossy(), &input)?),
            Err(unreadable) => Err(unreadable),
        })
    };
    let (mut union, mut valid) = (Union::default(), Vec::new());
    for (path, answer) in paths.iter().zip(parallel::map(paths, jobs, |path| ask(selection, path))) {
        match answer? {
            Ok(Ok(needs)) => valid.push((path, needs)),
            Ok(Err(report)) => union.invalid.push(*report),
            Err(error) => {
                complain(&error);
                union.unreadable.push(path.to_string_lossy().into());
            }
        }
    }
    let Some(newest) = valid.iter().map(|(_, needs)| &needs.vulkan).max() else { return Ok(union) };
    let mut selection = selection.clone();
    selection.target = Some(format!("vulkan{newest}").parse()?);
    union.modules = parallel::map(&valid, jobs, |(path, least)| {
        let again = || ask(&selection, path).ok()?.ok()?.ok();
        let requirements = (least.vulkan != *newest).then(again).flatten().unwrap_or_else(|| least.clone());
        Needs { name: path.to_string_lossy().into(), least_vulkan: least.vulkan.clone(), requirements }
    });
    union.sum_up();
    Ok(union)
}

/// The outer error is that of a file that cannot be read, and the inner one the report of an invalid module.
type Answer = Result<Result<Requirements, Box<Report>>>;

fn write_union(out: &mut impl Write, union: &Union) -> io::Result<()> {
    for report in &union.invalid {
        for error in report.diagnostics.iter().filter(|it| it.severity == Severity::Error) {
            write_diagnostic(out, &report.name, error, files::takes_color(io::stdout()))?;
        }
    }
    if !union.modules.is_empty() {
        write_text(out, &union.all, &union.demanded_by)?;
    }
    let (counted, left_out) = (union.modules.len(), union.invalid.len() + union.unreadable.len());
    if left_out > 0 {
        let all = counted + left_out;
        writeln!(
            out,
            "note: this leaves out {left_out} of {all} modules, which are invalid or cannot be read"
        )?;
    }
    Ok(())
}

fn write_text(
    out: &mut impl Write,
    needs: &Requirements,
    demanded_by: &BTreeMap<String, Vec<String>>,
) -> io::Result<()> {
    let bound = |name, value: i64| format!("{name} {} {value}", if value < 0 { "<=" } else { ">=" });
    let sections: [(&str, Vec<(&String, String)>); 4] = [
        ("Extensions", needs.extensions.iter().map(|name| (name, name.clone())).collect()),
        ("Features", needs.features.iter().map(|name| (name, name.replace(':', " has "))).collect()),
        ("Limits", needs.limits.iter().map(|(name, &value)| (name, bound(name, value))).collect()),
        ("Also depends on", needs.not_checked.iter().map(|name| (name, name.clone())).collect()),
    ];
    let width =
        sections.iter().flat_map(|(_, lines)| lines).map(|(_, line)| line.len() + 2).max().unwrap_or(0);
    let line = |demand: &str, text: String| match demanded_by.get(demand) {
        Some(modules) => format!("{text:width$}  {}", some_of(modules)),
        None => text,
    };
    writeln!(out, "{}", inert_line(&line("vulkan", format!("Vulkan {}", needs.vulkan))))?;
    for (title, lines) in sections.iter().filter(|(_, lines)| !lines.is_empty()) {
        writeln!(out, "{title}:")?;
        for (demand, text) in lines {
            writeln!(out, "{}", inert_line(&line(demand, format!("  {text}"))))?;
        }
    }
    Ok(())
}

fn some_of(modules: &[String]) -> String {
    match modules.split_at_checked(SHOWN_MODULES) {
        Some((shown, rest @ [_, ..])) => format!("{} and {} more", shown.join(", "), rest.len()),
        _ => modules.join(", "),
    }
}
