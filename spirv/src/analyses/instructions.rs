//! Lists of the instructions of one kind, which take a pass over the module to find.

use super::Analyses;
use crate::operands::*;
use crate::{Instruction, op};

struct EntryPoints(Vec<u32>);

/// The index of each `OpGraphARM`.
struct Graphs(Vec<usize>);

/// Each `OpSpecConstantOp` by its index, without the word that names its operation.
struct Operations(Vec<(usize, Vec<u32>)>);

impl<'a> Analyses<'a> {
    /// The index of each `OpEntryPoint`.
    pub fn entry_points(&self) -> &[u32] {
        &self.once(|| EntryPoints(self.facts.entry_points().iter().map(|it| it.instruction).collect())).0
    }

    /// The id of the last graph that starts before an instruction.
    pub fn graph_of(&self, instruction: usize) -> Option<u32> {
        let Graphs(graphs) = self
            .once(|| Graphs(self.module.instructions_with(op::GraphARM).map(Instruction::index).collect()));
        self.module.instruction(*graphs[..graphs.partition_point(|&at| at < instruction)].last()?).result()
    }

    /// The words that an `OpSpecConstantOp`'s operation would have as an instruction of its own.
    pub fn operation(&self, instruction: Instruction) -> Option<&[u32]> {
        let Operations(operations) = self.once(|| {
            let opcode = OpSpecConstantOp::Opcode;
            let words =
                |it: Instruction| (it.index(), [&it.words()[..opcode], it.words_from(opcode + 1)].concat());
            Operations(self.module.instructions_with(op::SpecConstantOp).map(words).collect())
        });
        Some(&operations[operations.binary_search_by_key(&instruction.index(), |(index, _)| *index).ok()?].1)
    }
}
