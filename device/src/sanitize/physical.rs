//! Arithmetic on physical pointers, in pairs of words: the device need not have 64-bit integers.

use spirule_spirv::operands::*;
use spirule_spirv::{Facts, Instruction, Traits, TypeFlags, decoration, op};

use super::accesses::Sizes;
use super::builder::Builder;

/// A pointer is followed back through at most this many access chains.
const MOST_CHAINS: usize = 16;

/// How a pointer is made. Only its access chains say how a matrix is laid out, so no cast may replace them.
pub(super) struct Path<'f> {
    root: u32,
    /// From the root on, each with the word of its base.
    chains: Vec<(Instruction<'f>, usize)>,
}

fn leads_to_matrices(facts: &Facts, pointer: u32) -> bool {
    let pointee = facts.ty(pointer).pointee().map(|ty| facts.ty(ty).innermost().unwrap_or(ty));
    pointee.is_some_and(|ty| facts.ty(ty).is(TypeFlags::MATRIX))
}

fn split(b: &mut Builder, pointer: u32) -> [u32; 2] {
    let pair = b.vector_type(2);
    let pair = b.value(op::Bitcast, pair, &[pointer]);
    [0, 1].map(|half| b.word(op::CompositeExtract, &[pair, half]))
}

pub(super) fn subtract(b: &mut Builder, left: [u32; 2], right: [u32; 2]) -> [u32; 2] {
    let [low, high] = [0, 1].map(|half| b.word(op::ISub, &[left[half], right[half]]));
    let (borrows, lowered) = (b.test(op::ULessThan, left[0], right[0]), b.with(op::ISub, high, 1));
    [low, b.word(op::Select, &[borrows, lowered, high])]
}

/// Adds `index` times `stride`. Where that does not fit in a word, the result is only known to be far away.
fn advance(b: &mut Builder, [low, high]: [u32; 2], index: u32, stride: u32) -> [u32; 2] {
    let (step, most) = (b.with(op::IMul, index, stride), b.u32(u32::MAX / stride.max(1)));
    let (sum, is_far) = (b.word(op::IAdd, &[low, step]), b.test(op::UGreaterThan, index, most));
    let (carries, raised) = (b.test(op::ULessThan, sum, low), b.with(op::IAdd, high, 1));
    let (high, far) = (b.word(op::Select, &[carries, raised, high]), b.u32(u32::MAX >> 1));
    [sum, b.word(op::Select, &[is_far, far, high])]
}

impl<'f> Path<'f> {
    /// There is none if the root points to a matrix, since such a pointer may not be cast.
    pub fn to(facts: &Facts<'f>, pointer: u32) -> Option<Self> {
        let (mut root, mut chains) = (pointer, Vec::new());
        let derives = |it: &Instruction| it.is(Traits::ACCESS_CHAIN) || it.opcode() == op::CopyObject;
        while let Some(made) = facts.definition(root).filter(|it| chains.len() < MOST_CHAINS && derives(it)) {
            let base =
                if made.is(Traits::UNTYPED) { OpUntypedAccessChainKHR::Base } else { OpAccessChain::Base };
            chains.push((made, base));
            root = made.word(base);
        }
        chains.reverse();
        (!leads_to_matrices(facts, root)).then_some(Self { root, chains })
    }

    /// A cast gives it, unless it leads to matrices or into one. Then it is worked out from the layout.
    pub fn address(&self, b: &mut Builder, sizes: &Sizes) -> Option<[u32; 2]> {
        let facts = b.facts;
        let may_hold_matrices = |&(chain, base): &(Instruction, usize)| {
            facts.ty(chain.word(base)).pointee().is_some_and(|ty| facts.ty(ty).contains(TypeFlags::MATRIX))
        };
        let is_plain = |(chain, _): &(Instruction, usize)| {
            matches!(chain.opcode(), op::AccessChain | op::InBoundsAccessChain | op::CopyObject)
        };
        let end = self.chains.last().map_or(self.root, |(chain, _)| chain.result_id());
        let plain = &self.chains[self.chains.iter().rposition(|it| !is_plain(it)).map_or(0, |at| at + 1)..];
        let Some((first, base)) = plain.first().filter(|it| may_hold_matrices(it)) else {
            return (!leads_to_matrices(facts, end)).then(|| split(b, end));
        };
        let start = Some(first.word(*base)).filter(|&it| !leads_to_matrices(facts, it))?;
        let (mut address, mut ty) = (split(b, start), facts.ty(start).pointee()?);
        // Of the member that holds the matrices, and then the bytes between the components of one column.
        let (mut matrix_stride, mut is_row_major, mut in_column) = (0, false, None);
        for &index in plain.iter().flat_map(|(chain, _)| &chain.words()[OpAccessChain::Indexes..]) {
            let (count, stride) = if let Some(members) = facts.members(ty) {
                let member = facts.constant_value(index)? as u32;
                let value = |by| facts.decoration_value(ty, Some(member), by);
                let offset = value(decoration::Offset)?;
                matrix_stride = value(decoration::MatrixStride).unwrap_or(0);
                is_row_major = facts.decoration(ty, Some(member), decoration::RowMajor).is_some();
                ty = *members.get(member as usize)?;
                (b.u32(1), offset)
            } else {
                let stride = match facts.ty(ty).is(TypeFlags::MATRIX) {
                    true if is_row_major => {
                        in_column = Some(matrix_stride);
                        sizes.of(ty)?.finest as u32
                    }
                    true => matrix_stride,
                    false => in_column.or(sizes.stride(ty).map(|stride| stride as u32))?,
                };
                ty = facts.ty(ty).element()?;
                (b.words(facts.type_of(index)?, index)[0], stride)
            };
            address = advance(b, address, count, stride);
        }
        Some(address)
    }

    /// The pointer, made again from a root that lies `way` bytes lower.
    pub fn moved(&self, b: &mut Builder, way: [u32; 2]) -> Option<u32> {
        let (address, pair) = (split(b, self.root), b.vector_type(2));
        let address = subtract(b, address, way);
        let address = b.value(op::CompositeConstruct, pair, &address);
        let root = b.value(op::Bitcast, b.facts.type_of(self.root)?, &[address]);
        Some(self.chains.iter().fold(root, |pointer, &(chain, base)| {
            let mut words = chain.words().to_vec();
            words[base] = pointer;
            b.value(chain.opcode(), words[ResultType], &words[OpAccessChain::Base..])
        }))
    }
}
