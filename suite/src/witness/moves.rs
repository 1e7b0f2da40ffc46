//! The small edits of a sketch, the most promising first.

use spirule_engine::Target;
use spirule_spirv::Category;
use spirule_spirv::grammar::Enumerant;

use super::hints::Hints;
use super::parts::{Parts, Place};
use super::sketch::{Line, Sketch, target_named};
use super::values::{Stock, alternatives, cores, neighbors};

/// How many edits of each operand are tried before the next of any, and before the edits of the whole module.
const FIRST_FEW: usize = 4;

const MODELS: [&str; 9] = [
    "GLCompute",
    "Fragment",
    "Vertex",
    "Kernel",
    "Geometry",
    "TessellationControl",
    "TessellationEvaluation",
    "MeshEXT",
    "RayGenerationKHR",
];

/// The other versions of the sets that are imported with one.
const VERSIONS: [(&str, &str); 2] =
    [("%clspv", "NonSemantic.ClspvReflection.1"), ("%debug", "NonSemantic.Shader.DebugInfo.101")];

/// The edits that bear on one check.
pub(super) struct Moves<'a, 'g> {
    pub parts: &'a Parts<'g>,
    pub sketch: &'a Sketch,
    pub hints: &'a Hints,
    /// Whether the aim is to break the check, and not to mend it.
    pub breaks: bool,
}

/// Edits are made only as far as they are tried.
type Edits<'a> = Box<dyn Iterator<Item = Sketch> + 'a>;

impl<'a, 'g> Moves<'a, 'g> {
    /// `operands` has the line and the place of each that the check is about.
    pub fn all(&'a self, operands: &[(usize, usize)]) -> impl Iterator<Item = Sketch> + use<'a, 'g> {
        let mut lists: Vec<Edits> = operands.iter().map(|&(line, at)| self.of_operand(line, at)).collect();
        lists.extend(self.of_all_types(operands));
        let is_about_module =
            ["entries", "model", "capability", "version", "has_mode", "native", "set_version"]
                .iter()
                .any(|it| self.hints.has(it));
        let first: Vec<Sketch> = (0..FIRST_FEW)
            .flat_map(|_| lists.iter_mut().filter_map(Iterator::next).collect::<Vec<_>>())
            .collect();
        let (early, late) = if is_about_module { (self.hinted(), first) } else { (first, self.hinted()) };
        let rest = std::iter::from_fn(move || {
            Some(lists.iter_mut().filter_map(Iterator::next).collect::<Vec<_>>()).filter(|it| !it.is_empty())
        });
        early
            .into_iter()
            .chain(late)
            .chain(std::iter::once_with(|| self.unhinted()).flatten())
            .chain(rest.flatten())
    }

