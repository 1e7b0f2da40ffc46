//! Buffers and push constants: the job's, or seeded ones together with all that their pointers lead to.

use std::collections::{BTreeMap, HashMap, VecDeque};

use super::memory::{Memory, Output};
use super::refusal::{Refusal, wrong};
use super::seed::{Numbers, Pointer};
use crate::job::{Field, Job};
use crate::place::Place;
use crate::reflect::Block;
use crate::task::{Address, Data};
use crate::values::Scalar;

/// How many buffers the seeded pointers of one type and depth share.
const TARGETS: usize = 8;
/// How many of the types that one buffer is viewed as have a say in its seeding.
const VIEWS: usize = 8;
/// A seeded list or tree ends in null pointers after this many nodes.
const NODES: usize = 4;
/// And any chain of pointers after this many.
const LINKS: usize = 16;

/// The index of each buffer that has a name. The job's buffers come first in a task.
fn named(job: &Job) -> HashMap<&String, usize> {
    job.buffers
        .iter()
        .flatten()
        .enumerate()
        .filter_map(|(index, buffer)| Some((buffer.name.as_ref()?, index)))
        .collect()
}

fn addresses(named: &HashMap<&String, usize>, fields: &[Field]) -> Vec<Address> {
    let address = |field: &Field| {
        let buffer = *named.get(field.address_of.as_ref()?)?;
        Some(Address { at: field.at as usize, buffer, offset: field.offset.into() })
    };
    fields.iter().filter_map(address).collect()
}

/// A pointer in a seeded buffer, or with no `holder`, in the push constants.
struct Loose {
    holder: Option<usize>,
    pointer: Pointer,
    /// The types that the pointers on the way to it point to.
    way: Vec<Option<u32>>,
}

impl Memory<'_> {
    /// Call it before any other buffer is made.
    pub fn given_buffers(&mut self) -> Result<(), Refusal> {
        let named = named(self.job);
        for buffer in self.job.buffers.iter().flatten() {
            self.reserve(buffer.size())?;
            let data = Data { bytes: buffer.bytes()?.into(), addresses: addresses(&named, &buffer.fields) };
            let (index, place, expected) = (self.add_buffer(data), buffer.place(), buffer.expected()?);
            let (scalar, tolerance) = (buffer.scalar, buffer.tolerance);
            self.outputs.buffers.push(Output { index, place, scalar, expected, tolerance });
        }
        Ok(())
    }

    /// The job's push constants, padded with zeros to the size of the stages' blocks.
    pub fn push_constants(&mut self, blocks: &[Block], runs: bool) -> Result<Data, Refusal> {
        let given = self.job.push_constants.as_ref();
        let needed = blocks.iter().map(|block| block.layout().bytes).max().unwrap_or(0);
        let size = self.reserve(needed.max(given.map_or(0, |it| it.size())))?.next_multiple_of(4);
        match given {
            Some(given) if runs => {
                let mut bytes = given.bytes()?;
                bytes.resize(size, 0);
                Ok(Data { bytes: bytes.into(), addresses: addresses(&named(self.job), &given.fields) })
            }
            None if runs && size > 0 && self.job.buffers.is_none() => {
                let numbers = self.numbers((u32::MAX, 0), 0);
                self.seeded(size, blocks, numbers)
            }
            _ => Ok(vec![0; size].into()),
        }
    }

    pub fn seeded_buffer(&mut self, place: Place, blocks: &[Block]) -> Result<usize, Refusal> {
        let Some(largest) = blocks.iter().map(Block::layout).max_by_key(|layout| layout.bytes) else {
            return wrong(format!("the module has no buffer at {place}"));
        };
        // Robust access may cut a buffer down to whole words.
        let size = self.reserve(largest.bytes.max(1))?.next_multiple_of(largest.scalar.size().max(4));
        let numbers = self.numbers_for(&place);
        let data = self.seeded(size, blocks, numbers)?;
        Ok(self.add_shown(data, place, largest.scalar))
    }

    fn add_shown(&mut self, data: Data, place: Place, scalar: Scalar) -> usize {
        let (index, (expected, tolerance)) = (self.add_buffer(data), Default::default());
        self.outputs.buffers.push(Output { index, place, scalar, expected, tolerance });
        index
    }

    /// Where the blocks overlap, the largest decides the types.
    fn seeded(&mut self, size: usize, blocks: &[Block], mut numbers: Numbers) -> Result<Data, Refusal> {
        let (mut data, mut blocks) = (Data::from(vec![0; size]), Vec::from_iter(blocks));
        blocks.sort_by_key(|block| block.layout().bytes);
        for block in &blocks[blocks.len().saturating_sub(VIEWS)..] {
            let pointers = numbers.fill(&mut data.bytes, block, 1, 0, self.frame.is_some());
            data.addresses.extend(self.point(block, pointers, &mut numbers)?);
        }
        Ok(data)
    }

    /// Makes a seeded buffer for each pointer, and for the pointers in those in turn. Returns the first ones' addresses.
    fn point(
        &mut self,
        types: &Block,
        pointers: Vec<Pointer>,
        numbers: &mut Numbers,
    ) -> Result<Vec<Address>, Refusal> {
        let mut loose: VecDeque<_> =
            pointers.into_iter().map(|pointer| Loose { holder: None, pointer, way: Vec::new() }).collect();
        // Buffers are shared only at one depth, so no pointers form a circle.
        let (mut made, mut first) = (BTreeMap::<_, VecDeque<usize>>::new(), Vec::new());
        while let Some(Loose { holder, pointer: Pointer { at, to, stride }, way }) = loose.pop_front() {
            if way.len() == LINKS || way.iter().filter(|&&earlier| earlier == to).count() == NODES {
                continue;
            }
            let targets = made.entry((way.len(), to, stride)).or_default();
            if targets.len() < TARGETS {
                let (block, count, stride) = types.target(to, stride);
                let size = self.reserve(stride.saturating_mul(count).max(1))?.next_multiple_of(8);
                let mut bytes = vec![0; size];
                let inner = numbers.fill(&mut bytes, &block, count, stride, self.frame.is_some());
                let place = Place::named(Some(format!("seeded-{}", self.buffers.len())));
                let index = self.add_shown(bytes.into(), place, block.layout().scalar);
                let way = [&way[..], &[to]].concat();
                loose.extend(inner.into_iter().map(|pointer| Loose {
                    holder: Some(index),
                    pointer,
                    way: way.clone(),
                }));
                targets.push_front(index);
            } else {
                targets.rotate_right(1);
            }
            let addresses = holder.map_or(&mut first, |holder| &mut self.buffers[holder].addresses);
            addresses.push(Address { at, buffer: targets[0], offset: 0 });
        }
        Ok(first)
    }
}
