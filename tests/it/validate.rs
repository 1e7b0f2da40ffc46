use serde_json::json;

use crate::support::*;

#[test]
fn text_shows_the_operand_its_definition_and_the_rule() {
    let output = spirule(&format!("validate {INVALID}"));
    assert_eq!(output.code, 1);
    assert_has(&output.stdout, &format!("error[{BROKEN_RULE}]"));
    assert_has(&output.stdout, &format!("{INVALID}:18"));
    assert_has(
        &output.stdout,
        "%transform %zoom\n   |                                                  ^^^^^\n",
    );
    assert_has(&output.stdout, "%zoom is defined here");
    assert_has(&output.stdout, "#OpMatrixTimesScalar");
    assert_eq!(output.stdout.matches("no client API's rules were checked").count(), 1);
}

#[test]
fn a_file_past_the_size_limit_is_refused_and_never_read_in_part() {
    let folder = Folder::new();
    let path = folder.write("huge.spvasm", read(VALID) + "\n;");
    std::fs::File::options().append(true).open(&path).unwrap().set_len((128 << 20) + 1).unwrap();
    let (validated, assembled) = (spirule(&format!("validate {path}")), spirule(&format!("as {path} -o -")));
    assert_eq!((validated.code, assembled.code), (1, 2));
    assert_has(&validated.stdout, "larger than 128 MiB");
    assert_has(&assembled.stderr, "larger than 128 MiB");
}

#[test]
fn the_exit_status_tells_valid_from_invalid_from_trouble() {
    let code = |arguments: &str| spirule(&format!("validate {arguments}")).code;
    assert_eq!(
        [code(VALID), code(&format!("{VALID} {INVALID}")), code("Cargo.toml"), code("-")],
        [0, 1, 1, 1]
    );
    assert_eq!(
        [code("absent.spv"), code(""), code(&format!("--target-env vulcan {VALID}")), code("src")],
        [2; 4]
    );
    assert_eq!(code(&format!("--allow {BROKEN_RULE} {INVALID}")), 0);
}

#[test]
fn an_unreadable_file_does_not_hide_the_others() {
    let output = spirule(&format!("validate --format json absent.spv {INVALID}"));
    assert_eq!((output.code, each(&output.json()["modules"], "name")), (2, vec![INVALID]));
    assert_has(&output.stderr, "absent.spv");
}

#[test]
fn a_folder_is_reported_in_one_order_on_any_number_of_threads() {
    let folder = Folder::new();
    let names: Vec<_> = (10..40)
        .map(|number| folder.write(&native(&format!("{}/{number}.spvasm", number / 10)), read(VALID)))
        .collect();
    folder.write("notes.txt", "not a module");
    for jobs in [1, 4] {
        let output = spirule(&format!("validate --format json --jobs {jobs} {}", folder.path("")));
        assert_eq!(each(&output.json()["modules"], "name"), names);
    }
}

#[test]
fn line_endings_marks_and_byte_order_change_nothing() {
    let rules = |input: &[u8]| {
        piped("validate --format json -", input).json()["modules"][0]["diagnostics"][0]["rule"].take()
    };
    let swapped: Vec<_> = assembled(INVALID).chunks(4).flat_map(|word| word.iter().rev().copied()).collect();
    let windows = format!("\u{feff}{}", read(INVALID).replace('\n', "\r\n").replace("  ", "\t"));
    assert_eq!([rules(&assembled(INVALID)), rules(&swapped), rules(windows.as_bytes())], [BROKEN_RULE; 3]);
}

#[test]
fn disassembly_assembles_to_the_same_words() {
    let folder = Folder::new();
    let text = folder.write("again.spvasm", piped("dis --raw-id", assembled(VALID)).stdout);
    assert_eq!(assembled(&text), assembled(VALID));
    assert_eq!([piped("dis", "text").code, piped("as -o -", "%1 = OpNothing").code], [1, 1]);
}

