//! The vertices and attachments of a draw: the job's, or made-up ones.

use std::collections::BTreeMap;

use ash::vk;
use spirule_spirv::{Analyses, built_in, decoration, execution_mode, execution_model, storage_class};

use super::images::Wanted;
use super::memory::Memory;
use super::refusal::{Refusal, unsupported, wrong};
use super::stages::{Program, find};
use crate::job::{self, Topology, pack, require};
use crate::reflect::{self, ImageType, Resources, Uses};
use crate::task::{Attribute, Binding, Draw, Role, Shape};
use crate::texels::Extent;
use crate::values::Scalar;

const DEFAULT_SIZE: [u32; 2] = [64, 64];
/// Where a stage writes `Layer`: one for each face of a cube.
const DEFAULT_LAYERS: u32 = 6;
/// No device has more attachments of one kind.
const MAX_ATTACHMENTS: u32 = 64;
/// What the float inputs of made-up vertices hold. Whichever is the position, it makes a triangle in view.
const CORNERS: [[f64; 4]; 3] = [[-0.75, 0.75, 0.5, 1.0], [0.75, 0.75, 0.5, 1.0], [0.0, -0.75, 0.5, 1.0]];

/// The type of each location of a stage's inputs or outputs, and a bit for each component that it has there.
fn locations(program: &Program, class: u32) -> BTreeMap<u32, (Scalar, u32)> {
    let mut locations = BTreeMap::new();
    for slot in reflect::slots(&Analyses::new(program.facts), program.entry(), class) {
        // The second source of blending has no attachment of its own.
        if program.facts.decoration_value(slot.variable, None, decoration::Index) != Some(1) {
            let first = slot.component / slot.scalar.width().div_ceil(32);
            locations.entry(slot.location).or_insert((slot.scalar, 0)).1 |=
                ((1 << slot.count.min(4)) - 1) << first.min(3) & 0xf;
        }
    }
    locations
}

fn topology(programs: &[Program], given: Option<Topology>) -> Result<Topology, Refusal> {
    use Topology::*;
    let geometry = find(programs, execution_model::Geometry);
    let takes =
        |mode| geometry.is_some_and(|it| it.facts.execution_mode(it.entry().function, mode).is_some());
    let suitable: &[_] = match () {
        _ if find(programs, execution_model::TessellationControl).is_some() => &[PatchList],
        _ if takes(execution_mode::InputPoints) => &[PointList],
        _ if takes(execution_mode::InputLines) => &[LineList, LineStrip],
        _ if takes(execution_mode::InputLinesAdjacency) => &[LineListWithAdjacency],
        _ if takes(execution_mode::InputTrianglesAdjacency) => &[TriangleListWithAdjacency],
        _ if geometry.is_some() => &[TriangleList, TriangleStrip],
        _ if find(programs, execution_model::Vertex).is_some_and(|it| writes(it, built_in::PointSize)) => {
            &[TriangleList, TriangleStrip, LineList, LineStrip, PointList]
        }
        _ if given == Some(PointList) => {
            return wrong("a point_list needs a vertex stage that writes PointSize");
        }
        _ => &[TriangleList, TriangleStrip, LineList, LineStrip],
    };
    match given {
        Some(given) if !suitable.contains(&given) => wrong(format!(
            "the stages take no {}, only {}",
            serde_json::json!(given),
            serde_json::json!(suitable)
        )),
        _ => Ok(given.unwrap_or(suitable[0])),
    }
}

/// Whether the stage's code touches an output built-in.
fn writes(program: &Program, name: u32) -> bool {
    let (analyses, entry) = (Analyses::new(program.facts), program.entry().instruction);
    analyses.listed_built_ins(entry, name).unwrap_or_default().iter().any(|used| {
        let output =
            used.variable.filter(|&id| program.facts.ty(id).storage_class() == Some(storage_class::Output));
        let accesses = output.and_then(|variable| analyses.accesses(entry, variable));
        accesses.is_some_and(|accesses| accesses.may_touch(used.decoration.member()))
    })
}

/// The extent of a draw's attachments.
pub(super) fn frame(programs: &[Program], given: Option<&job::Draw>) -> Result<Extent, Refusal> {
    let [width, height] = given.and_then(|draw| draw.size).unwrap_or(DEFAULT_SIZE);
    let is_layered = programs.iter().any(|program| writes(program, built_in::Layer));
    let layers = given.and_then(|draw| draw.layers).unwrap_or(if is_layered { DEFAULT_LAYERS } else { 1 });
    require(width > 0 && height > 0 && layers > 0, "the draw", "has a size or layers of 0")?;
    Ok(Extent { size: [width, height, 1], layers, levels: 1 })
}

