//! `spirule._native`. It trades in bytes and JSON; `python/spirule/` gives those their types.
//!
//! Whatever takes time lets go of the interpreter, so that other threads run.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use spirule_choices::{Choices, Validators};
use spirule_engine::{PipelineModule, Profile, Report, Target};
use spirule_rules::built_in::rulebook;
use spirule_spirv::{Disassembler, Module, Version};

fn refused(why: impl ToString) -> PyErr {
    PyValueError::new_err(why.to_string())
}

/// A report as JSON, and as the command prints it.
fn rendered(report: &Report) -> (String, String) {
    (serde_json::to_string(report).unwrap_or_default(), spirule_formats::report_text(report))
}

#[pyclass(frozen, module = "spirule._native")]
struct Validator(Validators);

#[pymethods]
impl Validator {
    #[new]
    fn new(python: Python, options: Vec<(String, String)>) -> PyResult<Self> {
        let make = || {
            let mut choices = Choices::default();
            options.iter().try_for_each(|(name, value)| choices.push_in_process(name, value))?;
            Validators::new(&rulebook(), &choices)
        };
        python.detach(make).map(Self).map_err(refused)
    }

    fn validate(&self, python: Python, name: &str, data: &[u8]) -> (String, String) {
        python.detach(|| rendered(&self.0.validate(name, data)))
    }

    fn validate_pipeline(
        &self,
        python: Python,
        modules: Vec<(String, Vec<u8>)>,
    ) -> PyResult<Vec<(String, String)>> {
        self.0.admit_pipeline().map_err(refused)?;
        let modules: Vec<_> = modules.iter().map(|(name, data)| PipelineModule::new(name, data)).collect();
        Ok(python.detach(|| self.0.validate_pipeline(&modules).iter().map(rendered).collect()))
    }
}

#[pyfunction]
fn assemble(python: Python, text: &str, target: &str) -> PyResult<Vec<u8>> {
    let version = Version::from_word(target.parse::<Target>().map_err(refused)?.spirv_version());
    let assembly =
        python.detach(|| spirule_spirv::assemble(rulebook().grammar(), text, version)).map_err(refused)?;
    Ok(assembly.words.into_iter().flat_map(u32::to_le_bytes).collect())
}

#[pyfunction]
fn disassemble(python: Python, data: &[u8], raw_id: bool) -> PyResult<String> {
    let text = |module: Module| {
        if raw_id { Disassembler::numeric() } else { Disassembler::new(&module) }.module(&module)
    };
    python.detach(|| Module::decode(rulebook().grammar(), data).map(text)).map_err(refused)
}

/// A file's text, whichever way Windows saved it.
#[pyfunction]
fn decode_text(data: &[u8]) -> String {
    spirule_spirv::decode_text(data).into_owned()
}

#[pyfunction]
fn profiles() -> Vec<&'static str> {
    Profile::names().collect()
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{Validator, assemble, decode_text, disassemble, profiles};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
