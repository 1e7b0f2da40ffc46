//! Turns a TOSA operator's table of supported types into clauses, so that a fault names one argument.

use crate::regex;

/// How the table starts. Its first column says which profile has a row, which a module does not declare.
pub(super) const HEADER: &str = "Enabling profile/extension | ";

/// One argument's cell in each row.
struct Column {
    /// The argument, or its value, in the rule language.
    subject: String,
    /// An element type such as `int8`, or a number.
    cells: Vec<String>,
    /// What is demanded of it in every row. Only the operands have sentences of their own for that.
    shape: Vec<String>,
}

pub(super) struct Table(Vec<Column>);

impl Table {
    /// `subject` gives the expression for a name in the header, and `value` the number of an enumerated one.
    pub fn read(
        lines: &[&str],
        subject: impl Fn(&str) -> Option<String>,
        value: impl Fn(&str) -> Option<u32>,
    ) -> Option<Self> {
        let (header, rows) = lines.split_first()?;
        let rows: Vec<Vec<&str>> = rows.iter().map(|row| row.split(" | ").skip(1).collect()).collect();
        let width = rows.first()?.len();
        let mut titles: Vec<&str> = header.split(" | ").skip(1).collect();
        // An argument that has one type has an empty cell in each row.
        if titles.len() > width {
            titles.retain(|&title| title != "indices");
        }
        if titles.len() != width || rows.iter().any(|row| row.len() != width) {
            return None;
        }
        let mut columns = Vec::new();
        for (position, title) in titles.into_iter().enumerate() {
            let cells: Vec<&str> = rows.iter().map(|row| row[position]).collect();
            for name in title.split(", ") {
                columns.push(Column::read(subject(name)?, &cells, &value)?);
            }
        }
        Some(Self(columns))
    }

    pub fn clauses(&self) -> Vec<String> {
        let shapes = self.0.iter().flat_map(|column| column.shape.clone());
        shapes.chain((0..self.0.len()).flat_map(|position| self.clauses_of(position))).collect()
    }

    /// What the columns before it leave for this one.
    fn clauses_of(&self, position: usize) -> Vec<String> {
        let (earlier, column) = (&self.0[..position], &self.0[position]);
        if let Some(twin) = earlier.iter().find(|it| it.cells == column.cells) {
            return vec![format!("component({}) == component({})", column.subject, twin.subject)];
        }
        let deciding: Vec<&Column> = earlier
            .iter()
            .enumerate()
            .filter(|(at, it)| !earlier[..*at].iter().any(|before| before.decides(it)))
            .map(|(_, it)| it)
            .collect();
        let rows = 0..column.cells.len();
        let allowed = |row: usize| {
            let alike =
                rows.clone().filter(|&other| deciding.iter().all(|it| it.cells[other] == it.cells[row]));
            column.is_one_of(alike)
        };
        let demands = distinct(rows.clone().map(allowed));
        if demands.len() == 1 {
            return demands;
        }
        let conditional = |demand: &String| {
            let rows = rows.clone().filter(|&row| allowed(row) == *demand);
            let condition = match &deciding[..] {
                [only] => only.is_one_of(rows),
                several => {
                    let of_row =
                        |row| several.iter().map(|it| it.is_one_of([row])).collect::<Vec<_>>().join(" and ");
                    distinct(rows.map(of_row)).join(" or ")
                }
            };
            format!("({condition}) implies {demand}")
        };
        demands.iter().map(conditional).collect()
    }
}

impl Column {
    fn read(subject: String, cells: &[&str], value: impl Fn(&str) -> Option<u32>) -> Option<Self> {
        let typed = regex!(r"^%(?:ts_)?([a-z0-9]+)(?:_(?:r(\d)|r\[rank\]|s\w+))?$");
        let Some(types) = cells.iter().map(|cell| typed.captures(cell)).collect::<Option<Vec<_>>>() else {
            let number = |cell: &&str| Some(cell.parse().ok().or_else(|| value(cell))?.to_string());
            let subject = if subject.contains('(') { subject } else { format!("value({subject})") };
            return Some(Self {
                subject,
                cells: cells.iter().map(number).collect::<Option<_>>()?,
                shape: Vec::new(),
            });
        };
        let mut shape = Vec::new();
        if !cells[0].starts_with("%ts_") {
            shape.push(format!("{subject} is scalar"));
        } else if subject.contains("ResultType") {
            shape.push(format!("{subject} is tensor"));
            shape.extend(types[0].get(2).map(|rank| format!("tensor_rank({subject}) == {}", rank.as_str())));
        }
        // `bool` alone is the pattern for a scalar or a vector.
        let cells = types.iter().map(|found| found[1].replace("bool", "boolean")).collect();
        Some(Self { subject, cells, shape })
    }

    /// Whether rows that agree in this column agree in the other.
    fn decides(&self, other: &Self) -> bool {
        let pairs = || self.cells.iter().zip(&other.cells);
        pairs().all(|(own, theirs)| pairs().all(|(same, again)| own != same || theirs == again))
    }

    fn is_one_of(&self, rows: impl IntoIterator<Item = usize>) -> String {
        let mut cells = distinct(rows.into_iter().map(|row| self.cells[row].clone()));
        cells.sort();
        format!("{} is {}", self.subject, cells.join(" | "))
    }
}

fn distinct(items: impl Iterator<Item = String>) -> Vec<String> {
    let mut kept = Vec::new();
    for item in items {
        if !kept.contains(&item) {
            kept.push(item);
        }
    }
    kept
}
