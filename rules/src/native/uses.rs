//! Values that only some instructions may consume: images, texel pointers, and types that may only be stored.

use spirule_engine::{Context, Findings};
use spirule_spirv::facts::{IdSet, TypeFlags as Flags};
use spirule_spirv::{Instruction, capability, op};

use super::clause;

pub(super) fn check(context: &Context, findings: &mut Findings) {
    let (facts, storage_only) = (context.facts, storage_only(context));
    let watched = storage_only | Flags::IMAGE | Flags::SAMPLER | Flags::SAMPLED_IMAGE;
    if !facts.types().iter().any(|ty| ty.is(watched)) {
        return;
    }
    let (module, ids, values) = (context.module, facts.ids(), IdSet::new(facts));
    for index in 0..module.instruction_count() {
        let value = facts.result_of(index);
        let is_texel = matches!(value.opcode(), op::ImageTexelPointer | op::UntypedImageTexelPointerEXT);
        if (facts.type_of_result(index).contains(watched) || is_texel) && value.is_object() {
            let id = module.instruction(index).result_id();
            if ids.definition_index(id) == Some(index) {
                values.set(id, true);
            }
        }
    }
    let first = facts.blocks().first().map_or(module.instruction_count(), |first| first.instructions().start);
    let uses = values.uses_in(first..module.instruction_count());
    for (user, id) in uses.filter(|&(user, _)| facts.block_of(user).is_some()) {
        let (user, Some(definition)) = (module.instruction(user), module.definition(id)) else { continue };
        if ids.ty(id).contains(storage_only) {
            check_storage_only(context, findings, definition, user);
        } else if !user.is_extended() {
            check_image_use(context, findings, definition, user);
        }
    }
}

/// The 8- and 16-bit types that a shader has no arithmetic for.
fn storage_only(context: &Context) -> Flags {
    let has = |capability| context.facts.has_capability(capability);
    let needs = [
        (Flags::INT8, capability::Int8),
        (Flags::INT16, capability::Int16),
        (Flags::FLOAT16, capability::Float16),
    ];
    needs
        .iter()
        .filter(|need| has(capability::Shader) && !has(need.1))
        .fold(Flags::NONE, |all, need| all | need.0)
}

fn check_storage_only(context: &Context, findings: &mut Findings, value: Instruction, user: Instruction) {
    if !matches!(user.opcode(), op::Store | op::CopyObject | op::FConvert | op::SConvert | op::UConvert) {
        let id = value.result_id();
        let is_8_bits = context.facts.ty(id).contains(storage_only(context) & Flags::INT8);
        let message = || {
            format!(
                "{} is {}, which the module may only store, copy or convert in width",
                context.name(id),
                context.describe(id)
            )
        };
        findings
            .report(if is_8_bits { clause::use_of_8_bits } else { clause::use_of_16_bits }, user, message)
            .operand(id);
    }
}

fn check_image_use(context: &Context, findings: &mut Findings, value: Instruction, user: Instruction) {
    let (facts, id) = (context.facts, value.result_id());
    let elsewhere = facts.block_of(value.index()) != facts.block_of(user.index());
    let (clause, fault) = match value.opcode() {
        op::SampledImage if elsewhere => {
            (clause::sampled_image_block, "is made by OpSampledImage in another block")
        }
        op::SampledImage if !takes_sampled_image(context, user) => {
            (clause::sampled_image_use, "is a sampled image, which this instruction does not take")
        }
        op::Load if elsewhere && facts.ty(id).is(Flags::OPAQUE) => {
            (clause::loaded_image_block, "is an image or a sampler that another block loads")
        }
        op::ImageTexelPointer | op::UntypedImageTexelPointerEXT
            if !user.name().starts_with("OpAtomic") && user.opcode() != op::CopyObject =>
        {
            (clause::texel_pointer_use, "points to a texel, and this is not an atomic instruction")
        }
        _ => return,
    };
    findings.report(clause, user, || format!("{} {fault}", context.name(id))).operand(id);
}

fn takes_sampled_image(context: &Context, user: Instruction) -> bool {
    match user.opcode() {
        op::Store | op::ConvertSampledImageToUNV => {
            context.facts.has_capability(capability::BindlessTextureNV)
        }
        // Their own rule refuses these.
        op::Phi | op::Select => true,
        op::CopyObject | op::ImageSampleWeightedQCOM | op::ImageBoxFilterQCOM => true,
        _ => {
            user.name().starts_with("OpImageBlockMatch")
                || user.spec().operands().any(|operand| operand.name() == "SampledImage")
        }
    }
}
