//! Words a false clause: finds the part that fails, and says what was found against what is expected.

use std::cell::RefCell;

use spirule_spirv::facts::IdKind;
use spirule_spirv::op;
use spirule_spirv::operands::OpSpecConstantOp;

use super::book::TypedCheck;
use crate::Context;
use crate::access::{self, DATA_TYPE, MEMBER, TARGET, VARIABLE};
use crate::bucket::Bucket;
use crate::door::Told;
use crate::evaluate::naive;
use crate::frame::{Frame, word};
use crate::language::check::{Piece, Step};
use crate::language::claim::{Claim, Mood, conditioned};
use crate::language::english::{Phraser, relation};
use crate::language::syntax::{Connective, Quantifier};
use crate::language::template::{Reading, Verb};
use crate::language::term::{Form, Term, Type};

pub(super) fn explain(
    mut frame: Frame,
    check: &TypedCheck,
    step: usize,
    is_of_sentence: bool,
) -> Option<Told> {
    let Step::Clause { grade, condition, message } = check.steps.get(step)? else { return None };
    let is_operation = frame.instruction.is_some_and(|it| it.opcode() == op::SpecConstantOp)
        && check.site.bucket != Bucket::Opcode(op::SpecConstantOp)
        && frame.move_to_operation().is_some();
    let is_hazard = grade.is_hazard() && is_of_sentence;
    let explainer = Explainer { context: frame.context, frame: RefCell::new(frame), is_hazard };
    let mut reasons = Vec::new();
    // The trigger's own guard is said by the site's subject; of the others, those on operands tell the reader why.
    let guards = check.steps[..step].iter().skip(check.site.guard.iter().count());
    for guard in guards.filter_map(|step| if let Step::When(guard) = step { Some(guard) } else { None }) {
        reasons.extend(explainer.reason(guard, true).filter(|_| !is_hazard));
    }
    let (failing, wanted) = explainer.narrow(condition, true, &mut reasons);
    let message = match message {
        Some(pieces) => pieces.iter().map(|piece| explainer.piece(piece)).collect(),
        None => {
            reasons.dedup();
            let (stated, failure) = explainer.failure(failing, wanted);
            // The failure may say a reason again.
            reasons.retain(|Reason { claim, is_presence }| {
                let is_evident = *is_presence && explainer.mentions(failing, &claim.subject);
                !is_evident && stated.as_ref() != Some(&claim.subject)
            });
            let facts: Vec<Claim> = reasons.into_iter().map(|reason| reason.claim).collect();
            conditioned(check.site.subject.as_deref(), &facts, &failure)
        }
    };
    let (word, causes) = match explainer.causes(failing) {
        Some((subject, causes)) => (explainer.blamed_word(subject), causes),
        None => (explainer.blamed_word(failing).or_else(|| explainer.blamed_word(condition)), Vec::new()),
    };
    let word = word.map(|word| word + usize::from(is_operation && word >= OpSpecConstantOp::Opcode));
    let [target, _, variable, _] = explainer.frame.borrow().subject();
    let notes = variable.or(target).and_then(|id| explainer.context.module.definition_index(id));
    let notes = notes.map(|index| (index, "it applies to this".into())).into_iter();
    let notes = notes.chain(causes).collect();
    Some(Told { message, word, notes, ..Told::default() })
}

struct Explainer<'a> {
    context: &'a Context<'a>,
    /// Quantifier variables stay set to the item that fails.
    frame: RefCell<Frame<'a>>,
    /// The sentence demands nothing, and only leaves the instruction undefined.
    is_hazard: bool,
}

