//! Typed expressions, with every name resolved for one site.

use std::sync::Arc;

use spirule_spirv::KindId;

use super::syntax::{Connective, Operator, Quantifier};
use super::template::Reading;
use crate::access::Access;
use crate::bucket::Bucket;
use crate::primitives::Primitive;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Type {
    Truth,
    Integer,
    /// See `real.rs`. It can only be compared.
    Real,
    Version,
    Id,
    /// An id that is known to name a type.
    Declared,
    Instruction,
    Opcode,
    Enumerant(KindId),
    Text,
    /// Of an operand that this instruction lacks. It fits anywhere.
    Absent,
}

impl Type {
    pub fn is_id(self) -> bool {
        matches!(self, Self::Id | Self::Declared)
    }

    fn is_number(self) -> bool {
        matches!(self, Self::Integer | Self::Version)
    }

    /// Whether a value of this type may stand where `wanted` is.
    pub fn fits(self, wanted: Self) -> bool {
        match (self, wanted) {
            (Self::Absent, _) | (_, Self::Absent) => true,
            (Self::Enumerant(_), number) | (number, Self::Enumerant(_)) if number.is_number() => true,
            _ => self == wanted || self.is_id() && wanted.is_id() || self.is_number() && wanted.is_number(),
        }
    }

    pub fn english(self) -> &'static str {
        match self {
            Self::Truth => "a condition",
            Self::Integer | Self::Version => "an integer",
            Self::Real => "a real number",
            Self::Id => "an id",
            Self::Declared => "a type",
            Self::Instruction => "an instruction",
            Self::Opcode => "an opcode",
            Self::Enumerant(_) => "an enumerant",
            Self::Text => "text",
            Self::Absent => "an absent operand",
        }
    }
}

pub(crate) type Term = Arc<Typed>;

#[derive(Debug)]
pub(crate) struct Typed {
    pub form: Form,
    /// For a list, the type of its items.
    pub of: Type,
    pub is_list: bool,
    pub summary: Summary,
}

#[derive(Debug)]
pub(crate) enum Form {
    Constant(i64),
    Text(String),
    Absent(String),
    /// An operand of the instruction being checked.
    Operand {
        name: String,
        access: Access,
    },
    /// An operand of another instruction, if that is in `bucket`.
    Field {
        name: String,
        instruction: Term,
        bucket: Bucket,
        access: Access,
    },
    Variable {
        name: String,
        slot: usize,
    },
    Call(Primitive, Vec<Term>),
    /// A value that reads in its own way, and not as its parts do.
    Described {
        reading: Reading,
        arguments: Vec<Term>,
        value: Term,
    },
    Not(Term),
    Logic(Connective, Term, Term),
    Binary(Operator, Term, Term),
    If([Term; 3]),
    OneOf(Term, Vec<u32>),
    /// The id's type has all these bits of `shape`.
    Shape(Term, u32),
    Known(Term),
    Length(Term),
    Index(Term, Term),
    /// The item is in the variable `slot`, and its position in the next.
    Quantified {
        quantifier: Quantifier,
        name: String,
        slot: usize,
        list: Term,
        body: Term,
    },
}

/// What a term holds, anywhere inside.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Summary {
    pub size: usize,
    pub depth: usize,
    /// One bit for each operand read, by its slot.
    pub operands: u32,
    /// The bit of the first one, which a diagnostic blames.
    pub first_operand: u32,
    pub reads_profile: bool,
    /// It asks which instruction defines an id, and not only for the id's type.
    pub reads_definition: bool,
}

impl Form {
    pub fn children(&self) -> Vec<&Term> {
        match self {
            Self::Constant(_)
            | Self::Text(_)
            | Self::Absent(_)
            | Self::Operand { .. }
            | Self::Variable { .. } => vec![],
            Self::Call(_, arguments) => arguments.iter().collect(),
            Self::If(parts) => parts.iter().collect(),
            Self::Field { instruction: a, .. } | Self::Described { value: a, .. } => vec![a],
            Self::Not(a) | Self::OneOf(a, _) | Self::Shape(a, _) | Self::Known(a) | Self::Length(a) => {
                vec![a]
            }
            Self::Logic(_, a, b) | Self::Binary(_, a, b) | Self::Index(a, b) => vec![a, b],
            Self::Quantified { list, body, .. } => vec![list, body],
        }
    }

