//! The rules that an extension's sentences amend. The committed catalog has no texts, as after a user's ingest of one page.

use spirule_catalog::Document;
use spirule_ingest::interpret;

use crate::{COMMITTED, extension};

fn interpreted(extension: Document) -> Vec<Option<String>> {
    let mut catalog = COMMITTED.clone();
    catalog.documents.push(extension);
    interpret(&mut catalog, |name| name == "SPV_ZED_new");
    let sentences = catalog.documents.pop().unwrap().sentences;
    sentences.into_iter().map(|it| Some(it.wordings[0].derived.as_ref()?.replace("\n ", ""))).collect()
}

/// What the last of these sentences amends.
fn amended(section: &str, sentences: &[&str]) -> Option<String> {
    let sentences: Vec<_> = sentences.iter().map(|&sentence| (section, sentence)).collect();
    interpreted(extension(&sentences)).pop().unwrap()
}

#[test]
fn formulaic_edits_become_amendments() {
    for (section, sentence, amendment) in [
        (
            "Universal Validation Rules",
            "Add Private and Output to the list of storage classes that support atomic access.",
            "amend SPIRV-UniversalValidationRules-54 allow storage(Pointer) is Private | Output",
        ),
        ("OpFRem", "Result Type may also be a matrix.", "amend SPIRV-OpFRem-01 allow ResultType is matrix"),
        (
            "OpTypeMatrix",
            "Modify OpTypeMatrix to allow a Column Count of 1.",
            "amend SPIRV-OpTypeMatrix-02 allow ColumnCount == 1",
        ),
        (
            "Arithmetic Instructions",
            "Allow cooperative matrix types for OpFRem and OpFMod.",
            "amend SPIRV-OpFRem-01, SPIRV-OpFMod-01 allow ResultType is float cooperative_matrix",
        ),
        (
            "Capability: Vector16",
            "Enables vector types with more than three components.",
            "amend SPIRV-UniversalValidationRules-38 allow capability(Vector16) and ComponentCount > 3",
        ),
    ] {
        assert_eq!(amended(section, &[sentence]).as_deref(), Some(amendment), "{sentence}");
    }
}

#[test]
fn a_restatement_amends_the_rule_that_it_widens() {
    assert_eq!(
        amended(
            "Execution Mode: OutputPoints",
            &["Only valid with the Geometry or Vertex Execution Models."]
        )
        .unwrap(),
        "amend SPIRV-ExecutionMode-OutputPoints-01 allow all e in entries: model(e) is Geometry | Vertex"
    );
    let replaced =
        ["Modify OpDPdx and OpDPdy, to say:", "The component width of Result Type must be 32 or 64 bits."];
    assert_eq!(
        amended("Derivative Instructions", &replaced).unwrap(),
        "amend SPIRV-OpDPdx-02, SPIRV-OpDPdy-02 allow width(ResultType) is 32 | 64"
    );
}

#[test]
fn an_edit_is_read_whole_or_not_at_all() {
    for (section, sentence) in [
        ("Rules", "Add Private to the list of storage classes that support atomic access on weekdays."),
        ("Rules", "Add Pantry to the list of storage classes that support atomic access."),
        ("OpFRem", "Result Type may also be a matrix, if it is square."),
        ("Execution Mode: OutputPoints", "Only valid with the Geometry Execution Model."),
        ("Execution Mode: OutputPoints", "Only valid with the Vertex or Fragment Execution Models."),
        (
            "OpFRem",
            "Result Type must be a scalar or vector of integer type or floating-point type and Operand 1 must be a matrix.",
        ),
    ] {
        assert_eq!(amended(section, &[sentence]), None, "{sentence}");
    }
}

#[test]
fn a_removed_sentence_is_found_by_its_fingerprint() {
    let core = &COMMITTED.document("SPIRV").unwrap().sentences;
    let removed = core.iter().find(|sentence| sentence.id == "SPIRV-OpFRem-01").unwrap();
    let order = ("OpFRem", "Modify OpFRem to remove the following sentence:");
    let mut extension = extension(&[order, ("OpFRem", "A quotation.")]);
    assert_eq!(interpreted(extension.clone()), [None, None]);
    extension.sentences[1].wordings[0].fingerprint.clone_from(&removed.wordings[0].fingerprint);
    assert_eq!(interpreted(extension), [Some("amend SPIRV-OpFRem-01 allow true".into()), None]);
}
