//! Parses a rule file into blocks and statements.

use super::lexer::uncommented;
use super::parser::Parser;
use super::syntax::Expr;
use super::{AtLine, Fault};
use crate::Grade;

#[derive(Debug, Clone)]
pub(crate) struct Block {
    pub line: usize,
    pub header: Header,
    /// The header's text, on one line.
    pub title: String,
    /// The fingerprints of the wordings that it is for.
    pub reads: Vec<String>,
    /// The header's text, for definitions; else the statements'. Parsing it again gives the same.
    pub source: String,
    pub body: Body,
}

#[derive(Debug, Clone)]
pub(crate) enum Header {
    Rule {
        ids: Vec<String>,
        alike: bool,
    },
    Amend {
        ids: Vec<String>,
        by: Amender,
    },
    Grade {
        ids: Vec<String>,
        grade: Grade,
    },
    Tolerate {
        ids: Vec<String>,
    },
    /// For the wordings that it reads, or for the editions from this one on that lack the sentence.
    Erratum {
        id: String,
        missing_since: Option<String>,
        evidence: String,
    },
    Define(Definition),
    Group {
        name: String,
        members: Vec<String>,
    },
    Ruleset {
        name: String,
        members: Members,
    },
}

/// The rules of a ruleset, as ids in which `*` matches any text.
#[derive(Debug, Clone)]
pub(crate) struct Members {
    pub ids: Vec<String>,
    pub except: Vec<String>,
    /// Only their `expect` and `prefer` clauses belong to it.
    pub only_hazards: bool,
}

#[derive(Debug, Clone)]
pub(crate) enum Amender {
    Rule(String),
    Option(String),
    /// The sentence that the block is derived from.
    Itself,
}

#[derive(Debug, Clone)]
pub(crate) struct Definition {
    pub name: String,
    /// Names, with their kinds where they are not ids.
    pub parameters: Vec<(String, Option<String>)>,
    pub english: String,
    pub value: Expr,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Body {
    /// That of its block's header.
    pub line: usize,
    pub about: Option<String>,
    /// The rule in our own words.
    pub says: Vec<Sentence>,
    /// What to change in a module that breaks it.
    pub help: Vec<Sentence>,
    pub excuse: Option<Excuse>,
    /// No extension relaxes its native clauses.
    pub is_firm: bool,
    pub checks: Vec<Check>,
    pub evidence: Vec<Evidence>,
    /// With their lines.
    pub examples: Vec<(usize, String)>,
}

/// English for some of a block's rules, or with no ids for the rest.
#[derive(Debug, Clone)]
pub(crate) struct Sentence {
    pub ids: Vec<String>,
    text: String,
}

impl Sentence {
    /// The one for a rule. `section` is that of its sentence.
    pub fn of_rule(all: &[Self], id: &str, section: &str) -> Option<String> {
        let own = all.iter().find(|it| it.ids.iter().any(|pattern| super::glob(pattern, id)));
        let text = &own.or(all.iter().find(|it| it.ids.is_empty()))?.text;
        Some(text.replace("{section}", section.rsplit(": ").next().unwrap_or(section)))
    }

    fn parse(text: &str) -> Result<Self, String> {
        let (ids, quoted) = text.split_at(text.find('"').unwrap_or(text.len()));
        let mut parser = Parser::new(quoted)?;
        let text = parser.text()?;
        parser.finish().map(|()| Self { ids: owned(&words(ids)), text })
    }
}

/// A compiler that breaks a tolerated sentence, and how to see it do so.
#[derive(Debug, Clone)]
pub struct Evidence {
    /// With its version.
    pub compiler: String,
    pub sample: Sample,
}

#[derive(Debug, Clone)]
pub enum Sample {
    /// A module of a corpus, by the name of its family.
    Module(String),
    /// A command that compiles a source of our own.
    Command(String),
}

/// Why a sentence has no check of its own.
#[derive(Debug, Clone)]
pub(crate) enum Excuse {
    Runtime(String),
    Informative(String),
    Device(String),
    CoveredBy(String),
    /// The sentence is a mistake, as this evidence shows.
    Erratum(String),
    /// With an opcode, it binds only the modules that have that instruction.
    Unchecked {
        opcode: Option<String>,
        why: String,
    },
}

#[derive(Debug, Clone)]
pub(crate) struct Check {
    pub line: usize,
    /// The text after `on`.
    pub trigger: Option<String>,
    pub statements: Vec<(usize, Statement)>,
}

#[derive(Debug, Clone, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Statement {
    Let(String, Expr),
    When(Expr),
    Clause { grade: Grade, condition: Expr, message: Option<String> },
    Native { grade: Grade, name: String, english: String, grammar: bool },
    Allow(Expr),
}

