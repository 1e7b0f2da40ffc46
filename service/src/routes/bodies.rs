//! The schemas of the bodies that are not JSON.

#![expect(dead_code, reason = "`Upload` reads these bodies; the types only describe them")]

use serde::Deserialize;
use spirule_device::Job;
use utoipa::ToSchema;

/// A SPIR-V binary, hex text or assembly text.
#[derive(Deserialize, ToSchema)]
#[schema(value_type = String, format = Binary)]
pub(super) struct Module(Vec<u8>);

#[derive(Deserialize, ToSchema)]
#[schema(value_type = String, format = Binary)]
struct File(Vec<u8>);

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ValidateParts {
    module: Vec<Module>,
    /// House rules.
    #[serde(default)]
    rules: Vec<File>,
    /// Vulkan Profiles files.
    #[serde(default)]
    profile: Vec<File>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ExecuteParts {
    /// A compute module, or the stages of a draw.
    module: Vec<Module>,
    #[serde(default)]
    job: Job,
    /// The PNG files that the job names.
    #[serde(default)]
    image: Vec<File>,
}
