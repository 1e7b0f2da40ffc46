//! The flags that choose rules, for `suite`, `audit` and `export`.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::{Result, ensure};
use spirule_frontend::{Choices, Library};
use spirule_lookup::Lookup;
use spirule_rules::{Selection, Validator};
use spirule_suite::Filter;

use super::database::DatabaseFlag;
use super::selection::SelectionFlags;

#[derive(clap::Args)]
pub(crate) struct FilterFlags {
    /// Only the rules of this document
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    document: Vec<String>,
    /// Only the rules that bind this instruction, decoration or built-in
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    opcode: Vec<String>,
    /// Only this rule
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    rule: Vec<String>,
    /// Only the rules that changed between two editions, as they stand in the second
    #[arg(long, num_args = 2, value_names = ["FROM", "TO"])]
    changed: Vec<String>,
    #[command(flatten)]
    database: DatabaseFlag,
    #[command(flatten)]
    pub selection: SelectionFlags,
}

/// The chosen rules, and the selection that they stand in.
pub(crate) struct Chosen {
    pub library: Arc<Library>,
    pub selection: Selection,
    pub validator: Validator,
    pub filter: Filter,
}

impl FilterFlags {
    pub fn chosen(&self) -> Result<Chosen> {
        let (library, choices) = (self.database.library()?, self.selection.over(Choices::default())?);
        ensure!(choices.profiles()?.is_empty(), "this command takes no profile");
        let (mut selection, mut changed) = (choices.selection()?, None);
        if let [from, to] = &self.changed[..] {
            let changes = Lookup::new(library.clone())?.changes(from, to)?;
            selection.editions.push(format!("{}@{}", changes.document, changes.to));
            let subjects = changes.changes.into_iter().flat_map(|change| change.subjects);
            changed = Some(subjects.filter_map(|it| it.rule).collect::<BTreeSet<_>>());
        }
        let validator = Validator::new(&library.rulebook()?, &selection)?;
        let mut filter = Filter::new(validator.rulebook(), &self.document, &self.opcode, &self.rule)?;
        if let Some(mut changed) = changed {
            changed.retain(|id| filter.rules.as_ref().is_none_or(|named| named.contains(id)));
            filter.rules = Some(changed);
        }
        Ok(Chosen { library, selection, validator, filter })
    }
}
