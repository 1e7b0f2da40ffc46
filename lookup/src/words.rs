//! Words, as search and explain compare them.

/// The runs of letters and digits.
pub(crate) fn split(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}

/// The parts of a name: `OpFAddEXT` is `Op`, `F`, `Add`, `EXT`.
pub(crate) fn humps(word: &str) -> Vec<&str> {
    let bytes = word.as_bytes();
    let starts_part = |&at: &usize| {
        let (before, here) = (bytes[at - 1], bytes[at]);
        let ends_capitals =
            before.is_ascii_uppercase() && bytes.get(at + 1).is_some_and(u8::is_ascii_lowercase);
        here.is_ascii_uppercase() && (before.is_ascii_lowercase() || before.is_ascii_digit() || ends_capitals)
            || here.is_ascii_digit() && before.is_ascii_lowercase()
    };
    let cuts: Vec<_> =
        [0].into_iter().chain((1..bytes.len()).filter(starts_part)).chain([bytes.len()]).collect();
    cuts.windows(2).map(|cut| &word[cut[0]..cut[1]]).collect()
}

/// The stems by which a text is found: of its words, of their parts, and of each run of up to four parts. So
/// `OpGroupNonUniformBallot` is found by "ballot", "nonuniform" and "GroupNonUniformBallot".
pub(crate) fn stems(text: &str) -> impl Iterator<Item = String> {
    split(text).flat_map(|word| {
        let parts = humps(word);
        let runs = (1..parts.len().min(5)).flat_map(|length| parts.windows(length));
        let wholes = [word].into_iter().chain(word.strip_prefix("Op").filter(|_| parts.len() > 5));
        runs.map(|run| stem(&run.concat())).chain(wholes.map(stem)).collect::<Vec<_>>()
    })
}

/// The word in lower case and without its ending, so that "decorated" finds "decorations".
pub(crate) fn stem(word: &str) -> String {
    let mut word = match word.to_lowercase() {
        word if word.ends_with("ices") => word.replace("matrices", "matrix").replace("indices", "index"),
        word => word,
    };
    for endings in [&["ies", "ses", "s"][..], &["ion", "ing", "ed", "ly", "e", "y", "s"]] {
        let cut = endings.iter().find_map(|ending| word.strip_suffix(ending).filter(|rest| rest.len() > 2));
        word.truncate(cut.map_or(word.len(), str::len));
    }
    word
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_split_at_their_capitals() {
        assert_eq!(humps("OpFAddEXT"), ["Op", "F", "Add", "EXT"]);
        assert_eq!(humps("Operand1"), ["Operand", "1"]);
        assert_eq!(humps("größe"), ["größe"]);
    }

    #[test]
    fn forms_of_a_word_share_a_stem() {
        for [one, other] in
            [["decorated", "Decorations"], ["class", "classes"], ["capability", "capabilities"]]
        {
            assert_eq!(stem(one), stem(other));
        }
    }
}
