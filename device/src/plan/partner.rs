//! The stage that a lone vertex, mesh or fragment stage lacks, as assembly.

use std::collections::{BTreeSet, HashMap};
use std::fmt::Write;

use spirule_spirv::{Analyses, TypeFlags, decoration, storage_class};

use super::stages::Program;
use crate::reflect::{self, Slot};
use crate::values::Scalar;

/// Paints every fragment white.
pub(super) const FRAGMENT: &str = include_str!("partner.frag.spvasm");
/// Covers the attachments with one triangle. Its outputs go in place of the `;{…}` comments.
const VERTEX: &str = include_str!("partner.vert.spvasm");

#[derive(Default)]
struct Text {
    capabilities: BTreeSet<&'static str>,
    interface: String,
    annotations: String,
    globals: String,
    code: String,
    declared: BTreeSet<String>,
}

/// A vertex stage whose outputs are declared just as the fragment stage's inputs are.
///
/// Floats get (x, y, 0.5, 1), with x and y going from 0 to 1 across the picture. Integers get 1.
pub(super) fn vertex(fragment: &Program) -> String {
    let (facts, entry, analyses) = (fragment.facts, fragment.entry(), Analyses::new(fragment.facts));
    let slots = reflect::slots(&analyses, entry, storage_class::Input);
    let variables: BTreeSet<_> = slots.iter().map(|slot| slot.variable).collect();
    let type_of = |variable| reflect::per_vertex_type(&analyses, entry, variable).unwrap_or_default();
    let declared =
        ["%u32", "%f32", "%f32x4", "%u32x4", "%_f32x4", "%n0", "%n1", "%n2"].map(String::from).into();
    let mut text = Text { declared, ..Text::default() };
    let names = text.mirror(&analyses, variables.iter().map(|&variable| type_of(variable)).collect());
    for variable in variables {
        let pointer = text.pointer(&names[&type_of(variable)]);
        text.declare(format!("%out{variable}"), format!("OpVariable {pointer} Output"));
        text.interface += &format!(" %out{variable}");
        for (by, name) in PLACES {
            if let Some(value) = facts.decoration_value(variable, None, by) {
                text.annotations += &format!("OpDecorate %out{variable} {name} {value}\n");
            }
        }
    }
    slots.iter().enumerate().for_each(|(number, slot)| text.store(number, slot));
    let capabilities: String =
        text.capabilities.iter().map(|name| format!("OpCapability {name}\n")).collect();
    let parts = [
        ("capabilities", &capabilities),
        ("interface", &text.interface),
        ("annotations", &text.annotations),
        ("globals", &text.globals),
        ("code", &text.code),
    ];
    parts.iter().fold(VERTEX.into(), |module, (name, part)| module.replace(&format!(";{{{name}}}"), part))
}

const PLACES: [(u32, &str); 2] = [(decoration::Location, "Location"), (decoration::Component, "Component")];

impl Text {
    fn declare(&mut self, name: String, definition: String) -> String {
        if self.declared.insert(name.clone()) {
            let _ = writeln!(self.globals, "{name} = {definition}");
        }
        name
    }

    fn constant(&mut self, value: u64) -> String {
        self.declare(format!("%n{value}"), format!("OpConstant %u32 {value}"))
    }

    fn pointer(&mut self, to: &str) -> String {
        self.declare(format!("%_{}", &to[1..]), format!("OpTypePointer Output {to}"))
    }

    /// A scalar, or with a count above 1, a vector.
    fn numbers(&mut self, scalar: Scalar, count: u64) -> String {
        self.capabilities.extend(match scalar.width() {
            16 => Some("StorageInputOutput16"),
            64 => Some(if scalar.is_float() { "Float64" } else { "Int64" }),
            _ => None,
        });
        let definition = match scalar.is_float() {
            true => format!("OpTypeFloat {}", scalar.width()),
            false => format!("OpTypeInt {} {}", scalar.width(), u8::from(scalar.is_signed())),
        };
        let one = self.declare(format!("%{scalar}"), definition);
        if count > 1 {
            self.declare(format!("{one}x{count}"), format!("OpTypeVector {one} {count}"))
        } else {
            one
        }
    }

