//! The literals that are as wide as a type: the values of constants, and the cases of an `OpSwitch`.

use spirule_engine::{Context, Findings};
use spirule_spirv::facts::Type;
use spirule_spirv::operands::*;
use spirule_spirv::{Instruction, TypeFlags, op};

use super::{clause, repeats};

pub(super) fn check(context: &Context, findings: &mut Findings) {
    let facts = context.facts;
    let first_function = facts.functions().first().map_or(usize::MAX, |function| function.instructions.start);
    let is_narrow = |ty: &Type| ty.width().is_some_and(|width| width % 32 != 0);
    let end = if facts.types().iter().any(is_narrow) { first_function } else { 0 };
    let is_constant = |it: &Instruction| matches!(it.opcode(), op::Constant | op::SpecConstant);
    for constant in context.module.instructions_in(0..end).filter(is_constant) {
        check_high_bits(
            findings,
            constant,
            facts.type_of_result(constant.index()),
            constant.words().len() - 1,
        );
    }
    if !context.module.has(op::Switch) {
        return;
    }
    let terminators = (0..facts.blocks().len() as u32).map(|block| facts.terminator(block));
    terminators.filter(|it| it.opcode() == op::Switch).for_each(|it| check_cases(context, findings, it));
}

/// `word` is the literal's last.
fn check_high_bits(findings: &mut Findings, instruction: Instruction, ty: &Type, word: usize) {
    let Some(width) = ty.width().filter(|_| ty.is(TypeFlags::SCALAR)) else { return };
    let (bits, unused) = (instruction.word(word), width.wrapping_neg() % 32);
    let (name, wanted) = match ty.is(TypeFlags::SIGNED) {
        true => (clause::literal_sign_extended, ((bits << unused) as i32 >> unused) as u32),
        false => (clause::literal_zero_extended, bits << unused >> unused),
    };
    if bits != wanted {
        let message =
            || format!("the literal's word is {bits:#010x}, but its type makes that {wanted:#010x}");
        findings.report(name, instruction, message).word(word);
    }
}

fn check_cases(context: &Context, findings: &mut Findings, switch: Instruction) {
    let (facts, selector) = (context.facts, switch.word(OpSwitch::Selector));
    let cases = switch.operands().filter(|operand| operand.offset() >= OpSwitch::Targets);
    let mut literals: Vec<_> = cases.step_by(2).map(|literal| (literal.words(), literal.offset())).collect();
    for &(words, at) in &literals {
        check_high_bits(findings, switch, facts.ty(selector), at + words.len() - 1);
    }
    let mut labels = switch.used_ids_with_offsets().filter(|&(word, _)| word >= OpSwitch::Targets);
    if let Some((word, id)) = labels.find(|&(_, id)| facts.opcode(id).is_some_and(|it| it != op::Label)) {
        let message = || format!("{} is not a label", context.name(id));
        findings.report(clause::case_is_label, switch, message).word(word);
    }
    let limit = context.options.limit("max-switch-branches").unwrap_or(u32::MAX) as usize;
    if literals.len() > limit {
        let message = || format!("OpSwitch has {} cases, and the limit is {limit}", literals.len());
        findings.report(clause::switch_limit, switch, message);
    }
    if let Some((_, (_, at))) = repeats(&mut literals, |&(words, _)| words).next() {
        let literal = switch.operand_at_word(at).map_or(0, |literal| literal.number());
        let message = || format!("two cases have the literal {literal}");
        findings.report(clause::switch_literals_differ, switch, message).word(at);
    }
}
