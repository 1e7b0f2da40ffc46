//! `validate --baseline`.

#[cfg(unix)]
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use crate::support::*;

const INDEXING: &str = "tests/baseline/indexing.spvasm";

fn validate(folder: &Folder, flags: &str) -> Output {
    let line = format!("validate --target-env vulkan1.3 --baseline baseline.json {flags}");
    run(program(BINARY).current_dir(folder.path("")).args(line.split_whitespace()), b"")
}

fn modules_in(folder: &Folder) -> Vec<String> {
    let file: serde_json::Value = serde_json::from_str(&read(&folder.path("baseline.json"))).unwrap();
    let mut modules: Vec<_> = each(&file["accepted"], "module").into_iter().map(String::from).collect();
    modules.dedup();
    modules
}

fn new_rules(folder: &Folder, flags: &str) -> Vec<String> {
    let report = validate(folder, &format!("--format json {flags}")).json();
    each(&report["modules"][0]["diagnostics"], "rule").into_iter().map(String::from).collect()
}

#[test]
fn only_an_update_records_and_only_new_diagnostics_fail() {
    let folder = Folder::new();
    folder.write("a.spvasm", read(INVALID));
    let missing = validate(&folder, "a.spvasm");
    assert_eq!((missing.code, Path::new(&folder.path("baseline.json")).exists()), (2, false));
    assert_has(&missing.stderr, "--update-baseline");
    assert_eq!(["--update-baseline a.spvasm", "a.spvasm"].map(|flags| validate(&folder, flags).code), [0, 0]);

    let second_fault = "%again = OpMatrixTimesScalar %mat2x3 %transform %zoom\nOpReturn";
    folder.write("a.spvasm", read(INVALID).replace("OpReturn", second_fault));
    let output = validate(&folder, "a.spvasm");
    assert_eq!((output.code, output.stdout.matches("error[").count()), (1, 1));
    assert_has(&output.stdout, "%again");
}

