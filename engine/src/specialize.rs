//! Gives specialization constants the values that a pipeline would.

use std::collections::BTreeMap;

use spirule_spirv::{Facts, Module, decoration, literal_words, op};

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
