//! Recognises the tables that define instructions and enumerants.

use spirule_catalog::{EditionSet, Entry};

use super::place::camel_case;
use super::{Operand, Topic};
use crate::markup::{Block, Cell, Row};
use crate::regex;

/// An instruction or an enumerant, and what its table says of it.
pub(super) struct Definition {
    pub topic: Topic,
    pub section: String,
    pub anchor: Option<String>,
    pub description: Vec<Block>,
    pub entry: Entry,
}

/// What a table defines; nothing if it is a plain table. `section` names a table that has no header.
pub(super) fn definitions(rows: &[Row], section: &str) -> Vec<Definition> {
    let instructions: Vec<_> = rows.windows(2).filter_map(|pair| instruction(&pair[0], &pair[1])).collect();
    if instructions.is_empty() { enumerants(rows, section) } else { instructions }
}

/// A row with the name, the description and the capabilities, above a row of words.
fn instruction(head: &Row, words: &Row) -> Option<Definition> {
    let (title, anchor, description) = head.first()?.split_title()?;
    let name = regex!(r"^([A-Za-z]\w*)( \(.*\))?$").captures(title)?.get(1)?.as_str();
    let words: Vec<String> = words.iter().map(Cell::text).collect();
    if !words.first()?.starts_with(|c: char| c.is_ascii_digit())
        || description.is_empty() && !name.starts_with("Op")
    {
        return None;
    }
    let numbered = |(index, word): (usize, &String)| Some((index, word.parse::<u32>().ok()?));
    let (index, number) = words.iter().enumerate().filter_map(numbered).next_back()?;
    let operands =
        words[index + 1..].iter().filter(|word| !word.is_empty()).map(|word| operand(word)).collect();
    let cells = head[1..].iter().map(Cell::text).collect::<Vec<_>>().join("\n");
    Some(Definition {
        topic: Topic::Instruction { name: name.into(), number, operands },
        section: name.into(),
        anchor: anchor.map(String::from),
        description,
        entry: entry("Op", name, number, &cells),
    })
}

fn operand(cell: &str) -> Operand {
    let cell = regex!(r"\nSee .*").replace(cell, "").replace('\n', " ");
    let name = match &cell[..] {
        "Result <id>" | "<id> Result" | "<id> Result <id>" => "Result",
        _ => regex!(r"^(?:.*(?:<id>|\.\.\.),? |Optional,? |(?:Literal(?: Number| String)?|literal) )*(.+)$")
            .captures(&cell)
            .and_then(|found| found.get(1))
            .map_or("", |name| name.as_str()),
    };
    Operand { name: name.trim_end_matches([',', '.', ' ']).into(), is_id: cell.contains("<id>") }
}

/// Rows of a value and a name, under a header that names the operand kind.
fn enumerants(rows: &[Row], section: &str) -> Vec<Definition> {
    let header = rows.first().filter(|row| row.first().is_some_and(|cell| value(&cell.text()).is_none()));
    let columns: Vec<String> =
        header.into_iter().flatten().flat_map(|cell| vec![cell.text(); cell.span]).collect();
    let title = columns.iter().take(2).find(|title| !title.is_empty()).map(|title| title.replace('\n', " "));
    let title =
        match title.as_deref().map(|title| title.trim_end_matches(" <id>").trim_start_matches("Reserved ")) {
            None | Some("Value") => section.into(),
            Some(title) if title.eq_ignore_ascii_case("builtin") => "BuiltIn".into(),
            Some(title) => title.replace(" mode", " Mode"),
        };
    rows.iter().filter_map(|row| enumerant(row, &title, &columns)).collect()
}

fn enumerant(row: &Row, table: &str, columns: &[String]) -> Option<Definition> {
    let value = value(&row.first()?.text())?;
    let (title, anchor, mut description) = row.get(1)?.split_title()?;
    let (_, [name, rest]) =
        regex!(r"^(\w*[A-Za-z]\w*)(?: ?\([^)]*\))?((?: [A-Z].* .*)?)$").captures(title)?.extract();
    if !rest.is_empty() {
        description.insert(0, Block::paragraph(rest.trim()));
    }
    let (mut cells, mut operands, mut column) = (String::new(), Vec::new(), row[0].span + row[1].span);
    for cell in &row[2..] {
        let (heading, text) = (columns.get(column).map_or("", String::as_str), cell.text());
        column += cell.span;
        if heading.contains("Operands") {
            operands.extend((!text.is_empty()).then(|| operand(&text)));
        } else if regex!(r"^(Description|Behavior)").is_match(heading) {
            description.extend(cell.blocks.iter().cloned());
        } else {
            cells = format!("{cells}\n{text}");
        }
    }
    let kind = operand_kind(table);
    Some(Definition {
        entry: entry(&kind, name, value, &cells),
        topic: Topic::Enumerant { kind, name: name.into(), value, operands },
        section: format!("{table}: {name}"),
        anchor: anchor.map(String::from),
        description,
    })
}

fn value(text: &str) -> Option<u32> {
    match text.split_once(" << ") {
        Some(("1", shift)) => 1u32.checked_shl(shift.parse().ok()?),
        _ => text.strip_prefix("0x").map_or_else(|| text.parse(), |hex| u32::from_str_radix(hex, 16)).ok(),
    }
}

/// The grammar's name for the operand kind that a table lists.
pub(crate) fn operand_kind(table: &str) -> String {
    let kind = camel_case(table);
    match &kind[..] {
        "MemoryOperands" => "MemoryAccess",
        "RayQueryCommittedType" => "RayQueryCommittedIntersectionType",
        "RayQueryCandidateType" => "RayQueryCandidateIntersectionType",
        "QuantizationMode" => "QuantizationModes",
        "OverflowMode" => "OverflowModes",
        "CooperativeMatrixReduceMode" => "CooperativeMatrixReduce",
        "CooperativeVectorMatrixComponentType" => "ComponentType",
        "FragmentShadingRateFlags" => "FragmentShadingRate",
        "TensorAddressingOperand" => "TensorAddressingOperands",
        _ => &kind,
    }
    .into()
}

/// Reads the cells that hold capabilities, versions and extensions.
fn entry(kind: &str, name: &str, value: u32, cells: &str) -> Entry {
    let version = |which: &str| {
        let mut found = regex!(r"Missing (before|after)\s+version (\d)\.(\d)").captures_iter(cells);
        let found = found.find(|found| &found[1] == which)?;
        found[2].parse().ok().zip(found[3].parse().ok())
    };
    let (mut capabilities, mut extensions) = (Vec::new(), Vec::new());
    for line in cells.lines().map(|line| line.trim_start_matches("Capability:")) {
        extensions.extend(regex!(r"SPV_\w+").find_iter(line).map(|name| name.as_str().to_string()));
        let names: Vec<&str> = line.split([',', ' ']).filter(|name| !["", "or"].contains(name)).collect();
        if names
            .iter()
            .all(|name| regex!(r"^[A-Z][A-Za-z0-9_]+$").is_match(name) && !name.starts_with("SPV_"))
        {
            capabilities.extend(names.into_iter().filter(|&name| name != "Reserved").map(String::from));
        }
    }
    let is_reserved = cells.contains("Reserved") || !extensions.is_empty();
    Entry {
        editions: EditionSet::default(),
        kind: kind.into(),
        name: name.into(),
        value,
        capabilities,
        extensions,
        since: version("before").or((!is_reserved).then_some((1, 0))),
        until: version("after"),
    }
}
