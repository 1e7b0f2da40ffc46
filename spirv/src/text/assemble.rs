//! Turns assembly text into words.

use std::collections::{HashMap, HashSet};
use std::ops::RangeInclusive;

use super::number::{self, Format};
use super::tokens::{Token, Tokens, is_opcode, unquote};
use crate::encoding::MAGIC;
use crate::grammar::{InstructionSet, Kind, OperandSpec};
use crate::{Category, Grammar, Quantifier, Version, op};

/// The numeric ids that keep their numbers. Any other is only a name, so that the bound stays legal.
pub(super) const KEPT_IDS: RangeInclusive<u32> = 1..=0x3F_FFFE;

/// Room for these saves a small module from growing its tables.
const FEW_IDS: usize = 28;

/// An assembled module, with what a diagnostic needs to speak of its text.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Assembly {
    pub words: Vec<u32>,
    /// The ids that had names, without the `%`, by id.
    pub names: Vec<(u32, String)>,
    /// The line, from 1, on which each instruction starts.
    pub lines: Vec<u32>,
    /// The opcodes that the text calls by an alias, by their instruction's index.
    aliases: Vec<(usize, String)>,
}

impl Assembly {
    /// How the text spells an instruction's opcode, if that is not the grammar's first name for it.
    pub fn alias(&self, instruction: usize) -> Option<&str> {
        Some(&self.aliases[self.aliases.binary_search_by_key(&instruction, |it| it.0).ok()?].1)
    }
}

/// Text that is not assembly.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}, column {column}: {message}")]
#[non_exhaustive]
pub struct AssemblyError {
    pub line: u32,
    pub column: u32,
    pub message: String,
}

/// A message, and the offset in the text that it is about.
type Step<T = ()> = Result<T, (usize, String)>;

/// The module's version is that of the text's `; Version:` comment, or else `version`.
pub fn assemble(grammar: &Grammar, text: &str, version: Version) -> Result<Assembly, AssemblyError> {
    let tokens = Tokens::new(text);
    let has_numeric_ids = text.bytes().zip(text.bytes().skip(1)).any(|it| matches!(it, (b'%', b'1'..=b'9')));
    let mut kept: Vec<u32> = Vec::new();
    if has_numeric_ids {
        kept.extend(tokens.clone().filter_map(|token| kept_id(token.text)));
    }
    kept.sort_unstable();
    let mut assembler = Assembler {
        grammar,
        words: vec![MAGIC, tokens.stated_version().unwrap_or(version).to_word(), 0, 0, 0],
        tokens,
        kept,
        ids: HashMap::with_capacity(FEW_IDS),
        names: Vec::with_capacity(FEW_IDS),
        defined: HashSet::with_capacity(FEW_IDS),
        formats: HashMap::with_capacity(FEW_IDS),
        sets: HashMap::new(),
        expected: Vec::new(),
        alias: None,
    };
    let mut aliases = Vec::new();
    let (mut lines, mut line, mut counted) = (Vec::new(), 1, 0);
    while let Some(first) = assembler.tokens.next() {
        line += text[counted..first.offset].bytes().filter(|&byte| byte == b'\n').count() as u32;
        counted = first.offset;
        lines.push(line);
        assembler.instruction(first).map_err(|(offset, message)| {
            let before = text[..offset].trim_start_matches('\u{feff}');
            let column = before.chars().rev().take_while(|&c| c != '\n').count() as u32 + 1;
            AssemblyError { line: before.matches('\n').count() as u32 + 1, column, message }
        })?;
        aliases.extend(assembler.alias.take().map(|alias| (lines.len() - 1, alias.to_owned())));
    }
    let Assembler { mut words, names, kept, .. } = assembler;
    words[3] = kept.last().copied().max(names.last().map(|&(id, _)| id)).unwrap_or(0) + 1;
    Ok(Assembly { words, names, lines, aliases })
}

fn kept_id(word: &str) -> Option<u32> {
    let digits = word.strip_prefix('%').filter(|digits| matches!(digits.as_bytes(), [b'1'..=b'9', ..]))?;
    digits.parse().ok().filter(|id| KEPT_IDS.contains(id))
}

fn expected<T>(token: Token<'_>, what: &str) -> Step<T> {
    let found: String = token.text.chars().take(40).flat_map(char::escape_debug).collect();
    Err((token.offset, format!("expected {what}, found `{}`", found.replace("\\\"", "\""))))
}

struct Assembler<'a> {
    grammar: &'a Grammar,
    tokens: Tokens<'a>,
    words: Vec<u32>,
    /// The numeric ids, sorted. Named ids take the numbers between them.
    kept: Vec<u32>,
    ids: HashMap<&'a str, u32>,
    names: Vec<(u32, String)>,
    defined: HashSet<u32>,
    /// For each numeric type, and each value of one.
    formats: HashMap<u32, Format>,
    sets: HashMap<u32, InstructionSet<'a>>,
    /// The operands still to come, the next one last.
    expected: Vec<OperandSpec<'a>>,
    /// The last instruction's opcode, if it was written as an alias.
    alias: Option<&'a str>,
}

