//! What the grammar decides: the capabilities, versions and extensions that instructions and enumerants need.

use spirule_engine::{Cells, Context, Findings, Native};
use spirule_spirv::grammar::Enumerant;
use spirule_spirv::operands::*;
use spirule_spirv::{Category, Instruction, Operand, built_in, group_operation, op};

use super::clause;

const AMD_BALLOT: &str = "SPV_AMD_shader_ballot";

/// Takes a native clause, an instruction, the word to mark, and the message.
type Report<'r> = &'r mut dyn FnMut(Native, Instruction, Option<usize>, String);

pub(super) fn check(context: &Context, findings: &mut Findings) {
    let mut is_clear = true;
    let doubtful = context.module.representatives().filter(|&it| !is_all_free(context, it));
    scan(context, doubtful, &mut |_, _, _, _| is_clear = false);
    if !is_clear {
        scan(context, context.module.instructions(), &mut |clause, instruction, word, message| {
            let reported = findings.report(clause, instruction, || message);
            if let Some(word) = word {
                reported.word(word);
            }
        });
    }
}

fn scan<'m>(context: &Context, instructions: impl Iterator<Item = Instruction<'m>>, report: Report) {
    // The first revisions of SPV_AMD_shader_ballot asked for no capability.
    let has_amd_ballot = context.facts.has_extension(AMD_BALLOT);
    let is_exempt = |it: Instruction| {
        has_amd_ballot && (op::GroupIAddNonUniformAMD..=op::GroupSMaxNonUniformAMD).contains(&it.opcode())
    };
    for instruction in instructions {
        if !is_exempt(instruction) {
            check_opcode(context, report, instruction);
        }
        for operand in instruction
            .operands()
            .filter(|operand| matches!(operand.category(), Category::Value | Category::Mask))
        {
            check_operand(context, report, instruction, operand);
        }
        if instruction.is_extended() {
            check_extended(context, report, instruction);
        } else if instruction.opcode() == op::Extension
            && !context.allows_extension(&instruction.string(OpExtension::Name))
        {
            let message =
                format!("{:?} is not among the allowed extensions", instruction.string(OpExtension::Name));
            report(clause::extension_selected, instruction, Some(OpExtension::Name), message);
        }
    }
}

/// The first thing that a module lacks: the native clause, and what is needed.
type Lack = Option<(Native, String)>;

/// Most of what a module uses is in its version, and needs no capability or one that it has.
#[inline(always)]
fn is_free(context: &Context, cells: Cells) -> bool {
    cells.until.is_none()
        && cells.since.is_some_and(|since| since <= context.module.version())
        && cells.capabilities.first().is_none_or(|&capability| context.facts.has_capability(capability))
}

/// A quick first look, which leaves masks with bits, extensions and extended instructions to [`scan`].
fn is_all_free(context: &Context, instruction: Instruction) -> bool {
    let is_free_operand = |operand: Operand| match operand.category() {
        Category::Value => operand
            .kind()
            .enumerant(operand.word())
            .is_some_and(|it| is_free(context, context.cells_of_enumerant(it))),
        Category::Mask => operand.word() == 0,
        Category::ExtendedInstruction => false,
        _ => true,
    };
    instruction.opcode() != op::Extension
        && is_free(context, context.cells_of_instruction(instruction.spec()))
        && instruction.operands().all(is_free_operand)
}

fn check_opcode(context: &Context, report: Report, instruction: Instruction) {
    let (spec, cells) = (instruction.spec(), context.cells_of_instruction(instruction.spec()));
    if is_free(context, cells) {
        return;
    }
    // A capability of its own enables an instruction whatever the version, since the capability has a version too.
    let is_through_capability = !cells.capabilities.is_empty()
        && !matches!(
            spec.opcode(),
            op::TerminateInvocation | op::ImageSparseSampleProjImplicitLod
                ..=op::ImageSparseSampleProjDrefExplicitLod
        );
    let lack = capability_lack(context, cells.capabilities)
        .or_else(|| retired(context, cells))
        .or_else(|| version_lack(context, cells, spec.extensions()).filter(|_| !is_through_capability));
    let Some((clause, needs)) = lack else { return };
    report(clause, instruction, None, format!("{} {needs}", spec.name()));
}

