//! Primitives that walk through types, or search the module.

use spirule_spirv::analyses::{Indexes, Stop};

use super::{known, maybe, primitives};
use crate::frame::Value;

primitives! {
    selected(id, list) -> type, "the type that {1} select in {0}", Fold(|f, x, list| maybe(f.analyses().walk(x, list, Indexes::Ids).ok()));
    selected_by_literals(id, list) -> type, "the type that {1} select in {0}", Fold(|f, x, list| maybe(f.analyses().walk(x, list, Indexes::Literals).ok()));
    indexable(id, list) -> truth, "{0} has a composite for each of {1}", Fold(|f, x, list| avoids(f.analyses().walk(x, list, Indexes::Ids), Stop::NoComposite));
    indexable_by_literals(id, list) -> truth, "{0} has a composite for each of {1}", Fold(|f, x, list| avoids(f.analyses().walk(x, list, Indexes::Literals), Stop::NoComposite));
    members_by_constants(id, list) -> truth, "each of {1} that selects a structure member of {0} is an integer OpConstant", Fold(|f, x, list| avoids(f.analyses().walk(x, list, Indexes::Ids), Stop::NoConstant));
    members_in_bounds(id, list) -> truth, "each of {1} that selects a structure member of {0} is less than the number of members", Fold(|f, x, list| avoids(f.analyses().walk(x, list, Indexes::Ids), Stop::OutOfBounds));
    literals_in_bounds(id, list) -> truth, "each of {1} is in bounds for {0}", Fold(|f, x, list| avoids(f.analyses().walk(x, list, Indexes::Literals), Stop::OutOfBounds));
    container(id) -> type, "the composite that {0} selects a part of", Value(|f, [x, ..]| maybe(f.analyses().container(x)));

    logically_match(id, id) -> truth, "{0} is a logical match for {1}", Value(|f, [a, b, _]| known(f.analyses().types_match(a, b, false)?));
    same_layout(id, id) -> truth, "{0} is laid out as {1} is", Value(|f, [a, b, _]| known(f.analyses().types_match(a, b, true)?));

    uses_storage_class(StorageClass) -> truth, "the module has a pointer type into {0}", Value(|f, [class, ..]| {
        f.analyses().remembered("uses a storage class", [class as usize], || known(f.facts.types().iter().any(|ty| ty.storage_class() == Some(class))))
    });
    has_extension_for(Capability) -> truth, "the module has an extension that adds {0}", Value(|f, [capability, ..]| {
        known(f.context.grammar.enumerant("Capability", capability)?.extensions().any(|name| f.facts.has_extension(name)))
    });
    declares_built_in(BuiltIn) -> truth, "the module has the built-in {0}", Value(|f, [name, ..]| known(!f.facts.uses_of_built_in(name).is_empty()));
}

fn avoids(walked: Result<u32, Stop>, stop: Stop) -> Value {
    if walked == Err(Stop::Unknown) { None } else { known(walked != Err(stop)) }
}
