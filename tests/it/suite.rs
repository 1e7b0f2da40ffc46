//! `spirule suite`, `audit` and `export`.

use serde_json::Value;

use crate::support::*;

/// The manifest of the suite that these flags choose.
fn suite(folder: &Folder, flags: &str) -> Value {
    let output = spirule(&format!("suite --to {} {flags}", folder.path("suite")));
    assert_eq!((output.code, &output.stderr[..]), (0, ""));
    serde_json::from_str(&read(&folder.path("suite/manifest.json"))).unwrap()
}

/// Each module breaks its rule, as a binary and as assembly, and each twin is clean.
fn assert_pairs_hold(folder: &Folder, manifest: &Value, database: &str) {
    assert!(!list(&manifest["pairs"]).is_empty());
    for pair in list(&manifest["pairs"]) {
        let args: Vec<_> = list(&pair["args"]).iter().map(|it| it.as_str().unwrap()).collect();
        assert_eq!(args[0], "--target-env");
        let [invalid, valid] =
            ["invalid", "valid"].map(|it| folder.path(&format!("suite/{}", pair[it].as_str().unwrap())));
        let line =
            format!("validate --format json {database} {} {invalid} {invalid}asm {valid}", args.join(" "));
        let report = spirule(&line).json();
        let [binary, assembly, twin] = list(&report["modules"]) else { panic!("{report}") };
        for module in [binary, assembly] {
            let is_drawn = |it: &Value| it["rule"] == pair["rule"] && it["severity"] == "error";
            assert!(list(&module["diagnostics"]).iter().any(is_drawn), "{pair}: {module}");
        }
        assert!(list(&twin["diagnostics"]).is_empty(), "{pair}: {twin}");
    }
}

#[test]
fn each_clause_of_an_instruction_gets_a_pair_and_always_the_same() {
    let (folder, flags) = (Folder::new(), "--document SPIRV --opcode OpMatrixTimesScalar,OpShiftLeftLogical");
    let manifest = suite(&folder, flags);
    assert_pairs_hold(&folder, &manifest, "");
    let rules = each(&manifest["pairs"], "rule");
    assert!(
        rules.contains(&BROKEN_RULE)
            && rules.iter().filter(|it| **it == "SPIRV-OpShiftLeftLogical-02").count() > 1
    );
    let first = read(&folder.path(&format!("suite/{BROKEN_RULE}.invalid.spvasm")));
    assert_eq!(suite(&folder, flags), manifest);
    assert_eq!(read(&folder.path(&format!("suite/{BROKEN_RULE}.invalid.spvasm"))), first);
}

#[test]
fn a_target_a_device_s_rule_and_a_house_rule_get_their_flags() {
    let folder = Folder::new();
    let house = folder.write(
        "house.rules",
        "rule ../ACME:Small\n  about \"Ours.\"\n  on OpFAdd\n  require width(ResultType) == 32\n",
    );
    let rules = "../ACME:Small,SPIRV-OpIAdd-01,VUID-RuntimeSpirv-Location-06428";
    let manifest = suite(&folder, &format!("--target-env vulkan1.1 --rules {house} --rule {rules}"));
    assert_eq!((list(&manifest["pairs"]).len(), list(&manifest["without"]).len()), (3, 0));
    assert!(list(&manifest["pairs"]).iter().all(|pair| pair["args"][1] == "vulkan1.1"));
    assert_eq!(manifest["pairs"][0]["invalid"], "_._ACME_Small.invalid.spv");
    assert_pairs_hold(&folder, &manifest, "");
}

#[test]
fn an_uncertain_hazard_is_denied_in_its_pair_and_audited_only_under_strict() {
    let folder = Folder::new();
    let house = folder.write(
        "house.rules",
        "rule ACME-Small\n  about \"Ours.\"\n  on OpFAdd\n  prefer width(ResultType) == 32\n",
    );
    let flags = format!("--rules {house} --rule ACME-Small");
    let manifest = suite(&folder, &flags);
    assert_eq!(list(&manifest["pairs"][0]["args"])[2..4], ["--deny", "ACME-Small"]);
    assert_pairs_hold(&folder, &manifest, "");
    let audit = |more| {
        // `dis` accepts any module that decodes.
        spirule(&format!("audit --to {} {flags} {more} -- {BINARY} dis {{}}", folder.path("found")))
    };
    assert_has(&audit("").stderr, "has a pair to run");
    assert_has(&audit("--strict").stdout, "missed[ACME-Small]");
}

