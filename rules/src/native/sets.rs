//! What the extended instruction sets ask of strings, and of several instructions at once.

use std::collections::HashSet;
use std::ops::RangeInclusive;

use spirule_engine::{Context, Findings, Native};
use spirule_spirv::operands::*;
use spirule_spirv::{Instruction, execution_model, memory_model, op};

use super::clause;

/// The sets whose import names a version: the prefix, the versions that there are, and the native clause.
const VERSIONED: [(&str, RangeInclusive<u32>, Native); 4] = [
    ("NonSemantic.ClspvReflection.", 1..=7, clause::clspv_version),
    ("NonSemantic.Shader.DebugInfo.", 100..=u32::MAX, clause::shader_debug_version),
    ("NonSemantic.Graph.DebugInfo.", 1..=u32::MAX, clause::graph_debug_version),
    ("Arm.ExperimentalMLOperations.", 1..=1, clause::ml_operations_version),
];

pub(super) fn check(context: &Context, findings: &mut Findings) {
    let preamble = context.module.instructions().take_while(|it| it.opcode() != op::MemoryModel);
    let mut checked = Vec::new();
    for import in preamble.filter(|it| it.opcode() == op::ExtInstImport) {
        let name = import.string(OpExtInstImport::Name);
        check_import(context, findings, import, &name);
        let set =
            import.is_non_semantic().then(|| context.grammar.set_named(&name)).flatten().map(|set| set.id());
        let Some(set) = set.filter(|set| !checked.contains(set)) else { continue };
        checked.push(set);
        let named = |names: &'static [&str]| {
            let is_named = move |it: Instruction| {
                it.extended_spec().is_some_and(|spec| spec.set().id() == set && names.contains(&spec.name()))
            };
            context.module.instructions_like(is_named).filter_map(|it| Some((it, it.extended_spec()?.name())))
        };
        if name.starts_with("NonSemantic.ClspvReflection") {
            check_reflection(context, findings, named(&["Kernel", "PrintfInfo"]));
        } else if name.starts_with("NonSemantic.Shader.DebugInfo") {
            check_debug_info(context, findings, named(&["DebugFunctionDefinition", "DebugBuildIdentifier"]));
        } else if name.starts_with("NonSemantic.Graph.DebugInfo") {
            check_graph_debug_info(context, findings, named(&["DebugOperation"]));
        }
    }
}

fn check_import(context: &Context, findings: &mut Findings, import: Instruction, name: &str) {
    for (prefix, versions, clause) in &VERSIONED {
        // spirv-val reads this one set's version only where an instruction uses it.
        let matters = || {
            *clause != clause::clspv_version
                || !context.facts.users(import.word(OpExtInstImport::Result)).is_empty()
        };
        let Some(digits) = name.strip_prefix(prefix).filter(|_| matters()) else { continue };
        let message = match digits.parse().ok().filter(|_| !digits.starts_with('+')) {
            Some(version) if versions.contains(&version) => continue,
            Some(version) => format!("{} has no version {version}", prefix.trim_end_matches('.')),
            None => format!("{name:?} does not end in a version number"),
        };
        findings.report(*clause, import, || message).word(OpExtInstImport::Name);
    }
    if name.starts_with("NonSemantic.Graph.DebugInfo.") && !context.facts.has_extension("SPV_ARM_graph") {
        findings.report(clause::graph_debug_extension, import, || {
            "the module does not declare SPV_ARM_graph".into()
        });
    }
    if name == "OpenCL.std" && context.facts.memory_model().is_some_and(|model| model != memory_model::OpenCL)
    {
        findings.report(clause::opencl_std_memory_model, import, || "the memory model is not OpenCL".into());
    }
}

