//! What tells one invocation of a stage from the others.

use spirule_spirv::{TypeFlags, built_in, decoration, execution_model as model, op, storage_class};

use super::builder::Builder;

/// Three words for [`describe`].
pub(super) fn load(b: &mut Builder) -> [u32; 3] {
    let (word, zero) = (b.u32_type(), b.u32(0));
    match b.entry.model {
        model::Vertex => {
            [read(b, built_in::VertexIndex, word, 1)[0], read(b, built_in::InstanceIndex, word, 1)[0], zero]
        }
        model::Fragment => {
            let float = b.ty(op::TypeFloat, &[32]);
            let coordinates = read(b, built_in::FragCoord, float, 4);
            [coordinates[0], coordinates[1], zero]
        }
        model::TessellationControl | model::TessellationEvaluation | model::Geometry => {
            [read(b, built_in::PrimitiveId, word, 1)[0], zero, zero]
        }
        _ => {
            let id = read(b, built_in::GlobalInvocationId, word, 3);
            [id[0], id[1], id[2]]
        }
    }
}

pub(super) fn describe(model: u32, [x, y, z]: [u64; 3]) -> String {
    match model {
        model::Vertex => format!("vertex {x} of instance {y}"),
        model::Fragment => {
            let [x, y] = [x, y].map(|bits| f32::from_bits(bits as u32).floor());
            format!("the fragment at ({x}, {y})")
        }
        model::TessellationControl | model::TessellationEvaluation => format!("patch {x}"),
        model::Geometry => format!("primitive {x}"),
        _ => format!("invocation ({x}, {y}, {z})"),
    }
}

/// The bits of each component of an input built-in. An entry point may list only one variable for it.
pub(super) fn read(b: &mut Builder, name: u32, component: u32, count: u32) -> Vec<u32> {
    let (facts, entry) = (b.facts, b.entry);
    let mut uses = facts.uses_of_built_in(name).iter();
    let listed = uses.find_map(|used| {
        let is_input = |&id: &u32| facts.ty(id).storage_class() == Some(storage_class::Input);
        let variable =
            used.variable.filter(|id| is_input(id) && entry.interface(facts.module()).contains(id))?;
        let ty = used.data_type?;
        let pointer = used.decoration.member().map_or(variable, |member| {
            let (pointer, member) = (b.ty(op::TypePointer, &[storage_class::Input, ty]), b.u32(member));
            b.value(op::AccessChain, pointer, &[variable, member])
        });
        let of = facts.ty(ty);
        Some((pointer, ty, of.component().filter(|_| of.is(TypeFlags::VECTOR)).unwrap_or(ty)))
    });
    let (pointer, ty, component) = listed.unwrap_or_else(|| {
        let ty = if count > 1 { b.ty(op::TypeVector, &[component, count]) } else { component };
        let variable = b.built_ins.get(&name).copied().unwrap_or_else(|| {
            let variable = b.variable(storage_class::Input, ty, None);
            b.decorate(&[variable, decoration::BuiltIn, name]);
            b.built_ins.insert(name, variable);
            variable
        });
        (variable, ty, component)
    });
    let whole = b.value(op::Load, ty, &[pointer]);
    let bits = |index| {
        let scalar =
            if count > 1 { b.value(op::CompositeExtract, component, &[whole, index]) } else { whole };
        b.words(component, scalar)[0]
    };
    (0..count).map(bits).collect()
}