impl Block {
    fn untitled(line: usize, header: Header, body: Body, source: String) -> Self {
        Self { line, header, title: String::new(), reads: Vec::new(), source, body }
    }
}

impl Check {
    pub fn is_native(&self) -> bool {
        self.statements.iter().any(|(_, statement)| matches!(statement, Statement::Native { .. }))
    }
}

/// Lines that belong together: one that starts at the margin, and the deeper ones after it.
struct Paragraph {
    line: usize,
    text: String,
}

fn paragraphs(text: &str, first_line: usize) -> Vec<Paragraph> {
    let indent = |line: &str| line.len() - line.trim_start().len();
    let mut paragraphs: Vec<Paragraph> = Vec::new();
    let (mut margin, mut previous) = (None, 0);
    for (number, line) in text.lines().map(uncommented).enumerate().filter(|(_, line)| !line.is_empty()) {
        match paragraphs.last_mut() {
            Some(open) if margin.is_some_and(|margin| indent(line) > margin) => {
                // Blank lines stay, so that line numbers do.
                open.text.extend(std::iter::repeat_n('\n', number - previous));
                open.text.push_str(line);
            }
            _ => {
                margin = Some(indent(line));
                paragraphs.push(Paragraph { line: first_line + number, text: line.trim_start().into() });
            }
        }
        previous = number;
    }
    paragraphs
}

fn first_word(text: &str) -> (&str, &str) {
    text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim()))
}

/// The words of a header or a trigger, which commas or spaces separate.
pub(crate) fn words(text: &str) -> Vec<&str> {
    text.split(|c: char| c == ',' || c.is_whitespace()).filter(|word| !word.is_empty()).collect()
}

fn owned(words: &[&str]) -> Vec<String> {
    words.iter().map(|&word| word.into()).collect()
}

/// The words before `keyword`, and those after it.
pub(crate) fn split_at<'a, 'w>(words: &'a [&'w str], keyword: &str) -> (&'a [&'w str], &'a [&'w str]) {
    words.iter().position(|word| *word == keyword).map_or((words, &[]), |at| (&words[..at], &words[at + 1..]))
}

pub(crate) fn parse_file(text: &str) -> Result<Vec<Block>, Fault> {
    paragraphs(text.trim_start_matches('\u{feff}'), 1).into_iter().map(parse_block).collect()
}

fn parse_block(Paragraph { line, text }: Paragraph) -> Result<Block, Fault> {
    let (keyword, rest) = first_word(&text);
    if let "define" | "group" = keyword {
        let header = if keyword == "define" { definition(rest).map(Header::Define) } else { group(rest) };
        return Ok(Block::untitled(line, header.at(line)?, Body::default(), text));
    }
    let lines: Vec<&str> = text.lines().collect();
    let header_lines = 1 + lines.iter().take_while(|line| line.ends_with(',')).count().min(lines.len() - 1);
    let (title, source) = (lines[..header_lines].join(" "), lines[header_lines..].join("\n"));
    let (head, quoted) = title.split_at(title.find('"').unwrap_or(title.len()));
    let all = words(head);
    let (before, reads) = split_at(all.get(1..).unwrap_or_default(), "reads");
    let (header, reads) = (header(keyword, before, quoted).at(line)?, owned(reads));
    Ok(Block { line, header, title, reads, body: parse_body(&source, line + header_lines)?, source })
}

/// What an ingest derives from a sentence: the statements of a check, or whole `amend` blocks.
pub(crate) fn parse_derived(text: &str) -> Result<Vec<Block>, Fault> {
    if first_word(text).0 == "amend" {
        return parse_file(text);
    }
    let header = Header::Rule { ids: Vec::new(), alike: false };
    Ok(vec![Block::untitled(1, header, parse_body(text, 1)?, text.into())])
}

