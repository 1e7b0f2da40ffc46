use spirule_spirv::{Disassembler, Version, assemble};

use crate::{GRAMMAR, SAMPLE, module, words};

#[test]
fn the_sample_prints_as_it_was_written() {
    let listing = Disassembler::numeric().module(&module(SAMPLE));
    let lines: Vec<_> = listing.lines().skip(5).map(str::trim_start).collect();
    assert_eq!(lines, SAMPLE.lines().skip(1).collect::<Vec<_>>());
    assert!(listing.contains("; Version: 1.5\n"));
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let saved = format!("\u{feff}\r\n{}", SAMPLE.replace('\n', "\r\n").replace(" %", "\t%"));
    assert_eq!(words(&saved), words(SAMPLE));
    assert_eq!(words("; SPIR-V\r; Version: 1.3\rOpNop"), words("; SPIR-V\n; Version: 1.3\nOpNop"));
}

#[test]
fn llc_output_assembles() {
    let llc =
        "\t.text\n\tOpCapability 6\n\t%0 = OpTypeVoid\n\t%2 = OpFunction %0 0 %1 ; -- Begin function f\n";
    assert_eq!(words(llc), words("OpCapability Kernel %v = OpTypeVoid %2 = OpFunction %v None %1"));
}

#[test]
fn a_set_whose_name_needs_raw_words_keeps_its_instructions() {
    let text =
        "%1 = OpExtInstImport \"NonSemantic.Shader.DebugInfo.\u{1e}\" %3 = OpExtInst %2 %1 DebugInfoNone";
    assert_eq!(words(&Disassembler::numeric().module(&module(text))), words(text));
}

#[test]
fn a_use_of_an_impossible_id_survives_disassembly() {
    for text in ["OpName !0 \"zero\"", "OpBranch !0x7fffffff", "%1 = OpCopyObject !0x400000 %2"] {
        assert_eq!(words(&Disassembler::numeric().module(&module(text))), words(text), "{text}");
    }
}

#[test]
fn a_literal_takes_the_first_definition_of_its_type() {
    let text = "%1 = OpTypeInt 32 1 %1 = OpTypeFloat 32 %2 = OpConstant %1 7";
    assert_eq!(words(text).last(), Some(&7));
    assert_eq!(words(&Disassembler::numeric().module(&module(text))), words(text));
}

#[test]
fn names_and_lines_are_kept() {
    let assembly =
        assemble(&GRAMMAR, "%a = OpTypeVoid\n\n%1 = OpTypeFunction\n %a", Version::new(1, 0)).unwrap();
    assert_eq!((assembly.names, assembly.lines), (vec![(2, "a".to_owned())], vec![1, 3]));
}

#[test]
fn errors_are_located() {
    let cases = [
        ("OpNop\n  OpCapability Shady", "line 2, column 16: expected a known Capability, found `Shady`"),
        ("OpTypeVoid", "line 1, column 1: OpTypeVoid needs a result: `%id = OpTypeVoid`"),
        ("%t = OpTypeInt 8", "line 1, column 6: OpTypeInt ends before its Signedness operand"),
        (
            "OpExtension \"a\0b\"",
            "line 1, column 13: expected a string without a NUL, which would end it early, found `\"a\\0b\"`",
        ),
        ("OpReturn %x", "line 1, column 10: expected the end of OpReturn, found `%x`"),
        ("OpExtension \"a\\", "line 1, column 13: expected a string between two quotes, found `\"a\\\\`"),
    ];
    for (text, message) in cases {
        assert_eq!(assemble(&GRAMMAR, text, Version::new(1, 0)).unwrap_err().to_string(), message);
    }
}

#[test]
fn one_instruction_has_friendly_names_and_spans() {
    let module = module(SAMPLE);
    let shown = Disassembler::new(&module).instruction(module.definition(22).unwrap());
    assert_eq!(shown.text, "%22 = OpSpecConstantOp %long IAdd %long_n3 %long_2");
    let operands: Vec<_> = shown.operands.iter().map(|span| &shown.text[span.clone()]).collect();
    assert_eq!(operands, ["%long", "%22", "IAdd", "%long_n3", "%long_2"]);
}

#[test]
fn control_characters_never_reach_the_output() {
    let module = module("OpName %1 \"\u{1b}[2J\n\"");
    let disassembler = Disassembler::new(&module);
    assert_eq!(disassembler.instruction(module.instruction(0)).text, r#"OpName %__2J_ "\u{1b}[2J\n""#);
    assert!(!disassembler.module(&module).contains('\u{1b}'));
}
