//! What a witness is made of: instructions with their usual operands, and the ids of `parts.txt`.

use std::borrow::Cow;
use std::collections::HashMap;

use spirule_spirv::grammar::{Enumerant, InstructionSet, InstructionSpec, OperandSpec};
use spirule_spirv::{Category, Grammar, Quantifier, SetId};

use super::sketch::{self, Line, Sketch};
use super::written::Written;

/// The scaffold's and `parts.txt`'s ids for imports. Any other set is `%set` and its number.
const IMPORTS: [(&str, &str); 7] = [
    ("%glsl", "GLSL.std.450"),
    ("%opencl", "OpenCL.std"),
    ("%debuginfo", "DebugInfo"),
    ("%cldebug", "OpenCL.DebugInfo.100"),
    ("%debug", "NonSemantic.Shader.DebugInfo"),
    ("%clspv", "NonSemantic.ClspvReflection"),
    ("%tosa", "TOSA.001000.1"),
];

/// The instructions and sets whose names start so have usual operands of their own.
const FAMILIES: [&str; 7] =
    ["Debug", "OpImageSparse", "OpImage", "OpCooperativeMatrix", "OpCooperativeVector", "OpTensor", "TOSA"];

/// The place of an extended instruction's first own operand, in the grammar.
const EXTENDED_PREFIX: usize = 4;

pub(super) struct Parts<'g> {
    pub grammar: &'g Grammar,
    definitions: HashMap<&'static str, &'static str>,
    usual: HashMap<&'static str, &'static str>,
    pub written: Written,
}

/// What the grammar says of one word of a line.
#[derive(Clone, Copy)]
pub(super) struct Place<'g> {
    pub spec: OperandSpec<'g>,
    /// That of the operand, or of the enumerant that this is a parameter of.
    pub slot: usize,
    /// How many words follow it as its parameters.
    pub parameters: usize,
}

impl<'g> Parts<'g> {
    pub fn new(grammar: &'g Grammar) -> Self {
        let (mut definitions, mut usual) = (HashMap::new(), HashMap::new());
        let lines = include_str!("parts.txt").lines().filter(|line| !line.starts_with('#'));
        for (names, value) in lines.filter_map(|line| line.split_once(" = ")) {
            match names.strip_prefix('%') {
                Some(name) => drop(definitions.insert(name, value)),
                None => usual.extend(names.split(' ').map(|name| (name, value))),
            }
        }
        Self { grammar, definitions, usual, written: Written::new() }
    }

    pub fn import(&self, set: SetId) -> String {
        let known =
            IMPORTS.iter().find(|(_, name)| self.grammar.set_named(name).is_some_and(|it| it.id() == set));
        known.map_or_else(|| format!("%set{}", set.0), |(id, _)| (*id).into())
    }

