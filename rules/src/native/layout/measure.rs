//! The size and the alignments of each type, computed bottom up.

use spirule_engine::{Client, Context};
use spirule_spirv::facts::{Facts, Type};
use spirule_spirv::operands::*;
use spirule_spirv::{TypeFlags, capability, decoration, op};

use super::roots::Rules;

/// Sizes stop growing here, far past any offset, so that sums cannot overflow.
const HUGE: u64 = 1 << 40;

#[derive(Clone, Copy)]
pub(super) struct Extent {
    /// Up to the last byte that is used. An array of unknown length has none.
    pub size: u64,
    /// By [`Rules`].
    alignments: [u32; 3],
}

impl Extent {
    fn of_scalar(size: u32, alignment: u32) -> Self {
        Self { size: size.into(), alignments: [alignment.clamp(1, 1 << 16); 3] }
    }

    pub fn alignment(&self, rules: Rules) -> u64 {
        self.alignments[rules as usize].into()
    }

    fn vector(self, count: u64) -> Self {
        let [scalar, ..] = self.alignments;
        let base = scalar * if count > 2 { 4 } else { count.max(1) as u32 };
        Self { size: self.size.saturating_mul(count).min(HUGE), alignments: [scalar, base, base] }
    }

    fn aggregate(self, size: u64) -> Self {
        let [scalar, base, extended] = self.alignments;
        Self { size: size.min(HUGE), alignments: [scalar, base, extended.next_multiple_of(16)] }
    }
}

/// A decoration's number of bytes, which a specialization constant may leave open.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Bytes {
    Missing,
    Open,
    Known(u64),
}

impl Bytes {
    pub fn known(self) -> Option<u64> {
        if let Self::Known(bytes) = self { Some(bytes) } else { None }
    }
}

/// What the decorations of a structure's member say.
#[derive(Clone, Copy)]
pub(super) struct Member {
    pub index: u32,
    pub ty: u32,
    pub offset: Bytes,
    pub matrices: Matrices,
}

/// How the matrices of one member are laid out.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Matrices {
    pub stride: Option<u32>,
    pub is_row_major: Option<bool>,
}

pub(super) struct Measures<'a> {
    context: &'a Context<'a>,
    /// By the type's place in the facts. For an array of matrices, the size leaves out the last matrix.
    extents: Vec<Extent>,
    /// The size of an image or a sampler, where the module makes them handles.
    handle: Option<u32>,
}

impl<'a> Measures<'a> {
    pub fn new(context: &'a Context<'a>) -> Self {
        let mode =
            || context.module.instructions().find(|it| it.opcode() == op::SamplerImageAddressingModeNV);
        let mode = context.facts.has_capability(capability::BindlessTextureNV).then(mode).flatten();
        let extents = Vec::with_capacity(context.facts.types().len());
        let mut measures = Self {
            context,
            extents,
            handle: mode.map(|it| it.word(OpSamplerImageAddressingModeNV::BitWidth) / 8),
        };
        for ty in context.facts.types() {
            let extent = measures.measure(ty);
            measures.extents.push(extent);
        }
        measures
    }

    #[inline]
    fn stored(&self, ty: u32) -> Extent {
        let facts = self.context.facts;
        match facts.type_index(ty).and_then(|at| self.extents.get(at)) {
            Some(&extent) => extent,
            // Only a pointer may be declared after a type that holds it.
            None if facts.ty(ty).is(TypeFlags::POINTER) => Extent::of_scalar(8, 8),
            None => Extent::of_scalar(0, 1),
        }
    }

    fn measure(&self, ty: &Type) -> Extent {
        let (id, element) = (ty.id().unwrap_or(0), ty.element().map(|element| self.stored(element)));
        match (ty.opcode(), element) {
            (op::TypeInt | op::TypeFloat, _) => {
                ty.width().map_or(Extent::of_scalar(0, 1), |width| Extent::of_scalar(width / 8, width / 8))
            }
            (_, Some(component)) if ty.is(TypeFlags::VECTOR) => component.vector(ty.count().unwrap_or(0)),
            (op::TypeArray | op::TypeRuntimeArray, Some(element)) => {
                let stride = self.array_stride(id).known().unwrap_or(0);
                element.aggregate(ty.count().map_or(0, |count| {
                    count.saturating_sub(1).saturating_mul(stride).min(HUGE) + element.size
                }))
            }
            (op::TypeStruct, _) if ty.has_member_with(decoration::Offset) == Some(true) => {
                let mut whole = Extent::of_scalar(0, 1);
                for member in self.members(id) {
                    let part = self.extent(member.ty, member.matrices);
                    whole.size = whole.size.max(member.offset.known().map_or(0, |offset| offset + part.size));
                    whole.alignments =
                        [0, 1, 2].map(|rules| whole.alignments[rules].max(part.alignments[rules]));
                }
                whole.aggregate(whole.size)
            }
            (op::TypeStruct, _) => Extent::of_scalar(0, 1).aggregate(0),
            _ if ty.is(TypeFlags::POINTER) => Extent::of_scalar(8, 8),
            (opcode, _) => self
                .descriptor(opcode)
                .map_or(Extent::of_scalar(0, 1), |(size, alignment)| Extent::of_scalar(size, alignment)),
        }
    }

