//! Read-only handles to a rulebook's documents, rules and checks. All are `Copy`.

use spirule_catalog::EditionSet;

use super::layers::Rulebook;
use super::rows::{
    ALLOW, BlockRow, COVERED, DocumentRow, EditionRow, GUARD, NONE, RuleRow, Span, UnitRow, WordingRow,
    native_number,
};
use crate::language::block::{Body, Evidence, Statement, parse_body, split_clause, words};
use crate::language::english::Phraser;
use crate::language::site::Site;
use crate::language::sites::Sites;
use crate::words::{either, listed};
use crate::{Bucket, Grade, Origin, Status};

/// How many instructions or rules a printed check names.
const NAMED_SITES: usize = 3;

/// How many rules in a row may point to the next.
const LONGEST_COVER: usize = 4;

macro_rules! views {
    ($($(#[$doc:meta])* $name:ident($row:ty) in $table:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub struct $name<'b> {
            book: &'b Rulebook,
            pub(crate) index: usize,
        }

        impl<'b> $name<'b> {
            pub(crate) fn at(book: &'b Rulebook, index: usize) -> Self {
                Self { book, index }
            }

            fn row(self) -> &'b $row {
                &self.book.tables().$table[self.index]
            }

            fn text(self, span: Span) -> &'b str {
                self.book.tables().text(span)
            }
        }
    )*};
}

views! {
    /// A Khronos text, or the pseudo-documents `spirv-val`, `spirule` and `project`.
    Document(DocumentRow) in documents;
    /// One published revision of a document.
    Edition(EditionRow) in editions;
    /// A sentence that binds modules, followed across editions.
    Rule(RuleRow) in rules;
    /// A rule as it stands in some editions.
    Wording(WordingRow) in wordings;
    /// The statements that enforce a rule in some editions, or by which it amends others.
    Check(UnitRow) in units;
    /// A habit of compilers that breaks some rules, and is only warned of by default.
    Tolerance(BlockRow) in blocks;
}

impl Rulebook {
    /// By name.
    pub fn documents(&self) -> impl ExactSizeIterator<Item = Document<'_>> {
        self.tables().documents_by_name.whole().iter().map(|&at| Document::at(self, at as usize))
    }

    pub fn document(&self, name: &str) -> Option<Document<'_>> {
        Some(Document::at(self, self.tables().document_named(name)?))
    }

    /// By id.
    pub fn rules(&self) -> impl ExactSizeIterator<Item = Rule<'_>> {
        self.tables().rules_by_id.whole().iter().map(|&at| Rule::at(self, at as usize))
    }

    /// Finds a rule by its id or an earlier one.
    pub fn rule(&self, id: &str) -> Option<Rule<'_>> {
        Some(Rule::at(self, self.tables().rule_named(id)?))
    }

    pub fn tolerances(&self) -> impl Iterator<Item = Tolerance<'_>> {
        let blocks = (0..self.tables().blocks.len()).map(|at| Tolerance::at(self, at));
        blocks.filter(|block| block.text(block.row().header).starts_with("tolerate"))
    }

    /// Each amendment, with each clause that it can excuse.
    pub fn amendments(&self) -> Vec<(Check<'_>, Clause<'_>)> {
        let (tables, mut found) = (self.tables(), Vec::new());
        for bucket in tables.buckets.iter() {
            for check in &tables.checks[bucket.checks.range()] {
                let steps = &tables.steps[check.steps.range()];
                let rows = tables.amendments[check.amendments.range()].iter();
                for row in rows.filter(|it| it.effect == ALLOW && it.unit != NONE) {
                    let excused =
                        steps.iter().filter(|it| it.grade != GUARD && [0, it.clause].contains(&row.clause));
                    found.extend(excused.map(|step| {
                        let clause = self.clause(
                            check.unit,
                            check.number_of(step),
                            Bucket::of_key(bucket.key),
                            step.grade,
                        );
                        (Check::at(self, row.unit as usize), clause)
                    }));
                }
            }
        }
        found
    }

    /// Each compiled clause, once for each bucket that it is in.
    pub fn clauses(&self) -> impl Iterator<Item = Clause<'_>> {
        let tables = self.tables();
        let compiled = tables.buckets.iter().flat_map(move |bucket| {
            tables.checks[bucket.checks.range()].iter().flat_map(move |check| {
                let clauses = tables.steps[check.steps.range()].iter().filter(|step| step.grade != GUARD);
                clauses.map(move |step| {
                    (check.unit, check.number_of(step), Bucket::of_key(bucket.key), step.grade)
                })
            })
        });
        let native =
            tables.natives.iter().map(|it| (it.unit, native_number(it.english), Bucket::Module, it.grade));
        compiled.chain(native).map(|(unit, number, bucket, grade)| self.clause(unit, number, bucket, grade))
    }

    fn clause(&self, unit: u32, number: u32, bucket: Bucket, grade: u32) -> Clause<'_> {
        Clause { check: Check::at(self, unit as usize), number, bucket, grade: Grade::ALL[grade as usize] }
    }
}

