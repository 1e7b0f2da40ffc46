//! All the sites of one check.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ops::Deref;

use super::site::Site;
use super::term::Term;

pub(crate) struct Sites {
    all: Vec<Site>,
    /// Each site asks for the same names, and a check may have thousands of sites.
    asked: RefCell<BTreeMap<String, Option<Term>>>,
}

impl Sites {
    pub fn new(all: Vec<Site>) -> Self {
        Self { all, asked: RefCell::default() }
    }

    /// What a name stands for at the first site that has it.
    pub(super) fn name(&self, name: &str) -> Option<Term> {
        if let Some(term) = self.asked.borrow().get(name) {
            return term.clone();
        }
        let is_operand = name.starts_with(char::is_uppercase);
        let term =
            self.all.iter().find_map(|site| if is_operand { site.name(name) } else { site.bound(name) });
        self.asked.borrow_mut().insert(name.into(), term.clone());
        term
    }
}

impl Deref for Sites {
    type Target = [Site];

    fn deref(&self) -> &[Site] {
        &self.all
    }
}