/// `ID:2` as the id and the clause; the clause is 0 where none is numbered.
pub(crate) fn split_clause(id: &str) -> (&str, u32) {
    id.split_once(':').map_or((id, 0), |(id, clause)| (id, clause.parse().unwrap_or(0)))
}

fn header(keyword: &str, words: &[&str], quoted: &str) -> Result<Header, String> {
    let erratum = |id: &str, missing_since| {
        Ok(Header::Erratum { id: id.into(), missing_since, evidence: Parser::new(quoted)?.text()? })
    };
    match (keyword, words) {
        ("rule", [id, "and", "alike"]) => Ok(Header::Rule { ids: owned(&[id]), alike: true }),
        ("rule", [_, ..]) => Ok(Header::Rule { ids: owned(words), alike: false }),
        ("amend", [ids @ .., "by", "option", name]) => {
            Ok(Header::Amend { ids: owned(ids), by: Amender::Option((*name).into()) })
        }
        ("amend", [ids @ .., "by", id]) => {
            Ok(Header::Amend { ids: owned(ids), by: Amender::Rule((*id).into()) })
        }
        ("amend", [_, ..]) => Ok(Header::Amend { ids: owned(words), by: Amender::Itself }),
        ("grade", [ids @ .., "expect"]) => Ok(Header::Grade { ids: owned(ids), grade: Grade::Expect }),
        ("grade", [ids @ .., "insist"]) => Ok(Header::Grade { ids: owned(ids), grade: Grade::Insist }),
        ("tolerate", [_, ..]) => Ok(Header::Tolerate { ids: owned(words) }),
        ("erratum", [id]) => erratum(id, None),
        ("erratum", [id, "missing", "since", edition]) => erratum(id, Some((*edition).into())),
        ("ruleset", [name, "=", rest @ ..]) if !rest.is_empty() => {
            let of_hazards = rest.strip_prefix(&["hazards", "of"]);
            let (ids, except) = split_at(of_hazards.unwrap_or(rest), "except");
            let members =
                Members { ids: owned(ids), except: owned(except), only_hazards: of_hazards.is_some() };
            Ok(Header::Ruleset { name: (*name).into(), members })
        }
        ("ruleset", _) => Err("expected `ruleset NAME = IDS` or `ruleset NAME = hazards of IDS`".into()),
        ("rule", _) => Err("expected `rule ID`".into()),
        ("amend", _) => Err("expected `amend IDS by ID` or `amend IDS by option NAME`".into()),
        ("grade", _) => Err("expected `grade IDS expect` or `grade IDS insist`".into()),
        ("tolerate", _) => Err("expected `tolerate IDS`".into()),
        ("erratum", _) => {
            Err("expected `erratum ID reads FINGERPRINT` or `erratum ID missing since EDITION`".into())
        }
        _ => Err(format!(
            "expected rule, amend, grade, tolerate, erratum, ruleset, define or group, found {keyword:?}"
        )),
    }
}

fn definition(text: &str) -> Result<Definition, String> {
    let mut parser = Parser::new(text)?;
    let name = parser.name()?;
    let mut parameters = Vec::new();
    if parser.eat("(") && !parser.eat(")") {
        parameters = parser.separated(",", |parser| {
            Ok((parser.name()?, if parser.eat(":") { Some(parser.name()?) } else { None }))
        })?;
        parser.expect(")")?;
    }
    let english = parser.text()?;
    parser.expect("=")?;
    let value = parser.expression()?;
    parser.finish().map(|()| Definition { name, parameters, english, value })
}

fn group(text: &str) -> Result<Header, String> {
    match words(text).as_slice() {
        [name, "=", members @ ..] => Ok(Header::Group { name: (*name).into(), members: owned(members) }),
        _ => Err("expected `group Name = OpA, OpB`".into()),
    }
}

