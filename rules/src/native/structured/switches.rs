//! The cases of a switch construct: their order, and how they fall through.

use spirule_engine::Findings;
use spirule_spirv::operands::*;

use super::super::repeats;
use super::Structure;
use crate::native::clause;

/// `fall_throughs` is sorted. Each has the first blocks of two cases, and the block that branches between them.
pub(super) fn check(structure: &Structure, findings: &mut Findings, header: u32, fall_throughs: &[[u32; 3]]) {
    let (facts, name) = (structure.context.facts, |block| structure.name(block));
    let (switch, merge) = (facts.terminator(header), structure.roles(header).merge);
    let leaving = |case: u32| {
        fall_throughs[fall_throughs.partition_point(|it| it[0] < case)..]
            .iter()
            .take_while(move |it| it[0] == case)
    };
    let mut reached = Vec::new();
    for &case in structure.branches.edges(header).iter().filter(|&&case| case != merge) {
        if !structure.dominators.dominates(header, case) {
            findings.report(clause::switch_dominates_cases, switch, || {
                format!("the case {} can be reached without passing this OpSwitch", name(case))
            });
            return;
        }
        let Some(&first) = leaving(case).next() else { continue };
        if let Some(&[_, other, from]) = leaving(case).find(|it| it[1] != first[1]) {
            structure.report_branch(findings, clause::case_falls_to_one, [from, other], || {
                format!("falls through from {}, which also falls through to {}", name(case), name(first[1]))
            });
            return;
        }
        reached.push(first);
    }
    if let Some(([other, ..], [_, to, from])) = repeats(&mut reached, |it| it[1]).next() {
        structure.report_branch(findings, clause::case_reached_by_one, [from, to], || {
            format!("falls through to a case that {} also falls through to", name(other))
        });
        return;
    }

    let mut targets: Vec<u32> =
        switch.used_ids().skip(2).filter_map(|id| facts.block_with_label(id)).collect();
    targets.dedup();
    let unlisted_default =
        facts.block_with_label(switch.word(OpSwitch::Default)).filter(|default| !targets.contains(default));
    let next_case = |case| leaving(case).next().map(|it| it[1]);
    for (at, &case) in targets.iter().enumerate().filter(|&(_, &case)| case != merge) {
        let (clause, way, next) = match next_case(case) {
            next if next == unlisted_default => {
                (clause::case_order_through_default, " the default", next.and_then(next_case))
            }
            next => (clause::case_order, "", next),
        };
        if let Some(next) = next.filter(|next| targets.get(at + 1) != Some(next)) {
            findings.report(clause, switch, || {
                format!(
                    "the case {} falls through{way} to {}, which is not the next target in the list",
                    name(case),
                    name(next)
                )
            });
            return;
        }
    }
    if let Some((case, _)) = repeats(&mut targets, |&case| case).next() {
        findings.report(clause::case_labels_together, switch, || {
            format!("other targets stand between those with the label {}", name(case))
        });
    }
}
