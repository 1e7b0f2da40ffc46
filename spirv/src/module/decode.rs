//! Splits words into instructions and operands, by the grammar.

use std::borrow::Cow;
use std::ops::Range;

use zerocopy::IntoBytes;

use super::forms::{Forms, Lesson, Likeness, string_words};
use super::instruction::string;
use super::{
    DecodeError, DecodeErrorKind as Fault, DefinitionTable, FormTable, HEADER_WORDS, InstructionRow, Module,
    NON_SEMANTIC, OperandCell,
};
use crate::encoding::MAGIC;
use crate::grammar::OperandSpec;
use crate::grammar::tables::{OperandRow, Tables};
use crate::operands::ResultType;
use crate::{Category, Grammar, Quantifier, SetId, op};

/// The grammar's rows for any number of ids, and for a case of `OpSwitch`.
const ANY_IDS: Range<usize> = 0..1;
const CASE_LITERAL: usize = 1;

/// Parameters of parameters go no deeper in any real grammar.
const MAX_DEPTH: u8 = 4;

/// Boxed, so that the passing path returns in a register.
type Step<T = ()> = Result<T, Box<DecodeError>>;

#[cold]
fn fault<T>(kind: Fault, message: String) -> Step<T> {
    Err(Box::new(DecodeError::new(kind, message)))
}

pub(super) fn check_size(bytes: usize) -> Result<(), DecodeError> {
    let (kind, problem) = match bytes {
        _ if bytes > Module::MAX_BYTES => (Fault::TooLarge, "is over the limit of 1 GiB"),
        _ if bytes < HEADER_WORDS * 4 => (Fault::Truncated, "is cut short inside its 20-byte header"),
        _ if !bytes.is_multiple_of(4) => {
            (Fault::Truncated, "is not a whole number of words: it was cut short, or was copied as text")
        }
        _ => return Ok(()),
    };
    Err(DecodeError::new(kind, format!("the module has {bytes} bytes, and {problem}")))
}

pub(super) fn decode<'w>(grammar: &Grammar, mut words: Cow<'w, [u32]>) -> Result<Module<'w>, DecodeError> {
    match words.first() {
        Some(&MAGIC) => {}
        Some(first) if first.swap_bytes() == MAGIC => {
            words.to_mut().iter_mut().for_each(|word| *word = word.swap_bytes())
        }
        _ => return Err(DecodeError::foreign(words.as_bytes())),
    }
    check_size(words.len() * 4)?;
    let mut reader = Reader {
        grammar,
        tables: &grammar.tables,
        module: &words,
        rows: Vec::with_capacity(words.len() / 3),
        forms: FormTable {
            rows: Vec::with_capacity(160),
            opcodes: Vec::with_capacity(160),
            operands: Vec::with_capacity(640),
        },
        deciders: Vec::with_capacity(4),
        likeness: Likeness::Anywhere,
        string: 0,
        definitions: DefinitionTable::new(words[3], words.len()),
        words: &[],
        at: 0,
        set: 0,
        uses: 0,
    };
    Forms::lend(grammar, |known| reader.all(known))?;
    let Reader { rows, forms, definitions, .. } = reader;
    Ok(Module { grammar: grammar.clone(), words, rows, forms, definitions })
}

/// Adds an instruction, and those after it whose forms are known. Gives the offset of the next.
#[inline(never)]
fn add_run(
    module: &[u32],
    first: InstructionRow,
    known: &mut Forms,
    forms: &mut FormTable,
    rows: &mut Vec<InstructionRow>,
    definitions: &mut DefinitionTable,
) -> usize {
    let (mut offset, mut like) = (first.offset as usize, &first);
    loop {
        if like.result_word != 0 {
            definitions.insert(module[offset + usize::from(like.result_word)], rows.len() as u32);
        }
        rows.push_mut(*like).offset = offset as u32;
        // The module's own count is at hand sooner than the row's.
        offset += (module[offset] >> 16) as usize;
        let words = module.get(offset).and_then(|first| module.get(offset..offset + (first >> 16) as usize));
        let Some(next) = words.and_then(|words| known.find(words, rows.len(), forms)) else { return offset };
        like = next;
    }
}