#[test]
fn a_project_file_is_found_from_below_and_flags_win() {
    let folder = Folder::new();
    for name in ["spirule.toml", "house.rules"] {
        folder.write(name, read(&format!("examples/project/{name}")));
    }
    folder.write("shaders/a.spvasm", read(INVALID));
    let validate = |flags: &[&str]| {
        let mut command = program(BINARY);
        command
            .current_dir(folder.path("shaders"))
            .args(["validate", "--format", "json", "a.spvasm"])
            .args(flags);
        run(&mut command, b"").json()
    };
    let report = validate(&[]);
    assert_eq!(report["target_env"], "vulkan1.3");
    assert_eq!(each(&report["modules"][0]["diagnostics"], "rule"), ["ACME-NoFloat64", BROKEN_RULE]);
    assert_eq!(each(&report["modules"][0]["diagnostics"], "severity"), ["warning", "error"]);
    assert_eq!(validate(&["--target-env", "spv1.5"])["target_env"], "spv1.5");
    assert_eq!(validate(&["--no-config"])["target_env"], json!(null));
}

#[test]
fn a_mistake_in_a_project_file_is_named() {
    let folder = Folder::new();
    let output =
        spirule(&format!("validate --config {} {VALID}", folder.write("spirule.toml", "target-evn = 'x'")));
    assert_eq!(output.code, 2);
    assert_has(&output.stderr, "spirule.toml\": unknown parameter \"target-evn\"; try target-env");
}

#[test]
fn every_format_says_that_no_client_api_was_checked_and_what_it_left_out() {
    assert_has(&spirule(&format!("impact 1.6r2 1.6r3 {VALID}")).stdout, "no client API's rules were checked");
    let twice = "%again = OpMatrixTimesScalar %mat2x3 %transform %zoom\nOpReturn";
    for format in ["text", "json", "sarif", "junit", "github"] {
        for (target, is_checked) in
            [("", false), ("spv1.6", false), ("opengl4.5", false), ("vulkan1.3", true), ("opencl2.2", true)]
        {
            let flag = if target.is_empty() { String::new() } else { format!("--target-env {target}") };
            let out = spirule(&format!("validate --format {format} {flag} {VALID}")).stdout;
            let out = out.replace("&apos;", "'");
            assert_eq!(out.contains("no client API's rules were checked"), !is_checked, "{format} {target}");
        }
        let line = format!("validate --format {format} --max-diagnostics 1 -");
        let out = piped(&line, read(INVALID).replace("OpReturn", twice)).stdout;
        assert_has(&out, if format == "json" { r#""omitted":1"# } else { "1 diagnostic more, not shown" });
        let warned = spirule(&format!("validate --format {format} --warn {BROKEN_RULE} {INVALID}"));
        assert!(warned.code == 0 && warned.stdout.contains(BROKEN_RULE), "{format}");
    }
}

#[test]
fn names_from_a_module_or_a_file_stay_inert() {
    let hostile = "\n::error::x ##[error] <a>\u{1b}[2J";
    let folder = Folder::new();
    let named = format!("%file = OpString \"{hostile}\"\nOpName %zoom \"{hostile}\"\n%void =");
    let text = read(INVALID).replace("%void =", &named).replace("%scaled =", "OpLine %file 1 1\n%scaled =");
    let path =
        folder.write(&permitted(&format!("{hostile}.spv")), assembled(&folder.write("a.spvasm", text)));
    for format in ["text", "json", "sarif", "junit", "github"] {
        let Output { code, stdout, .. } =
            run(program(BINARY).args(["validate", "--format", format, &path]), b"");
        assert!(code == 1 && !stdout.contains('\u{1b}') && !stdout.contains("##["), "{stdout}");
        assert_eq!(
            stdout.lines().filter(|line| line.trim().starts_with("::")).count(),
            usize::from(format == "github")
        );
        assert!(format != "junit" || !stdout.contains("<a>"));
    }
}

#[test]
fn completions_know_the_flags() {
    assert_has(&spirule("completions bash").stdout, "--relax-block-layout");
}

#[test]
#[cfg(all(target_os = "linux", target_endian = "little"))]
fn the_binary_is_position_independent() {
    use std::io::Read;
    let mut header = [0; 18];
    std::fs::File::open(BINARY).unwrap().read_exact(&mut header).unwrap();
    // ELF's `e_type` is `ET_DYN`.
    assert_eq!(header[16..], [3, 0]);
}
