//! Compiles terms to nodes, folding constants and sharing equal nodes and texts.

use std::collections::HashMap;

use super::rows::Span;
use super::tables::Tables;
use crate::access::Path;
use crate::code::{Argument, Node, access, operation, tag};
use crate::language::syntax::{Connective, Operator};
use crate::language::term::{Form, Term};
use crate::primitives::{Implementation, Primitive};

#[derive(Default)]
pub(super) struct Emitter {
    pub tables: Tables,
    nodes: HashMap<Node, Argument>,
    texts: HashMap<String, Span>,
    lists: HashMap<Vec<u32>, Span>,
}

impl Emitter {
    pub fn over(tables: Tables) -> Self {
        Self { tables, ..Self::default() }
    }

    /// Learns the nodes of the layers below, so that a condition of theirs compiles to the same node again.
    pub fn share_with(&mut self, below: &Tables) {
        let mut texts: Vec<Span> = below.amendments.iter().map(|it| it.compilers).collect();
        texts.extend(below.natives.iter().flat_map(|it| [it.name, it.english]));
        for (at, &node) in (0..).zip(below.nodes.iter()) {
            self.nodes.insert(node, Argument::new(tag::NODE, at));
            let list = Span { start: node.b.0, end: node.c.0 };
            match node.operation {
                operation::ONE_OF => drop(self.lists.insert(below.numbers[list.range()].into(), list)),
                operation::CALL_WITH_TEXT => texts.push(Span { start: node.a.0, end: node.b.0 }),
                _ => {}
            }
        }
        self.texts.extend(texts.into_iter().map(|span| (below.text(span).into(), span)));
    }

    pub fn text(&mut self, text: &str) -> Span {
        if let Some(&span) = self.texts.get(text) {
            return span;
        }
        let span = self.tables.pool.append(text.bytes());
        self.texts.insert(text.into(), span);
        span
    }

    pub fn numbers(&mut self, numbers: &[u32]) -> Span {
        *self
            .lists
            .entry(numbers.into())
            .or_insert_with(|| self.tables.numbers.append(numbers.iter().copied()))
    }

    fn node(&mut self, operation: u16, variant: u16, [a, b, c]: [Argument; 3]) -> Argument {
        let node = Node { operation, variant, a, b, c };
        *self
            .nodes
            .entry(node)
            .or_insert_with(|| Argument::new(tag::NODE, self.tables.nodes.push(node) as u32))
    }

    /// A node that is unknown where its first argument is.
    fn strict(&mut self, operation: u16, variant: u16, [a, b, c]: [Argument; 3]) -> Argument {
        if a == Argument::UNKNOWN { a } else { self.node(operation, variant, [a, b, c]) }
    }

    fn constant(&mut self, value: i64) -> Argument {
        match u32::try_from(value) {
            Ok(small) if small <= Argument::LARGEST => Argument::new(tag::CONSTANT, small),
            _ => self.node(operation::WIDE_CONSTANT, 0, wide(NONE, value as u64)),
        }
    }

    pub fn term(&mut self, term: &Term) -> Argument {
        match &term.form {
            Form::Constant(value) => self.constant(*value),
            Form::Text(_) | Form::Absent(_) => Argument::UNKNOWN,
            Form::Operand { access, .. } => match (access.path, access::encode(*access)) {
                (Path::Word(offset), _) => Argument::new(tag::WORD, offset),
                (_, (variant, number)) => {
                    self.node(operation::OPERAND, variant, [NONE, Argument(number), NONE])
                }
            },
            Form::Field { instruction, bucket, access, .. } => {
                let (instruction, (variant, number)) = (self.term(instruction), access::encode(*access));
                self.strict(
                    operation::FIELD,
                    variant,
                    [instruction, Argument(number), Argument(bucket.key())],
                )
            }
            Form::Variable { slot, .. } => Argument::new(tag::VARIABLE, *slot as u32),
            Form::Call(primitive, arguments) => self.call(*primitive, arguments),
            Form::Described { value, .. } => self.term(value),
            Form::Not(inner) => {
                let inner = self.term(inner);
                self.not(inner)
            }
            Form::Logic(connective, a, b) => {
                let (a, b) = (self.term(a), self.term(b));
                self.logic(*connective, a, b)
            }
            Form::Binary(operator, a, b) => {
                let (a, b) = (self.term(a), self.term(b));
                self.binary(*operator, a, b)
            }
            Form::If([condition, a, b]) => match self.term(condition) {
                Argument::TRUE => self.term(a),
                Argument::FALSE => self.term(b),
                condition => {
                    let parts @ [_, a, b] = [condition, self.term(a), self.term(b)];
                    let asks_for_a = self
                        .tables
                        .node(condition)
                        .is_some_and(|it| (it.operation, it.a) == (operation::KNOWN, a));
                    // "This operand, or else one that the instruction lacks."
                    if asks_for_a && b == Argument::UNKNOWN {
                        a
                    } else {
                        self.strict(operation::IF, 0, parts)
                    }
                }
            },
            Form::OneOf(value, among) => {
                let value = self.term(value);
                self.one_of(value, among)
            }
            Form::Shape(id, bits) => {
                let id = self.term(id);
                // A shape is the type's anyway.
                let id =
                    if id.tag() == tag::TYPE_OF_WORD { Argument::new(tag::WORD, id.number()) } else { id };
                let shape = self.strict(operation::SHAPE, 0, [id, NONE, NONE]);
                self.strict(operation::HAS_ALL, 0, wide(shape, (*bits).into()))
            }
            Form::Known(value) => match self.term(value) {
                Argument::UNKNOWN => Argument::FALSE,
                value if value.constant().is_some() => Argument::TRUE,
                value => self.node(operation::KNOWN, 0, [value, NONE, NONE]),
            },
            Form::Length(list) => {
                let list = self.term(list);
                self.strict(operation::LENGTH, 0, [list, NONE, NONE])
            }
            Form::Index(list, index) => {
                let parts = [self.term(list), self.term(index), NONE];
                self.strict(operation::INDEX, 0, parts)
            }
            Form::Quantified { quantifier, slot, list, body, .. } => {
                let parts = [self.term(list), self.term(body), Argument(*slot as u32)];
                self.strict(operation::QUANTIFIED, *quantifier as u16, parts)
            }
        }
    }