impl<'a> Assembler<'a> {
    fn id(&mut self, token: Token<'a>) -> Step<u32> {
        let is_name = |name: &&str| {
            !name.is_empty() && name.bytes().all(|c| c.is_ascii_alphanumeric() || b"_.".contains(&c))
        };
        let Some(name) = token.text.strip_prefix('%').filter(is_name) else {
            return expected(token, "an id such as `%name`");
        };
        Ok(kept_id(token.text).unwrap_or_else(|| {
            *self.ids.entry(name).or_insert_with(|| {
                let mut id = self.names.last().map_or(1, |(last, _)| last + 1);
                while self.kept.binary_search(&id).is_ok() {
                    id += 1;
                }
                self.names.push((id, name.to_owned()));
                id
            })
        }))
    }

    fn instruction(&mut self, first: Token<'a>) -> Step {
        let (mut name, mut result) = (first, None);
        if first.text.starts_with('%') {
            result = Some(self.id(first)?);
            name = match (self.tokens.next(), self.tokens.next()) {
                (Some(Token { text: "=", .. }), Some(name)) => name,
                _ => {
                    return Err((first.offset, format!("expected `=` and an opcode after `{}`", first.text)));
                }
            };
        }
        if name.text.starts_with('!') && result.is_none() {
            self.raw(name)?;
            return self.rest_raw();
        }
        let Some(spec) = self.grammar.instruction_named(name.text) else {
            return expected(name, if is_opcode(name.text) { "a known opcode" } else { "an instruction" });
        };
        self.alias = Some(name.text).filter(|&text| text != spec.name());
        match (result, spec.operands().any(|operand| operand.category() == Category::Result)) {
            (None, true) => return Err((name.offset, format!("{0} needs a result: `%id = {0}`", name.text))),
            (Some(_), false) => return Err((first.offset, format!("{} has no result", name.text))),
            _ => {}
        }
        let start = self.words.len();
        self.words.push(spec.opcode().into());
        self.expected.clear();
        self.expect(spec.operands());
        self.operands(name, result, start)?;
        let Ok(count) = u16::try_from(self.words.len() - start) else {
            return Err((name.offset, format!("{} has more than 65,535 words", name.text)));
        };
        self.words[start] |= u32::from(count) << 16;
        // Of an id's several definitions, the reader goes by the first.
        if let Some(result) = result.filter(|&id| self.defined.insert(id)) {
            let words = &self.words[start..];
            let of_value = || self.formats.get(words.get(1)?).copied();
            if let Some(format) = Format::of_type(words).or_else(of_value) {
                self.formats.insert(result, format);
            }
            // From the words, since the name may have been written as raw ones.
            if words[0] as u16 == op::ExtInstImport {
                let name =
                    words.iter().skip(2).flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0);
                let set = self.grammar.set_named(&String::from_utf8_lossy(&Vec::from_iter(name)));
                self.sets.extend(set.map(|set| (result, set)));
            }
        }
        Ok(())
    }

    fn expect(&mut self, specs: impl Iterator<Item = OperandSpec<'a>>) {
        let old = self.expected.len();
        self.expected.extend(specs);
        self.expected[old..].reverse();
    }

    fn operands(&mut self, name: Token<'a>, result: Option<u32>, start: usize) -> Step {
        while let Some(spec) = self.expected.pop() {
            if spec.category() == Category::Result {
                self.words.extend(result);
                continue;
            }
            let before = self.tokens.clone();
            let Some(token) = self.tokens.next_operand() else {
                if spec.quantifier() == Quantifier::One {
                    return Err((
                        name.offset,
                        format!("{} ends before its {} operand", name.text, spec.name()),
                    ));
                }
                continue;
            };
            if spec.quantifier() == Quantifier::Many {
                self.expected.push(spec);
            }
            if let Some(halves) = spec.halves() {
                self.tokens = before;
                self.expect(halves.into_iter());
                continue;
            }
            if token.text.starts_with('!') {
                self.raw(token)?;
                self.words.extend(result.filter(|_| spec.category() == Category::ResultType));
                return self.rest_raw();
            }
            self.operand(spec, token, start)?;
        }
        let opcode = self.words[start] as u16;
        match self.tokens.clone().next_operand() {
            // A non-semantic set may have more operands than its grammar lists. The reader decides.
            Some(_) if matches!(opcode, op::ExtInst | op::ExtInstWithForwardRefsKHR) => self.rest_raw(),
            Some(extra) if !extra.text.starts_with('!') => {
                expected(extra, &format!("the end of {}", name.text))
            }
            _ => Ok(()),
        }
    }

    /// After a raw word, operands mean what they look like.
    fn rest_raw(&mut self) -> Step {
        while let Some(token) = self.tokens.next_operand() {
            self.raw(token)?;
        }
        Ok(())
    }

    fn raw(&mut self, token: Token<'a>) -> Step {
        let word = match token.text.as_bytes()[0] {
            b'"' => return self.string(token),
            b'%' => Some(self.id(token)?),
            b'!' => number::word(&token.text[1..]),
            _ => number::word(token.text).or_else(|| Some(Format::FLOAT32.parse(token.text)? as u32)),
        };
        self.push(word, token, "a 32-bit number, a string or an id")
    }

    fn push(&mut self, word: Option<u32>, token: Token<'_>, what: &str) -> Step {
        self.words.push(word.map_or_else(|| expected(token, what), Ok)?);
        Ok(())
    }

    fn string(&mut self, token: Token<'_>) -> Step {
        let Some(bytes) = unquote(token.text) else { return expected(token, "a string between two quotes") };
        if bytes.contains(&0) {
            return expected(token, "a string without a NUL, which would end it early");
        }
        let (whole, rest) = bytes.as_chunks();
        self.words.extend(whole.iter().map(|&word| u32::from_le_bytes(word)));
        self.words.push(rest.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte)));
        Ok(())
    }

    fn operand(&mut self, spec: OperandSpec<'a>, token: Token<'a>, start: usize) -> Step {
        let opcode = self.words[start] as u16;
        match spec.category() {
            Category::String => self.string(token),
            Category::TypedNumber => self.typed_number(token, self.words[start + 1]),
            Category::Integer if opcode == op::Switch => self.typed_number(token, self.words[start + 1]),
            Category::Integer => self.push(number::word(token.text), token, "a 32-bit integer"),
            Category::Float => {
                self.push(Format::FLOAT32.parse(token.text).map(|bits| bits as u32), token, "a 32-bit float")
            }
            Category::Value | Category::Mask => self.enumerants(spec.kind(), token),
            Category::ExtendedInstruction => self.extended_instruction(token),
            Category::Opcode => {
                let numbered = || self.grammar.instruction(number::word(token.text)?.try_into().ok()?);
                let inner = self.grammar.instruction_named(&format!("Op{}", token.text)).or_else(numbered);
                self.expect(inner.into_iter().flat_map(|inner| inner.operands().skip(2)));
                self.push(inner.map(|inner| inner.number()), token, "an opcode without its `Op`")
            }
            _ => self.id(token).map(|id| self.words.push(id)),
        }
    }

    /// `of` is a type or a value. If it is no number, the literal is one word and the validator objects.
    fn typed_number(&mut self, token: Token<'a>, of: u32) -> Step {
        let Some(&format) = self.formats.get(&of) else { return self.raw(token) };
        let width = format.width();
        let Some(bits) = format.parse(token.text) else {
            return match format {
                Format::Int { .. } => expected(token, &format!("an integer that fits {width} bits")),
                Format::Float(_) => expected(token, &format!("a float that fits {width} bits")),
                Format::Other => expected(token, "the raw words of this type, such as `!0x1f`"),
            };
        };
        self.words.push(bits as u32);
        self.words.extend((width > 32).then_some((bits >> 32) as u32));
        Ok(())
    }

    fn enumerants(&mut self, kind: Kind<'a>, token: Token<'a>) -> Step {
        let is_mask = kind.category() == Category::Mask;
        let mut value = 0;
        for text in token.text.split(|c| is_mask && c == '|') {
            let named = kind.enumerant_named(text).map(|enumerant| enumerant.value());
            let part = named.or_else(|| number::word(text)).or((is_mask && text == "None").then_some(0));
            value |= part
                .map_or_else(|| expected(Token { text, ..token }, &format!("a known {}", kind.name())), Ok)?;
        }
        self.words.push(value);
        let bits = (0..32).map(|bit| value & 1 << bit).filter(|&bit| is_mask && bit != 0);
        let present = bits.chain((!is_mask).then_some(value)).filter_map(|value| kind.enumerant(value));
        self.expect(present.flat_map(|enumerant| enumerant.parameters()));
        Ok(())
    }

    fn extended_instruction(&mut self, token: Token<'a>) -> Step {
        let set = self.words.last().and_then(|import| self.sets.get(import)).copied();
        let number = number::word(token.text);
        let spec = set.and_then(|set| set.instruction_named(token.text).or_else(|| set.instruction(number?)));
        if let Some(spec) = spec {
            self.expected.clear();
            self.expect(spec.operands());
        }
        let Some(word) = spec.map(|spec| spec.number()).or(number) else {
            return match set {
                Some(set) => expected(token, &format!("an instruction of {}", set.name())),
                None => expected(token, "a number, since the set is not a known import"),
            };
        };
        self.words.push(word);
        Ok(())
    }
}
