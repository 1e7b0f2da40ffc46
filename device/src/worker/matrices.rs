//! Cooperative matrices of other shapes than the fixed ones that a device's profile lists.

use std::sync::Arc;

use serde_json::Value;
use spirule_rules::{Profile, Selection, Validator, built_in};
use spirule_spirv::{Analyses, Facts, Instruction, Module, TypeFlags, op, scope};

use super::physical::Physical;

const FLEXIBLE: &str = "cooperativeMatrixFlexibleDimensions";
/// With either of these features, the validator lets any shape pass.
const MORE_SHAPES: [&str; 2] = [FLEXIBLE, "cooperativeMatrixProperties2"];

/// The members of a shape that name the components of its four matrices.
const MEMBERS: [&str; 4] = ["AType", "BType", "CType", "ResultType"];

/// The feature that brings the module's shapes, unless the fixed ones do.
pub(super) fn needed_feature(device: &Physical, module: &Module) -> Result<Option<&'static str>, String> {
    let facts = Facts::new(module);
    let matrices = facts.types().iter().filter(|ty| ty.opcode() == op::TypeCooperativeMatrixKHR);
    let matrices: Vec<_> = matrices.filter_map(|ty| ty.id()).collect();
    if matrices.is_empty() || fits_fixed_shapes(device, module) {
        return Ok(None);
    }
    let (shapes, analyses) = (device.flexible_matrices(), Analyses::new(&facts));
    let is_held = |&matrix: &u32| {
        shapes.iter().any(|shape| {
            MEMBERS.iter().any(|member| holds(shape, member, &analyses, matrix, None) == Some(true))
        })
    };
    let mut products = module.instructions_with(op::CooperativeMatrixMulAddKHR);
    let is_computed = |product| shapes.iter().any(|shape| computes(shape, &analyses, product));
    match matrices.iter().all(is_held) && products.all(is_computed) {
        true => Ok(Some(FLEXIBLE)),
        false => Err("the device has no cooperative-matrix shape, fixed or flexible, for one of the matrices or products".into()),
    }
}

fn fits_fixed_shapes(device: &Physical, module: &Module) -> bool {
    let mut profile = device.profile();
    let structures = profile["capabilities"]["device"]["features"].as_object_mut();
    for (name, feature) in structures.into_iter().flatten().flat_map(|(_, it)| it.as_object_mut()).flatten() {
        *feature = (*feature == true && !MORE_SHAPES.contains(&name.as_str())).into();
    }
    let mut selection = Selection::default();
    selection.target = format!("vulkan1.{}", device.minor).parse().ok();
    selection.profile = Some(Arc::new(Profile::parse(&profile.to_string(), None).expect("it parsed before")));
    Validator::new(&built_in::rulebook(), &selection).is_ok_and(|it| it.validate_module("", module).valid)
}

/// Whether one flexible shape has all four matrices of an `OpCooperativeMatrixMulAddKHR`, and its saturation.
fn computes(shape: &Value, analyses: &Analyses, product: Instruction) -> bool {
    let &[a, b, c, ref rest @ ..] = product.words_after_result() else { return false };
    // The operand's first four bits say which matrices are signed, and the fifth asks for saturation.
    let has = |bit: usize| rest.first().is_some_and(|operands| operands >> bit & 1 == 1);
    let mut matrices = [a, b, c, product.result_id()].into_iter().zip(MEMBERS).enumerate();
    shape["saturatingAccumulation"] == has(4)
        && matrices.all(|(bit, (matrix, member))| {
            holds(shape, member, analyses, matrix, Some(has(bit))) == Some(true)
        })
}

/// Whether one member of a flexible shape holds a matrix, or a matrix type. Only a product gives integers a sign.
fn holds(
    shape: &Value,
    member: &str,
    analyses: &Analyses,
    matrix: u32,
    is_signed: Option<bool>,
) -> Option<bool> {
    let facts = analyses.facts();
    let &[component, its_scope, rows, columns, usage] = facts.type_definition(matrix)?.words_after_result()
    else {
        return None;
    };
    let [its_scope, rows, columns, usage] =
        [its_scope, rows, columns, usage].map(|id| analyses.specialized(id));
    let axes = match (usage?, member) {
        (0, "AType") => ["MGranularity", "KGranularity"],
        (1, "BType") => ["KGranularity", "NGranularity"],
        (2, "CType" | "ResultType") => ["MGranularity", "NGranularity"],
        _ => return None,
    };
    let ty = facts.ty(component);
    let kind = match is_signed {
        _ if ty.is(TypeFlags::BFLOAT16) => "BFLOAT",
        _ if ty.is(TypeFlags::FLOAT) => "_FLOAT",
        Some(true) => "SINT",
        Some(false) => "UINT",
        None => "INT",
    };
    let scope_name = if its_scope? == u64::from(scope::Subgroup) { "SUBGROUP" } else { "WORKGROUP" };
    let names = |member: &str, part: &str| shape[member].as_str().is_some_and(|name| name.contains(part));
    let [row_step, column_step] = axes.map(|axis| shape[axis].as_u64());
    Some(
        rows?.is_multiple_of(row_step?)
            && columns?.is_multiple_of(column_step?)
            && names("scope", scope_name)
            && names(member, &format!("{kind}{}_", ty.width()?)),
    )
}
