//! A pair once more, for a verifier that knows only a part of SPIR-V.

use super::sketch::Sketch;
use super::trial::Trials;
use super::values::Stock;
use crate::Pair;

/// Each is made to both modules, alone and after those before it.
const EDITS: [fn(&Sketch) -> Sketch; 7] = [
    |it| with_target(it, "spv1.6", "spv1.3"),
    |it| it.with_operands(|id| Some(format!("%null_{}", id.strip_prefix("%undef_")?))),
    |it| {
        it.with_operands(|id| {
            Some(id.replace("_Workgroup_", "_Function_").replace("_Private_", "_Function_"))
        })
    },
    |it| it.with_header("Kernel", |word| word == "GLCompute"),
    |it| with_target(it, "spv1.3", "spv1.0"),
    |it| it.with_operands(|id| Some(Stock::parse(id).filter(|it| it.core == "u32")?.with_core("i32").id())),
    |it| it.with_operands(|id| Some(format!("%undef_{}", id.strip_prefix("%null_")?))),
];

fn with_target(sketch: &Sketch, old: &str, new: &str) -> Sketch {
    sketch.edited(|it| it.header.iter_mut().filter(|word| *word == old).for_each(|word| *word = new.into()))
}

pub(super) fn of<'a>(trials: &'a Trials, pair: &Pair) -> impl Iterator<Item = Pair> + use<'a> {
    let (rule, others, first) = (
        pair.rule.clone(),
        pair.also.len(),
        [&pair.invalid, &pair.valid].map(|it| Sketch::parse(&it.sketch)),
    );
    let (mut seen, mut last) = (vec![first.clone()], first.clone());
    let mut try_pair = move |[invalid, valid]: &[Sketch; 2]| {
        let sketches = [invalid.clone(), valid.clone()];
        (!seen.contains(&sketches)).then(|| seen.push(sketches))?;
        trials.run(valid.clone()).filter(|it| it.faults.is_empty())?;
        trials.pair(&rule, &trials.run(invalid.clone())?, valid).filter(|it| it.also.len() <= others)
    };
    EDITS.into_iter().flat_map(move |edit| {
        let further = last.each_ref().map(edit);
        let added = try_pair(&further).inspect(|_| last = further);
        added.into_iter().chain(try_pair(&first.each_ref().map(edit)))
    })
}
