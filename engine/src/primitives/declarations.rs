//! Primitives on what the module declares and what the user selects.

use super::{known, maybe, primitives};
use crate::Client;

primitives! {
    decorated(id, Decoration) -> truth, "{0} is decorated with {1}", Value(|f, [x, decoration, _]| {
        f.context.facts.id(x).and(known(f.context.facts.is_decorated(x, decoration)))
    });
    decoration(id, Decoration) -> int, "the {1} of {0}", Value(|f, [x, decoration, _]| maybe(f.context.facts.decoration_value(x, None, decoration)));
    member_decorated(id, int, Decoration) -> truth, "member {1} of {0} is decorated with {2}", Value(|f, [x, member, decoration]| {
        known(f.context.facts.decoration(f.context.facts.type_of(x)?, Some(member), decoration).is_some())
    });
    member_decoration(id, int, Decoration) -> int, "the {2} of member {1} of {0}", Value(|f, [x, member, decoration]| {
        maybe(f.context.facts.decoration_value(f.context.facts.type_of(x)?, Some(member), decoration))
    });

    capability(Capability) -> truth, "the module has the capability {0}", Value(|f, [capability, ..]| known(f.context.facts.has_capability(capability)));
    extension(text) -> truth, "the module has the extension {0}", Named(|f, name, _| known(f.context.facts.has_extension(name)));
    version() -> version, "the module's version", Value(|f, _| known(f.context.module.version().to_word()));
    addressing() -> AddressingModel, "the addressing model", Value(|f, _| maybe(f.context.facts.addressing_model()));
    memory_model() -> MemoryModel, "the memory model", Value(|f, _| maybe(f.context.facts.memory_model()));

    vulkan() -> truth, "the target is Vulkan", Value(|f, _| known(f.context.target.client() == Client::Vulkan));
    opencl() -> truth, "the target is OpenCL", Value(|f, _| known(f.context.target.client() == Client::OpenCl));
    opengl() -> truth, "the target is OpenGL", Value(|f, _| known(f.context.target.client() == Client::OpenGl));
    embedded() -> truth, "the target is an embedded profile", Value(|f, _| known(f.context.target.is_embedded()));
    client_version() -> version, "the target's version", Value(|f, _| known(f.context.target.client_version()));
    target_version() -> version, "the newest SPIR-V version of the target", Value(|f, _| known(f.context.target.spirv_version()));
    option_limit(text) -> int, "the limit --{0}", Named(|f, name, _| maybe(f.context.options.limit(name)));
    option(text) -> truth, "--{0} is given", Named(|f, name, _| known(f.context.options.is_set(name)));
}
