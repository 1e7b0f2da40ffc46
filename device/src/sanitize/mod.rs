//! Instruments an entry point, so that a run reports the run-time rules that it breaks.
//!
//! Each guarded operand has a record in one extra buffer: how often it failed, and the invocation and values of the
//! first failure. The table of addresses and the shadow of workgroup memory follow the records.

mod accesses;
mod addresses;
mod builder;
mod faults;
mod guards;
mod invocation;
mod physical;
mod records;
mod texels;
mod workgroup;

use std::collections::BTreeSet;

use spirule_spirv::operands::*;
use spirule_spirv::{Analyses, Facts, Module, op};

use self::accesses::Sizes;
use self::addresses::Addresses;
use self::builder::Builder;
use self::faults::Fault;
use self::guards::{GuardedOperand, Guards};
use self::records::{Buffer, RECORD_WORDS};
use self::workgroup::{Shadow, Workgroup};
use crate::reflect::Reflection;
use crate::task::{Data, Task};
use crate::values::Scalar;

pub(crate) struct Instrumented {
    pub module: Vec<u32>,
    /// The execution model, which says what names an invocation.
    model: u32,
    guarded: Vec<GuardedOperand>,
    shadow: Option<Shadow>,
    unchecked: BTreeSet<String>,
}

/// A run-time rule that an instruction of the original module broke.
pub(crate) struct Finding {
    pub rule: &'static str,
    pub instruction: usize,
    pub message: String,
    /// The other access of a race, and what to say of it.
    pub note: Option<(usize, String)>,
}

impl Instrumented {
    /// Also gives the sanitizer's buffer, which must become the task's next one, at this `binding` of descriptor set 0.
    /// There is none if the entry point has nothing to guard.
    pub fn new(
        facts: &Facts,
        reflection: &Reflection,
        task: &Task,
        binding: u32,
        with_workgroups: bool,
    ) -> Option<(Self, Data)> {
        let (module, analyses) = (facts.module(), Analyses::new(facts));
        let sizes = Sizes::new(&analyses);
        let mut g = Guards::new(Builder::new(facts, reflection.entry), task);
        let mut addresses = Addresses::new(&mut g.builder);
        let mut workgroup = with_workgroups
            .then(|| Workgroup::new(&mut g, &analyses, &sizes, &reflection.functions, task))
            .flatten();
        let first_function = facts.functions().first().map_or(0, |function| function.instructions.start);
        // Only non-semantic instructions follow the functions, and they may name the entry points that go.
        let end = facts.functions().last().map_or(0, |function| function.instructions.end);
        for instruction in module.instructions_in(first_function..end) {
            let function = facts.function_of(instruction.index());
            let Some(function) = function.filter(|function| reflection.functions.contains(function)) else {
                g.builder.code.extend(instruction.words());
                continue;
            };
            g.at = instruction.index();
            if instruction.opcode() == op::Unreachable {
                let header = module.instruction(facts.functions()[function as usize].instructions.start);
                g.unreachable(header.word(OpFunction::ResultType));
                continue;
            }
            let mut words = g.operands(instruction);
            texels::guard(&mut g, instruction, &mut words);
            addresses.guard(&mut g, &sizes, instruction, &mut words);
            workgroup.iter_mut().for_each(|it| it.guard(&mut g, instruction, &words));
            g.builder.code.extend(words);
            workgroup.iter().for_each(|it| it.follow(&mut g, instruction));
        }
        if g.guarded.is_empty() && g.unchecked.is_empty() {
            return None;
        }

        let mut data = Data::from(vec![0; g.guarded.len().max(1) * RECORD_WORDS * 4]);
        let buffer = Buffer::new(&mut g.builder, binding);
        buffer.add_record_function(&mut g.builder, g.record);
        addresses.finish(&mut g.builder, buffer, task, &mut data, task.buffers.len());
        let shadow = workgroup.map(|it| it.finish(&mut g, buffer, task.groups, &mut data));
        let Guards { builder, guarded, unchecked, .. } = g;
        let module = builder.finish(first_function);
        Some((Self { module, model: reflection.entry.model, guarded, shadow, unchecked }, data))
    }

    pub fn watches_workgroups(&self) -> bool {
        self.shadow.is_some()
    }

    /// What the buffer says after a run: once for each rule at each instruction, and once for each race.
    pub fn findings(&self, original: &Module, buffer: &[u8]) -> Vec<Finding> {
        let words: Vec<_> = Scalar::U32.read(buffer).take(self.guarded.len() * RECORD_WORDS).collect();
        let (records, _) = words.as_chunks::<RECORD_WORDS>();
        let mut failed: Vec<_> =
            self.guarded.iter().zip(records).filter(|(_, record)| record[0] > 0).collect();
        // An operand that a guard has replaced may lead invocations to memory that they would not have touched.
        if !failed.iter().all(|(it, _)| it.fault.is_of_workgroup_memory()) {
            failed.retain(|(it, _)| !it.fault.is_of_workgroup_memory());
        }
        let findings = failed.into_iter().map(|(it, &[count, x, y, z, values @ ..])| {
            let again = if count > 1 { format!(", the first of {count} faults here") } else { String::new() };
            let invocation = invocation::describe(self.model, [x, y, z]);
            let shadow = self.shadow.as_ref().filter(|_| matches!(it.fault, Fault::Race(_)));
            let finding = Finding {
                rule: it.fault.rule(original.instruction(it.instruction).opcode()),
                instruction: it.instruction,
                message: format!("{} in {invocation}{again}", it.fault.describe(values)),
                note: shadow.and_then(|shadow| shadow.note(values[0])),
            };
            (it.fault, finding)
        });
        without_repeats(findings.collect())
    }

    /// What the run did not check.
    pub fn gaps(&self, buffer: &[u8]) -> impl Iterator<Item = String> {
        let late = self.shadow.as_ref().and_then(|shadow| shadow.gap(Scalar::U32.read(buffer)));
        self.unchecked.iter().cloned().chain(late)
    }
}

/// Either access of a race may see the other. And a read that came too early is told as the race that it lost.
fn without_repeats(findings: Vec<(Fault, Finding)>) -> Vec<Finding> {
    let races = findings.iter().filter_map(|(_, it)| Some([it.instruction, it.note.as_ref()?.0]));
    let (racing, mut seen) = (BTreeSet::from_iter(races.flatten()), BTreeSet::new());
    let is_new = |(fault, it): &(Fault, Finding)| {
        let other = it.note.as_ref().map_or(it.instruction, |note| note.0);
        !(matches!(fault, Fault::Unwritten) && racing.contains(&it.instruction))
            && seen.insert((it.rule, it.instruction.min(other), it.instruction.max(other)))
    };
    findings.into_iter().filter(is_new).map(|(_, finding)| finding).collect()
}
