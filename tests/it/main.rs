//! End-to-end tests of the `spirule` binary. They are one program, which links once.
#![cfg(unix)]

mod baselines;
mod browser;
mod cases;
mod changes;
mod client;
mod devices;
mod devices_page;
mod draws;
mod drivers;
mod drop_in;
mod files;
mod fit;
mod follow;
mod ingest;
mod library;
mod limits;
mod lookup;
mod nats;
mod operations;
mod overlays;
mod pages;
mod pipelines;
mod pool;
mod profiles;
mod reduce;
mod released;
mod requirements;
mod resources;
mod sanitizer;
mod service;
mod shaders;
mod suite;
mod support;
mod validate;
