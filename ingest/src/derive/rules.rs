//! The derived checks that an extension may amend, and what each then accepts.

use std::collections::HashMap;

use spirule_catalog::{Catalog, Document, DocumentKind, Force, Sentence};

use super::check;
use super::term::{Operator, Term};

/// A rule's id, and a condition under which it accepts what it otherwise refuses.
pub(super) type Allowance = (String, Term);

/// The rules of the core, the instruction sets and the extensions. An extension does not amend a client API.
pub(super) struct Rules<'c> {
    documents: Vec<&'c Document>,
    /// By the text after `on`: the document, the id and the check of each wording, the newest first.
    checks: HashMap<&'c str, Vec<(&'c str, &'c str, &'c str)>>,
}

/// The id and the clauses of each wording of one entry's rules, the newest first.
pub(super) struct EntryRules<'c>(Vec<(&'c str, Vec<Term>)>);

impl<'c> Rules<'c> {
    pub fn new(catalog: &'c Catalog) -> Self {
        let is_amendable = |it: &&Document| !matches!(it.kind, DocumentKind::Vulkan | DocumentKind::OpenCl);
        let documents: Vec<_> = catalog.documents.iter().filter(is_amendable).collect();
        let mut checks: HashMap<_, Vec<_>> = HashMap::new();
        for document in &documents {
            for sentence in &document.sentences {
                let demands = sentence.wordings.iter().rev().filter(|it| it.force != Force::Undefined);
                for text in demands.filter_map(|wording| wording.derived.as_deref()) {
                    if let Some(trigger) = text.lines().next().and_then(|line| line.strip_prefix("on ")) {
                        checks.entry(trigger).or_default().push((&document.name[..], &sentence.id[..], text));
                    }
                }
            }
        }
        Self { documents, checks }
    }

    pub fn has(&self, id: &str) -> bool {
        self.documents.iter().flat_map(|document| &document.sentences).any(|sentence| sentence.id == id)
    }

    /// The rules with this trigger, except the amender's own.
    pub fn on(&self, trigger: &str, amender: &Document) -> EntryRules<'c> {
        let checks =
            self.checks.get(trigger).into_iter().flatten().filter(|(document, ..)| *document != amender.name);
        EntryRules(checks.filter_map(|&(_, id, text)| Some((id, check::clauses(text)?))).collect())
    }

    /// The sentences of a section that are worded as the quoted one accept everything.
    pub fn removed(&self, section: &str, quoted: &Sentence, amender: &Document) -> Vec<Allowance> {
        let is_quoted =
            |fingerprint: &String| quoted.wordings.iter().any(|it| it.fingerprint == *fingerprint);
        let others = self.documents.iter().filter(|it| it.name != amender.name).flat_map(|it| &it.sentences);
        let removed = others
            .filter(|it| it.wordings.iter().any(|it| it.section == section && is_quoted(&it.fingerprint)));
        removed.map(|sentence| (sentence.id.clone(), Term::word("true"))).collect()
    }
}

