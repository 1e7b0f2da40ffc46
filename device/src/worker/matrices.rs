//! Cooperative matrices of other shapes than the fixed ones that a device's profile lists.

use std::sync::Arc;

use serde_json::Value;
use spirule_rules::{Profile, Selection, Validator, built_in};
use spirule_spirv::{Analyses, Facts, Module, TypeFlags, op, scope};

use super::physical::Physical;

const FLEXIBLE: &str = "cooperativeMatrixFlexibleDimensions";
/// With either of these features, the validator lets any shape pass.
const MORE_SHAPES: [&str; 2] = [FLEXIBLE, "cooperativeMatrixProperties2"];

/// The feature that brings the module's shapes, unless the fixed ones do.
pub(super) fn needed_feature(device: &Physical, module: &Module) -> Result<Option<&'static str>, String> {
    let facts = Facts::new(module);
    let matrices = facts.types().iter().filter(|ty| ty.opcode() == op::TypeCooperativeMatrixKHR);
    let matrices: Vec<_> = matrices.filter_map(|ty| facts.definition(ty.id()?)).collect();
    if matrices.is_empty() || fits_fixed_shapes(device, module) {
        return Ok(None);
    }
    let (shapes, analyses) = (device.flexible_matrices(), Analyses::new(&facts));
    let is_offered = |operands| shapes.iter().any(|shape| holds(shape, &analyses, operands) == Some(true));
    match matrices.iter().all(|matrix| is_offered(matrix.words_after_result())) {
        true => Ok(Some(FLEXIBLE)),
        false => {
            Err("the device has no cooperative-matrix shape, fixed or flexible, for one of the matrices"
                .into())
        }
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

/// Whether a flexible shape holds the matrix type with these operands. An integer type has no sign of its own.
fn holds(shape: &Value, analyses: &Analyses, operands: &[u32]) -> Option<bool> {
    let &[component, its_scope, rows, columns, usage] = operands else { return None };
    let [its_scope, rows, columns, usage] =
        [its_scope, rows, columns, usage].map(|id| analyses.specialized(id));
    let (axes, types): (_, &[_]) = match usage? {
        0 => (["MGranularity", "KGranularity"], &["AType"]),
        1 => (["KGranularity", "NGranularity"], &["BType"]),
        _ => (["MGranularity", "NGranularity"], &["CType", "ResultType"]),
    };
    let ty = analyses.facts().ty(component);
    let kind = match () {
        _ if ty.is(TypeFlags::BFLOAT16) => "BFLOAT",
        _ if ty.is(TypeFlags::FLOAT) => "_FLOAT",
        _ => "INT",
    };
    let type_name = format!("{kind}{}_", ty.width()?);
    let scope_name = if its_scope? == u64::from(scope::Subgroup) { "SUBGROUP" } else { "WORKGROUP" };
    let names = |member: &str, part: &str| shape[member].as_str().is_some_and(|name| name.contains(part));
    let [row_step, column_step] = axes.map(|axis| shape[axis].as_u64());
    Some(
        rows?.is_multiple_of(row_step?)
            && columns?.is_multiple_of(column_step?)
            && names("scope", scope_name)
            && types.iter().any(|member| names(member, &type_name)),
    )
}
