//! The rules as they stand in the checkout, so that an edit needs no rebuild.

use std::path::PathBuf;

use anyhow::{Result, anyhow};
use spirule_rules::RuleError;
use spirule_rules::built_in::{self, Rulebook};

/// The checkout that holds the working folder.
pub fn root() -> PathBuf {
    let here = std::env::current_dir().unwrap_or_default();
    here.ancestors().find(|folder| folder.join("xtask").is_dir()).unwrap_or(&here).into()
}

pub fn rules() -> PathBuf {
    root().join("rules")
}

pub fn compile() -> Result<(Rulebook, Vec<RuleError>)> {
    built_in::from_checkout(&rules()).map_err(|error| anyhow!(error))
}

/// The blocks that compile.
pub fn rulebook() -> Result<Rulebook> {
    let (rulebook, errors) = compile()?;
    if !errors.is_empty() {
        eprintln!("{} blocks do not compile; see `cargo xtask check`", errors.len());
    }
    Ok(rulebook)
}
