//! Expressions as they are written. `spirule export` shows them under these names.

use serde::Serialize;

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Expr {
    Number(i64),
    Version(u32),
    Text(String),
    Name(String),
    Call(String, Vec<Expr>),
    Member(Box<Expr>, String),
    Index(Box<Expr>, Box<Expr>),
    Cast(Box<Expr>, String),
    Not(Box<Expr>),
    Logic(Connective, Box<Expr>, Box<Expr>),
    Binary(Operator, Box<Expr>, Box<Expr>),
    If(Box<[Expr; 3]>),
    Is {
        subject: Box<Expr>,
        patterns: Vec<Pattern>,
    },
    Has {
        mask: Box<Expr>,
        bits: Vec<String>,
    },
    Quantified {
        quantifier: Quantifier,
        item: String,
        position: Option<String>,
        list: Box<Expr>,
        body: Box<Expr>,
    },
}

/// A run of words that all hold, and what an array holds or a pointer points to.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) struct Pattern {
    pub words: Vec<String>,
    pub inner: Option<Box<Pattern>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Connective {
    And,
    Or,
    Implies,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Quantifier {
    All,
    Any,
    Count,
    Sum,
}

impl Quantifier {
    pub const ALL: [Self; 4] = [Self::All, Self::Any, Self::Count, Self::Sum];
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Operator {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    BitAnd,
}

impl Operator {
    /// In the order of declaration.
    pub const ALL: [(&str, Self); 12] = [
        ("==", Self::Equal),
        ("!=", Self::NotEqual),
        ("<", Self::Less),
        ("<=", Self::LessOrEqual),
        (">", Self::Greater),
        (">=", Self::GreaterOrEqual),
        ("+", Self::Add),
        ("-", Self::Subtract),
        ("*", Self::Multiply),
        ("/", Self::Divide),
        ("%", Self::Remainder),
        ("&", Self::BitAnd),
    ];

    pub fn compares(self) -> bool {
        (self as u8) < Self::Add as u8
    }

    /// `None` on overflow or division by zero.
    #[inline]
    pub fn apply(self, a: i64, b: i64) -> Option<i64> {
        match self {
            Self::Equal => Some((a == b).into()),
            Self::NotEqual => Some((a != b).into()),
            Self::Less => Some((a < b).into()),
            Self::LessOrEqual => Some((a <= b).into()),
            Self::Greater => Some((a > b).into()),
            Self::GreaterOrEqual => Some((a >= b).into()),
            Self::Add => a.checked_add(b),
            Self::Subtract => a.checked_sub(b),
            Self::Multiply => a.checked_mul(b),
            Self::Divide => a.checked_div(b),
            Self::Remainder => a.checked_rem(b),
            Self::BitAnd => Some(a & b),
        }
    }
}
