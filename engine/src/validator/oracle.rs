//! Compares the compiled evaluator with the naive one.

use spirule_spirv::Module;
use spirule_spirv::facts::Facts;

use super::Validator;
use crate::Context;
use crate::evaluate::compiler::Compiler;
use crate::evaluate::frame::{Frame, Subject};
use crate::evaluate::naive;
use crate::evaluate::question::{Answers, Witness};
use crate::language::check::Step;
use crate::language::site::Bucket;

impl Validator {
    /// Evaluates every condition of every edition both ways on each instruction, decoration and built-in. Gives
    /// how many it evaluated, or the first rule on which the two differ. It is for tests.
    #[doc(hidden)]
    pub fn compare_evaluators(&self, module: &Module) -> Result<usize, String> {
        let (facts, tables) = (Facts::new(module), self.book.rulebook.tables());
        let context = Context::new(&facts, None, &self.selection, &self.book);
        let instructions = module.instructions().flat_map(|it| {
            let buckets = [
                Some(Bucket::Opcode(it.opcode())),
                it.extended().map(|(set, number)| Bucket::Extended(set, number)),
            ];
            buckets.into_iter().flatten().map(move |bucket| (bucket, it.index(), Subject::default()))
        });
        let mut compared = 0;
        for (bucket, instruction, subject) in instructions.chain(super::run::subjects(&facts)) {
            let mut frame = Frame::new(&context, Some(module.instruction(instruction)), subject);
            let whole = frame.clone();
            let mut compiler = Compiler::new(tables, Answers::new(Witness { frame: &whole, enabled: &[] }));
            for check in
                tables.buckets.iter().filter(|row| row.key == bucket.key()).flat_map(|row| row.checks.range())
            {
                let id = tables
                    .text(tables.rules[tables.units[tables.checks[check].unit as usize].rule as usize].id);
                let typed = self.book.typed(check).ok_or(format!("{id} does not type again"))?;
                for row in &tables.steps[tables.checks[check].steps.range()] {
                    let (Step::When(term) | Step::Clause { condition: term, .. }) =
                        &typed.steps[row.ordinal as usize]
                    else {
                        continue;
                    };
                    let (compiled, naive) =
                        (compiler.compile(row.condition).value(&mut frame), naive::value(&mut frame, term));
                    if compiled != naive {
                        return Err(format!(
                            "{id} at instruction {instruction}: compiled {compiled:?}, naive {naive:?}"
                        ));
                    }
                    compared += 1;
                }
            }
        }
        Ok(compared)
    }
}
