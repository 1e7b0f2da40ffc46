//! The shadow of workgroup memory: who last touched each cell. It lies in the sanitizer's buffer, so it takes none of
//! the device's shared memory.
//!
//! An access leaves a *stamp*: its epoch, its invocation and its own number, from the high bits to the low. The epoch
//! counts the workgroup barriers so far, from 1. Two accesses of one epoch have no barrier between them.

use spirule_spirv::{built_in, capability, memory_semantics, op, scope};

use super::order::Rivals;
use crate::sanitize::accesses::Access;
use crate::sanitize::builder::Builder;
use crate::sanitize::invocation;
use crate::sanitize::records::Buffer;

/// Each kind of access has two slots in a cell, which keep the latest epoch's highest and lowest invocation. So if any
/// other invocation took part, one of the two shows it.
const SLOTS: u32 = 2;

pub(crate) struct Shadow {
    pub rivals: Rivals,
    /// The instruction and the kind of each access, by its number.
    pub accesses: Vec<(usize, Access)>,
    pub invocation_bits: u32,
    /// The word of the buffer that keeps the highest epoch. The cells of each workgroup follow it.
    pub at: u32,
    pub cells: u32,
    /// How many workgroups have a shadow.
    pub groups: u32,
}

/// Makes the stamps before a barrier visible after it, also where the barrier is only for workgroup memory.
pub(super) fn fence(b: &mut Builder) {
    let operands = [scope::Workgroup, memory_semantics::AcquireRelease | memory_semantics::UniformMemory];
    let operands = operands.map(|it| b.u32(it));
    b.emit(op::MemoryBarrier, &operands);
}

impl Shadow {
    fn access_bits(&self) -> u32 {
        self.accesses.len().next_power_of_two().ilog2()
    }

    fn epoch_shift(&self) -> u32 {
        self.access_bits() + self.invocation_bits
    }

    /// The epochs stop counting here, and races are no longer looked for.
    fn last_epoch(&self) -> u32 {
        u32::MAX >> self.epoch_shift()
    }

    /// The kinds of access that the module has. Only those get slots.
    pub(super) fn kinds(&self) -> Vec<Access> {
        Access::ALL.into_iter().filter(|&kind| self.accesses.iter().any(|it| it.1 == kind)).collect()
    }

    pub(super) fn group_words(&self) -> u32 {
        self.cells * SLOTS * self.kinds().len() as u32
    }

    /// The instruction that left a stamp, and a note on it.
    pub fn note(&self, stamp: u64) -> Option<(usize, String)> {
        let &(instruction, access) = self.accesses.get(stamp as usize & ((1 << self.access_bits()) - 1))?;
        let who = stamp >> self.access_bits() & ((1 << self.invocation_bits) - 1);
        let rival = if self.rivals == Rivals::Subgroups { "subgroup" } else { "local invocation" };
        let done = access.participle();
        Some((instruction, format!("it is {done} here by {rival} {who}, and no barrier orders the two")))
    }

    /// What a run left unchecked because it had too many barriers. `words` are the buffer's.
    pub fn gap(&self, mut words: impl Iterator<Item = u64>) -> Option<String> {
        let last = self.last_epoch();
        (words.nth(self.at as usize)? >= last.into())
            .then(|| format!("races after the first {} barriers", last - 1))
    }

    /// Appends `tick()`, which comes before a barrier. `barriers` is the variable that counts them.
    pub(super) fn add_tick_function(&self, b: &mut Builder, buffer: Buffer, id: u32, barriers: u32) {
        let void = b.ty(op::TypeVoid, &[]);
        b.function(id, void, []);
        let (passed, zero) = (b.word(op::Load, &[barriers]), b.u32(0));
        let (more, most) = (b.with(op::IAdd, passed, 1), b.u32(self.last_epoch() - 1));
        let is_last = b.test(op::UGreaterThanEqual, more, most);
        let passed = b.word(op::Select, &[is_last, most, more]);
        b.emit(op::Store, &[barriers, passed]);
        b.when(is_last, |b| {
            let last = b.u32(self.last_epoch());
            buffer.atomic(b, op::AtomicUMax, zero, self.at, Some(last));
        });
        fence(b);
        b.end_function(None);
    }

