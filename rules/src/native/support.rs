//! Whether Vulkan, and the device, support the capabilities and extensions that a module declares.

use spirule_engine::{Client, Context, Enable, Findings, Native};
use spirule_spirv::grammar::Enumerant;
use spirule_spirv::operands::*;
use spirule_spirv::{Instruction, op};

use super::clause;

pub(super) fn check(context: &Context, findings: &mut Findings) {
    if context.target.client() != Client::Vulkan {
        return;
    }
    let is_declaration = |it: &Instruction| matches!(it.opcode(), op::Capability | op::Extension);
    for declaration in context.module.instructions().take_while(is_declaration) {
        if declaration.opcode() == op::Capability {
            if let Some(capability) = declaration
                .operand_at_word(OpCapability::Capability)
                .and_then(|it| it.kind().enumerant(it.word()))
            {
                check_capability(context, findings, declaration, capability);
            }
        } else if context.profile.is_some() {
            let name = declaration.string(OpExtension::Name);
            let enables: Vec<_> = context.enables(&name).collect();
            check_device(context, findings, clause::device_extension, declaration, &name, &enables);
        }
    }
}

fn check_capability(context: &Context, findings: &mut Findings, at: Instruction, capability: Enumerant) {
    let (name, target) = (capability.name(), context.target);
    let mut enables = Vec::from_iter(context.enables(name));
    capability.aliases().for_each(|alias| enables.extend(context.enables(alias)));
    let has_extension = capability.extensions().any(|extension| context.facts.has_extension(extension));
    let is_core = |enable: &Enable| enable.core_since().is_some_and(|since| since <= target.client_version());
    // spirv-val has no table for this target.
    let has_no_table = target.name() == "vulkan1.1spv1.4" && context.profile.is_none();
    if enables.is_empty() {
        // spirv-val takes any capability whose extension the module declares.
        let is_missed = has_no_table || has_extension && context.profile.is_none();
        let clause = if is_missed { clause::vulkan_doubtful_capability } else { clause::vulkan_capability };
        findings
            .report(clause, at, || format!("Vulkan has no support for the capability {name}"))
            .word(OpCapability::Capability);
    } else if !has_extension && !is_brought_by_vulkan_alone(capability) && !enables.iter().any(is_core) {
        let message = || match capability.extensions().next() {
            Some(extension) => format!(
                "the capability {name} needs a later target than {}, or the extension {extension}",
                target.name()
            ),
            None => format!("the capability {name} needs a later target than {}", target.name()),
        };
        let clause =
            if has_no_table { clause::vulkan_doubtful_capability } else { clause::vulkan_version_capability };
        findings.report(clause, at, message).word(OpCapability::Capability);
    } else if context.profile.is_some() {
        check_device(context, findings, clause::device_capability, at, name, &enables);
    }
}

/// `Float16` and its like are in every SPIR-V version, so a Vulkan extension needs no SPIR-V extension to allow them.
fn is_brought_by_vulkan_alone(capability: Enumerant) -> bool {
    capability.extensions().len() == 0
        && capability.version().is_some_and(|since| since.to_word() == 0x1_0000)
}

fn check_device(
    context: &Context,
    findings: &mut Findings,
    clause: Native,
    at: Instruction,
    name: &str,
    enables: &[Enable],
) {
    let Some(profile) = context.profile else { return };
    // False, unknown and true in that order, so that `min` and `max` are Kleene's `and` and `or`.
    let rank = |name: &str| profile.feature(name).map_or(1, |has| 2 * u8::from(has));
    let holds = |it: &Enable| match it.requires().map(rank).max() {
        // The table leaves out some versions that took in a feature's extension.
        Some(required) if !profile.knows_feature(it.name) => rank(it.name).min(required),
        _ => rank(it.name),
    };
    match enables.iter().map(holds).max() {
        Some(0) => {
            let message = || format!("{name} needs {}, which the device lacks", ways(enables));
            let word =
                if at.opcode() == op::Capability { OpCapability::Capability } else { OpExtension::Name };
            findings.report(clause, at, message).word(word);
        }
        Some(1) => {
            for enable in enables.iter().filter(|enable| holds(enable) == 1) {
                let is_provided =
                    profile.knows_feature(enable.name) || enable.requires().any(|name| rank(name) == 2);
                let open = enable.requires().filter(|_| !is_provided).chain([enable.name]);
                open.filter(|name| rank(name) == 1).for_each(|name| context.leave_unchecked(name));
            }
        }
        // The table says nothing of which devices take this extension.
        None => context.leave_unchecked(name),
        _ => {}
    }
}

fn ways(enables: &[Enable]) -> String {
    let mut ways: Vec<String> = Vec::new();
    for enable in enables {
        let way = match (
            enable.name.strip_prefix("VK_VERSION_"),
            enable.name.split_once(':'),
            &Vec::from_iter(enable.requires())[..],
        ) {
            (Some(version), ..) => format!("Vulkan {}", version.replace('_', ".")),
            (_, Some((property, value)), _) => format!("{value} in {property}"),
            (.., []) => format!("the extension {}", enable.name),
            (.., [extension]) if enable.core_since().is_none() => {
                format!("the feature {} of {extension}", enable.name)
            }
            _ => format!("the feature {}", enable.name),
        };
        if !ways.contains(&way) {
            ways.push(way);
        }
    }
    ways.join(" or ")
}
