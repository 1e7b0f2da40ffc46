//! Names a module's ids and describes its types, for messages.

use spirule_spirv::facts::TypeFlags;
use spirule_spirv::operands::*;
use spirule_spirv::{Disassembler, op};

use super::Context;
use crate::words::with_article;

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
        match (self.facts.type_of(id), self.module.definition(id)) {
            (Some(ty), _) => self.describe_type(ty, 2),
            (None, Some(definition)) => with_article(definition.name()),
            (None, None) => "not defined".into(),
        }
    }

    /// Past `depth` levels, a type goes by its name.
    fn describe_type(&self, id: u32, depth: usize) -> String {
        let ty = self.facts.ty(id);
        let below = |part: Option<u32>| match part {
            Some(part) if depth > 0 => self.describe_type(part, depth - 1),
            Some(part) => self.name(part),
            None => "an unknown type".into(),
        };
        let count = |unit| ty.count().map_or(String::new(), |count| format!("{count}-{unit} "));
        let components =
            || ty.component().map_or("unknown components".into(), |scalar| self.scalar(scalar) + "s");
        let storage =
            || self.grammar.enumerant("StorageClass", ty.storage_class()?).map(|class| class.name());
        with_article(&match ty.opcode() {
            op::TypeBool | op::TypeInt | op::TypeFloat => self.scalar(id),
            _ if ty.is(TypeFlags::VECTOR) && ty.element() == ty.component() => {
                format!("{}vector of {}", count("component"), components())
            }
            _ if ty.is(TypeFlags::VECTOR) => {
                format!("{}vector whose components are each {}", count("component"), below(ty.element()))
            }
            op::TypeMatrix => {
                let rows = ty.element().and_then(|column| self.facts.ty(column).count()).unwrap_or_default();
                format!("{}matrix with {rows} rows of {}", count("column"), components())
            }
            _ if ty.is(TypeFlags::COOPERATIVE_MATRIX) => {
                format!("cooperative matrix {} of {}", self.name(id), components())
            }
            op::TypeArray => format!(
                "{}array {} whose elements are each {}",
                count("element"),
                self.name(id),
                below(ty.element())
            ),
            op::TypeRuntimeArray => {
                format!("runtime array {} whose elements are each {}", self.name(id), below(ty.element()))
            }
            op::TypeStruct => format!("the structure {}", self.name(id)),
            op::TypePointer => {
                format!("pointer into {} to {}", storage().unwrap_or_default(), below(ty.pointee()))
            }
            _ if ty.is(TypeFlags::UNTYPED_POINTER) => {
                format!("untyped pointer into {}", storage().unwrap_or_default())
            }
            _ if ty.is(TypeFlags::TENSOR) && ty.is(TypeFlags::WITHOUT_NULL) => {
                format!("tensor {} that has no Shape", self.name(id))
            }
            op::TypeVoid => "OpTypeVoid".into(),
            _ => {
                format!("{} ({})", self.module.definition(id).map_or("type", |it| it.name()), self.name(id))
            }
        })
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
