//! Where an entry point accesses a global variable, and each member of the structure that it holds.

use std::collections::BTreeMap;

use super::Analyses;
use crate::facts::Entries;
use crate::operands::*;
use crate::{Instruction, Traits, op};

/// The indexes of instructions that load, store or pass on a variable or a part of it.
#[derive(Clone, Debug, Default)]
pub struct Accesses {
    /// One that selects no member.
    pub whole: Option<usize>,
    /// For each member, an access chain that selects it.
    pub members: BTreeMap<u32, usize>,
}

impl Accesses {
    pub fn is_empty(&self) -> bool {
        self.whole.is_none() && self.members.is_empty()
    }

    /// Whether one of them may touch this member, or with `None`, any part of the variable.
    pub fn may_touch(&self, member: Option<u32>) -> bool {
        member.map_or(!self.is_empty(), |member| self.whole.is_some() || self.members.contains_key(&member))
    }
}

impl<'a> Analyses<'a> {
    /// The instructions in an entry point's call tree that refer to an id. Debug information does not count.
    pub fn users_in(&self, entry: u32, id: u32) -> Option<Vec<Instruction<'a>>> {
        let (facts, mut found) = (self.facts, Vec::new());
        self.spend(facts.users(id).len())?;
        for user in facts.users(id).iter().map(|&user| self.module.instruction(user as usize)) {
            let Some(function) = facts.function_of(user.index()) else { continue };
            let is_reached =
                facts.entry_points_reaching(function, Entries::All)?.binary_search(&entry).is_ok();
            found.extend((is_reached && !user.is_non_semantic()).then_some(user));
        }
        Some(found)
    }

    /// The members are those of the structure under the variable's arrays, if it holds one.
    pub fn accesses(&self, entry: u32, variable: u32) -> Option<Accesses> {
        let (facts, mut accesses) = (self.facts, Accesses::default());
        let mut pointers = vec![variable];
        while let Some(pointer) = pointers.pop() {
            for user in self.users_in(entry, pointer)? {
                let is_chain = matches!(user.opcode(), op::AccessChain | op::InBoundsAccessChain)
                    && user.word(OpAccessChain::Base) == pointer;
                // In an invalid module, a chain may start from itself.
                let is_later = self.module.definition_index(pointer) < Some(user.index());
                let mut held = facts.ty(pointer).pointee().filter(|_| is_chain && is_later);
                let mut indexes = user.words_from(OpAccessChain::Indexes).iter();
                while let Some(element) = held.and_then(|ty| self.array_element(ty))
                    && indexes.next().is_some()
                {
                    held = Some(element);
                }
                match (held, indexes.next()) {
                    (Some(_), None) => pointers.push(user.result_id()),
                    (Some(ty), Some(&index))
                        if let (Some(_), Some(member)) = (facts.members(ty), facts.constant_value(index)) =>
                    {
                        accesses.members.entry(member as u32).or_insert(user.index());
                    }
                    _ => _ = accesses.whole.get_or_insert(user.index()),
                }
            }
        }
        Some(accesses)
    }

    fn array_element(&self, ty: u32) -> Option<u32> {
        self.facts.type_definition(ty).filter(|it| it.is(Traits::ARRAY)).and(self.facts.ty(ty).element())
    }
}
