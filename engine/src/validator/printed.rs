//! Copies what the selected editions print in their tables out of the rulebook.

use spirule_spirv::Version;

use super::Book;
use crate::context::{Enables, Printed, PrintedCells, PrintedRow};
use crate::{Client, Origin};

impl Book {
    pub(super) fn printed(&self, client: Client) -> Printed {
        let enables = if client == Client::Vulkan { self.enables() } else { None };
        Printed { cells: self.cells().unwrap_or_default(), enables: enables.unwrap_or_default() }
    }

    fn cells(&self) -> Option<PrintedCells> {
        let (tables, core) =
            (self.rulebook.tables(), self.rulebook.documents().find(|it| it.origin() == Origin::Core)?);
        let version = |word| (word != 0).then(|| Version::from_word(word));
        let rows = tables.cells.iter().filter(|row| self.holds(core.index as u32, row.editions));
        let rows = rows.map(|row| PrintedRow {
            kind: row.kind,
            value: row.value,
            capabilities: tables.numbers[row.capabilities.range()].to_vec(),
            since: version(row.since),
            until: version(row.until),
        });
        Some(PrintedCells::new(rows.collect()))
    }

    fn enables(&self) -> Option<Enables> {
        let (tables, vulkan) = (self.rulebook.tables(), self.rulebook.document("Vulkan")?.index);
        let rows = tables.enables[tables.documents[vulkan].enables.range()].iter();
        let rows = rows.filter(|row| self.holds(vulkan as u32, row.editions));
        Some(Enables::new(
            rows.map(|row| [row.name, row.by, row.value, row.requires].map(|it| &tables.pool[it.range()])),
        ))
    }
}
