//! All that a check may read: one module, its facts, and the selection.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet};

use spirule_spirv::facts::Facts;
use spirule_spirv::grammar::{Enumerant, InstructionSpec};
use spirule_spirv::{Assembly, Disassembler, Grammar, Instruction, Module, Version};

use crate::evaluate::frame::Value;
use crate::footprint::{Footprint, footprints};
use crate::primitives::{LastWalk, Matches, Usage};
use crate::rulebook::tables::INSTRUCTION_CELLS;
use crate::specialize::Folded;
use crate::validator::Book;
use crate::{Options, Profile, Selection, Target, limits, shape};

/// A module under validation. Checks only read it, so their order does not matter.
pub struct Context<'a> {
    pub module: &'a Module<'a>,
    pub facts: &'a Facts<'a>,
    pub grammar: &'a Grammar,
    pub target: Target,
    pub options: &'a Options,
    pub profile: Option<&'a Profile>,
    pub(crate) selection: &'a Selection,
    pub(crate) book: &'a Book,
    pub(crate) assembly: Option<&'a Assembly>,
    /// By the type's row in the facts.
    pub(crate) shapes: Vec<u32>,
    /// Set while house rules run, since nothing else bounds what they do on each instruction.
    pub(crate) meters_terms: Cell<bool>,
    entry_points: OnceCell<Vec<u32>>,
    /// The index of each `OpGraphARM`.
    graphs: OnceCell<Vec<usize>>,
    /// Each `OpSpecConstantOp` by its index, without the word that names its operation.
    operations: OnceCell<Vec<(usize, Vec<u32>)>>,
    disassembler: OnceCell<Disassembler>,
    folded: OnceCell<Folded>,
    footprints: OnceCell<Vec<Option<Footprint>>>,
    pub(crate) last_walk: LastWalk,
    pub(crate) matches: Matches,
    pub(crate) usage: Usage,
    /// See [`Context::remembered`].
    answers: RefCell<BTreeMap<(&'static str, [usize; 4]), Value>>,
    pub(crate) not_checked: RefCell<BTreeSet<String>>,
}

/// What a module needs in order to use an instruction or an enumerant, in the selected edition.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Cells<'a> {
    /// Any one enables it.
    pub capabilities: &'a [u32],
    /// `None` where it is in no version.
    pub since: Option<Version>,
    pub until: Option<Version>,
}

impl<'a> Context<'a> {
    pub(crate) fn new(
        facts: &'a Facts<'a>,
        assembly: Option<&'a Assembly>,
        selection: &'a Selection,
        book: &'a Book,
    ) -> Self {
        let module = facts.module();
        facts.budget().renew(limits::work(module.words().len()));
        Self {
            module,
            facts,
            grammar: module.grammar(),
            target: selection.target.unwrap_or_default(),
            options: &selection.options,
            profile: selection.profile.as_deref(),
            selection,
            book,
            assembly,
            shapes: [0].into_iter().chain(facts.types().iter().map(shape::of)).collect(),
            meters_terms: Cell::new(false),
            entry_points: OnceCell::new(),
            graphs: OnceCell::new(),
            operations: OnceCell::new(),
            disassembler: OnceCell::new(),
            folded: OnceCell::new(),
            footprints: OnceCell::new(),
            last_walk: LastWalk::default(),
            matches: Matches::default(),
            usage: Usage::default(),
            answers: RefCell::default(),
            not_checked: RefCell::default(),
        }
    }

    /// An id as messages show it, such as `%color`.
    pub fn name(&self, id: u32) -> String {
        self.disassembler().id(self.module, id)
    }

    pub(crate) fn disassembler(&self) -> &Disassembler {
        self.disassembler.get_or_init(|| match self.assembly {
            Some(assembly) => Disassembler::with_names(self.module, &assembly.names),
            None => Disassembler::new(self.module),
        })
    }

    #[inline(always)]
    pub fn cells_of_instruction<'s>(&'s self, spec: InstructionSpec<'s>) -> Cells<'s> {
        let grammar =
            Cells { capabilities: spec.capabilities(), since: spec.version(), until: spec.last_version() };
        self.printed_cells(INSTRUCTION_CELLS, spec.number()).unwrap_or(grammar)
    }

    #[inline(always)]
    pub fn cells_of_enumerant<'s>(&'s self, enumerant: Enumerant<'s>) -> Cells<'s> {
        let (capabilities, since, until) =
            (enumerant.capabilities(), enumerant.version(), enumerant.last_version());
        self.printed_cells(enumerant.kind().id().0.into(), enumerant.value()).unwrap_or(Cells {
            capabilities,
            since,
            until,
        })
    }

