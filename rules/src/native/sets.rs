//! What the extended instruction sets ask of strings, and of several instructions at once.

use std::collections::HashSet;
use std::ops::RangeInclusive;

use spirule_engine::{Context, Findings, Native};
use spirule_spirv::grammar::InstructionSpec;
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
        let named = |wanted: &'static str| {
            let is_named = move |spec: InstructionSpec| spec.set().id() == set && spec.name() == wanted;
            context.module.instructions_like(move |it| it.extended_spec().is_some_and(is_named))
        };
        if name.starts_with("NonSemantic.ClspvReflection") {
            check_kernels(context, findings, named("Kernel"));
            check_printf_ids(context, findings, named("PrintfInfo"));
        } else if name.starts_with("NonSemantic.Shader.DebugInfo") {
            check_definitions(context, findings, named("DebugFunctionDefinition"));
            named("DebugBuildIdentifier").for_each(|it| check_build_identifier(context, findings, it));
        } else if name.starts_with("NonSemantic.Graph.DebugInfo") {
            check_operations(context, findings, named("DebugOperation"));
        }
    }
}

fn check_import(context: &Context, findings: &mut Findings, import: Instruction, name: &str) {
    for (prefix, versions, clause) in &VERSIONED {
        // spirv-val reads this one set's version only where an instruction uses it.
        let matters =
            || *clause != clause::clspv_version || !context.facts.users(import.result_id()).is_empty();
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

fn check_kernels<'m>(context: &Context, findings: &mut Findings, all: impl Iterator<Item = Instruction<'m>>) {
    let entries = context.facts.entry_points().iter();
    let kernels = entries.clone().filter(|entry| entry.model == execution_model::GLCompute);
    let mut functions: HashSet<_> = kernels.clone().map(|entry| entry.function).collect();
    for entry in entries.filter(|entry| entry.model != execution_model::GLCompute) {
        functions.remove(&entry.function);
    }
    let names: HashSet<_> =
        kernels.map(|entry| (entry.function, entry.name(context.module).into_owned())).collect();
    for kernel in all {
        let function = kernel.word(Kernel::Kernel);
        let name = || context.name(function);
        if !functions.contains(&function) {
            let message = || format!("Kernel {} is not the function of GLCompute entry points alone", name());
            findings.report(clause::clspv_kernel, kernel, message).word(Kernel::Kernel);
        } else if let Some(text) = string(context, kernel.word(Kernel::Name))
            && !names.contains(&(function, text.clone()))
        {
            let message = || format!("no entry point of {} has the name {text:?}", name());
            findings.report(clause::clspv_kernel_name, kernel, message).word(Kernel::Name);
        }
    }
}

fn check_printf_ids<'m>(
    context: &Context,
    findings: &mut Findings,
    all: impl Iterator<Item = Instruction<'m>>,
) {
    let mut seen = HashSet::new();
    for info in all {
        if context.facts.constant_value(info.word(PrintfInfo::PrintfID)).is_some_and(|id| !seen.insert(id)) {
            let message = || "an earlier PrintfInfo has this PrintfID".into();
            findings.report(clause::clspv_printf_id, info, message).word(PrintfInfo::PrintfID);
        }
    }
}

fn check_definitions<'m>(
    context: &Context,
    findings: &mut Findings,
    all: impl Iterator<Item = Instruction<'m>>,
) {
    let (mut described, mut defined) = (HashSet::new(), HashSet::new());
    for it in all {
        let id = it.word(DebugFunctionDefinition::Function);
        if context.facts.function_of(it.index()).is_some_and(|function| !defined.insert(function)) {
            let message = || "the function already has a DebugFunctionDefinition".into();
            findings.report(clause::debug_one_definition, it, message);
        } else if !described.insert(id) {
            let message = || format!("{} is already defined by another function", context.name(id));
            findings.report(clause::debug_defined_once, it, message).word(DebugFunctionDefinition::Function);
        }
    }
}

fn check_build_identifier(context: &Context, findings: &mut Findings, it: Instruction) {
    let Some(text) = string(context, it.word(DebugBuildIdentifier::Identifier)) else { return };
    if text.len() < 32 || !text.bytes().all(|c| matches!(c, b'0'..=b'9' | b'a'..=b'f')) {
        let message = || "the identifier is not 32 or more lower-case hexadecimal digits".into();
        findings.report(clause::debug_build_identifier, it, message).word(DebugBuildIdentifier::Identifier);
    }
}

fn check_operations<'m>(
    context: &Context,
    findings: &mut Findings,
    all: impl Iterator<Item = Instruction<'m>>,
) {
    let module = context.module;
    let bounds: Vec<_> =
        module.instructions_like(|it| matches!(it.opcode(), op::GraphARM | op::GraphEndARM)).collect();
    let graph_of = |id| {
        let position = module.definition_index(id)?;
        bounds[..bounds.partition_point(|bound| bound.index() < position)].last()?.result()
    };
    for operation in all {
        let described = context.facts.definition(operation.word(DebugOperation::DebugGraph));
        let Some(described) = described.filter(|it| it.is_extended()) else { continue };
        let (graph, ids) =
            (described.word(DebugGraph::Graph), operation.words_from(DebugOperation::Instructions));
        if let Some(&id) = ids.iter().find(|&&id| graph_of(id) != Some(graph)) {
            let message = || format!("{} is not in the graph {}", context.name(id), context.name(graph));
            findings.report(clause::graph_debug_instructions, operation, message).operand(id);
        }
    }
}

fn string(context: &Context, id: u32) -> Option<String> {
    let string = context.facts.definition(id).filter(|it| it.opcode() == op::String)?;
    // Any number of instructions can name one long string.
    context.spend(string.words().len())?;
    Some(string.string(OpString::String).into_owned())
}
