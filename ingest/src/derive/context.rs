//! The phrases that no list of forms can give: names from the grammar, numbers, and pronouns.

use spirule_spirv::grammar::{InstructionSet, InstructionSpec, Kind, OperandSpec};
use spirule_spirv::{Category, Grammar, Quantifier};

use super::term::{Meaning, Term};
use crate::regex;
use crate::scrape::{Operand, Topic};

/// Where a phrase can end, with its preferred meaning for each end.
pub(super) type Matches = Vec<(usize, Meaning)>;

/// The most words in a name.
const NAME_WORDS: usize = 7;

/// The entry that a sentence stands in.
pub(super) struct Context<'a> {
    grammar: &'a Grammar,
    set: Option<InstructionSet<'a>>,
    /// The text after `on`.
    pub trigger: String,
    /// What `{?…}` tests: `Op` and the name of its extended set, or an operand kind and an enumerant, or `Vulkan`.
    settings: Vec<&'a str>,
    own_kind: Option<Kind<'a>>,
    own_name: &'a str,
    /// Each operand with its names: the grammar's, and the page's.
    operands: Vec<(OperandSpec<'a>, Vec<&'a str>)>,
    /// What "it" and "they" stand for.
    pub subject: Meaning,
    /// The tensors whose shapes an operator's entry has named.
    pub shapes: Vec<(String, Term)>,
}

impl<'a> Context<'a> {
    /// For a sentence that stands in no entry.
    pub fn prose(grammar: &'a Grammar) -> Self {
        Self {
            grammar,
            set: None,
            trigger: String::new(),
            settings: Vec::new(),
            own_kind: None,
            own_name: "",
            operands: Vec::new(),
            subject: Vec::new(),
            shapes: Vec::new(),
        }
    }

    /// None for what the grammar does not have, and for prose, unless its heading is one of the document's instructions.
    pub fn new(grammar: &'a Grammar, document: &str, topic: &'a Topic, section: &str) -> Option<Self> {
        let mut context = Self::prose(grammar);
        match topic {
            Topic::Prose => {
                let is_own = |spec: &InstructionSpec| spec.extensions().any(|name| name == document);
                let in_set = grammar.set_named(document).and_then(|set| set.instruction_named(section));
                let spec = in_set.or_else(|| grammar.instruction_named(section)).filter(is_own)?;
                context.enter_instruction(document, spec.name(), &[])?
            }
            Topic::Instruction { name, number, operands } => {
                // An extension's page and the grammar may name one opcode differently.
                let is_renamed = name.starts_with("Op") && grammar.instruction_named(name).is_none();
                let renamed = u16::try_from(*number).ok().and_then(|opcode| grammar.instruction(opcode));
                let renamed = renamed.filter(|_| is_renamed && document.starts_with("SPV_"));
                context.enter_instruction(document, renamed.map_or(name, |spec| spec.name()), operands)?
            }
            Topic::Enumerant { kind, name, operands, .. } => context.enter_enumerant(kind, name, operands)?,
            Topic::BuiltIn(name) => {
                context.enter_enumerant("BuiltIn", name, &[])?;
                context.settings = vec!["Vulkan"];
            }
        }
        Some(context)
    }

    fn enter_instruction(&mut self, document: &str, name: &'a str, listed: &'a [Operand]) -> Option<()> {
        let grammar = self.grammar;
        let (spec, result_type) = match grammar.instruction_named(name) {
            // An extension that reprints a core instruction amends the core's rules, and has none of its own.
            Some(spec) if document != "SPIRV" && spec.version().is_some() && spec.extensions().len() == 0 => {
                return None;
            }
            Some(spec) => (spec, None),
            None => {
                self.set = Some(grammar.set_named(document)?);
                (
                    self.set?.instruction_named(name)?,
                    grammar.instruction_named("OpExtInst")?.operands().next(),
                )
            }
        };
        self.trigger =
            self.set.map_or(spec.name().into(), |set| format!("{} in {}", spec.name(), set.name()));
        self.settings = ["Op"].into_iter().chain(self.set.map(|set| set.name())).collect();
        self.own_name = spec.name();
        self.name_operands(spec.operands().collect(), listed);
        self.operands.extend(result_type.map(|operand| (operand, vec![operand.name()])));
        Some(())
    }