/// Vulkan numbers these formats by their components, and within that, unsigned, signed, float.
fn vertex_format(scalar: Scalar, components: u32) -> i32 {
    let first = if scalar.width() == 64 { vk::Format::R64_UINT } else { vk::Format::R32_UINT };
    first.as_raw()
        + 3 * (components as i32 - 1)
        + if scalar.is_float() { 2 } else { scalar.is_signed().into() }
}

/// One location of the vertex stage's inputs.
struct Input<'j> {
    location: u32,
    /// As the attribute stores it: with at least 32 bits.
    scalar: Scalar,
    components: u32,
    given: Option<&'j job::Attribute>,
}

impl Input<'_> {
    /// How many vertices, or instances, the job has values for.
    fn length(&self, per_instance: bool) -> Option<u32> {
        let given = self.given.filter(|given| given.per_instance == per_instance)?;
        Some(given.values.len() as u32 / self.components)
    }
}

fn inputs<'j>(
    vertex: Option<&Program>,
    given: Option<&'j [job::Attribute]>,
) -> Result<Vec<Input<'j>>, Refusal> {
    let locations = vertex.map(|vertex| locations(vertex, storage_class::Input)).unwrap_or_default();
    if let Some(surplus) = given.into_iter().flatten().find(|it| !locations.contains_key(&it.location)) {
        return wrong(format!("no vertex stage has an input at location {}", surplus.location));
    }
    let input = |(location, (scalar, mask)): (u32, (Scalar, u32))| {
        let scalar = match scalar {
            Scalar::F16 => Scalar::F32,
            Scalar::I16 | Scalar::U16 => Scalar::U32.with_sign(scalar.is_signed()),
            wide => wide,
        };
        let own = given.map(|all| all.iter().find(|it| it.location == location));
        let (owner, components) = (format!("attribute {location}"), mask.max(1).ilog2() + 1);
        require(own.is_none_or(|own| own.is_some()), &owner, "is missing from the job")?;
        let is_whole = own.flatten().is_none_or(|it| it.values.len().is_multiple_of(components as usize));
        require(is_whole, &owner, &format!("needs {components} values for each vertex"))?;
        Ok(Input { location, scalar, components, given: own.flatten() })
    };
    locations.into_iter().map(input).collect()
}

