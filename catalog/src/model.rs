//! The catalog's types.

/// All documents and the grammar.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Catalog {
    /// The grammar, in the text form that `spirule_spirv::Grammar::parse` reads.
    pub grammar: String,
    /// Sorted by name.
    pub documents: Vec<Document>,
}

impl Catalog {
    /// The document with this name.
    pub fn document(&self, name: &str) -> Option<&Document> {
        self.documents.iter().find(|document| document.name == name)
    }
}

/// One Khronos text, in all its editions.
#[derive(Debug, Clone, PartialEq)]
pub struct Document {
    pub name: String,
    pub kind: DocumentKind,
    /// Oldest first.
    pub editions: Vec<Edition>,
    pub sentences: Vec<Sentence>,
    pub entries: Vec<Entry>,
    pub enables: Vec<Enable>,
    /// Ids that a release gave out and that no sentence has now. They are never used again.
    pub retired: Vec<String>,
}

impl Document {
    /// A document with no edition yet.
    pub fn new(name: impl Into<String>, kind: DocumentKind) -> Self {
        Self {
            name: name.into(),
            kind,
            editions: Vec::new(),
            sentences: Vec::new(),
            entries: Vec::new(),
            enables: Vec::new(),
            retired: Vec::new(),
        }
    }

    /// The index of the edition with this name.
    pub fn edition(&self, name: &str) -> Option<usize> {
        self.editions.iter().position(|edition| edition.name == name)
    }
}

/// Decides which modules a document binds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DocumentKind {
    Core,
    InstructionSet,
    Extension,
    Vulkan,
    OpenCl,
}

/// One published revision of a document.
#[derive(Debug, Clone, PartialEq)]
pub struct Edition {
    pub name: String,
    /// `YYYY-MM-DD`, where the document states it.
    pub date: Option<String>,
    /// The page that a reader opens; a citation appends `#anchor`.
    pub url: String,
}

/// Some of a document's editions: bit `n` stands for `editions[n]`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct EditionSet(pub u64);

impl EditionSet {
    /// The most editions that one document can have.
    pub const CAPACITY: usize = 64;

    pub fn contains(self, edition: usize) -> bool {
        self.0 >> edition & 1 == 1
    }

    pub fn insert(&mut self, edition: usize) {
        self.0 |= 1 << edition;
    }
}

/// One sentence, followed across editions. It is a rule where it is not descriptive or a check names it.
#[derive(Debug, Clone, PartialEq)]
pub struct Sentence {
    pub id: String,
    /// Ids that the sentence had before a release numbered it.
    pub aliases: Vec<String>,
    /// Oldest first; no edition is in two.
    pub wordings: Vec<Wording>,
}

impl Sentence {
    /// How the sentence stands in an edition, if that has it.
    pub fn wording(&self, edition: usize) -> Option<&Wording> {
        self.wordings.iter().find(|wording| wording.editions.contains(edition))
    }
}

/// A sentence as it stands in some editions.
#[derive(Debug, Clone, PartialEq)]
pub struct Wording {
    pub editions: EditionSet,
    /// Eight hex digits over the normalised text with its lead-in. Markup and place do not change it.
    pub fingerprint: String,
    /// An instruction's name, a table and an enumerant (`Decoration: Block`), or a heading without its number.
    pub section: String,
    /// A fragment of the edition's page, or a whole URL where the sentence is on another page.
    pub anchor: String,
    pub force: Force,
    /// The body of the check that ingest derived, in the rule language.
    pub derived: Option<String>,
    /// The sentence with its lead-in. Only an ingest has it: no Khronos prose is committed.
    pub text: Option<String>,
}

/// What a sentence does to a module.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Force {
    /// It restricts modules: "must", "cannot", "Only valid", …
    Normative,
    /// It leaves a result or a behaviour undefined under some condition.
    Undefined,
    /// It only describes.
    Descriptive,
}

/// The capability and version cells of an instruction or an enumerant, as some editions print them.
#[derive(Debug, Clone, PartialEq)]
pub struct Entry {
    pub editions: EditionSet,
    /// `Op` for an instruction, else the grammar's operand kind.
    pub kind: String,
    pub name: String,
    pub value: u32,
    /// Any one enables it. For a capability, those that it implicitly declares.
    pub capabilities: Vec<String>,
    pub extensions: Vec<String>,
    /// The first SPIR-V version that has it, as (major, minor); `None` where it is reserved.
    pub since: Option<(u8, u8)>,
    pub until: Option<(u8, u8)>,
}

/// One way in which a Vulkan device comes to support a SPIR-V capability or extension.
#[derive(Debug, Clone, PartialEq)]
pub struct Enable {
    pub editions: EditionSet,
    /// The capability, or the extension (`SPV_…`).
    pub name: String,
    pub by: EnabledBy,
}

/// The four forms of `vk.xml`'s `enable` element. Any one of `requires` suffices.
#[derive(Debug, Clone, PartialEq)]
pub enum EnabledBy {
    Version(String),
    Extension(String),
    Feature { structure: String, feature: String, requires: Vec<String> },
    Property { structure: String, member: String, value: String, requires: Vec<String> },
}
