//! Makes a whole module of the few instructions in a rule's `example`.
//!
//! The "Examples" section of `docs/rule-language.md` says what is added.

mod needs;
mod stock;

use std::borrow::Cow;
use std::collections::HashSet;

use spirule_engine::{Client, Target};
use spirule_spirv::grammar::Section as Home;
use spirule_spirv::{Grammar, Module, Traits, Version, assemble};

const HEADER_WORDS: usize = 5;

/// An example, ready to validate.
#[derive(Debug)]
pub struct Example {
    pub target: Target,
    /// Such as `--relax-block-layout` or `--max-struct-members=2`, and facts of a device, such as `shaderInt64=false`.
    pub flags: Vec<String>,
    /// Words of the binary's header to overwrite, by their places.
    pub header_words: Vec<(usize, u32)>,
    /// Assembly, without a version.
    pub text: String,
    /// The binary, with those words overwritten. `None` if the text does not assemble.
    pub words: Option<Vec<u32>>,
}

impl Example {
    fn new(header: Header, target: Target, text: String, mut words: Option<Vec<u32>>) -> Self {
        if let Some(words) = &mut words {
            header.words.iter().for_each(|&(place, value)| words[place] = value);
        }
        Self { target, flags: header.flags, header_words: header.words, text, words }
    }

    /// Its flags and facts, as `validate` takes them.
    pub fn options(&self) -> impl Iterator<Item = String> {
        self.flags
            .iter()
            .map(|flag| if flag.starts_with("--") { flag.clone() } else { format!("--assume={flag}") })
    }
}

/// The words before an example's colon.
#[derive(Default)]
struct Header<'t> {
    target: Option<Target>,
    model: Option<&'t str>,
    added: Vec<&'t str>,
    withheld: Vec<&'t str>,
    flags: Vec<String>,
    words: Vec<(usize, u32)>,
    is_raw: bool,
}

/// Where a line goes, in module order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Section {
    Capabilities,
    Extensions,
    Imports,
    MemoryModel,
    SamplerAddressing,
    EntryPoints,
    Modes,
    Strings,
    Names,
    Processes,
    Annotations,
    Globals,
    Declarations,
    MainStart,
    MainVariables,
    Main,
    Functions,
    Graphs,
}

/// One instruction.
#[derive(Clone)]
struct Line<'t>(Cow<'t, str>);

impl Line<'_> {
    /// Those that it defines or uses, without their `%`.
    fn ids(&self) -> impl Iterator<Item = &str> {
        let mut is_quoted = false;
        self.0.split_ascii_whitespace().filter_map(move |word| {
            let id = word.strip_prefix('%').filter(|_| !is_quoted);
            is_quoted ^= word.bytes().filter(|&byte| byte == b'"').count() % 2 == 1;
            id
        })
    }

    fn result(&self) -> Option<&str> {
        self.0.strip_prefix('%')?.split_ascii_whitespace().next()
    }

    /// The opcode is word 0.
    fn word(&self, at: usize) -> &str {
        let result = if self.0.starts_with('%') { 2 } else { 0 };
        self.0.split_ascii_whitespace().nth(result + at).unwrap_or_default()
    }

    fn opcode(&self) -> &str {
        self.word(0)
    }
}

/// The words before an example's colon, and its instructions.
pub fn split_header(example: &str) -> (&str, &str) {
    // A flag's value may have a colon of its own.
    let is_end = |&(at, _): &(usize, _)| !example[at + 1..].starts_with(|next: char| next.is_ascii_digit());
    let split = example.match_indices(':').find(is_end).map(|(at, _)| (&example[..at], &example[at + 1..]));
    split.filter(|(words, _)| !words.contains(['%', '"'])).unwrap_or(("", example))
}