#[test]
#[cfg_attr(not(unix), ignore = "needs a Unix shell")]
fn the_rules_that_an_ingested_edition_changes_get_pairs() {
    let folder = Folder::new();
    let database = format!("--db {}", folder.path("catalog.db"));
    write_database(&folder.path("catalog.db"));
    let manifest = suite(&folder, &format!("{database} --changed 1.6r6 1.6r99"));
    assert_eq!(each(&manifest["pairs"], "rule"), ["SPIRV-OpIAdd-01", "SPIRV-OpISub-01"]);
    assert_has(&read(&folder.path("suite/SPIRV-OpIAdd-01.valid.spvasm")), "OpIAdd %f32");
}

#[test]
fn an_amendment_gets_a_module_that_only_it_makes_valid() {
    let folder = Folder::new();
    let manifest = suite(&folder, "--document SPV_KHR_cooperative_matrix --opcode OpFAdd");
    let amendment = &manifest["amendments"][0];
    assert!(list(&amendment["amends"]).contains(&"SPIRV-OpFAdd-01".into()), "{manifest}");
    let module = folder.path(&format!("suite/{}asm", amendment["valid"].as_str().unwrap()));
    assert_eq!(spirule(&format!("validate --strict {module}")).code, 0);
    let undeclared: Vec<_> =
        read(&module).lines().filter(|it| !it.contains("OpExtension")).map(String::from).collect();
    let undeclared = folder.write("undeclared.spvasm", undeclared.join("\n"));
    assert_eq!(spirule(&format!("validate {undeclared}")).code, 1);
    assert_has(&read(&module), "OpFAdd %coop");
}

#[test]
fn a_misspelt_filter_is_named() {
    for (flags, hint) in [
        ("--opcode OpIAd", "OpIAdd"),
        ("--document SPIR-V", "SPIRV"),
        ("--rule SPIRV-OpIAdd-1", "SPIRV-OpIAdd-01"),
    ] {
        let output = spirule(&format!("export {flags}"));
        assert_eq!(output.code, 2);
        assert_has(&output.stderr, hint);
    }
}

fn audit(folder: &Folder, flags: &str, command: &[&str]) -> Output {
    let mut audit = program(BINARY);
    audit
        .args(["audit", "--to", &folder.path("found"), "--opcode", "OpMatrixTimesScalar"])
        .args(flags.split_whitespace());
    run(audit.arg("--").args(command), b"")
}

const LAX: [&str; 7] = [BINARY, "validate", "--target-env", "{target}", "--allow", BROKEN_RULE, "{}"];

#[test]
#[cfg_attr(not(unix), ignore = "needs a Unix shell")]
fn an_audit_of_spirule_with_one_rule_allowed_reports_exactly_that_rule() {
    let folder = Folder::new();
    let output = audit(&folder, "--format json", &LAX);
    let report = output.json();
    let drift: Vec<_> = list(&report["rules"]).iter().filter(|it| it["outcome"] != "enforced").collect();
    assert!(output.code == 1 && list(&report["rules"]).len() > 2 && drift.len() == 1, "{report}");
    assert!(drift[0]["rule"] == BROKEN_RULE && drift[0]["outcome"] == "missed");
    assert_eq!(run(program("sh").args(["-c", drift[0]["command"].as_str().unwrap()]), b"").code, 0);

    assert_has(&audit(&folder, "", &LAX).stdout, &format!("OpMatrixTimesScalar\n  missed[{BROKEN_RULE}]"));
    assert_has(&audit(&folder, "--format markdown", &LAX).stdout, "## OpMatrixTimesScalar");
    let junit = audit(&folder, "--format junit", &LAX).stdout;
    assert_eq!(
        roxmltree::Document::parse(&junit)
            .unwrap()
            .descendants()
            .filter(|it| it.has_tag_name("failure"))
            .count(),
        1
    );
}

#[test]
#[cfg_attr(not(unix), ignore = "needs a Unix shell")]
fn with_a_baseline_only_new_drift_fails() {
    let folder = Folder::new();
    let baseline = format!("--baseline {}", folder.path("drift.json"));
    assert_has(&audit(&folder, &baseline, &LAX).stderr, "--update-baseline");
    assert_eq!(audit(&folder, &format!("{baseline} --update-baseline"), &LAX).code, 0);
    let saved = read(&folder.path("drift.json")).replace('\n', "\r\n");
    folder.write("drift.json", format!("\u{feff}{saved}"));
    assert_eq!(audit(&folder, &baseline, &LAX).code, 0);
    let worse = audit(&folder, &baseline, &["true", "{}"]);
    assert!(worse.code == 1 && !worse.stdout.contains(BROKEN_RULE), "{}", worse.stdout);
}

