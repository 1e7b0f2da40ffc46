//! Runs the nodes of a condition. It allocates nothing.

use spirule_spirv::Type;

use super::logic::connect;
use super::long_lists::{self, LONG, reads_only_item};
use crate::code::{Argument, Node, access, operation, tag};
use crate::frame::{Frame, Value, contents, item, shape, word};
use crate::language::syntax::{Operator, Quantifier};
use crate::primitives::{Implementation, Primitive};
use crate::rulebook::rows::Span;
use crate::rulebook::tables::Tables;

#[derive(Clone, Copy)]
pub(crate) struct Interpreter<'t>(pub &'t Tables);

impl Interpreter<'_> {
    #[inline(always)]
    pub fn value(self, frame: &mut Frame, argument: Argument) -> Value {
        let number = argument.number() as usize;
        match argument.tag() {
            tag::NODE => self.node(frame, self.0.nodes[number]),
            tag::WORD => frame.word(number),
            tag::CONSTANT => Some(number as i64),
            tag::TYPE_OF_WORD => frame.type_of_word(number),
            tag::VARIABLE => frame.variable(number),
            _ => None,
        }
    }

    fn node(self, frame: &mut Frame, node: Node) -> Value {
        if frame.context.meters_terms.get() {
            frame.context.spend(1)?;
        }
        let Node { operation, variant, a, b, c } = node;
        match operation {
            operation::WIDE_CONSTANT => Some(node.wide()),
            operation::NOT => Some(self.value(frame, a)? ^ 1),
            operation::AND => connect(0, self.value(frame, a), || self.value(frame, b)),
            operation::OR => connect(1, self.value(frame, a), || self.value(frame, b)),
            operation::KNOWN => Some(self.value(frame, a).is_some().into()),
            operation::HAS_ANY => Some((self.value(frame, a)? & node.wide() != 0).into()),
            operation::HAS_ALL => Some((self.value(frame, a)? & node.wide() == node.wide()).into()),
            operation::BINARY => {
                Operator::ALL[usize::from(variant)].1.apply(self.value(frame, a)?, self.value(frame, b)?)
            }
            operation::IF => {
                let chosen = if self.value(frame, a)? == 0 { c } else { b };
                self.value(frame, chosen)
            }
            operation::ONE_OF => {
                let (value, among) = (self.value(frame, a)?, &self.0.numbers[b.0 as usize..c.0 as usize]);
                Some(among.iter().any(|&number| i64::from(number) == value).into())
            }
            operation::SHAPE => shape(self.ty(frame, a)),
            operation::CONTENTS => contents(self.ty(frame, a)),
            operation::FIELD | operation::OPERAND => item(self.list_node(frame, node)?, 0),
            operation::LENGTH => Some(self.list(frame, a)?.len() as i64),
            operation::INDEX => item(self.list(frame, a)?, word(self.value(frame, b))? as usize),
            operation::QUANTIFIED => {
                let (quantifier, items) = (Quantifier::ALL[usize::from(variant)], self.list(frame, a)?);
                let answer = |frame: &mut Frame| {
                    frame.quantify(quantifier, items, c.0 as usize, |it| self.value(it, b))
                };
                if items.len() <= LONG || !reads_only_item(self.0, b, c.0) {
                    return answer(frame);
                }
                let question = [std::ptr::from_ref(self.0).addr() + usize::from(variant), b.0 as usize];
                long_lists::remembered(frame, question, items, || answer(&mut frame.clone()))
            }
            _ => self.call(frame, node),
        }
    }

    fn ty<'a>(self, frame: &mut Frame<'a>, id: Argument) -> &'a Type {
        let id = self.value(frame, id);
        frame.ty(id)
    }

    fn call(self, frame: &mut Frame, Node { variant, a, b, c, .. }: Node) -> Value {
        let mut argument = |argument| word(self.value(frame, argument));
        match Primitive(variant).implementation() {
            Implementation::Value(body) => {
                let arguments = [argument(a)?, argument(b)?, argument(c)?];
                body(frame, arguments)
            }
            Implementation::OfType(body) => body(self.ty(frame, a)),
            Implementation::Fold(body) => {
                let (first, list) = (argument(a)?, self.list(frame, b)?);
                body(frame, first, list)
            }
            Implementation::Named(body) => {
                let second = argument(c)?;
                body(frame, self.0.text(Span { start: a.0, end: b.0 }), second)
            }
            Implementation::List(_) | Implementation::Contains(_) => None,
        }
    }

    fn list<'a>(self, frame: &mut Frame<'a>, argument: Argument) -> Option<&'a [u32]> {
        match argument.tag() {
            tag::WORD => frame.words_from(argument.number() as usize),
            tag::NODE => self.list_node(frame, self.0.nodes[argument.number() as usize]),
            _ => None,
        }
    }

    fn list_node<'a>(self, frame: &mut Frame<'a>, node: Node) -> Option<&'a [u32]> {
        let (access, first) = (access::decode(node.variant, node.b.0), self.value(frame, node.a)?);
        match node.operation {
            operation::OPERAND => frame.operand(access),
            operation::FIELD => frame.field(first, node.c.0, access),
            _ => match Primitive(node.variant).implementation() {
                Implementation::List(body) => body(frame, word(Some(first))?),
                _ => None,
            },
        }
    }
}
