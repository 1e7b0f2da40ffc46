//! Recognises the conditions that English has a shorter way to say than part by part.

use spirule_spirv::op;

use super::noun::{Noun, Part};
use super::syntax::{Connective, Operator, Quantifier};
use super::template::Reading;
use super::term::{Form, Term, Type};
use crate::access::{MEMBER, TARGET};
use crate::bucket::Bucket;
use crate::words::either;

/// The operands of a chain of one connective, or else the term itself.
pub(crate) fn chained(term: &Term, connective: Connective) -> Vec<&Term> {
    match &term.form {
        Form::Logic(its, a, b) if *its == connective => {
            [chained(a, connective), chained(b, connective)].concat()
        }
        _ => vec![term],
    }
}

/// The arguments, if the term calls one of these primitives.
pub(crate) fn call_of<'t>(term: &'t Term, names: &[&str]) -> Option<&'t [Term]> {
    match &term.form {
        Form::Call(primitive, arguments) if names.contains(&primitive.name()) => Some(arguments),
        _ => None,
    }
}

/// The id behind a step that only the evaluator needs.
pub(crate) fn bare(term: &Term) -> &Term {
    call_of(term, &["type", "definition"]).map_or(term, |of| bare(&of[0]))
}

/// The id whose value the term is, cast or not.
pub(crate) fn valued(term: &Term) -> Option<&Term> {
    match &term.form {
        Form::Described { reading: Reading::Cast, value, .. } => valued(value),
        _ => call_of(term, &["value", "signed_value", "folded", "as_unsigned", "as_signed", "as_real"])?
            .first(),
    }
}

/// Whether it is a decoration's `Member`, which reads better as what it selects than as a number.
pub(crate) fn is_decorated_member(term: &Term) -> bool {
    matches!(term.form, Form::Variable { slot: MEMBER, .. })
}

/// "the rank of X" as "rank" and X.
pub(crate) fn attribute(term: &Term) -> Option<(String, &Term)> {
    let (template, arguments) = match &term.form {
        Form::Call(primitive, arguments) => (primitive.signature().english, arguments),
        Form::Described { reading: Reading::Template(template), arguments, .. } => {
            (template.as_str(), arguments)
        }
        _ => return None,
    };
    let name = template.strip_prefix("the ")?.strip_suffix(" {0}")?;
    let name = name.strip_suffix(" of").or(name.strip_suffix(" in"))?;
    (arguments.len() == 1 && !term.is_list).then(|| (name.into(), bare(&arguments[0])))
}

/// `width(A) == width(B)` as "component width", A and B. A type is its own type.
pub(crate) fn same_attribute<'t>(a: &'t Term, b: &'t Term) -> Option<(String, &'t Term, &'t Term)> {
    let of = |term: &'t Term| match term.form {
        Form::Operand { .. } | Form::Index(..) if term.of == Type::Declared => Some(("type".into(), term)),
        // Such an operand is a type already.
        _ if matches!(&bare(term).form, Form::Field { name, .. } if name.ends_with("Type")) => None,
        _ => attribute(term),
    };
    let ((name, a), (other, b)) = (of(a)?, of(b)?);
    (name == other).then_some((name, a, b))
}

/// The X of `X.OpExtInst.Set == Set`. "Set" alone would read as a descriptor set.
pub(crate) fn same_import<'t>(a: &'t Term, b: &Term) -> Option<&'t Term> {
    match (&a.form, &b.form) {
        (Form::Field { name, instruction, .. }, Form::Operand { name: own, .. }) if name == own => {
            (name == "Set").then_some(instruction)
        }
        _ => None,
    }
}

/// A condition that says what an id is.
pub(crate) struct Description<'t> {
    /// `None` for a decoration's target.
    pub id: Option<&'t Term>,
    pub nouns: Vec<Noun>,
}

impl<'t> Description<'t> {
    fn new(id: &'t Term, nouns: Vec<Noun>) -> Self {
        Self { id: Some(id).filter(|id| !matches!(id.form, Form::Variable { slot: TARGET, .. })), nouns }
    }
}

/// `storage(X) is not Function`, to go with a description of X.
pub(crate) fn outside_storage(term: &Term) -> Option<Description<'_>> {
    let Form::Not(inner) = &term.form else { return None };
    let Form::Described { reading: Reading::OneOf(classes), arguments, .. } = &inner.form else {
        return None;
    };
    let noun = Noun::whose(format!("storage class is not {}", either(classes)));
    Some(Description::new(call_of(&arguments[0], &["storage"])?.first()?, vec![noun]))
}