    /// Declares these types of another module and their parts, and returns their names.
    fn mirror(&mut self, analyses: &Analyses, mut wanted: BTreeSet<u32>) -> HashMap<u32, String> {
        let facts = analyses.facts();
        let types = || facts.types().iter().filter_map(|ty| Some((ty.id()?, ty)));
        for (id, ty) in types().rev() {
            if wanted.contains(&id) {
                wanted.extend(facts.members(id).unwrap_or_default().iter().copied().chain(ty.element()));
            }
        }
        let mut names = HashMap::<u32, String>::new();
        for (id, ty) in types().filter(|(id, _)| wanted.contains(id)) {
            let name_of = |id: &u32| names.get(id).map_or("%u32", String::as_str);
            let (element, count) =
                (name_of(&ty.element().unwrap_or_default()), analyses.specialized_count(id).unwrap_or(1));
            let name = if let Some(members) = facts.members(id) {
                self.decorate_members(analyses, id, members.len() as u32);
                let members: Vec<_> = members.iter().map(name_of).collect();
                self.declare(format!("%t{id}"), format!("OpTypeStruct {}", members.join(" ")))
            } else if ty.is(TypeFlags::ARRAY) {
                let length = self.constant(count);
                self.declare(format!("%t{id}"), format!("OpTypeArray {element} {length}"))
            } else if ty.is(TypeFlags::MATRIX) {
                self.declare(format!("%t{id}"), format!("OpTypeMatrix {element} {count}"))
            } else {
                let count = if ty.is(TypeFlags::VECTOR) { count } else { 1 };
                self.numbers(reflect::scalar(facts, id).unwrap_or(Scalar::U32), count)
            };
            names.insert(id, name);
        }
        names
    }

    fn decorate_members(&mut self, analyses: &Analyses, structure: u32, count: u32) {
        let facts = analyses.facts();
        if facts.is_decorated(structure, decoration::Block) {
            self.annotations += &format!("OpDecorate %t{structure} Block\n");
        }
        for (member, (by, name)) in (0..count).flat_map(|member| PLACES.map(|place| (member, place))) {
            if let Some(value) = facts.decoration_value(structure, Some(member), by) {
                self.annotations += &format!("OpMemberDecorate %t{structure} {member} {name} {value}\n");
            }
        }
    }

    /// 16-bit types come only from a conversion, which needs no capability for arithmetic on them.
    fn store(&mut self, number: usize, slot: &Slot) {
        let (source, wide, convert) = match slot.scalar {
            scalar if scalar.is_float() => ("%floats", Scalar::F32, "OpFConvert"),
            _ => ("%integers", Scalar::U32, "OpSConvert"),
        };
        let convert = if slot.scalar.width() == 32 { "OpBitcast" } else { convert };
        let [ty, wide] = [slot.scalar, wide].map(|scalar| self.numbers(scalar, slot.count.into()));
        let components = ["0", "1", "2", "3"][..slot.count.min(4) as usize].join(" ");
        let pick = if slot.count == 1 { "OpCompositeExtract" } else { "OpVectorShuffle" };
        let sources = if slot.count == 1 { source.into() } else { format!("{source} {source}") };
        let convert = if ty == wide { "OpCopyObject" } else { convert };
        let path: Vec<_> = slot.path.iter().map(|&index| self.constant(index.into())).collect();
        let (pointer, variable, path) = (self.pointer(&ty), slot.variable, path.join(" "));
        let _ = writeln!(
            self.code,
            "%wide{number} = {pick} {wide} {sources} {components}\n\
             %value{number} = {convert} {ty} %wide{number}\n\
             %part{number} = OpAccessChain {pointer} %out{variable} {path}\n\
             OpStore %part{number} %value{number}"
        );
    }
}
