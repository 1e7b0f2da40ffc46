//! The limits on a whole module: how deep its structures nest, and how many ids, variables and decorations it has.

use spirule_engine::{Context, Findings, Native};
use spirule_spirv::operands::*;
use spirule_spirv::{Instruction, Traits, storage_class};

use super::clause;

pub(super) fn check(context: &Context, findings: &mut Findings) {
    let (module, limit) = (context.module, |name| context.options.limit(name).unwrap_or(u32::MAX));
    check_struct_depth(context, findings, limit("max-struct-depth"));
    let (bound, most) = (module.bound(), limit("max-id-bound"));
    if bound > most {
        let message = || format!("the header's bound is {bound}, and the limit is {most}");
        findings.report(clause::id_bound_limit, None, message);
    }
    for (name, option, sort) in [
        (clause::global_variable_limit, "max-global-variables", "global"),
        (clause::local_variable_limit, "max-local-variables", "local"),
    ] {
        let (limit, is_local) = (limit(option) as usize, name == clause::local_variable_limit);
        let counts = |it: &Instruction| {
            it.is(Traits::VARIABLE)
                && (it.word(OpVariable::StorageClass) == storage_class::Function) == is_local
        };
        if context.facts.variable_count() > limit
            && let Some(over) = module.instructions().filter(counts).nth(limit)
        {
            findings.report(name, over, || format!("the module has more than {limit} {sort} variables"));
        }
    }
    if let Some(index) = context.facts.decoration_overflow() {
        findings.report(Native::input_limits, module.instruction(index), || {
            "decoration groups stand for more decorations than a module of this size is allowed".into()
        });
    }
}

/// Only structures that are direct members count.
fn check_struct_depth(context: &Context, findings: &mut Findings, limit: u32) {
    let facts = context.facts;
    if facts.types().len() <= limit as usize {
        return;
    }
    let mut depths = vec![0; facts.types().len()];
    for (at, id) in facts.types().iter().enumerate().filter_map(|(at, ty)| Some((at, ty.id()?))) {
        let Some(members) = facts.members(id) else { continue };
        let deepest =
            members.iter().filter_map(|&member| Some(depths[facts.type_index(member)?])).max().unwrap_or(0);
        depths[at] = deepest + 1;
        if deepest == limit {
            let message = || format!("structures nest {} deep, and the limit is {limit}", deepest + 1);
            findings.report(clause::struct_depth, facts.definition(id), message);
        }
    }
}