impl Explainer<'_> {
    fn value(&self, term: &Term) -> Option<i64> {
        naive::value(&mut self.frame.borrow_mut(), term)
    }

    fn is(&self, term: &Term, truth: bool) -> bool {
        self.value(term) == Some(truth.into())
    }

    fn worded<T>(&self, word: impl FnOnce(Phraser) -> T) -> T {
        let grammar = self.context.grammar;
        word(Phraser::naming(grammar, &|term| self.name(term)))
    }

    /// The smallest part of a condition that is not as wanted, and what is wanted of that part.
    fn narrow<'t>(&self, term: &'t Term, wanted: bool, reasons: &mut Vec<Reason>) -> (&'t Term, bool) {
        match &term.form {
            Form::Not(inner) => self.narrow(inner, !wanted, reasons),
            Form::Logic(Connective::Implies, a, b) if wanted => {
                reasons.extend(self.reason(a, true));
                self.narrow(b, true, reasons)
            }
            Form::Logic(connective @ (Connective::And | Connective::Or), a, b)
                if (*connective == Connective::And) == wanted =>
            {
                self.narrow(if self.is(a, !wanted) { a } else { b }, wanted, reasons)
            }
            Form::If([condition, a, b]) => {
                let holds = self.is(condition, true);
                reasons.extend(self.reason(condition, holds));
                self.narrow(if holds { a } else { b }, wanted, reasons)
            }
            Form::Quantified { quantifier, body, .. } if (*quantifier == Quantifier::All) == wanted => {
                self.find_item(term, !wanted);
                self.narrow(body, wanted, reasons)
            }
            _ => (term, wanted),
        }
    }

    /// The branch that an `if` takes in this module; any other term as it is.
    fn taken<'t>(&self, term: &'t Term) -> &'t Term {
        let Form::If([condition, a, b]) = &term.form else { return term };
        self.value(condition).map_or(term, |holds| self.taken(if holds != 0 { a } else { b }))
    }

    /// Sets a quantifier's variables to the first item for which its body has this truth.
    fn find_item(&self, term: &Term, truth: bool) {
        let Form::Quantified { slot, list, body, .. } = &term.form else { return };
        let items = naive::list(&mut self.frame.borrow_mut(), list).unwrap_or_default();
        for (&item, position) in items.iter().zip(0..) {
            self.frame.borrow_mut().variables[*slot..*slot + 2]
                .copy_from_slice(&[Some(item), Some(position)]);
            if self.is(body, truth) {
                return;
            }
        }
    }

    /// Only the alternative that holds. `None` if that is too long to read, or goes without saying.
    fn reason(&self, term: &Term, truth: bool) -> Option<Reason> {
        const LONGEST: usize = 160;
        let variables = self.frame.borrow().variables;
        let (cause, negated) = self.narrow(term, !truth, &mut Vec::new());
        let claim = self.worded(|phraser| phraser.claim(cause, Mood { must: false, negated }));
        self.frame.borrow_mut().variables = variables;
        let is_presence = matches!(cause.form, Form::Described { reading: Reading::Present, .. });
        let is_option = matches!(cause.form, Form::Call(primitive, _) if primitive.name() == "option");
        let is_usual = negated && (is_presence || is_option);
        let is_worth_saying = !is_usual && !counts_positions(cause) && claim.to_string().len() < LONGEST;
        is_worth_saying.then_some(Reason { claim, is_presence })
    }

    fn phrase(&self, term: &Term) -> String {
        self.worded(|phraser| phraser.phrase(term))
    }

    /// Whether a term reads with this subject in it.
    fn mentions(&self, term: &Term, subject: &str) -> bool {
        let term = self.taken(term);
        let parts = match &term.form {
            Form::Described { arguments, .. } => arguments.iter().collect(),
            form => form.children(),
        };
        term.of != Type::Truth && self.phrase(term) == subject
            || parts.iter().any(|it| self.mentions(it, subject))
    }

    /// The subject of which the failure states what it is, if any, and the failure.
    fn failure(&self, term: &Term, wanted: bool) -> (Option<String>, String) {
        let mood = Mood { must: true, negated: !wanted };
        let (subject, found, demand) = match &term.form {
            Form::Call(..) | Form::Described { .. } if self.is_hazard => {
                let fact = self.worded(|phraser| phraser.claim(term, Mood { must: false, negated: wanted }));
                return (None, format!("{fact}, which leaves the instruction undefined"));
            }
            Form::Binary(operator, a, b) if !matches!(a.form, Form::Constant(_)) => {
                let b = self.taken(b);
                let mut expected = self.worded(|phraser| phraser.compared(b, a.of));
                let by_name = a.of == Type::Id && b.of == Type::Id;
                if !matches!(b.form, Form::Constant(_)) && !by_name {
                    expected = format!("{expected}, which is {}", self.found(b, false));
                }
                let (subject, found) =
                    (self.phrase(a), if by_name { self.shown(a) } else { self.found(a, false) });
                if self.is_hazard {
                    let (mood, relation) = relation(*operator, Mood { must: false, ..mood });
                    let fact = if mood.negated && found == expected {
                        "which leaves the instruction undefined".into()
                    } else {
                        format!(
                            "but the instruction is undefined unless it {}{relation} {expected}",
                            mood.verb(Verb::Is)
                        )
                    };
                    return (Some(subject.clone()), format!("{subject} is {found}, {fact}"));
                }
                let is_evident = subject == found || by_name && self.name(self.taken(a)).is_some();
                let (mood, relation) = relation(*operator, mood);
                (
                    subject,
                    (!is_evident).then_some(found),
                    format!("{}{relation} {expected}", mood.verb(Verb::Is)),
                )
            }
            Form::Described { reading: Reading::Is(complement), arguments, .. }
                if self.value(&arguments[0]).is_some() =>
            {
                let expected = self.worded(|phraser| phraser.filled(complement, arguments));
                let found = self.found(&arguments[0], term.summary.reads_definition);
                let found = (wanted || found != expected).then_some(found);
                (self.phrase(&arguments[0]), found, format!("{} {expected}", mood.verb(Verb::Is)))
            }
            _ => {
                let mut evidence = Vec::new();
                // Of one thing that must not be so, the demand says all.
                if wanted || matches!(term.form, Form::Logic(..)) {
                    self.gather(term, &mut evidence);
                }
                let demand = self.worded(|phraser| phraser.claim(term, mood));
                let but = if evidence.is_empty() { "" } else { ", but " };
                return (None, format!("{demand}{but}{}", evidence.join(" and ")));
            }
        };
        match found {
            Some(found) => (Some(subject.clone()), format!("{subject} is {found}, but {demand}")),
            None => (None, format!("{subject} {demand}")),
        }
    }

    /// What the values that a condition turns on are in this module.
    fn gather(&self, term: &Term, evidence: &mut Vec<String>) {
        const MOST: usize = 3;
        let parts: Vec<&Term> = match &term.form {
            Form::Quantified { .. } => return,
            _ if term.of != Type::Truth => {
                if self.value(term).is_some()
                    && !term.is_list
                    && !matches!(term.form, Form::Constant(_))
                    && term.of != Type::Instruction
                {
                    let fact = format!("{} is {}", self.phrase(term), self.found(term, false));
                    evidence.extend((!evidence.contains(&fact) && evidence.len() < MOST).then_some(fact));
                }
                return;
            }
            // What these find says no more than that they are false.
            Form::Described { reading: Reading::Present | Reading::Known, .. } => return,
            Form::Call(primitive, _)
                if matches!(primitive.name(), "decorated" | "member_decorated" | "has_member_with") =>
            {
                return;
            }
            Form::Described { arguments, .. } => arguments.iter().collect(),
            form => form.children(),
        };
        parts.into_iter().for_each(|part| self.gather(part, evidence));
    }

    /// A value as it is: an id by its type, and by its instruction where the check asks for that.
    fn found(&self, term: &Term, by_definition: bool) -> String {
        let context = self.context;
        let Some(id) = word(self.value(term)).filter(|_| term.of.is_id()) else { return self.shown(term) };
        let description = context.describe(id);
        let kind = context.facts.id(id).map(|facts| facts.kind());
        match context.module.definition(id).map(|it| it.extended_spec().map_or(it.name(), |spec| spec.name()))
        {
            Some(name) if context.facts.ty(id).opcode() == op::TypeVoid && kind != Some(IdKind::Type) => {
                format!("the result of {name}")
            }
            Some(_) if by_definition && kind == Some(IdKind::Type) => format!("a type ({description})"),
            Some(name) if by_definition && !matches!(kind, Some(IdKind::Other | IdKind::Label)) => {
                format!("{description} from {name}")
            }
            _ => description,
        }
    }

    /// A value by its name or number.
    fn shown(&self, term: &Term) -> String {
        let (context, value) = (self.context, self.value(term));
        match (term.of, word(value), value) {
            (Type::Id | Type::Declared, Some(id), _) => context.name(id),
            (Type::Instruction, Some(index), _) => {
                match (context.facts.entry_point(index), context.instruction(index)) {
                    (Some(entry), _) => format!(
                        "entry point {:?}",
                        entry.name(context.module).chars().take(80).collect::<String>()
                    ),
                    (_, Some(it)) => it
                        .result()
                        .map_or(it.name().into(), |id| format!("{} {}", it.name(), context.name(id))),
                    _ => "no instruction".into(),
                }
            }
            (_, _, Some(value)) => Phraser::new(context.grammar).constant(value, term.of),
            _ => "unknown".into(),
        }
    }

    /// An operand or a variable as this module names it.
    fn name(&self, term: &Term) -> Option<String> {
        match &term.form {
            _ if term.is_list => None,
            Form::If([condition, ..]) if self.value(condition).is_some() => {
                Some(self.phrase(self.taken(term)))
            }
            Form::Operand { name, .. } if term.of.is_id() => {
                self.value(term).map(|_| format!("{name} {}", self.shown(term)))
            }
            Form::Variable { name, slot } => self.value(term).and_then(|_| match *slot {
                TARGET | VARIABLE => Some(format!("{name} {}", self.shown(term))),
                MEMBER | DATA_TYPE => None,
                _ => Some(self.shown(term)),
            }),
            _ => None,
        }
    }

    fn piece(&self, piece: &Piece) -> String {
        match piece {
            Piece::Text(text) => text.clone(),
            Piece::Value(term) if term.of == Type::Declared => self.found(term, false),
            Piece::Value(term) => self.shown(term),
        }
    }

    /// The first argument and the notes of the first primitive in a condition that has any notes.
    fn causes<'t>(&self, term: &'t Term) -> Option<(&'t Term, Vec<(usize, String)>)> {
        let Form::Call(primitive, arguments) = &term.form else {
            return term
                .form
                .children()
                .into_iter()
                .filter(|it| it.of == Type::Truth)
                .find_map(|it| self.causes(it));
        };
        let value = |at: usize| match arguments.get(at) {
            Some(it) if it.is_list || it.of == Type::Text => None,
            Some(it) => word(self.value(it)),
            None => Some(0),
        };
        let values = [value(0)?, value(1)?, value(2)?];
        let notes = primitive.notes(&self.frame.borrow(), values);
        arguments.first().filter(|_| !notes.is_empty()).zip(Some(notes))
    }

    /// Where the first operand that the term reads stands in the instruction.
    fn blamed_word(&self, term: &Term) -> Option<usize> {
        let instruction = self.frame.borrow().instruction?;
        match &term.form {
            Form::Operand { access, .. } => {
                access::offset(instruction, *access).filter(|&at| at < instruction.words().len())
            }
            Form::Variable { .. } if term.of.is_id() => {
                let id = word(self.value(term))?;
                instruction.used_ids_with_offsets().filter(|&(_, used)| used == id).last().map(|(at, _)| at)
            }
            Form::Described { arguments, value, .. } => {
                arguments.iter().chain([value]).find_map(|part| self.blamed_word(part))
            }
            form => form.children().into_iter().find_map(|part| self.blamed_word(part)),
        }
    }
}

/// Why a clause applies in this module.
#[derive(PartialEq)]
struct Reason {
    claim: Claim,
    /// It only says that an operand is there.
    is_presence: bool,
}

/// Whether a condition is first of all about a quantifier's position, which means nothing to a reader.
fn counts_positions(term: &Term) -> bool {
    match &term.form {
        Form::Constant(_) => term.of == Type::Integer,
        Form::Variable { slot, .. } => term.of == Type::Integer && *slot != MEMBER,
        Form::Binary(_, first, _) | Form::Logic(_, first, _) | Form::Not(first) => counts_positions(first),
        Form::Described { reading: Reading::Is(_), arguments, .. } => counts_positions(&arguments[0]),
        _ => false,
    }
}
