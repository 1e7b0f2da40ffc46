//! Walks down from each use of a type, and checks each structure and array once for each set of rules.

use std::collections::BTreeSet;
use std::fmt::Arguments;

use spirule_engine::{Context, Findings, Native, Reported};
use spirule_spirv::facts::Facts;
use spirule_spirv::operands::*;
use spirule_spirv::{TypeFlags, decoration, op, storage_class};

use super::clauses::Clauses;
use super::measure::{Bytes, Matrices, Measures, Member, matrix_in};
use super::roots::{MESSAGE, Root, Rules, relaxes_vectors};
use crate::native::{clause, enumerant, part_name};

pub(super) struct Walk<'a, 'f> {
    context: &'a Context<'a>,
    findings: &'a mut Findings<'f>,
    measures: &'a Measures<'a>,
    clauses: Clauses<'a>,
    relaxes_vectors: bool,
    /// The use that is being checked.
    root: Root<'a>,
    /// By type and rules, a bit for each start at which it was checked. Only straddling depends on that.
    seen: Vec<[u16; 3]>,
    /// Each member decorates its own matrices. These inner arrays were checked with this stride, order and rules.
    seen_with_matrices: BTreeSet<(u32, u32, Option<bool>, usize)>,
    /// Types to check, each with its start: its offset in the root, modulo 16.
    pending: Vec<(u32, u64)>,
    members: Vec<Member>,
}

/// A decoration that a type or a member has, or lacks.
#[derive(Clone, Copy)]
struct Blamed {
    ty: u32,
    member: Option<u32>,
    decoration: u32,
}

impl Blamed {
    fn array_stride(ty: u32) -> Self {
        Self { ty, member: None, decoration: decoration::ArrayStride }
    }

    fn offset(structure: u32, member: &Member) -> Self {
        Self { ty: structure, member: Some(member.index), decoration: decoration::Offset }
    }
}

impl<'a, 'f> Walk<'a, 'f> {
    pub fn new(
        context: &'a Context<'a>,
        findings: &'a mut Findings<'f>,
        measures: &'a Measures<'a>,
        root: Root<'a>,
    ) -> Self {
        Self {
            context,
            findings,
            measures,
            clauses: Clauses::new(context, measures),
            relaxes_vectors: relaxes_vectors(context),
            root,
            seen: vec![[0; 3]; context.facts.types().len()],
            seen_with_matrices: BTreeSet::new(),
            pending: Vec::new(),
            members: Vec::new(),
        }
    }

    pub fn check(&mut self, root: Root<'a>) {
        let (facts, measures) = (self.context.facts, self.measures);
        self.root = root;
        if matches!(root.user.opcode(), op::UntypedPtrAccessChainKHR | op::UntypedInBoundsPtrAccessChainKHR) {
            self.check_pointer_stride();
        }
        self.push(root.laid_out(facts), 0);
        while let Some((ty, start)) = self.pending.pop() {
            let Some(at) = facts.type_index(ty) else { continue };
            let seen = &mut self.seen[at][root.rules as usize];
            let (is_first, is_new) = (*seen == 0, *seen >> start & 1 == 0);
            *seen |= 1 << start;
            if is_new && facts.ty(ty).is(TypeFlags::STRUCT) {
                self.check_structure(ty, start, is_first);
            } else if is_new {
                if is_first {
                    self.check_array(ty, Matrices::default());
                }
                measures.elements(ty).rev().for_each(|(element, offset)| self.push(element, start + offset));
            }
        }
    }

    /// Only a structure or an array has a layout to check.
    #[inline]
    fn push(&mut self, ty: u32, offset: u64) {
        if self.context.facts.ty(ty).is(TypeFlags::STRUCT | TypeFlags::ARRAY | TypeFlags::RUNTIME_ARRAY) {
            // Otherwise a structure is aligned to 16, or straddling needs no check.
            let start_matters = self.relaxes_vectors && self.root.rules == Rules::Base;
            self.pending.push((ty, if start_matters { offset % 16 } else { 0 }));
        }
    }

    /// A pointer that steps over elements has the stride that their array would.
    fn check_pointer_stride(&mut self) {
        let Root { user, ty, rules, .. } = self.root;
        let Some(pointer) = self.context.facts.type_of(user.word(OpUntypedPtrAccessChainKHR::Base)) else {
            return;
        };
        let element = self.measures.extent(ty, Matrices::default());
        if let Some(stride) = self.measures.array_stride(pointer).known() {
            self.check_stride(
                Blamed::array_stride(pointer),
                stride,
                ty,
                element.alignment(rules),
                element.size,
            );
        }
    }

    fn check_array(&mut self, array: u32, matrices: Matrices) {
        let (facts, blamed) = (self.context.facts, Blamed::array_stride(array));
        let Some(element) = facts.ty(array).element() else { return };
        match self.measures.array_stride(array) {
            // Without their member's decorations, matrices have no known shape in memory.
            Bytes::Known(stride) if matrices == Matrices::default() && matrix_in(facts, array).is_some() => {
                self.check_stride(blamed, stride, element, 1, 0);
            }
            Bytes::Known(stride) => {
                let alignment = self.measures.extent(array, matrices).alignment(self.root.rules);
                self.check_stride(
                    blamed,
                    stride,
                    element,
                    alignment,
                    self.measures.extent(element, matrices).size,
                );
            }
            Bytes::Missing if !facts.ty(array).contains(TypeFlags::BLOCK | TypeFlags::BUFFER_BLOCK) => {
                self.report(clause::array_has_stride, blamed, format_args!("has no ArrayStride"));
            }
            _ => {}
        }
    }