impl Memory<'_> {
    /// `programs` has a fragment stage, and a vertex stage unless it has a mesh stage. `bindings` are filled.
    pub fn draw(
        &mut self,
        programs: &[Program],
        resources: &Resources,
        bindings: &[Binding],
    ) -> Result<Draw, Refusal> {
        let nothing = job::Draw::default();
        let given = self.job.draw.as_ref().unwrap_or(&nothing);
        let vertex = find(programs, execution_model::Vertex);
        let has_vertices = given.vertices.or(given.instances).is_some()
            || given.topology.is_some()
            || !given.indices.is_empty();
        require(
            vertex.is_some() || !has_vertices,
            "a mesh stage",
            "takes no vertices: dispatch counts its workgroups",
        )?;
        let (topology, patch_points) = (topology(programs, given.topology)?, given.patch_points.unwrap_or(3));
        require(patch_points > 0, "patch_points", "is 0")?;

        let inputs = inputs(vertex, given.attributes.as_deref())?;
        let shortest = |per_instance| inputs.iter().filter_map(|input| input.length(per_instance)).min();
        let one_primitive = match topology {
            Topology::PatchList => patch_points,
            Topology::LineListWithAdjacency => 4,
            Topology::TriangleListWithAdjacency => 6,
            _ => 3,
        };
        let indexed = given.indices.iter().max().map(|last| last.saturating_add(1));
        let vertices = given.vertices.or(indexed).or(shortest(false)).unwrap_or(one_primitive);
        let instances = given.instances.or(shortest(true)).unwrap_or(1);
        require(indexed <= Some(vertices), "indices", &format!("go past the draw's {vertices} vertices"))?;
        let attributes = inputs
            .iter()
            .map(|input| self.attribute(input, vertices, instances))
            .collect::<Result<_, _>>()?;
        let mut indices = None;
        if indexed.is_some() {
            self.reserve(given.indices.len() as u64 * 4)?;
            indices = Some(
                self.add_buffer(Vec::from_iter(given.indices.iter().flat_map(|it| it.to_le_bytes())).into()),
            );
        }
        let depth = given.attachments.iter().find(|it| it.location.is_none());
        Ok(Draw {
            frame: self.frame.unwrap_or(Extent::ONE_TEXEL),
            topology,
            patch_points,
            count: if indexed.is_some() { given.indices.len() as u32 } else { vertices },
            instances,
            indices,
            attributes,
            colors: self.colors(find(programs, execution_model::Fragment), &given.attachments)?,
            depth: depth.map(|depth| self.attachment(depth, Scalar::F32)).transpose()?,
            inputs: input_attachments(resources, bindings)?,
        })
    }

    fn attribute(&mut self, input: &Input, vertices: u32, instances: u32) -> Result<Attribute, Refusal> {
        let &Input { location, scalar, components, given } = input;
        let per_instance = given.is_some_and(|given| given.per_instance);
        let (count, stride) =
            (if per_instance { instances } else { vertices }.max(1), components * scalar.size() as u32);
        let owner = format!("attribute {location}");
        let is_enough = input.length(per_instance).is_none_or(|length| length >= count);
        require(
            is_enough,
            &owner,
            &format!("needs {components} values for each of {count} vertices or instances"),
        )?;
        self.reserve(u64::from(input.length(per_instance).unwrap_or(count)) * u64::from(stride))?;
        let bytes = match given {
            Some(given) => pack(scalar, &given.values, &owner)?,
            None => {
                let (mut bytes, mut numbers) = (Vec::new(), self.numbers((u32::MAX, 1), location));
                let corners = CORNERS.iter().cycle().take(count as usize);
                for &value in corners.flat_map(|corner| &corner[..components as usize]) {
                    let bits =
                        if scalar.is_float() { scalar.float_bits(value) } else { numbers.next(scalar) };
                    scalar.write(bits, &mut bytes);
                }
                bytes
            }
        };
        let (format, buffer) = (vertex_format(scalar, components), self.add_buffer(bytes.into()));
        Ok(Attribute { location, format, stride, per_instance, buffer })
    }

    fn colors(
        &mut self,
        fragment: Option<&Program>,
        given: &[job::Image],
    ) -> Result<Vec<Option<(usize, u32)>>, Refusal> {
        let outputs = fragment.map(|it| locations(it, storage_class::Output)).unwrap_or_default();
        if let Some(surplus) = given.iter().filter_map(|it| it.location).find(|at| !outputs.contains_key(at))
        {
            return wrong(format!("the fragment stage has no output at location {surplus}"));
        }
        let mut colors = Vec::new();
        for (location, (scalar, mask)) in outputs {
            let mut unlisted = job::Image::default();
            unlisted.location = Some(location);
            let image = given.iter().find(|it| it.location == Some(location)).unwrap_or(&unlisted);
            put(&mut colors, location, (self.attachment(image, scalar)?, mask))?;
        }
        Ok(colors)
    }

    fn attachment(&mut self, given: &job::Image, sampled_type: Scalar) -> Result<usize, Refusal> {
        let ty = ImageType {
            shape: Shape::PLAIN,
            sampled_type,
            format: None,
            is_depth: false,
            input_attachment_index: None,
        };
        let wanted = Wanted { role: Role::Attachment, ty, uses: &Uses::default(), is_filtered: false };
        self.image(given.place(), Some(given), &wanted)
    }
}

/// Sets one attachment of a list that may have gaps.
fn put<T: Clone>(list: &mut Vec<Option<T>>, index: u32, attachment: T) -> Result<(), Refusal> {
    if index >= MAX_ATTACHMENTS {
        return unsupported(format!("the draw needs more than {MAX_ATTACHMENTS} attachments of one kind"));
    }
    list.resize(list.len().max(index as usize + 1), None);
    match list[index as usize].replace(attachment) {
        Some(_) => unsupported(format!("two bindings share the input attachment {index}")),
        None => Ok(()),
    }
}

fn input_attachments(resources: &Resources, bindings: &[Binding]) -> Result<Vec<Option<usize>>, Refusal> {
    let mut inputs = Vec::new();
    for Binding { descriptor, elements } in bindings.iter().filter(|it| it.descriptor.stages != 0) {
        let image = resources[&(descriptor.set, descriptor.binding)].image;
        let Some(image) = image.filter(|_| descriptor.kind == vk::DescriptorType::INPUT_ATTACHMENT.as_raw())
        else {
            continue;
        };
        let Some(first) = image.input_attachment_index else {
            return unsupported(
                "an input attachment without an InputAttachmentIndex needs dynamic rendering",
            );
        };
        for (offset, image) in (0..).zip(elements.iter().filter_map(|element| element.image)) {
            put(&mut inputs, first.saturating_add(offset), image)?;
        }
    }
    Ok(inputs)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn vertex_formats_follow_vulkan_s_numbers() {
        let cases = [
            (Scalar::U32, 1, vk::Format::R32_UINT),
            (Scalar::I32, 2, vk::Format::R32G32_SINT),
            (Scalar::F32, 4, vk::Format::R32G32B32A32_SFLOAT),
            (Scalar::F64, 3, vk::Format::R64G64B64_SFLOAT),
        ];
        for (scalar, components, format) in cases {
            assert_eq!(vertex_format(scalar, components), format.as_raw());
        }
    }
}
