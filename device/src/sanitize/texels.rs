//! Guards the integer coordinates, levels and samples of images, against the sizes that the device reports.

use spirule_spirv::operands::*;
use spirule_spirv::{Instruction, capability, dim, image_operands, op};

use super::faults::Fault;
use super::guards::Guards;
use crate::task::Shape;

/// `words` are the instruction's. One that names no texel by integers is left alone.
pub(super) fn guard(g: &mut Guards, instruction: Instruction, words: &mut [u32]) -> Option<()> {
    let (facts, is_pointer) = (g.builder.facts, instruction.opcode() == op::ImageTexelPointer);
    // The coordinate follows the image. A texel pointer has its sample where the others have their mask.
    let (image_at, mask_at) = match instruction.opcode() {
        op::ImageRead | op::ImageSparseRead | op::ImageFetch | op::ImageSparseFetch => (3, 5),
        op::ImageTexelPointer => (3, 5),
        op::ImageWrite => (1, 4),
        _ => return None,
    };
    let mask = words.get(mask_at).copied().filter(|_| !is_pointer).unwrap_or(0);
    let operand =
        |bit: u32| (mask & bit != 0).then(|| mask_at + 1 + (mask & (bit - 1)).count_ones() as usize);
    let mut image = words[image_at];
    let ty =
        facts.definition(if is_pointer { facts.ty(image).pointee()? } else { facts.type_of(image)? })?;
    let shape = Shape {
        dim: ty.word(OpTypeImage::Dim),
        is_arrayed: ty.word(OpTypeImage::Arrayed) == 1,
        is_multisampled: ty.word(OpTypeImage::MS) == 1,
    };
    // An input attachment is read at the fragment's own place.
    if shape.dim >= dim::SubpassData {
        return None;
    }
    g.builder.require(capability::ImageQuery);
    if is_pointer {
        image = g.builder.value(op::Load, ty.result_id(), &[image]);
        g.builder.inherit_non_uniform(image, &[words[image_at], instruction.result_id()]);
    }

    let sample = if is_pointer { Some(mask_at) } else { operand(image_operands::Sample) };
    if let Some(at) = sample.filter(|_| shape.is_multisampled) {
        let samples = g.builder.word(op::ImageQuerySamples, &[image]);
        g.index(&mut words[at], samples, |_| Fault::Sample);
    }
    let has_levels = ty.word(OpTypeImage::Sampled) == 1 && !shape.is_multisampled && !shape.is_texel_buffer();
    let level = match operand(image_operands::Lod).filter(|_| has_levels) {
        Some(at) => {
            let levels = g.builder.word(op::ImageQueryLevels, &[image]);
            g.index(&mut words[at], levels, |_| Fault::Level);
            Some(g.builder.words(facts.type_of(instruction.word(at))?, words[at])[0])
        }
        None => has_levels.then(|| g.builder.u32(0)),
    };
    let sizes = sizes(g, image, shape, level);
    let offset = operand(image_operands::ConstOffset).or(operand(image_operands::Offset)).map(|at| words[at]);
    coordinate(g, &mut words[image_at + 1], offset, &sizes)
}

/// The end of each coordinate's range. The faces of a cube count as layers.
fn sizes(g: &mut Guards, image: u32, shape: Shape, level: Option<u32>) -> Vec<u32> {
    let (b, count) = (&mut g.builder, (shape.axes() + usize::from(shape.is_arrayed)) as u32);
    let ty = if count > 1 { b.vector_type(count) } else { b.u32_type() };
    let all = match level {
        Some(level) => b.value(op::ImageQuerySizeLod, ty, &[image, level]),
        None => b.value(op::ImageQuerySize, ty, &[image]),
    };
    let mut sizes: Vec<_> = (0..count)
        .map(|axis| if count > 1 { b.word(op::CompositeExtract, &[all, axis]) } else { all })
        .collect();
    if shape.dim == dim::Cube {
        let cubes = sizes.split_off(2).pop().unwrap_or_else(|| b.u32(1));
        sizes.push(b.with(op::IMul, cubes, shape.faces()));
    }
    sizes
}

fn coordinate(g: &mut Guards, coordinate: &mut u32, offset: Option<u32>, sizes: &[u32]) -> Option<()> {
    let lanes = g.lanes(*coordinate).filter(|lanes| lanes.len() >= sizes.len() && sizes.len() <= 3)?;
    let offsets = offset.and_then(|offset| g.lanes(offset)).unwrap_or_default();
    let (mut bad, mut texel) = (g.builder.truth(false), Vec::new());
    for (axis, &size) in sizes.iter().enumerate() {
        let mut at = g.words(lanes[axis])[0];
        if let Some(&offset) = offsets.get(axis) {
            let offset = g.words(offset)[0];
            at = g.builder.word(op::IAdd, &[at, offset]);
        }
        // Read as unsigned, a negative coordinate is past any size.
        let past = g.builder.test(op::UGreaterThanEqual, at, size);
        bad = g.builder.test(op::LogicalOr, bad, past);
        texel.push(at);
    }
    g.report(Fault::Texel(sizes.len()), bad, &[&texel, sizes].concat());
    g.each_lane(coordinate, |g, _, lane| g.unless(bad, lane, 0))
}
