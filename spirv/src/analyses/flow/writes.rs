//! The last write to a place before an instruction. This puts variables into SSA form, one place at a time.

use std::cell::RefCell;
use std::collections::BTreeSet;

use super::hashing::Map;
use super::places::{Part, Place};
use super::search::Search;
use super::survey::is_ending;
use super::{ENTRY, Flow};
use crate::operands::*;
use crate::{Instruction, op};

/// What instructions may change, as one function sees it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Target {
    pub function: u32,
    pub state: State,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum State {
    Contents(Place),
    /// How far a ray query has come. `OpRayQueryProceedKHR` changes that too.
    Traversal(Place),
    /// Whether the invocation still runs.
    Running,
}

impl State {
    pub fn place(self) -> Option<Place> {
        match self {
            Self::Contents(place) | Self::Traversal(place) => Some(place),
            Self::Running => None,
        }
    }

    pub fn moved_to(self, place: Place) -> Self {
        match self {
            Self::Contents(_) => Self::Contents(place),
            Self::Traversal(_) => Self::Traversal(place),
            Self::Running => self,
        }
    }
}

/// The instructions of a function that may write to Function and Private variables, or end the invocation.
#[derive(Default)]
pub(super) struct Handlers {
    /// The root, the instruction and the part, by root. A pointer that escapes counts as written where it does.
    writers: Vec<(u32, u32, Part)>,
    calls: Vec<u32>,
    endings: Vec<u32>,
}

/// A write, or the label of a block where different writes meet.
#[derive(Clone, Copy)]
struct Version {
    /// That of its block among the dominators.
    rank: u32,
    instruction: u32,
    block: u32,
    /// The nearest version that dominates it.
    before: Option<u32>,
}

#[derive(Default)]
pub(super) struct Known {
    versions: RefCell<Map<Target, Vec<Version>>>,
    changed: RefCell<Search<Target>>,
}

