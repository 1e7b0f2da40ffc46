//! The Rust text of conditions and values: a small function for each node, which the Rust compiler inlines.

use std::collections::HashMap;

use super::lookups::{self, Lookup};
use crate::access::RESERVED_VARIABLES;
use crate::code::{Argument, Node, operation, tag};
use crate::evaluate::long_lists::reads_only_item;
use crate::language::syntax::{Operator, Quantifier};
use crate::primitives::{Implementation, Primitive};
use crate::rulebook::rows::Span;
use crate::rulebook::tables::Tables;

pub(super) struct Expressions<'t> {
    tables: &'t Tables,
    /// The number of each function, by its text.
    functions: HashMap<String, usize>,
    /// The number of each condition whose answers on long lists are remembered, by its text.
    questions: HashMap<String, usize>,
    /// The look-ups that have a variable where the next text will stand.
    pub kept: Vec<Lookup>,
    /// The functions so far.
    pub text: String,
}

impl<'t> Expressions<'t> {
    pub fn new(tables: &'t Tables) -> Self {
        let (functions, questions, kept, text) = Default::default();
        Self { tables, functions, questions, kept, text }
    }

    /// Defines a function, unless there is one like it, and gives its name. `text` is all that follows the name.
    pub fn function(&mut self, attributes: &str, text: String) -> String {
        let next = self.functions.len();
        let number = *self.functions.entry(text).or_insert_with_key(|text| {
            self.text += &format!("{attributes}fn n{next}{text}\n");
            next
        });
        format!("n{number}")
    }

    /// A call of a function with this body. It is handed each variable that the body names.
    pub fn called(&mut self, result: &str, body: String) -> String {
        let mut kept = self.kept.clone();
        kept.sort_unstable();
        let fixed = [("v".to_owned(), "&Variables"), ("selected".to_owned(), "&Selected")];
        let variables = fixed.into_iter().chain(kept.iter().map(|it| (it.name(), it.rust_type())));
        let (mut parameters, mut arguments) = ("f: &Frame<'a>".to_owned(), "f".to_owned());
        for (name, ty) in variables.filter(|(name, _)| body.contains(name)) {
            parameters += &format!(", {name}: {ty}");
            arguments += &format!(", {name}");
        }
        // No caller gets here with sparse ids, but only this tells the compiler.
        let body = format!("if !is_dense(f) {{ return Default::default() }} {body}");
        format!("{}({arguments})", self.function("", format!("<'a>({parameters}) -> {result} {{ {body} }}")))
    }

    /// The statements that keep what a condition is sure to look up.
    pub fn keep(&mut self, condition: Argument) -> String {
        let (mut needed, mut statements) = (Vec::new(), String::new());
        lookups::of_value(self.tables, condition, &mut needed);
        for lookup in needed {
            if !self.kept.contains(&lookup) {
                statements += &format!("let {} = {}; ", lookup.name(), self.look_up(lookup));
                self.kept.push(lookup);
            }
        }
        statements
    }

    fn look_up(&mut self, lookup: Lookup) -> String {
        match lookup {
            _ if self.kept.contains(&lookup) => lookup.name(),
            Lookup::Type(id) => format!("f.ty({})", self.value(id)),
            Lookup::Value(value) => {
                let body = self.value_of_node(value, self.tables.nodes[value.number() as usize]);
                // What has no `?` needs no function of its own.
                if body.contains('?') { self.called("Value", body) } else { format!("({body})") }
            }
            Lookup::List(list) => {
                let body = self.list_of_node(self.tables.nodes[list.number() as usize]);
                self.called("List<'a>", body)
            }
        }
    }

    fn ty(&mut self, id: Argument) -> String {
        self.look_up(Lookup::type_of(id))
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
        self.called("bool", body)
    }

    fn value(&mut self, argument: Argument) -> String {
        let number = argument.number();
        match argument.tag() {
            tag::NODE => self.look_up(Lookup::Value(argument)),
            tag::CONSTANT => format!("Some({number}_i64)"),
            tag::WORD => format!("f.word({number})"),
            tag::TYPE_OF_WORD => format!("id_of({})", self.ty(argument)),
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
                format!("if {yes} {{ Some(1_i64) }} else if {no} {{ Some(0) }} else {{ None }}")
            }
            operation::WIDE_CONSTANT => format!("Some({wide}_i64)"),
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
            operation::SHAPE => format!("shape({})", self.ty(a)),
            operation::CONTENTS => format!("contents({})", self.ty(a)),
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
                Implementation::OfType(_) => format!("call_on_type::<{variant}>({})", self.ty(a)),
                Implementation::Fold(_) => {
                    format!("call_fold::<{variant}>(f, {}, {}?)", self.word(a), self.list(b))
                }
                Implementation::Named(_) => {
                    let text = self.tables.text(Span { start: a.0, end: b.0 });
                    format!("call_named::<{variant}>(f, {text:?}, {})", self.word(c))
                }
                Implementation::List(_) | Implementation::Contains(_) => "Value::None".into(),
            },
        }
    }

    fn list(&mut self, argument: Argument) -> String {
        match argument.tag() {
            tag::NODE => self.look_up(Lookup::List(argument)),
            tag::WORD => format!("f.words_from({})", argument.number()),
            _ => "List::None".into(),
        }
    }

    fn list_of_node(&mut self, Node { operation, variant, a, b, c }: Node) -> String {
        match operation {
            operation::OPERAND => format!("operand(f, {variant}, {})", b.0),
            operation::FIELD => format!("field(f, {}, {}, {variant}, {})", self.known(a), c.0, b.0),
            _ => format!("call_list::<{variant}>(f, {})", self.word(a)),
        }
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
