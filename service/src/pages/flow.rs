//! Draws the blocks around a fault of control flow: a column in the module's order, with arcs beside it.

use std::collections::BTreeSet;

use spirule_rules::Diagnostic;
use spirule_spirv::{Disassembler, Facts, op};

const MOST_BLOCKS: usize = 14;
const NAME_LENGTH: usize = 18;
/// The distance from one block's top to the next one's, and the box that each is drawn as.
const PITCH: usize = 56;
const HEIGHT: usize = 30;
const LEFT: usize = 90;
const RIGHT: usize = 250;

pub(super) struct Drawing {
    pub height: usize,
    pub blocks: Vec<Block>,
    pub edges: Vec<Edge>,
    /// The same in words.
    pub description: String,
}

pub(super) struct Block {
    pub name: String,
    pub top: usize,
    /// `faulty`, `involved` or nothing.
    pub class: &'static str,
}

pub(super) struct Edge {
    pub path: String,
    /// `branch`, `merge` or `continue`.
    pub class: &'static str,
}

impl Drawing {
    /// `None` where the fault is not one of control flow.
    pub fn new(facts: &Facts, disassembler: &Disassembler, diagnostic: &Diagnostic) -> Option<Self> {
        let module = facts.module();
        let at = diagnostic
            .instruction
            .as_ref()
            .map(|place| place.index)
            .filter(|&at| at < module.instruction_count())?;
        let flows =
            [op::Label, op::Branch, op::BranchConditional, op::Switch, op::LoopMerge, op::SelectionMerge];
        if !flows.contains(&module.instruction(at).opcode())
            && !diagnostic.citation.section.contains("Structured")
        {
            return None;
        }
        let faulty = facts.block_of(at)?;
        let noted = diagnostic
            .notes
            .iter()
            .filter(|note| note.module.is_none())
            .filter_map(|note| facts.block_of(note.instruction.index));
        let involved: BTreeSet<_> = noted.chain([faulty]).collect();
        let chosen = neighborhood(facts, faulty, &involved);
        let name = |block: u32| disassembler.id(module, facts.blocks()[block as usize].label);
        let (mut edges, mut sentences) = (Vec::new(), Vec::new());
        for (row, &block) in chosen.iter().enumerate() {
            for (target, class) in exits(facts, block) {
                let Ok(to) = chosen.binary_search(&target) else { continue };
                edges.push(Edge { path: path(row, to, class), class });
                sentences.push(format!("{class} from {} to {}", name(block), name(target)));
            }
        }
        let blocks = chosen.iter().enumerate().map(|(row, &block)| Block {
            name: name(block).chars().take(NAME_LENGTH).collect(),
            top: top(row),
            class: if block == faulty {
                "faulty"
            } else if involved.contains(&block) {
                "involved"
            } else {
                ""
            },
        });
        let description = format!("The blocks around {}: {}", name(faulty), sentences.join("; "));
        Some(Self {
            height: top(chosen.len() - 1) + HEIGHT + 8,
            blocks: blocks.collect(),
            edges,
            description,
        })
    }
}

/// The blocks nearest to the involved ones, in the module's order.
fn neighborhood(facts: &Facts, faulty: u32, involved: &BTreeSet<u32>) -> Vec<u32> {
    let mut chosen = vec![faulty];
    chosen.extend(involved.iter().filter(|&&block| block != faulty).take(MOST_BLOCKS - 1));
    let mut next = 0;
    while let Some(&block) = chosen.get(next) {
        let predecessors = facts.control_flow().predecessors.edges(block).iter().copied();
        for near in exits(facts, block).into_iter().map(|(target, _)| target).chain(predecessors) {
            if chosen.len() < MOST_BLOCKS && !chosen.contains(&near) {
                chosen.push(near);
            }
        }
        next += 1;
    }
    chosen.sort_unstable();
    chosen
}

/// Where a block branches to, and the merge block and continue target that it declares.
fn exits(facts: &Facts, block: u32) -> BTreeSet<(u32, &'static str)> {
    let branches = facts.control_flow().successors.edges(block).iter().map(|&target| (target, "branch"));
    let merge = facts.module().instruction(facts.terminator(block).index().saturating_sub(1));
    let declares = matches!(merge.opcode(), op::LoopMerge | op::SelectionMerge);
    let declared = merge.used_ids().zip(["merge", "continue"]).filter(|_| declares);
    branches
        .chain(declared.filter_map(|(label, class)| Some((facts.block_with_label(label)?, class))))
        .collect()
}

fn top(row: usize) -> usize {
    8 + row * PITCH
}

/// Branches run down the middle or on the right; declarations run on the left.
fn path(from: usize, to: usize, class: &str) -> String {
    if class == "branch" && to == from + 1 {
        return format!("M{} {}V{}", LEFT.midpoint(RIGHT), top(from) + HEIGHT, top(to));
    }
    let reach = (24 + 16 * from.abs_diff(to)).min(110) as isize;
    let (side, bend) = if class == "branch" { (RIGHT as isize, reach) } else { (LEFT as isize, -reach) };
    let (start, end) = (top(from) + HEIGHT * 2 / 3, top(to) + HEIGHT / 3);
    format!("M{side} {start}C{0} {start} {0} {end} {side} {end}", side + bend)
}