    fn enter_enumerant(&mut self, kind: &'a str, name: &'a str, listed: &'a [Operand]) -> Option<()> {
        let enumerant = self.grammar.kind_named(kind)?.enumerant_named(name)?;
        self.trigger = format!("{kind}.{}", enumerant.name());
        (self.settings, self.own_kind, self.own_name) =
            (vec![kind, name], Some(enumerant.kind()), enumerant.name());
        self.name_operands(enumerant.parameters().collect(), listed);
        Some(())
    }

    /// Where the page lists as many operands as the grammar, it may call them what it likes.
    fn name_operands(&mut self, specs: Vec<OperandSpec<'a>>, listed: &'a [Operand]) {
        let is_taken = |name: &str| specs.iter().any(|spec| spec.name().eq_ignore_ascii_case(&squeeze(name)));
        for (position, spec) in specs.iter().enumerate() {
            let own = listed.get(position).filter(|own| listed.len() == specs.len() && !is_taken(&own.name));
            self.operands
                .push((*spec, [spec.name()].into_iter().chain(own.map(|own| &own.name[..])).collect()));
        }
    }

    /// The operand of this name, however the page spells it.
    pub fn operand_named(&self, name: &str) -> Option<Term> {
        let is_named = |spec: &OperandSpec| spec.name().eq_ignore_ascii_case(&squeeze(name));
        self.operands.iter().map(|(spec, _)| *spec).find(is_named).map(expression)
    }

    pub fn is_literal(&self, operand: &Term) -> bool {
        self.operands
            .iter()
            .any(|(spec, _)| expression(*spec) == *operand && spec.category() == Category::Integer)
    }

    /// The debug sets let this instruction stand in for any operand.
    pub fn allows_none(&self) -> bool {
        self.set.is_some_and(|set| set.instruction_named("DebugInfoNone").is_some())
    }

    /// How many tokens a terminal can take, and what they mean.
    pub fn terminal(&self, kind: &str, tokens: &[&str]) -> Matches {
        let nothing = |meaning: Meaning| if meaning.is_empty() { Vec::new() } else { vec![(0, meaning)] };
        let word = |meaning: Option<String>| {
            meaning.map(|meaning| (1, vec![Term::Word(meaning)])).into_iter().collect()
        };
        let first = tokens.first().copied().unwrap_or("");
        let ids =
            || self.operands.iter().map(|(spec, _)| *spec).filter(|spec| spec.category() == Category::Id);
        match kind {
            "id" => {
                self.operand(tokens, |spec| matches!(spec.category(), Category::Id | Category::ResultType))
            }
            "literal" => self.operand(tokens, |spec| spec.category() == Category::Integer),
            "choice" => self.operand(tokens, is_enumerated),
            "optional" => self.operand(tokens, |spec| spec.quantifier() == Quantifier::Optional),
            "scope" => self.operand(tokens, |spec| spec.kind().name() == "IdScope"),
            "ids" => nothing(ids().map(expression).collect()),
            "subject-in-hand" => nothing(self.subject.clone()),
            "literal-in-hand" => {
                nothing(self.subject.iter().filter(|name| self.is_literal(name)).cloned().collect())
            }
            "own-kind" => nothing(self.own_kind.iter().map(|kind| Term::word(kind.name())).collect()),
            "entry" => nothing(vec![Term::word(self.own_name)]),
            "own-name" => names(tokens, |name| {
                (self.own_kind?.enumerant_named(name)?.name() == self.own_name)
                    .then(|| Term::word(self.own_name))
            }),
            "sibling" => names(tokens, |name| Some(Term::word(self.own_kind?.enumerant_named(name)?.name()))),
            "enumerant" => names(tokens, |name| {
                let kinds = self
                    .operands
                    .iter()
                    .filter(|(spec, _)| is_enumerated(*spec))
                    .map(|(spec, _)| spec.kind());
                Some(Term::word(kinds.filter_map(|kind| kind.enumerant_named(name)).next()?.name()))
            }),
            "digits" => word(first.parse::<u32>().ok().map(|number| number.to_string())),
            "version" => word(regex!(r"^\d\.\d$").is_match(first).then(|| first.into())),
            "section-number" => word(regex!(r"^\d+(\.\d+)+$").is_match(first).then(|| first.into())),
            "type-opcode" => word(self.instruction(first).filter(|name| name.starts_with("OpType"))),
            "opcode" => word(self.instruction(first).filter(|name| !name.starts_with("OpType"))),
            "own-instruction" => {
                word(self.set.and_then(|set| set.instruction_named(first)).map(|spec| spec.name().into()))
            }
            // A shape that no operand has is the result's.
            "shaped" if first.starts_with("shape") => {
                let named = self.shapes.iter().find(|(name, _)| name == first);
                vec![(1, vec![named.map_or(Term::word("ResultType"), |(_, tensor)| tensor.clone())])]
            }
            "remark" => remarks(tokens),
            _ => match kind.split_at(1) {
                ("?", name) if self.settings.contains(&name) => vec![(0, Vec::new())],
                ("=", name) => nothing(
                    self.operands
                        .iter()
                        .filter(|(spec, _)| spec.name() == name)
                        .map(|(spec, _)| expression(*spec))
                        .collect(),
                ),
                _ => names(tokens, |name| {
                    Some(Term::word(self.grammar.kind_named(kind)?.enumerant_named(name)?.name()))
                }),
            },
        }
    }

