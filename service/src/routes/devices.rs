//! The device pool's routes.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::header;
use axum::response::IntoResponse;
use serde::{Deserialize, Serialize};
use spirule_device::{DeviceInfo, Job, Runs};
use spirule_rules::PipelineModule;

use super::bodies::{ExecuteParts, Module};
use crate::app::App;
use crate::body::Upload;
use crate::execute;
use crate::limits::JOB_BYTES;
use crate::problem::{NoParams, Params, Problem, Segment};

#[derive(Serialize, utoipa::ToSchema)]
pub(super) struct Devices {
    devices: Vec<DeviceInfo>,
}

/// List the devices, with their health and load
#[utoipa::path(get, path = "/v1/devices", operation_id = "devices", responses(
    (status = 200, description = "The devices", body = Devices),
))]
pub(super) async fn list(State(app): State<Arc<App>>, _: Params<NoParams>) -> Json<Devices> {
    Json(Devices { devices: app.pool.devices() })
}

/// Export a device as a Vulkan Profiles file
#[utoipa::path(get, path = "/v1/devices/{name}/profile", params(("name" = String, Path)), responses(
    (status = 200, description = "The profile, with the cooperative-matrix shapes", body = Object),
))]
pub(super) async fn profile(
    State(app): State<Arc<App>>,
    Segment(name): Segment,
    _: Params<NoParams>,
) -> Result<impl IntoResponse, Problem> {
    let mut devices = app.pool.select(&[name]).map_err(Problem::not_found)?;
    Ok(([(header::CONTENT_TYPE, "application/json")], devices.swap_remove(0).profile))
}

#[derive(Deserialize, utoipa::IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct Execute {
    /// Devices, separated by commas, or `all`. The default is the first healthy one.
    #[param(nullable = false)]
    device: Option<String>,
}

/// Run a compute module, or the stages of a draw
///
/// A module that comes without a job runs on seeded inputs. An invalid or unfit one never reaches a driver.
#[utoipa::path(post, path = "/v1/execute", operation_id = "execute", params(Execute),
    request_body(content(
        (ExecuteParts = "multipart/form-data"),
        (Module = "application/octet-stream"),
    )),
    responses((status = 200, description = "One run for each device", body = Runs)),
)]
pub(super) async fn run(
    State(app): State<Arc<App>>,
    Params(Execute { device }): Params<Execute>,
    mut upload: Upload,
) -> Result<impl IntoResponse, Problem> {
    let read = move |app: &App| {
        let (mut modules, mut images, mut job) = (Vec::new(), Vec::new(), Job::default());
        for part in upload.parts(&app.limits)? {
            match (part.field.as_str(), part.file_name.clone()) {
                ("module", name) => {
                    modules.push((name.unwrap_or(format!("module {}", modules.len() + 1)), part.bytes))
                }
                ("image", Some(name)) => images.push((name, part.bytes)),
                ("image", None) => {
                    return Err(Problem::bad_request(
                        "a part `image` needs the file name that the job calls it by",
                    ));
                }
                ("job", _) => job = Job::parse(part.text(JOB_BYTES)?.as_bytes())?,
                _ => return Err(part.unexpected(&["module", "job", "image"])),
            }
        }
        if modules.is_empty() {
            return Err(Problem::bad_request("the body has no part named `module`"));
        }
        execute::attach(&mut job, images.iter().map(|(name, bytes)| (name.as_str(), &bytes[..])))?;
        let modules: Vec<_> = modules.iter().map(|(name, bytes)| PipelineModule::new(name, bytes)).collect();
        execute::prepare(app, &modules, &job, &device.unwrap_or_default())
    };
    let to_json = |runs| {
        let mut body = Vec::new();
        spirule_formats::write_json(&mut body, &runs).map(|()| body).map_err(Problem::internal)
    };
    let body = execute::execute(&app, app.work(read).await?, to_json).await?;
    Ok(([(header::CONTENT_TYPE, "application/json")], body))
}
