//! Runs the failing examples that rule files give.

use std::collections::BTreeMap;

use spirule_engine::{Check, Origin, Profile, Report, Selection, Status, Strictness, Validator};
use spirule_spirv::Version;

use crate::built_in::Rulebook;
use crate::scaffold::{self, Example};

/// One of a check's examples as a whole module.
pub fn expand(rulebook: &Rulebook, check: Check, example: &str) -> Result<Example, String> {
    let target = match check.rule().document().origin() {
        Origin::Vulkan => "vulkan1.3",
        Origin::OpenCl => "opencl2.2",
        _ => "spv1.6",
    };
    scaffold::expand(rulebook.grammar(), example, target.parse().map_err(|error| format!("{error}"))?)
}

/// The selection that an example asks for: strict, in the newest edition that has its check.
pub fn selection(check: Check, example: &Example) -> Result<Selection, String> {
    let mut selection = stated_selection(example)?.with_cascades();
    selection.strictness = Strictness::Strict;
    let document = check.rule().document();
    if let Some((_, edition)) =
        document.editions().enumerate().rfind(|(at, _)| check.editions().contains(*at))
    {
        selection.editions.push(format!("{}@{}", document.name(), edition.name()));
    }
    Ok(selection)
}

/// The target, the flags and the facts of a device that an example states.
pub fn stated_selection(example: &Example) -> Result<Selection, String> {
    let mut selection = Selection::default();
    selection.target = Some(example.target);
    let (flags, facts): (Vec<&str>, Vec<&str>) =
        example.flags.iter().map(String::as_str).partition(|it| it.starts_with("--"));
    if !facts.is_empty() {
        let facts = format!("{} {}", Version::from_word(example.target.client_version()), facts.join(" "));
        selection.profile = Some(Profile::from_facts(&facts).map_err(|error| error.to_string())?.into());
    }
    for flag in flags {
        let flag = flag.trim_start_matches('-');
        match flag.split_once('=').map_or((flag, None), |(name, value)| (name, Some(value))) {
            ("extensions", Some(names)) => {
                selection.extensions = Some(names.split(',').map(str::to_owned).collect())
            }
            ("pipeline", None) => selection.pipeline = true,
            ("spec-constant", Some(given)) => {
                let (id, value) = given.split_once('=').ok_or("expected --spec-constant=ID=VALUE")?;
                selection
                    .spec_constants
                    .insert(id.parse().map_err(|_| "a SpecId is a number")?, value.into());
            }
            (name, value) => selection.options.set(name, value).map_err(|error| error.to_string())?,
        }
    }
    Ok(selection)
}

/// Validates one of a check's examples.
pub fn run(rulebook: &Rulebook, check: Check, example: &str) -> Result<(Example, Report), String> {
    let example = expand(rulebook, check, example)?;
    let validator =
        Validator::new(rulebook, &selection(check, &example)?).map_err(|error| error.to_string())?;
    let words = example.words.as_ref().filter(|_| !example.header_words.is_empty());
    let patched = words.map(|words| words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>());
    let report = validator.validate("example", patched.as_deref().unwrap_or(example.text.as_bytes()));
    Ok((example, report))
}

/// A line for each chosen rule whose written or native check has no example, or one that does not draw it.
pub fn faults(rulebook: &Rulebook, chosen: impl Fn(&str) -> bool) -> Vec<String> {
    // Rules that are worded alike share a block, and its examples.
    let mut blocks: BTreeMap<_, Vec<Check>> = BTreeMap::new();
    for check in rulebook.rules().flat_map(|rule| rule.checks()).filter(|check| needs_example(*check)) {
        blocks.entry((check.source(), check.examples())).or_default().push(check);
    }
    let mut faults = Vec::new();
    for ((_, examples), checks) in
        blocks.iter().filter(|(_, checks)| checks.iter().any(|check| chosen(check.rule().id())))
    {
        let id = checks[0].rule().id();
        if examples.is_empty() {
            faults.push(format!("{id}: no example"));
        }
        for example in examples {
            let newest = checks.iter().max_by_key(|check| check.editions().0).unwrap_or(&checks[0]);
            match run(rulebook, *newest, example) {
                Ok((_, report))
                    if report
                        .diagnostics
                        .iter()
                        .any(|it| checks.iter().any(|check| check.rule().id() == it.rule)) => {}
                Ok((_, report)) => {
                    let drawn: Vec<_> = report
                        .diagnostics
                        .iter()
                        .take(2)
                        .map(|it| format!("{} ({})", it.rule, it.message))
                        .collect();
                    faults.push(format!("{id}: its example draws [{}]", drawn.join(", ")));
                }
                Err(error) => faults.push(format!("{id}: {error}")),
            }
        }
    }
    faults
}

fn needs_example(check: Check) -> bool {
    let mut wordings =
        check.rule().wordings().filter(|wording| wording.editions().0 & check.editions().0 != 0);
    let is_ours =
        wordings.any(|wording| matches!(wording.status(), Status::Written | Status::Native | Status::Device));
    check.amends().next().is_none() && (is_ours || !check.examples().is_empty())
}
