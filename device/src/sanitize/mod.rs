//! Instruments an entry point, so that a run reports the run-time rules that it breaks.
//!
//! Each guarded operand has a record in one extra buffer: how often it failed, and the
//! invocation and values of the first failure.

mod builder;
mod guards;
mod invocation;

use std::collections::BTreeSet;

use spirule_spirv::facts::EntryPoint;
use spirule_spirv::operands::*;
use spirule_spirv::{
    Facts, Instruction, TypeFlags, Version, decoration, memory_model, op, scope, storage_class,
};

use self::builder::{Builder, write};
use self::guards::Guards;
use crate::reflect::Reflection;
use crate::values::Scalar;

/// A count, three words of invocation, and two values of two words each.
const RECORD_WORDS: u32 = 8;

pub(crate) struct Instrumented {
    pub module: Vec<u32>,
    /// The execution model, which says what names an invocation.
    model: u32,
    guarded: Vec<GuardedOperand>,
}

struct GuardedOperand {
    instruction: usize,
    fault: Fault,
}

/// What can go wrong with an operand, with the types that its values are shown as.
#[derive(Clone, Copy)]
enum Fault {
    Index(Scalar),
    DivisionByZero(Scalar),
    Overflow(Scalar),
    /// With the width of Base.
    Shift(Scalar, u32),
    /// From a float to an integer.
    Conversion(Scalar, Scalar),
    Unreachable,
}

/// A run-time rule that an instruction of the original module broke.
pub(crate) struct Finding {
    pub rule: &'static str,
    pub instruction: usize,
    pub message: String,
}

impl Fault {
    fn rule(self, opcode: u16) -> &'static str {
        match (opcode, self) {
            (op::VectorExtractDynamic, _) => "SPIRV-OpVectorExtractDynamic-06",
            (op::VectorInsertDynamic, _) => "SPIRV-OpVectorInsertDynamic-08",
            (_, Self::Index(_)) => "SPIRV-OpAccessChain-16",
            (op::UDiv, _) => "SPIRV-OpUDiv-05",
            (op::UMod, _) => "SPIRV-OpUMod-05",
            (op::SDiv, Self::DivisionByZero(_)) => "SPIRV-OpSDiv-07",
            (op::SRem, Self::DivisionByZero(_)) => "SPIRV-OpSRem-07",
            (_, Self::DivisionByZero(_)) => "SPIRV-OpSMod-07",
            (op::SDiv, _) => "SPIRV-OpSDiv-08",
            (op::SRem, _) => "SPIRV-OpSRem-08",
            (_, Self::Overflow(_)) => "SPIRV-OpSMod-08",
            (op::ShiftRightLogical, _) => "SPIRV-OpShiftRightLogical-08",
            (op::ShiftRightArithmetic, _) => "SPIRV-OpShiftRightArithmetic-08",
            (_, Self::Shift(..)) => "SPIRV-OpShiftLeftLogical-10",
            (op::ConvertFToU, _) => "SPIRV-OpConvertFToU-05",
            (_, Self::Conversion(..)) => "SPIRV-OpConvertFToS-05",
            (_, Self::Unreachable) => "SPIRV-OpUnreachable-02",
        }
    }

    fn describe(self, first: u64, second: u64) -> String {
        let show = |of: Scalar| of.to_json(first).to_string().replace('"', "");
        match self {
            Self::Index(of) => format!("index {} is out of bounds for a length of {second}", show(of)),
            Self::DivisionByZero(of) => format!("{} is divided by 0", show(of)),
            Self::Overflow(of) => format!("{} divided by -1 overflows {} bits", show(of), of.width()),
            Self::Shift(of, width) => format!("a {width}-bit value is shifted by {}", show(of)),
            Self::Conversion(from, to) => format!("{} does not fit in {to}", show(from)),
            Self::Unreachable => "OpUnreachable is executed".into(),
        }
    }
}

impl Instrumented {
    /// The records go to this `binding` of descriptor set 0.
    pub fn new(facts: &Facts, reflection: &Reflection, binding: u32) -> Self {
        let (module, entry) = (facts.module(), reflection.entry);
        let mut builder = Builder::new(facts);
        let record = builder.id();
        let mut guards = Guards { builder, record, guarded: Vec::new(), at: 0 };
        let first_function = facts.functions().first().map_or(0, |function| function.instructions.start);
        for instruction in module.instructions().skip(first_function) {
            match facts
                .function_of(instruction.index())
                .filter(|function| reflection.functions.contains(function))
            {
                Some(function) => {
                    let header = module.instruction(facts.functions()[function as usize].instructions.start);
                    guards.copy(instruction, header.word(OpFunction::ResultType));
                }
                None => guards.builder.code.extend(instruction.words()),
            }
        }
        let Guards { mut builder, guarded, .. } = guards;
        let interface = add_record_function(&mut builder, record, binding, entry);

        let mut words = module.words()[..5].to_vec();
        words[3] = builder.bound;
        let preamble = module.instructions_in(0..first_function).rposition(precedes_types);
        for instruction in module.instructions_in(0..first_function) {
            // Other entry points go, since the record function reads the built-ins of this one's stage.
            match instruction.opcode() {
                op::EntryPoint if instruction.index() == entry.instruction as usize => {
                    write(
                        &mut words,
                        op::EntryPoint,
                        &[instruction.words_after_result(), &interface].concat(),
                    );
                }
                op::EntryPoint => {}
                op::ExecutionMode | op::ExecutionModeId
                    if instruction.word(OpExecutionMode::EntryPoint) != entry.function => {}
                _ => words.extend(instruction.words()),
            }
            if Some(instruction.index()) == preamble {
                words.extend(&builder.annotations);
            }
        }
        words.extend(builder.globals.iter().chain(&builder.code));
        Self { module: words, model: entry.model, guarded }
    }

