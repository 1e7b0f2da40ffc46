//! Modules by profiles, with the reason for each miss.

use std::io::{self, Write};

use spirule_engine::{ProfileFit, Reason, Report};

use crate::inert::{inert, inert_line};

/// The characters that a column takes in a terminal.
const COLUMN: usize = 7;

#[derive(Default)]
pub struct FitTable {
    pub profiles: Vec<String>,
    pub rows: Vec<FitRow>,
}

pub struct FitRow {
    pub module: String,
    /// One for each profile.
    pub cells: Vec<Cell>,
    /// Each reason once, with the columns that it holds for.
    pub reasons: Vec<(Reason, Vec<usize>)>,
    /// The same for each thing that the fit depends on, and that a profile does not state.
    pub doubts: Vec<(String, Vec<usize>)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cell {
    Yes,
    /// No rule is broken, but the profile does not state all that the module depends on.
    Maybe,
    No,
}

impl Cell {
    fn of(fit: &ProfileFit) -> Self {
        match (fit.fits, fit.not_checked.is_empty()) {
            (true, true) => Self::Yes,
            (true, false) => Self::Maybe,
            (false, _) => Self::No,
        }
    }

    pub fn word(self) -> &'static str {
        match self {
            Self::Yes => "yes",
            Self::Maybe => "maybe",
            Self::No => "no",
        }
    }
}

impl FitTable {
    pub fn add(&mut self, report: &Report) {
        let fits = &report.profiles;
        if self.profiles.is_empty() {
            self.profiles = fits.iter().map(|fit| fit.profile.clone()).collect();
        }
        self.rows.push(FitRow {
            module: report.name.clone(),
            cells: fits.iter().map(Cell::of).collect(),
            reasons: grouped(fits, |fit| fit.reasons.clone()),
            doubts: grouped(fits, |fit| {
                Vec::from_iter((Cell::of(fit) == Cell::Maybe).then(|| fit.not_checked.join(", ")))
            }),
        });
    }

    /// How many modules fit the profile in this column, in words.
    pub fn tally(&self, column: usize) -> String {
        let count = |cell| self.rows.iter().filter(|row| row.cells.get(column) == Some(&cell)).count();
        let sure = format!("{} of {} fit", count(Cell::Yes), self.rows.len());
        match count(Cell::Maybe) {
            0 => sure,
            doubtful => format!("{sure}, and {doubtful} may"),
        }
    }

    /// The profiles in these columns, in words.
    pub fn names(&self, columns: &[usize]) -> String {
        Vec::from_iter(columns.iter().filter_map(|&column| self.profiles.get(column).cloned())).join(", ")
    }

    /// The profiles' names are long, so each heads its column on a line of its own.
    pub(crate) fn write(&self, out: &mut impl Write) -> io::Result<()> {
        if self.rows.is_empty() {
            return Ok(());
        }
        let bars = |count: usize| format!("{:COLUMN$}", "|").repeat(count);
        for (column, profile) in self.profiles.iter().enumerate() {
            writeln!(out, "{}{}: {}", bars(column), inert_line(profile), self.tally(column))?;
        }
        writeln!(out, "{}", bars(self.profiles.len()).trim_end())?;
        for row in &self.rows {
            let cells: String = row.cells.iter().map(|cell| format!("{:COLUMN$}", cell.word())).collect();
            writeln!(out, "{cells}{}", inert(&row.module))?;
            let reasons = row.reasons.iter().map(|(it, on)| (on, format!("{} [{}]", it.message, it.rule)));
            let doubts = row.doubts.iter().map(|(names, on)| (on, format!("it also depends on {names}")));
            // A mark in each column that the reason holds for.
            for (columns, text) in reasons.chain(doubts) {
                let mark = |column| format!("{:COLUMN$}", if columns.contains(&column) { " ^" } else { "" });
                let marks: String = (0..self.profiles.len()).map(mark).collect();
                writeln!(out, "{marks}  {}", inert(&text))?;
            }
        }
        writeln!(out)
    }
}

/// Each item of any profile, with the columns of those that have it.
fn grouped<T: PartialEq>(fits: &[ProfileFit], items: impl Fn(&ProfileFit) -> Vec<T>) -> Vec<(T, Vec<usize>)> {
    let mut groups: Vec<(T, Vec<usize>)> = Vec::new();
    for (column, fit) in fits.iter().enumerate() {
        for item in items(fit) {
            match groups.iter_mut().find(|(known, _)| *known == item) {
                Some((_, columns)) => columns.push(column),
                None => groups.push((item, vec![column])),
            }
        }
    }
    groups
}
