//! Translates a rulebook's checks to the Rust text of a sieve: a decision tree for each bucket.
//!
//! A clause counts only when it is false and its guards are true, so each condition is split into plain tests that
//! must all hold. In the text, `f` is the frame, `v` the variables, `selected` the editions and `m` the answer.

mod expressions;
mod lookups;

use std::collections::HashMap;

use self::expressions::Expressions;
use self::lookups::is_quick;
use crate::code::{Argument, operation};
use crate::rulebook::rows::{CheckRow, GUARD};
use crate::rulebook::tables::Tables;
use crate::{Origin, Rulebook};

/// Longer subtrees become functions, since many buckets have the same ones.
const LONGEST_INLINE: usize = 400;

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
            let paths = paths.collect();
            arms += &format!("{} => {},\n", bucket.key, translator.screens(paths));
        }
        let (functions, count) = (translator.expressions.text, tables.documents.len());
        format!(
            "type Selected = [u64; {count}];\n{functions}\
            pub(crate) fn sieve(key: u32, f: &Frame, selected: &[u64]) -> Option<Screen> {{\n\
            let selected: &Selected = selected.first_chunk().expect(\"a layer only adds documents\");\n\
            match key {{\n{arms}_ => None }} }}\n"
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
            _ => tests.push((Test::Is(condition, truth), is_quick(self.tables, condition))),
        }
    }

    /// Takes the test that the most paths share, again and again.
    fn tree(&mut self, mut paths: Vec<Path>) -> String {
        let failed = paths.extract_if(.., |path| path.tests.is_empty()).fold(0, |bits, path| bits | path.bit);
        let mut text = if failed == 0 { String::new() } else { format!("m |= {failed:#x}; ") };
        let outer_variables = self.expressions.kept.len();
        let mut shares = HashMap::<Test, usize>::new();
        paths.iter().flat_map(Path::next_tests).for_each(|test| *shares.entry(test).or_default() += 1);
        while let Some(test) = paths.iter().flat_map(Path::next_tests).min_by_key(|test| !shares[test]) {
            let mut behind: Vec<_> =
                paths.extract_if(.., |path| path.next_tests().any(|it| it == test)).collect();
            for path in &mut behind {
                path.next_tests().for_each(|test| *shares.entry(test).or_default() -= 1);
                path.tests.retain(|it| it.0 != test);
            }
            if let Test::Is(condition, _) = test {
                text += &self.expressions.keep(condition);
            }
            let (test, mut rest) = (self.test(test), self.tree(behind));
            if rest.len() > LONGEST_INLINE {
                rest =
                    format!("m |= {};", self.expressions.called("u64", format!("let mut m = 0; {rest} m")));
            }
            text += &format!("if {test} {{ {rest} }} ");
        }
        self.expressions.kept.truncate(outer_variables);
        text
    }

    fn test(&mut self, test: Test) -> String {
        match test {
            Test::Binds(document, editions) => format!("selected[{document}] & {editions:#x} != 0"),
            Test::HasProfile => "has_profile(f)".into(),
            Test::WantsHazards => "wants_hazards(f)".into(),
            Test::Is(condition, truth) => self.expressions.test(condition, truth),
        }
    }

    /// An expression that picks the bucket's screen for a module. Most modules get one without the rare checks.
    fn screens(&mut self, paths: Vec<Path>) -> String {
        let (rare, usual): (Vec<_>, Vec<_>) = paths.into_iter().partition(|path| self.is_rare(path));
        let usual = (!usual.is_empty()).then(|| self.screen("0", usual));
        let otherwise = usual.as_ref().map_or("None".into(), |usual| format!("Some({usual})"));
        if rare.is_empty() {
            return otherwise;
        }
        let mut reasons: Vec<_> =
            rare.iter().map(|path| format!("({})", self.test(path.tests[0].0))).collect();
        reasons.sort_unstable();
        reasons.dedup();
        let whole = self.screen(&usual.map_or("0".into(), |usual| format!("{usual}(f, selected)")), rare);
        format!("if {} {{ Some({whole}) }} else {{ {otherwise} }}", reasons.join(" | "))
    }

    /// Whether a path counts only with a profile, an extension, or another edition than the default.
    fn is_rare(&self, path: &Path) -> bool {
        !matches!(path.tests[0].0, Test::Binds(document, u64::MAX) if self.tables.origin(document) != Origin::Extension)
    }

    /// The name of a [`Screen`](crate::code::Screen) that adds the bits of these paths to those of an expression.
    fn screen(&mut self, bits: &str, paths: Vec<Path>) -> String {
        let start = "let (Some(selected), true) = (selected.first_chunk(), is_dense(f)) else { return u64::MAX }; \
            let (selected, v): (&Selected, &Variables) = (selected, &[0; _]);";
        let body = format!("{start} let mut m = {bits}; {} m", self.tree(paths));
        self.expressions
            .function("#[inline(never)] ", format!("(f: &Frame, selected: &[u64]) -> u64 {{ {body} }}"))
    }
}
