//! Reads of variables that no path has written, and of ray queries that have no candidate.

use std::collections::BTreeMap;

use super::Flow;
use super::places::{Part, Place};
use super::writes::{State, Target};
use crate::facts::Function;
use crate::operands::*;
use crate::{Instruction, Traits, TypeFlags, decoration, op, storage_class};

/// What one pass in module order has seen of a variable or a parameter.
#[derive(Clone, Copy, Default)]
struct Seen {
    /// A bit for each member or element that has been written to.
    parts: u32,
    /// The block of the last write, or of an earlier one of the same parts that dominates it.
    block: u32,
    /// Some caller has written it.
    is_given: bool,
    is_argument: bool,
}

fn bits(part: Part) -> u32 {
    part.first().map_or(u32::MAX, |index| 1 << (index % 32))
}

impl<'a> Flow<'a> {
    /// Whether no path to an instruction, from any caller, writes any of what a pointer points to.
    pub fn is_unwritten(self, instruction: u32, pointer: u32) -> Option<bool> {
        let place = self.place(pointer).filter(|_| self.is_private(pointer))?;
        let target = Target { function: self.locate(instruction)?.0, state: State::Contents(place) };
        let is_written = self.last_write(target, instruction)?.opcode() != op::Function
            || self
                .kept
                .unwritten
                .borrow_mut()
                .goal(target, |it, callers| self.starts_written(it, callers))
                .is_some();
        self.spend(0).map(|()| !is_written)
    }

    /// Whether a place may hold something when its function starts. If that depends on the start of callers, lists them.
    fn starts_written(self, target: Target, callers: &mut Vec<Target>) -> bool {
        let Some(place) = target.state.place() else { return true };
        let (sites, is_parameter) = (self.call_sites(target.function), self.is_parameter(place.root));
        let id = self.facts.functions()[target.function as usize].id;
        let is_linked = |id| self.facts.is_decorated(id, decoration::LinkageAttributes);
        if !is_parameter && (self.has_initializer(place.root) || !self.is_global(place.root)) {
            return self.has_initializer(place.root);
        }
        let is_start = self.facts.is_entry_point(id) && !is_parameter;
        let mut is_called = false;
        let is_written =
            sites.iter().filter_map(|&site| Some((site, self.locate(site)?.0))).any(|(site, function)| {
                is_called = true;
                let Some(place) = self.in_caller(self.instruction(site), place) else { return true };
                let target = Target { function, state: State::Contents(place) };
                callers.push(target);
                self.last_write(target, site).is_none_or(|write| write.opcode() != op::Function)
            });
        is_written || !is_called && !is_start || is_linked(id) || is_linked(place.root)
    }

    /// Whether a ray query has certainly not proceeded since it was initialized, or last returned false when it did.
    pub fn has_no_candidate(self, instruction: u32, query: u32) -> Option<bool> {
        let last = self.last_progress(instruction, query)?;
        Some(last.opcode() == op::RayQueryInitializeKHR || self.has_finished(instruction, query)?)
    }

    /// Whether the last `OpRayQueryProceedKHR` on a ray query has certainly returned false.
    pub fn has_finished(self, instruction: u32, query: u32) -> Option<bool> {
        let last = self.last_progress(instruction, query)?;
        Some(
            last.opcode() == op::RayQueryProceedKHR && self.guards(instruction).any(|it| it == (last, false)),
        )
    }

