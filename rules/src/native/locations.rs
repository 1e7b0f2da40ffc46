//! The locations and components that the variables of a Vulkan shader's interface take.

use std::collections::BTreeMap;
use std::ops::Range;

use spirule_engine::{Client, Context, Findings, Native};
use spirule_spirv::facts::{EntryPoint, Facts};
use spirule_spirv::operands::*;
use spirule_spirv::{TypeFlags, decoration, execution_model as model, storage_class};

use super::{LARGE_BLOCK, clause, distinct_interfaces, part_name, repeats};

/// A run of locations, and the same components in each.
#[derive(Clone, Copy)]
struct Claim {
    space: Space,
    start: u64,
    end: u64,
    components: u8,
    variable: u32,
    member: Option<u32>,
    /// What all that share a location agree on: a fragment input's interpolation, a fragment output's sort of number.
    manner: u64,
}

/// Claims in different spaces never conflict.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Space {
    class: u32,
    is_patch: bool,
    /// The blend index of a fragment output, or the stream of a geometry output.
    index: u32,
}

struct Interface<'a> {
    context: &'a Context<'a>,
    entry: &'a EntryPoint,
    /// How many locations each type takes.
    sizes: &'a [u64],
    claims: Vec<Claim>,
    /// The locations that each large block spans, once its members have been checked against each other.
    spans: &'a mut BTreeMap<BlockUse, Range<u64>>,
    /// The variables with such a block, whose members have made no claims yet.
    deferred: Vec<(Space, Range<u64>, [u32; 2])>,
}

/// All that the claims of a block's members depend on: its type, the model, the storage class, and the variable's
/// interpolation.
type BlockUse = (u32, u32, u32, u64);

const INTERPOLATION: [u32; 5] = [
    decoration::PerVertexKHR,
    decoration::Flat,
    decoration::NoPerspective,
    decoration::Sample,
    decoration::Centroid,
];

pub(super) fn check(context: &Context, findings: &mut Findings) {
    if context.target.client() != Client::Vulkan {
        return;
    }
    let (facts, mut spans) = (context.facts, BTreeMap::new());
    let has_locations = |entry: &EntryPoint| {
        matches!(entry.model, model::Vertex..=model::Fragment | model::MeshEXT | model::MeshNV)
    };
    if !facts.entry_points().iter().any(has_locations) {
        return;
    }
    let sizes = location_counts(facts);
    let matters = |id| {
        matches!(
            facts.ty(id).storage_class(),
            Some(storage_class::Input | storage_class::Output | storage_class::TileImageEXT)
        ) || facts.is_decorated(id, decoration::InputAttachmentIndex)
    };
    for (entry, variables) in distinct_interfaces(context, matters).filter(|(entry, _)| has_locations(entry))
    {
        let claims = Vec::with_capacity(variables.len());
        let mut interface =
            Interface { context, entry, sizes: &sizes, claims, spans: &mut spans, deferred: Vec::new() };
        for &variable in &variables {
            interface.add(findings, variable);
        }
        interface.add_deferred();
        interface.check_claims(findings);
        check_input_attachments(context, findings, &variables);
    }
}

/// A bit for each decoration that says how an input is interpolated.
fn interpolation(has: impl Fn(u32) -> bool) -> u64 {
    INTERPOLATION.into_iter().fold(0, |bits, kind| bits << 1 | u64::from(has(kind)))
}

/// The type of a variable or a member, without its array over views, which takes no locations.
fn without_views(facts: &Facts, target: u32, member: Option<u32>, ty: u32) -> u32 {
    let per_view = facts.decoration(target, member, decoration::PerViewNV);
    per_view.and_then(|_| facts.ty(ty).element()).unwrap_or(ty)
}

fn location_counts(facts: &Facts) -> Vec<u64> {
    let mut sizes: Vec<u64> = Vec::with_capacity(facts.types().len());
    for ty in facts.types() {
        let of = |id| facts.type_index(id).and_then(|at| sizes.get(at)).copied().unwrap_or(1);
        let size = match ty.element() {
            _ if ty.is(TypeFlags::STRUCT) => {
                let id = ty.id().unwrap_or_default();
                let members = (0..).zip(facts.members(id).unwrap_or_default());
                members.map(|(member, &ty)| of(without_views(facts, id, Some(member), ty))).sum()
            }
            _ if ty.is(TypeFlags::VECTOR) => 1 + u64::from(ty.width() == Some(64) && ty.count() > Some(2)),
            Some(element) => of(element).saturating_mul(ty.count().unwrap_or(1)),
            None => 1,
        };
        sizes.push(size.min(1 << 32));
    }
    sizes
}