/// One clause of a check, in one bucket. That of a native clause is the module's.
#[derive(Clone, Copy)]
pub struct Clause<'b> {
    pub check: Check<'b>,
    /// Tells it from the check's other clauses.
    pub number: u32,
    pub bucket: Bucket,
    /// With the `grade` blocks applied.
    pub grade: Grade,
}

impl<'b> Clause<'b> {
    pub fn is_native(self) -> bool {
        self.number >> 31 == 1
    }

    /// The instruction or enumerant that it runs on.
    pub fn site(self) -> Option<&'b str> {
        self.bucket.name(self.check.book.grammar())
    }
}

impl PartialEq for Check<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.index == other.index
    }
}

impl<'b> Document<'b> {
    pub fn name(self) -> &'b str {
        self.text(self.row().name)
    }

    pub fn origin(self) -> Origin {
        Origin::ALL[self.row().origin as usize]
    }

    /// The reviewed ones, oldest first, then any from the user's own ingest. An `EditionSet` counts in this order.
    pub fn editions(self) -> impl ExactSizeIterator<Item = Edition<'b>> + DoubleEndedIterator {
        self.row().editions.range().map(move |at| Edition::at(self.book, at))
    }

    /// # Panics
    /// If the document has no edition at this position.
    pub fn edition(self, position: usize) -> Edition<'b> {
        assert!(position < self.row().editions.range().len());
        Edition::at(self.book, self.row().editions.start as usize + position)
    }

    /// The position of the newest edition that this release has reviewed.
    pub fn default_edition(self) -> usize {
        self.row().default_edition as usize
    }
}

impl<'b> Edition<'b> {
    pub fn name(self) -> &'b str {
        self.text(self.row().name)
    }

    /// `YYYY-MM-DD`.
    pub fn date(self) -> Option<&'b str> {
        filled(self.text(self.row().date))
    }

    pub fn url(self) -> Option<&'b str> {
        filled(self.text(self.row().url))
    }

    pub fn is_reviewed(self) -> bool {
        self.row().is_reviewed == 1
    }

    /// How many of its rules are new or reworded since this release.
    pub fn awaiting_review(self) -> usize {
        self.row().awaiting_review as usize
    }
}

impl<'b> Rule<'b> {
    pub fn id(self) -> &'b str {
        self.text(self.row().id)
    }

    pub fn document(self) -> Document<'b> {
        Document::at(self.book, self.row().document as usize)
    }

    pub fn wordings(self) -> impl DoubleEndedIterator<Item = Wording<'b>> {
        self.row().wordings.range().map(move |at| Wording::at(self.book, at))
    }

    /// How it stands in the edition at this position, if that has it.
    pub fn wording(self, edition: usize) -> Option<Wording<'b>> {
        self.wordings().find(|wording| wording.editions().contains(edition))
    }

    pub fn checks(self) -> impl Iterator<Item = Check<'b>> {
        self.book.tables().units_of(self.index).map(move |at| Check::at(self.book, at))
    }

    /// The rule in our own English, as it stands in the edition at this position.
    pub fn english(self, edition: usize) -> Option<String> {
        // A rule that only points to another reads as that one does.
        let covering = |&(rule, edition): &(Self, usize)| {
            let other = rule.wording(edition)?.covered_by()?;
            let newest = (0..other.document().editions().len()).rev();
            let mut editions = std::iter::once(other.document().default_edition()).chain(newest);
            Some((other, editions.find(|&at| other.wording(at).is_some())?))
        };
        let mut chain = std::iter::successors(Some((self, edition)), covering).take(LONGEST_COVER);
        chain.find_map(|(rule, edition)| rule.own_english(edition))
    }

    /// A written sentence stands for the whole rule, but for the amendments that have their own.
    fn own_english(self, edition: usize) -> Option<String> {
        let says = self.wording(edition)?.says();
        let checks = self.checks().filter(|check| check.editions().contains(edition));
        let unsaid =
            checks.filter(|check| says.is_none() || check.amends().next().and(check.says()).is_some());
        let mut sentences: Vec<String> = says.map(str::to_owned).into_iter().collect();
        for sentence in unsaid.map(Check::english).filter(|it| !it.is_empty()) {
            sentences.extend((!sentences.contains(&sentence)).then_some(sentence));
        }
        (!sentences.is_empty()).then(|| sentences.join(" "))
    }

    /// The amendments that other rules make to it.
    pub fn amended_by(self) -> impl Iterator<Item = Check<'b>> {
        let all = (0..self.book.tables().units.len()).map(move |at| Check::at(self.book, at));
        all.filter(move |check| {
            check.amends().any(|pattern| crate::language::glob(split_clause(pattern).0, self.id()))
        })
    }
}

