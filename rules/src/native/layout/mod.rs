//! Explicit layout: offsets and strides, under each set of rules that a type is used with.

mod measure;
mod walk;

use spirule_engine::{Client, Context, Findings};
use spirule_spirv::{Instruction, TypeFlags, Version, capability, op, storage_class};

use self::walk::Walk;

/// Which of a type's alignments applies.
#[derive(Clone, Copy, PartialEq)]
enum Rules {
    Scalar,
    Base,
    Extended,
}

/// A type that an instruction puts in memory with an explicit layout.
#[derive(Clone, Copy)]
struct Root<'a> {
    user: Instruction<'a>,
    ty: u32,
    /// [`MESSAGE`] for the message of an abort.
    class: u32,
}

/// Stands for the storage class of a type that is laid out in none.
const MESSAGE: u32 = u32::MAX;

impl Root<'_> {
    /// spirv-val does not look at shader records. They come last, and all their faults have one name.
    fn is_shader_record(&self) -> bool {
        self.class == storage_class::ShaderRecordBufferKHR
    }
}

pub(super) fn check(context: &Context, findings: &mut Findings) {
    let facts = context.facts;
    if !facts.has_capability(capability::Shader) || context.options.is_set("skip-block-layout") {
        return;
    }
    let mut walk = None;
    let mut check = |root: Root| {
        if let Some(rules) = rules_for(context, root) {
            walk.get_or_insert_with(|| Walk::new(context)).check(findings, root, rules);
        }
    };
    let variables = facts.global_variables().iter().filter_map(|&id| {
        let user = facts.definition(id)?;
        Some(Root { user, ty: facts.data_type(id)?, class: user.word(3) })
    });
    variables.clone().filter(|root| !root.is_shader_record()).for_each(&mut check);
    // Other memory is reached only through pointers that are not tied to a variable's type.
    if facts.types().iter().any(|ty| ty.is(TypeFlags::BUFFER_POINTER | TypeFlags::UNTYPED_POINTER))
        || facts.has_capability(capability::AbortKHR)
    {
        context.module.instructions().filter_map(|user| accessed_by(context, user)).for_each(&mut check);
    }
    variables.filter(Root::is_shader_record).for_each(check);
}

fn accessed_by<'a>(context: &Context, user: Instruction<'a>) -> Option<Root<'a>> {
    let (facts, result) = (context.facts, context.facts.type_of_result(user.index()));
    let through = |pointer: u32, ty: Option<u32>| {
        let class =
            facts.ty(pointer).storage_class().filter(|_| facts.ty(pointer).is(TypeFlags::UNTYPED_POINTER))?;
        Some(Root { user, ty: ty?, class })
    };
    let own = || Some(Root { user, ty: result.pointee()?, class: result.storage_class()? });
    match user.opcode() {
        op::UntypedAccessChainKHR
        | op::UntypedInBoundsAccessChainKHR
        | op::UntypedPtrAccessChainKHR
        | op::UntypedInBoundsPtrAccessChainKHR => through(user.word(1), Some(user.word(3))),
        op::UntypedArrayLengthKHR => through(user.word(4), Some(user.word(3))),
        op::Store => through(user.word(1), facts.type_of(user.word(2))),
        op::CopyMemory => through(user.word(1), facts.ty(user.word(2)).pointee())
            .or_else(|| through(user.word(2), facts.ty(user.word(1)).pointee())),
        op::BufferPointerEXT => own(),
        op::AbortKHR => Some(Root { user, ty: user.word(1), class: MESSAGE }),
        _ if result.is(TypeFlags::BUFFER_POINTER) && user.result_type().is_some() => own(),
        op::Load => through(user.word(3), result.id()),
        _ => None,
    }
}

/// `None` where the type needs no layout.
fn rules_for(context: &Context, root: Root) -> Option<Rules> {
    let (facts, is_set) = (context.facts, |option| context.options.is_set(option));
    let bottom = facts.ty(facts.ty(root.ty).innermost()?);
    let is_variable = matches!(root.user.opcode(), op::Variable | op::UntypedVariableKHR);
    let scalar_option = match root.class {
        MESSAGE => return Some(Rules::Scalar),
        storage_class::Uniform
        | storage_class::StorageBuffer
        | storage_class::PhysicalStorageBuffer
        | storage_class::PushConstant
        | storage_class::ShaderRecordBufferKHR => "scalar-block-layout",
        storage_class::UniformConstant
            if !is_variable && facts.has_capability(capability::DescriptorHeapEXT) =>
        {
            "scalar-block-layout"
        }
        storage_class::Workgroup
            if facts.has_capability(capability::WorkgroupMemoryExplicitLayoutKHR)
                && (bottom.is(TypeFlags::BLOCK) || !is_variable) =>
        {
            "workgroup-scalar-block-layout"
        }
        _ => return None,
    };
    Some(match root.class {
        _ if context.target.client() != Client::Vulkan || is_set(scalar_option) => Rules::Scalar,
        storage_class::Uniform
            if !bottom.is(TypeFlags::BUFFER_BLOCK) && !is_set("uniform-buffer-standard-layout") =>
        {
            Rules::Extended
        }
        _ => Rules::Base,
    })
}

/// Whether a vector member need only be aligned as its components are.
fn relaxes_vectors(context: &Context) -> bool {
    Version::from_word(context.target.client_version()) >= Version::new(1, 1)
        || context.options.is_set("relax-block-layout")
}
