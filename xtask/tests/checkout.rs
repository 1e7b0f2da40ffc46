//! The checkout's rules, against the files made from them and against spirv-val's recorded verdicts.

use std::process::Command;

fn xtask(args: &str) -> String {
    let output = Command::new(env!("CARGO_BIN_EXE_xtask")).args(args.split(' ')).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// The numbers of a score's last line: the percentage that agree, and then the families in all, refused, missed, with
/// another VUID and with no sentence.
fn figures(score: &str) -> [f64; 6] {
    let words = score.lines().last().unwrap().split([' ', '%']);
    words.filter_map(|word| word.parse().ok()).collect::<Vec<_>>().try_into().unwrap()
}

#[test]
fn the_generated_files_are_fresh() {
    xtask("generate --check");
}

#[test]
#[ignore = "needs ../shared/corpus"]
fn verdicts_and_citations_agree_with_the_peer_corpus() {
    let score = xtask("score peer --citations");
    let [agreeing, _, refused, _, other_vuid, uncited] = figures(&score);
    assert!(agreeing == 100.0 && refused == 0.0 && other_vuid <= 10.0 && uncited <= 62.0, "{score}");
}

#[test]
#[ignore = "needs ../shared"]
fn no_extension_draws_a_false_error_when_it_is_ingested_as_new() {
    let tallies = xtask("leave-out");
    let numbers = tallies.lines().last().unwrap().split(' ').filter_map(|word| word.parse().ok());
    let [refused, valid, invalid, caught, _]: [f64; 5] = numbers.collect::<Vec<_>>().try_into().unwrap();
    assert!(refused == 0.0 && valid > 1000.0 && caught > invalid / 2.0, "{tallies}");
}

#[test]
#[ignore = "needs ../shared/corpus"]
fn the_real_modules_show_what_is_tolerated_for_them() {
    assert!(!xtask("evidence").starts_with("0 "));
}

#[test]
#[ignore = "needs ../shared/corpus"]
fn no_valid_module_of_a_real_compiler_draws_an_error() {
    let score = xtask("score real --warnings --show 1000");
    let [agreeing, ..] = figures(&score);
    assert!(agreeing == 100.0 && !score.contains("draws Error"), "{score}");
}

#[test]
#[ignore = "needs ../shared/corpus"]
fn the_rules_that_fire_most_say_what_to_change() {
    assert_eq!(xtask("proofread help"), "");
}
