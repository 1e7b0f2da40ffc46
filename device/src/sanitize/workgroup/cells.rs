//! Divides workgroup memory into cells, and follows each pointer to the cell that it starts at.
//!
//! A cell is one scalar. Blocks have an explicit layout and alias each other, so there it is a few bytes.

use std::collections::{BTreeSet, HashMap};

use spirule_spirv::operands::*;
use spirule_spirv::{Facts, Instruction, TypeFlags, decoration, op, storage_class};

use crate::sanitize::accesses::{Size, Sizes};
use crate::sanitize::builder::Builder;

/// No device has so much workgroup memory.
const MOST_CELLS: u64 = 1 << 19;

pub(super) struct Cells<'s> {
    sizes: &'s Sizes<'s>,
    /// The bytes of a cell, if the variables are blocks.
    granule: Option<u64>,
    pub count: u32,
    /// The first so many belong to variables with an initializer.
    pub initialized: u32,
    starts: HashMap<u32, Start>,
    /// By function and position, the Private variable through which a call passes a pointer's cell.
    parameters: HashMap<(u32, usize), u32>,
}

#[derive(Clone, Copy)]
enum Start {
    Value(u32),
    /// The variable that holds it. There is no recursion, so it keeps its value while the function runs.
    Held(u32),
}

/// Whether the cell of a pointer that this instruction makes can be known.
pub(super) fn is_followed(opcode: u16) -> bool {
    matches!(opcode, op::Variable | op::FunctionParameter) || derives(opcode)
}

pub(super) fn derives(opcode: u16) -> bool {
    matches!(opcode, op::AccessChain | op::InBoundsAccessChain | op::CopyObject)
}

impl<'s> Cells<'s> {
    /// There are none if a variable has no known layout.
    pub fn new(
        b: &mut Builder,
        sizes: &'s Sizes<'s>,
        variables: &BTreeSet<u32>,
        functions: &BTreeSet<u32>,
    ) -> Option<Self> {
        let facts = b.facts;
        let describe = |&id: &u32| {
            let (ty, has_initializer) =
                (facts.data_type(id)?, facts.definition(id)?.words().len() > OpVariable::Initializer);
            let is_block = facts.ty(ty).is(TypeFlags::BLOCK);
            let size = sizes.of(ty).filter(|_| !(is_block && facts.ty(ty).contains(TypeFlags::MATRIX)))?;
            Some((id, size, is_block, has_initializer))
        };
        let mut variables = variables.iter().map(describe).collect::<Option<Vec<_>>>()?;
        variables.sort_by_key(|&(.., has_initializer)| !has_initializer);
        let granule =
            variables.iter().filter(|(_, _, is_block, _)| *is_block).map(|(_, size, ..)| size.finest).min();
        let (starts, parameters) = Default::default();
        let mut cells = Self { sizes, granule, count: 0, initialized: 0, starts, parameters };
        for (id, size, _, has_initializer) in variables {
            let start = if granule.is_some() { 0 } else { cells.count };
            let end = cells.covered(size).checked_add(start.into()).filter(|&end| end <= MOST_CELLS)?;
            cells.count = cells.count.max(end as u32);
            if has_initializer {
                cells.initialized = cells.count;
            }
            cells.starts.insert(id, Start::Value(b.u32(start)));
        }
        functions.iter().for_each(|&function| cells.add_parameters(b, function));
        Some(cells)
    }

    fn add_parameters(&mut self, b: &mut Builder, function: u32) {
        let facts = b.facts;
        let function = &facts.functions()[function as usize];
        let body = facts.module().instructions_in(function.instructions.clone());
        for (position, parameter) in body.filter(|it| it.opcode() == op::FunctionParameter).enumerate() {
            if facts.ty(parameter.result_id()).storage_class() == Some(storage_class::Workgroup) {
                let variable = b.private_word();
                self.parameters.insert((function.id, position), variable);
                self.starts.insert(parameter.result_id(), Start::Held(variable));
            }
        }
    }

    fn covered(&self, size: Size) -> u64 {
        self.granule.map_or(size.scalars, |granule| size.span.div_ceil(granule))
    }

    /// How many cells an access touches. It is unknown if there is padding between them, which another block may use.
    pub fn touched(&self, instruction: Instruction, pointer: u32) -> Option<u32> {
        let size = self.sizes.accessed(instruction, pointer)?;
        (self.granule.is_none() || size.span == size.bytes).then(|| self.covered(size) as u32)
    }

    pub fn start(&self, b: &mut Builder, pointer: u32) -> Option<u32> {
        Some(match *self.starts.get(&pointer)? {
            Start::Value(cell) => cell,
            Start::Held(variable) => b.word(op::Load, &[variable]),
        })
    }

    /// Follows an access chain or a copy. `words` are its own, with the indexes already guarded.
    pub fn derive(&mut self, b: &mut Builder, instruction: Instruction, words: &[u32]) -> Option<()> {
        let (facts, base) = (b.facts, words[OpAccessChain::Base]);
        let (mut cell, mut ty) = (self.start(b, base)?, facts.ty(base).pointee()?);
        for (at, &word) in words.iter().enumerate().skip(OpAccessChain::Indexes) {
            let step;
            (ty, step) = match facts.members(ty) {
                Some(members) => {
                    let member = facts.constant_value(word)? as usize;
                    (*members.get(member)?, b.u32(self.member_start(facts, ty, member)? as u32))
                }
                None => {
                    let element = facts.ty(ty).element()?;
                    let stride = match self.granule {
                        Some(granule) => self.sizes.stride(ty)? / granule,
                        None => self.sizes.of(element)?.scalars,
                    };
                    let index = b.words(facts.type_of(instruction.word(at))?, word)[0];
                    (element, b.with(op::IMul, index, stride as u32))
                }
            };
            cell = b.word(op::IAdd, &[cell, step]);
        }
        self.starts.insert(instruction.result_id(), Start::Value(cell));
        Some(())
    }

    fn member_start(&self, facts: &Facts, ty: u32, member: usize) -> Option<u64> {
        match self.granule {
            Some(granule) => Some(
                u64::from(facts.decoration_value(ty, Some(member as u32), decoration::Offset)?) / granule,
            ),
            None => facts.members(ty)?.iter().take(member).map(|&ty| Some(self.sizes.of(ty)?.scalars)).sum(),
        }
    }

    /// Hands the cells of a call's pointers to the function.
    pub fn pass(&self, b: &mut Builder, call: Instruction) {
        for (position, &argument) in call.words_from(OpFunctionCall::Arguments).iter().enumerate() {
            if let Some(&variable) = self.parameters.get(&(call.word(OpFunctionCall::Function), position))
                && let Some(cell) = self.start(b, argument)
            {
                b.emit(op::Store, &[variable, cell]);
            }
        }
    }
}
