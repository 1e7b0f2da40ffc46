//! Validates modules under one selection.

mod book;
mod borrowed;
mod diagnose;
mod doubt;
mod explain;
mod fit;
mod judge;
mod oracle;
mod overrides;
mod pipeline;
mod printed;
mod probe;
mod run;
mod unchecked;
mod visit;

use std::cmp::Reverse;
use std::collections::BTreeMap;

pub(crate) use fit::Fit;
pub use pipeline::PipelineModule;
pub use probe::{Broken, Probe};
use spirule_spirv::facts::Facts;
use spirule_spirv::{Assembly, Module, Version, assemble, assembly_text, is_binary};

use self::book::Book;
use self::judge::Judge;
use crate::door::Told;
use crate::specialize;
use crate::{
    AsRulebook, Context, Diagnostic, Linked, Native, Origin, Report, Rulebook, Selection, SelectionError,
    Severity, limits,
};

/// A selection, ready to validate any number of modules from any number of threads.
pub struct Validator {
    selection: Selection,
    book: Book,
}

/// Why there is no module to check.
type Unreadable = Option<Box<Diagnostic>>;

impl Validator {
    /// Fails if the selection names something unknown, or its house rules do not compile.
    pub fn new(rulebook: &impl AsRulebook, selection: &Selection) -> Result<Self, SelectionError> {
        Self::over(rulebook.as_rulebook(), selection)
    }

    fn over(rulebook: &Rulebook, selection: &Selection) -> Result<Self, SelectionError> {
        let rulebook = match &selection.house_rules[..] {
            [] => rulebook.clone(),
            files => rulebook.with_house_rules(files)?,
        };
        if let Some(date) = selection.as_of.as_deref().filter(|date| !is_date(date)) {
            return Err(SelectionError::Malformed(format!("{date:?} is not a date in the form YYYY-MM-DD")));
        }
        let mut completed = selection.clone();
        selection.profile.iter().try_for_each(|profile| completed.complete_from(profile))?;
        let selection = &completed;
        let book = Book::new(rulebook, selection)?;
        if let Some(name) =
            selection.extensions.iter().flatten().find(|it| !book.extension_names().contains(*it))
        {
            return Err(SelectionError::unknown(
                "extension",
                name,
                book.extension_names().iter().map(String::as_str),
            ));
        }
        Ok(Self { selection: completed, book })
    }

    /// Validates a binary module, or assembly text. Anything else is an invalid module.
    pub fn validate(&self, name: &str, input: &[u8]) -> Report {
        self.validate_alone(&PipelineModule::new(name, input))
    }

    /// Validates a module's words, as a compiler holds them. They are not copied.
    pub fn validate_words(&self, name: &str, words: &[u32]) -> Report {
        self.validate_alone(&PipelineModule::from_words(name, words))
    }

    fn validate_alone(&self, given: &PipelineModule) -> Report {
        match self.read_specialized(given) {
            Ok((module, assembly)) => self.check(given.name, &module, assembly.as_ref()),
            Err(fault) => refusal(given.name, fault),
        }
    }

