//! Where a module uses built-ins.

use super::{Decoration, Facts, IdKind, run_of};
use crate::decoration;

/// One `BuiltIn` decoration, with one variable that holds it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct BuiltInUse {
    /// The value of the `BuiltIn` enumerant.
    pub built_in: u32,
    /// It has the target and the member.
    pub decoration: Decoration,
    /// The target itself, or a variable whose type is the member's structure or arrays of it.
    pub variable: Option<u32>,
    /// What the variable holds, or the type of the member or the constant.
    pub data_type: Option<u32>,
}

impl Facts<'_> {
    /// A member counts once for each variable that holds its structure, and once if none does. They are sorted by
    /// built-in, and then by variable.
    pub fn built_ins(&self) -> &[BuiltInUse] {
        self.built_ins.get_or_init(|| {
            let records =
                self.decorations().iter().filter(|record| record.decoration() == decoration::BuiltIn);
            let (members, mut uses): (Vec<_>, Vec<_>) = records
                .filter_map(|record| self.built_in(*record))
                .partition(|it| it.decoration.member().is_some());
            if !members.is_empty() {
                self.add_members(members, &mut uses);
            }
            uses.sort_by_key(|used| (used.built_in, used.variable));
            uses
        })
    }

    /// The uses of one built-in.
    pub fn uses_of_built_in(&self, built_in: u32) -> &[BuiltInUse] {
        run_of(self.built_ins(), built_in, |used| used.built_in)
    }

    fn add_members(&self, mut members: Vec<BuiltInUse>, uses: &mut Vec<BuiltInUse>) -> Option<()> {
        let holding = |&variable: &u32| Some((self.ty(self.data_type(variable)?).innermost()?, variable));
        let mut holders: Vec<_> = self.global_variables.iter().filter_map(holding).collect();
        holders.sort_unstable();
        let key = |member: &BuiltInUse| (member.decoration.target(), member.built_in);
        members.sort_by_key(key);
        for repeats in members.chunk_by(|a, b| key(a) == key(b)) {
            let holders = run_of(&holders, repeats[0].decoration.target(), |&(structure, _)| structure);
            // There are few built-ins, but a structure may repeat one any number of times.
            self.budget
                .spend((size_of::<BuiltInUse>() * (repeats.len() - 1)).saturating_mul(holders.len()))?;
            for &member in repeats {
                uses.extend(holders.is_empty().then_some(member));
                uses.extend(
                    holders.iter().map(|&(_, variable)| BuiltInUse { variable: Some(variable), ..member }),
                );
            }
        }
        Some(())
    }

    fn built_in(&self, decoration: Decoration) -> Option<BuiltInUse> {
        let target = decoration.target();
        let (variable, data_type) = match (decoration.member(), self.id(target)?.kind) {
            (Some(member), _) => {
                (None, self.members(target).and_then(|all| all.get(member as usize).copied()))
            }
            (None, IdKind::Variable) => (Some(target), self.data_type(target)),
            (None, _) => (None, self.type_of(target)),
        };
        Some(BuiltInUse { built_in: decoration.value(self.module)?, decoration, variable, data_type })
    }
}
