//! spirule's C API. `include/spirule.h` says what each function does, and what it asks of its pointers.
#![allow(unsafe_code)]
#![allow(clippy::missing_safety_doc, reason = "the header is the documentation")]

mod boundary;
mod report;

use std::ffi::{CString, c_char};
use std::ptr::null_mut;

use boundary::{guarded, items, text};
use report::{OwnedReport, c_string};
use spirule_choices::{Choices, Validators};
use spirule_engine::{PipelineModule, Report};

#[repr(C)]
pub struct Setting {
    name: *const c_char,
    value: *const c_char,
}

#[repr(C)]
pub struct Module {
    name: *const c_char,
    words: *const u32,
    word_count: usize,
}

/// The name of a module that was given none.
const UNNAMED: &str = "<module>";

fn boxed(report: Report) -> *mut OwnedReport {
    Box::into_raw(Box::new(OwnedReport::new(report)))
}

#[unsafe(no_mangle)]
pub extern "C" fn spirule_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirule_validator_new(
    options: *const Setting,
    count: usize,
    error: *mut *mut c_char,
) -> *mut Validators {
    let make = || -> Result<Validators, String> {
        let mut choices = Choices::default();
        for option in unsafe { items(options, count) }.ok_or("the options are NULL")? {
            let (name, value) = unsafe { (text(option.name), text(option.value)) };
            let name = name.ok_or("the name of an option is NULL")?;
            choices.push_in_process(&name, &value.unwrap_or_default()).map_err(|it| it.to_string())?;
        }
        Validators::new(&spirule_rules::built_in::rulebook(), &choices).map_err(|it| it.to_string())
    };
    let made = guarded(|| Some(make())).unwrap_or(Err("spirule failed internally".into()));
    if !error.is_null() {
        unsafe { error.write(made.as_ref().err().map_or(null_mut(), |why| c_string(why).into_raw())) };
    }
    made.map_or(null_mut(), |validators| Box::into_raw(Box::new(validators)))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirule_validator_free(validator: *mut Validators) {
    if !validator.is_null() {
        drop(unsafe { Box::from_raw(validator) });
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirule_error_free(error: *mut c_char) {
    if !error.is_null() {
        drop(unsafe { CString::from_raw(error) });
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirule_validate(
    validator: Option<&Validators>,
    name: *const c_char,
    words: *const u32,
    count: usize,
) -> *mut OwnedReport {
    let (name, words) = unsafe { (text(name), items(words, count)) };
    guarded(|| Some(boxed(validator?.validate_words(name.as_deref().unwrap_or(UNNAMED), words?))))
        .unwrap_or(null_mut())
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirule_validate_bytes(
    validator: Option<&Validators>,
    name: *const c_char,
    bytes: *const u8,
    count: usize,
) -> *mut OwnedReport {
    let (name, bytes) = unsafe { (text(name), items(bytes, count)) };
    guarded(|| Some(boxed(validator?.validate(name.as_deref().unwrap_or(UNNAMED), bytes?))))
        .unwrap_or(null_mut())
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirule_validate_pipeline(
    validator: Option<&Validators>,
    modules: *const Module,
    count: usize,
    reports: *mut *mut OwnedReport,
) -> bool {
    let validate = || {
        let given = unsafe { items(modules, count) }.filter(|_| count == 0 || !reports.is_null())?;
        let read = given.iter().map(|it| unsafe { Some((text(it.name), items(it.words, it.word_count)?)) });
        let read: Vec<_> = read.collect::<Option<_>>()?;
        let stages = read
            .iter()
            .map(|(name, words)| PipelineModule::from_words(name.as_deref().unwrap_or(UNNAMED), words));
        Some(Vec::from_iter(validator?.validate_pipeline(&Vec::from_iter(stages)).into_iter().map(boxed)))
    };
    let Some(made) = guarded(validate) else { return false };
    for (at, report) in made.into_iter().enumerate() {
        unsafe { reports.add(at).write(report) };
    }
    true
}
