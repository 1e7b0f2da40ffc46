//! What the rule language knows of a primitive.

#[derive(Debug)]
pub(crate) struct Signature {
    pub name: &'static str,
    /// `id`, `int`, `instruction`, `text`, `list`, or an operand kind.
    pub parameters: &'static [&'static str],
    /// One of those, `type`, `truth`, `real`, `version` or `opcode`. For a list, that of its items.
    pub result: &'static str,
    /// In the notation of `language/template.rs`.
    pub english: &'static str,
    /// How one item of a list reads after "for each", with `{item}` for its name. A row gives it after `|`.
    pub item: Option<&'static str>,
}
