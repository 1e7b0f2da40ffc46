//! Sites: the places where a check runs, and the names that it can use there.

use spirule_spirv::grammar::{Enumerant, InstructionSpec, Kind, OperandSpec};
use spirule_spirv::{Category, Grammar, Quantifier, SetId, Traits};

use super::block::{split_at, words};
use super::error::unknown;
use super::glob;
use super::syntax::Operator;
use super::term::{self, Form, Term, Type};
use super::vocabulary::Vocabulary;
use crate::access::{ANY_SLOT, Access, Path, RESERVED_VARIABLES};
use crate::bucket::Bucket;
use crate::words::spaced;

/// The variables that the evaluator sets for decorations and built-ins, by slot.
const SUBJECT: [(&str, Type); RESERVED_VARIABLES] =
    [("Target", Type::Id), ("Member", Type::Integer), ("Variable", Type::Id), ("DataType", Type::Declared)];

/// The operands of `OpExtInst` itself, which come before an extended instruction's own.
const EXTENDED_PREFIX: usize = 4;

#[derive(Clone)]
pub(crate) struct Site {
    grammar: Grammar,
    pub bucket: Bucket,
    /// The instruction or enumerant, by name.
    pub label: String,
    /// Names beside the instruction's operands.
    bound: Vec<(String, Term)>,
    /// What the trigger asks of the instruction, beside its bucket.
    pub guard: Option<Term>,
    /// The enumerant that the trigger names, if it names one.
    pub enumerant: Option<String>,
}

impl Site {
    fn new(grammar: &Grammar, bucket: Bucket, label: &str) -> Self {
        Self {
            grammar: grammar.clone(),
            bucket,
            label: label.into(),
            bound: Vec::new(),
            guard: None,
            enumerant: None,
        }
    }

    fn of_spec(grammar: &Grammar, spec: InstructionSpec) -> Self {
        Self::new(grammar, bucket_of(spec), spec.name())
    }

    pub fn bucket_named(grammar: &Grammar, set: Option<SetId>, name: &str) -> Option<Bucket> {
        set.and_then(|set| grammar.set(set).instruction_named(name))
            .or_else(|| grammar.instruction_named(name))
            .map(bucket_of)
    }

    pub fn of_instruction(grammar: &Grammar, set: Option<SetId>, name: &str) -> Option<Self> {
        Some(Self::new(grammar, Self::bucket_named(grammar, set, name)?, name))
    }

    /// The sites of the text after `on`.
    pub fn of_trigger(
        grammar: &Grammar,
        vocabulary: &Vocabulary,
        trigger: &str,
    ) -> Result<Vec<Self>, String> {
        let all = words(trigger);
        let (names, sets) = split_at(&all, "in");
        let (names, excepted) = split_at(names, "except");
        let sets = sets.iter().map(|name| {
            let known = || grammar.sets().map(|set| set.name());
            grammar
                .set_named(name)
                .map(|set| set.id())
                .ok_or_else(|| unknown("instruction set", name, known()))
        });
        let sets = sets.collect::<Result<Vec<_>, _>>()?;
        let named = |names: &[&str]| -> Result<Vec<Self>, String> {
            let sites = names.iter().map(|name| Self::named(grammar, vocabulary, &sets, name));
            Ok(sites.collect::<Result<Vec<_>, _>>()?.concat())
        };
        let mut sites = match names {
            ["module"] => vec![Self::new(grammar, Bucket::Module, "the module")],
            ["any", kind, "as", name] => Self::of_kind(grammar, kind_or_error(grammar, kind)?, name),
            _ => named(names)?,
        };
        let excepted = named(excepted)?;
        sites.retain(|site| {
            !excepted.iter().any(|other| {
                other.bucket == site.bucket
                    && (other.enumerant.is_none() || other.enumerant == site.enumerant)
            })
        });
        if sites.is_empty() { Err(format!("`on {trigger}` matches nothing")) } else { Ok(sites) }
    }

    fn named(
        grammar: &Grammar,
        vocabulary: &Vocabulary,
        sets: &[SetId],
        name: &str,
    ) -> Result<Vec<Self>, String> {
        let members =
            vocabulary.group(name).map_or(vec![name], |members| members.iter().map(String::as_str).collect());
        let mut sites = Vec::new();
        for member in members {
            let Some((kind, pattern)) = member.split_once('.') else {
                sites.extend(
                    specs(grammar, sets, member)?.into_iter().map(|spec| Self::of_spec(grammar, spec)),
                );
                continue;
            };
            let kind = kind_or_error(grammar, kind)?;
            let patterns = vocabulary.group(pattern).cloned().unwrap_or_else(|| vec![pattern.into()]);
            for pattern in &patterns {
                let globbed =
                    || kind.enumerants().filter(|enumerant| glob(pattern, enumerant.name())).collect();
                let enumerants: Vec<_> =
                    kind.enumerant_named(pattern).map_or_else(globbed, |found| vec![found]);
                if enumerants.is_empty() {
                    return Err(unknown(kind.name(), pattern, kind.enumerants().map(|known| known.name())));
                }
                sites.extend(
                    enumerants.into_iter().flat_map(|enumerant| Self::of_enumerant(grammar, enumerant)),
                );
            }
        }
        Ok(sites)
    }

