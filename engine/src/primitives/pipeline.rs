//! Primitives on the module as a pipeline takes it, with each specialization constant at its default.

use std::collections::{BTreeMap, BTreeSet};

use spirule_spirv::facts::{BuiltInUse, Facts, TypeFlags as Flags};
use spirule_spirv::{
    built_in, decoration, execution_mode as mode, execution_model as model, op, storage_class,
};

use super::usage::{Variables, measured};
use super::{known, maybe, primitives};
use crate::evaluate::frame::{Frame, Value};
use crate::specialize::constituents;

primitives! {
    specialized(id) -> int, "the value of {0}", Value(|f, [x, ..]| number(f.context.specialized(x)?));
    least_component(id) -> int, "the least component of {0}", Value(|f, [x, ..]| components(f, x)?.into_iter().min());
    greatest_component(id) -> int, "the greatest component of {0}", Value(|f, [x, ..]| components(f, x)?.into_iter().max());
    packed_size(id) -> int, "the size of {0} in bytes", Value(|f, [x, ..]| size(f.context.footprint(x)?.packed_bytes));
    workgroup_size(instruction, int) -> int, "the workgroup size in dimension {1}", Value(|f, [e, axis, _]| workgroup_size(f, e, axis, |id| number(f.context.specialized(id)?)));
    fixed_workgroup_size(instruction, int) -> int, "the workgroup size in dimension {1}, unless it is specialized", Value(|f, [e, axis, _]| {
        workgroup_size(f, e, axis, |id| maybe(f.facts.constant_value(id)))
    });
    memory_size(instruction, StorageClass) -> int, "the size of the {1} variables in bytes", Value(memory_size);
    locations(instruction, StorageClass) -> int, "the number of {1} locations", Value(locations);
    stream_size(instruction) -> int, "the most bytes that one vertex stream captures", Value(stream_size);
    stream_count(instruction) -> int, "the number of vertex streams emitted to", Value(stream_count);
    attachments(instruction) -> int, "the number of color attachments", Value(attachments);
    built_in_count(instruction, BuiltIn) -> int, "the number of {1} built-ins in the interface of {0}", Value(|f, [e, name, _]| {
        maybe(Some(listed_built_ins(f, e, name)?.len()))
    });
    built_in_length(instruction, BuiltIn, StorageClass) -> int, "the length of the {1} array in {2}", Value(built_in_length);
    has_instruction(text) -> truth, "the module has an {0}", Named(|f, name, _| {
        let opcode = f.context.grammar.instruction_named(name)?.opcode();
        f.context.remembered("has an instruction", [opcode.into()], || known(f.module.representatives().any(|it| it.opcode() == opcode)))
    });
    has_float_mode(instruction, ExecutionMode, int) -> truth, "{0} has {1} for {2}-bit floats", Value(|f, [e, mode, width]| {
        let mut modes = f.facts.execution_modes(f.facts.entry_point(e)?.function);
        f.context.spend(modes.len())?;
        known(modes.any(|it| it.words_from(2) == [mode, width]))
    });
    float_operands(instruction, int) -> int, "the number of {1}-bit floating-point operands of {0}", Value(|f, [i, width, _]| {
        let is_that_wide = |id: &u32| f.ids.ty(*id).is(Flags::FLOAT) && f.ids.ty(*id).width() == Some(width);
        f.context.spend(f.context.instruction(i)?.words().len())?;
        maybe(Some(f.context.instruction(i)?.used_ids().filter(is_that_wide).count()))
    });
}

fn number(value: u64) -> Value {
    Some(value.try_into().unwrap_or(i64::MAX))
}

/// A size that is past every limit stops growing, so that checks can add and multiply it without overflow.
pub(super) fn size(value: u64) -> Value {
    number(value.min(1 << 60))
}

/// The length of an array.
pub(super) fn specialized_count(frame: &Frame, array: u32) -> Option<u64> {
    frame
        .facts
        .ty(array)
        .count()
        .or_else(|| frame.context.specialized(frame.facts.definition(array)?.word(3)))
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
    // Those that are no variables come first.
    let constant = facts.uses_of_built_in(built_in::WorkgroupSize).first();
    let ids = constant.and_then(|used| constituents(facts, used.decoration.target()));
    match ids.or_else(|| Some(facts.execution_mode(function, mode::LocalSizeId)?.words_from(3))) {
        Some(ids) => value(*ids.get(axis)?),
        None => known(*facts.execution_mode(function, mode::LocalSize)?.words_from(3).get(axis)?),
    }
}

/// Blocks alias each other, and other variables follow one another. The report names one of unknown size.
fn memory_size(frame: &Frame, [entry, class, _]: [u32; 3]) -> Value {
    let facts = frame.facts;
    measured(frame, entry, Variables { classes: &[class], with_listed: true }, "memory", |variables| {
        let mut end = 0u64;
        for (id, ty) in variables.iter().filter_map(|&id| Some((id, facts.data_type(id)?))) {
            let Some(footprint) = frame.context.footprint(ty) else {
                frame.context.leave_unchecked(&format!("the size of {}", frame.context.name(id)));
                continue;
            };
            let start = if facts.ty(ty).is(Flags::BLOCK) { 0 } else { footprint.aligned(end) };
            end = end.max(start.saturating_add(footprint.bytes));
        }
        size(end)
    })
}

/// The variables of a storage class in an entry point's interface, each once.
fn listed(frame: &Frame, entry: u32, wanted: impl Fn(u32) -> bool) -> Option<Vec<u32>> {
    let mut ids = frame.facts.entry_point(entry)?.interface(frame.module).to_vec();
    frame.context.spend(ids.len())?;
    ids.retain(|&id| frame.facts.ty(id).storage_class().is_some_and(&wanted));
    ids.sort_unstable();
    ids.dedup();
    Some(ids)
}

