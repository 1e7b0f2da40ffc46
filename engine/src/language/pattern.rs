//! Types the patterns after `is`.

use spirule_spirv::Traits;

use super::claim::Mood;
use super::english::Phraser;
use super::error::unknown;
use super::glob;
use super::idioms::stands_for_value;
use super::noun::{Noun, Part, alternatives};
use super::parser::literal;
use super::site::{self, Site};
use super::syntax::{Connective, Expr, Operator, Pattern};
use super::template::Reading;
use super::term::{self, Form, Term, Type};
use super::typer::{Typer, Typing};
use crate::bucket::Bucket;
use crate::shape;

/// A word for a type's shape or components: its bits, and how it reads.
const SHAPE_WORDS: &[(&str, u32, Part, &str)] = &[
    ("bool", shape::BOOL, Part::Component, "Boolean"),
    ("int", shape::INT, Part::Component, "integer"),
    ("float", shape::FLOAT, Part::Component, "floating-point"),
    ("numeric", shape::NUMERIC, Part::Component, "numerical"),
    ("signed", shape::SIGNED, Part::Sign, "signed"),
    ("unsigned", shape::UNSIGNED, Part::Sign, "unsigned"),
    ("8-bit", shape::WIDTH_8, Part::Width, "8"),
    ("16-bit", shape::WIDTH_16, Part::Width, "16"),
    ("32-bit", shape::WIDTH_32, Part::Width, "32"),
    ("64-bit", shape::WIDTH_64, Part::Width, "64"),
    ("scalar", shape::SCALAR, Part::Shape, "scalar"),
    ("vector", shape::VECTOR, Part::Shape, "vector"),
    ("matrix", shape::MATRIX, Part::Shape, "matrix"),
    ("cooperative_matrix", shape::COOPERATIVE_MATRIX, Part::Shape, "cooperative matrix"),
    ("cooperative_vector", shape::COOPERATIVE_VECTOR, Part::Shape, "cooperative vector"),
    ("tensor", shape::TENSOR, Part::Shape, "tensor"),
    ("void", shape::VOID, Part::Quality, "void"),
    ("struct", shape::STRUCT, Part::Shape, "structure"),
    ("array", shape::ARRAY, Part::Shape, "array"),
    ("runtime_array", shape::RUNTIME_ARRAY, Part::Shape, "runtime array"),
    ("pointer", shape::POINTER, Part::Shape, "pointer"),
    ("opaque", shape::OPAQUE, Part::Shape, "opaque type"),
];

/// A word for the id itself: the primitive that decides it, and how it reads.
const ID_WORDS: &[(&str, &str, &str)] = &[
    ("type", "declares_type", "type"),
    ("object", "declares_object", "object"),
    ("variable", "declares_variable", "variable"),
    ("constant", "declares_constant", "constant"),
    ("spec_constant", "declares_spec_constant", "specialization constant"),
];

/// What the words of one pattern ask for.
#[derive(Default)]
struct Demands {
    bits: u32,
    tests: Vec<Term>,
    noun: Noun,
}

