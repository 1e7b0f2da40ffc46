//! Follows logical pointers through copies, selections, memory and calls.

use spirule_spirv::facts::Facts;
use spirule_spirv::operands::*;
use spirule_spirv::{Graph, Instruction, Traits, TypeFlags, op, storage_class};

/// What is known of the pointer that an instruction makes. It only ever grows, so the flow settles in linear time.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Pointer {
    pub is_variable: bool,
    pub is_in_matrix: bool,
    pub origin: Origin,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Origin {
    #[default]
    None,
    Variable(u32),
    Several,
}

impl Pointer {
    fn joined(self, other: Self) -> Self {
        let origin = match (self.origin, other.origin) {
            (Origin::None, origin) | (origin, Origin::None) => origin,
            (a, b) if a == b => a,
            _ => Origin::Several,
        };
        Self {
            is_variable: self.is_variable | other.is_variable,
            is_in_matrix: self.is_in_matrix | other.is_in_matrix,
            origin,
        }
    }
}

/// What is known of each instruction's result.
///
/// The places that a pointer flows between are the instructions, where an `OpFunction` stands for what it returns, and
/// after them the same again for what each variable holds.
pub(super) fn pointers(facts: &Facts) -> Vec<Pointer> {
    let (module, count) = (facts.module(), facts.module().instruction_count());
    let mut pointers: Vec<_> = module.instructions().map(|it| made_by(facts, it)).collect();
    pointers.resize(2 * count, Pointer::default());
    let graph = Graph::new(2 * count, &edges(facts));
    let mut changed: Vec<u32> =
        (0..count as u32).filter(|&at| pointers[at as usize] != Pointer::default()).collect();
    while let Some(from) = changed.pop() {
        for &to in graph.edges(from) {
            let joined = pointers[to as usize].joined(pointers[from as usize]);
            if std::mem::replace(&mut pointers[to as usize], joined) != joined {
                changed.push(to);
            }
        }
    }
    pointers
}

fn is_logical_pointer(facts: &Facts, id: u32) -> bool {
    facts.ty(id).storage_class().is_some_and(|class| class != storage_class::PhysicalStorageBuffer)
}

/// What the instruction alone says of its result.
fn made_by(facts: &Facts, instruction: Instruction) -> Pointer {
    let (id, opcode) = (instruction.result_id(), instruction.opcode());
    if !instruction.has_result_type() || !is_logical_pointer(facts, id) {
        return Pointer::default();
    }
    let is_chosen = matches!(opcode, op::Select | op::Phi | op::FunctionCall | op::Load | op::ConstantNull);
    Pointer {
        is_variable: is_chosen || matches!(opcode, op::PtrAccessChain | op::UntypedPtrAccessChainKHR),
        is_in_matrix: indexes_a_matrix(facts, instruction) == Some(true),
        origin: if instruction.is(Traits::VARIABLE) { Origin::Variable(id) } else { Origin::None },
    }
}

fn edges(facts: &Facts) -> Vec<(u32, u32)> {
    let (module, count, mut edges) = (facts.module(), facts.module().instruction_count(), Vec::new());
    let place = |id| module.definition_index(id);
    let contents = |id| place(facts.base_pointer(id)?).map(|at| count + at);
    let source = |id| place(id).filter(|_| is_logical_pointer(facts, id));
    let mut link = |from: Option<usize>, to: Option<usize>| {
        edges.extend(from.zip(to).map(|(a, b)| (a as u32, b as u32)))
    };
    for it in module.instructions() {
        let (here, word) = (Some(it.index()), |at| it.word(at));
        let result = || here.filter(|_| is_logical_pointer(facts, word(ResultType)));
        match it.opcode() {
            op::Store => link(source(word(OpStore::Object)), contents(word(OpStore::Pointer))),
            op::Load => link(contents(word(OpLoad::Pointer)), result()),
            op::Variable if it.words().len() > OpVariable::Initializer => {
                link(source(word(OpVariable::Initializer)), contents(it.result_id()));
            }
            op::ReturnValue => {
                let function = facts.function_of(it.index()).map(|at| facts.functions()[at as usize].id);
                link(source(word(OpReturnValue::Value)), function.and_then(place));
            }
            op::FunctionCall => {
                let callee = place(word(OpFunctionCall::Function));
                link(callee, result());
                let after = callee.into_iter().flat_map(|callee| callee + 1..count);
                let parameters =
                    after.take_while(|&at| module.instruction(at).opcode() == op::FunctionParameter);
                let arguments = it.words_from(OpFunctionCall::Arguments).iter();
                arguments.zip(parameters).for_each(|(&id, parameter)| link(source(id), Some(parameter)));
            }
            op::Select | op::Phi | op::CopyObject => {
                it.words_after_result().iter().for_each(|&id| link(source(id), here));
            }
            _ => link(base(it).and_then(|(base, _)| source(word(base))), here),
        }
    }
    edges
}

/// Where an access chain has its base, and where its indexes start.
fn base(instruction: Instruction) -> Option<(usize, usize)> {
    match instruction.opcode() {
        op::AccessChain | op::InBoundsAccessChain => Some((OpAccessChain::Base, OpAccessChain::Indexes)),
        op::PtrAccessChain | op::InBoundsPtrAccessChain => {
            Some((OpPtrAccessChain::Base, OpPtrAccessChain::Indexes))
        }
        op::UntypedAccessChainKHR | op::UntypedInBoundsAccessChainKHR => {
            Some((OpUntypedAccessChainKHR::Base, OpUntypedAccessChainKHR::Indexes))
        }
        op::UntypedPtrAccessChainKHR | op::UntypedInBoundsPtrAccessChainKHR => {
            Some((OpUntypedPtrAccessChainKHR::Base, OpUntypedPtrAccessChainKHR::Indexes))
        }
        _ => None,
    }
}

fn indexes_a_matrix(facts: &Facts, chain: Instruction) -> Option<bool> {
    let (base, first) = base(chain)?;
    let mut at = if !chain.is(Traits::UNTYPED) {
        facts.ty(chain.word(base)).pointee()?
    } else {
        chain.word(OpUntypedAccessChainKHR::BaseType)
    };
    for &index in chain.words_from(first) {
        if facts.ty(at).is(TypeFlags::MATRIX) {
            return Some(true);
        }
        at = match facts.members(at) {
            Some(members) => *members.get(facts.constant_value(index)? as usize)?,
            None => facts.ty(at).element()?,
        };
    }
    Some(false)
}
