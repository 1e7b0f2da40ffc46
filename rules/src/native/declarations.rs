//! Types, constants and variables, taken together: duplicates, nesting, counts, and the bits of literals.

use spirule_engine::{Context, Findings, Native};
use spirule_spirv::facts::Type;
use spirule_spirv::operands::*;
use spirule_spirv::{Instruction, TypeFlags, op, storage_class};

use super::{clause, repeats};

pub(super) fn check(context: &Context, findings: &mut Findings) {
    check_duplicate_types(context, findings);
    check_struct_depth(context, findings);
    check_counts(context, findings);
    let first_function =
        context.facts.functions().first().map_or(usize::MAX, |function| function.instructions.start);
    // A constant's type is part of its form.
    let is_narrow = |it: Instruction| {
        matches!(it.opcode(), op::Constant | op::SpecConstant)
            && context.facts.type_of_result(it.index()).width().is_some_and(|width| width % 32 != 0)
    };
    for constant in context.module.instructions_like(is_narrow).take_while(|it| it.index() < first_function) {
        let ty = context.facts.type_of_result(constant.index());
        check_literal(findings, constant, ty, constant.words().len() - 1);
    }
    for switch in (0..context.facts.blocks().len() as u32)
        .map(|block| context.facts.terminator(block))
        .filter(|it| it.opcode() == op::Switch)
    {
        check_cases(context, findings, switch);
    }
}

fn check_duplicate_types(context: &Context, findings: &mut Findings) {
    let may_repeat = TypeFlags::STRUCT | TypeFlags::ARRAY | TypeFlags::RUNTIME_ARRAY | TypeFlags::POINTER;
    let types = context
        .facts
        .types()
        .iter()
        .filter(|ty| !ty.is(may_repeat) && ty.opcode() != op::TypeNodePayloadArrayAMDX);
    let mut types: Vec<_> = types.filter_map(|ty| context.facts.definition(ty.id()?)).collect();
    for (first, again) in repeats(&mut types, |ty| (ty.opcode(), ty.words_after_result()))
        .filter(|(first, again)| first != again)
    {
        let message = || {
            format!(
                "{} is the same type as {}",
                context.name(again.result_id()),
                context.name(first.result_id())
            )
        };
        findings.report(clause::type_unique, again, message).note(first, "first declared here");
    }
}

/// Only structures that are direct members count.
fn check_struct_depth(context: &Context, findings: &mut Findings) {
    let (facts, limit) = (context.facts, context.options.limit("max-struct-depth").unwrap_or(u32::MAX));
    if facts.types().len() <= limit as usize {
        return;
    }
    let mut depths = vec![0; facts.types().len()];
    for (at, id) in facts.types().iter().enumerate().filter_map(|(at, ty)| Some((at, ty.id()?))) {
        let Some(members) = facts.members(id) else { continue };
        let deepest =
            members.iter().filter_map(|&member| Some(depths[facts.type_index(member)?])).max().unwrap_or(0);
        depths[at] = deepest + 1;
        if deepest == limit {
            findings.report(clause::struct_depth, facts.definition(id), || {
                format!("structures nest {} deep, and the limit is {limit}", deepest + 1)
            });
        }
    }
}

fn check_counts(context: &Context, findings: &mut Findings) {
    let (module, limit) = (context.module, |name| context.options.limit(name).unwrap_or(u32::MAX));
    if module.bound() > limit("max-id-bound") {
        findings.report(clause::id_bound_limit, None, || {
            format!("the header's bound is {}, and the limit is {}", module.bound(), limit("max-id-bound"))
        });
    }
    for (name, option, is_local) in [
        (clause::global_variable_limit, "max-global-variables", false),
        (clause::local_variable_limit, "max-local-variables", true),
    ] {
        let limit = limit(option) as usize;
        let counts = |it: &Instruction| {
            matches!(it.opcode(), op::Variable | op::UntypedVariableKHR)
                && (it.word(OpVariable::StorageClass) == storage_class::Function) == is_local
        };
        if let Some(over) = (module.instruction_count() > limit)
            .then(|| module.instructions().filter(counts).nth(limit))
            .flatten()
        {
            findings.report(name, over, || {
                format!(
                    "the module has more than {limit} {} variables",
                    if is_local { "local" } else { "global" }
                )
            });
        }
    }
    if let Some(index) = context.facts.decoration_overflow() {
        findings.report(Native::input_limits, module.instruction(index), || {
            "decoration groups stand for more decorations than a module of this size is allowed".into()
        });
    }
}

/// `word` is the literal's last.
fn check_literal(findings: &mut Findings, instruction: Instruction, ty: &Type, word: usize) {
    let Some(unused) = ty
        .width()
        .map(|width| width.wrapping_neg() % 32)
        .filter(|&unused| unused != 0 && ty.is(TypeFlags::SCALAR))
    else {
        return;
    };
    let bits = instruction.word(word);
    let (name, wanted) = match ty.is(TypeFlags::SIGNED) {
        true => (clause::literal_sign_extended, ((bits << unused) as i32 >> unused) as u32),
        false => (clause::literal_zero_extended, bits << unused >> unused),
    };
    if bits != wanted {
        findings
            .report(name, instruction, || {
                format!("the literal's word is {bits:#010x}, but its type makes that {wanted:#010x}")
            })
            .word(word);
    }
}

fn check_cases(context: &Context, findings: &mut Findings, switch: Instruction) {
    let mut literals: Vec<_> =
        switch.operands().skip(2).step_by(2).map(|literal| (literal.words(), literal.offset())).collect();
    for &(words, at) in &literals {
        check_literal(
            findings,
            switch,
            context.facts.ty(switch.word(OpSwitch::Selector)),
            at + words.len() - 1,
        );
    }
    if let Some((word, id)) = switch
        .used_ids_with_offsets()
        .skip(2)
        .find(|&(_, id)| context.facts.opcode(id).is_some_and(|opcode| opcode != op::Label))
    {
        findings
            .report(clause::case_is_label, switch, || format!("{} is not a label", context.name(id)))
            .word(word);
    }
    let limit = context.options.limit("max-switch-branches").unwrap_or(u32::MAX) as usize;
    if literals.len() > limit {
        findings.report(clause::switch_limit, switch, || {
            format!("OpSwitch has {} cases, and the limit is {limit}", literals.len())
        });
    }
    if let Some((_, (_, at))) = repeats(&mut literals, |&(words, _)| words).next() {
        let literal = switch.operand_at_word(at).map_or(0, |literal| literal.number());
        findings
            .report(clause::switch_literals_differ, switch, || {
                format!("two cases have the literal {literal}")
            })
            .word(at);
    }
}
