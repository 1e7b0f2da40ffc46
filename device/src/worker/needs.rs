//! The features and extensions that a task needs. A device is opened with these alone.
//!
//! No list says what a module needs. It is validated against a profile that leaves all features open, which names those
//! that the rules ask about. Each is then turned off, and stays off if no rule objects.

use std::collections::BTreeSet;
use std::sync::Arc;

use ash::vk::{DescriptorType, ShaderStageFlags};
use spirule_engine::portability;
use spirule_rules::{Profile, Selection, Validator, built_in};
use spirule_spirv::{Facts, Module, Version, capability, dim};

use crate::task::{Role, Task};

/// These relax rules that are not asked about while the feature is open.
const ALWAYS_ASKED: [&str; 3] = ["maintenance4", "maintenance8", "maintenance9"];

/// Vulkan refuses a device that has the first of a pair without the second.
const IMPLIED: [(&str, &str); 13] = [
    ("variablePointers", "variablePointersStorageBuffer"),
    ("multiviewGeometryShader", "multiview"),
    ("multiviewTessellationShader", "multiview"),
    ("multiviewMeshShader", "multiview"),
    ("primitiveFragmentShadingRateMeshShader", "primitiveFragmentShadingRate"),
    ("sparseImageInt64Atomics", "shaderImageInt64Atomics"),
    ("sparseImageFloat32Atomics", "shaderImageFloat32Atomics"),
    ("sparseImageFloat32AtomicAdd", "shaderImageFloat32AtomicAdd"),
    ("sparseImageFloat32AtomicMinMax", "shaderImageFloat32AtomicMinMax"),
    ("VK_KHR_shader_draw_parameters", "shaderDrawParameters"),
    ("VK_EXT_descriptor_indexing", "descriptorIndexing"),
    ("VK_EXT_shader_viewport_index_layer", "shaderOutputViewportIndex"),
    ("VK_EXT_shader_viewport_index_layer", "shaderOutputLayer"),
];

/// What a device has.
pub(super) struct Offer<'d> {
    pub minor: u32,
    pub profile: &'d Profile,
    /// The names of its extensions and features.
    pub switches: &'d BTreeSet<String>,
}

/// The modules must have their specialization constants' final values.
pub(super) fn of(task: &Task, modules: &[Module], offer: &Offer) -> BTreeSet<String> {
    let mut needed: BTreeSet<_> = of_pipeline(task).into_iter().map(String::from).collect();
    needed.retain(|name| offer.switches.contains(name));
    for module in modules {
        if needs_full_subgroups(module) {
            needed.extend(offer.switches.get("computeFullSubgroups").cloned());
        }
        // Some features have one name in a vendor's extension and in its successor, and the module's word decides.
        let named: Vec<_> =
            Facts::new(module).extensions().map(|name| name.replacen("SPV_", "VK_", 1)).collect();
        needed.extend(
            named
                .into_iter()
                .filter(|name| name == "VK_NV_mesh_shader" || name == "VK_NV_cooperative_matrix"),
        );
        let found = Search::new(module, offer, &needed).run();
        needed.extend(found);
    }
    needed
}

/// Cooperative matrices need every invocation of a subgroup. SPIR-V 1.6 promises that, and before it a stage must ask.
fn needs_full_subgroups(module: &Module) -> bool {
    module.version() < Version::new(1, 6)
        && Facts::new(module).has_capability(capability::CooperativeMatrixKHR)
}

/// Adds what Vulkan demands along with these features and extensions.
pub(super) fn add_implied(names: &mut BTreeSet<String>) {
    for (first, second) in IMPLIED {
        if names.contains(first) {
            names.insert(second.into());
        }
    }
}