    fn named(&self, kind: &str) -> Vec<Enumerant<'g>> {
        let kind = self.parts.grammar.kind_named(kind);
        self.hints.words().filter_map(|word| kind?.enumerant_named(word)).collect()
    }

    fn of_operand(&'a self, line: usize, at: usize) -> Edits<'a> {
        let (sketch, own) = (self.sketch, &self.sketch.lines[line]);
        let (word, place) = (&own.operands[at], self.parts.places(own).0.get(at).copied().flatten());
        let parameters = place.map_or(0, |it| it.parameters).min(own.operands.len() - at - 1);
        let put = move |words: Vec<String>| {
            sketch.edited(|it| drop(it.lines[line].operands.splice(at..=at + parameters, words)))
        };
        if word.starts_with('%') {
            let set = own.operands.get(1).filter(|_| own.opcode == "OpExtInst").map(String::as_str);
            let usable =
                sketch.lines.iter().enumerate().filter(move |(at, it)| *at < line || it.opcode == "OpLabel");
            let results = usable.filter_map(|(_, it)| it.result.clone());
            let near =
                if self.breaks && !sketch.defines(word) { neighbors(word, self.hints) } else { Vec::new() };
            let is_shared = !sketch.defines(word)
                && sketch.lines.iter().filter(|it| it.operands.contains(word)).count() > 1;
            let ids = near
                .into_iter()
                .chain(results)
                .chain(
                    std::iter::once_with(move || alternatives(self.parts, word, set, self.hints)).flatten(),
                )
                .filter(move |id| id != word);
            return Box::new(ids.flat_map(move |id| {
                let everywhere =
                    is_shared.then(|| sketch.with_operands(|old| (old == word).then(|| id.clone())));
                everywhere.into_iter().chain([put(vec![id])])
            }));
        }
        match place.zip(self.parts.spec_of(own)) {
            Some((place, spec)) if matches!(place.spec.category(), Category::Value | Category::Mask) => {
                let (parts, class) = (self.parts, format!("_{word}_"));
                Box::new(self.enumerant_choices(place, word).into_iter().map(move |chosen| {
                    // A variable's class is its pointer's too.
                    let (words, new) =
                        (parts.spell(spec, &chosen), chosen.first().map_or("", |it| it.name()));
                    put(words).with_operands(|old| {
                        old.contains(&class).then(|| old.replace(&class, &format!("_{new}_")))
                    })
                }))
            }
            _ if word.starts_with('"') => {
                let stem = word.trim_end_matches(|c: char| c == '"' || c.is_ascii_digit());
                let strings = [
                    "\"main\"".into(),
                    "\"b\"".into(),
                    format!("{stem}1\""),
                    "\"NonSemantic.DebugPrintf\"".into(),
                ];
                Box::new(strings.into_iter().map(move |string| put(vec![string])))
            }
            _ => {
                let old: i64 = word.parse().unwrap_or_default();
                let numbers = [old + 1, old - 1, 0, 1, 2, 4, old * 2, 8, 16, 32, 64, 3]
                    .into_iter()
                    .chain(self.hints.numbers());
                Box::new(
                    numbers
                        .filter(move |it| *it >= 0 && *it != old)
                        .map(move |number| put(vec![number.to_string()])),
                )
            }
        }
    }

    /// What could stand in place of an enumerant, or of a mask.
    fn enumerant_choices(&self, place: Place<'g>, word: &str) -> Vec<Vec<Enumerant<'g>>> {
        let (hinted, others): (Vec<_>, Vec<_>) =
            place.spec.kind().enumerants().partition(|it| self.hints.has(it.name()));
        let all = hinted.into_iter().chain(others.into_iter().take(12));
        if place.spec.category() == Category::Value {
            return all.map(|it| vec![it]).collect();
        }
        let mut present = self.parts.enumerants(place.spec, word);
        present.retain(|it| it.value() != 0);
        let toggled = |bit: Enumerant<'g>| {
            let mut bits: Vec<_> = present.iter().copied().filter(|it| it.value() != bit.value()).collect();
            bits.extend((bits.len() == present.len()).then_some(bit));
            bits.sort_by_key(|it| it.value());
            [bits, vec![bit]]
        };
        present.iter().copied().chain(all.filter(|it| it.value() != 0)).flat_map(toggled).collect()
    }

    /// Replaces a type wherever it stands, since operands must often agree.
    fn of_all_types(&'a self, operands: &[(usize, usize)]) -> Vec<Edits<'a>> {
        let sketch = self.sketch;
        let words = operands
            .iter()
            .map(|&(line, at)| &sketch.lines[line].operands[at])
            .filter(|it| !sketch.defines(it));
        let mut old: Vec<&str> = words.filter_map(|word| Some(Stock::parse(word)?.core)).collect();
        old.sort_unstable();
        old.dedup();
        // Scopes and semantics are 32-bit whatever the instruction works on.
        let is_fixed = |line: &Line, at: usize| {
            self.parts
                .places(line)
                .0
                .get(at)
                .copied()
                .flatten()
                .is_none_or(|it| ["IdScope", "IdMemorySemantics"].contains(&it.spec.kind().name()))
        };
        let uses = move |core: &'a str| -> Vec<(usize, usize, Stock<'a>)> {
            let all = sketch
                .lines
                .iter()
                .enumerate()
                .flat_map(|(line, it)| (0..it.operands.len()).map(move |at| (line, at)));
            let stock = all
                .filter_map(|(line, at)| Some((line, at, Stock::parse(&sketch.lines[line].operands[at])?)));
            stock.filter(|(line, at, it)| it.core == core && !is_fixed(&sketch.lines[*line], *at)).collect()
        };
        let shared = old.into_iter().map(uses).filter(|uses| uses.len() > 1);
        let edits = |uses: Vec<(usize, usize, Stock<'a>)>| -> Edits<'a> {
            let wrapped = ["coopC_u32", "coopC_f32", "long_f32", "long_u32", "tensor1_u32", "a2_u32"]
                .into_iter()
                .filter(|it| {
                    self.hints.fit(it) > 0
                        && self.hints.fit(it) > self.hints.fit(it.split_once('_').map_or("", |it| it.1))
                });
            let cores = wrapped
                .map(String::from)
                .chain(cores(self.parts, self.hints))
                .chain(["struct_u32".into(), "coopC_f32".into()]);
            Box::new(cores.map(move |core| {
                sketch.edited(|it| {
                    uses.iter()
                        .for_each(|&(line, at, old)| it.lines[line].operands[at] = old.with_core(&core).id())
                })
            }))
        };
        shared.map(edits).collect()
    }

    fn with_model(&self, model: &str) -> Sketch {
        let models = self.parts.grammar.kind_named("ExecutionModel");
        let sketch =
            self.sketch.with_header(model, |word| models.and_then(|it| it.enumerant_named(word)).is_some());
        sketch.edited(|it| {
            let entry_points = it.lines.iter_mut().filter(|line| line.opcode == "OpEntryPoint");
            entry_points
                .filter_map(|line| line.operands.first_mut())
                .take(1)
                .for_each(|word| *word = model.into());
        })
    }

    /// Adds a line of this instruction that has the enumerant, and starts with these operands.
    fn with_enumerant(&self, opcodes: [&str; 2], start: &[&str], enumerant: Enumerant) -> Option<Sketch> {
        let takes_ids = enumerant.parameters().any(|it| it.category() == Category::Id);
        let mut line = self.parts.line(
            self.parts.grammar.instruction_named(opcodes[usize::from(takes_ids)])?,
            "",
            Some(enumerant),
        );
        line.operands.splice(..start.len(), start.iter().map(|&it| it.into()));
        (!self.sketch.lines.contains(&line)).then(|| self.sketch.edited(|it| it.lines.push(line)))
    }

    /// What the check names: models, capabilities, extensions, modes and decorations.
    fn hinted(&self) -> Vec<Sketch> {
        let sketch = self.sketch;
        let mut edits: Vec<_> =
            self.other_capabilities().map(|word| sketch.with_header(&word, |old| old == word)).collect();
        edits.extend(self.named("ExecutionModel").iter().map(|it| self.with_model(it.name())));
        edits.extend(self.hints.has("kernel").then(|| self.with_model("Kernel")));
        edits.extend(self.hints.has("shader").then(|| self.with_model("GLCompute")));
        let capabilities = self.named("Capability");
        for name in capabilities
            .iter()
            .map(|it| it.name())
            .chain(self.hints.words().filter(|it| it.starts_with("SPV_")))
        {
            edits.extend(
                ["+", "-"].map(|sign| {
                    sketch.with_header(&format!("{sign}{name}"), |old| old.get(1..) == Some(name))
                }),
            );
        }
        let modes = self.named("ExecutionMode").into_iter();
        edits.extend(
            modes.filter_map(|it| {
                self.with_enumerant(["OpExecutionMode", "OpExecutionModeId"], &["%main"], it)
            }),
        );
        for (id, import) in VERSIONS.iter().filter(|(id, _)| self.hints.has("set_version") && sketch.has(id))
        {
            let without = sketch.edited(|it| it.lines.retain(|line| line.result.as_deref() != Some(id)));
            edits.push(without.with_lines(&format!("{id} = OpExtInstImport \"{import}\"")));
        }
        let targets = self.targets();
        for decoration in self.named("Decoration") {
            for target in &targets {
                edits.extend(self.with_enumerant(["OpDecorate", "OpDecorateId"], &[target], decoration));
                let member = ["OpMemberDecorate", "OpMemberDecorateIdEXT"];
                edits.extend(
                    target
                        .starts_with("%struct")
                        .then(|| self.with_enumerant(member, &[target, "0"], decoration))
                        .flatten(),
                );
            }
        }
        edits.extend(targets.iter().filter_map(|it| self.dressed(it)));
        let is_removable = |at: &usize| target_named(&sketch.header[*at]).is_none();
        edits.extend(
            (0..sketch.header.len())
                .filter(is_removable)
                .map(|at| sketch.edited(|it| drop(it.header.remove(at)))),
        );
        edits.extend(
            (0..sketch.lines.len())
                .filter(|_| sketch.lines.len() > 1)
                .map(|at| sketch.edited(|it| drop(it.lines.remove(at)))),
        );
        for (at, line) in sketch.lines.iter().enumerate() {
            let next = self.parts.spec_of(line).zip(self.parts.places(line).1);
            edits.extend(next.map(|(spec, next)| {
                sketch.edited(|it| it.lines[at].operands.extend(self.parts.usual(spec, next)))
            }));
            edits.extend(
                (line.operands.len() > 1).then(|| sketch.edited(|it| drop(it.lines[at].operands.pop()))),
            );
        }
        edits
    }

    /// The scaffold declares the first capability that would enable an enumerant, and the target may forbid that one.
    fn other_capabilities(&self) -> impl Iterator<Item = String> {
        let lines = self.sketch.lines.iter().filter(|_| !self.breaks && self.hints.has("capability"));
        let enumerants = lines.flat_map(|line| {
            let places = self.parts.places(line).0.into_iter().zip(&line.operands);
            places.filter_map(|(place, word)| Some(self.parts.enumerants(place?.spec, word))).flatten()
        });
        let others = enumerants.flat_map(|it| it.capabilities().iter().skip(1));
        others.filter_map(|&value| {
            Some(format!("+{}", self.parts.grammar.enumerant("Capability", value)?.name()))
        })
    }

    /// The variables and results of the sketch, and the structures and arrays in their types.
    fn targets(&self) -> Vec<String> {
        let mut targets: Vec<String> =
            self.sketch.lines.iter().filter_map(|line| line.result.clone()).collect();
        for id in self.sketch.ids() {
            targets.extend(id.starts_with("%var_").then(|| id.into()));
            let inner = id.match_indices(['_', '%']).map(|(at, _)| format!("%{}", &id[at + 1..]));
            targets.extend(inner.filter(|it| is_array(it) || it.starts_with("%struct_")));
        }
        targets.sort();
        targets.dedup();
        targets
    }

    /// Gives a variable all that Vulkan asks of its storage class, and a type its layout.
    fn dressed(&self, id: &str) -> Option<Sketch> {
        let own = self
            .sketch
            .lines
            .iter()
            .find(|line| line.result.as_deref() == Some(id) && line.opcode == "OpVariable");
        let (class, held) = match own {
            Some(line) => {
                (&line.operands.get(1)?[..], line.operands[0].splitn(3, '_').nth(2).unwrap_or_default())
            }
            None => id.strip_prefix("%var_").and_then(|rest| rest.split_once('_')).unwrap_or(("", &id[1..])),
        };
        let mut text = match class {
            "Input" | "Output" => format!("OpDecorate {id} Location 0;"),
            "UniformConstant" | "Uniform" | "StorageBuffer" => {
                format!("OpDecorate {id} DescriptorSet 0; OpDecorate {id} Binding 0;")
            }
            _ => String::new(),
        };
        let is_block = class.contains("Buffer") || ["Uniform", "PushConstant"].contains(&class);
        text.extend((is_block && held.starts_with("struct_")).then(|| format!("OpDecorate %{held} Block;")));
        let inner = [held].into_iter().chain(held.match_indices('_').map(|(at, _)| &held[at + 1..]));
        for name in inner.filter(|_| is_block || class.is_empty()) {
            text.extend(name.starts_with("struct_").then(|| format!("OpMemberDecorate %{name} 0 Offset 0;")));
            text.extend(is_array(&format!("%{name}")).then(|| format!("OpDecorate %{name} ArrayStride 16;")));
        }
        let is_there = |new: &Line| {
            let named = new
                .operands
                .iter()
                .rposition(|word| word.starts_with(char::is_uppercase))
                .map_or(0, |at| at + 1);
            self.sketch
                .lines
                .iter()
                .any(|old| old.opcode == new.opcode && old.operands.starts_with(&new.operands[..named]))
        };
        let lines: Vec<_> = Line::parse_all(&text).into_iter().filter(|line| !is_there(line)).collect();
        (!lines.is_empty()).then(|| self.sketch.edited(|it| it.lines.extend(lines)))
    }

    /// Edits of the whole module that often matter, though the check does not name them.
    fn unhinted(&self) -> Vec<Sketch> {
        let sketch = self.sketch;
        let mut edits: Vec<_> = MODELS.iter().map(|model| self.with_model(model)).collect();
        let client = sketch.header.iter().find_map(|word| target_named(word)).unwrap_or_default().client();
        let targets = Target::ALL.iter().filter(|it| it.client() == client);
        edits.extend(targets.map(|it| sketch.with_header(it.name(), |word| target_named(word).is_some())));
        for models in
            ["Logical Vulkan", "PhysicalStorageBuffer64 GLSL450", "Physical32 OpenCL", "Logical OpenCL"]
        {
            let without = sketch.edited(|it| it.lines.retain(|line| line.opcode != "OpMemoryModel"));
            edits.push(without.with_lines(&format!("OpMemoryModel {models}")));
        }
        edits.extend(
            ["+VariablePointers", "+Linkage"].map(|word| sketch.with_header(word, |old| old == word)),
        );
        edits.extend(
            ["OriginUpperLeft", "LocalSize 2 2 1"]
                .map(|mode| sketch.with_lines(&format!("OpExecutionMode %main {mode}"))),
        );
        for (at, line) in sketch.lines.iter().enumerate() {
            edits
                .extend(line.result.is_none().then(|| sketch.edited(|it| it.lines.insert(at, line.clone()))));
            edits.extend((at > 0).then(|| sketch.edited(|it| it.lines.swap(at - 1, at))));
        }
        edits.extend((sketch.lines.len() == 1).then(|| sketch.edited(|it| it.lines.clear())));
        edits
    }
}

fn is_array(id: &str) -> bool {
    id.starts_with("%ra_")
        || id.strip_prefix("%a").is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
}
