//! The databases that earlier releases wrote.

use std::collections::BTreeSet;

use spirule_catalog::Catalog;
use spirule_rules::scaffold;
use spirule_store::Store;

use crate::support::*;

/// Each sentence's text under its id, in each edition that has it.
pub fn texts(catalog: &Catalog) -> BTreeSet<(&str, &str, &str)> {
    let mut texts = BTreeSet::new();
    for document in &catalog.documents {
        for (at, edition) in document.editions.iter().enumerate() {
            let sentences = document.sentences.iter();
            texts.extend(
                sentences.filter_map(|it| Some((&*it.id, &*edition.name, it.wording(at)?.text.as_deref()?))),
            );
        }
    }
    texts
}

#[test]
#[ignore = "needs ../shared"]
fn format_1_opens_whole_and_outlives_a_partial_ingest() {
    let (folder, shared) = (Folder::new(), std::env::var("SPIRULE_SHARED").unwrap());
    let unpacked =
        program("xz").args(["-dc", &format!("{shared}/released/format-1.db.xz")]).output().unwrap();
    let database = folder.write("catalog.db", unpacked.stdout);
    let load = || Store::open(&database).unwrap().load().unwrap();
    let rulebook = spirule_frontend::overlay::compile(load()).unwrap();
    let answers = || {
        let ask = |line: &str| spirule(&format!("{line} --db {database} --format json")).json();
        let specs = ask("specs");
        let own: Vec<_> =
            each(&specs["documents"], "name").into_iter().filter(|it| it.contains("_ZED_")).collect();
        assert_eq!(own, ["SPV_ZED_fused", "SPV_ZED_halt", "SPV_ZED_wide"]);
        let rule = ask("rule SPV_ZED_fused-OpFusedZED-h78eafd");
        assert!(rule["status"] == "derived" && rule["text"].is_string(), "{rule}");
        // The release knew neither that one ends a block, nor that the other allows longer vectors.
        for example in [
            "+HaltZED: OpHaltZED %u32 %u32_1",
            "+WideZED: %v = OpTypeVector %f32 7; %w = OpTypeVectorIdZED %f32 %u32_7; %x = OpUndef %w; %r = OpFAdd %w %x %x",
        ] {
            let module = scaffold::expand(rulebook.grammar(), example, "spv1.6".parse().unwrap()).unwrap();
            let output = piped(&format!("validate --db {database} -"), &module.text);
            assert_eq!(output.code, 0, "{}", output.stdout);
        }
        let report = ask(&format!("validate --spec 1.6r99 {INVALID}"));
        let diagnostics = list(&report["modules"][0]["diagnostics"]);
        let citation = &diagnostics.iter().find(|it| it["rule"] == BROKEN_RULE).unwrap()["citation"];
        assert!(citation["edition"] == "1.6r99" && citation["text"].is_string(), "{citation}");
    };

    // The counts are those of the file's tables.
    let before = load();
    let sentences = || before.documents.iter().flat_map(|document| &document.sentences);
    let wordings =
        sentences().flat_map(|sentence| &sentence.wordings).filter(|wording| wording.text.is_some());
    let editions = before.documents.iter().flat_map(|document| &document.editions);
    assert_eq!(
        [before.documents.len(), editions.count(), sentences().count(), wordings.count()],
        [216, 264, 21688, 23633]
    );
    let written = std::fs::read(&database).unwrap();
    answers();
    assert!(std::fs::read(&database).unwrap() == written);

    // One edition of the core spec and the core grammar, and nothing else.
    let list = read(&format!("{shared}/khronos/sources.tsv"));
    let rows = list
        .lines()
        .filter(|row| row.starts_with("SPIRV\t1.6r2\t") || row.starts_with("spirv.core.grammar\t"));
    let rows: Vec<_> = rows.map(|row| row.splitn(3, '\t').collect::<Vec<_>>()).collect();
    assert_eq!(rows.len(), 2);
    let rows =
        rows.iter().map(|cells| format!("{}\t{}\t{shared}/khronos/{}\n", cells[0], cells[1], cells[2]));
    folder.write("partial/sources.tsv", rows.collect::<String>());
    assert_eq!(spirule(&format!("ingest --from {} --db {database}", folder.path("partial"))).code, 0);
    let after = load();
    let (old, new) = (texts(&before), texts(&after));
    assert_eq!(old.difference(&new).next(), None);
    // The ingest adds each opcode's traits, which the release did not store.
    assert_eq!(after.grammar.lines().count(), before.grammar.lines().count());
    assert_eq!(
        after.grammar.lines().zip(before.grammar.lines()).find(|(new, old)| !new.starts_with(old)),
        None
    );
    answers();
}
