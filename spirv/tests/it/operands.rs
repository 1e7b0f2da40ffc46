//! Generates `src/operands.rs`.

use spirule_spirv::grammar::{InstructionSpec, OperandSpec};
use spirule_spirv::{Category, Quantifier, SetId};

use crate::GRAMMAR;

/// The core instructions whose operands Rust code reads.
const CORE: &str = "
    OpAtomicIAdd OpCompositeConstruct OpControlBarrier OpCopyObject OpGroupIAdd OpGroupNonUniformShuffle OpLogicalNot
    OpSubgroupShuffleINTEL OpUntypedImageTexelPointerEXT OpUntypedVariableKHR
    OpAbortKHR OpAccessChain OpBranchConditional OpCapability OpCompositeExtract OpCompositeInsert
    OpConditionalExtensionINTEL OpConstant OpConstantComposite OpConstantSizeOfEXT OpConvertFToU
    OpCooperativeMatrixMulAddKHR OpCopyMemory OpDecorate OpEmitMeshTasksEXT
    OpEmitStreamVertex OpEntryPoint OpExecutionMode OpExtInst
    OpExtInstImport OpExtension OpFunction OpFunctionCall OpGraphConstantARM OpGraphEntryPointARM OpGraphInputARM
    OpGraphSetOutputARM OpGroupDecorate OpIAdd OpLabel OpLine OpLoad OpLoopMerge OpMemberDecorate OpMemberName
    OpMemoryModel OpName OpPhi OpPtrAccessChain OpReturnValue OpSDiv OpSamplerImageAddressingModeNV OpSelect OpSelectionMerge
    OpSetMeshOutputsEXT OpShiftLeftLogical OpSource OpSourceContinued OpSpecConstantOp OpStore OpString OpSwitch OpTypeArray
    OpTypeCooperativeMatrixKHR OpTypeFloat OpTypeForwardPointer OpTypeFunction OpTypeImage OpTypeInt OpTypeMatrix
    OpTypePointer OpTypeRuntimeArray OpTypeSampledImage OpTypeStruct OpTypeTensorARM OpTypeVector OpUDiv
    OpUntypedAccessChainKHR OpUntypedArrayLengthKHR OpUntypedPtrAccessChainKHR OpVariable OpVectorExtractDynamic
    OpVectorInsertDynamic OpVectorShuffle";

/// The same for the extended instruction sets.
const EXTENDED: [(&str, &str); 3] = [
    ("NonSemantic.ClspvReflection.1", "Kernel PrintfInfo"),
    ("NonSemantic.Graph.DebugInfo.1", "DebugGraph DebugOperation"),
    (
        "NonSemantic.Shader.DebugInfo.100",
        "DebugBuildIdentifier DebugDeclare DebugFunction DebugFunctionDefinition DebugGlobalVariable DebugLine
        DebugLocalVariable DebugSource DebugSourceContinued DebugTypeArray DebugTypeComposite DebugTypeMember
        DebugTypePointer DebugTypeQualifier DebugTypedef",
    ),
];

const HEAD: &str = r#"//! The word of an instruction at which each operand starts, as in `store.word(OpStore::Pointer)`.
//!
//! `Parameters` after an enumerant are its parameters. An operand that has no fixed place is left out.
//! `UPDATE=1 cargo test -p spirule-spirv` generates this file for the instructions in `tests/it/operands.rs`.
#![allow(non_snake_case, non_upper_case_globals)]

/// Of any instruction that has one.
pub const ResultType: usize = 1;

macro_rules! operands {
    ($($instruction:ident { $($operand:ident: $word:literal),* })*) => {
        $(pub mod $instruction { $(pub const $operand: usize = $word;)* })*
    };
}

operands! {
"#;

fn has_parameters(operand: OperandSpec) -> bool {
    operand.kind().enumerants().any(|enumerant| enumerant.parameters().len() > 0)
}

fn line(spec: InstructionSpec) -> String {
    // An extended instruction's own operands follow the four of `OpExtInst`.
    let first = if spec.set().id() == SetId::CORE { 1 } else { 5 };
    let mut places = Vec::new();
    for (word, operand) in (first..).zip(spec.operands()) {
        places.push(format!("{}: {word}", operand.name()));
        if operand.category() == Category::Value && has_parameters(operand) {
            places.push(format!("Parameters: {}", word + 1));
        }
        let is_wide = matches!(operand.category(), Category::String | Category::TypedNumber | Category::Pair);
        let repeats = !matches!(operand.quantifier(), Quantifier::One | Quantifier::Optional);
        if is_wide || repeats || has_parameters(operand) {
            break;
        }
    }
    format!("    {} {{ {} }}\n", spec.name(), places.join(", "))
}

#[test]
fn operands_are_fresh() {
    let core = CORE.split_whitespace().map(|name| GRAMMAR.instruction_named(name).unwrap());
    let extended = EXTENDED.iter().flat_map(|(set, names)| {
        names.split_whitespace().map(|name| GRAMMAR.set_named(set).unwrap().instruction_named(name).unwrap())
    });
    let text = format!("{HEAD}{}}}\n", core.chain(extended).map(line).collect::<String>());
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/src/operands.rs");
    if std::env::var_os("UPDATE").is_some() {
        std::fs::write(path, &text).unwrap();
    }
    assert!(std::fs::read_to_string(path).unwrap() == text, "run this test with UPDATE=1");
}
