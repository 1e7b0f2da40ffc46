//! Keeps what earlier ingests stored, and removes it when asked.

use std::collections::HashMap;

use spirule_catalog::{Catalog, Document, EditionSet};

use crate::{Error, grammar};

/// The stored document, with the ids that a release has since given to its hashed ones.
pub(crate) fn renumbered(stored: &Document, pinned: Option<&Document>) -> Document {
    let sentences = pinned.iter().flat_map(|document| &document.sentences);
    let numbered: HashMap<_, _> =
        sentences.flat_map(|sentence| sentence.aliases.iter().map(|alias| (alias, &sentence.id))).collect();
    let mut document = stored.clone();
    for sentence in &mut document.sentences {
        if let Some(id) = numbered.get(&sentence.id) {
            sentence.id.clone_from(id);
        }
    }
    document
}

/// The grammar `new`, with the instruction sets that only `stored` has. Core grammars only grow, so of the two
/// the longer stays.
pub(crate) fn merged_grammar(new: &str, stored: &str) -> String {
    let (mut parts, mut old): (Vec<_>, _) = (new.split("\nset ").collect(), stored.split("\nset "));
    if let Some(core) = old.next().filter(|core| core.lines().count() > parts[0].lines().count()) {
        parts[0] = core;
    }
    let name = |set: &str| set.split_whitespace().next().map(String::from);
    let names: Vec<_> = parts[1..].iter().map(|set| name(set)).collect();
    parts.extend(old.filter(|set| !names.contains(&name(set))));
    parts.join("\nset ")
}

/// Removes `DOCUMENT` or `DOCUMENT@EDITION` from a stored catalog. Naming any grammar removes them all.
pub fn remove(stored: &mut Catalog, name: &str) -> Result<(), Error> {
    if grammar::is_grammar(name) {
        stored.grammar.clear();
        return Ok(());
    }
    let unknown = || Error::NotStored(name.into());
    let (document, edition) =
        name.split_once('@').map_or((name, None), |(document, it)| (document, Some(it)));
    let at = stored.documents.iter().position(|known| known.name == document).ok_or_else(unknown)?;
    let document = &mut stored.documents[at];
    match edition.map(|name| document.edition(name).ok_or_else(unknown)).transpose()? {
        Some(edition) if document.editions.len() > 1 => remove_edition(document, edition),
        _ => drop(stored.documents.remove(at)),
    }
    Ok(())
}

fn remove_edition(document: &mut Document, edition: usize) {
    // Closes the gap in a set, and says whether any edition is left in it.
    let remains = |set: &mut EditionSet| {
        let earlier = (1 << edition) - 1;
        set.0 = set.0 & earlier | set.0 >> 1 & !earlier;
        set.0 != 0
    };
    document.editions.remove(edition);
    document.entries.retain_mut(|entry| remains(&mut entry.editions));
    document.enables.retain_mut(|enable| remains(&mut enable.editions));
    document.sentences.retain_mut(|sentence| {
        sentence.wordings.retain_mut(|wording| remains(&mut wording.editions));
        !sentence.wordings.is_empty()
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_partial_grammar_keeps_the_stored_sets_and_the_newer_core() {
        let stored = "op A\nop B\n\nset Old\nop X\n\nset Both\nop Y\n";
        let merged = merged_grammar("op A\n\nset Both\nop Z\n", stored);
        assert_eq!(merged, "op A\nop B\n\nset Both\nop Z\n\nset Old\nop X\n");
        assert_eq!([merged_grammar(stored, stored), merged_grammar(stored, "")], [stored; 2]);
    }
}
