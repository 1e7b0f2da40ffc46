//! Explicit layout: offsets and strides, under each set of rules that a type is used with.

mod clauses;
mod measure;
mod roots;
mod walk;

use spirule_engine::{Context, Findings};
use spirule_spirv::capability;

use self::measure::Measures;
use self::roots::roots;
use self::walk::Walk;

pub(super) fn check(context: &Context, findings: &mut Findings) {
    if !context.facts.has_capability(capability::Shader) || context.options.is_set("skip-block-layout") {
        return;
    }
    let mut roots = roots(context).peekable();
    let Some(&first) = roots.peek() else { return };
    let measures = Measures::new(context);
    let mut walk = Walk::new(context, findings, &measures, first);
    roots.for_each(|root| walk.check(root));
}