impl Interface<'_> {
    fn is_mesh(&self) -> bool {
        matches!(self.entry.model, model::MeshEXT | model::MeshNV)
    }

    fn add(&mut self, findings: &mut Findings, variable: u32) {
        let (context, facts) = (self.context, self.context.facts);
        let (
            Some(class @ (storage_class::Input | storage_class::Output | storage_class::TileImageEXT)),
            Some(held),
        ) = (facts.ty(variable).storage_class(), facts.data_type(variable))
        else {
            return;
        };
        if facts.is_decorated(variable, decoration::BuiltIn)
            || facts.is_decorated(variable, decoration::PerTaskNV)
        {
            return;
        }
        let divider =
            if self.entry.model == model::Geometry { decoration::Stream } else { decoration::Index };
        let index = facts.decoration_value(variable, None, divider).unwrap_or(0);
        let space = Space { class, is_patch: facts.is_decorated(variable, decoration::Patch), index };
        let element = facts
            .ty(held)
            .element()
            .filter(|_| facts.ty(held).is(TypeFlags::ARRAY | TypeFlags::RUNTIME_ARRAY));
        let held =
            element.filter(|_| context.analyses.is_arrayed(self.entry.model, variable)).unwrap_or(held);
        let (ty, is_mesh) = (facts.ty(held), self.is_mesh());
        if ty.has_member_with(decoration::BuiltIn) == Some(true)
            || facts.decoration(held, Some(0), decoration::PerTaskNV).is_some()
        {
            return;
        }
        let mut report = |name, member, says: &str| {
            // spirv-val assigns no locations in mesh shaders, so their faults have a clause of their own.
            let name = if is_mesh { clause::mesh_output_located } else { name };
            let message = || format!("{} {says}", part_name(context, variable, member));
            findings.report(name, facts.definition(variable), message);
        };
        let not_numbers = TypeFlags::VOID
            | TypeFlags::BOOL
            | TypeFlags::OPAQUE
            | TypeFlags::RUNTIME_ARRAY
            | TypeFlags::POINTER;
        if ty.contains(not_numbers) && class != storage_class::TileImageEXT && !is_mesh {
            let says = match ty.contains(TypeFlags::BOOL) {
                true => "holds a Boolean, but only numbers can pass between stages",
                false => "holds a type that is not a number, but only numbers can pass between stages",
            };
            return report(clause::interface_numeric, None, says);
        }
        if facts.is_decorated(variable, decoration::Location) {
            if ty.contains_decoration(decoration::Location) == Some(true) {
                let says = "has a Location, and so has a member of its structure";
                return report(clause::members_not_located, None, says);
            }
            return self.claim(space, variable, None, held);
        }
        let Some(members) = facts.members(held).filter(|_| ty.is(TypeFlags::BLOCK)) else {
            let name =
                if ty.is(TypeFlags::STRUCT) { clause::structure_located } else { clause::variable_located };
            return report(name, None, "has no Location");
        };
        let has = |kind| facts.is_decorated(variable, kind);
        let key = (members.len() > LARGE_BLOCK).then(|| (held, self.entry.model, class, interpolation(has)));
        if let Some(span) = key.and_then(|key| self.spans.get(&key)) {
            return self.deferred.push((space, span.clone(), [variable, held]));
        }
        let Some(()) = context.spend(members.len()) else { return };
        let first = self.claims.len();
        for (member, &member_type) in (0..).zip(members) {
            if facts.decoration(held, Some(member), decoration::Location).is_none() {
                let says = "has no Location, and neither has the variable";
                return report(clause::members_located, Some(member), says);
            }
            if facts.ty(member_type).contains_decoration(decoration::Location) == Some(true) {
                let says = "has a Location, and so has a member of its own";
                return report(clause::members_not_located, Some(member), says);
            }
            self.claim(space, variable, Some((held, member)), member_type);
        }
        let claims = self.claims[first..].iter();
        let span = claims.clone().map(|it| it.start).min().zip(claims.map(|it| it.end).max());
        self.spans.extend(key.zip(span.map(|(start, end)| start..end)));
    }

    /// Makes the claims of each deferred block whose span meets something else.
    fn add_deferred(&mut self) {
        if self.deferred.is_empty() {
            return;
        }
        let mut spans: Vec<_> =
            self.deferred.drain(..).map(|(space, span, block)| (space, span, Some(block))).collect();
        spans.extend(self.claims.iter().map(|claim| (claim.space, claim.start..claim.end, None)));
        spans.sort_by_key(|(space, span, _)| (*space, span.start));
        let mut furthest = None;
        for (at, (space, span, block)) in spans.iter().enumerate() {
            let meets = furthest > Some((*space, span.start))
                || spans.get(at + 1).is_some_and(|next| (next.0, next.1.start) < (*space, span.end));
            furthest = furthest.max(Some((*space, span.end)));
            let Some([variable, held]) = block.filter(|_| meets) else { continue };
            for (member, &ty) in (0..).zip(self.context.facts.members(held).unwrap_or_default()) {
                // A claim takes several look-ups, and its memory.
                let Some(()) = self.context.spend(size_of::<Claim>()) else { return };
                self.claim(*space, variable, Some((held, member)), ty);
            }
        }
    }

    fn claim(&mut self, space: Space, variable: u32, member: Option<(u32, u32)>, ty: u32) {
        let (facts, (target, member)) =
            (self.context.facts, member.map_or((variable, None), |(block, member)| (block, Some(member))));
        let value = |decoration| facts.decoration_value(target, member, decoration).unwrap_or(0);
        let ty = without_views(facts, target, member, ty);
        let start = u64::from(value(decoration::Location));
        let end = start + facts.type_index(ty).map_or(1, |at| self.sizes[at]);
        let bottom = facts.ty(facts.ty(ty).innermost().unwrap_or(ty));
        let words = bottom
            .count()
            .filter(|_| bottom.is(TypeFlags::SCALAR | TypeFlags::VECTOR))
            .map_or(4, |count| count.min(4) << u32::from(bottom.width() == Some(64)));
        let manner = match (self.entry.model, space.class) {
            (model::Fragment, storage_class::Input) => {
                let has = |kind| {
                    facts.is_decorated(variable, kind)
                        || member.is_some() && facts.decoration(target, member, kind).is_some()
                };
                interpolation(has)
            }
            (model::Fragment, _) => {
                (bottom.flags() & (TypeFlags::FLOAT | TypeFlags::SIGNED | TypeFlags::UNSIGNED)).0
            }
            _ => 0,
        };
        let claim = Claim { space, start, end, components: 0, variable, member, manner };
        if words > 4 {
            // A long vector of doubles fills one location, and half or all of the next.
            self.claims.push(Claim { components: if words == 8 { 0b1111 } else { 0b0011 }, ..claim });
            self.claims.extend((words < 8).then_some(Claim { end: start + 1, components: 0b1100, ..claim }));
        } else if end > start {
            self.claims.push(Claim {
                components: (((1_u16 << words) - 1) << value(decoration::Component).min(4)) as u8 & 0b1111,
                ..claim
            });
        }
    }

    fn check_claims(&mut self, findings: &mut Findings) {
        self.claims.sort_by_key(|claim| (claim.space, claim.start));
        // For each component, the claim on it that reaches furthest.
        let mut holders: [Option<Claim>; 4] = [None; 4];
        for claim in &self.claims {
            let live = holders.map(|holder| {
                holder.filter(|holder| holder.space == claim.space && holder.end > claim.start)
            });
            let wanted = (0..4).filter(|component| claim.components >> component & 1 != 0);
            if let Some((component, holder)) =
                wanted.clone().find_map(|component| Some((component, live[component]?)))
            {
                let name = match (claim.space.class, self.entry.model) {
                    _ if self.is_mesh() => clause::mesh_outputs_disjoint,
                    (storage_class::Input, _) => clause::inputs_disjoint,
                    (storage_class::Output, _) => clause::outputs_disjoint,
                    _ => clause::tile_images_disjoint,
                };
                let says = format!("both take component {component} of location {}", claim.start);
                self.report(findings, name, [&holder, claim], &says);
                continue;
            }
            if let Some(holder) = live.iter().flatten().find(|holder| holder.manner != claim.manner) {
                let (name, how) = match claim.space.class {
                    storage_class::Input => {
                        (clause::location_interpolated_alike, "are interpolated differently")
                    }
                    _ => (clause::location_typed_alike, "hold different sorts of number"),
                };
                let says = format!("share location {}, but {how}", claim.start);
                self.report(findings, name, [holder, claim], &says);
            }
            wanted.for_each(|component| holders[component] = Some(*claim));
        }
    }

    fn report(&self, findings: &mut Findings, name: Native, claims: [&Claim; 2], says: &str) {
        let [first, second] = claims.map(|claim| part_name(self.context, claim.variable, claim.member));
        let reported = findings.report(name, self.context.facts.definition(claims[1].variable), || {
            format!("{first} and {second} {says}")
        });
        if let Some(other) = self.context.facts.definition(claims[0].variable) {
            reported.note(other, "the other");
        }
    }
}

/// A depth aspect and a stencil aspect may share an index. They differ in the sort of number that they hold.
fn check_input_attachments(context: &Context, findings: &mut Findings, variables: &[u32]) {
    let facts = context.facts;
    let indexed = variables.iter().filter_map(|&variable| {
        let index = facts.decoration_value(variable, None, decoration::InputAttachmentIndex)?;
        let image = facts.definition(facts.ty(facts.data_type(variable)?).innermost()?)?;
        Some((index, facts.ty(image.word(OpTypeImage::SampledType)).is(TypeFlags::FLOAT), variable))
    });
    for ((index, _, first), (.., again)) in repeats(&mut indexed.collect::<Vec<_>>(), |it| (it.0, it.1)) {
        let name = |id| context.name(id);
        let message =
            || format!("{} and {} both have InputAttachmentIndex {index}", name(first), name(again));
        findings.report(clause::input_attachments_distinct, facts.definition(again), message);
    }
}
