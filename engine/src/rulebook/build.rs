//! Builds one layer of a rulebook over the tables of those below it.

use std::rc::Rc;

use sha2::{Digest, Sha256};
use spirule_catalog::Document;
use spirule_spirv::Grammar;

use super::bind::{Binder, FiledBlock};
use super::checks::Checks;
use super::doubts::EditedSections;
use super::emit::Emitter;
use super::rows::{PreambleRow, Span};
use super::tables::Tables;
use super::{documents, doubts, inherit, rules};
use crate::language::AtLine;
use crate::language::block::{Header, parse_file};
use crate::language::check::Scope;
use crate::{RuleError, RuleFile};

pub(super) struct Layer<'a> {
    /// Empty for the lowest layer, which alone counts as reviewed.
    pub below: &'a Tables,
    pub scope_below: Scope<'a>,
    pub grammar: &'a Grammar,
    /// Only the editions that no layer below has are taken.
    pub documents: &'a [Document],
    pub edited: EditedSections,
    pub files: &'a [RuleFile],
    /// How many terms the checks may have in all.
    pub budget: usize,
}

impl<'a> Layer<'a> {
    /// A layer that adds nothing.
    pub fn over(below: &'a Tables, scope: Scope<'a>) -> Self {
        Self {
            below,
            scope_below: scope,
            grammar: scope.grammar,
            documents: &[],
            edited: |_| Default::default(),
            files: &[],
            budget: usize::MAX,
        }
    }
}

/// A block with an error is left out, so that one run finds all errors.
pub(super) fn build(layer: Layer) -> (Tables, Vec<RuleError>) {
    let Layer { below, scope_below, grammar, documents, edited, files, budget } = layer;
    let (mut emitter, mut errors) = (Emitter::over(below.clone()), Vec::new());
    let has_new_grammar = grammar != scope_below.grammar;
    if has_new_grammar {
        documents::widen_cells(&mut emitter, scope_below.grammar, grammar);
    }
    let sentences = documents::add(&mut emitter, grammar, documents);
    // House rules stand alone: the blocks below do not reach them, nor do they reach a check below.
    let mut standing = Vec::new();
    if files.is_empty() {
        standing = inherit::standing_blocks(below);
        emitter.share_with(below);
    }

    let mut vocabulary = scope_below.vocabulary.clone();
    let mut binder = Binder::new(&emitter.tables, sentences);
    for filed in blocks(files, &mut errors) {
        let bound = vocabulary.add(&filed.block).and_then(|()| binder.bind(&filed).at(filed.block.line));
        errors.extend(bound.err().map(|fault| fault.in_file(&filed.file)));
    }
    inherit::inherit(&mut binder, below, &standing);
    binder.add_derived(&mut errors);

    let Binder { rules, standing: unattached, .. } = binder;
    let mut checks = Checks::new(Scope { grammar, vocabulary: &vocabulary }, budget);
    let added = rules::add(&mut emitter, &mut checks, below, &rules, unattached, &mut errors);
    if files.is_empty() {
        checks.reopen(
            &mut emitter,
            below,
            has_new_grammar,
            &added.iter().map(|it| &it.0.block).collect::<Vec<_>>(),
        );
    }
    for (filed, unit) in standing.iter().chain(&added) {
        let amended = checks.amend(&mut emitter, &filed.block, *unit);
        errors.extend(amended.err().map(|fault| fault.in_file(&filed.file)));
    }
    for (filed, _) in &added {
        let found = checks.find_clauses(&emitter.tables, &filed.block).at(filed.block.line);
        errors.extend(found.err().map(|fault| fault.in_file(&filed.file)));
    }
    checks.finish(&mut emitter.tables, below);
    doubts::add(&mut emitter.tables, below, documents, edited);

    let vocabulary = match below.preamble.iter().next() {
        Some(old) if below.text(old.vocabulary) == vocabulary.source => old.vocabulary,
        _ => emitter.text(&vocabulary.source),
    };
    errors.dedup();
    (sealed(emitter, vocabulary, (!documents.is_empty()).then_some(grammar)), errors)
}

/// The files' blocks, in the order in which they can be bound.
fn blocks(files: &[RuleFile], errors: &mut Vec<RuleError>) -> Vec<Rc<FiledBlock>> {
    let mut blocks = Vec::new();
    for file in files {
        match parse_file(&file.text) {
            Ok(parsed) => blocks.extend(parsed.into_iter().map(|block| FiledBlock::new(&file.name, block))),
            Err(fault) => errors.push(fault.in_file(&file.name)),
        }
    }
    // Rules of our own are declared before any block refers to them, an erratum has the last word on a check,
    // and a ruleset sees them all.
    blocks.sort_by_key(|it| match it.block.header {
        Header::Erratum { .. } => 2,
        Header::Ruleset { .. } => 3,
        _ => u8::from(it.block.body.about.is_none()),
    });
    blocks
}

/// Gives the tables their digest. House rules keep that of the catalog, which reports name.
fn sealed(mut emitter: Emitter, vocabulary: Span, grammar: Option<&Grammar>) -> Tables {
    let below = emitter.tables.preamble.iter().next().map(|row| row.digest).unwrap_or_default();
    let digest = grammar.map_or(below, |grammar| {
        let hasher =
            Sha256::new_with_prefix(env!("CARGO_PKG_VERSION")).chain_update(emitter.tables.text(below));
        let hash = hasher.chain_update(grammar.to_packed()).chain_update(emitter.tables.pack()).finalize();
        emitter.text(&hash[..8].iter().map(|byte| format!("{byte:02x}")).collect::<String>())
    });
    emitter.tables.preamble.replace(vec![PreambleRow { digest, vocabulary }]);
    emitter.tables
}
