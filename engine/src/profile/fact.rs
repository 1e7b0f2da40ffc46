//! The value of one feature or property.

use std::collections::BTreeSet;
use std::fmt;

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Fact {
    Truth(bool),
    Number(i64),
    /// The bits of a mask, or the value of an enumeration.
    Names(BTreeSet<String>),
}

impl Fact {
    /// The inverse of its `Display`.
    pub fn parse(text: &str) -> Self {
        let names = |_| Self::Names(text.split_terminator(',').map(String::from).collect());
        text.parse().map(Self::Truth).or(text.parse().map(Self::Number)).unwrap_or_else(names)
    }

    /// What holds of the property `name` on a device that keeps both promises.
    pub fn and(self, other: Self, name: &str) -> Self {
        match (self, other) {
            (Self::Truth(a), Self::Truth(b)) => Self::Truth(a || b),
            (Self::Number(a), Self::Number(b)) => {
                Self::Number(if less_is_more(name) { a.min(b) } else { a.max(b) })
            }
            (Self::Names(mut all), Self::Names(more)) => {
                all.extend(more);
                Self::Names(all)
            }
            (_, other) => other,
        }
    }

    /// What holds on one that keeps either.
    pub fn or(self, other: Self, name: &str) -> Option<Self> {
        Some(match (self, other) {
            (Self::Truth(a), Self::Truth(b)) => Self::Truth(a && b),
            (Self::Number(a), Self::Number(b)) => {
                Self::Number(if less_is_more(name) { a.max(b) } else { a.min(b) })
            }
            (Self::Names(a), Self::Names(b)) => Self::Names(&a & &b),
            _ => return None,
        })
    }
}

/// Whether a device with a lower value takes more modules.
fn less_is_more(name: &str) -> bool {
    name.starts_with("min") || name.ends_with("Alignment") || name.contains("Reserved")
}

impl fmt::Display for Fact {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Truth(truth) => truth.fmt(out),
            Self::Number(number) => number.fmt(out),
            Self::Names(names) => Vec::from_iter(names.iter().map(String::as_str)).join(",").fmt(out),
        }
    }
}