    fn check_structure(&mut self, structure: u32, start: u64, is_first: bool) {
        let mut members = std::mem::take(&mut self.members);
        members.clear();
        members.extend(self.measures.members(structure));
        if let Some(member) = members.iter().find(|member| member.offset == Bytes::Missing && is_first) {
            self.report(
                clause::member_has_offset,
                Blamed::offset(structure, member),
                format_args!("has no Offset"),
            );
        }
        members.sort_by_key(|member| member.offset.known());
        for (at, member) in members.iter().enumerate().filter(|(_, member)| member.offset != Bytes::Open) {
            let offset = member.offset.known();
            if matrix_in(self.context.facts, member.ty).is_none() {
                self.push(member.ty, start + offset.unwrap_or(0));
            } else if is_first {
                self.check_matrices(structure, member);
            }
            let Some(offset) = offset else { continue };
            let is_placed = !is_first || self.check_offset(structure, member, offset, members[..at].last());
            if is_placed && self.is_relaxed(member) {
                self.check_straddle(structure, start, member, offset);
            }
        }
        self.members = members;
    }

    /// Whether it is a vector that need only be aligned as its components are.
    fn is_relaxed(&self, member: &Member) -> bool {
        self.relaxes_vectors
            && self.root.rules != Rules::Scalar
            && self.context.facts.ty(member.ty).is(TypeFlags::VECTOR)
    }

    /// Gives whether the member is aligned and overlaps nothing.
    fn check_offset(
        &mut self,
        structure: u32,
        member: &Member,
        offset: u64,
        before: Option<&Member>,
    ) -> bool {
        let (facts, blamed) = (self.context.facts, Blamed::offset(structure, member));
        let rules = if self.is_relaxed(member) { Rules::Scalar } else { self.root.rules };
        let alignment = self.measures.extent(member.ty, member.matrices).alignment(rules);
        let before = before.and_then(|before| Some((before, self.bounds(before)?)));
        if !offset.is_multiple_of(alignment) {
            let (name, free) =
                (self.clauses.offset(member.ty, rules, offset), before.map_or(0, |(_, [.., free])| free));
            self.report_alignment(name, blamed, offset, alignment, free);
            // A clause that `--compat` silences must hide no other.
            if name != clause::offset_aligned_to_vectors {
                return false;
            }
        }
        let Some((before, [at, end, free])) = before else { return true };
        let (other, better) = (before.index, free.max(at + 1).next_multiple_of(alignment));
        if facts.ty(before.ty).is(TypeFlags::RUNTIME_ARRAY) {
            let says =
                format_args!("has Offset {offset}, after the runtime array at {at} that is member {other}");
            self.report(clause::runtime_array_placed_last, blamed, says);
        } else if offset < end {
            let name = if offset == at { clause::offsets_distinct } else { clause::no_overlap };
            let bytes = format_args!("member {other} at bytes {at} to {}", end - 1);
            self.report_value(
                name,
                blamed,
                format_args!("has Offset {offset}, inside {bytes}"),
                better,
                false,
            );
        } else if offset < free {
            let name = self.clauses.padding(before.ty, self.root.rules, end, offset);
            let bytes = format_args!("the padding of member {other} at bytes {end} to {}", free - 1);
            self.report_value(name, blamed, format_args!("has Offset {offset}, in {bytes}"), better, true);
        }
        offset >= end
    }

    /// Where a member starts, where it ends, and where its padding ends.
    fn bounds(&self, member: &Member) -> Option<[u64; 3]> {
        let (offset, extent) = (member.offset.known()?, self.measures.extent(member.ty, member.matrices));
        let is_padded = self.root.rules != Rules::Scalar
            && self.context.facts.ty(member.ty).is(TypeFlags::STRUCT | TypeFlags::ARRAY | TypeFlags::MATRIX);
        let end = offset + extent.size;
        Some([
            offset,
            end,
            if is_padded { end.next_multiple_of(extent.alignment(self.root.rules)) } else { end },
        ])
    }

