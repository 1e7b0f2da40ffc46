//! The API's reference, read from the OpenAPI document.

use askama::Template;
use axum::Extension;
use serde_json::Value;

use super::{Page, render};
use crate::problem::Problem;
use crate::routes::OpenApiDocument;

#[derive(Template)]
#[template(path = "api.html")]
struct Reference {
    operations: Vec<Operation>,
    schemas: Vec<(String, Field, Vec<Field>)>,
}

struct Operation {
    id: String,
    method: String,
    path: String,
    summary: String,
    description: String,
    parameters: Vec<Field>,
    bodies: Vec<Field>,
    answers: Vec<Field>,
}

/// A row of a table.
struct Field {
    name: String,
    kind: String,
    /// The schema that `kind` names, if any.
    schema: Option<String>,
    about: String,
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().replace('`', "")
}

fn members(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

/// A schema's type in words, and the named schema in it.
fn kind(schema: &Value) -> (String, Option<String>) {
    if let Some(name) = schema["$ref"].as_str().and_then(|reference| reference.rsplit('/').next()) {
        return (name.into(), Some(name.into()));
    }
    if schema["items"].is_object() {
        let (item, named) = kind(&schema["items"]);
        return (format!("list of {item}"), named);
    }
    let alternatives: Vec<_> = items(&schema["oneOf"]).map(kind).collect();
    let plain = schema.get("enum").unwrap_or(&schema["type"]);
    let words =
        alternatives.iter().map(|(word, _)| word.clone()).chain(items(plain).chain([plain]).map(text));
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    (words.join(" | "), alternatives.into_iter().find_map(|(_, named)| named))
}

fn field(name: &str, schema: &Value, about: &Value) -> Field {
    let (kind, named) = kind(schema);
    Field { name: name.into(), kind, schema: named, about: text(about) }
}

fn contents(prefix: &str, holder: &Value) -> Vec<Field> {
    let one = |(media_type, content): (_, &Value)| {
        field(&format!("{prefix}{media_type}"), &content["schema"], &holder["description"])
    };
    let mut fields: Vec<_> = members(&holder["content"]).map(one).collect();
    // The description is of all the media types.
    fields.iter_mut().skip(1).for_each(|field| field.about.clear());
    fields
}

fn properties(schema: &Value) -> Vec<Field> {
    let own = members(&schema["properties"]).map(|(name, it)| field(name, it, &it["description"]));
    let included = items(&schema["allOf"]).flat_map(|part| match part.get("$ref") {
        Some(_) => vec![field("all fields of", part, &Value::Null)],
        None => properties(part),
    });
    own.chain(included).collect()
}

pub(super) async fn page(Extension(document): Extension<OpenApiDocument>) -> Page {
    let document: Value = serde_json::from_slice(&document.0).map_err(Problem::internal)?;
    let operations = members(&document["paths"]).flat_map(|(path, item)| {
        members(item).map(|(method, operation)| Operation {
            id: text(&operation["operationId"]),
            method: method.to_uppercase(),
            path: path.clone(),
            summary: text(&operation["summary"]),
            description: text(&operation["description"]),
            parameters: items(&operation["parameters"])
                .map(|it| field(&text(&it["name"]), &it["schema"], &it["description"]))
                .collect(),
            bodies: contents("", &operation["requestBody"]),
            answers: members(&operation["responses"])
                .flat_map(|(status, it)| contents(&format!("{status} "), it))
                .collect(),
        })
    });
    let mut operations: Vec<_> = operations.collect();
    operations
        .sort_by_key(|operation| (operation.path != "/v1/validate", !operation.path.starts_with("/v1/")));
    let schemas = members(&document["components"]["schemas"]);
    let schemas =
        schemas.map(|(name, it)| (name.clone(), field(name, it, &it["description"]), properties(it)));
    render(&Reference { operations, schemas: schemas.collect() })
}
