//! Writes the fuzzers' first inputs, from the project's own examples.

use std::collections::BTreeSet;
use std::fs;

use anyhow::{Context, Result};
use regex::Regex;
use spirule_engine::Check;
use spirule_rules::{Selection, Target, Validator, built_in, examples};

use crate::checkout::root;

/// The word of a binary's header in which the `module` fuzzer finds its target.
const GENERATOR: usize = 2;

pub fn run() -> Result<()> {
    let rulebook = built_in::rulebook();
    let loader = Validator::new(&rulebook, &Selection::default())?;
    let trigger = Regex::new(r"(?m)^on (?:(\w+)\.)?(\w+)(?:.* in ([\w.]+))?")?;
    let mut seeds = BTreeSet::<(&str, Vec<u8>)>::new();
    for check in rulebook.rules().flat_map(|rule| rule.checks()) {
        if let Some(on) = trigger.captures(&check.source()) {
            let place = on.get(1).or(on.get(3)).map_or("SPIRV", |place| place.as_str());
            seeds.insert(("english", format!("{place} {}\n{}", &on[2], check.english()).into()));
        }
        for example in check.examples().iter().flat_map(|text| examples::expand(&rulebook, check, text)) {
            if let Some(module) = loader.load(example.text.as_bytes()) {
                let mut words = module.words().to_vec();
                words[GENERATOR] = Target::ALL.iter().take_while(|it| **it != example.target).count() as u32;
                seeds.insert(("module", words.into_iter().flat_map(u32::to_le_bytes).collect()));
            }
            seeds.insert(("rules", format!("{}\0{}", house_rule(check), example.text).into()));
            seeds.insert(("assembler", example.text.into()));
        }
    }
    for folder in ["examples", "examples/draw", "examples/sanitize", "examples/project"] {
        for entry in fs::read_dir(root().join(folder))? {
            let path = entry?.path();
            let target = match path.extension().and_then(|extension| extension.to_str()) {
                Some("json") if path.ends_with("profile.json") => "profile",
                Some("json") => "job",
                Some("spvasm") => "assembler",
                Some("rules") => "rules",
                _ => continue,
            };
            seeds.insert((target, fs::read(path)?));
        }
    }
    let [job, png] = ["quad.json", "tiles.png"].map(|name| fs::read(root().join("examples/draw").join(name)));
    seeds.insert(("job", [job?, png?].join(&0)));
    for (number, (target, bytes)) in seeds.iter().enumerate() {
        let folder = root().join("fuzz/corpus").join(target);
        fs::create_dir_all(&folder)
            .and_then(|()| fs::write(folder.join(format!("seed-{number}")), bytes))
            .with_context(|| format!("cannot write in {}", folder.display()))?;
    }
    println!("{} seeds are in fuzz/corpus", seeds.len());
    Ok(())
}

fn house_rule(check: Check) -> String {
    let statements: String = check.source().lines().map(|line| format!("  {line}\n")).collect();
    format!("rule ACME-Seed\n  about \"A seed.\"\n{statements}")
}