    fn call(&mut self, primitive: Primitive, terms: &[Term]) -> Argument {
        let variant = primitive.0;
        let mut arguments = [NONE; 3];
        for (argument, term) in arguments.iter_mut().zip(terms) {
            *argument = self.term(term);
        }
        if let Some(Form::Text(text)) = terms.first().map(|term| &term.form) {
            let text = self.text(text);
            return self.node(
                operation::CALL_WITH_TEXT,
                variant,
                [Argument(text.start), Argument(text.end), arguments[1]],
            );
        }
        if arguments.contains(&Argument::UNKNOWN) {
            Argument::UNKNOWN
        } else if let Implementation::Contains(flags) = primitive.implementation() {
            let contents = self.node(operation::CONTENTS, 0, arguments);
            self.node(operation::HAS_ANY, 0, wide(contents, flags.iter().fold(0, |all, flag| all | flag.0)))
        } else if primitive.name() == "type" && arguments[0].tag() == tag::WORD {
            Argument::new(tag::TYPE_OF_WORD, arguments[0].number())
        } else {
            self.node(operation::CALL, variant, arguments)
        }
    }

    fn not(&mut self, inner: Argument) -> Argument {
        match inner {
            Argument::TRUE => Argument::FALSE,
            Argument::FALSE => Argument::TRUE,
            _ => self.strict(operation::NOT, 0, [inner, NONE, NONE]),
        }
    }

    pub fn logic(&mut self, connective: Connective, a: Argument, b: Argument) -> Argument {
        let (operation, decisive, a) = match connective {
            Connective::And => (operation::AND, Argument::FALSE, a),
            Connective::Or => (operation::OR, Argument::TRUE, a),
            Connective::Implies => (operation::OR, Argument::TRUE, self.not(a)),
        };
        if a == decisive || b == decisive {
            decisive
        } else if a.constant().is_some() || a == b {
            b
        } else if b.constant().is_some() {
            a
        } else {
            self.node(operation, 0, [a, b, NONE])
        }
    }

    fn binary(&mut self, operator: Operator, a: Argument, b: Argument) -> Argument {
        if a == Argument::UNKNOWN || b == Argument::UNKNOWN {
            return Argument::UNKNOWN;
        }
        if let (Some(a), Some(b)) = (a.constant(), b.constant()) {
            return operator
                .apply(a.into(), b.into())
                .map_or(Argument::UNKNOWN, |value| self.constant(value));
        }
        let masked = self.tables.node(a).filter(|node| {
            node.operation == operation::BINARY
                && node.variant == Operator::BitAnd as u16
                && node.b.constant().is_some()
        });
        match (operator, masked) {
            (Operator::NotEqual, Some(masked)) if b == Argument::FALSE => {
                self.node(operation::HAS_ANY, 0, [masked.a, masked.b, NONE])
            }
            _ => self.node(operation::BINARY, operator as u16, [a, b, NONE]),
        }
    }

    fn one_of(&mut self, value: Argument, among: &[u32]) -> Argument {
        if let Some(value) = value.constant() {
            return self.constant(among.contains(&value).into());
        }
        if let [only] = *among {
            let only = self.constant(only.into());
            return self.binary(Operator::Equal, value, only);
        }
        let among = self.numbers(among);
        self.strict(operation::ONE_OF, 0, [value, Argument(among.start), Argument(among.end)])
    }
}

fn wide(first: Argument, bits: u64) -> [Argument; 3] {
    [first, Argument(bits as u32), Argument((bits >> 32) as u32)]
}

/// Fills an argument that a node does not read.
const NONE: Argument = Argument::FALSE;
