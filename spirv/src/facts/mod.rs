//! What a module declares and how its parts connect, computed once and then only read.
//!
//! Facts are computed for invalid modules too. What a module leaves undefined is `None` or empty.

mod budget;
mod built_ins;
mod calls;
mod constants;
mod declarations;
mod decorations;
mod enclosure;
mod entry_points;
mod functions;
mod id_kind;
mod id_set;
mod ids;
mod lines;
mod pointers;
mod reach;
mod sources;
mod static_uses;
mod types;
mod users;

use std::cell::OnceCell;

pub use budget::{Budget, Cancellation};
pub use built_ins::BuiltInUse;
pub use decorations::Decoration;
pub use entry_points::EntryPoint;
pub use functions::{Block, ControlFlow, Function};
pub use id_kind::IdKind;
pub use id_set::IdSet;
pub use ids::{IdFacts, Ids};
pub use lines::SourceLine;
pub use reach::Entries;
pub use sources::SourceText;
pub use static_uses::StaticUses;
pub use types::{Type, TypeFlags};

use self::enclosure::Enclosure;
use crate::module::Definitions;
use crate::operands::*;
use crate::{Category, Graph, Instruction, Module, Traits, op};

/// Everything known about a module. Instructions are named by their indexes, and functions and blocks by
/// their places in [`Facts::functions`] and [`Facts::blocks`].
pub struct Facts<'m> {
    module: &'m Module<'m>,
    definitions: Definitions<'m>,
    /// By instruction, so that sparse ids cost nothing.
    rows: Vec<IdFacts>,
    /// See [`Ids`].
    type_rows: Vec<u32>,
    /// Row 0 is the unknown type.
    types: Vec<Type>,
    declarations: declarations::Declarations<'m>,
    decorations: decorations::Decorations,
    functions: Vec<Function>,
    blocks: Vec<Block>,
    entry_points: entry_points::EntryPoints,
    global_variables: Vec<u32>,
    /// The index of each one's instruction.
    global_definitions: Vec<u32>,
    variable_count: usize,
    /// All that the types of the `OpConstantNull` instructions are and hold.
    null_contents: TypeFlags,
    /// Each `OpFunctionCall`.
    calls: Vec<u32>,
    control_flow: OnceCell<ControlFlow>,
    call_graph: OnceCell<Graph>,
    globals_used: OnceCell<Graph>,
    /// By [`Entries`].
    reach: [OnceCell<Option<reach::Reach>>; 2],
    /// By instruction.
    base_pointers: OnceCell<Vec<u32>>,
    users: users::Users,
    built_ins: OnceCell<Vec<BuiltInUse>>,
    /// The instructions that start or end a source line.
    line_markers: OnceCell<Vec<u32>>,
    sources: OnceCell<Vec<SourceText>>,
    budget: Budget,
}

impl<'m> Facts<'m> {
    /// The steps of the [`Budget`] that an item takes which is sorted, or put in a map.
    pub const SORTING: usize = 4;

    pub fn new(module: &'m Module) -> Self {
        let mut facts = Self {
            module,
            definitions: module.definitions(),
            rows: Vec::with_capacity(module.instruction_count()),
            type_rows: vec![0; module.definitions().dense.len()],
            types: Vec::with_capacity(48),
            declarations: declarations::Declarations::new(),
            decorations: Default::default(),
            functions: Vec::new(),
            blocks: Vec::with_capacity(48),
            entry_points: Default::default(),
            global_variables: Vec::with_capacity(32),
            global_definitions: Vec::with_capacity(32),
            variable_count: 0,
            null_contents: TypeFlags::NONE,
            calls: Vec::new(),
            control_flow: OnceCell::new(),
            call_graph: OnceCell::new(),
            globals_used: OnceCell::new(),
            reach: Default::default(),
            base_pointers: OnceCell::new(),
            users: Default::default(),
            built_ins: OnceCell::new(),
            line_markers: OnceCell::new(),
            sources: OnceCell::new(),
            budget: Budget::new(),
        };
        facts.types.push(Type::UNKNOWN);
        let mut enclosure = Enclosure::OUTSIDE;
        for instruction in module.instructions() {
            facts.add(instruction, &mut enclosure);
        }
        facts.close_function(&mut enclosure, module.instruction_count());
        facts.declarations.finish();
        facts.finish_decorations();
        facts.finish_types();
        facts.finish_nulls();
        facts.finish_entry_points();
        facts
    }

