//! Turns findings into diagnostics.

use spirule_spirv::{DecodeError, DecodeErrorKind, Instruction, InstructionText};

use super::Book;
use super::doubt::Doubt;
use super::explain::explain;
use super::judge::{Basis, Cause, Finding, Judge, Leniency};
use crate::door::Told;
use crate::frame::Frame;
use crate::language::english;
use crate::words::capitalized;
use crate::{
    Check, Citation, Context, Diagnostic, Linked, Native, Note, Origin, Place, Rule, Severity, Source,
};

/// How much of an instruction, a file name or a source line a report shows.
const LONGEST_TEXT: usize = 2000;

impl Judge<'_> {
    pub(super) fn diagnose(
        &self,
        &Finding { breach, severity, leniency }: &Finding,
        pipeline: &[Linked],
    ) -> Diagnostic {
        let (book, context, tables) = (self.book, self.context, self.book.rulebook.tables());
        let unit = Check::at(&book.rulebook, breach.unit as usize);
        let instruction = breach.instruction.map(|index| context.module.instruction(index));
        let (mut told, check) = match breach.cause {
            Cause::Native { english, told } => (self.told[told].clone(), capitalized(tables.text(english))),
            Cause::Clause { bucket, check, step, subject } => {
                let worded = book.typed(bucket, check).and_then(|typed| {
                    let told = explain(
                        Frame::new(context, instruction, subject),
                        &typed,
                        tables.steps[step].ordinal as usize,
                        unit.rule().document().origin() != Origin::Project,
                    )?;
                    let english = || english::Phraser::new(context.grammar).check(&typed.site, &typed.steps);
                    Some((told, typed.english.get_or_init(english).clone()))
                });
                worded
                    .unwrap_or_else(|| (Told { message: unit.english(), ..Told::default() }, unit.english()))
            }
        };
        if breach.basis == Basis::Defaults {
            told.message += " (with specialization constants at their defaults; --spec-constant sets them)";
        }
        let marked = instruction
            .zip(told.word)
            .filter(|_| breach.basis != Basis::Text)
            .map(|(it, word)| it.word(word));
        let store = marked.and_then(|id| context.constants().store_of(id));
        told.notes.extend(store.map(|store| (store, "it gets its value here".into())));
        let mut count = None;
        match leniency {
            Some(Leniency::Tolerated) => {
                told.message +=
                    &format!(" (tolerated for {})", tables.text(breach.compilers.unwrap_or_default()));
                let breaches = &self.tolerated[&(unit.rule().index as u32)];
                let note = format!("the last of {} places that break this rule", breaches.count);
                told.notes.extend(breaches.last.filter(|_| breaches.count > 1).map(|last| (last, note)));
                count = Some(breaches.count);
            }
            Some(Leniency::Lapsed) => {
                let (document, edition) = book.listed(unit.rule().document());
                told.message +=
                    &format!(" (by the sentence's earlier wording; {document}@{edition} rewords it)");
            }
            Some(Leniency::Doubted(Doubt::Edited(document))) => {
                let name = tables.text(tables.documents[document as usize].name);
                told.message += &format!(
                    " ({name} may allow it: it edits this section in a way that spirule cannot read)"
                );
            }
            Some(Leniency::Doubted(Doubt::Newer)) => {
                told.message +=
                    " (an extension may allow it: this rule is older than what the module uses here)";
            }
            None => {}
        }
        let elsewhere =
            std::mem::take(&mut told.notes_elsewhere).into_iter().map(|(module, index, message)| {
                let Linked { name, context, .. } = pipeline[module];
                Note { module: Some(name.into()), ..note(context, index, message) }
            });
        let mut diagnostic = book.placed(context, unit.rule(), severity, instruction, told, check);
        diagnostic.notes.extend(elsewhere);
        Diagnostic { count, ..diagnostic }
    }
}

impl Book {
    pub(super) fn placed(
        &self,
        context: &Context,
        rule: Rule,
        severity: Severity,
        instruction: Option<Instruction>,
        told: Told,
        check: String,
    ) -> Diagnostic {
        let Told { message, word, mut notes, .. } = told;
        let marked = instruction.zip(word).and_then(|(instruction, word)| instruction.operand_at_word(word));
        if let Some(id) = marked.filter(|operand| operand.category().uses_id()).map(|operand| operand.word())
            && let Some(definition) = context.module.definition_index(id)
            && notes.iter().all(|(index, _)| *index != definition)
        {
            notes.insert(0, (definition, format!("{} is defined here", context.name(id))));
        }
        Diagnostic {
            rule: rule.id().into(),
            severity,
            message: capitalized(&message),
            instruction: instruction
                .map(|instruction| place(context, instruction, marked.map(|operand| operand.index()))),
            notes: notes.into_iter().map(|(index, message)| note(context, index, message)).collect(),
            source: instruction.and_then(|instruction| source(context, instruction)),
            count: None,
            citation: self.citation(rule, check),
        }
    }

