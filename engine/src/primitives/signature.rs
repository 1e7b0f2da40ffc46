//! What the rule language knows of a primitive.

#[derive(Debug)]
pub(crate) struct Signature {
    pub name: &'static str,
    /// `id`, `int`, `instruction`, `text`, `list`, or an operand kind.
    pub parameters: &'static [&'static str],
    /// One of those, `type`, `truth`, `version` or `opcode`. For a list, that of its items.
    pub result: &'static str,
    /// It has `{0}` for the first argument. A condition's has `is` or `has` as its verb.
    pub english: &'static str,
}
