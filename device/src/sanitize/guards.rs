//! The guards: straight-line code that reports a bad operand, and swaps it for a harmless one.
//!
//! No guard branches, so blocks, merges and `OpPhi`s stay as they were.

use std::collections::{BTreeSet, HashMap};

use spirule_spirv::operands::*;
use spirule_spirv::{Instruction, TypeFlags, decoration, op, storage_class};

use super::builder::Builder;
use super::faults::{Fault, VALUES};
use crate::reflect::scalar;
use crate::task::Task;
use crate::values::Scalar;

pub(super) struct Guards<'f> {
    pub builder: Builder<'f>,
    /// The function that records a fault.
    pub record: u32,
    pub guarded: Vec<GuardedOperand>,
    /// The instruction being guarded.
    pub at: usize,
    /// What no guard covers, in words.
    pub unchecked: BTreeSet<String>,
    /// By set and binding, how many descriptors the job binds.
    descriptors: HashMap<(u32, u32), u32>,
    /// The base and the guarded indexes of each access chain that ends at a runtime array.
    chains: HashMap<u32, Vec<u32>>,
}

pub(super) struct GuardedOperand {
    pub instruction: usize,
    pub fault: Fault,
}

/// A scalar, with its type.
#[derive(Clone, Copy)]
pub(super) struct Lane {
    ty: u32,
    id: u32,
}

impl<'f> Guards<'f> {
    pub fn new(mut builder: Builder<'f>, task: &Task) -> Self {
        let bound = task.bindings.iter().map(|it| it.descriptor);
        let descriptors = bound.map(|it| ((it.set, it.binding), it.count)).collect();
        let (guarded, unchecked, chains) = Default::default();
        Self { record: builder.id(), builder, guarded, at: 0, unchecked, descriptors, chains }
    }

    /// Appends the guards of the instruction's indexes and arithmetic, and returns its words with the guarded operands.
    pub fn operands(&mut self, instruction: Instruction) -> Vec<u32> {
        let (opcode, mut words) = (instruction.opcode(), instruction.words().to_vec());
        match opcode {
            op::AccessChain | op::InBoundsAccessChain => self.access_chain(&mut words),
            op::VectorExtractDynamic => self.component(
                words[OpVectorExtractDynamic::Vector],
                &mut words[OpVectorExtractDynamic::Index],
                Fault::Index,
            ),
            op::VectorInsertDynamic => self.component(
                words[OpVectorInsertDynamic::Vector],
                &mut words[OpVectorInsertDynamic::Index],
                Fault::Index,
            ),
            op::UDiv | op::UMod => {
                self.division(words[OpUDiv::Operand1], &mut words[OpUDiv::Operand2], false)
            }
            op::SDiv | op::SRem | op::SMod => {
                self.division(words[OpSDiv::Operand1], &mut words[OpSDiv::Operand2], true)
            }
            op::ShiftLeftLogical | op::ShiftRightLogical | op::ShiftRightArithmetic => {
                self.shift(words[OpShiftLeftLogical::Base], &mut words[OpShiftLeftLogical::Shift])
            }
            op::ConvertFToU | op::ConvertFToS => self.conversion(
                words[ResultType],
                &mut words[OpConvertFToU::FloatValue],
                opcode == op::ConvertFToS,
            ),
            _ => None,
        };
        words
    }

    /// Records `fault` with these words whenever `bad` holds.
    pub fn report(&mut self, fault: Fault, bad: u32, values: &[u32]) {
        let mut operands = vec![self.record, bad, self.builder.u32(self.guarded.len() as u32)];
        operands.extend(values);
        operands.resize(3 + VALUES, self.builder.u32(0));
        self.guarded.push(GuardedOperand { instruction: self.at, fault });
        let void = self.builder.ty(op::TypeVoid, &[]);
        self.builder.value(op::FunctionCall, void, &operands);
    }

    pub fn words(&mut self, lane: Lane) -> [u32; 2] {
        self.builder.words(lane.ty, lane.id)
    }

    pub fn unless(&mut self, bad: u32, lane: Lane, harmless: u64) -> u32 {
        let harmless = self.builder.constant(lane.ty, harmless);
        self.builder.value(op::Select, lane.ty, &[bad, harmless, lane.id])
    }

    fn compare(&mut self, opcode: u16, lane: Lane, bits: u64) -> u32 {
        let constant = self.builder.constant(lane.ty, bits);
        self.builder.test(opcode, lane.id, constant)
    }

    /// The components of a scalar or a plain vector; nothing for a cooperative type.
    pub fn lanes(&mut self, id: u32) -> Option<Vec<Lane>> {
        let of = self.builder.facts.ty(id);
        let ty = of.component()?;
        if of.is(TypeFlags::SCALAR) {
            return Some(vec![Lane { ty, id }]);
        }
        let count = of.count().filter(|_| of.opcode() == op::TypeVector)? as u32;
        Some(
            (0..count)
                .map(|lane| Lane { ty, id: self.builder.value(op::CompositeExtract, ty, &[id, lane]) })
                .collect(),
        )
    }