/// Fails only on a word before the colon that means nothing.
pub fn expand(grammar: &Grammar, example: &str, default_target: Target) -> Result<Example, String> {
    let (header, body) = split_header(example);
    let header = read_header(grammar, header)?;
    let target = header.target.unwrap_or(default_target);
    let (lines, version) = (split_lines(body), version_of(target));
    let assembled = |text: &str| assemble(grammar, text, version).ok().map(|it| it.words);
    if header.is_raw {
        let text = join(&lines);
        let words = assembled(&text);
        return Ok(Example::new(header, target, text, words));
    }
    let own_model = lines.iter().find(|line| line.opcode() == "OpEntryPoint").map(|line| line.word(1));
    let default_model = if target.client() == Client::OpenCl { "Kernel" } else { "GLCompute" };
    let model = header.model.or(own_model).unwrap_or(default_model).to_owned();

    let mut module = Scaffold::default();
    module.place(grammar, lines);
    module.add_frame(grammar, &model);
    module.declare_stock_ids();
    module.add_entry_point(&model, version);
    module.lines.sort_by_key(|&(section, _)| section);
    let text = join(module.lines.iter().map(|(_, line)| line));
    let bare = assembled(&text).and_then(|words| Module::from_words(grammar, words).ok());
    let (capabilities, extensions) = needs::declarations(grammar, bare.as_ref(), version, &header);

    // The example's own capabilities stand between the added ones and the extensions.
    let own = module.lines.partition_point(|(section, _)| *section == Section::Capabilities);
    let (first, rest) = text.split_at(module.lines[..own].iter().map(|(_, line)| line.0.len() + 1).sum());
    let text = [&capabilities, first, &extensions, rest].concat();
    // A search expands a million examples, so what is assembled already is not assembled again.
    let words = match bare.filter(|_| own == 0) {
        Some(bare) => assembled(&(capabilities + &extensions)).map(|added| {
            let (head, body) = bare.words().split_at(HEADER_WORDS);
            [head, &added[HEADER_WORDS..], body].concat()
        }),
        None => assembled(&text),
    };
    Ok(Example::new(header, target, text, words))
}

fn version_of(target: Target) -> Version {
    Version::from_word(target.spirv_version())
}

fn join<'l>(lines: impl IntoIterator<Item = &'l Line<'l>>) -> String {
    let mut text = String::with_capacity(1024);
    lines.into_iter().for_each(|line| text.extend([&line.0, "\n"]));
    text
}

fn read_header<'t>(grammar: &Grammar, text: &'t str) -> Result<Header<'t>, String> {
    let names = |kind, name| grammar.kind_named(kind).and_then(|kind| kind.enumerant_named(name)).is_some();
    let is_declarable = |name: &'t str| name.starts_with("SPV_") || names("Capability", name);
    let mut header = Header::default();
    for word in text.split_whitespace() {
        let target = Target::ALL.iter().find(|target| target.name() == word);
        match word.split_at_checked(1) {
            _ if word == "raw" => header.is_raw = true,
            _ if header_word(word).is_some() => header.words.extend(header_word(word)),
            _ if word.starts_with("--") || word.contains('=') => header.flags.push(word.to_owned()),
            _ if target.is_some() => header.target = target.copied(),
            _ if names("ExecutionModel", word) => header.model = Some(word),
            Some(("+", name)) if is_declarable(name) => header.added.push(name),
            Some(("-", name)) if is_declarable(name) => header.withheld.push(name),
            _ => return Err(format!("`{word}` is not a target, an execution model, a capability or a flag")),
        }
    }
    Ok(header)
}

/// `word3=2` sets the bound, which assembly cannot say.
fn header_word(text: &str) -> Option<(usize, u32)> {
    let (place, value) = text.strip_prefix("word")?.split_once('=')?;
    Some((place.parse().ok().filter(|&place| place < HEADER_WORDS)?, value.parse().ok()?))
}

fn split_lines(body: &str) -> Vec<Line<'_>> {
    let mut is_quoted = false;
    let lines = body.split(|c| {
        is_quoted ^= c == '"';
        !is_quoted && matches!(c, ';' | '\n')
    });
    lines.map(str::trim).filter(|line| !line.is_empty()).map(|line| Line(line.into())).collect()
}

#[derive(Default)]
struct Scaffold<'t> {
    lines: Vec<(Section, Line<'t>)>,
}

impl<'t> Scaffold<'t> {
    fn add(&mut self, section: Section, line: impl Into<Cow<'t, str>>) {
        self.lines.push((section, Line(line.into())));
    }

