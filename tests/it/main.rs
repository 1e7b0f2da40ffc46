//! End-to-end tests of the `spirule` binary. They are one program, which links once.
#![cfg(unix)]

mod baselines;
mod browser;
mod cases;
mod changes;
mod client;
mod devices;
mod drop_in;
mod files;
mod follow;
mod forms;
mod in_ci;
mod ingest;
mod library;
mod limits;
mod lookup;
mod operations;
mod overlays;
mod pages;
mod pipelines;
mod pool;
mod profiles;
mod reduce;
mod released;
mod sanitizer;
mod service;
mod suite;
mod support;
mod validate;
