//! Changes to the tables: instructions and enumerants, what they need, and what enables them in Vulkan.

use std::collections::{BTreeMap, BTreeSet};

use spirule_catalog::{Document, EnabledBy, Entry};

use super::{Change, Effect, Kind, Side, Subject, diff};
use crate::{Issue, Lookup};

/// An instruction or an enumerant under all its names.
#[derive(Default)]
struct Cells<'c> {
    names: BTreeSet<&'c str>,
    capabilities: BTreeSet<&'c str>,
    /// Those, and the capabilities that imply one of them.
    sufficient: BTreeSet<&'c str>,
    extensions: BTreeSet<&'c str>,
    since: Option<(u8, u8)>,
    until: Option<(u8, u8)>,
}

impl Lookup {
    pub(super) fn cell_changes(&self, [from, to]: [Issue; 2]) -> Option<Vec<Change>> {
        let records = [self.record(from)?, self.record(to)?];
        let [old, new] = records.map(|(document, at)| self.entries(document, at));
        let keys: BTreeSet<_> = old.keys().chain(new.keys()).collect();
        let entries = keys.into_iter().filter_map(|key| entry_change(key.0, old.get(key), new.get(key)));
        let [old, new] = records.map(|(document, at)| enables(document, at));
        let names: BTreeSet<_> = old.keys().chain(new.keys()).collect();
        Some(
            entries
                .chain(names.into_iter().filter_map(|name| enable_change(name, old.get(name), new.get(name))))
                .collect(),
        )
    }

    /// By kind and value.
    fn entries<'c>(&'c self, document: &'c Document, at: usize) -> BTreeMap<(&'c str, u32), Cells<'c>> {
        // A capability's new name is no change to whatever needs it.
        let capability = self.rulebook.grammar().kind_named("Capability");
        let capabilities = || document.entries.iter().filter(|entry| entry.kind == "Capability");
        let renamed = |name: &str| {
            let value = capabilities().find(|entry| entry.name == name)?.value;
            self.rulebook.grammar().enumerant("Capability", value)
        };
        let canonical = |name: &'c String| {
            let known = capability.and_then(|it| it.enumerant_named(name)).or_else(|| renamed(name));
            known.map_or(&**name, |it| it.name())
        };
        let mut implied_by = BTreeMap::<_, Vec<_>>::new();
        for entry in capabilities().filter(|entry| entry.editions.contains(at)) {
            for implied in &entry.capabilities {
                implied_by.entry(canonical(implied)).or_default().push(canonical(&entry.name));
            }
        }
        let mut all = BTreeMap::<_, Cells>::new();
        for entry @ Entry { kind, value, .. } in
            document.entries.iter().filter(|entry| entry.editions.contains(at))
        {
            let cells = all.entry((kind.as_str(), *value)).or_default();
            cells.names.insert(&entry.name);
            cells.capabilities.extend(entry.capabilities.iter().map(canonical));
            cells.extensions.extend(entry.extensions.iter().map(String::as_str));
            (cells.since, cells.until) = (cells.since.or(entry.since), cells.until.or(entry.until));
        }
        for cells in all.values_mut() {
            let mut open = Vec::from_iter(cells.capabilities.iter().copied());
            while let Some(name) = open.pop() {
                open.extend(
                    implied_by.get(name).filter(|_| !cells.sufficient.contains(name)).into_iter().flatten(),
                );
                cells.sufficient.insert(name);
            }
        }
        all
    }
}

fn list<T: AsRef<str>>(names: &BTreeSet<T>, separator: &str) -> String {
    names.iter().map(AsRef::as_ref).collect::<Vec<_>>().join(separator)
}

