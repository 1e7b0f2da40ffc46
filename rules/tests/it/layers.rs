//! Editions and extensions that come after the release, on top of the built-in rulebook.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use spirule_catalog::{Catalog, Document, Edition, EditionSet, Wording};
use spirule_rules::{Diagnostic, RuleFile, Selection, Severity, Strictness, Validator, built_in, scaffold};
use spirule_spirv::grammar::extend;

const GRAMMAR: &str = "
enumerant Capability BlendACME 9000 extensions=SPV_ACME_blend version=none
enumerant FPEncoding TinyACME 9001 capabilities=BlendACME version=none
op OpBlendACME 9002 ResultType:IdResultType Result:IdResult Execution:IdScope Value:IdRef capabilities=BlendACME version=none
";

const EXTENSION: &str = "\
document SPV_ACME_blend extension format 1
edition r1 2099-01-01 https://example.org/blend

@ OpBlendACME #
SPV_ACME_blend-OpBlendACME-h000001 00000001 N r1..
  require ResultType is float scalar

@ OpFNegate #
SPV_ACME_blend-OpFNegate-h000002 00000002 D r1..
  amend SPIRV-OpFNegate-01
    allow ResultType is bool scalar
";

const BLEND: &str = "+BlendACME: OpExtension \"SPV_ACME_blend\"";

/// `1.6r98` is a copy of the newest edition. `1.6r99` rewords what `OpFAdd` gives, in a way that derives nothing, drops
/// that sentence of `OpFSub`, and goes back to the older scopes of a ballot.
fn catalog() -> Catalog {
    let mut catalog = built_in::catalog();
    catalog.grammar = extend(&catalog.grammar, GRAMMAR);
    catalog.documents.push(Document::parse(EXTENSION).unwrap());
    let core = catalog.documents.iter_mut().find(|document| document.name == "SPIRV").unwrap();
    let (newest, copy, changed) =
        (core.editions.len() - 1, 1 << core.editions.len(), 2 << core.editions.len());
    core.editions.extend(
        ["1.6r98", "1.6r99"].map(|name| Edition { name: name.into(), ..core.editions[newest].clone() }),
    );
    core.entries
        .iter_mut()
        .filter(|it| it.editions.contains(newest))
        .for_each(|it| it.editions.0 |= copy | changed);
    for sentence in &mut core.sentences {
        let last = sentence.wordings.last_mut().unwrap();
        let editions = if last.editions.contains(newest) { copy | changed } else { 0 };
        last.editions.0 |= match &sentence.id[..] {
            "SPIRV-OpFAdd-01" | "SPIRV-OpFSub-01" => copy,
            "SPIRV-OpGroupNonUniformBallot-08" => changed,
            _ => editions,
        };
        if sentence.id == "SPIRV-OpFAdd-01" {
            let reworded = Wording {
                editions: EditionSet(changed),
                fingerprint: "0badf00d".into(),
                derived: None,
                ..last.clone()
            };
            sentence.wordings.push(reworded);
        }
    }
    catalog
}

static OVERLAY: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let edited = |_: &Document| {
        BTreeMap::from(["OpFMul", "Universal Validation Rules"].map(|it| (it.into(), EditionSet(1))))
    };
    built_in::rulebook().with_ingested(&catalog(), edited).unwrap().to_overlay()
});

fn diagnostics(selection: &Selection, example: &str) -> Vec<Diagnostic> {
    let rulebook = built_in::rulebook().with_overlay(&OVERLAY).unwrap();
    let module = scaffold::expand(rulebook.grammar(), example, "spv1.6".parse().unwrap()).unwrap();
    Validator::new(&rulebook, selection).unwrap().validate("example", module.text.as_bytes()).diagnostics
}

/// Each rule that the example draws under this core edition, with `!` for an error.
fn drawn(edition: &str, strictness: Strictness, example: &str) -> Vec<String> {
    let mut selection = Selection::default();
    (selection.editions, selection.strictness) = (vec![edition.into()], strictness);
    let named = |it: Diagnostic| it.rule + if it.severity == Severity::Error { "!" } else { "" };
    diagnostics(&selection, example).into_iter().map(named).collect()
}

fn by_default(example: &str) -> Vec<String> {
    drawn("1.6r6", Strictness::Default, example)
}

#[test]
fn a_copy_of_an_edition_keeps_every_status_check_and_erratum() {
    let rulebook = built_in::rulebook().with_overlay(&OVERLAY).unwrap();
    let core = rulebook.document("SPIRV").unwrap();
    let editions = [core.default_edition(), core.editions().position(|it| it.name() == "1.6r98").unwrap()];
    assert_eq!(core.edition(editions[1]).awaiting_review(), 0);
    for rule in rulebook.rules().filter(|rule| rule.document().name() == "SPIRV") {
        let [old, new] = editions.map(|at| {
            let checks: Vec<_> = rule.checks().map(|check| check.editions().contains(at)).collect();
            (rule.wording(at).map(|it| (it.status(), it.remark(), it.is_erratum())), checks)
        });
        assert_eq!(old, new, "{}", rule.id());
    }
    let ballot = "%r = OpGroupNonUniformBallot %v4u32 %u32_2 %true";
    assert_eq!(drawn("1.6r98", Strictness::Default, ballot), ["SPIRV-OpGroupNonUniformBallot-08!"]);
}

