//! Compiles nodes for one selection and one kind of module: whatever those decide is folded away.

use super::code::{Argument, Node, access, operation, tag};
use super::compiled::{Compiled, Source, Test};
use super::frame::{Frame, Value, item};
use super::question::{Answers, Question};
use crate::language::site::RESERVED_VARIABLES;
use crate::language::syntax::{Operator, Quantifier};
use crate::primitives::{self, Body, Reads};
use crate::rulebook::tables::{Span, Tables};

type List = Box<dyn for<'a> Fn(&mut Frame<'a>) -> Option<&'a [u32]> + Send + Sync>;

/// The conditions of one compiler share the frame's slots.
pub(crate) struct Compiler<'c, 'a> {
    tables: &'c Tables,
    pub answers: Answers<'c, 'a>,
    /// By slot.
    shared: Vec<(Argument, Source)>,
    /// How often a quantifier's variable was read. What reads one differs from item to item.
    variables_read: usize,
}

impl<'c, 'a> Compiler<'c, 'a> {
    pub fn new(tables: &'c Tables, answers: Answers<'c, 'a>) -> Self {
        Self { tables, answers, shared: Vec::new(), variables_read: 0 }
    }

    pub fn compile(&mut self, argument: Argument) -> Compiled {
        let number = argument.number() as usize;
        Compiled::from(match argument.tag() {
            tag::NODE => return self.node(argument, self.tables.nodes[number]),
            tag::WORD => Source::Word(number),
            tag::CONSTANT => Source::Fixed(Some(number as i64)),
            tag::TYPE_OF_WORD => Source::TypeOfWord(number),
            tag::VARIABLE => {
                self.variables_read += usize::from(number >= RESERVED_VARIABLES);
                Source::Variable(number)
            }
            _ => Source::Fixed(None),
        })
    }

    fn source(&mut self, argument: Argument) -> Source {
        self.compile(argument).into_source()
    }

    fn node(&mut self, argument: Argument, node: Node) -> Compiled {
        let Node { operation, variant, a, b, c } = node;
        let wide = i64::from(c.0) << 32 | i64::from(b.0);
        match operation {
            operation::WIDE_CONSTANT => Source::Fixed(Some(wide)).into(),
            operation::NOT => self.compile(a).negated(),
            operation::KNOWN => Compiled::testing(self.source(a), Test::Known),
            operation::HAS_ALL => {
                Compiled::testing(self.source(a), Test::Masked { mask: wide, wanted: wide })
            }
            operation::HAS_ANY => {
                Compiled::testing(self.source(a), Test::Masked { mask: wide, wanted: 0 }).negated()
            }
            operation::ONE_OF => among(self.source(a), &self.tables.numbers[b.0 as usize..c.0 as usize]),
            operation::BINARY => {
                binary(Operator::ALL[usize::from(variant)].1, self.source(a), self.source(b))
            }
            operation::AND | operation::OR => self.connective(node),
            operation::IF => self.choice(node),
            _ => self.shared(argument, node).into(),
        }
    }

    /// Kleene's `and` or `or` over a whole chain of them.
    fn connective(&mut self, node: Node) -> Compiled {
        let decisive = i64::from(node.operation == operation::OR);
        let (mut pending, mut parts) = (vec![node.b, node.a], Vec::new());
        while let Some(argument) = pending.pop() {
            let inner = (argument.tag() == tag::NODE).then(|| self.tables.nodes[argument.number() as usize]);
            if let Some(inner) = inner.filter(|inner| inner.operation == node.operation) {
                pending.extend([inner.b, inner.a]);
                continue;
            }
            let part = self.compile(argument);
            match part.fixed() {
                Some(Some(value)) if value == decisive => return part,
                Some(Some(_)) => {}
                _ => parts.push(part),
            }
        }
        if parts.len() <= 1 {
            return parts.pop().unwrap_or(Source::Fixed(Some(decisive ^ 1)).into());
        }
        Compiled::from(Source::computed(move |frame| {
            let mut result = Some(decisive ^ 1);
            for part in &parts {
                match part.value(frame) {
                    Some(value) if value == decisive => return Some(decisive),
                    Some(_) => {}
                    None => result = None,
                }
            }
            result
        }))
    }

    fn choice(&mut self, Node { a, b, c, .. }: Node) -> Compiled {
        let condition = self.compile(a);
        match condition.fixed() {
            Some(None) => condition,
            Some(Some(value)) => self.compile(if value == 0 { c } else { b }),
            None => {
                let branches = [self.compile(c), self.compile(b)];
                Source::computed(move |frame| {
                    branches[usize::from(condition.value(frame)? != 0)].value(frame)
                })
                .into()
            }
        }
    }

    /// A look-up in the module, which the checks of a bucket repeat often.
    fn shared(&mut self, argument: Argument, node: Node) -> Source {
        if let Some((_, source)) = self.shared.iter().find(|(known, _)| *known == argument) {
            return source.clone();
        }
        let before = self.variables_read;
        match self.look_up(node) {
            Source::Computed(run) if self.variables_read == before && self.shared.len() < Frame::SLOTS => {
                let source = Source::Shared(self.shared.len() as u8, run);
                self.shared.push((argument, source.clone()));
                source
            }
            source => source,
        }
    }

