//! Reads the subset of AsciiDoc source in which Vulkan's chapters are written.

use std::collections::HashMap;
use std::iter::Peekable;

use ::regex::Captures;

use super::{Block, Cell, MAX_DEPTH, tidy};
use crate::regex;

/// A chapter as the build with every extension shows it, without reference pages, notes and listings.
pub(crate) fn parse(source: &str) -> Vec<Block> {
    let lines = preprocess(source);
    let mut lines = lines.iter().map(String::as_str).peekable();
    let (mut blocks, mut anchor, mut columns) = (Vec::new(), None, 1);
    while let Some(&line) = lines.peek() {
        if marker(line).is_some() {
            blocks.push(list(&mut lines, &mut Vec::new()));
            continue;
        }
        lines.next();
        if let Some(found) = regex!(r"^\[\[([\w-]+)(,.*)?\]\]$").captures(line) {
            anchor = Some(found[1].to_string());
        } else if let Some(found) = regex!(r"^(=+) (.+)|^\*([^*]+)\*$").captures(line) {
            let level = found.get(1).map_or(6, |signs| signs.len().min(6) as u8);
            let title = inline(found.get(2).or(found.get(3)).map_or("", |title| title.as_str()));
            blocks.push(Block::Heading { level, title, anchor: anchor.take() });
        } else if line.starts_with("|===") {
            let body: Vec<&str> = lines.by_ref().take_while(|line| !line.starts_with("|===")).collect();
            blocks.push(table(&body, std::mem::replace(&mut columns, 1)));
        } else if line.starts_with("[open,refpage") {
            lines.by_ref().filter(|&line| line == "--").nth(1);
        } else if regex!(r"^(={4,}|\*{4,}|-{4,}|\+{4,}|\.{4,})$").is_match(line) {
            lines.find(|&closing| closing == line);
        } else if line.starts_with("[NOTE]") && lines.peek().is_some_and(|next| continues(next)) {
            lines.find(|line| line.is_empty());
        } else if let Some(found) = regex!(r#"^\[.*cols="([^"]*)""#).captures(line) {
            columns = found[1].split(',').count();
        } else if continues(line) {
            blocks.push(Block::Paragraph { text: paragraph(line, &mut lines), anchor: anchor.take() });
        }
    }
    blocks
}

/// Settles conditionals and attributes. Everything is defined except what belongs to Vulkan SC.
fn preprocess(source: &str) -> Vec<String> {
    let defined = |name: &str| name.starts_with("VK_");
    let mut attributes: HashMap<&str, &str> = HashMap::new();
    let (mut lines, mut open, mut hidden) = (Vec::new(), Vec::new(), 0);
    for line in source.trim_start_matches('\u{feff}').lines().map(str::trim_end) {
        let mut line = line;
        if let Some(found) = regex!(r"^if(n?)def::([^\[]*)\[(.*)\]$").captures(line) {
            let (_, [not, names, body]) = found.extract();
            let holds = names.split(',').any(|all| all.split('+').all(defined)) == not.is_empty();
            if body.is_empty() {
                open.push(holds);
                hidden += usize::from(!holds);
            }
            if body.is_empty() || !holds {
                continue;
            }
            line = body;
        }
        if line.starts_with("endif::") {
            hidden -= usize::from(open.pop() == Some(false));
        } else if hidden > 0 || line.starts_with("//") || line.starts_with("include::") {
        } else if let Some(found) = regex!(r"^:([\w-]+): *(.*)").captures(line) {
            let (_, [name, value]) = found.extract();
            attributes.insert(name, value);
        } else {
            let value = |found: &Captures| attributes.get(&found[1]).map_or(&found[0], |v| v).to_string();
            lines.push(regex!(r"\{([\w-]+)\}").replace_all(line, value).into_owned());
        }
    }
    lines
}

/// A list item's marker and the text after it.
fn marker(line: &str) -> Option<(&str, &str)> {
    let (_, [marker, text]) = regex!(r"^\s*(\*+|\.+|-) +(\S.*)").captures(line)?.extract();
    Some((marker, text))
}

/// Whether a line is running text.
fn continues(line: &str) -> bool {
    !regex!(r"^(\[[^#]*\]|\+|--|[=*+.-]{4,}|\|===+|\.\w.*|image::.*|)$").is_match(line)
        && marker(line).is_none()
}

