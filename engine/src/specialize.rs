//! Gives specialization constants the values that a pipeline would.

use std::collections::{BTreeMap, HashMap};

use spirule_spirv::facts::{Facts, TypeFlags as Flags};
use spirule_spirv::{Instruction, Module, decoration, literal_words, op};

/// The module with these defaults, by `SpecId`. As in a pipeline, an id that the module lacks is ignored.
pub(crate) fn with_defaults(
    module: &Module,
    values: &BTreeMap<u32, String>,
) -> Result<Module<'static>, String> {
    let (facts, mut words) = (Facts::new(module), module.words().to_vec());
    for applied in facts.decorations().iter().filter(|it| it.decoration() == decoration::SpecId) {
        let given = applied.value(module).and_then(|id| values.get_key_value(&id));
        let (Some((id, text)), Some(constant)) = (given, facts.definition(applied.target())) else {
            continue;
        };
        let unfit = || format!("specialization constant {id} cannot hold {text:?}");
        let own = &mut words[constant.offset()..][..constant.words().len()];
        match (constant.opcode(), text.as_str()) {
            (op::SpecConstantTrue | op::SpecConstantFalse, "true" | "1") => {
                set_opcode(own, op::SpecConstantTrue)
            }
            (op::SpecConstantTrue | op::SpecConstantFalse, "false" | "0") => {
                set_opcode(own, op::SpecConstantFalse)
            }
            (op::SpecConstantTrue | op::SpecConstantFalse, _) => return Err(unfit()),
            (op::SpecConstant, _) => {
                let ty = facts.type_definition(applied.target());
                let literal = ty.and_then(|ty| literal_words(ty.words(), text)).ok_or_else(unfit)?;
                own.iter_mut().skip(3).zip(literal).for_each(|(word, value)| *word = value);
            }
            _ => {}
        }
    }
    Module::from_words(module.grammar(), words).map_err(|error| error.to_string())
}

fn set_opcode(words: &mut [u32], opcode: u16) {
    words[0] = words[0] & !0xffff | u32::from(opcode);
}

/// The longest vector that is folded. A longer one stays unknown, so that the work is linear.
const MOST_COMPONENTS: u64 = 16;

/// The values of the integer and Boolean `OpSpecConstantOp` results, given the defaults, by id and component.
#[derive(Default)]
pub(crate) struct Folded(HashMap<(u32, usize), u64>);

impl Folded {
    pub fn new(facts: &Facts) -> Self {
        let mut folded = Self::default();
        let globals = facts.module().instructions().take_while(|it| it.opcode() != op::Function);
        for operation in globals.filter(|it| it.opcode() == op::SpecConstantOp) {
            let (id, ty) = (operation.word(2), facts.ty(operation.word(2)));
            let count = if ty.is(Flags::VECTOR) { ty.count() } else { Some(ty.is(Flags::SCALAR).into()) };
            for component in 0..count.filter(|&count| count <= MOST_COMPONENTS).unwrap_or(0) as usize {
                if let Some(value) = folded.fold(facts, operation, component) {
                    folded.0.insert((id, component), value & u64::MAX >> unused_bits(facts, id));
                }
            }
        }
        folded
    }

    /// The value of a scalar.
    pub fn value(&self, facts: &Facts, id: u32) -> Option<u64> {
        facts
            .default_value(id)
            .or_else(|| self.0.get(&(id, 0)).copied().filter(|_| facts.ty(id).is(Flags::SCALAR)))
    }

    pub fn signed_value(&self, facts: &Facts, id: u32) -> Option<i64> {
        Some(sign_extended(facts, id, self.value(facts, id)?))
    }

    /// One component of a vector. A scalar stands for all of them.
    fn component(&self, facts: &Facts, id: u32, component: usize) -> Option<u64> {
        match constituents(facts, id) {
            _ if !facts.ty(id).is(Flags::VECTOR) => self.value(facts, id),
            Some(parts) => self.value(facts, *parts.get(component)?),
            None if facts.definition(id)?.opcode() == op::ConstantNull => Some(0),
            None => self.0.get(&(id, component)).copied(),
        }
    }

