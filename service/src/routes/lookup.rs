//! The routes that ask about the rules and their changes.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::header;
use axum::response::{IntoResponse, Response};
use serde::{Deserialize, Serialize};
use spirule_lookup::{
    Changes, Coverage, Effect, Explanations, News, Query, Results, Revision, RuleDetails, Rulesets, Specs,
};
use utoipa::{IntoParams, ToSchema};

use crate::app::App;
use crate::body::Upload;
use crate::problem::{NoParams, Params, Problem, Segment};

type Answer<T> = Result<Json<T>, Problem>;

/// Search the rules
#[utoipa::path(get, path = "/v1/rules", params(Query), responses((status = 200, description = "One page", body = Results)))]
pub(super) async fn search(State(app): State<Arc<App>>, Params(query): Params<Query>) -> Answer<Results> {
    app.ask(move |lookup| Ok(Json(lookup.search(&query)?))).await
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(crate) struct InEdition {
    /// The default is the document's default edition, or else the last one that has the rule
    #[param(nullable = false)]
    pub edition: Option<String>,
    /// Refuse a rule whose document does not apply under this target
    #[param(nullable = false)]
    pub target_env: Option<String>,
}

/// Read a rule
#[utoipa::path(get, path = "/v1/rules/{id}", params(("id" = String, Path, example = "SPIRV-OpBitcast-01"), InEdition),
    responses((status = 200, description = "The rule", body = RuleDetails)),
)]
pub(super) async fn rule(
    State(app): State<Arc<App>>,
    Segment(id): Segment,
    Params(query): Params<InEdition>,
) -> Answer<RuleDetails> {
    app.ask(move |lookup| {
        let rule = lookup.rule(&id, query.edition.as_deref()).map_err(Problem::missing)?;
        Ok(Json(rule.under(lookup, query.target_env.as_deref())?))
    })
    .await
}

#[derive(Serialize, ToSchema)]
pub(super) struct History {
    /// Oldest first.
    history: Vec<Revision>,
}

/// Follow a rule through the editions
#[utoipa::path(get, path = "/v1/rules/{id}/history", params(("id" = String, Path, example = "SPIRV-OpBitcast-01")),
    responses((status = 200, description = "One entry for each change", body = History)),
)]
pub(super) async fn history(
    State(app): State<Arc<App>>,
    Segment(id): Segment,
    _: Params<NoParams>,
) -> Answer<History> {
    app.ask(move |lookup| Ok(Json(History { history: lookup.history(&id).map_err(Problem::missing)? }))).await
}

/// Find the rules that a message is about
///
/// The body is a message of spirv-val, the Vulkan validation layers or MLIR, or a whole log.
#[utoipa::path(post, path = "/v1/explain", request_body(content = String, content_type = "text/plain"),
    responses((status = 200, description = "The rules for each message", body = Explanations)),
)]
pub(super) async fn explain(
    State(app): State<Arc<App>>,
    _: Params<NoParams>,
    mut upload: Upload,
) -> Answer<Explanations> {
    app.work(move |app| {
        let parts = upload.parts(&app.limits)?;
        let texts: Vec<_> = parts.iter().map(|part| spirule_spirv::decode_text(&part.bytes)).collect();
        Ok(Json(app.lookup().explain(&texts.join("\n"))?))
    })
    .await
}

/// List the named sets of rules that `allow`, `warn` and `deny` take
#[utoipa::path(get, path = "/v1/rulesets", responses((status = 200, description = "The rulesets", body = Rulesets)))]
pub(super) async fn rulesets(State(app): State<Arc<App>>, _: Params<NoParams>) -> Answer<Rulesets> {
    app.ask(|lookup| Ok(Json(lookup.rulesets()))).await
}

