//! Which rules a suite, an audit or an export is about.

use std::collections::BTreeSet;

use spirule_engine::{Rule, Rulebook, SelectionError};

/// An empty list lets everything through.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Filter {
    pub documents: Vec<String>,
    /// Instructions, decorations and built-ins, by their first names in the grammar.
    opcodes: Vec<String>,
    pub rules: Option<BTreeSet<String>>,
}

impl Filter {
    /// Fails on a name that the rulebook lacks.
    pub fn new(
        rulebook: &Rulebook,
        documents: &[String],
        opcodes: &[String],
        rules: &[String],
    ) -> Result<Self, SelectionError> {
        if let Some(name) = documents.iter().find(|name| rulebook.document(name).is_none()) {
            return Err(SelectionError::unknown("document", name, rulebook.documents().map(|it| it.name())));
        }
        let grammar = rulebook.grammar();
        let instructions = grammar.instructions().chain(grammar.sets().flat_map(|set| set.instructions()));
        let enumerants = ["Decoration", "BuiltIn"]
            .into_iter()
            .filter_map(|it| grammar.kind_named(it))
            .flat_map(|it| it.enumerants());
        let known: Vec<(&str, Vec<&str>)> = instructions
            .map(|it| (it.name(), it.aliases().collect()))
            .chain(enumerants.map(|it| (it.name(), it.aliases().collect())))
            .collect();
        let opcodes = opcodes.iter().map(|name| {
            let found = known.iter().find(|(first, aliases)| first == name || aliases.contains(&&name[..]));
            found
                .map(|it| it.0.to_owned())
                .ok_or_else(|| SelectionError::unknown("instruction", name, known.iter().map(|it| it.0)))
        });
        let id = |id: &String| {
            let unknown = || SelectionError::unknown("rule", id, rulebook.rules().map(Rule::id));
            rulebook.rule(id).map(|rule| rule.id().to_owned()).ok_or_else(unknown)
        };
        let rules = (!rules.is_empty()).then(|| rules.iter().map(id).collect()).transpose()?;
        Ok(Self { documents: documents.into(), opcodes: opcodes.collect::<Result<_, _>>()?, rules })
    }

    pub fn names_opcodes(&self) -> bool {
        !self.opcodes.is_empty()
    }

    pub fn takes_opcode(&self, name: &str) -> bool {
        self.opcodes.is_empty() || self.opcodes.iter().any(|it| it == name)
    }

    /// Whether it takes the rule where that runs on `site`.
    pub fn takes(&self, rule: Rule, site: Option<&str>) -> bool {
        let is_about = |name: &String| {
            site.map_or_else(|| rule.wordings().any(|it| it.section() == name), |site| site == name)
        };
        (self.documents.is_empty() || self.documents.iter().any(|name| name == rule.document().name()))
            && (self.opcodes.is_empty() || self.opcodes.iter().any(is_about))
            && self.rules.as_ref().is_none_or(|ids| ids.contains(rule.id()))
    }
}
