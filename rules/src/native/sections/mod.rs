//! The logical layout: which instruction may stand where.

mod home;

use spirule_engine::{Context, Findings, Native};
use spirule_spirv::grammar::Section;
use spirule_spirv::{Instruction, Traits, capability, op};

use self::home::{Home, home};
use super::clause;

/// How far a function or a graph has come.
#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Outside,
    Parameters,
    Variables,
    Phis,
    Body,
    BetweenBlocks,
    GraphInputs,
    GraphBody,
    GraphOutputs,
}

struct Walk<'a, 'f> {
    context: &'a Context<'a>,
    findings: &'a mut Findings<'f>,
    section: Section,
    /// The instruction that opened the section.
    opener: Option<Instruction<'a>>,
    stage: Stage,
    memory_model: Option<Instruction<'a>>,
    sampler_addressing: Option<Instruction<'a>>,
}

pub(super) fn check(context: &Context, findings: &mut Findings) {
    let (section, stage) = (Section::Capabilities, Stage::Outside);
    let mut walk = Walk {
        context,
        findings,
        section,
        stage,
        opener: None,
        memory_model: None,
        sampler_addressing: None,
    };
    let of_form = |it| {
        let home = home(it);
        (home, quiet_in(it, home))
    };
    let by_form: Vec<_> = context.module.representatives().map(of_form).collect();
    let mut rest = context.module.instructions();
    loop {
        let here = match walk.stage {
            Stage::Outside => Some(Quiet::Section(walk.section)),
            Stage::Body => Some(Quiet::Body),
            _ => None,
        };
        let next = match here {
            Some(_) => rest.find(|it| by_form[it.form()].1 != here),
            None => rest.next(),
        };
        let Some(instruction) = next else { break };
        walk.step(instruction, by_form[instruction.form()].0);
    }
    walk.finish();
}

/// Among other instructions of a section, or in the middle of a block.
#[derive(Clone, Copy, PartialEq)]
enum Quiet {
    Section(Section),
    Body,
}

/// Where instructions of this form change nothing, as most do.
fn quiet_in(instruction: Instruction, home: Home) -> Option<Quiet> {
    match (instruction.opcode(), home) {
        (op::Function..=op::FunctionEnd | op::Label | op::Phi | op::GraphARM..=op::GraphEndARM, _) => None,
        _ if instruction.is(Traits::TERMINATOR) => None,
        (_, Home::Only(Section::MemoryModel | Section::SamplerAddressing)) => None,
        (_, Home::Only(section)) => Some(Quiet::Section(section)),
        (_, Home::GlobalDebug) => Some(Quiet::Section(Section::Globals)),
        (_, Home::Block | Home::Line | Home::LocalDebug | Home::NonSemantic) => Some(Quiet::Body),
        (_, Home::GlobalsOrBlock) => None,
    }
}

