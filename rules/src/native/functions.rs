//! Functions: their parameters, their linkage, and the call graph.

use spirule_engine::{Context, Findings};
use spirule_spirv::facts::{Facts, Function};
use spirule_spirv::operands::*;
use spirule_spirv::{decoration, linkage_type, op};

use super::clause;

pub(super) fn check(context: &Context, findings: &mut Findings) {
    for function in context.facts.functions() {
        check_parameters(context, findings, function);
        check_linkage(context, findings, function);
    }
    if !context.facts.calls().is_empty() && findings.wants(clause::no_recursion) {
        check_recursion(context, findings);
    }
}

fn check_parameters(context: &Context, findings: &mut Findings, function: &Function) {
    let start = context.module.instruction(function.instructions.start);
    let Some(ty) = context
        .facts
        .definition(start.word(OpFunction::FunctionType))
        .filter(|ty| ty.opcode() == op::TypeFunction)
    else {
        return;
    };
    let head = context
        .module
        .instructions_in(function.instructions.clone())
        .take_while(|it| it.opcode() != op::Label);
    let mut wanted = ty.words_from(OpTypeFunction::Parameters).iter();
    let count = |found: &str| {
        format!(
            "{} has {found} parameters than the {} of its type",
            context.name(function.id),
            ty.words_from(OpTypeFunction::Parameters).len()
        )
    };
    for parameter in head.filter(|it| it.opcode() == op::FunctionParameter) {
        match wanted.next() {
            Some(&wanted) if wanted == parameter.word(OpFunctionParameter::ResultType) => {}
            Some(&wanted) => {
                let message = || {
                    format!(
                        "the parameter has type {}, but the function's type says {}",
                        context.name(parameter.word(OpFunctionParameter::ResultType)),
                        context.name(wanted)
                    )
                };
                findings
                    .report(clause::parameter_type, parameter, message)
                    .word(OpFunctionParameter::ResultType)
                    .note(ty, "the function's type");
            }
            None => {
                findings
                    .report(clause::no_extra_parameter, parameter, || count("more"))
                    .note(ty, "the function's type");
                return;
            }
        }
    }
    if wanted.next().is_some() {
        findings
            .report(clause::no_missing_parameter, start, || count("fewer"))
            .note(ty, "the function's type");
    }
}

fn check_linkage(context: &Context, findings: &mut Findings, function: &Function) {
    let linkage = context.facts.decoration(function.id, None, decoration::LinkageAttributes);
    let is_imported =
        linkage.is_some_and(|it| it.parameters(context.module).last() == Some(&linkage_type::Import));
    let (name, says) = match (function.blocks.is_empty(), is_imported) {
        (true, false) => {
            (clause::declaration_imported, "has no body, and is not decorated with Import linkage")
        }
        (false, true) => {
            (clause::definition_not_imported, "has a body, and is decorated with Import linkage")
        }
        _ => return,
    };
    findings.report(name, context.module.instruction(function.instructions.start), || {
        format!("{} {says}", context.name(function.id))
    });
}

fn check_recursion(context: &Context, findings: &mut Findings) {
    let facts: &Facts = context.facts;
    let roots = facts.entry_points().iter().filter_map(|entry| facts.function_with_id(entry.function));
    let mut cycle = None;
    facts.call_graph().postorder(roots, |caller, callee| cycle = cycle.or(Some([caller, callee])));
    let Some([caller, callee]) = cycle.map(|pair| pair.map(|function| &facts.functions()[function as usize]))
    else {
        return;
    };
    let call = context
        .module
        .instructions_in(caller.instructions.clone())
        .find(|it| it.opcode() == op::FunctionCall && it.word(OpFunctionCall::Function) == callee.id);
    findings
        .report(clause::no_recursion, call, || {
            format!("this call makes {} call itself, and an entry point reaches it", context.name(callee.id))
        })
        .word(OpFunctionCall::Function);
}
