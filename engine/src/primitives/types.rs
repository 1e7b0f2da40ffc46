//! Primitives on types and constants.

use spirule_spirv::facts::TypeFlags as Flags;

use super::{known, maybe, primitives};

primitives! {
    type(id) -> type, "the type of {0}", OfType(|ty| maybe(ty.id()));
    component(id) -> type, "the component type of {0}", OfType(|ty| maybe(ty.component()));
    element(id) -> type, "the element type of {0}", OfType(|ty| maybe(ty.element()));
    innermost(id) -> type, "the base type of {0}", OfType(|ty| maybe(ty.innermost()));
    pointee(id) -> type, "the type that {0} points to", OfType(|ty| maybe(ty.pointee()));
    data_type(id) -> type, "the type that {0} holds", Value(|f, [x, ..]| maybe(f.ids.data_type(x, f.module)));
    width(id) -> int, "the component width of {0}", OfType(|ty| maybe(ty.width()));
    count(id) -> int, "the number of components in {0}", OfType(|ty| maybe(ty.count()));
    storage(id) -> StorageClass, "the storage class of {0}", OfType(|ty| maybe(ty.storage_class()));
    members(id) -> type, "the members of {0}", List(|f, x| f.facts.members(x));
    constituents(id) -> id, "the constituents of {0}", List(|f, x| f.facts.constituents(x));

    value(id) -> int, "the value of {0}", Value(|f, [x, ..]| {
        let given = || f.context.is_specialized().then(|| f.analyses().specialized(x))?;
        Some(f.facts.constant_value(x).or_else(given)?.min(i64::MAX as u64) as i64)
    });
    signed_value(id) -> int, "the value of {0}", Value(|f, [x, ..]| {
        f.facts.signed_constant_value(x).or_else(|| f.context.is_specialized().then(|| f.analyses().signed_specialized(x))?)
    });
    default_value(id) -> int, "the default value of {0}", Value(|f, [x, ..]| maybe(f.facts.default_value(x)));
    negative(id) -> truth, "{0} is negative", Value(|f, [x, ..]| {
        let ty = f.ids.ty(x);
        known(ty.is(Flags::SIGNED) && f.facts.default_value(x)?.checked_shr(ty.width()?.checked_sub(1)?)? & 1 == 1)
    });
    power_of_two(int) -> int, "2 to the power of {0}", Value(|_, [x, ..]| 2_i64.checked_pow(x));
    bit_count(int) -> int, "the number of bits set in {0}", Value(|_, [x, ..]| known(x.count_ones()));

    contains_bool(id) -> truth, "{0} has a Boolean in it", Contains(&[Flags::BOOL]);
    contains_int8(id) -> truth, "{0} has an 8-bit integer in it", Contains(&[Flags::INT8]);
    contains_int16(id) -> truth, "{0} has a 16-bit integer in it", Contains(&[Flags::INT16]);
    contains_int64(id) -> truth, "{0} has a 64-bit integer in it", Contains(&[Flags::INT64]);
    contains_32_bits(id) -> truth, "{0} has a 32-bit number in it", Contains(&[Flags::INT32, Flags::FLOAT32]);
    contains_float16(id) -> truth, "{0} has a 16-bit float in it", Contains(&[Flags::FLOAT16]);
    contains_float64(id) -> truth, "{0} has a 64-bit float in it", Contains(&[Flags::FLOAT64]);
    contains_bfloat16(id) -> truth, "{0} has a bfloat16 in it", Contains(&[Flags::BFLOAT16]);
    contains_float8(id) -> truth, "{0} has an 8-bit float in it", Contains(&[Flags::FLOAT8]);
    contains_float_under_8_bits(id) -> truth, "{0} has a float of under 8 bits in it", Contains(&[Flags::FLOAT_UNDER_8_BITS]);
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
    contains_descriptor(id) -> truth, "{0} has a descriptor in it", Contains(&[Flags::DESCRIPTOR, Flags::SAMPLED_IMAGE]);
    contains_non_descriptor(id) -> truth, "{0} has an opaque type in it that is no descriptor", Contains(&[Flags::NOT_DESCRIPTOR]);
    contains_type_without_null(id) -> truth, "{0} has an opaque type in it that has no null value", Contains(&[Flags::WITHOUT_NULL]);
    contains_tensor(id) -> truth, "{0} has a tensor in it", Contains(&[Flags::TENSOR]);
    contains_block(id) -> truth, "{0} has a Block or BufferBlock in it", Contains(&[Flags::BLOCK, Flags::BUFFER_BLOCK]);
}
