//! Writes the fuzzers' first inputs, from the project's own examples.

use std::collections::BTreeSet;
use std::fs;

use anyhow::{Context, Result};
use regex::Regex;
use spirule_engine::Check;
use spirule_rules::{Selection, Target, Validator, built_in, examples};
use spirule_spirv::op;

use crate::checkout::root;

/// The word of a binary's header in which the `module` fuzzer finds its target.
const GENERATOR: usize = 2;

/// Reducing is slow, so only the modules whose size is a multiple of this are its seeds.
const REDUCED: usize = 32;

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
                let bytes: Vec<_> = words.into_iter().flat_map(u32::to_le_bytes).collect();
                let stages = module.instructions_with(op::EntryPoint).count();
                seeds.extend((stages > 1).then(|| ("pipeline", bytes.clone())));
                seeds.extend((bytes.len() % REDUCED == 0).then(|| ("reduce", bytes.clone())));
                seeds.insert(("module", bytes));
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
    let binary = |example: &str| -> Result<Vec<u8>> {
        let module = loader.load(&fs::read(root().join("examples").join(example))?).context("no module")?;
        Ok(module.words().iter().flat_map(|word| word.to_le_bytes()).collect())
    };
    for name in ["pipeline/sky", "draw/quad"] {
        let [vertex, fragment] = ["vert", "frag"].map(|stage| binary(&format!("{name}.{stage}.spvasm")));
        seeds.insert(("pipeline", [vertex?, fragment?].concat()));
    }
    seeds.extend(in_hex(&binary("scale.spvasm")?).map(|text| ("hex", text.into())));
    seeds.extend(new_documents()?.into_iter().map(|text| ("overlay", text.into())));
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

fn in_hex(binary: &[u8]) -> [String; 3] {
    let spell = |byte: fn(&u8) -> String| binary.iter().map(byte).collect::<String>();
    let words = binary.as_chunks().0.iter().map(|&word| format!("{:#x}u,", u32::from_le_bytes(word)));
    [
        spell(|byte| format!("{byte:02x}")),
        spell(|byte| format!("{byte:#04x}, ")),
        format!("// A header\nconst uint32_t code[] = {{ /* main */ {} }};", words.collect::<String>()),
    ]
}

/// The catalog's short extensions, each under a new name and with a new edition, and a module that declares it.
fn new_documents() -> Result<Vec<String>> {
    const LONGEST: usize = 4000;
    let module = fs::read_to_string(root().join("examples/scale.spvasm"))?;
    let mut seeds = Vec::new();
    for document in built_in::catalog().documents.iter().filter(|it| it.name.starts_with("SPV_")) {
        let (name, text) = (&document.name, document.to_string());
        let declaring = module.replacen("OpMemoryModel", &format!("OpExtension {name:?}\nOpMemoryModel"), 1);
        if text.len() <= LONGEST {
            let seed = format!("{text}\0{declaring}");
            seeds.push(seed.replace(name, "SPV_ACME_seed"));
            seeds.push(seed.replacen("\n\n", "\nedition r99 2099-01-01 https://example.org\n\n", 1));
        }
    }
    Ok(seeds)
}