    fn has(&self, section: Section) -> bool {
        self.lines.iter().any(|&(other, _)| other == section)
    }

    fn place(&mut self, grammar: &Grammar, lines: Vec<Line<'t>>) {
        let mut open = None;
        for (at, line) in lines.iter().enumerate() {
            let mut rest =
                lines[at..].iter().map(Line::opcode).take_while(|&opcode| opcode != "OpFunctionEnd");
            match line.opcode() {
                "OpFunction" if rest.any(|opcode| opcode == "OpLabel") => open = Some(Section::Functions),
                "OpFunction" => open = Some(Section::Declarations),
                "OpGraphARM" => open = Some(Section::Graphs),
                _ => {}
            }
            self.lines.push((open.unwrap_or_else(|| section_of(grammar, line)), line.clone()));
            open = open.filter(|_| !matches!(line.opcode(), "OpFunctionEnd" | "OpGraphEndARM"));
        }
    }

    fn add_frame(&mut self, grammar: &Grammar, model: &str) {
        if !self.has(Section::MemoryModel) {
            let models = if model == "Kernel" { "Physical64 OpenCL" } else { "Logical GLSL450" };
            self.add(Section::MemoryModel, format!("OpMemoryModel {models}"));
        }
        if self.lines.iter().any(|(_, line)| line.result() == Some("main")) {
            return;
        }
        let last = self.lines.iter().rfind(|(section, _)| *section == Section::Main);
        let last = last.and_then(|(_, line)| grammar.instruction_named(line.opcode()));
        if !last.is_some_and(|it| it.traits().has(Traits::TERMINATOR)) {
            let emit = "OpEmitMeshTasksEXT %u32_1 %u32_1 %u32_1";
            self.add(Section::Main, if model == "TaskEXT" { emit } else { "OpReturn" });
        }
        self.add(Section::Main, "OpFunctionEnd");
        self.add(Section::MainStart, "%main = OpFunction %void None %fn");
        self.add(Section::MainStart, "%entry = OpLabel");
    }

    fn declare_stock_ids(&mut self) {
        let mut lines = std::mem::replace(&mut self.lines, Vec::with_capacity(32));
        // The example's own globals go first, so that a stock id made of one of them comes after it.
        lines.sort_by_key(|&(section, _)| (section != Section::Globals, section));
        let mut defined = HashSet::with_capacity(28);
        defined.extend(lines.iter().filter_map(|(_, line)| line.result()).map(str::to_owned));
        for (section, line) in lines {
            self.declare_for(section, line, &mut defined);
        }
    }

    /// Adds the line after the stock ids that it uses. Each is made of shorter ones, so this ends soon.
    fn declare_for(&mut self, section: Section, line: Line<'t>, defined: &mut HashSet<String>) {
        for name in line.ids().skip(line.result().iter().len()) {
            let Some((home, text)) = (!defined.contains(name)).then(|| stock::definition(name)).flatten()
            else {
                continue;
            };
            defined.insert(name.to_owned());
            let home =
                if (home, section) == (Section::MainVariables, Section::Functions) { section } else { home };
            self.declare_for(home, Line(["%", name, " = ", &text].concat().into()), defined);
            if home == Section::Functions {
                self.move_last_to_function_start();
            }
        }
        self.lines.push((section, line));
    }

    fn move_last_to_function_start(&mut self) {
        let start = self.lines.iter().rposition(|(_, line)| line.opcode() == "OpFunction").unwrap_or(0);
        if let Some(label) = self.lines[start..].iter().position(|(_, line)| line.opcode() == "OpLabel") {
            self.lines[start + label + 1..].rotate_right(1);
        }
    }

    fn add_entry_point(&mut self, model: &str, version: Version) {
        if self.has(Section::EntryPoints) {
            return;
        }
        let globals = self.lines.iter().filter(|(section, _)| *section == Section::Globals);
        let interface = globals.filter_map(|(_, line)| {
            let is_listed = || version >= Version::new(1, 4) || matches!(line.word(2), "Input" | "Output");
            line.result()
                .filter(|_| matches!(line.opcode(), "OpVariable" | "OpUntypedVariableKHR") && is_listed())
        });
        let interface: String = interface.flat_map(|name| [" %", name]).collect();
        self.add(Section::EntryPoints, format!("OpEntryPoint {model} %main \"main\"{interface}"));
        if !self.has(Section::Modes) {
            for mode in stock::usual_modes(model) {
                self.add(Section::Modes, format!("OpExecutionMode %main {mode}"));
            }
        }
    }
}

