//! Works out what each opcode is: from its name, class and operands, from sentences, and from `traits.txt`.

use std::collections::HashMap;

use spirule_catalog::Document;
use spirule_spirv::grammar::{InstructionSpec, Section};
use spirule_spirv::{Category, Grammar, Traits, identifier};

use crate::regex;

const WRITTEN: &str = include_str!("traits.txt");

/// The noun in "Declare a new … type", and the shape that it gives.
const SHAPES: [(&str, Traits); 11] = [
    ("vector", Traits::VECTOR),
    ("cooperative vector", Traits::VECTOR),
    ("matrix", Traits::MATRIX),
    ("cooperative matrix", Traits::COOPERATIVE_MATRIX),
    ("tensor", Traits::TENSOR),
    ("array", Traits::ARRAY),
    ("run-time array", Traits::RUNTIME_ARRAY),
    ("payload array", Traits::PAYLOAD_ARRAY),
    ("pointer", Traits::POINTER),
    ("function", Traits::FUNCTION),
    ("graph", Traits::FUNCTION),
];

/// The grammar's text, with each core instruction's section and traits. Those that it has already stay.
pub(super) fn grammar_text(text: &str, grammar: &Grammar, documents: &[&Document]) -> String {
    let known = grammar.instructions().map(|spec| {
        (spec.opcode(), (spec.section().or_else(|| section_of(spec)), spec.traits() | traits_of(spec)))
    });
    let mut table = Table { grammar, rows: known.collect() };
    table.read_written();
    documents.iter().for_each(|document| table.read_document(document));

    let (core, sets) = text.split_at(text.find("\nset ").unwrap_or(text.len()));
    let lines = core.split('\n').map(|line| table.line(line).unwrap_or_else(|| line.into()));
    lines.collect::<Vec<_>>().join("\n") + sets
}

fn has_operand(spec: InstructionSpec, name: &str) -> bool {
    spec.operands().any(|operand| operand.name() == name)
}

fn has_kind(spec: InstructionSpec, kind: &str) -> bool {
    spec.operands().any(|operand| operand.kind().name() == kind)
}

/// The core defines types and constants by how their names start.
fn section_of(spec: InstructionSpec) -> Option<Section> {
    let is_global = ["OpType", "OpConstant", "OpSpec"].iter().any(|start| spec.name().starts_with(start));
    Some(match spec.class() {
        _ if is_global || traits_of(spec).has(Traits::VARIABLE) => Section::Globals,
        "Type-Declaration" | "Constant-Creation" => Section::Globals,
        "Annotation" => Section::Annotations,
        "Extension" if !has_kind(spec, "IdResult") => Section::Extensions,
        "Extension" if !has_kind(spec, "IdResultType") => Section::Imports,
        "Mode-Setting" if has_kind(spec, "Capability") => Section::Capabilities,
        "Mode-Setting" if has_kind(spec, "MemoryModel") => Section::MemoryModel,
        "Mode-Setting" if has_kind(spec, "ExecutionModel") => Section::EntryPoints,
        "Mode-Setting" if has_kind(spec, "ExecutionMode") => Section::Modes,
        _ => return None,
    })
}

fn traits_of(spec: InstructionSpec) -> Traits {
    let (name, class) = (spec.name(), spec.class());
    let untyped_by = |operand| if has_operand(spec, operand) { Traits::UNTYPED } else { Traits::NONE };
    match spec.operands().next().map(|first| first.category()) {
        Some(Category::Result) if name.starts_with("OpType") || class == "Type-Declaration" => Traits::TYPE,
        Some(Category::ResultType) if name.starts_with("OpSpec") => Traits::SPEC_CONSTANT,
        Some(Category::ResultType) if name.starts_with("OpConstant") || class == "Constant-Creation" => {
            Traits::CONSTANT
        }
        Some(Category::ResultType) if has_kind(spec, "StorageClass") && has_operand(spec, "Initializer") => {
            Traits::VARIABLE | Traits::ALSO_IN_BLOCKS | untyped_by("DataType")
        }
        Some(Category::ResultType) if has_operand(spec, "Base") && has_operand(spec, "Indexes") => {
            Traits::ACCESS_CHAIN | untyped_by("BaseType")
        }
        Some(Category::Id) if class == "Annotation" && has_kind(spec, "Decoration") => {
            if has_operand(spec, "Member") { Traits::MEMBER_DECORATION } else { Traits::DECORATION }
        }
        _ => Traits::NONE,
    }
}