impl<'b> Wording<'b> {
    pub fn editions(self) -> EditionSet {
        self.row().editions.set()
    }

    pub fn fingerprint(self) -> &'b str {
        self.text(self.row().fingerprint)
    }

    pub fn section(self) -> &'b str {
        self.text(self.row().section)
    }

    /// The link to it in one of its editions.
    pub fn url(self, edition: Edition) -> Option<String> {
        match self.text(self.row().anchor) {
            "" => edition.url().map(str::to_owned),
            url if url.contains("://") => Some(url.into()),
            anchor => Some(format!("{}#{anchor}", edition.url()?)),
        }
    }

    pub fn status(self) -> Status {
        Status::ALL[self.row().status as usize]
    }

    /// The reason for its status, an erratum's evidence, or what a rule with no sentence is about.
    pub fn remark(self) -> Option<&'b str> {
        filled(self.text(self.row().remark))
    }

    /// Our own sentence for it, if one is written.
    pub fn says(self) -> Option<&'b str> {
        filled(self.text(self.row().says))
    }

    /// What to change in a module that breaks it.
    pub fn help(self) -> Option<&'b str> {
        filled(self.text(self.row().help))
    }

    /// The rule under which a breach of this one is reported.
    pub fn covered_by(self) -> Option<Rule<'b>> {
        self.book.rule(self.remark()?.strip_prefix(COVERED)?.strip_suffix('.')?)
    }

    /// Whether the text of these editions is in error, and the check corrects it.
    pub fn is_erratum(self) -> bool {
        self.row().erratum != NONE
    }
}

