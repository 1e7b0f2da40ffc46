//! What checks ask of the device, and of `vk.xml`'s tables of capabilities and extensions.

use super::parse_version;
use crate::Context;

/// One way in which a Vulkan device comes to support a capability or an extension.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Enable<'a> {
    /// The version, extension, feature or property, as [`Context::feature`] takes it.
    pub name: String,
    /// Versions and extensions, of which the device must have one.
    pub requires: Vec<&'a str>,
}

impl Enable<'_> {
    /// The first Vulkan version in which it takes no extension.
    pub fn core_since(&self) -> Option<u32> {
        let names = self.requires.iter().copied().chain([self.name.as_str()]);
        names.filter_map(|name| parse_version(name.strip_prefix("VK_VERSION_")?)).min()
    }
}

impl<'a> Context<'a> {
    /// The rows of the selected Vulkan edition for the capability or the extension with this name.
    pub fn enables(&self, name: &str) -> impl Iterator<Item = Enable<'a>> + use<'a> {
        let (book, tables) = (self.book, self.book.rulebook.tables());
        let document = book.vulkan;
        let rows = document.map_or(&[][..], |at| &tables.enables[tables.documents[at].enables.range()]);
        let rows = rows[tables.named(rows, name, |row| row.name)].iter();
        rows.filter(move |row| document.is_some_and(|at| book.holds(at as u32, row.editions))).map(|row| {
            Enable {
                name: match tables.text(row.value) {
                    "" | "VK_TRUE" => tables.text(row.by).into(),
                    value => format!("{}:{value}", tables.text(row.by)),
                },
                requires: tables.text(row.requires).split_terminator(',').collect(),
            }
        })
    }

    /// As [`crate::Profile::feature`]. What the profile does not state is noted as not checked.
    pub fn feature(&self, name: &str) -> Option<bool> {
        self.stated(name, self.profile?.feature(name))
    }

    /// As [`crate::Profile::limit`], and noted likewise.
    pub fn limit(&self, name: &str) -> Option<i64> {
        self.stated(name, self.profile?.limit(name))
    }

    /// Validation grants a layout feature that the profile does not state, so a module with offsets may lean on it.
    pub(crate) fn note_unstated_layouts(&self) {
        let Some(profile) = self.profile else { return };
        if self.facts.decorations().iter().any(|it| it.decoration() == spirule_spirv::decoration::Offset) {
            profile.unstated_layouts().for_each(|feature| self.leave_unchecked(feature));
        }
    }

    pub(crate) fn stated<T>(&self, name: &str, value: Option<T>) -> Option<T> {
        if value.is_none() {
            self.leave_unchecked(name);
        }
        value
    }
}
