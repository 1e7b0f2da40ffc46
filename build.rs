//! Links the release binary at a fixed address, and with its own unwinder, on Linux.
//!
//! Relocating it would take a third of the time of validating one small module. `SPIRULE_PIE=1` keeps the binary
//! position-independent, so that its address is randomised as those of its libraries, heap and stack always are.

use std::env::var;

fn main() {
    println!("cargo::rerun-if-env-changed=SPIRULE_PIE");
    let has = |name, part| var(name).is_ok_and(|value| value.contains(part));
    let is_dynamic = has("TARGET", "linux-gnu") && !has("CARGO_CFG_TARGET_FEATURE", "crt-static");
    if is_dynamic && has("PROFILE", "release") && !has("SPIRULE_PIE", "1") {
        println!("cargo::rustc-link-arg-bins=-no-pie");
        // The unwinder, so that there is one library less to load.
        println!("cargo::rustc-link-lib=static:-bundle,+whole-archive=gcc_eh");
    }
}
