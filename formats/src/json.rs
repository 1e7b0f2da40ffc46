//! JSON. The modules come first, since the other fields are known only after the last of them.

use std::io::{self, Write};

use serde_json::{Value, json};
use spirule_engine::Report;

use crate::inert::write_value;
use crate::summary::Summary;
use crate::{Setting, run_notes};

pub(crate) const START: &str = r#"{"modules":["#;

pub(crate) fn write_module(out: &mut impl Write, report: &Report, is_first: bool) -> io::Result<()> {
    out.write_all(if is_first { b"" } else { b"," })?;
    write_value(out, report)
}

pub(crate) fn finish(out: &mut impl Write, setting: &Setting, summary: &Summary) -> io::Result<()> {
    let mut rest = json!({
        "catalog": setting.catalog,
        "target_env": setting.target_env,
        "awaiting_review": setting.awaiting_review,
        "notes": run_notes(setting, &summary.unchecked_rules),
    });
    if !summary.unreadable.is_empty() {
        rest["unreadable"] = json!(summary.unreadable);
    }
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
