//! Whether the invocations of a group differ at an instruction, and why.

use std::mem::discriminant;

use super::Flow;
use super::causes::{Cause, Subject};
use super::dependence::{Kind, Node, expand};
use super::sources::Among;
use crate::operands::*;
use crate::{Instruction, Traits, TypeFlags, decoration, op, storage_class};

/// How much of the way back to a source is looked at for guards, and for reasons.
const GUARDED_STEPS: usize = 16;
const TOLD_STEPS: usize = 400;

fn question(at: u32, subject: Subject) -> Node {
    let kind = match subject {
        Subject::Control => Kind::Runs,
        Subject::Value(id) => Kind::Operand(id),
        Subject::Descriptor(id) => Kind::Descriptor(id),
    };
    Node { chain: None, at, kind }
}

impl<'a> Flow<'a> {
    /// Whether something that differs between the invocations of a group has been found to lead to the subject.
    pub fn differs(self, instruction: u32, subject: Subject, among: Among) -> bool {
        let is_possible = match subject {
            Subject::Control => self.survey().has_branches,
            Subject::Value(id) => !self.is_global(id),
            Subject::Descriptor(id) => self.may_be_selected(id),
        };
        let (start, function) = (question(instruction, subject), || self.locate(instruction).map(|it| it.0));
        is_possible
            && function().is_some_and(|function| self.has_company(function, among))
            && self.source(start, among).is_some_and(|source| {
                subject == Subject::Control || !self.is_singled_out(start, source, among)
            })
            && self.spend(0).is_some()
    }

    /// Whether a descriptor may be an element of an array.
    fn may_be_selected(self, id: u32) -> bool {
        let variable = || self.facts.base_pointer(id).filter(|&base| self.is_global(base));
        self.survey().has_descriptor_arrays && variable().is_none_or(|it| self.is_descriptor_array(it))
    }

    fn source(self, start: Node, among: Among) -> Option<Node> {
        let search = &mut self.kept.differences[among as usize].borrow_mut();
        search.goal(start, |node, found| expand(self, among, node, found))
    }

    fn trail(self, start: Node, among: Among, steps: usize) -> Vec<Node> {
        self.kept.differences[among as usize].borrow().trail(start).take(steps).collect()
    }

    /// Whether a guard lets through only invocations that agree on a value, as in a waterfall loop.
    fn is_singled_out(self, start: Node, source: Node, among: Among) -> bool {
        let origin = |node: Node| match node.kind {
            Kind::Input(place) => (place.root, place.part.first()),
            _ => (self.instruction(node.at).result_id(), None),
        };
        let origin_of = |test: Instruction, word| {
            self.source(question(test.index() as u32, Subject::Value(test.word(word))), among).map(origin)
        };
        let agrees = |(test, truth): (Instruction, bool)| match (test.opcode(), truth) {
            (op::GroupNonUniformElect, true) => among <= Among::Subgroup,
            (op::GroupNonUniformAllEqual, true) if among <= Among::Subgroup => {
                origin_of(test, OpGroupNonUniformShuffle::Value) == Some(origin(source))
            }
            (op::IEqual, true) | (op::INotEqual, false) => {
                let sides = [OpIAdd::Operand1, OpIAdd::Operand2].map(|word| origin_of(test, word));
                sides.contains(&None) && sides.contains(&Some(origin(source)))
            }
            _ => false,
        };
        // What is read or passed on under a guard is guarded too. A branch on the way is a matter of its own.
        let steps =
            self.trail(start, among, GUARDED_STEPS).into_iter().take_while(|it| it.kind != Kind::Turns);
        let mut places: Vec<_> = steps.map(|node| node.at).collect();
        places.dedup_by_key(|at| self.facts.block_of(*at as usize));
        places.into_iter().any(|at| self.guards(at).any(agrees))
    }

