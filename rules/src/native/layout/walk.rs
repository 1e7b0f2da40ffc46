//! Walks down from each use of a type, and checks each structure and array once for each set of rules.

use std::collections::BTreeSet;

use spirule_engine::{Context, Findings, Native};
use spirule_spirv::facts::Facts;
use spirule_spirv::{TypeFlags, decoration, op};

use super::super::{enumerant, part_name};
use super::measure::{Bytes, Extent, Matrices, Measures, Member, matrix_in};
use super::{Root, Rules, relaxes_vectors};
use crate::native::clause;

pub(super) struct Walk<'a> {
    context: &'a Context<'a>,
    measures: Measures<'a>,
    relaxes_vectors: bool,
    /// By type and rules, a bit for each start at which it was checked. Only straddling depends on that.
    seen: Vec<[u32; 3]>,
    /// Each member decorates its own matrices. These inner arrays were checked with this stride, order and rules.
    seen_with_matrices: BTreeSet<(u32, u32, Option<bool>, usize)>,
    /// Types to check.
    pending: Vec<(u32, Start)>,
    members: Vec<Member>,
}

/// Where a type stands in memory.
#[derive(Clone, Copy, Default)]
struct Start {
    /// Its offset modulo 16.
    offset: u64,
    /// Whether it is past the first element of a runtime array, where spirv-val does not look.
    is_later: bool,
}

impl Start {
    fn plus(self, bytes: u64) -> Self {
        Self { offset: (self.offset + bytes) % 16, ..self }
    }
}

/// The use of a type that is being checked.
struct TypeUse<'s, 'f> {
    context: &'s Context<'s>,
    findings: &'s mut Findings<'f>,
    root: Root<'s>,
    rules: Rules,
}

impl TypeUse<'_, '_> {
    /// Blames the decoration, or the type if it has none.
    #[cold]
    fn report(
        &mut self,
        name: Native,
        (ty, member): (u32, Option<u32>),
        kind: u32,
        says: std::fmt::Arguments,
    ) {
        let context = self.context;
        let used = match self.root.class {
            super::MESSAGE => "used as a message here".to_string(),
            class => format!("used in the {} storage class here", enumerant(context, "StorageClass", class)),
        };
        let record = context
            .facts
            .decoration(ty, member, kind)
            .map(|record| context.module.instruction(record.instruction()));
        let name = if self.root.is_shader_record() { clause::shader_record_laid_out } else { name };
        let message = || format!("{} {says}", part_name(context, ty, member));
        self.findings
            .report(name, record.or(context.facts.definition(ty)), message)
            .note(self.root.user, &used);
    }

    #[cold]
    fn report_alignment(
        &mut self,
        name: Native,
        part: (u32, Option<u32>),
        kind: u32,
        bytes: u64,
        [alignment, least]: [u64; 2],
    ) {
        let (what, better) =
            (enumerant(self.context, "Decoration", kind), bytes.max(least).next_multiple_of(alignment));
        let rules = match self.rules {
            Rules::Scalar => "scalar",
            Rules::Base => "base",
            Rules::Extended => "extended",
        };
        self.report(name, part, kind, format_args!("has {what} {bytes}, but needs a multiple of {alignment} under the {rules} alignment rules; {better} would do"));
    }
}

impl<'a> Walk<'a> {
    pub fn new(context: &'a Context<'a>) -> Self {
        let seen = vec![[0; 3]; context.facts.types().len()];
        Self {
            context,
            measures: Measures::new(context),
            relaxes_vectors: relaxes_vectors(context),
            seen,
            seen_with_matrices: BTreeSet::new(),
            pending: Vec::new(),
            members: Vec::new(),
        }
    }

