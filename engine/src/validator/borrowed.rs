//! The extensions that bind a module which neither declares them nor has a capability of theirs.

use spirule_spirv::facts::Facts;
use spirule_spirv::operands::*;
use spirule_spirv::{Version, capability, execution_mode as mode, op};

/// Each of these is the only document to define something that the module uses.
pub(super) fn borrowed_extensions<'a>(facts: &Facts) -> impl Iterator<Item = &'a str> + use<'a> {
    let module = facts.module();
    let mut preamble = module.instructions().take_while(|it| it.opcode() != op::MemoryModel);
    let has_non_semantic_set = module.version() < Version::new(1, 6)
        && preamble.any(|it| it.opcode() == op::ExtInstImport && it.is_non_semantic());
    let stencil_modes = mode::StencilRefUnchangedFrontAMD..=mode::StencilRefLessBackAMD;
    let has_stencil_mode = facts.has_capability(capability::StencilExportEXT)
        && module
            .instructions_with(op::ExecutionMode)
            .any(|it| stencil_modes.contains(&it.word(OpExecutionMode::Mode)));
    let has_vector_atomics = facts.has_capability(capability::AtomicFloat16VectorNV);
    let has_half_add = facts.has_capability(capability::AtomicFloat16AddEXT);
    [
        ("SPV_KHR_non_semantic_info", has_non_semantic_set),
        ("SPV_AMD_shader_early_and_late_fragment_tests", has_stencil_mode),
        ("SPV_EXT_shader_atomic_float_add", has_vector_atomics || has_half_add),
        ("SPV_EXT_shader_atomic_float_min_max", has_vector_atomics),
    ]
    .into_iter()
    .filter_map(|(name, is_used)| is_used.then_some(name))
}
