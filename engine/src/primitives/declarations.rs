//! Primitives on what the module as a whole declares.

use super::{known, maybe, primitives};

primitives! {
    capability(Capability) -> truth, "the module has the capability {0}", Value(|f, [capability, ..]| known(f.facts.has_capability(capability)));
    extension(text) -> truth, "the module has the extension {0}", Named(|f, name, _| known(f.facts.has_extension(name)));
    version() -> version, "the module's version", Value(|f, _| known(f.module.version().to_word()));
    addressing() -> AddressingModel, "the addressing model", Value(|f, _| maybe(f.facts.addressing_model()));
    memory_model() -> MemoryModel, "the memory model", Value(|f, _| maybe(f.facts.memory_model()));
}
