//! The C++ example, built through the CMake package and run under AddressSanitizer.
#![cfg(target_os = "linux")]

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use spirule_rules::built_in::rulebook;
use spirule_spirv::{Version, assemble};

/// Gives the exit status and the output.
fn run(command: &mut Command) -> (Option<i32>, String) {
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    (output.status.code(), String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into())
}

/// Lays out the libraries that cargo has just built, as an archive has them.
fn install(prefix: &Path) {
    let built = std::env::current_exe().unwrap().with_file_name("");
    for (source, folder) in [
        (built.join("libspirule_c.a"), "lib"),
        (built.join("libspirule_c.so"), "lib"),
        ("../include/spirule.h".into(), "include"),
        ("cmake/spiruleConfig.cmake".into(), "lib/cmake/spirule"),
    ] {
        fs::create_dir_all(prefix.join(folder)).unwrap();
        fs::copy(&source, prefix.join(folder).join(source.file_name().unwrap())).unwrap();
    }
}

fn assembled(example: &str, folder: &Path) -> PathBuf {
    let text = fs::read_to_string(format!("../examples/{example}.spvasm")).unwrap();
    let words = assemble(rulebook().grammar(), &text, Version::from_word(0x1_0300)).unwrap().words;
    let path = folder.join(example).with_extension("spv");
    fs::write(&path, Vec::from_iter(words.into_iter().flat_map(u32::to_ne_bytes))).unwrap();
    path
}

#[test]
#[ignore = "needs CMake, and a C++ compiler with AddressSanitizer"]
fn the_example_links_both_ways_and_runs_clean() {
    let scratch = tempfile::tempdir().unwrap();
    let (prefix, build) = (scratch.path().join("prefix"), scratch.path().join("build"));
    install(&prefix);
    let mut configure = Command::new("cmake");
    configure
        .args(["-S", "example", "-DCMAKE_CXX_FLAGS=-fsanitize=address -Wall -Wextra -Werror", "-B"])
        .arg(&build);
    for command in
        [configure.env("CMAKE_PREFIX_PATH", &prefix), Command::new("cmake").arg("--build").arg(&build)]
    {
        let (status, output) = run(command);
        assert_eq!(status, Some(0), "{output}");
    }

    let [valid, invalid] = ["scale", "matrix-times-double"].map(|name| assembled(name, scratch.path()));
    for program in ["validate-static", "validate-shared"] {
        let validate = |words: &[&str], files: &[&PathBuf]| {
            run(Command::new(build.join(program)).args(words).args(files).env("ASAN_OPTIONS", "exitcode=99"))
        };
        assert_eq!(validate(&["vulkan1.3"], &[&valid; 8]), (Some(0), String::new()));
        for (words, status, expected) in [
            (&["vulkan1.3"][..], 1, "error[SPIRV-OpMatrixTimesScalar-03]: The type of Scalar"),
            (&["vulkan1.3"], 1, "= OpMatrixTimesScalar"),
            (&["vulkan1.3"], 1, "see: https://registry.khronos.org/"),
            (&["vulkan1.3", "--json"], 1, r#""rule":"SPIRV-OpMatrixTimesScalar-03""#),
            (&["vulkan1.3", "--pipeline"], 1, "pipeline"),
            (&["vulkan9"], 2, "unknown target"),
        ] {
            let (found, output) = validate(words, &[&valid, &invalid, &invalid]);
            assert!(
                found == Some(status) && output.contains(expected),
                "{program} {words:?}: {found:?} {output}"
            );
        }
    }
}