    pub fn check(&mut self, findings: &mut Findings, root: Root, rules: Rules) {
        let (facts, mut usage) =
            (self.context.facts, TypeUse { context: self.context, findings, root, rules });
        if matches!(root.user.opcode(), op::UntypedPtrAccessChainKHR | op::UntypedInBoundsPtrAccessChainKHR) {
            self.check_pointer_stride(&mut usage);
        }
        // An array of blocks is an array of descriptors, and has no layout of its own.
        let block = facts
            .ty(root.ty)
            .innermost()
            .filter(|&bottom| facts.ty(bottom).is(TypeFlags::BLOCK | TypeFlags::BUFFER_BLOCK));
        self.push(block.unwrap_or(root.ty), [Start::default()]);
        while let Some((ty, start)) = self.pending.pop() {
            let Some(at) = facts.type_index(ty) else { continue };
            let start = if self.relaxes_vectors && rules == Rules::Base { start } else { Start::default() };
            let (seen, bit) = (&mut self.seen[at][rules as usize], 1 << start.offset);
            let own = if start.is_later { bit << 16 } else { bit };
            let (is_first, is_new) = (*seen == 0, *seen & (bit | own) == 0);
            *seen |= own;
            match facts.ty(ty).element() {
                _ if !is_new => {}
                None => self.check_structure(&mut usage, ty, start, is_first),
                Some(element) => {
                    if is_first {
                        self.check_array(&mut usage, ty, Matrices::default());
                    }
                    let stride = self.measures.array_stride(ty).known().unwrap_or(0) % 16;
                    let count = if stride == 0 { 1 } else { facts.ty(ty).count().unwrap_or(16).clamp(1, 16) };
                    let is_unsized = facts.ty(ty).count().is_none();
                    let nth = |index| Start {
                        is_later: start.is_later || is_unsized && index > 0,
                        ..start.plus(index * stride)
                    };
                    self.push(element, (0..count).rev().map(nth));
                }
            }
        }
    }

    /// Only a structure or an array has a layout to check.
    #[inline]
    fn push(&mut self, ty: u32, starts: impl IntoIterator<Item = Start>) {
        if self.context.facts.ty(ty).is(TypeFlags::STRUCT | TypeFlags::ARRAY | TypeFlags::RUNTIME_ARRAY) {
            self.pending.extend(starts.into_iter().map(|start| (ty, start)));
        }
    }

    /// A pointer that steps over elements has the stride that their array would.
    fn check_pointer_stride(&self, usage: &mut TypeUse) {
        let Some(pointer) = self.context.facts.type_of(usage.root.user.word(4)) else { return };
        let element = self.measures.extent(usage.root.ty, Matrices::default());
        if let Some(stride) = self.measures.array_stride(pointer).known() {
            check_stride(
                usage,
                (pointer, None),
                decoration::ArrayStride,
                stride,
                [element.alignment(usage.rules), self.enforced(element, usage.rules), element.size],
            );
        }
    }

    fn check_array(&self, usage: &mut TypeUse, array: u32, matrices: Matrices) {
        let Some(element) = self.context.facts.ty(array).element() else { return };
        match self.measures.array_stride(array) {
            Bytes::Known(stride) => {
                let whole = self.measures.extent(array, matrices);
                let needs = [
                    whole.alignment(usage.rules),
                    self.enforced(whole, usage.rules),
                    self.measures.extent(element, matrices).size,
                ];
                // Without their member's decorations, matrices have no known shape in memory.
                let is_known =
                    matrices != Matrices::default() || matrix_in(self.context.facts, array).is_none();
                check_stride(
                    usage,
                    (array, None),
                    decoration::ArrayStride,
                    stride,
                    if is_known { needs } else { [1, 1, 0] },
                );
            }
            Bytes::Missing
                if !self.context.facts.ty(array).contains(TypeFlags::BLOCK | TypeFlags::BUFFER_BLOCK) =>
            {
                usage.report(
                    clause::array_has_stride,
                    (array, None),
                    decoration::ArrayStride,
                    format_args!("has no ArrayStride"),
                );
            }
            _ => {}
        }
    }

