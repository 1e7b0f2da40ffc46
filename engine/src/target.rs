//! Target environments.

use std::fmt;
use std::str::FromStr;

use crate::SelectionError;

/// A SPIR-V or client API version, laid out as in a module's header.
pub(crate) const fn version(major: u8, minor: u8) -> u32 {
    (major as u32) << 16 | (minor as u32) << 8
}

/// The API that consumes a module.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Client {
    /// None: only the rules of SPIR-V itself apply.
    Universal,
    Vulkan,
    OpenCl,
    OpenGl,
}

/// A target environment, parsed from the names that `--target-env` takes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Target {
    name: &'static str,
    client: Client,
    client_version: u32,
    spirv_version: u32,
}

const fn target(name: &'static str, client: Client, (major, minor): (u8, u8), spirv_minor: u8) -> Target {
    Target { name, client, client_version: version(major, minor), spirv_version: version(1, spirv_minor) }
}

impl Target {
    pub const ALL: &[Target] = &[
        target("spv1.0", Client::Universal, (0, 0), 0),
        target("spv1.1", Client::Universal, (0, 0), 1),
        target("spv1.2", Client::Universal, (0, 0), 2),
        target("spv1.3", Client::Universal, (0, 0), 3),
        target("spv1.4", Client::Universal, (0, 0), 4),
        target("spv1.5", Client::Universal, (0, 0), 5),
        target("spv1.6", Client::Universal, (0, 0), 6),
        target("vulkan1.0", Client::Vulkan, (1, 0), 0),
        target("vulkan1.1", Client::Vulkan, (1, 1), 3),
        target("vulkan1.1spv1.4", Client::Vulkan, (1, 1), 4),
        target("vulkan1.2", Client::Vulkan, (1, 2), 5),
        target("vulkan1.3", Client::Vulkan, (1, 3), 6),
        target("vulkan1.4", Client::Vulkan, (1, 4), 6),
        target("opencl1.2", Client::OpenCl, (1, 2), 0),
        target("opencl1.2embedded", Client::OpenCl, (1, 2), 0),
        target("opencl2.0", Client::OpenCl, (2, 0), 0),
        target("opencl2.0embedded", Client::OpenCl, (2, 0), 0),
        target("opencl2.1", Client::OpenCl, (2, 1), 0),
        target("opencl2.1embedded", Client::OpenCl, (2, 1), 0),
        target("opencl2.2", Client::OpenCl, (2, 2), 2),
        target("opencl2.2embedded", Client::OpenCl, (2, 2), 2),
        // An OpenCL 3.0 device lists the SPIR-V versions that it takes, so the target rules none out.
        target("opencl3.0", Client::OpenCl, (3, 0), 6),
        target("opencl3.0embedded", Client::OpenCl, (3, 0), 6),
        target("opengl4.0", Client::OpenGl, (4, 0), 0),
        target("opengl4.1", Client::OpenGl, (4, 1), 0),
        target("opengl4.2", Client::OpenGl, (4, 2), 0),
        target("opengl4.3", Client::OpenGl, (4, 3), 0),
        target("opengl4.4", Client::OpenGl, (4, 4), 0),
        target("opengl4.5", Client::OpenGl, (4, 5), 0),
    ];

    pub fn name(self) -> &'static str {
        self.name
    }

    pub fn client(self) -> Client {
        self.client
    }

    /// The client API's version, laid out as in a module's header: 1.3 is `0x0001_0300`.
    pub fn client_version(self) -> u32 {
        self.client_version
    }

    /// The newest SPIR-V version that the target takes, as in a module's header.
    pub fn spirv_version(self) -> u32 {
        self.spirv_version
    }

    /// Whether this is one of OpenCL's embedded profiles.
    pub fn is_embedded(self) -> bool {
        self.name.ends_with("embedded")
    }
}

impl Default for Target {
    fn default() -> Self {
        target("spv1.6", Client::Universal, (0, 0), 6)
    }
}

impl FromStr for Target {
    type Err = SelectionError;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let found = Self::ALL.iter().find(|target| target.name == name);
        found
            .copied()
            .ok_or_else(|| SelectionError::unknown("target", name, Self::ALL.iter().map(|t| t.name)))
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}
