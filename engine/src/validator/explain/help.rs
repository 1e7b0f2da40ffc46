//! Says what to change, where the condition that fails makes that plain.

use spirule_spirv::TypeFlags;

use super::witness::Explainer;
use crate::bucket::Bucket;
use crate::language::idioms::{self, bare, call_of, chained};
use crate::language::noun::{Part, alternatives};
use crate::language::syntax::{Connective, Operator};
use crate::language::template::Reading;
use crate::language::term::{Form, Term, Type};
use crate::words::either;

const ORDERS: [&str; 4] = ["Acquire", "Release", "AcquireRelease", "SequentiallyConsistent"];

impl Explainer<'_> {
    /// For the part of a condition that is not as `wanted`, in a check that has conditions or has none.
    pub fn help(&self, term: &Term, wanted: bool, is_conditional: bool) -> Option<String> {
        if self.is_hazard {
            return None;
        }
        if let Some(stages) = idioms::stages(term).filter(|stages| stages.is_of_all == wanted) {
            // An instruction that is refused only in some forms is better changed than removed.
            let (used, stage) = (self.used(&stages), self.stage(term)?);
            return (!is_conditional || !used.starts_with("Op"))
                .then(|| format!("remove {used} from {stage}"));
        }
        let additions: Vec<String> = chained(term, Connective::Or)
            .into_iter()
            .filter_map(|it| self.declaration(it, if wanted { "to" } else { "from" }))
            .collect();
        match &term.form {
            _ if wanted && !additions.is_empty() => {
                Some(format!("add {}", either(&additions[..additions.len().min(2)])))
            }
            _ if !additions.is_empty() => Some(format!("remove {}", additions[0])),
            Form::Binary(Operator::GreaterOrEqual, a, b) if wanted && call_of(a, &["version"]).is_some() => {
                Some(format!("compile for SPIR-V {} or later", self.shown(b)))
            }
            Form::Binary(Operator::Equal, a, b) if wanted => {
                self.conversion(a, b).or_else(|| self.conversion(b, a))
            }
            Form::Described { reading: Reading::Has(bits), arguments, .. } => Some(match wanted {
                // A mask has at most one of these.
                true if bits.iter().all(|bit| ORDERS.contains(&bit.as_str())) => {
                    format!("make the memory order {}", either(bits))
                }
                true => format!("add {} to the mask", either(bits)),
                false => format!("remove {} from the mask", self.set_bits(&arguments[0], bits)),
            }),
            Form::Described { reading: Reading::OneOf(classes), arguments, .. }
                if wanted && classes.len() <= 2 =>
            {
                let variable = self
                    .id(call_of(&arguments[0], &["storage"])?.first()?)
                    .filter(|&id| self.is_variable(id))?;
                let declare = format!(
                    "declare {} in the {} storage class",
                    self.context.name(variable),
                    either(classes)
                );
                match self.site.bucket {
                    _ if classes == &["Generic"] => Some("cast the pointer with OpPtrCastToGeneric".into()),
                    Bucket::Decoration(_) => Some(format!("remove the decoration, or {declare}")),
                    _ => Some(declare),
                }
            }
            Form::Described { reading: Reading::Matches(nouns), arguments, .. } if wanted => {
                let is_of_type = nouns
                    .iter()
                    .all(|noun| noun.part(Part::Origin).is_empty() && !noun.part(Part::Shape).is_empty());
                let is_built_in = matches!(self.site.bucket, Bucket::BuiltIn(_))
                    && !matches!(arguments[0].form, Form::Call(..));
                (is_of_type && is_built_in)
                    .then(|| format!("declare {} as {}", self.site.label, alternatives(nouns)))
            }
            _ => None,
        }
    }

    /// The instruction that makes a condition true.
    fn declaration(&self, term: &Term, link: &str) -> Option<String> {
        let Form::Call(primitive, arguments) = &term.form else { return None };
        let text = match (primitive.name(), &arguments[..]) {
            ("capability", [capability]) => format!("OpCapability {}", self.shown(capability)),
            ("extension", [name]) => format!("OpExtension {:?}", self.phrase(name)),
            ("decorated", [id, decoration]) => {
                let id = self.context.name(self.id(id)?);
                return Some(format!("the {} decoration {link} {id}", self.shown(decoration)));
            }
            ("has_mode", [entry, mode]) => {
                return Some(format!("the {} execution mode {link} {}", self.shown(mode), self.shown(entry)));
            }
            _ => return None,
        };
        Some(format!("`{text}`"))
    }

    /// The instruction that turns a number into one of the type that is wanted.
    fn conversion(&self, given: &Term, wanted: &Term) -> Option<String> {
        let (facts, value) = (self.context.facts, bare(given));
        let id = self.id(value).filter(|_| value.of == Type::Id && given.of == Type::Declared)?;
        let (from, to) = (facts.ty(id), facts.ty(self.id(wanted).filter(|_| wanted.of == Type::Declared)?));
        let is_number = |ty: &spirule_spirv::facts::Type| {
            (ty.is(TypeFlags::SCALAR) || ty.is(TypeFlags::VECTOR))
                && (ty.is(TypeFlags::INT) || ty.is(TypeFlags::FLOAT))
        };
        if !is_number(from) || !is_number(to) || from.count() != to.count() || !facts.id(id)?.is_object() {
            return None;
        }
        // Between floats and integers, the instruction takes only one kind, and either side may be the wrong one.
        if from.is(TypeFlags::FLOAT) != to.is(TypeFlags::FLOAT) && matches!(wanted.form, Form::Operand { .. })
        {
            return Some(format!(
                "change the type of the result, or convert {}, so that they agree",
                self.context.name(id)
            ));
        }
        let opcode = match (from.is(TypeFlags::FLOAT), to.is(TypeFlags::FLOAT)) {
            (true, true) => "OpFConvert",
            (true, false) if to.is(TypeFlags::SIGNED) => "OpConvertFToS",
            (true, false) => "OpConvertFToU",
            (false, true) if from.is(TypeFlags::SIGNED) => "OpConvertSToF",
            (false, true) => "OpConvertUToF",
            _ if from.width() == to.width() => "OpBitcast",
            _ if from.is(TypeFlags::SIGNED) || to.is(TypeFlags::SIGNED) => "OpSConvert",
            _ => "OpUConvert",
        };
        let (name, ty) = (self.context.name(id), self.context.name(to.id()?));
        // Outside a function there are only constants, which nothing converts.
        let is_in_function = facts.function_of(self.frame.borrow().instruction?.index()).is_some();
        Some(if is_in_function {
            format!("convert {name} to {ty} with {opcode}")
        } else {
            format!("use a constant of the type {ty} in place of {name}")
        })
    }
}
