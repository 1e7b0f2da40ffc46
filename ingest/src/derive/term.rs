//! Expressions of the rule language as trees, and how they print.

use std::fmt;

/// Several subjects, alternative types, or clauses that must all hold.
pub(super) type Meaning = Vec<Term>;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Term {
    /// A name, a number, or a word of a pattern.
    Word(String),
    /// An operand that is a list, until the clause that names it is quantified.
    List(String),
    /// `@`, which a subject fills.
    Hole,
    /// In a template: `$name`, and what fills its holes.
    Part(Part, Option<Box<Term>>),
    Node(Operator, Vec<Term>),
}

/// `$name:filter-suffix`
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Part {
    pub name: String,
    pub filter: String,
    pub suffix: String,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Operator {
    /// Words side by side, as in `32-bit int`. With none, it is a part that the sentence left out.
    Run,
    Call(String),
    Field,
    Index,
    /// One of [`INFIXES`].
    Infix(&'static str),
    Not,
    If,
    /// `all` or `any`, and its variables. The operands are the list and the body.
    Quantifier(String, Vec<String>),
}

/// By how tightly they bind, the loosest first.
pub(super) const INFIXES: [&[&str]; 6] = [
    &["implies"],
    &["or"],
    &["and"],
    &["is not", "is", "has", "lacks", "as", "==", "!=", ">=", "<=", "<", ">"],
    &["|", "*", "+"],
    &[],
];

/// The level in [`INFIXES`] of `not`, and of what needs no brackets anywhere.
pub(super) const NEGATION: usize = 2;
const TIGHTEST: usize = INFIXES.len() - 1;

impl Term {
    pub fn word(word: impl Into<String>) -> Self {
        Self::Word(word.into())
    }

    /// A run, alternatives, `and` and `or` take in the operands of their like. With one operand, they are that operand.
    pub fn node(operator: Operator, operands: Vec<Self>) -> Self {
        if !matches!(operator, Operator::Run | Operator::Infix("|" | "and" | "or")) {
            return Self::Node(operator, operands);
        }
        let mut flat: Vec<Self> = operands.iter().flat_map(|it| it.operands_of(&operator)).cloned().collect();
        if flat.len() == 1 { flat.remove(0) } else { Self::Node(operator, flat) }
    }

    pub fn infix(symbol: &'static str, operands: impl Into<Vec<Self>>) -> Self {
        Self::node(Operator::Infix(symbol), operands.into())
    }

    /// Its operands if it has this operator, and else itself.
    pub fn operands_of(&self, operator: &Operator) -> &[Self] {
        match self {
            Self::Node(own, operands) if own == operator => operands,
            _ => std::slice::from_ref(self),
        }
    }

    /// The two sides, if it is this infix.
    pub fn sides(&self, symbol: &'static str) -> Option<&[Self; 2]> {
        self.operands_of(&Operator::Infix(symbol)).try_into().ok()
    }

    /// The function and its arguments, if it is a call.
    pub fn as_call(&self) -> Option<(&str, &[Self])> {
        if let Self::Node(Operator::Call(name), arguments) = self { Some((name, arguments)) } else { None }
    }

    pub fn as_word(&self) -> Option<&str> {
        if let Self::Word(word) | Self::List(word) = self { Some(word) } else { None }
    }

    /// Itself and all that it holds, in the order in which they print.
    pub fn all(&self) -> Vec<&Self> {
        let below = match self {
            Self::Node(_, operands) => &operands[..],
            Self::Part(_, argument) => argument.as_deref().map_or(&[][..], std::slice::from_ref),
            _ => &[],
        };
        [self].into_iter().chain(below.iter().flat_map(Self::all)).collect()
    }

    /// A copy in which `rewrite` has seen each term, the innermost first.
    pub fn rewritten(&self, rewrite: &impl Fn(Self) -> Self) -> Self {
        rewrite(match self {
            Self::Node(operator, operands) => {
                Self::node(operator.clone(), operands.iter().map(|it| it.rewritten(rewrite)).collect())
            }
            Self::Part(part, Some(argument)) => {
                Self::Part(part.clone(), Some(argument.rewritten(rewrite).into()))
            }
            leaf => leaf.clone(),
        })
    }

    pub fn replaced(&self, old: &Self, new: &Self) -> Self {
        self.rewritten(&|term| if term == *old { new.clone() } else { term })
    }

    fn level(&self) -> usize {
        match self {
            Self::Node(Operator::Infix(symbol), _) => {
                INFIXES.iter().position(|level| level.contains(symbol)).unwrap_or_default()
            }
            Self::Node(Operator::If | Operator::Quantifier(..), _) => 0,
            Self::Node(Operator::Not, _) => NEGATION + 1,
            _ => TIGHTEST,
        }
    }

    /// In brackets, if it binds more loosely than this level.
    fn text_at(&self, level: usize) -> String {
        if self.level() < level { format!("({self})") } else { self.to_string() }
    }
}

impl fmt::Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (operator, operands) = match self {
            Self::Word(word) | Self::List(word) => return f.write_str(word),
            Self::Hole => return f.write_str("@"),
            Self::Part(part, _) => return write!(f, "${}", part.name),
            Self::Node(operator, operands) => (operator, &operands[..]),
        };
        let joined =
            |level, by: &str| operands.iter().map(|it| it.text_at(level)).collect::<Vec<_>>().join(by);
        match (operator, operands) {
            (Operator::Call(name), _) => write!(f, "{name}({})", joined(0, ", ")),
            (Operator::Field, _) => f.write_str(&joined(TIGHTEST, ".")),
            (Operator::Index, [list, index]) => write!(f, "{list}[{index}]"),
            // The brackets around an `or` are only for the reader.
            (Operator::Infix("implies"), [condition, rest]) => {
                write!(f, "{} implies {rest}", condition.text_at(2))
            }
            (Operator::Infix(symbol), _) => f.write_str(&joined(self.level() + 1, &format!(" {symbol} "))),
            (Operator::Not, _) => write!(f, "not {}", joined(TIGHTEST, "")),
            (Operator::If, [condition, yes, no]) => write!(f, "if {condition} then {yes} else {no}"),
            (Operator::Quantifier(word, names), [list, body]) => {
                write!(f, "{word} {} in {list}: {body}", names.join(", "))
            }
            _ => f.write_str(&joined(TIGHTEST, " ")),
        }
    }
}
