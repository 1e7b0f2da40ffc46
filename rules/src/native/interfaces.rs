//! What an entry point lists, against what its call tree uses.

use spirule_engine::{Context, Findings};
use spirule_spirv::facts::{EntryPoint, Facts};
use spirule_spirv::{Instruction, Version, decoration, op, storage_class};

use super::{NONE, call_tree, enumerant};

pub(super) fn check(context: &Context, findings: &mut Findings) {
    let facts = context.facts;
    if facts.global_variables().is_empty() {
        return;
    }
    let mut uses = StaticUses::new(facts);
    // For each instruction that is a variable, the last entry point that lists it.
    let last_variable =
        facts.global_variables().iter().filter_map(|&id| context.module.definition_index(id)).max();
    let mut listed_by = vec![NONE; last_variable.map_or(0, |last| last + 1)];
    for entry in facts.entry_points() {
        let at = context.module.instruction(entry.instruction as usize);
        let (mut listed, lists_all) = (
            Vec::with_capacity(entry.interface(context.module).len()),
            context.module.version() >= Version::new(1, 4),
        );
        for (word, &id) in (entry.interface_offset()..).zip(entry.interface(context.module)) {
            let Some(last) = context.module.definition_index(id).and_then(|index| listed_by.get_mut(index))
            else {
                continue;
            };
            if std::mem::replace(last, entry.instruction) != entry.instruction {
                listed.push(id);
            } else if lists_all {
                findings
                    .report("interface_distinct", at, || format!("{} is listed twice", context.name(id)))
                    .word(word);
            }
        }
        check_built_ins(context, findings, at, &listed);
        let mut push_constant = None;
        for variable in uses.of(entry) {
            let (id, class) = (variable.word(2), variable.word(3));
            if listed_by.get(variable.index()) != Some(&entry.instruction)
                && (lists_all || matches!(class, storage_class::Input | storage_class::Output))
            {
                let message = || {
                    format!(
                        "entry point {:?} uses {}, but does not list it",
                        entry.name(context.module),
                        context.name(id)
                    )
                };
                findings.report("interface_complete", at, message).note(variable, "declared here");
            }
            if let Some(other) =
                (class == storage_class::PushConstant).then(|| push_constant.replace(id)).flatten()
            {
                let message = || {
                    format!(
                        "entry point {:?} uses two push constant variables, {} and {}",
                        entry.name(context.module),
                        context.name(other),
                        context.name(id)
                    )
                };
                findings.report("one_push_constant_used", at, message);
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
            storage_class::Input => ("input_built_in_once", "Input"),
            storage_class::Output => ("output_built_in_once", "Output"),
            _ => continue,
        };
        let is_block = facts.ty(held).has_member_with(decoration::BuiltIn) == Some(true);
        if let Some(other) = is_block.then(|| earlier(class, NONE, variable)).flatten() {
            let message = || {
                format!(
                    "{} and {} are both {class_name} structures of built-ins",
                    context.name(other),
                    context.name(variable)
                )
            };
            findings.report("one_built_in_block", entry, message).operand(variable);
        }
        let members = if is_block { facts.all_decorations_of(held) } else { &[] };
        let records = facts
            .all_decorations_of(variable)
            .iter()
            .chain(members)
            .filter(|it| it.decoration() == decoration::BuiltIn);
        let mut built_ins = records.filter_map(|it| it.value(context.module));
        if let Some((built_in, other)) =
            built_ins.find_map(|built_in| Some((built_in, earlier(class, built_in, variable)?)))
        {
            let message = || {
                format!(
                    "the {class_name} built-in {} is in both {} and {}",
                    enumerant(context, "BuiltIn", built_in),
                    context.name(other),
                    context.name(variable)
                )
            };
            findings.report(name, entry, message).operand(variable);
        }
    }
}

/// Finds the global variables of one call tree after another.
struct StaticUses<'a> {
    facts: &'a Facts<'a>,
    /// For each function, if it is short: the ids of variables and functions that stand for its whole call tree.
    /// With these, many entry points over one deep call graph do not each walk it.
    summaries: Vec<Option<Vec<u32>>>,
    /// For each instruction, the last entry point that reached it.
    reached_by: Vec<u32>,
}

impl<'a> StaticUses<'a> {
    const SHORT: usize = 32;

    fn new(facts: &'a Facts<'a>) -> Self {
        let last_function = facts.functions().last().map_or(0, |last| last.instructions.start + 1);
        let mut uses = Self { facts, summaries: Vec::new(), reached_by: vec![NONE; last_function] };
        if facts.entry_points().len() > Self::SHORT {
            uses.summaries.resize(facts.functions().len(), None);
            for function in call_tree(facts, facts.entry_points().iter().map(|entry| entry.function)) {
                let mut ids = Vec::new();
                uses.push_parts(function, &mut ids);
                ids.sort_unstable();
                ids.dedup();
                uses.summaries[function as usize] = (ids.len() <= Self::SHORT).then_some(ids);
            }
        }
        uses
    }

    fn push_parts(&self, function: u32, ids: &mut Vec<u32>) {
        ids.extend(self.facts.globals_used_by(function));
        for &callee in self.facts.call_graph().edges(function) {
            match self.summaries.get(callee as usize) {
                Some(Some(summary)) => ids.extend(summary),
                _ => ids.push(self.facts.functions()[callee as usize].id),
            }
        }
    }

    fn of(&mut self, entry: &EntryPoint) -> Vec<Instruction<'a>> {
        let (mut variables, mut stack) = (Vec::new(), vec![entry.function]);
        while let Some(id) = stack.pop() {
            let Some(definition) = self.facts.definition(id) else { continue };
            if self
                .reached_by
                .get_mut(definition.index())
                .is_none_or(|last| std::mem::replace(last, entry.instruction) == entry.instruction)
            {
                continue;
            }
            if let Some(function) = self.facts.function_with_id(id) {
                self.push_parts(function, &mut stack);
            } else if matches!(definition.opcode(), op::Variable | op::UntypedVariableKHR)
                && definition.word(3) != storage_class::Function
            {
                // An initializer may be another variable.
                stack.extend(definition.words_from(4).last());
                variables.push(definition);
            }
        }
        variables.sort_unstable_by_key(|variable| variable.index());
        variables
    }
}
