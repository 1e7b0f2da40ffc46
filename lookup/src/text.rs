//! The answers as text for a terminal.

use std::fmt::{Display, Formatter, Result};

use spirule_engine::Status;
use spirule_formats::inert_line;
use spirule_rules::Severity;

use crate::{
    Change, Changes, Coverage, Explanations, Impact, Kind, Mark, Piece, Results, Revision, RuleDetails,
    RuleSummary, Ruleset, Rulesets, Specs, Subject, Tally,
};

/// Writes one line, which scraped text and users' text cannot break out of.
macro_rules! line {
    ($f:expr, $($format:tt)*) => {
        writeln!($f, "{}", inert_line(format!($($format)*).trim_end()))
    };
}

/// How many of the names that a rule binds are listed.
const SHOWN_NAMES: usize = 12;

/// A word diff, marked as `git diff --word-diff` does.
fn marked(pieces: &[Piece]) -> String {
    let pieces = pieces.iter().map(|Piece { mark, text }| match mark {
        Mark::Kept => text.clone(),
        Mark::Removed => format!("[-{text}-]"),
        Mark::Added => format!("{{+{text}+}}"),
    });
    pieces.collect::<Vec<_>>().join(" ")
}

impl Display for RuleSummary {
    fn fmt(&self, f: &mut Formatter) -> Result {
        line!(
            f,
            "{} ({}; {} {}, {})",
            self.id,
            self.status.name(),
            self.document,
            self.edition,
            self.section
        )?;
        self.wording().or(self.url.as_deref()).map_or(Ok(()), |wording| line!(f, "    {wording}"))
    }
}

impl Display for Results {
    fn fmt(&self, f: &mut Formatter) -> Result {
        self.rules.iter().try_for_each(|rule| rule.fmt(f))?;
        match (self.total, self.offset + self.rules.len()) {
            (0, _) => writeln!(f, "no match"),
            (total, end) if end < total => {
                writeln!(f, "\n{} to {end} of {total}; go on with --offset {end}", self.offset + 1)
            }
            (total, _) => writeln!(f, "\n{total} in all"),
        }
    }
}

impl Display for RuleDetails {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let RuleSummary { id, document, edition, section, url, status, check, help, .. } = &self.summary;
        line!(f, "{id}: {document} {edition}, {section}")?;
        url.iter().try_for_each(|url| line!(f, "{url}"))?;
        writeln!(f)?;
        check.iter().try_for_each(|sentence| line!(f, "{sentence}"))?;
        help.iter().try_for_each(|help| line!(f, "help: {help}"))?;
        if check.is_some() || help.is_some() {
            writeln!(f)?;
        }
        for sentence in &self.context {
            line!(f, "{} {}", if sentence.rule.as_ref() == Some(id) { "  >" } else { "   " }, sentence.text)?;
        }
        if !self.context.is_empty() {
            writeln!(f)?;
        }
        line!(
            f,
            "status:   {}{}",
            status.name(),
            self.remark().map_or(String::new(), |why| format!(": {why}"))
        )?;
        if !self.severities.is_empty() {
            line!(f, "severity: {}", self.severity())?;
        }
        self.tolerated.iter().try_for_each(|habit| line!(f, "tolerated: {habit}"))?;
        if !self.binds.is_empty() {
            let more = self.binds.len().saturating_sub(SHOWN_NAMES);
            let rest = if more > 0 { format!(" and {more} more") } else { String::new() };
            line!(f, "binds:    {}{rest}", self.binds[..self.binds.len() - more].join(", "))?;
        }
        for check in &self.checks {
            if !check.amends.is_empty() {
                line!(f, "amends:   {}", check.amends.join(", "))?;
            }
            let english = Some(&*check.english).filter(|english| !self.has_said(english));
            for (number, text) in english.into_iter().chain(check.source.lines()).enumerate() {
                line!(f, "{:9} {text}", if number == 0 { "check:" } else { "" })?;
            }
        }
        self.amended_by
            .iter()
            .try_for_each(|check| line!(f, "amended:  by {}: {}", check.rule, check.english))?;
        if let Some(example) = &self.example {
            line!(f, "example:  --target-env {} {}", example.target_env, example.flags.join(" "))?;
            if example.twin.is_some() {
                line!(f, "          It is valid with the lines marked + in place of those marked -.")?;
            }
            for Piece { mark, text, .. } in &example.diff {
                line!(f, "          {} {text}", mark.sign())?;
            }
        }
        writeln!(f, "history:")?;
        for revision in &self.history {
            line!(f, "  {}: {}", revision.span(), revision.heading())?;
            if revision.shows_an_edit() {
                line!(f, "      {}", marked(&revision.diff))?;
            }
            revision.erratum.iter().try_for_each(|evidence| line!(f, "      erratum: {evidence}"))?;
        }
        Ok(())
    }
}

