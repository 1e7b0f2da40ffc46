//! Random text, for secrets and multipart boundaries.

use anyhow::{Result, anyhow};

/// 128 bits from the system's generator.
pub(crate) fn hex() -> Result<String> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(|error| anyhow!("the system gave no random bytes: {error}"))?;
    Ok(format!("{:032x}", u128::from_le_bytes(bytes)))
}
