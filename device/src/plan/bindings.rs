//! Fills each descriptor of the modules from the job, or from the seed.

use std::collections::BTreeMap;

use ash::vk::DescriptorType;

use super::images::Wanted;
use super::memory::Memory;
use super::refusal::{Refusal, unsupported, wrong};
use super::seed::LARGEST;
use crate::job::{self, Compare, Filter, Job};
use crate::place::Place;
use crate::reflect::{Resource, Resources};
use crate::task::{Binding, Element, Sampler};

const MAX_DESCRIPTORS: u64 = 1 << 20;
/// Past this many seeded elements of an array, the same resources are bound again.
const SEEDED_ELEMENTS: usize = 32;

/// What the job gives for one binding, by element.
#[derive(Default)]
struct Given<'j> {
    buffers: BTreeMap<u32, usize>,
    images: BTreeMap<u32, &'j job::Image>,
    samplers: BTreeMap<Option<u32>, &'j job::Sampler>,
}

impl<'j> Given<'j> {
    fn by_binding(job: &'j Job) -> BTreeMap<(u32, u32), Self> {
        let mut all = BTreeMap::<_, Self>::new();
        for (index, it) in job.buffers.iter().flatten().enumerate() {
            let Some(binding) = it.binding else { continue };
            all.entry((it.set, binding)).or_default().buffers.insert(it.element.unwrap_or(0), index);
        }
        for it in job.images.iter().flatten() {
            let Some(binding) = it.binding else { continue };
            all.entry((it.set, binding)).or_default().images.insert(it.element.unwrap_or(0), it);
        }
        for it in &job.samplers {
            all.entry((it.set, it.binding)).or_default().samplers.insert(it.element, it);
        }
        all
    }

    fn last_element(&self) -> Option<u32> {
        self.buffers.keys().chain(self.images.keys()).chain(self.samplers.keys().flatten()).copied().max()
    }

    /// What it gives that the resource does not take.
    fn surplus(&self, resource: Option<&Resource>) -> Option<&'static str> {
        let kinds = [
            ("buffer", !self.buffers.is_empty(), resource.is_some_and(|it| !it.blocks.is_empty())),
            ("image", !self.images.is_empty(), resource.is_some_and(|it| it.image.is_some())),
            ("sampler", !self.samplers.is_empty(), resource.is_some_and(Resource::has_sampler)),
        ];
        kinds.into_iter().find_map(|(kind, is_given, is_taken)| (is_given && !is_taken).then_some(kind))
    }

    fn is_linear(&self) -> bool {
        self.samplers.values().any(|sampler| sampler.filter == Filter::Linear)
    }

    fn sampler(&self, element: u32, resource: &Resource, place: &Place) -> Result<Sampler, Refusal> {
        let given = self.samplers.get(&Some(element)).or(self.samplers.get(&None));
        let (filter, address, compare) =
            given.map(|it| (it.filter, it.address, it.compare)).unwrap_or_default();
        if compare.is_some() && !resource.uses.is_compared && resource.is_used() {
            return wrong(format!(
                "the sampler at {place} compares, but the module makes no depth comparison with it"
            ));
        }
        let compare = resource.uses.is_compared.then(|| compare.unwrap_or(Compare::LessOrEqual));
        Ok(Sampler { filter, address, compare })
    }
}

/// Refuses a job whose lists leave out what the modules use, or name what they lack.
fn check(job: &Job, resources: &Resources, given: &BTreeMap<(u32, u32), Given>) -> Result<(), Refusal> {
    for (&at, resource) in resources.iter().filter(|(_, resource)| resource.is_used()) {
        let (place, given) = (Place::descriptor(at, None), given.get(&at));
        if job.buffers.is_some()
            && !resource.blocks.is_empty()
            && given.is_none_or(|it| it.buffers.is_empty())
        {
            return wrong(format!("the job has no buffer for {place}"));
        } else if job.images.is_some()
            && resource.image.is_some()
            && given.is_none_or(|it| it.images.is_empty())
        {
            return wrong(format!("the job has no image for {place}"));
        }
    }
    for (&at, given) in given {
        let (place, resource) = (Place::descriptor(at, None), resources.get(&at));
        if let Some(kind) = given.surplus(resource) {
            return wrong(format!("the module has no {kind} at {place}"));
        }
        let count = resource.filter(|it| !it.is_runtime_array).map(|it| it.descriptor.count);
        if let Some((last, count)) = given.last_element().zip(count).filter(|(last, count)| last >= count) {
            return wrong(format!(
                "the job gives element {last} of {place}, where the module has only {count}"
            ));
        }
    }
    Ok(())
}

