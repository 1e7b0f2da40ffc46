//! Adds ids, types, constants and code to a module.

use std::collections::{BTreeSet, HashMap};

use spirule_spirv::facts::EntryPoint;
use spirule_spirv::operands::*;
use spirule_spirv::{Facts, Instruction, TypeFlags, Version, decoration, op, storage_class};

pub(super) struct Builder<'f> {
    pub facts: &'f Facts<'f>,
    /// The only one that is kept.
    pub entry: EntryPoint,
    bound: u32,
    capabilities: BTreeSet<u32>,
    extensions: Vec<u32>,
    /// The new variables that the entry point lists.
    interface: Vec<u32>,
    pub annotations: Vec<u32>,
    globals: Vec<u32>,
    pub code: Vec<u32>,
    /// The new variable of each built-in.
    pub built_ins: HashMap<u32, u32>,
    /// By opcode and operands: a module may declare most types only once.
    declared: HashMap<(u16, Vec<u32>), u32>,
}

pub(super) fn write(words: &mut Vec<u32>, opcode: u16, operands: &[u32]) {
    words.push((operands.len() as u32 + 1) << 16 | u32::from(opcode));
    words.extend(operands);
}

impl<'f> Builder<'f> {
    pub fn new(facts: &'f Facts<'f>, entry: EntryPoint) -> Self {
        let unique =
            [op::TypeVoid, op::TypeBool, op::TypeInt, op::TypeFloat, op::TypeVector, op::TypeFunction];
        let declared = (facts.module().instructions())
            .filter(|instruction| unique.contains(&instruction.opcode()))
            .map(|ty| ((ty.opcode(), ty.words_after_result().to_vec()), ty.result_id()))
            .collect();
        let (capabilities, extensions, interface, annotations, globals, code, built_ins) = Default::default();
        let bound = facts.module().bound();
        Self {
            facts,
            entry,
            bound,
            capabilities,
            extensions,
            interface,
            annotations,
            globals,
            code,
            built_ins,
            declared,
        }
    }

    /// The whole module: the original's instructions before `first_function`, with the additions, and then the code.
    pub fn finish(self, first_function: usize) -> Vec<u32> {
        let module = self.facts.module();
        let mut words = module.words()[..5].to_vec();
        words[3] = self.bound;
        self.capabilities.iter().for_each(|&capability| write(&mut words, op::Capability, &[capability]));
        let head = || module.instructions_in(0..first_function);
        let last_capability = head().rposition(|it| it.opcode() == op::Capability);
        let preamble = head().rposition(precedes_types);
        for instruction in head() {
            // Other entry points go, since the new functions read the built-ins of this one's stage.
            match instruction.opcode() {
                op::EntryPoint if instruction.index() == self.entry.instruction as usize => {
                    write(
                        &mut words,
                        op::EntryPoint,
                        &[instruction.words_after_result(), &self.interface].concat(),
                    );
                }
                op::EntryPoint => {}
                op::ExecutionMode | op::ExecutionModeId
                    if instruction.word(OpExecutionMode::EntryPoint) != self.entry.function => {}
                _ => words.extend(instruction.words()),
            }
            if Some(instruction.index()) == last_capability {
                words.extend(&self.extensions);
            } else if Some(instruction.index()) == preamble {
                words.extend(&self.annotations);
            }
        }
        words.extend(self.globals.iter().chain(&self.code));
        words
    }

    pub fn require(&mut self, capability: u32) {
        if !self.facts.has_capability(capability) {
            self.capabilities.insert(capability);
        }
    }