    fn check_structure(&mut self, usage: &mut TypeUse, structure: u32, start: Start, is_first: bool) {
        let mut members = std::mem::take(&mut self.members);
        members.clear();
        members.extend(self.measures.members(structure));
        if let Some(member) = members.iter().find(|member| member.offset == Bytes::Missing && is_first) {
            usage.report(
                clause::member_has_offset,
                (structure, Some(member.index)),
                decoration::Offset,
                format_args!("has no Offset"),
            );
        }
        members.sort_by_key(|member| member.offset.known());
        for (at, member) in members.iter().enumerate() {
            if member.offset == Bytes::Open {
                continue;
            }
            let offset = member.offset.known();
            if matrix_in(self.context.facts, member.ty).is_none() {
                self.push(member.ty, [start.plus(offset.unwrap_or(0))]);
            } else if is_first {
                self.check_matrices(usage, structure, member);
            }
            let Some(offset) = offset else { continue };
            let is_placed =
                !is_first || self.check_offset(usage, structure, member, offset, members[..at].last());
            if is_placed && self.is_relaxed(usage, member) {
                check_straddle(
                    usage,
                    (structure, Some(member.index)),
                    start,
                    offset,
                    self.measures.extent(member.ty, member.matrices).size,
                );
            }
        }
        self.members = members;
    }

    /// The part of an alignment that spirv-val enforces.
    fn enforced(&self, extent: Extent, rules: Rules) -> u64 {
        if self.relaxes_vectors { extent.relaxed_alignment(rules) } else { extent.alignment(rules) }
    }

    fn is_relaxed(&self, usage: &TypeUse, member: &Member) -> bool {
        self.relaxes_vectors
            && usage.rules != Rules::Scalar
            && self.context.facts.ty(member.ty).is(TypeFlags::VECTOR)
    }

    fn check_offset(
        &self,
        usage: &mut TypeUse,
        structure: u32,
        member: &Member,
        offset: u64,
        before: Option<&Member>,
    ) -> bool {
        let (facts, part) = (self.context.facts, (structure, Some(member.index)));
        let rules = if self.is_relaxed(usage, member) { Rules::Scalar } else { usage.rules };
        let extent = self.measures.extent(member.ty, member.matrices);
        let (alignment, enforced) = (extent.alignment(rules), self.enforced(extent, rules));
        let before = before.and_then(|before| {
            Some((before, before.offset.known()?, self.measures.extent(before.ty, before.matrices)))
        });
        let is_padded = |before: &Member| {
            usage.rules != Rules::Scalar
                && facts.ty(before.ty).is(TypeFlags::STRUCT | TypeFlags::ARRAY | TypeFlags::MATRIX)
        };
        let free = before.map_or(0, |(before, at, extent)| {
            (at + extent.size).next_multiple_of(if is_padded(before) {
                extent.alignment(usage.rules)
            } else {
                1
            })
        });
        if !offset.is_multiple_of(alignment) {
            let name = match facts.ty(member.ty).opcode() {
                _ if offset.is_multiple_of(enforced) => clause::offset_aligned_to_vectors,
                op::TypeSampler => clause::sampler_aligned,
                op::TypeImage => clause::image_aligned,
                op::TypeBufferEXT => clause::buffer_aligned,
                op::TypeAccelerationStructureKHR => clause::acceleration_structure_aligned,
                op::TypeTensorARM => clause::tensor_aligned,
                _ => clause::offset_aligned,
            };
            usage.report_alignment(name, part, decoration::Offset, offset, [alignment, free]);
            if !offset.is_multiple_of(enforced) {
                return false;
            }
        }
        let Some((before, at, extent)) = before else { return true };
        let (other, end, better, ty) = (
            before.index,
            at + extent.size,
            free.max(at + 1).next_multiple_of(alignment),
            facts.ty(before.ty),
        );
        if ty.is(TypeFlags::RUNTIME_ARRAY) {
            usage.report(
                clause::runtime_array_placed_last,
                part,
                decoration::Offset,
                format_args!("has Offset {offset}, after the runtime array at {at} that is member {other}"),
            );
        } else if offset < end {
            let name = if offset == at { clause::offsets_distinct } else { clause::no_overlap };
            usage.report(
                name,
                part,
                decoration::Offset,
                format_args!(
                    "has Offset {offset}, inside member {other} at bytes {at} to {}; {better} would do",
                    end - 1
                ),
            );
        } else if offset < free {
            let is_enforced = offset < end.next_multiple_of(self.enforced(extent, usage.rules));
            let name = match ty.is(TypeFlags::MATRIX) {
                true => clause::matrix_padding_empty,
                false if is_enforced => clause::padding_empty,
                false => clause::vector_padding_empty,
            };
            usage.report(name, part, decoration::Offset, format_args!("has Offset {offset}, in the padding of member {other} at bytes {end} to {}; {better} would do", free - 1));
        }
        offset >= end
    }