/// What the task needs beside its modules' code, or is safer with.
fn of_pipeline(task: &Task) -> Vec<&'static str> {
    let stages = ShaderStageFlags::from_raw(task.stage_flags());
    let kinds = |is_wanted: fn(u32) -> bool| {
        let wanted = task.bindings.iter().filter(|it| is_wanted(it.descriptor.count));
        Vec::from_iter(wanted.map(|it| DescriptorType::from_raw(it.descriptor.kind)))
    };
    let (all, arrays) = (kinds(|_| true), kinds(|count| count > 1));
    let has_scene = all.contains(&DescriptorType::ACCELERATION_STRUCTURE_KHR);
    let is_alone = task.draw.is_none() && stages != ShaderStageFlags::COMPUTE;
    let masks: BTreeSet<_> =
        task.draw.iter().flat_map(|draw| &draw.colors).map(|it| it.map(|it| it.1)).collect();
    let images = || task.images.iter();
    let needs = [
        // Without these two, a stray index corrupts the worker.
        ("robustBufferAccess", true),
        ("robustImageAccess", images().any(|it| it.role != Role::Attachment)),
        ("bufferDeviceAddress", task.has_addresses() || has_scene && task.runs),
        ("accelerationStructure", has_scene),
        ("geometryShader", stages.contains(ShaderStageFlags::GEOMETRY)),
        (
            "tessellationShader",
            stages.intersects(
                ShaderStageFlags::TESSELLATION_CONTROL | ShaderStageFlags::TESSELLATION_EVALUATION,
            ),
        ),
        ("taskShader", stages.contains(ShaderStageFlags::TASK_EXT)),
        ("meshShader", stages.intersects(ShaderStageFlags::TASK_EXT | ShaderStageFlags::MESH_EXT)),
        ("shaderObject", is_alone),
        ("independentBlend", masks.len() > 1),
        ("imageCubeArray", images().any(|it| it.shape.dim == dim::Cube && it.shape.is_arrayed)),
        (
            "shaderStorageImageMultisample",
            images().any(|it| it.role == Role::Storage && it.shape.is_multisampled),
        ),
        // Compilers index arrays of descriptors without declaring these capabilities.
        ("shaderUniformBufferArrayDynamicIndexing", arrays.contains(&DescriptorType::UNIFORM_BUFFER)),
        ("shaderStorageBufferArrayDynamicIndexing", arrays.contains(&DescriptorType::STORAGE_BUFFER)),
        ("shaderStorageImageArrayDynamicIndexing", arrays.contains(&DescriptorType::STORAGE_IMAGE)),
        (
            "shaderSampledImageArrayDynamicIndexing",
            arrays.iter().any(|&kind| kind <= DescriptorType::SAMPLED_IMAGE),
        ),
    ];
    needs.into_iter().filter_map(|(name, is_needed)| is_needed.then_some(name)).collect()
}

struct Search<'s> {
    module: &'s Module<'s>,
    offer: &'s Offer<'s>,
    /// The words of a profile. A feature that they do not state is open.
    stated: String,
}

/// How a module fares with some features off.
struct Trial {
    /// Whether it is invalid, and how many diagnostics it draws.
    faults: (bool, usize),
    /// The open features and extensions that the rules asked about.
    asked: Vec<String>,
}

impl<'s> Search<'s> {
    fn new(module: &'s Module<'s>, offer: &'s Offer<'s>, enabled: &BTreeSet<String>) -> Self {
        let facts = offer.profile.to_facts();
        let is_open = |name: &str| offer.switches.contains(name) && !enabled.contains(name);
        let is_stated = |line: &&str| line.split_once('=').is_none_or(|(name, _)| !is_open(name));
        // Two kinds of line do not read back: a text with spaces, such as the device's name, and the packed version.
        let is_word = |line: &&str| !line.contains(char::is_whitespace) && !line.starts_with("apiVersion=");
        let stated = facts.lines().filter(is_stated).filter(is_word);
        Self { module, offer, stated: stated.map(|line| format!("{line}\n")).collect() }
    }

    fn run(mut self) -> Vec<String> {
        let (mut needed, mut best) = (Vec::new(), self.trial(""));
        let mut unasked: Vec<_> = ALWAYS_ASKED.map(String::from).into();
        unasked.retain(|name| self.offer.switches.contains(name) && !self.states(name));
        // Most modules need none of those, which one trial shows.
        let all_off: String = unasked.iter().map(|name| format!("{name}=false\n")).collect();
        let trial = self.trial(&all_off);
        if trial.faults <= best.faults {
            (self.stated, best) = (self.stated + &all_off, trial);
        }
        // The least portable goes first, so that what stays needed is the most portable way.
        let next = |search: &Self, trial: &Trial| {
            let open = trial.asked.iter().chain(&unasked).filter(|name| !search.states(name));
            open.min_by_key(|name| portability(name)).cloned()
        };
        while let Some(name) = next(&self, &best) {
            let trial = self.trial(&format!("{name}=false"));
            let is_needed = trial.faults > best.faults;
            self.stated += &format!("{name}={is_needed}\n");
            best = if is_needed { self.trial("") } else { trial };
            needed.extend(is_needed.then_some(name));
        }
        needed
    }

    fn states(&self, name: &str) -> bool {
        self.stated.contains(&format!("\n{name}="))
    }

    /// A rule may turn to a feature that the device lacks. That is then stated, and the module tried again.
    fn trial(&mut self, also: &str) -> Trial {
        loop {
            let mut selection = Selection::default();
            selection.target = format!("vulkan1.{}", self.offer.minor).parse().ok();
            selection.profile = Some(Arc::new(
                Profile::from_facts(&(self.stated.clone() + also)).expect("each word is a fact"),
            ));
            selection.max_diagnostics = Some(0);
            let validator =
                Validator::new(&built_in::rulebook(), &selection).expect("the catalog knows Vulkan");
            let report = validator.validate_module("", self.module);
            let (asked, mut lacking): (Vec<_>, Vec<_>) =
                report.not_checked.into_iter().partition(|name| self.offer.switches.contains(name));
            // Lists such as the cooperative-matrix shapes stay open: they were checked before.
            lacking.retain(|name| !name.ends_with("Properties") && !name.contains(' ') && !self.states(name));
            if lacking.is_empty() {
                return Trial { faults: (!report.valid, report.omitted + report.diagnostics.len()), asked };
            }
            self.stated.extend(lacking.iter().map(|name| format!("{name}=false\n")));
        }
    }
}
