//! The names of the grammar, as people and MLIR spell them.

use spirule_engine::Origin;
use spirule_rules::SelectionError;

use crate::Lookup;

/// MLIR's operations and types whose names are not SPIR-V's.
const DIALECT: [(&str, &str); 12] = [
    ("func", "OpFunction"),
    ("GlobalVariable", "OpVariable"),
    ("mlir.addressof", "OpVariable"),
    ("mlir.loop", "OpLoopMerge"),
    ("mlir.selection", "OpSelectionMerge"),
    ("SpecConstantOperation", "OpSpecConstantOp"),
    ("array", "OpTypeArray"),
    ("coopmatrix", "OpTypeCooperativeMatrixKHR"),
    ("matrix", "OpTypeMatrix"),
    ("ptr", "OpTypePointer"),
    ("rtarray", "OpTypeRuntimeArray"),
    ("struct", "OpTypeStruct"),
];

/// What MLIR puts before the name of an extended instruction, and how the name of its set starts.
pub(crate) const DIALECT_SETS: [(&str, &str); 3] =
    [("GL", "GLSL.std"), ("CL", "OpenCL.std"), ("Tosa", "TOSA")];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sort {
    Instruction,
    /// An enumerant, or a kind of operand.
    Operand,
    /// An extension, or an instruction set.
    Document,
}

/// Something that the grammar names, under its first name.
#[derive(Clone, Copy)]
pub(crate) struct Name<'l> {
    pub text: &'l str,
    pub sort: Sort,
}

impl Lookup {
    /// The grammar's own name for an instruction, an extended instruction, a decoration or a built-in.
    pub fn site_named(&self, name: &str) -> Option<&str> {
        let grammar = self.rulebook.grammar();
        let enumerant = |kind| Some(grammar.kind_named(kind)?.enumerant_named(name)?.name());
        let extended = || grammar.sets().find_map(|set| set.instruction_named(name));
        let instruction = grammar.instruction_named(name).or_else(extended).map(|spec| spec.name());
        instruction.or_else(|| ["Decoration", "BuiltIn"].into_iter().find_map(enumerant))
    }

    pub(crate) fn is_in_grammar(&self, name: &str) -> bool {
        self.site_named(name).is_some()
            || self.rulebook.grammar().kinds().any(|kind| kind.enumerant_named(name).is_some())
    }

    /// The grammar's own spelling of any of its names. It may be typed in any letter case, and an instruction's
    /// without its `Op` or as MLIR spells it.
    pub fn grammar_name(&self, typed: &str) -> Result<&str, SelectionError> {
        self.name(typed).map(|name| name.text)
    }

    pub(crate) fn name(&self, typed: &str) -> Result<Name<'_>, SelectionError> {
        let typed = typed.trim().trim_matches(['\'', '"', '`', '!']);
        let prefixed = format!("Op{typed}");
        let find =
            |same: &dyn Fn(&str) -> bool| self.names().find(|(spelled, _)| same(spelled)).map(|it| it.1);
        (self.dialect_operation(typed).map(|text| Name { text, sort: Sort::Instruction }))
            .or_else(|| find(&|it| it == typed))
            .or_else(|| find(&|it| it == prefixed))
            .or_else(|| find(&|it| it.eq_ignore_ascii_case(typed)))
            .or_else(|| find(&|it| it.eq_ignore_ascii_case(&prefixed)))
            .ok_or_else(|| {
                let like = typed.split_once('.').map_or(typed.into(), |(_, rest)| format!("Op{rest}"));
                let mut error = SelectionError::unknown("name", &like, self.names().map(|it| it.0));
                if let SelectionError::Unknown { name, .. } = &mut error {
                    *name = typed.chars().take(200).collect();
                }
                error
            })
    }

    /// Each spelling, with what it names.
    fn names(&self) -> impl Iterator<Item = (&str, Name<'_>)> {
        let grammar = self.rulebook.grammar();
        let instructions = grammar.instructions().chain(grammar.sets().flat_map(|set| set.instructions()));
        let instructions = instructions.flat_map(|it| spellings(it.name(), it.aliases(), Sort::Instruction));
        let enumerants = grammar.kinds().flat_map(|kind| kind.enumerants());
        let enumerants = enumerants.flat_map(|it| spellings(it.name(), it.aliases(), Sort::Operand));
        let kinds = grammar.kinds().flat_map(|kind| spellings(kind.name(), [].into_iter(), Sort::Operand));
        let documents = self
            .rulebook
            .documents()
            .filter(|it| matches!(it.origin(), Origin::Extension | Origin::InstructionSet));
        let documents = documents.flat_map(|it| spellings(it.name(), [].into_iter(), Sort::Document));
        instructions.chain(enumerants).chain(kinds).chain(documents)
    }

    /// The instruction that MLIR calls `spirv.IAdd`, `spirv.KHR.CooperativeMatrixLoad` or `spirv.GL.FAbs`.
    pub(crate) fn dialect_operation(&self, spelled: &str) -> Option<&str> {
        let (dialect, name) = spelled.split_once('.')?;
        ["spirv", "spv"].iter().find(|it| it.eq_ignore_ascii_case(dialect))?;
        let grammar = self.rulebook.grammar();
        let (group, rest) = name.split_once('.').unwrap_or(("", name));
        if let Some((_, start)) = DIALECT_SETS.iter().find(|it| it.0.eq_ignore_ascii_case(group)) {
            let sets = grammar.sets().filter(|set| set.name().starts_with(start));
            let mut names = sets.flat_map(|set| set.instructions()).map(|it| it.name());
            return names.find(|it| it.replace('_', "").eq_ignore_ascii_case(&rest.replace('_', "")));
        }
        let own = DIALECT.iter().find(|it| it.0.eq_ignore_ascii_case(name));
        let opcode = own.map_or_else(|| format!("Op{rest}{group}"), |it| it.1.into());
        let mut all =
            grammar.instructions().flat_map(|it| spellings(it.name(), it.aliases(), Sort::Instruction));
        all.find(|it| it.0.eq_ignore_ascii_case(&opcode)).map(|it| it.1.text)
    }
}

fn spellings<'l>(
    text: &'l str,
    aliases: impl Iterator<Item = &'l str>,
    sort: Sort,
) -> impl Iterator<Item = (&'l str, Name<'l>)> {
    [text].into_iter().chain(aliases).map(move |spelled| (spelled, Name { text, sort }))
}
