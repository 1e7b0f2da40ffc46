//! Primitives on the module as a pipeline takes it, with each specialization constant at its default.

use spirule_spirv::TypeFlags as Flags;
use spirule_spirv::operands::*;

use super::{known, maybe, primitives};
use crate::frame::Value;

primitives! {
    specialized(id) -> int, "the value of {0}", Value(|f, [x, ..]| number(f.analyses().specialized(x)));
    least_component(id) -> int, "the least component of {0}", Value(|f, [x, ..]| f.analyses().scalars(x)?.into_iter().min());
    greatest_component(id) -> int, "the greatest component of {0}", Value(|f, [x, ..]| f.analyses().scalars(x)?.into_iter().max());
    packed_size(id) -> int, "the size of {0} in bytes", Value(|f, [x, ..]| size(f.analyses().footprint(x).map(|it| it.packed_bytes)));
    workgroup_size(instruction, int) -> int, "the workgroup size in dimension {1}", Value(|f, [e, axis, _]| {
        number(f.analyses().workgroup_size(e, axis, |id| f.analyses().specialized(id)))
    });
    fixed_workgroup_size(instruction, int) -> int, "the workgroup size in dimension {1}, unless it is specialized", Value(|f, [e, axis, _]| {
        maybe(f.analyses().workgroup_size(e, axis, |id| f.facts.constant_value(id)))
    });
    memory_size(instruction, StorageClass) -> int, "the size of the {1} variables in bytes", Value(|f, [e, class, _]| {
        size(f.analyses().memory_size(e, class, |id| f.context.leave_unchecked(&format!("the size of {}", f.context.name(id)))))
    });
    locations(instruction, StorageClass) -> int, "the number of {1} locations", Value(|f, [e, class, _]| size(f.analyses().locations(e, class)));
    output_components(instruction) -> int, "the number of components in the outputs for one vertex", Value(|f, [e, ..]| size(f.analyses().output_components(e, false)));
    patch_components(instruction) -> int, "the number of components in the Patch outputs", Value(|f, [e, ..]| size(f.analyses().output_components(e, true)));
    stream_size(instruction) -> int, "the most bytes that one vertex stream captures", Value(|f, [e, ..]| size(f.analyses().stream_size(e)));
    stream_count(instruction) -> int, "the number of vertex streams emitted to", Value(|f, [e, ..]| size(f.analyses().stream_count(e)));
    attachments(instruction) -> int, "the number of color attachments", Value(|f, [e, ..]| size(f.analyses().attachments(e)));
    built_in_count(instruction, BuiltIn) -> int, "the number of {1} built-ins in the interface of {0}", Value(|f, [e, name, _]| {
        maybe(Some(f.analyses().listed_built_ins(e, name)?.len()))
    });
    built_in_length(instruction, BuiltIn, StorageClass) -> int, "the length of the {1} array in {2}", Value(|f, [e, name, class]| {
        size(f.analyses().built_in_length(e, name, class))
    });
    writable_resources(instruction) -> int, "the number of writable storage resources", Value(|f, [e, ..]| size(f.analyses().writable_resources(e)));
    written_resources(instruction) -> int, "the number of storage buffers and images that are written", Value(|f, [e, ..]| size(f.analyses().written_resources(e)));
    descriptors(text, instruction) -> int, "the number of {0} that {1} uses", Named(|f, name, e| size(f.analyses().descriptors(name, e)));
    members_end(id) -> int, "the end of the last member of {0}", Value(|f, [x, ..]| size(f.analyses().members_end(x)));
    has_instruction(text) -> truth, "the module has an {0}", Named(|f, name, _| {
        let opcode = f.context.grammar.instruction_named(name)?.opcode();
        f.analyses().remembered("has an instruction", [opcode.into()], || known(f.module.has(opcode)))
    });
    has_float_mode(instruction, ExecutionMode, int) -> truth, "{0} has {1} for {2}-bit floats", Value(|f, [e, mode, width]| {
        let mut modes = f.facts.execution_modes(f.facts.entry_point(e)?.function);
        f.context.spend(modes.len())?;
        known(modes.any(|it| it.words_from(OpExecutionMode::Mode) == [mode, width]))
    });
    float_operands(instruction, int) -> int, "the number of {1}-bit floating-point operands of {0}", Value(|f, [i, width, _]| {
        let is_that_wide = |id: &u32| f.ids.ty(*id).is(Flags::FLOAT) && f.ids.ty(*id).width() == Some(width);
        f.context.spend(f.context.instruction(i)?.words().len())?;
        maybe(Some(f.context.instruction(i)?.used_ids().filter(is_that_wide).count()))
    });
}

fn number(value: Option<u64>) -> Value {
    Some(value?.try_into().unwrap_or(i64::MAX))
}

/// A size that is past every limit stops growing, so that checks can add and multiply it without overflow.
fn size(value: Option<u64>) -> Value {
    number(Some(value?.min(1 << 60)))
}
