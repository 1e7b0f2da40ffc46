//! Turns a module, or one instruction of it, into assembly text.

use std::ops::Range;

use super::assemble::KEPT_IDS;
use super::names::Names;
use super::number::Format;
use crate::operands::*;
use crate::{Category, Instruction, Module, Operand, op};

/// A listing's opcodes start in this column.
const OPCODE_COLUMN: usize = 15;

/// A string in a single instruction's text is cut after this many characters.
const LONGEST_SHOWN_STRING: usize = 120;

/// One instruction on one line, safe to show: control characters in its strings are escaped.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct InstructionText {
    pub text: String,
    /// The bytes of `text` that show each of [`Instruction::operands`].
    pub operands: Vec<Range<usize>>,
    /// The bytes that show the opcode.
    pub opcode: Range<usize>,
}

/// What a text is for: one that is only shown may be shortened, and needs no raw words.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Purpose {
    Show,
    Assemble,
}

/// Prints a module's instructions. Making one takes a pass over its declarations.
pub struct Disassembler {
    names: Names,
}

impl Disassembler {
    /// Ids are shown as numbers.
    pub fn numeric() -> Self {
        Self { names: Names::default() }
    }

    /// Ids are shown by their `OpName`s. Built-ins, types and constants without one are named for what they are.
    pub fn new(module: &Module) -> Self {
        Self { names: Names::new(module, true) }
    }

    /// Ids are shown as the text of an [`crate::Assembly`] had them, and numeric ones by their `OpName`s.
    pub fn with_names(module: &Module, assembly_names: &[(u32, String)]) -> Self {
        let names = Names::new(module, false);
        assembly_names.iter().for_each(|(id, name)| drop(names.choose(*id, name, false)));
        Self { names }
    }

    /// Such as `%float` or `%12`.
    pub fn id(&self, module: &Module, id: u32) -> String {
        ["%", &self.names.get(module, id)].concat()
    }

    pub fn instruction(&self, instruction: Instruction<'_>) -> InstructionText {
        self.print(instruction, Purpose::Show)
    }

    /// The whole module, as text that assembles to the same instructions.
    pub fn module(&self, module: &Module) -> String {
        let (tool, tool_version) = ((module.generator() >> 16) as u16, module.generator() as u16);
        let tool =
            module.grammar().generator_name(tool).map_or_else(|| format!("Unknown({tool})"), str::to_owned);
        let (version, bound, schema) = (module.version(), module.bound(), module.schema());
        let mut listing = format!(
            "; SPIR-V\n; Version: {version}\n; Generator: {tool}; {tool_version}\n; Bound: {bound}\n; Schema: {schema}\n"
        );
        for instruction in module.instructions() {
            let line = self.print(instruction, Purpose::Assemble);
            listing.extend(std::iter::repeat_n(' ', OPCODE_COLUMN.saturating_sub(line.opcode.start)));
            listing.extend([&line.text, "\n"]);
        }
        listing
    }

    fn print(&self, instruction: Instruction<'_>, purpose: Purpose) -> InstructionText {
        let (module, mut text) = (instruction.module(), String::with_capacity(96));
        if let Some(id) = instruction.result() {
            text.extend([&self.id(module, id), " = "]);
        }
        let opcode = text.len()..text.len() + instruction.name().len();
        text += instruction.name();
        // An assembler takes no names after a raw word.
        let mut is_raw = false;
        let operands = instruction.operands().map(|operand| {
            let shown = match operand.category() {
                Category::Result => return 0..opcode.start.saturating_sub(" = ".len()),
                Category::ResultType | Category::Id => {
                    // An assembler takes such a number for a name, and would renumber it.
                    let id = operand.word();
                    let is_lost = !KEPT_IDS.contains(&id) && module.definition(id).is_none();
                    (purpose == Purpose::Show || !is_lost).then(|| self.id(module, id))
                }
                _ if is_raw => None,
                Category::String if purpose == Purpose::Show => shown_string(operand),
                Category::String => exact_string(operand),
                _ => self.literal(instruction, operand),
            };
            is_raw |= shown.is_none();
            let raw =
                || operand.words().iter().map(|word| format!("!{word:#x}")).collect::<Vec<_>>().join(" ");
            let start = text.len() + 1;
            text.extend([" ", &shown.unwrap_or_else(raw)]);
            start..text.len()
        });
        InstructionText { operands: operands.collect(), text, opcode }
    }

    fn literal(&self, instruction: Instruction<'_>, operand: Operand<'_>) -> Option<String> {
        let word = operand.word();
        let name = |value| Some(operand.kind().enumerant(value)?.name());
        Some(match operand.category() {
            Category::Float => Format::FLOAT32.print(word.into())?,
            Category::TypedNumber => {
                let is_case = instruction.opcode() == op::Switch;
                let at = if is_case { OpSwitch::Selector } else { OpConstant::ResultType };
                let typed = instruction.module().definition(instruction.word(at))?;
                let ty = if is_case { instruction.module().definition(typed.result_type()?)? } else { typed };
                let is_declared = typed.index() < instruction.index() && ty.index() <= typed.index();
                Format::of_type(ty.words()).filter(|_| is_declared)?.print(operand.number())?
            }
            Category::Mask if word != 0 => {
                let bits = (0..32).map(|bit| word & 1 << bit).filter(|&bit| bit != 0);
                bits.map(name).collect::<Option<Vec<_>>>()?.join("|")
            }
            Category::Value | Category::Mask => name(word).unwrap_or("None").to_owned(),
            Category::ExtendedInstruction => {
                instruction.extended_spec().map_or_else(|| word.to_string(), |spec| spec.name().to_owned())
            }
            Category::Opcode => {
                instruction.module().grammar().instruction(word as u16)?.name().strip_prefix("Op")?.to_owned()
            }
            _ => word.to_string(),
        })
    }
}

/// Whether a terminal would act on it, or reorder text by it.
fn is_unprintable(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn shown_string(operand: Operand<'_>) -> Option<String> {
    let mut text = String::from('"');
    for (count, c) in operand.string().chars().enumerate() {
        match c {
            _ if count == LONGEST_SHOWN_STRING => return Some(text + "…\""),
            _ if is_unprintable(c) || c == '"' || c == '\\' => text.extend(c.escape_default()),
            _ => text.push(c),
        }
    }
    Some(text + "\"")
}

const LINE_ENDS: [char; 2] = ['\n', '\r'];

/// `None` if only raw words can say it safely and exactly.
fn exact_string(operand: Operand<'_>) -> Option<String> {
    let bytes: Vec<u8> = operand.words().iter().flat_map(|word| word.to_le_bytes()).collect();
    let mut text = String::from('"');
    for c in std::str::from_utf8(&bytes).ok()?.trim_end_matches('\0').chars() {
        match c {
            '"' | '\\' | '\r' => text.push('\\'),
            // A CI runner obeys `::` at the start of a line, and `##name[` anywhere. An assembler drops the `\`.
            ':' if text
                .trim_end_matches(|c: char| c.is_whitespace() && !LINE_ENDS.contains(&c))
                .ends_with(LINE_ENDS) =>
            {
                text.push('\\')
            }
            '[' if text.trim_end_matches(|c: char| c.is_ascii_alphabetic()).ends_with("##") => {
                text.push('\\')
            }
            '\n' | '\t' => {}
            _ if is_unprintable(c) => return None,
            _ => {}
        }
        text.push(c);
    }
    Some(text + "\"")
}