    /// The module in a binary or in assembly text, valid or not.
    #[doc(hidden)]
    pub fn load(&self, input: &[u8]) -> Option<Module<'static>> {
        self.read(input).ok().map(|(module, _)| module.into_owned())
    }

    /// Validates a module that is already decoded with the rulebook's grammar.
    #[doc(hidden)]
    pub fn validate_module(&self, name: &str, module: &Module) -> Report {
        match self.specialized(module) {
            Ok(specialized) => self.check(name, specialized.as_ref().unwrap_or(module), None),
            Err(fault) => refusal(name, fault),
        }
    }

    /// Words a breach of a rule that only shows on a device. `None` if the rule or the instruction is unknown.
    #[doc(hidden)]
    pub fn diagnose(
        &self,
        module: &Module,
        rule: &str,
        instruction: usize,
        message: &str,
        notes: Vec<(usize, String)>,
    ) -> Option<Diagnostic> {
        let (rule, facts) = (self.book.rulebook.rule(rule)?, Facts::new(module));
        let context = Context::new(&facts, None, &self.selection, &self.book.printed);
        let instruction = context.instruction(instruction.try_into().ok()?)?;
        let check = rule.wordings().next_back().and_then(|wording| wording.remark()).unwrap_or_default();
        let told = Told { message: message.into(), notes, ..Told::default() };
        Some(self.book.placed(&context, rule, Severity::Error, Some(instruction), told, check.into()))
    }

    /// With the selection's house rules.
    #[doc(hidden)]
    pub fn rulebook(&self) -> &Rulebook {
        &self.book.rulebook
    }

    /// The position of the document's selected edition.
    #[doc(hidden)]
    pub fn edition_of(&self, document: crate::Document) -> usize {
        self.book.editions[document.index]
    }

    /// The selected target, or else that of the device profile.
    pub fn target(&self) -> Option<crate::Target> {
        self.selection.target
    }

    /// How many rules of the selected editions are new or reworded since this release.
    pub fn awaiting_review(&self) -> usize {
        let selected = self
            .book
            .rulebook
            .documents()
            .map(|document| document.edition(self.book.editions[document.index]));
        selected.map(|edition| edition.awaiting_review()).sum()
    }

    /// The ids in [`Selection::severities`] that no diagnostic can have, as their rules have no check of their own.
    /// Each comes with the reason, such as the rule that reports its faults.
    pub fn idle_severities(&self) -> BTreeMap<String, String> {
        let idle = self.selection.severities.keys().filter_map(|id| {
            let rule = self.book.rulebook.rule(id)?;
            let edition = self.edition_of(rule.document());
            let mut checks = rule.checks().filter(|check| check.amends().next().is_none());
            let why = rule.wording(edition)?.remark().unwrap_or_default();
            (!checks.any(|check| check.editions().contains(edition))).then(|| (id.clone(), why.into()))
        });
        idle.collect()
    }

    fn read<'w>(&self, input: &'w [u8]) -> Result<(Module<'w>, Option<Assembly>), Unreadable> {
        let grammar = self.book.rulebook.grammar();
        let fatal = |clause, message: &str| self.book.fatal(clause, message, None).map(Box::new);
        let undecodable = |error| self.book.undecodable(&error).map(Box::new);
        if input.len() > limits::MODULE_BYTES {
            return Err(fatal(
                Native::input_limits,
                &format!("the module is larger than {} MiB", limits::MODULE_BYTES >> 20),
            ));
        }
        let Some(text) = assembly_text(input) else {
            return Ok((Module::decode(grammar, input).map_err(undecodable)?, None));
        };
        let version = Version::from_word(self.selection.target.unwrap_or_default().spirv_version());
        let mut assembly = assemble(grammar, &text, version).map_err(|error| {
            let source =
                crate::Source { file: String::new(), line: error.line, column: error.column, text: None };
            let fault = fatal(Native::assembly_syntax, &error.to_string());
            fault.map(|fault| Box::new(Diagnostic { source: Some(source), ..*fault }))
        })?;
        let module = Module::from_words(grammar, std::mem::take(&mut assembly.words)).map_err(undecodable)?;
        Ok((module, Some(assembly)))
    }

    /// The module with the selection's values for its specialization constants. `None` if it gives none.
    fn specialized(&self, module: &Module) -> Result<Option<Module<'static>>, Unreadable> {
        let given = &self.selection.spec_constants;
        let specialized = (!given.is_empty()).then(|| specialize::with_defaults(module, given)).transpose();
        specialized.map_err(|why| self.book.fatal(Native::spec_constant_value, &why, None).map(Box::new))
    }

    fn read_specialized<'w>(
        &self,
        given: &PipelineModule<'w>,
    ) -> Result<(Module<'w>, Option<Assembly>), Unreadable> {
        if given.is_words && !is_binary(given.input) {
            let message = "the words do not start with the magic number 0x07230203";
            return Err(self.book.fatal(Native::magic_number, message, None).map(Box::new));
        }
        let (module, assembly) = self.read(given.input)?;
        Ok((self.specialized(&module)?.unwrap_or(module), assembly))
    }

    fn check(&self, name: &str, module: &Module, assembly: Option<&Assembly>) -> Report {
        let facts = Facts::new(module);
        let context = Context::new(&facts, assembly, &self.selection, &self.book.printed);
        self.report(name, self.judge(&context), &[], usize::MAX)
    }

    /// Runs the checks of the judge's module, and words at most `room` findings. Notes may lie in the `pipeline`.
    fn report(&self, name: &str, mut judge: Judge, pipeline: &[Linked], room: usize) -> Report {
        let (context, mut report) =
            (judge.context, Report { name: name.into(), valid: true, ..Report::default() });
        judge.run_passes();
        judge.account_for_documents(&mut report);
        judge.run_checks();
        if context.renew_work() {
            report.valid = false;
            report.diagnostics.extend(self.past_work_limit());
        }
        report.valid &= judge.counts[Severity::Error as usize] == 0;
        judge.found.truncate(room);
        report.omitted += judge.counts.iter().sum::<usize>() - judge.found.len();
        report.diagnostics.extend(judge.found.iter().map(|finding| judge.diagnose(finding, pipeline)));
        if !report.diagnostics.is_empty() {
            self.tidy(&mut report);
        }
        context.note_unstated_layouts();
        report.not_checked = context.not_checked.take().into_iter().collect();
        report
    }

    /// Says each fault once, keeps the report within its limit, and puts it in the module's order.
    fn tidy(&self, report: &mut Report) {
        let place = |diagnostic: &Diagnostic| diagnostic.instruction.as_ref().map(|place| place.index);
        let origin = |diagnostic: &Diagnostic| {
            self.book.rulebook.document(&diagnostic.citation.document).map(|document| document.origin())
        };
        // Of the rules that say the same, the loudest stays; then a client's; then one that a sentence backs.
        let rank = |diagnostic: &Diagnostic| {
            (
                diagnostic.severity,
                origin(diagnostic).is_some_and(Origin::is_client),
                diagnostic.citation.url.is_some(),
            )
        };
        report.diagnostics.sort_by_cached_key(|diagnostic| Reverse(rank(diagnostic)));
        let mut said = BTreeMap::<_, Vec<_>>::new();
        let repeats = report.diagnostics.iter().map(|diagnostic| {
            let rules = said.entry((place(diagnostic), &diagnostic.message)).or_default();
            let repeats = rules.contains(&&diagnostic.rule)
                || !rules.is_empty() && !rank(diagnostic).1 && !self.selection.cascades;
            rules.push(&diagnostic.rule);
            repeats
        });
        let mut repeats = repeats.collect::<Vec<_>>().into_iter();
        report.diagnostics.retain(|_| repeats.next() == Some(false));
        let most = self.selection.max_diagnostics.unwrap_or(limits::DIAGNOSTICS);
        report.omitted += report.diagnostics.len().saturating_sub(most);
        report.diagnostics.truncate(most);
        report.diagnostics.sort_by_cached_key(place);
    }
}

fn refusal(name: &str, mut fault: Unreadable) -> Report {
    fault.iter_mut().flat_map(|fault| &mut fault.source).for_each(|source| source.file = name.into());
    Report {
        name: name.into(),
        diagnostics: fault.into_iter().map(|fault| *fault).collect(),
        ..Report::default()
    }
}

fn is_date(text: &str) -> bool {
    let parts: Vec<_> =
        text.split('-').map(|part| (part.len(), part.parse::<u16>().unwrap_or_default())).collect();
    matches!(parts[..], [(4, 1..), (2, 1..=12), (2, 1..=31)])
}