    pub fn extend(&mut self, extension: &str) {
        if !self.facts.has_extension(extension) {
            let padded = [extension.as_bytes(), &[0; 4]].concat();
            let words: Vec<_> = padded.as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes)).collect();
            write(&mut self.extensions, op::Extension, &words);
        }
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

    /// Of `count` words.
    pub fn vector_type(&mut self, count: u32) -> u32 {
        let word = self.u32_type();
        self.ty(op::TypeVector, &[word, count])
    }

    pub fn variable(&mut self, class: u32, holds: u32, initializer: Option<u32>) -> u32 {
        let pointer = self.ty(op::TypePointer, &[class, holds]);
        let id = self.id();
        write(&mut self.globals, op::Variable, &[&[pointer, id, class], initializer.as_slice()].concat());
        if class == storage_class::Input || self.facts.module().version() >= Version::new(1, 4) {
            self.interface.push(id);
        }
        id
    }

    /// A variable of each invocation's own, which starts as 0.
    pub fn private_word(&mut self) -> u32 {
        let (word, zero) = (self.u32_type(), self.u32(0));
        self.variable(storage_class::Private, word, Some(zero))
    }

    pub fn truth(&mut self, value: bool) -> u32 {
        let bool_type = self.ty(op::TypeBool, &[]);
        self.declare(if value { op::ConstantTrue } else { op::ConstantFalse }, 1, &[bool_type])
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

    /// A driver takes one descriptor for all invocations, unless the new `id` is marked as the `originals` are.
    pub fn inherit_non_uniform(&mut self, id: u32, originals: &[u32]) {
        if originals.iter().any(|&original| self.facts.is_decorated(original, decoration::NonUniform)) {
            self.decorate(&[id, decoration::NonUniform]);
        }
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

    /// Appends an instruction whose result is a 32-bit unsigned integer.
    pub fn word(&mut self, opcode: u16, operands: &[u32]) -> u32 {
        let word = self.u32_type();
        self.value(opcode, word, operands)
    }

    /// The same, with a number as its second operand.
    pub fn with(&mut self, opcode: u16, left: u32, number: u32) -> u32 {
        let right = self.u32(number);
        self.word(opcode, &[left, right])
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

    /// Starts a function and its first block, and returns its parameters.
    pub fn function<const N: usize>(&mut self, id: u32, returns: u32, types: [u32; N]) -> [u32; N] {
        let signature = self.ty(op::TypeFunction, &[&[returns], &types[..]].concat());
        self.emit(op::Function, &[returns, id, 0, signature]);
        let parameters = types.map(|ty| self.value(op::FunctionParameter, ty, &[]));
        let start = self.id();
        self.emit(op::Label, &[start]);
        parameters
    }

    pub fn end_function(&mut self, value: Option<u32>) {
        self.emit(if value.is_some() { op::ReturnValue } else { op::Return }, value.as_slice());
        self.emit(op::FunctionEnd, &[]);
    }

    fn enter(&mut self, label: u32) {
        self.emit(op::Branch, &[label]);
        self.emit(op::Label, &[label]);
    }

    /// Appends a selection. Only for new functions, whose blocks nothing else names.
    pub fn when(&mut self, condition: u32, body: impl FnOnce(&mut Self)) {
        let [then, merge] = [(); 2].map(|()| self.id());
        self.emit(op::SelectionMerge, &[merge, 0]);
        self.emit(op::BranchConditional, &[condition, then, merge]);
        self.emit(op::Label, &[then]);
        body(self);
        self.enter(merge);
    }

    /// Appends a loop from 0 up to `count`, which carries two words from turn to turn. Also only for new functions.
    pub fn fold(
        &mut self,
        count: u32,
        [first, second]: [u32; 2],
        body: impl FnOnce(&mut Self, u32, [u32; 2]) -> [u32; 2],
    ) -> [u32; 2] {
        let [before, header, inside, next, merge, carried @ ..] = [(); 8].map(|()| self.id());
        let (word, initial) = (self.u32_type(), [self.u32(0), first, second]);
        self.enter(before);
        self.enter(header);
        let [turn, state @ ..] =
            [0, 1, 2].map(|at| self.word(op::Phi, &[initial[at], before, carried[at], next]));
        let goes_on = self.test(op::ULessThan, turn, count);
        self.emit(op::LoopMerge, &[merge, next, 0]);
        self.emit(op::BranchConditional, &[goes_on, inside, merge]);
        self.emit(op::Label, &[inside]);
        let [first, second] = body(self, turn, state);
        self.enter(next);
        for (id, value) in carried.into_iter().zip([self.with(op::IAdd, turn, 1), first, second]) {
            self.emit(op::CopyObject, &[word, id, value]);
        }
        self.emit(op::Branch, &[header]);
        self.emit(op::Label, &[merge]);
        state
    }
}

/// Whether the instruction belongs to a section from the entry points to the annotations.
fn precedes_types(instruction: Instruction) -> bool {
    let section = matches!(instruction.spec().class(), "Mode-Setting" | "Debug" | "Annotation");
    section && !matches!(instruction.opcode(), op::Line | op::NoLine)
}
