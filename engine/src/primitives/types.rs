//! Primitives on types and constants.

use spirule_spirv::facts::{Facts, TypeFlags as Flags};

use super::{known, maybe, primitives};
use crate::evaluate::frame::{Frame, Value};

primitives! {
    type(id) -> type, "the type of {0}", Value(|f, [x, ..]| maybe(f.context.facts.type_of(x)));
    component(id) -> type, "the component type of {0}", Value(|f, [x, ..]| maybe(f.context.facts.ty(x).component()));
    element(id) -> type, "the element type of {0}", Value(|f, [x, ..]| maybe(f.context.facts.ty(x).element()));
    innermost(id) -> type, "the type under the arrays of {0}", Value(|f, [x, ..]| maybe(f.context.facts.ty(x).innermost()));
    pointee(id) -> type, "the type that {0} points to", Value(|f, [x, ..]| maybe(f.context.facts.ty(x).pointee()));
    data_type(id) -> type, "the type that {0} holds", Value(|f, [x, ..]| maybe(f.context.facts.data_type(x)));
    width(id) -> int, "the component width of {0}", Value(|f, [x, ..]| maybe(f.context.facts.ty(x).width()));
    count(id) -> int, "the number of components in {0}", Value(|f, [x, ..]| maybe(f.context.facts.ty(x).count()));
    storage(id) -> StorageClass, "the storage class of {0}", Value(|f, [x, ..]| maybe(f.context.facts.ty(x).storage_class()));
    members(id) -> type, "the members of {0}", List(|f, x| f.context.facts.members(x));

    value(id) -> int, "the value of {0}", Value(|f, [x, ..]| {
        let given = || f.context.is_specialized().then(|| f.context.specialized(x))?;
        Some(f.context.facts.constant_value(x).or_else(given)?.min(i64::MAX as u64) as i64)
    });
    signed_value(id) -> int, "the value of {0}", Value(|f, [x, ..]| {
        f.context.facts.signed_constant_value(x).or_else(|| f.context.is_specialized().then(|| f.context.signed_specialized(x))?)
    });
    default_value(id) -> int, "the default value of {0}", Value(|f, [x, ..]| maybe(f.context.facts.default_value(x)));
    negative(id) -> truth, "{0} is negative", Value(|f, [x, ..]| {
        let ty = f.context.facts.ty(x);
        known(ty.is(Flags::SIGNED) && f.context.facts.default_value(x)?.checked_shr(ty.width()?.checked_sub(1)?)? & 1 == 1)
    });
    power_of_two(int) -> int, "2 to the power of {0}", Value(|_, [x, ..]| 2_i64.checked_pow(x));
    bit_count(int) -> int, "the number of bits set in {0}", Value(|_, [x, ..]| known(x.count_ones()));

    selected(id, list) -> type, "the type that {1} select in {0}", Fold(|f, x, list| maybe(walk(f, x, list, Indexes::Ids).ok()));
    selected_by_literals(id, list) -> type, "the type that {1} select in {0}", Fold(|f, x, list| maybe(walk(f, x, list, Indexes::Literals).ok()));
    indexable(id, list) -> truth, "{0} has a composite for each of {1}", Fold(|f, x, list| avoids(walk(f, x, list, Indexes::Ids), Stop::NoComposite));
    indexable_by_literals(id, list) -> truth, "{0} has a composite for each of {1}", Fold(|f, x, list| avoids(walk(f, x, list, Indexes::Literals), Stop::NoComposite));
    members_by_constants(id, list) -> truth, "each of {1} that selects a structure member of {0} is an integer OpConstant", Fold(|f, x, list| avoids(walk(f, x, list, Indexes::Ids), Stop::NoConstant));
    members_in_bounds(id, list) -> truth, "each of {1} that selects a structure member of {0} is less than the number of members", Fold(|f, x, list| avoids(walk(f, x, list, Indexes::Ids), Stop::OutOfBounds));
    literals_in_bounds(id, list) -> truth, "each of {1} is in bounds for {0}", Fold(|f, x, list| avoids(walk(f, x, list, Indexes::Literals), Stop::OutOfBounds));

    logically_match(id, id) -> truth, "{0} is a logical match for {1}", Value(|f, [a, b, _]| matching(f, a, b, false));
    same_layout(id, id) -> truth, "{0} is laid out as {1} is", Value(|f, [a, b, _]| matching(f, a, b, true));

    contains_bool(id) -> truth, "{0} has a Boolean in it", Contains(&[Flags::BOOL]);
    contains_int8(id) -> truth, "{0} has an 8-bit integer in it", Contains(&[Flags::INT8]);
    contains_int16(id) -> truth, "{0} has a 16-bit integer in it", Contains(&[Flags::INT16]);
    contains_int64(id) -> truth, "{0} has a 64-bit integer in it", Contains(&[Flags::INT64]);
    contains_32_bits(id) -> truth, "{0} has a 32-bit number in it", Contains(&[Flags::INT32, Flags::FLOAT32]);
    contains_float16(id) -> truth, "{0} has a 16-bit float in it", Contains(&[Flags::FLOAT16]);
    contains_float64(id) -> truth, "{0} has a 64-bit float in it", Contains(&[Flags::FLOAT64]);
    contains_bfloat16(id) -> truth, "{0} has a bfloat16 in it", Contains(&[Flags::BFLOAT16]);
    contains_float8(id) -> truth, "{0} has an 8-bit float in it", Contains(&[Flags::FLOAT8]);
    contains_encoded_float(id) -> truth, "{0} has a float with a special encoding in it", Contains(&[Flags::ENCODED_FLOAT]);
    contains_pointer(id) -> truth, "{0} has a pointer in it", Contains(&[Flags::POINTER]);
    contains_buffer_pointer(id) -> truth, "{0} has a PhysicalStorageBuffer pointer in it", Contains(&[Flags::BUFFER_POINTER]);
    contains_other_pointer(id) -> truth, "{0} has a pointer in it", Contains(&[Flags::OTHER_POINTER]);
    contains_untyped_pointer(id) -> truth, "{0} has an untyped pointer in it", Contains(&[Flags::UNTYPED_POINTER]);
    contains_runtime_array(id) -> truth, "{0} has a runtime array in it", Contains(&[Flags::RUNTIME_ARRAY]);
    contains_specialized_length(id) -> truth, "{0} has an array of specialized length in it", Contains(&[Flags::SPECIALIZED_LENGTH]);
    contains_matrix(id) -> truth, "{0} has a matrix in it", Contains(&[Flags::MATRIX]);
    contains_opaque(id) -> truth, "{0} has an opaque type in it", Contains(&[Flags::OPAQUE]);
    contains_image_or_sampler(id) -> truth, "{0} has an image or a sampler in it", Contains(&[Flags::IMAGE, Flags::SAMPLER, Flags::SAMPLED_IMAGE]);
    contains_cooperative_matrix(id) -> truth, "{0} has a cooperative matrix in it", Contains(&[Flags::COOPERATIVE_MATRIX]);
    contains_cooperative_vector(id) -> truth, "{0} has an OpTypeVectorIdEXT in it", Contains(&[Flags::COOPERATIVE_VECTOR]);
    contains_long_vector(id) -> truth, "{0} has a vector of more than four components in it", Contains(&[Flags::LONG_VECTOR]);
    contains_specialized_count(id) -> truth, "{0} has a vector of specialized size in it", Contains(&[Flags::SPECIALIZED_COUNT]);
    contains_non_descriptor(id) -> truth, "{0} has an opaque type in it that is no descriptor", Contains(&[Flags::NOT_DESCRIPTOR]);
    contains_tensor(id) -> truth, "{0} has a tensor in it", Contains(&[Flags::TENSOR]);
    contains_block(id) -> truth, "{0} has a Block or BufferBlock in it", Contains(&[Flags::BLOCK, Flags::BUFFER_BLOCK]);
}

