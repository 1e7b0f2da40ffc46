//! The way to the analyses of flow, and their causes in words.

use spirule_spirv::analyses::flow::{Cause, Flow};
use spirule_spirv::{Instruction, decoration};

use super::Context;

/// How much of the end of a file's name a note shows.
const LONGEST_NAME: usize = 200;

impl Context<'_> {
    /// `None` where no hazard is looked for, as under `--compat`.
    #[inline]
    pub fn flow(&self) -> Option<Flow<'_>> {
        self.wants_hazards.then(|| self.analyses.flow())
    }

    pub(crate) fn note_of(&self, cause: Cause) -> (usize, String) {
        let (instruction, text) = match cause {
            Cause::Call(it) => (it, format!("the function is called {}", self.whereabouts(it))),
            Cause::Ending(it) => (it, format!("some invocations end {}", self.whereabouts(it))),
            Cause::Branch(it, id) => {
                (it, format!("the branch {} depends on {}", self.whereabouts(it), self.name(id)))
            }
            Cause::Index(it, id) => {
                (it, format!("{} selects the descriptor {}", self.name(id), self.whereabouts(it)))
            }
            Cause::Input(it, variable) => {
                let built_in = self.facts.decoration_value(variable, None, decoration::BuiltIn);
                let input = match built_in.and_then(|value| self.grammar.enumerant("BuiltIn", value)) {
                    Some(built_in) => format!("the built-in {}", built_in.name()),
                    None => format!("the input {}", self.name(variable)),
                };
                (it, format!("that comes from {input}, which is read {}", self.whereabouts(it)))
            }
            Cause::Result(it) => (
                it,
                format!(
                    "that comes from {} {}, which gives each invocation its own result",
                    it.name(),
                    self.whereabouts(it)
                ),
            ),
        };
        (instruction.index(), text)
    }

    /// "at tile.comp:6", or "here" if the module has no source line for an instruction.
    fn whereabouts(&self, instruction: Instruction) -> String {
        self.facts.source_line(instruction.index()).map_or("here".into(), |at| {
            let start = at.file.ceil_char_boundary(at.file.len().saturating_sub(LONGEST_NAME));
            format!("at {}:{}", &at.file[start..], at.line)
        })
    }
}
