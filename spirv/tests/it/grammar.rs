use spirule_spirv::{Category, Grammar, Quantifier, SetId, Version, capability, identifier, op};
use zerocopy::IntoBytes;

use crate::GRAMMAR;

fn snake_case(name: &str) -> String {
    let letters: Vec<char> = name.chars().collect();
    let mut snake = String::new();
    for (at, letter) in letters.iter().enumerate() {
        let by_lowercase = |at: usize| letters.get(at).is_some_and(char::is_ascii_lowercase);
        if at > 0 && letter.is_ascii_uppercase() && (by_lowercase(at - 1) || by_lowercase(at + 1)) {
            snake.push('_');
        }
        snake.push(letter.to_ascii_lowercase());
    }
    snake
}

fn constants() -> String {
    let mut text =
        "//! Opcodes and enumerants. `UPDATE=1 cargo test -p spirule-spirv` generates this file.\n\
        #![allow(non_upper_case_globals)]\n\n/// Opcodes, without their `Op`.\npub mod op {\n"
            .to_owned();
    for spec in GRAMMAR.instructions() {
        text += &format!("    pub const {}: u16 = {};\n", &spec.name()[2..], spec.opcode());
    }
    for kind in GRAMMAR.kinds().filter(|kind| kind.set() == SetId::CORE && kind.enumerants().len() > 0) {
        text += &format!("}}\n\npub mod {} {{\n", snake_case(kind.name()));
        for enumerant in kind.enumerants() {
            let (name, value) = (enumerant.name(), enumerant.value());
            let prefix = if name.starts_with(|c: char| c.is_ascii_digit()) { kind.name() } else { "" };
            let value =
                if kind.category() == Category::Mask { format!("{value:#x}") } else { value.to_string() };
            text += &format!("    pub const {prefix}{name}: u32 = {value};\n");
        }
    }
    text + "}\n"
}

#[test]
fn constants_are_fresh() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/src/constants.rs");
    if std::env::var_os("UPDATE").is_some() {
        std::fs::write(path, constants()).unwrap();
    }
    assert!(std::fs::read_to_string(path).unwrap() == constants(), "run this test with UPDATE=1");
}

#[test]
fn packing_loses_nothing() {
    let packed = GRAMMAR.to_packed();
    let aligned = vec![0u32; packed.len().div_ceil(4)].leak().as_mut_bytes();
    aligned[..packed.len()].copy_from_slice(&packed);
    assert_eq!(Grammar::from_packed(&aligned[..packed.len()]).as_ref(), Some(&*GRAMMAR));
    assert_eq!(Grammar::from_packed(&aligned[..packed.len() - 1]), None);
}

#[test]
fn entries_are_found_by_name_alias_and_number() {
    let load = GRAMMAR.instruction(op::Load).unwrap();
    let operands: Vec<_> = load.operands().map(|operand| operand.name()).collect();
    assert_eq!(operands, ["ResultType", "Result", "Pointer", "MemoryAccess"]);
    assert_eq!(load.operands().last().unwrap().quantifier(), Quantifier::Optional);

    let dot = GRAMMAR.instruction_named("OpSDotKHR").unwrap();
    assert_eq!((dot.name(), dot.version()), ("OpSDot", Some(Version::new(1, 6))));
    assert_eq!(dot.capabilities(), [capability::DotProduct]);

    let debug = GRAMMAR.set_named("NonSemantic.Shader.DebugInfo.100").unwrap();
    assert_eq!(debug.instruction_named("DebugLine").unwrap().number(), 103);
    assert!(GRAMMAR.set_named("GLSL.std.450.1").is_none());
}

#[test]
fn a_bad_line_is_located() {
    let error = Grammar::parse("grammar 1.6 revision 1\n\nkind IdRef idea\n").unwrap_err();
    assert_eq!(error.to_string(), "line 3 of the grammar: there is no category `idea`");
}

#[test]
fn names_become_identifiers() {
    let names = ["Result Type", "x", "D~ref~", "max_x_size", "Fast-Math Mode"].map(identifier);
    assert_eq!(names, ["ResultType", "X", "Dref", "MaxXSize", "FastMathMode"]);
}
