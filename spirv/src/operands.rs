//! The word of an instruction at which each operand starts, as in `store.word(OpStore::Pointer)`.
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
    OpAtomicIAdd { ResultType: 1, Result: 2, Pointer: 3, Memory: 4, Semantics: 5, Value: 6 }
    OpCompositeConstruct { ResultType: 1, Result: 2, Constituents: 3 }
    OpControlBarrier { Execution: 1, Memory: 2, Semantics: 3 }
    OpCopyObject { ResultType: 1, Result: 2, Operand: 3 }
    OpGroupIAdd { ResultType: 1, Result: 2, Execution: 3, Operation: 4, X: 5 }
    OpGroupNonUniformShuffle { ResultType: 1, Result: 2, Execution: 3, Value: 4, InvocationId: 5 }
    OpLogicalNot { ResultType: 1, Result: 2, Operand: 3 }
    OpSubgroupShuffleINTEL { ResultType: 1, Result: 2, Data: 3, InvocationId: 4 }
    OpUntypedImageTexelPointerEXT { ResultType: 1, Result: 2, ImageType: 3, Image: 4, Coordinate: 5, Sample: 6 }
    OpUntypedVariableKHR { ResultType: 1, Result: 2, StorageClass: 3, DataType: 4, Initializer: 5 }
    OpAbortKHR { MessageType: 1, Message: 2 }
    OpAccessChain { ResultType: 1, Result: 2, Base: 3, Indexes: 4 }
    OpBranchConditional { Condition: 1, TrueLabel: 2, FalseLabel: 3, BranchWeights: 4 }
    OpCapability { Capability: 1 }
    OpCompositeExtract { ResultType: 1, Result: 2, Composite: 3, Indexes: 4 }
    OpCompositeInsert { ResultType: 1, Result: 2, Object: 3, Composite: 4, Indexes: 5 }
    OpConditionalExtensionINTEL { Condition: 1, Name: 2 }
    OpConstant { ResultType: 1, Result: 2, Value: 3 }
    OpConstantComposite { ResultType: 1, Result: 2, Constituents: 3 }
    OpConstantSizeOfEXT { ResultType: 1, Result: 2, Type: 3 }
    OpConvertFToU { ResultType: 1, Result: 2, FloatValue: 3 }
    OpCooperativeMatrixMulAddKHR { ResultType: 1, Result: 2, A: 3, B: 4, C: 5, CooperativeMatrixOperands: 6 }
    OpCopyMemory { Target: 1, Source: 2, MemoryAccess: 3 }
    OpDecorate { Target: 1, Decoration: 2, Parameters: 3 }
    OpEmitMeshTasksEXT { GroupCountX: 1, GroupCountY: 2, GroupCountZ: 3, Payload: 4 }
    OpEmitStreamVertex { Stream: 1 }
    OpEntryPoint { ExecutionModel: 1, EntryPoint: 2, Name: 3 }
    OpExecutionMode { EntryPoint: 1, Mode: 2, Parameters: 3 }
    OpExtInst { ResultType: 1, Result: 2, Set: 3, Instruction: 4, Operands: 5 }
    OpExtInstImport { Result: 1, Name: 2 }
    OpExtension { Name: 1 }
    OpFunction { ResultType: 1, Result: 2, FunctionControl: 3, FunctionType: 4 }
    OpFunctionCall { ResultType: 1, Result: 2, Function: 3, Arguments: 4 }
    OpGraphConstantARM { ResultType: 1, Result: 2, GraphConstantID: 3 }
    OpGraphEntryPointARM { Graph: 1, Name: 2 }
    OpGraphInputARM { ResultType: 1, Result: 2, InputIndex: 3, ElementIndex: 4 }
    OpGraphSetOutputARM { Value: 1, OutputIndex: 2, ElementIndex: 3 }
    OpGroupDecorate { DecorationGroup: 1, Targets: 2 }
    OpIAdd { ResultType: 1, Result: 2, Operand1: 3, Operand2: 4 }
    OpLabel { Result: 1 }
    OpLine { File: 1, Line: 2, Column: 3 }
    OpLoad { ResultType: 1, Result: 2, Pointer: 3, MemoryAccess: 4 }
    OpLoopMerge { MergeBlock: 1, ContinueTarget: 2, LoopControl: 3 }
    OpMemberDecorate { StructureType: 1, Member: 2, Decoration: 3, Parameters: 4 }
    OpMemberName { Type: 1, Member: 2, Name: 3 }
    OpMemoryModel { AddressingModel: 1, MemoryModel: 2 }
    OpName { Target: 1, Name: 2 }
    OpPhi { ResultType: 1, Result: 2, Parents: 3 }
    OpPtrAccessChain { ResultType: 1, Result: 2, Base: 3, Element: 4, Indexes: 5 }
    OpReturnValue { Value: 1 }
    OpSDiv { ResultType: 1, Result: 2, Operand1: 3, Operand2: 4 }
    OpSamplerImageAddressingModeNV { BitWidth: 1 }
    OpSelect { ResultType: 1, Result: 2, Condition: 3, Object1: 4, Object2: 5 }
    OpSelectionMerge { MergeBlock: 1, SelectionControl: 2 }
    OpSetMeshOutputsEXT { VertexCount: 1, PrimitiveCount: 2 }
    OpShiftLeftLogical { ResultType: 1, Result: 2, Base: 3, Shift: 4 }
    OpSource { SourceLanguage: 1, Version: 2, File: 3, Source: 4 }
    OpSourceContinued { ContinuedSource: 1 }
    OpSpecConstantOp { ResultType: 1, Result: 2, Opcode: 3 }
    OpStore { Pointer: 1, Object: 2, MemoryAccess: 3 }
    OpString { Result: 1, String: 2 }
    OpSwitch { Selector: 1, Default: 2, Targets: 3 }
    OpTypeArray { Result: 1, ElementType: 2, Length: 3 }
    OpTypeCooperativeMatrixKHR { Result: 1, ComponentType: 2, Scope: 3, Rows: 4, Columns: 5, Use: 6 }
    OpTypeFloat { Result: 1, Width: 2, FloatingPointEncoding: 3 }
    OpTypeForwardPointer { PointerType: 1, StorageClass: 2 }
    OpTypeFunction { Result: 1, ReturnType: 2, Parameters: 3 }
    OpTypeImage { Result: 1, SampledType: 2, Dim: 3, Depth: 4, Arrayed: 5, MS: 6, Sampled: 7, ImageFormat: 8, AccessQualifier: 9 }
    OpTypeInt { Result: 1, Width: 2, Signedness: 3 }
    OpTypeMatrix { Result: 1, ColumnType: 2, ColumnCount: 3 }
    OpTypePointer { Result: 1, StorageClass: 2, Type: 3 }
    OpTypeRuntimeArray { Result: 1, ElementType: 2 }
    OpTypeSampledImage { Result: 1, ImageType: 2 }
    OpTypeStruct { Result: 1, Members: 2 }
    OpTypeTensorARM { Result: 1, ElementType: 2, Rank: 3, Shape: 4 }
    OpTypeVector { Result: 1, ComponentType: 2, ComponentCount: 3 }
    OpUDiv { ResultType: 1, Result: 2, Operand1: 3, Operand2: 4 }
    OpUntypedAccessChainKHR { ResultType: 1, Result: 2, BaseType: 3, Base: 4, Indexes: 5 }
    OpUntypedArrayLengthKHR { ResultType: 1, Result: 2, Structure: 3, Pointer: 4, ArrayMember: 5 }
    OpUntypedPtrAccessChainKHR { ResultType: 1, Result: 2, BaseType: 3, Base: 4, Element: 5, Indexes: 6 }
    OpVariable { ResultType: 1, Result: 2, StorageClass: 3, Initializer: 4 }
    OpVectorExtractDynamic { ResultType: 1, Result: 2, Vector: 3, Index: 4 }
    OpVectorInsertDynamic { ResultType: 1, Result: 2, Vector: 3, Component: 4, Index: 5 }
    OpVectorShuffle { ResultType: 1, Result: 2, Vector1: 3, Vector2: 4, Components: 5 }
    Kernel { Kernel: 5, Name: 6, NumArguments: 7, Flags: 8, Attributes: 9 }
    PrintfInfo { PrintfID: 5, FormatString: 6, ArgumentSizes: 7 }
    DebugGraph { Graph: 5, Name: 6 }
    DebugOperation { DebugGraph: 5, Name: 6, Instructions: 7 }
    DebugBuildIdentifier { Identifier: 5, Flags: 6 }
    DebugDeclare { LocalVariable: 5, Variable: 6, Expression: 7, Indexes: 8 }
    DebugFunction { Name: 5, Type: 6, Source: 7, Line: 8, Column: 9, Parent: 10, LinkageName: 11, Flags: 12, ScopeLine: 13, Declaration: 14 }
    DebugFunctionDefinition { Function: 5, Definition: 6 }
    DebugGlobalVariable { Name: 5, Type: 6, Source: 7, Line: 8, Column: 9, Parent: 10, LinkageName: 11, Variable: 12, Flags: 13, StaticMemberDeclaration: 14 }
    DebugLine { Source: 5, LineStart: 6, LineEnd: 7, ColumnStart: 8, ColumnEnd: 9 }
    DebugLocalVariable { Name: 5, Type: 6, Source: 7, Line: 8, Column: 9, Parent: 10, Flags: 11, ArgNumber: 12 }
    DebugSource { File: 5, Text: 6 }
    DebugSourceContinued { Text: 5 }
    DebugTypeArray { BaseType: 5, ComponentCounts: 6 }
    DebugTypeComposite { Name: 5, Tag: 6, Source: 7, Line: 8, Column: 9, Parent: 10, LinkageName: 11, Size: 12, Flags: 13, Members: 14 }
    DebugTypeMember { Name: 5, Type: 6, Source: 7, Line: 8, Column: 9, Offset: 10, Size: 11, Flags: 12, Value: 13 }
    DebugTypePointer { BaseType: 5, StorageClass: 6, Flags: 7 }
    DebugTypeQualifier { BaseType: 5, TypeQualifier: 6 }
    DebugTypedef { Name: 5, BaseType: 6, Source: 7, Line: 8, Column: 9, Parent: 10 }
}
