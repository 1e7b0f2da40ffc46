//! Changes as Markdown, and as an Atom feed.

use std::fmt::Write;

use spirule_formats::{inert, xml_text};
use spirule_frontend::Error;

use super::dates::published;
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
        if !self.lapsed.is_empty() {
            let _ =
                write!(out, "\n## {} lapsed\n\n{}\n", self.lapsed.len(), literal(&self.lapsed.join(", ")));
        }
        out
    }

    /// A feed with this one entry.
    pub fn atom(&self) -> String {
        atom(&self.document, std::slice::from_ref(self))
    }

    pub fn title(&self) -> String {
        let Self { document, from, to, .. } = self;
        if self.is_new() { format!("{document} {to}") } else { format!("{document} from {from} to {to}") }
    }

    /// How many changes have each effect.
    pub fn tally(&self) -> String {
        if self.is_new() {
            return "a new document".into();
        }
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
        Ok(atom(document.unwrap_or("all documents"), &self.latest(document, FEED_ENTRIES)?))
    }

    /// What each of the newest editions changed, the newest first.
    pub fn latest(&self, document: Option<&str>, count: usize) -> Result<Vec<Changes>, Error> {
        let documents =
            document.map_or_else(|| Ok(self.documents()), |name| self.document(name).map(|one| vec![one]))?;
        let (mut dated, is_of_one) = (Vec::new(), document.is_some());
        for document in documents {
            // A document's first edition is news only beside other documents.
            let editions = document.editions().enumerate().skip(usize::from(is_of_one));
            dated.extend(
                editions.filter_map(|(position, it)| Some((published(it)?, Issue { document, position }))),
            );
        }
        dated.sort_by(|a, b| b.0.cmp(&a.0));
        Ok(dated.into_iter().take(count).map(|(_, to)| self.up_to(to.position.checked_sub(1), to)).collect())
    }
}

/// A feed of entries, the newest first.
pub(super) fn atom(subject: &str, entries: &[Changes]) -> String {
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
