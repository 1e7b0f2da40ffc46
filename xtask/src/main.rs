//! Tools for working on spirule: `cargo xtask --help`.

mod bench;
mod bless;
mod check;
mod checkout;
mod corpus;
mod evidence;
mod examples;
mod explain;
mod generate;
mod grades;
mod harvest;
mod leave_out;
mod list;
mod mutate;
mod mutation;
mod peer;
mod proofread;
mod requirements;
mod review;
mod runs;
mod score;
mod seeds;
mod shapes;
mod trial;
mod vulkan_profiles;
mod vulkan_structs;

use clap::Parser;

#[derive(Parser)]
enum Task {
    /// Time the command and the C library beside the spirv-val on PATH and its library
    Bench(bench::Args),
    /// Fill in the fingerprints that rule files leave out
    Bless(bless::Args),
    /// Compile the rule files, and run their examples
    Check(check::Args),
    /// Check that the compilers in tolerated.rules break the rules that it tolerates
    Evidence(evidence::Args),
    /// List the examples on which `--compat` and the spirv-val on PATH disagree
    Examples(examples::Args),
    /// Score `spirule explain` on what spirv-val and MLIR say of a suite's modules
    Explain(explain::Args),
    /// Regenerate the files that describe the rules: their coverage, their English, and docs/tolerated.md
    Generate(generate::Args),
    /// List the modules of a suite on which `--compat` and the spirv-val on PATH disagree
    Grades(grades::Args),
    /// Build a corpus from current compilers and public packages
    Harvest(harvest::Args),
    /// Validate the corpora with each KHR and EXT extension ingested as if it were new
    LeaveOut(leave_out::Args),
    /// List each wording of the rules with its status and check
    List(list::Args),
    /// Compare `--compat` with the spirv-val on PATH on mutants of valid modules
    Mutate(mutate::Args),
    /// Print rules or messages as a user sees them
    Proofread(proofread::Args),
    /// Try the requirements of a corpus's modules on devices that have just those, or one less
    Requirements(requirements::Args),
    /// Take what Khronos has published into rules/catalog, and list the sentences that wait for a check
    Review(review::Args),
    /// Run a corpus on a Vulkan device with no job, under the validation layers, and count the outcomes
    Runs(runs::Args),
    /// Compare verdicts with those that a corpus records
    Score(score::Args),
    /// Write the fuzzers' first inputs to fuzz/corpus
    Seeds,
    /// Time a spirule binary on modules of awkward shapes, at two sizes each
    Shapes(shapes::Args),
    /// Validate a file, a rule's examples or a short example, with the checkout's rules
    Try(trial::Args),
    /// Regenerate the tables in engine/src/profile from Vulkan's vk.xml and the published profiles
    VulkanProfiles(vulkan_profiles::Args),
    /// Regenerate device/src/worker/structs.json from Vulkan's vk.xml
    VulkanStructs(vulkan_structs::Args),
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Bench(args) => bench::run(args),
        Task::Bless(args) => bless::run(&args),
        Task::Check(args) => check::run(&args),
        Task::Evidence(args) => evidence::run(&args),
        Task::Examples(args) => examples::run(&args),
        Task::Explain(args) => explain::run(&args),
        Task::Generate(args) => generate::run(&args),
        Task::Grades(args) => grades::run(&args),
        Task::Harvest(args) => harvest::run(&args),
        Task::Mutate(args) => mutate::run(&args),
        Task::LeaveOut(args) => leave_out::run(&args),
        Task::List(args) => list::run(&args),
        Task::Proofread(args) => proofread::run(&args),
        Task::Requirements(args) => requirements::run(&args),
        Task::Review(args) => review::run(args),
        Task::Runs(args) => runs::run(&args),
        Task::Score(args) => score::run(&args),
        Task::Seeds => seeds::run(),
        Task::Shapes(args) => shapes::run(&args),
        Task::Try(args) => trial::run(&args),
        Task::VulkanProfiles(args) => vulkan_profiles::run(&args),
        Task::VulkanStructs(args) => vulkan_structs::run(&args),
    }
}
