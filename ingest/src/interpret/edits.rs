//! Finds the sections of other documents that an extension edits in a way that was not understood.

use std::collections::BTreeMap;

use spirule_catalog::{Document, EditionSet, Wording};

use crate::regex;

/// They tell of the extension, and change nothing.
const PREFACE: [&str; 4] = ["Overview", "Dependencies", "Extension Name", "Summary"];

const VALIDATION_RULES: [&str; 2] =
    ["Universal Validation Rules", "Validation Rules for Shader Capabilities"];

/// Each such section, with the editions of the extension that edit it. A name that no document has does no harm.
pub fn edited_sections(extension: &Document) -> BTreeMap<String, EditionSet> {
    let mut edited = BTreeMap::<_, EditionSet>::new();
    for wording in extension.sentences.iter().flat_map(|sentence| &sentence.wordings) {
        for section in sections(wording) {
            edited.entry(section).or_default().0 |= wording.editions.0;
        }
    }
    edited
}

fn sections(wording: &Wording) -> Vec<String> {
    let (section, text) = (&wording.section[..], wording.text.as_deref().unwrap_or_default());
    let is_entry = regex!("^Op[A-Z]").is_match(section);
    // A check under an instruction or in a table may restate a sentence of the core, to allow more.
    let is_understood =
        wording.derived.as_ref().is_some_and(|it| it.starts_with("amend ") || section.contains("Rules"));
    if is_understood || PREFACE.contains(&section) || says_nothing(text) {
        return Vec::new();
    }
    let mut sections = match section {
        "Validation Rules" | "Shader Validation Rules" => VALIDATION_RULES.map(Into::into).into(),
        // The validation rules say which capabilities allow which types.
        _ if section.starts_with("Capability: ") && regex!(r"^Allows .*\bOpType").is_match(text) => {
            VALIDATION_RULES.map(Into::into).into()
        }
        "Builtin" => vec!["BuiltIn".into()],
        _ => vec![section.to_owned()],
    };
    // An instruction's entry names others only to describe itself.
    for name in regex!(r"\b[A-Z][A-Za-z0-9]+").find_iter(text).map(|it| it.as_str()).filter(|_| !is_entry) {
        let is_instruction = regex!("^Op[A-Z]").is_match(name) && !section.contains("Rules");
        sections.push(if is_instruction { name.into() } else { format!("{}: {name}", sections[0]) });
    }
    sections
}

/// Whether it only says where the next sentences go, or that the module must declare the extension.
fn says_nothing(text: &str) -> bool {
    let points = regex!(r"(?i)\bsection \d").is_match(text)
        && (regex!(r":\)?$").is_match(text)
            || !regex!(r"(?i)\b(allow|to say|chang|remov|replac)").is_match(text));
    points
        || regex!(r"(?i)\badd\w* (a |the |th\w+ )?(new |following )?rows?\b|\bOpExtension\b").is_match(text)
}
