//! Shrinks a module, valid or not, while it stays interesting.
//!
//! Each kind of cut is tried at many places at once, then at fewer, and all kinds again until none is taken.

mod cut;

use std::collections::HashSet;

use spirule_spirv::{Instruction, Module, op};

use self::cut::{Cut, is_merge, is_terminator, only_describes};

/// Where a kind of cut can be made, and how.
struct Kind {
    places: fn(&Module) -> Vec<usize>,
    cut: fn(&mut Cut, Instruction),
}

/// The coarse ones first, since each trial takes as long as the module is.
const KINDS: [Kind; 9] = [
    Kind { places: |it| those(it, |it| it.opcode() == op::Function), cut: remove },
    Kind { places: unused, cut: remove },
    Kind { places: |it| those(it, |it| it.opcode() == op::Function), cut: |cut, it| cut.flatten(it.index()) },
    Kind { places: |it| those(it, is_removable), cut: remove },
    Kind { places: branches, cut: |cut, it| cut.redirect(it.index(), None) },
    Kind { places: branches, cut: |cut, it| cut.redirect(it.index(), merge_of(it).or(labels(it).next())) },
    Kind { places: branches, cut: |cut, it| cut.redirect(it.index(), labels(it).next()) },
    Kind { places: branches, cut: |cut, it| cut.redirect(it.index(), labels(it).last()) },
    Kind { places: |it| those(it, leads_to_next), cut: |cut, it| cut.join(it.index()) },
];

/// The smallest module that was found. `is_interesting` holds for `module`, and an error of it ends the search.
pub fn reduce<E>(
    mut module: Module<'static>,
    mut is_interesting: impl FnMut(&Module) -> Result<bool, E>,
) -> Result<Module<'static>, E> {
    loop {
        let before = module.words().len();
        for kind in &KINDS {
            let mut places = (kind.places)(&module);
            let mut size = places.len();
            while size > 0 {
                // From the end, so that uses go before their definitions, and a cut moves no place that is still to try.
                let mut end = places.len();
                while end > 0 {
                    let (start, mut cut) = (end.saturating_sub(size), Cut::new(&module));
                    places[start..end].iter().for_each(|&at| (kind.cut)(&mut cut, module.instruction(at)));
                    let smaller = Some(cut.finish()).filter(|words| words.len() < module.words().len());
                    if let Some(next) =
                        smaller.and_then(|words| Module::from_words(module.grammar(), words).ok())
                        && is_interesting(&next)?
                    {
                        module = next.into_owned();
                        places = (kind.places)(&module);
                    }
                    end = start.min(places.len());
                }
                size = (size / 2).min(places.len());
            }
        }
        if module.words().len() == before {
            return Ok(module);
        }
    }
}

fn remove(cut: &mut Cut, instruction: Instruction) {
    cut.remove(instruction.index());
}

fn those(module: &Module, is_chosen: fn(Instruction) -> bool) -> Vec<usize> {
    module.instructions().filter(|it| is_chosen(*it)).map(Instruction::index).collect()
}

fn is_removable(instruction: Instruction) -> bool {
    let frames = matches!(
        instruction.opcode(),
        op::MemoryModel | op::Function | op::FunctionParameter | op::FunctionEnd | op::Label
    );
    !frames && !is_terminator(instruction) && !is_merge(instruction)
}

/// The declarations that no function needs, and the names.
fn unused(module: &Module) -> Vec<usize> {
    let first_function =
        module.instructions().position(|it| it.opcode() == op::Function).unwrap_or(usize::MAX);
    let (mut needed, mut unused) = (HashSet::new(), Vec::new());
    for instruction in (0..module.instruction_count()).rev().map(|at| module.instruction(at)) {
        let is_idle = instruction.result().is_some_and(|id| !needed.contains(&id))
            && instruction.index() < first_function;
        if is_idle || matches!(instruction.opcode(), op::Name | op::MemberName | op::Line) {
            unused.push(instruction.index());
        } else if !only_describes(instruction) {
            needed.extend(instruction.used_ids());
        }
    }
    unused.reverse();
    unused
}

fn labels(instruction: Instruction<'_>) -> impl Iterator<Item = u32> {
    instruction
        .used_ids()
        .filter(move |&id| instruction.module().definition(id).is_some_and(|it| it.opcode() == op::Label))
}

fn branches(module: &Module) -> Vec<usize> {
    those(module, |it| is_terminator(it) && it.used_ids().next().is_some())
}

fn merge_of(terminator: Instruction) -> Option<u32> {
    let before = terminator.module().instruction(terminator.index().checked_sub(1)?);
    labels(before).next().filter(|_| is_merge(before))
}

fn leads_to_next(instruction: Instruction) -> bool {
    let next = labels(instruction).next().and_then(|id| instruction.module().definition_index(id));
    instruction.opcode() == op::Branch
        && next == Some(instruction.index() + 1)
        && merge_of(instruction).is_none()
}
