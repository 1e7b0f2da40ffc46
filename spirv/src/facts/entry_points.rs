//! Entry points and their execution modes.

use std::borrow::Cow;

use super::{Facts, run_of};
use crate::operands::*;
use crate::{Instruction, Module, op};

#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct EntryPoint {
    /// The index of its `OpEntryPoint`.
    pub instruction: u32,
    pub model: u32,
    /// The id of its function.
    pub function: u32,
    name_offset: usize,
    interface_offset: usize,
}

impl EntryPoint {
    pub fn name<'m>(&self, module: &'m Module) -> Cow<'m, str> {
        module.instruction(self.instruction as usize).string(self.name_offset)
    }

    pub fn interface<'m>(&self, module: &'m Module) -> &'m [u32] {
        module.instruction(self.instruction as usize).words_from(self.interface_offset)
    }

    /// The word of its instruction where the interface starts.
    pub fn interface_offset(&self) -> usize {
        self.interface_offset
    }
}

#[derive(Default)]
pub(super) struct EntryPoints {
    list: Vec<EntryPoint>,
    /// Their instructions, sorted by the ids of their functions.
    by_function: Vec<u32>,
    /// Those ids.
    functions: Vec<u32>,
    /// The function's id, the mode and the instruction, sorted.
    modes: Vec<(u32, u32, u32)>,
}

impl EntryPoints {
    pub(super) fn add(&mut self, instruction: Instruction<'_>) {
        // A conditional one has its condition first.
        let shift = usize::from(instruction.opcode() != op::EntryPoint);
        let name_offset = OpEntryPoint::Name + shift;
        self.list.push(EntryPoint {
            instruction: instruction.index() as u32,
            model: instruction.word(OpEntryPoint::ExecutionModel + shift),
            function: instruction.word(OpEntryPoint::EntryPoint + shift),
            name_offset,
            interface_offset: instruction
                .operand(name_offset)
                .map_or(instruction.words().len(), |id| id.offset()),
        });
    }

    pub(super) fn add_mode(&mut self, instruction: Instruction<'_>) {
        self.modes.push((
            instruction.word(OpExecutionMode::EntryPoint),
            instruction.word(OpExecutionMode::Mode),
            instruction.index() as u32,
        ));
    }
}

impl<'m> Facts<'m> {
    pub(super) fn finish_entry_points(&mut self) {
        self.entry_points.modes.sort_unstable();
        let mut pairs: Vec<_> = self.entry_points().iter().map(|it| (it.function, it.instruction)).collect();
        pairs.sort_unstable();
        (self.entry_points.functions, self.entry_points.by_function) = pairs.into_iter().unzip();
    }

    /// Whether an `OpEntryPoint` names the function with this id.
    #[inline]
    pub fn is_entry_point(&self, function: u32) -> bool {
        self.entry_points.functions.binary_search(&function).is_ok()
    }

    /// The `OpEntryPoint` instructions that name the function with this id.
    #[inline]
    pub fn entry_points_naming(&self, function: u32) -> &[u32] {
        let EntryPoints { functions, by_function, .. } = &self.entry_points;
        &by_function
            [functions.partition_point(|&id| id < function)..functions.partition_point(|&id| id <= function)]
    }

    /// In module order.
    #[inline]
    pub fn entry_points(&self) -> &[EntryPoint] {
        &self.entry_points.list
    }

    /// The entry point that the instruction with this index declares.
    #[inline]
    pub fn entry_point(&self, instruction: u32) -> Option<&EntryPoint> {
        let entries = self.entry_points();
        entries.get(entries.binary_search_by_key(&instruction, |entry| entry.instruction).ok()?)
    }

    /// The `OpExecutionMode` and `OpExecutionModeId` instructions on the function with this id, by mode.
    pub fn execution_modes(&self, function: u32) -> impl ExactSizeIterator<Item = Instruction<'m>> + Clone {
        let modes = run_of(&self.entry_points.modes, function, |&(function, ..)| function);
        modes.iter().map(|&(.., index)| self.module.instruction(index as usize))
    }

    /// The first instruction that gives this mode to the function with this id.
    #[inline]
    pub fn execution_mode(&self, function: u32, mode: u32) -> Option<Instruction<'m>> {
        let modes = &self.entry_points.modes;
        let first = modes.get(modes.partition_point(|it| (it.0, it.1) < (function, mode)));
        Some(self.module.instruction(first.filter(|it| (it.0, it.1) == (function, mode))?.2 as usize))
    }

    /// For each entry point, a number that those with the same model and the same set of modes share.
    pub(super) fn entry_point_kinds(&self) -> Vec<u32> {
        let entries = self.entry_points();
        let mut modes: Vec<_> = self.entry_points.modes.iter().map(|&(id, mode, _)| (id, mode)).collect();
        modes.dedup();
        let key = |entry: &EntryPoint| {
            let modes = run_of(&modes, entry.function, |&(function, _)| function);
            std::iter::once(entry.model).chain(modes.iter().map(|&(_, mode)| mode))
        };
        let mut order: Vec<usize> = (0..entries.len()).collect();
        order.sort_by(|&a, &b| key(&entries[a]).cmp(key(&entries[b])));
        let mut kinds = vec![0; entries.len()];
        for (kind, members) in (0..).zip(order.chunk_by(|&a, &b| key(&entries[a]).eq(key(&entries[b])))) {
            members.iter().for_each(|&entry| kinds[entry] = kind);
        }
        kinds
    }
}
