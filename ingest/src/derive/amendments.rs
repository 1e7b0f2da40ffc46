//! Finds the sentences by which an extension lets other documents' rules accept more.

use spirule_catalog::{Catalog, Document, Wording};
use spirule_spirv::Grammar;

use super::context::Context;
use super::rules::{Allowance, Rules};
use super::sentence;
use super::term::Term;
use crate::regex;
use crate::scrape::{Topic, operand_kind};

/// A wording, by its place among its document's sentences and their wordings.
pub(crate) type WordingAt = (usize, usize);

/// Reads extensions against the checks that a catalog has derived.
pub(crate) struct Amender<'c> {
    grammar: &'c Grammar,
    rules: Rules<'c>,
}

/// An instruction or an enumerant that an extension edits, with the document that has its entry.
type Edited<'c> = (&'c str, Topic);

impl<'c> Amender<'c> {
    pub fn new(grammar: &'c Grammar, catalog: &'c Catalog) -> Self {
        Self { grammar, rules: Rules::new(catalog) }
    }

    /// The wordings that amend, each with its `amend` blocks.
    pub fn amendments(&self, extension: &Document) -> Vec<(WordingAt, String)> {
        let sentences = extension.sentences.iter().enumerate();
        let wordings =
            sentences.flat_map(|(at, it)| it.wordings.iter().zip(0..).map(move |(it, n)| ((at, n), it)));
        let wordings: Vec<(WordingAt, &Wording)> = wordings.collect();
        // A passage is about one set of entries: its section's, or those that its first sentence says to change.
        let passages =
            wordings.chunk_by(|(_, a), (_, b)| a.section == b.section && self.ordered(b).is_empty());
        passages.flat_map(|passage| self.read_passage(extension, passage)).collect()
    }

    fn read_passage(
        &self,
        extension: &Document,
        passage: &[(WordingAt, &Wording)],
    ) -> Vec<(WordingAt, String)> {
        let first = passage[0].1;
        let edited = self.entry_of(&first.section).map_or_else(|| self.ordered(first), |entry| vec![entry]);
        let contexts =
            edited.iter().filter_map(|(document, topic)| Context::new(self.grammar, document, topic, ""));
        let mut contexts: Vec<Context> = contexts.collect();
        let is_own_entry = edited.iter().any(|(_, topic)| self.is_added_by(extension, topic));
        let prose = Context::prose(self.grammar);
        let mut found = Vec::new();
        for &(at, wording) in passage {
            let Some(text) = &wording.text else { continue };
            let edits =
                sentence::meaning(contexts.first().unwrap_or(&prose), "amendment", text).unwrap_or_default();
            let mut allowed: Vec<_> =
                edits.iter().filter_map(|edit| self.edit(extension, at, edit)).flatten().collect();
            for context in contexts.iter_mut().filter(|_| !is_own_entry) {
                // A sentence that is quoted alone has lost its subject, which is most often this one.
                if context.subject.is_empty() {
                    context.subject.push(Term::word("ResultType"));
                }
                let rules = self.rules.on(&context.trigger, extension);
                let clauses = (!rules.is_empty()).then(|| sentence::clauses(context, text, wording.force));
                allowed.extend(clauses.flatten().iter().flat_map(|clauses| rules.restated(clauses)));
            }
            found.extend((!allowed.is_empty()).then(|| (at, blocks(&allowed))));
        }
        found
    }

    /// Carries out one of the edits that `phrases/amendments.txt` describes.
    fn edit(&self, extension: &Document, (sentence, _): WordingAt, edit: &Term) -> Option<Vec<Allowance>> {
        let (verb, [target, argument]) = edit.as_call()? else { return None };
        let target = target.as_word()?;
        Some(match verb {
            "allow" => vec![(self.rules.has(target).then_some(target)?.into(), argument.clone())],
            "also" => self.rules.on(target, extension).also_accepting(argument),
            "shape" => self.rules.on(target, extension).in_shape(argument),
            "remove" => self.rules.removed(target, extension.sentences.get(sentence + 1)?, extension),
            _ => return None,
        })
    }

    /// Two extensions may add one instruction, and neither amends the other.
    fn is_added_by(&self, extension: &Document, topic: &Topic) -> bool {
        let origin = || match topic {
            Topic::Instruction { name, .. } => {
                let spec = self.grammar.instruction_named(name)?;
                Some(("Op", spec.number(), spec.version().is_none() || spec.extensions().len() > 0))
            }
            Topic::Enumerant { kind, value, .. } => {
                let spec = self.grammar.enumerant(kind, *value)?;
                Some((&kind[..], *value, spec.version().is_none() || spec.extensions().len() > 0))
            }
            _ => None,
        };
        origin().is_some_and(|(kind, value, is_added)| {
            is_added && extension.entries.iter().any(|entry| entry.kind == kind && entry.value == value)
        })
    }

    /// The entry that a section is: `OpLoad`, `Frexp` or `Decoration: Location`.
    fn entry_of(&self, section: &str) -> Option<Edited<'c>> {
        if let Some((table, name)) = section.split_once(": ") {
            return self.enumerant(table, name);
        }
        let set = || self.grammar.sets().find(|set| set.instruction_named(section).is_some());
        self.instruction(section).or_else(|| Some((set()?.name(), instruction(section))))
    }

    /// The entries that a sentence such as "Modify OpLoad and OpStore, to replace:" names.
    fn ordered(&self, wording: &Wording) -> Vec<Edited<'c>> {
        let order = regex!(r"^\(?(Modify|Change|Replace|Update|In section|In the description)\b");
        let words = wording.text.iter().filter(|text| order.is_match(text));
        let words = words.flat_map(|text| text.split(|c: char| !c.is_alphanumeric()));
        words
            .filter_map(|word| self.instruction(word).or_else(|| self.enumerant(&wording.section, word)))
            .collect()
    }

    /// Pages are loose with an opcode's capitals.
    fn instruction(&self, name: &str) -> Option<Edited<'c>> {
        let mut specs = name.starts_with("Op").then(|| self.grammar.instructions())?;
        let alike = || specs.find(|spec| spec.name().eq_ignore_ascii_case(name));
        Some(("SPIRV", instruction(self.grammar.instruction_named(name).or_else(alike)?.name())))
    }

    fn enumerant(&self, table: &str, name: &str) -> Option<Edited<'c>> {
        let kind = operand_kind(table);
        let value = self.grammar.kind_named(&kind)?.enumerant_named(name)?.value();
        Some(("SPIRV", Topic::Enumerant { kind, name: name.into(), value, operands: Vec::new() }))
    }
}

fn instruction(name: &str) -> Topic {
    Topic::Instruction { name: name.into(), number: 0, operands: Vec::new() }
}

/// One block for each condition.
fn blocks(allowed: &[Allowance]) -> String {
    let mut blocks: Vec<(&Term, Vec<&str>)> = Vec::new();
    for (id, condition) in allowed {
        match blocks.iter_mut().find(|(known, _)| *known == condition) {
            Some((_, ids)) if ids.contains(&&id[..]) => {}
            Some((_, ids)) => ids.push(id),
            None => blocks.push((condition, vec![id])),
        }
    }
    let texts =
        blocks.iter().map(|(condition, ids)| format!("amend {}\n  allow {condition}", ids.join(", ")));
    texts.collect::<Vec<_>>().join("\n")
}
