//! The device profiles that a user asks for.

use std::collections::BTreeSet;

use spirule_rules::{Profile, SelectionError, limits};

use crate::Choices;

impl Choices {
    /// The profiles that a module must fit.
    ///
    /// Each `profile` parameter names one of the files' profiles, or else a built-in one. A file that no name picks
    /// from, and that no other profile builds on, stands for the profile whose name sorts last in it.
    pub fn profiles(&self) -> Result<Vec<Profile>, SelectionError> {
        let files = &self.profile_files;
        let names: Vec<_> =
            self.values().filter(|(key, _)| *key == "profile").map(|(_, name)| name).collect();
        if names.len().max(files.len()) > limits::PROFILES {
            let message = format!("a module is checked against at most {} profiles", limits::PROFILES);
            return Err(SelectionError::Malformed(message));
        }
        let contents: Vec<_> = files.iter().map(|file| Profile::names_in(file)).collect();
        let holder = |name: &str| contents.iter().position(|names| names.iter().any(|known| known == name));
        let mut parents = BTreeSet::new();
        let mut parse = |file: usize, name| {
            Profile::parse_with(&files[file], name, &mut |parent| {
                let file = holder(parent)?;
                parents.insert(file);
                Some(files[file].clone())
            })
        };
        let known = || {
            contents.iter().flatten().map(String::as_str).chain(Profile::names().map(|name| -> &str { name }))
        };
        let named = names.iter().map(|&name| match holder(name) {
            Some(file) => parse(file, Some(name)),
            None => Profile::named(name).map_err(|_| SelectionError::unknown("profile", name, known())),
        });
        let mut profiles = named.collect::<Result<Vec<_>, _>>()?;
        let unpicked = (0..files.len()).filter(|&file| names.iter().all(|name| holder(name) != Some(file)));
        let unpicked: Vec<_> = unpicked.map(|file| (file, parse(file, None))).collect();
        // Of files that build on each other, all count.
        let are_all_parents = profiles.is_empty() && unpicked.iter().all(|(file, _)| parents.contains(file));
        for (_, profile) in
            unpicked.into_iter().filter(|(file, _)| are_all_parents || !parents.contains(file))
        {
            profiles.push(profile?);
        }
        Ok(profiles)
    }
}