/// What the sentences of an instruction's own entry say that it is.
fn traits_in_entry(spec: InstructionSpec, sentence: &str) -> Traits {
    if let Some(found) = regex!(r"^Declares? a new ([a-z -]+?) type\b").captures(sentence) {
        return match SHAPES.iter().find(|(noun, _)| *noun == &found[1]) {
            Some((_, Traits::POINTER)) if !has_operand(spec, "Type") => Traits::POINTER | Traits::UNTYPED,
            shape => shape.map_or(Traits::NONE, |&(_, traits)| traits),
        };
    }
    let meanings = [
        (regex!(r"^This instruction must be the last instruction in a block\.$"), Traits::TERMINATOR),
        (regex!(r"^Declares? an? [a-z -]+ type which is an opaque\b"), Traits::OPAQUE),
        (regex!(r"^Load (an? [a-z ]+ )?through a [Pp]ointer\b"), Traits::LOAD),
        (regex!(r"^Store (an? [a-z ]+ )?through a [Pp]ointer\b"), Traits::STORE),
    ];
    meanings.iter().find(|(words, _)| words.is_match(sentence)).map_or(Traits::NONE, |&(_, traits)| traits)
}

/// The term that a sentence defines or adds to, and its list of instructions.
fn term_and_list<'t>(previous: &'t str, sentence: &'t str) -> Option<(&'t str, &'t str)> {
    let forms = [
        regex!(r"(?i)^add (?<list>.+) to (the )?list (of|defining) (?<term>[a-z -]+?)s?\.?$"),
        regex!(r"(?i)^(In section [^,]+, )?add (?<list>.+) to the (?<term>[a-z -]+) list\.$"),
        regex!(r"(?i)^\(?Add to the list of (?<term>[a-z -]+?)s( in section [^:]+)?: (?<list>.+)$"),
        regex!(r"(?i)^Modify Section [^:]+, adding the following to the (?<term>[a-z -]+)s: (?<list>.+)$"),
        regex!(r"^(?<term>Opaque Type): A type that [a-z, ]+ any of the following types: (?<list>.+)$"),
    ];
    if let Some(found) = forms.iter().find_map(|form| form.captures(sentence)) {
        return Some((found.name("term")?.as_str(), found.name("list")?.as_str()));
    }
    Some((previous.split_once(':')?.0, sentence.strip_prefix("Has a type of ")?))
}

fn trait_of_term(term: &str) -> Option<Traits> {
    Some(match &term.to_lowercase()[..] {
        "termination instruction" | "function termination instruction" | "block termination instruction" => {
            Traits::TERMINATOR
        }
        "opaque type" => Traits::OPAQUE,
        "descriptor" => Traits::DESCRIPTOR,
        "specialization constant instruction" => Traits::SPEC_CONSTANT,
        _ => return None,
    })
}

/// Each core opcode's section and traits.
struct Table<'g> {
    grammar: &'g Grammar,
    rows: HashMap<u16, (Option<Section>, Traits)>,
}

impl<'g> Table<'g> {
    fn add(&mut self, spec: InstructionSpec, section: Option<Section>, traits: Traits) {
        let row = self.rows.entry(spec.opcode()).or_default();
        *row = (section.or(row.0), row.1 | traits);
    }

