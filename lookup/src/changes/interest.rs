//! Narrows changes to those that concern some instructions, or what some modules use.

use std::collections::{BTreeMap, BTreeSet};

use spirule_engine::{Document, Origin};
use spirule_rules::SelectionError;
use spirule_spirv::operands::*;
use spirule_spirv::{Category, Facts, Module, capability, op};

use super::Changes;
use crate::Lookup;

/// What a user cares about. With nothing in it, that is everything.
#[derive(Debug, Default)]
pub struct Interest {
    /// Of instructions and enumerants, and of extensions and instruction sets.
    names: BTreeSet<String>,
    /// A rule about no one instruction may bind any module.
    has_modules: bool,
    has_shaders: bool,
    has_kernels: bool,
}

impl Interest {
    pub fn add_module(&mut self, module: &Module) {
        let facts = Facts::new(module);
        self.has_modules = true;
        self.has_shaders |= facts.has_capability(capability::Shader);
        self.has_kernels |= facts.has_capability(capability::Kernel);
        for instruction in module.representatives() {
            self.names.insert(instruction.name().into());
            self.names.extend(
                instruction
                    .extended_spec()
                    .into_iter()
                    .flat_map(|it| [it.name(), it.set().name()])
                    .map(Into::into),
            );
            for operand in instruction.operands() {
                let (word, is_mask) = (operand.word(), operand.category() == Category::Mask);
                let is_named = |value| if is_mask { value & word != 0 } else { value == word };
                self.names.extend(
                    operand.kind().enumerants().filter(|it| is_named(it.value())).map(|it| it.name().into()),
                );
            }
        }
        let extensions = module.instructions_with(op::Extension);
        self.names.extend(extensions.map(|it| it.string(OpExtension::Name).into()));
    }

    pub(super) fn takes_document(&self, document: Document) -> bool {
        !self.has_modules
            || match document.origin() {
                Origin::Vulkan => self.has_shaders,
                Origin::OpenCl => self.has_kernels,
                Origin::Extension | Origin::InstructionSet => {
                    [document.name(), document.name().trim_end_matches(".100")]
                        .iter()
                        .any(|&it| self.names.contains(it))
                }
                _ => true,
            }
    }

    pub(super) fn names(&self, name: &str) -> bool {
        self.names.contains(name)
    }

    pub(super) fn is_narrow(&self) -> bool {
        !self.names.is_empty()
    }
}

impl Lookup {
    /// An interest in these instructions or enumerants, by any of their names.
    pub fn interest(&self, names: &[String]) -> Result<Interest, SelectionError> {
        let unknown = |name| {
            SelectionError::unknown("instruction", name, self.grammar_names().keys().map(String::as_str))
        };
        let names =
            names.iter().map(|name| self.grammar_names().get(name).cloned().ok_or_else(|| unknown(name)));
        Ok(Interest { names: names.collect::<Result<_, _>>()?, ..Interest::default() })
    }

    /// Keeps the edits that were made to something of interest, and the places of those.
    pub fn narrowed(&self, mut changes: Changes, interest: &Interest) -> Changes {
        if !interest.is_narrow() {
            return changes;
        }
        let applies = self.rulebook.document(&changes.document).is_some_and(|it| interest.takes_document(it));
        let concerns = |rule: Option<&str>, section: &str| {
            let rule = rule.and_then(|id| self.rulebook.rule(id));
            let sites = rule
                .into_iter()
                .flat_map(|it| (0..it.document().editions().len()).flat_map(move |at| self.sites(it, at)));
            let entry = self.grammar_names().get(section.rsplit(": ").next().unwrap_or(section));
            let about: Vec<_> = sites.chain(entry).collect();
            applies
                && (about.iter().any(|&name| interest.names.contains(name))
                    || about.is_empty() && interest.has_modules)
        };
        for list in [&mut changes.changes, &mut changes.descriptions] {
            list.iter_mut()
                .for_each(|change| change.subjects.retain(|it| concerns(it.rule.as_deref(), &it.section)));
            list.retain(|change| !change.subjects.is_empty());
        }
        let named: BTreeSet<_> =
            changes.changes.iter().flat_map(|it| &it.subjects).flat_map(|it| it.rule.clone()).collect();
        changes.lapsed.retain(|id| named.contains(id));
        changes
    }

    /// Each name of an instruction or an enumerant, with the first name that it has.
    fn grammar_names(&self) -> &BTreeMap<String, String> {
        self.grammar_names.get_or_init(|| {
            let grammar = self.rulebook.grammar();
            let instructions =
                grammar.instructions().chain(grammar.sets().flat_map(|set| set.instructions()));
            let instructions = instructions.map(|it| (it.name(), it.aliases().collect::<Vec<_>>()));
            let enumerants = grammar
                .kinds()
                .flat_map(|kind| kind.enumerants())
                .map(|it| (it.name(), it.aliases().collect()));
            let all = instructions.chain(enumerants);
            all.flat_map(|(first, aliases)| {
                aliases.into_iter().chain([first]).map(move |it| (it.into(), first.into()))
            })
            .collect()
        })
    }
}
