//! The built-in checks, as the build script translates them to Rust for an optimised build.
#![allow(unused, clippy::all)]

use spirule_engine::sieve::*;

include!(concat!(env!("OUT_DIR"), "/sieve.rs"));
