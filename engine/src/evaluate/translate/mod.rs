//! Translates a rulebook's checks to the Rust text of a sieve: a decision tree for each bucket.
//!
//! A clause counts only when it is false and its guards are true, so each condition is split into plain tests that
//! must all hold. In the text, `f` is the frame, `v` the variables, `s` the selected editions and `m` the answer.

mod expressions;

use std::collections::HashMap;

use self::expressions::Expressions;
use crate::Rulebook;
use crate::code::{Argument, operation};
use crate::primitives::Primitive;
use crate::rulebook::rows::{CheckRow, GUARD};
use crate::rulebook::tables::Tables;

/// Longer subtrees become functions, since many buckets have the same ones.
const LONGEST_INLINE: usize = 120;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Test {
    /// The document binds the module, in one of these editions.
    Binds(u32, u64),
    HasProfile,
    WantsHazards,
    /// The condition has this truth.
    Is(Argument, bool),
}

/// What must all hold for a check to fail.
struct Path {
    /// Each with whether it may be tried before those ahead of it.
    tests: Vec<(Test, bool)>,
    bit: u64,
}

impl Path {
    fn next_tests(&self) -> impl Iterator<Item = Test> {
        let is_bound = !matches!(self.tests.first(), Some((Test::Binds(..), _)));
        self.tests.iter().enumerate().filter(move |(at, it)| *at == 0 || is_bound && it.1).map(|(_, it)| it.0)
    }
}

struct Translator<'t> {
    tables: &'t Tables,
    expressions: Expressions<'t>,
}

impl Rulebook {
    /// Rust text that defines `sieve`, for [`Rulebook::built_in`].
    #[doc(hidden)]
    pub fn to_sieve(&self) -> String {
        let tables = self.tables();
        let (mut translator, mut arms) =
            (Translator { tables, expressions: Expressions::new(tables) }, String::new());
        for bucket in tables.buckets.iter() {
            let paths = tables.checks[bucket.checks.range()].iter().flat_map(|check| translator.paths(check));
            let tree = translator.tree(paths.collect());
            arms += &format!("{} => {},\n", bucket.key, translator.screen(&tree));
        }
        translator.expressions.text
            + &format!(
                "pub(crate) fn sieve(key: u32) -> Option<Screen> {{ Some(match key {{\n{arms}_ => return None }}) }}\n"
            )
    }
}

impl Translator<'_> {
    fn paths(&self, check: &CheckRow) -> Vec<Path> {
        // The default edition's checks share one tree. Under another edition, the interpreter sorts them out.
        let unit = &self.tables.units[check.unit as usize];
        let (editions, document) = (unit.editions.set(), &self.tables.documents[unit.document as usize]);
        let editions =
            if editions.contains(document.default_edition as usize) { u64::MAX } else { editions.0 };
        let (mut guards, mut paths) = (vec![(Test::Binds(unit.document, editions), false)], Vec::new());
        for step in &self.tables.steps[check.steps.range()] {
            let mut tests = guards.clone();
            if step.is_hazard() {
                tests.insert(1, (Test::WantsHazards, true));
            }
            // Reading a profile notes what it does not state, so that is left to the interpreter.
            match step.reads_profile {
                0 => self.split(step.condition, step.grade == GUARD, &mut tests),
                _ => tests = vec![(Test::HasProfile, false)],
            }
            if step.grade == GUARD && step.reads_profile == 0 {
                guards = tests;
            } else {
                paths.push(Path { tests, bit: check.bit() });
            }
        }
        paths
    }

    /// Adds tests that all hold just if the condition has this truth.
    fn split(&self, condition: Argument, truth: bool, tests: &mut Vec<(Test, bool)>) {
        match self.tables.node(condition).map(|node| (node.operation, node.a, node.b)) {
            Some((operation::NOT, a, _)) => self.split(a, !truth, tests),
            Some((both @ (operation::AND | operation::OR), a, b)) if (both == operation::AND) == truth => {
                self.split(a, truth, tests);
                self.split(b, truth, tests);
            }
            _ => tests.push((Test::Is(condition, truth), self.is_quick(condition))),
        }
    }

    fn is_quick(&self, argument: Argument) -> bool {
        let Some(node) = self.tables.node(argument) else { return true };
        let arguments = match node.operation {
            operation::CALL if Primitive(node.variant).is_look_up() => 3,
            operation::CALL | operation::CALL_WITH_TEXT | operation::QUANTIFIED | operation::OPERAND => {
                return false;
            }
            operation::IF => 3,
            operation::AND | operation::OR | operation::BINARY | operation::INDEX => 2,
            _ => 1,
        };
        [node.a, node.b, node.c][..arguments].iter().all(|&argument| self.is_quick(argument))
    }

    /// Takes the test that the most paths share, again and again.
    fn tree(&mut self, mut paths: Vec<Path>) -> String {
        let failed = paths.extract_if(.., |path| path.tests.is_empty()).fold(0, |bits, path| bits | path.bit);
        let mut text = if failed == 0 { String::new() } else { format!("m |= {failed:#x}; ") };
        let mut shares = HashMap::<Test, usize>::new();
        paths.iter().flat_map(Path::next_tests).for_each(|test| *shares.entry(test).or_default() += 1);
        while let Some(test) = paths.iter().flat_map(Path::next_tests).min_by_key(|test| !shares[test]) {
            let mut behind: Vec<_> =
                paths.extract_if(.., |path| path.next_tests().any(|it| it == test)).collect();
            for path in &mut behind {
                path.next_tests().for_each(|test| *shares.entry(test).or_default() -= 1);
                path.tests.retain(|it| it.0 != test);
            }
            let (test, mut rest) = (self.test(test), self.tree(behind));
            if rest.len() > LONGEST_INLINE {
                rest = format!("m |= {};", self.function(&rest));
            }
            text += &format!("if {test} {{ {rest} }} ");
        }
        text
    }

    fn test(&mut self, test: Test) -> String {
        match test {
            Test::Binds(document, editions) => format!("s[{document}] & {editions:#x} != 0"),
            Test::HasProfile => "has_profile(f)".into(),
            Test::WantsHazards => "wants_hazards(f)".into(),
            Test::Is(condition, truth) => self.expressions.test(condition, truth),
        }
    }

    /// A call that gives the bits which a tree sets.
    fn function(&mut self, tree: &str) -> String {
        let signature =
            format!("(f: &Frame, v: &Variables, s: &[u64; {}]) -> u64", self.tables.documents.len());
        self.expressions.function(&signature, format!("let mut m = 0; {tree} m")) + "(f, v, s)"
    }

    /// The name of a [`Screen`](crate::code::Screen) that runs a bucket's tree.
    fn screen(&mut self, tree: &str) -> String {
        let count = self.tables.documents.len();
        let start = format!("let Some(s) = s.first_chunk::<{count}>() else {{ return u64::MAX }};");
        let body = format!("{start} let (mut m, v): (_, &Variables) = (0, &[0; _]); {tree} m");
        self.expressions.function("(f: &Frame, s: &[u64]) -> u64", body)
    }
}
