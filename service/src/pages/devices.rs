//! The page of the device pool, which also runs a job.

use std::sync::Arc;

use askama::Template;
use axum::extract::State;
use axum::http::HeaderMap;
use serde::Deserialize;
use spirule_device::{DeviceInfo, Job, MAX_MODULES, Picture, Runs, Values};
use spirule_rules::PipelineModule;

use super::inputs::{File, fields};
use super::{Page, is_same, link, render};
use crate::app::App;
use crate::body::Upload;
use crate::execute::{attach, execute, prepare};
use crate::limits::JOB_BYTES;
use crate::problem::Problem;

const SHOWN_VALUES: usize = 32;
/// How many PNG files one form takes.
const MAX_IMAGES: usize = 64;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Form {
    assembly: String,
    job: String,
    device: String,
    /// `no` turns the sanitizer off, and any other value insists on it.
    sanitize: String,
    #[serde(skip)]
    modules: Vec<File>,
    #[serde(skip)]
    images: Vec<File>,
}

#[derive(Template)]
#[template(path = "devices.html")]
struct Devices {
    devices: Vec<DeviceInfo>,
    /// Why there are none.
    absence: Option<String>,
    may_execute: bool,
    form: Form,
    runs: Option<Runs>,
    mistake: Option<String>,
}

impl Devices {
    fn new(app: &App, form: Form) -> Self {
        let absence = app.pool.select(&[]).err().map(|error| error.to_string());
        Self { devices: app.pool.devices(), absence, may_execute: true, form, runs: None, mistake: None }
    }

    /// The module and the job that the runs are of.
    fn subject(&self) -> String {
        let names: Vec<_> = self.form.modules.iter().map(|file| &*file.name).collect();
        let names = if names.is_empty() { File::PASTED.into() } else { names.join(" and ") };
        let job = if self.form.job.trim().is_empty() { "seeded inputs" } else { "the job in the form" };
        format!("{names}, with {job}")
    }

    /// One row of pixels, as of a texel buffer, reads better as numbers.
    fn is_drawn(&self, image: &Picture) -> bool {
        image.png.is_some() && (image.size[1] > 1 || image.comparison.place.binding.is_none())
    }

    fn first_values(&self, values: &Values) -> String {
        let mut all = values.iter().map(|value| value.to_string());
        let shown: Vec<_> = all.by_ref().take(SHOWN_VALUES).collect();
        shown.join(", ") + if all.next().is_some() { ", …" } else { "" }
    }
}

pub(super) async fn page(State(app): State<Arc<App>>, headers: HeaderMap) -> Page {
    let job = r#"{"buffers": [{"set": 0, "binding": 0, "type": "u32", "values": [1, 2, 3, 4], "expect": [1, 4, 9, 16]}]}"#;
    let form = Form {
        assembly: include_str!("../../assets/square.spvasm").into(),
        job: job.into(),
        ..Form::default()
    };
    render(&Devices { may_execute: app.access.may_execute(&headers), ..Devices::new(&app, form) })
}

pub(super) async fn run(State(app): State<Arc<App>>, mut upload: Upload) -> Page {
    let read = move |app: &App| {
        let parts = upload.parts(&app.limits)?;
        let mut form: Form = fields(&parts)?;
        form.modules = File::modules(app, &parts, &mut form.assembly, MAX_MODULES)?;
        form.images = File::chosen_or_kept(&parts, "image", app.limits.max_inflated as usize, MAX_IMAGES)?;
        let prepared = File::or_pasted(form.modules.first(), &form.assembly).and_then(|first| {
            if form.job.len() > JOB_BYTES {
                return Err(Problem::too_large("the bytes of a job", JOB_BYTES));
            }
            let mut job =
                if form.job.trim().is_empty() { Job::default() } else { Job::parse(form.job.as_bytes())? };
            if !form.sanitize.is_empty() {
                job.sanitize = Some(form.sanitize != "no");
            }
            attach(&mut job, form.images.iter().map(|file| (&*file.name, &file.bytes[..])))?;
            let files = std::iter::once(&first).chain(form.modules.iter().skip(1));
            let modules: Vec<_> = files.map(|file| PipelineModule::new(&file.name, &file.bytes)).collect();
            prepare(app, &modules, &job, &form.device)
        });
        Ok((form, prepared))
    };
    let (form, prepared) = app.work(read).await?;
    let runs = async { execute(&app, prepared?, Ok).await }.await;
    let mistake = runs.as_ref().err().map(|problem| problem.detail.clone());
    render(&Devices { runs: runs.ok(), mistake, ..Devices::new(&app, form) })
}
