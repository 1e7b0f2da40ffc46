//! The types that a module puts in memory with an explicit layout, and the rules that each follows there.

use spirule_engine::{Client, Context};
use spirule_spirv::facts::Facts;
use spirule_spirv::operands::*;
use spirule_spirv::{Instruction, Traits, TypeFlags, Version, capability, op, storage_class};

/// Which of a type's alignments applies.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Rules {
    Scalar,
    Base,
    Extended,
}

/// A type that an instruction puts in memory with an explicit layout.
#[derive(Clone, Copy)]
pub(super) struct Root<'a> {
    pub user: Instruction<'a>,
    pub ty: u32,
    /// [`MESSAGE`] for the message of an abort.
    pub class: u32,
    pub rules: Rules,
}

/// Stands for the storage class of a type that is laid out in none.
pub(super) const MESSAGE: u32 = u32::MAX;

impl Root<'_> {
    pub fn is_shader_record(&self) -> bool {
        self.class == storage_class::ShaderRecordBufferKHR
    }

    /// The type at offset 0. An array of blocks is an array of descriptors, and has no layout of its own.
    pub fn laid_out(&self, facts: &Facts) -> u32 {
        let is_block = |&bottom: &u32| facts.ty(bottom).is(TypeFlags::BLOCK | TypeFlags::BUFFER_BLOCK);
        facts.ty(self.ty).innermost().filter(is_block).unwrap_or(self.ty)
    }
}

/// Shader records come last: their faults share one clause, so any other use of a type says more.
pub(super) fn roots<'a>(context: &'a Context<'a>) -> impl Iterator<Item = Root<'a>> {
    let facts = context.facts;
    let root =
        move |user, (ty, class)| Some(Root { user, ty, class, rules: rules_for(context, user, ty, class)? });
    let variables = move |are_records| {
        facts.global_variables().iter().filter_map(move |&id| {
            let variable = facts.definition(id)?;
            let class = variable.word(OpVariable::StorageClass);
            let is_wanted = (class == storage_class::ShaderRecordBufferKHR) == are_records;
            root(variable, (is_wanted.then(|| facts.data_type(id))??, class))
        })
    };
    let has_accesses = facts.has_capability(capability::AbortKHR)
        || facts.types().iter().any(|ty| ty.is(TypeFlags::BUFFER_POINTER | TypeFlags::UNTYPED_POINTER));
    let accesses = context.module.instructions().take_while(move |_| has_accesses);
    let accesses = accesses.filter_map(move |user| root(user, accessed_by(context, user)?));
    variables(false).chain(accesses).chain(variables(true))
}

/// The type that an instruction reaches through a pointer that is not tied to a variable's type, and its storage class.
fn accessed_by(context: &Context, user: Instruction) -> Option<(u32, u32)> {
    let (facts, result) = (context.facts, context.facts.type_of_result(user.index()));
    let through = |at: usize, ty: Option<u32>| {
        let pointer = facts.ty(user.word(at));
        let class = pointer.storage_class().filter(|_| pointer.is(TypeFlags::UNTYPED_POINTER))?;
        Some((ty?, class))
    };
    let own = || result.pointee().zip(result.storage_class());
    match user.opcode() {
        _ if user.is(Traits::ACCESS_CHAIN) && user.is(Traits::UNTYPED) => {
            through(OpUntypedAccessChainKHR::ResultType, Some(user.word(OpUntypedAccessChainKHR::BaseType)))
        }
        op::UntypedArrayLengthKHR => {
            through(OpUntypedArrayLengthKHR::Pointer, Some(user.word(OpUntypedArrayLengthKHR::Structure)))
        }
        op::Store => through(OpStore::Pointer, facts.type_of(user.word(OpStore::Object))),
        op::CopyMemory => through(OpCopyMemory::Target, facts.ty(user.word(OpCopyMemory::Source)).pointee())
            .or_else(|| through(OpCopyMemory::Source, facts.ty(user.word(OpCopyMemory::Target)).pointee())),
        op::BufferPointerEXT => own(),
        op::AbortKHR => Some((user.word(OpAbortKHR::MessageType), MESSAGE)),
        _ if result.is(TypeFlags::BUFFER_POINTER) && user.result_type().is_some() => own(),
        op::Load => through(OpLoad::Pointer, result.id()),
        _ => None,
    }
}

/// `None` where the type needs no layout.
fn rules_for(context: &Context, user: Instruction, ty: u32, class: u32) -> Option<Rules> {
    let (facts, is_set) = (context.facts, |option| context.options.is_set(option));
    let bottom = facts.ty(facts.ty(ty).innermost()?);
    let is_variable = user.is(Traits::VARIABLE);
    let scalar_option = match class {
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
    Some(match class {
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
pub(super) fn relaxes_vectors(context: &Context) -> bool {
    Version::from_word(context.target.client_version()) >= Version::new(1, 1)
        || context.options.is_set("relax-block-layout")
}
