//! The limits on what the engine takes. `docs/limits.md` lists them for users.

pub use spirule_spirv::facts::Cancellation;

/// Bytes in one module, as a binary or as assembly.
pub const MODULE_BYTES: usize = 128 << 20;

/// Modules that one file may hold, one after another.
pub const CONCATENATED_MODULES: usize = 1000;

/// Diagnostics in one report, unless the selection says otherwise.
pub const DIAGNOSTICS: usize = 1000;

/// Diagnostics in all the reports of one pipeline, unless the selection allows one report more.
pub(crate) const PIPELINE_DIAGNOSTICS: usize = 20_000;

/// Bytes in all the house rules of one selection.
pub const HOUSE_RULE_BYTES: usize = 256 << 10;

/// Terms in all the house rules of one selection, over all the instructions that they run on.
pub(crate) const HOUSE_RULE_TERMS: usize = 200_000;

/// Globs over rule ids in the severities of one selection, and again in its house rulesets.
pub(crate) const GLOBS: usize = 256;

/// Device profiles that one module is checked against.
pub const PROFILES: usize = 32;

/// The reasons that a report gives for each profile that its module does not fit.
pub(crate) const REASONS: usize = 5;

/// A device profile with all that it builds on, and the JSON values in the blocks of capabilities that they name.
pub(crate) const PROFILE_LAYERS: usize = 16;
pub(crate) const PROFILE_VALUES: usize = 250_000;

/// Bytes in the name of a profile's feature or property.
pub(crate) const PROFILE_NAME_BYTES: usize = 256;

pub(crate) const STATEMENT_TOKENS: usize = 1000;

/// How deep an expression nests as written.
pub(crate) const EXPRESSION_DEPTH: usize = 40;

/// How deep, and how large, it is once definitions and names are replaced by their values.
pub(crate) const TERM_DEPTH: usize = 120;
pub(crate) const TERM_SIZE: usize = 10_000;

/// How many definitions may be expanding at once.
pub(crate) const DEFINITION_DEPTH: usize = 10;

/// Quantifier variables alive at once.
pub(crate) const VARIABLES: usize = 8;

/// Steps that the facts, the native passes and the checks may take on a module of so many words.
pub(crate) fn work(words: usize) -> u64 {
    10_000_000 + 50 * words as u64
}

/// What is added to that for house rules, which pay for each term.
pub(crate) fn house_rule_work(words: usize) -> u64 {
    10_000_000 + 1000 * words as u64
}

/// The same for all the validations that it takes to find a module's requirements.
pub(crate) fn requirements_work(words: usize) -> u64 {
    50_000_000 + 2000 * words as u64
}
