//! The part of a variable that a pointer points to.

use super::Flow;
use crate::operands::*;
use crate::{op, storage_class};

const DEEPEST: usize = 5;

/// An index that is not known.
const ANY: u16 = u16::MAX;

/// Real pointers are a few access chains away from their variables.
const LONGEST_DERIVATION: usize = 16;

/// The indexes that select a part of a composite. What is too deep to hold is an unknown part of what holds it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Part {
    depth: u8,
    indexes: [u16; DEEPEST],
}

impl Part {
    pub const WHOLE: Self = Self { depth: 0, indexes: [0; DEEPEST] };

    pub fn of(indexes: impl IntoIterator<Item = Option<u64>>) -> Self {
        let narrow = |index: Option<u64>| index.and_then(|index| index.try_into().ok()).unwrap_or(ANY);
        Self::WHOLE.extended(indexes.into_iter().map(narrow))
    }

    pub fn of_literals(indexes: &[u32]) -> Self {
        Self::of(indexes.iter().map(|&index| Some(index.into())))
    }

    fn extended(mut self, indexes: impl Iterator<Item = u16>) -> Self {
        for index in indexes.take(DEEPEST + 1) {
            match self.indexes.get_mut(usize::from(self.depth)) {
                Some(free) => (*free, self.depth) = (index, self.depth + 1),
                None => self.indexes[DEEPEST - 1] = ANY,
            }
        }
        self
    }

    fn indexes(&self) -> &[u16] {
        &self.indexes[..self.depth.into()]
    }

    /// The outermost index, if there is one and it is known.
    pub fn first(self) -> Option<usize> {
        self.indexes().first().filter(|&&index| index != ANY).map(|&index| index.into())
    }

    /// The part `inner` of this part.
    pub fn then(self, inner: Self) -> Self {
        self.extended(inner.indexes().iter().copied())
    }

    /// Without so many of the outermost indexes.
    pub fn below(self, levels: usize) -> Self {
        Self::WHOLE.extended(self.indexes().iter().skip(levels).copied())
    }

    /// What of this part lies in `outer`, as a part of that. `None` if they are certainly apart.
    pub fn within(self, outer: Self) -> Option<Self> {
        let may_meet = |(&a, &b): (&u16, &u16)| a == b || a == ANY || b == ANY;
        self.indexes().iter().zip(outer.indexes()).all(may_meet).then(|| self.below(outer.depth.into()))
    }

    pub fn is_exact(self) -> bool {
        !self.indexes().contains(&ANY)
    }

    /// Whether all of `inner` is certainly in this part.
    pub fn covers(self, inner: Self) -> bool {
        self.is_exact() && inner.indexes().starts_with(self.indexes())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Place {
    /// The id of a variable or of a function's parameter.
    pub root: u32,
    pub part: Part,
}

impl Place {
    pub fn then(self, inner: Part) -> Self {
        Self { part: self.part.then(inner), ..self }
    }
}

impl Flow<'_> {
    /// `None` where a pointer is cast, selected, loaded or offset on the way from its variable.
    #[inline]
    pub(super) fn place(self, pointer: u32) -> Option<Place> {
        let is_variable = self.facts.opcode(pointer)? == op::Variable;
        if is_variable {
            Some(Place { root: pointer, part: Part::WHOLE })
        } else {
            self.derived_place(pointer)
        }
    }

    fn derived_place(self, mut pointer: u32) -> Option<Place> {
        let mut part = Part::WHOLE;
        for _ in 0..LONGEST_DERIVATION {
            let definition = self.facts.definition(pointer)?;
            match definition.opcode() {
                op::Variable | op::UntypedVariableKHR | op::FunctionParameter => {
                    return Some(Place { root: pointer, part });
                }
                op::AccessChain | op::InBoundsAccessChain => {
                    let indexes = definition.words_from(OpAccessChain::Indexes).iter();
                    part = Part::of(indexes.map(|&index| self.facts.constant_value(index))).then(part);
                    pointer = definition.word(OpAccessChain::Base);
                }
                op::CopyObject => pointer = definition.word(OpCopyObject::Operand),
                _ => break,
            }
        }
        None
    }

    /// Whether an id points into memory that only its own invocation writes.
    #[inline]
    pub(super) fn is_private(self, pointer: u32) -> bool {
        matches!(
            self.facts.ty(pointer).storage_class(),
            Some(storage_class::Function | storage_class::Private)
        )
    }

    pub(super) fn is_parameter(self, id: u32) -> bool {
        self.facts.opcode(id) == Some(op::FunctionParameter)
    }

    pub(super) fn is_global(self, id: u32) -> bool {
        self.facts.id(id).is_some_and(|it| it.is_global())
    }

    pub(super) fn has_initializer(self, variable: u32) -> bool {
        self.facts.definition(variable).is_some_and(|it| match it.opcode() {
            op::Variable => it.words().len() > OpVariable::Initializer,
            _ => it.words().len() > OpUntypedVariableKHR::Initializer,
        })
    }
}
