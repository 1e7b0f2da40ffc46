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
    /// A member counts once for each variable that holds its structure, and once if none does.
    pub fn built_ins(&self) -> &[BuiltInUse] {
        self.built_ins.get_or_init(|| {
            let records =
                self.decorations().iter().filter(|record| record.decoration() == decoration::BuiltIn);
            let (mut members, mut uses): (Vec<_>, Vec<_>) = records
                .filter_map(|record| self.built_in(*record))
                .partition(|it| it.decoration.member().is_some());
            if members.is_empty() {
                return uses;
            }
            let holding = |&variable: &u32| Some((self.ty(self.data_type(variable)?).innermost()?, variable));
            let mut holders: Vec<_> = self.global_variables.iter().filter_map(holding).collect();
            holders.sort_unstable();
            let key = |member: &BuiltInUse| (member.decoration.target(), member.built_in);
            members.sort_by_key(key);
            for repeats in members.chunk_by(|a, b| key(a) == key(b)) {
                let holders = run_of(&holders, repeats[0].decoration.target(), |&(structure, _)| structure);
                for (repeat, &member) in repeats.iter().enumerate() {
                    // A built-in that a structure repeats is not multiplied by the number of variables.
                    let holders = holders.iter().take(if repeat == 0 { usize::MAX } else { 1 });
                    uses.extend(holders.len().eq(&0).then_some(member));
                    uses.extend(
                        holders.map(|&(_, variable)| BuiltInUse { variable: Some(variable), ..member }),
                    );
                }
            }
            uses
        })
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
