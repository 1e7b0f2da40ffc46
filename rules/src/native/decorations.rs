//! Decorations that are wrong only together with others of their kind.

use spirule_engine::{Context, Findings};
use spirule_spirv::facts::Decoration;
use spirule_spirv::operands::*;
use spirule_spirv::{Instruction, decoration, function_parameter_attribute as attribute, op};

use super::{clause, enumerant, part_name, repeats};

pub(super) fn check(context: &Context, findings: &mut Findings) {
    let same = |a: &Decoration, b: &Decoration| {
        (a.decoration(), a.target(), a.member()) == (b.decoration(), b.target(), b.member())
    };
    for run in context.facts.decorations().chunk_by(same).filter(|run| run.len() > 1) {
        check_repeated(context, findings, run);
    }
    for group in context.module.instructions_with(op::DecorationGroup) {
        check_group(context, findings, group.result_id());
    }
    for &application in context.facts.group_applications() {
        check_application(context, findings, context.module.instruction(application as usize));
    }
}

/// The decorations that a target may have several times, with different operands.
const REPEATABLE: [u32; 4] = [
    decoration::FuncParamAttr,
    decoration::UserSemantic,
    decoration::CacheControlLoadINTEL,
    decoration::CacheControlStoreINTEL,
];

/// A group is an id too, whether or not anything applies it.
fn check_group(context: &Context, findings: &mut Findings, group: u32) {
    let users = context.facts.users(group).iter().map(|&user| context.module.instruction(user as usize));
    let mut own: Vec<_> = users
        .filter(|it| it.opcode() == op::Decorate && !REPEATABLE.contains(&it.word(OpDecorate::Decoration)))
        .collect();
    for (first, again) in repeats(&mut own, |it| it.word(OpDecorate::Decoration)) {
        let kind = enumerant(context, "Decoration", again.word(OpDecorate::Decoration));
        let message = || format!("{} is decorated with {kind} a second time", context.name(group));
        findings.report(clause::decorated_once, again, message).note(first, "the first");
    }
}

fn check_application(context: &Context, findings: &mut Findings, application: Instruction) {
    let (facts, targets) = (context.facts, application.words_from(OpGroupDecorate::Targets));
    if application.opcode() == op::GroupDecorate {
        if let Some((id, _)) = repeats(&mut targets.to_vec(), |&id| id).next() {
            let message = || format!("{} is listed twice as a target", context.name(id));
            findings.report(clause::decorated_once, application, message).operand(id);
        }
        return;
    }
    let exists = |&[id, member]: &[u32; 2]| {
        facts
            .opcode(id)
            .is_none_or(|opcode| opcode == op::TypeStruct && facts.ty(id).count() > Some(member.into()))
    };
    if let Some(&[id, member]) = targets.as_chunks().0.iter().find(|pair| !exists(pair)) {
        let message = || format!("{} is not a structure type with a member {member}", context.name(id));
        findings.report(clause::group_members_exist, application, message).operand(id);
    }
}

fn check_repeated(context: &Context, findings: &mut Findings, run: &[Decoration]) {
    let (module, kind) = (context.module, run[0].decoration());
    let is_direct = |record: &&Decoration| {
        let opcode = module.instruction(record.applied_by()).opcode();
        matches!(opcode, op::Decorate | op::MemberDecorate | op::MemberDecorateIdEXT)
    };
    let (name, [first, again]) = match kind {
        _ if REPEATABLE.contains(&kind) => {
            // An integer is extended in one way, and a cache has one control.
            let key = |record: &Decoration| match (kind, record.parameters(module)) {
                (decoration::FuncParamAttr, [attribute::Sext]) => &[attribute::Zext],
                (decoration::CacheControlLoadINTEL | decoration::CacheControlStoreINTEL, [level, _]) => {
                    std::slice::from_ref(level)
                }
                (_, parameters) => parameters,
            };
            let is_same = |(a, b): &(Decoration, Decoration)| a.parameters(module) == b.parameters(module);
            // A conflict is worse than a repeat.
            let Some(pair) = repeats(&mut run.to_vec(), key).min_by_key(is_same) else { return };
            let name = match kind {
                decoration::FuncParamAttr if is_same(&pair) => clause::attribute_once,
                decoration::FuncParamAttr => clause::extended_one_way,
                decoration::UserSemantic => clause::semantic_once,
                decoration::CacheControlLoadINTEL => clause::load_cache_level_once,
                _ => clause::store_cache_level_once,
            };
            (name, pair.into())
        }
        _ => {
            let mut direct = run.iter().filter(is_direct);
            match direct.next().zip(direct.next()) {
                Some((&first, &again)) => (clause::decorated_once, [first, again]),
                None => (clause::decorated_once_by_any_means, [run[0], run[1]]),
            }
        }
    };
    let target = || part_name(context, first.target(), first.member());
    let message =
        || format!("{} is decorated with {} a second time", target(), enumerant(context, "Decoration", kind));
    findings
        .report(name, module.instruction(again.applied_by()), message)
        .note(module.instruction(first.instruction()), "the first");
}
