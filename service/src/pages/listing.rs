//! A module's disassembly, highlighted, with each diagnostic under its instruction.

use std::collections::{BTreeMap, BTreeSet};

use spirule_frontend::Library;
use spirule_rules::{Diagnostic, Report};
use spirule_spirv::{
    Category, Disassembler, Facts, Grammar, Instruction, Module, Version, assemble, assembly_text,
};

use super::flow::Drawing;
use crate::problem::Problem;

/// A module with more instructions than this is shown only around its diagnostics.
const SHOWN_WHOLE: usize = 600;
const AROUND: usize = 5;
const SHOWN_OPERANDS: usize = 64;
const SHOWN_CHARACTERS: usize = 500;
const DRAWINGS: usize = 10;

#[derive(Default)]
pub(super) struct Listing {
    /// What the id of each line starts with. Each listing of a page has its own.
    pub anchor: String,
    /// Whether the module came as assembly, whose lines have numbers of their own.
    is_text: bool,
    /// The faults of the whole module, and those of a module that does not decode.
    pub loose: Vec<Finding>,
    pub lines: Vec<Line>,
    /// How many instructions are left out at the end.
    pub rest: usize,
}

pub(super) struct Line {
    /// How many instructions are left out before it.
    pub skipped: usize,
    pub index: usize,
    /// Its line in the assembly, or in a binary, its index.
    pub number: usize,
    pub tokens: Vec<Token>,
    pub findings: Vec<Finding>,
}

pub(super) struct Token {
    pub text: String,
    pub class: &'static str,
    pub href: Option<String>,
    /// Whether a diagnostic blames it.
    pub blamed: bool,
}

pub(super) struct Finding {
    pub diagnostic: Diagnostic,
    pub drawing: Option<Drawing>,
}

/// A module, and a disassembler that names its ids as the diagnostics do. Assembly also has each instruction's line.
fn load<'w>(grammar: &Grammar, bytes: &'w [u8]) -> Option<(Disassembler, Module<'w>, Vec<u32>)> {
    let Some(text) = assembly_text(bytes) else {
        return Module::decode(grammar, bytes)
            .ok()
            .map(|module| (Disassembler::new(&module), module, Vec::new()));
    };
    let assembly = assemble(grammar, &text, Version::new(1, 6)).ok()?;
    let module = Module::from_words(grammar, assembly.words).ok()?;
    Some((Disassembler::with_names(&module, &assembly.names), module, assembly.lines))
}

impl Listing {
    /// What the numbers beside the lines count.
    pub fn unit(&self) -> &'static str {
        if self.is_text { "line" } else { "instruction" }
    }

    /// The lines around a mistake in assembly, as they were written.
    fn around_mistake(bytes: &[u8], report: &Report) -> Option<Self> {
        let (text, [diagnostic]) = (assembly_text(bytes)?, &report.diagnostics[..]) else { return None };
        let mut finding = Finding { diagnostic: diagnostic.clone(), drawing: None };
        let (count, at) = (text.lines().count(), finding.diagnostic.source.take()?.line as usize);
        let (at, mut finding) = (at.min(count).saturating_sub(1), Some(finding));
        let (first, end) = (at.saturating_sub(AROUND), count.min(at + AROUND + 1));
        let lines = text.lines().enumerate().take(end).skip(first).map(|(index, line)| Line {
            skipped: if index == first { first } else { 0 },
            index,
            number: index + 1,
            tokens: vec![Token {
                text: line.chars().take(SHOWN_CHARACTERS).collect(),
                class: "",
                href: None,
                blamed: false,
            }],
            findings: Vec::from_iter(finding.take_if(|_| index == at)),
        });
        Some(Self { is_text: true, lines: lines.collect(), rest: count - end, ..Self::default() })
    }

    pub fn new(library: &Library, bytes: &[u8], report: &Report, anchor: String) -> Result<Self, Problem> {
        let plain = |diagnostic: &Diagnostic| Finding { diagnostic: diagnostic.clone(), drawing: None };
        let Some((disassembler, module, numbers)) = load(library.rulebook()?.grammar(), bytes) else {
            let bare = || Self { loose: report.diagnostics.iter().map(plain).collect(), ..Self::default() };
            return Ok(Self { anchor, ..Self::around_mistake(bytes, report).unwrap_or_else(bare) });
        };
        let facts = Facts::new(&module);
        let (mut listing, mut placed, mut drawings) = (
            Self { anchor, is_text: !numbers.is_empty(), ..Self::default() },
            BTreeMap::<_, Vec<_>>::new(),
            0,
        );
        for diagnostic in &report.diagnostics {
            let drawing =
                (drawings < DRAWINGS).then(|| Drawing::new(&facts, &disassembler, diagnostic)).flatten();
            drawings += usize::from(drawing.is_some());
            let findings = diagnostic
                .instruction
                .as_ref()
                .map_or(&mut listing.loose, |at| placed.entry(at.index).or_default());
            findings.push(Finding { drawing, ..plain(diagnostic) });
        }
        let shown = shown(&module, report);
        let mut next = 0;
        for &index in &shown {
            let findings = placed.remove(&index).unwrap_or_default();
            let tokens = tokens(module.instruction(index), &disassembler, &shown, &findings, &listing.anchor);
            let number = numbers.get(index).map_or(index, |&line| line as usize);
            listing.lines.push(Line { skipped: index - next, index, number, tokens, findings });
            next = index + 1;
        }
        listing.rest = module.instruction_count() - next;
        Ok(listing)
    }
}

