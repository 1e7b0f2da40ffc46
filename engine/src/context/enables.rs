//! `vk.xml`'s tables of the capabilities and extensions that a device can support.

use super::Context;
use crate::profile::parse_version;

/// One way in which a Vulkan device comes to support a capability or an extension.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Enable<'a> {
    /// The version, extension, feature or property, as [`Context::feature`] takes it.
    pub name: &'a str,
    /// Versions and extensions, of which the device must have one.
    pub requires: Vec<&'a str>,
}

impl Enable<'_> {
    /// The first Vulkan version in which it takes no extension.
    pub fn core_since(&self) -> Option<u32> {
        let names = self.requires.iter().copied().chain([self.name]);
        names.filter_map(|name| parse_version(name.strip_prefix("VK_VERSION_")?)).min()
    }
}

/// The rows of one edition. Their texts are in one string, since a cold run would notice a thousand allocations.
#[derive(Default)]
pub(crate) struct Enables {
    text: String,
    /// Where a row's subject, name and requirements start, and where it ends. Sorted by subject.
    rows: Vec<[u32; 4]>,
}

impl Enables {
    /// Adds that a device supports `subject` if `by` has `value`. `requires` has commas between its names.
    pub fn push(&mut self, subject: &str, by: &str, value: &str, requires: &str) {
        let name: &[&str] = if matches!(value, "" | "VK_TRUE") { &[by] } else { &[by, ":", value] };
        self.rows.push([&[], &[subject][..], name, &[requires]].map(|pieces| {
            self.text.extend(pieces.iter().copied());
            self.text.len() as u32
        }));
    }

    fn part(&self, row: &[u32; 4], at: usize) -> &str {
        &self.text[row[at] as usize..row[at + 1] as usize]
    }
}

impl<'a> Context<'a> {
    /// The rows of the selected Vulkan edition for the capability or the extension with this name.
    pub fn enables(&self, subject: &str) -> impl Iterator<Item = Enable<'a>> + use<'a> {
        let all = &self.printed.enables;
        let rows = &all.rows[all.rows.partition_point(|row| all.part(row, 0) < subject)..];
        let count = rows.iter().take_while(|row| all.part(row, 0) == subject).count();
        rows[..count].iter().map(|row| Enable {
            name: all.part(row, 1),
            requires: all.part(row, 2).split_terminator(',').collect(),
        })
    }
}
