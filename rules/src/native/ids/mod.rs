//! Ids: each is defined once, before its uses, in a place that dominates them, and as the right sort of thing.

mod scope;

use spirule_engine::{Context, Findings, Native};
use spirule_spirv::facts::Facts;
use spirule_spirv::grammar::Section;
use spirule_spirv::operands::*;
use spirule_spirv::{IdKind, Instruction, Operand, Traits, op};

use self::scope::Scope;
use super::{block_name, clause};

/// The operands that name a type. Others whose names end alike, such as `CacheType`, are values.
const TYPE_OPERANDS: [&str; 8] =
    ["Type", "AsmType", "BaseType", "DataType", "ElementType", "ImageType", "MessageType", "PayloadType"];

pub(super) fn check(context: &Context, findings: &mut Findings) {
    let (module, facts) = (context.module, context.facts);
    let (mut ids, mut scope) = (Ids { context, facts, findings, forward_pointers: None }, Scope::new(facts));
    let mut next = 0;
    while let Some(user) = scope.next_doubtful(module, next) {
        next = user.index() + 1;
        for (word, id) in user.used_ids_with_offsets() {
            if !scope.is_plain_use(user, word, id) {
                ids.check_use(user, word, id);
            }
        }
        if let Some(id) = user.result().filter(|&id| !scope.pass(user, id)) {
            ids.report_result(user, id);
        }
        if user.opcode() == op::ExtInstWithForwardRefsKHR
            && user.used_ids().all(|id| module.definition_index(id).is_some_and(|at| at < user.index()))
        {
            ids.findings.report(clause::has_forward_reference, user, || {
                "no operand is a forward reference; OpExtInst would do".into()
            });
        }
    }
}

struct Ids<'a, 'f> {
    context: &'a Context<'a>,
    facts: &'a Facts<'a>,
    findings: &'a mut Findings<'f>,
    /// The pointer type and the index of each `OpTypeForwardPointer`, sorted.
    forward_pointers: Option<Vec<(u32, usize)>>,
}

impl Ids<'_, '_> {
    #[cold]
    fn report_result(&mut self, instruction: Instruction, id: u32) {
        let (context, bound) = (self.context, self.context.module.bound());
        match context.module.definition(id).filter(|first| first.index() != instruction.index()) {
            Some(first) => self
                .findings
                .report(clause::id_defined_once, instruction, || {
                    format!("{} is defined a second time", context.name(id))
                })
                .note(first, "first defined here"),
            None if id == 0 => {
                self.findings.report(clause::id_in_bound, instruction, || "the result id is 0".into())
            }
            None => self.findings.report(clause::id_in_bound, instruction, || {
                format!("the result id {id} is not below the header's bound, {bound}")
            }),
        };
    }

    #[inline(never)]
    fn check_use(&mut self, user: Instruction, word: usize, id: u32) {
        let context = self.context;
        let Some(definition) = self.facts.definition(id) else {
            let message = || format!("{} is never defined", context.name(id));
            self.findings.report(clause::id_defined, user, message).word(word);
            return;
        };
        let kind = self.facts.result_of(definition.index()).kind();
        let fault =
            if definition.index() >= user.index() && !self.may_come_later(user, word, definition, kind) {
                Some((clause::defined_before_use, "is used before it is defined".into()))
            } else if let Some((name, says)) = self.misuse(user, word, definition, kind) {
                self.findings.poison(user);
                Some((name, says.into()))
            } else {
                self.out_of_reach(user, word, definition, kind)
            };
        if let Some((name, says)) = fault {
            let message = || format!("{} {says}", context.name(id));
            self.findings.report(name, user, message).word(word).note(definition, "defined here");
        }
    }

    /// The clause and the words for a definition in another function, or in a block that does not dominate its use.
    fn out_of_reach(
        &self,
        user: Instruction,
        word: usize,
        definition: Instruction,
        kind: IdKind,
    ) -> Option<(Native, String)> {
        let facts = self.facts;
        let is_foreign = facts.function_of(definition.index())? != facts.function_of(user.index())?;
        match kind {
            IdKind::Function => return None,
            IdKind::Label if is_foreign && names_labels(user) => {
                return Some((clause::branch_in_function, "is a label of another function".into()));
            }
            _ if is_foreign => {
                return Some((clause::used_in_own_function, "belongs to another function".into()));
            }
            IdKind::Label => return None,
            _ => {}
        }
        let (above, block) = (facts.block_of(definition.index())?, facts.block_of(user.index())?);
        let (name, below) = match user.opcode() {
            // An OpPhi uses each value at the end of its parent.
            op::Phi => (clause::phi_value_dominates, facts.block_with_label(user.word(word + 1))?),
            _ => (clause::definition_dominates, block),
        };
        let dominators = &facts.control_flow().dominators;
        if dominators.dominates(above, below)
            || !dominators.is_reachable(below)
            || !dominators.is_reachable(block)
        {
            return None;
        }
        let [above, below] = [above, below].map(|block| block_name(self.context, block));
        Some((name, format!("is defined in block {above}, which does not dominate block {below}")))
    }

