//! Where the source declares each variable, function, structure and member, by the module's debug information.

use std::collections::HashMap;

use super::Analyses;
use crate::facts::SourceLine;
use crate::operands::*;
use crate::{Facts, Instruction, op};

/// An id, or one of its members.
type Declared = (u32, Option<u32>);

/// The index of the debug instruction that describes each.
#[derive(Default)]
struct Declarations(HashMap<Declared, usize>);

impl Analyses<'_> {
    /// The source line of what an instruction declares or decorates.
    pub fn declaration_line(&self, instruction: Instruction) -> Option<SourceLine<'_>> {
        let declared = match instruction.opcode() {
            op::Decorate | op::DecorateId | op::DecorateString => {
                (instruction.word(OpDecorate::Target), None)
            }
            op::MemberDecorate | op::MemberDecorateIdEXT | op::MemberDecorateString => (
                instruction.word(OpMemberDecorate::StructureType),
                Some(instruction.word(OpMemberDecorate::Member)),
            ),
            _ => (instruction.result()?, None),
        };
        let all = &self.once(|| Declarations::new(self.facts)).0;
        let debug = self.facts.module().instruction(*all.get(&declared).or(all.get(&(declared.0, None)))?);
        // Each of them has a Source, a Line and a Column after its name and its type or tag.
        let place = [DebugTypeMember::Source, DebugTypeMember::Line, DebugTypeMember::Column];
        self.facts.debug_line(debug, place).filter(|it| it.line > 0)
    }
}

impl Declarations {
    fn new(facts: &Facts) -> Self {
        let mut found = Self::default();
        for instruction in facts.module().instructions_like(|it| it.is_non_semantic()) {
            let (debug, id) = match debug_name(instruction) {
                "DebugGlobalVariable" => (Some(instruction), instruction.word(DebugGlobalVariable::Variable)),
                "DebugDeclare" => (
                    facts.definition(instruction.word(DebugDeclare::LocalVariable)),
                    instruction.word(DebugDeclare::Variable),
                ),
                "DebugFunctionDefinition" => (
                    facts.definition(instruction.word(DebugFunctionDefinition::Function)),
                    instruction.word(DebugFunctionDefinition::Definition),
                ),
                _ => continue,
            };
            let Some(debug) = debug.filter(|_| matches!(facts.opcode(id), Some(op::Variable | op::Function)))
            else {
                continue;
            };
            found.0.entry((id, None)).or_insert(debug.index());
            if let Some(ty) = facts.data_type(id) {
                found.add_types(facts, ty, debug);
            }
        }
        found
    }

    /// Walks a variable's type beside its debug type. An array or a pointer takes the line of what holds it.
    fn add_types(&mut self, facts: &Facts, ty: u32, variable: Instruction) {
        let mut open = vec![(ty, variable.word(DebugGlobalVariable::Type), variable.index())];
        while let Some((ty, debug, holder)) = open.pop() {
            let Some(debug) = unqualified(facts, debug).filter(|_| !self.0.contains_key(&(ty, None))) else {
                continue;
            };
            match (facts.members(ty), facts.ty(ty).pointee()) {
                (Some(members), _) if debug_name(debug) == "DebugTypeComposite" => {
                    self.0.insert((ty, None), debug.index());
                    let listed = debug
                        .words_from(DebugTypeComposite::Members)
                        .iter()
                        .filter_map(|&id| facts.definition(id));
                    let fields = listed.filter(|it| debug_name(*it) == "DebugTypeMember");
                    for ((&member, field), at) in members.iter().zip(fields).zip(0..) {
                        self.0.insert((ty, Some(at)), field.index());
                        open.push((member, field.word(DebugTypeMember::Type), field.index()));
                    }
                }
                (_, Some(pointee)) if debug_name(debug) == "DebugTypePointer" => {
                    self.0.insert((ty, None), holder);
                    open.push((pointee, debug.word(DebugTypePointer::BaseType), holder));
                }
                // One debug type may stand for several levels of array.
                _ if matches!(facts.ty(ty).opcode(), op::TypeArray | op::TypeRuntimeArray) => {
                    self.0.insert((ty, None), holder);
                    let is_array = debug_name(debug) == "DebugTypeArray";
                    let base =
                        if is_array { debug.word(DebugTypeArray::BaseType) } else { debug.result_id() };
                    open.extend(facts.ty(ty).element().map(|element| (element, base, holder)));
                }
                _ => {}
            }
        }
    }
}

fn debug_name(instruction: Instruction<'_>) -> &str {
    instruction.extended_spec().filter(|_| instruction.is_non_semantic()).map_or("", |spec| spec.name())
}

/// A debug type without its qualifiers and its other names.
fn unqualified<'m>(facts: &Facts<'m>, debug: u32) -> Option<Instruction<'m>> {
    const MOST: usize = 8;
    let base = |it: &Instruction<'m>| match debug_name(*it) {
        "DebugTypeQualifier" => facts.definition(it.word(DebugTypeQualifier::BaseType)),
        "DebugTypedef" => facts.definition(it.word(DebugTypedef::BaseType)),
        _ => None,
    };
    std::iter::successors(facts.definition(debug), base).take(MOST).last()
}