    fn check_matrices(&mut self, structure: u32, member: &Member) {
        let (facts, matrices, rules) = (self.context.facts, member.matrices, self.root.rules);
        let blamed = Blamed { decoration: decoration::MatrixStride, ..Blamed::offset(structure, member) };
        let Some(matrix) = matrix_in(facts, member.ty) else { return };
        let (Some(stride), Some(_)) = (matrices.stride, matrices.is_row_major) else {
            let lacks =
                if matrices.stride.is_none() { "no MatrixStride" } else { "neither RowMajor nor ColMajor" };
            let wanted = if matrices.stride.is_none() { "MatrixStride" } else { "ColMajor or RowMajor" };
            self.report(clause::matrix_laid_out, blamed, format_args!("holds a matrix, and has {lacks}"))
                .help(|| format!("decorate the member with {wanted}"));
            return;
        };
        let alignment = self.measures.extent(member.ty, matrices).alignment(rules);
        let size = self.measures.vectors_of(matrix, matrices).map_or(0, |(_, vector)| vector.size);
        self.check_stride(blamed, stride.into(), member.ty, alignment, size);
        let levels = std::iter::successors(Some(member.ty), |&array| facts.ty(array).element());
        for array in levels.take_while(|&ty| !facts.ty(ty).is(TypeFlags::MATRIX)) {
            let key = (array, stride, matrices.is_row_major, rules as usize);
            let mut is_new =
                || self.context.spend(16 * Facts::SORTING).is_some() && self.seen_with_matrices.insert(key);
            if array != member.ty && !is_new() {
                return;
            }
            self.check_array(array, matrices);
        }
    }

    /// `alignment` and `size` are what each element of the type `ty` needs.
    fn check_stride(&mut self, blamed: Blamed, stride: u64, ty: u32, alignment: u64, size: u64) {
        let what = if blamed.decoration == decoration::ArrayStride { "ArrayStride" } else { "MatrixStride" };
        let better = size.max(1).next_multiple_of(alignment);
        if stride == 0 {
            self.report_value(clause::stride_positive, blamed, format_args!("has {what} 0"), better, false);
        } else if stride < size {
            let says = format_args!("has {what} {stride}, but each element takes {size} bytes");
            self.report_value(clause::no_overlap, blamed, says, better, false);
        } else if !stride.is_multiple_of(alignment) {
            let name = self.clauses.stride(ty, self.root.rules, stride);
            self.report_alignment(name, blamed, stride, alignment, size);
        }
    }

    /// `start` is that of the structure.
    fn check_straddle(&mut self, structure: u32, start: u64, vector: &Member, offset: u64) {
        let (first, size) = ((start + offset) % 16, self.measures.extent(vector.ty, vector.matrices).size);
        if first == 0 || first + size <= 16 {
            return;
        }
        let place = match start {
            0 => String::new(),
            _ => format!(" where its structure starts {start} bytes past one"),
        };
        let says = format_args!(
            "is a vector of {size} bytes at Offset {offset}, which crosses a multiple of 16{place}"
        );
        let name = self.clauses.straddle(structure, self.root.rules, start);
        self.report_value(name, Blamed::offset(structure, vector), says, offset + 16 - first, true);
    }

    /// Blames the decoration, or the type if it has none.
    #[cold]
    fn report(
        &mut self,
        name: Native,
        Blamed { ty, member, decoration }: Blamed,
        says: Arguments,
    ) -> Reported<'_> {
        let context = self.context;
        let used = match self.root.class {
            MESSAGE => "used as a message here".to_string(),
            class => format!("used in the {} storage class here", enumerant(context, "StorageClass", class)),
        };
        let record = context.facts.decoration(ty, member, decoration);
        let at =
            record.map(|it| context.module.instruction(it.instruction())).or(context.facts.definition(ty));
        let message = || format!("{} {says}", part_name(context, ty, member));
        self.findings.report(Clauses::in_root(self.root, name), at, message).note(self.root.user, &used)
    }

    /// The same, with a value that would do. `suits_scalar` if the scalar layout would take the present one.
    #[cold]
    fn report_value(
        &mut self,
        name: Native,
        blamed: Blamed,
        says: Arguments,
        better: u64,
        suits_scalar: bool,
    ) {
        let what = enumerant(self.context, "Decoration", blamed.decoration);
        let (flag, feature) = match self.root.class {
            storage_class::Workgroup => {
                ("--workgroup-scalar-block-layout", "workgroupMemoryExplicitLayoutScalarBlockLayout")
            }
            _ => ("--scalar-block-layout", "scalarBlockLayout"),
        };
        self.report(name, blamed, says).help(|| match suits_scalar {
            true => format!("make the {what} {better}, or pass {flag} if your devices have {feature}"),
            false => format!("make the {what} {better}"),
        });
    }

    /// The value that it suggests is at least `least`.
    #[cold]
    fn report_alignment(&mut self, name: Native, blamed: Blamed, bytes: u64, alignment: u64, least: u64) {
        let what = enumerant(self.context, "Decoration", blamed.decoration);
        let better = bytes.max(least).next_multiple_of(alignment);
        let rules = match self.root.rules {
            Rules::Scalar => "scalar",
            Rules::Base => "base",
            Rules::Extended => "extended",
        };
        let needs = format_args!("a multiple of {alignment} under the {rules} alignment rules");
        let ty =
            blamed.member.and_then(|at| self.context.facts.members(blamed.ty)?.get(at as usize).copied());
        let scalar =
            self.measures.extent(ty.unwrap_or(blamed.ty), Matrices::default()).alignment(Rules::Scalar);
        let says = format_args!("has {what} {bytes}, but needs {needs}");
        self.report_value(name, blamed, says, better, bytes.is_multiple_of(scalar));
    }
}
