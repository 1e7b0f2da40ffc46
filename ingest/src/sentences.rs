//! Splits blocks into sentences, and reads each list with the sentence that leads into it.

use crate::markup::{Block, Cell};
use crate::regex;

/// A sentence where it stands.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Reading {
    /// The sentences that lead into the lists that hold it, outermost first.
    pub leads: Vec<String>,
    pub text: String,
    pub anchor: Option<String>,
    pub starts_paragraph: bool,
    /// It is the first sentence of a bullet, and so completes its lead-in.
    pub is_bullet: bool,
    /// Its bullets say what it has to say.
    pub is_lead: bool,
    pub is_note: bool,
}

impl Reading {
    fn new(text: String) -> Self {
        Self { text, ..Self::default() }
    }

    /// The sentence after its lead-ins.
    pub fn full_text(&self) -> String {
        self.leads.iter().chain([&self.text]).map(String::as_str).collect::<Vec<_>>().join(" • ")
    }

    fn leads_into_list(&self) -> bool {
        !self.text.ends_with('.') || regex!(r"\b(following|as follows)\b").is_match(&self.text)
    }
}

pub(crate) fn read(blocks: &[Block]) -> Vec<Reading> {
    let mut readings = Vec::new();
    let mut after_paragraph = false;
    for block in blocks {
        match block {
            Block::Paragraph { text, anchor } => {
                let first = readings.len();
                paragraph(text, &mut readings);
                readings[first..].iter_mut().for_each(|reading| reading.anchor.clone_from(anchor));
                if let Some(reading) = readings.get_mut(first) {
                    reading.starts_paragraph = true;
                }
            }
            Block::List(items) => {
                list(items.iter().map(|item| read(item)).collect(), after_paragraph, &mut readings)
            }
            Block::Table(rows) => readings.extend(rows.iter().flat_map(|cells| row(cells))),
            Block::Code(code) => match readings.last_mut() {
                Some(lead) if after_paragraph && lead.text.ends_with(':') && code.lines().count() <= 3 => {
                    lead.text = format!("{} {}", lead.text, code.trim().replace('\n', "; "));
                }
                // Some extensions set their prose as a listing.
                _ if regex!(r"\bmust\b").is_match(code) => {
                    for text in code.split("\n\n") {
                        paragraph(&text.trim().replace('\n', " "), &mut readings);
                    }
                }
                _ => {}
            },
            Block::Note(blocks) => {
                readings.extend(read(blocks).into_iter().map(|reading| Reading { is_note: true, ..reading }));
            }
            Block::Heading { .. } => {}
        }
        after_paragraph = matches!(block, Block::Paragraph { .. });
    }
    readings
}

/// Table cells set their lists as lines, with or without a dash.
fn paragraph(text: &str, readings: &mut Vec<Reading>) {
    let mut lines = text.lines().peekable();
    while let Some(&line) = lines.peek() {
        let dashed = undash(line).is_some();
        let announced = readings
            .last()
            .is_some_and(|last| last.text.ends_with(':') || regex!(r"following \w+\.$").is_match(&last.text));
        let mut items: Vec<Vec<Reading>> = Vec::new();
        if dashed {
            while let Some(item) = lines.peek().and_then(|line| undash(line)) {
                lines.next();
                let mut item = item.to_string();
                while let Some(more) = lines.next_if(|next| undash(next).is_none() && runs_on(&item, next)) {
                    item = format!("{item} {more}");
                }
                items.push(split(&item));
            }
        } else if announced && line.as_ptr() != text.as_ptr() {
            items.extend(std::iter::from_fn(|| lines.next_if(|line| undash(line).is_none())).map(split));
        } else {
            let mut run = lines.next().unwrap_or(line).to_string();
            while let Some(more) = lines.next_if(|next| undash(next).is_none() && runs_on(&run, next)) {
                run = format!("{run} {more}");
            }
            readings.extend(split(&run));
            continue;
        }
        list(items, true, readings);
    }
}

fn undash(line: &str) -> Option<&str> {
    line.strip_prefix("- ").or_else(|| line.strip_prefix("* ")).or_else(|| line.strip_prefix("• "))
}

/// Whether a line was broken in mid-sentence.
fn runs_on(line: &str, next: &str) -> bool {
    let dangles = regex!(r"(,|\b(and|or|of|the|an|to|be|is|with|in))$").is_match(line);
    dangles
        || !line.ends_with(['.', ':'])
            && regex!(r"^(and|or|of|the|to|be|is|must|with|in|if|for)\b").is_match(next)
}