fn paragraph<'a>(first: &'a str, lines: &mut Peekable<impl Iterator<Item = &'a str>>) -> String {
    let rest = std::iter::from_fn(|| lines.next_if(|line| continues(line)));
    inline(&[first].into_iter().chain(rest).collect::<Vec<_>>().join(" "))
}

/// The list that starts at the next line, inside the lists whose markers are `outer`.
fn list<'a>(lines: &mut Peekable<impl Iterator<Item = &'a str>>, outer: &mut Vec<&'a str>) -> Block {
    let mut items: Vec<Vec<Block>> = Vec::new();
    let mut own = None;
    while let Some((mark, text)) = lines.peek().and_then(|&line| marker(line)) {
        if outer.contains(&mark) {
            break;
        }
        let own = *own.get_or_insert(mark);
        match items.last_mut() {
            Some(item) if mark != own && outer.len() < MAX_DEPTH => {
                outer.push(own);
                item.push(list(lines, outer));
                outer.pop();
            }
            _ => {
                lines.next();
                items.push(vec![Block::paragraph(&paragraph(text, lines))]);
            }
        }
        while lines.next_if(|line| line.is_empty()).is_some() {}
    }
    Block::List(items)
}

/// A cell that spans rows is repeated in each.
fn table(lines: &[&str], least_columns: usize) -> Block {
    let first = lines.iter().find(|line| !line.is_empty()).map_or(0, |line| line.matches('|').count());
    let body = lines.join("\n");
    let bar = regex!(r"(?:(?:^|\s)(?:\d+\+)?(?:\.(\d+)\+)?[<>^.]*a?)?\|");
    let heights = bar.captures_iter(&body).map(|bar| bar.get(1).and_then(|rows| rows.as_str().parse().ok()));
    let mut cells = bar.split(&body).skip(1).zip(heights).peekable();
    let mut above = vec![("", 0u8); first.max(least_columns)];
    let mut rows = Vec::new();
    while cells.peek().is_some() {
        for (text, height) in &mut above {
            if *height == 0 {
                (*text, *height) = cells.next().map_or(("", 1), |(text, height)| (text, height.unwrap_or(1)));
            }
            *height = height.saturating_sub(1);
        }
        let cell = |&(text, _): &(&str, u8)| Cell { blocks: vec![Block::paragraph(&inline(text))], span: 1 };
        rows.push(above.iter().map(cell).collect());
    }
    Block::Table(rows)
}

/// Plain text for inline markup.
fn inline(text: &str) -> String {
    let mut text = tidy(text);
    for (markup, plain) in [
        (regex!(r"\[\[[^\]]*\]\]"), ""),
        (regex!(r"<<(?:[^,>]*, *)?(.*?)>>"), "$1"),
        (regex!(r"\b(?:code|apiext|[a-z](?:name|link|text)|basetype):(\S)"), "$1"),
        (regex!(r"\b(must|may|can|cannot|should|optional|optionally|required|undefined):"), "$1"),
        (regex!(r"\[eq\]#([^#]*)#"), "$1"),
        (regex!(r"(^|\W)_([^_]+)_(\W|$)"), "$1$2$3"),
        (regex!(r"(^|\s)\*(\w[^*]*)\*"), "$1$2"),
        (regex!(r"`| \+$|\^[\d,]+\^$"), ""),
    ] {
        text = markup.replace_all(&text, plain).into_owned();
    }
    tidy(&expand_attributes(&text))
}

/// Spells out the attributes that Vulkan's build defines, which older VUIDs still hold.
pub(crate) fn expand_attributes(text: &str) -> String {
    let spell = |found: &Captures| {
        match &found[1].to_ascii_lowercase()[..] {
            "executionmodel" => "Execution Model",
            "executionmode" => "Execution Mode",
            "storageclass" => "Storage Class",
            "ycbcr" => "YCbCr",
            "plus" => "+",
            "times" => "×",
            "leq" => "≤",
            "geq" => "≥",
            "lceil" => "⌈",
            "rceil" => "⌉",
            _ => &found[0],
        }
        .to_string()
    };
    regex!(r"\{(\w+)\}").replace_all(text, spell).into_owned()
}
