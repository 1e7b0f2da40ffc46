//! One binding that two stages use as different descriptor types.

use std::collections::{BTreeMap, BTreeSet};

use spirule_engine::PipelineFindings;

use super::stage::Stage;
use crate::native::bindings::Bound;

pub(super) fn check(stages: &[Stage], findings: &mut PipelineFindings) {
    let (mut first_uses, mut blamed) = (BTreeMap::new(), BTreeSet::new());
    for stage in stages {
        // The module's own checks compare the stage's later variables of a binding with its first.
        let mut own = BTreeSet::new();
        let all = stage.used.iter().filter_map(|&variable| Bound::of(stage.context, variable));
        for bound in all.filter(|bound| own.insert(bound.binding)) {
            let &mut (earlier, first) = first_uses.entry(bound.binding).or_insert((stage, bound));
            let Some(clause) =
                bound.conflict(first).filter(|_| blamed.insert((stage.module, bound.variable)))
            else {
                continue;
            };
            let message = || {
                format!(
                    "{stage} uses {} as {}, but {earlier} uses it as {}",
                    bound.place(),
                    bound.noun(),
                    first.noun()
                )
            };
            let reported = stage.report(findings, clause, stage.definition(bound.variable), message);
            earlier.show_at(reported, earlier.definition(first.variable), "declares it here");
        }
    }
}