impl<'a> Flow<'a> {
    fn handlers(self, function: u32) -> &'a Handlers {
        self.of_function(function).handlers.get_or_init(|| {
            let mut handlers = Handlers::default();
            for it in self.body(function) {
                let index = it.index() as u32;
                match it.opcode() {
                    op::Load | op::LifetimeStart | op::LifetimeStop => continue,
                    op::AccessChain | op::InBoundsAccessChain | op::CopyObject if self.is_followed(it) => {
                        continue;
                    }
                    op::FunctionCall => handlers.calls.push(index),
                    _ if is_ending(it) => handlers.endings.push(index),
                    _ if it.is_non_semantic() => continue,
                    _ => {}
                }
                for (word, pointer) in it.used_ids_with_offsets().filter(|&(_, id)| self.is_private(id)) {
                    if let Some(Place { root, part }) = self.place(pointer).filter(|_| !only_reads(it, word))
                    {
                        // What comes of a cast or an offset may point anywhere in the variable.
                        let escapes =
                            it.result().is_some_and(|id| self.facts.ty(id).storage_class().is_some());
                        let escapes = escapes || it.opcode() == op::Store && word == OpStore::Object;
                        handlers.writers.push((root, index, if escapes { Part::WHOLE } else { part }));
                    }
                }
            }
            handlers.writers.sort_by_key(|&(root, ..)| root);
            handlers
        })
    }

    /// Whether what is done through an access chain or a copy can be traced to its variable.
    fn is_followed(self, chain: Instruction) -> bool {
        !self.is_private(chain.result_id()) || self.place(chain.result_id()).is_some()
    }

    /// The instructions of the function that change the target, or are calls that might.
    pub(super) fn suspects(self, Target { function, state }: Target) -> Option<Vec<u32>> {
        let Handlers { writers, calls, endings } = self.handlers(function);
        let mut suspects = match state.place() {
            Some(place) => {
                let writers = &writers[writers.partition_point(|&(root, ..)| root < place.root)..];
                let writers = &writers[..writers.partition_point(|&(root, ..)| root == place.root)];
                self.spend(writers.len())?;
                let writers = writers.iter().filter(|&&(.., part)| place.part.within(part).is_some());
                writers.map(|&(_, index, _)| index).collect()
            }
            None => endings.clone(),
        };
        if state.place().is_none_or(|place| self.is_global(place.root)) {
            suspects.extend(calls);
        }
        self.spend(ENTRY + suspects.len())?;
        suspects.retain(|&index| {
            let is_progress = self.instruction(index).opcode() == op::RayQueryProceedKHR;
            self.locate(index).is_some() && (!is_progress || matches!(state, State::Traversal(_)))
        });
        Some(suspects)
    }

    /// What a state of a caller is to the function that it calls: the same if it is global, and part of each parameter
    /// that points to it.
    pub(super) fn in_callee(self, call: Instruction<'a>, state: State) -> impl Iterator<Item = Target> {
        self.spend(call.words().len());
        let passed = self.bindings(call).filter_map(move |(argument, parameter)| {
            let (wanted, given) = (state.place()?, self.place(argument)?);
            let part = wanted.part.within(given.part).filter(|_| given.root == wanted.root)?;
            Some(state.moved_to(Place { root: parameter, part }))
        });
        let shared = state.place().is_none_or(|place| self.is_global(place.root)).then_some(state);
        let callee = self.callee(call);
        passed.chain(shared).filter_map(move |state| Some(Target { function: callee?, state }))
    }

    /// What a place of a function is to one of its callers. `None` for the function's own variables.
    pub(super) fn in_caller(self, call: Instruction, place: Place) -> Option<Place> {
        if self.is_global(place.root) {
            return Some(place);
        }
        Some(self.place(self.argument(call, place.root)?)?.then(place.part))
    }

    /// Whether a suspect changes a state, by itself or in the functions that it calls.
    pub(super) fn changes(self, suspect: u32, state: State) -> bool {
        let expand = |target: Target, deeper: &mut Vec<Target>| {
            self.suspects(target).unwrap_or_default().into_iter().any(|suspect| {
                deeper.extend(self.in_callee(self.instruction(suspect), target.state));
                self.changes_by_itself(suspect, target.state)
            })
        };
        let is_changed = |target| self.kept.writes.changed.borrow_mut().goal(target, expand).is_some();
        self.changes_by_itself(suspect, state)
            || self.in_callee(self.instruction(suspect), state).any(is_changed)
    }

    fn changes_by_itself(self, suspect: u32, state: State) -> bool {
        let it = self.instruction(suspect);
        if it.opcode() != op::FunctionCall {
            return true;
        }
        // A function without a body may write through all that it is given. One that returns a pointer lets it escape.
        let is_opaque = self.callee(it).is_none() || self.facts.ty(it.result_id()).storage_class().is_some();
        let is_given =
            |place: Place| it.used_ids().any(|id| self.place(id).is_some_and(|it| it.root == place.root));
        is_opaque && state.place().is_some_and(is_given)
    }

    /// What last changed a target before an instruction of its function: a writer, the `OpLabel` of a block where
    /// several meet, or the `OpFunction` if nothing has.
    pub(super) fn last_write(self, target: Target, instruction: u32) -> Option<Instruction<'a>> {
        let (dominators, block) = (self.dominators(), self.facts.block_of(instruction as usize)?);
        let mut known = self.kept.writes.versions.borrow_mut();
        let versions = known.entry(target).or_insert_with(|| self.versions(target).unwrap_or_default());
        let after =
            versions.partition_point(|it| (it.rank, it.instruction) < (dominators.rank(block), instruction));
        let last = self.dominating(versions, (after as u32).checked_sub(1), block);
        self.spend(1)?;
        let start = self.facts.functions()[target.function as usize].instructions.start as u32;
        Some(self.instruction(last.map_or(start, |at| versions[at as usize].instruction)))
    }

    /// The first version from `at` upwards that dominates a block.
    fn dominating(self, versions: &[Version], mut at: Option<u32>, block: u32) -> Option<u32> {
        while !self.dominators().dominates(versions[at? as usize].block, block) {
            self.spend(1)?;
            at = versions[at? as usize].before;
        }
        at
    }

    fn versions(self, target: Target) -> Option<Vec<Version>> {
        let (paths, mut changes) = (self.paths(target.function), self.suspects(target)?);
        changes.retain(|&suspect| self.changes(suspect, target.state));
        let (mut meetings, mut done) = (BTreeSet::new(), 0);
        while let Some(&change) = changes.get(done) {
            let met = paths.meetings.edges(self.facts.block_of(change as usize)? - paths.first);
            self.spend(ENTRY / 4 + met.len())?;
            let label = |&block: &u32| {
                self.facts.blocks()[(paths.first + block) as usize].instructions().start as u32
            };
            changes.extend(met.iter().filter(|&&block| meetings.insert(block)).map(label));
            done += 1;
        }
        let version = |instruction: u32| {
            let block = self.facts.block_of(instruction as usize)?;
            Some(Version { rank: self.dominators().rank(block), instruction, block, before: None })
        };
        let mut versions: Vec<_> = changes.into_iter().filter_map(version).collect();
        versions.sort_unstable_by_key(|it| (it.rank, it.instruction));
        versions.dedup_by_key(|it| it.instruction);
        for at in 1..versions.len() {
            versions[at].before = self.dominating(&versions, Some(at as u32 - 1), versions[at].block);
        }
        Some(versions)
    }
}

/// Whether an instruction certainly leaves alone what the pointer in this word points to.
fn only_reads(instruction: Instruction, word: usize) -> bool {
    let name = || instruction.name();
    match instruction.opcode() {
        op::Store | op::FunctionCall | op::RayQueryInitializeKHR | op::RayQueryProceedKHR => false,
        op::CopyMemory | op::CopyMemorySized => word == OpCopyMemory::Source,
        _ => match instruction.operand_at_word(word).map(|operand| operand.spec().name()) {
            Some("RayQuery") => true,
            Some("HitObject") => {
                !name().starts_with("OpHitObjectRecord") && !name().starts_with("OpHitObjectTrace")
            }
            _ => false,
        },
    }
}
