//! Turns findings into diagnostics.

use spirule_spirv::{DecodeError, DecodeErrorKind, Instruction, InstructionText};

use super::Book;
use super::doubt::Doubt;
use super::explain::explain;
use super::judge::{Basis, Cause, Finding, Judge, Leniency};
use crate::door::Told;
use crate::frame::Frame;
use crate::language::english::Phraser;
use crate::words::capitalized;
use crate::{
    Check, Citation, Context, Diagnostic, Linked, Native, Note, Origin, Place, Rule, Severity, Source,
    Wording,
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
        let wording = book.wording(unit.rule());
        let says = unit.says().or(wording.and_then(|it| it.says())).map(str::to_owned);
        let written_help = wording.and_then(|it| it.help()).map(str::to_owned);
        let (mut told, check) = match breach.cause {
            Cause::Native { english, told } => {
                let told = self.told[told].clone();
                let help = told.help.clone().or(written_help);
                (Told { help, ..told }, says.unwrap_or_else(|| capitalized(tables.text(english))))
            }
            Cause::Clause { bucket, check, step, subject } => {
                let worded = book.typed(bucket, check).and_then(|typed| {
                    let told = explain(
                        Frame::new(context, instruction, subject),
                        &typed,
                        tables.steps[step].ordinal as usize,
                        unit.rule().document().origin() != Origin::Project,
                    )?;
                    let printed = || Phraser::new(context.grammar).at(&typed.site).check(&typed.steps);
                    Some((told, says.unwrap_or_else(|| typed.english.get_or_init(printed).clone())))
                });
                let (told, check) = worded.unwrap_or_else(|| (Told::new(unit.english()), unit.english()));
                (Told { help: written_help.or(told.help.clone()), ..told }, check)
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
        let Told { mut message, details, help, word, mut notes, .. } = told;
        if let Some(it) = instruction.filter(|&it| spelling(context, it) != it.name()) {
            message = respelled(&message, it.name(), spelling(context, it));
        }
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
            details,
            help,
            source: instruction.and_then(|instruction| source(context, instruction)),
            count: None,
            citation: self.citation(rule, check),
        }
    }

    /// A rule as the selected edition has it, or else as it last stood.
    fn wording<'b>(&self, rule: Rule<'b>) -> Option<Wording<'b>> {
        rule.wording(self.editions[rule.document().index]).or(rule.wordings().next_back())
    }

    fn citation(&self, rule: Rule, check: String) -> Citation {
        let (document, wording) = (rule.document(), self.wording(rule));
        let edition = document.edition(self.editions[document.index]);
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
            details: Vec::new(),
            help: self.wording(unit(native).rule()).and_then(|it| it.help()).map(str::to_owned),
            source: None,
            count: None,
            citation: self.citation(
                unit(native).rule(),
                unit(native).says().unwrap_or(tables.text(native.english)).into(),
            ),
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
    let declared = context.analyses.declaration_line(instruction);
    let at = declared.or_else(|| facts.source_line(instruction.index())).or_else(of_first_use)?;
    let text = at.text.map(|text| shortened(text.trim_end()));
    Some(Source { file: shortened(&at.file), line: at.line, column: at.column, text })
}

fn place(context: &Context, instruction: Instruction, operand: Option<usize>) -> Place {
    let InstructionText { text, operands: spans, .. } = context.disassembler().instruction(instruction);
    // The opcode stands after the result, whose name may hold the same letters.
    let (name, spelled) = (instruction.name(), spelling(context, instruction));
    let start = instruction.result().and(text.find(" = ")).map_or(0, |at| at + " = ".len());
    let text = [&text[..start], &text[start..].replacen(name, spelled, 1)].concat();
    let moved = |at: usize| if at > start { at + spelled.len() - name.len() } else { at };
    let span =
        operand.and_then(|operand| spans.get(operand)).map(|span| (moved(span.start), moved(span.end)));
    let span = span.filter(|&(_, end)| end <= LONGEST_TEXT);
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

/// The opcode as the assembly has it, which may be an alias.
fn spelling<'c>(context: &Context<'c>, instruction: Instruction<'c>) -> &'c str {
    context.assembly.and_then(|assembly| assembly.alias(instruction.index())).unwrap_or(instruction.name())
}

fn respelled(message: &str, name: &str, spelled: &str) -> String {
    let words = message.split_inclusive(|c: char| !c.is_alphanumeric() && c != '%' && c != '_');
    let is_name = |word: &str| word.trim_end_matches(|c: char| !c.is_alphanumeric()) == name;
    words.map(|word| if is_name(word) { word.replace(name, spelled) } else { word.into() }).collect()
}

fn shortened(text: &str) -> String {
    let cut = if text.len() > LONGEST_TEXT { " …" } else { "" };
    [&text[..text.floor_char_boundary(LONGEST_TEXT)], cut].concat()
}
