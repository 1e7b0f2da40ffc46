//! `--target-env auto`: the target that a module itself suggests.

use spirule_rules::{Client, Target};
use spirule_spirv::{
    Grammar, Module, Version, assemble, assembly_text, built_in, capability, decoration, execution_mode, op,
    storage_class,
};

/// For a shader, the oldest Vulkan that takes its version. `None` for what is no module.
pub(crate) fn of(grammar: &Grammar, bytes: &[u8]) -> Option<Target> {
    let module = match assembly_text(bytes) {
        Some(text) => Module::from_words(grammar, assemble(grammar, &text, Version::new(1, 6)).ok()?.words),
        None => Module::decode(grammar, bytes),
    };
    let module = module.ok()?;
    let declares = |capability| has(&module, op::Capability, &[(1, capability)]);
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
    } else if is_for_opengl(&module) {
        takes(Client::OpenGl).next_back().or(takes(Client::Universal).next())
    } else {
        takes(Client::Vulkan).next()
    }
}

/// Whether some instruction with this opcode has all these words, each after its place.
fn has(module: &Module, opcode: u16, words: &[(usize, u32)]) -> bool {
    module
        .instructions()
        .any(|it| it.opcode() == opcode && words.iter().all(|&(at, word)| it.word(at) == word))
}

/// Whether it uses something that OpenGL has and Vulkan forbids.
fn is_for_opengl(module: &Module) -> bool {
    let built_in = |name| has(module, op::Decorate, &[(2, decoration::BuiltIn), (3, name)]);
    let located =
        module.instructions().filter(|it| it.opcode() == op::Decorate && it.word(2) == decoration::Location);
    let mut located = located.filter_map(|it| module.definition(it.word(1)));
    has(module, op::Capability, &[(1, capability::AtomicStorage)])
        || has(module, op::ExecutionMode, &[(2, execution_mode::OriginLowerLeft)])
        || built_in(built_in::VertexId)
        || located.any(|it| it.opcode() == op::Variable && it.word(3) == storage_class::UniformConstant)
}

/// The stages of a pipeline run on one device, so the newest of them decides.
pub(crate) fn of_pipeline<'m>(grammar: &Grammar, modules: impl Iterator<Item = &'m [u8]>) -> Option<Target> {
    let targets = modules.filter_map(|bytes| of(grammar, bytes));
    targets.filter(|it| it.client() == Client::Vulkan).max_by_key(|it| it.spirv_version())
}
