//! Compiles the catalog and the checks, so that the binary starts with nothing to parse.

use std::error::Error;
use std::fs;
use std::path::PathBuf;

use spirule_catalog::Catalog;
use spirule_engine::{Passes, Rulebook};

#[path = "build/clauses.rs"]
mod clauses;
#[path = "src/files.rs"]
mod files;

fn main() -> Result<(), Box<dyn Error>> {
    let (root, out) =
        (PathBuf::from(std::env::var("CARGO_MANIFEST_DIR")?), PathBuf::from(std::env::var("OUT_DIR")?));
    println!("cargo::rerun-if-changed=catalog");
    println!("cargo::rerun-if-changed=checks");
    let catalog = Catalog::read_dir(root.join("catalog"))?;
    let checks = files::read(&root.join("checks"))?;
    let (rulebook, errors) = Rulebook::compile(&catalog, &checks, &Passes::NONE)?;
    for error in errors.iter().take(10) {
        println!("cargo::warning={error}");
    }
    fs::write(out.join("grammar.bin"), rulebook.grammar().to_packed())?;
    fs::write(out.join("rulebook.bin"), rulebook.to_packed())?;
    // The sieve takes a minute to compile, so a debug build has it only when asked.
    println!("cargo::rerun-if-env-changed=SPIRULE_SIEVE");
    let sieve = match std::env::var("PROFILE")? == "release" || std::env::var_os("SPIRULE_SIEVE").is_some() {
        true => rulebook.to_sieve(),
        false => "pub(crate) use spirule_engine::sieve::suspect_all as sieve;".into(),
    };
    fs::write(out.join("sieve.rs"), sieve)?;
    fs::write(out.join("clauses.rs"), clauses::constants(&rulebook)?)?;
    let documents: Vec<_> = catalog.documents.iter().map(ToString::to_string).collect();
    fs::write(out.join("documents.txt"), documents.join("\0"))?;
    Ok(())
}
