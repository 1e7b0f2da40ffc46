//! What the grammar decides: the capabilities, versions and extensions that instructions and enumerants need.

use spirule_engine::words::spaced;
use spirule_engine::{Cells, Context, Findings, Native};
use spirule_spirv::grammar::{Enumerant, Kind};
use spirule_spirv::operands::*;
use spirule_spirv::{Category, Instruction, Operand, built_in, group_operation, op};

use super::clause;

const AMD_BALLOT: &str = "SPV_AMD_shader_ballot";

/// Takes an instruction, the word to mark, the name of what lacks something, and the lack.
type Report<'r> = &'r mut dyn FnMut(Instruction, Option<usize>, &str, Lack);

/// The first thing that a module lacks.
struct Lack {
    clause: Native,
    /// Follows the name of what lacks it.
    needs: String,
    /// Other ways to supply it.
    others: Option<String>,
    help: String,
}

impl Lack {
    fn new(clause: Native, needs: String, help: String) -> Self {
        Self { clause, needs, others: None, help }
    }
}

pub(super) fn check(context: &Context, findings: &mut Findings) {
    let mut is_clear = true;
    let doubtful = context.module.representatives().filter(|&it| !is_all_free(context, it));
    scan(context, doubtful, &mut |_, _, _, _| is_clear = false);
    if !is_clear {
        scan(context, context.module.instructions(), &mut |instruction, word, name, lack| {
            let reported = findings.report(lack.clause, instruction, || format!("{name} {}", lack.needs));
            let reported = reported.detail(|| lack.others).help(|| lack.help);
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
        for operand in instruction.enumerant_operands() {
            check_operand(context, report, instruction, operand);
        }
        if instruction.is_extended() {
            check_extended(context, report, instruction);
        } else if instruction.opcode() == op::Extension
            && !context.allows_extension(&instruction.string(OpExtension::Name))
        {
            let (needs, help) =
                ("is not among the allowed extensions", "add it to --extensions, or compile without it");
            let lack = Lack::new(clause::extension_selected, needs.into(), help.into());
            report(
                instruction,
                Some(OpExtension::Name),
                &format!("{:?}", instruction.string(OpExtension::Name)),
                lack,
            );
        }
    }
}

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
        Category::Mask => operand.word() == 0,
        _ => operand
            .kind()
            .enumerant(operand.word())
            .is_some_and(|it| is_free(context, context.cells_of_enumerant(it))),
    };
    instruction.opcode() != op::Extension
        && !instruction.is_extended()
        && is_free(context, context.cells_of_instruction(instruction.spec()))
        && instruction.enumerant_operands().all(is_free_operand)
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
        .or_else(|| (!is_through_capability).then(|| version_lack(context, cells, spec.extensions()))?);
    if let Some(lack) = lack {
        report(instruction, None, spec.name(), lack);
    }
}

fn check_extended(context: &Context, report: Report, instruction: Instruction) {
    let lack = instruction
        .extended_spec()
        .and_then(|spec| Some((spec, capability_lack(context, spec.capabilities())?)));
    let Some((spec, lack)) = lack else { return };
    let lack = Lack { clause: clause::extended_capability, ..lack };
    report(instruction, Some(OpExtInst::Instruction), spec.name(), lack);
}

fn check_operand(context: &Context, report: Report, instruction: Instruction, operand: Operand) {
    let (kind, word) = (operand.kind(), operand.word());
    let bits = (0..u32::BITS - word.leading_zeros()).map(|bit| word & 1 << bit).filter(|&bit| bit != 0);
    let is_mask = operand.category() == Category::Mask;
    let values = bits.take_while(|_| is_mask).chain((!is_mask).then_some(word));
    for enumerant in values.filter_map(|value| kind.enumerant(value)) {
        if let Some(lack) = enumerant_lack(context, enumerant) {
            report(
                instruction,
                Some(operand.offset()),
                &format!("the {} {}", enumerant.name(), kind_in_words(kind)),
                lack,
            );
        }
    }
}

fn enumerant_lack(context: &Context, enumerant: Enumerant) -> Option<Lack> {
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
        (!through_capability).then(|| version_lack(context, cells, enumerant.extensions()))?
    })
}

