//! All that a check may read: one module, its facts and analyses, and the selection.

mod causes;
mod cells;
mod constants;
mod describe;
mod device;
mod enables;
mod work;

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeSet;

pub use cells::Cells;
pub(crate) use cells::{INSTRUCTION_CELLS, PrintedCells, PrintedRow};
pub use enables::Enable;
pub(crate) use enables::Enables;
use spirule_spirv::analyses::Specialization;
use spirule_spirv::{Analyses, Assembly, Disassembler, Facts, Grammar, Instruction, Module};

use crate::{Options, Profile, Selection, Strictness, Target};

/// A module under validation. Checks only read it, so their order does not matter.
pub struct Context<'a> {
    pub module: &'a Module<'a>,
    pub facts: &'a Facts<'a>,
    pub analyses: Analyses<'a>,
    pub grammar: &'a Grammar,
    pub target: Target,
    pub options: &'a Options,
    pub profile: Option<&'a Profile>,
    pub(crate) selection: &'a Selection,
    printed: &'a Printed,
    pub(crate) assembly: Option<&'a Assembly>,
    disassembler: OnceCell<Disassembler>,
    /// Set while a house rule runs, since nothing else bounds what it does on each instruction.
    pub(crate) meters_terms: Cell<bool>,
    pub(crate) not_checked: RefCell<BTreeSet<String>>,
    /// False if every hazard is silent, as under `--compat`. Then none is looked for.
    pub(crate) wants_hazards: bool,
    /// Set when a check reads a folded constant.
    pub(crate) has_read_constants: Cell<bool>,
    specialization: Cell<Specialization>,
}

/// What the selected editions print in their tables.
#[derive(Default)]
pub(crate) struct Printed {
    pub cells: PrintedCells,
    /// Empty unless the target is Vulkan.
    pub enables: Enables,
}

impl<'a> Context<'a> {
    pub(crate) fn new(
        facts: &'a Facts<'a>,
        assembly: Option<&'a Assembly>,
        selection: &'a Selection,
        printed: &'a Printed,
    ) -> Self {
        let module = facts.module();
        let context = Self {
            module,
            facts,
            analyses: Analyses::new(facts),
            grammar: module.grammar(),
            target: selection.target.unwrap_or_default(),
            options: &selection.options,
            profile: selection.profile.as_deref(),
            selection,
            printed,
            assembly,
            disassembler: OnceCell::new(),
            meters_terms: Cell::new(false),
            not_checked: RefCell::default(),
            wants_hazards: selection.strictness != Strictness::Compat
                || selection.severities.iter().any(|(_, severity)| severity.is_some()),
            has_read_constants: Cell::new(false),
            specialization: Cell::new(Specialization::Default),
        };
        facts.budget().renew(context.allowed_work());
        context
    }

    /// Whether the selection lets a module declare this extension.
    pub fn allows_extension(&self, name: &str) -> bool {
        self.selection.extensions.as_ref().is_none_or(|allowed| allowed.iter().any(|allowed| allowed == name))
    }

    /// Whether the user gave values, which makes the specialization constants as good as constants.
    pub fn is_specialized(&self) -> bool {
        !self.selection.spec_constants.is_empty()
    }

    #[inline]
    pub(crate) fn instruction(&self, index: u32) -> Option<Instruction<'a>> {
        ((index as usize) < self.module.instruction_count()).then(|| self.module.instruction(index as usize))
    }
}
