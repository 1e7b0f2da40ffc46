//! Structured control flow.
//!
//! The spec defines each construct as a set of blocks, and nested sets take quadratic time. Here one walk down the
//! structural dominator tree gives each block its innermost construct, and each branch is then judged in constant time.

mod constructs;
mod search;
mod switches;

use std::mem::take;

use spirule_engine::{Context, Findings, Native};
use spirule_spirv::operands::*;
use spirule_spirv::{Dominators, Graph, capability, op};

use self::search::Search;
use super::{NONE, block_name, label, merge_instruction};
use crate::native::clause;

/// What the module declares about a block. Each number is a block, or `NONE`.
#[derive(Clone, Copy)]
struct Roles {
    /// For a header.
    merge: u32,
    /// For a loop header.
    continue_target: u32,
    back_edge_block: u32,
    /// The `OpSwitch` block that has this as a target.
    case_of: u32,
}

impl Roles {
    const PLAIN: Self = Self { merge: NONE, continue_target: NONE, back_edge_block: NONE, case_of: NONE };
}

/// The headers whose merge block and whose continue target a block is, or `NONE`.
#[derive(Clone, Copy)]
struct Headers {
    merge_of: u32,
    continues: u32,
}

struct Structure<'a> {
    context: &'a Context<'a>,
    branches: &'a Graph,
    dominators: Dominators,
    roles: Vec<Roles>,
    /// The branches, and an edge from each header to its merge block and its continue target.
    edges: Graph,
    headers: Vec<Headers>,
}

pub(super) fn check(context: &Context, findings: &mut Findings) {
    let facts = context.facts;
    let branches = |block| matches!(facts.terminator(block).opcode(), op::Branch..=op::Switch);
    if !facts.has_capability(capability::Shader) || !(0..facts.blocks().len() as u32).any(branches) {
        return;
    }
    let mut structure = Structure::new(context);
    let mut search = Search::new(facts.blocks().len());
    let mut is_announced = vec![false; facts.blocks().len()];
    // Constructs mean nothing in a function whose declarations are wrong.
    let is_sound: Vec<bool> = facts
        .functions()
        .iter()
        .map(|function| {
            search.run(&structure, function.blocks.clone());
            structure.check_selections(findings, &search.postorder, &mut is_announced)
                & structure.check_back_edges(findings, &search.back_edges)
                & (function.blocks.clone().filter(|&block| !structure.check_header(findings, block)).count()
                    == 0)
        })
        .collect();
    // The constructs take the most memory, and need none of these.
    drop((search, is_announced, take(&mut structure.edges), take(&mut structure.headers)));
    constructs::check(&structure, findings, &is_sound);
}

/// A header's merge block and its continue target, each if it is a block of the same function.
#[inline]
fn declared_targets(context: &Context, header: u32) -> [u32; 2] {
    let (facts, blocks) = (context.facts, context.facts.blocks());
    let is_local = |&block: &u32| blocks[block as usize].function == blocks[header as usize].function;
    let local = |id| facts.block_with_label(id).filter(is_local).unwrap_or(NONE);
    match merge_instruction(context, header).map(|it| (local(it.word(OpSelectionMerge::MergeBlock)), it)) {
        None | Some((NONE, _)) => [NONE; 2],
        Some((merge, it)) => [
            merge,
            if it.opcode() == op::LoopMerge { local(it.word(OpLoopMerge::ContinueTarget)) } else { NONE },
        ],
    }
}

impl<'a> Structure<'a> {
    fn new(context: &'a Context<'a>) -> Self {
        let (facts, branches) = (context.facts, &context.facts.control_flow().successors);
        let blocks = 0..facts.blocks().len() as u32;
        let mut edges = Graph::with_capacity(blocks.len());
        for from in blocks.clone() {
            let declared = declared_targets(context, from).into_iter().filter(|&to| to != NONE);
            edges.push(declared.chain(branches.edges(from).iter().copied()));
        }
        // Before the roles, so that its scratch tables are gone by then.
        let entries = facts.functions().iter().filter_map(|function| function.blocks.clone().next());
        let dominators = Dominators::new(&edges, &edges.reversed(), entries);
        let mut roles = vec![Roles::PLAIN; blocks.len()];
        let mut headers = vec![Headers { merge_of: NONE, continues: NONE }; blocks.len()];
        for from in blocks {
            let [merge, target] = declared_targets(context, from);
            (roles[from as usize].merge, roles[from as usize].continue_target) = (merge, target);
            headers.get_mut(merge as usize).into_iter().for_each(|merge| merge.merge_of = from);
            headers.get_mut(target as usize).into_iter().for_each(|target| target.continues = from);
            if facts.terminator(from).opcode() == op::Switch {
                let cases = branches.edges(from).iter().filter(|&&to| to != merge);
                cases.for_each(|&to| roles[to as usize].case_of = from);
            }
        }
        Self { context, branches, dominators, roles, edges, headers }
    }

    fn roles(&self, block: u32) -> &Roles {
        &self.roles[block as usize]
    }

    fn name(&self, block: u32) -> String {
        block_name(self.context, block)
    }

