//! The page that validates modules.

use std::sync::Arc;

use askama::Template;
use axum::extract::State;
use serde::Deserialize;
use spirule_formats::{AUTO, Reports, module_notes, run_notes};
use spirule_frontend::{Arity, Choices, parameters};
use spirule_rules::{Profile, Report, Severity, Target};

use super::inputs::{File, fields};
use super::listing::Listing;
use super::{Page, is_same, link, render};
use crate::app::App;
use crate::batch::Batch;
use crate::body::Upload;
use crate::limits::{MODULES_ON_A_PAGE, PROFILE_BYTES};
use crate::problem::{Params, Problem};

/// More diagnostics than this make a page that nobody reads.
const DIAGNOSTICS: usize = 200;

/// The name in the address, the label, the target and the text.
const SAMPLES: [(&str, &str, &str, &str); 3] = [
    ("types", "Mismatched types", "vulkan1.3", include_str!("../../assets/types.spvasm")),
    ("flow", "Unstructured control flow", "vulkan1.3", include_str!("../../assets/flow.spvasm")),
    ("scope", "A scope that 1.6r3 withdrew", "spv1.6", include_str!("../../assets/scope.spvasm")),
];

/// The choices for `stages`, each with its label.
const STAGES: [(&str, &str); 2] = [("pipeline", "as one pipeline"), ("pipelines=by-name", "by file name")];

#[derive(Default, Deserialize)]
#[serde(default)]
struct Form {
    assembly: String,
    target_env: String,
    edition: String,
    strictness: String,
    /// `pipeline` or `pipelines=by-name`.
    stages: String,
    extensions: String,
    /// `profile:NAME` or `device:NAME`.
    fit: String,
    /// As on the command line.
    flags: String,
    #[serde(skip)]
    modules: Vec<File>,
    #[serde(skip)]
    profile: Option<File>,
}

impl Form {
    /// What a verdict was reached under, beside the target and the editions.
    fn conditions(&self) -> Vec<String> {
        let stated = [
            ("Profile file", self.profile.as_ref().map_or("", |file| &file.name)),
            ("Profile", self.fit.strip_prefix("profile:").unwrap_or_default()),
            ("Device", self.fit.strip_prefix("device:").unwrap_or_default()),
            ("Severity", &self.strictness),
            ("Stages matched", STAGES.iter().find(|it| it.0 == self.stages).map_or("", |it| it.1)),
            ("Extensions", &self.extensions),
            ("Flags", &self.flags),
        ];
        let given = stated.into_iter().filter(|(_, value)| !value.trim().is_empty());
        given.map(|(label, value)| format!("{label} {}.", value.trim())).collect()
    }

    /// Takes the flags of a rule's example. Those that have a menu go there, so that it can change them.
    fn set_flags(&mut self, flags: impl Iterator<Item = String>) {
        let mut rest = Vec::new();
        for flag in flags {
            let edition =
                flag.strip_prefix("--spec=").map(|spec| spec.strip_prefix("SPIRV@").unwrap_or(spec));
            match edition.filter(|edition| !edition.contains('@')) {
                Some(core) => self.edition = core.into(),
                None if ["--strict", "--compat"].contains(&&flag[..]) => self.strictness = flag[2..].into(),
                None if flag == "--pipeline" => self.stages = flag[2..].into(),
                None => rest.push(flag),
            }
        }
        self.flags = rest.join(" ");
    }
}

#[derive(Template)]
#[template(path = "validate.html")]
struct Validate {
    form: Form,
    editions: Vec<String>,
    /// The choices for `fit`, each with its label.
    fits: Vec<(String, String)>,
    /// One for each module.
    outcomes: Vec<Outcome>,
    /// Why the form could not be used.
    mistake: Option<String>,
}

struct Outcome {
    report: Report,
    target_env: Option<String>,
    /// Of all the diagnostics, shown or not.
    counts: String,
    /// What was not checked, or is not shown.
    notes: Vec<String>,
    listing: Listing,
}

fn counts(report: &Report) -> String {
    let count = |severity, noun| {
        let count = report.diagnostics.iter().filter(|diagnostic| diagnostic.severity == severity).count();
        format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
    };
    let more = if report.omitted > 0 {
        format!(", and {} more of either kind", report.omitted)
    } else {
        String::new()
    };
    format!("{}, {}{more}", count(Severity::Error, "error"), count(Severity::Warning, "warning"))
}

/// Keeps what a page has room for, errors before warnings.
fn shorten(report: &mut Report) {
    report.omitted += report.diagnostics.len().saturating_sub(DIAGNOSTICS);
    report.diagnostics.sort_by_key(|it| it.severity != Severity::Error);
    report.diagnostics.truncate(DIAGNOSTICS);
}

/// Reads flags as the command line does: `--strict`, `--allow ID` or `--allow=ID`, with a shell's quotes.
fn push_flags(choices: &mut Choices, text: &str) -> Result<(), Problem> {
    let words =
        shlex::split(text).ok_or_else(|| Problem::bad_request("a quote in the flags is not closed"))?;
    let mut words = words.iter().peekable();
    while let Some(word) = words.next() {
        let flag = word.trim_start_matches('-');
        let takes_a_value =
            parameters().any(|it| it.name == flag.replace('_', "-") && it.arity != Arity::Switch);
        let (name, value) = match flag.split_once('=') {
            Some(both) => both,
            None if takes_a_value => {
                let value = words.next_if(|next| !next.starts_with("--"));
                (flag, &**value.ok_or_else(|| Problem::bad_request(format!("--{flag} needs a value")))?)
            }
            None => (flag, ""),
        };
        choices.push(name, value)?;
    }
    Ok(())
}

