//! Any text is split into sentences, and each gets a check or none.
//!
//! The first line names an entry: `SPIRV OpIAdd`, `GLSL.std.450 Round`, `Decoration Block` or `Vulkan FragCoord`.
//! Each further one is a paragraph, or after `-`, a bullet.
#![no_main]
#![allow(dead_code, unused_imports, reason = "the ingest uses the rest")]

// `ingest` parses the grammar at each call, which would leave a hundred inputs a second.
#[path = "../../ingest/src"]
mod ingest {
    pub mod derive;
    pub mod fingerprint;
    pub mod force;
    pub mod markup;
    pub mod scrape;
    pub mod sentences;
}

use std::sync::{Arc, LazyLock};

use ingest::markup::Block;
use ingest::scrape::{Found, Topic};
use ingest::{fingerprint, force, markup, scrape, sentences};
use spirule_rules::built_in::{self, Rulebook};

static RULEBOOK: LazyLock<Rulebook> = LazyLock::new(built_in::rulebook);

macro_rules! lazy_regex {
    ($pattern:literal) => {{
        static REGEX: std::sync::LazyLock<::regex::Regex> =
            std::sync::LazyLock::new(|| ::regex::Regex::new(&$pattern.replace(r"\b", r"(?-u:\b)")).unwrap());
        &*REGEX
    }};
}
pub(crate) use lazy_regex as regex;

fn topic(place: &str, name: String) -> Topic {
    match RULEBOOK.grammar().kind_named(place) {
        Some(_) => Topic::Enumerant { kind: place.into(), name, value: 0, operands: Vec::new() },
        None if place == "Vulkan" => Topic::BuiltIn(name),
        None => Topic::Instruction { name, number: 0, operands: Vec::new() },
    }
}

fn blocks(text: &str) -> Vec<Block> {
    let lines: Vec<_> = text.lines().map(markup::tidy).filter(|line| line.len() > 1).collect();
    let paragraph = |line: &String| Block::Paragraph { text: line.clone(), anchor: None };
    let runs = lines.chunk_by(|one, next| one.starts_with('-') && next.starts_with('-'));
    runs.map(|run| match run[0].starts_with('-') {
        true => Block::List(run.iter().map(|line| vec![paragraph(&line[1..].trim().into())]).collect()),
        false => paragraph(&run[0]),
    })
    .collect()
}

libfuzzer_sys::fuzz_target!(|input: &str| {
    let Some((entry, text)) = input.split_once('\n') else { return };
    let Some((place, name)) = entry.split_once(' ') else { return };
    let topic = Arc::new(topic(place, name.into()));
    let found = sentences::read(&blocks(text)).into_iter().map(|reading| Found {
        id: None,
        topic: topic.clone(),
        section: String::new(),
        anchor: String::new(),
        text: reading.full_text(),
        fingerprint: fingerprint::fingerprint(&reading.full_text()),
        force: force::of(&reading),
        derived: None,
    });
    ingest::derive::derive(RULEBOOK.grammar(), place, &mut found.collect::<Vec<_>>());
});