/// List the documents and their editions
#[utoipa::path(get, path = "/v1/specs", responses((status = 200, description = "The documents", body = Specs)))]
pub(super) async fn specs(State(app): State<Arc<App>>, _: Params<NoParams>) -> Answer<Specs> {
    app.ask(|lookup| Ok(Json(lookup.specs()))).await
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(crate) struct OfDocument {
    /// Only this document
    #[param(nullable = false, example = "SPIRV")]
    pub document: Option<String>,
}

/// Count the rules by status
///
/// With `document`, which may be `DOCUMENT@EDITION`, each of its sections is counted too.
#[utoipa::path(get, path = "/v1/coverage", params(OfDocument),
    responses((status = 200, description = "The counts", body = Coverage)),
)]
pub(super) async fn coverage(
    State(app): State<Arc<App>>,
    Params(query): Params<OfDocument>,
) -> Answer<Coverage> {
    app.ask(move |lookup| Ok(Json(lookup.coverage(query.document.as_deref())?))).await
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct Between {
    /// 1.6r2 for the core spec, DOCUMENT@EDITION for the rest
    #[param(example = "1.6r2")]
    from: String,
    #[param(example = "1.6r3")]
    to: String,
    /// Only changes with this effect
    #[param(inline, nullable = false)]
    effect: Option<Effect>,
    /// The form of the answer (json)
    #[param(inline, nullable = false)]
    format: Option<ChangesFormat>,
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
enum ChangesFormat {
    Json,
    Text,
    Markdown,
}

/// Show what changed between two editions
#[utoipa::path(get, path = "/v1/changes", params(Between), responses((status = 200, description = "The grouped changes",
    content((Changes = "application/json"), (str = "text/plain"), (str = "text/markdown")),
)))]
pub(super) async fn changes(
    State(app): State<Arc<App>>,
    Params(query): Params<Between>,
) -> Result<Response, Problem> {
    app.ask(move |lookup| {
        let changes = lookup.changes(&query.from, &query.to)?.only(query.effect);
        Ok(match query.format {
            None | Some(ChangesFormat::Json) => Json(changes).into_response(),
            Some(ChangesFormat::Text) => changes.to_string().into_response(),
            Some(ChangesFormat::Markdown) => {
                ([(header::CONTENT_TYPE, "text/markdown; charset=utf-8")], changes.markdown()).into_response()
            }
        })
    })
    .await
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct Since {
    /// A day, as YYYY-MM-DD
    #[param(example = "2026-01-01", pattern = "^[0-9]{4}-[0-9]{2}-[0-9]{2}$")]
    since: String,
    /// Only changes to these instructions or enumerants, separated by commas
    #[param(nullable = false)]
    opcode: Option<String>,
    /// Only changes with this effect
    #[param(inline, nullable = false)]
    effect: Option<Effect>,
}

/// Show what changed in all documents since a day
#[utoipa::path(get, path = "/v1/news", params(Since), responses((status = 200, description = "The changes of each document", body = News)))]
pub(super) async fn news(State(app): State<Arc<App>>, Params(query): Params<Since>) -> Answer<News> {
    app.ask(move |lookup| {
        let names: Vec<_> = query.opcode.iter().flat_map(|it| it.split(',')).map(String::from).collect();
        let interest = lookup.interest(&names).map_err(spirule_frontend::Error::from)?;
        Ok(Json(lookup.news(&query.since, &interest, query.effect)?))
    })
    .await
}

/// Follow new editions in a feed reader
#[utoipa::path(get, path = "/v1/changes.atom", params(OfDocument), responses(
    (status = 200, description = "An entry for each of the 20 newest editions", body = str, content_type = "application/atom+xml"),
))]
pub(super) async fn feed(
    State(app): State<Arc<App>>,
    Params(query): Params<OfDocument>,
) -> Result<impl IntoResponse, Problem> {
    let feed = app.ask(move |lookup| Ok(lookup.feed(query.document.as_deref())?)).await?;
    Ok(([(header::CONTENT_TYPE, "application/atom+xml")], feed))
}