    #[inline(always)]
    fn printed_cells(&self, kind: u32, value: u32) -> Option<Cells<'a>> {
        let cell = self.book.cells.find(kind, value)?;
        let version = |word| (word != 0).then(|| Version::from_word(word));
        let capabilities = &self.book.rulebook.tables().numbers[cell.capabilities.range()];
        Some(Cells { capabilities, since: version(cell.since), until: version(cell.until) })
    }

    /// Whether the selection lets a module declare this extension.
    pub fn allows_extension(&self, name: &str) -> bool {
        self.selection.extensions.as_ref().is_none_or(|allowed| allowed.iter().any(|allowed| allowed == name))
    }

    /// The value of an integer or Boolean constant, with each specialization constant at its default.
    pub fn specialized(&self, id: u32) -> Option<u64> {
        self.facts.constant_value(id).or_else(|| self.folded().value(self.facts, id))
    }

    pub(crate) fn signed_specialized(&self, id: u32) -> Option<i64> {
        self.folded().signed_value(self.facts, id)
    }

    /// Whether the user gave values, which makes the specialization constants as good as constants.
    pub(crate) fn is_specialized(&self) -> bool {
        !self.selection.spec_constants.is_empty()
    }

    fn folded(&self) -> &Folded {
        self.folded.get_or_init(|| Folded::new(self.facts))
    }

    pub(crate) fn footprint(&self, id: u32) -> Option<Footprint> {
        *self.footprints.get_or_init(|| footprints(self)).get(self.facts.type_index(id)?)?
    }

    /// Notes what the fit with a profile depends on, and is not known.
    pub fn leave_unchecked(&self, name: &str) {
        if self.profile.is_some() && !self.not_checked.borrow().contains(name) {
            self.not_checked.borrow_mut().insert(name.into());
        }
    }

    #[inline]
    pub(crate) fn instruction(&self, index: u32) -> Option<Instruction<'a>> {
        ((index as usize) < self.module.instruction_count()).then(|| self.module.instruction(index as usize))
    }

    /// The words that an `OpSpecConstantOp`'s operation would have as an instruction of its own.
    pub(crate) fn operation(&self, instruction: Instruction) -> Option<&[u32]> {
        let operations = self.operations.get_or_init(|| {
            let all =
                self.module.instructions().filter(|it| it.opcode() == spirule_spirv::op::SpecConstantOp);
            all.map(|it| (it.index(), [&it.words()[..3], it.words_from(4)].concat())).collect()
        });
        Some(&operations[operations.binary_search_by_key(&instruction.index(), |(index, _)| *index).ok()?].1)
    }

    /// The index of each `OpEntryPoint`.
    pub(crate) fn entry_points(&self) -> &[u32] {
        self.entry_points.get_or_init(|| self.facts.entry_points().iter().map(|it| it.instruction).collect())
    }

    /// The id of the last graph that starts before an instruction.
    pub(crate) fn graph_of(&self, instruction: usize) -> Option<u32> {
        let graphs = self.graphs.get_or_init(|| {
            let all = self.module.instructions().filter(|it| it.opcode() == spirule_spirv::op::GraphARM);
            all.map(Instruction::index).collect()
        });
        self.module.instruction(*graphs[..graphs.partition_point(|&at| at < instruction)].last()?).result()
    }

    /// The answer to a question that takes a search, which is made only once.
    pub(crate) fn remembered<const N: usize>(
        &self,
        question: &'static str,
        about: [usize; N],
        search: impl FnOnce() -> Value,
    ) -> Value {
        let about = std::array::from_fn(|at| about.get(at).copied().unwrap_or(0));
        if let Some(&answer) = self.answers.borrow().get(&(question, about)) {
            return answer;
        }
        let answer = search();
        self.spend(0)?;
        self.answers.borrow_mut().insert((question, about), answer);
        answer
    }

    /// Takes steps from the budget. `None` once that is spent: the module is then refused, and a pass should return.
    #[inline]
    pub fn spend(&self, steps: usize) -> Option<()> {
        self.facts.budget().spend(steps)
    }

    /// Spends work on the terms of a check, if it is a house rule. `None` once no check should run any more.
    #[inline]
    pub(crate) fn meter(&self, terms: usize) -> Option<()> {
        self.spend(if self.meters_terms.get() { terms } else { 0 })
    }

    /// Whether the work was spent. Wording the failures, and the house rules, then get a fresh allowance.
    pub(crate) fn renew_work(&self) -> bool {
        self.facts.budget().renew(limits::house_rule_work(self.module.words().len())) == 0
    }
}