impl Typer<'_> {
    pub(super) fn matches(&mut self, subject: &Term, patterns: &[Pattern]) -> Typing {
        let (value, reading) = if subject.of.is_id() || subject.of == Type::Instruction {
            let alternatives = patterns.iter().map(|pattern| self.id_pattern(subject, pattern));
            let (tests, nouns): (Vec<_>, Vec<_>) = alternatives.collect::<Result<_, _>>()?;
            (joined(Connective::Or, tests), Reading::Matches(nouns))
        } else {
            let (mut values, mut english) = (Vec::new(), Vec::new());
            for pattern in patterns {
                let ([word], None) = (pattern.words.as_slice(), &pattern.inner) else {
                    return Err(format!(
                        "{} is {}, which one word matches",
                        self.english(subject),
                        subject.of.english()
                    ));
                };
                values.extend(self.values(subject.of, word)?);
                english.extend(self.spelled_out(word));
            }
            english.sort_by_key(|word| word.parse::<u32>().ok().filter(|_| subject.of == Type::Integer));
            (one_of(subject.clone(), values), Reading::OneOf(english))
        };
        Ok(term::described(reading, subject, value))
    }

    /// A group or a glob reads as its members, since its name means nothing outside the rule files.
    fn spelled_out(&self, word: &str) -> Vec<String> {
        let names = |member: &String| match Traits::named(member) {
            Some(traits) => self.grammar.instructions_with(traits).map(|spec| spec.name().into()).collect(),
            None if member.contains('*') => {
                let names = self.grammar.instructions().map(|spec| spec.name());
                names.filter(|name| glob(member, name)).map(str::to_owned).collect()
            }
            None => vec![member.clone()],
        };
        self.vocabulary
            .group(word)
            .map_or_else(|| names(&word.into()), |members| members.iter().flat_map(names).collect())
    }

    fn values(&self, of: Type, word: &str) -> Result<Vec<u32>, String> {
        match (of, literal(word)) {
            (Type::Opcode, _) => site::opcodes(self.grammar, self.vocabulary, word),
            (_, Some(Expr::Version(version))) => Ok(vec![version]),
            (_, Some(Expr::Number(number))) => {
                Ok(vec![number.try_into().or(Err(format!("{number} is too large")))?])
            }
            (Type::Enumerant(kind), _) => match self.vocabulary.group(word) {
                Some(members) => members.iter().map(|member| self.enumerant_value(kind, member)).collect(),
                None => Ok(vec![self.enumerant_value(kind, word)?]),
            },
            _ => Err(format!("`{word}` cannot match {}", of.english())),
        }
    }

    fn id_pattern(&mut self, id: &Term, pattern: &Pattern) -> Result<(Term, Noun), String> {
        let mut demands = Demands::default();
        for word in &pattern.words {
            self.word(id, word, &mut demands)?;
        }
        let Demands { mut bits, mut tests, mut noun } = demands;
        // A sign or a width alone is a quality: "unsigned" does not say that a vector would do.
        let is_quality =
            matches!(&pattern.words[..], [word] if word.ends_with("signed") || word.ends_with("-bit"));
        if bits != 0 && bits & shape::SHAPES == 0 {
            bits |= shape::SCALAR_OR_VECTOR;
            if !is_quality {
                noun.add(Part::Shape, vec!["scalar".into(), "vector".into()]);
            }
        }
        if bits != 0 && id.of == Type::Instruction {
            return Err(format!("{} is an instruction, which has no shape", self.english(id)));
        }
        if bits != 0 {
            tests.insert(0, Form::Shape(id.clone(), bits).typed(Type::Truth));
        }
        if let Some(inner) = &pattern.inner {
            let step = if bits & shape::POINTER == 0 { "element" } else { "pointee" };
            let (test, inner) = self.id_pattern(&term::call(step, id, Type::Declared), inner)?;
            tests.push(test);
            noun.inner.push(inner);
        }
        Ok((joined(Connective::And, tests), noun))
    }

    fn word(&mut self, id: &Term, word: &str, demands: &mut Demands) -> Result<(), String> {
        let measure = |name, size: u32| {
            term::binary(Operator::Equal, term::call(name, id, Type::Integer), term::number(size))
        };
        let sized = word.split_once('-').and_then(|(size, noun)| Some((size.parse().ok()?, noun)));
        let (part, words) = if let Some(&(_, bits, part, english)) =
            SHAPE_WORDS.iter().find(|known| known.0 == word)
        {
            demands.bits |= bits;
            (part, vec![english.into()])
        } else if let Some((size, "bit")) = sized {
            demands.bits |= shape::NUMERIC;
            demands.tests.push(measure("width", size));
            (Part::Width, vec![size.to_string()])
        } else if let Some((size, noun @ ("vector" | "array"))) = sized {
            demands.bits |= if noun == "vector" { shape::VECTOR } else { shape::ARRAY };
            demands.tests.push(measure("count", size));
            demands.noun.add(Part::Count, vec![size.to_string()]);
            (Part::Shape, vec![noun.into()])
        } else if let Some(&(_, primitive, english)) = ID_WORDS.iter().find(|known| known.0 == word) {
            demands.tests.push(term::call(primitive, &term::instruction(id), Type::Truth));
            (Part::Origin, vec![english.into()])
        } else if let Some(definition) = self.vocabulary.definition(word).filter(|d| d.parameters.len() == 1)
        {
            let test = self.expand(definition, vec![id.clone()])?;
            if test.of != Type::Truth {
                return Err(format!("`{word}` is not a condition"));
            }
            let english = match &test.form {
                Form::Described { reading: Reading::Matches(nouns), .. } => alternatives(nouns),
                _ => format!(
                    "such that {}",
                    Phraser::new(self.grammar).claim(&test, Mood::FACT).about("it".into())
                ),
            };
            demands.tests.push(test);
            (Part::Quality, vec![english])
        } else {
            demands.tests.push(self.defined_by(id, word)?);
            let names = self.spelled_out(word);
            let is_type = id.of != Type::Instruction && names.iter().all(|name| name.starts_with("OpType"));
            let word = |name: String| match name.as_str() {
                "OpTypePointer" => "typed pointer".into(),
                _ if is_type && stands_for_value(id) => format!("object of type {name}"),
                _ => name,
            };
            (if is_type { Part::Shape } else { Part::Origin }, names.into_iter().map(word).collect())
        };
        demands.noun.add(part, words);
        Ok(())
    }

    fn defined_by(&self, id: &Term, word: &str) -> Typing {
        let members = self.vocabulary.group(word).cloned().unwrap_or_else(|| vec![word.into()]);
        let extended = members.iter().filter_map(|name| {
            match Site::bucket_named(self.grammar, self.site.set(), name)? {
                Bucket::Extended(_, number) => Some(number),
                _ => None,
            }
        });
        let extended: Vec<u32> = extended.collect();
        if !extended.is_empty() {
            return Ok(one_of(
                term::call("extended_number", &term::instruction(id), Type::Integer),
                extended,
            ));
        }
        if self.site.set().is_some()
            && self.siblings.iter().any(|site| {
                Site::bucket_named(self.grammar, site.set(), word)
                    .is_some_and(|bucket| !matches!(bucket, Bucket::Opcode(_)))
            })
        {
            return Ok(Form::Constant(0).typed(Type::Truth));
        }
        if word.starts_with(char::is_lowercase) {
            let words = SHAPE_WORDS.iter().map(|word| word.0).chain(ID_WORDS.iter().map(|word| word.0));
            return Err(unknown("word", word, words.chain(self.vocabulary.defined_names())));
        }
        let id = if members.iter().all(|name| name.starts_with("OpType")) {
            term::type_of(id)
        } else {
            id.clone()
        };
        let opcode = term::call("opcode", &term::instruction(&id), Type::Opcode);
        Ok(one_of(opcode, site::opcodes(self.grammar, self.vocabulary, word)?))
    }
}

fn one_of(value: Term, values: Vec<u32>) -> Term {
    Form::OneOf(value, values).typed(Type::Truth)
}

fn joined(connective: Connective, tests: Vec<Term>) -> Term {
    let joined = tests.into_iter().reduce(|a, b| term::logic(connective, a, b));
    joined.unwrap_or_else(|| Form::Constant((connective == Connective::And).into()).typed(Type::Truth))
}
