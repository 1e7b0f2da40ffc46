//! Sentences keep their ids through editions, and pages that make no sense are refused.

use spirule_catalog::{Catalog, Sentence};
use spirule_ingest::{ListedPage, Numbering, Page, ingest, new_editions};

use crate::{CORE, EXTENSION, blank, page};

fn reviewed() -> Catalog {
    ingest(&[page("SPIRV", "r1", CORE)], &blank(), Numbering::Ordinal).unwrap()
}

/// With one sentence reworded, one removed and two added.
fn second_edition() -> [Page; 2] {
    let html = CORE
        .replace("floating-point scalar or vector", "Boolean scalar or vector")
        .replace("<li><p>and keep them short.</p></li>", "")
        .replace(
            "Adds two things up.",
            "Adds two things up. Operand 2 must come from a constant instruction.",
        )
        .replace("<p>A tidy", "<p>Loops must end. A tidy");
    [page("SPIRV", "r1", CORE), page("SPIRV", "r2", &html)]
}

fn saying<'c>(catalog: &'c Catalog, words: &str) -> &'c Sentence {
    let says =
        |it: &&Sentence| it.wordings.iter().any(|w| w.text.as_ref().is_some_and(|text| text.contains(words)));
    catalog.documents[0].sentences.iter().find(says).unwrap_or_else(|| panic!("no sentence says {words:?}"))
}

#[test]
fn a_bullet_is_read_with_its_lead_in() {
    let catalog = reviewed();
    let wording = &saying(&catalog, "keep them short").wordings[0];
    assert!(wording.text.as_ref().unwrap().starts_with("A tidy module must:"));
    assert_eq!([&wording.section, &wording.anchor], ["House Rules", "_house_rules"]);
}

#[test]
fn a_reworded_sentence_keeps_its_id() {
    let catalog = ingest(&second_edition(), &reviewed(), Numbering::Hash).unwrap();
    let sentence = saying(&catalog, "Boolean scalar or vector");
    assert_eq!((&sentence.id[..], sentence.wordings.len()), ("SPIRV-OpIAdd-01", 2));
}

#[test]
fn a_hashed_id_becomes_an_alias_once_it_is_numbered() {
    let [own, released] =
        [Numbering::Hash, Numbering::Ordinal].map(|it| ingest(&second_edition(), &reviewed(), it).unwrap());
    let (own, released) = (saying(&own, "constant instruction"), saying(&released, "constant instruction"));
    assert!(own.id.starts_with("SPIRV-OpIAdd-h"));
    assert_eq!((&released.id[..], &released.aliases[..]), ("SPIRV-OpIAdd-06", &[own.id.clone()][..]));
}

#[test]
fn a_new_edition_is_summed_up() {
    let reviewed = reviewed();
    let [new] = &new_editions(&reviewed, &ingest(&second_edition(), &reviewed, Numbering::Hash).unwrap())[..]
    else {
        panic!("one edition is new");
    };
    assert_eq!((&new.edition[..], new.is_new_document), ("r2", false));
    assert_eq!((new.carried_over, new.newly_derived), (3, 2));
    assert!(new.awaiting_review >= 1);
}

#[test]
fn order_and_line_ends_change_nothing() {
    let expected = ingest(&second_edition(), &blank(), Numbering::Ordinal).unwrap();
    let [_, second] = second_edition();
    let first = page("SPIRV", "r1", &format!("\u{feff}{}", CORE.replace('\n', "\r\n")));
    assert_eq!(ingest(&[second, first], &blank(), Numbering::Ordinal).unwrap(), expected);
}

#[test]
fn a_live_page_is_a_new_edition_only_when_its_words_change() {
    let live = |date, html: &str| [page("SPV_ACME_narrow", date, html)];
    let reviewed = ingest(&live("2099-01", EXTENSION), &blank(), Numbering::Ordinal).unwrap();
    let editions = |html: String| {
        let catalog = ingest(&live("2099-06", &html), &reviewed, Numbering::Hash).unwrap();
        catalog.documents[0].editions.iter().map(|edition| edition.name.clone()).collect::<Vec<_>>()
    };
    assert_eq!(editions(EXTENSION.replace("narrow module", "<em>narrow</em>\n module")), ["r3"]);
    assert_eq!(editions(EXTENSION.replace("be wide", "be tall")), ["r3", "r3-2099-06"]);
}

#[test]
fn a_page_that_makes_no_sense_is_named() {
    for html in ["", "<h1>404</h1><p>Not found.</p>", EXTENSION, &"<div>".repeat(2_000)] {
        let error = ingest(&[page("SPIRV", "r7", html)], &blank(), Numbering::Hash).unwrap_err().to_string();
        assert!(error.starts_with("cannot understand r7.html"), "{error}");
    }
}

#[test]
fn a_bad_row_is_refused_with_its_line() {
    let error = ListedPage::parse_list("list", "\nSPIRV\t../r1\ta.html\thttps://example.org").unwrap_err();
    assert!(error.to_string().starts_with("list: line 2:"), "{error}");
}
