//! Uniformity and paths, on what a real compiler makes of small shaders.
//!
//! Each file in `tests/flow` has a head that all its shaders share. A line `//= OPCODE…` starts a shader, and names the
//! instructions that draw a finding. A shader that names none looks guilty and is not.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

use spirule_rules::{Selection, Strictness, Validator, built_in, examples, scaffold};

fn run(command: &mut Command) {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stdout));
}

fn flagged(module: &Path, strictness: Strictness) -> BTreeSet<String> {
    let mut selection = Selection::default();
    (selection.target, selection.strictness) = ("vulkan1.3".parse().ok(), strictness);
    let validator = Validator::new(&built_in::rulebook(), &selection).unwrap();
    let report = validator.validate("", &fs::read(module).unwrap());
    // A tolerated habit of the compiler has a count.
    let found = report.diagnostics.into_iter().filter(|it| it.count.is_none());
    found.map(|it| it.instruction.map_or(it.rule, |at| at.opcode)).collect()
}

#[test]
#[ignore = "needs glslang and spirv-opt"]
fn shaders_draw_the_findings_that_they_name() {
    let (scratch, mut faults, mut count) = (Path::new(env!("CARGO_TARGET_TMPDIR")), String::new(), 0);
    for file in fs::read_dir("tests/flow").unwrap().map(|entry| entry.unwrap().path()) {
        let (text, source) = (fs::read_to_string(&file).unwrap(), scratch.join(file.file_name().unwrap()));
        let [plain, optimised] = ["plain.spv", "optimised.spv"].map(|name| scratch.join(name));
        let mut parts = text.split("//=");
        let head = parts.next().unwrap();
        for (opcodes, shader) in parts.map(|part| part.split_once('\n').unwrap()) {
            fs::write(&source, [head, shader].concat()).unwrap();
            run(Command::new("glslang")
                .args(["--target-env", "vulkan1.3", "-g", "-o"])
                .args([&plain, &source]));
            run(Command::new("spirv-opt").args(["-O", "-o"]).args([&optimised, &plain]));
            let expected: BTreeSet<_> = opcodes.split_whitespace().map(String::from).collect();
            // The optimiser turns a load of an unwritten variable into `OpUndef`, unless it is shared.
            let left = expected
                .iter()
                .filter(|it| *it != "OpLoad" || shader.starts_with("shared"))
                .cloned()
                .collect();
            let runs = [
                (&plain, Strictness::Default, expected),
                (&optimised, Strictness::Default, left),
                (&plain, Strictness::Compat, BTreeSet::new()),
            ];
            for (module, strictness, expected) in runs {
                let found = flagged(module, strictness);
                if found != expected {
                    faults += &format!("{shader}  {module:?} draws {found:?} under {strictness:?}\n");
                }
            }
            count += 1;
        }
    }
    assert!(count > 50 && faults.is_empty(), "{faults}");
}

/// `IF(c)` and `FI` stand around a selection on `c`.
fn rules_drawn_by(short: &str) -> Vec<String> {
    let short = short.replace("IF(", "OpSelectionMerge %m None; OpBranchConditional ");
    let short = short.replace(')', " %t %m; %t = OpLabel;").replace("FI", "OpBranch %m; %m = OpLabel");
    let rulebook = built_in::rulebook();
    let example = scaffold::expand(rulebook.grammar(), &short, "spv1.6".parse().unwrap()).unwrap();
    let validator = Validator::new(&rulebook, &examples::stated_selection(&example).unwrap()).unwrap();
    let found = validator.validate("", example.text.as_bytes()).diagnostics.into_iter();
    found.map(|it| format!("{:?} {}", it.severity, it.rule)).collect()
}

#[test]
fn an_id_on_both_sides_of_a_comparison_cancels() {
    let barrier_under = |right: &str| {
        rules_drawn_by(&format!(
            "Kernel: %a = OpIAdd %u32 %mine %spec_u32; %b = OpIAdd %u32 {right} %u32_9; %c = OpULessThan %bool %a %b
            IF(%c) OpControlBarrier %u32_2 %u32_2 %u32_0; FI"
        ))
    };
    assert_eq!(barrier_under("%mine"), [""; 0]);
    assert_eq!(barrier_under("%u32_1"), ["Warning SPIRV-OpControlBarrier-06"]);
}

#[test]
fn a_fault_of_order_is_an_error_only_if_every_path_has_it() {
    let (arrive, wait) =
        ("OpControlBarrierArriveEXT %u32_2 %u32_2 %u32_0;", "OpControlBarrierWaitEXT %u32_2 %u32_2 %u32_0;");
    let drawn = |body: String| rules_drawn_by(&format!("vulkan1.3: {body}"));
    let rule = "VUID-RuntimeSpirv-OpControlBarrierWaitEXT-13559";
    assert_eq!(drawn(format!("{wait} {arrive}")), [format!("Error {rule}")]);
    assert_eq!(drawn(format!("IF(%spec_bool) {arrive} FI; {wait}")), [format!("Warning {rule}")]);
    assert_eq!(drawn(format!("{arrive} IF(%spec_bool) {wait} {arrive} FI; {wait}")), [""; 0]);
    let helper =
        format!("%f = OpFunction %void None %fn; %start = OpLabel; {arrive} OpReturn; OpFunctionEnd");
    assert_eq!(drawn(format!("%r = OpFunctionCall %void %f; {wait} {helper}")), [""; 0]);
}
