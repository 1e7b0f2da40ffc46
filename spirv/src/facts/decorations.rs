//! Decorations by target, with decoration groups applied.

use super::{Facts, run_of};
use crate::grammar::tables::NONE;
use crate::operands::*;
use crate::{Instruction, Module, op};

/// Groups may stand for this many decorations, and one more for each word of the module.
const EXPANSION_ALLOWANCE: usize = 1 << 19;

/// So few decorations are quicker to scan than to bisect.
const SCANNED: usize = 8;

/// One decoration on one target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Decoration {
    /// The index of the target's definition.
    place: u32,
    target: u32,
    member: Option<u32>,
    decoration: u32,
    applied_by: u32,
    instruction: u32,
    parameter_offset: u8,
}

impl Decoration {
    /// The value of the `Decoration` enumerant.
    #[inline]
    pub fn decoration(&self) -> u32 {
        self.decoration
    }

    #[inline]
    pub fn target(&self) -> u32 {
        self.target
    }

    #[inline]
    pub fn member(&self) -> Option<u32> {
        self.member
    }

    /// The instruction that holds the enumerant and its parameters.
    #[inline]
    pub fn instruction(&self) -> usize {
        self.instruction as usize
    }

    /// The instruction that names the target. For a group's decoration, it is not [`Decoration::instruction`].
    #[inline]
    pub fn applied_by(&self) -> usize {
        self.applied_by as usize
    }

    /// The word of [`Decoration::instruction`] where the parameters start.
    #[inline]
    pub fn parameter_offset(&self) -> usize {
        self.parameter_offset.into()
    }

    #[inline]
    pub fn parameters<'m>(&self, module: &'m Module) -> &'m [u32] {
        module.instruction(self.instruction()).words_from(self.parameter_offset())
    }

    /// The first word of the parameters.
    #[inline]
    pub fn value(&self, module: &Module) -> Option<u32> {
        self.parameters(module).first().copied()
    }
}

/// The records of one target.
#[derive(Clone, Copy)]
struct Run {
    start: u32,
    /// The [`bit`] of each. Most searches are for a decoration that the target lacks, and end here.
    bits: u32,
}

#[inline]
fn bit(decoration: u32) -> u32 {
    1 << (decoration % u32::BITS)
}

#[derive(Default)]
pub(super) struct Decorations {
    records: Vec<Decoration>,
    /// One for each instruction up to the last that is decorated, and one that starts where the records end.
    runs: Vec<Run>,
    /// Each `OpGroupDecorate` and `OpGroupMemberDecorate`.
    applications: Vec<u32>,
    overflow: Option<usize>,
}

impl Decorations {
    #[inline(always)]
    pub(super) fn add(&mut self, instruction: Instruction<'_>, is_member: bool) {
        let index = instruction.index() as u32;
        let at = if is_member { OpMemberDecorate::Decoration } else { OpDecorate::Decoration };
        if self.records.is_empty() {
            self.records.reserve(64);
        }
        self.records.push(Decoration {
            place: 0,
            target: instruction.word(OpDecorate::Target),
            member: is_member.then(|| instruction.word(OpMemberDecorate::Member)),
            decoration: instruction.word(at),
            applied_by: index,
            instruction: index,
            parameter_offset: at as u8 + 1,
        });
    }

    fn find(&self, place: usize, member: Option<u32>, decoration: u32) -> Option<&Decoration> {
        let mut records = &self.records[self.runs[place].start as usize..self.runs[place + 1].start as usize];
        if records.len() > SCANNED {
            let start = records.partition_point(|it| (it.member, it.decoration) < (member, decoration));
            records = records.get(start..=start)?;
        }
        records.iter().find(|it| it.decoration == decoration && it.member == member)
    }

    pub(super) fn add_application(&mut self, instruction: Instruction<'_>) {
        self.applications.push(instruction.index() as u32);
    }

