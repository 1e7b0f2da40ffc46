//! The sorts of ids.

/// What sort of thing an id names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum IdKind {
    Type,
    Constant,
    SpecConstant,
    /// Typed or untyped.
    Variable,
    Function,
    /// Any other result that has a type.
    Value,
    Label,
    /// A result with no type, such as a string, an import or a decoration group.
    Other,
}