/// The instructions to show: all, or those around each diagnostic and the definitions that it uses.
fn shown(module: &Module, report: &Report) -> BTreeSet<usize> {
    let count = module.instruction_count();
    if count <= SHOWN_WHOLE {
        return (0..count).collect();
    }
    let mut shown: BTreeSet<_> = (0..2 * AROUND).collect();
    for diagnostic in &report.diagnostics {
        let own = diagnostic.notes.iter().filter(|note| note.module.is_none());
        shown.extend(own.map(|note| note.instruction.index));
        let Some(at) = diagnostic.instruction.as_ref().map(|place| place.index).filter(|&at| at < count)
        else {
            continue;
        };
        shown.extend(at.saturating_sub(AROUND)..count.min(at + AROUND + 1));
        shown.extend(
            module
                .instruction(at)
                .used_ids()
                .take(SHOWN_OPERANDS)
                .filter_map(|id| module.definition_index(id)),
        );
    }
    shown
}

fn tokens(
    instruction: Instruction,
    disassembler: &Disassembler,
    shown: &BTreeSet<usize>,
    findings: &[Finding],
    anchor: &str,
) -> Vec<Token> {
    let printed = disassembler.instruction(instruction);
    let operands =
        instruction.operands().zip(printed.operands).take(SHOWN_OPERANDS).map(|(operand, span)| {
            let definition =
                instruction.module().definition_index(operand.word()).filter(|at| shown.contains(at));
            let (class, href) = match operand.category() {
                Category::Result => ("result", None),
                category if category.uses_id() => ("id", definition.map(|at| format!("#{anchor}{at}"))),
                Category::String => ("string", None),
                Category::Value | Category::Mask | Category::Opcode | Category::ExtendedInstruction => {
                    ("enumerant", None)
                }
                _ => ("number", None),
            };
            (span, class, href)
        });
    let opcode = (printed.opcode, "opcode", Some(format!("/instructions/{}", instruction.name())));
    let mut spans: Vec<_> = operands.chain([opcode]).collect();
    spans.sort_by_key(|(span, ..)| span.start);
    let is_blamed = |start| {
        findings.iter().filter_map(|it| it.diagnostic.instruction.as_ref()?.span).any(|span| span.0 == start)
    };
    let between = |text: &str| Token { text: text.into(), class: "", href: None, blamed: false };
    let (mut tokens, mut end) = (Vec::new(), 0);
    for (span, class, href) in spans {
        let Some((gap, text)) = printed.text.get(end..span.start).zip(printed.text.get(span.clone())) else {
            continue;
        };
        tokens
            .extend([between(gap), Token { text: text.into(), class, href, blamed: is_blamed(span.start) }]);
        end = span.end;
    }
    tokens.extend((end < printed.text.len()).then(|| between(" …")));
    tokens
}
