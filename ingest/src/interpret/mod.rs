//! Reads what a stored catalog's sentences say beyond their own checks.

mod traits;

use spirule_catalog::{Catalog, Document};
use spirule_spirv::Grammar;

/// Gives the grammar's instructions their traits, from the documents that `is_new` picks by name.
///
/// It reads only sentences that have their texts, and does nothing if the grammar cannot be read. A second call
/// changes nothing.
pub fn interpret(catalog: &mut Catalog, is_new: impl Fn(&str) -> bool) {
    let Ok(grammar) = Grammar::parse(&catalog.grammar) else { return };
    let picked: Vec<&Document> = catalog.documents.iter().filter(|it| is_new(&it.name)).collect();
    catalog.grammar = traits::grammar_text(&catalog.grammar, &grammar, &picked);
}
