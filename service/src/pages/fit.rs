//! The page that says which shaders will load under which profiles.

use std::sync::Arc;

use askama::Template;
use axum::extract::State;
use spirule_formats::{Cell, FitTable};
use spirule_frontend::Choices;
use spirule_rules::{Profile, limits};

use super::inputs::File;
use super::{Page, render};
use crate::app::App;
use crate::batch::Batch;
use crate::body::{Part, Upload};
use crate::limits::PROFILE_BYTES;
use crate::problem::Problem;

/// Those that are ticked at first: the oldest and the newest phones, and most desktops.
const USUAL: [&str; 3] =
    ["VP_ANDROID_vulkan_profile_2022", "VP_ANDROID_16_requirements", "VP_LUNARG_desktop_baseline_2024"];
/// Enough for the first errors of several rules.
const DIAGNOSTICS: &str = "50";

#[derive(Default, Template)]
#[template(path = "fit.html")]
struct Fit {
    modules: Vec<File>,
    profile_files: Vec<File>,
    /// Each built-in profile, and whether it is ticked.
    built_in: Vec<(&'static str, bool)>,
    table: FitTable,
    mistake: Option<String>,
}

impl Fit {
    fn new(is_ticked: impl Fn(&str) -> bool) -> Self {
        Self { built_in: Profile::names().map(|name| (name, is_ticked(name))).collect(), ..Self::default() }
    }

    fn fill(&mut self, app: &App, parts: &[Part]) -> Result<(), Problem> {
        let (bytes, most) = (app.limits.max_inflated as usize, app.limits.max_modules);
        self.modules = File::chosen_or_kept(parts, "module", bytes, most)?;
        self.profile_files = File::chosen_or_kept(parts, "profile", PROFILE_BYTES, limits::PROFILES)?;

        let mut choices = Choices::default();
        let texts = self.profile_files.iter().map(|file| spirule_spirv::decode_text(&file.bytes).into());
        choices.profile_files.extend(texts);
        for (name, _) in self.built_in.iter().filter(|(_, is_ticked)| *is_ticked) {
            choices.push("profile", name)?;
        }
        if self.modules.is_empty() {
            return Err(Problem::bad_request("choose some shaders"));
        } else if choices == Choices::default() {
            return Err(Problem::bad_request("tick a profile, or choose a Vulkan Profiles file"));
        }
        choices.push("max-diagnostics", DIAGNOSTICS)?;
        let batch =
            Batch::of(self.modules.iter().map(|file| (file.name.clone(), file.bytes.clone())).collect());
        batch.validate(app, choices, &[])?.modules.iter().for_each(|report| self.table.add(report));
        Ok(())
    }

    fn tallies(&self) -> Vec<(&str, String)> {
        self.table
            .profiles
            .iter()
            .enumerate()
            .map(|(column, name)| (&**name, self.table.tally(column)))
            .collect()
    }
}

pub(super) async fn form() -> Page {
    render(&Fit::new(|name| USUAL.contains(&name)))
}

pub(super) async fn submit(State(app): State<Arc<App>>, mut upload: Upload) -> Page {
    app.work(move |app| {
        let parts = upload.parts(&app.limits)?;
        let mut page = Fit::new(|name| parts.iter().any(|it| it.field == "built_in" && it.bytes == name));
        page.mistake = page.fill(app, &parts).err().map(|problem| problem.detail);
        render(&page)
    })
    .await
}
