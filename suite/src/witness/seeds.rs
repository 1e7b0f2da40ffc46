//! The sketches from which the search for a clause's witness starts.

use spirule_engine::{Bucket, Clause, Client, Origin, Target};
use spirule_spirv::grammar::{Enumerant, InstructionSpec};
use spirule_spirv::{Category, Grammar, capability};

use super::hints::Hints;
use super::parts::Place;
use super::sketch::{Line, Sketch, target_named};
use super::trial::Trials;

/// What a decoration may be put on.
const DECORATED: [&str; 9] = [
    "OpDecorate %var_Private_u32",
    "OpDecorate %var_Input_f32",
    "OpDecorate %var_Output_f32",
    "OpMemberDecorate %struct_u32 0",
    "OpDecorate %struct_u32",
    "%r = OpIAdd %u32 %u32_1 %u32_1; OpDecorate %r",
    "%r = OpFAdd %f32 %f32_1 %f32_1; OpDecorate %r",
    "OpDecorate %a2_u32",
    "OpDecorate %helper",
];

/// What a built-in may be.
const BUILT_INS: [&str; 9] = [
    "Input_u32",
    "Input_f32",
    "Input_v3f32",
    "Input_v3u32",
    "Input_v4f32",
    "Input_a2_f32",
    "Output_u32",
    "Output_f32",
    "Output_a3_u32",
];

/// Sketches of one instruction or enumerant. They need not be valid: the nearest is repaired.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Skeletons {
    pub sketches: Vec<Sketch>,
    /// The words that the repair must keep, the instruction's first.
    pub kept: Vec<String>,
}

pub(super) struct Seeds<'a, 'g> {
    pub trials: &'a Trials<'g>,
    pub clause: Clause<'a>,
    pub hints: &'a Hints,
}