    /// Appends `touch(cell, count, number)` for one kind of access. It gives the stamp of an access that this one races
    /// with, or 0, and then a word that is 0 if none of the cells has been written.
    pub(super) fn add_touch_function(
        &self,
        b: &mut Builder,
        buffer: Buffer,
        (id, own): (u32, Access),
        barriers: u32,
        dispatch: [u32; 3],
    ) {
        let (word, pair, zero, one) = (b.u32_type(), b.vector_type(2), b.u32(0), b.u32(1));
        let [first, count, number] = b.function(id, pair, [word; 3]);
        let group = group(b, dispatch);
        let (groups, last) = (b.u32(self.groups), b.u32(self.last_epoch()));
        let has_shadow = b.test(op::ULessThan, group, groups);
        let (count, written) =
            (b.word(op::Select, &[has_shadow, count, zero]), b.word(op::Select, &[has_shadow, zero, one]));
        let (base, passed) = (b.with(op::IMul, group, self.group_words()), b.word(op::Load, &[barriers]));
        let (epoch, who) = (b.with(op::IAdd, passed, 1), self.who(b));
        let (epoch_part, who_part) = (
            b.with(op::ShiftLeftLogical, epoch, self.epoch_shift()),
            b.with(op::ShiftLeftLogical, who, self.access_bits()),
        );
        let stamp = b.word(op::BitwiseOr, &[epoch_part, who_part]);
        let stamp = b.word(op::BitwiseOr, &[stamp, number]);

        // The module's own fences may order workgroup memory alone.
        let fence_if_needed = |b: &mut Builder| (self.rivals != Rivals::Invocations).then(|| fence(b));
        fence_if_needed(b);
        let [rival, written] = b.fold(count, [zero, written], |b, offset, found| {
            let cell = b.word(op::IAdd, &[first, offset]);
            let cell = b.with(op::IMul, cell, SLOTS * self.kinds().len() as u32);
            let slots = b.word(op::IAdd, &[base, cell]);
            self.touch_cell(b, buffer, own, slots, stamp, found)
        });
        fence_if_needed(b);
        let counts = b.test(op::ULessThan, epoch, last);
        let rival = b.word(op::Select, &[counts, rival, zero]);
        let found = b.value(op::CompositeConstruct, pair, &[rival, written]);
        b.end_function(Some(found));
    }

    fn who(&self, b: &mut Builder) -> u32 {
        let word = b.u32_type();
        if self.rivals == Rivals::Subgroups {
            b.require(capability::GroupNonUniform);
            return invocation::read(b, built_in::SubgroupId, word, 1)[0];
        }
        invocation::read(b, built_in::LocalInvocationIndex, word, 1)[0]
    }

    fn touch_cell(
        &self,
        b: &mut Builder,
        buffer: Buffer,
        own: Access,
        slots: u32,
        stamp: u32,
        [mut rival, mut written]: [u32; 2],
    ) -> [u32; 2] {
        let who_mask = ((1 << self.invocation_bits) - 1) << self.access_bits();
        let mut kinds: Vec<_> = (0..).zip(self.kinds()).collect();
        // Stamp first and look afterwards, so that of two accesses at the same time, one sees the other.
        kinds.sort_by_key(|&(_, kind)| kind != own);
        for (position, kind) in kinds {
            // With its invocation's bits flipped, the greatest stamp is that of the lowest invocation.
            for (slot, flip) in (0..SLOTS).zip([0, who_mask]) {
                let at = self.at + 1 + position * SLOTS + slot;
                let earlier = if kind == own {
                    let stamp = b.with(op::BitwiseXor, stamp, flip);
                    buffer.atomic(b, op::AtomicUMax, slots, at, Some(stamp))
                } else if kind.writes() || own.conflicts_with(kind) {
                    buffer.atomic(b, op::AtomicLoad, slots, at, None)
                } else {
                    continue;
                };
                if kind.writes() {
                    written = b.word(op::BitwiseOr, &[written, earlier]);
                }
                if own.conflicts_with(kind) {
                    let earlier = b.with(op::BitwiseXor, earlier, flip);
                    let difference = b.word(op::BitwiseXor, &[earlier, stamp]);
                    let (epochs, invocations, zero) = (
                        b.with(op::ShiftRightLogical, difference, self.epoch_shift()),
                        b.with(op::BitwiseAnd, difference, who_mask),
                        b.u32(0),
                    );
                    let (is_now, is_other) =
                        (b.test(op::IEqual, epochs, zero), b.test(op::INotEqual, invocations, zero));
                    let races = b.test(op::LogicalAnd, is_now, is_other);
                    rival = b.word(op::Select, &[races, earlier, rival]);
                }
            }
        }
        [rival, written]
    }
}

/// The number of this workgroup in the dispatch.
fn group(b: &mut Builder, [width, height, _]: [u32; 3]) -> u32 {
    let word = b.u32_type();
    let id = invocation::read(b, built_in::WorkgroupId, word, 3);
    [(id[1], height), (id[0], width)].into_iter().fold(id[2], |outer, (inner, length)| {
        let outer = b.with(op::IMul, outer, length);
        b.word(op::IAdd, &[outer, inner])
    })
}
