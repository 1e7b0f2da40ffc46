//! The profiles that need no file: Android's, Khronos's roadmaps, and LunarG's baselines and minimums.

use super::Profile;
use crate::SelectionError;

/// Each paragraph has a line with a profile's name and those of its parents, and then what the profile adds to them, in
/// the form of [`Profile::from_facts`]. `xtask` writes it.
const BUILT_IN: &str = include_str!("built-in.txt");

/// The words that a name may leave out.
const OPTIONAL_WORDS: [&str; 7] = ["vp", "khr", "lunarg", "vulkan", "profile", "baseline", "requirements"];

struct Paragraph {
    name: &'static str,
    parents: &'static str,
    facts: &'static str,
}

fn paragraphs() -> impl Iterator<Item = Paragraph> {
    BUILT_IN.split("\nprofile ").skip(1).filter_map(|text| {
        let (names, facts) = text.split_once('\n')?;
        let (name, parents) = names.split_once(' ').unwrap_or((names, ""));
        Some(Paragraph { name, parents, facts })
    })
}

/// What the long and the short forms of a name have in common.
fn essence(name: &str) -> String {
    name.to_lowercase().split(['_', '-', '.']).filter(|word| !OPTIONAL_WORDS.contains(word)).collect()
}

impl Profile {
    /// A built-in profile, by one of [`Self::names`] or by its short form: `roadmap-2024`, `android-15`,
    /// `android-2022`, `desktop-2024`, `minimum-1.3`.
    pub fn named(name: &str) -> Result<Self, SelectionError> {
        let wanted = essence(name);
        let paragraph = paragraphs().find(|known| essence(known.name) == wanted);
        let Paragraph { name, parents, facts } = paragraph.ok_or_else(|| {
            SelectionError::unknown("profile", name, Self::names().map(|it| -> &str { it }))
        })?;
        let mut profile = Self { name: name.into(), ..Self::from_facts(facts)? };
        profile.close();
        for parent in parents.split_whitespace() {
            profile.promise_all(Self::named(parent)?);
        }
        Ok(profile)
    }

    /// The full names of the built-in profiles.
    pub fn names() -> impl Iterator<Item = &'static str> {
        paragraphs().map(|paragraph| paragraph.name)
    }
}
