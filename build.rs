//! Has the linker pack the command's relocations. Each run reads their whole table, so this saves memory.

use std::env::var;
use std::process::Command;

/// An older glibc cannot load packed relocations.
const GLIBC: (u32, u32) = (2, 36);

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    // A build for another machine, such as a release's, may meet any glibc.
    let is_for_this_machine = var("HOST") == var("TARGET") && var("RUSTC_LINKER").is_err();
    if is_for_this_machine && glibc().is_some_and(|version| version >= GLIBC) {
        println!("cargo::rustc-link-arg-bins=-Wl,-z,pack-relative-relocs");
    }
}

fn glibc() -> Option<(u32, u32)> {
    let answer = Command::new("getconf").arg("GNU_LIBC_VERSION").output().ok()?.stdout;
    let mut numbers = str::from_utf8(&answer).ok()?.trim().strip_prefix("glibc ")?.split('.');
    Some((numbers.next()?.parse().ok()?, numbers.next()?.parse().ok()?))
}
