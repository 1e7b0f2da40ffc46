//! A short example as words that can be edited. The scaffold makes a module of it.

use spirule_engine::Target;

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Sketch {
    /// The words before the colon: the target, the model, capabilities and flags.
    pub header: Vec<String>,
    pub lines: Vec<Line>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) struct Line {
    pub result: Option<String>,
    pub opcode: String,
    /// With the result type, and without the result.
    pub operands: Vec<String>,
}

pub(super) fn target_named(word: &str) -> Option<Target> {
    Target::ALL.iter().copied().find(|target| target.name() == word)
}

/// Splits at the separators that are outside quotes.
fn split(text: &str, is_separator: fn(char) -> bool) -> impl Iterator<Item = &str> {
    let mut is_quoted = false;
    let pieces = text.split(move |c| {
        is_quoted ^= c == '"';
        !is_quoted && is_separator(c)
    });
    pieces.filter(|piece| !piece.trim().is_empty())
}

/// A short example, as the scaffold reads it.
pub(super) fn text<'l>(header: &[String], lines: impl IntoIterator<Item = &'l Line>) -> String {
    let mut text = String::with_capacity(256);
    header.iter().for_each(|word| text.extend([word, " "]));
    text.pop();
    text.push(':');
    for line in lines {
        line.result.iter().for_each(|result| text.extend([" ", result, " ="]));
        [&line.opcode].into_iter().chain(&line.operands).for_each(|word| text.extend([" ", word]));
        text.push(';');
    }
    text
}

impl Line {
    pub fn parse_all(text: &str) -> Vec<Self> {
        let lines = split(text, |c| matches!(c, ';' | '\n'));
        lines
            .filter_map(|line| Self::of(split(line, char::is_whitespace).map(String::from).collect()))
            .collect()
    }

    fn of(mut words: Vec<String>) -> Option<Self> {
        let result = words.get(1).is_some_and(|word| word == "=").then(|| words.drain(..2).next()).flatten();
        let operands = words.split_off(1.min(words.len()));
        Some(Self { result, opcode: words.pop()?, operands })
    }
}

impl Sketch {
    pub fn parse(example: &str) -> Self {
        let (header, body) = spirule_rules::scaffold::split_header(example);
        Self { header: header.split_whitespace().map(String::from).collect(), lines: Line::parse_all(body) }
    }

    pub fn text(&self) -> String {
        text(&self.header, &self.lines)
    }

    /// The ids among the operands, each once, in the order of their first use.
    pub fn ids(&self) -> Vec<&str> {
        let mut ids = Vec::new();
        for word in self.lines.iter().flat_map(|line| &line.operands).filter(|word| word.starts_with('%')) {
            ids.extend((!ids.contains(&&word[..])).then_some(&word[..]));
        }
        ids
    }

    /// The words of the header that say how it is validated.
    pub fn flags(&self) -> impl Iterator<Item = &String> {
        self.header.iter().filter(|word| {
            word.starts_with("--")
                || word.contains('=') && !word.starts_with("word")
                || target_named(word).is_some()
        })
    }

    /// Whether it has this instruction, enumerant or word of the header, or with a `_` at its end, an id that starts so.
    pub fn has(&self, name: &str) -> bool {
        let names = |word: &String| {
            word.split('|').any(|it| it == name || name.ends_with('_') && it.starts_with(name))
        };
        self.header.iter().any(names)
            || self.lines.iter().any(|line| line.opcode == name || line.operands.iter().any(names))
    }

    /// Roughly how many words differ.
    pub fn differences(&self, other: &Self) -> usize {
        let [one, other] = [self, other].map(Self::text);
        one.split(' ').zip(other.split(' ')).filter(|(one, other)| one != other).count()
    }

    pub fn defines(&self, id: &str) -> bool {
        self.lines.iter().any(|line| line.result.as_deref() == Some(id))
    }

    pub fn edited(&self, edit: impl FnOnce(&mut Self)) -> Self {
        let mut sketch = self.clone();
        edit(&mut sketch);
        sketch
    }

    pub fn with_lines(&self, text: &str) -> Self {
        self.edited(|sketch| sketch.lines.extend(Line::parse_all(text)))
    }

    /// Puts `word` in the header, in place of those of its kind.
    pub fn with_header(&self, word: &str, is_same_kind: impl Fn(&str) -> bool) -> Self {
        self.edited(|sketch| {
            sketch.header.retain(|old| !is_same_kind(old));
            sketch.header.push(word.into());
        })
    }

    /// Replaces each operand for which `replace` has a new one.
    pub fn with_operands(&self, replace: impl Fn(&str) -> Option<String>) -> Self {
        self.edited(|sketch| {
            for word in sketch.lines.iter_mut().flat_map(|line| &mut line.operands) {
                replace(word).into_iter().for_each(|new| *word = new);
            }
        })
    }
}
