//! The instructions that read or write through a pointer, and how much they touch.

use std::collections::HashMap;

use spirule_spirv::operands::*;
use spirule_spirv::{Analyses, Facts, Instruction, Type, TypeFlags, decoration, op};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Access {
    Read,
    Write,
    AtomicRead,
    AtomicWrite,
}

impl Access {
    pub const ALL: [Self; 4] = [Self::Read, Self::Write, Self::AtomicRead, Self::AtomicWrite];

    /// Each with the word of the instruction that holds its pointer.
    pub fn of(instruction: Instruction) -> &'static [(usize, Self)] {
        match instruction.opcode() {
            op::Load => &[(OpLoad::Pointer, Self::Read)],
            op::Store => &[(OpStore::Pointer, Self::Write)],
            op::CopyMemory => &[(OpCopyMemory::Source, Self::Read), (OpCopyMemory::Target, Self::Write)],
            op::AtomicLoad => &[(OpLoad::Pointer, Self::AtomicRead)],
            op::AtomicStore | op::AtomicFlagClear => &[(OpStore::Pointer, Self::AtomicWrite)],
            _ if instruction.spec().class() == "Atomic" => &[(OpAtomicIAdd::Pointer, Self::AtomicWrite)],
            _ => &[],
        }
    }

    pub fn writes(self) -> bool {
        matches!(self, Self::Write | Self::AtomicWrite)
    }

    pub fn is_atomic(self) -> bool {
        matches!(self, Self::AtomicRead | Self::AtomicWrite)
    }

    pub fn conflicts_with(self, other: Self) -> bool {
        (self.writes() || other.writes()) && !(self.is_atomic() && other.is_atomic())
    }

    /// What is done to the memory.
    pub fn participle(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Write => "written",
            Self::AtomicRead => "read atomically",
            Self::AtomicWrite => "written atomically",
        }
    }
}

/// The pointers of one storage class that an instruction takes.
pub(super) fn pointers(facts: &Facts, instruction: Instruction, class: u32) -> Vec<u32> {
    let is_wanted = |&id: &u32| {
        facts.ty(id).storage_class() == Some(class) && facts.id(id).is_some_and(|it| it.is_object())
    };
    instruction.used_ids().filter(|_| !instruction.is_non_semantic()).filter(is_wanted).collect()
}

#[derive(Clone, Copy)]
pub(super) struct Size {
    /// The bytes from its first to its last, by its offsets and strides. A matrix counts as packed.
    pub span: u64,
    /// Those of them that are no padding.
    pub bytes: u64,
    pub scalars: u64,
    /// The bytes of its smallest scalar.
    pub finest: u64,
}

const POINTER: Size = Size { span: 8, bytes: 8, scalars: 1, finest: 8 };

/// Of each type that has a size.
pub(super) struct Sizes<'f> {
    facts: &'f Facts<'f>,
    known: HashMap<u32, Size>,
}

impl<'f> Sizes<'f> {
    pub fn new(analyses: &Analyses<'f>) -> Self {
        let mut sizes = Self { facts: analyses.facts(), known: HashMap::new() };
        for ty in analyses.facts().types() {
            let size = ty.id().zip(sizes.measure(analyses, ty));
            sizes.known.extend(size);
        }
        sizes
    }

    pub fn of(&self, ty: u32) -> Option<Size> {
        // A structure may come before the pointer that it holds.
        if self.facts.ty(ty).is(TypeFlags::POINTER) { Some(POINTER) } else { self.known.get(&ty).copied() }
    }

    /// Of what the instruction reads or writes through one of its pointers, which may be untyped.
    pub fn accessed(&self, instruction: Instruction, pointer: u32) -> Option<Size> {
        let facts = self.facts;
        let moved = || match instruction.opcode() {
            op::Store => facts.type_of(instruction.word(OpStore::Object)),
            op::AtomicStore => facts.type_of(*instruction.words().last()?),
            op::CopyMemory => instruction.used_ids().find_map(|id| facts.ty(id).pointee()),
            _ => instruction.result_type(),
        };
        self.of(facts.ty(pointer).pointee().or_else(moved)?)
    }

    fn measure(&self, analyses: &Analyses, ty: &Type) -> Option<Size> {
        let (facts, id) = (self.facts, ty.id()?);
        if ty.is(TypeFlags::SCALAR) {
            let bytes = u64::from(ty.width().unwrap_or(32).div_ceil(8).max(1));
            return Some(Size { span: bytes, bytes, scalars: 1, finest: bytes });
        }
        if let Some(members) = facts.members(id) {
            let empty = Size { span: 0, bytes: 0, scalars: 0, finest: 8 };
            return (0..).zip(members).try_fold(empty, |whole, (index, &member)| {
                let (part, offset) =
                    (self.of(member)?, facts.decoration_value(id, Some(index), decoration::Offset));
                Some(Size {
                    span: whole.span.max(offset.map_or(whole.span, u64::from).checked_add(part.span)?),
                    bytes: whole.bytes.checked_add(part.bytes)?,
                    scalars: whole.scalars.checked_add(part.scalars)?,
                    finest: whole.finest.min(part.finest),
                })
            });
        }
        let is_repeated = ty.is(TypeFlags::VECTOR | TypeFlags::MATRIX | TypeFlags::ARRAY);
        let (part, count) =
            (self.of(ty.element().filter(|_| is_repeated)?)?, analyses.specialized_count(id)?);
        Some(Size {
            span: self.stride(id)?.checked_mul(count.checked_sub(1)?)?.checked_add(part.span)?,
            bytes: part.bytes.checked_mul(count)?,
            scalars: part.scalars.checked_mul(count)?,
            finest: part.finest,
        })
    }

    /// The bytes from one element or component to the next.
    pub fn stride(&self, ty: u32) -> Option<u64> {
        let declared = self.facts.decoration_value(ty, None, decoration::ArrayStride).map(u64::from);
        declared.or_else(|| Some(self.of(self.facts.ty(ty).element()?)?.span))
    }
}