#[derive(Clone, Copy, PartialEq)]
enum Indexes {
    /// As in an access chain, where only a structure's index has to be in bounds.
    Ids,
    Literals,
}

/// Why a walk down a type's hierarchy ends early.
#[derive(Clone, Copy, PartialEq)]
enum Stop {
    Unknown,
    NoComposite,
    NoConstant,
    OutOfBounds,
}

fn walk(frame: &Frame, from: u32, indexes: &[u32], given_as: Indexes) -> Result<u32, Stop> {
    let facts = frame.context.facts;
    indexes.iter().try_fold(facts.type_of(from).ok_or(Stop::Unknown)?, |at, &index| {
        let ty = facts.ty(at);
        if ty.is(Flags::STRUCT) {
            let no_constant = if facts.id(index).is_some() { Stop::NoConstant } else { Stop::Unknown };
            let constant =
                || facts.constant_value(index).filter(|_| facts.ty(index).is(Flags::INT)).ok_or(no_constant);
            let member = if given_as == Indexes::Ids { constant()? } else { index.into() };
            let member = facts.members(at).and_then(|members| members.get(usize::try_from(member).ok()?));
            return facts.type_of(*member.ok_or(Stop::OutOfBounds)?).ok_or(Stop::Unknown);
        }
        if given_as == Indexes::Literals
            && !ty.is(Flags::SCALAR)
            && ty.count().is_some_and(|count| u64::from(index) >= count)
        {
            return Err(Stop::OutOfBounds);
        }
        ty.element().filter(|_| !ty.is(Flags::OPAQUE)).ok_or(Stop::NoComposite)
    })
}

fn avoids(walked: Result<u32, Stop>, stop: Stop) -> Value {
    if walked == Err(Stop::Unknown) { None } else { known(walked != Err(stop)) }
}

/// Whether two types are the same, or aggregates whose parts match in turn.
fn matching(frame: &Frame, a: u32, b: u32, with_offsets: bool) -> Value {
    let facts = frame.context.facts;
    let mut pairs = vec![(facts.type_of(a)?, facts.type_of(b)?)];
    // Types share their parts, so a pair can be met exponentially often.
    let mut seen = std::collections::HashSet::new();
    while let Some((a, b)) = pairs.pop() {
        frame.context.spend(1)?;
        if a == b || !seen.insert((a, b)) {
            continue;
        }
        let (first, second) = (facts.ty(a), facts.ty(b));
        if first.opcode() != second.opcode() || first.count() != second.count() {
            return known(false);
        }
        if let (Some(these), Some(those)) = (facts.members(a), facts.members(b)) {
            if with_offsets && (0..these.len() as u32).any(|member| offsets_conflict(facts, a, b, member)) {
                return known(false);
            }
            pairs.extend(these.iter().copied().zip(those.iter().copied()));
        } else if first.is(Flags::ARRAY)
            && (first.count().is_some() || facts.definition(a)?.word(3) == facts.definition(b)?.word(3))
        {
            pairs.push((first.element()?, second.element()?));
        } else {
            return known(false);
        }
    }
    known(true)
}

fn offsets_conflict(facts: &Facts, a: u32, b: u32, member: u32) -> bool {
    let offset =
        |structure| facts.decoration_value(structure, Some(member), spirule_spirv::decoration::Offset);
    offset(a).zip(offset(b)).is_some_and(|(a, b)| a != b)
}
