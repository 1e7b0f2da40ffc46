//! The flags that name another program to judge modules.

use std::time::Duration;

use anyhow::{Result, anyhow};
use spirule_suite::Verifier;

#[derive(clap::Args)]
pub(crate) struct VerifierFlags {
    /// How long one run of the command may take
    #[arg(long, value_name = "SECONDS", default_value_t = 10, value_parser = clap::value_parser!(u64).range(1..=86_400))]
    timeout: u64,
    /// The verifier: {} is the module's path, {target} its target, and exit status 0 accepts
    #[arg(last = true, value_name = "COMMAND")]
    command: Vec<String>,
}

impl VerifierFlags {
    pub fn verifier(&self) -> Result<Option<Verifier>> {
        let made = || {
            Verifier::new(self.command.clone(), Duration::from_secs(self.timeout)).map_err(|why| anyhow!(why))
        };
        (!self.command.is_empty()).then(made).transpose()
    }
}