/// The debug instructions that stand in a function.
const LOCAL_DEBUG: &[&str] = &[
    "DebugScope",
    "DebugNoScope",
    "DebugDeclare",
    "DebugValue",
    "DebugLine",
    "DebugNoLine",
    "DebugFunctionDefinition",
    "DebugPrintf",
    "DebugBreak",
];

fn section_of(grammar: &Grammar, line: &Line) -> Section {
    let Some(spec) = grammar.instruction_named(line.opcode()) else { return Section::Main };
    let is_global_debug = || line.word(3).starts_with("Debug") && !LOCAL_DEBUG.contains(&line.word(3));
    match spec.section() {
        _ if spec.traits().has(Traits::VARIABLE) && line.word(2) == "Function" => Section::MainVariables,
        _ if spec.name().starts_with("OpExtInst") && spec.name() != "OpExtInstImport" => {
            if is_global_debug() { Section::Globals } else { Section::Main }
        }
        _ if matches!(spec.name(), "OpLine" | "OpNoLine") => Section::Main,
        Some(Home::Capabilities) => Section::Capabilities,
        Some(Home::Extensions) => Section::Extensions,
        Some(Home::Imports) => Section::Imports,
        Some(Home::MemoryModel) => Section::MemoryModel,
        Some(Home::SamplerAddressing) => Section::SamplerAddressing,
        Some(Home::EntryPoints) => Section::EntryPoints,
        Some(Home::Modes) => Section::Modes,
        Some(Home::Sources) => Section::Strings,
        Some(Home::Names) => Section::Names,
        Some(Home::Processes) => Section::Processes,
        Some(Home::Annotations) => Section::Annotations,
        Some(Home::Globals) => Section::Globals,
        Some(Home::Graphs) => Section::Graphs,
        _ => Section::Main,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn expanded(example: &str) -> String {
        let grammar = Grammar::parse(include_str!("../../catalog/grammar.txt")).unwrap();
        let target = *Target::ALL.iter().find(|target| target.name() == "spv1.6").unwrap();
        let example = expand(&grammar, example, target).unwrap();
        assert_eq!(example.words, Some(assemble(&grammar, &example.text, version_of(target)).unwrap().words));
        example.text.replace('\n', "; ")
    }

    #[test]
    fn an_example_gets_what_it_needs_and_no_more() {
        assert_eq!(
            expanded("Fragment: %r = OpLoad %i64 %var_Input_i64; OpDecorate %var_Input_i64 Flat"),
            "OpCapability Shader; OpCapability Int64; OpMemoryModel Logical GLSL450; \
             OpEntryPoint Fragment %main \"main\" %var_Input_i64; OpExecutionMode %main OriginUpperLeft; \
             OpDecorate %var_Input_i64 Flat; %i64 = OpTypeInt 64 1; %ptr_Input_i64 = OpTypePointer Input %i64; \
             %var_Input_i64 = OpVariable %ptr_Input_i64 Input; %void = OpTypeVoid; %fn = OpTypeFunction %void; \
             %main = OpFunction %void None %fn; %entry = OpLabel; %r = OpLoad %i64 %var_Input_i64; OpReturn; \
             OpFunctionEnd; "
        );
    }

    #[test]
    fn extensions_follow_capabilities_unless_withheld() {
        let example = "%r = OpCopyObject %coopA_f16 %undef_coopA_f16";
        assert!(expanded(example).contains("OpExtension \"SPV_KHR_cooperative_matrix\""));
        let withheld = expanded(&format!("-Float16 -SPV_KHR_cooperative_matrix: {example}"));
        assert!(!withheld.contains("Float16") && !withheld.contains("OpExtension"), "{withheld}");
    }
}
