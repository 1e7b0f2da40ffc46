//! What has to be unique among the graphs of SPV_ARM_graph.

use std::collections::{HashMap, HashSet};

use spirule_engine::{Context, Findings};
use spirule_spirv::operands::OpGraphConstantARM::GraphConstantID;
use spirule_spirv::operands::OpGraphEntryPointARM::Name;
use spirule_spirv::operands::{OpGraphInputARM, OpGraphSetOutputARM};
use spirule_spirv::{capability, op};

use super::clause;

pub(super) fn check(context: &Context, findings: &mut Findings) {
    if !context.facts.has_capability(capability::GraphARM) {
        return;
    }
    let (mut constants, mut names) = (HashSet::new(), HashSet::new());
    // The elements taken of each input and output of the current graph. `None` is the whole.
    let mut taken: HashMap<(u16, u64), HashSet<Option<u64>>> = HashMap::new();
    for it in context.module.instructions() {
        match it.opcode() {
            op::GraphConstantARM if !constants.insert(it.word(GraphConstantID)) => {
                let message =
                    || format!("another constant has the GraphConstantID {}", it.word(GraphConstantID));
                findings.report(clause::graph_constant_id, it, message).word(GraphConstantID);
            }
            op::GraphEntryPointARM if !names.insert(it.string(Name)) => {
                let message = || format!("another graph entry point is named {:?}", it.string(Name));
                findings.report(clause::graph_entry_point_name, it, message).word(Name);
            }
            op::GraphARM => taken = HashMap::new(),
            opcode @ (op::GraphInputARM | op::GraphSetOutputARM) => {
                let (at, clause, noun) = if opcode == op::GraphInputARM {
                    (OpGraphInputARM::InputIndex, clause::graph_input_twice, "input")
                } else {
                    (OpGraphSetOutputARM::OutputIndex, clause::graph_output_twice, "output")
                };
                let Some(index) = context.facts.constant_value(it.word(at)) else { continue };
                let element = match it.words().get(at + 1).map(|&id| context.facts.constant_value(id)) {
                    Some(None) => continue,
                    element => element.flatten(),
                };
                let elements = taken.entry((opcode, index)).or_default();
                let overlaps = elements.contains(&None) || element.is_none() && !elements.is_empty();
                if overlaps || !elements.insert(element) {
                    let message = || format!("the graph already has an instruction for {noun} {index}");
                    findings.report(clause, it, message).word(at);
                }
            }
            _ => {}
        }
    }
    if names.is_empty() {
        findings.report(clause::graph_entry_point, None, || {
            "the module has the capability GraphARM, but no OpGraphEntryPointARM".into()
        });
    }
}