fn check_extended(context: &Context, report: Report, instruction: Instruction) {
    let lack = instruction
        .extended_spec()
        .and_then(|spec| Some((spec, capability_lack(context, spec.capabilities())?)));
    let Some((spec, (_, needs))) = lack else { return };
    let message = format!("{} {needs}", spec.name());
    report(clause::extended_capability, instruction, Some(OpExtInst::Instruction), message);
}

fn check_operand(context: &Context, report: Report, instruction: Instruction, operand: Operand) {
    let (kind, word) = (operand.kind(), operand.word());
    let bits = (0..u32::BITS - word.leading_zeros()).map(|bit| word & 1 << bit).filter(|&bit| bit != 0);
    let is_mask = operand.category() == Category::Mask;
    let values = bits.take_while(|_| is_mask).chain((!is_mask).then_some(word));
    for enumerant in values.filter_map(|value| kind.enumerant(value)) {
        if let Some((clause, needs)) = enumerant_lack(context, enumerant) {
            let message = format!("{} {} {needs}", kind.name(), enumerant.name());
            report(clause, instruction, Some(operand.offset()), message);
        }
    }
}

fn enumerant_lack(context: &Context, enumerant: Enumerant) -> Lack {
    let cells = context.cells_of_enumerant(enumerant);
    if is_free(context, cells) {
        return None;
    }
    let capabilities = match (enumerant.kind().name(), enumerant.value()) {
        // A capability's cell lists those that it declares, not those that it needs.
        ("Capability", _) => &[],
        // Compilers declare these in every block of per-vertex outputs, used or not.
        ("BuiltIn", built_in::PointSize | built_in::ClipDistance | built_in::CullDistance) => &[],
        // The extension's instructions take these three, and it asks for no capability that enables them.
        ("GroupOperation", ..=group_operation::ExclusiveScan) if context.facts.has_extension(AMD_BALLOT) => {
            &[]
        }
        _ => cells.capabilities,
    };
    capability_lack(context, capabilities).or_else(|| retired(context, cells)).or_else(|| {
        // With no extension of its own, a reserved enumerant comes with its capability or its instruction.
        let through_capability = enumerant.extensions().len() == 0 && cells.since.is_none();
        version_lack(context, cells, enumerant.extensions()).filter(|_| !through_capability)
    })
}

fn capability_lack(context: &Context, any_of: &[u32]) -> Lack {
    if any_of.is_empty() || any_of.iter().any(|&capability| context.facts.has_capability(capability)) {
        return None;
    }
    let names = any_of
        .iter()
        .filter_map(|&value| context.grammar.enumerant("Capability", value))
        .map(Enumerant::name);
    Some((
        clause::capability,
        format!("needs the capability {}, which the module does not declare", either(names)),
    ))
}

fn retired(context: &Context, cells: Cells) -> Lack {
    let (last, version) = (cells.until?, context.module.version());
    (version > last).then(|| {
        (clause::last_version, format!("is missing after SPIR-V {last}, and the module is SPIR-V {version}"))
    })
}

fn version_lack<'a>(context: &Context, cells: Cells, extensions: impl Iterator<Item = &'a str>) -> Lack {
    let version = context.module.version();
    if cells.since.is_some_and(|since| since <= version) {
        return None;
    }
    let extensions: Vec<&str> = extensions.collect();
    if extensions.iter().any(|name| context.facts.has_extension(name)) {
        return None;
    }
    Some(match (cells.since, either(extensions.into_iter())) {
        (None, none) if none.is_empty() => {
            (clause::reserved, "is reserved, and no extension enables it".into())
        }
        (None, names) => {
            (clause::reserved, format!("needs the extension {names}, which the module does not declare"))
        }
        (Some(since), none) if none.is_empty() => {
            (clause::first_version, format!("needs SPIR-V {since}, and the module is SPIR-V {version}"))
        }
        (Some(since), names) => (
            clause::first_version,
            format!("needs SPIR-V {since} or the extension {names}, and the module is SPIR-V {version}"),
        ),
    })
}

fn either<'a>(names: impl Iterator<Item = &'a str>) -> String {
    names.collect::<Vec<_>>().join(" or ")
}
