//! Made-up inputs, which depend only on the job's seed and on where they go.

use crate::reflect::{Block, Matrices, Parts};
use crate::texels::{Class, Format};
use crate::values::Scalar;

/// The largest integer that a seed gives. Seeded images and arrays of descriptors are longer than this.
pub(super) const LARGEST: u32 = 16;
/// Past this many parts, a seeded buffer holds zeros.
const MAX_PARTS: usize = 1 << 18;

pub(super) struct Numbers(u64);

/// A pointer that lies in seeded memory, and needs a buffer to point to.
pub(super) struct Pointer {
    pub at: usize,
    pub to: Option<u32>,
    pub stride: Option<u64>,
}

/// `count` values of a type, from `at` on.
#[derive(Clone, Copy)]
struct Run {
    ty: u32,
    at: u64,
    count: u64,
    stride: u64,
    matrices: Matrices,
}

impl Numbers {
    pub fn new(seed: u64, (set, binding): (u32, u32), element: u32) -> Self {
        Self(seed ^ u64::from(set) << 48 ^ u64::from(binding) << 32 ^ u64::from(element) << 16)
    }

    /// From 1 to 16: safe as a divisor and a shift, and summed exactly in any order.
    fn small(&mut self) -> u64 {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 60) + 1
    }

    pub fn next(&mut self, scalar: Scalar) -> u64 {
        if scalar.is_float() { scalar.float_bits(self.small() as f64 / 4.0) } else { self.small() }
    }

    /// Texels with floats between 0 and 1, as in most pictures.
    pub fn texels(&mut self, format: Format, size: usize) -> Vec<u8> {
        let (scalar, mut bytes) = (format.scalar(), Vec::with_capacity(size));
        for _ in 0..(size / scalar.size()).min(MAX_PARTS) {
            let bits = match format.class() {
                Class::Normalized => format.full() * self.small() / u64::from(LARGEST),
                _ if scalar.is_float() => scalar.float_bits(self.small() as f64 / f64::from(LARGEST)),
                _ => self.small(),
            };
            scalar.write(bits, &mut bytes);
        }
        bytes.resize(size, 0);
        bytes
    }

    /// Gives each number in `count` blocks a value of its own type, and returns the pointers among them.
    ///
    /// `in_draw` makes each matrix the identity, so that a transformed triangle stays in view.
    pub fn fill(
        &mut self,
        bytes: &mut [u8],
        block: &Block,
        count: u64,
        stride: u64,
        in_draw: bool,
    ) -> Vec<Pointer> {
        let mut put = |at: u64, scalar: Scalar, bits: u64| {
            let room = bytes.get_mut(at as usize..)?.get_mut(..scalar.size())?;
            room.copy_from_slice(&bits.to_le_bytes()[..scalar.size()]);
            Some(())
        };
        let mut pending = vec![Run { ty: block.ty, at: 0, count, stride, matrices: Matrices::default() }];
        let (mut pointers, mut parts) = (Vec::new(), 0);
        while let Some(run) = pending.pop().filter(|_| parts < MAX_PARTS) {
            let (layout, at) = (block.layout_of(run.ty), run.at);
            if run.count > 1 {
                pending.push(Run { at: at.saturating_add(run.stride), count: run.count - 1, ..run });
            }
            parts += 1;
            match layout.parts {
                Parts::Number => drop(put(at, layout.scalar, self.next(layout.scalar))),
                Parts::Pointer { to, stride } => {
                    pointers.extend(put(at, Scalar::U64, 0).map(|()| Pointer {
                        at: at as usize,
                        to,
                        stride,
                    }));
                }
                Parts::Repeated { of, count, stride } => pending.push(Run { ty: of, count, stride, ..run }),
                Parts::Matrix { columns, rows } => {
                    let (lines, length) =
                        if run.matrices.is_row_major { (rows, columns) } else { (columns, rows) };
                    for (line, along) in
                        (0..lines).flat_map(|line| (0..length).map(move |along| (line, along)))
                    {
                        let identity = layout.scalar.float_bits(if line == along { 1.0 } else { 0.0 });
                        let bits = if in_draw { identity } else { self.next(layout.scalar) };
                        let offset = line * run.matrices.stride + along * layout.scalar.size() as u64;
                        put(at.saturating_add(offset), layout.scalar, bits);
                    }
                }
                Parts::Members(ref members) => {
                    parts += members.len();
                    pending.extend(members.iter().rev().filter(|member| !member.is_counter).map(|member| {
                        Run {
                            ty: member.ty,
                            at: at.saturating_add(member.offset),
                            count: 1,
                            stride: 0,
                            matrices: member.matrices,
                        }
                    }));
                }
            }
        }
        pointers
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_depend_on_seed_and_place_alone() {
        let format = Format::named("rgba8").unwrap();
        let bytes = |seed, binding, element| Numbers::new(seed, (0, binding), element).texels(format, 32);
        assert_eq!(bytes(1, 0, 0), bytes(1, 0, 0));
        for other in [bytes(2, 0, 0), bytes(1, 1, 0), bytes(1, 0, 1)] {
            assert_ne!(bytes(1, 0, 0), other);
        }
    }
}