    fn last_progress(self, instruction: u32, query: u32) -> Option<Instruction<'a>> {
        let place = self.place(query).filter(|place| place.part.is_exact())?;
        let target = Target { function: self.locate(instruction)?.0, state: State::Traversal(place) };
        self.last_write(target, instruction)
            .filter(|it| it.used_ids().any(|id| self.place(id) == Some(place)))
    }

    /// Each `OpLoad` of what no path has written, if its result is put to use, with the id of its variable or parameter.
    pub fn unwritten_loads(self) -> Vec<(Instruction<'a>, u32)> {
        let mut seen = Vec::new();
        let mut loads = self.doubtful_loads(&mut seen);
        let seen = |id| seen.get(self.facts.ids().slot(id)).copied().unwrap_or_default();
        loads.retain(|&(load, root)| {
            let is_unwritten =
                || self.is_unwritten(load.index() as u32, load.word(OpLoad::Pointer)) == Some(true);
            let is_argument = |id| seen(id).is_argument;
            let uses = |user| !self.only_carries(user, load, root, is_argument);
            !seen(root).is_given
                && is_unwritten()
                && self.users(load).into_iter().any(uses)
                && !self.analyses.is_dead(load.index())
        });
        loads
    }

    /// The first load of each Workgroup variable that nothing in the module writes, with the variable's id.
    pub fn loads_of_unwritten_workgroup_variables(self) -> Vec<(Instruction<'a>, u32)> {
        let facts = self.facts;
        let is_shared = |id| facts.ty(id).storage_class() == Some(storage_class::Workgroup);
        // Blocks lie over each other.
        let is_own = |id| facts.data_type(id).is_some_and(|ty| !facts.ty(ty).contains(TypeFlags::BLOCK));
        let starts_empty = |&id: &u32| {
            is_shared(id)
                && is_own(id)
                && !self.has_initializer(id)
                && !facts.is_decorated(id, decoration::LinkageAttributes)
        };
        let mut first_loads: BTreeMap<u32, Option<Instruction>> =
            facts.global_variables().iter().copied().filter(starts_empty).map(|id| (id, None)).collect();
        let start = facts.functions().first().map_or(0, |first| first.instructions.start);
        for it in self.module.instructions_in(start..usize::MAX) {
            if first_loads.is_empty() {
                break;
            }
            for variable in it.used_ids().filter(|&id| is_shared(id)).filter_map(|id| facts.base_pointer(id))
            {
                match it.opcode() {
                    op::Load => _ = first_loads.get_mut(&variable).map(|first| first.get_or_insert(it)),
                    _ if it.is(Traits::ACCESS_CHAIN) || it.is_non_semantic() => {}
                    _ => _ = first_loads.remove(&variable),
                }
            }
        }
        let is_used = |load: &Instruction| {
            self.users(*load).iter().any(|user| facts.block_of(user.index()).is_some())
                && !self.analyses.is_dead(load.index())
        };
        first_loads
            .into_iter()
            .filter_map(|(variable, load)| Some((load.filter(is_used)?, variable)))
            .collect()
    }

    /// The instructions that use a load's result. Searching its function saves indexing every use in the module, until
    /// the searches add up to as much.
    fn users(self, load: Instruction) -> Vec<Instruction<'a>> {
        let (id, searched) = (load.result_id(), &self.kept.instructions_searched);
        let function = self.facts.function_of(load.index()).map(|at| &self.facts.functions()[at as usize]);
        match function.filter(|_| searched.get() < 8 * self.module.instruction_count()) {
            Some(Function { instructions, .. }) => {
                searched.update(|count| count + instructions.len());
                let uses = self.module.uses_of(instructions.clone(), |word| word == id);
                uses.map(|(user, _)| self.module.instruction(user)).collect()
            }
            None => self.facts.users(id).iter().map(|&user| self.instruction(user)).collect(),
        }
    }

    /// Nearly every load plainly follows a write. One quick pass leaves only the others to be searched for.
    fn doubtful_loads(self, seen: &mut Vec<Seen>) -> Vec<(Instruction<'a>, u32)> {
        let (facts, ids, mut loads) = (self.facts, self.facts.ids(), Vec::new());
        if !facts
            .types()
            .iter()
            .any(|ty| matches!(ty.storage_class(), Some(storage_class::Function | storage_class::Private)))
        {
            return loads;
        }
        seen.resize(ids.slot_count(), Seen::default());
        let place = |pointer| self.is_private(pointer).then(|| self.place(pointer)).flatten();
        for (block, row) in (0..).zip(facts.blocks()) {
            let function = &facts.functions()[row.function as usize];
            // What an entry point writes before it branches or calls is there for all functions.
            let mut is_prologue = block == function.blocks.start && facts.is_entry_point(function.id);
            let is_written = |seen: &[Seen], Place { root, part }| {
                let it: Seen = seen[ids.slot(root)];
                it.is_given || it.parts & bits(part) != 0 && self.plainly_leads(it.block, block)
            };
            for it in self.module.instructions_in(row.instructions()) {
                match it.opcode() {
                    op::Load => {
                        let doubtful =
                            place(it.word(OpLoad::Pointer)).filter(|&place| !is_written(seen, place));
                        loads.extend(
                            doubtful
                                .filter(|it| !self.has_initializer(it.root))
                                .map(|place| (it, place.root)),
                        );
                    }
                    op::Store => {
                        let Some(Place { root, part }) = place(it.word(OpStore::Pointer)) else { continue };
                        let seen = &mut seen[ids.slot(root)];
                        if bits(part) & !seen.parts != 0 || !self.dominators().dominates(seen.block, block) {
                            (seen.parts, seen.block) = (seen.parts | bits(part), block);
                        }
                        seen.is_given |=
                            is_prologue && part == Part::WHOLE && self.is_global(root) && loads.is_empty();
                    }
                    op::FunctionCall => {
                        is_prologue = false;
                        for (argument, parameter) in self.bindings(it) {
                            let Some(place) = place(argument) else { continue };
                            let is_given =
                                is_written(seen, place) && seen[ids.slot(place.root)].parts == u32::MAX;
                            seen[ids.slot(place.root)].is_argument = true;
                            seen[ids.slot(parameter)].is_given |= is_given;
                        }
                    }
                    _ => {}
                }
            }
        }
        loads
    }

    /// Whether a few steps show a path from one block to another.
    fn plainly_leads(self, from: u32, to: u32) -> bool {
        const STEPS: usize = 16;
        let next = |&block: &u32| self.facts.control_flow().successors.edges(block).last().copied();
        from == to
            || std::iter::successors(Some(from), next)
                .take(STEPS)
                .any(|it| self.dominators().dominates(it, to))
    }

    /// Compilers load what is not yet written to put parts into it, and to copy it to and from `out` parameters.
    fn only_carries(
        self,
        user: Instruction,
        load: Instruction,
        root: u32,
        is_argument: impl Fn(u32) -> bool,
    ) -> bool {
        let (value, copy) = (load.result_id(), || self.place(user.word(OpStore::Pointer)));
        match user.opcode() {
            op::Store => is_argument(root) || copy().is_some_and(|place| is_argument(place.root)),
            op::CompositeInsert => user.word(OpCompositeInsert::Object) != value,
            op::VectorInsertDynamic => user.word(OpVectorInsertDynamic::Vector) == value,
            op::VectorShuffle => user.word(OpVectorShuffle::Vector1) != user.word(OpVectorShuffle::Vector2),
            op::CooperativeMatrixLoadTensorNV | op::CooperativeMatrixPerElementOpEXT | op::Phi => true,
            _ => user.is_non_semantic() || self.facts.block_of(user.index()).is_none(),
        }
    }
}
