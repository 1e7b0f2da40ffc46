//! The questions about uniformity, and the reasons for an answer.

use crate::Instruction;

/// What invocations may differ in, at an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    /// Whether they run it.
    Control,
    /// The value of an id that it uses.
    Value(u32),
    /// The descriptor that an id comes from, which is a pointer, an image, a sampler or the like.
    Descriptor(u32),
}

/// One step on the way back to where a difference comes from.
#[derive(Clone, Copy, Debug)]
pub enum Cause<'a> {
    /// The function is called here.
    Call(Instruction<'a>),
    /// Some invocations end here.
    Ending(Instruction<'a>),
    /// Invocations go different ways here, by the value of the id.
    Branch(Instruction<'a>, u32),
    /// An access chain selects a descriptor by the id.
    Index(Instruction<'a>, u32),
    /// The instruction reads the input variable with the id.
    Input(Instruction<'a>, u32),
    /// The instruction gives each invocation its own result.
    Result(Instruction<'a>),
}
