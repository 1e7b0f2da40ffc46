//! Primitives on the module as a pipeline takes it, with each specialization constant at its default.

use std::collections::{BTreeSet, HashSet};

use spirule_spirv::facts::{EntryPoint, TypeFlags as Flags};
use spirule_spirv::{
    built_in, decoration, execution_mode as mode, execution_model as model, op, storage_class,
};

use super::{known, maybe, primitives};
use crate::evaluate::frame::{Frame, Value};
use crate::specialize::constituents;

primitives! {
    specialized(id) -> int, "the value of {0}", Value(|f, [x, ..]| number(f.context.specialized(x)?));
    least_component(id) -> int, "the least component of {0}", Value(|f, [x, ..]| components(f, x)?.into_iter().min());
    greatest_component(id) -> int, "the greatest component of {0}", Value(|f, [x, ..]| components(f, x)?.into_iter().max());
    packed_size(id) -> int, "the size of {0} in bytes", Value(|f, [x, ..]| number(f.context.footprint(x)?.packed_bytes));
    workgroup_size(instruction, int) -> int, "the workgroup size in dimension {1}", Value(|f, [e, axis, _]| workgroup_size(f, e, axis, |id| number(f.context.specialized(id)?)));
    fixed_workgroup_size(instruction, int) -> int, "the workgroup size in dimension {1}, unless it is specialized", Value(|f, [e, axis, _]| {
        workgroup_size(f, e, axis, |id| maybe(f.facts.constant_value(id)))
    });
    memory_size(instruction, StorageClass) -> int, "the size of the {1} variables in bytes", Value(memory_size);
    locations(instruction, StorageClass) -> int, "the number of {1} locations", Value(locations);
    stream_size(instruction) -> int, "the most bytes that one vertex stream captures", Value(stream_size);
    stream_count(instruction) -> int, "the number of vertex streams emitted to", Value(stream_count);
    written_resources(instruction) -> int, "the number of writable storage resources", Value(written_resources);
    built_in_count(instruction, BuiltIn) -> int, "the number of {1} built-ins in the interface of {0}", Value(|f, [e, name, _]| {
        let (interface, all) = (f.facts.entry_point(e)?.interface(f.module), f.facts.built_ins());
        f.context.spend(all.len())?;
        let named = all.iter().filter(|used| used.built_in == name).filter_map(|used| used.variable);
        maybe(Some(named.filter(|id| f.context.spend(interface.len()).is_some() && interface.contains(id)).count()))
    });
    has_float_mode(instruction, ExecutionMode, int) -> truth, "{0} has {1} for {2}-bit floats", Value(|f, [e, mode, width]| {
        let mut modes = f.facts.execution_modes(f.facts.entry_point(e)?.function);
        f.context.spend(modes.len())?;
        known(modes.any(|it| it.words_from(2) == [mode, width]))
    });
    float_operands(instruction, int) -> int, "the number of {1}-bit floating-point operands of {0}", Value(|f, [i, width, _]| {
        let is_that_wide = |id: &u32| f.ids.ty(*id).is(Flags::FLOAT) && f.ids.ty(*id).width() == Some(width);
        maybe(Some(f.context.instruction(i)?.used_ids().filter(is_that_wide).count()))
    });
}

fn number(value: u64) -> Value {
    Some(value.try_into().unwrap_or(i64::MAX))
}

/// The scalars of a constant that is a scalar, a vector, or an array of vectors.
fn components(frame: &Frame, id: u32) -> Option<Vec<i64>> {
    let parts = |id| constituents(frame.facts, id).map_or_else(|| vec![id], <[u32]>::to_vec);
    let mut scalars = Vec::new();
    for vector in parts(id) {
        let ids = parts(vector);
        frame.context.spend(ids.len())?;
        scalars.extend(ids.into_iter().filter_map(|id| frame.context.signed_specialized(id)));
    }
    Some(scalars)
}

/// The `WorkgroupSize` built-in overrides both execution modes.
fn workgroup_size(frame: &Frame, entry: u32, axis: u32, value: impl Fn(u32) -> Value) -> Value {
    let (facts, axis) = (frame.facts, axis as usize);
    let function = facts.entry_point(entry)?.function;
    frame.context.spend(facts.built_ins().len())?;
    let mut sizes = facts.built_ins().iter().filter(|used| used.built_in == built_in::WorkgroupSize);
    let ids = sizes.find_map(|used| constituents(facts, used.decoration.target()));
    match ids.or_else(|| Some(facts.execution_mode(function, mode::LocalSizeId)?.words_from(3))) {
        Some(ids) => value(*ids.get(axis)?),
        None => known(*facts.execution_mode(function, mode::LocalSize)?.words_from(3).get(axis)?),
    }
}

fn call_tree(frame: &Frame, entry: &EntryPoint) -> Option<HashSet<u32>> {
    let facts = frame.facts;
    let (mut seen, mut open) = (HashSet::new(), vec![facts.function_with_id(entry.function)?]);
    while let Some(function) = open.pop() {
        frame.context.spend(1)?;
        if seen.insert(function) {
            open.extend(facts.call_graph().edges(function));
        }
    }
    Some(seen)
}

/// The global variables that an entry point lists or uses, in the order of their ids.
fn variables(frame: &Frame, entry: u32, wanted: impl Fn(u32) -> bool) -> Option<Vec<u32>> {
    let (facts, entry) = (frame.facts, frame.facts.entry_point(entry)?);
    let used = call_tree(frame, entry)?.into_iter().map(|function| facts.globals_used_by(function));
    let mut ids = BTreeSet::new();
    for list in used.chain([entry.interface(frame.module)]) {
        frame.context.spend(list.len())?;
        ids.extend(list.iter().filter(|&&id| facts.ty(id).storage_class().is_some_and(&wanted)));
    }
    Some(ids.into_iter().collect())
}

