//! What makes invocations differ: the graph that leads from each value and each block back to what it depends on.

use std::collections::BTreeMap;

use super::hashing::Map;
use super::places::{Part, Place};
use super::sources::{Agreement, Among, Aspect, PER_SUBGROUP, USUAL_SUBGROUP};
use super::writes::{State, Target};
use super::{ENTRY, Flow};
use crate::operands::*;
use crate::{IdKind, Instruction, Traits, TypeFlags, op};

/// Something in which invocations may differ.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Node {
    /// The calls by which its function was entered, or `None` for any. A search that has gone into a function comes
    /// out at the same call, so no caller is blamed for another.
    pub chain: Option<u32>,
    /// The instruction that it is about.
    pub at: u32,
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    /// Whether they run the instruction.
    Runs,
    /// Whether they come to this node of [`Branches`](super::branches::Branches). The instruction is the `OpFunction`.
    Reaches(u32),
    /// By which edge they come there.
    Enters(u32),
    /// Which way they go at a branch.
    Turns,
    /// Whether they have outlived the calls up to this one, in the terms of [`Flow::last_write`].
    Survives,
    /// Whether they end in the function, or at the terminator.
    Ends,
    /// An id that the instruction uses.
    Operand(u32),
    Result(Aspect),
    /// Which descriptor this id, which the instruction uses, comes from.
    Descriptor(u32),
    /// What a place holds after this write, in the terms of [`Flow::last_write`], and the step that matters of it.
    Holds(Place, u32),
    /// What the instruction reads from an input. This is a source.
    Input(Place),
}

/// Chains of calls. Each is a call, the chain of its caller, and its length.
#[derive(Default)]
pub(super) struct Chains {
    numbers: Map<(u32, Option<u32>), u32>,
    rows: Vec<(u32, Option<u32>, usize)>,
}

/// Deeper calls are not followed, so that recursion ends.
const LONGEST_CHAIN: usize = 24;

/// Lists what a node depends on, and gives whether it is itself a source of differences.
pub(super) fn expand(flow: Flow, among: Among, node: Node, found: &mut Vec<Node>) -> bool {
    let (mut is_source, it) = (false, flow.instruction(node.at));
    if let Some(function) =
        flow.facts.function_of(it.index()).filter(|_| flow.spend(it.words().len()).is_some())
    {
        let mut site =
            Site { flow, among, chain: node.chain, function, it, found, is_source: &mut is_source };
        site.expand(node.kind);
    }
    // What was worked out with too few steps may be wrong.
    if flow.spend(ENTRY * found.len()).is_none() {
        found.clear();
        return false;
    }
    is_source
}

/// An instruction, from which dependences are listed.
struct Site<'a, 'f> {
    flow: Flow<'a>,
    among: Among,
    chain: Option<u32>,
    function: u32,
    it: Instruction<'a>,
    found: &'f mut Vec<Node>,
    is_source: &'f mut bool,
}

