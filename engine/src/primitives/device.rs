//! Primitives on the device profile. A clause that reads one runs only with a profile.

use spirule_spirv::execution_model as model;

use super::{known, primitives};
use crate::frame::{Frame, Value};
use crate::profile::{SHAPES, Shape};

primitives! {
    feature(text) -> truth, "the device has {0}", Named(|f, name, _| known(f.context.feature(name)?));
    limit(text) -> int, "the device's {0}", Named(|f, name, _| f.context.limit(name));
    not_checked(text) -> truth, "the device has {0} that fit", Named(|f, name, _| f.context.stated(name, None));
    device_version() -> version, "the device's Vulkan version", Value(|f, _| known(f.context.profile?.api_version()));
    has_stage(text, ExecutionModel) -> truth, "the device has {1} among its {0}", Named(has_stage);

    supports_matrix(id) -> truth, "the device has a cooperative-matrix shape that holds {0}", Value(|f, [ty, ..]| {
        known(Shape::any_holds_type(shapes(f)?, f.analyses(), ty)?)
    });
    supports_product(instruction) -> truth, "the device has a cooperative-matrix shape with the sizes, types, signs and saturation of {0}", Value(|f, [i, ..]| {
        known(Shape::any_holds_product(shapes(f)?, f.analyses(), f.context.instruction(i)?)?)
    });
    supports_n(int) -> truth, "the device has a cooperative-matrix shape whose N is {0}", Value(|f, [n, ..]| has_columns(f, 0, n));
    supports_k(int) -> truth, "the device has a cooperative-matrix shape whose K is {0}", Value(|f, [k, ..]| has_columns(f, 1, k));
}

fn shapes<'a>(frame: &Frame<'a>) -> Option<&'a [Shape]> {
    frame.context.stated(SHAPES, frame.context.profile?.shapes())
}

fn has_columns(frame: &Frame, which: usize, columns: u32) -> Value {
    known(shapes(frame)?.iter().any(|shape| shape.columns()[which] == u64::from(columns)))
}

fn has_stage(frame: &Frame, property: &str, model: u32) -> Value {
    let bit = match model {
        model::Vertex => "VERTEX_BIT",
        model::TessellationControl => "TESSELLATION_CONTROL_BIT",
        model::TessellationEvaluation => "TESSELLATION_EVALUATION_BIT",
        model::Geometry => "GEOMETRY_BIT",
        model::Fragment => "FRAGMENT_BIT",
        model::GLCompute => "COMPUTE_BIT",
        model::TaskNV | model::TaskEXT => "TASK_BIT_EXT",
        model::MeshNV | model::MeshEXT => "MESH_BIT_EXT",
        model::RayGenerationKHR => "RAYGEN_BIT_KHR",
        model::IntersectionKHR => "INTERSECTION_BIT_KHR",
        model::AnyHitKHR => "ANY_HIT_BIT_KHR",
        model::ClosestHitKHR => "CLOSEST_HIT_BIT_KHR",
        model::MissKHR => "MISS_BIT_KHR",
        model::CallableKHR => "CALLABLE_BIT_KHR",
        _ => return None,
    };
    let has = |name: &str| {
        frame.context.profile.and_then(|it| it.feature(&format!("{property}:VK_SHADER_STAGE_{name}")))
    };
    let is_graphics = model <= model::Fragment;
    if has("ALL") == Some(true) || is_graphics && has("ALL_GRAPHICS") == Some(true) {
        return known(true);
    }
    known(frame.context.feature(&format!("{property}:VK_SHADER_STAGE_{bit}"))?)
}
