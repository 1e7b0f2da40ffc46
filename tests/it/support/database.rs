//! A database such as an ingest leaves, with sentences of our own.

use spirule_catalog::{Edition, EditionSet, Sentence, Wording};
use spirule_rules::built_in;
use spirule_store::Store;

use super::BROKEN_RULE;

/// The text of `BROKEN_RULE`.
pub const SENTENCE: &str = "Zebras <script>alert(1)</script> multiply matrices & nothing else.";

/// The embedded catalog, and a made-up 1.6r99. That edition wants `OpIAdd` to give a float, and lets `OpISub`.
pub fn write_database(path: &str) {
    let mut catalog = built_in::catalog();
    catalog.documents.retain(|document| document.name == "SPIRV");
    let core = &mut catalog.documents[0];
    let (last, new) = (core.editions.len() - 1, core.editions.len());
    let (date, url) = (Some("2099-01-01".into()), "https://example.org/r99".into());
    core.editions.push(Edition { name: "1.6r99".into(), date, url });
    let wordings =
        core.sentences.iter_mut().flat_map(|sentence| &mut sentence.wordings).map(|it| &mut it.editions);
    let editions = wordings.chain(core.entries.iter_mut().map(|entry| &mut entry.editions));
    editions.filter(|editions| editions.contains(last)).for_each(|editions| editions.insert(new));
    for Sentence { id, wordings, .. } in &mut core.sentences {
        let (text, check) = match id.as_str() {
            BROKEN_RULE => (SENTENCE, None),
            "SPIRV-OpMatrixTimesScalar-01" => ("It has a neighbour.", None),
            "SPIRV-OpNop-01" => ("It rests.", Some(("It sleeps.", ""))),
            "SPIRV-OpIAdd-01" => ("A sum is whole.", Some(("A sum is fractional.", "float"))),
            "SPIRV-OpISub-01" => {
                ("A difference is whole.", Some(("A difference is whole or fractional.", "numeric")))
            }
            _ => continue,
        };
        wordings.iter_mut().for_each(|wording| wording.text = Some(text.into()));
        let Some((text, pattern)) = check else { continue };
        let old = wordings.last_mut().unwrap();
        old.editions.0 &= !(1 << new);
        let (fingerprint, derived) = (
            format!("{:08}", text.len()),
            (!pattern.is_empty()).then(|| format!("require ResultType is {pattern}")),
        );
        let editions = EditionSet(1 << new);
        let reworded = Wording { editions, fingerprint, derived, text: Some(text.into()), ..old.clone() };
        wordings.push(reworded);
    }
    Store::create(path).unwrap().replace(&catalog).unwrap();
}
