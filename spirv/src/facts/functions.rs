//! Functions, their blocks, and the branches between those.

use std::ops::Range;

use super::enclosure::Enclosure;
use super::{Facts, IdKind};
use crate::grammar::tables::NONE;
use crate::operands::*;
use crate::{Dominators, Graph, Instruction, op};

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Function {
    pub id: u32,
    /// From `OpFunction` through `OpFunctionEnd`. If that is missing, up to the next function.
    pub instructions: Range<usize>,
    /// Empty for a declaration.
    pub blocks: Range<u32>,
}

#[derive(Clone, Debug)]
pub struct Block {
    pub label: u32,
    pub function: u32,
    instructions: Range<u32>,
}

impl Block {
    /// From `OpLabel` through the terminator. If that is missing, up to the next label.
    #[inline]
    pub fn instructions(&self) -> Range<usize> {
        self.instructions.start as usize..self.instructions.end as usize
    }
}

/// The branches of all functions, over block numbers. A branch to anything but a block of the same function
/// is left out, and several to one block are one edge.
#[derive(Debug)]
#[non_exhaustive]
pub struct ControlFlow {
    pub successors: Graph,
    pub predecessors: Graph,
    /// Rooted at the first block of each function.
    pub dominators: Dominators,
}

impl<'m> Facts<'m> {
    #[inline]
    fn function_at(&self, enclosure: Enclosure) -> Option<u32> {
        match enclosure.block() {
            Some(block) => Some(self.blocks.get(block as usize)?.function),
            None => (enclosure != Enclosure::OUTSIDE).then_some(enclosure.0 & !Enclosure::FUNCTION),
        }
    }

    pub(super) fn open_function(&mut self, enclosure: &mut Enclosure, function: Instruction<'_>) {
        let (start, block) = (function.index(), self.blocks.len() as u32);
        self.close_function(enclosure, start);
        *enclosure = Enclosure(self.functions.len() as u32 | Enclosure::FUNCTION);
        self.functions.push(Function {
            id: function.word(OpFunction::Result),
            instructions: start..start,
            blocks: block..block,
        });
    }

    pub(super) fn close_function(&mut self, enclosure: &mut Enclosure, end: usize) {
        self.close_block(enclosure, end);
        if let Some(function) = self.function_at(*enclosure).map(|at| &mut self.functions[at as usize]) {
            (function.instructions.end, function.blocks.end) = (end, self.blocks.len() as u32);
        }
        *enclosure = Enclosure::OUTSIDE;
    }

    pub(super) fn open_block(&mut self, enclosure: &mut Enclosure, label: Instruction<'_>) {
        let start = label.index() as u32;
        self.close_block(enclosure, label.index());
        if let Some(function) = self.function_at(*enclosure) {
            *enclosure = Enclosure(self.blocks.len() as u32);
            self.blocks.push(Block {
                label: label.word(OpLabel::Result),
                function,
                instructions: start..start,
            });
        }
    }

    pub(super) fn close_block(&mut self, enclosure: &mut Enclosure, end: usize) {
        if let Some(block) = enclosure.block().map(|at| &mut self.blocks[at as usize]) {
            (block.instructions.end, *enclosure) =
                (end as u32, Enclosure(block.function | Enclosure::FUNCTION));
        }
    }

    #[inline]
    pub fn functions(&self) -> &[Function] {
        &self.functions
    }

    /// The blocks of all functions, in module order.
    #[inline]
    pub fn blocks(&self) -> &[Block] {
        &self.blocks
    }

    /// The function that holds an instruction. `OpFunction` and `OpFunctionEnd` are in their function.
    #[inline]
    pub fn function_of(&self, instruction: usize) -> Option<u32> {
        self.function_at(self.rows.get(instruction)?.enclosure)
    }

    #[inline]
    pub fn block_of(&self, instruction: usize) -> Option<u32> {
        self.rows.get(instruction)?.enclosure.block()
    }

    /// The function whose result is `id`.
    #[inline]
    pub fn function_with_id(&self, id: u32) -> Option<u32> {
        self.function_at(self.id(id).filter(|id| id.kind == IdKind::Function)?.enclosure)
    }

    /// The block whose label is `id`.
    #[inline]
    pub fn block_with_label(&self, id: u32) -> Option<u32> {
        self.id(id).filter(|id| id.kind == IdKind::Label)?.enclosure.block()
    }

    /// The last instruction of a block, which in an invalid module may be no terminator.
    #[inline]
    pub fn terminator(&self, block: u32) -> Instruction<'m> {
        self.module.instruction(self.blocks[block as usize].instructions().end - 1)
    }

    pub fn control_flow(&self) -> &ControlFlow {
        self.control_flow.get_or_init(|| {
            let mut successors = Graph::with_capacity(self.blocks.len());
            let mut last_source = vec![NONE; self.blocks.len()];
            for (from, block) in (0..).zip(&self.blocks) {
                let targets = labels(self.terminator(from)).filter_map(|id| self.block_with_label(id));
                successors.push(targets.filter(|&to| {
                    let is_local = self.blocks[to as usize].function == block.function;
                    is_local && std::mem::replace(&mut last_source[to as usize], from) != from
                }));
            }
            drop(last_source);
            let predecessors = successors.reversed();
            let entries = self.functions.iter().filter_map(|function| function.blocks.clone().next());
            let dominators = Dominators::new(&successors, &predecessors, entries);
            ControlFlow { successors, predecessors, dominators }
        })
    }
}

/// The ids that an instruction branches to.
#[inline]
fn labels(branch: Instruction<'_>) -> impl Iterator<Item = u32> {
    let conditions = match branch.opcode() {
        op::Branch => Some(0),
        op::BranchConditional | op::Switch => Some(1),
        _ => None,
    };
    conditions.into_iter().flat_map(move |conditions| branch.used_ids().skip(conditions))
}
