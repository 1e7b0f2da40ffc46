use spirule_spirv::{DecodeErrorKind as Kind, Grammar, Module, op};

use crate::{GRAMMAR, GRAMMAR_TEXT, SAMPLE, module, words};

#[test]
fn operands_know_their_slots_and_enumerants() {
    let module = module(SAMPLE);
    let load = module.definition(42).unwrap();
    let operands: Vec<_> = load.operands().map(|operand| (operand.slot(), operand.spec().name())).collect();
    assert_eq!(
        operands[2..],
        [(2, "Pointer"), (3, "MemoryAccess"), (3, "Aligned"), (3, "MakePointerVisible")]
    );
    assert_eq!(load.operand(4).unwrap().parameter_of().unwrap().0.name(), "Aligned");
    assert_eq!(load.used_ids().collect::<Vec<_>>(), [18, 21, 17]);
    assert_eq!(module.definition(32).unwrap().extended_spec().unwrap().name(), "FMax");
    assert_eq!(module.definition(33).unwrap().used_ids().collect::<Vec<_>>(), [10, 2, 32, 3]);
}

#[test]
fn each_malformed_instruction_has_its_kind() {
    let cases = [
        ("!0x0001ffff", Kind::UnknownOpcode),
        ("!0x00000000", Kind::WordCount),
        ("!0x00010011", Kind::WordCount),
        ("!0x00030011 1 1", Kind::WordCount),
        ("!0x00030011 1", Kind::Truncated),
        ("OpCapability 99999", Kind::UnknownEnumerant),
        ("OpExtension !0x41414141", Kind::UnterminatedString),
        ("%t = OpTypeInt 64 0 %c = OpConstant %t !1", Kind::LiteralWidth),
        ("%s = OpExtInstImport \"Soup\"", Kind::UnknownSet),
        ("%r = OpExtInst %t %t 1", Kind::NotASet),
        ("%s = OpExtInstImport \"GLSL.std.450\" %r = OpExtInst %t %s 999", Kind::UnknownExtendedInstruction),
        ("%r = OpSpecConstantOp %t Nop", Kind::SpecConstantOpcode),
    ];
    for (text, kind) in cases {
        assert_eq!(Module::from_words(&GRAMMAR, words(text)).unwrap_err().kind, kind, "{text}");
    }
}

#[test]
fn a_foreign_file_is_named() {
    let cases: [(&[u8], &str); 7] = [
        (b"", "empty"),
        (b"#version 450\nvoid main() {}", "GLSL"),
        (b"spirv.module Logical GLSL450 {}", "MLIR"),
        (b"; ModuleID = 'a.c'", "LLVM IR"),
        (b"\x1b[32m; SPIR-V\x1b[0m\nOpCapability Shader", "colour codes"),
        (b"BC\xC0\xDE", "LLVM bitcode"),
        (b"\x03\x02\x23\x07\0\0\x01\0", "cut short"),
    ];
    for (bytes, what) in cases {
        assert!(spirule_spirv::assembly_text(bytes).is_none());
        let message = Module::decode(&GRAMMAR, bytes).unwrap_err().message;
        assert!(message.contains(what), "{message}");
    }
}

#[test]
fn huge_ids_are_found_without_a_huge_table() {
    let mut words = words("!0x00020013 !0xfffffff0");
    words[3] = u32::MAX;
    let module = Module::from_words(&GRAMMAR, words).unwrap();
    assert_eq!(module.definition(0xffff_fff0).unwrap().name(), "OpTypeVoid");
}

#[test]
fn ids_are_found_in_every_word_of_a_long_instruction() {
    let ids: Vec<u32> = (1..=40).collect();
    let members: String = ids.iter().map(|id| format!(" %{id}")).collect();
    let module = module(&format!("%41 = OpTypeStruct{members} %42 = OpTypeStruct{members}"));
    for instruction in module.instructions() {
        assert_eq!(instruction.used_ids().collect::<Vec<_>>(), ids);
    }
    assert_eq!(module.uses_of(0..2, |id| id >= 40).collect::<Vec<_>>(), [(0, 40), (1, 40)]);
}

#[test]
fn more_forms_than_are_remembered_are_still_split_by_their_own_words() {
    // The same length, with ids in different places.
    let pair = |n: u32| {
        format!(
            "OpStore %1 %2 Aligned {n} OpStore %1 %2 MakePointerAvailable %3 %t{n} = OpTypeInt 32 0 %c{n} = OpConstant %t{n} 7\n"
        )
    };
    let module = module(&(1..=10_000).map(pair).collect::<String>());
    let counts: Vec<_> = module.instructions().map(|it| it.used_ids().count()).collect();
    assert_eq!(counts, [2, 3, 0, 1].repeat(10_000));
}

#[test]
fn a_form_that_rests_on_an_id_is_not_taken_from_an_earlier_module() {
    let constant = |width| words(&format!("%1 = OpTypeInt {width} 0 !0x0004002b 1 2 7"));
    assert!(Module::from_words(&GRAMMAR, constant(32)).is_ok());
    assert_eq!(Module::from_words(&GRAMMAR, constant(64)).unwrap_err().kind, Kind::LiteralWidth);

    for (set, name) in [("GLSL.std.450", "FAbs"), ("OpenCL.std", "asinh")] {
        let module = module(&format!("%1 = OpExtInstImport \"{set}\" !0x0006000c 2 3 1 4 5"));
        assert_eq!(module.definition(3).unwrap().extended_spec().unwrap().name(), name);
    }
}

#[test]
fn a_module_has_only_its_own_forms() {
    module(SAMPLE);
    let module =
        module("%1 = OpTypeVoid %2 = OpTypeInt 32 0 %3 = OpLoad %2 %4 %5 = OpTypeInt 16 0 %6 = OpLoad %5 %7");
    let firsts: Vec<_> = module.representatives().map(|it| it.index()).collect();
    assert_eq!(firsts, [0, 1, 2]);
    assert_eq!(module.instructions().map(|it| it.form()).collect::<Vec<_>>(), [0, 1, 2, 1, 2]);
    assert_eq!(module.instruction(4).operands().map(|it| it.word()).collect::<Vec<_>>(), [5, 6, 7]);
    assert!(module.has(op::Load) && !module.has(op::Capability));
}

#[test]
fn the_forms_of_one_grammar_are_not_used_with_another() {
    let words = words("OpCapability Shader OpNoLine");
    assert!(Module::from_words(&GRAMMAR, words.clone()).is_ok());
    let lines = GRAMMAR_TEXT.lines().filter(|line| !line.starts_with("op OpNoLine "));
    let without = Grammar::parse(&lines.collect::<Vec<_>>().join("\n")).unwrap();
    assert_eq!(Module::from_words(&without, words).unwrap_err().kind, Kind::UnknownOpcode);
}
