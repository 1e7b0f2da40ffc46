//! Decides whether one check follows from others, which tells a tightened rule from a relaxed one.
//!
//! Checks are read as propositional formulas over their tests. The search for a module that passes the others
//! and fails this one knows only that a value equals at most one constant, and that a type has one shape.

use std::collections::HashMap;

use crate::language::check::Step;
use crate::language::syntax::{Connective, Operator};
use crate::language::term::{Form, Term};
use crate::{Check, shape};

/// How many cases are tried for one instruction before the answer is no.
const CASES: usize = 20_000;

/// The shapes of which a type has at most one.
const EXCLUSIVE: [u32; 3] = [
    shape::BOOL | shape::INT | shape::FLOAT,
    shape::WIDTH_8 | shape::WIDTH_16 | shape::WIDTH_32 | shape::WIDTH_64,
    shape::SCALAR
        | shape::VECTOR
        | shape::MATRIX
        | shape::STRUCT
        | shape::ARRAY
        | shape::POINTER
        | shape::VOID,
];

enum Formula {
    /// A subject, by number, has this value.
    Test(usize, i64),
    Not(Box<Formula>),
    All(Vec<Formula>),
}

impl Formula {
    fn not(self) -> Self {
        Self::Not(Box::new(self))
    }

    fn any(formulas: impl IntoIterator<Item = Self>) -> Self {
        Self::All(formulas.into_iter().map(Self::not).collect()).not()
    }

    /// Its truth, or else a test on which that depends.
    fn decide(&self, assumed: &[(usize, i64, bool)]) -> Result<bool, (usize, i64)> {
        match self {
            &Self::Test(subject, value) => {
                let settles =
                    |&&(known, its, holds): &&(usize, i64, bool)| known == subject && (holds || its == value);
                assumed
                    .iter()
                    .find(settles)
                    .map(|&(_, its, holds)| holds && its == value)
                    .ok_or((subject, value))
            }
            Self::Not(inner) => inner.decide(assumed).map(|truth| !truth),
            Self::All(parts) => {
                let truths: Vec<_> = parts.iter().map(|part| part.decide(assumed)).collect();
                if truths.contains(&Ok(false)) {
                    Ok(false)
                } else {
                    truths.into_iter().find(Result::is_err).unwrap_or(Ok(true))
                }
            }
        }
    }

    fn is_impossible(&self, assumed: &mut Vec<(usize, i64, bool)>, cases: &mut usize) -> bool {
        *cases += 1;
        match self.decide(assumed) {
            Ok(truth) => !truth,
            Err(_) if *cases > CASES => false,
            Err((subject, value)) => [true, false].into_iter().all(|holds| {
                assumed.push((subject, value, holds));
                let impossible = self.is_impossible(assumed, cases);
                assumed.pop();
                impossible
            }),
        }
    }
}

/// Numbers the subjects of tests by their structure.
#[derive(Default)]
struct Subjects(HashMap<String, usize>);

impl Subjects {
    fn test(&mut self, subject: String, value: i64) -> Formula {
        let next = self.0.len();
        Formula::Test(*self.0.entry(subject).or_insert(next), value)
    }

    fn formula(&mut self, term: &Term) -> Formula {
        match &term.form {
            Form::Constant(0) => Formula::any([]),
            Form::Constant(_) => Formula::All(Vec::new()),
            Form::Described { value, .. } => self.formula(value),
            Form::Not(inner) => self.formula(inner).not(),
            Form::Logic(Connective::And, a, b) => Formula::All(vec![self.formula(a), self.formula(b)]),
            Form::Logic(Connective::Or, a, b) => Formula::any([self.formula(a), self.formula(b)]),
            Form::Logic(Connective::Implies, a, b) => Formula::any([self.formula(a).not(), self.formula(b)]),
            Form::OneOf(subject, values) => {
                Formula::any(values.iter().map(|&value| self.test(key(subject), value.into())))
            }
            Form::Shape(subject, bits) => {
                let bits = (0..32).map(|bit| bits & 1 << bit).filter(|&bit| bit != 0);
                Formula::All(bits.map(|bit| self.shape(subject, bit)).collect())
            }
            Form::Binary(operator @ (Operator::Equal | Operator::NotEqual), a, b) => {
                let equal = match b.form {
                    Form::Constant(value) => self.test(key(a), value),
                    _ => self.test(format!("{} == {}", key(a).min(key(b)), key(a).max(key(b))), 1),
                };
                if *operator == Operator::Equal { equal } else { equal.not() }
            }
            _ => self.test(key(term), 1),
        }
    }

