//! Asks spirv-val about each module of a suite.
//!
//! Where it disagrees with `--compat`, a clause has the wrong grade. A twin that it refuses is a fault of one of the two.
//! `docs/spirv-val.md` lists the differences that stay, and any other fails.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use regex::Regex;
use serde::Deserialize;

use crate::corpus::Validators;
use crate::peer::{Batches, Comparison};

/// The part of `docs/spirv-val.md` whose table lists the known differences.
const HEADING: &str = "\n## On the suite\n";

#[derive(clap::Args)]
pub struct Args {
    /// A folder that `spirule suite` wrote
    suite: PathBuf,
}

#[derive(Deserialize)]
pub struct Manifest {
    pub pairs: Vec<Entry>,
    amendments: Vec<Entry>,
}

impl Manifest {
    pub fn read(suite: &Path) -> Result<Self> {
        let manifest = fs::read(suite.join("manifest.json")).context("the folder has no manifest.json")?;
        Ok(serde_json::from_slice(&manifest)?)
    }
}

/// A pair, or an amendment.
#[derive(Deserialize)]
pub struct Entry {
    pub rule: String,
    pub args: Option<Vec<String>>,
    pub invalid: Option<String>,
    valid: Option<String>,
}

/// A row of the table. What its first two cells have in backticks are patterns of rule ids, and of what spirv-val does.
struct Known {
    rules: Regex,
    conduct: Regex,
    /// Whether the suite has one of the rules, and whether the difference showed.
    is_tried: bool,
    is_seen: bool,
}

impl Known {
    fn all() -> Result<Vec<Self>> {
        let page = fs::read_to_string(crate::checkout::root().join("docs/spirv-val.md"))?;
        let (_, rest) = page.split_once(HEADING).context("docs/spirv-val.md lacks its part on the suite")?;
        let rows = rest.lines().take_while(|line| !line.starts_with("## "));
        rows.filter_map(|line| line.strip_prefix("| `")).map(|row| Self::parse(&format!("`{row}"))).collect()
    }

    fn parse(row: &str) -> Result<Self> {
        let mut cells = row.split('|').map(|cell| {
            let globs = cell.split('`').skip(1).step_by(2);
            globs.map(|glob| regex::escape(glob).replace(r"\*", ".*")).collect::<Vec<_>>().join("|")
        });
        let mut next = || {
            cells.next().filter(|it| !it.is_empty()).with_context(|| format!("a cell of {row:?} is empty"))
        };
        let (rules, conduct) = (Regex::new(&format!("^(?:{})$", next()?))?, Regex::new(&next()?)?);
        Ok(Self { rules, conduct, is_tried: false, is_seen: false })
    }
}

pub fn run(args: &Args) -> Result<()> {
    let (Manifest { pairs, amendments }, mut known) = (Manifest::read(&args.suite)?, Known::all()?);
    let mut batches = Batches::new();
    for entry in pairs.iter().chain(&amendments) {
        let is_severity = |word: &&String| ["--strict", "--compat", "--deny", "--allow"].contains(&&word[..]);
        let flags: Vec<_> =
            entry.args.iter().flatten().take_while(|word| !is_severity(word)).cloned().collect();
        for name in entry.invalid.iter().chain(&entry.valid) {
            batches.add(flags.clone(), (entry, name), fs::read(args.suite.join(name))?);
        }
    }
    let (mut counts, mut news) = (BTreeMap::<_, usize>::new(), 0);
    for ((entry, name), comparison) in batches.compare(&mut Validators::new(crate::checkout::rulebook()?))? {
        let (kind, conduct) = match comparison {
            Comparison::OnlyPeerRefuses(message) if entry.valid.as_ref() == Some(name) => {
                ("spirv-val refuses a twin", Some(message))
            }
            Comparison::OnlyPeerRefuses(message) => ("only spirv-val refuses", Some(message)),
            Comparison::OnlyCompatRefuses(error) => {
                ("only --compat refuses", Some(format!("accepts what draws {error}")))
            }
            Comparison::PeerCrashes => ("spirv-val gives no verdict", Some("gives no verdict".into())),
            Comparison::Agreement => ("both agree", None),
        };
        *counts.entry(kind).or_default() += 1;
        let mut is_known = false;
        for row in known.iter_mut().filter(|row| row.rules.is_match(&entry.rule)) {
            let fits = conduct.as_ref().is_some_and(|it| row.conduct.is_match(it));
            (row.is_tried, row.is_seen, is_known) = (true, row.is_seen || fits, is_known || fits);
        }
        if let Some(conduct) = conduct.filter(|_| !is_known) {
            println!("{name}: {kind}: {conduct}");
            news += 1;
        }
    }
    for row in known.iter().filter(|row| row.is_tried && !row.is_seen) {
        println!("no module here shows this listed difference: {} on {}", row.conduct, row.rules);
    }
    counts.iter().for_each(|(kind, count)| println!("{count:6} {kind}"));
    ensure!(news == 0, "docs/spirv-val.md does not list {news} of these differences");
    Ok(())
}
