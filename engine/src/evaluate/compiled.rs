//! What a condition is compiled to. This is the hot path: it allocates nothing, and most tests call nothing.

use std::sync::Arc;

use super::frame::{Frame, Value, item, word};

pub(super) type Run = Arc<dyn Fn(&mut Frame) -> Value + Send + Sync>;

/// Where a value comes from.
#[derive(Clone)]
pub(crate) enum Source {
    Fixed(Value),
    Word(usize),
    TypeOfWord(usize),
    Variable(usize),
    Computed(Run),
    /// Computed once for each instruction, and kept in this slot of the frame.
    Shared(u8, Run),
}

impl Source {
    pub(super) fn computed(run: impl Fn(&mut Frame) -> Value + Send + Sync + 'static) -> Self {
        Self::Computed(Arc::new(run))
    }

    #[inline(always)]
    pub(super) fn value(&self, frame: &mut Frame) -> Value {
        match self {
            Self::Fixed(value) => *value,
            Self::Word(at) => item(frame.words, *at),
            Self::TypeOfWord(at) => frame.context.type_of(*frame.words.get(*at)?).map(i64::from),
            Self::Variable(slot) => frame.variables[*slot].map(i64::from),
            Self::Computed(run) => run(frame),
            Self::Shared(slot, run) => frame.shared(*slot, |frame| run(frame)),
        }
    }

    #[inline(always)]
    pub(super) fn word(&self, frame: &mut Frame) -> Option<u32> {
        word(self.value(frame))
    }
}

/// What is asked of a value.
#[derive(Clone, Copy)]
pub(super) enum Test {
    /// Nothing: the value itself is wanted.
    None,
    Known,
    Masked {
        mask: i64,
        wanted: i64,
    },
    /// Bit `n` stands for the value `n`.
    Among(u64),
}

/// A value, or a test of one.
#[derive(Clone)]
pub(crate) struct Compiled {
    source: Source,
    test: Test,
    negated: bool,
}

impl From<Source> for Compiled {
    fn from(source: Source) -> Self {
        Self { source, test: Test::None, negated: false }
    }
}

impl Compiled {
    pub(super) fn testing(source: Source, test: Test) -> Self {
        Self { source, test, negated: false }.folded()
    }

    pub(super) fn negated(self) -> Self {
        let test = if let Test::None = self.test { Test::Masked { mask: 1, wanted: 1 } } else { self.test };
        Self { test, negated: !self.negated, ..self }.folded()
    }

    fn folded(self) -> Self {
        if let Source::Fixed(value) = self.source { Source::Fixed(self.apply(value)).into() } else { self }
    }

    /// Its value, if that is the same for every instruction.
    pub fn fixed(&self) -> Option<Value> {
        if let Source::Fixed(value) = self.source { Some(value) } else { None }
    }

    pub(super) fn into_source(self) -> Source {
        if let Test::None = self.test {
            self.source
        } else {
            Source::computed(move |frame| self.value(frame))
        }
    }

    #[inline(always)]
    pub fn value(&self, frame: &mut Frame) -> Value {
        self.apply(self.source.value(frame))
    }

    #[inline(always)]
    fn apply(&self, value: Value) -> Value {
        let holds = match self.test {
            Test::None => return value,
            Test::Known => value.is_some(),
            Test::Masked { mask, wanted } => value? & mask == wanted,
            Test::Among(set) => (value? as u64) < 64 && set >> value? & 1 == 1,
        };
        Some((holds != self.negated).into())
    }
}
