//! The sanitizer's own buffer, and the function that records a fault in it.

use spirule_spirv::{TypeFlags, Version, decoration, memory_model, op, scope, storage_class};

use super::builder::{Builder, write};
use super::faults::VALUES;
use super::invocation;

/// A count, three words of invocation, and the values.
pub(super) const RECORD_WORDS: usize = 4 + VALUES;

/// An array of words. It starts with a record for each guard.
#[derive(Clone, Copy)]
pub(super) struct Buffer {
    variable: u32,
    /// The type of a pointer to one word.
    pointer: u32,
    scope: u32,
}

impl Buffer {
    /// Declares it at this `binding` of descriptor set 0.
    pub fn new(b: &mut Builder, binding: u32) -> Self {
        // A module may not mix the old way to declare a storage buffer with the new one.
        let types = || b.facts.types().iter();
        let is_new = types().any(|ty| ty.storage_class() == Some(storage_class::StorageBuffer))
            || b.facts.module().version() >= Version::new(1, 3)
                && !types().any(|ty| ty.is(TypeFlags::BUFFER_BLOCK));
        let (class, block_decoration) = match is_new {
            true => (storage_class::StorageBuffer, decoration::Block),
            false => (storage_class::Uniform, decoration::BufferBlock),
        };
        let word = b.u32_type();
        let array = b.ty(op::TypeRuntimeArray, &[word]);
        let block = b.ty(op::TypeStruct, &[array]);
        let variable = b.variable(class, block, None);
        b.decorate(&[array, decoration::ArrayStride, 4]);
        b.decorate(&[block, block_decoration]);
        write(&mut b.annotations, op::MemberDecorate, &[block, 0, decoration::Offset, 0]);
        b.decorate(&[variable, decoration::DescriptorSet, 0]);
        b.decorate(&[variable, decoration::Binding, binding]);
        // Under the Vulkan memory model, Device scope needs a capability of its own.
        let is_vulkan = b.facts.memory_model() == Some(memory_model::Vulkan);
        let scope = b.u32(if is_vulkan { scope::QueueFamily } else { scope::Device });
        Self { variable, pointer: b.ty(op::TypePointer, &[class, word]), scope }
    }

    /// A pointer to the word that lies a fixed `offset` after `index`.
    fn word(self, b: &mut Builder, index: u32, offset: u32) -> u32 {
        let (zero, index) = (b.u32(0), b.with(op::IAdd, index, offset));
        b.value(op::AccessChain, self.pointer, &[self.variable, zero, index])
    }

    pub fn load(self, b: &mut Builder, index: u32, offset: u32) -> u32 {
        let pointer = self.word(b, index, offset);
        b.word(op::Load, &[pointer])
    }

    /// A relaxed atomic instruction, which gives the word's earlier value.
    pub fn atomic(self, b: &mut Builder, opcode: u16, index: u32, offset: u32, value: Option<u32>) -> u32 {
        let (pointer, relaxed) = (self.word(b, index, offset), b.u32(0));
        b.word(opcode, &[&[pointer, self.scope, relaxed], value.as_slice()].concat())
    }

    /// Appends `record(bad, number, values…)`, which counts a guard's faults and keeps the first.
    pub fn add_record_function(self, b: &mut Builder, record: u32) {
        let (void, bool_type, word) = (b.ty(op::TypeVoid, &[]), b.ty(op::TypeBool, &[]), b.u32_type());
        let mut types = [word; 2 + VALUES];
        types[0] = bool_type;
        let [bad, number, values @ ..] = b.function(record, void, types);
        b.when(bad, |b| {
            let (zero, one, base) = (b.u32(0), b.u32(1), b.with(op::IMul, number, RECORD_WORDS as u32));
            let earlier = self.atomic(b, op::AtomicIAdd, base, 0, Some(one));
            let is_first = b.test(op::IEqual, earlier, zero);
            b.when(is_first, |b| {
                for (offset, value) in (1..).zip(invocation::load(b).into_iter().chain(values)) {
                    let pointer = self.word(b, base, offset);
                    b.emit(op::Store, &[pointer, value]);
                }
            });
        });
        b.end_function(None);
    }
}
