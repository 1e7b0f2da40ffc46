//! Turns the Khronos documents into spirule's catalog.

pub mod grammar;