    fn shape(&mut self, subject: &Term, bit: u32) -> Formula {
        match bit {
            shape::NUMERIC => Formula::any([shape::INT, shape::FLOAT].map(|bit| self.shape(subject, bit))),
            shape::SCALAR_OR_VECTOR => {
                Formula::any([shape::SCALAR, shape::VECTOR].map(|bit| self.shape(subject, bit)))
            }
            _ => {
                let family = EXCLUSIVE.into_iter().find(|family| family & bit != 0).unwrap_or(bit);
                self.test(format!("shape {family} {}", key(subject)), bit.into())
            }
        }
    }

    /// Adds what the check demands to what is demanded of each instruction. `None` if it does not type alone.
    fn add(&mut self, check: Check, demands: &mut HashMap<u32, Vec<Formula>>) -> Option<()> {
        let scope = check.scope();
        for written in check.body().checks {
            let sites = scope.sites(&written, check.implied_trigger()).ok()?;
            for site in sites.iter() {
                let mut guards = Vec::new();
                for step in scope.steps(&written, site, &sites).ok()? {
                    let demand = match step {
                        Step::When(guard) => {
                            guards.push(guard);
                            continue;
                        }
                        Step::Clause { condition, .. } => self.formula(&condition),
                        Step::Native { name, .. } => self.test(name, 1),
                        Step::Allow(_) => return None,
                    };
                    let excuses = guards.iter().map(|guard| self.formula(guard).not());
                    demands.entry(site.bucket.key()).or_default().push(Formula::any(excuses.chain([demand])));
                }
            }
        }
        Some(())
    }
}

/// Equal for terms that compute the same thing in the same way, whatever they are called.
fn key(term: &Term) -> String {
    let head = match &term.form {
        Form::Described { value, .. } => return key(value),
        Form::Constant(value) => value.to_string(),
        Form::Text(text) | Form::Absent(text) => format!("{text:?}"),
        Form::Operand { access, .. } => format!("{access:?}"),
        Form::Field { bucket, access, .. } => format!("{bucket:?} {access:?}"),
        Form::Variable { slot, .. } => format!("${slot}"),
        Form::Call(primitive, _) => primitive.name().into(),
        Form::Logic(connective, ..) => format!("{connective:?}"),
        Form::Binary(operator, ..) => format!("{operator:?}"),
        Form::OneOf(_, values) => format!("{values:?}"),
        Form::Shape(_, bits) => format!("shape {bits}"),
        Form::Quantified { quantifier, .. } => format!("{quantifier:?}"),
        other => format!("{:?}", std::mem::discriminant(other)),
    };
    format!("{head}({})", term.form.children().into_iter().map(key).collect::<Vec<_>>().join(", "))
}

impl Check<'_> {
    /// Whether every module that passes `others` is shown to pass this check.
    pub fn follows_from(self, others: &[Check]) -> bool {
        let (mut subjects, mut given, mut wanted) = (Subjects::default(), HashMap::new(), HashMap::new());
        for &other in others {
            subjects.add(other, &mut given);
        }
        subjects.add(self, &mut wanted).is_some()
            && wanted.into_iter().all(|(bucket, wanted)| {
                // The breach comes first, so that the search turns to its tests first.
                let breach =
                    [Formula::All(wanted).not()].into_iter().chain(given.remove(&bucket).unwrap_or_default());
                Formula::All(breach.collect()).is_impossible(&mut Vec::new(), &mut 0)
            })
    }
}
