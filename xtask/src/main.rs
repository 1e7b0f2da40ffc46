//! Tools for working on spirule: `cargo xtask --help`.

mod vulkan_structs;

use clap::Parser;

#[derive(Parser)]
enum Task {
    /// Regenerate device/src/worker/structs.json from Vulkan's vk.xml
    VulkanStructs(vulkan_structs::Args),
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::VulkanStructs(args) => vulkan_structs::run(&args),
    }
}
