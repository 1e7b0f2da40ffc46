//! Whatever folding claims of a random program must hold in every run of it.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use spirule_spirv::analyses::Specialization;
use spirule_spirv::{Analyses, Facts, Instruction, Module, op};

use crate::module;

/// Each branches on `Variable == Number`, or on something unknown where it has no such pair.
#[derive(Clone, Debug)]
enum Statement {
    Set(usize, u32),
    Add { to: usize, from: usize, number: u32 },
    If(Option<(usize, u32)>, Vec<Statement>, Vec<Statement>),
    While(Option<(usize, u32)>, Vec<Statement>),
    Break,
}

fn statements() -> impl Strategy<Value = Vec<Statement>> {
    let (variable, number) = (|| 0..3_usize, || 0..3_u32);
    let plain = prop_oneof![
        4 => (variable(), number()).prop_map(|(to, number)| Statement::Set(to, number)),
        4 => (variable(), variable(), number()).prop_map(|(to, from, number)| Statement::Add { to, from, number }),
        1 => Just(Statement::Break),
    ];
    let statement = plain.prop_recursive(3, 24, 4, move |inner| {
        let (test, body) = (|| proptest::option::of((variable(), number())), || vec(inner.clone(), 0..4));
        prop_oneof![
            (test(), body(), body()).prop_map(|(test, yes, no)| Statement::If(test, yes, no)),
            (test(), body()).prop_map(|(test, body)| Statement::While(test, body)),
        ]
    });
    vec(statement, 1..8)
}

#[derive(Default)]
struct Writer {
    text: String,
    names: usize,
}

impl Writer {
    fn write(&mut self, statements: &[Statement], exit: &str) {
        for statement in statements {
            self.names += 1;
            let n = self.names;
            match statement {
                Statement::Set(to, number) => self.text += &format!("OpStore %v{to} %c{number}\n"),
                Statement::Add { to, from, number } => {
                    self.text += &format!(
                        "%a{n} = OpLoad %u32 %v{from}\n%b{n} = OpIAdd %u32 %a{n} %c{number}\nOpStore %v{to} %b{n}\n"
                    );
                }
                Statement::If(test, yes, no) => {
                    self.branch(*test, n, &format!("%no{n}"));
                    self.write(yes, exit);
                    self.text += &format!("OpBranch %end{n}\n%no{n} = OpLabel\n");
                    self.write(no, exit);
                    self.text += &format!("OpBranch %end{n}\n%end{n} = OpLabel\n");
                }
                Statement::While(test, body) => {
                    self.text += &format!("OpBranch %top{n}\n%top{n} = OpLabel\n");
                    self.branch(*test, n, &format!("%end{n}"));
                    self.write(body, &format!("%end{n}"));
                    self.text += &format!("OpBranch %top{n}\n%end{n} = OpLabel\n");
                }
                Statement::Break => self.text += &format!("OpBranch {exit}\n%after{n} = OpLabel\n"),
            }
        }
    }

    fn branch(&mut self, test: Option<(usize, u32)>, n: usize, otherwise: &str) {
        self.text += &match test {
            Some((variable, number)) => {
                format!("%a{n} = OpLoad %u32 %v{variable}\n%t{n} = OpIEqual %bool %a{n} %c{number}\n")
            }
            None => format!("%t{n} = OpUndef %bool\n"),
        };
        self.text += &format!("OpBranchConditional %t{n} %yes{n} {otherwise}\n%yes{n} = OpLabel\n");
    }
}

fn program(statements: &[Statement]) -> Module<'static> {
    let mut writer = Writer::default();
    writer.write(statements, "%return");
    module(&format!(
        "%void = OpTypeVoid\n%fn = OpTypeFunction %void\n%bool = OpTypeBool\n%u32 = OpTypeInt 32 0
        %pointer = OpTypePointer Function %u32
        %c0 = OpConstant %u32 0\n%c1 = OpConstant %u32 1\n%c2 = OpConstant %u32 2
        %main = OpFunction %void None %fn\n%entry = OpLabel
        %v0 = OpVariable %pointer Function %c0\n%v1 = OpVariable %pointer Function %c1\n%v2 = OpVariable %pointer Function %c0
        {}OpBranch %return\n%return = OpLabel\nOpReturn\nOpFunctionEnd",
        writer.text
    ))
}

/// Shows each instruction that runs, with its result. `choices` has a bit for each unknown condition.
fn run(module: &Module, mut choices: u64, mut see: impl FnMut(Instruction, u32)) {
    let (mut values, mut next) = (vec![0_u32; module.bound() as usize], 0);
    for _ in 0..400 {
        let instruction = module.instruction(next);
        next += 1;
        let value = |id: &u32| values[*id as usize];
        let (target, result) = match (instruction.opcode(), instruction.words_after_result()) {
            (op::Constant, [number]) => (instruction.result_id(), *number),
            (op::Variable, [_, id]) | (op::Load, [id]) => (instruction.result_id(), value(id)),
            (op::IAdd, [a, b]) => (instruction.result_id(), value(a) + value(b)),
            (op::IEqual, [a, b]) => (instruction.result_id(), (value(a) == value(b)).into()),
            (op::Undef, []) => {
                choices = choices.rotate_right(1);
                (instruction.result_id(), choices as u32 & 1)
            }
            (op::Store, [variable, object]) => (*variable, value(object)),
            (op::Branch | op::BranchConditional, labels) => {
                let is_false = labels.len() == 1 || value(&labels[0]) == 0;
                next = module.definition_index(labels[if is_false { labels.len() - 1 } else { 1 }]).unwrap();
                (0, 0)
            }
            (op::Return, []) => return,
            _ => (0, 0),
        };
        values[target as usize] = result;
        see(instruction, result);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 500, ..ProptestConfig::default() })]

    #[test]
    fn no_run_contradicts_a_folded_value_or_enters_dead_code(statements in statements(), runs in vec(any::<u64>(), 12)) {
        let module = program(&statements);
        let facts = Facts::new(&module);
        let analyses = Analyses::new(&facts);
        let constants = analyses.constants(Specialization::Default);
        for choices in runs {
            run(&module, choices, |instruction, value| {
                assert!(!analyses.is_dead(instruction.index()), "instruction {} runs", instruction.index());
                let folded = instruction.result().and_then(|id| constants.unsigned(id, 0));
                assert!(folded.is_none_or(|it| it == value.into()), "instruction {} gives {value}", instruction.index());
            });
        }
    }
}

#[test]
fn a_value_is_followed_past_a_branch_and_into_a_loop_that_leaves_it_alone() {
    let copy = Statement::Add { to: 1, from: 0, number: 1 };
    let module = program(&[
        Statement::Set(0, 2),
        Statement::If(Some((0, 1)), vec![Statement::Set(0, 0)], vec![]),
        Statement::While(None, vec![copy]),
    ]);
    let facts = Facts::new(&module);
    let analyses = Analyses::new(&facts);
    let sum = module.instructions().find(|it| it.opcode() == op::IAdd).unwrap().result_id();
    assert_eq!(analyses.constants(Specialization::Default).unsigned(sum, 0), Some(3));
    let stores = module.instructions().filter(|it| it.opcode() == op::Store);
    assert_eq!(Vec::from_iter(stores.map(|it| analyses.is_dead(it.index()))), [false, true, false]);
}