#[derive(Deserialize)]
pub(super) struct Start {
    sample: Option<String>,
    /// A rule whose failing example to try.
    rule: Option<String>,
    edition: Option<String>,
}

pub(super) async fn form(State(app): State<Arc<App>>, Params(start): Params<Start>) -> Page {
    app.work(move |app| {
        let mut form = Form::default();
        if let Some(&(.., target, text)) =
            SAMPLES.iter().find(|sample| Some(sample.0) == start.sample.as_deref())
        {
            (form.target_env, form.assembly) = (target.into(), text.into());
        } else if let Some(id) = &start.rule {
            let rule = app.lookup().rule(id, start.edition.as_deref()).map_err(Problem::missing)?;
            let example = rule.example.ok_or_else(|| Problem::not_found("this rule has no example"))?;
            (form.target_env, form.assembly) = (example.target_env, example.assembly);
            let edition = format!("--spec={}@{}", rule.summary.document, rule.summary.edition);
            form.set_flags(example.flags.into_iter().chain([edition]));
        }
        let example = File { name: "Example".into(), bytes: form.assembly.clone().into() };
        let outcome = (!form.assembly.is_empty()).then(|| check(app, &form, &[example]));
        page(app, form, outcome)
    })
    .await
}

pub(super) async fn submit(State(app): State<Arc<App>>, mut upload: Upload) -> Page {
    app.work(move |app| {
        let parts = upload.parts(&app.limits)?;
        let mut form: Form = fields(&parts)?;
        form.modules =
            File::modules(app, &parts, &mut form.assembly, MODULES_ON_A_PAGE.min(app.limits.max_modules))?;
        form.profile = File::chosen_or_kept(&parts, "profile", PROFILE_BYTES, 1)?.pop();
        let outcome = match &form.modules[..] {
            [] => File::or_pasted(None, &form.assembly).and_then(|pasted| check(app, &form, &[pasted])),
            files => check(app, &form, files),
        };
        page(app, form, Some(outcome))
    })
    .await
}

fn check(app: &App, form: &Form, files: &[File]) -> Result<Vec<Outcome>, Problem> {
    let mut choices = Choices::default();
    choices
        .profile_files
        .extend(form.profile.iter().map(|file| spirule_spirv::decode_text(&file.bytes).into()));
    let fit = |kind| form.fit.strip_prefix(kind).unwrap_or_default();
    let named = [
        ("target-env", &*form.target_env),
        ("spec", &form.edition),
        ("extensions", &form.extensions),
        ("profile", fit("profile:")),
    ];
    let menus = [&*form.strictness, &form.stages].into_iter().filter(|flag| !flag.is_empty());
    let menus = menus.map(|flag| flag.split_once('=').unwrap_or((flag, "")));
    let named = named.into_iter().filter(|(_, value)| !value.trim().is_empty());
    // Later values win, so a menu that is set is never overruled by a flag.
    push_flags(&mut choices, &form.flags)?;
    menus.chain(named).try_for_each(|(name, value)| choices.push(name, value))?;
    let devices = Vec::from_iter(form.fit.strip_prefix("device:").map(String::from));
    let batch = Batch::of(files.iter().map(|file| (file.name.clone(), file.bytes.clone())).collect());
    let Reports { setting, modules, .. } = batch.validate(app, choices, &devices)?;
    let outcomes = modules.into_iter().zip(files).enumerate().map(|(number, (mut report, file))| {
        let counts = counts(&report);
        shorten(&mut report);
        let anchor = if number == 0 { "i".into() } else { format!("m{number}i") };
        Ok(Outcome {
            listing: Listing::new(&app.library(), &file.bytes, &report, anchor)?,
            notes: [
                run_notes(&setting, &report.unchecked_rules.iter().cloned().collect()),
                module_notes(&report),
            ]
            .concat(),
            target_env: report.target_env.clone().or(setting.target_env.clone()),
            counts,
            report,
        })
    });
    outcomes.collect()
}

fn page(app: &App, form: Form, outcome: Option<Result<Vec<Outcome>, Problem>>) -> Page {
    let core = app.lookup().specs().documents.swap_remove(0);
    let profiles = Profile::names().map(|name| (format!("profile:{name}"), name.into()));
    let devices = app
        .pool
        .devices()
        .into_iter()
        .map(|it| (format!("device:{}", it.name), format!("Device {}", it.name)));
    let mistake = outcome.as_ref().and_then(|outcome| Some(outcome.as_ref().err()?.detail.clone()));
    render(&Validate {
        form,
        editions: core.editions.into_iter().rev().map(|edition| edition.name).collect(),
        fits: profiles.chain(devices).collect(),
        outcomes: outcome.and_then(Result::ok).unwrap_or_default(),
        mistake,
    })
}
