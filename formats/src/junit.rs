//! JUnit XML: one test case for each file.

use std::io::{self, Write};

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};
use spirule_engine::{Report, Severity};

use crate::summary::{Summary, Unreadable};
use crate::{Setting, inert, run_notes, text};

const NAME: &str = "spirule";

/// The test cases wait here, because the suite's counts stand in front of them.
pub(crate) struct Suite(Box<TestSuite>);

impl Default for Suite {
    fn default() -> Self {
        Self(TestSuite::new(NAME).into())
    }
}

impl Suite {
    pub fn add_module(&mut self, report: &Report) -> io::Result<()> {
        let text = written(|out| text::write_module(out, report, false))?;
        let mut case = case(&report.name, TestCaseStatus::success());
        if report.valid {
            case.system_out = text.map(Into::into);
        } else {
            case.status = TestCaseStatus::non_success(NonSuccessKind::Failure);
            case.status.set_description(text.unwrap_or_default());
            if let Some(first) = report.diagnostics.iter().find(|it| it.severity == Severity::Error) {
                case.status.set_type(&*inert(&first.rule)).set_message(&*inert(&first.message));
            }
        }
        self.0.add_test_case(case);
        Ok(())
    }

    pub fn add_unreadable(&mut self, file: &Unreadable) {
        let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
        status.set_type("unreadable").set_message(&*inert(&file.reason));
        self.0.add_test_case(case(&file.name, status));
    }

    pub fn finish(mut self, out: &mut impl Write, setting: &Setting, summary: &Summary) -> io::Result<()> {
        let target = setting.target_env.iter().map(|target| ("target_env", target));
        let editions = summary.editions.iter().map(|(document, edition)| (document.as_str(), edition));
        for (name, value) in [("catalog", &setting.catalog)].into_iter().chain(target).chain(editions) {
            self.0.add_property((&*inert(name), &*inert(value)));
        }
        let notes = written(|out| text::write_notes(out, run_notes(setting, &summary.unchecked_rules)))?;
        self.0.system_out = notes.map(Into::into);
        quick_junit::Report::new(NAME).add_test_suite(*self.0).serialize(out).map_err(io::Error::other)
    }
}

fn case(name: &str, status: TestCaseStatus) -> TestCase {
    let mut case = TestCase::new(&*inert(name), status);
    case.set_classname(NAME);
    case
}

/// What `write` writes, if anything.
fn written(write: impl FnOnce(&mut Vec<u8>) -> io::Result<()>) -> io::Result<Option<String>> {
    let mut text = Vec::new();
    write(&mut text)?;
    Ok((!text.is_empty()).then(|| String::from_utf8_lossy(&text).trim_end().into()))
}
