//! Articles, capitals and lists, for messages.

/// `ResultType` and `SBTIndex` as the spec prints them: `Result Type`, `SBT Index`.
pub fn spaced(name: &str) -> String {
    let mut text = String::with_capacity(name.len() + 2);
    for (at, c) in name.char_indices() {
        let starts_word = c.is_uppercase() && name[at + c.len_utf8()..].starts_with(char::is_lowercase);
        if text.ends_with(char::is_lowercase) && (c.is_uppercase() || c.is_numeric())
            || text.ends_with(char::is_alphanumeric) && starts_word
        {
            text.push(' ');
        }
        text.push(c);
    }
    text
}

/// `a, b or c`.
pub fn either(items: &[String]) -> String {
    listed(items, "or")
}

pub(crate) fn listed(items: &[String], conjunction: &str) -> String {
    match items {
        [others @ .., last] if !others.is_empty() => format!("{} {conjunction} {last}", others.join(", ")),
        _ => items.concat(),
    }
}

/// Items that differ only in their last word say the rest once: "the capability A or B".
pub(crate) fn factored(items: &[String], conjunction: &str) -> String {
    let [first, .., _] = items else { return items.concat() };
    let start = &first[..first.rfind(' ').map_or(0, |at| at + 1)];
    let name = |item: &String| {
        item.strip_prefix(start)
            .filter(|rest| !rest.contains(' ') && rest.starts_with(char::is_alphabetic))
            .map(str::to_owned)
    };
    match items.iter().map(name).collect::<Option<Vec<_>>>() {
        Some(names) if start.matches(' ').count() > 1 => format!("{start}{}", listed(&names, conjunction)),
        _ => listed(items, conjunction),
    }
}

pub(crate) fn with_article(noun: &str) -> String {
    if ["a ", "an ", "the "].iter().any(|article| noun.starts_with(article)) {
        return noun.into();
    }
    let vowel = noun.starts_with(['a', 'e', 'i', 'o', 'A', 'E', 'I', 'O', '8']) || noun.starts_with("un");
    format!("{} {noun}", if vowel { "an" } else { "a" })
}

pub(crate) fn capitalized(text: &str) -> String {
    let mut chars = text.chars();
    chars.next().map(|first| [&first.to_uppercase().to_string(), chars.as_str()].concat()).unwrap_or_default()
}

pub(crate) fn plural(noun: &str) -> String {
    noun.strip_suffix("matrix").map_or_else(|| format!("{noun}s"), |start| format!("{start}matrices"))
}