impl EntryRules<'_> {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// For each rule, all the clauses that `amended` makes of the newest wording that it changes.
    fn allowances(&self, amended: impl Fn(&[Term]) -> Option<Vec<Term>>) -> Vec<Allowance> {
        let rules = self.0.chunk_by(|a, b| a.0 == b.0);
        let allowance = |(id, clauses): &(&str, Vec<Term>)| {
            Some((id.to_string(), Term::infix("and", amended(clauses).filter(|new| new != clauses)?)))
        };
        rules.filter_map(|wordings| wordings.iter().find_map(allowance)).collect()
    }

    /// For a sentence that says again what these rules say, with more alternatives. One that also demands something
    /// new is no restatement.
    pub fn restated(&self, sentence: &[Term]) -> Vec<Allowance> {
        let new: Vec<Term> = sentence.iter().filter_map(check::quantified).collect();
        let old = || self.0.iter().flat_map(|(_, clauses)| clauses);
        if !new.iter().all(|new| old().any(|old| covers(new, old))) {
            return Vec::new();
        }
        let widened =
            |old: &Term| new.iter().find(|new| covers(new, old) && !covers(old, new)).unwrap_or(old).clone();
        self.allowances(|clauses| Some(clauses.iter().map(widened).collect()))
    }

    /// The rules that are about the same operand as this condition, and about no other, accept it too.
    pub fn also_accepting(&self, condition: &Term) -> Vec<Allowance> {
        let is_alike =
            |clause: &Term| sole_operand(clause).is_some_and(|it| sole_operand(condition) == Some(it));
        self.allowances(|clauses| clauses.iter().all(is_alike).then(|| vec![condition.clone()]))
    }

    /// Where the rules ask for a scalar or vector, or for a matrix, they accept this shape with the same components.
    /// An operand has it only if the result has.
    pub fn in_shape(&self, shape: &Term) -> Vec<Allowance> {
        let result = Term::word("ResultType");
        self.allowances(|clauses| {
            let reshaped: Vec<Term> = clauses.iter().filter_map(|clause| reshaped(clause, shape)).collect();
            let is_about_result = reshaped.first()?.all().contains(&&result);
            let of_result = (!is_about_result).then(|| Term::infix("is", [result.clone(), shape.clone()]));
            Some(of_result.into_iter().chain(reshaped).collect())
        })
    }
}

/// Whether `new` has each alternative of `old`.
fn covers(new: &Term, old: &Term) -> bool {
    let new = alternatives(new);
    alternatives(old).iter().all(|alternative| new.contains(alternative))
}

/// The clause once for each of its alternatives: `x is A | B` gives `x is A` and `x is B`.
fn alternatives(clause: &Term) -> Vec<Term> {
    let Term::Node(operator, operands) = clause else { return vec![clause.clone()] };
    let with_last = |first: &Term, last: Term| Term::node(operator.clone(), vec![first.clone(), last]);
    match (operator, &operands[..]) {
        (Operator::Infix("or" | "|"), _) => operands.iter().flat_map(alternatives).collect(),
        (Operator::Infix("is" | "implies") | Operator::Quantifier(..), [first, last]) => {
            alternatives(last).into_iter().map(|last| with_last(first, last)).collect()
        }
        _ => vec![clause.clone()],
    }
}

/// The operand that a clause compares with a number or a pattern: `x` in `width(x) is 32`.
fn sole_operand(clause: &Term) -> Option<&str> {
    let Term::Node(Operator::Infix(symbol), sides) = clause else { return None };
    let is_number = sides.last()?.as_word().is_some_and(|word| word.parse::<u32>().is_ok());
    sides.first().filter(|_| *symbol == "is" || is_number)?.all().into_iter().find_map(Term::as_word)
}

/// `x is int` as `x is int SHAPE`, and `x is matrix` as `x is SHAPE`.
fn reshaped(clause: &Term, shape: &Term) -> Option<Term> {
    let [operand, pattern] = clause.sides("is").filter(|[operand, _]| operand.as_word().is_some())?;
    let is_of_component = |word: &Term| {
        word.as_word().is_some_and(|word| {
            word.ends_with("-bit")
                || ["bool", "int", "float", "numeric", "signed", "unsigned"].contains(&word)
        })
    };
    let in_shape = |pattern: &Term| match pattern.operands_of(&Operator::Run) {
        [word] if word.as_word() == Some("matrix") => Some(shape.clone()),
        words => words
            .iter()
            .all(is_of_component)
            .then(|| Term::node(Operator::Run, vec![pattern.clone(), shape.clone()])),
    };
    let patterns: Vec<Term> =
        pattern.operands_of(&Operator::Infix("|")).iter().filter_map(in_shape).collect();
    (!patterns.is_empty()).then(|| Term::infix("is", [operand.clone(), Term::infix("|", patterns)]))
}
