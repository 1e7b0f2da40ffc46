//! Names the section in which a sentence stands, or which an extension's sentence modifies.

use crate::regex;

/// The middle of an id: `Memory Operands: Aligned` gives `MemoryOperands-Aligned`.
pub(crate) fn subject(section: &str) -> String {
    let part =
        |part: &str| if part.contains(' ') { camel_case(part) } else { part.replace(|c| !is_word(c), "") };
    let subject = section.split(": ").map(part).collect::<Vec<_>>().join("-");
    if subject.is_empty() { "Text".into() } else { subject }
}

fn is_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

pub(super) fn camel_case(title: &str) -> String {
    let words = title.split(|c| !is_word(c)).filter(|word| !word.is_empty()).take(10);
    words.map(|word| word[..1].to_ascii_uppercase() + &word[1..]).collect()
}

/// A heading without its number, or the section that it says it modifies.
pub(super) fn of_heading(title: &str) -> String {
    if let Some(section) = named_section(title) {
        return section;
    }
    if regex!(r"^Modifications to the SPIR-V Specification").is_match(title) {
        return "Modifications".into();
    }
    let title = regex!(
        r"^(\d[\dxX]*(\.[\dxX?]+)*\.?,? )+|^Modifications to (the )?(extension )?| <id>$|, Version .*|:$"
    )
    .replace_all(title, "");
    title.replace(": ", " ")
}

/// The title in "Modify Section 2.4, Logical Layout of a Module, adding …".
fn named_section(text: &str) -> Option<String> {
    let named = regex!(
        r#"[Ss]ection,? \d[\dxX.]*[,:]? \(?["']?([A-Z][\w-]*(?: (?:(?:of|a|for|and) )*[A-Z][\w-]*)*)"#
    );
    Some(named.captures(text)?[1].to_string())
}

/// Where an extension's editing instruction, such as "Modify OpLoad as follows", points.
pub(super) enum Edit {
    Section(String),
    /// An instruction, or an enumerant of the section in hand.
    Instruction(String),
    Enumerant(String),
    /// Several instructions, and so the section in hand.
    Several,
}

pub(super) fn edit(sentence: &str) -> Option<Edit> {
    let verbs = regex!(
        r"(?x) ^\(? (Add|Allow|Append|Amend|Change|Extend|Insert|Modify|Remove|Replace|Update|Under|Relax|Section
          | (In|To|For|At) \s (the \s)? (end \s of \s)? ([Ss]ub)?([Ss]ection|description|definition) | In \s Op[A-Z]\w+)\b"
    );
    verbs.find(sentence)?;
    let order = regex!(r#": |""#).split(sentence).find(|part| part.contains("Op")).unwrap_or("");
    let order = if sentence.starts_with(order) { order } else { "" };
    let mut instructions: Vec<&str> =
        regex!(r"\bOp[A-Z]\w+").find_iter(order).map(|name| name.as_str()).collect();
    instructions.dedup();
    let described = regex!(r"(?:description|definition) (?:of|for) (?:the )?([A-Z]\w+)").captures(sentence);
    match (&instructions[..], described) {
        (_, Some(name)) if regex!(r"^Op[A-Z]").is_match(&name[1]) && instructions.len() < 2 => {
            Some(Edit::Instruction(name[1].into()))
        }
        (_, Some(name)) if sentence.starts_with("In the description of") && !name[1].starts_with("Op") => {
            Some(Edit::Enumerant(name[1].into()))
        }
        ([one], _) if !regex!(r"\b(list|[Tt]erm|definition)").is_match(order) => {
            Some(Edit::Instruction((*one).into()))
        }
        _ => {
            named_section(sentence).map(Edit::Section).or((!instructions.is_empty()).then_some(Edit::Several))
        }
    }
}

/// Front matter, histories, examples, and chapters that bind only implementations.
pub(super) fn is_skipped(section: &str) -> bool {
    regex!(
        r"(?ix) ^( name \s strings? | contacts? | contributors.* | notice | status | version | issues | revision \s history
          | examples? | appendix \s a .* | token \s number \s assignments | instruction \s enumeration
          | documentation \s form .* | normative \s references | problem \s statement | solution \s space
          | spir-v \s representation \s in .* | new \s (capabilities|built-? \s? ins|decorations|storage \s classes)
          | relative \s error \s as \s ulps | edge \s case \s behavior | conversion \s rules
          | (precision \s of \s)? addressing \s and \s filter \s modes | legacy \s dithering
          | (ray \s query \s)? precision \s and \s operation .* | buffer \s indexing \s calculations )$"
    )
    .is_match(section)
}
