//! What compiling asks about a whole module. Modules that answer alike can share what was compiled.

use super::code::Node;
use super::frame::{Frame, Value};
use crate::primitives::Reads;

pub(crate) enum Question {
    /// Whether this document binds the module.
    Binds(u32),
    Value(fn(&Frame, [u32; 3]) -> Value, u32),
    Named(fn(&Frame, &str, u32) -> Value, Box<str>),
}

/// A module, as far as questions go.
#[derive(Clone, Copy)]
pub(crate) struct Witness<'w, 'a> {
    pub frame: &'w Frame<'a>,
    /// By document.
    pub enabled: &'w [bool],
}

impl Witness<'_, '_> {
    #[inline]
    pub fn answer(self, question: &Question) -> Value {
        match question {
            Question::Binds(document) => Some(self.enabled[*document as usize].into()),
            Question::Value(body, argument) => body(self.frame, [*argument, 0, 0]),
            Question::Named(body, text) => body(self.frame, text, 0),
        }
    }
}

/// The questions asked so far, each once.
pub(crate) struct Answers<'w, 'a> {
    witness: Witness<'w, 'a>,
    pub given: Vec<(Question, Value)>,
    /// The calls among them.
    asked: Vec<Node>,
}

impl<'w, 'a> Answers<'w, 'a> {
    pub fn new(witness: Witness<'w, 'a>) -> Self {
        Self { witness, given: Vec::new(), asked: Vec::new() }
    }

    /// The value of a call. What the selection decides is the same for all its modules, and is not noted.
    pub(super) fn of(&mut self, node: Node, question: Question, reads: Reads) -> Value {
        let answer = self.witness.answer(&question);
        if reads == Reads::Module && !self.asked.contains(&node) {
            self.asked.push(node);
            self.given.push((question, answer));
        }
        answer
    }

    pub fn binds(&mut self, document: u32) -> bool {
        let binds = self.witness.enabled[document as usize];
        if !self.given.iter().any(|given| matches!(given.0, Question::Binds(its) if its == document)) {
            self.given.push((Question::Binds(document), Some(binds.into())));
        }
        binds
    }
}
