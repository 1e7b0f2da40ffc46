//! Turns the Khronos documents into spirule's catalog.
