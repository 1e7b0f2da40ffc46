//! One pass over a module that works out each value from those before it.
//!
//! What a later instruction gives is unknown, so nothing is known of a value that a loop changes.

use std::ops::Range;

use super::blocks::Blocks;
use super::composites::{DEEPEST, part_count};
use super::scalars::{Scalar, operate, operate_extended};
use super::values::{Specialization, Table, Value};
use super::variables::{Variable, Variables};
use crate::operands::*;
use crate::text::float_value;
use crate::{Facts, Instruction, Type, TypeFlags as Flags, decoration, memory_access, op};

/// Folds only what stands before the functions.
pub(super) fn fold_declarations(facts: &Facts) -> Table {
    Folder::new(facts, Table::new(facts, Specialization::Default)).table
}

pub(super) fn fold_module(facts: &Facts, specialization: Specialization) -> Table {
    let mut folder = Folder::new(facts, Table::new(facts, specialization));
    let flow = facts.control_flow();
    for function in facts.functions() {
        folder.variables.enter(facts, function);
        for block in function.blocks.clone() {
            let is_live = folder.blocks.enter(flow, block == function.blocks.start);
            folder.table.is_live.push(is_live);
            if is_live {
                folder.fold_each(facts.blocks()[block as usize].instructions());
            }
        }
    }
    folder.table
}

fn declarations_end(facts: &Facts) -> usize {
    facts.functions().first().map_or(facts.module().instruction_count(), |first| first.instructions.start)
}

pub(super) fn literal(facts: &Facts, constant: Instruction) -> Option<Value> {
    let (id, literal) = (constant.result_id(), constant.words_from(OpConstant::Value));
    let float = || Some(float_value(facts.type_definition(id)?.words(), literal)?.to_bits());
    let other = || facts.constant_word(id).map(u64::from).or_else(|| facts.default_value(id));
    if facts.ty(id).is(Flags::FLOAT) { float() } else { other() }.map(Value::Scalar)
}

struct Folder<'a> {
    facts: &'a Facts<'a>,
    table: Table,
    blocks: Blocks,
    variables: Variables,
}

impl<'a> Folder<'a> {
    /// It starts with the declarations folded.
    fn new(facts: &'a Facts<'a>, table: Table) -> Self {
        let mut folder = Self { facts, table, blocks: Blocks::new(facts), variables: Variables::default() };
        folder.fold_each(0..declarations_end(facts));
        folder
    }

    fn fold_each(&mut self, instructions: Range<usize>) {
        for instruction in self.facts.module().instructions_in(instructions) {
            if let Some(value) = self.fold(instruction) {
                self.table.set(self.facts, instruction.result_id(), value);
            }
        }
    }

    #[inline]
    fn value(&self, id: u32) -> Value {
        self.table.value(self.facts, id)
    }

    #[inline]
    fn scalar(&self, id: u32) -> Option<u64> {
        self.table.component(self.value(id), 0)
    }

    #[inline]
    fn fold(&mut self, instruction: Instruction) -> Option<Value> {
        match instruction.opcode() {
            op::Constant | op::ConstantTrue | op::ConstantFalse => literal(self.facts, instruction),
            op::SpecConstant | op::SpecConstantTrue | op::SpecConstantFalse => {
                let can_change = || self.facts.is_decorated(instruction.result_id(), decoration::SpecId);
                literal(self.facts, instruction)
                    .filter(|_| self.table.specialization == Specialization::Default || !can_change())
            }
            op::ConstantNull => Some(Value::Null),
            op::Load => self.load(instruction),
            op::Store => self.store(instruction, OpStore::Pointer, OpStore::Object).and(None),
            op::Variable if instruction.words().len() <= OpVariable::Initializer => None,
            op::Variable => self.store(instruction, OpVariable::Result, OpVariable::Initializer).and(None),
            op::Phi => self.phi(instruction),
            op::BranchConditional | op::Switch => {
                let value = self.scalar(instruction.word(OpSwitch::Selector))?;
                self.blocks.decide(self.facts, instruction, value);
                None
            }
            op::ExtInst if instruction.is_non_semantic() => None,
            op::ExtInst => {
                let operands = self.partly_known(instruction.words_from(OpExtInst::Operands))?;
                let (name, ty) = (instruction.extended_spec()?.name(), instruction.word(ResultType));
                self.per_component(ty, operands, |result, a, b| operate_extended(name, result, a, b))
            }
            _ => {
                let ty = instruction.result_type()?;
                let (opcode, operands) = instruction.operation();
                self.operation(opcode, ty, self.partly_known(operands)?)
            }
        }
    }

