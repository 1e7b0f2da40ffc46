//! The binary under the name `spirv-val`.

use crate::support::*;

fn spirv_val(line: &str, input: &[u8]) -> Output {
    // A hard link needs no rights on Windows, but must be on the binary's own drive.
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let link = folder.path().join("spirv-val").with_extension(std::env::consts::EXE_EXTENSION);
    std::fs::hard_link(BINARY, &link).unwrap();
    run(program(link).args(line.split_whitespace()), input)
}

#[test]
fn it_is_silent_on_success() {
    let flags =
        "--target-env vulkan1.1 --relax-block-layout --max-struct-depth 9 --buffer-descriptor-layout 16:8 -";
    for line in ["", flags] {
        let Output { code, stdout, stderr } = spirv_val(line, &assembled(VALID));
        assert_eq!((code, stdout + &stderr), (0, String::new()));
    }
}

#[test]
fn every_failure_is_one_and_goes_to_standard_error() {
    let output = spirv_val("", &assembled(INVALID));
    assert_eq!((output.code, output.stdout.as_str()), (1, ""));
    assert_has(&output.stderr, BROKEN_RULE);
    assert_eq!(
        ["--nonsense", "absent.spv", VALID, "--target-env x"].map(|line| spirv_val(line, b"").code),
        [1; 4]
    );
    assert_eq!(["--version", "--help"].map(|line| spirv_val(line, b"").code), [0; 2]);
}

#[test]
fn it_takes_a_folder() {
    let folder = Folder::new();
    folder.write("a.spv", assembled(VALID));
    assert_eq!(spirv_val(&folder.path(""), b"").code, 0);
    folder.write("below/b.spv", assembled(INVALID));
    assert_eq!(spirv_val(&folder.path(""), b"").code, 1);
}

#[test]
fn it_takes_hex_text_and_any_target_that_starts_with_a_known_one() {
    for (path, code) in [(VALID, 0), (INVALID, 1)] {
        assert_eq!(crate::files::hex_forms(path).map(|text| spirv_val("", text.as_bytes()).code), [code; 9]);
    }
    let mut version_1_4 = assembled(VALID);
    version_1_4[5] = 4;
    let too_new = |target: &str| {
        spirv_val(&format!("--target-env {target}"), &version_1_4).stderr.contains("is SPIR-V 1.4")
    };
    assert_eq!(["vulkan1.1spv1.3", "vulkan1.1spv1.4x"].map(too_new), [true, false]);
    let code = |target| spirv_val(&format!("--target-env {target}"), &assembled(VALID)).code;
    assert_eq!(["vulkan1.2spv1.5", "vulkan1"].map(code), [0, 1]);
    assert_eq!(spirule(&format!("validate --target-env vulkan1.10 {VALID}")).code, 2);
}
