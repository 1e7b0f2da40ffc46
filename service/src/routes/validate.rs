//! `POST /v1/validate`.

use std::sync::Arc;

use axum::extract::{RawQuery, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use spirule_formats::{AUTO, Format, JsonReports};
use spirule_frontend::{Arity, Choices, parameters};
use spirule_rules::Target;
use utoipa::openapi::path::{Parameter, ParameterBuilder, ParameterIn};
use utoipa::openapi::{ObjectBuilder, Required, Schema, Type};

use super::bodies::{Module, ValidateParts};
use crate::app::App;
use crate::batch::Batch;
use crate::body::Upload;
use crate::problem::Problem;

/// The parameters of the route itself, beside those of a selection.
const OWN: [(&str, Arity, &str); 5] = [
    ("format", Arity::One("FORMAT"), "The form of the answer (json)"),
    ("fail", Arity::Switch, "Answer 422 when a module is invalid"),
    ("name", Arity::One("NAME"), "What to call a module that comes without a file name"),
    ("device", Arity::Many("NAME"), "Check the fit with these devices, or with `all`"),
    (
        "entry-point",
        Arity::Many("MODULE#NAME"),
        "With `pipeline`: of that module, only the entry points so named are stages",
    ),
];

struct Query {
    choices: Choices,
    format: Format,
    fail: bool,
    name: String,
    devices: Vec<String>,
    entry_points: Vec<String>,
}

impl Query {
    fn parse(text: &str) -> Result<Self, Problem> {
        let mut query = Self {
            choices: Choices::default(),
            format: Format::Json,
            fail: false,
            name: "module".into(),
            devices: Vec::new(),
            entry_points: Vec::new(),
        };
        for (key, value) in form_urlencoded::parse(text.as_bytes()) {
            match &*key {
                "format" => query.format = value.parse().map_err(Problem::bad_request)?,
                "fail" => query.fail = Choices::switch(&key, &value)?,
                "name" => query.name = value.into(),
                "device" => query.devices.extend(value.split(',').map(Into::into)),
                "entry_point" => query.entry_points.push(value.into()),
                _ => query.choices.push(&key, &value)?,
            }
        }
        Ok(query)
    }
}

impl utoipa::IntoParams for Query {
    fn into_params(_: impl Fn() -> Option<ParameterIn>) -> Vec<Parameter> {
        describe_parameters(&OWN)
    }
}

/// A route's own parameters, then those of a selection.
pub(super) fn describe_parameters(own: &[(&'static str, Arity, &'static str)]) -> Vec<Parameter> {
    let describe = |(name, arity, help): (&str, Arity, &str)| {
        let string = ObjectBuilder::new().schema_type(Type::String);
        let schema: Schema = match (name, arity) {
            ("format", _) => string.enum_values(Some(Format::NAMES)).into(),
            ("pipelines", _) => string.enum_values(Some(["by-name"])).into(),
            ("target-env", _) => {
                string.enum_values(Some(Target::ALL.iter().map(|target| target.name()).chain([AUTO]))).into()
            }
            (_, Arity::Switch) => string.schema_type(Type::Boolean).into(),
            (_, Arity::One("N")) => string.schema_type(Type::Integer).minimum(Some(0)).into(),
            (_, Arity::One(_)) => string.into(),
            (_, Arity::Many(_)) => utoipa::openapi::ArrayBuilder::new().items(string).into(),
        };
        let parameter = ParameterBuilder::new().name(name.replace('-', "_")).parameter_in(ParameterIn::Query);
        parameter.required(Required::False).description(Some(help)).schema(Some(schema)).build()
    };
    let selection = parameters().map(|parameter| (parameter.name, parameter.arity, parameter.help));
    own.iter().copied().chain(selection).map(describe).collect()
}

/// Validate modules
///
/// The body is one module, as a binary or as assembly, or many as multipart. `Content-Encoding` may be `gzip` or `zstd`.
#[utoipa::path(post, path = "/v1/validate", params(Query),
    request_body(content(
        (Module = "application/octet-stream"),
        (ValidateParts = "multipart/form-data"),
    )),
    responses(
        (status = 200, description = "The reports, whatever their verdicts", content(
            (JsonReports = "application/json"),
            (Object = "application/sarif+json"), (str = "application/xml"), (str = "text/plain"),
        )),
        (status = 422, description = "The reports, when `fail` is set and a module is invalid", content(
            (JsonReports = "application/json"),
            (Object = "application/sarif+json"), (str = "application/xml"), (str = "text/plain"),
        )),
    ),
)]
pub(super) async fn validate(
    State(app): State<Arc<App>>,
    RawQuery(query): RawQuery,
    upload: Upload,
) -> Result<Response, Problem> {
    let query = Query::parse(&query.unwrap_or_default())?;
    app.work(|app| answer(app, query, upload)).await
}

fn answer(app: &App, query: Query, mut upload: Upload) -> Result<Response, Problem> {
    let Query { mut choices, format, fail, name, devices, entry_points } = query;
    let mut batch = Batch::new(app, upload.parts(&app.limits)?, &name, &mut choices)?;
    entry_points.iter().try_for_each(|value| batch.pick_entry_point(value))?;
    let reports = batch.validate(app, choices, &devices)?;
    let mut body = Vec::with_capacity(512);
    format.write(&mut body, &reports, false).map_err(Problem::internal)?;
    let status = if fail && !reports.all_valid() { StatusCode::UNPROCESSABLE_ENTITY } else { StatusCode::OK };
    Ok((status, [(header::CONTENT_TYPE, format.media_type())], body).into_response())
}