    /// One site for each operand or parameter of the kind.
    fn of_kind(grammar: &Grammar, kind: Kind, name: &str) -> Vec<Self> {
        let direct = |spec: &OperandSpec| spec.kind().id() == kind.id();
        let holders: Vec<_> = grammar
            .kinds()
            .filter(|holder| holder.enumerants().flat_map(|e| e.parameters()).any(|p| direct(&p)))
            .map(Kind::id)
            .collect();
        let mut sites = Vec::new();
        for spec in grammar.instructions() {
            for (operand, access) in accesses(spec) {
                let mut add = |term: Term, guard| {
                    let site =
                        Self { bound: vec![(name.into(), term)], guard, ..Self::of_spec(grammar, spec) };
                    sites.push(site);
                };
                if direct(&operand) && operand.quantifier() != Quantifier::Many {
                    add(operand_term(operand, access), None);
                }
                let holder = holders.contains(&operand.kind().id());
                for enumerant in operand.kind().enumerants().filter(|_| holder) {
                    for parameter in
                        enumerant.parameters().filter(|p| direct(p) && p.quantifier() != Quantifier::Many)
                    {
                        let guard = holds(&operand_term(operand, access), enumerant);
                        add(parameter_term(access.slot, enumerant, parameter), Some(guard));
                    }
                }
            }
        }
        sites
    }

    fn of_enumerant(grammar: &Grammar, enumerant: Enumerant) -> Vec<Self> {
        let (kind, name) = (enumerant.kind(), Some(enumerant.name().to_owned()));
        let parameters =
            |slot| enumerant.parameters().map(move |p| (p.name().into(), parameter_term(slot, enumerant, p)));
        let (bucket, variables) = match kind.name() {
            "Decoration" => (Bucket::Decoration(enumerant.value()), 2),
            "BuiltIn" => (Bucket::BuiltIn(enumerant.value()), SUBJECT.len()),
            _ => {
                let mut sites = Self::of_kind(grammar, kind, "operand");
                for site in &mut sites {
                    let operand = site.bound[0].1.clone();
                    if let Form::Operand { access, .. } = operand.form {
                        site.bound.extend(parameters(access.slot));
                    }
                    (site.guard, site.enumerant) = (Some(holds(&operand, enumerant)), name.clone());
                }
                return sites;
            }
        };
        let variables = SUBJECT[..variables].iter().enumerate().map(|(slot, &(name, of))| {
            let english = if name == "DataType" { "the declared type".into() } else { name.into() };
            (name.into(), Form::Variable { name: english, slot }.typed(of))
        });
        let itself =
            (kind.name().into(), Form::Constant(enumerant.value().into()).typed(Type::Enumerant(kind.id())));
        let bound = parameters(ANY_SLOT).chain(variables).chain([itself]).collect();
        vec![Self { bound, enumerant: name, ..Self::new(grammar, bucket, enumerant.name()) }]
    }

    /// The site as an amendment sees it, once the trigger has matched.
    pub fn unguarded(&self) -> Self {
        Self { guard: None, ..self.clone() }
    }

    /// What the check is about, by name.
    pub fn subject(&self) -> &str {
        self.enumerant.as_deref().unwrap_or(&self.label)
    }

    pub fn set(&self) -> Option<SetId> {
        if let Bucket::Extended(set, _) = self.bucket { Some(set) } else { None }
    }

    fn operands(&self) -> impl Iterator<Item = (OperandSpec<'_>, Access)> {
        let (core, extended) = match self.bucket {
            Bucket::Opcode(opcode) => (self.grammar.instruction(opcode), None),
            Bucket::Extended(set, number) => (
                self.grammar.instruction(spirule_spirv::op::ExtInst),
                self.grammar.set(set).instruction(number),
            ),
            _ => (None, None),
        };
        let shared = if extended.is_some() { EXTENDED_PREFIX } else { usize::MAX };
        extended.into_iter().flat_map(accesses).chain(core.into_iter().flat_map(accesses).take(shared))
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.bound.iter().map(|(name, _)| name.as_str()).chain(self.operands().map(|(spec, _)| spec.name()))
    }

    /// A name that the trigger gives.
    pub fn bound(&self, name: &str) -> Option<Term> {
        self.bound.iter().find(|(known, _)| known == name).map(|(_, term)| term.clone())
    }

