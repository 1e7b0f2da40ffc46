//! Lays one grammar's text over another's.

use std::collections::HashMap;

/// `known`, with all that `other` adds to it. Its sets, kinds and operands keep their places and their names, so
/// what was compiled for it stays right.
pub fn extend(known: &str, other: &str) -> String {
    let (mut sets, others) = (sets(known), sets(other));
    for other in others {
        let name =
            |set: &Set| set.first().filter(|line| line[0] == "set").and_then(|line| line.get(1)).cloned();
        match sets.iter_mut().find(|known| name(known) == name(&other)) {
            Some(known) => extend_set(known, other),
            None => sets.push(other),
        }
    }
    sets.iter().flatten().map(|line| line.join(" ") + "\n").collect()
}

/// The lines of the core grammar or of one instruction set, as words.
type Set = Vec<Vec<String>>;

/// What Khronos adds to in later grammars. Each is a list, or a version.
const GROWING: [&str; 5] = ["capabilities=", "extensions=", "aliases=", "version=", "last="];

fn sets(text: &str) -> Vec<Set> {
    let mut sets = vec![Set::new()];
    for line in text.lines().filter(|line| !line.trim().is_empty() && !line.starts_with('#')) {
        sets.extend(line.starts_with("set ").then(Set::new));
        sets.last_mut()
            .into_iter()
            .for_each(|set| set.push(line.split_whitespace().map(Into::into).collect()));
    }
    sets
}

/// What tells a line from the others of its set, and the place of the name that it gives.
fn key(line: &[String]) -> (Vec<&str>, Option<usize>) {
    let (places, name): (&[usize], _) = match &line[0][..] {
        "op" => (&[0, 2], Some(1)),
        "enumerant" => (&[0, 1, 3], Some(2)),
        "grammar" => (&[0], None),
        _ => (&[0, 1], None),
    };
    (places.iter().filter_map(|&at| Some(&line.get(at)?[..])).collect(), name.filter(|&at| at < line.len()))
}

fn is_growing(word: &str) -> bool {
    GROWING.iter().any(|field| word.starts_with(field))
}

fn extend_set(known: &mut Set, other: Set) {
    // Grammars only grow, so the one that says more is the newer.
    let size = |set: &Set| -> usize {
        let said = set.iter().flatten().filter(|word| is_growing(word) || !word.contains('='));
        said.map(|word| word.split(',').count()).sum()
    };
    let is_newer = size(&other) > size(known);
    let places: HashMap<_, _> =
        known.iter().enumerate().map(|(at, line)| (key(line).0.join(" "), at)).collect();
    for line in other {
        match places.get(&key(&line).0.join(" ")) {
            Some(&at) if is_newer => known[at] = updated(&known[at], line),
            Some(_) => {}
            None => known.push(line),
        }
    }
}

/// The newer line, but with the known one's name, operands and traits.
fn updated(known: &[String], newer: Vec<String>) -> Vec<String> {
    let (Some(name), Some(_)) = (key(known).1, key(&newer).1) else { return newer };
    let is_operand = |word: &&String| word.contains(':');
    let mut line: Vec<String> = known.iter().filter(|word| !is_growing(word)).cloned().collect();
    let operands = line.iter().take_while(|word| !word.contains('=')).count();
    line.splice(
        operands..operands,
        newer.iter().filter(is_operand).skip(known.iter().filter(is_operand).count()).cloned(),
    );
    let listed = known.iter().chain(&newer).filter_map(|word| word.strip_prefix("aliases="));
    let mut aliases: Vec<&str> = Vec::new();
    for alias in listed.flat_map(|list| list.split(',')).chain([&newer[name][..]]) {
        aliases.extend((alias != known[name] && !aliases.contains(&alias)).then_some(alias));
    }
    line.extend((!aliases.is_empty()).then(|| format!("aliases={}", aliases.join(","))));
    line.extend(newer.iter().filter(|word| is_growing(word) && !word.starts_with("aliases=")).cloned());
    line
}

#[cfg(test)]
mod tests {
    use super::extend;

    const KNOWN: &str = "kind A value\nop OpOld 1 X:A traits=type capabilities=C\nset S\nop One 1\n";

    #[test]
    fn a_newer_grammar_adds_to_the_end_and_renames_nothing() {
        let newer = "kind B value\nkind A value\nop OpNew 1 Y:A Z:B? aliases=OpOld capabilities=C,D\nop OpTwo 2\nset R\n";
        assert_eq!(
            extend(KNOWN, newer),
            "kind A value\nop OpOld 1 X:A Z:B? traits=type aliases=OpNew capabilities=C,D\nkind B value\nop OpTwo 2\n\
             set S\nop One 1\nset R\n"
        );
    }

    #[test]
    fn an_older_grammar_changes_nothing() {
        assert_eq!([extend(KNOWN, "op OpOld 1 X:A\n"), extend(KNOWN, ""), extend(KNOWN, KNOWN)], [KNOWN; 3]);
    }
}