/// An operand of an image type that is a number or an enumerant, and the instruction that has it.
pub(crate) fn image_operand(term: &Term) -> Option<(&str, &Term)> {
    match &term.form {
        Form::Field { name, instruction, bucket: Bucket::Opcode(op::TypeImage), .. } if !term.of.is_id() => {
            Some((name, instruction))
        }
        _ => None,
    }
}

/// A pattern, or patterns on one id that `and` or `or` join. `name` tells ids apart.
pub(crate) fn description<'t>(term: &'t Term, name: &dyn Fn(&Term) -> String) -> Option<Description<'t>> {
    match &term.form {
        Form::Described { reading: Reading::Matches(nouns), arguments, .. } => {
            Some(Description::new(&arguments[0], nouns.clone()))
        }
        Form::Described { reading: Reading::Present, arguments, .. }
            if is_decorated_member(&arguments[0]) =>
        {
            Some(Description {
                id: None,
                nouns: vec![Noun::of(Part::Quality, vec!["a member of a structure".into()])],
            })
        }
        Form::Logic(connective @ (Connective::And | Connective::Or), a, b) => {
            let refinement = || outside_storage(b).filter(|_| *connective == Connective::And);
            let (a, b) = (description(a, name)?, description(b, name).or_else(refinement)?);
            let nouns = if *connective == Connective::Or {
                [a.nouns, b.nouns].concat()
            } else {
                Noun::all_of(&a.nouns, &b.nouns)?
            };
            (a.id.map(name) == b.id.map(name)).then_some(Description { id: a.id, nouns })
        }
        _ => None,
    }
}

/// A condition on the execution models of the entry points that use something.
pub(crate) struct Stages<'t> {
    /// What they use, unless it is the subject of the check.
    pub used: Option<&'t Term>,
    pub models: &'t [String],
    pub is_of_all: bool,
    /// It asks for none of these models.
    pub excludes: bool,
}

pub(crate) fn stages(term: &Term) -> Option<Stages<'_>> {
    let Form::Quantified { quantifier, list, body, .. } = &term.form else { return None };
    let used = call_of(list, &["entries", "entries_of", "accessors"])?.first();
    let (body, excludes) = if let Form::Not(inner) = &body.form { (inner, true) } else { (body, false) };
    let Form::Described { reading: Reading::OneOf(models), arguments, .. } = &body.form else { return None };
    call_of(&arguments[0], &["model"])?;
    Some(Stages { used, models, is_of_all: *quantifier == Quantifier::All, excludes })
}

/// The value of a term that is the same in every module, once its site is given.
pub(crate) fn constant(term: &Term) -> Option<i64> {
    Some(match &term.form {
        Form::Constant(value) => *value,
        Form::Described { value, .. } => constant(value)?,
        Form::Known(value) if matches!(value.form, Form::Absent(_)) => 0,
        Form::Not(inner) => 1 - constant(inner)?,
        Form::OneOf(value, values) => values.contains(&constant(value)?.try_into().ok()?).into(),
        Form::Binary(Operator::Equal, a, b) => (constant(a)? == constant(b)?).into(),
        Form::Binary(Operator::NotEqual, a, b) => (constant(a)? != constant(b)?).into(),
        _ => return None,
    })
}

/// The condition without the parts that its site decides.
pub(crate) fn simplified(term: &Term) -> Term {
    let truth = |holds: bool| Form::Constant(holds.into()).typed(Type::Truth);
    match &term.form {
        Form::If([condition, a, b]) if let Some(holds) = constant(&simplified(condition)) => {
            simplified(if holds != 0 { a } else { b })
        }
        Form::Logic(connective, a, b) => {
            let (a, b) = (simplified(a), simplified(b));
            match (connective, constant(&a), constant(&b)) {
                (Connective::And, Some(0), _) | (Connective::And, _, Some(0)) => truth(false),
                (Connective::Implies, Some(0), _) | (Connective::Or | Connective::Implies, _, Some(1)) => {
                    truth(true)
                }
                (Connective::Or, Some(1), _) => truth(true),
                (_, Some(_), _) => b,
                (Connective::Implies, _, Some(_)) => Form::Not(a).typed(Type::Truth),
                (_, _, Some(_)) => a,
                _ => Form::Logic(*connective, a, b).typed(Type::Truth),
            }
        }
        _ => term.clone(),
    }
}

/// Whether it is an operand that takes a value. Those that take a type say so in their names.
pub(crate) fn stands_for_value(term: &Term) -> bool {
    term.of == Type::Id
        && matches!(&term.form, Form::Operand { name, .. } if !name.contains("Type") && name != "Result" && name != "Target")
}
