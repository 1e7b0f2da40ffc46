//! What must come once, in pairs or in order, and loads of what nothing has written.

use spirule_engine::{Context, Findings, Native};
use spirule_spirv::analyses::flow::{Flow, Order, States};
use spirule_spirv::facts::EntryPoint;
use spirule_spirv::operands::*;
use spirule_spirv::{
    Instruction, Traits, execution_mode as mode, execution_model as model, op, scope, storage_class,
};

use super::clause;

/// The state of an invocation that has taken a wrong step. It stays there, so a path draws one finding.
const BROKEN: u8 = 3;

pub(super) fn check(context: &Context, findings: &mut Findings) {
    let Some(flow) = context.flow() else { return };
    let mut paths = Paths { context, flow, findings };
    paths.interlocks();
    paths.mesh_outputs();
    paths.mesh_tasks();
    paths.split_barriers(scope::Workgroup);
    paths.split_barriers(scope::Subgroup);
    paths.loads();
}

/// Whether some invocations, or all of them, are in one of these states. Those that went wrong earlier do not count.
#[derive(Clone, Copy, PartialEq)]
enum Share {
    Some,
    All,
}

fn share(states: States, wanted: &[u8]) -> Option<Share> {
    let (states, wanted) = (states & !(1 << BROKEN), wanted.iter().fold(0, |all, state| all | 1 << state));
    (states & wanted != 0).then_some(if states & !wanted == 0 { Share::All } else { Share::Some })
}

/// Whether an entry point has no path that ends in one of these states.
fn never_ends_in(order: &Order, good: &[u8]) -> bool {
    order.outcomes.iter().any(|&states| states != 0 && share(states, good).is_none())
}

struct Paths<'p, 'f> {
    context: &'p Context<'p>,
    flow: Flow<'p>,
    findings: &'p mut Findings<'f>,
}

impl Paths<'_, '_> {
    /// The ids of some entry points' functions, if there are any.
    fn roots(&self, is_wanted: impl Fn(&EntryPoint) -> bool) -> Option<Vec<u32>> {
        let wanted = self.context.facts.entry_points().iter().filter(|entry| is_wanted(entry));
        Some(wanted.map(|entry| entry.function).collect::<Vec<_>>()).filter(|roots| !roots.is_empty())
    }

    fn report(&mut self, clause: Native, at: Instruction, share: Share, fault: &str) {
        let paths = if share == Share::All { "every path" } else { "some paths" };
        self.findings.report(clause, at, || format!("on {paths} to here, {fault}"));
    }

    fn interlocks(&mut self) -> Option<()> {
        let [before, inside, after] = [0, 1, 2];
        let modes = mode::PixelInterlockOrderedEXT..=mode::ShadingRateInterlockUnorderedEXT;
        let facts = self.context.facts;
        let has_mode =
            |entry: &EntryPoint| modes.clone().any(|it| facts.execution_mode(entry.function, it).is_some());
        let order =
            self.flow.order(&self.roots(|entry| entry.model == model::Fragment && has_mode(entry))?, |it| {
                match it.opcode() {
                    op::BeginInvocationInterlockEXT => Some(&[1, BROKEN, BROKEN]),
                    op::EndInvocationInterlockEXT => Some(&[BROKEN, 2, BROKEN]),
                    _ => None,
                }
            });
        // A path that never begins the section draws only a warning: a shader may well declare the mode in vain.
        let is_certain = never_ends_in(&order, &[before, after]) && !order.returns.is_empty();
        let clause = |share| match share {
            Share::All if is_certain => clause::interlock_once,
            _ => clause::interlock_once_on_each_path,
        };
        for &(it, states) in &order.steps {
            let faults: &[(&[u8], _)] = match it.opcode() {
                op::BeginInvocationInterlockEXT => {
                    &[(&[inside, after], "the critical section has begun before")]
                }
                _ => &[
                    (&[before], "no critical section has begun"),
                    (&[after], "the critical section has ended before"),
                ],
            };
            if let Some((share, fault)) =
                faults.iter().find_map(|(wrong, fault)| Some((share(states, wrong)?, fault)))
            {
                self.report(clause(share), it, share, fault);
            }
        }
        let begin =
            order.steps.iter().map(|step| step.0).find(|it| it.opcode() == op::BeginInvocationInterlockEXT);
        let unfinished =
            |state| order.returns.iter().find_map(|&(it, states)| Some((it, share(states, &[state])?)));
        let (end, clause, fault) = match (unfinished(inside), unfinished(before)) {
            (Some((end, share)), _) => (end, clause(share), "without ending its critical section"),
            (_, Some((end, _))) => {
                (end, clause::interlock_once_on_each_path, "without having begun a critical section")
            }
            _ => return None,
        };
        let reported = self
            .findings
            .report(clause, begin.unwrap_or(end), || format!("an invocation can return {fault}"));
        begin.map(|_| _ = reported.note(end, "it returns here"))
    }

