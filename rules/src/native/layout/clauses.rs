//! Chooses the clause of a layout's fault. The faults that spirv-val misses have clauses of their own.

use std::cell::OnceCell;

use spirule_engine::{Context, Native};
use spirule_spirv::{TypeFlags, op};

use super::measure::{Bytes, Matrices, Measures};
use super::roots::{Root, Rules, relaxes_vectors, roots};
use crate::native::clause;

/// Its tables are by type, and are made at the first fault.
pub(super) struct Clauses<'a> {
    context: &'a Context<'a>,
    measures: &'a Measures<'a>,
    relaxed_alignments: OnceCell<Vec<u64>>,
    first_starts: OnceCell<Vec<u16>>,
}

impl<'a> Clauses<'a> {
    pub fn new(context: &'a Context<'a>, measures: &'a Measures<'a>) -> Self {
        Self { context, measures, relaxed_alignments: OnceCell::new(), first_starts: OnceCell::new() }
    }

    /// spirv-val does not look at shader records, so all their faults have one clause.
    pub fn in_root(root: Root, clause: Native) -> Native {
        if root.is_shader_record() { clause::shader_record_laid_out } else { clause }
    }

    /// For a member of this type whose offset is not aligned.
    pub fn offset(&self, ty: u32, rules: Rules, offset: u64) -> Native {
        match self.context.facts.ty(ty).opcode() {
            _ if self.relaxed_alignment(ty, rules).is_some_and(|it| offset.is_multiple_of(it)) => {
                clause::offset_aligned_to_vectors
            }
            op::TypeSampler => clause::sampler_aligned,
            op::TypeImage => clause::image_aligned,
            op::TypeBufferEXT => clause::buffer_aligned,
            op::TypeAccelerationStructureKHR => clause::acceleration_structure_aligned,
            op::TypeTensorARM => clause::tensor_aligned,
            _ => clause::offset_aligned,
        }
    }

    /// For a stride that is not aligned as this type is.
    pub fn stride(&self, ty: u32, rules: Rules, stride: u64) -> Native {
        match self.relaxed_alignment(ty, rules) {
            Some(alignment) if stride.is_multiple_of(alignment) => clause::stride_aligned_to_vectors,
            _ => clause::stride_aligned_to_element,
        }
    }

    /// For an offset in the padding after a member of this type, which stops at `end`.
    pub fn padding(&self, ty: u32, rules: Rules, end: u64, offset: u64) -> Native {
        match self.relaxed_alignment(ty, rules) {
            _ if self.context.facts.ty(ty).is(TypeFlags::MATRIX) => clause::matrix_padding_empty,
            Some(alignment) if offset >= end.next_multiple_of(alignment) => clause::vector_padding_empty,
            _ => clause::padding_empty,
        }
    }

    /// For a vector that straddles where its structure starts so many bytes past a multiple of 16.
    pub fn straddle(&self, structure: u32, rules: Rules, start: u64) -> Native {
        let is_first =
            |at: usize| self.first_starts.get_or_init(|| self.first_starts())[at] >> start & 1 != 0;
        match rules != Rules::Base || self.context.facts.type_index(structure).is_some_and(is_first) {
            true => clause::no_straddle,
            false => clause::no_later_straddle,
        }
    }

    /// Under the relaxed layout, spirv-val aligns a structure, or an array of them, as if its vectors were scalars.
    fn relaxed_alignment(&self, ty: u32, rules: Rules) -> Option<u64> {
        let structure =
            self.structure_in(ty).filter(|_| rules != Rules::Scalar && relaxes_vectors(self.context))?;
        let alignment = self.relaxed_alignments.get_or_init(|| self.relaxed_alignments())[structure];
        Some(if rules == Rules::Extended { alignment.max(16) } else { alignment })
    }

    /// The place of the type, or of what is under its arrays, if that is a structure.
    fn structure_in(&self, ty: u32) -> Option<usize> {
        let facts = self.context.facts;
        facts.type_index(facts.ty(ty).innermost().filter(|&bottom| facts.ty(bottom).is(TypeFlags::STRUCT))?)
    }

    fn relaxed_alignments(&self) -> Vec<u64> {
        let (facts, mut alignments) = (self.context.facts, Vec::new());
        for id in facts.types().iter().map(|ty| ty.id().unwrap_or(0)) {
            let members = self.measures.members(id).map(|member| {
                let rules =
                    if facts.ty(member.ty).is(TypeFlags::VECTOR) { Rules::Scalar } else { Rules::Base };
                let nested = self.structure_in(member.ty).and_then(|at| alignments.get(at).copied());
                nested.unwrap_or_else(|| self.measures.extent(member.ty, member.matrices).alignment(rules))
            });
            let base = self.measures.extent(id, Matrices::default()).alignment(Rules::Base);
            alignments.push(members.max().unwrap_or(1).min(base));
        }
        alignments
    }

    /// spirv-val looks only at the first element of a runtime array. There, a type has a bit for each offset modulo 16
    /// at which it starts.
    fn first_starts(&self) -> Vec<u16> {
        let facts = self.context.facts;
        let mut starts = vec![0_u16; facts.types().len()];
        let roots = roots(self.context).filter(|root| root.rules == Rules::Base && !root.is_shader_record());
        roots.filter_map(|root| facts.type_index(root.laid_out(facts))).for_each(|at| starts[at] = 1);
        // A type is declared after its parts.
        for (at, ty) in facts.types().iter().enumerate().rev() {
            let (id, own) = (ty.id().unwrap_or(0), starts[at]);
            let members = self.measures.members(id).filter(|member| member.offset != Bytes::Open);
            let members = members.map(|member| (member.ty, member.offset.known().unwrap_or(0)));
            let elements = self.measures.elements(id).take(if ty.count().is_some() { usize::MAX } else { 1 });
            for (part, offset) in members.chain(elements) {
                let Some(part) = facts.type_index(part) else { continue };
                starts[part] |= own.rotate_left((offset % 16) as u32);
            }
        }
        starts
    }
}