    /// Most instructions have no known operand, and end here. A literal operand may pass as one, which is harmless.
    #[inline]
    fn partly_known<'w>(&self, operands: &'w [u32]) -> Option<&'w [u32]> {
        operands.iter().any(|&id| self.table.is_known(self.facts, id)).then_some(operands)
    }

    #[inline(never)]
    fn operation(&mut self, opcode: u16, ty: u32, operands: &[u32]) -> Option<Value> {
        let facts = self.facts;
        match (opcode, operands) {
            (op::CopyObject | op::CopyLogical | op::ExpectKHR, &[object, ..]) => Some(self.value(object)),
            (op::ConstantComposite | op::SpecConstantComposite | op::CompositeConstruct, _) => {
                self.table.construct(facts, ty, operands)
            }
            (
                op::ConstantCompositeReplicateEXT
                | op::SpecConstantCompositeReplicateEXT
                | op::CompositeConstructReplicateEXT,
                &[part],
            ) => Some(self.table.assemble(part_count(facts, ty)?, |it, _| Some(it.value(facts, part)))),
            (op::CompositeExtract, [composite, path @ ..]) => {
                Some(self.table.extract(self.value(*composite), path))
            }
            (op::CompositeInsert, [object, composite, path @ ..]) => {
                self.table.insert(facts, ty, self.value(*composite), path, self.value(*object))
            }
            (op::VectorExtractDynamic, &[vector, index]) => {
                Some(self.table.part(self.value(vector), self.scalar(index)?.try_into().ok()?))
            }
            (op::VectorShuffle, [first, second, components @ ..]) => {
                let (first_count, vectors) =
                    (facts.ty(*first).count()? as usize, [*first, *second].map(|it| self.value(it)));
                Some(self.table.assemble(part_count(facts, ty)?, |table, at| {
                    let chosen = *components.get(at).filter(|&&it| it != u32::MAX)? as usize;
                    let in_second = chosen.checked_sub(first_count);
                    Some(table.part(vectors[usize::from(in_second.is_some())], in_second.unwrap_or(chosen)))
                }))
            }
            (op::Select, &[condition, yes, no]) => {
                let (conditions, arms) = (self.value(condition), [no, yes].map(|it| self.value(it)));
                let arm = |table: &Table, at| Some(arms[usize::from(table.component(conditions, at)? != 0)]);
                if facts.ty(condition).is(Flags::SCALAR) {
                    return arm(&self.table, 0);
                }
                Some(
                    self.table
                        .assemble(part_count(facts, ty)?, |table, at| Some(table.part(arm(table, at)?, at))),
                )
            }
            (op::Any | op::All, &[vector]) => {
                let (decisive, value) = (u64::from(opcode == op::Any), self.value(vector));
                let mut truths = (0..part_count(facts, vector)?).map(|at| self.table.component(value, at));
                if truths.clone().any(|truth| truth == Some(decisive)) {
                    return Some(Value::Scalar(decisive));
                }
                truths.all(|truth| truth.is_some()).then_some(Value::Scalar(1 - decisive))
            }
            (
                op::AccessChain
                | op::InBoundsAccessChain
                | op::Bitcast
                | op::PtrCastToGeneric
                | op::GenericCastToPtr,
                &[pointer, ..],
            ) if facts.ty(pointer).is(Flags::POINTER) && facts.ty(ty).is(Flags::POINTER) => {
                Some(self.value(pointer)).filter(|it| *it == Value::Null)
            }
            _ => self.per_component(ty, operands, |result, a, b| operate(opcode, result, a, b)),
        }
    }

    fn per_component(
        &mut self,
        ty: u32,
        operands: &[u32],
        operate: impl Fn(&Type, Scalar, Scalar) -> Option<u64>,
    ) -> Option<Value> {
        let (facts, result) = (self.facts, self.facts.ty(ty));
        let operands = [*operands.first()?, *operands.last()?].map(|id| (self.value(id), facts.ty(id)));
        let component = |table: &Table, at| {
            let [a, b] = operands.map(|(value, ty)| Scalar { bits: table.component(value, at), ty });
            operate(result, a, b).map(Value::Scalar)
        };
        if result.is(Flags::SCALAR | Flags::POINTER) {
            return component(&self.table, 0).filter(|_| !operands[0].1.is(Flags::VECTOR));
        }
        Some(self.table.assemble(part_count(facts, ty).filter(|_| result.is(Flags::VECTOR))?, component))
    }

    /// The value that each branch which can be taken brings, if they agree.
    fn phi(&self, phi: Instruction) -> Option<Value> {
        let block = self.facts.block_of(phi.index())?;
        let arrives = |parent| {
            self.facts.block_with_label(parent).is_none_or(|from| self.blocks.may_branch(from, block))
        };
        let (pairs, _) = phi.words_from(OpPhi::Parents).as_chunks();
        let mut values = pairs.iter().filter(|[_, parent]| arrives(*parent)).map(|[id, _]| self.value(*id));
        let first = values.next()?;
        values.all(|value| value == first).then_some(first)
    }

    fn load(&mut self, load: Instruction) -> Option<Value> {
        let pointer = load.word(OpLoad::Pointer);
        let variable = self.variables.all[self.variables.behind(self.facts, pointer)?];
        let whole = self
            .held(variable, load)
            .filter(|_| load.word(OpLoad::MemoryAccess) & memory_access::Volatile == 0)?;
        self.table.stores.push((load.index() as u32, variable.store as u32));
        Some(self.table.extract(whole, &self.path(pointer)?))
    }

    /// `pointer` and `object` are the places of those operands.
    fn store(&mut self, store: Instruction, pointer: usize, object: usize) -> Option<()> {
        let (facts, pointer, new) = (self.facts, store.word(pointer), self.value(store.word(object)));
        let at = self.variables.behind(facts, pointer)?;
        let root = facts.module().instruction(self.variables.definition(at)).result_id();
        let value = if pointer == root { Some(new) } else { self.with_part(store, at, [root, pointer], new) };
        let variable = &mut self.variables.all[at];
        (variable.store, variable.value) = (store.index(), value.unwrap_or_default());
        Some(())
    }

    /// What a variable holds after a store to a part of it.
    fn with_part(
        &mut self,
        store: Instruction,
        at: usize,
        [root, pointer]: [u32; 2],
        new: Value,
    ) -> Option<Value> {
        let old = self.held(self.variables.all[at], store).unwrap_or_default();
        let path = ([old, new] != [Value::Unknown; 2]).then(|| self.path(pointer))??;
        self.table.insert(self.facts, self.facts.ty(root).pointee()?, old, &path, new)
    }

    /// What the latest store left, if every path to the instruction has that store last.
    #[inline]
    fn held(&self, variable: Variable, at: Instruction) -> Option<Value> {
        let value = Some(variable.value).filter(|it| *it != Value::Unknown)?;
        let (stored_in, block) = (self.facts.block_of(variable.store)?, self.facts.block_of(at.index())?);
        // A store from here on comes round by a loop, without passing a store that stands before the loop.
        let may_come_round = variable.last_store >= at.index() && self.blocks.loops_after(stored_in);
        (self.facts.control_flow().dominators.dominates(stored_in, block) && !may_come_round).then_some(value)
    }

    /// The indexes that lead from a variable to what a pointer points to.
    fn path(&self, pointer: u32) -> Option<Vec<u32>> {
        let chain = self.facts.definition(pointer)?;
        match chain.opcode() {
            op::Variable => Some(Vec::new()),
            op::AccessChain | op::InBoundsAccessChain
                if self.facts.opcode(chain.word(OpAccessChain::Base)) == Some(op::Variable) =>
            {
                let indexes = chain.words_from(OpAccessChain::Indexes);
                let indexes = Some(indexes).filter(|it| it.len() <= DEEPEST)?;
                indexes.iter().map(|&index| self.scalar(index)?.try_into().ok()).collect()
            }
            _ => None,
        }
    }
}
