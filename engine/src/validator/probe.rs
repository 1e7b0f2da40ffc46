//! Which clauses a module breaks, without words, for a search that tries many modules.

use spirule_spirv::Module;
use spirule_spirv::facts::Facts;

use super::Validator;
use super::judge::Cause;
use crate::rulebook::rows::native_number;
use crate::{Check, Context, Report, Severity};

pub struct Probe<'v> {
    pub broken: Vec<Broken<'v>>,
    /// For each false clause that is no breach, the amendments that allow it.
    pub excused: Vec<Vec<Check<'v>>>,
}

/// One false clause, at one instruction.
pub struct Broken<'v> {
    pub check: Check<'v>,
    /// As in [`crate::Clause`].
    pub clause: u32,
    pub severity: Severity,
    pub instruction: Option<usize>,
    /// A bit for each operand that the clause reads, by its place in the grammar. A native clause may read any.
    pub operands: u32,
}

impl Validator {
    /// `None` past the work limit.
    #[doc(hidden)]
    pub fn probe(&self, module: &Module) -> Option<Probe<'_>> {
        let facts = Facts::new(module);
        let context = Context::new(&facts, None, &self.selection, &self.book.printed);
        let (mut judge, tables) = (self.judge(&context), self.book.rulebook.tables());
        judge.excused = Some(Vec::new());
        judge.run_passes();
        judge.account_for_documents(&mut Report::default());
        judge.run_checks();
        context.spend(0)?;
        let broken = judge.found.iter().map(|finding| {
            let (clause, operands) = match finding.breach.cause {
                Cause::Clause { check, step, .. } => {
                    (tables.checks[check].number_of(&tables.steps[step]), tables.steps[step].operands)
                }
                Cause::Native { english, .. } => (native_number(english), u32::MAX),
            };
            let check = Check::at(&self.book.rulebook, finding.breach.unit as usize);
            Broken {
                check,
                clause,
                severity: finding.severity,
                instruction: finding.breach.instruction,
                operands,
            }
        });
        let checks =
            |units: &Vec<u32>| units.iter().map(|&it| Check::at(&self.book.rulebook, it as usize)).collect();
        Some(Probe {
            broken: broken.collect(),
            excused: judge.excused.iter().flatten().map(checks).collect(),
        })
    }
}