impl<'g> Seeds<'_, 'g> {
    /// The one under which the rule binds, unless the user asks for another.
    fn target(&self) -> Target {
        let usual = match self.clause.check.rule().document().origin() {
            Origin::Vulkan => "vulkan1.3",
            Origin::OpenCl => "opencl2.2",
            _ => "spv1.6",
        };
        self.trials.target().or(target_named(usual)).unwrap_or_default()
    }

    /// The word that has a module declare the rule's document, if that is an extension.
    fn extension(&self) -> Option<String> {
        let document = self.clause.check.rule().document();
        (document.origin() == Origin::Extension).then(|| format!("+{}", document.name()))
    }

    /// The check's examples. Rules share them, so each also comes with this rule's extension and instruction.
    pub fn examples(&self) -> Vec<Sketch> {
        let mut sketches = Vec::new();
        for sketch in self.clause.check.examples().iter().map(|text| Sketch::parse(text)) {
            let sketch = self.trials.under_target(sketch, self.target());
            let declaring = self.extension().map(|extension| {
                let sketch = sketch.edited(|it| it.lines.retain(|line| line.opcode != "OpExtension"));
                sketch.with_header(&extension, |word| word.starts_with("+SPV_"))
            });
            let written: Vec<_> = [sketch].into_iter().chain(declaring).collect();
            let siblings: Vec<_> =
                written.iter().flat_map(|it| self.sibling(it).into_iter().chain(self.grafts(it))).collect();
            for sketch in written.into_iter().chain(siblings) {
                sketches.extend((!sketches.contains(&sketch)).then_some(sketch));
            }
        }
        sketches
    }

    /// The sketch with the clause's instruction or enumerant in place of the last one of its kind.
    fn sibling(&self, sketch: &Sketch) -> Option<Sketch> {
        let (site, parts) = (self.clause.site()?, &self.trials.parts);
        let mut sketch = sketch.clone();
        sketch.lines.iter_mut().rev().find_map(|line| {
            let first_name = line.operands.iter().position(|it| it.starts_with(char::is_uppercase));
            let word = match self.clause.bucket {
                Bucket::BuiltIn(_) => line.operands.iter_mut().skip_while(|it| *it != "BuiltIn").nth(1)?,
                Bucket::Decoration(_) => {
                    &mut line.operands[first_name.filter(|_| line.opcode.contains("Decorate"))?]
                }
                Bucket::Extended(set, _) if line.opcode == "OpExtInst" => {
                    *line.operands.get_mut(1)? = parts.import(set);
                    line.operands.get_mut(2)?
                }
                _ => (parts.spec_of(line)?.class() == parts.grammar.instruction_named(site)?.class())
                    .then_some(&mut line.opcode)?,
            };
            *word = site.into();
            Some(())
        })?;
        Some(sketch)
    }

    /// The sketch with the clause's instruction in place of a related one, whose operands it takes by their names.
    fn grafts(&self, sketch: &Sketch) -> Vec<Sketch> {
        let parts = &self.trials.parts;
        let Some(own) = self.instruction().filter(|it| !sketch.has(it.name())) else { return Vec::new() };
        let graft = |(at, old): (usize, &Line)| {
            parts.spec_of(old).filter(|it| it.set().id() == own.set().id() && it.class() == own.class())?;
            let name =
                |place: Option<Place<'g>>| Some(place.filter(|it| it.spec.category().uses_id())?.spec.name());
            let given: Vec<_> = parts.places(old).0.into_iter().map(name).zip(&old.operands).collect();
            let mut new = parts.line(own, old.result.as_deref().unwrap_or("%grafted"), None);
            for (place, word) in parts.places(&new).0.into_iter().map(name).zip(&mut new.operands) {
                given
                    .iter()
                    .find(|it| place.is_some() && it.0 == place)
                    .into_iter()
                    .for_each(|it| word.clone_from(it.1));
            }
            Some(sketch.edited(|it| it.lines[at] = new))
        };
        sketch.lines.iter().enumerate().filter_map(graft).collect()
    }

    fn instruction(&self) -> Option<InstructionSpec<'g>> {
        let grammar = self.trials.parts.grammar;
        match self.clause.bucket {
            Bucket::Opcode(opcode) => grammar.instruction(opcode),
            Bucket::Extended(set, number) => grammar.set(set).instruction(number),
            _ => None,
        }
    }

    /// The clause's instruction or enumerant with its usual operands, and once more in the first model that its guard names.
    pub fn skeletons(&self) -> Vec<Skeletons> {
        let grammar = self.trials.parts.grammar;
        let instruction = self.instruction();
        let enumerant = match self.clause.bucket {
            Bucket::Decoration(value) => grammar.enumerant("Decoration", value),
            Bucket::BuiltIn(value) => grammar.enumerant("BuiltIn", value),
            _ => instruction.and_then(|it| self.trigger(it)),
        };
        let (header, written) = (self.header(instruction, enumerant), self.written(instruction, enumerant));
        if self.clause.is_native() && written.is_none() {
            return Vec::new();
        }
        let usual = self
            .usual(instruction, enumerant)
            .into_iter()
            .map(|lines| Sketch { header: header.clone(), lines });
        let written = written.map(|it| {
            it.edited(|it| it.header.extend(header.iter().filter(|word| *word != "Kernel").cloned()))
        });
        let names = instruction
            .map(|it| it.name())
            .into_iter()
            .chain(enumerant.map(|it| it.name()))
            .map(String::from);
        let variable = matches!(self.clause.bucket, Bucket::BuiltIn(_)).then(|| "%var_".into());
        let plain = Skeletons {
            sketches: written.into_iter().chain(usual).collect(),
            kept: names.chain(self.extension()).chain(variable).collect(),
        };

        let source = self.clause.check.source();
        let guards = source
            .lines()
            .filter(|line| line.starts_with("when "))
            .flat_map(|line| line.split([' ', '(', ')']));
        let models = grammar.kind_named("ExecutionModel");
        let is_model = |word: &str| models.is_some_and(|it| it.enumerant_named(word).is_some());
        let guarded = guards.into_iter().find(|word| is_model(word)).map(|model| Skeletons {
            sketches: plain.sketches.iter().map(|it| it.with_header(model, is_model)).collect(),
            kept: [&plain.kept[..], &[model.into()]].concat(),
        });
        [plain].into_iter().chain(guarded).collect()
    }

    fn header(&self, instruction: Option<InstructionSpec>, enumerant: Option<Enumerant>) -> Vec<String> {
        let (grammar, document) = (self.trials.parts.grammar, self.clause.check.rule().document());
        let needed = instruction
            .map(|it| it.capabilities())
            .into_iter()
            .chain(enumerant.map(|it| it.capabilities()))
            .flatten();
        let needed: Vec<Enumerant> =
            needed.filter_map(|&value| grammar.enumerant("Capability", value)).collect();
        let own = needed
            .iter()
            .find(|it| it.extensions().any(|name| name == document.name()))
            .map(|it| format!("+{}", it.name()));
        let is_for_kernels = instruction
            .is_some_and(|it| it.set().name().starts_with("OpenCL") || it.set().name() == "DebugInfo")
            || needed
                .first()
                .is_some_and(|it| implies_kernel(grammar, *it) || it.value() == capability::Addresses)
            || ["SPV_INTEL", "SPV_ALTERA"].iter().any(|it| document.name().starts_with(it));
        let model = (is_for_kernels && self.target().client() != Client::Vulkan).then(|| "Kernel".into());
        [self.target().name().into()].into_iter().chain(self.extension()).chain(own).chain(model).collect()
    }

    /// The sketch that `seeds.txt` has for the clause's instruction or enumerant, or else for its document.
    fn written(&self, instruction: Option<InstructionSpec>, enumerant: Option<Enumerant>) -> Option<Sketch> {
        let (rule, site) = (self.clause.check.rule(), self.clause.site());
        let name = site.or_else(|| rule.wordings().next_back().map(|it| it.section()));
        let text = self
            .trials
            .parts
            .written
            .seed(name?)
            .or_else(|| self.trials.parts.written.seed(rule.document().name()))?;
        let chosen = instruction
            .zip(enumerant)
            .map_or("None".into(), |(it, chosen)| self.trials.parts.spell(it, &[chosen]).join(" "));
        let sketch = Sketch::parse(&text.replace("OP ", &format!("{} ", name?)).replace("CHOSEN", &chosen));
        // It may have no place for the enumerant.
        enumerant.is_none_or(|it| sketch.has(it.name())).then_some(sketch)
    }

    fn usual(&self, instruction: Option<InstructionSpec>, enumerant: Option<Enumerant>) -> Vec<Vec<Line>> {
        match (self.clause.bucket, instruction, enumerant) {
            (_, Some(instruction), _) => {
                vec![vec![
                    self.trials.parts.line_with(instruction, "%r", enumerant, |name| self.hints.has(name)),
                ]]
            }
            (Bucket::BuiltIn(_), _, Some(built_in)) => BUILT_INS
                .map(|it| Line::parse_all(&format!("OpDecorate %var_{it} BuiltIn {}", built_in.name())))
                .into(),
            (_, _, Some(decoration)) => {
                let words = self
                    .trials
                    .parts
                    .grammar
                    .instruction_named("OpDecorate")
                    .map(|it| self.trials.parts.spell(it, &[decoration]))
                    .unwrap_or_default();
                let opcode = match decoration.parameters().map(|it| it.category()).last() {
                    Some(Category::Id) => "OpDecorateId",
                    _ => "OpDecorate",
                };
                DECORATED
                    .map(|it| {
                        Line::parse_all(&format!("{} {}", it.replace("OpDecorate", opcode), words.join(" ")))
                    })
                    .into()
            }
            _ => vec![Vec::new()],
        }
    }

    /// The enumerant that the check is on, where this instruction takes it. That in the rule's id comes first.
    fn trigger(&self, instruction: InstructionSpec<'g>) -> Option<Enumerant<'g>> {
        let (syntax, id) = (self.clause.check.syntax(), self.clause.check.rule().id());
        let triggers =
            syntax.as_array()?.iter().filter_map(|it| it["on"].as_str()).flat_map(|on| on.split(' '));
        let named = triggers.filter_map(|it| it.split_once('.')).flat_map(|(kind, name)| {
            let kind = instruction.operands().map(|it| it.kind()).find(|it| it.name() == kind);
            let is_named = move |it: &Enumerant| match name.strip_suffix('*') {
                Some(start) => it.name().starts_with(start),
                None => it.name() == name || it.aliases().any(|alias| alias == name),
            };
            kind.into_iter().flat_map(|kind| kind.enumerants()).filter(is_named)
        });
        named.min_by_key(|it| !id.contains(&format!("-{}-", it.name())))
    }
}

fn implies_kernel(grammar: &Grammar, it: Enumerant) -> bool {
    let mut implied = it.capabilities().iter().filter_map(|&value| grammar.enumerant("Capability", value));
    it.value() == capability::Kernel || implied.any(|it| implies_kernel(grammar, it))
}
