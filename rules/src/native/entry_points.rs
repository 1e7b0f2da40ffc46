//! Entry points and execution modes that are wrong only together with others.

use spirule_engine::{Context, Findings};
use spirule_spirv::facts::EntryPoint;
use spirule_spirv::operands::OpExecutionMode::{Mode, Parameters};
use spirule_spirv::{Instruction, execution_mode as mode, execution_model as model, op};

use super::{clause, enumerant, repeats};

pub(super) fn check(context: &Context, findings: &mut Findings) {
    let (module, entries) = (context.module, context.facts.entry_points());
    let at = |entry: &EntryPoint| module.instruction(entry.instruction as usize);
    if let [entry] = entries {
        return check_modes(context, findings, entry.function);
    }
    // Specialization chooses among conditional entry points, so those may share a name.
    let mut plain: Vec<_> = entries.iter().filter(|entry| at(entry).opcode() == op::EntryPoint).collect();
    for (first, again) in repeats(&mut plain, |entry| (entry.model, entry.name(module))) {
        let model = enumerant(context, "ExecutionModel", again.model);
        let message = || format!("a second {model} entry point is named {:?}", again.name(module));
        findings.report(clause::entry_point_unique, at(again), message).note(at(first), "the first");
    }
    let mut sorted: Vec<_> = entries.iter().collect();
    sorted.sort_by_key(|entry| entry.function);
    sorted.dedup_by_key(|entry| entry.function);
    sorted.iter().for_each(|entry| check_modes(context, findings, entry.function));

    let with = |models: [u32; 2]| entries.iter().find(|entry| models.contains(&entry.model));
    if let Some((ext, nv)) = with([model::TaskEXT, model::MeshEXT]).zip(with([model::TaskNV, model::MeshNV]))
    {
        let message = || "the module has both EXT and NV mesh shading entry points".into();
        findings.report(clause::one_kind_of_mesh_shading, at(ext), message).note(at(nv), "the NV one");
    }
}

fn check_modes(context: &Context, findings: &mut Findings, function: u32) {
    let modes = context.facts.execution_modes(function);
    if modes.len() < 2 {
        return;
    }
    // The modes that control floats are given once for each width or type, and some exclude each other there.
    let key = |it: &Instruction| match it.word(Mode) {
        mode::DenormPreserve | mode::DenormFlushToZero => (mode::DenormPreserve, it.word(Parameters)),
        mode::RoundingModeRTE | mode::RoundingModeRTZ => (mode::RoundingModeRTE, it.word(Parameters)),
        mode::SignedZeroInfNanPreserve
        | mode::FPFastMathDefault
        | mode::RoundingModeRTPINTEL..=mode::FloatingPointModeIEEEINTEL => {
            (it.word(Mode), it.word(Parameters))
        }
        other => (other, 0),
    };
    for (first, again) in repeats(&mut modes.collect::<Vec<_>>(), key) {
        let [one, other] = [first, again].map(|it| enumerant(context, "ExecutionMode", it.word(Mode)));
        let entry = context.name(function);
        let name = match first.word(Mode) {
            _ if one == other => clause::mode_once,
            mode::DenormPreserve | mode::DenormFlushToZero => clause::one_denorm_mode,
            _ => clause::one_rounding_mode,
        };
        let message = || match one == other {
            true => format!("{entry} is given {one} a second time"),
            false => format!("{entry} has both {one} and {other} for {}-bit floats", first.word(Parameters)),
        };
        findings.report(name, again, message).note(first, "the other");
    }
}
