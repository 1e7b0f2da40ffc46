//! What checks ask of the device.

use super::Context;

impl Context<'_> {
    /// As [`crate::Profile::feature`]. What the profile does not state is noted as not checked.
    pub fn feature(&self, name: &str) -> Option<bool> {
        self.stated(name, self.profile?.feature(name))
    }

    /// As [`crate::Profile::limit`], and noted likewise.
    pub fn limit(&self, name: &str) -> Option<i64> {
        self.stated(name, self.profile?.limit(name))
    }

    /// Notes what the fit with a profile depends on, and is not known.
    pub fn leave_unchecked(&self, name: &str) {
        if self.profile.is_some() && !self.not_checked.borrow().contains(name) {
            self.not_checked.borrow_mut().insert(name.into());
        }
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
