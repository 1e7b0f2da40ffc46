//! `vk.xml`'s tables of the capabilities and extensions that a device can support.

use super::Context;
use crate::profile::parse_version;

/// One way in which a Vulkan device comes to support a capability or an extension.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Enable<'a> {
    /// The version, extension, feature or property, as [`Context::feature`] takes it.
    pub name: &'a str,
    /// With commas between the names.
    requires: &'a str,
}

impl<'a> Enable<'a> {
    /// Versions and extensions, of which the device must have one.
    pub fn requires(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.requires.split_terminator(',')
    }

    /// The first Vulkan version in which it takes no extension.
    pub fn core_since(&self) -> Option<u32> {
        let names = self.requires().chain([self.name]);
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
    /// Each row says that a device supports `subject` if `by` has `value`, and what that `requires`.
    pub fn new<'t>(rows: impl Iterator<Item = [&'t [u8]; 4]>) -> Self {
        let mut text = Vec::new();
        let rows = rows.map(|[subject, by, value, requires]| {
            let name: &[&[u8]] = if matches!(value, b"" | b"VK_TRUE") { &[by] } else { &[by, b":", value] };
            [&[], &[subject][..], name, &[requires]].map(|pieces| {
                pieces.iter().for_each(|piece| text.extend_from_slice(piece));
                text.len() as u32
            })
        });
        Self { rows: rows.collect(), text: String::from_utf8(text).unwrap_or_default() }
    }

    fn part(&self, row: &[u32; 4], at: usize) -> &str {
        self.text.get(row[at] as usize..row[at + 1] as usize).unwrap_or_default()
    }
}

impl<'a> Context<'a> {
    /// The rows of the selected Vulkan edition for the capability or the extension with this name.
    pub fn enables(&self, subject: &str) -> impl Iterator<Item = Enable<'a>> + use<'a> {
        let all = &self.printed.enables;
        let subject_of = |row: &[u32; 4]| &all.text.as_bytes()[row[0] as usize..row[1] as usize];
        let rows = &all.rows[all.rows.partition_point(|row| subject_of(row) < subject.as_bytes())..];
        let count = rows.iter().take_while(|row| subject_of(row) == subject.as_bytes()).count();
        rows[..count].iter().map(|row| Enable { name: all.part(row, 1), requires: all.part(row, 2) })
    }
}
