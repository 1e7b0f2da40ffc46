//! The door by which native passes report.

use spirule_spirv::Instruction;

use crate::{Context, Native};

/// Rust code that checks a whole module.
pub type Pass = fn(&Context, &mut Findings);

/// Where native passes report, by the names that `require native` clauses give them.
pub struct Findings<'a>(pub(crate) &'a mut dyn Listener);

/// Knows the rules and the selection, which a pass does not.
pub(crate) trait Listener {
    /// Gives the place for the words, unless the report has no use for them.
    fn hear(&mut self, name: &str, instruction: Option<usize>) -> Option<&mut Told>;
    fn wants(&self, name: &str) -> bool;
    fn poison(&mut self, instruction: usize);
}

/// A failure in words.
#[derive(Clone, Default)]
pub(crate) struct Told {
    pub message: String,
    /// The word of the instruction that holds the offending operand.
    pub word: Option<usize>,
    pub notes: Vec<(usize, String)>,
}

/// Adds to what was just reported.
pub struct Reported<'f> {
    told: Option<&'f mut Told>,
    at: Option<Instruction<'f>>,
}

impl Findings<'_> {
    /// Reports under each selected rule that has this native clause. With `None`, the fault is the module's.
    #[cold]
    pub fn report<'f, 'i: 'f>(
        &'f mut self,
        clause: Native,
        at: impl Into<Option<Instruction<'i>>>,
        message: impl FnOnce() -> String,
    ) -> Reported<'f> {
        let at = at.into();
        Reported { told: self.0.hear(clause.name(), at.map(Instruction::index)), at }
            .edit(|told| told.message = message())
    }

    /// Whether reporting the clause would have any effect, so that costly work can be skipped.
    pub fn wants(&self, clause: Native) -> bool {
        self.0.wants(clause.name())
    }

    /// Keeps the rule language's checks off an instruction that is too broken for them to make sense.
    pub fn poison(&mut self, instruction: Instruction) {
        self.0.poison(instruction.index());
    }
}

impl Reported<'_> {
    fn edit(mut self, edit: impl FnOnce(&mut Told)) -> Self {
        if let Some(told) = &mut self.told {
            edit(told);
        }
        self
    }

    /// Marks the operand that starts at this word of the instruction.
    pub fn word(self, word: usize) -> Self {
        self.edit(|told| told.word = Some(word))
    }

    /// Marks the first operand that refers to this id.
    pub fn operand(self, id: u32) -> Self {
        let at = self.at;
        let word = || at?.used_ids_with_offsets().find(|&(_, used)| used == id);
        self.edit(|told| told.word = word().map(|(word, _)| word))
    }

    /// Shows another instruction beside it.
    pub fn note(self, instruction: Instruction, message: &str) -> Self {
        self.edit(|told| told.notes.push((instruction.index(), message.into())))
    }
}
