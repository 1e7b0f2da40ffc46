//! Makes one small change to a module.

use spirule_spirv::grammar::InstructionSpec;
use spirule_spirv::{Category, Instruction, Module, Operand};

const HEADER_WORDS: usize = 5;

/// SplitMix64: the same seed gives the same mutants everywhere.
pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ mixed >> 31) % bound as u64) as usize
    }

    fn pick<T>(&mut self, items: impl Iterator<Item = T>) -> Option<T> {
        let mut items: Vec<T> = items.collect();
        (!items.is_empty()).then(|| items.swap_remove(self.below(items.len())))
    }
}

/// The mutant's words and what was done, or `None` if the drawn change does not fit the drawn instruction.
pub fn mutate(module: &Module, random: &mut Random) -> Option<(Vec<u32>, String)> {
    let instruction = draw_instruction(module, random)?;
    let (mut words, at) = (module.words().to_vec(), instruction.offset());
    let whole = at..at + instruction.words().len();
    let change = match random.below(16) {
        0 => {
            words.drain(whole);
            "drop"
        }
        1 => {
            words.splice(at..at, instruction.words().iter().copied());
            "repeat"
        }
        2 => {
            let near = (instruction.index() + random.below(41)).saturating_sub(20);
            let to = module.instruction(near.min(module.instruction_count() - 1)).offset();
            words.drain(whole.clone());
            let to = if to > at { to - whole.len() } else { to }.max(HEADER_WORDS);
            words.splice(to..to, instruction.words().iter().copied());
            "move"
        }
        3..=5 => {
            let alike =
                module.grammar().instructions().filter(|spec| takes_the_same(*spec, instruction.spec()));
            words[at] = words[at] & 0xffff_0000 | u32::from(random.pick(alike)?.opcode());
            "opcode"
        }
        _ => {
            let operand = random.pick(instruction.operands())?;
            words[at + operand.offset()] = other_value(instruction, operand, random)?;
            "operand"
        }
    };
    (words != module.words())
        .then(|| (words, format!("{change} of {} at {}", instruction.name(), instruction.index())))
}

/// Every opcode in the module is as likely as any other, so that loads and names do not crowd out the rest.
fn draw_instruction<'m>(module: &'m Module, random: &mut Random) -> Option<Instruction<'m>> {
    let key = |it: Instruction| (it.opcode(), it.extended().map(|(_, number)| number));
    let kinds: std::collections::BTreeSet<_> = module.instructions().map(key).collect();
    let kind = random.pick(kinds.into_iter())?;
    random.pick(module.instructions().filter(|it| key(*it) == kind))
}

fn takes_the_same(a: InstructionSpec, b: InstructionSpec) -> bool {
    a.class() == b.class() && a.operands().map(|it| it.category()).eq(b.operands().map(|it| it.category()))
}

fn other_value(instruction: Instruction, operand: Operand, random: &mut Random) -> Option<u32> {
    let (module, word) = (instruction.module(), operand.word());
    match operand.category() {
        Category::ResultType | Category::Id => {
            // Mostly an earlier id of the same sort, since any other fails the same few rules.
            let sort = |it: Instruction| (it.name().starts_with("OpType"), it.result_type().is_some());
            let (wanted, any) = (sort(module.definition(word)?), random.below(8) == 0);
            let fits = |it: &Instruction| {
                any || sort(*it) == wanted
                    && it.index() < instruction.index().max(module.definition_index(word).unwrap_or(0))
            };
            random.pick(module.instructions().filter(fits).filter_map(Instruction::result))
        }
        Category::Value => {
            let parameters = operand.kind().enumerant(word)?.parameters().len();
            Some(
                random
                    .pick(operand.kind().enumerants().filter(|it| it.parameters().len() == parameters))?
                    .value(),
            )
        }
        Category::Mask => Some(word ^ random.pick(operand.kind().enumerants())?.value()),
        Category::ExtendedInstruction => {
            let spec = instruction.extended_spec()?;
            Some(random.pick(spec.set().instructions().filter(|it| takes_the_same(*it, spec)))?.number())
        }
        Category::Integer | Category::TypedNumber => {
            random.pick([0, 1, 2, 3, 4, 8, 16, 64, word.wrapping_add(1)].into_iter())
        }
        _ => None,
    }
}
