//! Translates a rulebook's checks to the Rust text of a sieve: a function for each bucket and each node.
//!
//! A clause counts only when it is false and its guards are true, so a condition becomes a plain `bool` for each of
//! those two questions. In the text, `f` is the frame, `v` the variables and `s` the selected editions.

use std::collections::HashMap;

use super::code::{Argument, Node, operation, tag};
use crate::Rulebook;
use crate::language::site::RESERVED_VARIABLES;
use crate::language::syntax::{Operator, Quantifier};
use crate::primitives::{self, Body};
use crate::rulebook::tables::{CheckRow, GUARD, Span, Tables};

/// What must all hold for a check to fail, and that check's bit.
type Path = (Vec<String>, u64);

const LONGEST_INLINE: usize = 120;

const VALUE: &str = "(f: &Frame, v: &Variables) -> Value";
const TRUTH: &str = "(f: &Frame, v: &Variables) -> bool";
const LIST: &str = "<'a>(f: &Frame<'a>, v: &Variables) -> List<'a>";

impl Rulebook {
    /// Rust text that defines `sieve`, for [`Rulebook::from_packed`].
    pub fn to_sieve(&self) -> String {
        let tables = self.tables();
        let mut translator = Translator { tables, functions: HashMap::new(), text: String::new() };
        let mut arms = String::new();
        for bucket in tables.buckets.iter() {
            let checks = tables.checks[bucket.checks.range()].iter();
            let paths: Vec<_> = checks.flat_map(|check| translator.paths(check)).collect();
            let tests = translator.nested(paths.iter().collect(), 0);
            arms += &format!("{} => {},\n", bucket.key, translator.suspects("#[inline(never)] ", &tests));
        }
        translator.text
            + "pub(crate) fn sieve(key: u32, f: &Frame, s: &[u64]) -> u64 {\n"
            + "let (Ok(s), v) = (s.try_into(), &[0; _]) else { return u64::MAX };\n"
            + &format!("match key {{\n{arms}_ => 0 }} }}\n")
    }
}

struct Translator<'t> {
    tables: &'t Tables,
    /// The number of each function, by its text.
    functions: HashMap<String, usize>,
    text: String,
}

impl Translator<'_> {
    fn function(&mut self, attribute: &str, signature: &str, body: String) -> String {
        let next = self.functions.len();
        let number = *self.functions.entry(format!("{signature} {{ {body} }}")).or_insert_with_key(|text| {
            self.text += &format!("{attribute}fn n{next}{text}\n");
            next
        });
        format!("n{number}")
    }

    fn called(&mut self, signature: &str, body: String) -> String {
        self.function("", signature, body) + "(f, v)"
    }

    fn suspects(&mut self, attribute: &str, tests: &str) -> String {
        let signature = format!("(f: &Frame, v: &Variables, s: &[u64; {}]) -> u64", self.tables.documents.len());
        self.function(attribute, &signature, format!("let mut m = 0; {tests} m")) + "(f, v, s)"
    }

    /// Paths that start alike are tested together.
    fn nested(&mut self, mut paths: Vec<&Path>, depth: usize) -> String {
        let mut text = String::new();
        while let Some(first) = paths.first().map(|path| path.0.get(depth)) {
            let alike: Vec<_> = paths.extract_if(.., |path| path.0.get(depth) == first).collect();
            let bits = alike.iter().fold(0, |bits, path| bits | path.1);
            text += &match first.map(|test| (test, self.nested(alike, depth + 1))) {
                None => format!("m |= {bits:#x};"),
                // Many buckets have the same long runs of tests.
                Some((test, rest)) if rest.len() > LONGEST_INLINE => {
                    format!("if {test} {{ m |= {}; }} ", self.suspects("", &rest))
                }
                Some((test, rest)) => format!("if {test} {{ {rest} }} "),
            };
        }
        text
    }

    fn paths(&mut self, check: &CheckRow) -> Vec<Path> {
        let (bit, mut paths) = (check.bit(), Vec::new());
        let mut guards = vec![format!("s[{}] & {:#x} != 0", check.document, check.editions.set().0)];
        let steps = &self.tables.steps[check.steps.range()];
        // Reading a profile notes what it does not state, so that is left to the interpreter.
        if steps.iter().any(|step| step.reads_profile != 0) {
            paths.push((vec!["has_profile(f)".into()], bit));
        }
        for step in steps.iter().filter(|step| step.reads_profile == 0) {
            let tests = self.conjuncts(step.condition, step.grade == GUARD);
            if step.grade == GUARD {
                guards.extend(tests);
            } else {
                paths.push(([guards.clone(), tests].concat(), bit));
            }
        }
        paths
    }

    fn node(&self, argument: Argument) -> Option<Node> {
        (argument.tag() == tag::NODE).then(|| self.tables.nodes[argument.number() as usize])
    }

    /// Tests that all hold just if the condition has this truth.
    fn conjuncts(&mut self, condition: Argument, truth: bool) -> Vec<String> {
        match self.node(condition).map(|node| (node.operation, node.a, node.b)) {
            Some((operation::NOT, a, _)) => self.conjuncts(a, !truth),
            Some((both @ (operation::AND | operation::OR), a, b)) if (both == operation::AND) == truth => {
                [self.conjuncts(a, truth), self.conjuncts(b, truth)].concat()
            }
            _ => vec![self.test(condition, truth)],
        }
    }

    /// Whether the condition has this truth.
    fn test(&mut self, condition: Argument, truth: bool) -> String {
        let Some(Node { operation, variant, a, b, c }) = self.node(condition).filter(is_logic) else {
            return format!("is({}, {})", self.value(condition), u8::from(truth));
        };
        let body = match operation {
            operation::NOT => return self.test(a, !truth),
            operation::QUANTIFIED => {
                // `all` is false, and `any` true, as soon as its body is.
                let decides = (variant == Quantifier::Any as u16) == truth;
                let (list, body, not) = (self.list(a), self.test(b, truth), if decides { "" } else { "!" });
                format!("matches!(find(f, {list}, *v, {}, |v| {not}{body}), Some({decides}))", slot(c.0))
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
            tag::NODE => {
                let body = self.value_of_node(argument, self.tables.nodes[number as usize]);
                self.called(VALUE, body)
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
            _ => match primitives::at(variant).body {
                Body::Value(_) => {
                    format!("call::<{variant}>(f, [{}])", [a, b, c].map(|it| self.word(it)).join(", "))
                }
                Body::Fold(_) => format!("call_fold::<{variant}>(f, {}, {}?)", self.word(a), self.list(b)),
                Body::Named(_) => {
                    let text = self.tables.text(Span { start: a.0, end: b.0 });
                    format!("call_named::<{variant}>(f, {text:?}, {})", self.word(c))
                }
                Body::List(_) | Body::Contains(_) => "None".into(),
            },
        }
    }

    fn list(&mut self, argument: Argument) -> String {
        let body = match self.node(argument) {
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