struct Reader<'a> {
    grammar: &'a Grammar,
    tables: &'a Tables,
    module: &'a [u32],
    rows: Vec<InstructionRow>,
    forms: FormTable,
    definitions: DefinitionTable,
    /// The places of the words that decide the form of the instruction being read, if nothing else does.
    deciders: Vec<u16>,
    likeness: Likeness,
    /// Where its last operand starts, if that is a string; else 0.
    string: u16,
    /// The instruction being read, the next word of it, and what its row will say.
    words: &'a [u32],
    at: usize,
    set: u8,
    uses: u16,
}

impl<'a> Reader<'a> {
    fn opcode(&self) -> u16 {
        self.words[0] as u16
    }

    fn name(&self) -> &'a str {
        self.grammar.instruction(self.opcode()).map_or("", |spec| spec.name())
    }

    fn all(&mut self, known: &mut Forms) -> Result<(), DecodeError> {
        let mut offset = HEADER_WORDS;
        while let Some(&first) = self.module.get(offset) {
            let row = self.instruction(offset, first, known).map_err(|error| DecodeError {
                instruction: Some(self.rows.len()),
                opcode: Some(first as u16),
                ..*error
            })?;
            offset = add_run(self.module, row, known, &mut self.forms, &mut self.rows, &mut self.definitions);
        }
        Ok(())
    }

    /// Reads an instruction of a new form.
    #[inline(never)]
    fn instruction(&mut self, offset: usize, first: u32, known: &mut Forms) -> Step<InstructionRow> {
        let (opcode, count) = (first as u16, (first >> 16) as usize);
        let Some(spec) = self.grammar.instruction(opcode) else {
            return fault(Fault::UnknownOpcode, format!("there is no instruction with opcode {opcode}"));
        };
        if count == 0 {
            return fault(Fault::WordCount, format!("{} has a word count of 0", spec.name()));
        }
        let Some(words) = self.module.get(offset..offset + count) else {
            let (name, left) = (spec.name(), self.module.len() - offset);
            return fault(
                Fault::Truncated,
                format!("the module is cut short: {name} has {left} of its {count} words"),
            );
        };
        (self.words, self.at, self.set, self.uses, self.string) = (words, 1, 0, 0, 0);
        self.likeness = Likeness::Anywhere;
        self.deciders.clear();
        let first_operand = self.forms.operands.len();
        self.list(spec.row.operands.range(), 0, 1, 0)?;
        if self.at < count {
            let (name, taken) = (spec.name(), self.at);
            return fault(
                Fault::WordCount,
                format!("{name} has {count} words, but its operands end after {taken}"),
            );
        }
        let result_word = match &self.forms.operands[first_operand..] {
            [cell, ..] if cell.category == Category::Result => 1,
            [_, cell, ..] if cell.category == Category::Result => 2,
            _ => 0,
        };
        if opcode == op::ExtInstImport {
            self.import()?;
        }
        let row = InstructionRow {
            offset: offset as u32,
            form: self.forms.add(self.rows.len(), opcode, spec.traits(), first_operand),
            opcode,
            word_count: count as u16,
            uses: self.uses,
            result_word,
            set: self.set,
        };
        let (likeness, string, traits) = (self.likeness, self.string, spec.traits());
        let (deciders, operands) = (&self.deciders[..], &self.forms.operands[first_operand..]);
        known.learn(words, Lesson { likeness, deciders, string, row, operands, traits });
        Ok(row)
    }

    /// Notes that the split depends on the word at this place.
    fn depend_on(&mut self, place: usize) {
        self.deciders.push(place as u16);
    }

    /// Notes that it depends on what the id at this place stands for.
    fn depend_on_id(&mut self, place: usize) {
        self.depend_on(place);
        self.likeness = self.likeness.min(Likeness::InModule);
    }

    /// Reads the operands that these rows of the grammar describe. Slots go up by `step`.
    #[inline(always)]
    fn list(&mut self, specs: Range<usize>, mut slot: u8, step: u8, depth: u8) -> Step {
        for (spec, row) in specs.clone().zip(&self.tables.operands[specs]) {
            if self.at == self.words.len() {
                if row.quantifier == Quantifier::One as u8 {
                    return self.missing(row);
                }
                continue;
            }
            loop {
                if row.category <= Category::Float as u8 {
                    self.push(spec, row, slot, 1);
                } else {
                    self.compound(spec, row, slot, depth)?;
                }
                if row.quantifier != Quantifier::Many as u8 || self.at == self.words.len() {
                    break;
                }
            }
            slot = slot.saturating_add(step);
        }
        Ok(())
    }

    #[inline(never)]
    fn nested(&mut self, specs: Range<usize>, slot: u8, step: u8, depth: u8) -> Step {
        if depth == MAX_DEPTH {
            return fault(Fault::WordCount, format!("the operands of {} nest too deeply", self.name()));
        }
        self.list(specs, slot, step, depth + 1)
    }

    #[inline(always)]
    fn push(&mut self, spec: usize, row: &OperandRow, slot: u8, word_count: usize) {
        let category = Category::from_byte(row.category);
        self.forms.operands.push(OperandCell { offset: self.at as u16, spec: spec as u16, slot, category });
        self.uses |= u16::from(category.uses_id()).unbounded_shl(self.at as u32);
        self.at += word_count;
    }

    #[cold]
    fn missing(&self, row: &OperandRow) -> Step {
        let spec = OperandSpec::new(self.tables, row);
        let what = match spec.enumerant() {
            Some(enumerant) => format!("the operand that {} takes", enumerant.name()),
            None => format!("its {} operand", spec.name()),
        };
        fault(Fault::WordCount, format!("{} ends before {what}", self.name()))
    }

    /// Reads an operand that may be wider than a word, or bring others after it.
    fn compound(&mut self, spec: usize, row: &'a OperandRow, slot: u8, depth: u8) -> Step {
        let word = self.words[self.at];
        let category = Category::from_byte(row.category);
        match category {
            Category::String | Category::Pair => {}
            Category::TypedNumber => self.depend_on_id(ResultType),
            _ => self.depend_on(self.at),
        }
        match category {
            Category::String => {
                let Some(length) = string_words(&self.words[self.at..]) else {
                    return fault(
                        Fault::UnterminatedString,
                        format!("a string of {} has no nul at its end", self.name()),
                    );
                };
                // What these two name is part of their form.
                let is_text = !matches!(self.opcode(), op::Extension | op::ExtInstImport);
                if !is_text || self.at + length < self.words.len() {
                    self.likeness = Likeness::None;
                }
                self.string = self.at as u16;
                self.push(spec, row, slot, length);
                Ok(())
            }
            Category::TypedNumber => {
                let found = self.words.len() - self.at;
                if let Some(width) =
                    self.width_of_type(self.words[1]).filter(|width| words_for(*width) != found)
                {
                    let (name, wanted) = (self.name(), words_for(width));
                    let message =
                        format!("{name} has {found} words of value, but a {width}-bit type takes {wanted}");
                    return fault(Fault::LiteralWidth, message);
                }
                // A type that is still undefined may get a width later.
                if self.definition(self.words[1]).is_none() {
                    self.likeness = Likeness::None;
                }
                self.push(spec, row, slot, found);
                Ok(())
            }
            Category::Pair if self.opcode() == op::Switch => self.cases(row, slot),
            Category::Pair => {
                self.nested(usize::from(row.halves)..usize::from(row.halves) + 2, slot, 0, depth)
            }
            Category::Value => {
                self.push(spec, row, slot, 1);
                self.parameters(row, word, slot, depth)
            }
            Category::Mask => {
                self.push(spec, row, slot, 1);
                let mut bits = word;
                while bits != 0 {
                    self.parameters(row, 1 << bits.trailing_zeros(), slot, depth)?;
                    bits &= bits - 1;
                }
                Ok(())
            }
            Category::Opcode => {
                self.push(spec, row, slot, 1);
                self.spec_constant_operands(word, slot, depth)
            }
            _ => {
                let set = self.words[self.at - 1];
                self.depend_on_id(self.at - 1);
                self.push(spec, row, slot, 1);
                self.extended_operands(set, word, slot.saturating_add(1), depth)
            }
        }
    }

    #[inline]
    fn parameters(&mut self, row: &'a OperandRow, value: u32, slot: u8, depth: u8) -> Step {
        let kind = OperandSpec::new(self.tables, row).kind();
        let Some(enumerant) = kind.enumerant(value) else {
            let value =
                if kind.category() == Category::Mask { format!("bit {value:#x}") } else { value.to_string() };
            return fault(
                Fault::UnknownEnumerant,
                format!("in {}, {value} is not a known {}", self.name(), kind.name()),
            );
        };
        let parameters = enumerant.row.operands.range();
        if parameters.is_empty() { Ok(()) } else { self.nested(parameters, slot, 0, depth) }
    }

    /// The row and the words of an earlier instruction.
    fn definition(&self, id: u32) -> Option<(InstructionRow, &'a [u32])> {
        let row = *self.rows.get(self.definitions.view().get(id)?)?;
        let words = &self.module[row.offset as usize..];
        Some((row, &words[..(words[0] >> 16) as usize]))
    }

    /// `None` for what is not a numeric type. That is left for the rules to explain.
    fn width_of_type(&self, id: u32) -> Option<u32> {
        let (row, words) = self.definition(id)?;
        words.get(2).copied().filter(|_| matches!(row.opcode, op::TypeInt | op::TypeFloat))
    }

    fn cases(&mut self, pair: &OperandRow, slot: u8) -> Step {
        self.likeness = Likeness::None;
        let selector = self.definition(self.words[1]).filter(|(row, _)| row.result_word == 2);
        let width = selector.and_then(|(_, words)| self.width_of_type(words[1])).unwrap_or(32);
        if !(self.words.len() - self.at).is_multiple_of(words_for(width) + 1) {
            let message = format!("OpSwitch ends inside a case, which is a {width}-bit literal and a label");
            return fault(Fault::WordCount, message);
        }
        let label = usize::from(pair.halves) + 1;
        while self.at < self.words.len() {
            self.push(CASE_LITERAL, &self.tables.operands[CASE_LITERAL], slot, words_for(width));
            self.push(label, &self.tables.operands[label], slot, 1);
        }
        Ok(())
    }

    fn spec_constant_operands(&mut self, opcode: u32, slot: u8, depth: u8) -> Step {
        let spec = u16::try_from(opcode).ok().and_then(|opcode| self.grammar.instruction(opcode));
        let Some(spec) = spec else {
            return fault(
                Fault::SpecConstantOpcode,
                format!("OpSpecConstantOp names the unknown opcode {opcode}"),
            );
        };
        if spec.operands().next().is_none_or(|first| first.category() != Category::ResultType) {
            let message = format!("OpSpecConstantOp names {}, which gives no value", spec.name());
            return fault(Fault::SpecConstantOpcode, message);
        }
        let specs = spec.row.operands.range();
        self.nested((specs.start + 2).min(specs.end)..specs.end, slot.saturating_add(1), 1, depth)
    }

    fn import(&mut self) -> Step {
        let words = self.words.get(2..).unwrap_or_default();
        let name = string(words);
        self.set = if name.starts_with("NonSemantic.") { NON_SEMANTIC } else { 0 };
        match self
            .grammar
            .set_named(&name)
            .and_then(|set| u8::try_from(set.id().0).ok())
            .filter(|&set| set < NON_SEMANTIC)
        {
            Some(set) => self.set |= set,
            None if self.set == NON_SEMANTIC => {}
            None => {
                return fault(
                    Fault::UnknownSet,
                    format!("there is no extended instruction set named {name:?}"),
                );
            }
        }
        Ok(())
    }

    fn extended_operands(&mut self, set_id: u32, number: u32, slot: u8, depth: u8) -> Step {
        let Some((import, _)) = self.definition(set_id).filter(|(row, _)| row.opcode == op::ExtInstImport)
        else {
            let message = format!(
                "the Set of {}, %{set_id}, is not the result of an earlier OpExtInstImport",
                self.name()
            );
            return fault(Fault::NotASet, message);
        };
        self.set = import.set;
        let set = self.grammar.set(SetId((import.set & !NON_SEMANTIC).into()));
        let spec = set.instruction(number).filter(|_| set.id() != SetId::CORE);
        let specs = spec.map_or(0..0, |spec| spec.row.operands.range());
        self.nested(specs.clone(), slot, 1, depth)?;
        // A later revision of a non-semantic set may add instructions and operands, all of them ids.
        if import.set & NON_SEMANTIC != 0 {
            return self.nested(ANY_IDS, slot.saturating_add(specs.len() as u8), 0, depth);
        }
        match spec {
            None => fault(
                Fault::UnknownExtendedInstruction,
                format!("{} has no instruction {number}", set.name()),
            ),
            Some(spec) if self.at < self.words.len() => {
                let (name, found, most) = (spec.name(), self.words.len() - 5, self.at - 5);
                fault(Fault::WordCount, format!("{name} has {found} operands, but takes {most}"))
            }
            Some(_) => Ok(()),
        }
    }
}

fn words_for(width: u32) -> usize {
    width.div_ceil(32).max(1) as usize
}
