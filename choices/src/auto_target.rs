//! `--target-env auto`: the target that a module itself suggests.

use spirule_rules::{Client, Target};
use spirule_spirv::{Grammar, Module, Version, assemble, assembly_text, capability, execution_mode, op};

/// For a shader, the oldest Vulkan that takes its version. `None` for what is no module.
pub(crate) fn of(grammar: &Grammar, bytes: &[u8]) -> Option<Target> {
    let module = match assembly_text(bytes) {
        Some(text) => Module::from_words(grammar, assemble(grammar, &text, Version::new(1, 6)).ok()?.words),
        None => Module::decode(grammar, bytes),
    };
    let module = module.ok()?;
    let has =
        |opcode, word, value| module.instructions().any(|it| it.opcode() == opcode && it.word(word) == value);
    let declares = |capability| has(op::Capability, 1, capability);
    if declares(capability::Kernel) {
        // Any version may be for OpenCL 3.0, where the device says which it takes.
        return "opencl3.0".parse().ok();
    }
    let takes = |client| {
        let version = module.version().to_word();
        Target::ALL.iter().copied().filter(move |it| it.client() == client && it.spirv_version() >= version)
    };
    // Vulkan takes neither a library nor what only OpenGL has.
    if declares(capability::Linkage) {
        takes(Client::Universal).next()
    } else if declares(capability::AtomicStorage)
        || has(op::ExecutionMode, 2, execution_mode::OriginLowerLeft)
    {
        takes(Client::OpenGl).next_back().or(takes(Client::Universal).next())
    } else {
        takes(Client::Vulkan).next()
    }
}

/// The stages of a pipeline run on one device, so the newest of them decides.
pub(crate) fn of_pipeline<'m>(grammar: &Grammar, modules: impl Iterator<Item = &'m [u8]>) -> Option<Target> {
    let targets = modules.filter_map(|bytes| of(grammar, bytes));
    targets.filter(|it| it.client() == Client::Vulkan).max_by_key(|it| it.spirv_version())
}
