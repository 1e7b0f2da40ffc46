//! Recognises a diagnostic from one build to the next, for baselines and SARIF.

use std::collections::HashMap;

use sha2::{Digest, Sha256};
use spirule_engine::{Diagnostic, Place, Report};

/// Digests of a diagnostic's module, its rule, its instruction, and how many alike diagnostics precede it.
pub(crate) struct Fingerprints {
    /// Of the instruction without its bare numeric ids. Baselines and dashboards from version 0.1 hold it.
    pub v1: String,
    /// Of only what an edit elsewhere leaves alone.
    pub v2: String,
}

impl Fingerprints {
    /// One for each diagnostic of the report, whose module goes by the name `module`.
    pub fn of(module: &str, report: &Report) -> Vec<Self> {
        Self::under(module, report, None)
    }

    /// With `rule`, as if that had drawn every diagnostic.
    pub fn under(module: &str, report: &Report, rule: Option<&str>) -> Vec<Self> {
        let mut seen = HashMap::<_, u32>::new();
        let mut next = |version: u8, diagnostic: &Diagnostic, text: String| {
            let repeat = seen.entry((version, diagnostic.rule.clone(), text.clone()));
            let repeat = repeat.and_modify(|count| *count += 1).or_default();
            digest(module, rule.unwrap_or(&diagnostic.rule), &text, *repeat)
        };
        let both = |it| Self { v1: next(1, it, v1_text(it)), v2: next(2, it, v2_text(it)) };
        report.diagnostics.iter().map(both).collect()
    }
}

/// For a rule that is reported once for a module, wherever its first place is.
pub(crate) fn of_rule(module: &str, rule: &str) -> String {
    digest(module, rule, "", 0)
}

fn digest(module: &str, rule: &str, text: &str, repeat: u32) -> String {
    let module = module.trim_start_matches("./").replace('\\', "/");
    format!("{:.16x}", Sha256::digest(format!("{module}\0{rule}\0{text}\0{repeat}")))
}

fn v1_text(diagnostic: &Diagnostic) -> String {
    let text =
        diagnostic.instruction.as_ref().map_or(diagnostic.message.clone(), |it| unaliased(it, &it.text));
    let is_numeric = |word: &str| word.strip_prefix('%').is_some_and(|id| id.parse::<u32>().is_ok());
    text.split(' ').map(|word| if is_numeric(word) { "%" } else { word }).collect::<Vec<_>>().join(" ")
}

fn v2_text(diagnostic: &Diagnostic) -> String {
    let text = diagnostic
        .instruction
        .as_ref()
        .map_or_else(|| diagnostic.message.clone(), |it| unaliased(it, &lasting_part(it)));
    let mut pieces = text.split('%');
    let mut unnumbered = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let end = piece.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(piece.len());
        unnumbered.extend(["%", &without_id_numbers(&piece[..end]), &piece[end..]]);
    }
    unnumbered
}

/// With the opcode's first name, whichever the assembly has.
fn unaliased(place: &Place, text: &str) -> String {
    let spelled = place.text.split(' ').find(|word| word.starts_with("Op")).unwrap_or(&place.opcode);
    text.replacen(spelled, &place.opcode, 1)
}

/// Some instructions list what the whole module uses, or hold line numbers, and so change with any edit.
fn lasting_part(place: &Place) -> String {
    let (text, opcode) = (place.text.as_str(), place.opcode.as_str());
    let blamed = place.span.and_then(|(start, end)| text.get(start..end)).unwrap_or_default();
    let after = |word: &str| text.find(word).map_or(text.len(), |at| at + word.len());
    let debug_instruction = || text.split(' ').nth(5).filter(|name| name.starts_with("Debug"));
    match opcode {
        "OpEntryPoint" => format!("{} {blamed}", &text[..text.rfind('"').unwrap_or(text.len())]),
        "OpTypeStruct" => format!("{} {blamed}", &text[..after(opcode)]),
        "OpLine" | "OpSource" | "OpSourceContinued" => opcode.into(),
        "OpExtInst" | "OpExtInstWithForwardRefsKHR" => debug_instruction().unwrap_or(text).into(),
        _ => text.into(),
    }
}

/// An id's number turns up in names too: `_ptr_Uniform_12` points to `%12`, and `i_40` is a second `i`.
fn without_id_numbers(name: &str) -> String {
    const SCALARS: [&str; 7] = ["char", "short", "int", "long", "half", "float", "double"];
    let parts = name.split('_').enumerate();
    // In a constant's name, such as `uint_4`, the first number is its value.
    let is_constant =
        name.split_once('_').is_some_and(|(first, _)| SCALARS.contains(&first.trim_start_matches('u')));
    let kept = parts.filter(|&(at, part)| is_constant && at == 1 || part.parse::<u32>().is_err());
    kept.map(|(_, part)| part).collect::<Vec<_>>().join("_")
}
