//! Takes a frame to each place in a module where checks run, with the sieve's part for that place.

use spirule_spirv::{Instruction, op};

use super::book::Book;
use crate::bucket::Bucket;
use crate::code::Screen;
use crate::frame::Frame;

/// A bucket, with what tells which of its checks may fail.
#[derive(Clone, Copy)]
pub(super) struct Sieved {
    pub key: u32,
    screen: Screen,
    /// The bits of the checks that a later layer added or changed, of which the screen knows nothing.
    unsieved: u64,
}

impl Sieved {
    /// `None` if no check of the bucket binds the frame's module. `selected` is as [`Book::selected`] gives it.
    #[inline(always)]
    pub fn of(book: &Book, bucket: Bucket, frame: &Frame, selected: &[u64]) -> Option<Self> {
        let (key, tables) = (bucket.key(), book.rulebook.tables());
        let unsieved = if tables.unsieved.len() > 0 { tables.unsieved_in(key) } else { 0 };
        let screen = book.rulebook.sieve()(key, frame, selected).or((unsieved != 0).then_some(|_, _| 0))?;
        Some(Self { key, screen, unsieved })
    }

    /// The bits of the checks that may fail.
    #[inline]
    pub fn suspects(&self, frame: &Frame, selected: &[u64]) -> u64 {
        (self.screen)(frame, selected) | self.unsieved
    }
}

/// Moves the frame to the module, each instruction, each applied decoration and each use of a built-in. `run` gets what
/// `prepare` gave for the bucket. Instructions of one form share that, and are passed over if it is `None`.
#[inline]
pub(super) fn visit<'a, T>(
    mut frame: Frame<'a>,
    prepare: impl Fn(Bucket) -> Option<T>,
    mut run: impl FnMut(&T, &mut Frame<'a>),
) {
    let (facts, module) = (frame.facts, frame.module);
    prepare(Bucket::Module).inspect(|it| run(it, &mut frame));
    let of_form = |it: Instruction| {
        let named = match it.extended() {
            Some((set, number)) => prepare(Bucket::Extended(set, number)),
            None if it.opcode() == op::SpecConstantOp => prepare(Bucket::Opcode(it.operation().0)),
            None => None,
        };
        (prepare(Bucket::Opcode(it.opcode())), named)
    };
    let by_form: Vec<_> = module.representatives().map(of_form).collect();
    for instruction in module.instructions() {
        let (own, named) = &by_form[instruction.form()];
        if let Some(own) = own {
            frame.move_to(instruction);
            run(own, &mut frame);
        }
        if let Some(named) = named {
            frame.move_to_named(instruction);
            run(named, &mut frame);
        }
    }
    for it in facts.decorations() {
        frame.move_to(module.instruction(it.instruction()));
        frame.set_subject([Some(it.target()), it.member(), None, None]);
        prepare(Bucket::Decoration(it.decoration())).inspect(|it| run(it, &mut frame));
    }
    for it in facts.built_ins() {
        frame.move_to(module.instruction(it.decoration.instruction()));
        frame.set_subject([Some(it.decoration.target()), it.decoration.member(), it.variable, it.data_type]);
        prepare(Bucket::BuiltIn(it.built_in)).inspect(|it| run(it, &mut frame));
    }
}