impl RuleDetails {
    /// How loudly a breach is reported by default.
    pub fn severity(&self) -> &'static str {
        match self.severities[..] {
            [] => "none",
            [Severity::Error] => "error",
            [Severity::Warning] => "warning",
            _ if !self.tolerated.is_empty() => "error, or a warning where it is tolerated",
            _ => "error or warning, by clause",
        }
    }
}

impl Revision {
    /// Without the specification's text, a sentence that was reworded often reads the same.
    pub fn shows_an_edit(&self) -> bool {
        self.change == Some(Kind::Reworded) && self.diff.iter().any(|piece| !matches!(piece.mark, Mark::Kept))
    }

    /// Its first and last edition.
    pub fn span(&self) -> String {
        match &self.editions[..] {
            [first, .., last] => format!("{first} to {last}"),
            editions => editions.concat(),
        }
    }

    pub fn heading(&self) -> String {
        let section = self.wording.as_ref().map_or("", |wording| &wording.section);
        match (self.change, self.effect) {
            (None, _) => "present".into(),
            (Some(Kind::Moved), _) => format!("moved to {section}"),
            (Some(kind), None) => kind.name().into(),
            (Some(kind), Some(effect)) => format!("{} ({})", kind.name(), effect.name()),
        }
    }
}

impl Display for Subject {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let erratum = if self.erratum.is_some() { " (by erratum)" } else { "" };
        write!(f, "{}{erratum}", self.rule.as_ref().unwrap_or(&self.section))
    }
}

impl Change {
    /// What was done, and in how many places.
    pub fn heading(&self) -> String {
        let kind = match (self.kind, &self.before, &self.after) {
            (Kind::Moved, Some(before), Some(after)) => {
                format!("moved from {} to {}", before.section, after.section)
            }
            (Kind::Introduced | Kind::Withdrawn, ..) if self.subjects[0].rule.is_some() => {
                format!("{} with its instruction or enumerant", self.kind.name())
            }
            (kind, ..) => kind.name().into(),
        };
        match &self.subjects[..] {
            [one] if self.kind != Kind::Moved => format!("{kind} in {}", one.section),
            [_] => kind,
            many if self.kind == Kind::Moved => format!("{kind}, {} rules", many.len()),
            many => format!("{kind} in {} places, such as {}", many.len(), many[0].section),
        }
    }
}

impl Display for Changes {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let rules = self.changes.iter().map(|change| (change.effect.name(), change));
        for (label, change) in rules.chain(self.descriptions.iter().map(|change| ("description", change))) {
            line!(f, "{label}: {}", change.heading())?;
            if !change.diff.is_empty() {
                line!(f, "    {}", marked(&change.diff))?;
            }
            if change.subjects.len() > 1 || change.subjects[0].rule.is_some() {
                line!(
                    f,
                    "    {}",
                    change.subjects.iter().map(Subject::to_string).collect::<Vec<_>>().join(", ")
                )?;
            }
            writeln!(f)?;
        }
        if !self.lapsed.is_empty() {
            writeln!(f, "lapsed: these rules have no check for their new wording")?;
            line!(f, "    {}", self.lapsed.join(", "))?;
            writeln!(f)?;
        }
        line!(f, "{}: {}", self.title(), self.tally())
    }
}

