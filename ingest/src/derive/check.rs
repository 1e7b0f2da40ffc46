//! Tidies a sentence's clauses, and writes them as a check.

use super::notation;
use super::term::{Operator, Term};

/// The statements of a check. A condition that all clauses share becomes its `when`.
pub(super) fn text(trigger: &str, grade: &str, clauses: &[Term]) -> Option<String> {
    let mut lines = vec![format!("on {trigger}")];
    let clauses = match shared_condition(clauses) {
        Some((condition, rests)) => {
            lines.push(format!("when {condition}"));
            rests
        }
        None => clauses.to_vec(),
    };
    let clauses: Vec<Term> = with_pointer_tests(clauses).iter().map(quantified).collect::<Option<_>>()?;
    lines.extend(clauses.iter().map(|clause| format!("{grade} {clause}")));
    Some(lines.join("\n"))
}

/// The clauses of what [`text`] wrote, each with the condition of the `when`.
pub(super) fn clauses(text: &str) -> Option<Vec<Term>> {
    let (mut condition, mut clauses) = (None, Vec::new());
    for line in text.lines().skip(1) {
        let (keyword, expression) = line.split_once(' ')?;
        let term = notation::parse(expression)?;
        match (keyword, &condition) {
            ("when", _) => condition = Some(term),
            (_, Some(condition)) => clauses.push(Term::infix("implies", [condition.clone(), term])),
            (_, None) => clauses.push(term),
        }
    }
    Some(clauses)
}

/// The clauses without needless calls, repeats, or comparisons of a thing with itself. `None` if none is left, or
/// if one was misread.
pub(super) fn tidied(clauses: &[Term]) -> Option<Vec<Term>> {
    let mut tidy = Vec::new();
    for clause in clauses.iter().map(|clause| clause.rewritten(&without_needless_call)) {
        if clause.sides("==").is_none_or(|[left, right]| left != right) && !tidy.contains(&clause) {
            tidy.push(clause);
        }
    }
    (!tidy.is_empty() && !tidy.iter().flat_map(Term::all).any(is_misread)).then_some(tidy)
}

/// A hole that no subject filled, or a pattern with two widths.
fn is_misread(term: &Term) -> bool {
    let is_width = |word: &Term| word.as_word().is_some_and(|word| word.ends_with("-bit"));
    *term == Term::Hole || term.operands_of(&Operator::Run).windows(2).any(|pair| pair.iter().all(is_width))
}

/// Drops `type(…)` around what is a type already, and the outer of two `component(…)`.
fn without_needless_call(term: Term) -> Term {
    match term.as_call() {
        Some(("type", [inner])) if is_type(inner) => inner.clone(),
        Some(("component", [inner])) if matches!(inner.as_call(), Some(("component", _))) => inner.clone(),
        _ => term,
    }
}

fn is_type(term: &Term) -> bool {
    const GIVE_TYPES: [&str; 7] =
        ["type", "component", "element", "pointee", "members", "image_type", "declared_type"];
    match term {
        Term::Node(Operator::Call(name), _) => GIVE_TYPES.contains(&&name[..]),
        Term::Node(Operator::Index, operands) => is_type(&operands[0]),
        Term::Node(Operator::Field, path) => path[1].as_word().is_some_and(|field| field.ends_with("Type")),
        _ => term.as_word() == Some("ResultType"),
    }
}

/// The condition that every clause has, and the clauses without it.
fn shared_condition(clauses: &[Term]) -> Option<(&Term, Vec<Term>)> {
    let [condition, _] = clauses.first()?.sides("implies").filter(|[it, _]| list_in(it).is_none())?;
    let rest = |clause: &Term| Some(clause.sides("implies").filter(|[it, _]| it == condition)?[1].clone());
    Some((condition, clauses.iter().map(rest).collect::<Option<_>>()?))
}

/// What is no pointer has an unknown pointee and storage class, which would break no clause.
fn with_pointer_tests(clauses: Vec<Term>) -> Vec<Term> {
    let mut tested: Vec<Term> = Vec::new();
    for clause in clauses {
        let terms = clause.all();
        let is_conditional = terms.iter().any(|term| term.sides("implies").is_some());
        for call in terms.iter().filter_map(|term| term.as_call()).filter(|_| !is_conditional) {
            // Another sentence gives the kind of a result type, or of a decoration's target.
            if let ("pointee" | "storage", [pointer @ Term::Word(name)]) = call
                && !["ResultType", "Target", "Variable", "item"].contains(&&name[..])
                && !tested.iter().any(|known| known.sides("is").is_some_and(|[it, _]| it == pointer))
            {
                tested.push(Term::infix("is", [pointer.clone(), Term::word("pointer")]));
            }
        }
        tested.push(clause);
    }
    tested
}

fn list_in(term: &Term) -> Option<&Term> {
    term.all().into_iter().find(|it| matches!(it, Term::List(_)))
}

/// A clause about an operand that is a list holds for each of its elements. `None` if it names two lists.
pub(super) fn quantified(clause: &Term) -> Option<Term> {
    let Some(list) = list_in(clause) else { return Some(clause.clone()) };
    let body = Some(clause.replaced(list, &Term::word("item"))).filter(|body| list_in(body).is_none())?;
    Some(Term::node(
        Operator::Quantifier("all".into(), vec!["item".into()]),
        vec![Term::word(list.as_word()?), body],
    ))
}
