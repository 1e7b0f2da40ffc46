//! The rules, as a program that uses this crate holds them.

use spirule_engine::AsRulebook;

use crate::built_in;

/// Every rule of every edition, for [`Validator::new`](crate::Validator::new). Cloning is cheap.
#[derive(Debug, Clone)]
pub struct Rulebook(built_in::Rulebook);

impl Rulebook {
    /// The rules of this release. It costs nothing to make.
    pub fn embedded() -> Self {
        Self(built_in::rulebook())
    }
}

#[doc(hidden)]
impl AsRulebook for Rulebook {
    fn as_rulebook(&self) -> &built_in::Rulebook {
        &self.0
    }
}