/// Phrases that complete their lead-in join it. Items that are statements stand alone, and are read with it.
fn list(mut items: Vec<Vec<Reading>>, may_follow: bool, readings: &mut Vec<Reading>) {
    items.retain(|item| !item.is_empty());
    let lead = readings.last_mut().filter(|last| may_follow && last.leads_into_list() && !items.is_empty());
    let Some(lead) = lead else {
        return readings.extend(items.into_iter().flatten());
    };
    let statements = items.iter().filter(|item| is_statement(&item[0].text)).count();
    let binds = |item: &Vec<Reading>| item[0].is_lead || has_modal(&item[0].text);
    let mut rest = Vec::new();
    if statements * 2 <= items.len() && !items.iter().any(binds) {
        let phrases: Vec<&str> =
            items.iter().map(|item| item[0].text.trim_end_matches([',', ';', '.'])).collect();
        let end = if lead.text.ends_with([':', '.', ',']) { "" } else { ":" };
        lead.text = format!("{}{end} {}.", lead.text, phrases.join("; "));
        rest.extend(items.into_iter().flat_map(|item| item.into_iter().skip(1)));
    } else {
        lead.is_lead = true;
        for mut item in items {
            item[0].is_bullet = true;
            for mut reading in item {
                reading.leads.splice(0..0, lead.leads.iter().chain([&lead.text]).cloned());
                rest.push(reading);
            }
        }
    }
    readings.extend(rest);
}

fn has_modal(text: &str) -> bool {
    regex!(r"\b([Mm]ust|shall|cannot|can only|may only|invalid|[Oo]nly valid|is undefined)\b").is_match(text)
}

fn is_statement(text: &str) -> bool {
    let clause = regex!(r"\b(that|which|whose|where|when)\b|\(").split(text).next().unwrap_or(text);
    let has_verb = regex!(r"\b(is|are|has|have|can|may|will|does|do|should|always|[a-z]+[^s]s (a|an|the))\b");
    !text.starts_with(char::is_lowercase) && text.ends_with('.') && has_verb.is_match(clause)
}

/// A row of a plain table reads as one sentence. What else its cells say follows it.
fn row(cells: &[Cell]) -> Vec<Reading> {
    let (mut heads, mut rest) = (Vec::new(), Vec::new());
    for cell in cells {
        let mut readings = read(&cell.blocks).into_iter();
        heads.extend(readings.next().map(|first| first.text));
        rest.extend(readings);
    }
    let Some(name) = heads.first().cloned() else { return rest };
    rest.iter_mut().for_each(|reading| reading.leads.insert(0, name.clone()));
    let first = Reading { starts_paragraph: true, ..Reading::new(heads.join(" | ")) };
    [first].into_iter().chain(rest).collect()
}

/// Splits running text at full stops, but not inside brackets or after an abbreviation or a section number.
fn split(text: &str) -> Vec<Reading> {
    // Some cells lose the space after a full stop.
    let text = regex!(r"( [a-z]+| Type)\.([A-Z][a-z]+ )").replace_all(text, "$1. $2");
    let balanced = text.matches('(').count() == text.matches(')').count();
    let (mut sentences, mut words, mut depth) = (Vec::new(), Vec::<&str>::new(), 0usize);
    let mut tokens = text.split_whitespace().peekable();
    while let Some(word) = tokens.next() {
        if balanced {
            depth = (depth + word.matches('(').count()).saturating_sub(word.matches(')').count());
        }
        let next = tokens.peek().copied();
        let ends = depth == 0 && ends_sentence(words.last().copied(), word, next.unwrap_or(""));
        words.push(word);
        if ends || next.is_none() {
            let sentence = words.join(" ").replace(" .", ".").replace(" ,", ",").replace(",...", ", ...");
            if sentence.contains(char::is_alphanumeric) {
                sentences.push(Reading::new(sentence));
            }
            words.clear();
        }
    }
    sentences
}

fn opens_sentence(word: &str) -> bool {
    ["The", "This", "It", "If", "A", "An", "Add", "Each", "For", "In"].contains(&word)
}

fn ends_sentence(previous: Option<&str>, word: &str, next: &str) -> bool {
    let bare = word.trim_end_matches([')', '"', '\'']);
    let Some(stem) = bare.strip_suffix('.') else { return false };
    let stem = stem.trim_start_matches(['(', '"']).to_ascii_lowercase();
    let is_number = regex!(r"^\d[\d.x]*$").is_match(&stem);
    match &stem[..] {
        "e.g" | "i.e" | "vs" | "cf" | "e.x" => false,
        _ if stem.ends_with("..") => opens_sentence(next),
        _ if is_number && previous.is_none_or(|word| word.eq_ignore_ascii_case("section")) => {
            previous.is_some() && opens_sentence(next)
        }
        _ if stem == "etc" || bare.len() < word.len() => {
            next.starts_with(|c: char| c.is_uppercase() || c == '(')
        }
        _ => true,
    }
}
