//! The flags that say what to validate against, built from the table that the service reads too.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};
use spirule_frontend::{Arity, Choices, parameters};

use crate::project::{add_house_rules, add_value, make_room};

pub(crate) struct SelectionFlags {
    values: Vec<(&'static str, String)>,
    pub house_rules: Vec<PathBuf>,
}

impl SelectionFlags {
    /// Lays the flags over a project's choices.
    pub fn over(&self, mut choices: Choices) -> Result<Choices> {
        self.values.iter().for_each(|(name, _)| make_room(&mut choices, name));
        for (name, value) in &self.values {
            add_value(&mut choices, name, value, Path::new(""))?;
        }
        self.house_rules.iter().try_for_each(|path| add_house_rules(&mut choices, path))?;
        Ok(choices)
    }
}

impl clap::Args for SelectionFlags {
    fn augment_args(command: Command) -> Command {
        let flags = parameters().map(|parameter| {
            let heading = if parameter.inherited { "Options of spirv-val" } else { "Selection" };
            let flag =
                Arg::new(parameter.name).long(parameter.name).help(parameter.help).help_heading(heading);
            // As in spirv-val, a flag may be repeated, and the last one wins.
            let flag = flag.action(ArgAction::Append).hide_short_help(parameter.inherited);
            match parameter.arity {
                Arity::Switch => flag.num_args(0).default_missing_value("true"),
                Arity::One(value) | Arity::Many(value) => flag.value_name(value),
            }
        });
        let rules = Arg::new("rules")
            .long("rules")
            .value_name("FILE")
            .help("Add house rules")
            .help_heading("Selection");
        command.args(flags).arg(rules.action(ArgAction::Append).value_parser(value_parser!(PathBuf)))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for SelectionFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let values = parameters().flat_map(|parameter| {
            let given = matches.get_many::<String>(parameter.name).into_iter().flatten();
            given.map(move |value| (parameter.name, value.clone()))
        });
        let house_rules = matches.get_many("rules").into_iter().flatten().cloned().collect();
        Ok(Self { values: values.collect(), house_rules })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|flags| *self = flags)
    }
}