    fn may_come_later(
        &mut self,
        user: Instruction,
        word: usize,
        definition: Instruction,
        kind: IdKind,
    ) -> bool {
        match user.opcode() {
            _ if word == ResultType && user.has_result_type() => false,
            op::GroupDecorate | op::GroupMemberDecorate => word >= OpGroupDecorate::Targets,
            op::BranchConditional => word != OpBranchConditional::Condition,
            op::Switch => word != OpSwitch::Selector,
            op::Branch
            | op::LoopMerge
            | op::SelectionMerge
            | op::Phi
            | op::TypeForwardPointer
            | op::ExtInstWithForwardRefsKHR => true,
            op::ConditionalCapabilityINTEL | op::ConditionalExtensionINTEL => true,
            op::GraphEntryPointARM => word == OpGraphEntryPointARM::Graph,
            op::ExtInst => {
                let instruction =
                    user.debug_info().filter(|_| !user.is_non_semantic()).map(|spec| spec.name());
                let operand = user.operand_at_word(word).map(|operand| operand.spec().name());
                matches!(
                    instruction.zip(operand),
                    Some(("DebugFunction", "Function") | ("DebugTypeComposite", "Members"))
                )
            }
            _ if annotates(user) => true,
            _ if self.facts.result_of(user.index()).kind() == IdKind::Type => {
                self.is_declared_forward(definition, user)
            }
            _ => kind == IdKind::Function,
        }
    }

    fn is_declared_forward(&mut self, pointer: Instruction, user: Instruction) -> bool {
        let all = self.forward_pointers.get_or_insert_with(|| {
            let all = self.context.module.instructions_with(op::TypeForwardPointer);
            let mut all: Vec<_> =
                all.map(|it| (it.word(OpTypeForwardPointer::PointerType), it.index())).collect();
            all.sort_unstable();
            all
        });
        let id = pointer.result().unwrap_or_default();
        all.get(all.partition_point(|&(other, _)| other < id))
            .is_some_and(|&(other, at)| other == id && at < user.index())
    }

    /// The clause and the words for an operand that is the wrong sort of thing for any instruction's entry to speak of.
    #[inline]
    fn misuse(
        &self,
        user: Instruction,
        word: usize,
        definition: Instruction,
        kind: IdKind,
    ) -> Option<(Native, &'static str)> {
        if word == ResultType && user.has_result_type() {
            return (kind != IdKind::Type).then_some((clause::result_type_is_type, "is not a type"));
        }
        let is_descriptive = || annotates(user) || user.is_non_semantic() || user.debug_info().is_some();
        let (is_wrong, name, says) = match kind {
            IdKind::Label if names_labels(user) => return None,
            IdKind::Type => {
                (!self.takes_type(user, word), clause::operand_is_value, "is a type, where a value is needed")
            }
            IdKind::Function => (
                !takes_function(user, word),
                clause::operand_is_value,
                "is a function, where a value is needed",
            ),
            IdKind::Label | IdKind::Other => (
                !takes_typeless(user, word, definition),
                clause::operand_is_value,
                "has no type, so it is not a value",
            ),
            _ if definition.is_extended() && !user.is_non_semantic() && definition.is_non_semantic() => {
                // Annotations come before their targets, and may name any result.
                let is_wrong = user.index() > definition.index();
                return is_wrong.then_some((
                    clause::non_semantic_operand,
                    "is non-semantic, so only non-semantic instructions may use it",
                ));
            }
            _ => return None,
        };
        (is_wrong && !is_descriptive()).then_some((name, says))
    }

    fn takes_type(&self, user: Instruction, word: usize) -> bool {
        let is_named_type = |operand: Operand| TYPE_OPERANDS.contains(&operand.spec().name());
        self.facts.result_of(user.index()).kind() == IdKind::Type
            || match user.opcode() {
                op::Function
                | op::TypeForwardPointer
                | op::TypeStructContinuedINTEL
                | op::SizeOf
                | op::UntypedArrayLengthKHR
                | op::Line
                | op::Source => true,
                op::SpecConstantOp
                    if word == OpSpecConstantOp::Opcode + 1
                        && matches!(
                            user.word(OpSpecConstantOp::Opcode) as u16,
                            op::CooperativeMatrixLengthKHR | op::CooperativeMatrixLengthNV
                        ) =>
                {
                    true
                }
                _ => user.operand_at_word(word).is_some_and(is_named_type),
            }
    }
}

/// Those that do have their own rules about which.
fn takes_typeless(user: Instruction, word: usize, definition: Instruction) -> bool {
    names_labels(user)
        || user.is_extended() && word == OpExtInst::Set
        || matches!(user.opcode(), op::Line | op::Source | op::Function | op::AsmINTEL)
        || matches!(
            definition.opcode(),
            op::AliasDomainDeclINTEL
                ..=op::AliasScopeListDeclINTEL | op::ConstantStringAMDX | op::SpecConstantStringAMDX
        )
}

/// Whether it says something about its operands, rather than computing with them.
fn annotates(user: Instruction) -> bool {
    user.is(Traits::DECORATION | Traits::MEMBER_DECORATION)
        || matches!(user.opcode(), op::GroupDecorate | op::GroupMemberDecorate)
        || matches!(user.spec().section(), Some(Section::Names | Section::EntryPoints | Section::Modes))
}

fn names_labels(user: Instruction) -> bool {
    matches!(user.opcode(), op::Phi..=op::Switch)
}

fn takes_function(user: Instruction, word: usize) -> bool {
    if user.opcode() == op::FunctionCall {
        return word == OpFunctionCall::Function;
    }
    let name = user.operand_at_word(word).map_or("", |operand| operand.spec().name());
    name == "Invoke" || name.ends_with("Func") || name.ends_with("Function")
}