    /// Why [`Flow::differs`] holds: the first cause of each sort, from the instruction back to the source.
    pub fn causes(self, instruction: u32, subject: Subject, among: Among) -> Vec<Cause<'a>> {
        let (start, mut causes) = (question(instruction, subject), Vec::new());
        let Some(source) = self.source(start, among) else { return causes };
        let trail = self.trail(start, among, TOLD_STEPS);
        for (before, &node) in trail.iter().zip(trail.iter().skip(1)) {
            let it = self.instruction(node.at);
            let cause = match node.kind {
                Kind::Runs if node.chain.is_none() => Cause::Call(it),
                Kind::Ends if it.is(Traits::TERMINATOR) => Cause::Ending(it),
                Kind::Turns => {
                    Cause::Branch(it, self.tested(it.word(OpBranchConditional::Condition), node, among))
                }
                Kind::Operand(index) => Cause::Index(it, self.named(index)),
                Kind::Result(_) if self.selects_handle(before.at, it) => {
                    Cause::Index(self.instruction(before.at), self.named(it.result_id()))
                }
                _ => continue,
            };
            if causes.iter().all(|known| discriminant(known) != discriminant(&cause)) {
                causes.push(cause);
            }
        }
        let it = self.instruction(source.at);
        causes.push(if let Kind::Input(place) = source.kind {
            Cause::Input(it, place.root)
        } else {
            Cause::Result(it)
        });
        causes
    }

    /// Whether an instruction selects an image, a sampler or the like by the result of another.
    fn selects_handle(self, chain: u32, index: Instruction) -> bool {
        let class = |it: Instruction| self.facts.ty(it.result_id()).storage_class();
        let chain = self.instruction(chain);
        chain.is(Traits::ACCESS_CHAIN)
            && class(chain) == Some(storage_class::UniformConstant)
            && class(index).is_none()
    }

    /// What a branch tests: the first variable on the way back, which is what the source code names, or else `condition`.
    fn tested(self, condition: u32, branch: Node, among: Among) -> u32 {
        let variable =
            self.trail(branch, among, GUARDED_STEPS).into_iter().find_map(|node| match node.kind {
                Kind::Holds(place, _) | Kind::Input(place) => Some(place.root),
                _ => None,
            });
        variable.filter(|&id| !self.is_input(id)).unwrap_or(condition)
    }

    /// The variable that an id is loaded from, or else the id.
    fn named(self, id: u32) -> u32 {
        let load =
            self.facts.definition(id).filter(|it| it.opcode() == op::Load).map(|it| it.word(OpLoad::Pointer));
        load.filter(|&pointer| self.facts.opcode(pointer) == Some(op::Variable)).unwrap_or(id)
    }

    /// Whether an id is decorated `NonUniform`, or the pointer that it is loaded from, or an index of that pointer.
    pub fn is_marked_non_uniform(self, id: u32) -> bool {
        let is_marked = |id| self.facts.is_decorated(id, decoration::NonUniform);
        let is_step = |it: &Instruction| {
            matches!(it.opcode(), op::Load | op::CopyObject) || it.is(Traits::ACCESS_CHAIN)
        };
        let step = |id| self.facts.definition(id).filter(is_step);
        let steps = std::iter::successors(step(id), |it| step(it.word(OpLoad::Pointer)));
        is_marked(id) || steps.take(GUARDED_STEPS).any(|it| it.used_ids().any(is_marked))
    }

    /// The first index of an access chain that selects an array's element and differs within the group.
    pub fn differing_element(self, it: Instruction, among: Among) -> Option<u32> {
        let (facts, chain) = (self.facts, it.index() as u32);
        let (mut ty, indexes) = match it.opcode() {
            op::AccessChain | op::InBoundsAccessChain => {
                (facts.ty(it.word(OpAccessChain::Base)).pointee()?, it.words_from(OpAccessChain::Indexes))
            }
            op::UntypedAccessChainKHR | op::UntypedInBoundsAccessChainKHR => {
                (it.word(OpUntypedAccessChainKHR::BaseType), it.words_from(OpUntypedAccessChainKHR::Indexes))
            }
            _ => return None,
        };
        for &index in indexes {
            if facts.ty(ty).is(TypeFlags::ARRAY) && self.differs(chain, Subject::Value(index), among) {
                return Some(index);
            }
            ty = match facts.members(ty) {
                Some(members) => *members.get(facts.constant_value(index)? as usize)?,
                None => facts.ty(ty).element()?,
            };
        }
        None
    }
}
