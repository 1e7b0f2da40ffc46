//! Which breaches an unreviewed extension may allow, so that a rule from before it must not fail the module.

use std::collections::HashSet;

use spirule_spirv::{Category, Grammar, Instruction, KindId, Operand, capability, op};

use super::book::Book;
use crate::Context;
use crate::evaluate::naive;
use crate::frame::{Frame, word};
use crate::language::check::Step;
use crate::language::term::{Form, Term, Type};

/// Why a rule may not hold as it stands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Doubt {
    /// This document edits the rule's section, in a way that was not understood.
    Edited(u32),
    /// The breach is about an instruction or an enumerant that is newer than the check.
    Newer,
}

/// What one module uses that the reviewed grammar lacks.
pub(super) struct Newer<'a> {
    context: &'a Context<'a>,
    reviewed: &'a Grammar,
    /// The ids that such a thing defines or decorates, and those whose types hold one.
    ids: HashSet<u32>,
    has_capability: bool,
}

impl Book {
    /// `selected` is that of the module.
    pub(super) fn edit_of(&self, rule: u32, selected: &[u64]) -> Option<Doubt> {
        let doubts = self.rulebook.tables().doubts.whole();
        let mut doubts =
            doubts[doubts.partition_point(|it| it.rule < rule)..].iter().take_while(|it| it.rule == rule);
        Some(Doubt::Edited(
            doubts.find(|it| selected[it.document as usize] & it.editions.set().0 != 0)?.document,
        ))
    }
}

impl<'a> Newer<'a> {
    pub fn new(context: &'a Context<'a>, reviewed: &'a Grammar) -> Self {
        let mut newer = Self { context, reviewed, ids: HashSet::new(), has_capability: false };
        let is_newer = |it: &Instruction| newer.names_newer(*it);
        let sources: Vec<_> = context.module.instructions().filter(is_newer).collect();
        for &instruction in &sources {
            newer.has_capability |= instruction.opcode() == op::Capability;
            newer.ids.extend(instruction.result());
            // A new stage may arrange its interface in a new way.
            newer.ids.extend(instruction.used_ids().filter(|_| instruction.opcode() == op::EntryPoint));
        }
        let decorations = context.facts.decorations().iter();
        let is_source = |index| sources.binary_search_by_key(&index, |it| it.index()).is_ok();
        newer.ids.extend(decorations.filter(|it| is_source(it.instruction())).map(|it| it.target()));
        for instruction in context.module.instructions().take_while(|_| !sources.is_empty()) {
            let mut types = instruction.used_ids().filter(|&id| context.facts.type_index(id).is_some());
            if types.any(|id| newer.ids.contains(&id)) {
                newer.ids.extend(instruction.result());
            }
        }
        newer
    }

    fn names_newer(&self, instruction: Instruction) -> bool {
        let is_enumerant = |it: &Operand| matches!(it.category(), Category::Value | Category::Mask);
        self.is_opcode(instruction.opcode().into())
            || instruction
                .operands()
                .filter(is_enumerant)
                .any(|it| self.is_enumerant(it.kind().id(), it.word()))
    }

    fn is_opcode(&self, opcode: u32) -> bool {
        let is_in = |grammar: &Grammar| grammar.instruction(opcode as u16).is_some();
        is_in(self.context.grammar) && !is_in(self.reviewed)
    }

    fn is_enumerant(&self, kind: KindId, value: u32) -> bool {
        let kind = self.context.grammar.kind(kind);
        let set = Some(kind.set()).filter(|set| usize::from(set.0) <= self.reviewed.sets().len());
        let known = set.and_then(|set| self.reviewed.set(set).kind_named(kind.name()));
        let is_newer = |value| {
            kind.enumerant(value).is_some() && known.is_none_or(|known| known.enumerant(value).is_none())
        };
        match kind.category() {
            Category::Mask => (0..32).any(|bit| value >> bit & 1 == 1 && is_newer(1 << bit)),
            _ => is_newer(value),
        }
    }

    /// What a native pass found wrong is not known, so any part of the instruction counts.
    pub fn is_in(&self, instruction: Instruction) -> bool {
        self.names_newer(instruction)
            || instruction.result().into_iter().chain(instruction.used_ids()).any(|id| self.ids.contains(&id))
    }

    /// Whether these steps of a check ask what something newer is. Comparing two types or numbers does not.
    /// A client's rule also lists the capabilities that allow a thing, and cannot list a newer one.
    pub fn is_asked(&self, frame: &mut Frame, steps: &[Step], is_client: bool) -> bool {
        let mut asks = |frame: &mut Frame, term: &Term| self.asks(frame, term, is_client);
        let Some((Step::Clause { condition, .. }, earlier)) = steps.split_last() else { return false };
        // A guard on the opcode only sorts the instructions that a rule is about.
        let is_own_opcode = |term: &&Term| matches!(&term.form, Form::Described { arguments, .. } if term.of == Type::Opcode && arguments.is_empty());
        let sorts = |term: &Term| term.form.children().iter().any(is_own_opcode);
        naive::has_part(frame, condition, &mut asks)
            || earlier.iter().any(|step| {
                matches!(step, Step::When(guard) if naive::has_part(frame, guard, &mut |frame, it| !sorts(it) && asks(frame, it)))
            })
    }

    fn asks(&self, frame: &mut Frame, term: &Term, is_client: bool) -> bool {
        match &term.form {
            Form::Call(primitive, arguments) if primitive.name() == "capability" => {
                let asked = word(naive::value(frame, &arguments[0])).unwrap_or_default();
                let is_optional = ![capability::Shader, capability::Kernel].contains(&asked);
                is_client && self.has_capability && is_optional && !frame.facts.has_capability(asked)
            }
            Form::Binary(_, a, b) => [a, b].into_iter().any(|it| !it.of.is_id() && self.is_value(frame, it)),
            Form::Shape(it, _) | Form::OneOf(it, _) => self.is_value(frame, it),
            Form::Call(_, arguments) if term.of == Type::Truth => {
                arguments.iter().any(|it| self.is_value(frame, it))
            }
            _ => false,
        }
    }

    fn is_value(&self, frame: &mut Frame, term: &Term) -> bool {
        // Such as which extended instruction it is.
        if let Form::Call(_, arguments) = &term.form
            && let [of] = &arguments[..]
            && of.of == Type::Instruction
            && self.is_value(frame, of)
        {
            return true;
        }
        let Some(value) = word(naive::value(frame, term)).filter(|_| !term.is_list) else { return false };
        match term.of {
            Type::Id | Type::Declared => self.ids.contains(&value),
            Type::Opcode => self.is_opcode(value),
            Type::Enumerant(kind) => self.is_enumerant(kind, value),
            Type::Instruction => self.context.instruction(value).is_some_and(|it| self.names_newer(it)),
            _ => false,
        }
    }
}
