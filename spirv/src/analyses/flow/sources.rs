//! Where differences between invocations come from: inputs, atomics and group operations.

use super::Flow;
use super::places::{Part, Place};
use crate::facts::Entries;
use crate::operands::*;
use crate::{
    Instruction, TypeFlags, built_in, capability, decoration, execution_model, group_operation, op, scope,
    storage_class,
};

/// The invocations that are compared with each other. Each group holds those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Among {
    /// Also a derivative group.
    Quad,
    Subgroup,
    /// Also a patch, and outside compute shaders a draw.
    Workgroup,
    Device,
}

impl Among {
    /// `None` for a scope of one invocation.
    pub fn of_scope(value: u32) -> Option<Self> {
        match value {
            scope::Subgroup => Some(Self::Subgroup),
            scope::Workgroup => Some(Self::Workgroup),
            scope::CrossDevice | scope::Device | scope::QueueFamily => Some(Self::Device),
            _ => None,
        }
    }
}

/// Code that cuts its workgroup into runs of this many invocations, or of a multiple, means them for subgroups.
pub(super) const USUAL_SUBGROUP: u32 = 32;

/// The [`Aspect::step`] of an invocation's id that was divided by the size of a subgroup.
pub(super) const PER_SUBGROUP: u32 = u32::MAX;

/// What matters of a value.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Aspect {
    pub part: Part,
    /// Only its quotient by this number matters, as in `x / 64` and `x < 64`.
    pub step: u32,
}

impl Aspect {
    pub const ALL: Self = Self { part: Part::WHOLE, step: 1 };

    pub fn of(self, part: Part) -> Self {
        Self { part, ..self }
    }
}

/// How an instruction's result stands to the invocations that compute it together.
pub(super) enum Agreement {
    Differs,
    Agrees,
    /// It differs if the operand in this word does.
    Follows(usize),
    /// It differs if any operand does.
    FollowsAll,
}

/// The smallest group whose invocations may see different values of a built-in.
#[allow(non_upper_case_globals, reason = "these are the names in the grammar")]
fn spread(name: u32) -> Option<Among> {
    use built_in::*;
    Some(match name {
        LocalInvocationId | GlobalInvocationId | LocalInvocationIndex | GlobalLinearId | InvocationId => {
            Among::Quad
        }
        SubgroupLocalInvocationId | SubgroupEqMask..=SubgroupLtMask => Among::Quad,
        VertexId | VertexIndex | TessCoord | Position | PointSize | ClipDistance | CullDistance => {
            Among::Quad
        }
        FragCoord | PointCoord | SampleMask | HelperInvocation | FullyCoveredEXT => Among::Quad,
        BaryCoordKHR | BaryCoordNoPerspKHR | BaryCoordNoPerspAMD..=BaryCoordPullModelAMD => Among::Quad,
        LaunchIdKHR | WorldRayOriginKHR..=HitKindKHR | CurrentRayTimeNV | RayGeometryIndexKHR => Among::Quad,
        HitTriangleVertexPositionsKHR | ClusterIDNV => Among::Quad,
        PrimitiveId | InstanceId | InstanceIndex | Layer | ViewportIndex | FrontFacing => Among::Subgroup,
        SampleId | SamplePosition | ShadingRateKHR | FragSizeEXT | FragInvocationCountEXT => Among::Subgroup,
        TessLevelOuter | TessLevelInner => Among::Subgroup,
        SubgroupId | WarpIDNV | WarpIDARM => Among::Workgroup,
        WorkgroupId | DrawIndex => Among::Device,
        _ => return None,
    })
}

impl<'a> Flow<'a> {
    /// The entry points that reach a function, or one `None` in a library, whose callers are not known.
    fn stages(self, function: u32) -> impl Iterator<Item = Option<u32>> {
        let entries = self.facts.entry_points_reaching(function, Entries::All).unwrap_or_default();
        let is_library = entries.is_empty() && self.facts.has_capability(capability::Linkage);
        entries
            .iter()
            .map_while(move |&entry| self.spend(4).map(|()| Some(entry)))
            .chain(is_library.then_some(None))
    }

