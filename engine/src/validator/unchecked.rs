//! Names what a module uses and spirule cannot check, so that "valid" never claims more than is known.

use std::collections::BTreeMap;

use spirule_spirv::operands::*;
use spirule_spirv::{Instruction, Module, op};

use super::book::Book;
use super::judge::Judge;
use crate::bucket::Bucket;
use crate::error::closest;
use crate::{Document, Findings, Native, Origin, Report, Rule, limits};

/// Finding the closest known name takes a millisecond, so only the first few unknown ones get it.
const HINTS: usize = 16;

impl Judge<'_> {
    /// Lists the documents that the module names. Warns of the unknown ones, and of the checks that lapsed.
    pub(super) fn account_for_documents(&mut self, report: &mut Report) {
        let (book, module) = (self.book, self.context.module);
        let mut documents =
            Vec::from_iter(book.always_listed.iter().map(|&at| Document::at(&book.rulebook, at)));
        let preamble = module.instructions().take_while(|it| it.opcode() != op::MemoryModel);
        for instruction in preamble {
            let name = match instruction.opcode() {
                op::Extension => instruction.string(OpExtension::Name),
                op::ConditionalExtensionINTEL => instruction.string(OpConditionalExtensionINTEL::Name),
                op::ExtInstImport => instruction.string(OpExtInstImport::Name),
                _ => continue,
            };
            let is_set = instruction.opcode() == op::ExtInstImport;
            match if is_set { book.instruction_set(&name) } else { book.extension(&name) } {
                Some(document) if documents.iter().any(|it| it.index == document.index) => {}
                Some(document) => documents.push(document),
                None => {
                    self.warn_if_unknown(instruction, &name, report.unknown_documents.len() < HINTS);
                    if report.unknown_documents.len() < limits::DIAGNOSTICS {
                        report.unknown_documents.push(name.into_owned());
                    }
                }
            }
        }
        report.editions = documents.iter().map(|&document| book.listed(document)).collect();
        self.account_for_rules(documents, report);
    }

    /// What has no page but is in the grammar is known: the grammar is all that Khronos says of it.
    fn warn_if_unknown(&mut self, instruction: Instruction, name: &str, has_hint: bool) {
        let (book, grammar) = (self.book, self.context.grammar);
        let unknown = |what: &str, known: Vec<&str>| {
            let like = if has_hint { closest(name, known) } else { Vec::new() };
            let hint = like.first().map(|like| format!("; the closest known name is {like}"));
            let name: String = name.chars().take(120).collect();
            format!(
                "the {what} {name:?} is unknown, so its rules were not checked{}",
                hint.unwrap_or_default()
            )
        };
        if instruction.opcode() != op::ExtInstImport {
            let known = book.extension_names();
            if !known.contains(name) {
                let message = || unknown("extension", known.iter().map(String::as_str).collect());
                Findings(self).report(Native::known_extension, instruction, message);
            }
        } else if grammar.set_named(name).is_none() {
            let message = || unknown("instruction set", grammar.sets().map(|set| set.name()).collect());
            Findings(self).report(Native::known_non_semantic_set, instruction, message);
        }
    }

    /// Names the rules without a check that bind the module.
    fn account_for_rules(&mut self, mut documents: Vec<Document>, report: &mut Report) {
        let (book, module, tables) = (self.book, self.context.module, self.book.rulebook.tables());
        let mut lapsed = BTreeMap::<_, Vec<_>>::new();
        let unchecked = |document: &Document| tables.documents[document.index].unchecked.range();
        documents.retain(|document| !unchecked(document).is_empty());
        documents.sort_by_key(|document| document.name());
        for document in documents {
            let rows = &tables.unchecked[unchecked(&document)];
            let rows = rows.iter().map(|row| (row.rule, &tables.wordings[row.wording as usize]));
            for (rule, row) in rows.filter(|(_, row)| book.holds(document.index as u32, row.editions)) {
                if !is_used(Bucket::of_key(row.bucket), module) {
                    continue;
                }
                let id = Rule::at(&book.rulebook, rule as usize).id();
                report.unchecked_rules.push(id.into());
                if row.is_reviewed == 0 {
                    lapsed.entry(book.listed(document)).or_default().push(id);
                }
            }
        }
        for ((document, edition), ids) in lapsed {
            Findings(self).report(Native::reviewed_wording, None, || {
                format!(
                    "these rules are new or reworded in {document}@{edition}, and have no check for that wording: {}",
                    ids.join(", ")
                )
            });
        }
    }
}

fn is_used(bucket: Bucket, module: &Module) -> bool {
    match bucket {
        Bucket::Module => true,
        Bucket::Opcode(opcode) => module.has(opcode),
        Bucket::Extended(set, number) => {
            module.representatives().any(|it| it.extended() == Some((set, number)))
        }
        Bucket::Decoration(_) | Bucket::BuiltIn(_) => false,
    }
}

impl Book {
    fn extension(&self, name: &str) -> Option<Document<'_>> {
        self.rulebook.document(name).filter(|document| document.origin() == Origin::Extension)
    }

    /// AMD's extensions define sets under their own names, and some sets are imported with a version number.
    fn instruction_set(&self, name: &str) -> Option<Document<'_>> {
        let set = |name: &str| self.rulebook.grammar().set_named(name).map(|set| set.id());
        let defines_sets = |it: &Document| matches!(it.origin(), Origin::InstructionSet | Origin::Extension);
        self.rulebook.document(name).filter(defines_sets).or_else(|| {
            let mut sets = self.rulebook.documents().filter(|it| it.origin() == Origin::InstructionSet);
            set(name).and_then(|id| sets.find(|document| set(document.name()) == Some(id)))
        })
    }
}
