//! Packs the wheel from what cargo has just built, and runs `test_spirule.py` in a fresh environment.
#![cfg(target_os = "linux")]

use std::fs;
use std::process::Command;

fn run(command: &mut Command) {
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "{command:?} failed:\n{printed}");
}

#[test]
#[ignore = "needs Python with hatchling, and the whole workspace built"]
fn the_wheel_installs_and_passes_its_tests() {
    let (scratch, libraries) =
        (tempfile::tempdir().unwrap(), std::env::current_exe().unwrap().with_file_name(""));
    let (folder, checkout) = (scratch.path(), fs::canonicalize("..").unwrap());
    // Without their symbols they are a third of the size, and so much quicker to compress.
    for (built, name) in [("libspirule_python.so", "libspirule_python.so"), ("../spirule", "spirule")] {
        run(Command::new("strip").arg("-o").arg(folder.join(name)).arg(libraries.join(built)));
    }
    let mut pack = Command::new("hatchling");
    run(pack
        .args(["build", "--target", "wheel", "--directory"])
        .arg(folder)
        .env("SPIRULE_BUILT", folder)
        .current_dir(&checkout));
    run(Command::new("python3").args(["-m", "venv", "venv"]).current_dir(folder));
    let python = || {
        let mut command = Command::new(folder.join("venv/bin/python"));
        command.current_dir(folder);
        command
    };
    run(python().args(["-m", "pip", "install", "--no-index", "--find-links", ".", "spirule"]));
    run(python().arg(checkout.join("python/tests/test_spirule.py")));
}
