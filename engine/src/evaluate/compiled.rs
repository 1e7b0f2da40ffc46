//! Runs compiled conditions. This is the hot path: it allocates nothing.

use super::code::{Argument, Node, access, operation, tag};
use super::frame::{Frame, Value, connect, item, word};
use crate::language::syntax::{Operator, Quantifier};
use crate::primitives::{self, Body};
use crate::rulebook::tables::{Span, Tables};

#[derive(Clone, Copy)]
pub(crate) struct Program<'t> {
    nodes: &'t [Node],
    tables: &'t Tables,
}

impl<'t> Program<'t> {
    pub fn new(tables: &'t Tables) -> Self {
        Self { nodes: &tables.nodes, tables }
    }

    #[inline(always)]
    pub fn value(&self, frame: &mut Frame, argument: Argument) -> Value {
        let number = argument.number() as usize;
        match argument.tag() {
            tag::NODE => self.node(frame, &self.nodes[number]),
            tag::WORD => item(frame.words, number),
            tag::CONSTANT => Some(number as i64),
            tag::TYPE_OF_WORD => frame.context.type_of(*frame.words.get(number)?).map(i64::from),
            tag::VARIABLE => frame.variables[number].map(i64::from),
            _ => None,
        }
    }

    fn node(&self, frame: &mut Frame, node: &Node) -> Value {
        let &Node { operation, variant, a, b, c } = node;
        match operation {
            operation::SHAPE => {
                let id = word(self.value(frame, a))?;
                Some((frame.context.shape(id)? & b.0 == b.0).into())
            }
            operation::EQUAL => Some((self.value(frame, a)? == self.value(frame, b)?).into()),
            operation::HAS => Some((self.value(frame, a)? & i64::from(b.0) != 0).into()),
            operation::NOT => Some(self.value(frame, a)? ^ 1),
            operation::AND => connect(0, self.value(frame, a), || self.value(frame, b)),
            operation::OR => connect(1, self.value(frame, a), || self.value(frame, b)),
            operation::KNOWN => Some(self.value(frame, a).is_some().into()),
            operation::BINARY => {
                Operator::ALL[usize::from(variant)].1.apply(self.value(frame, a)?, self.value(frame, b)?)
            }
            operation::IF => {
                let chosen = if self.value(frame, a)? == 0 { c } else { b };
                self.value(frame, chosen)
            }
            operation::ONE_OF => {
                let value = self.value(frame, a)?;
                let among = &self.tables.numbers[b.0 as usize..c.0 as usize];
                Some(among.iter().any(|&number| i64::from(number) == value).into())
            }
            operation::CALL => match primitives::at(variant).body {
                Body::Value(body) => {
                    let arguments = [
                        word(self.value(frame, a))?,
                        word(self.value(frame, b))?,
                        word(self.value(frame, c))?,
                    ];
                    body(frame, arguments)
                }
                _ => self.rare(frame, node),
            },
            _ => self.rare(frame, node),
        }
    }

    /// Kept apart, so that the common nodes run in a small stack frame.
    #[inline(never)]
    fn rare(&self, frame: &mut Frame, node: &Node) -> Value {
        let &Node { operation, variant, a, b, c } = node;
        match operation {
            operation::FIELD | operation::OPERAND => item(self.list_node(frame, node)?, 0),
            operation::QUANTIFIED => {
                let items = self.list(frame, a)?;
                frame.quantify(Quantifier::ALL[usize::from(variant)], items, c.0 as usize, |frame| {
                    self.value(frame, b)
                })
            }
            operation::LENGTH => Some(self.list(frame, a)?.len() as i64),
            operation::INDEX => item(self.list(frame, a)?, word(self.value(frame, b))? as usize),
            operation::WIDE_CONSTANT => Some(i64::from(b.0) << 32 | i64::from(a.0)),
            _ => match primitives::at(variant).body {
                Body::Fold(body) => {
                    let (first, list) = (word(self.value(frame, a))?, self.list(frame, b)?);
                    body(frame, first, list)
                }
                Body::Named(body) => {
                    let second = word(self.value(frame, c))?;
                    body(frame, self.tables.text(Span { start: a.0, end: b.0 }), second)
                }
                Body::Value(_) | Body::List(_) => None,
            },
        }
    }

    fn list<'a>(&self, frame: &mut Frame<'a>, argument: Argument) -> Option<&'a [u32]> {
        match argument.tag() {
            tag::WORD => Some(frame.words.get(argument.number() as usize..).unwrap_or_default()),
            tag::NODE => self.list_node(frame, &self.nodes[argument.number() as usize]),
            _ => None,
        }
    }

    #[inline]
    fn list_node<'a>(&self, frame: &mut Frame<'a>, node: &Node) -> Option<&'a [u32]> {
        let access = || access::decode(node.variant, node.b.0);
        match node.operation {
            operation::OPERAND => frame.operand(access()),
            operation::FIELD => {
                let instruction = self.value(frame, node.a)?;
                frame.field(instruction, node.c.0, access())
            }
            _ => {
                let Body::List(body) = primitives::at(node.variant).body else { return None };
                let argument = word(self.value(frame, node.a))?;
                body(frame, argument)
            }
        }
    }
}
