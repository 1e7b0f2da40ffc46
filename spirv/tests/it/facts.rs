use spirule_spirv::facts::Entries;
use spirule_spirv::{Facts, TypeFlags, capability, decoration};

use crate::{SAMPLE, module};

#[test]
fn types_constants_and_declarations() {
    let module = module(SAMPLE);
    let facts = Facts::new(&module);
    let array = facts.ty(facts.ty(21).pointee().unwrap());
    assert_eq!((array.count(), array.innermost()), (Some(2), Some(16)));
    assert!(array.contains(TypeFlags::INT64) && array.contains(TypeFlags::BLOCK));
    assert!(!facts.ty(21).contains(TypeFlags::INT64));
    assert_eq!((facts.ty(14).component(), facts.ty(14).width()), (Some(13), Some(32)));
    assert_eq!((facts.signed_constant_value(15), facts.constant_value(22)), (Some(-3), None));
    assert!(facts.has_capability(capability::Matrix) && !facts.has_capability(capability::Kernel));
    assert!(facts.has_extension("SPV_KHR_non_semantic_info"));
    assert!(facts.is_decorated(16, decoration::Block));
    let position = facts.built_ins()[0];
    assert_eq!((position.variable, position.data_type), (Some(21), Some(14)));
}

#[test]
fn blocks_calls_and_entry_points() {
    let module = module(SAMPLE);
    let facts = Facts::new(&module);
    let flow = facts.control_flow();
    assert_eq!(flow.successors.edges(0), [2, 1]);
    assert!(flow.dominators.dominates(0, 2) && !flow.dominators.dominates(1, 2));
    let names = |entries: &[u32]| -> String {
        entries.iter().map(|&entry| facts.entry_point(entry).unwrap().name(&module)).collect()
    };
    assert_eq!(
        [0, 1].map(|function| names(facts.entry_points_reaching(function, Entries::OneOfEachKind).unwrap())),
        ["a", "ac"]
    );
    assert_eq!(names(facts.entry_points_using(21, Entries::OneOfEachKind).unwrap()), "ac");
    assert_eq!(facts.users(32).len(), 2);
    let line = |id| facts.source_line(module.definition_index(id).unwrap()).map(|source| source.line);
    assert_eq!([line(32), line(36)], [Some(7), None]);
}

#[test]
fn a_source_line_has_its_text_where_the_module_embeds_that() {
    let text_of_line_2 = |source: &str| {
        let module = module(&format!("%1 = OpString \"a.comp\" {source} OpLine %1 2 0 %2 = OpTypeVoid"));
        Facts::new(&module).source_line(module.instruction_count() - 1).unwrap().text.map(str::to_owned)
    };
    let embedded =
        |text| text_of_line_2(&format!("OpSource GLSL 450 %1 \"{text}\" OpSourceContinued \"o\nthree\""));
    assert_eq!(embedded("one\ntw").as_deref(), Some("two"));
    assert_eq!(embedded("// options\n#line 1\none\ntw").as_deref(), Some("two"));
    assert_eq!(embedded("#line 40\none\ntw"), None);
    assert_eq!(text_of_line_2("OpSource GLSL 450 %1"), None);
}

#[test]
fn a_line_ending_is_no_column_and_starts_no_line() {
    for text in ["a\nb", "a\nb\n", "a\\\r\nb\\\r\n"] {
        let module = module(&format!("%1 = OpString \"file\" OpSource GLSL 450 %1 \"{text}\""));
        let facts = Facts::new(&module);
        let source = facts.source_text(1).unwrap();
        assert_eq!(
            (source.line_count(), source.line(1), source.line(2)),
            (2, Some("a"), Some("b")),
            "{text:?}"
        );
    }
}

#[test]
fn types_that_hold_themselves_end() {
    let module = module("%1 = OpTypeArray %2 %9 %2 = OpTypeArray %1 %9 %3 = OpTypeVector %3 2");
    let facts = Facts::new(&module);
    assert_eq!([1, 2, 3].map(|id| facts.ty(id).element()), [None, Some(1), None]);
}

#[test]
fn groups_expand_only_so_far() {
    let decorations: String = (2..6).map(|kind| format!("OpDecorate %1 {kind} ").repeat(2)).collect();
    let application = format!("OpGroupDecorate %1 {}", "%2 ".repeat(60_000));
    let module = module(&format!("{decorations} %1 = OpDecorationGroup {application} {application}"));
    assert_eq!(Facts::new(&module).decoration_overflow(), Some(10));
}
