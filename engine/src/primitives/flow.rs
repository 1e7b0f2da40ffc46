//! Primitives on what differs between invocations, and on the paths that lead to an instruction.
//!
//! Each holds only where its cause has been found. Under `--compat` nothing is searched for, and each is unknown.

use spirule_spirv::analyses::flow::{Among, Subject};

use super::{known, maybe, primitives};
use crate::frame::{Frame, Value};

primitives! {
    divergent(instruction, Scope) -> truth, "{0} is reached by only some invocations within {1}", Value(|f, x| differs(f, divergent(f, x)));
    divergent_in_quad(instruction) -> truth, "{0} is reached by only some invocations of a quad", Value(|f, x| differs(f, divergent_in_quad(f, x)));
    varies(id, Scope, instruction) -> truth, "{0} is different between invocations within {1}", Value(|f, x| differs(f, varies(f, x)));
    varies_in_quad(id, instruction) -> truth, "{0} is different between the invocations of a quad", Value(|f, x| differs(f, varies_in_quad(f, x)));
    descriptor_varies(id, Scope, instruction) -> truth, "{0} is from a descriptor that differs between invocations within {1}", Value(|f, x| differs(f, descriptor_varies(f, x)));
    element_varies(instruction, Scope) -> truth, "{0} has an array index that differs between invocations within {1}", Value(|f, x| {
        f.context.flow().and(known(element_varies(f, x).is_some()))
    });
    marked_non_uniform(id) -> truth, "{0} is marked NonUniform at itself, its pointer or its index", Value(|f, [x, ..]| {
        known(f.context.flow()?.is_marked_non_uniform(x))
    });

    unwritten(id, instruction) -> truth, "{0} is uninitialized on every path to {1}", Value(|f, [x, at, _]| maybe(f.context.flow()?.is_unwritten(at, x)));
    without_candidate(id, instruction) -> truth, "{0} is a ray query that has not proceeded, or has finished, at {1}", Value(|f, [x, at, _]| {
        maybe(f.context.flow()?.has_no_candidate(at, x))
    });
    finished(id, instruction) -> truth, "{0} is a ray query that has finished at {1}", Value(|f, [x, at, _]| maybe(f.context.flow()?.has_finished(at, x)));
}

/// At which instruction, in what, and among which invocations a difference is looked for.
type Question = Option<(u32, Subject, Among)>;

/// The notes that say why a primitive holds, each with the index of its instruction.
pub(super) fn notes(primitive: &str, frame: &Frame, arguments: [u32; 3]) -> Option<Vec<(usize, String)>> {
    let question = match primitive {
        "divergent" => divergent,
        "divergent_in_quad" => divergent_in_quad,
        "varies" => varies,
        "varies_in_quad" => varies_in_quad,
        "descriptor_varies" => descriptor_varies,
        "element_varies" => element_varies,
        _ => return None,
    };
    let ((at, subject, among), flow) = (question(frame, arguments)?, frame.context.flow()?);
    Some(flow.causes(at, subject, among).into_iter().map(|cause| frame.context.note_of(cause)).collect())
}

fn differs(frame: &Frame, question: Question) -> Value {
    let (at, subject, among) = question?;
    known(frame.context.flow()?.differs(at, subject, among))
}

fn divergent(_: &Frame, [at, scope, _]: [u32; 3]) -> Question {
    Some((at, Subject::Control, Among::of_scope(scope)?))
}

fn divergent_in_quad(_: &Frame, [at, ..]: [u32; 3]) -> Question {
    Some((at, Subject::Control, Among::Quad))
}

fn varies(_: &Frame, [id, scope, at]: [u32; 3]) -> Question {
    Some((at, Subject::Value(id), Among::of_scope(scope)?))
}

fn varies_in_quad(_: &Frame, [id, at, _]: [u32; 3]) -> Question {
    Some((at, Subject::Value(id), Among::Quad))
}

fn descriptor_varies(_: &Frame, [id, scope, at]: [u32; 3]) -> Question {
    Some((at, Subject::Descriptor(id), Among::of_scope(scope)?))
}

fn element_varies(frame: &Frame, [at, scope, _]: [u32; 3]) -> Question {
    let (among, chain) = (Among::of_scope(scope)?, frame.context.instruction(at)?);
    Some((at, Subject::Value(frame.context.flow()?.differing_element(chain, among)?), among))
}