    /// A size that specialization may change is not known.
    fn size(self, entry: Option<u32>, axis: u32) -> Option<u64> {
        self.analyses.workgroup_size(entry?, axis, |id| self.facts.constant_value(id))
    }

    /// The product of the sizes along the first few axes.
    fn volume(self, entry: Option<u32>, axes: u32) -> Option<u64> {
        (0..axes).try_fold(1u64, |product, axis| product.checked_mul(self.size(entry, axis)?))
    }

    /// Whether a function ever runs with more than one invocation in the group.
    pub(super) fn has_company(self, function: u32, among: Among) -> bool {
        self.stages(function).any(|entry| among == Among::Device || self.volume(entry, 3) != Some(1))
    }

    /// Whether a global variable is given its value from outside, for each invocation.
    pub(super) fn is_input(self, variable: u32) -> bool {
        match self.facts.ty(variable).storage_class() {
            Some(storage_class::Input | storage_class::HitAttributeKHR) => true,
            // Older OpenCL compilers put built-ins there.
            Some(storage_class::UniformConstant | storage_class::CrossWorkgroup) => {
                self.facts.is_decorated(variable, decoration::BuiltIn)
            }
            _ => false,
        }
    }

    /// Whether the invocations that run a function may find different values in an input.
    pub(super) fn input_differs(self, function: u32, input: Place, step: u32, among: Among) -> bool {
        let name = self.facts.decoration_value(input.root, None, decoration::BuiltIn);
        self.stages(function).any(|entry| {
            let model = entry.and_then(|entry| self.facts.entry_point(entry)).map(|entry| entry.model);
            match name {
                // The invocations of a patch see the same vertices.
                _ if model == Some(execution_model::TessellationControl) && among == Among::Workgroup => {
                    name == Some(built_in::InvocationId)
                }
                Some(name) if spread(name).is_none_or(|spread| spread > among) => false,
                Some(name) => among == Among::Device || !self.id_agrees(entry, name, input.part, step, among),
                None => among > Among::Quad || !self.is_flat(input),
            }
        })
    }

    /// Whether the shape of the workgroup makes an invocation's id the same throughout a group, as far as it matters.
    fn id_agrees(self, entry: Option<u32>, name: u32, part: Part, step: u32, among: Among) -> bool {
        let (is_per_subgroup, step) = (step == PER_SUBGROUP, u64::from(step));
        let fits = |size: Option<u64>| match name {
            _ if is_per_subgroup => true,
            built_in::GlobalInvocationId => size.is_some_and(|size| step.is_multiple_of(size)),
            _ => size.is_some_and(|size| size <= step),
        };
        let is_row = |axis| {
            let row = self.volume(entry, axis).filter(|_| among < Among::Workgroup);
            row.is_some_and(|row| row.is_multiple_of(USUAL_SUBGROUP.into()))
        };
        match name {
            built_in::LocalInvocationIndex => fits(self.volume(entry, 3)),
            built_in::LocalInvocationId | built_in::GlobalInvocationId => {
                let mut axes = (0..3).filter(|&axis| part.first().is_none_or(|only| only == axis as usize));
                axes.all(|axis| fits(self.size(entry, axis)) || is_row(axis))
            }
            _ => false,
        }
    }

    /// Whether a fragment shader's input is the same all over a primitive.
    fn is_flat(self, Place { root, part }: Place) -> bool {
        let has = |target, member| {
            let flat = [decoration::Flat, decoration::PerPrimitiveEXT, decoration::PerVertexKHR];
            flat.into_iter().any(|it| self.facts.decoration(target, member, it).is_some())
        };
        let in_block = || {
            let ty = self.facts.data_type(root)?;
            let block = self.facts.ty(ty).innermost()?;
            let count = self.facts.members(block)?.len();
            self.spend(count)?;
            let only = part.below(usize::from(block != ty)).first();
            Some(
                (0..count)
                    .filter(|&at| only.is_none_or(|only| only == at))
                    .all(|at| has(block, Some(at as u32))),
            )
        };
        has(root, None) || in_block() == Some(true)
    }

