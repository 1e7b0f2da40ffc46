//! Words a false clause. The headline states the fact, the conditions go in a note, and the help says what to change.

mod amounts;
mod headline;
mod help;
mod narrow;
mod witness;

use spirule_spirv::operands::OpSpecConstantOp;
use spirule_spirv::{Instruction, op};
use witness::Explainer;

use super::book::TypedCheck;
use crate::bucket::Bucket;
use crate::door::Told;
use crate::frame::Frame;
use crate::language::check::Step;
use crate::words::listed;

pub(super) fn explain(
    mut frame: Frame,
    check: &TypedCheck,
    step: usize,
    is_of_sentence: bool,
) -> Option<Told> {
    let Step::Clause { grade, condition, message } = check.steps.get(step)? else { return None };
    let is_named = |it: &Instruction| {
        it.opcode() == op::SpecConstantOp && check.site.bucket != Bucket::Opcode(it.opcode())
    };
    let is_operation = frame.instruction.filter(is_named).inspect(|&it| frame.move_to_named(it)).is_some();
    let explainer = Explainer::new(frame, &check.site, grade.is_hazard() && is_of_sentence);
    // The trigger's own guard goes without saying; the others tell the reader why the rule applies.
    let guards = check.steps[..step].iter().skip(check.site.guard.iter().count());
    let guards = guards.filter_map(|step| if let Step::When(guard) = step { Some(guard) } else { None });
    let mut reasons: Vec<String> = guards.flat_map(|guard| explainer.reasons(guard, true)).collect();
    let (failing, wanted) = explainer.narrow(condition, true, &mut reasons);
    let is_conditional = !reasons.is_empty();
    let mut told = match message {
        Some(pieces) => Told::new(pieces.iter().map(|piece| explainer.piece(piece)).collect()),
        None => {
            let mut told = explainer.headline(failing, wanted);
            let enumerant = check.site.enumerant.as_ref().filter(|name| !told.message.contains(*name));
            let is_said = |reason: &str| {
                let class =
                    reason.strip_prefix("the storage class is ").map(|class| format!("{class} variable"));
                told.message.contains(class.as_deref().unwrap_or(reason))
            };
            reasons.retain(|reason| !explainer.is_hazard && !is_said(reason));
            let enumerant = enumerant.filter(|name| reasons.iter().all(|reason| !reason.contains(*name)));
            reasons.dedup();
            reasons.splice(..0, enumerant.and_then(|name| explainer.use_of(name)));
            let because =
                (!reasons.is_empty()).then(|| format!("this applies because {}", listed(&reasons, "and")));
            told.details.extend(because);
            told
        }
    };
    told.help = explainer.help(failing, wanted, is_conditional);
    let (word, causes) = match explainer.causes(failing) {
        Some((subject, causes)) => (explainer.blamed_word(subject), causes),
        None => (explainer.blamed_word(failing).or_else(|| explainer.blamed_word(condition)), Vec::new()),
    };
    told.word = word.map(|word| word + usize::from(is_operation && word >= OpSpecConstantOp::Opcode));
    let decorated = explainer.decorated().and_then(|id| explainer.context.module.definition_index(id));
    told.notes =
        decorated.map(|index| (index, "it applies to this".into())).into_iter().chain(causes).collect();
    Some(told)
}
