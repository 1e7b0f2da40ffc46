//! Where the numbers and pointers of a block lie in its memory.

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use spirule_spirv::{Analyses, Facts, Type, TypeFlags, decoration, op};

use super::members::{self, Addresses};
use crate::values::Scalar;

/// How many elements a seeded run gives a runtime array: one for each invocation of a large workgroup.
const SEEDED_ELEMENTS: u64 = 1024;

/// A pointer to many large values gets fewer of them, so that they take no more than this.
const MANY_BYTES: u64 = 1 << 17;

/// One type of a module, through which the others can be reached.
#[derive(Clone)]
pub(crate) struct Block {
    layouts: Rc<HashMap<u32, Layout>>,
    pub ty: u32,
}

pub(crate) struct Layout {
    pub bytes: u64,
    /// The type of its last components, which a buffer that holds it is shown as.
    pub scalar: Scalar,
    pub parts: Parts,
}

pub(crate) enum Parts {
    Number,
    /// A physical pointer. With a stride, it points to the first of many, which are at least that far apart.
    Pointer {
        to: Option<u32>,
        stride: Option<u64>,
    },
    /// A vector or an array.
    Repeated {
        of: u32,
        count: u64,
        stride: u64,
    },
    Matrix {
        columns: u64,
        rows: u64,
    },
    Members(Vec<Member>),
}

pub(crate) struct Member {
    pub ty: u32,
    pub offset: u64,
    pub matrices: Matrices,
    /// Whether it is a lock or a counter, which starts at 0.
    pub is_counter: bool,
}

/// How a member's matrices are stored.
#[derive(Clone, Copy, Default)]
pub(crate) struct Matrices {
    pub stride: u64,
    pub is_row_major: bool,
}

const WORD: &Layout = &Layout { bytes: 4, scalar: Scalar::U32, parts: Parts::Number };

impl Block {
    /// The layouts of all types. A type follows its parts, unless the part is a pointer, so those come first.
    pub fn of_module(analyses: &Analyses) -> Self {
        let (mut layouts, addresses) = (HashMap::new(), Addresses::find(analyses.facts()));
        let counters = members::counters(analyses.facts());
        let (pointers, others): (Vec<&Type>, Vec<&Type>) =
            analyses.facts().types().iter().partition(|ty| ty.is(TypeFlags::POINTER));
        for (id, ty) in pointers.into_iter().chain(others).filter_map(|ty| Some((ty.id()?, ty))) {
            layouts.extend(
                lay_out(analyses, &addresses, &counters, &layouts, id, ty).map(|layout| (id, layout)),
            );
        }
        Self { layouts: Rc::new(layouts), ty: 0 }
    }

    /// Another type of the same module.
    pub fn with(&self, ty: u32) -> Self {
        Self { layouts: self.layouts.clone(), ty }
    }

    pub fn layout_of(&self, ty: u32) -> &Layout {
        self.layouts.get(&ty).unwrap_or(WORD)
    }

    pub fn layout(&self) -> &Layout {
        self.layout_of(self.ty)
    }

    /// What a pointer of this module leads to, as a type of its own, and how many of those.
    pub fn target(&self, to: Option<u32>, stride: Option<u64>) -> (Self, u64, u64) {
        let target = self.with(to.unwrap_or_default());
        let is_many = stride.is_some() || to.is_none();
        // Sixteen bytes are the most that the next structure is aligned to.
        let bytes = target.layout().bytes;
        let padded = if matches!(target.layout().parts, Parts::Members(_)) && bytes > 16 {
            bytes.saturating_add(15) & !15
        } else {
            bytes
        };
        let stride = stride.filter(|&stride| stride >= bytes).unwrap_or(padded).max(1);
        (target, if is_many { (MANY_BYTES / stride).clamp(1, SEEDED_ELEMENTS) } else { 1 }, stride)
    }
}

fn lay_out(
    analyses: &Analyses,
    addresses: &Addresses,
    counters: &BTreeSet<(u32, u32)>,
    known: &HashMap<u32, Layout>,
    id: u32,
    ty: &Type,
) -> Option<Layout> {
    let facts = analyses.facts();
    let layout_of = |id| known.get(&id).unwrap_or(WORD);
    let stride = facts.decoration_value(id, None, decoration::ArrayStride).map(u64::from);
    if ty.is(TypeFlags::POINTER) {
        let parts =
            Parts::Pointer { to: ty.pointee(), stride: stride.or(addresses.are_computed.then_some(0)) };
        return Some(Layout { bytes: 8, scalar: Scalar::U32, parts });
    }
    if let Some(members) = facts.members(id) {
        let member = |(index, &ty): (u32, &u32)| {
            let value = |by| facts.decoration_value(id, Some(index), by).map_or(0, u64::from);
            let is_row_major = facts.decoration(id, Some(index), decoration::RowMajor).is_some();
            let matrices = Matrices { stride: value(decoration::MatrixStride), is_row_major };
            let pointer = addresses
                .members
                .get(&(id, index))
                .filter(|_| layout_of(ty).bytes == 8 && !facts.ty(ty).is(TypeFlags::POINTER));
            Member {
                ty: pointer.copied().unwrap_or(ty),
                offset: value(decoration::Offset),
                matrices,
                is_counter: counters.contains(&(id, index)),
            }
        };
        let end = |member: &Member| {
            member.offset.saturating_add(match layout_of(member.ty).parts {
                Parts::Matrix { rows, .. } if member.matrices.is_row_major => rows * member.matrices.stride,
                Parts::Matrix { columns, .. } => columns * member.matrices.stride,
                _ => layout_of(member.ty).bytes,
            })
        };
        let members: Vec<_> = (0..).zip(members).map(member).collect();
        let last = members.iter().max_by_key(|member| end(member))?;
        let (bytes, scalar) = (end(last), layout_of(last.ty).scalar);
        return Some(Layout { bytes, scalar, parts: Parts::Members(members) });
    }
    if matches!(ty.opcode(), op::TypeInt | op::TypeFloat) {
        let scalar = scalar(facts, id)?;
        return Some(Layout { bytes: scalar.size() as u64, scalar, parts: Parts::Number });
    }
    let of = ty.element()?;
    let count = analyses.specialized_count(id).unwrap_or(SEEDED_ELEMENTS);
    let stride = stride.unwrap_or(layout_of(of).bytes);
    let parts = match ty.opcode() {
        op::TypeMatrix => Parts::Matrix { columns: count, rows: facts.ty(of).count()? },
        _ => Parts::Repeated { of, count, stride },
    };
    Some(Layout { bytes: stride.saturating_mul(count), scalar: layout_of(of).scalar, parts })
}

/// The component type of a number, or of a vector or matrix of them.
pub(crate) fn scalar(facts: &Facts, id: u32) -> Option<Scalar> {
    let ty = facts.ty(id);
    let [float, signed, unsigned] = match ty.width()? {
        8 => [Scalar::U8, Scalar::I8, Scalar::U8],
        16 => [Scalar::F16, Scalar::I16, Scalar::U16],
        32 => [Scalar::F32, Scalar::I32, Scalar::U32],
        64 => [Scalar::F64, Scalar::I64, Scalar::U64],
        _ => return None,
    };
    let is_float = ty.is(TypeFlags::FLOAT) && !ty.is(TypeFlags::ENCODED_FLOAT);
    Some(if is_float {
        float
    } else if ty.is(TypeFlags::SIGNED) {
        signed
    } else {
        unsigned
    })
}
