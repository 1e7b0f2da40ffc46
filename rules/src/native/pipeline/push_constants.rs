//! Stages that take the same bytes of the push constants for different things.
//!
//! Only the members that a stage uses count, since a block often pads over those of other stages.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use spirule_engine::PipelineFindings;
use spirule_spirv::operands::*;
use spirule_spirv::{decoration, op, storage_class};

use super::stage::Stage;
use crate::native::clause;

/// The steps that a member takes from the budget. That bounds their memory.
const STEPS: usize = 32;

/// How much of a member's name a message shows.
const SHOWN_NAME: usize = 64;

/// A member of a block that is no structure, at any depth.
struct Field<'a> {
    stage: &'a Stage<'a>,
    variable: u32,
    ty: u32,
    name: Option<Cow<'a, str>>,
    start: u64,
    end: u64,
    is_used: bool,
}

/// The fields that the stages so far use, by their offsets. None overlap.
#[derive(Default)]
struct Layout<'a> {
    used: BTreeMap<u64, Field<'a>>,
    /// Those of all their fields, used or not.
    names: BTreeSet<Cow<'a, str>>,
}

pub(super) fn check(stages: &[Stage], findings: &mut PipelineFindings) {
    let (mut layout, mut seen) = (Layout::default(), BTreeSet::new());
    for stage in stages {
        let Some(variable) = stage.used_in(storage_class::PushConstant).next() else { continue };
        let Some(fields) = fields(stage, variable) else { continue };
        let clash =
            fields.iter().filter(|field| field.is_used).find_map(|field| Some((field, layout.clash(field)?)));
        match clash {
            Some((field, other)) if seen.insert((stage.module, variable)) => report(findings, field, other),
            Some(_) => {}
            None => fields.into_iter().for_each(|field| layout.add(field)),
        }
    }
}

impl<'a> Layout<'a> {
    fn add(&mut self, field: Field<'a>) {
        self.names.extend(field.name.clone());
        if field.is_used && self.overlapping(&field).is_none() {
            self.used.insert(field.start, field);
        }
    }

    fn overlapping(&self, field: &Field) -> Option<&Field<'a>> {
        self.used
            .range(..field.end)
            .next_back()
            .map(|(_, other)| other)
            .filter(|other| other.end > field.start)
    }

    /// An earlier field that has some of this one's bytes as something else.
    fn clash(&self, field: &Field) -> Option<&Field<'a>> {
        let other = self.overlapping(field)?;
        let shape = |it: &Field| (it.start, it.end, it.stage.type_number(it.ty));
        // Two members of one type that have changed places show only in their names.
        let has_moved =
            field.name != other.name && field.name.as_deref().is_some_and(|name| self.names.contains(name));
        (shape(other) != shape(field) || has_moved).then_some(other)
    }
}

fn report(findings: &mut PipelineFindings, field: &Field, other: &Field) {
    let described = |Field { stage, ty, name, start, .. }: &Field| {
        let name =
            name.iter().map(|name| format!("{:?}, ", name.chars().take(SHOWN_NAME).collect::<String>()));
        format!("{}{}, at offset {start}", name.collect::<String>(), stage.context.describe(*ty))
    };
    let (stage, earlier) = (field.stage, other.stage);
    let message = || {
        format!(
            "the push constants of {stage} have {}, but those of {earlier} have {}",
            described(field),
            described(other)
        )
    };
    let reported =
        stage.report(findings, clause::push_constants_alike, stage.definition(field.variable), message);
    earlier.show_at(reported, earlier.definition(other.variable), "declares them here");
}

/// The members of the block, in order. The offsets of a block in one of NVIDIA's banks say nothing about others.
fn fields<'a>(stage: &'a Stage, variable: u32) -> Option<Vec<Field<'a>>> {
    let (context, facts) = (stage.context, stage.context.facts);
    if [decoration::BankNV, decoration::MemberOffsetNV].into_iter().any(|it| facts.is_decorated(variable, it))
    {
        return None;
    }
    let accesses = context.analyses.accesses(stage.entry.instruction, variable)?;
    let (mut fields, mut stack) = (Vec::new(), vec![(facts.data_type(variable)?, None, 0, None)]);
    while let Some((ty, name, start, outermost)) = stack.pop() {
        let Some(members) = facts.members(ty) else {
            let end = context.analyses.footprint(ty)?.packed_bytes.saturating_add(start);
            fields.push(Field {
                stage,
                variable,
                ty,
                name,
                start,
                end,
                is_used: accesses.may_touch(outermost),
            });
            continue;
        };
        context.spend(STEPS * members.len() + facts.users(ty).len())?;
        let users = facts.users(ty).iter().map(|&user| context.module.instruction(user as usize));
        let names: BTreeMap<_, _> = users
            .filter(|it| it.opcode() == op::MemberName)
            .map(|it| (it.word(OpMemberName::Member), it))
            .collect();
        for (member, &its_type) in (0..members.len() as u32).zip(members).rev() {
            let offset = facts.decoration_value(ty, Some(member), decoration::Offset)?;
            let name = names.get(&member).map(|it| it.string(OpMemberName::Name));
            context.spend(name.as_ref().map_or(0, |name| name.len()))?;
            stack.push((its_type, name, start + u64::from(offset), outermost.or(Some(member))));
        }
    }
    Some(fields)
}