    fn check_matrices(&mut self, usage: &mut TypeUse, structure: u32, member: &Member) {
        let (facts, part, matrices) = (self.context.facts, (structure, Some(member.index)), member.matrices);
        let Some(matrix) = matrix_in(facts, member.ty) else { return };
        let (Some(stride), Some(_)) = (matrices.stride, matrices.is_row_major) else {
            let lacks =
                if matrices.stride.is_none() { "no MatrixStride" } else { "neither RowMajor nor ColMajor" };
            return usage.report(
                clause::matrix_laid_out,
                part,
                decoration::MatrixStride,
                format_args!("holds a matrix, and has {lacks}"),
            );
        };
        let alignment = self.measures.extent(member.ty, matrices).alignment(usage.rules);
        let size = self.measures.vectors_of(matrix, matrices).map_or(0, |(_, vector)| vector.size);
        check_stride(usage, part, decoration::MatrixStride, stride.into(), [alignment, alignment, size]);
        let levels = std::iter::successors(Some(member.ty), |&array| facts.ty(array).element());
        for array in levels.take_while(|&ty| !facts.ty(ty).is(TypeFlags::MATRIX)) {
            let key = (array, stride, matrices.is_row_major, usage.rules as usize);
            let mut is_new =
                || self.context.spend(16 * Facts::SORTING).is_some() && self.seen_with_matrices.insert(key);
            if array != member.ty && !is_new() {
                return;
            }
            self.check_array(usage, array, matrices);
        }
    }
}

fn check_stride(
    usage: &mut TypeUse,
    part: (u32, Option<u32>),
    kind: u32,
    stride: u64,
    [alignment, enforced, size]: [u64; 3],
) {
    let what = if kind == decoration::ArrayStride { "ArrayStride" } else { "MatrixStride" };
    let better = size.max(1).next_multiple_of(alignment);
    if stride == 0 {
        usage.report(clause::stride_positive, part, kind, format_args!("has {what} 0; {better} would do"));
    } else if stride < size {
        usage.report(
            clause::no_overlap,
            part,
            kind,
            format_args!("has {what} {stride}, but each element takes {size} bytes; {better} would do"),
        );
    } else if !stride.is_multiple_of(alignment) {
        let name = if stride.is_multiple_of(enforced) {
            clause::stride_aligned_to_vectors
        } else {
            clause::stride_aligned_to_element
        };
        usage.report_alignment(name, part, kind, stride, [alignment, size]);
    }
}

/// `start` is that of the structure.
fn check_straddle(usage: &mut TypeUse, part: (u32, Option<u32>), start: Start, offset: u64, size: u64) {
    let (first, name) = (
        start.plus(offset).offset,
        if start.is_later { clause::no_later_straddle } else { clause::no_straddle },
    );
    if first != 0 && first + size > 16 {
        let start = start.offset;
        let place = if start == 0 {
            String::new()
        } else {
            format!(" where its structure starts {start} bytes past one")
        };
        let says = format_args!(
            "is a vector of {size} bytes at Offset {offset}, which crosses a multiple of 16{place}; {} would do",
            offset + 16 - first
        );
        usage.report(name, part, decoration::Offset, says);
    }
}