    pub fn has_guards(&self) -> bool {
        !self.guarded.is_empty()
    }

    pub fn record_bytes(&self) -> usize {
        self.guarded.len().max(1) * RECORD_WORDS as usize * 4
    }

    /// What the records of a run say: once for each rule at each instruction.
    pub fn findings(&self, original: &spirule_spirv::Module, records: &[u8]) -> Vec<Finding> {
        let words: Vec<_> = Scalar::U32.read(records).collect();
        let (records, _) = words.as_chunks::<{ RECORD_WORDS as usize }>();
        let mut seen = BTreeSet::new();
        let findings =
            self.guarded.iter().zip(records).filter_map(|(it, &[count, x, y, z, a, a_high, b, b_high])| {
                let rule = it.fault.rule(original.instruction(it.instruction).opcode());
                (count > 0 && seen.insert((it.instruction, rule))).then(|| {
                    let fault = it.fault.describe(a_high << 32 | a, b_high << 32 | b);
                    let again =
                        if count > 1 { format!(", the first of {count} faults here") } else { String::new() };
                    let message =
                        format!("{fault} in {}{again}", invocation::describe(self.model, [x, y, z]));
                    Finding { rule, instruction: it.instruction, message }
                })
            });
        findings.collect()
    }
}

/// Whether the instruction belongs to a section from the entry points to the annotations.
fn precedes_types(instruction: Instruction) -> bool {
    let section = matches!(instruction.spec().class(), "Mode-Setting" | "Debug" | "Annotation");
    section && !matches!(instruction.opcode(), op::Line | op::NoLine)
}

/// Declares the buffer of records, and the type of a pointer to one of its words.
fn add_buffer(b: &mut Builder, binding: u32) -> (u32, u32) {
    // A module may not mix the old way to declare a storage buffer with the new one.
    let types = || b.facts.types().iter();
    let is_new = types().any(|ty| ty.storage_class() == Some(storage_class::StorageBuffer))
        || b.facts.module().version() >= Version::new(1, 3)
            && !types().any(|ty| ty.is(TypeFlags::BUFFER_BLOCK));
    let (class, block_decoration) = match is_new {
        true => (storage_class::StorageBuffer, decoration::Block),
        false => (storage_class::Uniform, decoration::BufferBlock),
    };
    let word = b.u32_type();
    let array = b.ty(op::TypeRuntimeArray, &[word]);
    let block = b.ty(op::TypeStruct, &[array]);
    let buffer = b.variable(class, block);
    b.decorate(&[array, decoration::ArrayStride, 4]);
    b.decorate(&[block, block_decoration]);
    write(&mut b.annotations, op::MemberDecorate, &[block, 0, decoration::Offset, 0]);
    b.decorate(&[buffer, decoration::DescriptorSet, 0]);
    b.decorate(&[buffer, decoration::Binding, binding]);
    (buffer, b.ty(op::TypePointer, &[class, word]))
}

/// Appends `record(bad, number, a, a_high, b, b_high)`, and returns what it adds to the entry point's interface.
fn add_record_function(b: &mut Builder, record: u32, binding: u32, entry: EntryPoint) -> Vec<u32> {
    let facts = b.facts;
    let (void, bool_type, word) = (b.ty(op::TypeVoid, &[]), b.ty(op::TypeBool, &[]), b.u32_type());
    let (buffer, word_pointer) = add_buffer(b, binding);
    let mut added = Vec::from_iter((facts.module().version() >= Version::new(1, 4)).then_some(buffer));

    let signature = b.ty(op::TypeFunction, &[void, bool_type, word, word, word, word, word]);
    b.emit(op::Function, &[void, record, 0, signature]);
    let bad = b.value(op::FunctionParameter, bool_type, &[]);
    let [number, values @ ..] = [(); 5].map(|()| b.value(op::FunctionParameter, word, &[]));
    let [start, failed, first, recorded, done] = [(); 5].map(|()| b.id());
    let branch = |b: &mut Builder, condition, then, merge| {
        b.emit(op::SelectionMerge, &[merge, 0]);
        b.emit(op::BranchConditional, &[condition, then, merge]);
        b.emit(op::Label, &[then]);
    };
    b.emit(op::Label, &[start]);
    branch(b, bad, failed, done);
    let (zero, one, size) = (b.u32(0), b.u32(1), b.u32(RECORD_WORDS));
    let base = b.value(op::IMul, word, &[number, size]);
    let counter = b.value(op::AccessChain, word_pointer, &[buffer, zero, base]);
    // Under the Vulkan memory model, Device scope needs a capability of its own.
    let scope = b.u32(if facts.memory_model() == Some(memory_model::Vulkan) {
        scope::QueueFamily
    } else {
        scope::Device
    });
    let earlier = b.value(op::AtomicIAdd, word, &[counter, scope, zero, one]);
    let is_first = b.test(op::IEqual, earlier, zero);
    branch(b, is_first, first, recorded);
    let place = invocation::load(b, entry, &mut added);
    for (offset, value) in (1..).zip(place.into_iter().chain(values)) {
        let offset = b.u32(offset);
        let index = b.value(op::IAdd, word, &[base, offset]);
        let pointer = b.value(op::AccessChain, word_pointer, &[buffer, zero, index]);
        b.emit(op::Store, &[pointer, value]);
    }
    for merge in [recorded, done] {
        b.emit(op::Branch, &[merge]);
        b.emit(op::Label, &[merge]);
    }
    b.emit(op::Return, &[]);
    b.emit(op::FunctionEnd, &[]);
    added
}
