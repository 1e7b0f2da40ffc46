//! Flags that several subcommands take.

mod database;
mod filter;
mod mirror;
mod pool;
mod selection;
mod verifier;

pub(crate) use self::database::DatabaseFlag;
pub(crate) use self::filter::{Chosen, FilterFlags};
pub(crate) use self::mirror::MirrorFlag;
pub(crate) use self::pool::{DEVICE_PROCESS, PoolFlags, run_daemon, stop_signal};
pub(crate) use self::selection::SelectionFlags;
pub(crate) use self::verifier::VerifierFlags;

/// The forms of an answer other than a validation report.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Output {
    Text,
    Json,
}
