//! JSON. The modules come first, since the other fields are known only after the last of them.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::Serialize;
use serde_json::{Value, json};
use spirule_engine::Report;
use utoipa::ToSchema;

use crate::inert::write_value;
use crate::summary::{Summary, Unreadable};
use crate::{Setting, run_notes};

/// The reports of one run.
#[derive(Serialize, ToSchema)]
#[schema(as = Reports)]
pub struct JsonReports {
    modules: Vec<Report>,
    /// The catalog's digest.
    catalog: String,
    /// `auto` where each module's report names its own.
    #[schema(required)]
    target_env: Option<String>,
    awaiting_review: usize,
    /// The ids in `allow`, `warn` and `deny` whose rules have no check of their own, each with the reason.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    idle_severities: BTreeMap<String, String>,
    /// What the run did not check, such as the rules of a client API.
    notes: Vec<String>,
    /// On the command line, the files that have no report.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    unreadable: Vec<Unreadable>,
}

pub(crate) const START: &str = r#"{"modules":["#;

pub(crate) fn write_module(out: &mut impl Write, report: &Report, is_first: bool) -> io::Result<()> {
    out.write_all(if is_first { b"" } else { b"," })?;
    write_value(out, report)
}

pub(crate) fn finish(out: &mut impl Write, setting: &Setting, summary: &Summary) -> io::Result<()> {
    let Setting { catalog, target_env, awaiting_review, idle_severities } = setting.clone();
    let (notes, unreadable) = (run_notes(setting, &summary.unchecked_rules), summary.unreadable.clone());
    let mut rest = json!(JsonReports {
        modules: Vec::new(),
        catalog,
        target_env,
        awaiting_review,
        idle_severities,
        notes,
        unreadable
    });
    rest.as_object_mut().and_then(|fields| fields.remove("modules"));
    write_last_fields(out, &rest)?;
    writeln!(out)
}

/// Closes the list that an open object starts with, adds these fields to the object, and closes that too.
pub(crate) fn write_last_fields(out: &mut impl Write, fields: &Value) -> io::Result<()> {
    out.write_all(b"]")?;
    for (name, value) in fields.as_object().into_iter().flatten() {
        write!(out, ",\"{name}\":")?;
        write_value(out, value)?;
    }
    out.write_all(b"}")
}