    /// A capital tells the operand Vector from a vector.
    fn operand(&self, tokens: &[&str], wanted: impl Fn(OperandSpec) -> bool) -> Matches {
        names(tokens, |words| {
            // Some sets' pages call it the return type.
            let words = if self.set.is_some() && words == "ReturnType" && !self.allows_none() {
                "ResultType"
            } else {
                words
            };
            let is_plain_word =
                words.starts_with(char::is_lowercase) && self.set.is_none() && words.len() > 1;
            let is_named = |name: &&str| {
                squeeze(name).eq_ignore_ascii_case(&squeeze(words))
                    && (!is_plain_word || name.starts_with(char::is_lowercase))
            };
            let (spec, _) =
                self.operands.iter().find(|(spec, names)| wanted(*spec) && names.iter().any(is_named))?;
            Some(expression(*spec))
        })
    }

    fn instruction(&self, name: &str) -> Option<String> {
        let own = self
            .set
            .and_then(|set| set.instruction_named(name))
            .filter(|_| name.starts_with(char::is_uppercase));
        self.grammar.instruction_named(name).or(own).map(|spec: InstructionSpec| spec.name().into())
    }
}

fn is_enumerated(spec: OperandSpec) -> bool {
    spec.kind().enumerants().len() > 0 && !spec.category().uses_id()
}

fn expression(spec: OperandSpec) -> Term {
    if spec.quantifier() == Quantifier::Many {
        Term::List(spec.name().into())
    } else {
        Term::word(spec.name())
    }
}

fn squeeze(name: &str) -> String {
    name.chars().filter(char::is_ascii_alphanumeric).collect()
}

/// The runs of words that, written together, are a name; the longest first.
fn names(tokens: &[&str], known: impl Fn(&str) -> Option<Term>) -> Matches {
    let words =
        tokens.iter().take(NAME_WORDS).take_while(|token| token.starts_with(char::is_alphanumeric)).count();
    (1..=words).rev().filter_map(|length| Some((length, vec![known(&tokens[..length].concat())?]))).collect()
}

/// Runs of words that only describe: they stop before any word that could demand or allow something, and at the
/// end of the brackets that they stand in.
fn remarks(tokens: &[&str]) -> Matches {
    let binds =
        regex!(r"^(must|shall|only|unless|except|cannot|[Ii]f|[Oo]therwise|valid|least|DebugInfoNone|•)$");
    let mut depth = 0;
    let is_within = |token: &&&str| {
        depth += i32::from(**token == "(") - i32::from(**token == ")");
        depth >= 0 && !binds.is_match(token)
    };
    let words = tokens.iter().take_while(is_within).count();
    (1..=words).map(|length| (length, Vec::new())).collect()
}
