//! What the targets that take binaries share.

use spirule_spirv::concatenated;

const HEADER_WORDS: usize = 5;
/// The word that holds the id bound.
const BOUND: usize = 3;
/// The byte at which the header's generator word starts. No rule reads it, so it picks the selection.
pub const GENERATOR: usize = 8;

/// Changes one of the modules that lie one after another in `data`, and gives the new size.
///
/// Most changes to bytes break the framing and stop at the reader, so three in four change whole words or instructions.
pub fn mutate(data: &mut [u8], size: usize, most: usize, seed: u32) -> usize {
    let mut state = u64::from(seed);
    let mut below = |bound: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 33) as usize % bound
    };
    let mut modules: Vec<_> = concatenated(&data[..size]).into_iter().map(<[u8]>::to_vec).collect();
    let chosen = below(modules.len());
    let mut words: Vec<_> =
        modules[chosen].as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
    let at = |start: usize| Some(start..start + (*words.get(start)? >> 16) as usize);
    let instructions: Vec<_> = std::iter::successors(at(HEADER_WORDS), |last| at(last.end))
        .take_while(|range| !range.is_empty() && range.end <= words.len())
        .collect();
    if instructions.is_empty() || below(4) == 0 {
        return libfuzzer_sys::fuzzer_mutate(data, size, most);
    }
    let [one, other] = [(); 2].map(|()| instructions[below(instructions.len())].clone());
    let operand = one.end - 1 - below(one.len().max(2) - 1);
    match below(7) {
        0 => drop(words.drain(one)),
        1 => drop(words.splice(other.start..other.start, words[one].to_vec())),
        2 if one.start < other.start => words[one.start..other.end].rotate_left(one.len()),
        3 => {
            words[one.start] =
                words[one.start] & !0xffff | ((words[other.start] & 0xffff) + below(3) as u32) & 0xffff
        }
        4 => words[operand] = words[other.start + below(other.len())],
        _ => words[operand] = below(words[BOUND].clamp(1, 500) as usize) as u32,
    }
    modules[chosen] = words.into_iter().flat_map(u32::to_le_bytes).collect();
    let bytes: Vec<_> = modules.into_iter().flatten().take(most).collect();
    data[..bytes.len()].copy_from_slice(&bytes);
    bytes.len()
}
