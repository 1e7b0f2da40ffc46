//! Decorations that are wrong only together with others of their kind.

use spirule_engine::{Context, Findings};
use spirule_spirv::facts::Decoration;
use spirule_spirv::{decoration, function_parameter_attribute as attribute, op};

use super::{enumerant, part_name, repeats};

pub(super) fn check(context: &Context, findings: &mut Findings) {
    let same = |a: &Decoration, b: &Decoration| (a.decoration(), a.target(), a.member()) == (b.decoration(), b.target(), b.member());
    for run in context.facts.decorations().chunk_by(same).filter(|run| run.len() > 1) {
        check_repeated(context, findings, run);
    }
}

fn check_repeated(context: &Context, findings: &mut Findings, run: &[Decoration]) {
    let (module, kind) = (context.module, run[0].decoration());
    let is_direct = |record: &&Decoration| record.instruction() == record.applied_by();
    let (name, [first, again]) = match kind {
        decoration::FuncParamAttr | decoration::UserSemantic | decoration::CacheControlLoadINTEL | decoration::CacheControlStoreINTEL => {
            // These may repeat with other operands. An integer is extended in one way, and a cache has one control.
            let key = |record: &Decoration| match (kind, record.parameters(module)) {
                (decoration::FuncParamAttr, [attribute::Sext]) => &[attribute::Zext],
                (decoration::CacheControlLoadINTEL | decoration::CacheControlStoreINTEL, [level, _]) => std::slice::from_ref(level),
                (_, parameters) => parameters,
            };
            let Some(pair) = repeats(&mut run.to_vec(), key).next() else { return };
            let name = match kind {
                decoration::FuncParamAttr => "attribute_once",
                decoration::UserSemantic => "semantic_once",
                decoration::CacheControlLoadINTEL => "load_cache_level_once",
                _ => "store_cache_level_once",
            };
            (name, pair.into())
        }
        _ => {
            let mut direct = run.iter().filter(is_direct);
            let in_one_list = |pair: &&[Decoration]| pair[0].applied_by() == pair[1].applied_by() && pair[0].instruction() == pair[1].instruction();
            match (direct.next().zip(direct.next()), run.windows(2).find(in_one_list)) {
                (Some((&first, &again)), _) => ("decorated_once", [first, again]),
                (_, Some(pair)) if module.instruction(pair[0].applied_by()).opcode() == op::GroupDecorate => ("decorated_once", [pair[0], pair[1]]),
                _ => ("decorated_once_through_groups", [run[0], run[1]]),
            }
        }
    };
    let message = || format!("{} is decorated with {} a second time", part_name(context, first.target(), first.member()), enumerant(context, "Decoration", kind));
    findings.report(name, module.instruction(again.applied_by()), message).note(module.instruction(first.instruction()), "the first");
}
