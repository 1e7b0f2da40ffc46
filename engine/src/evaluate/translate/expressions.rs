//! The Rust text of conditions and values: a small function for each node, which the Rust compiler inlines.

use std::collections::HashMap;

use crate::access::RESERVED_VARIABLES;
use crate::code::{Argument, Node, operation, tag};
use crate::evaluate::long_lists::reads_only_item;
use crate::language::syntax::{Operator, Quantifier};
use crate::primitives::{Implementation, Primitive};
use crate::rulebook::rows::Span;
use crate::rulebook::tables::Tables;

const VALUE: &str = "(f: &Frame, v: &Variables) -> Value";
const TRUTH: &str = "(f: &Frame, v: &Variables) -> bool";
const LIST: &str = "<'a>(f: &Frame<'a>, v: &Variables) -> List<'a>";

pub(super) struct Expressions<'t> {
    tables: &'t Tables,
    /// The number of each function, by its text.
    functions: HashMap<String, usize>,
    values: HashMap<Argument, String>,
    /// The number of each condition whose answers on long lists are remembered, by its text.
    questions: HashMap<String, usize>,
    /// The functions so far.
    pub text: String,
}

impl<'t> Expressions<'t> {
    pub fn new(tables: &'t Tables) -> Self {
        Self {
            tables,
            functions: HashMap::new(),
            values: HashMap::new(),
            questions: HashMap::new(),
            text: String::new(),
        }
    }

    /// Defines a function, unless there is one like it, and gives its name.
    pub fn function(&mut self, signature: &str, body: String) -> String {
        let next = self.functions.len();
        // No caller gets here with sparse ids, but only this tells the compiler.
        let text = format!("{signature} {{ if !is_dense(f) {{ return Default::default() }} {body} }}");
        let number = *self.functions.entry(text).or_insert_with_key(|text| {
            self.text += &format!("fn n{next}{text}\n");
            next
        });
        format!("n{number}")
    }

    fn called(&mut self, signature: &str, body: String) -> String {
        self.function(signature, body) + "(f, v)"
    }

    fn question(&mut self, condition: String) -> usize {
        let next = self.questions.len();
        *self.questions.entry(condition).or_insert(next)
    }

    /// Whether the condition has this truth.
    pub fn test(&mut self, condition: Argument, truth: bool) -> String {
        let Some(Node { operation, variant, a, b, c }) = self.tables.node(condition).filter(is_logic) else {
            return format!("is({}, {})", self.value(condition), u8::from(truth));
        };
        let body = match operation {
            operation::NOT => return self.test(a, !truth),
            operation::QUANTIFIED => {
                // `all` is false, and `any` true, as soon as its body is.
                let decides = (variant == Quantifier::Any as u16) == truth;
                let (list, body, not) = (self.list(a), self.test(b, truth), if decides { "" } else { "!" });
                let (find, place) = match reads_only_item(self.tables, b, c.0) {
                    true => {
                        ("find_once", format!("({}, {})", slot(c.0), self.question(format!("{not}{body}"))))
                    }
                    false => ("find", slot(c.0).to_string()),
                };
                format!("matches!({find}(f, {list}, *v, {place}, |v| {not}{body}), Some({decides}))")
            }
            _ => {
                let operator = if (operation == operation::AND) == truth { "&&" } else { "||" };
                format!("{} {operator} {}", self.test(a, truth), self.test(b, truth))
            }
        };
        self.called(TRUTH, body)
    }

    fn value(&mut self, argument: Argument) -> String {
        let number = argument.number();
        match argument.tag() {
            tag::NODE if let Some(call) = self.values.get(&argument) => call.clone(),
            tag::NODE => {
                let body = self.value_of_node(argument, self.tables.nodes[number as usize]);
                let call = self.called(VALUE, body);
                self.values.insert(argument, call.clone());
                call
            }
            tag::CONSTANT => format!("Some({number})"),
            tag::WORD => format!("f.word({number})"),
            tag::TYPE_OF_WORD => format!("f.type_of_word({number})"),
            tag::VARIABLE if (number as usize) < RESERVED_VARIABLES => format!("f.variable({number})"),
            tag::VARIABLE => format!("Some(v[{}] as i64)", slot(number)),
            _ => "Value::None".into(),
        }
    }