fn capability_lack(context: &Context, any_of: &[u32]) -> Option<Lack> {
    if any_of.is_empty() || any_of.iter().any(|&capability| context.facts.has_capability(capability)) {
        return None;
    }
    let mut all: Vec<_> =
        any_of.iter().filter_map(|&value| context.grammar.enumerant("Capability", value)).collect();
    // The nearest is one whose extension the module declares, then one in its version, then one that builds on its own.
    all.sort_by_key(|it| {
        let is_in_version = it.version().is_some_and(|since| since <= context.module.version());
        let builds_on_own = it.capabilities().iter().all(|&base| context.facts.has_capability(base));
        (!it.extensions().any(|name| context.facts.has_extension(name)), !is_in_version, !builds_on_own)
    });
    let (nearest, others) = all.split_first()?;
    let is_available = nearest.version().is_some_and(|since| since <= context.module.version())
        || nearest.extensions().any(|name| context.facts.has_extension(name));
    let extension = nearest.extensions().next().filter(|_| !is_available);
    let extension = extension.map(|name| format!(" and `OpExtension {name:?}`")).unwrap_or_default();
    Some(Lack {
        clause: clause::capability,
        needs: format!("needs the capability {}, which the module does not declare", nearest.name()),
        others: (!others.is_empty())
            .then(|| format!("{} would also do", either(others.iter().map(|it| it.name())))),
        help: format!("add `OpCapability {}`{extension}", nearest.name()),
    })
}

fn retired(context: &Context, cells: Cells) -> Option<Lack> {
    let (last, version) = (cells.until?, context.module.version());
    (version > last).then(|| {
        let needs = format!("was removed after SPIR-V {last}, and the module is SPIR-V {version}");
        Lack::new(clause::last_version, needs, format!("replace it, or compile for SPIR-V {last}"))
    })
}

fn version_lack<'a>(
    context: &Context,
    cells: Cells,
    extensions: impl Iterator<Item = &'a str> + Clone,
) -> Option<Lack> {
    let version = context.module.version();
    if cells.since.is_some_and(|since| since <= version) {
        return None;
    }
    if extensions.clone().any(|name| context.facts.has_extension(name)) {
        return None;
    }
    let extensions: Vec<&str> = extensions.collect();
    let lack = match (cells.since, extensions.first()) {
        (None, None) => {
            Lack::new(clause::reserved, "is reserved, and no extension enables it".into(), "remove it".into())
        }
        (None, Some(name)) => {
            let needs = format!("needs the extension {name}, which the module does not declare");
            Lack::new(clause::reserved, needs, format!("add `OpExtension {name:?}`"))
        }
        (Some(since), None) => {
            let needs = format!("needs SPIR-V {since}, but the module is SPIR-V {version}");
            Lack::new(clause::first_version, needs, format!("compile for SPIR-V {since} or later"))
        }
        (Some(since), Some(name)) => {
            let needs =
                format!("needs SPIR-V {since} or the extension {name}, but the module is SPIR-V {version}");
            Lack::new(
                clause::first_version,
                needs,
                format!("add `OpExtension {name:?}`, or compile for SPIR-V {since}"),
            )
        }
    };
    let others = extensions.get(1..).filter(|others| !others.is_empty());
    Some(Lack { others: others.map(|it| format!("{} would also do", either(it.iter().copied()))), ..lack })
}

/// `StorageClass` as "storage class", and `ImageOperands` as "image operand".
fn kind_in_words(kind: Kind) -> String {
    match kind.name() {
        "BuiltIn" => "built-in".into(),
        "Dim" => "dimensionality".into(),
        name => {
            let words = spaced(name);
            let lower = |word: &str| {
                if word.chars().any(char::is_lowercase) { word.to_lowercase() } else { word.into() }
            };
            words.split(' ').map(lower).collect::<Vec<_>>().join(" ").replace("operands", "operand")
        }
    }
}

fn either<'a>(names: impl Iterator<Item = &'a str>) -> String {
    spirule_engine::words::either(&names.map(str::to_owned).collect::<Vec<_>>())
}
