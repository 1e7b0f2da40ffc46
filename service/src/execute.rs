//! Takes a job through the device pool.

use std::sync::Arc;

use spirule_device::{Job, Plan, Runs};
use spirule_frontend::{Checker, choices_of_job};
use spirule_rules::PipelineModule;

use crate::app::App;
use crate::problem::Problem;

pub(crate) struct Prepared {
    plan: Plan,
    checker: Arc<Checker>,
}

/// Gives the job the uploaded PNG files that it names. Browsers and curl send a file's name without its folder.
pub(crate) fn attach<'f>(
    job: &mut Job,
    files: impl Iterator<Item = (&'f str, &'f [u8])>,
) -> Result<(), Problem> {
    let mut unclaimed = std::collections::HashMap::new();
    for (name, bytes) in files {
        if unclaimed.insert(name, bytes).is_some() {
            return Err(Problem::bad_request(format!("two images are named {name:?}")));
        }
    }
    // Each file stands for one name, so that `in/sky.png` and `out/sky.png` are never taken for the same.
    let mut names = Vec::from_iter(job.file_names());
    names.sort_by_key(|name| !unclaimed.contains_key(name.as_str()));
    for name in names {
        let short = name.rsplit(['/', '\\']).next().unwrap_or_default();
        if let Some(bytes) = unclaimed.remove(name.as_str()).or_else(|| unclaimed.remove(short)) {
            job.attach(name, bytes.to_vec())?;
        }
    }
    Ok(())
}

/// Checks the modules against the devices, whose names commas separate. Call it inside [`App::work`].
pub(crate) fn prepare(
    app: &App,
    modules: &[PipelineModule],
    job: &Job,
    devices: &str,
) -> Result<Prepared, Problem> {
    let names: Vec<_> = devices.split(',').filter(|name| !name.is_empty()).map(String::from).collect();
    let checker = app.checker(choices_of_job(job), &app.pool.select(&names)?)?;
    Ok(Prepared { plan: checker.plan(modules, job)?, checker })
}

/// Runs the job, and has `finish` take the runs off the async threads.
pub(crate) async fn execute<T: Send + 'static>(
    app: &Arc<App>,
    Prepared { plan, checker }: Prepared,
    finish: fn(Runs) -> Result<T, Problem>,
) -> Result<T, Problem> {
    let replies = app.pool.perform(plan).await?;
    app.work(move |app| {
        let runs = checker.judge(replies)?;
        for run in &runs.runs {
            app.metrics.runs.get_or_create(&[("outcome", run.outcome.name())]).inc();
        }
        finish(runs)
    })
    .await
}