impl Memory<'_> {
    /// A task that does not run needs only the layout, and the input attachments for its render pass.
    pub fn bindings(&mut self, resources: &Resources, runs: bool) -> Result<Vec<Binding>, Refusal> {
        let all = if runs { Given::by_binding(self.job) } else { BTreeMap::new() };
        if runs {
            check(self.job, resources, &all)?;
            self.given_buffers()?;
        }
        let (mut bindings, mut descriptors, nothing) = (Vec::new(), 0, Given::default());
        for (at, resource) in resources.iter().filter(|(at, it)| it.is_used() || all.contains_key(at)) {
            let (given, mut descriptor) = (all.get(at).unwrap_or(&nothing), resource.descriptor);
            if resource.is_runtime_array {
                // Samplers alone do not say how long an array of combined image samplers is.
                let has_resources = !given.buffers.is_empty() || !given.images.is_empty();
                let last =
                    given.last_element().unwrap_or(0).max(if has_resources || !runs { 0 } else { LARGEST });
                descriptor.count = descriptor.count.max(last.saturating_add(1));
            }
            descriptors += u64::from(descriptor.count);
            if descriptors > MAX_DESCRIPTORS {
                return unsupported(format!("the job needs more than {MAX_DESCRIPTORS} descriptors"));
            }
            let is_filtered =
                resource.uses.samplers.iter().chain([at]).filter_map(|at| all.get(at)).any(Given::is_linear);
            let elements = match runs || resource.kind() == DescriptorType::INPUT_ATTACHMENT {
                true => self.elements(resource, descriptor.count, given, is_filtered)?,
                false => Vec::new(),
            };
            bindings.push(Binding { descriptor, elements });
        }
        Ok(bindings)
    }

    fn elements(
        &mut self,
        resource: &Resource,
        count: u32,
        given: &Given,
        is_filtered: bool,
    ) -> Result<Vec<Element>, Refusal> {
        let at = (resource.descriptor.set, resource.descriptor.binding);
        if resource.is_ambiguous {
            let place = Place::descriptor(at, None);
            return unsupported(format!(
                "no one resource suits all variables at {place}, so the job must be compile_only"
            ));
        }
        let role = resource.role();
        let wanted = resource.image.map(|ty| Wanted { role, ty, uses: &resource.uses, is_filtered });
        let (mut elements, mut seeded) = (Vec::new(), Vec::new());
        for index in 0..count {
            let place = Place::descriptor(at, resource.is_array.then_some(index));
            let sampler =
                resource.has_sampler().then(|| given.sampler(index, resource, &place)).transpose()?;
            let (buffer, image) = (given.buffers.get(&index).copied(), given.images.get(&index).copied());
            let is_seeded = buffer.is_none() && image.is_none();
            let element = match &wanted {
                _ if is_seeded && seeded.len() == SEEDED_ELEMENTS => seeded[index as usize % SEEDED_ELEMENTS],
                Some(wanted) => {
                    Element { image: Some(self.image(place, image, wanted)?), ..Element::default() }
                }
                None if is_seeded && !resource.blocks.is_empty() => Element {
                    buffer: Some(self.seeded_buffer(place, &resource.blocks)?),
                    ..Element::default()
                },
                None => Element { buffer, ..Element::default() },
            };
            if is_seeded && seeded.len() < SEEDED_ELEMENTS {
                seeded.push(element);
            }
            elements.push(Element { sampler, ..element });
        }
        Ok(elements)
    }
}