impl Display for Impact {
    fn fmt(&self, f: &mut Formatter) -> Result {
        for module in &self.modules {
            let verdict = match (module.valid_before, module.valid_after) {
                (true, false) => "becomes invalid",
                (false, true) => "becomes valid",
                (true, true) => "stays valid",
                (false, false) => "stays invalid",
            };
            line!(f, "{}: {verdict}", module.name)?;
            for (sign, diagnostics) in [('+', &module.introduced), ('-', &module.resolved)] {
                diagnostics.iter().try_for_each(|it| line!(f, "  {sign} {}: {}", it.rule, it.message))?;
            }
        }
        self.notes.iter().try_for_each(|note| line!(f, "note: {note}"))?;
        let flipped = self.modules.iter().filter(|module| module.valid_before != module.valid_after).count();
        let Self { document, from, to, checked, .. } = self;
        line!(f, "{flipped} of {checked} change verdict from {document} {from} to {to}")
    }
}

impl Display for Explanations {
    fn fmt(&self, f: &mut Formatter) -> Result {
        for explanation in &self.messages {
            line!(f, "> {}", explanation.message)?;
            if explanation.is_guess && !explanation.rules.is_empty() {
                writeln!(f, "The message names no rule. These are guesses, the likeliest first:")?;
            }
            explanation.rules.iter().try_for_each(|rule| rule.fmt(f))?;
            writeln!(f, "{}", if explanation.rules.is_empty() { "no match\n" } else { "" })?;
        }
        if self.omitted > 0 {
            writeln!(f, "and {} more messages", self.omitted)?;
        }
        if self.messages.is_empty() { writeln!(f, "no match") } else { Ok(()) }
    }
}

impl Display for Specs {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let width = self.documents.iter().map(|document| document.name.len()).max().unwrap_or(0);
        for document in &self.documents {
            let editions = document.editions.iter().map(|edition| {
                let default = if edition.name == document.default_edition { "*" } else { "" };
                format!("{}{default}{}", edition.name, if edition.reviewed { "" } else { " (unreviewed)" })
            });
            line!(f, "{:width$}  {}", document.name, editions.collect::<Vec<_>>().join(" "))?;
        }
        writeln!(f, "\n* is the default. Choose another with --spec DOCUMENT@EDITION.")
    }
}

impl Display for Rulesets {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let width = self.rulesets.iter().map(|set| set.name.len()).max().unwrap_or(0);
        for set in &self.rulesets {
            line!(f, "{:width$} {:4} rules  {}", set.name, set.rules.len(), set.about)?;
        }
        writeln!(
            f,
            "\n--allow, --warn and --deny take these names. `spirule rulesets NAME` lists one's rules."
        )
    }
}

impl Display for Ruleset {
    fn fmt(&self, f: &mut Formatter) -> Result {
        line!(f, "{}", self.about)?;
        writeln!(f, "It stands for {}these rules:", if self.only_hazards { "the hazards of " } else { "" })?;
        self.rules.iter().try_for_each(|id| line!(f, "  {id}"))
    }
}

impl Display for Coverage {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let mut rows: Vec<(String, &Tally)> = Vec::new();
        for document in self.documents.iter().filter(|document| document.tally.rules > 0) {
            rows.push((format!("{} {}", document.document, document.edition), &document.tally));
            rows.extend(document.sections.iter().map(|it| (format!("  {:.60}", it.section), &it.tally)));
        }
        rows.push(("total".into(), &self.tally));
        let width = rows.iter().map(|(name, _)| name.chars().count()).max().unwrap_or(0);
        let names: String = Status::ALL.iter().map(|status| format!("  {}", status.name())).collect();
        line!(f, "{:width$}  rules{names}", "")?;
        rows.iter().try_for_each(|(name, tally)| {
            let counts =
                tally.statuses.iter().map(|(status, count)| format!("  {count:0$}", status.name().len()));
            line!(f, "{name:width$}  {:5}{}", tally.rules, counts.collect::<String>())
        })
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_rules_help_follows_its_sentence() {
        let lookup = crate::Lookup::new(std::sync::Arc::default()).unwrap();
        let mut rule = lookup.rule("SPIRV-OpIAdd-01", None).unwrap();
        (rule.summary.check, rule.summary.help) = (Some("It is whole.".into()), Some("round it".into()));
        assert!(rule.to_string().contains("\n\nIt is whole.\nhelp: round it\n\n"));
    }
}
