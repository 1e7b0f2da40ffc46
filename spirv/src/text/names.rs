//! Chooses a readable name for each id that can have one.

use std::collections::{BTreeMap, HashSet};

use super::number::Format;
use crate::{Instruction, Module, decoration, op};

/// Longer names are cut. Without a limit, those of nested types would grow with their depth.
const LONGEST: usize = 64;

#[derive(Default)]
pub(super) struct Names {
    by_id: BTreeMap<u32, String>,
    taken: HashSet<String>,
}

impl Names {
    pub(super) fn get(&self, id: u32) -> String {
        self.by_id.get(&id).cloned().unwrap_or_else(|| id.to_string())
    }

    /// An id keeps its first name. Only letters, digits and `_` get through.
    pub(super) fn suggest(&mut self, id: u32, name: &str) {
        if name.is_empty() || self.by_id.contains_key(&id) {
            return;
        }
        let mut name: String =
            name.chars().take(LONGEST).map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect();
        if name.parse::<u32>().is_ok_and(|number| number != 0) {
            name.insert(0, '_');
        }
        while !self.taken.insert(name.clone()) {
            name = format!("{name}_{id}");
        }
        self.by_id.insert(id, name);
    }

    pub(super) fn add_stated(&mut self, module: &Module) {
        for name in module.instructions().filter(|instruction| instruction.opcode() == op::Name) {
            self.suggest(name.word(1), &name.string(2));
        }
    }

    /// Names built-ins, types and constants after what they are.
    pub(super) fn add_derived(&mut self, module: &Module) {
        for instruction in module.instructions() {
            if let Some(name) = self.derive(instruction) {
                self.suggest(instruction.result().unwrap_or(instruction.word(1)), &name);
            }
        }
    }

    fn derive(&self, instruction: Instruction<'_>) -> Option<String> {
        let word = |at| instruction.word(at);
        let name = |at| self.get(word(at));
        let enumerant = |at| Some(instruction.operand_at_word(at)?.kind().enumerant(word(at))?.name());
        Some(match instruction.opcode() {
            op::Decorate if word(2) == decoration::BuiltIn => enumerant(3)?.to_owned(),
            op::TypeVoid => "void".to_owned(),
            op::TypeBool => "bool".to_owned(),
            op::TypeInt => {
                let sign = if word(3) == 0 { "u" } else { "" };
                let known = [(8, "char"), (16, "short"), (32, "int"), (64, "long")];
                match known.iter().find(|(width, _)| *width == word(2)) {
                    Some((_, size)) => format!("{sign}{size}"),
                    None => format!("{sign}int{}", word(2)),
                }
            }
            op::TypeFloat => match (word(2), enumerant(3)) {
                (_, Some(encoding)) => {
                    encoding.trim_end_matches("KHR").trim_end_matches("EXT").to_lowercase()
                }
                (16, _) => "half".to_owned(),
                (32, _) => "float".to_owned(),
                (64, _) => "double".to_owned(),
                (width, _) => format!("float{width}"),
            },
            op::TypeVector => format!("v{}{}", word(3), name(2)),
            op::TypeMatrix => format!("mat{}{}", word(3), name(2)),
            op::TypeArray => format!("_arr_{}_{}", name(2), name(3)),
            op::TypeRuntimeArray => format!("_runtimearr_{}", name(2)),
            op::TypeStruct => format!("_struct_{}", word(1)),
            op::TypePointer => format!("_ptr_{}_{}", enumerant(2)?, name(3)),
            op::TypeUntypedPointerKHR => format!("_ptr_{}", enumerant(2)?),
            op::ConstantTrue => "true".to_owned(),
            op::ConstantFalse => "false".to_owned(),
            op::Constant => {
                let format = Format::of_type(instruction.module().definition(word(1))?.words())?;
                format!("{}_{}", name(1), format.print(instruction.operand(2)?.number())?.replace('-', "n"))
            }
            _ => return None,
        })
    }
}
