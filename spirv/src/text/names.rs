//! Chooses a readable name for each id that can have one.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashSet};

use super::number::Format;
use crate::operands::*;
use crate::{Instruction, Module, decoration, op};

/// Longer names are cut. Without a limit, those of nested types would grow with their depth.
const LONGEST: usize = 64;
/// A type's name spells out no more levels than this that have no name yet.
const DEEPEST: usize = 8;

/// A name is chosen when it is first asked for, since a diagnostic shows few of a module's ids.
#[derive(Default)]
pub(super) struct Names {
    /// Sorted by id.
    stated: Vec<Stated>,
    /// Whether built-ins, types and constants are named after what they are.
    derives: bool,
    by_id: RefCell<BTreeMap<u32, String>>,
    taken: RefCell<HashSet<String>>,
}

/// An `OpName`, or a `BuiltIn` decoration.
struct Stated {
    id: u32,
    instruction: usize,
    hash: u64,
    /// Whether an earlier one gives the same name.
    repeats: bool,
}

impl Names {
    pub(super) fn new(module: &Module, derives: bool) -> Self {
        let states = |it: &Instruction| match it.opcode() {
            op::Name => it.word(OpName::Name) != 0,
            op::Decorate => derives && it.word(OpDecorate::Decoration) == decoration::BuiltIn,
            _ => false,
        };
        let mix =
            |hash: u64, &word| (hash.rotate_left(23) ^ u64::from(word)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let stated =
            module.instructions().take_while(|it| it.opcode() != op::Function).filter(states).map(|it| {
                let hash = it.words_from(OpName::Name).iter().fold(0, mix);
                Stated { id: it.word(OpName::Target), instruction: it.index(), hash, repeats: false }
            });
        let mut stated: Vec<_> = stated.collect();
        stated.sort_unstable_by_key(|it| (it.hash, it.instruction));
        for alike in stated.chunk_by_mut(|a, b| a.hash == b.hash) {
            alike[1..].iter_mut().for_each(|it| it.repeats = true);
        }
        stated.sort_unstable_by_key(|it| (it.id, it.instruction));
        Self { stated, derives, ..Self::default() }
    }

    pub(super) fn get(&self, module: &Module, id: u32) -> String {
        self.get_within(module, id, DEEPEST)
    }

    fn get_within(&self, module: &Module, id: u32, depth: usize) -> String {
        if let Some(name) = self.by_id.borrow().get(&id) {
            return name.clone();
        }
        let stated = self.stated.get(self.stated.partition_point(|it| it.id < id)).filter(|it| it.id == id);
        let name = match stated {
            Some(stated) => self.derive(module.instruction(stated.instruction), depth),
            None if self.derives && depth > 0 => {
                module.definition(id).and_then(|it| self.derive(it, depth - 1))
            }
            None => None,
        };
        let repeats = stated.is_some_and(|it| it.repeats);
        name.map_or_else(|| id.to_string(), |name| self.choose(id, &name, repeats))
    }

    /// An id keeps its first name. Only letters, digits and `_` get through.
    pub(super) fn choose(&self, id: u32, name: &str, repeats: bool) -> String {
        let fresh = || {
            let mut name: String =
                name.chars().take(LONGEST).map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect();
            if name.is_empty() || name.parse::<u32>().is_ok_and(|number| number != 0) {
                name.insert(0, '_');
            }
            if repeats {
                name = format!("{name}_{id}");
            }
            while !self.taken.borrow_mut().insert(name.clone()) {
                name = format!("{name}_{id}");
            }
            name
        };
        self.by_id.borrow_mut().entry(id).or_insert_with(fresh).clone()
    }

    fn derive(&self, instruction: Instruction<'_>, depth: usize) -> Option<String> {
        let word = |at| instruction.word(at);
        let name = |at| self.get_within(instruction.module(), word(at), depth);
        let enumerant = |at| Some(instruction.operand_at_word(at)?.kind().enumerant(word(at))?.name());
        Some(match instruction.opcode() {
            op::Name => instruction.string(OpName::Name).into_owned(),
            op::Decorate => enumerant(OpDecorate::Parameters)?.to_owned(),
            op::TypeVoid => "void".to_owned(),
            op::TypeBool => "bool".to_owned(),
            op::TypeInt => {
                let sign = if word(OpTypeInt::Signedness) == 0 { "u" } else { "" };
                let known = [(8, "char"), (16, "short"), (32, "int"), (64, "long")];
                match known.iter().find(|(width, _)| *width == word(OpTypeInt::Width)) {
                    Some((_, size)) => format!("{sign}{size}"),
                    None => format!("{sign}int{}", word(OpTypeInt::Width)),
                }
            }
            op::TypeFloat => {
                match (word(OpTypeFloat::Width), enumerant(OpTypeFloat::FloatingPointEncoding)) {
                    (_, Some(encoding)) => {
                        encoding.trim_end_matches("KHR").trim_end_matches("EXT").to_lowercase()
                    }
                    (16, _) => "half".to_owned(),
                    (32, _) => "float".to_owned(),
                    (64, _) => "double".to_owned(),
                    (width, _) => format!("float{width}"),
                }
            }
            op::TypeVector => {
                format!("v{}{}", word(OpTypeVector::ComponentCount), name(OpTypeVector::ComponentType))
            }
            op::TypeMatrix => {
                format!("mat{}{}", word(OpTypeMatrix::ColumnCount), name(OpTypeMatrix::ColumnType))
            }
            op::TypeArray => format!("_arr_{}_{}", name(OpTypeArray::ElementType), name(OpTypeArray::Length)),
            op::TypeRuntimeArray => format!("_runtimearr_{}", name(OpTypeRuntimeArray::ElementType)),
            op::TypeStruct => format!("_struct_{}", word(OpTypeStruct::Result)),
            op::TypePointer => {
                format!("_ptr_{}_{}", enumerant(OpTypePointer::StorageClass)?, name(OpTypePointer::Type))
            }
            op::TypeUntypedPointerKHR => format!("_ptr_{}", enumerant(OpTypePointer::StorageClass)?),
            op::ConstantTrue => "true".to_owned(),
            op::ConstantFalse => "false".to_owned(),
            op::Constant => {
                let format =
                    Format::of_type(instruction.module().definition(word(OpConstant::ResultType))?.words())?;
                format!(
                    "{}_{}",
                    name(OpConstant::ResultType),
                    format.print(instruction.operand_at_word(OpConstant::Value)?.number())?.replace('-', "n")
                )
            }
            _ => return None,
        })
    }
}
