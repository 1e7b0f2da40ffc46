//! The ids that an example may use without defining them, and the usual execution modes.

use super::Section;

/// The number after `prefix`, and the rest: `v3f32` after `v` is 3 and `f32`.
fn numbered<'n>(name: &'n str, prefix: &str) -> Option<(u32, &'n str)> {
    let rest = name.strip_prefix(prefix)?;
    let (digits, rest) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit()).unwrap_or(rest.len()));
    Some((digits.parse().ok()?, rest))
}

/// The instruction that defines a stock id, without its result, and where it goes.
pub(super) fn definition(name: &str) -> Option<(Section, String)> {
    let import = |set: &str| Some((Section::Imports, format!("OpExtInstImport \"{set}\"")));
    match name {
        "glsl" => import("GLSL.std.450"),
        "opencl" => import("OpenCL.std"),
        "debuginfo" => import("DebugInfo"),
        "cldebug" => import("OpenCL.DebugInfo.100"),
        "debug" => import("NonSemantic.Shader.DebugInfo.100"),
        "string" => Some((Section::Strings, "OpString \"text\"".to_owned())),
        "mine" => Some((Section::Main, "OpGroupNonUniformIAdd %u32 %u32_3 ExclusiveScan %u32_1".to_owned())),
        _ => {
            let section =
                if name.starts_with("var_Function_") { Section::MainVariables } else { Section::Globals };
            Some((section, value(name).or_else(|| type_named(name))?))
        }
    }
}

fn scalar(name: &str) -> Option<String> {
    let (kind, width) = name.split_at_checked(1)?;
    match (kind, numbered(width, "")) {
        ("u", Some((_, ""))) => Some(["OpTypeInt ", width, " 0"].concat()),
        ("i", Some((_, ""))) => Some(["OpTypeInt ", width, " 1"].concat()),
        ("f", Some((_, ""))) => Some(["OpTypeFloat ", width].concat()),
        _ => (name == "bool").then(|| "OpTypeBool".to_owned()),
    }
}

fn vector(name: &str) -> Option<(u32, &str)> {
    numbered(name, "v").filter(|(_, component)| scalar(component).is_some())
}

fn type_named(name: &str) -> Option<String> {
    if let Some((count, component)) = vector(name) {
        return Some(format!("OpTypeVector %{component} {count}"));
    }
    if let Some((count, column)) = numbered(name, "m").filter(|(_, column)| vector(column).is_some()) {
        return Some(format!("OpTypeMatrix %{column} {count}"));
    }
    let (head, rest) = name.split_once('_').unwrap_or((name, ""));
    let matrix = |role| format!("OpTypeCooperativeMatrixKHR %{rest} %u32_3 %u32_16 %u32_16 %u32_{role}");
    Some(match (head, rest) {
        ("void", "") => "OpTypeVoid".to_owned(),
        ("fn", "") => "OpTypeFunction %void".to_owned(),
        ("sampler", "") => "OpTypeSampler".to_owned(),
        ("scene", "") => "OpTypeAccelerationStructureKHR".to_owned(),
        ("rayquery", "") => "OpTypeRayQueryKHR".to_owned(),
        ("hitNV" | "hitEXT", "") => format!("OpTypeHitObject{}", &head[3..]),
        _ if head.starts_with("img") => image(&head[3..], rest)?,
        (_, "") => scalar(name)?,
        ("ra", _) => format!("OpTypeRuntimeArray %{rest}"),
        ("struct", _) => format!("OpTypeStruct %{rest}"),
        ("ptr", _) => {
            rest.split_once('_').map(|(class, pointee)| format!("OpTypePointer {class} %{pointee}"))?
        }
        ("uptr", _) => format!("OpTypeUntypedPointerKHR {rest}"),
        ("sampled", _) => format!("OpTypeSampledImage %{rest}"),
        ("coopA", _) => matrix(0),
        ("coopB", _) => matrix(1),
        ("coopC", _) => matrix(2),
        _ => numbered(head, "a").map(|(length, _)| format!("OpTypeArray %{rest} %u32_{length}"))?,
    })
}

fn image(dim: &str, traits: &str) -> Option<String> {
    let (mut component, mut format) = ("f32", "Unknown");
    let (mut depth, mut arrayed, mut multisampled) = (0, 0, 0);
    let mut sampled = if matches!(dim, "SubpassData" | "TileImageDataEXT") { 2 } else { 1 };
    for word in traits.split_terminator('_') {
        match word {
            "array" => arrayed = 1,
            "depth" => depth = 1,
            "ms" => multisampled = 1,
            "storage" => sampled = 2,
            "void" => (component, sampled) = (word, 0),
            _ if word.starts_with('R') => format = word,
            _ => component = scalar(word).map(|_| word)?,
        }
    }
    let access = if component == "void" { " ReadOnly" } else { "" };
    let operands = format!("{depth} {arrayed} {multisampled} {sampled} {format}{access}");
    (!dim.is_empty()).then(|| format!("OpTypeImage %{component} {dim} {operands}"))
}

fn value(name: &str) -> Option<String> {
    let (head, rest) = name.split_once('_').unwrap_or((name, ""));
    Some(match (head, rest) {
        ("true", "") => "OpConstantTrue %bool".to_owned(),
        ("false", "") => "OpConstantFalse %bool".to_owned(),
        (_, "") => return None,
        ("null", _) => format!("OpConstantNull %{rest}"),
        ("undef", _) => format!("OpUndef %{rest}"),
        ("spec", "bool") => "OpSpecConstantTrue %bool".to_owned(),
        ("spec", _) => format!("OpSpecConstant %{rest} 1"),
        ("var", _) => format!("OpVariable %ptr_{rest} {}", rest.split_once('_')?.0),
        _ => {
            let number = match rest {
                "inf" => "0x1p+128".into(),
                "nan" => "0x1.8p+128".into(),
                _ => rest.replace('n', "-").parse::<i128>().ok()?.to_string(),
            };
            match vector(head) {
                Some((count @ ..=16, component)) => {
                    format!(
                        "OpConstantComposite %{head}{}",
                        format!(" %{component}_{rest}").repeat(count as usize)
                    )
                }
                _ => scalar(head).map(|_| format!("OpConstant %{head} {number}"))?,
            }
        }
    })
}

pub(super) fn usual_modes(model: &str) -> &'static [&'static str] {
    match model {
        "Fragment" => &["OriginUpperLeft"],
        "GLCompute" | "TaskNV" | "TaskEXT" => &["LocalSize 1 1 1"],
        "Geometry" => &["InputPoints", "OutputPoints", "OutputVertices 1", "Invocations 1"],
        "TessellationControl" => &["OutputVertices 3"],
        "TessellationEvaluation" => &["Triangles", "SpacingEqual", "VertexOrderCw"],
        "MeshNV" | "MeshEXT" => {
            &["LocalSize 1 1 1", "OutputTrianglesEXT", "OutputVertices 3", "OutputPrimitivesEXT 1"]
        }
        _ => &[],
    }
}