    /// Whether the module itself promises that a result is the same throughout the group.
    pub(super) fn is_declared_uniform(self, id: u32, among: Among) -> bool {
        let scope =
            self.facts.decoration_value(id, None, decoration::UniformId).and_then(|id| self.among(id));
        scope.or(self.facts.is_decorated(id, decoration::Uniform).then_some(Among::Subgroup)) >= Some(among)
    }

    fn among(self, scope: u32) -> Option<Among> {
        Among::of_scope(self.analyses.specialized(scope)? as u32)
    }

    pub(super) fn agreement(self, it: Instruction, among: Among) -> Agreement {
        use Agreement::*;
        let within =
            |group: Option<Among>| if group.is_none_or(|group| among <= group) { Agrees } else { FollowsAll };
        let execution = || self.among(it.word(OpGroupIAdd::Execution));
        let is_zero = |word| self.facts.constant_value(it.word(word)) == Some(0);
        match it.opcode() {
            // These are ways to write an atomic load.
            op::AtomicIAdd | op::AtomicOr if is_zero(OpAtomicIAdd::Value) => FollowsAll,
            op::AtomicExchange..=op::AtomicXor | op::AtomicFlagTestAndSet => Differs,
            op::AtomicFAddEXT | op::AtomicFMinEXT | op::AtomicFMaxEXT => Differs,
            op::GroupNonUniformElect | op::GroupNonUniformInverseBallot | op::IsHelperInvocationEXT => {
                Differs
            }
            op::CooperativeMatrixGetCoordinateEXT => Differs,
            op::CompositeExtract
                if self
                    .facts
                    .ty(it.word(OpCompositeExtract::Composite))
                    .is(TypeFlags::COOPERATIVE_MATRIX) =>
            {
                Differs
            }
            op::GroupNonUniformQuadBroadcast
            | op::GroupNonUniformQuadAllKHR
            | op::GroupNonUniformQuadAnyKHR => within(Some(Among::Quad)),
            op::DPdxCoarse | op::DPdyCoarse | op::FwidthCoarse => within(Some(Among::Quad)),
            op::SubgroupBallotKHR | op::SubgroupFirstInvocationKHR | op::SubgroupReadInvocationKHR => {
                within(Some(Among::Subgroup))
            }
            op::SubgroupAllKHR | op::SubgroupAnyKHR | op::SubgroupAllEqualKHR => {
                within(Some(Among::Subgroup))
            }
            op::GroupNonUniformShuffle if among <= Among::Subgroup => {
                Follows(OpGroupNonUniformShuffle::InvocationId)
            }
            op::SubgroupShuffleINTEL if among <= Among::Subgroup => {
                Follows(OpSubgroupShuffleINTEL::InvocationId)
            }
            op::GroupAsyncCopy | op::UntypedGroupAsyncCopyKHR | op::GroupAll..=op::GroupBroadcast => {
                within(execution())
            }
            op::GroupNonUniformAll..=op::GroupNonUniformBallot => within(execution()),
            op::GroupNonUniformBallotBitCount
                if it.word(OpGroupIAdd::Operation) == group_operation::Reduce =>
            {
                FollowsAll
            }
            op::GroupIAdd..=op::GroupSMax
            | op::GroupIMulKHR..=op::GroupLogicalXorKHR
            | op::GroupIAddNonUniformAMD..=op::GroupSMaxNonUniformAMD
            | op::GroupNonUniformBallotBitCount
            | op::GroupNonUniformIAdd..=op::GroupNonUniformLogicalXor => {
                match it.word(OpGroupIAdd::Operation) {
                    group_operation::Reduce => within(execution()),
                    group_operation::ClusteredReduce => within(Some(Among::Quad)),
                    _ => Differs,
                }
            }
            op::CooperativeMatrixLengthKHR | op::CooperativeMatrixLengthNV | op::Undef | op::Variable => {
                Agrees
            }
            _ => FollowsAll,
        }
    }
}
