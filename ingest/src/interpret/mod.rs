//! Reads what a stored catalog's sentences say beyond their own checks.

mod edits;
mod traits;

pub use edits::edited_sections;
use rayon::prelude::*;
use spirule_catalog::{Catalog, Document, DocumentKind};
use spirule_spirv::Grammar;

use crate::derive::Amender;

/// Gives the grammar's instructions their traits, and the extensions' sentences their derived amendments, from the
/// documents that `is_new` picks by name.
///
/// It reads only sentences that have their texts, and does nothing if the grammar cannot be read. A second call
/// changes nothing.
pub fn interpret(catalog: &mut Catalog, is_new: impl Fn(&str) -> bool) {
    let Ok(grammar) = Grammar::parse(&catalog.grammar) else { return };
    let picked: Vec<&Document> = catalog.documents.iter().filter(|it| is_new(&it.name)).collect();
    catalog.grammar = traits::grammar_text(&catalog.grammar, &grammar, &picked);

    let amender = Amender::new(&grammar, catalog);
    let extensions = catalog.documents.iter().enumerate();
    let extensions: Vec<_> =
        extensions.filter(|(_, it)| it.kind == DocumentKind::Extension && is_new(&it.name)).collect();
    let found: Vec<_> = extensions.par_iter().map(|&(at, it)| (at, amender.amendments(it))).collect();
    for (document, amendments) in found {
        for ((sentence, wording), blocks) in amendments {
            // A restatement's own check gives way: the rules that it amends now say the same.
            catalog.documents[document].sentences[sentence].wordings[wording].derived = Some(blocks);
        }
    }
}
