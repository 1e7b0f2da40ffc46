//! Reads the HTML that AsciiDoc 8 and Asciidoctor write.

use scraper::{ElementRef, Html, Node};

use super::{Block, Cell, MAX_DEPTH, Row, tidy};

/// The blocks of a page or of a fragment, without its table of contents.
pub(crate) fn parse(html: &str) -> Result<Vec<Block>, String> {
    blocks(Html::parse_document(html).root_element(), 0)
}

fn blocks(element: ElementRef, depth: usize) -> Result<Vec<Block>, String> {
    let mut reader = Reader::default();
    reader.children(element, depth)?;
    reader.end_paragraph();
    Ok(reader.blocks)
}

#[derive(Default)]
struct Reader {
    blocks: Vec<Block>,
    lines: Vec<String>,
    line: String,
    anchor: Option<String>,
}

impl Reader {
    fn children(&mut self, parent: ElementRef, depth: usize) -> Result<(), String> {
        if depth > MAX_DEPTH {
            return Err(format!("its elements nest more than {MAX_DEPTH} deep"));
        }
        for child in parent.children() {
            if let Node::Text(text) = child.value() {
                self.line.push_str(text);
            } else if let Some(element) = ElementRef::wrap(child) {
                self.element(element, depth + 1)?;
            }
        }
        Ok(())
    }

    fn element(&mut self, element: ElementRef, depth: usize) -> Result<(), String> {
        let has_class = |name| element.value().classes().any(|class| class == name);
        match element.value().name() {
            "head" | "script" | "style" | "noscript" | "caption" | "svg" => {}
            "div" if element.attr("id") == Some("toc") => {}
            "div" if has_class("admonitionblock") => {
                let content =
                    element.descendent_elements().find(|cell| cell.attr("class") == Some("content"));
                self.push(Block::Note(blocks(content.unwrap_or(element), depth)?));
            }
            "br" => self.end_line(),
            "sup" => {
                self.line.push('^');
                self.children(element, depth)?;
            }
            "pre" => {
                let code: String = element.text().collect();
                self.push(Block::Code(code.lines().map(tidy).collect::<Vec<_>>().join("\n")));
            }
            name @ ("h1" | "h2" | "h3" | "h4" | "h5" | "h6") => {
                // The author's anchor outlives the generated one.
                let own = element.descendent_elements().skip(1).find_map(|inner| inner.attr("id"));
                self.push(Block::Heading {
                    level: name.as_bytes()[1] - b'0',
                    title: tidy(&element.text().collect::<String>()),
                    anchor: own.or(element.attr("id")).map(String::from),
                });
            }
            "ul" | "ol" => {
                let items = element.child_elements().map(|item| blocks(item, depth));
                self.push(Block::List(items.collect::<Result<_, _>>()?));
            }
            "table" => self.push(Block::Table(rows(element, depth)?)),
            "p" | "div" | "dt" | "dd" | "blockquote" => {
                self.end_paragraph();
                self.children(element, depth)?;
                self.end_paragraph();
            }
            _ => {
                if self.lines.is_empty() && self.line.trim().is_empty() && self.anchor.is_none() {
                    self.anchor = element.attr("id").map(String::from);
                }
                self.children(element, depth)?;
            }
        }
        Ok(())
    }

    fn push(&mut self, block: Block) {
        self.end_paragraph();
        self.blocks.push(block);
    }

    /// Two breaks in a row are how a table cell separates its paragraphs.
    fn end_line(&mut self) {
        let line = tidy(&std::mem::take(&mut self.line));
        if !line.is_empty() {
            self.lines.push(line);
        } else if !self.lines.is_empty() {
            let text = std::mem::take(&mut self.lines).join("\n");
            self.blocks.push(Block::Paragraph { text, anchor: self.anchor.take() });
        }
    }

    fn end_paragraph(&mut self) {
        self.end_line();
        self.end_line();
    }
}

fn rows(table: ElementRef, depth: usize) -> Result<Vec<Row>, String> {
    let cell = |cell: ElementRef| {
        let span = cell.attr("colspan").and_then(|span| span.parse::<u8>().ok()).unwrap_or(1).into();
        Ok(Cell { blocks: blocks(cell, depth)?, span })
    };
    let rows = table.child_elements().flat_map(|group| group.child_elements());
    rows.filter(|row| row.value().name() == "tr")
        .map(|row| row.child_elements().map(cell).collect())
        .collect()
}