impl Cells<'_> {
    fn english(&self, kind: &str) -> String {
        let capabilities = match (kind, self.capabilities.is_empty()) {
            ("Capability", true) => "Implies no capability.".into(),
            ("Capability", false) => format!("Implies {}.", list(&self.capabilities, " and ")),
            (_, true) => "Needs no capability.".into(),
            (_, false) => format!("Needs the capability {}.", list(&self.capabilities, " or ")),
        };
        let since = self
            .since
            .map_or("In no core version.".into(), |(major, minor)| format!("Core from {major}.{minor}."));
        let until = self.until.map(|(major, minor)| format!("Gone after {major}.{minor}."));
        let extensions =
            (!self.extensions.is_empty()).then(|| format!("Comes with {}.", list(&self.extensions, " or ")));
        [capabilities, since].into_iter().chain(until).chain(extensions).collect::<Vec<_>>().join(" ")
    }

    /// Whether a module that may use `other` may use this too.
    fn admits_all_of(&self, other: &Self, kind: &str) -> bool {
        let by_capability = match kind {
            "Capability" => self.capabilities.is_superset(&other.capabilities),
            _ if other.capabilities.is_empty() => self.capabilities.is_empty(),
            _ => self.capabilities.is_empty() || self.sufficient.is_superset(&other.capabilities),
        };
        let [start, other_start] = [self.since, other.since].map(|version| version.unwrap_or((u8::MAX, 0)));
        let [end, other_end] = [self.until, other.until].map(|version| version.unwrap_or((u8::MAX, 0)));
        // What only a capability enables comes with that capability's extensions, listed or not.
        let by_extension = self.extensions.is_superset(&other.extensions)
            || kind != "Capability"
                && self.since.is_none()
                && self.extensions.is_empty()
                && !self.capabilities.is_empty();
        by_capability && by_extension && start <= other_start && end >= other_end
    }
}

fn entry_change(kind: &str, old: Option<&Cells>, new: Option<&Cells>) -> Option<Change> {
    let name = new.or(old)?.names.first()?;
    let section = if kind == "Op" { name.to_string() } else { format!("{kind}: {name}") };
    let (Some(old), Some(new)) = (old, new) else {
        let (kind, effect) = if new.is_some() {
            (Kind::Introduced, Effect::Relaxed)
        } else {
            (Kind::Withdrawn, Effect::Tightened)
        };
        return Some(change(kind, effect, section, [None, None]));
    };
    let effect = Effect::of(!new.admits_all_of(old, kind), !old.admits_all_of(new, kind));
    if old.english(kind) != new.english(kind) {
        return Some(change(
            Kind::Requirements,
            effect,
            section,
            [old, new].map(|cells| Some(cells.english(kind))),
        ));
    }
    let names = [old, new].map(|cells| Some(list(&cells.names, " or ")));
    // Whether a table prints an alias in a row of its own is a matter of markup.
    (!new.names.is_subset(&old.names)).then(|| change(Kind::Renamed, effect, section, names))
}

/// By capability or extension, the versions, extensions, features and properties that each enable it.
fn enables(document: &Document, at: usize) -> BTreeMap<&str, BTreeSet<&str>> {
    let mut all = BTreeMap::<_, BTreeSet<_>>::new();
    for enable in document.enables.iter().filter(|enable| enable.editions.contains(at)) {
        all.entry(enable.name.as_str()).or_default().insert(match &enable.by {
            EnabledBy::Version(name) | EnabledBy::Extension(name) => name.as_str(),
            EnabledBy::Feature { feature, .. } => feature,
            EnabledBy::Property { member, value, .. } if value == "VK_TRUE" => member,
            EnabledBy::Property { value, .. } => value,
        });
    }
    all
}

fn enable_change(name: &str, old: Option<&BTreeSet<&str>>, new: Option<&BTreeSet<&str>>) -> Option<Change> {
    let (kind, effect) = match (old, new) {
        _ if old == new => return None,
        (Some(old), Some(new)) => {
            (Kind::Requirements, Effect::of(!new.is_superset(old), !old.is_superset(new)))
        }
        (None, _) => return Some(change(Kind::Introduced, Effect::Relaxed, name.into(), [None, None])),
        (_, None) => return Some(change(Kind::Withdrawn, Effect::Tightened, name.into(), [None, None])),
    };
    let english = [old, new].map(|ways| Some(format!("Enabled by {}.", list(ways?, " or "))));
    Some(change(kind, effect, name.into(), english))
}

fn change(kind: Kind, effect: Effect, section: String, english: [Option<String>; 2]) -> Change {
    let [old, new] = english.each_ref().map(|text| text.as_deref().unwrap_or_default());
    let diff = diff::words(old, new);
    let [before, after] =
        english.map(|check| Some(Side { section: section.clone(), text: None, check: Some(check?) }));
    let subjects = vec![Subject { rule: None, section, url: None, erratum: None }];
    Change { kind, effect, before, after, edit: diff::edit(&diff), diff, subjects, origin: String::new() }
}