    fn look_up(&mut self, node: Node) -> Source {
        let Node { operation, variant, a, b, c } = node;
        match operation {
            operation::SHAPE => {
                let id = self.source(a);
                Source::computed(move |frame| frame.context.shape(id.word(frame)?).map(i64::from))
            }
            operation::CONTENTS => {
                let id = self.source(a);
                Source::computed(move |frame| frame.context.contents(id.word(frame)?))
            }
            operation::FIELD | operation::OPERAND => {
                let words = self.list_node(node);
                Source::computed(move |frame| item(words(frame)?, 0))
            }
            operation::LENGTH => {
                let list = self.list(a);
                Source::computed(move |frame| Some(list(frame)?.len() as i64))
            }
            operation::INDEX => {
                let (list, index) = (self.list(a), self.source(b));
                Source::computed(move |frame| item(list(frame)?, index.word(frame)? as usize))
            }
            operation::QUANTIFIED => {
                let (quantifier, list, body) =
                    (Quantifier::ALL[usize::from(variant)], self.list(a), self.compile(b));
                Source::computed(move |frame| {
                    let items = list(frame)?;
                    frame.quantify(quantifier, items, c.0 as usize, |frame| body.value(frame))
                })
            }
            _ => self.call(node),
        }
    }

    fn call(&mut self, node: Node) -> Source {
        let Node { variant, a, b, c, .. } = node;
        let (primitive, reads) = primitives::at(variant);
        let tables = self.tables;
        let text = || tables.text(Span { start: a.0, end: b.0 });
        let question = match primitive.body {
            _ if reads == Reads::Instruction => None,
            Body::Value(body) => a.constant().map(|argument| Question::Value(body, argument)),
            Body::Named(body) => Some(Question::Named(body, text().into())),
            _ => None,
        };
        if let Some(question) = question {
            return Source::Fixed(self.answers.of(node, question, reads));
        }
        match (primitive.body, primitive.parameters.len()) {
            (Body::Value(body), 0) => Source::computed(move |frame| body(frame, [0; 3])),
            (Body::Value(body), 1) => {
                let a = self.source(a);
                Source::computed(move |frame| a.word(frame).and_then(|a| body(frame, [a, 0, 0])))
            }
            (Body::Value(body), _) => {
                let [a, b, c] = [a, b, c].map(|argument| self.source(argument));
                Source::computed(move |frame| {
                    let arguments = [a.word(frame)?, b.word(frame)?, c.word(frame)?];
                    body(frame, arguments)
                })
            }
            (Body::Fold(body), _) => {
                let (first, list) = (self.source(a), self.list(b));
                Source::computed(move |frame| {
                    let (first, list) = (first.word(frame)?, list(frame)?);
                    body(frame, first, list)
                })
            }
            (Body::Named(body), _) => {
                let (text, second) = (text().to_owned(), self.source(c));
                Source::computed(move |frame| {
                    second.word(frame).and_then(|second| body(frame, &text, second))
                })
            }
            (Body::List(_) | Body::Contains(_), _) => Source::Fixed(None),
        }
    }

    fn list(&mut self, argument: Argument) -> List {
        let number = argument.number() as usize;
        match argument.tag() {
            tag::WORD => Box::new(move |frame| Some(frame.words.get(number..).unwrap_or_default())),
            tag::NODE => self.list_node(self.tables.nodes[number]),
            _ => Box::new(|_| None),
        }
    }

    fn list_node(&mut self, node: Node) -> List {
        let (access, first) = (access::decode(node.variant, node.b.0), self.source(node.a));
        match node.operation {
            operation::OPERAND => Box::new(move |frame| frame.operand(access)),
            operation::FIELD => Box::new(move |frame| {
                first.value(frame).and_then(|holder| frame.field(holder, node.c.0, access))
            }),
            _ => match primitives::at(node.variant).0.body {
                Body::List(body) => {
                    Box::new(move |frame| first.word(frame).and_then(|first| body(frame, first)))
                }
                _ => Box::new(|_| None),
            },
        }
    }
}

fn among(source: Source, numbers: &[u32]) -> Compiled {
    if let Some(set) = numbers.iter().try_fold(0, |set, &number| Some(set | 1_u64.checked_shl(number)?)) {
        return Compiled::testing(source, Test::Among(set));
    }
    let numbers: Box<[u32]> = numbers.into();
    let holds = move |value: Value| {
        value.map(|value| u32::try_from(value).is_ok_and(|value| numbers.contains(&value)).into())
    };
    match source {
        Source::Fixed(value) => Source::Fixed(holds(value)).into(),
        _ => Source::computed(move |frame| holds(source.value(frame))).into(),
    }
}

fn binary(operator: Operator, a: Source, b: Source) -> Compiled {
    match (operator, a, b) {
        (_, Source::Fixed(a), Source::Fixed(b)) => {
            Source::Fixed(a.zip(b).and_then(|(a, b)| operator.apply(a, b))).into()
        }
        (Operator::NotEqual, a, b) => binary(Operator::Equal, a, b).negated(),
        (Operator::Equal, a, Source::Fixed(Some(wanted))) => {
            Compiled::testing(a, Test::Masked { mask: -1, wanted })
        }
        (Operator::Equal, a, b) => {
            Source::computed(move |frame| Some((a.value(frame)? == b.value(frame)?).into())).into()
        }
        (_, a, b) => Source::computed(move |frame| operator.apply(a.value(frame)?, b.value(frame)?)).into(),
    }
}