impl<'b> Check<'b> {
    pub fn rule(self) -> Rule<'b> {
        Rule::at(self.book, self.row().rule as usize)
    }

    pub fn editions(self) -> EditionSet {
        self.row().editions.set()
    }

    /// The ids that it amends, in which `*` matches any text. A plain check has none.
    pub fn amends(self) -> impl Iterator<Item = &'b str> {
        words(self.text(self.row().amends)).into_iter()
    }

    /// The rules that [`Self::amends`] stands for.
    pub fn amended(self) -> impl Iterator<Item = Rule<'b>> {
        let patterns: Vec<&str> = self.amends().map(|id| split_clause(id).0).collect();
        self.book.rules().filter(move |rule| patterns.iter().any(|it| crate::language::glob(it, rule.id())))
    }

    /// Tells it from the rulebook's other checks.
    pub fn number(self) -> usize {
        self.index
    }

    /// Its statements in the rule language, without its examples.
    pub fn source(self) -> String {
        crate::language::block::statements(self.text(self.row().source))
    }

    /// Its statements as syntax trees, under each trigger.
    pub fn syntax(self) -> serde_json::Value {
        let checks = self.body().checks.into_iter().map(|check| {
            let implied = if check.is_native() { "module" } else { self.implied_trigger() };
            let on = words(check.trigger.as_deref().unwrap_or(implied)).join(" ");
            let statements: Vec<_> = check.statements.into_iter().map(|(_, statement)| statement).collect();
            serde_json::json!({"on": on, "statements": statements})
        });
        checks.collect()
    }

    /// Short modules that break it, for the scaffold.
    pub fn examples(self) -> Vec<String> {
        self.body().examples.into_iter().map(|(_, example)| example).collect()
    }

    /// The names under which Rust code reports its native clauses.
    pub fn natives(self) -> Vec<String> {
        let statements = self.body().checks.into_iter().flat_map(|check| check.statements);
        statements
            .filter_map(
                |(_, statement)| {
                    if let Statement::Native { name, .. } = statement { Some(name) } else { None }
                },
            )
            .collect()
    }

    /// Our own sentence for it if one is written, or else its statements printed as English.
    pub fn english(self) -> String {
        self.says().map_or_else(|| self.printed(), str::to_owned)
    }

    /// Our own sentence for it, if one is written.
    pub fn says(self) -> Option<&'b str> {
        filled(self.text(self.row().says))
    }

    fn printed(self) -> String {
        let (scope, amended) = (self.book.scope(), self.amended_sites());
        let sentences = self.body().checks.into_iter().filter_map(|check| {
            let own = || scope.sites(&check, self.implied_trigger()).ok();
            let sites = if amended.is_empty() { own()? } else { Sites::new(amended.clone()) };
            let mut names: Vec<String> = sites.iter().map(|it| it.subject().into()).collect();
            names.sort();
            names.dedup();
            // A check reads the same at each site, but for the name, and for those where it has nothing to say.
            sites.iter().find_map(|site| {
                let mut site = site.unguarded();
                if names.len() > 1 {
                    site.label =
                        if names.len() <= NAMED_SITES { either(&names) } else { "the instruction".into() };
                    site.enumerant = site.enumerant.map(|_| either(&names));
                }
                let steps = scope.steps(&check, &site, &sites).ok()?;
                Some(Phraser::new(self.book.grammar()).at(&site).check(&steps)).filter(|it| !it.is_empty())
            })
        });
        let mut sentences: Vec<String> = sentences.collect();
        sentences.dedup();
        let ids: Vec<String> = self.amends().map(|id| split_clause(id).0.into()).collect();
        let amended = if ids.len() > NAMED_SITES {
            format!("{} rules such as {}", ids.len(), ids[0])
        } else {
            listed(&ids, "and")
        };
        let opening = if ids.is_empty() { String::new() } else { format!("As an exception to {amended}, ") };
        opening + &sentences.join(" ")
    }

    /// Where the checks that it amends run.
    fn amended_sites(self) -> Vec<Site> {
        let patterns: Vec<&str> = self.amends().map(|id| split_clause(id).0).collect();
        let rules = self.book.rules().take_while(|_| !patterns.is_empty());
        let rules =
            rules.filter(|rule| patterns.iter().any(|pattern| crate::language::glob(pattern, rule.id())));
        let sites = |check: Check| -> Vec<Site> {
            let all = check
                .body()
                .checks
                .into_iter()
                .filter_map(|one| self.book.scope().sites(&one, check.implied_trigger()).ok());
            all.flat_map(|sites| Vec::from_iter(sites.iter().map(Site::unguarded))).collect()
        };
        rules.flat_map(Rule::checks).flat_map(sites).collect()
    }

    pub(crate) fn scope(self) -> crate::language::check::Scope<'b> {
        self.book.scope()
    }

    pub(crate) fn implied_trigger(self) -> &'b str {
        self.text(self.row().implied_trigger)
    }

    pub(crate) fn body(self) -> Body {
        parse_body(self.text(self.row().source), 1).unwrap_or_default()
    }
}

impl<'b> Tolerance<'b> {
    /// The rules and clauses, as the block names them.
    pub fn ids(self) -> impl Iterator<Item = &'b str> {
        words(self.text(self.row().header)).into_iter().skip(1)
    }

    /// Whether it tolerates some breach of this rule.
    pub fn covers(self, rule: &str) -> bool {
        self.ids().any(|id| crate::language::glob(split_clause(id).0, rule))
    }

    /// What the compilers do.
    pub fn about(self) -> String {
        self.body().about.unwrap_or_default()
    }

    pub fn evidence(self) -> Vec<Evidence> {
        self.body().evidence
    }

    /// Short modules with the habit, for the scaffold.
    pub fn examples(self) -> Vec<String> {
        self.body().examples.into_iter().map(|(_, example)| example).collect()
    }

    fn body(self) -> Body {
        parse_body(self.text(self.row().source), 1).unwrap_or_default()
    }
}

fn filled(text: &str) -> Option<&str> {
    (!text.is_empty()).then_some(text)
}
