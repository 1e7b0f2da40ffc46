//! Writes a document's text form. Sentence texts are left out.

use std::fmt::{self, Display, Formatter};

use crate::{Document, DocumentKind, EditionSet, Enable, EnabledBy, Entry, FORMAT, Force, ID_PLACEHOLDER};

impl DocumentKind {
    const ALL: [Self; 5] = [Self::Core, Self::InstructionSet, Self::Extension, Self::Vulkan, Self::OpenCl];

    /// The inverse of [`Self::name`].
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.name() == name)
    }

    /// The word for it in the text form.
    pub fn name(self) -> &'static str {
        match self {
            Self::Core => "core",
            Self::InstructionSet => "instruction-set",
            Self::Extension => "extension",
            Self::Vulkan => "vulkan",
            Self::OpenCl => "opencl",
        }
    }
}

impl Force {
    const ALL: [Self; 3] = [Self::Normative, Self::Undefined, Self::Descriptive];

    /// The inverse of [`Self::letter`].
    pub fn from_letter(letter: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|force| force.letter() == letter)
    }

    /// The letter for it in the text form.
    pub fn letter(self) -> &'static str {
        match self {
            Self::Normative => "N",
            Self::Undefined => "U",
            Self::Descriptive => "D",
        }
    }
}

impl Display for EnabledBy {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let by = match self {
            EnabledBy::Version(version) => format!("version {version}"),
            EnabledBy::Extension(extension) => format!("extension {extension}"),
            EnabledBy::Feature { structure, feature, requires } => {
                format!("feature {structure} {feature} {}", requires.join(" "))
            }
            EnabledBy::Property { structure, member, value, requires } => {
                format!("property {structure} {member} {value} {}", requires.join(" "))
            }
        };
        f.write_str(by.trim_end())
    }
}

impl Display for Document {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "document {} {} format {FORMAT}", self.name, self.kind.name())?;
        for edition in &self.editions {
            let date = edition.date.as_deref().unwrap_or("-");
            writeln!(f, "edition {} {date} {}", edition.name, edition.url)?;
        }
        self.print_sentences(f)?;
        if !(self.entries.is_empty() && self.enables.is_empty() && self.retired.is_empty()) {
            writeln!(f)?;
        }
        self.entries.iter().try_for_each(|entry| self.print_entry(entry, f))?;
        self.enables.iter().try_for_each(|enable| self.print_enable(enable, f))?;
        self.retired.iter().try_for_each(|id| writeln!(f, "retired {id}"))
    }
}

impl Document {
    fn print_sentences(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut current = None;
        for sentence in &self.sentences {
            for wording in &sentence.wordings {
                let place = (&wording.section, wording.anchor.replace(&sentence.id, ID_PLACEHOLDER));
                if current.as_ref() != Some(&place) {
                    writeln!(f, "\n@ {} #{}", place.0, place.1)?;
                    current = Some(place);
                }
                let (force, editions) = (wording.force.letter(), self.ranges(wording.editions));
                writeln!(f, "{} {} {force} {editions}", sentence.id, wording.fingerprint)?;
                for line in wording.derived.iter().flat_map(|body| body.lines()) {
                    writeln!(f, "  {line}")?;
                }
            }
            for alias in &sentence.aliases {
                writeln!(f, "alias {alias}")?;
            }
        }
        Ok(())
    }

    fn print_entry(&self, entry: &Entry, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "entry {} {} {} {}", entry.kind, entry.name, entry.value, self.ranges(entry.editions))?;
        for (key, version) in [("since", entry.since), ("until", entry.until)] {
            if let Some((major, minor)) = version {
                write!(f, " {key}={major}.{minor}")?;
            }
        }
        for (key, names) in [("capabilities", &entry.capabilities), ("extensions", &entry.extensions)] {
            if !names.is_empty() {
                write!(f, " {key}={}", names.join(","))?;
            }
        }
        writeln!(f)
    }

    fn print_enable(&self, enable: &Enable, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "enable {} {} {}", enable.name, self.ranges(enable.editions), enable.by)
    }

    /// A range that reaches the newest edition is left open, so that a new edition touches only what it changes.
    fn ranges(&self, set: EditionSet) -> String {
        let members: Vec<usize> = (0..self.editions.len()).filter(|&index| set.contains(index)).collect();
        let ranges = members.chunk_by(|a, b| a + 1 == *b).map(|run| {
            let (first, last) = (run[0], run[run.len() - 1]);
            let name = &self.editions[first].name;
            if last + 1 == self.editions.len() {
                format!("{name}..")
            } else if first == last {
                name.clone()
            } else {
                format!("{name}..{}", self.editions[last].name)
            }
        });
        ranges.collect::<Vec<_>>().join(",")
    }
}