    /// Reports a branch. Gives `false`, as the checks do that call it.
    #[cold]
    fn report_branch(
        &self,
        findings: &mut Findings,
        name: Native,
        [from, to]: [u32; 2],
        says: impl FnOnce() -> String,
    ) -> bool {
        let message = || format!("the branch from {} to {} {}", self.name(from), self.name(to), says());
        findings
            .report(name, self.context.facts.terminator(from), message)
            .operand(label(self.context, to).result_id());
        false
    }

    /// A branch that has a choice needs a merge instruction, unless a target was announced by an earlier block.
    fn check_selections(
        &self,
        findings: &mut Findings,
        postorder: &[u32],
        is_announced: &mut [bool],
    ) -> bool {
        let mut is_sound = true;
        for &block in postorder.iter().rev().filter(|&&block| self.dominators.is_reachable(block)) {
            let (roles, branch) = (self.roles(block), self.context.facts.terminator(block));
            [roles.merge, roles.continue_target]
                .into_iter()
                .filter(|&to| to != NONE)
                .for_each(|to| is_announced[to as usize] = true);
            if !matches!(branch.opcode(), op::BranchConditional | op::Switch) {
                continue;
            }
            let targets = self.branches.edges(block);
            let is_declared = |&to: &u32| {
                self.headers[to as usize].merge_of != NONE || self.headers[to as usize].continues != NONE
            };
            if merge_instruction(self.context, block).is_none_or(|merge| merge.opcode() != op::SelectionMerge)
            {
                let message = || format!("{} has no OpSelectionMerge before it", branch.name());
                if branch.opcode() == op::Switch {
                    findings.report(clause::switch_structured, branch, message);
                    is_sound = false;
                } else if targets.len() == 2 && !targets.iter().any(|&to| is_announced[to as usize]) {
                    findings.report(clause::selection_structured, branch, || {
                        message() + ", and neither label leaves a construct"
                    });
                    is_sound = false;
                } else if targets.len() == 2 && !targets.iter().any(is_declared) {
                    findings.report(clause::selection_declared, branch, || {
                        message() + ", and neither label is a merge block or a continue target"
                    });
                }
            }
            targets.iter().for_each(|&to| is_announced[to as usize] = true);
        }
        is_sound
    }

    fn check_back_edges(&mut self, findings: &mut Findings, back_edges: &[[u32; 2]]) -> bool {
        let mut is_sound = true;
        for &[from, header] in back_edges {
            let other = std::mem::replace(&mut self.roles[header as usize].back_edge_block, from);
            if merge_instruction(self.context, header).is_none_or(|merge| merge.opcode() != op::LoopMerge) {
                is_sound = self.report_branch(findings, clause::loop_structured, [from, header], || {
                    "is a back edge, but its target has no OpLoopMerge".into()
                });
            } else if other != NONE && other != from && self.dominators.is_reachable(header) {
                let says = || {
                    format!(
                        "is a second back edge to that loop header, after the one from {}",
                        self.name(other)
                    )
                };
                is_sound = self.report_branch(findings, clause::one_back_edge, [from, header], says);
            }
        }
        is_sound
    }

    fn check_header(&self, findings: &mut Findings, header: u32) -> bool {
        let &Roles { merge, continue_target: target, back_edge_block: last, .. } = self.roles(header);
        let (dominates, name) =
            (|above, below| self.dominators.dominates(above, below), |block| self.name(block));
        let mut report = |clause, message: &dyn Fn() -> String| {
            findings.report(clause, merge_instruction(self.context, header), message);
            false
        };
        let bypass = |what: &str, block, passed: &str, above| {
            format!("{what} {} can be reached without passing {passed} {}", name(block), name(above))
        };
        if !self.dominators.is_reachable(header) {
            true
        } else if merge == NONE {
            // Cases have no end without a merge block. Another rule says why there is none.
            self.context.facts.terminator(header).opcode() != op::Switch
        } else if merge == target || self.headers[merge as usize].merge_of != header {
            // Rules that need no structure report these.
            false
        } else if merge == header {
            report(clause::header_dominates_merge, &|| format!("{} is its own merge block", name(header)))
        } else if !dominates(header, merge) {
            let outer = self.headers[merge as usize].continues;
            if outer != NONE && dominates(outer, header) {
                let but = "but its merge block is that loop's continue target";
                let message = || format!("{} is in the loop of {}, {but}", name(header), name(outer));
                return report(clause::construct_holds_merge, &message);
            }
            report(clause::header_dominates_merge, &|| bypass("the merge block", merge, "its header", header))
        } else if target == NONE {
            true
        } else if last == NONE {
            let message = || format!("no back edge branches to the loop header {}", name(header));
            report(clause::one_back_edge, &message)
        } else if !dominates(header, target) {
            let message = || bypass("the continue target", target, "its header", header);
            report(clause::header_dominates_continue, &message)
        } else if !dominates(target, last) {
            let message = || bypass("the back-edge block", last, "the continue target", target);
            report(clause::continue_dominates_back_edge, &message)
        } else if target == header && last != header {
            report(clause::back_edge_post_dominates, &|| {
                let (header, last) = (name(header), name(last));
                format!("{header} is its own continue target, so the back edge cannot come from {last}")
            })
        } else {
            true
        }
    }
}