#[test]
#[cfg_attr(not(unix), ignore = "needs a Unix shell")]
fn a_verifier_that_crashes_hangs_or_refuses_everything_is_told_apart() {
    let (folder, one) = (Folder::new(), format!("--rule {BROKEN_RULE} --timeout 1 --format json"));
    for (script, outcome, code) in [
        ("kill -SEGV $$", "crashed", 1),
        ("exec sleep 60", "timeout", 1),
        ("echo no >&2; exit 1", "twin_refused", 2),
    ] {
        let output = audit(&folder, &one, &["sh", "-c", script, "{}"]);
        assert_eq!((each(&output.json()["rules"], "outcome"), output.code), (vec![outcome], code));
    }
    assert_has(&audit(&folder, "", &["no-such-verifier", "{}"]).stderr, "cannot run \"no-such-verifier\"");
    assert_has(&audit(&folder, "", &["true"]).stderr, "needs {}");
}

#[test]
fn a_verifier_of_a_subset_gets_other_twins() {
    let (folder, one) = (Folder::new(), format!("--rule {BROKEN_RULE} --format json"));
    let report = audit(&folder, &one, &[BINARY, "validate", "--target-env", "spv1.3", "{}"]).json();
    assert_eq!(each(&report["rules"], "outcome"), ["enforced"]);
}

#[test]
fn the_export_has_each_check_as_a_tree() {
    let exported = spirule("export --opcode OpMatrixTimesScalar").json();
    let rule = list(&exported["rules"]).iter().find(|it| it["id"] == BROKEN_RULE).unwrap();
    assert!(rule["status"] == "derived" && rule["check"].is_string());
    let condition = &rule["checks"][0]["syntax"][0]["statements"][0]["clause"]["condition"];
    assert_eq!(
        (&condition["binary"][0], &condition["binary"][1]["call"][0]),
        (&"equal".into(), &"type".into())
    );

    let ods = spirule("export --format tablegen --opcode OpFAdd,OpMatrixTimesScalar").stdout;
    assert_has(&ods, "(outs SPIRV_ScalarOrVectorOf<SPIRV_Float>:$result)");
    assert_has(&ods, "AllTypesMatch<[\"operand1_id\", \"result\"]>");
    assert_has(&ods, &format!("//   {BROKEN_RULE}: "));
}

#[test]
#[ignore = "needs mlir-tblgen and MLIR's .td files"]
fn mlir_tblgen_takes_the_export() {
    let folder = Folder::new();
    let file = folder.write("ops.td", spirule("export --format tablegen").stdout);
    let arguments = ["--gen-op-defs", "-I", &std::env::var("MLIR_INCLUDE").unwrap(), &file];
    let output = run(program("mlir-tblgen-22").args(arguments), b"");
    assert_eq!((output.code, &output.stderr[..]), (0, ""));
    assert_has(&output.stdout, "GroupNonUniformBallotOp::verifyInvariantsImpl");
}

#[test]
#[ignore = "needs mlir-translate"]
fn the_modules_that_mlir_translate_splits_are_each_validated() {
    let module = |capability| {
        format!("spirv.module Logical GLSL450 requires #spirv.vce<v1.0, [{capability}], []> {{}}\n")
    };
    let source = [module("Shader, Linkage"), module("Shader"), module("Shader, Linkage")].join("// -----\n");
    let folder = Folder::new();
    let (input, binary) = (folder.write("three.mlir", source), folder.path("three.spv"));
    let arguments =
        ["--no-implicit-module", "--split-input-file", "--serialize-spirv", &input, "-o", &binary];
    assert_eq!(run(program("mlir-translate-22").args(arguments), b"").code, 0);
    let report = spirule(&format!("validate --format json {binary}")).json();
    let [message] = each(&report["modules"][0]["diagnostics"], "message")[..] else { panic!("{report}") };
    assert!(message.starts_with("In module 2: "), "{message}");
}

#[test]
fn concatenated_modules_are_each_validated() {
    let folder = Folder::new();
    let [valid, invalid] = [VALID, INVALID].map(|source| {
        spirule(&format!("as {source} -o {}", folder.path("one.spv")));
        std::fs::read(folder.path("one.spv")).unwrap()
    });
    for separator in [&b""[..], b"\n", b"// -----\n"] {
        let validate = |modules: [&[u8]; 3]| {
            spirule(&format!("validate {}", folder.write("all.spv", modules.join(separator))))
        };
        assert_eq!(validate([&valid, &valid, &valid]).code, 0);
        assert_has(
            &validate([&valid, &invalid, &valid]).stdout,
            &format!("error[{BROKEN_RULE}]: In module 2: "),
        );
        assert_has(&validate([&valid, &valid, &valid[..valid.len() - 6]]).stdout, "In module 3: ");
    }
}
