//! One file for each subcommand: an `Args` and a `run`.

mod assemble;
mod audit;
mod changes;
mod completions;
mod devices;
mod disassemble;
mod export;
mod impact;
mod ingest;
mod lookup;
mod reduce;
mod requirements;
mod run;
mod serve;
pub(crate) mod spirv_val;
mod suite;
pub(crate) mod token;
mod validate;
mod worker;

use std::process::ExitCode;

/// Validates SPIR-V against the Khronos specifications
#[derive(clap::Parser)]
#[command(name = "spirule", version, defer = true)]
pub(crate) enum Command {
    /// Validate modules
    Validate(validate::Args),
    /// Print the least that a Vulkan device needs in order to load the modules
    Requirements(requirements::Args),
    /// Read the Khronos documents into the database, for their sentences and for new editions
    Ingest(ingest::Args),
    #[command(flatten)]
    Lookup(lookup::Command),
    /// Show what changed between two editions, or in all documents since a day
    Changes(changes::Args),
    /// Find the modules whose verdict differs between two editions
    Impact(impact::Args),
    /// Write a module that breaks each rule, and its valid twin
    Suite(suite::Args),
    /// Find the rules that another verifier does not enforce
    Audit(audit::Args),
    /// Shrink a module while it breaks a rule, or while a command fails on it
    Reduce(reduce::Args),
    /// Print the rules with their checks, as JSON or for MLIR's ODS
    Export(export::Args),
    /// Serve the HTTP API and the web pages
    Serve(serve::Args),
    /// Make a bearer token for the service
    Token(token::Args),
    /// Run a compute module, or the stages of a draw, on Vulkan devices
    Run(run::Args),
    /// List the Vulkan devices, or export one as a profile
    Devices(devices::Args),
    /// Offer this machine's devices through NATS
    Worker(worker::Args),
    /// Assemble text into a binary module
    As(assemble::Args),
    /// Disassemble a binary module
    Dis(disassemble::Args),
    /// Print completions for a shell
    Completions(completions::Args),
    #[command(name = crate::flags::DEVICE_PROCESS, hide = true)]
    DeviceProcess,
}

impl Command {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        match self {
            Self::Validate(args) => validate::run(args),
            Self::Requirements(args) => requirements::run(args),
            Self::Ingest(args) => ingest::run(args),
            Self::Lookup(command) => lookup::run(command),
            Self::Changes(args) => changes::run(args),
            Self::Impact(args) => impact::run(args),
            Self::Suite(args) => suite::run(args),
            Self::Audit(args) => audit::run(args),
            Self::Reduce(args) => reduce::run(args),
            Self::Export(args) => export::run(args),
            Self::Serve(args) => serve::run(args),
            Self::Token(args) => token::run(args),
            Self::Run(args) => run::run(args),
            Self::Devices(args) => devices::run(args),
            Self::Worker(args) => worker::run(args),
            Self::As(args) => assemble::run(args),
            Self::Dis(args) => disassemble::run(args),
            Self::Completions(args) => completions::run(args),
            Self::DeviceProcess => Ok(spirule_device::worker_main().map(|()| ExitCode::SUCCESS)?),
        }
    }
}