    /// Replaces each component of `operand` with what `guard` makes of it.
    pub fn each_lane(
        &mut self,
        operand: &mut u32,
        mut guard: impl FnMut(&mut Self, usize, Lane) -> u32,
    ) -> Option<()> {
        let ty = self.builder.facts.type_of(*operand)?;
        let lanes = self.lanes(*operand)?.into_iter().enumerate();
        let guarded: Vec<_> = lanes.map(|(number, lane)| guard(self, number, lane)).collect();
        *operand = match guarded[..] {
            [scalar] => scalar,
            _ => self.builder.value(op::CompositeConstruct, ty, &guarded),
        };
        Some(())
    }

    /// Appends what stands for an `OpUnreachable`.
    pub fn unreachable(&mut self, return_type: u32) {
        let always = self.builder.truth(true);
        self.report(Fault::Unreachable, always, &[]);
        if self.builder.facts.ty(return_type).is(TypeFlags::VOID) {
            return self.builder.emit(op::Return, &[]);
        }
        let anything = self.builder.value(op::Undef, return_type, &[]);
        self.builder.emit(op::ReturnValue, &[anything]);
    }

    pub fn index(&mut self, index: &mut u32, length: u32, fault: fn(Scalar) -> Fault) -> Option<()> {
        let lane = Lane { ty: self.builder.facts.type_of(*index)?, id: *index };
        let wide = self.builder.facts.ty(lane.ty).width()? == 64;
        let ([low, high], zero) = (self.words(lane), self.builder.u32(0));
        // Read as unsigned, a negative index is past any length.
        let past = self.builder.test(op::UGreaterThanEqual, low, length);
        let huge = self.builder.test(op::INotEqual, high, zero);
        let bad = self.builder.test(op::LogicalOr, past, huge);
        self.report(fault(if wide { Scalar::I64 } else { Scalar::I32 }), bad, &[low, high, length]);
        *index = self.unless(bad, lane, 0);
        self.builder.inherit_non_uniform(*index, &[lane.id]);
        Some(())
    }

    /// Guards an index into a vector, a matrix or a sized array.
    fn component(&mut self, composite: u32, index: &mut u32, fault: fn(Scalar) -> Fault) -> Option<()> {
        let facts = self.builder.facts;
        let definition = facts.type_definition(composite)?;
        if facts
            .constant_value(*index)
            .zip(facts.ty(composite).count())
            .is_some_and(|(index, count)| index < count)
        {
            return None;
        }
        let length = match definition.opcode() {
            op::TypeVector | op::TypeMatrix => {
                self.builder.u32(definition.word(OpTypeVector::ComponentCount))
            }
            op::TypeArray => {
                let length = definition.word(OpTypeArray::Length);
                self.builder.words(facts.type_of(length)?, length)[0]
            }
            _ => return None,
        };
        self.index(index, length, fault)
    }

    fn access_chain(&mut self, words: &mut [u32]) -> Option<()> {
        let facts = self.builder.facts;
        let base = facts.ty(words[OpAccessChain::Base]);
        let mut ty =
            base.pointee().filter(|_| base.storage_class() != Some(storage_class::PhysicalStorageBuffer))?;
        let (result, descriptors) =
            (words[OpAccessChain::Result], self.descriptors(words[OpAccessChain::Base]));
        for at in OpAccessChain::Indexes..words.len() {
            let (path, rest) = words[OpAccessChain::Base..].split_at_mut(at - OpAccessChain::Base);
            let descriptors = descriptors.filter(|_| at == OpAccessChain::Indexes);
            let fault = if descriptors.is_some() { Fault::DescriptorIndex } else { Fault::Index };
            if !facts.ty(ty).is(TypeFlags::RUNTIME_ARRAY) {
                self.component(ty, &mut rest[0], fault);
            } else if let Some(length) =
                descriptors.map(|count| self.builder.u32(count)).or_else(|| self.runtime_length(path, result))
            {
                self.index(&mut rest[0], length, fault);
            } else {
                self.unchecked.insert("an index into a runtime array whose variable is not known".into());
            }
            ty = self.step(ty, rest[0])?;
        }
        if facts.ty(ty).is(TypeFlags::RUNTIME_ARRAY) {
            self.chains.insert(result, words[OpAccessChain::Base..].to_vec());
        }
        Some(())
    }

    /// How many descriptors are bound, if the pointer is a resource's variable or a copy of it.
    fn descriptors(&self, pointer: u32) -> Option<u32> {
        let facts = self.builder.facts;
        let variable =
            facts.base_pointer(pointer).filter(|&it| facts.data_type(it) == facts.ty(pointer).pointee())?;
        let value = |by| facts.decoration_value(variable, None, by);
        self.descriptors.get(&value(decoration::DescriptorSet).zip(value(decoration::Binding))?).copied()
    }