    /// An operand, or with `Operand.Name` one of its parameters.
    pub fn name(&self, name: &str) -> Option<Term> {
        if let Some(term) = self.bound(name) {
            return Some(term);
        }
        let (name, parameter) = name.split_once('.').map_or((name, None), |(name, rest)| (name, Some(rest)));
        let (operand, access) = self.operands().find(|(spec, _)| spec.name() == name)?;
        let Some(parameter) = parameter else { return Some(operand_term(operand, access)) };
        let kind = operand.kind();
        let by_enumerant =
            kind.enumerant_named(parameter).and_then(|found| Some((found, found.parameters().next()?)));
        let mut all =
            kind.enumerants().flat_map(|enumerant| enumerant.parameters().map(move |p| (enumerant, p)));
        let (enumerant, parameter) =
            by_enumerant.or_else(|| all.find(|(_, known)| known.name() == parameter))?;
        Some(parameter_term(access.slot, enumerant, parameter))
    }
}

fn bucket_of(spec: InstructionSpec) -> Bucket {
    match spec.set().id() {
        SetId::CORE => Bucket::Opcode(spec.opcode()),
        set => Bucket::Extended(set, spec.number()),
    }
}

fn accesses(spec: InstructionSpec<'_>) -> impl Iterator<Item = (OperandSpec<'_>, Access)> {
    let first = if spec.set().id() == SetId::CORE { 0 } else { EXTENDED_PREFIX as u32 };
    spec.operands().zip(first..).scan(true, |fixed, (operand, slot)| {
        let path = if *fixed { Path::Word(slot + 1) } else { Path::Slot };
        *fixed &= operand.quantifier() != Quantifier::Many
            && !matches!(operand.category(), Category::String | Category::TypedNumber | Category::Pair)
            && operand.kind().enumerants().all(|enumerant| enumerant.parameters().len() == 0);
        Some((operand, Access { slot, path }))
    })
}

fn operand_term(spec: OperandSpec, access: Access) -> Term {
    let of = match spec.category() {
        Category::ResultType => Type::Declared,
        Category::Id | Category::Result => Type::Id,
        Category::Value | Category::Mask => Type::Enumerant(spec.kind().id()),
        Category::Opcode => Type::Opcode,
        Category::String => Type::Text,
        Category::Pair if spec.halves().into_iter().flatten().all(|half| half.category().uses_id()) => {
            Type::Id
        }
        _ => Type::Integer,
    };
    let name = match spec.enumerant() {
        Some(enumerant) if spec.name() == enumerant.name() => format!("the {} operand", spec.name()),
        _ => spaced(spec.name()),
    };
    Form::Operand { name, access }.shaped(of, spec.quantifier() == Quantifier::Many)
}

fn parameter_term(slot: u32, enumerant: Enumerant, parameter: OperandSpec) -> Term {
    let path = Path::Parameter { enumerant: enumerant.value(), position: parameter.position() as u32 };
    operand_term(parameter, Access { slot, path })
}

/// Whether the operand is the enumerant, or has it as a bit.
fn holds(operand: &Term, enumerant: Enumerant) -> Term {
    if enumerant.kind().category() == Category::Mask {
        return term::has(operand, enumerant.value(), vec![enumerant.name().into()]);
    }
    term::binary(Operator::Equal, operand.clone(), term::number(enumerant.value()))
}

fn specs<'g>(
    grammar: &'g Grammar,
    sets: &[SetId],
    pattern: &str,
) -> Result<Vec<InstructionSpec<'g>>, String> {
    let sets = if sets.is_empty() { &[SetId::CORE] } else { sets }.iter().map(|&set| grammar.set(set));
    let found: Vec<_> = if let Some(traits) = Traits::named(pattern) {
        grammar.instructions_with(traits).collect()
    } else if pattern.contains('*') {
        sets.clone().flat_map(|set| set.instructions()).filter(|spec| glob(pattern, spec.name())).collect()
    } else {
        sets.clone().filter_map(|set| set.instruction_named(pattern)).collect()
    };
    if found.is_empty() {
        return Err(unknown(
            "instruction",
            pattern,
            sets.flat_map(|set| set.instructions()).map(|spec| spec.name()),
        ));
    }
    Ok(found)
}

/// The opcodes that a name, a pattern or a group stands for.
pub(super) fn opcodes(grammar: &Grammar, vocabulary: &Vocabulary, word: &str) -> Result<Vec<u32>, String> {
    let members = vocabulary.group(word).cloned().unwrap_or_else(|| vec![word.into()]);
    let found = members.iter().map(|member| specs(grammar, &[], member)).collect::<Result<Vec<_>, _>>()?;
    Ok(found.iter().flatten().map(|spec| spec.number()).collect())
}

fn kind_or_error<'g>(grammar: &'g Grammar, name: &str) -> Result<Kind<'g>, String> {
    grammar.kind_named(name).ok_or_else(|| unknown("operand kind", name, grammar.kinds().map(Kind::name)))
}