    /// A descriptor's size and alignment are the device's, unless the module makes it a handle.
    fn descriptor(&self, opcode: u16) -> Option<(u32, u32)> {
        let option = match opcode {
            op::TypeSampler => "sampler-descriptor-layout",
            op::TypeImage | op::TypeSampledImage => "image-descriptor-layout",
            op::TypeBufferEXT | op::TypeAccelerationStructureKHR => "buffer-descriptor-layout",
            op::TypeTensorARM => "tensor-descriptor-layout",
            _ => return None,
        };
        let handle = self.handle.filter(|_| matches!(opcode, op::TypeImage..=op::TypeSampledImage));
        handle.map(|bytes| (bytes, bytes)).or_else(|| self.context.options.descriptor_layout(option))
    }

    #[inline]
    pub fn extent(&self, ty: u32, matrices: Matrices) -> Extent {
        match matrix_in(self.context.facts, ty) {
            Some(matrix) => self.extent_of_matrices(ty, matrix, matrices),
            None => self.stored(ty),
        }
    }

    fn extent_of_matrices(&self, ty: u32, matrix: &Type, matrices: Matrices) -> Extent {
        let (facts, stored) = (self.context.facts, self.stored(ty));
        let Some((count, vector)) = self.vectors_of(matrix, matrices) else { return stored };
        let stride = matrices.stride.map_or(0, u64::from);
        // Vulkan gives the last column its whole stride.
        let is_padded = self.context.target.client() == Client::Vulkan && matrices.is_row_major != Some(true);
        let size = count.saturating_sub(1).saturating_mul(stride).min(HUGE)
            + if is_padded { stride.max(vector.size) } else { vector.size };
        vector.aggregate(if facts.ty(ty).count().is_some() { stored.size + size } else { 0 })
    }

    /// How many columns or rows a matrix is stored as, and the extent of each.
    pub fn vectors_of(&self, matrix: &Type, matrices: Matrices) -> Option<(u64, Extent)> {
        let (columns, rows) = (matrix.count()?, self.context.facts.ty(matrix.element()?).count()?);
        let (count, length) =
            if matrices.is_row_major == Some(true) { (rows, columns) } else { (columns, rows) };
        Some((count, self.stored(matrix.component()?).vector(length)))
    }

    pub fn array_stride(&self, array: u32) -> Bytes {
        let value = |kind| self.context.facts.decoration_value(array, None, kind);
        value(decoration::ArrayStride)
            .map(|stride| Bytes::Known(stride.into()))
            .or_else(|| value(decoration::ArrayStrideIdEXT).map(|id| self.bytes(id)))
            .unwrap_or(Bytes::Missing)
    }

    /// The type and the offset of an array's first elements. The offsets of the others repeat these, modulo 16.
    pub fn elements(&self, array: u32) -> impl DoubleEndedIterator<Item = (u32, u64)> + use<> {
        let (ty, stride) = (self.context.facts.ty(array), self.array_stride(array).known().unwrap_or(0));
        let count = if stride % 16 == 0 { 1 } else { ty.count().unwrap_or(16).clamp(1, 16) };
        ty.element().into_iter().flat_map(move |element| (0..count).map(move |at| (element, at * stride)))
    }

    fn bytes(&self, constant: u32) -> Bytes {
        let facts = self.context.facts;
        let size_of_descriptor = || {
            let query = facts.definition(constant).filter(|it| it.opcode() == op::ConstantSizeOfEXT)?;
            Some(self.descriptor(facts.opcode(query.word(OpConstantSizeOfEXT::Type))?)?.0.into())
        };
        let bytes = facts.constant_value(constant).or_else(size_of_descriptor);
        bytes.map_or(Bytes::Open, |bytes| Bytes::Known(bytes.min(HUGE)))
    }

    pub fn members(&self, structure: u32) -> impl Iterator<Item = Member> {
        let facts = self.context.facts;
        let mut records = facts.all_decorations_of(structure);
        (0..).zip(facts.members(structure).unwrap_or_default()).map(move |(index, &ty)| {
            let mut member = Member { index, ty, offset: Bytes::Missing, matrices: Matrices::default() };
            while let [record, rest @ ..] = records
                && record.member() <= Some(index)
            {
                records = rest;
                let value = || record.value(self.context.module).unwrap_or(0);
                match record.decoration() {
                    _ if record.member().is_none() => {}
                    decoration::Offset => member.offset = Bytes::Known(value().into()),
                    decoration::OffsetIdEXT => member.offset = self.bytes(value()),
                    decoration::MatrixStride => member.matrices.stride = Some(value()),
                    kind @ (decoration::RowMajor | decoration::ColMajor) => {
                        member.matrices.is_row_major = Some(kind == decoration::RowMajor)
                    }
                    _ => {}
                }
            }
            member
        })
    }
}

/// The type, or what is under its arrays, if that is a matrix.
#[inline]
pub(super) fn matrix_in<'f>(facts: &'f Facts, ty: u32) -> Option<&'f Type> {
    let holder = Some(facts.ty(ty)).filter(|ty| ty.contains(TypeFlags::MATRIX))?;
    Some(facts.ty(holder.innermost()?)).filter(|bottom| bottom.is(TypeFlags::MATRIX))
}
