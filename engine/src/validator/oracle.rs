//! Compares the three evaluators.

use spirule_spirv::Module;
use spirule_spirv::facts::Facts;

use super::Validator;
use super::visit::{Sieved, visit};
use crate::Context;
use crate::bucket::Bucket;
use crate::evaluate::interpreter::Interpreter;
use crate::evaluate::naive;
use crate::frame::{Frame, Subject};
use crate::language::check::Step;
use crate::rulebook::rows::GUARD;

impl Validator {
    /// Evaluates every condition of every edition in each way on each instruction, decoration and built-in. Gives
    /// how many it evaluated, or the first rule on which the ways differ. It is for tests.
    #[doc(hidden)]
    pub fn compare_evaluators(&self, module: &Module) -> Result<usize, String> {
        let facts = Facts::new(module);
        let context = Context::new(&facts, None, &self.selection, &self.book.printed);
        let mut compared = Ok(0);
        visit(Frame::new(&context, None, Subject::default()), Some, |&bucket, frame| {
            compared = compared.clone().and_then(|count| Ok(count + self.compare_bucket(bucket, frame)?));
        });
        compared
    }

    fn compare_bucket(&self, bucket: Bucket, frame: &mut Frame) -> Result<usize, String> {
        let tables = self.book.rulebook.tables();
        let every_edition = vec![u64::MAX; tables.documents.len()];
        let selected = self.book.selected(frame.context);
        let [suspects, selected_suspects] = [&every_edition[..], &selected].map(|editions| {
            Sieved::of(&self.book, bucket, frame, editions).map_or(0, |it| it.suspects(frame, editions))
        });
        let (place, mut compared) = (frame.instruction, 0);
        for check in tables.checks_in(bucket.key()).range() {
            let id = tables.id_of_unit(tables.checks[check].unit);
            let typed =
                self.book.typed(bucket.key(), check).ok_or_else(|| format!("{id} does not type again"))?;
            // A module that has no rare document gets another screen.
            let unit = &tables.units[tables.checks[check].unit as usize];
            let binds = selected[unit.document as usize] & unit.editions.set().0 != 0;
            let suspects = if binds { suspects & selected_suspects } else { suspects };
            let mut is_guarded = false;
            for row in &tables.steps[tables.checks[check].steps.range()] {
                let (Step::When(term) | Step::Clause { condition: term, .. }) =
                    &typed.steps[row.ordinal as usize]
                else {
                    continue;
                };
                frame.context.renew_work();
                let (value, naive) =
                    (Interpreter(tables).value(frame, row.condition), naive::value(frame, term));
                if value != naive {
                    return Err(format!("{id} at {place:?}: interpreted {value:?}, naive {naive:?}"));
                }
                is_guarded |= row.grade == GUARD && value != Some(1);
                let is_wanted = frame.context.wants_hazards || !row.is_hazard();
                let runs =
                    !is_guarded && is_wanted && (row.reads_profile == 0 || frame.context.profile.is_some());
                if runs && value == Some(0) && suspects & tables.checks[check].bit() == 0 {
                    return Err(format!("{id} at {place:?}: the sieve lets a false clause through"));
                }
                compared += 1;
            }
        }
        Ok(compared)
    }
}
