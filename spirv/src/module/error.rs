//! Why bytes do not decode.

/// Why bytes are not a module that the grammar describes.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct DecodeError {
    pub kind: DecodeErrorKind,
    pub message: String,
    /// The index of the instruction at fault.
    pub instruction: Option<usize>,
    pub opcode: Option<u16>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DecodeErrorKind {
    /// The file does not start with the magic number.
    Foreign,
    /// The file ends inside the header, a word or an instruction.
    Truncated,
    /// The file is larger than [`crate::Module::MAX_BYTES`].
    TooLarge,
    /// An instruction's word count is zero, or is not what its operands take.
    WordCount,
    UnknownOpcode,
    UnknownEnumerant,
    /// A literal string has no nul at its end.
    UnterminatedString,
    /// A constant has more or fewer words than its type takes.
    LiteralWidth,
    /// `OpExtInstImport` names a set that is neither known nor non-semantic.
    UnknownSet,
    /// The set of an extended instruction is not an earlier `OpExtInstImport`.
    NotASet,
    UnknownExtendedInstruction,
    /// `OpSpecConstantOp` names an opcode that is unknown or gives no value.
    SpecConstantOpcode,
}

impl DecodeError {
    #[cold]
    pub(super) fn new(kind: DecodeErrorKind, message: String) -> Self {
        Self { kind, message, instruction: None, opcode: None }
    }
}
