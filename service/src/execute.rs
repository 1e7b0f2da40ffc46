//! Takes a job through the device pool.

use std::sync::Arc;

use spirule_device::{Job, Plan, Runs};
use spirule_frontend::{Checker, Choices};

use crate::app::App;
use crate::problem::Problem;

pub(crate) struct Prepared {
    plan: Plan,
    checker: Arc<Checker>,
}

/// Checks the module against the devices, whose names commas separate. Call it inside [`App::work`].
pub(crate) fn prepare(app: &App, module: &[u8], job: Job, devices: &str) -> Result<Prepared, Problem> {
    let names: Vec<_> = devices.split(',').filter(|name| !name.is_empty()).map(String::from).collect();
    let checker = app.checker(Choices::of_job(&job), &app.pool.select(&names)?)?;
    Ok(Prepared { plan: checker.plan(module, job)?, checker })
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
