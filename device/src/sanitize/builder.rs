//! Adds ids, types, constants and code to a module.

use std::collections::HashMap;

use spirule_spirv::{Facts, TypeFlags, op};

pub(super) struct Builder<'f> {
    pub facts: &'f Facts<'f>,
    pub bound: u32,
    pub annotations: Vec<u32>,
    pub globals: Vec<u32>,
    pub code: Vec<u32>,
    /// By opcode and operands: a module may declare most types only once.
    declared: HashMap<(u16, Vec<u32>), u32>,
}

pub(super) fn write(words: &mut Vec<u32>, opcode: u16, operands: &[u32]) {
    words.push((operands.len() as u32 + 1) << 16 | u32::from(opcode));
    words.extend(operands);
}

impl<'f> Builder<'f> {
    pub fn new(facts: &'f Facts<'f>) -> Self {
        let unique =
            [op::TypeVoid, op::TypeBool, op::TypeInt, op::TypeFloat, op::TypeVector, op::TypeFunction];
        let declared = (facts.module().instructions())
            .filter(|instruction| unique.contains(&instruction.opcode()))
            .map(|ty| ((ty.opcode(), ty.words_after_result().to_vec()), ty.result_id()))
            .collect();
        let (annotations, globals, code) = Default::default();
        Self { facts, bound: facts.module().bound(), annotations, globals, code, declared }
    }

    pub fn id(&mut self) -> u32 {
        self.bound += 1;
        self.bound - 1
    }

    /// Declares a global once. Its result id follows the first `typed` operands.
    fn declare(&mut self, opcode: u16, typed: usize, operands: &[u32]) -> u32 {
        let key = (opcode, operands.to_vec());
        if let Some(&id) = self.declared.get(&key) {
            return id;
        }
        let id = self.id();
        write(&mut self.globals, opcode, &[&operands[..typed], &[id], &operands[typed..]].concat());
        self.declared.insert(key, id);
        id
    }

    pub fn ty(&mut self, opcode: u16, operands: &[u32]) -> u32 {
        self.declare(opcode, 0, operands)
    }

    pub fn u32_type(&mut self) -> u32 {
        self.ty(op::TypeInt, &[32, 0])
    }

    pub fn variable(&mut self, class: u32, holds: u32) -> u32 {
        let pointer = self.ty(op::TypePointer, &[class, holds]);
        let id = self.id();
        write(&mut self.globals, op::Variable, &[pointer, id, class]);
        id
    }

    /// A constant of one of the module's number types, or of a 32-bit one. `bits` is sign-extended.
    pub fn constant(&mut self, ty: u32, bits: u64) -> u32 {
        let (low, high) = (bits as u32, (bits >> 32) as u32);
        match self.facts.ty(ty).width().unwrap_or(32) {
            64 => self.declare(op::Constant, 1, &[ty, low, high]),
            _ if self.facts.ty(ty).is(TypeFlags::SIGNED) => self.declare(op::Constant, 1, &[ty, low]),
            width => self.declare(op::Constant, 1, &[ty, low & u32::MAX >> (32 - width)]),
        }
    }

    pub fn u32(&mut self, value: u32) -> u32 {
        let ty = self.u32_type();
        self.constant(ty, value.into())
    }

    pub fn decorate(&mut self, operands: &[u32]) {
        write(&mut self.annotations, op::Decorate, operands);
    }

    /// Appends an instruction that has no result.
    pub fn emit(&mut self, opcode: u16, operands: &[u32]) {
        write(&mut self.code, opcode, operands);
    }

    /// Appends an instruction, and returns its result.
    pub fn value(&mut self, opcode: u16, ty: u32, operands: &[u32]) -> u32 {
        let id = self.id();
        self.emit(opcode, &[&[ty, id], operands].concat());
        id
    }

    /// Appends an instruction whose result is a Boolean.
    pub fn test(&mut self, opcode: u16, left: u32, right: u32) -> u32 {
        let bool_type = self.ty(op::TypeBool, &[]);
        self.value(opcode, bool_type, &[left, right])
    }

    /// The low and the high word of a scalar of 32 or 64 bits, or of a narrower integer, sign-extended.
    pub fn words(&mut self, ty: u32, scalar: u32) -> [u32; 2] {
        let word = self.u32_type();
        let low = match self.facts.ty(ty).width().unwrap_or(32) {
            64 => {
                let pair = self.ty(op::TypeVector, &[word, 2]);
                let pair = self.value(op::Bitcast, pair, &[scalar]);
                return [0, 1].map(|half| self.value(op::CompositeExtract, word, &[pair, half]));
            }
            32 if ty == word => scalar,
            32 => self.value(op::Bitcast, word, &[scalar]),
            _ => self.value(op::SConvert, word, &[scalar]),
        };
        [low, self.u32(0)]
    }
}
