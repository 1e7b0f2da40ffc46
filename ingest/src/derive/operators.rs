//! Derives what a TOSA operator's entry demands without saying "must": its shapes, its ranges and its table of types.

use std::collections::HashMap;

use spirule_catalog::Force;

use super::context::Context;
use super::term::Term;
use super::type_support::{self, Table};
use super::{check, notation, sentence};
use crate::regex;
use crate::scrape::Found;

/// The names and values of each enumerated type, such as `acc_type_t`.
pub(super) struct Enumerations(HashMap<String, Vec<(String, u32)>>);

impl Enumerations {
    pub fn of(sentences: &[Found]) -> Self {
        let mut all: HashMap<String, Vec<_>> = HashMap::new();
        for found in sentences.iter().filter(|found| found.section.ends_with("_t")) {
            if let Some(row) = regex!(r"^(\w+) \| (\d+) \|").captures(&found.text) {
                let value = row[2].parse().ok().map(|value| (row[1].to_string(), value));
                all.entry(found.section.clone()).or_default().extend(value);
            }
        }
        Self(all)
    }

    fn value(&self, name: &str) -> Option<u32> {
        self.0.values().flatten().find(|(known, _)| known == name).map(|&(_, value)| value)
    }
}

/// Does nothing to an entry that has no table of types.
pub(super) fn derive(context: &mut Context, enumerations: &Enumerations, entry: &mut [Found]) {
    let Some(header) = entry.iter().position(|found| found.text.starts_with(type_support::HEADER)) else {
        return;
    };
    let shapes = entry.iter().filter_map(|found| shape_line(context, &found.text));
    let shapes: Vec<_> = shapes.map(|(tensor, shape)| (shape.to_string(), tensor)).collect();
    context.shapes = shapes;
    let mut operator = Operator { context, enumerations, argument: None, extents: HashMap::new() };
    let mut stated: Vec<Term> =
        entry.iter().filter_map(|it| check::clauses(it.derived.as_ref()?)).flatten().collect();
    let (arguments, table) = entry.split_at_mut(header);
    for found in arguments {
        let mut clauses = operator.clauses(&found.text).unwrap_or_default();
        // An operand's own sentence often gives its length already.
        clauses.retain(|clause| !stated.contains(clause));
        stated.extend(clauses.clone());
        operator.enforce(found, &clauses);
    }
    let lines: Vec<&str> = table.iter().map(|found| &found.text[..]).collect();
    // The header stands for the whole table.
    let clauses = operator.type_clauses(&lines).unwrap_or_default();
    operator.enforce(&mut table[0], &clauses);
}

/// The tensor and the shape in "input shape: [N,H,W]".
fn shape_line<'t>(context: &Context, text: &'t str) -> Option<(Term, &'t str)> {
    let (name, shape) = text.split_once(" shape: ")?;
    Some((argument(context, name)?, shape))
}

/// An output is the result, or one of the two parts of a complex one.
fn argument(context: &Context, name: &str) -> Option<Term> {
    match name {
        "output" | "values_out" => notation::parse("ResultType"),
        "output_real" => notation::parse("members(ResultType)[0]"),
        "output_imag" => notation::parse("members(ResultType)[1]"),
        _ => context.operand_named(name),
    }
}

struct Operator<'c, 'a> {
    context: &'c mut Context<'a>,
    enumerations: &'c Enumerations,
    /// The argument that the sentence in hand describes.
    argument: Option<Term>,
    /// Where each name of an extent, such as `N`, first stands.
    extents: HashMap<String, String>,
}

impl Operator<'_, '_> {
    fn enforce(&self, found: &mut Found, clauses: &[Term]) {
        if found.derived.is_none() && !clauses.is_empty() {
            found.derived = check::text(&self.context.trigger, "require", clauses);
            if found.derived.is_some() {
                found.force = Force::Normative;
            }
        }
    }

    fn clauses(&mut self, text: &str) -> Option<Vec<Term>> {
        if let Some((tensor, shape)) = shape_line(self.context, text) {
            return self.shape_clauses(&tensor, shape);
        }
        let named =
            text.split_once(": ").and_then(|(name, rest)| Some((argument(self.context, name)?, rest)));
        let text = named.as_ref().map_or(text, |(_, rest)| rest);
        self.argument = named.map(|(argument, _)| argument).or(self.argument.take());
        let argument = self.argument.clone()?;
        if let Some(values) = self.listed_values(text) {
            let values: Vec<_> = values.iter().map(u32::to_string).collect();
            return Some(vec![notation::parse(&format!("value({argument}) is {}", values.join(" | ")))?]);
        }
        let clauses = sentence::meaning(self.context, "argument-sentence", text)?;
        check::tidied(&clauses.iter().map(|it| it.replaced(&Term::Hole, &argument)).collect::<Vec<_>>())
    }

    /// A sentence that lists the values leaves nothing to the one after it, which names their type.
    fn listed_values(&mut self, text: &str) -> Option<Vec<u32>> {
        if let Some(list) = regex!(r"must be one of ([A-Z0-9, ]+) matching").captures(text) {
            self.argument = None;
            return list[1].split(", ").map(|name| self.enumerations.value(name)).collect();
        }
        let name = regex!(r"^See (\w+) for valid values\.$").captures(text)?;
        Some(self.enumerations.0.get(&name[1])?.iter().map(|&(_, value)| value).collect())
    }

    /// Extents of one name are equal.
    fn shape_clauses(&mut self, tensor: &Term, shape: &str) -> Option<Vec<Term>> {
        let extents: Vec<&str> = shape.strip_prefix('[')?.strip_suffix(']')?.split(',').collect();
        if let [only] = extents[..]
            && let Some(length) = sentence::meaning(self.context, "length", only)
        {
            return Some(vec![notation::parse(&format!("tensor_length({tensor}) == {}", length.first()?))?]);
        }
        let mut clauses = Vec::new();
        for (position, name) in extents.into_iter().enumerate() {
            let extent = format!("tensor_extent({tensor}, {position})");
            let first = self.extents.entry(name.into()).or_insert_with(|| extent.clone());
            if *first != extent {
                clauses.push(notation::parse(&format!("{extent} == {first}"))?);
            }
        }
        Some(clauses)
    }

    fn type_clauses(&self, lines: &[&str]) -> Option<Vec<Term>> {
        let subject = |name: &str| {
            let argument = argument(self.context, name).map(|it| it.to_string());
            argument.or_else(|| self.extents.get(name).cloned())
        };
        let table = Table::read(lines, subject, |name| self.enumerations.value(name))?;
        table.clauses().iter().map(|clause| notation::parse(clause)).collect()
    }
}
