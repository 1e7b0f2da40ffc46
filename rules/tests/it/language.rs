//! The rule language, as the author of a house rule meets it.

use spirule_rules::{
    Diagnostic, RuleFile, Selection, SelectionError, Severity, Strictness, Validator, built_in, scaffold,
};

const HEAD: &str = "# Ours.\nrule ACME-Test\n  about \"A test.\"\n";

fn compile(text: &str, strictness: Strictness) -> Result<Validator, SelectionError> {
    let mut selection = Selection::default();
    selection.strictness = strictness;
    selection.house_rules.push(RuleFile { name: "house.rules".into(), text: text.into() });
    Validator::new(&built_in::rulebook(), &selection)
}

/// What the house rule says of a short example.
fn drawn(text: &str, example: &str, strictness: Strictness) -> Vec<Diagnostic> {
    let module =
        scaffold::expand(built_in::rulebook().grammar(), example, "spv1.6".parse().unwrap()).unwrap();
    let report = compile(text, strictness).unwrap().validate("example", module.text.as_bytes());
    report.diagnostics.into_iter().filter(|it| it.rule == "ACME-Test").collect()
}

#[test]
fn a_fault_names_its_file_its_line_and_its_cause() {
    for (statements, line, cause) in [
        ("  on OpTypeFlaot\n  require Width == 32", 4, "did you mean `OpTypeFloat`?"),
        ("  on OpTypeFloat\n  require Widht == 32", 5, "did you mean `Width`?"),
        ("  on OpTypeFloat\n\n  # Why.\n  require Width ==", 7, "the statement ends"),
        ("  on OpTypeFloat\n  require (Width == 32", 5, "expected `)`"),
        ("  on OpTypeFloat\n  require Width", 5, "but Width is"),
        ("  on OpTypeFloat\n  demand Width == 32", 5, "\"demand\" does not start a statement"),
        ("  on OpTypeFloat\n  require Width has Volatile", 5, "Width is not a mask"),
        ("  on OpTypeFloat\n  require all x in Width: x == 1", 5, "Width is not a list"),
        ("  on OpTypeFloat\n  require Width == 32 else \"{Width\"", 5, "is not closed"),
        ("  on OpTypeFloat\n  require Width == 32 else \"too wide", 5, "no closing quote"),
        ("  on OpTypeFloat\n  require Width == $", 5, "unexpected character '$'"),
        ("  on OpTypeFloat\n  require option(\"relax-all\")", 5, "unknown option `relax-all`"),
        ("  on OpTypeFloat\n  require true", 4, "this check can never fail"),
        ("  on OpVariable\n  require StorageClass is Privat", 5, "did you mean `Private`?"),
        ("  on OpLoad\n  require Pointer is pionter", 5, "did you mean `pointer`?"),
        ("  on OpLoad\n  allow Pointer is pointer", 4, "`allow` stands only in an `amend` block"),
        (
            "  on OpLoad\n  require Pointer is pointer\ngrade ACME-Test:2 expect",
            6,
            "ACME-Test has no clause 2",
        ),
        ("  on OpLoad\n  require Pointer is pointer\nrole ACME-Other", 6, "found \"role\""),
    ] {
        let error = compile(&format!("{HEAD}{statements}\n"), Strictness::Default).err();
        let error = error.unwrap_or_else(|| panic!("this compiles: {statements}")).to_string();
        assert!(
            error.contains(&format!("house.rules:{line}: ")) && error.contains(cause),
            "{statements}\n{error}"
        );
    }
}

#[test]
fn a_failure_says_what_was_found_and_what_is_expected() {
    let rule = format!("{HEAD}  on OpTypeFloat\n  require Width <= 32\n");
    for text in
        [rule.clone(), rule.replace('\n', "\r\n"), rule.replace("  ", "\t"), format!("\u{feff}{rule}")]
    {
        let [diagnostic] = &drawn(&text, "%t = OpTypeFloat 64", Strictness::Default)[..] else {
            panic!("expected one diagnostic from {text:?}")
        };
        assert_eq!(diagnostic.message, "Width is 64, but must be at most 32");
    }
}

#[test]
fn only_a_false_clause_is_reported() {
    for (condition, operand, is_reported) in [
        ("value(Operand) == 2", "%u32_1", true),
        ("value(Operand) == 2", "%u32_2", false),
        ("value(Operand) == 2", "%spec_u32", false),
        ("not value(Operand) == 2", "%spec_u32", false),
        ("value(Operand) == 2 or Operand is float", "%spec_u32", false),
        ("value(Operand) == 2 and Operand is float", "%spec_u32", true),
        ("known(value(Operand))", "%spec_u32", true),
        ("Operand is float", "%undefined", false),
    ] {
        let rule = format!("{HEAD}  on OpCopyObject\n  require {condition}\n");
        let drawn = drawn(&rule, &format!("%r = OpCopyObject %u32 {operand}"), Strictness::Default);
        assert_eq!(drawn.len(), usize::from(is_reported), "{condition} of {operand}");
    }
}

#[test]
fn an_expectation_fails_only_a_strict_run() {
    let rule = format!("{HEAD}  on OpTypeFloat\n  expect Width <= 32\n");
    let severity = |strictness| drawn(&rule, "%t = OpTypeFloat 64", strictness)[0].severity;
    assert_eq!(severity(Strictness::Default), Severity::Warning);
    assert_eq!(severity(Strictness::Strict), Severity::Error);
}

#[test]
fn a_message_names_the_first_item_that_fails() {
    let rule = format!(
        "{HEAD}  on OpCompositeConstruct\n  require all part, i in Constituents: value(part) < 2 \
         else \"part {{i}} is {{value(part)}}\"\n"
    );
    let example = "%r = OpCompositeConstruct %v4u32 %u32_0 %u32_1 %u32_3 %u32_4";
    assert_eq!(drawn(&rule, example, Strictness::Default)[0].message, "Part 2 is 3");
}
