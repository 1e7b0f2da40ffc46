//! `POST /v1/impact`.

use std::sync::Arc;

use axum::Json;
use axum::extract::{RawQuery, State};
use spirule_frontend::{Arity, Choices};
use spirule_lookup::Impact;
use utoipa::openapi::Required;
use utoipa::openapi::path::{Parameter, ParameterIn};

use super::bodies::{Module, ValidateParts};
use super::validate::describe_parameters;
use crate::app::App;
use crate::batch::Batch;
use crate::body::Upload;
use crate::problem::Problem;

struct Query;

impl utoipa::IntoParams for Query {
    fn into_params(_: impl Fn() -> Option<ParameterIn>) -> Vec<Parameter> {
        let edition =
            |name| (name, Arity::One("EDITION"), "1.6r2 for the core spec, DOCUMENT@EDITION for the rest");
        let mut parameters = describe_parameters(&["from", "to"].map(edition));
        parameters.iter_mut().take(2).for_each(|parameter| parameter.required = Required::True);
        parameters
    }
}

/// Find the modules whose diagnostics differ between two editions
///
/// The body is as for `/v1/validate`.
#[utoipa::path(post, path = "/v1/impact", params(Query),
    request_body(content(
        (Module = "application/octet-stream"),
        (ValidateParts = "multipart/form-data"),
    )),
    responses((status = 200, description = "The modules that are affected", body = Impact)),
)]
pub(super) async fn impact(
    State(app): State<Arc<App>>,
    RawQuery(query): RawQuery,
    mut upload: Upload,
) -> Result<Json<Impact>, Problem> {
    let (mut choices, mut from, mut to) = (Choices::default(), None, None);
    for (key, value) in form_urlencoded::parse(query.unwrap_or_default().as_bytes()) {
        match &*key {
            "from" => from = Some(value.into_owned()),
            "to" => to = Some(value.into_owned()),
            _ => choices.push(&key, &value)?,
        }
    }
    let (from, to) =
        from.zip(to).ok_or_else(|| Problem::bad_request("`from` and `to` name the two editions"))?;
    app.work(move |app| {
        let batch = Batch::new(app, upload.parts(&app.limits)?, "module", &mut choices)?;
        app.lookup().impact([&from, &to], &choices, |choices| batch.validate(app, choices, &[])).map(Json)
    })
    .await
}