    fn mesh_outputs(&mut self) -> Option<()> {
        let [unset, set] = [0, 1];
        let facts = self.context.facts;
        // The target of a copy is in the same place.
        let is_write = |it: Instruction| {
            (it.is(Traits::STORE) || it.opcode() == op::CopyMemory)
                && facts.ty(it.word(OpStore::Pointer)).storage_class() == Some(storage_class::Output)
        };
        let roots = self.roots(|entry| entry.model == model::MeshEXT)?;
        let writes = self.flow.order(&roots, |it| match it.opcode() {
            op::SetMeshOutputsEXT => Some(&[1]),
            _ => is_write(it).then_some(&[]),
        });
        let early = |wanted| {
            writes.steps.iter().find(|&&(it, states)| is_write(it) && share(states, &[unset]) == Some(wanted))
        };
        if let Some(&(write, _)) = early(Share::All) {
            let message = || "this writes an output, and no path to it has run OpSetMeshOutputsEXT".into();
            self.findings.report(clause::mesh_outputs_set_first, write, message).word(OpStore::Pointer);
        } else if let Some(&(write, _)) = early(Share::Some) {
            let message =
                || "this writes an output, and some paths to it have not run OpSetMeshOutputsEXT".into();
            self.findings
                .report(clause::mesh_outputs_set_on_each_path, write, message)
                .word(OpStore::Pointer);
        }
        let order =
            self.flow.order(&roots, |it| (it.opcode() == op::SetMeshOutputsEXT).then_some(&[1, BROKEN]));
        for (it, share) in order.steps.iter().filter_map(|&(it, states)| Some((it, share(states, &[set])?))) {
            let is_certain = share == Share::All && never_ends_in(&order, &[unset, set]);
            let clause = if is_certain {
                clause::mesh_outputs_set_once
            } else {
                clause::mesh_outputs_set_once_on_each_path
            };
            self.report(clause, it, share, "OpSetMeshOutputsEXT has run before");
        }
        Some(())
    }

    /// `OpEmitMeshTasksEXT` ends its invocation, so one that returns has not run it.
    fn mesh_tasks(&mut self) -> Option<()> {
        let order = self.flow.order(&self.roots(|entry| entry.model == model::TaskEXT)?, |_| None);
        for (it, _) in order.returns.into_iter().filter(|&(_, states)| states != 0) {
            let message = || "the task shader can return here without having run OpEmitMeshTasksEXT".into();
            self.findings.report(clause::mesh_tasks_emitted, it, message);
        }
        Some(())
    }

    fn split_barriers(&mut self, scope: u32) -> Option<()> {
        let [fresh, arrived, waited] = [0, 1, 2];
        let halves = [op::ControlBarrierArriveEXT, op::ControlBarrierWaitEXT];
        let is_half = |it: &Instruction| halves.contains(&it.opcode());
        let scope_of =
            |it: Instruction| self.context.facts.constant_value(it.word(OpControlBarrier::Execution));
        halves.into_iter().find(|&it| self.context.module.has(it))?;
        let order = self.flow.order(&self.roots(|_| true)?, |it| match it.opcode() {
            _ if !is_half(&it) || scope_of(it) != Some(scope.into()) => None,
            op::ControlBarrierArriveEXT => Some(&[1, BROKEN, 1]),
            _ => Some(&[BROKEN, 2, BROKEN]),
        });
        let is_doomed = never_ends_in(&order, &[fresh, arrived, waited]);
        for &(it, states) in &order.steps {
            let faults: &[_] = match it.opcode() {
                op::ControlBarrierArriveEXT => &[(
                    arrived,
                    [clause::arrives_once, clause::arrives_once_on_each_path],
                    "the invocation has already arrived, and has not waited since",
                )],
                _ => &[
                    (
                        fresh,
                        [clause::arrives_first, clause::arrives_first_on_each_path],
                        "the invocation has not arrived at a split barrier of this scope",
                    ),
                    (
                        waited,
                        [clause::waits_once, clause::waits_once_on_each_path],
                        "the invocation has already waited, and has not arrived since",
                    ),
                ],
            };
            for &(wrong, [certain, possible], fault) in faults {
                let Some(share) = share(states, &[wrong]) else { continue };
                self.report(
                    if is_doomed && share == Share::All { certain } else { possible },
                    it,
                    share,
                    fault,
                );
                self.report(clause::split_barriers_pair, it, share, fault);
            }
        }
        Some(())
    }

    fn loads(&mut self) {
        if !self.findings.wants(clause::written_before_read) {
            return;
        }
        for (load, variable) in self.flow.loads_of_unwritten_workgroup_variables() {
            let message =
                || format!("this reads {}, which nothing in the module writes", self.context.name(variable));
            self.findings.report(clause::written_before_read, load, message).word(OpLoad::Pointer);
        }
        for (load, root) in self.flow.unwritten_loads() {
            let message = || match self.context.name(root) {
                name if load.word(OpLoad::Pointer) == root => {
                    format!("this reads {name}, which no path to here has written")
                }
                name => format!("this reads a part of {name} that no path to here has written"),
            };
            self.findings.report(clause::written_before_read, load, message).word(OpLoad::Pointer);
        }
    }
}
