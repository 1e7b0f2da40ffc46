//! A rulebook under one selection: its editions and its severities.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex, OnceLock};

use spirule_spirv::KindId;

use super::borrowed::borrowed_extensions;
use super::overrides::Overrides;
use crate::context::Printed;
use crate::language::check::Step;
use crate::language::site::Site;
use crate::rulebook::HOUSE;
use crate::rulebook::rows::Editions;
use crate::{
    Check, Context, Document, Grade, Origin, Rulebook, Selection, SelectionError, Severity, Strictness,
};

pub(crate) struct Book {
    pub rulebook: Rulebook,
    /// The selected edition of each document.
    pub editions: Vec<usize>,
    pub printed: Printed,
    /// [`Book::selected`] of a module that enables no extension.
    binding: Vec<u64>,
    /// The places of the core spec and of the client's documents, which every report lists.
    pub(super) always_listed: Vec<usize>,
    /// The document of the house rules.
    house: Option<u32>,
    capability: Option<KindId>,
    strictness: Strictness,
    overrides: Overrides,
    extension_names: OnceLock<BTreeSet<String>>,
    typed: Mutex<HashMap<usize, Arc<TypedCheck>>>,
}

/// A check as it was typed for one site, for the naive evaluator.
pub(super) struct TypedCheck {
    pub site: Site,
    pub steps: Vec<Step>,
    pub english: OnceLock<String>,
}

impl Book {
    pub(super) fn new(rulebook: Rulebook, selection: &Selection) -> Result<Self, SelectionError> {
        let client = selection.target.unwrap_or_default().client();
        let tables = rulebook.tables();
        let documents = || (0..tables.documents.len()).map(|at| Document::at(&rulebook, at));
        let as_of = |document: Document| {
            let date = selection.as_of.as_deref()?;
            let dated = document
                .editions()
                .enumerate()
                .filter(|(_, edition)| edition.date().is_some_and(|its| its <= date));
            Some(dated.max_by_key(|(_, edition)| edition.date()).map_or(0, |(at, _)| at))
        };
        let mut book = Self {
            editions: documents()
                .map(|document| as_of(document).unwrap_or(document.default_edition()))
                .collect(),
            printed: Printed::default(),
            binding: Vec::new(),
            always_listed: Vec::new(),
            capability: rulebook.grammar().kind_named("Capability").map(|kind| kind.id()),
            strictness: selection.strictness,
            overrides: Overrides::new(&rulebook, &selection.severities)?,
            extension_names: OnceLock::new(),
            typed: Mutex::default(),
            house: tables.document_named(HOUSE).map(|at| at as u32),
            rulebook: rulebook.clone(),
        };
        book.select(&selection.editions)?;
        book.printed = book.printed(client);
        let binding = documents().zip(&book.editions).map(|(document, edition)| {
            u64::from(document.origin().binds(client) && document.origin() != Origin::Extension) << edition
        });
        book.binding = binding.collect();
        let is_listed =
            |origin: Origin| origin.binds(client) && (origin == Origin::Core || origin.is_client());
        book.always_listed = documents().filter(|it| is_listed(it.origin())).map(|it| it.index).collect();
        Ok(book)
    }

    fn select(&mut self, named: &[String]) -> Result<(), SelectionError> {
        let book = &self.rulebook;
        let core = book.documents().find(|document| document.origin() == Origin::Core);
        for name in named {
            let (document, edition) = name.split_once('@').unwrap_or((core.map_or("", Document::name), name));
            let unknown =
                || SelectionError::unknown("document", document, book.documents().map(Document::name));
            let document = book.document(document).ok_or_else(unknown)?;
            let position = |document: Document| document.editions().position(|known| known.name() == edition);
            let unknown =
                || SelectionError::unknown("edition", edition, document.editions().map(|known| known.name()));
            self.editions[document.index] = position(document).ok_or_else(unknown)?;
            // A client's chapters are published together.
            for chapter in book
                .documents()
                .filter(|other| other.origin().is_client() && other.origin() == document.origin())
            {
                self.editions[chapter.index] = position(chapter).unwrap_or(self.editions[chapter.index]);
            }
        }
        Ok(())
    }