pub(crate) fn parse_body(text: &str, first_line: usize) -> Result<Body, Fault> {
    let mut body = Body { line: first_line.saturating_sub(1).max(1), ..Body::default() };
    for Paragraph { line, text } in paragraphs(text, first_line) {
        let (keyword, rest) = first_word(&text);
        let quoted = || Parser::new(rest).and_then(|mut parser| parser.text()).at(line);
        match (keyword, first_word(rest)) {
            ("on", _) => body.checks.push(Check { line, trigger: Some(rest.into()), statements: Vec::new() }),
            ("example", _) => body.examples.push((line, rest.into())),
            ("firm", ("", _)) => body.is_firm = true,
            ("about", _) => body.about = Some(quoted()?),
            ("says", _) => body.says.push(Sentence::parse(rest).at(line)?),
            ("help", _) => body.help.push(Sentence::parse(rest).at(line)?),
            ("runtime", _) => body.excuse = Some(Excuse::Runtime(quoted()?)),
            ("informative", _) => body.excuse = Some(Excuse::Informative(quoted()?)),
            ("device", _) => body.excuse = Some(Excuse::Device(quoted()?)),
            ("erratum", _) => body.excuse = Some(Excuse::Erratum(quoted()?)),
            ("unchecked", _) => body.excuse = Some(unchecked(rest).at(line)?),
            ("emitted", ("by", rest)) => body.evidence.push(evidence(rest).at(line)?),
            ("covered", ("by", id)) => body.excuse = Some(Excuse::CoveredBy(id.into())),
            _ => {
                let statement = (line, statement(keyword, rest).at(line)?);
                body.is_firm |= matches!(statement.1, Statement::Native { grammar: true, .. });
                match body.checks.last_mut() {
                    Some(check) => check.statements.push(statement),
                    None => body.checks.push(Check { line, trigger: None, statements: vec![statement] }),
                }
            }
        }
    }
    Ok(body)
}

fn unchecked(text: &str) -> Result<Excuse, String> {
    let mut parser = Parser::new(text)?;
    let (opcode, why) = (parser.eat("on").then(|| parser.name()).transpose()?, parser.text()?);
    parser.finish().map(|()| Excuse::Unchecked { opcode, why })
}

fn evidence(text: &str) -> Result<Evidence, String> {
    let mut parser = Parser::new(text)?;
    let compiler = parser.text()?;
    let sample = if parser.eat("in") {
        Sample::Module(parser.text()?)
    } else {
        parser.expect("with")?;
        Sample::Command(parser.text()?)
    };
    parser.finish().map(|()| Evidence { compiler, sample })
}

/// A body's statements for a reader, one after another at the margin. Its English and examples are shown elsewhere.
pub(crate) fn statements(body: &str) -> String {
    let statements = paragraphs(body, 1).into_iter().map(|paragraph| paragraph.text);
    statements
        .filter(|text| !matches!(first_word(text).0, "example" | "says" | "help"))
        .collect::<Vec<_>>()
        .join("\n")
}

fn statement(keyword: &str, text: &str) -> Result<Statement, String> {
    let mut parser = Parser::new(text)?;
    let statement = match keyword {
        "let" => {
            let name = parser.name()?;
            parser.expect("=")?;
            Statement::Let(name, parser.expression()?)
        }
        "when" => Statement::When(parser.expression()?),
        "allow" => Statement::Allow(parser.expression()?),
        "require" => clause(Grade::Require, &mut parser)?,
        "insist" => clause(Grade::Insist, &mut parser)?,
        "expect" => clause(Grade::Expect, &mut parser)?,
        "prefer" => clause(Grade::Prefer, &mut parser)?,
        _ => return Err(format!("{keyword:?} does not start a statement")),
    };
    parser.finish().map(|()| statement)
}

fn clause(grade: Grade, parser: &mut Parser) -> Result<Statement, String> {
    if let Some(door) = ["native", "grammar"].into_iter().find(|door| parser.eat(door)) {
        return Ok(Statement::Native {
            grade,
            name: parser.name()?,
            english: parser.text()?,
            grammar: door == "grammar",
        });
    }
    let condition = parser.expression()?;
    let message = if parser.eat("else") { Some(parser.text()?) } else { None };
    Ok(Statement::Clause { grade, condition, message })
}
