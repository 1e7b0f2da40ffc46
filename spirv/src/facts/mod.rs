//! What a module declares and how its parts connect, computed once and then only read.
//!
//! Facts are computed for invalid modules too. What a module leaves undefined is `None` or empty.

mod built_ins;
mod calls;
mod constants;
mod declarations;
mod decorations;
mod entry_points;
mod functions;
mod lines;
mod sources;
mod types;
mod users;

use std::cell::OnceCell;

pub use built_ins::BuiltInUse;
pub use decorations::Decoration;
pub use entry_points::EntryPoint;
pub use functions::{Block, ControlFlow, Function, is_terminator};
pub use lines::SourceLine;
pub use sources::SourceText;
pub use types::{Type, TypeFlags};

use crate::grammar::tables::NONE;
use crate::{Category, Graph, Instruction, Module, op};

/// What sort of thing an id names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum IdKind {
    Type,
    Constant,
    SpecConstant,
    /// `OpVariable` or `OpUntypedVariableKHR`.
    Variable,
    Function,
    /// Any other result that has a type.
    Value,
    Label,
    /// A result with no type, such as a string, an import or a decoration group.
    Other,
}

/// The facts of one id.
#[derive(Clone, Copy, Debug)]
pub struct IdFacts {
    opcode: u16,
    kind: IdKind,
    is_non_semantic: bool,
    type_row: u32,
    function: u32,
    block: u32,
}

impl IdFacts {
    /// The opcode that defines it.
    #[inline]
    pub fn opcode(&self) -> u16 {
        self.opcode
    }

    #[inline]
    pub fn kind(&self) -> IdKind {
        self.kind
    }

    /// Whether it is a constant, a variable or another value, and so not a type, a label or a function.
    #[inline]
    pub fn is_object(&self) -> bool {
        matches!(self.kind, IdKind::Constant | IdKind::SpecConstant | IdKind::Variable | IdKind::Value)
    }

    /// Whether an instruction with the facts `place` needs no control flow to see it: it is global, a parameter
    /// of the same function, or in the same block.
    #[inline]
    pub fn is_in_scope_at(&self, place: &Self) -> bool {
        self.function == NONE
            || self.function == place.function && (self.block == place.block || self.block == NONE)
    }

    #[inline]
    pub fn is_non_semantic(&self) -> bool {
        self.is_non_semantic
    }

    /// Whether it is outside all functions.
    #[inline]
    pub fn is_global(&self) -> bool {
        self.function == NONE
    }

    #[inline]
    pub fn is_in_function_of(&self, place: &Self) -> bool {
        self.function == place.function
    }

    /// Specialization constants count.
    #[inline]
    pub fn is_constant(&self) -> bool {
        matches!(self.kind, IdKind::Constant | IdKind::SpecConstant)
    }
}

/// Everything known about a module. Instructions are named by their indexes, and functions and blocks by
/// their places in [`Facts::functions`] and [`Facts::blocks`].
pub struct Facts<'m> {
    module: &'m Module<'m>,
    /// By instruction, so that sparse ids cost nothing.
    rows: Vec<IdFacts>,
    /// Row 0 is the unknown type.
    types: Vec<Type>,
    declarations: declarations::Declarations<'m>,
    decorations: decorations::Decorations,
    functions: Vec<Function>,
    blocks: Vec<Block>,
    entry_points: entry_points::EntryPoints,
    global_variables: Vec<u32>,
    /// Each `OpFunctionCall`.
    calls: Vec<u32>,
    control_flow: OnceCell<ControlFlow>,
    call_graph: OnceCell<Graph>,
    globals_used: OnceCell<Graph>,
    reaching: OnceCell<Graph>,
    using: OnceCell<Graph>,
    accessing: OnceCell<Graph>,
    users: users::Users,
    built_ins: OnceCell<Vec<BuiltInUse>>,
    /// The instructions that start or end a source line.
    line_markers: OnceCell<Vec<u32>>,
    sources: OnceCell<Vec<SourceText>>,
}

impl<'m> Facts<'m> {
    pub fn new(module: &'m Module) -> Self {
        let mut facts = Self {
            module,
            rows: Vec::with_capacity(module.instruction_count()),
            types: Vec::with_capacity(48),
            declarations: Default::default(),
            decorations: Default::default(),
            functions: Vec::new(),
            blocks: Vec::with_capacity(16),
            entry_points: Default::default(),
            global_variables: Vec::with_capacity(16),
            calls: Vec::new(),
            control_flow: OnceCell::new(),
            call_graph: OnceCell::new(),
            globals_used: OnceCell::new(),
            reaching: OnceCell::new(),
            using: OnceCell::new(),
            accessing: OnceCell::new(),
            users: Default::default(),
            built_ins: OnceCell::new(),
            line_markers: OnceCell::new(),
            sources: OnceCell::new(),
        };
        facts.types.push(Type::UNKNOWN);
        let mut place = functions::Place::OUTSIDE;
        for instruction in module.instructions() {
            facts.add(instruction, &mut place);
        }
        facts.close_function(&mut place, module.instruction_count());
        facts.declarations.finish();
        facts.finish_decorations();
        facts.finish_types();
        facts.finish_entry_points();
        facts
    }

