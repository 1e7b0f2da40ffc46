//! Primitives on what the user selects.

use super::{known, maybe, primitives};
use crate::Client;

primitives! {
    vulkan() -> truth, "the target environment is Vulkan", Value(|f, _| known(f.context.target.client() == Client::Vulkan));
    opencl() -> truth, "the target environment is OpenCL", Value(|f, _| known(f.context.target.client() == Client::OpenCl));
    opengl() -> truth, "the target environment is OpenGL", Value(|f, _| known(f.context.target.client() == Client::OpenGl));
    embedded() -> truth, "the target environment is an embedded profile", Value(|f, _| known(f.context.target.is_embedded()));
    client_version() -> version, "the target environment's version", Value(|f, _| known(f.context.target.client_version()));
    target_version() -> version, "the newest SPIR-V version of the target", Value(|f, _| known(f.context.target.spirv_version()));
    option_limit(text) -> int, "the limit --{0}", Named(|f, name, _| maybe(f.context.options.limit(name)));
    option(text) -> truth, "--{0} is given", Named(|f, name, _| known(f.context.options.is_set(name)));
}
