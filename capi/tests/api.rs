//! The C API, called as C calls it.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_void};
use std::ptr::{null, null_mut};

use spirule_c as _;

unsafe extern "C" {
    fn spirule_validator_new(
        options: *const [*const c_char; 2],
        count: usize,
        error: *mut *mut c_char,
    ) -> *mut c_void;
    fn spirule_validator_free(validator: *mut c_void);
    fn spirule_error_free(error: *mut c_char);
    fn spirule_validate(
        validator: *const c_void,
        name: *const c_char,
        words: *const u32,
        count: usize,
    ) -> *mut c_void;
    fn spirule_validate_bytes(
        validator: *const c_void,
        name: *const c_char,
        bytes: *const u8,
        count: usize,
    ) -> *mut c_void;
    fn spirule_report_valid(report: *const c_void) -> bool;
    fn spirule_report_diagnostic(report: *const c_void, index: usize) -> *const c_void;
    fn spirule_report_text(report: *const c_void) -> *const c_char;
    fn spirule_report_free(report: *mut c_void);
}

const VALID: &str = include_str!("../../examples/scale.spvasm");

fn validator(options: &[[&CStr; 2]]) -> Result<*mut c_void, String> {
    let (options, mut error) = (Vec::from_iter(options.iter().map(|it| it.map(CStr::as_ptr))), null_mut());
    unsafe {
        let validator = spirule_validator_new(options.as_ptr(), options.len(), &mut error);
        let why = (!error.is_null()).then(|| CStr::from_ptr(error).to_string_lossy().into_owned());
        spirule_error_free(error);
        why.map_or(Ok(validator), Err)
    }
}

/// The verdict and the text of a report, which it frees.
fn read(report: *mut c_void) -> (bool, String) {
    unsafe {
        let read = (
            spirule_report_valid(report),
            CStr::from_ptr(spirule_report_text(report)).to_string_lossy().into(),
        );
        assert!(spirule_report_diagnostic(report, usize::MAX).is_null());
        spirule_report_free(report);
        read
    }
}

#[test]
fn a_wrong_option_is_named() {
    assert!(validator(&[[c"target-evn", c"vulkan1.3"]]).unwrap_err().contains("target-env"));
    assert!(validator(&[[c"rules-text", c"rule"]]).is_err());
    assert!(validator(&[[c"profile-json", c"{"]]).is_err());
}

#[test]
fn null_is_refused_and_never_followed() {
    let made = validator(&[]).unwrap();
    unsafe {
        assert!(spirule_validator_new(null(), 1, null_mut()).is_null());
        assert!(spirule_validate(null(), null(), [0].as_ptr(), 1).is_null());
        assert!(spirule_validate(made, null(), null(), 1).is_null());
        assert!(!read(spirule_validate(made, null(), null(), 0)).0);
        assert!(!spirule_report_valid(null()) && spirule_report_text(null()).is_null());
        spirule_report_free(null_mut());
        spirule_validator_free(made);
    }
}

#[test]
fn house_rules_apply_to_assembly() {
    let rule = c"rule ACME-NoFloats\n  about \"No floats.\"\n  on OpTypeFloat\n  require false";
    for (options, expected) in [(&[][..], true), (&[[c"rules-text", rule]], false)] {
        let made = validator(options).unwrap();
        let (valid, text) =
            read(unsafe { spirule_validate_bytes(made, c"a".as_ptr(), VALID.as_ptr(), VALID.len()) });
        assert_eq!((valid, text.contains("ACME-NoFloats")), (expected, !expected), "{text}");
        unsafe { spirule_validator_free(made) };
    }
}
