//! Changes as Markdown, and as an Atom feed.

use std::fmt::Write;

use spirule_formats::{inert, xml_text};
use spirule_frontend::Error;

use super::{Changes, Effect, Mark};
use crate::{Issue, Lookup};

/// How many of the newest editions the feed tells of.
const FEED_ENTRIES: usize = 20;

/// Text that Markdown shows as it is.
fn literal(text: &str) -> String {
    inert(text)
        .chars()
        .flat_map(|c| "\\`*_[]<>~|&#!".contains(c).then_some('\\').into_iter().chain([c]))
        .collect()
}

impl Changes {
    pub fn markdown(&self) -> String {
        let mut out = format!("# {}\n", literal(&self.title()));
        let rules = self
            .changes
            .chunk_by(|one, next| one.effect == next.effect)
            .map(|group| (group[0].effect.name(), group));
        for (label, group) in
            rules.chain([("in descriptions", &self.descriptions[..])]).filter(|(_, group)| !group.is_empty())
        {
            let _ = write!(out, "\n## {} {label}\n\n", group.len());
            for change in group {
                let marked = change.diff.iter().map(|piece| match piece.mark {
                    Mark::Kept => literal(&piece.text),
                    Mark::Removed => format!("~~{}~~", literal(&piece.text)),
                    Mark::Added => format!("**{}**", literal(&piece.text)),
                });
                let subjects = change.subjects.iter().map(|subject| match &subject.url {
                    Some(url) => format!(
                        "[{}]({})",
                        literal(&subject.to_string()),
                        literal(url).replace(['(', ')', ' '], "")
                    ),
                    None => literal(&subject.to_string()),
                });
                let head =
                    format!("- {}: {}", literal(&change.heading()), marked.collect::<Vec<_>>().join(" "));
                let _ = writeln!(out, "{}\n  - {}", head.trim_end(), subjects.collect::<Vec<_>>().join(", "));
            }
        }
        out
    }

    /// A feed with this one entry.
    pub fn atom(&self) -> String {
        atom(&self.document, std::slice::from_ref(self))
    }

    pub fn title(&self) -> String {
        format!("{} from {} to {}", self.document, self.from, self.to)
    }

    /// How many changes have each effect.
    pub fn tally(&self) -> String {
        Effect::ALL
            .iter()
            .map(|&effect| format!("{} {}", self.count(effect), effect.name()))
            .collect::<Vec<_>>()
            .join(", ")
    }
}

impl Lookup {
    /// One entry for each of the newest editions, of one document or of all.
    pub fn feed(&self, document: Option<&str>) -> Result<String, Error> {
        let documents =
            document.map_or_else(|| Ok(self.documents()), |name| self.document(name).map(|one| vec![one]))?;
        let mut dated = Vec::new();
        for document in documents {
            let later = document.editions().enumerate().skip(1);
            dated.extend(
                later.filter_map(|(position, edition)| Some((edition.date()?, Issue { document, position }))),
            );
        }
        dated.sort_by_key(|(date, _)| std::cmp::Reverse(*date));
        let newest = dated.into_iter().take(FEED_ENTRIES);
        let all: Vec<_> =
            newest.map(|(_, to)| self.between([Issue { position: to.position - 1, ..to }, to])).collect();
        Ok(atom(document.unwrap_or("all documents"), &all))
    }
}

/// A feed of entries, the newest first.
fn atom(subject: &str, entries: &[Changes]) -> String {
    let updated = |changes: Option<&Changes>| {
        let date = changes.and_then(|changes| changes.date.as_deref()).unwrap_or("1970-01-01");
        format!("<updated>{}T00:00:00Z</updated>", xml_text(date))
    };
    let id = |name: &str| format!("<id>urn:spirule:changes:{}</id>", xml_text(&name.replace(' ', "-")));
    let mut lines = vec![
        r#"<?xml version="1.0" encoding="UTF-8"?>"#.into(),
        r#"<feed xmlns="http://www.w3.org/2005/Atom">"#.into(),
        format!("{}<title>Changes to {}</title>", id(subject), xml_text(subject)),
        format!("<author><name>spirule</name></author>{}", updated(entries.first())),
    ];
    for changes in entries {
        let html = format!("<pre>{}</pre>", xml_text(&changes.to_string()));
        lines.push(format!("<entry>{}<title>{}</title>", id(&changes.title()), xml_text(&changes.title())));
        lines.extend(changes.url.iter().map(|url| format!(r#"<link href="{}"/>"#, xml_text(url))));
        lines.push(format!("{}<summary>{}</summary>", updated(Some(changes)), changes.tally()));
        lines.push(format!(r#"<content type="html">{}</content></entry>"#, xml_text(&html)));
    }
    lines.join("\n") + "\n</feed>\n"
}