#[test]
fn an_erratum_ends_when_its_sentence_comes_back() {
    let drawn = |scope| {
        drawn(
            "1.6r99",
            Strictness::Default,
            &format!("%r = OpGroupNonUniformBallot %v4u32 %u32_{scope} %true"),
        )
    };
    assert_eq!([drawn(2), drawn(1)], [&[][..], &["SPIRV-OpGroupNonUniformBallot-08!"]]);
}

#[test]
fn a_lapsed_check_is_named_and_warns_and_a_removed_one_is_gone() {
    let [add, subtract] = ["OpFAdd", "OpFSub"].map(|it| format!("%r = {it} %u32 %u32_1 %u32_1"));
    assert_eq!(drawn("1.6r98", Strictness::Default, &add), ["SPIRV-OpFAdd-01!"]);
    assert_eq!(drawn("1.6r99", Strictness::Default, &add), ["spirule-LapsedCheck", "SPIRV-OpFAdd-01"]);
    assert_eq!(drawn("1.6r99", Strictness::Strict, &add), ["spirule-LapsedCheck!", "SPIRV-OpFAdd-01!"]);
    assert!(drawn("1.6r99", Strictness::Strict, &subtract).is_empty());
}

#[test]
fn a_new_instruction_gets_its_own_checks_and_those_of_its_operands() {
    let blend = |operands| by_default(&format!("{BLEND}; %r = OpBlendACME {operands}"));
    assert!(blend("%f32 %u32_3 %f32_1").is_empty());
    assert_eq!(blend("%u32 %u32_3 %f32_1"), ["SPV_ACME_blend-OpBlendACME-h000001!"]);
    assert!(
        matches!(&blend("%f32 %f32_1 %f32_1")[..], [rule] if rule.starts_with("SPIRV-Scope-") && rule.ends_with('!'))
    );
}

#[test]
fn a_new_amendment_reaches_a_built_in_check_only_where_the_extension_is_declared() {
    let negation = "%r = OpFNegate %bool %true";
    assert!(by_default(&format!("{BLEND}; {negation}")).is_empty());
    assert_eq!(by_default(negation), ["SPIRV-OpFNegate-01!"]);
}

#[test]
fn a_section_that_is_edited_in_an_unknown_way_warns_and_says_why() {
    let [product, quotient] = ["OpFMul", "OpFDiv"].map(|it| format!("{BLEND}; %r = {it} %u32 %u32_1 %u32_1"));
    assert_eq!([by_default(&product), by_default(&quotient)], [["SPIRV-OpFMul-01"], ["SPIRV-OpFDiv-01!"]]);
    assert!(diagnostics(&Selection::default(), &product)[0].message.contains("SPV_ACME_blend"));
    assert_eq!(drawn("1.6r6", Strictness::Strict, &product), ["SPIRV-OpFMul-01!"]);
    assert_eq!(by_default("%r = OpFMul %u32 %u32_1 %u32_1"), ["SPIRV-OpFMul-01!"]);
}

#[test]
fn a_rule_that_is_older_than_a_type_only_warns_of_its_kind() {
    let tiny = format!("{BLEND}; %tiny = OpTypeFloat 32 TinyACME; %x = OpUndef %tiny");
    assert_eq!(by_default(&format!("{tiny}; %r = OpNot %tiny %x"))[0], "SPIRV-OpNot-01");
    assert_eq!(by_default(&format!("{tiny}; %r = OpFDiv %f32 %f32_1 %f64_1")), ["SPIRV-OpFDiv-02!"]);
}

#[test]
fn no_extension_excuses_an_undefined_id() {
    let drawn = by_default(&format!("{BLEND}; %r = OpBlendACME %f32 %u32_3 %nowhere"));
    assert!(matches!(&drawn[..], [rule] if rule.ends_with('!')), "{drawn:?}");
}

#[test]
fn house_rules_lie_on_top_of_an_overlay() {
    let mut selection = Selection::default();
    let text = "rule ACME-NoBlend\n  about \"Slow.\"\n  on OpBlendACME\n  require ResultType is 64-bit\n";
    selection.house_rules.push(RuleFile { name: "house.rules".into(), text: text.into() });
    let drawn = diagnostics(&selection, &format!("{BLEND}; %r = OpBlendACME %u32 %u32_3 %f32_1"));
    let rules: Vec<_> = drawn.iter().map(|it| &it.rule).collect();
    assert_eq!(rules, ["SPV_ACME_blend-OpBlendACME-h000001", "ACME-NoBlend"]);
}

#[test]
fn a_damaged_overlay_is_refused() {
    let (built_in, mut damaged) = (built_in::rulebook(), OVERLAY.clone());
    assert!(
        built_in.with_overlay(&damaged[..damaged.len() / 2]).is_none()
            && built_in.with_overlay(&[]).is_none()
    );
    damaged[100] ^= 1;
    assert!(built_in.with_overlay(&damaged).is_none());
}
