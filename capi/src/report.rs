//! A report, with its strings in the form that C reads.

use std::ffi::{CString, c_char, c_int};
use std::ptr::null;
use std::sync::OnceLock;

use spirule_engine::{Report, Severity};

use crate::boundary::guarded;

pub struct OwnedReport {
    report: Report,
    diagnostics: Vec<Diagnostic>,
    /// What the diagnostics point to.
    _strings: Vec<CString>,
    text: OnceLock<CString>,
    json: OnceLock<CString>,
}

#[repr(C)]
pub struct Diagnostic {
    rule: *const c_char,
    severity: c_int,
    message: *const c_char,
    help: *const c_char,
    instruction: usize,
    instruction_text: *const c_char,
    source_file: *const c_char,
    source_line: u32,
    source_column: u32,
    check: *const c_char,
    url: *const c_char,
}

/// A zero byte in a module's text would end the string early.
pub fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\u{fffd}")).unwrap_or_default()
}

impl OwnedReport {
    pub fn new(report: Report) -> Self {
        let mut strings = Vec::new();
        let mut kept =
            |text: Option<&String>| text.map_or(null(), |text| strings.push_mut(c_string(text)).as_ptr());
        let diagnostics = report.diagnostics.iter().map(|it| Diagnostic {
            rule: kept(Some(&it.rule)),
            severity: (it.severity == Severity::Error).into(),
            message: kept(Some(&it.message)),
            help: kept(it.help.as_ref()),
            instruction: it.instruction.as_ref().map_or(usize::MAX, |place| place.index),
            instruction_text: kept(it.instruction.as_ref().map(|place| &place.text)),
            source_file: kept(it.source.as_ref().map(|source| &source.file)),
            source_line: it.source.as_ref().map_or(0, |source| source.line),
            source_column: it.source.as_ref().map_or(0, |source| source.column),
            check: kept(Some(&it.citation.check)),
            url: kept(it.citation.url.as_ref()),
        });
        let diagnostics = diagnostics.collect();
        Self { report, diagnostics, _strings: strings, text: OnceLock::new(), json: OnceLock::new() }
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn spirule_report_valid(report: Option<&OwnedReport>) -> bool {
    report.is_some_and(|it| it.report.valid)
}

#[unsafe(no_mangle)]
pub extern "C" fn spirule_report_count(report: Option<&OwnedReport>) -> usize {
    report.map_or(0, |it| it.diagnostics.len())
}

#[unsafe(no_mangle)]
pub extern "C" fn spirule_report_diagnostic(
    report: Option<&OwnedReport>,
    index: usize,
) -> Option<&Diagnostic> {
    report?.diagnostics.get(index)
}

#[unsafe(no_mangle)]
pub extern "C" fn spirule_report_text(report: Option<&OwnedReport>) -> *const c_char {
    let text = |it: &OwnedReport| {
        it.text.get_or_init(|| c_string(&spirule_formats::report_text(&it.report))).as_ptr()
    };
    guarded(|| report.map(text)).unwrap_or(null())
}

#[unsafe(no_mangle)]
pub extern "C" fn spirule_report_json(report: Option<&OwnedReport>) -> *const c_char {
    let json = |it: &Report| c_string(&serde_json::to_string(it).unwrap_or_default());
    guarded(|| report.map(|it| it.json.get_or_init(|| json(&it.report)).as_ptr())).unwrap_or(null())
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirule_report_free(report: *mut OwnedReport) {
    if !report.is_null() {
        drop(unsafe { Box::from_raw(report) });
    }
}
