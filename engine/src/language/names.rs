//! The names of kinds, enumerants and opcodes in the grammar.

use spirule_spirv::grammar::{Enumerant, Kind};
use spirule_spirv::{Category, Grammar, KindId, SetId};

pub(super) fn kind_named(grammar: &Grammar, set: Option<SetId>, name: &str) -> Option<KindId> {
    grammar.set(set.unwrap_or(SetId::CORE)).kind_named(name).map(Kind::id)
}

pub(super) fn is_mask(grammar: &Grammar, kind: KindId) -> bool {
    grammar.kind(kind).category() == Category::Mask
}

pub(super) fn enumerant_name(grammar: &Grammar, kind: KindId, value: u32) -> Option<String> {
    let name = |value| grammar.kind(kind).enumerant(value).map(Enumerant::name);
    if value == 0 || !is_mask(grammar, kind) {
        return name(value).map(str::to_owned);
    }
    let bits = (0..32).map(|bit| value & 1 << bit).filter(|&bit| bit != 0);
    Some(bits.map(|bit| name(bit).map_or(format!("{bit:#x}"), str::to_owned)).collect::<Vec<_>>().join("|"))
}

pub(super) fn opcode_name(grammar: &Grammar, opcode: u32) -> Option<&str> {
    Some(grammar.instruction(opcode.try_into().ok()?)?.name())
}