#[test]
fn a_file_that_is_no_baseline_is_never_written_over() {
    let folder = Folder::new();
    folder.write("a.spvasm", read(INVALID));
    let path = folder.write("baseline.json", r#"{"name": "something else"}"#);
    assert_eq!(["a.spvasm", "--update-baseline a.spvasm"].map(|flags| validate(&folder, flags).code), [2, 2]);
    assert_has(&read(&path), "something else");
}

#[test]
fn an_update_keeps_the_other_files_that_exist_and_stale_entries_are_counted() {
    let folder = Folder::new();
    let [_, _, gone] =
        ["fixed", "kept", "lost"].map(|name| folder.write(&format!("{name}.spvasm"), read(INVALID)));
    validate(&folder, "--update-baseline .");
    assert_has(&validate(&folder, "fixed.spvasm").stderr, "stale entries: 0");
    folder.write("fixed.spvasm", read(VALID));
    std::fs::remove_file(gone).unwrap();
    assert_has(&validate(&folder, "fixed.spvasm").stderr, "stale entries: 2");
    validate(&folder, "--update-baseline fixed.spvasm");
    assert_eq!(modules_in(&folder), ["kept.spvasm"]);
}

#[test]
fn updates_side_by_side_lose_nothing() {
    let folder = Folder::new();
    let names: Vec<_> = (0..8).map(|number| format!("{number}.spvasm")).collect();
    std::thread::scope(|scope| {
        for name in &names {
            folder.write(name, read(INVALID));
            scope.spawn(|| assert_eq!(validate(&folder, &format!("--update-baseline {}", *name)).code, 0));
        }
    });
    assert_eq!(modules_in(&folder), names);
}

#[test]
#[cfg(unix)]
fn an_update_that_fails_leaves_the_file_and_one_that_works_keeps_its_link_and_mode() {
    let folder = Folder::new();
    folder.write("a.spvasm", read(INVALID));
    let real = folder.write("real.json", r#"{"accepted": []}"#);
    std::fs::set_permissions(&real, PermissionsExt::from_mode(0o640)).unwrap();
    std::os::unix::fs::symlink(&real, folder.path("baseline.json")).unwrap();
    // A cap on the size of files fails a write as a full disk does.
    let script =
        "trap '' XFSZ; ulimit -f 0; exec \"$0\" validate --baseline baseline.json --update-baseline a.spvasm";
    let failed = run(program("sh").current_dir(folder.path("")).args(["-c", script, BINARY]), b"");
    assert_eq!((failed.code, &read(&real)[..]), (2, r#"{"accepted": []}"#));
    assert_eq!(validate(&folder, "--update-baseline a.spvasm").code, 0);
    assert_has(&read(&real), BROKEN_RULE);
    assert_eq!(std::fs::metadata(&real).unwrap().permissions().mode() & 0o777, 0o640);
    assert_eq!(std::fs::read_dir(folder.path("")).unwrap().count(), 3);
}

#[test]
fn an_unrelated_edit_makes_nothing_new_and_another_breach_is_new() {
    let folder = Folder::new();
    // In a binary, a type's name has the number of another: `%_ptr_UniformConstant_21`.
    let compile = |text: &str| folder.write("a.spv", assembled(&folder.write("source.txt", text)));
    let edited = read(INDEXING)
        .replace("%21", "%71")
        .replace("%3", "%8")
        .replace("%80 =", "%90 = OpISub %int %four %four\n%80 =");
    for strictness in ["", "--strict"] {
        compile(&read(INDEXING));
        validate(&folder, &format!("--update-baseline a.spv {strictness}"));
        compile(&edited);
        for flags in ["a.spv", "a.spv --strict"] {
            assert_eq!(new_rules(&folder, flags), [""; 0], "{strictness} then {flags}");
        }
        compile(&edited.replace("OpReturn", "%91 = OpAccessChain %24 %10 %90\nOpReturn"));
        let [rule] = &new_rules(&folder, "a.spv")[..] else { panic!("one rule is broken once more") };
        assert_has(rule, "SampledImageArrayDynamicIndexing");
    }
}

/// `released.json` is as version 0.1 wrote it.
#[test]
fn a_baseline_of_the_first_release_accepts_what_it_did() {
    let folder = Folder::new();
    let released = read("tests/baseline/released.json");
    folder.write("baseline.json", &released);
    folder.write("indexing.spvasm", read(INDEXING));
    folder.write("other.spvasm", read(INVALID));
    for flags in ["indexing.spvasm", "--strict indexing.spvasm"] {
        let output = validate(&folder, flags);
        assert_has(&output.stdout, "valid: 0 errors, 0 warnings");
        assert_has(&output.stderr, "stale entries: 0");
    }
    validate(&folder, "--update-baseline other.spvasm");
    let updated = read(&folder.path("baseline.json"));
    assert!(released.lines().all(|line| updated.contains(line)), "{updated}");
    folder.write("indexing.spvasm", read(INDEXING).replace("OpReturn", "%35 = OpLoad %float %32\nOpReturn"));
    assert_eq!(new_rules(&folder, "indexing.spvasm"), ["SPIRV-OpLoad-02"]);
}

#[test]
fn a_baseline_holds_from_any_folder_and_for_more_diagnostics_than_a_report_shows() {
    let folder = Folder::new();
    let faults: String =
        (0..1200).map(|at| format!("%r{at} = OpMatrixTimesScalar %mat2x3 %transform %zoom\n")).collect();
    let module = folder.write("shaders/a.spvasm", read(INVALID).replace("OpReturn", &(faults + "OpReturn")));
    folder.write("ci/spirule.toml", "baseline = 'accepted.json'");
    for (here, line) in [
        ("", "--config ci/spirule.toml --update-baseline ./shaders"),
        ("shaders", "--config ../ci/spirule.toml a.spvasm"),
        ("ci", &module),
    ] {
        let output =
            run(program(BINARY).current_dir(folder.path(here)).arg("validate").args(line.split(' ')), b"");
        assert_eq!(output.code, 0, "{here}");
        assert_has(&output.stderr, ": 1201");
    }
    assert_has(&read(&folder.path("ci/accepted.json")), "\"../shaders/a.spvasm\"");
}
