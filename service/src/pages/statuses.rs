//! The page that says what each status of a rule means.

use askama::Template;

use super::{Page, render};

/// Each status with its meaning. A check finds the breaches of these.
pub(super) const CHECKED: [(&str, &str); 7] = [
    (
        "grammar",
        "SPIR-V's machine-readable grammar decides it: operands, capabilities, versions and extensions.",
    ),
    ("derived", "spirule compiled its check from the specification's own sentence."),
    ("written", "Its check is written in spirule's rule language."),
    (
        "native",
        "Rust code checks it, because it is about a whole module, as control flow and memory layout are.",
    ),
    ("device", "It depends on the device, so it is checked only against a profile or a device, or in a run."),
    (
        "partial",
        "It is checked where the module gives enough away, as with a constant operand. Other breaches show only in a run.",
    ),
    ("covered", "Another rule makes the same demand, and a breach is reported under that rule's id."),
];

/// Nothing finds the breaches of these.
pub(super) const NOT_CHECKED: [(&str, &str); 4] = [
    ("runtime", "A module alone does not decide it, because it depends on values or state at run time."),
    ("informative", "It reads like a demand, but does not bind a module."),
    ("erratum", "The sentence is a mistake in its document. The rule's page gives the evidence."),
    (
        "unchecked",
        "It binds modules, and spirule has no check for it yet. A report names it where it may apply.",
    ),
];

#[derive(Template)]
#[template(path = "statuses.html")]
struct Statuses;

pub(super) async fn page() -> Page {
    render(&Statuses)
}
