//! Keeps what analyses have found, so that none needs a field of its own.

use std::any::{Any, TypeId};
use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;

use super::Analyses;

/// One value of each type. It is a list that only grows, so one analysis may start another while it runs.
#[derive(Default)]
pub(super) struct Memory(OnceCell<Box<Kept>>);

struct Kept {
    of: TypeId,
    value: OnceCell<Box<dyn Any>>,
    rest: Memory,
}

/// Its name, and what it is about.
type Question = (&'static str, [usize; 4]);

struct Answers<T>(RefCell<BTreeMap<Question, Option<T>>>);

impl Analyses<'_> {
    /// The module's one value of type `T`, computed on first use. Give each analysis a type of its own.
    pub(super) fn once<T: Any>(&self, compute: impl FnOnce() -> T) -> &T {
        let (of, mut memory) = (TypeId::of::<T>(), &self.memory);
        loop {
            let kept = memory
                .0
                .get_or_init(|| Box::new(Kept { of, value: OnceCell::new(), rest: Memory::default() }));
            if kept.of == of {
                let value = kept.value.get_or_init(|| Box::new(compute()));
                return value.downcast_ref().expect("a value is kept under its own type");
            }
            memory = &kept.rest;
        }
    }

    /// The answer to a question about up to four ids or indexes. Its search is made only once.
    pub fn remembered<T: Copy + Any, const N: usize>(
        &self,
        question: &'static str,
        about: [usize; N],
        search: impl FnOnce() -> Option<T>,
    ) -> Option<T> {
        let Answers(answers) = self.once(|| Answers(RefCell::default()));
        let about = std::array::from_fn(|at| about.get(at).copied().unwrap_or(0));
        if let Some(&answer) = answers.borrow().get(&(question, about)) {
            return answer;
        }
        let answer = search();
        self.spend(0)?;
        answers.borrow_mut().insert((question, about), answer);
        answer
    }
}
