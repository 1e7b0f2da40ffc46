//! The words of a module's header.

use spirule_engine::{Context, Findings};
use spirule_spirv::Version;

use super::clause;

pub(super) fn check(context: &Context, findings: &mut Findings) {
    let (module, newest) = (context.module, Version::from_word(context.target.spirv_version()));
    let word = module.words()[1];
    if word & 0xff00_00ff != 0 || module.version() < Version::new(1, 0) {
        findings.report(clause::header_version, None, || {
            format!("the header's version word, {word:#010x}, is not a version")
        });
    } else if module.version() > newest {
        let (version, target) = (module.version(), context.target);
        findings.report(clause::target_version, None, || {
            format!("the module is SPIR-V {version}, but {target} takes at most {newest}")
        });
    }
    if module.schema() != 0 {
        findings.report(clause::header_schema, None, || {
            format!("the header's reserved word is {}, not 0", module.schema())
        });
    }
}
