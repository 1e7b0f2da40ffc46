//! One model of a page, whatever its markup: AsciiDoc 8's HTML, Asciidoctor's, or AsciiDoc source.

pub(crate) mod asciidoc;
pub(crate) mod html;

/// Deeper nesting is refused, which bounds the recursion of all that walks a page.
const MAX_DEPTH: usize = 100;

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Block {
    Heading {
        level: u8,
        title: String,
        anchor: Option<String>,
    },
    /// Lines are separated by `\n`, and none is empty.
    Paragraph {
        text: String,
        anchor: Option<String>,
    },
    List(Vec<Vec<Block>>),
    Table(Vec<Row>),
    Code(String),
    /// An aside, which binds nothing.
    Note(Vec<Block>),
}

pub(crate) type Row = Vec<Cell>;

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Cell {
    pub blocks: Vec<Block>,
    /// How many columns it covers.
    pub span: usize,
}

impl Cell {
    pub fn text(&self) -> String {
        text(&self.blocks)
    }

    /// The name that heads the cell, with its anchor, and the description below it.
    pub fn split_title(&self) -> Option<(&str, Option<&str>, Vec<Block>)> {
        let (Block::Paragraph { text, anchor }, others) = self.blocks.split_first()? else { return None };
        let (title, rest) = text.split_once('\n').unwrap_or((text, ""));
        let rest = (!rest.is_empty()).then(|| Block::paragraph(rest));
        Some((title, anchor.as_deref(), rest.into_iter().chain(others.iter().cloned()).collect()))
    }
}

impl Block {
    pub fn paragraph(text: &str) -> Self {
        Self::Paragraph { text: text.into(), anchor: None }
    }
}

/// All the text of some blocks, one line to each line, item or cell.
pub(crate) fn text(blocks: &[Block]) -> String {
    let parts = blocks.iter().flat_map(|block| match block {
        Block::Heading { title: text, .. } | Block::Paragraph { text, .. } | Block::Code(text) => {
            vec![text.clone()]
        }
        Block::List(items) => items.iter().map(|item| text(item)).collect(),
        Block::Table(rows) => rows.iter().flatten().map(Cell::text).collect(),
        Block::Note(blocks) => vec![text(blocks)],
    });
    parts.collect::<Vec<_>>().join("\n")
}

/// One space between words, and plain ASCII for quotes, hyphens and ellipses.
pub(crate) fn tidy(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '\u{200b}' | '\u{ad}' | '\u{feff}' | '\u{2060}' => {}
            '‘' | '’' => plain.push('\''),
            '“' | '”' => plain.push('"'),
            '‐' | '‑' | '−' => plain.push('-'),
            '…' => plain.push_str("..."),
            _ if c.is_control() => plain.push(' '),
            _ => plain.push(c),
        }
    }
    plain.split_whitespace().collect::<Vec<_>>().join(" ")
}
