//! `cargo xtask leave-out`: how well would each KHR and EXT extension be validated, had it come out after this release?
//!
//! Each is ingested under new names and numbers, which no written check, native pass or trait knows. The modules of
//! the corpora that declare it are disguised in the same way, and should keep their verdicts.

mod disguise;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use anyhow::{Result, ensure};
use regex::Regex;
use spirule_catalog::Catalog;
use spirule_ingest::{Ingested, ListedPage, Page, edited_sections, ingest_over};
use spirule_rules::built_in::{self, Rulebook};
use spirule_rules::{Report, Severity, Strictness};
use spirule_spirv::grammar::extend;
use spirule_spirv::{Category, Module};

use self::disguise::{Disguise, Entry};
use crate::corpus::{self, Validators};

#[derive(clap::Args)]
pub struct Args {
    /// Only the extensions that this matches
    #[arg(long, default_value = "")]
    extension: Regex,
}

/// Above every number that Khronos has given out, and with room for each extension's entries.
const FIRST_NUMBER: u32 = 20_000;
const NUMBERS_EACH: u32 = 200;

/// The rules that a module rightly breaks once this extension is disguised, by how their ids start.
const BROKEN_BY_THE_DISGUISE: [(&str, &str); 6] = [
    // Another document demands the original, or its capability, by name.
    ("SPV_EXT_shader_atomic_float_add", "SPV_EXT_shader_atomic_float16_add-ValidationRules-02"),
    ("SPV_KHR_non_semantic_info", "SPV_KHR_non_semantic_info-ExtensionName-01"),
    ("SPV_KHR_vulkan_memory_model", "SPIRV-Capability-01"),
    ("SPV_KHR_vulkan_memory_model", "SPV_KHR_cooperative_matrix-ValidationRulesForShaderCapabilities-03"),
    (
        "SPV_KHR_workgroup_memory_explicit_layout",
        "SPV_KHR_untyped_pointers-ValidationRulesForShaderCapabilities-01",
    ),
    // Its page allows this only on variables. The core, which took the extension in, allows parameters too.
    ("SPV_KHR_physical_storage_buffer", "SPV_KHR_physical_storage_buffer-Decoration-AliasedPointer"),
];

#[derive(Default)]
struct Tally {
    valid: usize,
    refused: usize,
    invalid: usize,
    /// With an error, and with only a warning on a rule of the documents.
    caught: usize,
    warned: usize,
}

pub fn run(args: &Args) -> Result<()> {
    let (disguises, rulebook) = ingest_disguised(&args.extension)?;
    let built_in = built_in::rulebook();
    let (mut before, mut after) = (Validators::new(built_in.clone()), Validators::new(rulebook));
    let (mut tallies, mut false_errors) = (BTreeMap::<&str, Tally>::new(), BTreeMap::new());
    for entry in corpus::read("peer")?.into_iter().chain(corpus::read("real")?) {
        let bytes = entry.bytes()?;
        let Ok(module) = Module::decode(built_in.grammar(), &bytes) else { continue };
        let disguised: Vec<_> = disguises.iter().filter_map(|it| Some((it, it.module(&module)?))).collect();
        let is_valid =
            !disguised.is_empty() && before.get(&entry.args, Strictness::Default)?.validate("", &bytes).valid;
        // A module counts as valid only if spirv-val passes it too.
        for (disguise, bytes) in disguised.into_iter().filter(|_| entry.valid || !is_valid) {
            let (extension, mut report) =
                (&disguise.original[..], after.get(&entry.args, Strictness::Default)?.validate("", &bytes));
            let is_excused = |rule: String| {
                BROKEN_BY_THE_DISGUISE.iter().any(|it| it.0 == extension && rule.starts_with(it.1))
            };
            report.diagnostics.retain(|it| !is_excused(it.rule.replace(&disguise.name, extension)));
            report.valid = report.diagnostics.iter().all(|it| it.severity != Severity::Error);
            for tally in [extension, "all"] {
                tallies.entry(tally).or_default().count(is_valid, &report);
            }
            for error in
                report.diagnostics.into_iter().filter(|it| is_valid && it.severity == Severity::Error)
            {
                false_errors
                    .entry((extension, error.rule))
                    .or_insert((0, entry.id.clone(), error.message))
                    .0 += 1;
            }
        }
    }
    for ((extension, rule), (count, module, message)) in &false_errors {
        println!("{extension}: {count} false errors of {rule}, as in {module}: {message}");
    }
    for (extension, Tally { valid, refused, invalid, caught, warned }) in &tallies {
        println!(
            "{extension}: {refused} of {valid} valid refused; of {invalid} invalid, {caught} caught and {warned} warned of"
        );
    }
    let shares = tallies
        .iter()
        .filter(|it| it.1.invalid > 0 && *it.0 != "all")
        .map(|(_, it)| it.caught as f64 / it.invalid as f64);
    eprintln!(
        "In the mean over the extensions, {:.1}% of the invalid modules are caught.",
        100.0 * shares.clone().sum::<f64>() / shares.count() as f64
    );
    ensure!(false_errors.is_empty(), "valid modules were refused");
    Ok(())
}

