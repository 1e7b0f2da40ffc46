//! Where each instruction belongs.

use spirule_engine::Context;
use spirule_spirv::{IdKind, Instruction, op};

use crate::native::debug_info;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Section {
    Capabilities,
    Extensions,
    Imports,
    MemoryModel,
    SamplerAddressing,
    EntryPoints,
    Modes,
    Sources,
    Names,
    Processes,
    Annotations,
    Globals,
    Declarations,
    Definitions,
    Graphs,
}

impl Section {
    pub fn name(self) -> &'static str {
        match self {
            Self::Capabilities => "the capabilities",
            Self::Extensions => "the extensions",
            Self::Imports => "the imports",
            Self::MemoryModel => "the memory model",
            Self::SamplerAddressing => "the sampler addressing mode",
            Self::EntryPoints => "the entry points",
            Self::Modes => "the execution modes",
            Self::Sources => "the strings and sources",
            Self::Names => "the names",
            Self::Processes => "the OpModuleProcessed instructions",
            Self::Annotations => "the annotations",
            Self::Globals => "the types, constants and global variables",
            Self::Declarations | Self::Definitions => "the functions",
            Self::Graphs => "the graphs",
        }
    }
}

/// Where an instruction may stand.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Home {
    Only(Section),
    GlobalsOrBlock,
    /// From the globals on: between functions, and in blocks.
    NonSemantic,
    /// From the globals on, even between blocks.
    Line,
    /// Debug information that describes the module, or one place in a function.
    GlobalDebug,
    LocalDebug,
    Block,
}

#[inline]
pub(super) fn home(context: &Context, instruction: Instruction) -> Home {
    Home::Only(match instruction.opcode() {
        op::Capability | op::ConditionalCapabilityINTEL => Section::Capabilities,
        op::Extension | op::ConditionalExtensionINTEL => Section::Extensions,
        op::ExtInstImport => Section::Imports,
        op::MemoryModel => Section::MemoryModel,
        op::SamplerImageAddressingModeNV => Section::SamplerAddressing,
        op::EntryPoint | op::ConditionalEntryPointINTEL => Section::EntryPoints,
        op::ExecutionMode | op::ExecutionModeId => Section::Modes,
        op::String | op::SourceContinued..=op::SourceExtension => Section::Sources,
        op::Name | op::MemberName => Section::Names,
        op::ModuleProcessed => Section::Processes,
        op::Decorate..=op::GroupMemberDecorate
        | op::DecorateId
        | op::DecorateString
        | op::MemberDecorateString
        | op::MemberDecorateIdEXT
        | op::AliasDomainDeclINTEL..=op::AliasScopeListDeclINTEL => Section::Annotations,
        op::TypeForwardPointer
        | op::TypeStructContinuedINTEL..=op::SpecConstantCompositeContinuedINTEL
        | op::ConstantStringAMDX
        | op::SpecConstantStringAMDX
        | op::AsmTargetINTEL
        | op::AsmINTEL
        | op::GraphConstantARM => Section::Globals,
        op::GraphEntryPointARM => Section::Graphs,
        op::Variable | op::UntypedVariableKHR | op::Undef | op::PoisonKHR | op::ConstantPipeStorage => {
            return Home::GlobalsOrBlock;
        }
        op::Line | op::NoLine => return Home::Line,
        op::ExtInst | op::ExtInstWithForwardRefsKHR => return home_of_extended(instruction),
        _ => match context.facts.result_of(instruction.index()).kind() {
            IdKind::Type | IdKind::Constant | IdKind::SpecConstant => Section::Globals,
            _ => return Home::Block,
        },
    })
}

fn home_of_extended(instruction: Instruction) -> Home {
    match debug_info(instruction).map(|spec| spec.name()) {
        Some(
            "DebugScope"
            | "DebugNoScope"
            | "DebugDeclare"
            | "DebugValue"
            | "DebugLine"
            | "DebugNoLine"
            | "DebugFunctionDefinition",
        ) => Home::LocalDebug,
        Some(_) => Home::GlobalDebug,
        None if instruction.is_non_semantic() => Home::NonSemantic,
        None => Home::Block,
    }
}
