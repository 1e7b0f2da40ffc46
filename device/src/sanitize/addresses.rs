//! Guards each access through a physical pointer, against a table of the job's buffers.
//!
//! A bad access is led to spare memory in the sanitizer's own buffer, so it cannot crash the driver.

use spirule_spirv::{Instruction, Version, op, storage_class};

use super::accesses::{Access, Sizes, pointers};
use super::builder::Builder;
use super::faults::Fault;
use super::guards::Guards;
use super::physical::{Path, subtract};
use super::records::Buffer;
use crate::task::{Address, Data, Task};

/// An access to more bytes than this is not guarded.
const MOST_BYTES: u64 = 1 << 20;
/// The spare memory is aligned to this, and has as much to spare for the strides of a matrix.
const ALIGNMENT: usize = 256;
/// An address, a size, and padding.
const ROW_WORDS: u32 = 4;

pub(super) struct Addresses {
    /// `locate(low, high, writes)` gives the offset into the nearest buffer below an address, that buffer's size, and
    /// the two words of the way from the address to spare memory.
    locate: u32,
    /// The bytes of the largest guarded access.
    largest: usize,
}

impl Addresses {
    pub fn new(b: &mut Builder) -> Self {
        Self { locate: b.id(), largest: 0 }
    }

    pub fn guard(&mut self, g: &mut Guards, sizes: &Sizes, instruction: Instruction, words: &mut [u32]) {
        let physical = pointers(g.builder.facts, instruction, storage_class::PhysicalStorageBuffer);
        let mut is_missed = !physical.is_empty()
            && (instruction.opcode() == op::CopyMemorySized
                || instruction.is_extended()
                || instruction.name().contains("Cooperative"));
        for &(at, access) in Access::of(instruction) {
            if physical.contains(&words[at]) {
                let span = sizes.accessed(instruction, words[at]).map(|size| size.span);
                let span = span.filter(|&span| span <= MOST_BYTES);
                is_missed |= span
                    .and_then(|span| self.access(g, sizes, &mut words[at], access, span as u32))
                    .is_none();
            }
        }
        if is_missed {
            g.unchecked.insert(format!("the addresses that {} takes", instruction.name()));
        }
    }

    fn access(
        &mut self,
        g: &mut Guards,
        sizes: &Sizes,
        pointer: &mut u32,
        access: Access,
        bytes: u32,
    ) -> Option<()> {
        let b = &mut g.builder;
        let path = Path::to(b.facts, *pointer)?;
        let ([low, high], writes, four) =
            (path.address(b, sizes)?, b.u32(access.writes().into()), b.vector_type(4));
        self.largest = self.largest.max(bytes.max(1) as usize);
        let found = b.value(op::FunctionCall, four, &[self.locate, low, high, writes]);
        let [offset, size, way @ ..] = [0, 1, 2, 3].map(|at| b.word(op::CompositeExtract, &[found, at]));
        let (needed, left) = (b.u32(bytes), b.word(op::ISub, &[size, offset]));
        let (outside, cut) = (b.test(op::UGreaterThan, offset, size), b.test(op::ULessThan, left, needed));
        let bad = b.test(op::LogicalOr, outside, cut);
        g.report(Fault::Address(access, bytes), bad, &[low, high, offset, size]);
        let zero = g.builder.u32(0);
        let way = way.map(|word| g.builder.word(op::Select, &[bad, word, zero]));
        *pointer = path.moved(&mut g.builder, way)?;
        Some(())
    }

    /// Appends the table and the spare memory to `data`, which will be the task's buffer `own`, and the function.
    pub fn finish(self, b: &mut Builder, buffer: Buffer, task: &Task, data: &mut Data, own: usize) {
        if self.largest == 0 {
            return;
        }
        // Before this version, only the extension lets a pointer be cast to two words.
        if b.facts.module().version() < Version::new(1, 5) {
            b.extend("SPV_KHR_physical_storage_buffer");
        }
        let holders = task.buffers.iter().chain([&task.push_constants]);
        let mut targets: Vec<_> = holders.flat_map(|it| &it.addresses).map(|it| it.buffer).collect();
        targets.sort_unstable();
        targets.dedup();

        // Bad writes have a part of their own, so that a bad read always gives zeros.
        let part = self.largest.next_multiple_of(ALIGNMENT) + ALIGNMENT;
        let spare = data.bytes.len().next_multiple_of(ALIGNMENT);
        data.bytes.resize(spare + 2 * part, 0);
        let table = data.bytes.len() as u32 / 4;
        let spares = [spare, spare + part].map(|offset| (own, offset, 0));
        let rows = targets.iter().map(|&target| (target, 0, task.buffers[target].bytes.len()));
        for (buffer, offset, size) in spares.into_iter().chain(rows) {
            data.addresses.push(Address { at: data.bytes.len(), buffer, offset: offset as u64 });
            data.bytes.extend([0, size as u64].map(u64::to_le_bytes).as_flattened());
        }

        let (word, four) = (b.u32_type(), b.vector_type(4));
        let [low, high, writes] = b.function(self.locate, four, [word; 3]);
        let (count, zero, farthest) = (b.u32(targets.len() as u32), b.u32(0), b.u32(u32::MAX));
        let [offset, size] = b.fold(count, [farthest, zero], |b, row, [offset, size]| {
            let row = b.with(op::IMul, row, ROW_WORDS);
            let [start @ .., length] = [0, 1, 2].map(|at| buffer.load(b, row, table + 2 * ROW_WORDS + at));
            let [distance, far] = subtract(b, [low, high], start);
            let (is_near, is_nearer) =
                (b.test(op::IEqual, far, zero), b.test(op::ULessThan, distance, offset));
            let is_best = b.test(op::LogicalAnd, is_near, is_nearer);
            [[distance, offset], [length, size]].map(|[new, old]| b.word(op::Select, &[is_best, new, old]))
        });
        let row = b.with(op::IMul, writes, ROW_WORDS);
        // Atomic, so that no address counts as uniform: lavapipe loads from such a one even in a loop that nobody enters.
        let spare = [buffer.atomic(b, op::AtomicOr, row, table, Some(zero)), buffer.load(b, row, table + 1)];
        let [way_low, way_high] = subtract(b, [low, high], spare);
        let found = b.value(op::CompositeConstruct, four, &[offset, size, way_low, way_high]);
        b.end_function(Some(found));
    }
}
