//! The name of each native clause in `checks/`, as the build script finds them.
#![allow(non_upper_case_globals, reason = "one search finds a clause and its report")]
// A clause that no pass reports would never fail.
#![deny(dead_code)]

use spirule_engine::Native;

include!(concat!(env!("OUT_DIR"), "/clauses.rs"));
