//! Measures of the variables that an entry point has. Entry points that have the same ones share the work.

use std::cell::RefCell;
use std::collections::BTreeMap;

use super::Analyses;
use crate::facts::{Facts, StaticUses};

/// Which of an entry point's variables count.
#[derive(Clone, Copy)]
pub(super) struct Variables<'c> {
    pub classes: &'c [u32],
    /// Also those that its interface lists and its call tree does not use.
    pub with_listed: bool,
}

/// The measure's name, the key of the call tree, and the listed variables.
type Question = (&'static str, (bool, u32), Vec<u32>);

struct OfClasses {
    classes: Vec<u32>,
    uses: StaticUses,
    answers: BTreeMap<Question, Option<u64>>,
}

#[derive(Default)]
struct Usage(RefCell<Vec<OfClasses>>);

impl Analyses<'_> {
    /// What `measure` gives for the ids of the entry point's variables, in ascending order. It is known by its name.
    pub(super) fn measured(
        &self,
        entry: u32,
        Variables { classes, with_listed }: Variables,
        name: &'static str,
        measure: impl FnOnce(&[u32]) -> Option<u64>,
    ) -> Option<u64> {
        let (facts, entry) = (self.facts, self.facts.entry_point(entry)?);
        let mut all = self.once(Usage::default).0.borrow_mut();
        if all.iter().all(|known| known.classes != classes) {
            let (classes, wanted) = (classes.to_vec(), classes.to_vec());
            self.spend(self.module.instruction_count())?;
            let uses = StaticUses::new(facts, move |class| wanted.contains(&class));
            all.push(OfClasses { classes, uses, answers: BTreeMap::new() });
        }
        let OfClasses { uses, answers, .. } = all.iter_mut().find(|known| known.classes == classes)?;
        let interface = if with_listed { entry.interface(self.module) } else { &[] };
        self.spend(interface.len() / Facts::SORTING)?;
        let is_wanted =
            |id: &u32| facts.ty(*id).storage_class().is_some_and(|class| classes.contains(&class));
        let question =
            (name, uses.key(facts, entry.function), interface.iter().copied().filter(is_wanted).collect());
        if let Some(&answer) = answers.get(&question) {
            return answer;
        }
        let mut ids = uses.of(facts, entry.function)?;
        ids.extend(&question.2);
        ids.sort_unstable();
        ids.dedup();
        let answer = measure(&ids);
        self.spend(ids.len())?;
        answers.insert(question, answer);
        answer
    }
}