    fn citation(&self, rule: Rule, check: String) -> Citation {
        let (document, position) = (rule.document(), self.editions[rule.document().index]);
        let (edition, wording) =
            (document.edition(position), rule.wording(position).or(rule.wordings().next_back()));
        Citation {
            document: document.name().into(),
            edition: edition.name().into(),
            section: wording.map_or("", |wording| wording.section()).into(),
            url: wording.and_then(|wording| wording.url(edition)),
            page: None,
            text: None,
            check: wording
                .filter(|_| edition.url().is_none())
                .and_then(|own| own.remark())
                .map_or(check, str::to_owned),
        }
    }

    /// A fault that leaves no module to check, under the first selected rule that has this native clause.
    /// No selection silences it.
    pub(super) fn fatal(
        &self,
        clause: Native,
        message: &str,
        instruction: Option<Place>,
    ) -> Option<Diagnostic> {
        let tables = self.rulebook.tables();
        let natives = tables.natives_named(clause.name());
        let unit =
            |native: &crate::rulebook::rows::NativeRow| Check::at(&self.rulebook, native.unit as usize);
        let selected = |check: Check| check.editions().contains(self.editions[check.rule().document().index]);
        let native = natives.iter().find(|native| selected(unit(native))).or(natives.first())?;
        Some(Diagnostic {
            rule: unit(native).rule().id().into(),
            severity: Severity::Error,
            message: capitalized(message),
            instruction,
            notes: Vec::new(),
            source: None,
            count: None,
            citation: self.citation(unit(native).rule(), tables.text(native.english).into()),
        })
    }

    pub(super) fn undecodable(&self, error: &DecodeError) -> Option<Diagnostic> {
        let clause = match error.kind {
            DecodeErrorKind::Foreign => Native::magic_number,
            DecodeErrorKind::Truncated => Native::whole_stream,
            DecodeErrorKind::TooLarge => Native::input_limits,
            DecodeErrorKind::UnknownOpcode => Native::known_opcode,
            DecodeErrorKind::UnknownEnumerant => Native::known_enumerant,
            DecodeErrorKind::UnterminatedString => Native::string_terminated,
            DecodeErrorKind::LiteralWidth => Native::literal_width,
            DecodeErrorKind::UnknownSet => Native::known_set,
            DecodeErrorKind::NotASet => Native::set_imported,
            DecodeErrorKind::UnknownExtendedInstruction => Native::known_extended_instruction,
            DecodeErrorKind::SpecConstantOpcode => Native::spec_constant_opcode,
            _ => Native::operand_count,
        };
        let opcode = error.opcode.map(|opcode| {
            self.rulebook
                .grammar()
                .instruction(opcode)
                .map_or(format!("opcode {opcode}"), |spec| spec.name().into())
        });
        let place = error.instruction.zip(opcode).map(|(index, opcode)| Place {
            index,
            text: opcode.clone(),
            opcode,
            span: None,
            line: None,
        });
        self.fatal(clause, &error.message, place)
    }
}

fn note(context: &Context, index: usize, message: String) -> Note {
    let instruction = context.module.instruction(index);
    Note {
        message,
        instruction: place(context, instruction, None),
        module: None,
        source: source(context, instruction),
    }
}

fn source(context: &Context, instruction: Instruction) -> Option<Source> {
    let facts = context.facts;
    // Few compilers give a line to a global variable.
    let of_first_use = || {
        let variable = instruction.result().filter(|&id| facts.global_index(id).is_some())?;
        let (users, code) = (facts.users(variable), facts.functions().first()?.instructions.start);
        facts.source_line(*users.get(users.partition_point(|&user| (user as usize) < code))? as usize)
    };
    let at = facts.source_line(instruction.index()).or_else(of_first_use)?;
    let text = at.text.map(|text| shortened(text.trim_end()));
    Some(Source { file: shortened(&at.file), line: at.line, column: at.column, text })
}

fn place(context: &Context, instruction: Instruction, operand: Option<usize>) -> Place {
    let InstructionText { text, operands: spans, .. } = context.disassembler().instruction(instruction);
    let span = operand
        .and_then(|operand| spans.get(operand))
        .filter(|span| span.end <= LONGEST_TEXT)
        .map(|span| (span.start, span.end));
    let line = context
        .assembly
        .and_then(|assembly| assembly.lines.get(instruction.index()))
        .map(|&line| line as usize);
    Place {
        index: instruction.index(),
        opcode: instruction.name().into(),
        text: shortened(&text),
        span,
        line,
    }
}

fn shortened(text: &str) -> String {
    let cut = if text.len() > LONGEST_TEXT { " …" } else { "" };
    [&text[..text.floor_char_boundary(LONGEST_TEXT)], cut].concat()
}
