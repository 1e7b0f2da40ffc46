//! The OpenAPI document: the routes' own entries, and what they all have in common.

use axum::Extension;
use axum::body::Bytes;
use axum::http::header;
use axum::response::IntoResponse;
use serde_json::json;
use utoipa::PartialSchema;
use utoipa::openapi::OpenApi;

use crate::problem::ProblemDocument;

#[derive(Clone)]
pub(crate) struct Document(pub Bytes);

impl Document {
    pub fn new(api: &OpenApi) -> Self {
        let mut document = json!(api);
        document["info"] = json!({
            "title": "spirule",
            "description": "Validates SPIR-V against the Khronos specifications, and runs it on Vulkan devices.",
            "version": env!("CARGO_PKG_VERSION"),
        });
        let components = &mut document["components"];
        components["securitySchemes"] = json!({"token": {"type": "http", "scheme": "bearer"}});
        components["schemas"]["Problem"] = json!(ProblemDocument::schema());
        for (path, item) in document["paths"].as_object_mut().into_iter().flatten() {
            for operation in item.as_object_mut().into_iter().flat_map(|item| item.values_mut()) {
                operation["responses"]["default"] = json!({
                    "description": "A refusal; with 429 and 503, `Retry-After` says when to try again",
                    "content": {"application/problem+json": {"schema": {"$ref": "#/components/schemas/Problem"}}},
                });
                if path.starts_with("/v1/") {
                    operation["security"] = json!([{}, {"token": []}]);
                }
            }
        }
        Self(document.to_string().into())
    }
}

/// This document
#[utoipa::path(get, path = "/openapi.json", responses((status = 200, description = "OpenAPI 3.1", body = Object)))]
pub(super) async fn openapi(Extension(Document(bytes)): Extension<Document>) -> impl IntoResponse {
    ([(header::CONTENT_TYPE, "application/json")], bytes)
}
