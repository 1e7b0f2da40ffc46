//! What an entry point lists, against what its call tree uses.

use spirule_engine::{Context, Findings};
use spirule_spirv::facts::StaticUses;
use spirule_spirv::operands::*;
use spirule_spirv::{Instruction, Version, decoration, storage_class};

use super::{NONE, clause, enumerant};

/// How much of an entry point's name a message shows. Each of a thousand may repeat it.
const SHOWN_NAME: usize = 80;

pub(super) fn check(context: &Context, findings: &mut Findings) {
    let facts = context.facts;
    if facts.global_variables().is_empty() {
        return;
    }
    let lists_all = context.module.version() >= Version::new(1, 4);
    let is_listed = move |class| lists_all || matches!(class, storage_class::Input | storage_class::Output);
    let mut uses =
        StaticUses::new(facts, move |class| is_listed(class) || class == storage_class::PushConstant);
    // For each instruction that is a variable, the last entry point that lists it.
    let last_variable =
        facts.global_variables().iter().filter_map(|&id| context.module.definition_index(id)).max();
    let mut listed_by = vec![NONE; last_variable.map_or(0, |last| last + 1)];
    for entry in facts.entry_points() {
        let at = context.module.instruction(entry.instruction as usize);
        let mut listed = Vec::with_capacity(entry.interface(context.module).len());
        for (word, &id) in (entry.interface_offset()..).zip(entry.interface(context.module)) {
            let Some(last) = context.module.definition_index(id).and_then(|index| listed_by.get_mut(index))
            else {
                continue;
            };
            if std::mem::replace(last, entry.instruction) != entry.instruction {
                listed.push(id);
            } else if lists_all {
                let message = || format!("{} is listed twice", context.name(id));
                findings.report(clause::interface_distinct, at, message).word(word);
            }
        }
        check_built_ins(context, findings, at, &listed);
        let name = || entry.name(context.module).chars().take(SHOWN_NAME).collect::<String>();
        let mut push_constant = None;
        let Some(used) = uses.of(facts, entry.function) else { return };
        for variable in used.into_iter().filter_map(|id| facts.definition(id)) {
            let (id, class) = (variable.word(OpVariable::Result), variable.word(OpVariable::StorageClass));
            if listed_by.get(variable.index()) != Some(&entry.instruction) && is_listed(class) {
                let message =
                    || format!("entry point {:?} uses {}, but does not list it", name(), context.name(id));
                findings.report(clause::interface_complete, at, message).note(variable, "declared here");
            }
            if class == storage_class::PushConstant
                && let Some(other) = push_constant.replace(id)
            {
                let message = || {
                    format!(
                        "entry point {:?} uses two push constant variables, {}",
                        name(),
                        both(context, other, id)
                    )
                };
                findings.report(clause::one_push_constant_used, at, message);
            }
        }
    }
}

fn check_built_ins(context: &Context, findings: &mut Findings, entry: Instruction, listed: &[u32]) {
    let facts = context.facts;
    // The storage class, the built-in or `NONE` for a block of them, and the variable. There are few of each.
    let mut seen: Vec<(u32, u32, u32)> = Vec::new();
    let mut earlier = |class, built_in, variable| {
        let found = seen.iter().find(|it| (it.0, it.1) == (class, built_in)).map(|it| it.2);
        seen.extend(found.is_none().then_some((class, built_in, variable)));
        found
    };
    for (variable, class, held) in
        listed.iter().filter_map(|&id| Some((id, facts.ty(id).storage_class()?, facts.data_type(id)?)))
    {
        let (name, class_name) = match class {
            storage_class::Input => (clause::input_built_in_once, "Input"),
            storage_class::Output => (clause::output_built_in_once, "Output"),
            _ => continue,
        };
        let is_block = facts.ty(held).has_member_with(decoration::BuiltIn) == Some(true);
        if let Some(other) = is_block.then(|| earlier(class, NONE, variable)).flatten() {
            let message = || {
                format!("{} are both {class_name} structures of built-ins", both(context, other, variable))
            };
            findings.report(clause::one_built_in_block, entry, message).operand(variable);
        }
        let members = if is_block { facts.all_decorations_of(held) } else { &[] };
        let Some(()) = context.spend(members.len() + facts.all_decorations_of(variable).len()) else {
            return;
        };
        let records = facts
            .all_decorations_of(variable)
            .iter()
            .chain(members)
            .filter(|it| it.decoration() == decoration::BuiltIn);
        let mut built_ins = records.filter_map(|it| it.value(context.module));
        if let Some((built_in, other)) =
            built_ins.find_map(|built_in| Some((built_in, earlier(class, built_in, variable)?)))
        {
            let built_in = enumerant(context, "BuiltIn", built_in);
            let message = || {
                format!("the {class_name} built-in {built_in} is in both {}", both(context, other, variable))
            };
            findings.report(name, entry, message).operand(variable);
        }
    }
}

fn both(context: &Context, first: u32, second: u32) -> String {
    format!("{} and {}", context.name(first), context.name(second))
}