    fn apply_groups(&mut self, module: &Module, mut of_groups: Vec<Decoration>) {
        of_groups.sort_unstable();
        let limit = self.records.len() + module.words().len() + EXPANSION_ALLOWANCE;
        for &applied_by in &self.applications {
            let application = module.instruction(applied_by as usize);
            let group = run_of(&of_groups, application.word(OpGroupDecorate::DecorationGroup), |record| {
                record.target
            });
            let step = if application.opcode() == op::GroupDecorate { 1 } else { 2 };
            for words in application.words_from(OpGroupDecorate::Targets).chunks(step) {
                if self.records.len() + group.len() > limit {
                    self.overflow = Some(application.index());
                    return;
                }
                let (target, member) = (words[0], words.get(1).copied());
                self.records.extend(group.iter().map(|&record| Decoration {
                    target,
                    member,
                    applied_by,
                    ..record
                }));
            }
        }
    }
}

impl Facts<'_> {
    pub(super) fn finish_decorations(&mut self) {
        let mut decorations = std::mem::take(&mut self.decorations);
        let is_of_group = |record: &mut Decoration| {
            record.member.is_none() && self.opcode(record.target) == Some(op::DecorationGroup)
        };
        if self.module.has(op::DecorationGroup) {
            let of_groups = decorations.records.extract_if(.., is_of_group).collect();
            decorations.apply_groups(self.module, of_groups);
        }
        let Decorations { records, runs, .. } = &mut decorations;
        records.iter_mut().for_each(|record| record.place = self.definitions.index(record.target) as u32);
        records.sort_unstable();
        let defined = &records[..records.partition_point(|record| record.place != NONE)];
        runs.reserve(defined.last().map_or(0, |last| last.place as usize) + 2);
        let mut start = 0;
        for run in defined.chunk_by(|a, b| a.place == b.place) {
            runs.resize(run[0].place as usize, Run { start, bits: 0 });
            runs.push(Run { start, bits: run.iter().fold(0, |bits, it| bits | bit(it.decoration)) });
            start += run.len() as u32;
        }
        runs.push(Run { start, bits: 0 });
        self.decorations = decorations;
    }

    /// All decorations, by target, member, decoration and then module order. A group's decorations are
    /// listed on its targets, not on the group.
    #[inline]
    pub fn decorations(&self) -> &[Decoration] {
        &self.decorations.records
    }

    /// The decorations of a defined id, and then those of its members.
    #[inline]
    pub fn all_decorations_of(&self, target: u32) -> &[Decoration] {
        match self.decorations.runs.get(self.definitions.index(target)..) {
            Some(&[own, next, ..]) => &self.decorations()[own.start as usize..next.start as usize],
            _ => &[],
        }
    }

    /// The first decoration of this kind on an id or a member.
    #[inline(always)]
    pub fn decoration(&self, target: u32, member: Option<u32>, decoration: u32) -> Option<&Decoration> {
        let place = self.definitions.index(target);
        self.decorations.runs.get(place).filter(|run| run.bits & bit(decoration) != 0)?;
        self.decorations.find(place, member, decoration)
    }

    #[inline]
    pub fn is_decorated(&self, target: u32, decoration: u32) -> bool {
        self.decoration(target, None, decoration).is_some()
    }

    /// The first parameter of [`Facts::decoration`].
    #[inline]
    pub fn decoration_value(&self, target: u32, member: Option<u32>, decoration: u32) -> Option<u32> {
        self.decoration(target, member, decoration)?.value(self.module)
    }

    /// The indexes of the `OpGroupDecorate` and `OpGroupMemberDecorate` instructions.
    pub fn group_applications(&self) -> &[u32] {
        &self.decorations.applications
    }

    /// The instruction at which groups came to stand for too many decorations, and were no longer applied.
    pub fn decoration_overflow(&self) -> Option<usize> {
        self.decorations.overflow
    }
}