    /// Whether the document's selected edition is among these.
    pub fn holds(&self, document: u32, editions: Editions) -> bool {
        editions.set().contains(self.editions[document as usize])
    }

    #[inline]
    pub(super) fn is_house_rule(&self, unit: u32) -> bool {
        self.house == Some(self.rulebook.tables().units[unit as usize].document)
    }

    /// The names of a document and of its selected edition.
    pub(super) fn listed(&self, document: Document) -> (String, String) {
        (document.name().into(), document.edition(self.editions[document.index]).name().into())
    }

    /// For each document, the bit of its selected edition, or 0 if it does not bind this module.
    pub(super) fn selected(&self, context: &Context) -> Cow<'_, [u64]> {
        let mut selected = Cow::from(&self.binding);
        let capability = self.capability.map(|kind| context.grammar.kind(kind));
        let capabilities =
            context.facts.capabilities().iter().filter_map(|&value| capability?.enumerant(value));
        let needed = capabilities
            .filter(|capability| capability.version().is_none_or(|since| since > context.module.version()));
        let declared =
            context.facts.extensions().chain(needed.flat_map(|capability| capability.extensions()));
        for name in declared.chain(borrowed_extensions(context.facts)) {
            if let Some(document) =
                self.rulebook.document(name).filter(|document| document.origin() == Origin::Extension)
            {
                selected.to_mut()[document.index] = 1 << self.editions[document.index];
            }
        }
        selected
    }

    /// The extensions that have a page, and those that only the grammar names.
    pub(super) fn extension_names(&self) -> &BTreeSet<String> {
        self.extension_names.get_or_init(|| {
            let (documents, grammar) = (self.rulebook.documents(), self.rulebook.grammar());
            let pages = documents.filter(|it| it.origin() == Origin::Extension).map(Document::name);
            let enumerants = grammar.kinds().flat_map(|kind| kind.enumerants());
            pages.chain(enumerants.flat_map(|it| it.extensions())).map(str::to_owned).collect()
        })
    }

    /// How loudly a clause of this rule is reported; `None` is silent.
    pub(super) fn severity(&self, rule: u32, grade: u32) -> Option<Severity> {
        let tables = self.rulebook.tables();
        let origin = tables.origin(tables.rules[rule as usize].document);
        let grade = Grade::ALL[grade as usize];
        self.overrides.get(rule, grade).unwrap_or_else(|| grade.severity(origin, self.strictness))
    }

    /// Whether a breach of this rule may only warn where there is a reason to. `--deny` and `--strict` take none.
    pub(super) fn is_lenient(&self, rule: u32, grade: u32) -> bool {
        let by_default = self.strictness == Strictness::Default;
        self.overrides
            .get(rule, Grade::ALL[grade as usize])
            .map_or(by_default, |it| it == Some(Severity::Warning))
    }

    pub(super) fn typed(&self, bucket: u32, check: usize) -> Option<Arc<TypedCheck>> {
        if let Some(typed) = self.typed.lock().ok()?.get(&check) {
            return Some(typed.clone());
        }
        let (row, scope) = (&self.rulebook.tables().checks[check], self.rulebook.scope());
        let unit = Check::at(&self.rulebook, row.unit as usize);
        let written = unit.body().checks.into_iter().nth(row.ordinal as usize)?;
        let sites = scope.sites(&written, unit.implied_trigger()).ok()?;
        let site = sites.iter().filter(|site| site.bucket.key() == bucket).nth(row.site as usize)?.clone();
        let steps = scope.steps(&written, &site, &sites).ok()?;
        let typed = Arc::new(TypedCheck { site, steps, english: OnceLock::new() });
        self.typed.lock().ok()?.insert(check, typed.clone());
        Some(typed)
    }
}
