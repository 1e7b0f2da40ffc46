//! The operands of `OpSpecConstantOp`.

use spirule_engine::{Context, Findings};
use spirule_spirv::operands::*;
use spirule_spirv::{IdKind, op};

use super::clause;

pub(super) fn check(context: &Context, findings: &mut Findings) {
    let end = context.facts.functions().first().map_or(usize::MAX, |first| first.instructions.start);
    let operations = context.module.instructions_with(op::SpecConstantOp);
    for operation in operations.take_while(|it| it.index() < end) {
        let spec = context.grammar.instruction(operation.word(OpSpecConstantOp::Opcode) as u16);
        let fits = |&id: &u32| {
            context.facts.id(id).is_none_or(|it| match it.kind() {
                IdKind::Variable => spec.is_some_and(|spec| spec.name().contains("AccessChain")),
                IdKind::Value => it.opcode() == op::Undef,
                _ => true,
            })
        };
        for id in operation.used_ids().filter(|id| !fits(id)) {
            let message = || format!("{} is not a constant", context.name(id));
            findings.report(clause::spec_constant_operands, operation, message).operand(id);
        }
    }
}