/// Blocks alias each other, and other variables follow one another. One of unknown size counts for nothing.
fn memory_size(frame: &Frame, [entry, class, _]: [u32; 3]) -> Value {
    let (facts, mut end) = (frame.facts, 0u64);
    for ty in variables(frame, entry, |its| its == class)?.into_iter().filter_map(|id| facts.data_type(id)) {
        let Some(footprint) = frame.context.footprint(ty) else { continue };
        let start = if facts.ty(ty).is(Flags::BLOCK) {
            0
        } else {
            end.checked_next_multiple_of(footprint.alignment)?
        };
        end = end.max(start.saturating_add(footprint.bytes));
    }
    number(end)
}

/// One more than the last location of the stage's inputs or outputs.
fn locations(frame: &Frame, [entry, class, _]: [u32; 3]) -> Value {
    let (facts, is_input) = (frame.facts, class == storage_class::Input);
    let stage = facts.entry_point(entry)?.model;
    let mut end = 0u64;
    for variable in variables(frame, entry, |its| its == class)? {
        let has = |decoration| facts.is_decorated(variable, decoration);
        let is_arrayed = match stage {
            model::TessellationControl => !has(decoration::Patch),
            model::TessellationEvaluation | model::Geometry => is_input && !has(decoration::Patch),
            model::MeshEXT | model::MeshNV => !is_input,
            _ => has(decoration::PerVertexKHR),
        };
        let declared = facts.data_type(variable)?;
        let ty = facts.ty(declared).element().filter(|_| is_arrayed && facts.ty(declared).is(Flags::ARRAY));
        let ty = ty.unwrap_or(declared);
        let mut next = facts.decoration_value(variable, None, decoration::Location).map(u64::from);
        let whole = [ty];
        for (&part, member) in facts.members(ty).unwrap_or(&whole).iter().zip(0..) {
            frame.context.spend(1)?;
            let start =
                facts.decoration_value(ty, Some(member), decoration::Location).map(u64::from).or(next);
            next = start
                .zip(frame.context.footprint(part))
                .map(|(start, it)| start.saturating_add(it.locations));
            end = end.max(next.unwrap_or(0));
        }
    }
    number(end)
}

/// Each stream captures, for each of its buffers, up to the end of the last output in it.
fn stream_size(frame: &Frame, [entry, ..]: [u32; 3]) -> Value {
    let facts = frame.facts;
    let mut ends = std::collections::BTreeMap::<(u32, u32), u64>::new();
    for variable in variables(frame, entry, |class| class == storage_class::Output)? {
        let value = |decoration| facts.decoration_value(variable, None, decoration);
        let Some(buffer) = value(decoration::XfbBuffer) else { continue };
        let size = frame.context.footprint(facts.data_type(variable)?)?.packed_bytes;
        let end = ends.entry((value(decoration::Stream).unwrap_or(0), buffer)).or_default();
        *end = size.saturating_add(value(decoration::Offset).unwrap_or(0).into()).max(*end);
    }
    let ends: Vec<_> = ends.into_iter().collect();
    let total = |buffers: &[(_, u64)]| buffers.iter().fold(0u64, |sum, (_, end)| sum.saturating_add(*end));
    number(ends.chunk_by(|a, b| a.0.0 == b.0.0).map(total).max().unwrap_or(0))
}

fn stream_count(frame: &Frame, [entry, ..]: [u32; 3]) -> Value {
    let (facts, mut streams) = (frame.facts, HashSet::new());
    for function in call_tree(frame, facts.entry_point(entry)?)? {
        let body = facts.functions()[function as usize].instructions.clone();
        frame.context.spend(body.len())?;
        streams.extend(frame.module.instructions_in(body).filter_map(|it| match it.opcode() {
            op::EmitVertex => Some(0),
            op::EmitStreamVertex => frame.context.specialized(it.word(1)),
            _ => None,
        }));
    }
    maybe(Some(streams.len()))
}

/// Storage buffers, images and tensors that no `NonWritable` covers. An array counts once.
fn written_resources(frame: &Frame, [entry, ..]: [u32; 3]) -> Value {
    use storage_class::{StorageBuffer, Uniform, UniformConstant};
    let (facts, mut count) = (frame.facts, 0);
    for variable in
        variables(frame, entry, |class| [StorageBuffer, Uniform, UniformConstant].contains(&class))?
    {
        let Some(ty) = facts.data_type(variable).and_then(|ty| facts.ty(ty).innermost()) else { continue };
        let definition = facts.definition(ty)?;
        let is_writable = if let Some(members) = facts.members(ty) {
            frame.context.spend(members.len())?;
            let is_open = |member| facts.decoration(ty, Some(member), decoration::NonWritable).is_none();
            let is_storage =
                facts.ty(variable).storage_class()? == StorageBuffer || facts.ty(ty).is(Flags::BUFFER_BLOCK);
            is_storage && (0..members.len() as u32).any(is_open)
        } else {
            let is_attachment = matches!(
                definition.word(3),
                spirule_spirv::dim::SubpassData | spirule_spirv::dim::TileImageDataEXT
            );
            facts.ty(ty).is(Flags::TENSOR)
                || definition.opcode() == op::TypeImage && definition.word(7) == 2 && !is_attachment
        };
        count += u32::from(is_writable && !facts.is_decorated(variable, decoration::NonWritable));
    }
    known(count)
}
