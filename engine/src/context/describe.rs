//! Names a module's ids and describes its types, for messages.

use spirule_spirv::facts::{IdKind, TypeFlags};
use spirule_spirv::operands::*;
use spirule_spirv::{Disassembler, Operand, op};

use super::Context;
use crate::words::{plural, spaced, with_article};

/// Past so many levels, a type goes by its name.
const DEPTH: usize = 3;

#[derive(Clone, Copy)]
struct Style {
    depth: usize,
    /// Whether a structure is named.
    names: bool,
    is_plural: bool,
}

impl Context<'_> {
    /// An id as messages show it, such as `%color`.
    pub fn name(&self, id: u32) -> String {
        self.disassembler().id(self.module, id)
    }

    pub(crate) fn disassembler(&self) -> &Disassembler {
        self.disassembler.get_or_init(|| match self.assembly {
            Some(assembly) => Disassembler::with_names(self.module, &assembly.names),
            None => Disassembler::new(self.module),
        })
    }

    /// An id's type with its article, such as "a 3-component vector of 32-bit floats".
    pub fn describe(&self, id: u32) -> String {
        self.describe_as(id, true)
    }

    /// Without `names`, a structure is only "a structure".
    pub(crate) fn describe_as(&self, id: u32, names: bool) -> String {
        match (self.facts.type_of(id), self.module.definition(id)) {
            // A type that has no word of its own goes by its opcode, and a value is not its type.
            (Some(ty), _)
                if ty != id
                    && let Some(opcode) = self.describe_as(ty, names).strip_prefix("an OpType") =>
            {
                format!("an object of type OpType{opcode}")
            }
            (Some(ty), _) => self.describe_type(ty, Style { depth: DEPTH, names, is_plural: false }),
            (None, Some(definition)) => with_article(definition.name()),
            (None, None) => "not defined".into(),
        }
    }

    fn describe_type(&self, id: u32, style: Style) -> String {
        let ty = self.facts.ty(id);
        let below = |part: Option<u32>, is_plural| match part {
            Some(part) if style.depth > 0 => {
                self.describe_type(part, Style { depth: style.depth - 1, is_plural, ..style })
            }
            Some(part) => self.name(part),
            None => "an unknown type".into(),
        };
        let counted =
            |unit, noun| ty.count().map_or(String::new(), |count| format!("{count}-{unit} ")) + noun;
        let of = |part| format!(" of {}", below(part, true));
        let class = ty.storage_class().and_then(|class| self.grammar.enumerant("StorageClass", class));
        let class = class.map_or("", |class| class.name());
        let (noun, rest): (String, String) = match ty.opcode() {
            op::TypeVoid => return "void".into(),
            op::TypeStruct if style.names && !style.is_plural => {
                return format!("the structure {}", self.name(id));
            }
            op::TypeBool | op::TypeInt | op::TypeFloat => (self.scalar(id), String::new()),
            _ if ty.is(TypeFlags::VECTOR) => (counted("component", "vector"), of(ty.element())),
            op::TypeMatrix => {
                let rows = ty.element().and_then(|column| self.facts.ty(column).count()).unwrap_or_default();
                (counted("column", "matrix"), format!(" with {rows} rows{}", of(ty.component())))
            }
            _ if ty.is(TypeFlags::COOPERATIVE_MATRIX) => ("cooperative matrix".into(), of(ty.component())),
            op::TypeArray => (counted("element", "array"), of(ty.element())),
            op::TypeRuntimeArray => ("runtime array".into(), of(ty.element())),
            op::TypePointer => {
                ("pointer".into(), format!(" to {} in {class} storage", below(ty.pointee(), false)))
            }
            _ if ty.is(TypeFlags::UNTYPED_POINTER) => {
                ("untyped pointer".into(), format!(" into {class} storage"))
            }
            _ if ty.is(TypeFlags::TENSOR) => {
                let shape = match self.module.definition(id).map_or(0, |it| it.words().len()) {
                    ..=OpTypeTensorARM::Rank => " with no Rank",
                    OpTypeTensorARM::Shape => " with no Shape",
                    _ => "",
                };
                ("tensor".into(), of(ty.component()) + shape)
            }
            op::TypeStruct => ("structure".into(), String::new()),
            op::TypeImage => ("image".into(), String::new()),
            op::TypeSampler => ("sampler".into(), String::new()),
            op::TypeSampledImage => ("sampled image".into(), String::new()),
            op::TypeFunction => ("function type".into(), String::new()),
            _ => (self.module.definition(id).map_or("type", |it| it.name()).into(), String::new()),
        };
        (if style.is_plural { plural(&noun) } else { with_article(&noun) }) + &rest
    }

    /// Whether the types of two ids have the same description, apart from names.
    pub fn look_alike(&self, a: u32, b: u32) -> bool {
        self.facts.type_of(a) != self.facts.type_of(b)
            && self.describe_as(a, false) == self.describe_as(b, false)
    }

    /// Describes the types of two ids, each with what tells it from the other.
    pub fn contrast(&self, a: u32, b: u32) -> [String; 2] {
        self.contrast_within([a, b], DEPTH)
    }

    fn contrast_within(&self, ids @ [a, b]: [u32; 2], depth: usize) -> [String; 2] {
        let [first, second] = ids.map(|id| self.describe_as(id, false));
        if !self.look_alike(a, b) {
            return [first, second];
        }
        // What a pointer or an array holds is named last in its description, so "whose" can follow it.
        let step = |&[a, b]: &[u32; 2]| {
            let [a, b] = [a, b].map(|id| self.facts.ty(id).pointee().or(self.facts.ty(id).element()));
            Some([a?, b?]).filter(|_| a != b)
        };
        let types = ids.map(|id| self.facts.type_of(id).unwrap_or(id));
        let inner = std::iter::successors(Some(types), step).take(DEPTH + 1).last().unwrap_or(types);
        match self.difference(inner, depth) {
            Some([this, that]) => [format!("{first} whose {this}"), format!("{second} whose {that}")],
            None => {
                let [this, that] = inner.map(|id| self.name(id));
                [format!("{first} declared as {this}"), format!("{second} declared separately as {that}")]
            }
        }
    }

    /// The first operand in which two types differ, as "Rows is 16" and "Rows is 8".
    fn difference(&self, types: [u32; 2], depth: usize) -> Option<[String; 2]> {
        let [Some(a), Some(b)] = types.map(|id| self.module.definition(id)) else { return None };
        let is_struct = a.opcode() == op::TypeStruct;
        if a.words().len() != b.words().len() {
            let unit = if is_struct { "members" } else { "operands" };
            return Some([a, b].map(|it| format!("number of {unit} is {}", it.operands().len() - 1)));
        }
        let differing = a.operands().zip(b.operands()).skip(1).filter(|(x, y)| x.words() != y.words());
        differing.take(DEPTH + 1).find_map(|(x, y)| {
            let [this, that] = match [x, y]
                .map(|it| self.facts.id(it.word()).filter(|_| it.category().uses_id()).map(|id| id.kind()))
            {
                [Some(IdKind::Type), Some(IdKind::Type)] => {
                    self.contrast_within([x.word(), y.word()], depth.checked_sub(1)?)
                }
                _ => [x, y].map(|operand| self.operand_value(operand)),
            };
            let name = if is_struct { format!("member {}", x.index() - 1) } else { spaced(x.spec().name()) };
            (this != that).then(|| [format!("{name} is {this}"), format!("{name} is {that}")])
        })
    }

    fn operand_value(&self, operand: Operand) -> String {
        let word = operand.word();
        let (kind, value) = match operand.spec().name() {
            _ if !operand.category().uses_id() => (operand.kind().name(), Some(word.into())),
            "Use" => ("CooperativeMatrixUse", self.facts.constant_value(word)),
            "Scope" | "Execution" => ("Scope", self.facts.constant_value(word)),
            _ => ("", self.facts.constant_value(word)),
        };
        let enumerant = value.and_then(|value| self.grammar.enumerant(kind, value.try_into().ok()?));
        enumerant
            .map(|it| it.name().into())
            .or(value.map(|it| it.to_string()))
            .unwrap_or_else(|| self.name(word))
    }

    fn scalar(&self, id: u32) -> String {
        let ty = self.facts.ty(id);
        let encoding = || {
            self.grammar
                .enumerant("FPEncoding", self.module.definition(id)?.word(OpTypeFloat::FloatingPointEncoding))
                .map(|known| known.name())
        };
        let noun = match ty.opcode() {
            op::TypeBool => return "Boolean".into(),
            op::TypeInt if ty.is(TypeFlags::SIGNED) => "signed integer".into(),
            op::TypeInt => "unsigned integer".into(),
            _ if ty.is(TypeFlags::ENCODED_FLOAT) => format!("{} float", encoding().unwrap_or_default()),
            _ => "float".into(),
        };
        format!("{}-bit {noun}", ty.width().unwrap_or_default())
    }
}
