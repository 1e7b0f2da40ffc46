use std::io::Write;
use std::process::{Command, Stdio};

use spirule_spirv::{Disassembler, Module};

use crate::{GRAMMAR, words};

fn spirv_as(text: &str) -> Module<'static> {
    let mut child = Command::new("spirv-as")
        .args(["--preserve-numeric-ids", "-o", "-", "-"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdin.take().unwrap().write_all(text.as_bytes()).unwrap();
    Module::decode(&GRAMMAR, &child.wait_with_output().unwrap().stdout).unwrap().into_owned()
}

#[test]
#[ignore = "needs the shared corpus and spirv-as"]
fn real_modules_round_trip_here_and_through_spirv_as() {
    let conform = std::env::var("SPIRULE_SHARED").unwrap() + "/tools/conform";
    let folder = concat!(env!("CARGO_TARGET_TMPDIR"), "/real");
    assert!(
        Command::new(conform)
            .args(["-", "unpack", "--set", "real", "--to", folder])
            .status()
            .unwrap()
            .success()
    );
    let mut count = 0;
    for path in std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let bytes = std::fs::read(&path).unwrap();
        let Ok(module) = Module::decode(&GRAMMAR, &bytes) else { continue };
        let text = Disassembler::numeric().module(&module);
        assert!(words(&text)[5..] == module.words()[5..], "{path:?}");
        assert!(spirv_as(&text).words()[5..] == module.words()[5..], "{path:?}");
        assert_eq!(
            words(&Disassembler::new(&module).module(&module)).len(),
            module.words().len(),
            "{path:?}"
        );
        count += 1;
    }
    assert!(count >= 855, "only {count} modules decode");
}