    pub fn typed(self, of: Type) -> Term {
        self.shaped(of, false)
    }

    pub fn shaped(self, of: Type, is_list: bool) -> Term {
        let mut summary = Summary { size: 1, ..Summary::default() };
        match &self {
            Self::Operand { access, .. } => summary.operands = 1 << access.slot.min(31),
            Self::Call(primitive, arguments) => {
                summary.reads_profile = primitive.reads_profile();
                summary.reads_definition = primitive.name() == "definition" && arguments[0].of == Type::Id;
            }
            _ => {}
        }
        summary.first_operand = summary.operands;
        for child in self.children().into_iter().map(|child| child.summary) {
            summary.size = summary.size.saturating_add(child.size);
            summary.depth = summary.depth.max(child.depth + 1);
            summary.operands |= child.operands;
            summary.reads_profile |= child.reads_profile;
            summary.reads_definition |= child.reads_definition;
            if summary.first_operand == 0 {
                summary.first_operand = child.first_operand;
            }
        }
        Arc::new(Typed { form: self, of, is_list, summary })
    }
}

pub(crate) fn number(value: impl Into<i64>) -> Term {
    Form::Constant(value.into()).typed(Type::Integer)
}

pub(crate) fn logic(connective: Connective, a: Term, b: Term) -> Term {
    Form::Logic(connective, a, b).typed(Type::Truth)
}

pub(crate) fn binary(operator: Operator, a: Term, b: Term) -> Term {
    Form::Binary(operator, a, b).typed(if operator.compares() { Type::Truth } else { Type::Integer })
}

/// A call of a primitive that the language itself relies on.
pub(crate) fn call(name: &str, argument: &Term, result: Type) -> Term {
    let primitive = Primitive::named(name).expect("the language's own primitives are in the table");
    Form::Call(primitive, vec![argument.clone()]).typed(result)
}

pub(crate) fn described(reading: Reading, subject: &Term, value: Term) -> Term {
    let of = value.of;
    Form::Described { reading, arguments: vec![subject.clone()], value }.typed(of)
}

pub(crate) fn type_of(id: &Term) -> Term {
    if id.of == Type::Id { call("type", id, Type::Declared) } else { id.clone() }
}

pub(crate) fn instruction(of: &Term) -> Term {
    if of.of.is_id() { call("definition", of, Type::Instruction) } else { of.clone() }
}

/// Whether the mask has any of the bits.
pub(crate) fn has(mask: &Term, bits: u32, names: Vec<String>) -> Term {
    let value = binary(Operator::NotEqual, binary(Operator::BitAnd, mask.clone(), number(bits)), number(0));
    described(Reading::Has(names), mask, value)
}

impl Typed {
    /// Whether its value may differ for two entry points of one kind in the variable `slot`, or their positions.
    pub fn tells_apart(&self, slot: usize) -> bool {
        let is_item = |term: &Term| matches!(term.form, Form::Variable { slot: its, .. } if its == slot);
        match &self.form {
            Form::Variable { slot: its, .. } => [slot, slot + 1].contains(its),
            Form::Call(primitive, arguments) if primitive.reads_only_kind() && is_item(&arguments[0]) => {
                arguments[1..].iter().any(|argument| argument.tells_apart(slot))
            }
            form => form.children().iter().any(|child| child.tells_apart(slot)),
        }
    }
}

/// The list with all its entry points, where it would name one of each kind.
pub(crate) fn whole_list(list: &Term) -> Term {
    let form = match &list.form {
        Form::Call(primitive, arguments) => Form::Call(primitive.whole_list(), arguments.clone()),
        Form::Described { reading, arguments, value } => Form::Described {
            reading: reading.clone(),
            arguments: arguments.clone(),
            value: whole_list(value),
        },
        _ => return list.clone(),
    };
    form.shaped(list.of, list.is_list)
}