    #[inline]
    fn add(&mut self, instruction: Instruction<'m>, place: &mut functions::Place) {
        let (opcode, index) = (instruction.opcode(), instruction.index() as u32);
        let mut type_row = instruction.result_type().map_or(0, |id| self.row_of_type(id));
        let mut kind = if instruction.result_type().is_some() { IdKind::Value } else { IdKind::Other };
        let mut here = *place;
        match opcode {
            op::Function => (kind, here) = (IdKind::Function, self.open_function(place, instruction)),
            op::Label => (kind, here) = (IdKind::Label, self.open_block(place, instruction)),
            op::FunctionEnd => {
                self.close_block(place, instruction.index());
                here = *place;
                self.close_function(place, instruction.index() + 1);
            }
            op::FunctionCall => self.calls.push(index),
            op::Variable | op::UntypedVariableKHR => {
                kind = IdKind::Variable;
                if place.function == NONE {
                    self.global_variables.push(instruction.word(2));
                }
            }
            _ if is_terminator(opcode) => self.close_block(place, instruction.index() + 1),
            _ if kind == IdKind::Value => kind = constants::kind_of_value(opcode),
            _ if instruction.result().is_none() => self.declare(instruction),
            _ if instruction.name().starts_with("OpType") => {
                (kind, type_row) = (IdKind::Type, self.types.len() as u32);
                self.types.push(Type::declared_by(instruction));
            }
            _ => {}
        }
        let (function, block) = (here.function, here.block);
        self.rows.push(IdFacts {
            opcode,
            kind,
            is_non_semantic: instruction.is_non_semantic(),
            type_row,
            function,
            block,
        });
    }

    /// Notes an instruction that has no result.
    #[inline]
    fn declare(&mut self, instruction: Instruction<'m>) {
        match instruction.opcode() {
            // A decoration that has no string is not given by these.
            op::DecorateString | op::MemberDecorateString if !has_string(instruction) => {}
            op::Decorate | op::DecorateId | op::DecorateString => self.decorations.add(instruction, false),
            op::MemberDecorate | op::MemberDecorateString | op::MemberDecorateIdEXT => {
                self.decorations.add(instruction, true);
            }
            op::GroupDecorate | op::GroupMemberDecorate => self.decorations.add_application(instruction),
            op::EntryPoint | op::ConditionalEntryPointINTEL => self.entry_points.add(instruction),
            op::ExecutionMode | op::ExecutionModeId => self.entry_points.add_mode(instruction),
            _ => self.declarations.add(instruction),
        }
    }

    #[inline]
    fn row_of_type(&self, id: u32) -> u32 {
        self.id(id).filter(|id| id.kind == IdKind::Type).map_or(0, |id| id.type_row)
    }

    #[inline]
    pub fn module(&self) -> &'m Module<'m> {
        self.module
    }

    /// `None` if nothing defines it.
    #[inline]
    pub fn id(&self, id: u32) -> Option<&IdFacts> {
        self.rows.get(self.module.index_or_beyond(id))
    }

    /// [`Facts::id`], if it is defined before the instruction with this index.
    #[inline]
    pub fn earlier(&self, id: u32, instruction: usize) -> Option<&IdFacts> {
        self.rows[..instruction].get(self.module.index_or_beyond(id))
    }

    /// The facts of an instruction's result. Without a result, its kind is [`IdKind::Other`].
    #[inline]
    pub fn result_of(&self, instruction: usize) -> &IdFacts {
        &self.rows[instruction]
    }

    #[inline]
    pub fn definition(&self, id: u32) -> Option<Instruction<'m>> {
        self.module.definition(id)
    }

    /// The opcode that defines an id.
    #[inline]
    pub fn opcode(&self, id: u32) -> Option<u16> {
        self.id(id).map(IdFacts::opcode)
    }

    /// The ids of the variables outside functions, in module order.
    pub fn global_variables(&self) -> &[u32] {
        &self.global_variables
    }
}

fn has_string(instruction: Instruction<'_>) -> bool {
    instruction.operands().skip(2).any(|operand| operand.category() == Category::String)
}

/// The run of a sorted list whose key is `wanted`.
#[inline]
fn run_of<T, K: Ord>(list: &[T], wanted: K, key: impl Fn(&T) -> K) -> &[T] {
    let rest = &list[list.partition_point(|item| key(item) < wanted)..];
    &rest[..rest.partition_point(|item| key(item) == wanted)]
}
