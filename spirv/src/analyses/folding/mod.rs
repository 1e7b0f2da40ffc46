//! Constant folding: the values that a module gives away before it runs, and the code that those make unreachable.

mod blocks;
mod composites;
mod constants;
mod folder;
mod scalars;
mod values;
mod variables;

pub use self::constants::Constants;
pub(super) use self::constants::Folded;
use self::constants::Folding;
pub use self::values::Specialization;
use super::Analyses;
use crate::operands::*;
use crate::{Graph, TypeFlags as Flags, decoration, op};

/// For each function, whether a reachable call leads to it.
struct CalledFunctions(Vec<bool>);

impl Analyses<'_> {
    /// The known values of the whole module.
    #[inline]
    pub fn constants(&self, specialization: Specialization) -> Constants<'_> {
        let folding = match specialization {
            Specialization::Default => Folding::AtDefaults,
            Specialization::Unknown => Folding::WithoutDefaults,
        };
        Constants::new(self.facts, &self.folded, folding)
    }

    fn declared_constants(&self) -> Constants<'_> {
        Constants::new(self.facts, &self.folded, Folding::Declarations)
    }

    /// The value of an integer or Boolean constant.
    pub fn specialized(&self, id: u32) -> Option<u64> {
        let is_scalar = || self.facts.ty(id).is(Flags::SCALAR);
        self.facts
            .constant_value(id)
            .or_else(|| self.declared_constants().unsigned(id, 0).filter(|_| is_scalar()))
    }

    /// The same, with the top bit of its width read as a sign.
    pub fn signed_specialized(&self, id: u32) -> Option<i64> {
        Some(scalars::sign_extended(self.facts.ty(id), self.specialized(id)?))
    }

    /// The length of an array, or the number of components in a vector.
    pub fn specialized_count(&self, ty: u32) -> Option<u64> {
        self.facts
            .ty(ty)
            .count()
            .or_else(|| self.specialized(self.facts.definition(ty)?.word(OpTypeArray::Length)))
    }

    /// The scalars of a constant that is a scalar, a vector, or an array of vectors.
    pub fn scalars(&self, id: u32) -> Option<Vec<i64>> {
        let parts = |id| self.facts.constituents(id).map_or_else(|| vec![id], <[u32]>::to_vec);
        let mut scalars = Vec::new();
        for vector in parts(id) {
            let ids = parts(vector);
            self.spend(ids.len())?;
            scalars.extend(ids.into_iter().filter_map(|id| self.signed_specialized(id)));
        }
        Some(scalars)
    }

    /// Whether constant branches keep every invocation from the instruction, or from each call of its function.
    pub fn is_dead(&self, instruction: usize) -> bool {
        let (facts, table) = (self.facts, self.constants(Specialization::Default).table());
        let is_in_dead_block = |at| facts.block_of(at).is_some_and(|block| !table.is_live[block as usize]);
        let CalledFunctions(is_called) = self.once(|| {
            let (mut live_calls, mut has_caller) = (Vec::new(), vec![false; facts.functions().len()]);
            for call in facts.calls().iter().map(|&call| self.module.instruction(call as usize)) {
                let callee = facts.function_with_id(call.word(OpFunctionCall::Function));
                let Some((caller, callee)) = facts.function_of(call.index()).zip(callee) else { continue };
                has_caller[callee as usize] = true;
                live_calls.extend((!is_in_dead_block(call.index())).then_some((caller, callee)));
            }
            // What no instruction calls is there to be called from outside.
            let roots = (0..).zip(facts.functions()).filter(|(at, function)| {
                !has_caller[*at as usize]
                    || facts.is_entry_point(function.id)
                    || facts.is_decorated(function.id, decoration::LinkageAttributes)
            });
            let mut is_called = vec![false; has_caller.len()];
            for function in
                Graph::new(has_caller.len(), &live_calls).postorder(roots.map(|it| it.0), |_, _| {})
            {
                is_called[function as usize] = true;
            }
            CalledFunctions(is_called)
        });
        is_in_dead_block(instruction)
            || facts.function_of(instruction).is_some_and(|it| !is_called[it as usize])
    }

    /// The greatest vertex count and primitive count that an `OpSetMeshOutputsEXT` sets, if all are known.
    pub fn mesh_counts(&self, constants: Constants) -> Option<[Option<u64>; 2]> {
        self.remembered("mesh counts", [constants.folding as usize], || {
            let counts = self
                .module
                .instructions_with(op::SetMeshOutputsEXT)
                .filter(|it| !self.is_dead(it.index()))
                .map(|it| {
                    [OpSetMeshOutputsEXT::VertexCount, OpSetMeshOutputsEXT::PrimitiveCount]
                        .map(|count| constants.unsigned(it.word(count), 0))
                });
            counts.reduce(|most, next| [0, 1].map(|at| Some(most[at]?.max(next[at]?))))
        })
    }
}
