//! The rules as they stand in the checkout, so that an edit needs no rebuild.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use spirule_rules::{RuleError, Rulebook};

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is in the workspace")
}

pub fn rules() -> PathBuf {
    root().join("rules")
}

pub fn compile() -> Result<(Rulebook, Vec<RuleError>)> {
    Rulebook::from_checkout(&rules()).map_err(|error| anyhow!(error))
}

/// The blocks that compile.
pub fn rulebook() -> Result<Rulebook> {
    let (rulebook, errors) = compile()?;
    if !errors.is_empty() {
        eprintln!("{} blocks do not compile; see `cargo xtask check`", errors.len());
    }
    Ok(rulebook)
}