    /// The type that one index of a chain leads to.
    fn step(&self, ty: u32, index: u32) -> Option<u32> {
        let facts = self.builder.facts;
        match facts.members(ty) {
            Some(members) => members.get(facts.constant_value(index)? as usize).copied(),
            None => facts.ty(ty).element(),
        }
    }

    /// The length of the runtime array that a base and its indexes lead to, if it ends a structure.
    fn runtime_length(&mut self, path: &[u32], chain: u32) -> Option<u32> {
        let facts = self.builder.facts;
        let originals = [chain, path[0]];
        let path = match path {
            [array] => self.chains.get(array)?.clone(),
            _ => path.to_vec(),
        };
        let (&member, to_block) = path.split_last()?;
        let (&base, indexes) = to_block.split_first()?;
        let block = indexes.iter().try_fold(facts.ty(base).pointee()?, |ty, &index| self.step(ty, index))?;
        let member = facts.members(block).and(facts.constant_value(member))? as u32;
        let pointer = if indexes.is_empty() {
            base
        } else {
            let ty = self.builder.ty(op::TypePointer, &[facts.ty(base).storage_class()?, block]);
            let pointer = self.builder.value(op::AccessChain, ty, to_block);
            self.builder.inherit_non_uniform(pointer, &originals);
            pointer
        };
        let word = self.builder.u32_type();
        Some(self.builder.value(op::ArrayLength, word, &[pointer, member]))
    }

    fn division(&mut self, dividend: u32, divisor: &mut u32, signed: bool) -> Option<()> {
        let facts = self.builder.facts;
        if facts.signed_constant_value(*divisor).is_some_and(|divisor| divisor != 0 && divisor != -1) {
            return None;
        }
        let of = scalar(facts, dividend)?.with_sign(signed);
        let dividends = self.lanes(dividend)?;
        self.each_lane(divisor, |this, number, divisor| {
            let values = this.words(dividends[number]);
            let mut bad = this.compare(op::IEqual, divisor, 0);
            this.report(Fault::DivisionByZero(of), bad, &values);
            if signed {
                let least = this.compare(op::IEqual, dividends[number], u64::MAX << (of.width() - 1));
                let negates = this.compare(op::IEqual, divisor, u64::MAX);
                let overflows = this.builder.test(op::LogicalAnd, least, negates);
                this.report(Fault::Overflow(of), overflows, &values);
                bad = this.builder.test(op::LogicalOr, bad, overflows);
            }
            this.unless(bad, divisor, 1)
        })
    }

    fn shift(&mut self, base: u32, shift: &mut u32) -> Option<()> {
        let facts = self.builder.facts;
        let width = facts.ty(base).width()?;
        if facts.constant_value(*shift).is_some_and(|shift| shift < width.into()) {
            return None;
        }
        let of = scalar(facts, *shift)?.with_sign(false);
        self.each_lane(shift, |this, _, shift| {
            let bad = this.compare(op::UGreaterThanEqual, shift, width.into());
            let value = this.words(shift);
            this.report(Fault::Shift(of, width), bad, &value);
            this.unless(bad, shift, 0)
        })
    }

    fn conversion(&mut self, result: u32, float: &mut u32, signed: bool) -> Option<()> {
        let facts = self.builder.facts;
        let to = scalar(facts, result)?.with_sign(signed);
        let from = scalar(facts, *float).filter(|from| from.is_float())?;
        // A half cannot hold the bounds, so it is compared as a float.
        let wide = if from == Scalar::F16 { Scalar::F32 } else { from };
        let end = 2f64.powi((to.width() - u32::from(signed)) as i32);
        let least = if signed { -end } else { 0.0 };
        self.each_lane(float, |this, _, original| {
            let ty = this.builder.ty(op::TypeFloat, &[wide.width()]);
            let id =
                if wide == from { original.id } else { this.builder.value(op::FConvert, ty, &[original.id]) };
            let lane = Lane { ty, id };
            // Both, because `least - 1` may round to `least`. The unordered forms catch NaN.
            let below = this.compare(op::FUnordLessThan, lane, wide.float_bits(least));
            let well_below = this.compare(op::FUnordLessThanEqual, lane, wide.float_bits(least - 1.0));
            let too_small = this.builder.test(op::LogicalAnd, below, well_below);
            let too_large = this.compare(op::FUnordGreaterThanEqual, lane, wide.float_bits(end));
            let bad = this.builder.test(op::LogicalOr, too_small, too_large);
            let value = this.words(lane);
            this.report(Fault::Conversion(wide, to), bad, &value);
            this.unless(bad, original, 0)
        })
    }
}