impl Tally {
    fn count(&mut self, is_valid: bool, report: &Report) {
        let is_warned = report.diagnostics.iter().any(|it| it.citation.url.is_some());
        if is_valid {
            (self.valid, self.refused) = (self.valid + 1, self.refused + usize::from(!report.valid));
        } else {
            self.invalid += 1;
            self.caught += usize::from(!report.valid);
            self.warned += usize::from(report.valid && is_warned);
        }
    }
}

/// The disguised extensions, and the built-in rulebook under the overlay that an ingest of them leaves.
fn ingest_disguised(chosen: &Regex) -> Result<(Vec<Disguise>, Rulebook)> {
    let (built_in, khronos) = (built_in::rulebook(), corpus::shared("khronos")?);
    let (core, sets) = built_in::GRAMMAR.split_at(built_in::GRAMMAR.find("\nset ").unwrap_or_default());
    let mut entries: Vec<Entry> = core.lines().filter_map(Entry::parse).collect();
    let grammar = built_in.grammar();
    let operands = grammar.instructions().flat_map(|it| it.operands());
    let parameters = grammar.kinds().flat_map(|it| it.enumerants()).flat_map(|it| it.parameters());
    let used = operands.chain(parameters).filter(|it| it.category() == Category::Value);
    let used_kinds: BTreeSet<&str> = used.map(|it| it.kind().name()).collect();

    let (listed, mut pages, mut disguises) = (ListedPage::pinned()?, Vec::new(), Vec::new());
    let newest: BTreeMap<_, _> = listed.iter().map(|it| (&it.document[..], it)).collect();
    for (&name, &listed) in &newest {
        let read = || fs::read_to_string(khronos.join(&listed.path));
        if name == "SPIRV" || name == "GLSL.std.450" || name == "OpenCL.std" {
            pages.push(Page::new(listed.clone(), read()?.into())?);
        } else if (name.starts_with("SPV_KHR_") || name.starts_with("SPV_EXT_")) && chosen.is_match(name) {
            let (page, at) = (read()?, disguises.len() as u32);
            let vendor: String =
                [25, at / 26, at % 26].map(|letter| char::from(b'A' + letter as u8)).iter().collect();
            let disguise = Disguise::new(
                name,
                &page,
                &vendor,
                FIRST_NUMBER + at * NUMBERS_EACH,
                &mut entries,
                &used_kinds,
            );
            let mut listed = listed.clone();
            (listed.document, listed.sha256) = (disguise.name.clone(), None);
            pages.push(Page::new(listed, disguise.page(&page).into())?);
            disguises.push(disguise);
        }
    }
    let others = core.lines().filter(|line| Entry::parse(line).is_none()).map(String::from);
    let lines =
        others.chain(entries.iter().map(Entry::line)).chain(disguises.iter().flat_map(|it| it.lines.clone()));
    let stored = Catalog { grammar: lines.collect::<Vec<_>>().join("\n") + sets, documents: Vec::new() };
    let Ingested { mut catalog, faults } = ingest_over(&pages, &built_in::catalog(), &stored)?;
    faults.into_iter().next().map_or(Ok(()), Err)?;
    catalog.grammar = extend(built_in::GRAMMAR, &catalog.grammar);
    let overlay = built_in.with_ingested(&catalog, edited_sections)?.to_overlay();
    Ok((disguises, built_in.with_overlay(&overlay).ok_or(anyhow::anyhow!("the overlay does not load"))?))
}
