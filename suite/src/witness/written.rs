//! The sketches that are written by hand: `seeds.txt`, `pairs.txt` and `amendments.txt`.

use super::sketch::Sketch;

pub(super) struct Written {
    seeds: Entries,
    pairs: Entries,
    amendments: Entries,
}

/// A file's lines: `NAMES = sketch` and `NAME: why there is none`.
struct Entries {
    sketches: Vec<(String, String)>,
    reasons: Vec<(&'static str, &'static str)>,
}

/// A `*` in the pattern stands for any text.
fn fits(pattern: &str, name: &str) -> bool {
    match pattern.split_once('*') {
        Some((start, end)) => name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)),
        None => pattern == name,
    }
}

impl Entries {
    fn parse(file: &'static str) -> Self {
        let joined = file.replace("\n  ", "; ");
        let lines =
            joined.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.split_once(" = "));
        let sketches =
            lines.flat_map(|(names, text)| names.split(' ').map(move |name| (name.into(), text.into())));
        let reasons = file.lines().filter_map(|line| line.split_once(": ")).filter(|it| !it.0.contains(' '));
        Self { sketches: sketches.collect(), reasons: reasons.collect() }
    }

    fn of<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a str> {
        self.sketches.iter().filter(move |it| fits(&it.0, name)).map(|it| &it.1[..])
    }

    fn reason(&self, name: &str) -> Option<&'static str> {
        self.reasons.iter().find(|it| fits(it.0, name)).map(|it| it.1)
    }
}

impl Written {
    pub fn new() -> Self {
        Self {
            seeds: Entries::parse(include_str!("seeds.txt")),
            pairs: Entries::parse(include_str!("pairs.txt")),
            amendments: Entries::parse(include_str!("amendments.txt")),
        }
    }

    /// A valid sketch of this instruction, or for this document.
    pub fn seed(&self, name: &str) -> Option<&str> {
        self.seeds.of(name).next()
    }

    /// Each breaking sketch, with its twin.
    pub fn pairs(&self, rule: &str) -> Vec<[Sketch; 2]> {
        let instruction = rule.split('-').find(|it| it.starts_with("Op")).unwrap_or_default();
        let side = |text: &str, side: usize| {
            let pieces = text.split(['{', '}']).enumerate();
            let chosen =
                pieces.filter_map(|(at, it)| if at % 2 == 0 { Some(it) } else { it.split('/').nth(side) });
            Sketch::parse(&chosen.collect::<String>().replace(" OP ", &format!(" {instruction} ")))
        };
        self.pairs.of(rule).map(|text| [side(text, 0), side(text, 1)]).collect()
    }

    /// Why no pair can be written for the rule, where that is recorded.
    pub fn why_no_pair(&self, rule: &str) -> Option<&'static str> {
        self.pairs.reason(rule)
    }

    /// Sketches that need one of the rule's amendments.
    pub fn amended(&self, rule: &str) -> Vec<Sketch> {
        self.amendments.of(rule).map(Sketch::parse).collect()
    }

    /// Why no module needs the rule's amendment, where that is recorded.
    pub fn why_not_needed(&self, rule: &str) -> Option<&'static str> {
        self.amendments.reason(rule)
    }
}