    fn read_written(&mut self) {
        let grammar = self.grammar;
        for (word, names) in
            WRITTEN.lines().filter(|it| !it.starts_with('#')).filter_map(|it| it.split_once(' '))
        {
            for spec in names.split(' ').filter_map(|name| grammar.instruction_named(name)) {
                self.add(spec, Section::named(word), Traits::named(word).unwrap_or_default());
            }
        }
    }

    fn read_document(&mut self, document: &Document) {
        let mut previous = "";
        for wording in document.sentences.iter().flat_map(|sentence| &sentence.wordings) {
            let Some(sentence) = wording.text.as_deref() else { continue };
            if let Some(spec) = self.grammar.instruction_named(&wording.section) {
                self.add(spec, None, traits_in_entry(spec, sentence));
            }
            self.read_term(document, previous, sentence);
            self.read_layout(sentence);
            previous = sentence;
        }
    }

    /// "Add OpAbortKHR to the list of Function Termination Instructions."
    fn read_term(&mut self, document: &Document, previous: &str, sentence: &str) -> Option<()> {
        let (term, list) = term_and_list(previous, sentence)?;
        let traits = trait_of_term(term)?;
        let items = regex!(r"[,;]? (and|or) |[,;] ").split(list.trim_end_matches('.'));
        for spec in items.map(|item| self.listed(document, item)).collect::<Option<Vec<_>>>()? {
            // The core lists OpTypeForwardPointer as opaque, but it declares no type.
            if traits != Traits::OPAQUE || traits_of(spec).has(Traits::TYPE) {
                self.add(spec, None, traits);
            }
        }
        Some(())
    }

    /// An opcode, or one of the document's own types in words: "Tensor Layout" is `OpTypeTensorLayoutNV`.
    fn listed(&self, document: &Document, item: &str) -> Option<InstructionSpec<'g>> {
        let vendor = document.name.split('_').nth(1).unwrap_or_default();
        let own_type = || self.grammar.instruction_named(&format!("OpType{}{vendor}", identifier(item)));
        self.grammar.instruction_named(item).or_else(own_type)
    }

    /// An instruction that is added "alongside" another may stand where that does.
    fn read_layout(&mut self, sentence: &str) -> Option<()> {
        let words = regex!(r"^Modify Section .*Logical Layout.*, adding (Op\w+) alongside (Op\w+)\.$");
        let [new, old] = words.captures(sentence)?.extract().1.map(|it| self.grammar.instruction_named(it));
        let (section, traits) = *self.rows.get(&old?.opcode())?;
        let blocks = if traits.has(Traits::ALSO_IN_BLOCKS) { Traits::ALSO_IN_BLOCKS } else { Traits::NONE };
        self.add(new?, section, blocks);
        Some(())
    }

    /// An instruction's line of the grammar, with these two fields last.
    fn line(&self, line: &str) -> Option<String> {
        let name = line.strip_prefix("op ")?.split(' ').next()?;
        let (section, traits) = self.rows.get(&self.grammar.instruction_named(name)?.opcode())?;
        let others =
            line.split_whitespace().filter(|it| !it.starts_with("section=") && !it.starts_with("traits="));
        let mut fields: Vec<String> = others.map(String::from).collect();
        fields.extend(section.map(|section| format!("section={}", section.word())));
        let words: Vec<_> = traits.words().collect();
        fields.extend((!words.is_empty()).then(|| format!("traits={}", words.join(","))));
        Some(fields.join(" "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_written_file_names_only_what_there_is() {
        let grammar = Grammar::parse(include_str!("../../../rules/catalog/grammar.txt")).unwrap();
        for line in WRITTEN.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
            let (word, names) = line.split_once(' ').unwrap();
            assert!(Section::named(word).is_some() || Traits::named(word).is_some(), "{line}");
            assert!(names.split(' ').all(|name| grammar.instruction_named(name).is_some()), "{line}");
        }
    }
}
