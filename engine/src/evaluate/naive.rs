//! Evaluates typed terms as they stand. It words failures, and is the oracle for the other evaluators.

use super::logic::connect;
use crate::frame::{Frame, Value, contents, item, shape, word};
use crate::language::syntax::{Connective, Quantifier};
use crate::language::term::{Form, Term};
use crate::primitives::Implementation;

pub(crate) fn value(frame: &mut Frame, term: &Term) -> Value {
    match &term.form {
        Form::Constant(value) => Some(*value),
        Form::Text(_) | Form::Absent(_) => None,
        Form::Operand { .. } | Form::Field { .. } => item(list(frame, term)?, 0),
        Form::Variable { slot, .. } => frame.variable(*slot),
        Form::Call(primitive, arguments) => {
            match (primitive.implementation(), arguments.first().map(|first| &first.form)) {
                (Implementation::Value(body), _) => {
                    let words = [
                        argument(frame, arguments, 0)?,
                        argument(frame, arguments, 1)?,
                        argument(frame, arguments, 2)?,
                    ];
                    body(frame, words)
                }
                (Implementation::OfType(body), _) => {
                    let id = argument(frame, arguments, 0)?;
                    body(frame.ids.ty(id))
                }
                (Implementation::Fold(body), _) => {
                    let (first, list) = (argument(frame, arguments, 0)?, list(frame, &arguments[1])?);
                    body(frame, first, list)
                }
                (Implementation::Named(body), Some(Form::Text(text))) => {
                    let second = argument(frame, arguments, 1)?;
                    body(frame, text, second)
                }
                (Implementation::Contains(flags), _) => {
                    let id = argument(frame, arguments, 0)?;
                    let contents = contents(frame.ids.ty(id))? as u64;
                    Some(flags.iter().any(|flag| contents & flag.0 != 0).into())
                }
                (Implementation::Named(_) | Implementation::List(_), _) => None,
            }
        }
        Form::Described { value: inner, .. } => value(frame, inner),
        Form::Not(inner) => Some(value(frame, inner)? ^ 1),
        Form::Logic(connective, a, b) => {
            let a = value(frame, a).map(|a| a ^ i64::from(*connective == Connective::Implies));
            connect((*connective != Connective::And).into(), a, || value(frame, b))
        }
        Form::Binary(operator, a, b) => operator.apply(value(frame, a)?, value(frame, b)?),
        Form::If([condition, a, b]) => {
            let chosen = if value(frame, condition)? == 0 { b } else { a };
            value(frame, chosen)
        }
        Form::OneOf(inner, among) => {
            let inner = value(frame, inner)?;
            Some(among.iter().any(|&number| i64::from(number) == inner).into())
        }
        Form::Shape(id, bits) => {
            let id = word(value(frame, id))?;
            Some((shape(frame.ids.ty(id))? as u32 & bits == *bits).into())
        }
        Form::Known(inner) => Some(value(frame, inner).is_some().into()),
        Form::Length(items) => Some(list(frame, items)?.len() as i64),
        Form::Index(items, index) => item(list(frame, items)?, word(value(frame, index))? as usize),
        Form::Quantified { quantifier, slot, list: items, body, .. } => {
            let items = list(frame, items)?;
            frame.quantify(*quantifier, items, *slot, |frame| value(frame, body))
        }
    }
}

pub(crate) fn list<'a>(frame: &mut Frame<'a>, term: &Term) -> Option<&'a [u32]> {
    match &term.form {
        Form::Operand { access, .. } => frame.operand(*access),
        Form::Field { instruction, bucket, access, .. } => {
            let instruction = value(frame, instruction)?;
            frame.field(instruction, bucket.key(), *access)
        }
        Form::Described { value, .. } => list(frame, value),
        Form::Call(primitive, arguments) => {
            let Implementation::List(body) = primitive.implementation() else { return None };
            let first = argument(frame, arguments, 0)?;
            body(frame, first)
        }
        _ => None,
    }
}

/// Whether `is_sought` holds for the term or for a part of it, with any item in the variable of a quantifier.
pub(crate) fn has_part(
    frame: &mut Frame,
    term: &Term,
    is_sought: &mut dyn FnMut(&mut Frame, &Term) -> bool,
) -> bool {
    if let Form::Quantified { slot, list: items, body, .. } = &term.form {
        let items = list(frame, items).unwrap_or_default();
        return frame
            .quantify(Quantifier::Any, items, *slot, |it| Some(has_part(it, body, is_sought).into()))
            == Some(1);
    }
    is_sought(frame, term) || term.form.children().into_iter().any(|child| has_part(frame, child, is_sought))
}

/// An argument that a primitive does not take is 0.
fn argument(frame: &mut Frame, arguments: &[Term], at: usize) -> Option<u32> {
    arguments.get(at).map_or(Some(0), |term| word(value(frame, term)))
}