    fn fold(&self, facts: &Facts, operation: Instruction, component: usize) -> Option<u64> {
        let unsigned = |word| self.component(facts, operation.word(word), component);
        let signed = |word| Some(sign_extended(facts, operation.word(word), unsigned(word)?));
        let (a, b, x, y) = (unsigned(4), unsigned(5), signed(4), signed(5));
        Some(match u16::try_from(operation.word(3)).ok()? {
            op::IAdd => a?.wrapping_add(b?),
            op::ISub => a?.wrapping_sub(b?),
            op::IMul => a?.wrapping_mul(b?),
            op::UDiv => a?.checked_div(b?)?,
            op::UMod => a?.checked_rem(b?)?,
            op::SDiv => x?.checked_div(y?)? as u64,
            op::SRem => x?.checked_rem(y?)? as u64,
            op::SMod => x?.checked_rem(y?)?.checked_add(y?)?.checked_rem(y?)? as u64,
            op::SNegate => a?.wrapping_neg(),
            op::Not => !a?,
            op::UConvert => a?,
            op::SConvert => x? as u64,
            op::ShiftLeftLogical => a?.checked_shl(b?.try_into().ok()?)?,
            op::ShiftRightLogical => a?.checked_shr(b?.try_into().ok()?)?,
            op::ShiftRightArithmetic => x?.checked_shr(b?.try_into().ok()?)? as u64,
            op::BitwiseOr | op::LogicalOr => a? | b?,
            op::BitwiseAnd | op::LogicalAnd => a? & b?,
            op::BitwiseXor => a? ^ b?,
            op::LogicalNot => (a? == 0).into(),
            op::IEqual | op::LogicalEqual => (a? == b?).into(),
            op::INotEqual | op::LogicalNotEqual => (a? != b?).into(),
            op::ULessThan => (a? < b?).into(),
            op::ULessThanEqual => (a? <= b?).into(),
            op::UGreaterThan => (a? > b?).into(),
            op::UGreaterThanEqual => (a? >= b?).into(),
            op::SLessThan => (x? < y?).into(),
            op::SLessThanEqual => (x? <= y?).into(),
            op::SGreaterThan => (x? > y?).into(),
            op::SGreaterThanEqual => (x? >= y?).into(),
            op::Select => unsigned(if a? == 0 { 6 } else { 5 })?,
            op::CompositeExtract => {
                let (mut part, mut component) = (operation.word(4), component);
                for &index in operation.words_from(5) {
                    if facts.ty(part).is(Flags::VECTOR) {
                        component = index as usize;
                    } else {
                        part = *constituents(facts, part)?.get(index as usize)?;
                    }
                }
                self.component(facts, part, component)?
            }
            op::CompositeInsert => {
                if operation.word(6) as usize == component {
                    a?
                } else {
                    b?
                }
            }
            op::VectorShuffle => {
                let chosen = *operation.words_from(6).get(component)? as usize;
                match chosen.checked_sub(facts.ty(operation.word(4)).count()? as usize) {
                    None => self.component(facts, operation.word(4), chosen)?,
                    Some(chosen) => self.component(facts, operation.word(5), chosen)?,
                }
            }
            _ => return None,
        })
    }
}

/// The parts of a composite constant, specialized or not.
pub(crate) fn constituents<'m>(facts: &Facts<'m>, id: u32) -> Option<&'m [u32]> {
    let is_composite =
        |it: &Instruction| matches!(it.opcode(), op::ConstantComposite | op::SpecConstantComposite);
    Some(facts.module().definition(id).filter(is_composite)?.words_from(3))
}

fn sign_extended(facts: &Facts, id: u32, value: u64) -> i64 {
    let unused = unused_bits(facts, id);
    (value << unused) as i64 >> unused
}

fn unused_bits(facts: &Facts, id: u32) -> u32 {
    64 - facts.ty(id).width().unwrap_or(64).clamp(1, 64)
}
