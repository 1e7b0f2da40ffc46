//! The cooperative-matrix products that a device supports.

use serde_json::Value;
use spirule_spirv::facts::TypeFlags as Flags;
use spirule_spirv::operands::*;
use spirule_spirv::{Analyses, Instruction, cooperative_matrix_operands as operands, fp_encoding, op, scope};

/// The member of a profile's capability block that lists the shapes.
pub(crate) const SHAPES: &str = "cooperativeMatrixProperties";

/// One `VkCooperativeMatrixPropertiesKHR`.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Shape {
    /// A, B, C and the result.
    matrices: [Matrix; 4],
    saturates: bool,
}

#[derive(Debug, Clone, PartialEq)]
struct Matrix {
    scope: u64,
    rows: u64,
    columns: u64,
    usage: u64,
    /// As `VkComponentTypeKHR` names it, without the sign of an integer: `FLOAT16`, `INT8`.
    component: String,
    is_signed: bool,
}

impl Shape {
    pub(super) fn parse(value: &Value) -> Option<Self> {
        let scope = match value["scope"].as_str()? {
            name if name.contains("SUBGROUP") => scope::Subgroup,
            name if name.contains("WORKGROUP") => scope::Workgroup,
            name if name.contains("QUEUE") => scope::QueueFamily,
            _ => scope::Device,
        };
        let matrix = |rows: &str, columns: &str, usage, component: &str| {
            let name = value[component].as_str().unwrap_or_default().trim_start_matches("VK_COMPONENT_TYPE_");
            let name =
                name.rsplit_once('_').map_or(name, |(name, _vendor)| name).replace("FLOAT_", "FLOAT8_");
            Some(Matrix {
                scope: scope.into(),
                rows: value[rows].as_u64()?,
                columns: value[columns].as_u64()?,
                usage,
                is_signed: name.starts_with("SINT"),
                component: name.trim_start_matches(['S', 'U']).into(),
            })
        };
        let matrices = [
            matrix("MSize", "KSize", 0, "AType")?,
            matrix("KSize", "NSize", 1, "BType")?,
            matrix("MSize", "NSize", 2, "CType")?,
            matrix("MSize", "NSize", 2, "ResultType")?,
        ];
        Some(Self { matrices, saturates: value["saturatingAccumulation"] == true })
    }

    /// `None` if the type is no `OpTypeCooperativeMatrixKHR`, or its size is unknown.
    pub fn any_holds_type(shapes: &[Self], analyses: &Analyses, ty: u32) -> Option<bool> {
        let wanted = Matrix::of(analyses, ty, false)?;
        let unsigned = |matrix: &Matrix| Matrix { is_signed: false, ..matrix.clone() };
        Some(shapes.iter().flat_map(|shape| &shape.matrices).any(|matrix| unsigned(matrix) == wanted))
    }

    /// The same of an `OpCooperativeMatrixMulAddKHR`.
    pub fn any_holds_product(shapes: &[Self], analyses: &Analyses, product: Instruction) -> Option<bool> {
        use OpCooperativeMatrixMulAddKHR::{A, B, C, CooperativeMatrixOperands};
        let has = |bit| product.word(CooperativeMatrixOperands) & bit != 0;
        let matrix = |word, signed| Matrix::of(analyses, product.word(word), has(signed));
        let matrices = [
            matrix(A, operands::MatrixASignedComponentsKHR)?,
            matrix(B, operands::MatrixBSignedComponentsKHR)?,
            matrix(C, operands::MatrixCSignedComponentsKHR)?,
            matrix(ResultType, operands::MatrixResultSignedComponentsKHR)?,
        ];
        Some(shapes.contains(&Self { matrices, saturates: has(operands::SaturatingAccumulationKHR) }))
    }

    /// N and K.
    pub fn columns(&self) -> [u64; 2] {
        [self.matrices[1].columns, self.matrices[0].columns]
    }
}

impl Matrix {
    fn of(analyses: &Analyses, id: u32, is_signed: bool) -> Option<Self> {
        use OpTypeCooperativeMatrixKHR::{Columns, ComponentType, Rows, Scope, Use};
        let facts = analyses.facts();
        let ty = facts.type_definition(id).filter(|ty| ty.opcode() == op::TypeCooperativeMatrixKHR)?;
        let (component, declared) =
            (facts.ty(ty.word(ComponentType)), facts.type_definition(ty.word(ComponentType))?);
        let component = match declared.words_from(OpTypeFloat::FloatingPointEncoding) {
            _ if component.is(Flags::INT) => format!("INT{}", component.width()?),
            [fp_encoding::BFloat16KHR] => "BFLOAT16".into(),
            [fp_encoding::Float8E4M3EXT] => "FLOAT8_E4M3".into(),
            [fp_encoding::Float8E5M2EXT] => "FLOAT8_E5M2".into(),
            _ => format!("FLOAT{}", component.width()?),
        };
        let [scope, rows, columns, usage] =
            [Scope, Rows, Columns, Use].map(|word| analyses.specialized(ty.word(word)));
        Some(Self { scope: scope?, rows: rows?, columns: columns?, usage: usage?, component, is_signed })
    }
}