    #[inline]
    fn add(&mut self, instruction: Instruction<'m>, enclosure: &mut Enclosure) {
        let (opcode, is_non_semantic) = (instruction.opcode(), instruction.is_non_semantic());
        let mut row =
            IdFacts { opcode, kind: IdKind::Other, is_non_semantic, type_row: 0, enclosure: *enclosure };
        match instruction.result_type() {
            Some(ty) => {
                (row.kind, row.type_row) = (IdKind::Value, self.row_of_type(ty));
                // Most instructions are in this range, and all of it gives plain values.
                if !(op::ImageTexelPointer..op::ConstantPipeStorage).contains(&opcode) {
                    self.add_value(instruction, enclosure, &mut row);
                }
            }
            None if matches!(opcode, op::Store | op::Name | op::MemberName | op::Line) => {}
            None => self.add_untyped(instruction, enclosure, &mut row),
        }
        if row.type_row != 0 {
            let id = instruction.result_id() as usize;
            if self.definitions.dense.get(id) == Some(&(self.rows.len() as u32)) {
                self.type_rows[id] = row.type_row;
            }
        }
        self.rows.push(row);
    }

    #[inline]
    fn add_value(&mut self, instruction: Instruction<'m>, enclosure: &mut Enclosure, row: &mut IdFacts) {
        match row.opcode {
            op::Function => {
                self.open_function(enclosure, instruction);
                (row.kind, row.enclosure) = (IdKind::Function, *enclosure);
            }
            op::FunctionCall => self.calls.push(instruction.index() as u32),
            _ if instruction.is(Traits::CONSTANT) => row.kind = IdKind::Constant,
            _ if instruction.is(Traits::SPEC_CONSTANT) => row.kind = IdKind::SpecConstant,
            _ if instruction.is(Traits::VARIABLE) => {
                row.kind = IdKind::Variable;
                self.variable_count += 1;
                if row.is_global() {
                    self.global_variables.push(instruction.word(OpVariable::Result));
                    self.global_definitions.push(instruction.index() as u32);
                }
            }
            _ => {}
        }
    }

    #[inline]
    fn add_untyped(&mut self, instruction: Instruction<'m>, enclosure: &mut Enclosure, row: &mut IdFacts) {
        match row.opcode {
            op::Label => {
                self.open_block(enclosure, instruction);
                (row.kind, row.enclosure) = (IdKind::Label, *enclosure);
            }
            op::FunctionEnd => {
                self.close_block(enclosure, instruction.index());
                row.enclosure = *enclosure;
                self.close_function(enclosure, instruction.index() + 1);
            }
            _ if instruction.is(Traits::TERMINATOR) => self.close_block(enclosure, instruction.index() + 1),
            _ if instruction.result().is_none() => self.declare(instruction),
            _ if instruction.is(Traits::TYPE) => {
                (row.kind, row.type_row) = (IdKind::Type, self.types.len() as u32);
                self.types.push(Type::declared_by(instruction));
            }
            _ => {}
        }
    }

    /// Notes an instruction that has no result.
    #[inline]
    fn declare(&mut self, instruction: Instruction<'m>) {
        match instruction.opcode() {
            // A decoration that has no string is not given by these.
            op::DecorateString | op::MemberDecorateString if !has_string(instruction) => {}
            _ if instruction.is(Traits::DECORATION) => self.decorations.add(instruction, false),
            _ if instruction.is(Traits::MEMBER_DECORATION) => self.decorations.add(instruction, true),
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

    /// What facts that are computed on first use take their steps from, as do the checks.
    #[inline]
    pub fn budget(&self) -> &Budget {
        &self.budget
    }

    #[inline]
    pub fn ids(&self) -> Ids<'_> {
        Ids {
            definitions: self.definitions,
            rows: &self.rows,
            type_rows: &self.type_rows,
            types: &self.types,
        }
    }

    /// `None` if nothing defines it.
    #[inline]
    pub fn id(&self, id: u32) -> Option<&IdFacts> {
        self.ids().get(id)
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

    /// How many variables there are, in functions and outside.
    pub fn variable_count(&self) -> usize {
        self.variable_count
    }

    /// The ids of the variables outside functions, in module order.
    pub fn global_variables(&self) -> &[u32] {
        &self.global_variables
    }
}

fn has_string(instruction: Instruction<'_>) -> bool {
    instruction.operands_from(2).any(|operand| operand.category() == Category::String)
}

/// The run of a sorted list whose key is `wanted`.
#[inline]
fn run_of<T, K: Ord>(list: &[T], wanted: K, key: impl Fn(&T) -> K) -> &[T] {
    let rest = &list[list.partition_point(|item| key(item) < wanted)..];
    &rest[..rest.partition_point(|item| key(item) == wanted)]
}