fn listed_built_ins<'a>(frame: &Frame<'a>, entry: u32, name: u32) -> Option<Vec<&'a BuiltInUse>> {
    let (all, mut found) = (frame.facts.uses_of_built_in(name), Vec::new());
    for id in listed(frame, entry, |_| true)? {
        let rest = all[all.partition_point(|used| used.variable < Some(id))..].iter();
        found.extend(rest.take_while(|used| used.variable == Some(id)));
    }
    frame.context.spend(found.len())?;
    Some(found)
}

/// Without the arrays over vertices and views. It is 0 if the interface lacks the built-in.
fn built_in_length(frame: &Frame, [entry, name, class]: [u32; 3]) -> Value {
    let facts = frame.facts;
    let length = |used: &BuiltInUse| {
        let element = |ty| facts.ty(ty).element().filter(|&element| facts.ty(element).is(Flags::ARRAY));
        let array =
            used.data_type.filter(|_| facts.ty(used.variable.unwrap_or(0)).storage_class() == Some(class))?;
        specialized_count(
            frame,
            Some(element(array).unwrap_or(array)).filter(|&ty| facts.ty(ty).is(Flags::ARRAY))?,
        )
    };
    size(listed_built_ins(frame, entry, name)?.into_iter().filter_map(length).max().unwrap_or(0))
}

/// One more than the last location of the stage's inputs or outputs.
fn locations(frame: &Frame, [entry, class, _]: [u32; 3]) -> Value {
    let (facts, is_input) = (frame.facts, class == storage_class::Input);
    let stage = facts.entry_point(entry)?.model;
    let end = |variable| {
        let has = |decoration| facts.is_decorated(variable, decoration);
        let is_arrayed = match stage {
            model::TessellationControl => !has(decoration::Patch),
            model::TessellationEvaluation | model::Geometry => is_input && !has(decoration::Patch),
            model::MeshEXT | model::MeshNV => !is_input,
            _ => has(decoration::PerVertexKHR),
        };
        let ty = under_array(facts, facts.data_type(variable)?, is_arrayed);
        let footprint = frame.context.footprint(under_array(facts, ty, has(decoration::PerViewNV)))?;
        let start = facts.decoration_value(variable, None, decoration::Location);
        footprint.located_end.or(start.map(|start| footprint.locations.saturating_add(start.into())))
    };
    size(listed(frame, entry, |its| its == class)?.into_iter().filter_map(end).max().unwrap_or(0))
}

fn under_array(facts: &Facts, ty: u32, is_arrayed: bool) -> u32 {
    facts.ty(ty).element().filter(|_| is_arrayed && facts.ty(ty).is(Flags::ARRAY)).unwrap_or(ty)
}

/// The locations that a fragment shader's outputs take, without the gaps between them.
fn attachments(frame: &Frame, [entry, ..]: [u32; 3]) -> Value {
    let facts = frame.facts;
    let run = |variable| {
        let start = u64::from(facts.decoration_value(variable, None, decoration::Location)?);
        Some((start, start.saturating_add(frame.context.footprint(facts.data_type(variable)?)?.locations)))
    };
    let outputs = listed(frame, entry, |class| class == storage_class::Output)?;
    let (mut count, mut reached) = (0, 0);
    for (start, end) in outputs.into_iter().filter_map(run).collect::<BTreeSet<_>>() {
        count += end.saturating_sub(start.max(reached));
        reached = end.max(reached);
    }
    size(count)
}

/// Each stream captures, for each of its buffers, up to the end of the last output in it.
fn stream_size(frame: &Frame, [entry, ..]: [u32; 3]) -> Value {
    let facts = frame.facts;
    let mut ends = BTreeMap::<(u32, u32), u64>::new();
    for variable in listed(frame, entry, |class| class == storage_class::Output)? {
        let value = |decoration| facts.decoration_value(variable, None, decoration);
        let Some(buffer) = value(decoration::XfbBuffer) else { continue };
        let bytes = frame.context.footprint(facts.data_type(variable)?)?.packed_bytes;
        let end = ends.entry((value(decoration::Stream).unwrap_or(0), buffer)).or_default();
        *end = bytes.saturating_add(value(decoration::Offset).unwrap_or(0).into()).max(*end);
    }
    let ends: Vec<_> = ends.into_iter().collect();
    let total = |buffers: &[(_, u64)]| buffers.iter().fold(0u64, |sum, (_, end)| sum.saturating_add(*end));
    size(ends.chunk_by(|a, b| a.0.0 == b.0.0).map(total).max().unwrap_or(0))
}

fn stream_count(frame: &Frame, [entry, ..]: [u32; 3]) -> Value {
    let (facts, root) =
        (frame.facts, frame.facts.function_with_id(frame.facts.entry_point(entry)?.function)?);
    frame.context.remembered("streams", [root as usize], || {
        let (mut streams, mut seen, mut open) = (BTreeSet::new(), BTreeSet::new(), vec![root]);
        while let Some(function) = open.pop() {
            if !seen.insert(function) {
                continue;
            }
            let body = facts.functions()[function as usize].instructions.clone();
            frame.context.spend(Facts::SORTING * body.len())?;
            open.extend(facts.call_graph().edges(function));
            streams.extend(frame.module.instructions_in(body).filter_map(|it| match it.opcode() {
                op::EmitVertex => Some(0),
                op::EmitStreamVertex => frame.context.specialized(it.word(1)),
                _ => None,
            }));
        }
        maybe(Some(streams.len()))
    })
}