impl<'a> Walk<'a, '_> {
    fn fault(&mut self, name: Native, at: Instruction, says: &str) {
        let spec = at.extended_spec().unwrap_or_else(|| at.spec());
        self.findings.report(name, at, || format!("{} {says}", spec.name()));
    }

    fn in_block(&self) -> bool {
        matches!(self.stage, Stage::Variables | Stage::Phis | Stage::Body)
    }

    fn in_graph(&self) -> bool {
        matches!(self.stage, Stage::GraphInputs | Stage::GraphBody | Stage::GraphOutputs)
    }

    fn step(&mut self, instruction: Instruction<'a>, home: Home) {
        match instruction.opcode() {
            op::Function => self.open_function(instruction),
            op::FunctionParameter if self.stage == Stage::Parameters => {}
            op::FunctionParameter => self.fault(
                clause::parameter_place,
                instruction,
                "does not follow an OpFunction or another parameter",
            ),
            op::Label => self.open_block(instruction),
            op::FunctionEnd => self.close_function(instruction),
            op::GraphARM..=op::GraphEndARM => self.step_graph(instruction),
            _ if self.in_graph() && instruction.is_non_semantic() => {}
            _ if self.in_graph() => self.step_graph(instruction),
            _ => self.place(instruction, home),
        }
    }

    fn place(&mut self, instruction: Instruction<'a>, home: Home) {
        let is_outside = self.stage == Stage::Outside;
        match home {
            Home::Only(section) if is_outside => self.declare(instruction, section),
            Home::Only(section) => self.fault(
                clause::section_order,
                instruction,
                &format!("is in a function, but belongs with {}", section.name()),
            ),
            Home::GlobalsOrBlock if is_outside => self.enter(Section::Globals, instruction),
            Home::GlobalDebug if self.section > Section::Globals => self.fault(
                debug_clauses(instruction).global,
                instruction,
                "describes the module, and so belongs before the functions",
            ),
            Home::LocalDebug if is_outside => {
                self.fault(debug_clauses(instruction).local, instruction, "is outside any function")
            }
            Home::GlobalDebug | Home::NonSemantic if self.section < Section::Globals => {
                self.fault(clause::section_order, instruction, "comes before the first type")
            }
            Home::Line => self.enter(self.section.max(Section::Globals), instruction),
            Home::GlobalDebug | Home::NonSemantic if is_outside => {}
            Home::LocalDebug if !self.in_block() || !instruction.is_non_semantic() => {}
            _ if self.in_block() => self.step_block(instruction),
            _ if is_outside => self.fault(clause::outside_function, instruction, "is outside any function"),
            _ if self.stage == Stage::Parameters => {
                self.fault(clause::block_label, instruction, "comes before the function's first OpLabel")
            }
            _ => self.fault(
                clause::terminator_last,
                instruction,
                "follows the end of a block, with no OpLabel between",
            ),
        }
    }

    #[inline]
    fn enter(&mut self, section: Section, instruction: Instruction<'a>) {
        if section > self.section {
            (self.section, self.opener) = (section, Some(instruction));
        } else if let Some(opener) = self.opener.filter(|_| section < self.section) {
            let (name, later) = (instruction.name(), self.section.name());
            let message = || format!("{name} belongs with {}, which come before {later}", section.name());
            self.findings
                .report(clause::section_order, instruction, message)
                .note(opener, "the later section starts here");
        }
    }

    fn declare(&mut self, instruction: Instruction<'a>, section: Section) {
        let (name, first) = match section {
            Section::MemoryModel => (clause::one_memory_model, &mut self.memory_model),
            Section::SamplerAddressing => (clause::one_sampler_addressing_mode, &mut self.sampler_addressing),
            _ => return self.enter(section, instruction),
        };
        match first.replace(instruction) {
            Some(first) => {
                _ = self
                    .findings
                    .report(name, instruction, || format!("this is a second {}", first.name()))
                    .note(first, "the first")
            }
            None => self.enter(section, instruction),
        }
    }

    fn open_function(&mut self, function: Instruction<'a>) {
        if self.stage != Stage::Outside {
            self.fault(clause::function_end, function, "starts before the previous function has ended");
        }
        self.enter(
            if self.section == Section::Definitions { self.section } else { Section::Declarations },
            function,
        );
        self.stage = Stage::Parameters;
    }

    fn close_function(&mut self, end: Instruction<'a>) {
        match self.stage {
            Stage::BetweenBlocks => {}
            Stage::Parameters if self.section == Section::Definitions => self.fault(
                clause::declarations_first,
                end,
                "ends a function without a body, after a function with one",
            ),
            Stage::Parameters => {}
            _ if self.in_block() => self.fault(
                clause::block_terminated,
                end,
                "ends a block that has no branch, return or other terminator",
            ),
            _ => return self.fault(clause::outside_function, end, "ends no function"),
        }
        self.stage = Stage::Outside;
    }

    fn open_block(&mut self, label: Instruction<'a>) {
        if self.stage == Stage::Outside || self.in_graph() {
            return self.fault(clause::label_in_function, label, "is outside any function");
        }
        if self.in_block() {
            self.fault(
                clause::block_terminated,
                label,
                "follows a block that has no branch, return or other terminator",
            );
        }
        self.section = self.section.max(Section::Definitions);
        self.stage = if self.stage == Stage::Parameters { Stage::Variables } else { Stage::Phis };
    }

    fn step_block(&mut self, instruction: Instruction<'a>) {
        match (instruction.opcode(), self.stage) {
            (op::Phi, Stage::Phis) => {}
            (_, Stage::Variables) if instruction.is(Traits::VARIABLE) => {}
            _ if instruction.is(Traits::VARIABLE) => {
                let facts = self.context.facts;
                let function = facts
                    .function_of(instruction.index())
                    .map(|function| &facts.functions()[function as usize]);
                if function.map(|function| function.blocks.start) == facts.block_of(instruction.index()) {
                    self.fault(
                        clause::variables_first,
                        instruction,
                        "follows an instruction that is not a variable",
                    );
                } else {
                    self.fault(
                        clause::variables_in_first_block,
                        instruction,
                        "is not in the first block of its function",
                    );
                }
            }
            (op::Phi, Stage::Variables) => {
                self.fault(clause::phis_first, instruction, "is in the first block of its function")
            }
            (op::Phi, _) => {
                self.fault(clause::phis_first, instruction, "follows an instruction that is not an OpPhi")
            }
            _ if instruction.is(Traits::TERMINATOR) => self.stage = Stage::BetweenBlocks,
            _ => self.stage = Stage::Body,
        }
    }

    fn step_graph(&mut self, instruction: Instruction<'a>) {
        let (stage, fault) = match (instruction.opcode(), self.stage) {
            (op::GraphARM, Stage::Outside) => (Stage::GraphInputs, None),
            (op::GraphARM, _) => (Stage::GraphInputs, Some("starts inside another graph or a function")),
            _ if !self.in_graph() => (self.stage, Some("is outside any graph")),
            (op::GraphInputARM, Stage::GraphInputs) => (self.stage, None),
            (op::GraphInputARM, _) => (self.stage, Some("follows an instruction that is not an input")),
            (op::GraphSetOutputARM, _) => (Stage::GraphOutputs, None),
            (op::GraphEndARM, Stage::GraphOutputs) => (Stage::Outside, None),
            (op::GraphEndARM, _) => (Stage::Outside, Some("does not follow an OpGraphSetOutputARM")),
            (_, Stage::GraphOutputs) => (self.stage, Some("follows an output of the graph")),
            (op::CompositeExtract | op::ExtInst, _) => (Stage::GraphBody, None),
            _ => (self.stage, Some("is not allowed in a graph")),
        };
        self.stage = stage;
        if self.in_graph() {
            self.enter(Section::Graphs, instruction);
        }
        if let Some(fault) = fault {
            self.fault(clause::graph_layout, instruction, fault);
        }
    }

    fn finish(self) {
        let last = self.context.module.instructions().next_back();
        if self.in_graph() {
            self.findings
                .report(clause::graph_layout, last, || "the module ends before OpGraphEndARM".into());
        } else if self.stage != Stage::Outside {
            self.findings
                .report(clause::function_end, last, || "the module ends before OpFunctionEnd".into());
        }
        if self.context.facts.memory_model().is_none() {
            self.findings.report(clause::one_memory_model, None, || "the module has no OpMemoryModel".into());
        }
        if self.sampler_addressing.is_none()
            && self.context.facts.has_capability(capability::BindlessTextureNV)
        {
            self.findings.report(clause::one_sampler_addressing_mode, None, || {
                "the module has no OpSamplerImageAddressingModeNV".into()
            });
        }
    }
}

/// The clauses on where a debug instruction stands. Each set says so in its own sentences.
struct DebugClauses {
    local: Native,
    global: Native,
}

fn debug_clauses(instruction: Instruction) -> DebugClauses {
    match instruction.extended_spec().map(|spec| spec.set().name()) {
        Some("DebugInfo") => {
            DebugClauses { local: clause::local_debug_place, global: clause::global_debug_place }
        }
        Some("OpenCL.DebugInfo.100") => DebugClauses {
            local: clause::local_opencl_debug_place,
            global: clause::global_opencl_debug_place,
        },
        _ => DebugClauses {
            local: clause::local_shader_debug_place,
            global: clause::global_shader_debug_place,
        },
    }
}
