//! `spirule requirements`.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use spirule_formats::{Format, Reports, inert_line, write_json};
use spirule_frontend::Choices;
use spirule_rules::Requirements;

use crate::flags::{DatabaseFlag, Output, SelectionFlags};
use crate::{files, verdict};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A binary module, an assembly file, or - for standard input
    module: PathBuf,
    /// The form of the answer
    #[arg(long, default_value = "text")]
    format: Output,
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
    let (library, input) = (args.database.library()?, files::read(&args.module)?);
    let rulebook = library.rulebook()?;
    match Requirements::of(&rulebook, &selection, &args.module.to_string_lossy(), &input)? {
        Ok(needs) if args.format == Output::Json => files::print(|out| write_json(out, &needs))?,
        Ok(needs) => files::print(|out| write_text(out, &needs))?,
        Err(mut report) => {
            library.quote(report.diagnostics.iter_mut())?;
            let mut reports = Reports::default();
            reports.setting.target_env =
                Some(selection.target.map_or("vulkan1.4", |target| target.name()).into());
            reports.modules.push(*report);
            let format = if args.format == Output::Json { Format::Json } else { Format::Text };
            files::print(|out| format.write(out, &reports, files::takes_color(io::stdout())))?;
            return Ok(verdict(false));
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn write_text(out: &mut impl Write, needs: &Requirements) -> io::Result<()> {
    let bound =
        |(name, value): (&String, &i64)| format!("{name} {} {value}", if *value < 0 { "<=" } else { ">=" });
    let sections: [(&str, Vec<String>); 4] = [
        ("Extensions", needs.extensions.iter().cloned().collect()),
        ("Features", needs.features.iter().map(|name| name.replace(':', " has ")).collect()),
        ("Limits", needs.limits.iter().map(bound).collect()),
        ("Also depends on", needs.not_checked.iter().cloned().collect()),
    ];
    writeln!(out, "Vulkan {}", needs.vulkan)?;
    for (title, lines) in sections.iter().filter(|(_, lines)| !lines.is_empty()) {
        writeln!(out, "{title}:")?;
        lines.iter().try_for_each(|line| writeln!(out, "  {}", inert_line(line)))?;
    }
    Ok(())
}