    /// `name` is the id of its import, without the `%`.
    fn set_of(&self, name: &str) -> Option<InstructionSet<'g>> {
        match IMPORTS.iter().find(|it| it.0[1..] == *name) {
            Some((_, set)) => self.grammar.sets().find(|it| it.name() == *set),
            None => {
                let id = SetId(name.strip_prefix("set")?.parse().ok()?);
                self.grammar.sets().find(|it| it.id() == id)
            }
        }
    }

    /// The instruction of a line; for `OpExtInst`, the extended one.
    pub fn spec_of(&self, line: &Line) -> Option<InstructionSpec<'g>> {
        let extended = || {
            self.set_of(line.operands.get(1)?.strip_prefix('%')?)?.instruction_named(line.operands.get(2)?)
        };
        (line.opcode == "OpExtInst")
            .then(extended)
            .flatten()
            .or_else(|| self.grammar.instruction_named(&line.opcode))
    }

    /// The place of each operand of a line, and the operand that could come after them.
    pub fn places(&self, line: &Line) -> (Vec<Option<Place<'g>>>, Option<OperandSpec<'g>>) {
        let Some(spec) = self.spec_of(line) else { return (Vec::new(), None) };
        let (mut places, mut first_slot) = (Vec::new(), 0);
        if spec.set().id() != SetId::CORE {
            let result_type = self.grammar.instruction_named("OpExtInst").and_then(|it| it.operands().next());
            places = vec![result_type.map(|spec| Place { spec, slot: 0, parameters: 0 }), None, None];
            first_slot = EXTENDED_PREFIX;
        }
        for (slot, operand) in
            (first_slot..).zip(spec.operands()).filter(|it| it.1.category() != Category::Result)
        {
            loop {
                let Some(word) = line.operands.get(places.len()) else { return (places, Some(operand)) };
                let parameters: Vec<_> =
                    self.enumerants(operand, word).iter().flat_map(|it| it.parameters()).collect();
                places.push(Some(Place { spec: operand, slot, parameters: parameters.len() }));
                places.extend(parameters.into_iter().map(|spec| Some(Place { spec, slot, parameters: 0 })));
                if operand.quantifier() != Quantifier::Many {
                    break;
                }
            }
        }
        (places, None)
    }

    /// Those that a word names, by value.
    pub fn enumerants(&self, operand: OperandSpec<'g>, word: &str) -> Vec<Enumerant<'g>> {
        let mut named: Vec<_> =
            word.split('|').filter_map(|name| operand.kind().enumerant_named(name)).collect();
        named.sort_by_key(|it| it.value());
        named
    }

    /// The words of these enumerants as one operand, with their usual parameters.
    pub fn spell(&self, instruction: InstructionSpec, enumerants: &[Enumerant]) -> Vec<String> {
        let names: Vec<_> = enumerants.iter().map(|it| it.name()).collect();
        let parameters =
            enumerants.iter().flat_map(|it| it.parameters()).flat_map(|it| self.usual(instruction, it));
        [if names.is_empty() { "None".into() } else { names.join("|") }]
            .into_iter()
            .chain(parameters)
            .collect()
    }

    /// The words that an operand starts as.
    pub fn usual(&self, instruction: InstructionSpec, operand: OperandSpec) -> Vec<String> {
        let (name, set) = (operand.name(), instruction.set());
        let family = FAMILIES
            .iter()
            .find(|it| instruction.name().starts_with(*it) || set.name().starts_with(*it))
            .unwrap_or(&"");
        let keys = [format!("{}.{name}", instruction.name()), format!("{family}.{name}"), name.into()];
        let listed =
            keys.iter().find_map(|key| self.usual.get(&key[..])).map(|word| match word.strip_prefix('~') {
                Some("DebugSource") if set.instruction_named("DebugSource").is_none() => "%string".into(),
                Some(name) if set.instruction_named(name).is_none() => "%u32_1".into(),
                Some(name) => self.import(set.id()) + name,
                None => (*word).to_owned(),
            });
        let listed = |is_id: bool| listed.clone().filter(|word| word.starts_with('%') == is_id);
        let word = match (operand.category(), operand.kind().name()) {
            (Category::Result, _) => return Vec::new(),
            (Category::Pair, _) => {
                return operand
                    .halves()
                    .into_iter()
                    .flatten()
                    .flat_map(|it| self.usual(instruction, it))
                    .collect();
            }
            (Category::Value, _) => {
                return self.spell(instruction, operand.kind().enumerants().next().as_slice());
            }
            (Category::Mask, _) => operand.kind().enumerant(0).map_or("0", |it| it.name()).into(),
            (Category::ResultType, _) => listed(true).unwrap_or_else(|| "%u32".into()),
            (_, "IdScope") => "%u32_3".into(),
            (_, "IdMemorySemantics") => "%u32_0".into(),
            (Category::Id, _) => listed(true).unwrap_or_else(|| "%u32_1".into()),
            (Category::String, _) => "\"a\"".into(),
            (Category::Opcode, _) => "IAdd".into(),
            _ => listed(false).unwrap_or_else(|| "1".into()),
        };
        vec![word]
    }

    /// The instruction with its usual operands. `chosen` stands in the first operand of its kind.
    pub fn line(&self, instruction: InstructionSpec, result: &str, chosen: Option<Enumerant>) -> Line {
        self.line_with(instruction, result, chosen, |_| false)
    }

    /// The same, with the optional operands whose names are wanted.
    pub fn line_with(
        &self,
        instruction: InstructionSpec,
        result: &str,
        mut chosen: Option<Enumerant>,
        is_wanted: impl Fn(&str) -> bool,
    ) -> Line {
        let (set, specs) = (instruction.set(), instruction.operands().collect::<Vec<_>>());
        let is_chosen = |it: &OperandSpec, chosen: Option<Enumerant>| {
            chosen.is_some_and(|its| its.kind().id() == it.kind().id())
        };
        let needed = specs
            .iter()
            .rposition(|it| it.quantifier() == Quantifier::One || is_wanted(it.name()))
            .max(specs.iter().position(|it| is_chosen(it, chosen)));
        let mut operands = Vec::new();
        for operand in &specs[..needed.map_or(0, |last| last + 1)] {
            operands.extend(match is_chosen(operand, chosen) {
                true => self.spell(instruction, chosen.take().as_slice()),
                false => self.usual(instruction, *operand),
            });
        }
        if set.id() == SetId::CORE {
            let has_result = specs.iter().any(|it| it.category() == Category::Result);
            return Line {
                result: has_result.then(|| result.into()),
                opcode: instruction.name().into(),
                operands,
            };
        }
        let is_void = set.name().contains("Debug") || set.name().starts_with("NonSemantic");
        let head = [
            if is_void {
                "%void"
            } else if set.name().starts_with("TOSA") {
                "%rank4_u32"
            } else {
                "%u32"
            }
            .into(),
            self.import(set.id()),
            instruction.name().into(),
        ];
        Line {
            result: Some(result.into()),
            opcode: "OpExtInst".into(),
            operands: [head.into(), operands].concat(),
        }
    }

    /// The ids of the types that take no operand, such as `RayQueryKHR`.
    pub fn plain_types(&self) -> impl Iterator<Item = &'g str> + use<'g> {
        let plain = self
            .grammar
            .instructions()
            .filter(|it| it.operands().len() == 1 && it.opcode() > spirule_spirv::op::TypeSampler);
        plain.filter_map(|it| it.name().strip_prefix("OpType"))
    }

    fn definition(&self, name: &str) -> Option<Vec<Line>> {
        let (head, rest) = name.split_inclusive('_').next().map(|head| (head, &name[head.len()..]))?;
        if let Some(text) = self.definitions.get(head) {
            let text = text.replace('$', rest);
            return Some(Line::parse_all(&format!("%{name} = {text}")));
        }
        let capital = name.find(char::is_uppercase);
        if capital == Some(0) {
            let is_plain = self.grammar.instruction_named(&format!("OpType{name}"))?.operands().len() == 1;
            return is_plain.then(|| Line::parse_all(&format!("%{name} = OpType{name}")));
        }
        // An import, or an import's id and the name of one of its instructions.
        let (import, instruction) = name.split_at(capital.unwrap_or(name.len()));
        let set = self.set_of(import)?;
        match set.instruction_named(instruction) {
            Some(instruction) => Some(vec![self.line(instruction, &format!("%{name}"), None)]),
            None if name.starts_with("set") => {
                let version = if set.is_versioned() { ".1" } else { "" };
                Some(Line::parse_all(&format!("%{name} = OpExtInstImport \"{}{version}\"", set.name())))
            }
            None => None,
        }
    }

    /// The sketch's text, with the definitions of the parts that it uses.
    pub fn complete(&self, sketch: &Sketch) -> String {
        let results = sketch.lines.iter().filter_map(|line| line.result.as_ref()?.strip_prefix('%'));
        let (mut lines, mut defined) = (Vec::new(), results.map(String::from).collect());
        sketch.lines.iter().for_each(|line| self.add(Cow::Borrowed(line), &mut lines, &mut defined));
        sketch::text(&sketch.header, lines.iter().map(Cow::as_ref))
    }

    fn add<'l>(&self, line: Cow<'l, Line>, lines: &mut Vec<Cow<'l, Line>>, defined: &mut Vec<String>) {
        for id in line.operands.iter().filter_map(|word| word.strip_prefix('%')) {
            // A stock id such as `undef_two_u32` is made of the ids that it ends with.
            let endings = id.bytes().enumerate().filter(|it| it.1 == b'_').map(|(at, _)| &id[at + 1..]);
            for name in
                [id].into_iter().chain(endings).filter(|it| !it.starts_with(|c: char| c.is_ascii_digit()))
            {
                if defined.iter().any(|it| it == name) {
                    continue;
                }
                defined.push(name.into());
                for part in self.definition(name).into_iter().flatten() {
                    self.add(Cow::Owned(part), lines, defined);
                }
            }
        }
        lines.push(line);
    }
}