fn check_reflection<'m>(
    context: &Context,
    findings: &mut Findings,
    all: impl Iterator<Item = (Instruction<'m>, &'m str)>,
) {
    let facts = context.facts;
    let kernels = facts.entry_points().iter().filter(|entry| entry.model == execution_model::GLCompute);
    let mut functions: HashSet<_> = kernels.clone().map(|entry| entry.function).collect();
    for entry in facts.entry_points().iter().filter(|entry| entry.model != execution_model::GLCompute) {
        functions.remove(&entry.function);
    }
    let names: HashSet<_> =
        kernels.map(|entry| (entry.function, entry.name(context.module).into_owned())).collect();
    let mut printf_ids = HashSet::new();
    for (instruction, name) in all {
        let first = instruction.word(Kernel::Kernel);
        if name == "Kernel" && !functions.contains(&first) {
            let message = || {
                format!("Kernel {} is not the function of GLCompute entry points alone", context.name(first))
            };
            findings.report(clause::clspv_kernel, instruction, message).word(Kernel::Kernel);
        } else if name == "Kernel" {
            let text = string(context, instruction.word(Kernel::Name))
                .filter(|text| !names.contains(&(first, text.clone())));
            if let Some(text) = text {
                let message = || format!("no entry point of {} has the name {text:?}", context.name(first));
                findings.report(clause::clspv_kernel_name, instruction, message).word(Kernel::Name);
            }
        } else if name == "PrintfInfo" && facts.constant_value(first).is_some_and(|id| !printf_ids.insert(id))
        {
            findings
                .report(clause::clspv_printf_id, instruction, || {
                    "an earlier PrintfInfo has this PrintfID".into()
                })
                .word(PrintfInfo::PrintfID);
        }
    }
}

fn check_debug_info<'m>(
    context: &Context,
    findings: &mut Findings,
    all: impl Iterator<Item = (Instruction<'m>, &'m str)>,
) {
    let (mut described, mut defined) = (HashSet::new(), HashSet::new());
    for (instruction, name) in all {
        if name == "DebugFunctionDefinition" {
            if context
                .facts
                .function_of(instruction.index())
                .is_some_and(|function| !defined.insert(function))
            {
                let message = || "the function already has a DebugFunctionDefinition".into();
                findings.report(clause::debug_one_definition, instruction, message);
            } else if !described.insert(instruction.word(DebugFunctionDefinition::Function)) {
                let message = || {
                    format!(
                        "{} is already defined by another function",
                        context.name(instruction.word(DebugFunctionDefinition::Function))
                    )
                };
                findings
                    .report(clause::debug_defined_once, instruction, message)
                    .word(DebugFunctionDefinition::Function);
            }
        } else if name == "DebugBuildIdentifier" {
            let is_hex = |text: &String| {
                text.len() >= 32 && text.bytes().all(|c| matches!(c, b'0'..=b'9' | b'a'..=b'f'))
            };
            if string(context, instruction.word(DebugBuildIdentifier::Identifier))
                .is_some_and(|text| !is_hex(&text))
            {
                let message = || "the identifier is not 32 or more lower-case hexadecimal digits".into();
                findings
                    .report(clause::debug_build_identifier, instruction, message)
                    .word(DebugBuildIdentifier::Identifier);
            }
        }
    }
}

fn check_graph_debug_info<'m>(
    context: &Context,
    findings: &mut Findings,
    all: impl Iterator<Item = (Instruction<'m>, &'m str)>,
) {
    let bounds =
        context.module.instructions().filter(|it| matches!(it.opcode(), op::GraphARM | op::GraphEndARM));
    let bounds: Vec<_> = bounds.collect();
    let graph_of = |id| {
        let position = context.module.definition_index(id)?;
        bounds[..bounds.partition_point(|bound| bound.index() < position)].last()?.result()
    };
    for (operation, _) in all {
        let Some(described) = context
            .facts
            .definition(operation.word(DebugOperation::DebugGraph))
            .filter(|it| it.is_extended())
        else {
            continue;
        };
        if let Some(&outsider) = operation
            .words_from(DebugOperation::Instructions)
            .iter()
            .find(|&&id| graph_of(id) != Some(described.word(DebugGraph::Graph)))
        {
            let message = || {
                format!(
                    "{} is not in the graph {}",
                    context.name(outsider),
                    context.name(described.word(DebugGraph::Graph))
                )
            };
            findings.report(clause::graph_debug_instructions, operation, message).operand(outsider);
        }
    }
}

fn string(context: &Context, id: u32) -> Option<String> {
    let string = context.facts.definition(id).filter(|it| it.opcode() == op::String)?;
    // Any number of instructions can name one long string.
    context.spend(string.words().len())?;
    Some(string.string(OpString::String).into_owned())
}