    /// A value, or else the enclosing function's is unknown too.
    fn known(&mut self, argument: Argument) -> String {
        argument.constant().map_or_else(|| self.value(argument) + "?", |number| format!("{number}_i64"))
    }

    fn word(&mut self, argument: Argument) -> String {
        argument.constant().map_or_else(|| format!("word({})?", self.value(argument)), |it| it.to_string())
    }

    fn value_of_node(&mut self, argument: Argument, node: Node) -> String {
        let (Node { operation, variant, a, b, c }, wide) = (node, node.wide());
        match operation {
            _ if is_logic(&node) => {
                let [yes, no] = [true, false].map(|truth| self.test(argument, truth));
                format!("if {yes} {{ Some(1) }} else if {no} {{ Some(0) }} else {{ None }}")
            }
            operation::WIDE_CONSTANT => format!("Some({wide})"),
            operation::KNOWN => format!("Some({}.is_some() as i64)", self.value(a)),
            operation::HAS_ANY => format!("Some(({} & {wide} != 0) as i64)", self.known(a)),
            operation::HAS_ALL => format!("Some(({} & {wide} == {wide}) as i64)", self.known(a)),
            operation::BINARY => match (Operator::ALL[usize::from(variant)], self.known(a), self.known(b)) {
                ((sign, operator), a, b) if operator.compares() => format!("Some(({a} {sign} {b}) as i64)"),
                ((_, operator), a, b) => format!("Operator::{operator:?}.apply({a}, {b})"),
            },
            operation::IF => {
                format!("if {} != 0 {{ {} }} else {{ {} }}", self.known(a), self.value(b), self.value(c))
            }
            operation::ONE_OF => {
                let among = self.tables.numbers[b.0 as usize..c.0 as usize].iter().map(u32::to_string);
                let among = among.collect::<Vec<_>>().join(" | ");
                format!("Some(matches!({}, {among}) as i64)", self.known(a))
            }
            operation::SHAPE => format!("f.shape({})", self.known(a)),
            operation::CONTENTS => format!("f.contents({})", self.known(a)),
            operation::FIELD | operation::OPERAND => format!("item({}?, 0)", self.list(argument)),
            operation::LENGTH => format!("Some({}?.len() as i64)", self.list(a)),
            operation::INDEX => format!("item({}?, {} as usize)", self.list(a), self.word(b)),
            operation::QUANTIFIED => {
                format!("sum(f, {}, *v, {}, |v| {})", self.list(a), slot(c.0), self.value(b))
            }
            _ => match Primitive(variant).implementation() {
                Implementation::Value(_) => {
                    format!("call::<{variant}>(f, [{}])", [a, b, c].map(|it| self.word(it)).join(", "))
                }
                Implementation::Fold(_) => {
                    format!("call_fold::<{variant}>(f, {}, {}?)", self.word(a), self.list(b))
                }
                Implementation::Named(_) => {
                    let text = self.tables.text(Span { start: a.0, end: b.0 });
                    format!("call_named::<{variant}>(f, {text:?}, {})", self.word(c))
                }
                Implementation::List(_) | Implementation::Contains(_) => "None".into(),
            },
        }
    }

    fn list(&mut self, argument: Argument) -> String {
        let body = match self.tables.node(argument) {
            None if argument.tag() == tag::WORD => return format!("f.words_from({})", argument.number()),
            None => return "List::None".into(),
            Some(Node { operation, variant, a, b, c }) => match operation {
                operation::OPERAND => format!("operand(f, {variant}, {})", b.0),
                operation::FIELD => format!("field(f, {}, {}, {variant}, {})", self.known(a), c.0, b.0),
                _ => format!("call_list::<{variant}>(f, {})", self.word(a)),
            },
        };
        self.called(LIST, body)
    }
}

fn is_logic(node: &Node) -> bool {
    match node.operation {
        operation::QUANTIFIED => {
            matches!(Quantifier::ALL[usize::from(node.variant)], Quantifier::All | Quantifier::Any)
        }
        other => matches!(other, operation::NOT | operation::AND | operation::OR),
    }
}

/// A quantifier's place among the sieve's variables.
fn slot(variable: u32) -> usize {
    variable as usize - RESERVED_VARIABLES
}
