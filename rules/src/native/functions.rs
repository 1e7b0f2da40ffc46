//! Functions: their parameters, their linkage, and the call graph.

use spirule_engine::{Context, Findings};
use spirule_spirv::facts::Function;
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
    let (module, name) = (context.module, |id| context.name(id));
    let start = module.instruction(function.instructions.start);
    let ty = context.facts.definition(start.word(OpFunction::FunctionType));
    let Some(ty) = ty.filter(|ty| ty.opcode() == op::TypeFunction) else { return };
    let (types, note) = (ty.words_from(OpTypeFunction::Parameters), "the function's type");
    let count = |found| {
        format!(
            "{} has {found} parameters than its function type, which lists {}",
            name(function.id),
            types.len()
        )
    };
    let head =
        module.instructions_in(function.instructions.clone()).take_while(|it| it.opcode() != op::Label);
    let mut parameters = head.filter(|it| it.opcode() == op::FunctionParameter);
    for &wanted in types {
        let Some(parameter) = parameters.next() else {
            findings.report(clause::no_missing_parameter, start, || count("fewer")).note(ty, note);
            return;
        };
        let found = parameter.word(ResultType);
        if found != wanted {
            let message =
                || format!("the parameter has type {}, but {note} says {}", name(found), name(wanted));
            findings.report(clause::parameter_type, parameter, message).word(ResultType).note(ty, note);
        }
    }
    if let Some(extra) = parameters.next() {
        findings.report(clause::no_extra_parameter, extra, || count("more")).note(ty, note);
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
    let facts = context.facts;
    let roots = facts.entry_points().iter().filter_map(|entry| facts.function_with_id(entry.function));
    let mut cycle = None;
    facts.call_graph().postorder(roots, |caller, callee| cycle = cycle.or(Some([caller, callee])));
    let Some([caller, callee]) = cycle.map(|pair| pair.map(|function| &facts.functions()[function as usize]))
    else {
        return;
    };
    let mut body = context.module.instructions_in(caller.instructions.clone());
    let call =
        body.find(|it| it.opcode() == op::FunctionCall && it.word(OpFunctionCall::Function) == callee.id);
    let message =
        || format!("this call makes {} call itself, and an entry point reaches it", context.name(callee.id));
    findings.report(clause::no_recursion, call, message).word(OpFunctionCall::Function);
}