impl<'a> Site<'a, '_> {
    fn expand(&mut self, kind: Kind) -> Option<()> {
        match kind {
            Kind::Runs => self.runs(),
            Kind::Reaches(node) => self.reaches(node),
            Kind::Enters(node) => {
                let choosers = self.flow.choosers(self.function, node)?;
                choosers.into_iter().for_each(|block| self.turn(block));
                Some(())
            }
            // The selector of a switch is in the same place.
            Kind::Turns => self.operand(self.it.word(OpBranchConditional::Condition), Aspect::ALL),
            Kind::Survives => self.survives(),
            Kind::Ends => self.ends(),
            Kind::Operand(id) => self.operand(id, Aspect::ALL),
            Kind::Result(aspect) => self.result(aspect),
            Kind::Descriptor(id) => self.descriptor(id),
            Kind::Holds(place, step) => self.holds(place, step),
            Kind::Input(_) => {
                *self.is_source = true;
                Some(())
            }
        }
    }

    // Moving about

    fn index(&self) -> u32 {
        self.it.index() as u32
    }

    fn add(&mut self, at: u32, kind: Kind) {
        self.found.push(Node { chain: self.chain, at, kind });
    }

    /// Adds a node that is about the function as a whole.
    fn add_to_function(&mut self, kind: Kind) {
        self.add(self.flow.facts.functions()[self.function as usize].instructions.start as u32, kind);
    }

    /// Goes on at another instruction, if a path reaches it.
    fn moved(&mut self, chain: Option<u32>, at: u32) -> Option<Site<'a, '_>> {
        let Self { flow, among, .. } = *self;
        flow.spend(1)?;
        let (function, it) = (flow.locate(at)?.0, flow.instruction(at));
        Some(Site { flow, among, chain, function, it, found: self.found, is_source: self.is_source })
    }

    /// Goes on at each call that may have entered the function.
    fn at_callers(&mut self, mut visit: impl FnMut(&mut Site<'a, '_>) -> Option<()>) -> Option<()> {
        let known = self.chain.map(|chain| self.flow.kept.chains.borrow().rows[chain as usize]);
        let any = if known.is_none() { self.flow.call_sites(self.function) } else { &[] };
        for (call, chain) in
            any.iter().map(|&call| (call, None)).chain(known.map(|(call, chain, _)| (call, chain)))
        {
            self.moved(chain, call).and_then(|mut caller| visit(&mut caller));
        }
        Some(())
    }

    /// The chain of the function that this instruction calls.
    fn chain_of_callee(&self) -> Option<u32> {
        let Chains { numbers, rows } = &mut *self.flow.kept.chains.borrow_mut();
        self.flow.spend(ENTRY / 2)?;
        let length = self.chain.map_or(0, |chain| rows[chain as usize].2) + 1;
        (length <= LONGEST_CHAIN).then(|| {
            *numbers.entry((self.index(), self.chain)).or_insert_with(|| {
                rows.push((self.index(), self.chain, length));
                rows.len() as u32 - 1
            })
        })
    }

    /// Goes on at each return of the function that this instruction calls. `visit` gives where its value there comes from.
    fn at_returns(&mut self, visit: impl FnMut(&mut Site<'a, '_>) -> Option<u32>) -> Option<()> {
        let (flow, callee, chain) = (self.flow, self.flow.callee(self.it)?, Some(self.chain_of_callee()?));
        flow.spend(flow.paths(callee).order.len())?;
        let exit = flow.branches(callee).exit;
        self.moved(chain, flow.end_of(callee, 0))?.meet(exit, flow.returns(callee), visit)
    }

    /// Goes on at the end of each block that leads to this instruction's.
    fn at_predecessors(&mut self, visit: impl FnMut(&mut Site<'a, '_>) -> Option<u32>) -> Option<()> {
        let (flow, (function, block)) = (self.flow, self.flow.locate(self.index())?);
        let ends =
            flow.paths(function).predecessors.edges(block).iter().map(|&from| flow.end_of(function, from));
        self.meet(block, ends, visit)
    }

    /// Where different values meet, the result also differs if invocations come by different edges.
    fn meet(
        &mut self,
        node: u32,
        ends: impl Iterator<Item = u32>,
        mut visit: impl FnMut(&mut Site<'a, '_>) -> Option<u32>,
    ) -> Option<()> {
        let (chain, mut first, mut are_different) = (self.chain, None, false);
        for origin in ends.filter_map(|end| visit(&mut self.moved(chain, end)?)) {
            are_different |= *first.get_or_insert(origin) != origin;
        }
        if are_different {
            self.add_to_function(Kind::Enters(node));
            let repeated = self.flow.branches(self.function).loop_of(node).filter(|it| it.header == node)?;
            self.add_to_function(Kind::Enters(repeated.again));
        }
        Some(())
    }

    /// Depends on what another instruction of the function computes or writes. Invocations that leave a loop in
    /// different iterations take different values out of it.
    fn take(&mut self, from: u32, kind: Kind) -> Option<()> {
        self.add(from, kind);
        let block = |at: u32| self.flow.facts.block_of(at as usize);
        if block(from) == block(self.index()) {
            return Some(());
        }
        let ((function, from), (_, to)) = (self.flow.locate(from)?, self.flow.locate(self.index())?);
        if function == self.function {
            let branches = self.flow.branches(function);
            self.flow.spend(branches.depth(from) + branches.depth(to))?;
            for &exit in branches.loops_left(from, to).flat_map(|left| branches.exits(left)) {
                self.add_to_function(Kind::Enters(exit));
            }
        }
        Some(())
    }

    // Control

    fn turn(&mut self, block: u32) {
        self.add(self.flow.end_of(self.function, block), Kind::Turns);
    }

    fn runs(&mut self) -> Option<()> {
        self.add_to_function(Kind::Reaches(self.flow.locate(self.index())?.1));
        self.outlives_calls().map(drop)
    }

    fn reaches(&mut self, node: u32) -> Option<()> {
        let branches = self.flow.branches(self.function);
        for &decider in branches.deciders.edges(node) {
            if decider < branches.exit {
                self.turn(decider);
            }
            self.add_to_function(Kind::Reaches(decider));
        }
        if let Some(around) = branches.loop_of(node) {
            self.add_to_function(Kind::Reaches(if around.header == node {
                around.again
            } else {
                around.header
            }));
        }
        if node != 0 {
            self.add_to_function(Kind::Reaches(0));
            return Some(());
        }
        self.at_callers(|caller| {
            caller.add(caller.index(), Kind::Runs);
            Some(())
        })
    }

    fn outlives_calls(&mut self) -> Option<()> {
        if self.flow.survey().has_calls_that_end {
            let last = self
                .flow
                .last_write(Target { function: self.function, state: State::Running }, self.index())?;
            self.add(last.index() as u32, Kind::Survives);
        }
        Some(())
    }

    fn survives(&mut self) -> Option<()> {
        match self.it.opcode() {
            op::Function => Some(()),
            op::Label => self.at_predecessors(|end| end.outlives_calls().and(None)),
            _ => {
                self.add(self.index(), Kind::Ends);
                self.outlives_calls()
            }
        }
    }

    fn ends(&mut self) -> Option<()> {
        let Some(function) = self.flow.callee(self.it) else { return self.runs() };
        let (flow, chain) = (self.flow, Some(self.chain_of_callee()?));
        let suspects = flow.suspects(Target { function, state: State::Running })?.into_iter();
        let endings = suspects.filter(|&suspect| flow.changes(suspect, State::Running));
        self.found.extend(endings.map(|at| Node { chain, at, kind: Kind::Ends }));
        Some(())
    }

    // Values

    /// Gives `None` for an undefined value, which may as well be the same as any other.
    fn operand(&mut self, id: u32, aspect: Aspect) -> Option<()> {
        let facts = self.flow.facts.id(id).filter(|it| it.opcode() != op::Undef)?;
        if facts.kind() == IdKind::Value && !facts.is_global() {
            self.take(self.flow.module.definition_index(id)? as u32, Kind::Result(aspect));
        }
        Some(())
    }

    fn operand_at(&mut self, word: usize, aspect: Aspect) -> Option<()> {
        self.operand(self.it.word(word), aspect)
    }

    /// Depends on each operand, and on what those that are pointers point to.
    fn all_operands(&mut self, aspect: Aspect) -> Option<()> {
        let (facts, it) = (self.flow.facts, self.it);
        let is_pointer = |id| facts.ty(id).is(TypeFlags::POINTER);
        let reads = !is_pointer(it.result_id());
        for id in it.used_ids() {
            self.operand(id, aspect);
            if reads && is_pointer(id) {
                self.pointee(id, Aspect::ALL);
            }
        }
        Some(())
    }

    fn result(&mut self, aspect: Aspect) -> Option<()> {
        let (flow, it, id) = (self.flow, self.it, self.it.result_id());
        // Each invocation holds its own share of a cooperative matrix, which is still one value.
        if flow.facts.ty(id).is(TypeFlags::COOPERATIVE_MATRIX) || flow.is_declared_uniform(id, self.among) {
            return None;
        }
        match flow.agreement(it, self.among) {
            Agreement::Differs => {
                *self.is_source = true;
                return None;
            }
            Agreement::Agrees => return None,
            Agreement::Follows(word) => return self.operand_at(word, Aspect::ALL),
            Agreement::FollowsAll => {}
        }
        match it.opcode() {
            op::FunctionParameter => {
                self.at_callers(|call| call.operand(flow.argument(call.it, id)?, aspect))
            }
            op::FunctionCall => self.at_returns(|end| {
                let value = end.it.word(OpReturnValue::Value);
                end.operand(value, aspect).map(|()| value)
            }),
            op::Phi => self.phi(aspect),
            op::Load => {
                self.pointee(it.word(OpLoad::Pointer), aspect);
                self.operand_at(OpLoad::Pointer, Aspect::ALL)
            }
            op::CopyObject | op::CopyLogical | op::UConvert | op::SConvert => {
                self.operand_at(OpCopyObject::Operand, aspect)
            }
            op::Select => {
                self.operand_at(OpSelect::Condition, Aspect::ALL);
                self.operand_at(OpSelect::Object1, aspect);
                self.operand_at(OpSelect::Object2, aspect)
            }
            op::VectorShuffle | op::CompositeConstruct | op::CompositeExtract | op::CompositeInsert => {
                self.composite(aspect)
            }
            _ => self.computation(aspect),
        }
    }

    fn phi(&mut self, aspect: Aspect) -> Option<()> {
        let flow = self.flow;
        let incoming = |pair: &[u32]| {
            let parent = flow.facts.block_with_label(pair[1])?;
            Some((flow.facts.terminator(parent).index() as u32, pair[0]))
        };
        let values: BTreeMap<_, _> =
            self.it.words_from(OpPhi::Parents).chunks_exact(2).filter_map(incoming).collect();

        let mut arrived = Vec::new();
        self.at_predecessors(|end| {
            let value = *values.get(&end.index()).filter(|&&id| flow.facts.opcode(id) != Some(op::Undef))?;
            arrived.push(value);
            Some(value)
        });
        arrived.into_iter().for_each(|value| _ = self.operand(value, aspect));
        Some(())
    }

    fn composite(&mut self, aspect: Aspect) -> Option<()> {
        let (facts, it, part) = (self.flow.facts, self.it, aspect.part);
        // Finds a component of the result among vectors and scalars that are put one after another.
        let component = |ids: &[u32], mut at: usize| {
            ids.iter().find_map(|&id| {
                let count = facts.ty(id).count()? as usize;
                let part = if facts.ty(id).is(TypeFlags::VECTOR) {
                    Part::of([Some(at as u64)])
                } else {
                    Part::WHOLE
                };
                let found = (at < count).then_some((id, part));
                at = at.saturating_sub(count);
                found
            })
        };
        let (id, part) = match (it.opcode(), part.first()) {
            (op::CompositeExtract, _) => {
                let outer = Part::of_literals(it.words_from(OpCompositeExtract::Indexes));
                (it.word(OpCompositeExtract::Composite), outer.then(part))
            }
            (op::CompositeInsert, _) => {
                let inserted = Part::of_literals(it.words_from(OpCompositeInsert::Indexes));
                if !inserted.covers(part) {
                    self.operand_at(OpCompositeInsert::Composite, aspect);
                }
                (it.word(OpCompositeInsert::Object), part.within(inserted)?)
            }
            (op::VectorShuffle, only) => {
                let vectors = [OpVectorShuffle::Vector1, OpVectorShuffle::Vector2].map(|word| it.word(word));
                let chosen = it.words_from(OpVectorShuffle::Components).iter().enumerate();
                let chosen = chosen.filter(|&(at, _)| only.is_none_or(|only| only == at));
                for (id, part) in chosen.filter_map(|(_, &from)| component(&vectors, from as usize)) {
                    self.operand(id, aspect.of(part));
                }
                return Some(());
            }
            (_, None) => return self.all_operands(Aspect::ALL),
            (_, Some(at)) => match it.words_from(OpCompositeConstruct::Constituents) {
                parts if facts.ty(it.result_id()).is(TypeFlags::VECTOR) => component(parts, at)?,
                parts => (*parts.get(at)?, part.below(1)),
            },
        };
        self.operand(id, aspect.of(part))
    }

    fn computation(&mut self, aspect: Aspect) -> Option<()> {
        let (facts, it) = (self.flow.facts, self.it);
        let first = it.word(OpIAdd::Operand1);
        let keeps_shape = facts.ty(first).count() == facts.ty(it.result_id()).count();
        let is_by_component = keeps_shape
            && matches!(it.opcode(), op::ConvertFToU..=op::FMod | op::IsNan..=op::Not)
            && !facts.ty(first).is(TypeFlags::POINTER);
        if !is_by_component {
            return self.all_operands(Aspect::ALL);
        }
        if let Some(terms) = self.flow.unshared_terms(it) {
            terms.into_iter().for_each(|id| _ = self.operand(id, Aspect::ALL));
            return Some(());
        }
        let step = if it.opcode() == op::Bitcast { aspect.step } else { self.step(aspect).unwrap_or(1) };
        self.operand(first, Aspect { step, ..aspect });
        let others = it.used_ids_with_offsets().filter(|&(word, _)| word > OpIAdd::Operand1);
        others.for_each(|(_, id)| _ = self.operand(id, Aspect::ALL.of(aspect.part)));
        Some(())
    }

    /// The step that matters of the first operand of a division or a comparison.
    fn step(&self, aspect: Aspect) -> Option<u32> {
        let (facts, second) = (self.flow.facts, self.it.word(OpIAdd::Operand2));
        let component = || facts.constituents(second)?.get(aspect.part.first()?).copied();
        let number =
            facts.constant_value(component().unwrap_or(second)).and_then(|it| u32::try_from(it).ok());
        let divisor = match self.it.opcode() {
            op::ULessThan | op::SLessThan | op::UGreaterThanEqual | op::SGreaterThanEqual => {
                return number.filter(|&bound| (1..PER_SUBGROUP).contains(&bound));
            }
            op::UDiv | op::SDiv => number,
            op::ShiftRightLogical | op::ShiftRightArithmetic => {
                number.and_then(|bits| 1u32.checked_shl(bits))
            }
            op::BitwiseAnd => Some(1u32.checked_shl(number?.trailing_zeros())?),
            _ => return None,
        };
        // A divisor that is no constant is taken to be the size of a subgroup.
        if self.among < Among::Workgroup && divisor.is_none_or(|it| it.is_multiple_of(USUAL_SUBGROUP)) {
            return Some(PER_SUBGROUP);
        }
        divisor.filter(|&divisor| (1..PER_SUBGROUP).contains(&divisor))
    }

    /// Of a pointer into a buffer, only the indexes that select the buffer count.
    fn descriptor(&mut self, id: u32) -> Option<()> {
        let (flow, facts) = (self.flow, self.flow.facts);
        let definition = facts.definition(id)?;
        let at = definition.index() as u32;
        let pass_on = |site: &mut Site, word| site.take(at, Kind::Descriptor(definition.word(word)));
        match definition.opcode() {
            _ if !facts.ty(id).is(TypeFlags::POINTER) => self.operand(id, Aspect::ALL),
            _ if flow.is_declared_uniform(id, self.among) => None,
            op::FunctionParameter => self.at_callers(|call| {
                call.add(call.index(), Kind::Descriptor(flow.argument(call.it, id)?));
                Some(())
            }),
            op::CopyObject | op::ImageTexelPointer | op::RawAccessChainNV => {
                pass_on(self, OpCopyObject::Operand)
            }
            op::UntypedImageTexelPointerEXT => pass_on(self, OpUntypedImageTexelPointerEXT::Image),
            _ if definition.is(Traits::ACCESS_CHAIN) => {
                let is_untyped = definition.is(Traits::UNTYPED);
                let base = if is_untyped { OpUntypedAccessChainKHR::Base } else { OpAccessChain::Base };
                let mut ty = match is_untyped {
                    true => definition.word(OpUntypedAccessChainKHR::BaseType),
                    false => facts.ty(definition.word(base)).pointee()?,
                };
                let has_element = !matches!(
                    definition.opcode(),
                    op::AccessChain
                        | op::InBoundsAccessChain
                        | op::UntypedAccessChainKHR
                        | op::UntypedInBoundsAccessChainKHR
                );
                for &index in definition.words_from(base + 1 + usize::from(has_element)) {
                    if !flow.holds_descriptors(ty, facts.ty(id).storage_class()?) {
                        break;
                    }
                    self.take(at, Kind::Operand(index));
                    ty = facts.ty(ty).element()?;
                }
                pass_on(self, base)
            }
            _ => None,
        }
    }

    // Memory

    fn pointee(&mut self, pointer: u32, aspect: Aspect) -> Option<()> {
        self.contents(self.flow.place(pointer)?.then(aspect.part), aspect.step).map(drop)
    }

    /// Depends on what a place holds before this instruction, and gives the write that put it there. Gives `None` if
    /// nothing has, or if others can write there.
    fn contents(&mut self, place: Place, step: u32) -> Option<u32> {
        let flow = self.flow;
        if flow.is_input(place.root) && flow.is_global(place.root) {
            if flow.input_differs(self.function, place, step, self.among) {
                self.add(self.index(), Kind::Input(place));
            }
            return None;
        }
        if !flow.is_private(place.root) && !flow.is_input(place.root) {
            return None;
        }
        let last =
            flow.last_write(Target { function: self.function, state: State::Contents(place) }, self.index())?;
        let is_local = !flow.is_global(place.root) && !flow.is_parameter(place.root);
        if last.opcode() == op::Function && is_local && !flow.has_initializer(place.root) {
            return None;
        }
        self.take(last.index() as u32, Kind::Holds(place, step));
        Some(last.index() as u32)
    }

    fn holds(&mut self, place: Place, step: u32) -> Option<()> {
        let (flow, it) = (self.flow, self.it);
        let written = |word| flow.place(it.word(word)).filter(|written| written.root == place.root);
        let is_replaced = match it.opcode() {
            op::Function => {
                return self
                    .at_callers(|call| call.contents(flow.in_caller(call.it, place)?, step).map(drop));
            }
            op::Label => return self.at_predecessors(|end| end.contents(place, step)),
            op::Store | op::CopyMemory => {
                let written = written(OpStore::Pointer)?.part;
                let aspect = Aspect { part: place.part.within(written)?, step };
                if it.opcode() == op::CopyMemory {
                    self.pointee(it.word(OpCopyMemory::Source), aspect);
                }
                self.operand_at(OpStore::Object, aspect);
                self.operand_at(OpStore::Pointer, Aspect::ALL);
                written.covers(place.part)
            }
            op::FunctionCall if flow.callee(it).is_some() => {
                for inner in
                    flow.in_callee(it, State::Contents(place)).filter_map(|target| target.state.place())
                {
                    self.at_returns(|end| end.contents(inner, step));
                }
                // If the function is given all of the place, what it leaves there includes what it found there.
                let arguments = OpFunctionCall::Arguments..it.words().len();
                flow.is_global(place.root)
                    || arguments.filter_map(written).any(|it| it.part.covers(place.part))
            }
            op::FunctionCall => true,
            _ => {
                it.used_ids().for_each(|id| _ = self.operand(id, Aspect::ALL));
                it.opcode() == op::RayQueryInitializeKHR && place.part.is_exact()
            }
        };
        if !is_replaced {
            self.contents(place, step);
        }
        Some(())
    }
}
