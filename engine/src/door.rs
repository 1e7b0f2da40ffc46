//! The door by which native passes report.

use spirule_spirv::Instruction;

use crate::{Context, Native};

/// Rust code that checks a whole module.
pub type Pass = fn(&Context, &mut Findings);

/// Rust code that checks the stages of a pipeline against each other.
pub type PipelinePass = fn(&[Linked], &mut PipelineFindings);

/// All the native code of a rulebook.
pub struct Passes {
    pub of_module: &'static [Pass],
    pub of_pipeline: PipelinePass,
}

impl Passes {
    pub const NONE: Self = Self { of_module: &[], of_pipeline: |_, _| {} };
}

/// One of the modules of a pipeline.
pub struct Linked<'a> {
    pub(crate) name: &'a str,
    pub context: &'a Context<'a>,
    /// The names of the entry points that are stages. With none, all are.
    pub entry_points: &'a [String],
}

/// [`Findings`] for each module of a pipeline, by its place there.
pub struct PipelineFindings<'a>(pub(crate) Vec<&'a mut dyn Listener>);

/// Where native passes report, by the names that `require native` clauses give them.
pub struct Findings<'a>(pub(crate) &'a mut dyn Listener);

/// Knows the rules and the selection, which a pass does not.
pub(crate) trait Listener {
    /// Gives the place for the words, unless the report has no use for them.
    fn hear(&mut self, name: &str, instruction: Option<usize>, rests_on_defaults: bool) -> Option<&mut Told>;
    fn wants(&self, name: &str) -> bool;
    fn is_stated(&self, name: &str) -> bool;
    fn poison(&mut self, instruction: usize);
}

/// A failure in words.
#[derive(Clone, Default)]
pub(crate) struct Told {
    pub message: String,
    /// Notes that point to no instruction.
    pub details: Vec<String>,
    pub help: Option<String>,
    /// The word of the instruction that holds the offending operand.
    pub word: Option<usize>,
    pub notes: Vec<(usize, String)>,
    /// Those in other modules of the pipeline, each after its module's place there.
    pub notes_elsewhere: Vec<(usize, usize, String)>,
}

impl Told {
    pub fn new(message: String) -> Self {
        Self { message, ..Self::default() }
    }
}

/// Adds to what was just reported.
pub struct Reported<'f> {
    told: Option<&'f mut Told>,
    at: Option<Instruction<'f>>,
    /// The place of the blamed module in its pipeline.
    module: usize,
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
        Reported { told: self.0.hear(clause.name(), at.map(Instruction::index), false), at, module: 0 }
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

impl PipelineFindings<'_> {
    /// As [`Findings::report`], in one module.
    #[cold]
    pub fn report<'f, 'i: 'f>(
        &'f mut self,
        module: usize,
        clause: Native,
        at: impl Into<Option<Instruction<'i>>>,
        message: impl FnOnce() -> String,
    ) -> Reported<'f> {
        self.report_unsettled(module, clause, at.into(), false, message)
    }

    /// The same. If it `rests_on_defaults` of specialization constants, it only warns, and says why.
    #[cold]
    pub fn report_unsettled<'f>(
        &'f mut self,
        module: usize,
        clause: Native,
        at: Option<Instruction<'f>>,
        rests_on_defaults: bool,
        message: impl FnOnce() -> String,
    ) -> Reported<'f> {
        let told = self.0[module].hear(clause.name(), at.map(Instruction::index), rests_on_defaults);
        Reported { told, at, module }.edit(|told| told.message = message())
    }

    /// Whether a sentence of the selected editions has this clause, silenced or not.
    pub fn is_stated(&self, clause: Native) -> bool {
        self.0.iter().take(1).any(|listener| listener.is_stated(clause.name()))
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

    /// Says what to change.
    pub fn help(self, help: impl FnOnce() -> String) -> Self {
        self.edit(|told| told.help = Some(help()))
    }

    /// Adds a note that points to no instruction.
    pub fn detail(self, detail: impl FnOnce() -> Option<String>) -> Self {
        self.edit(|told| told.details.extend(detail()))
    }

    /// Shows another instruction beside it.
    pub fn note(self, instruction: Instruction, message: &str) -> Self {
        self.edit(|told| told.notes.push((instruction.index(), message.into())))
    }

    /// The same for an instruction in any module of the pipeline.
    pub fn note_in(self, module: usize, instruction: Instruction, message: &str) -> Self {
        if module == self.module {
            return self.note(instruction, message);
        }
        self.edit(|told| told.notes_elsewhere.push((module, instruction.index(), message.into())))
    }
}
