//! Takes instructions out of a module, with all that would dangle without them.

use std::collections::{HashMap, HashSet};

use spirule_spirv::{Instruction, Module, Traits, op};

const HEADER_WORDS: usize = 5;

pub(super) struct Cut<'m> {
    module: &'m Module<'m>,
    removed: Vec<bool>,
    /// New terminators, by the index of the old ones.
    terminators: HashMap<usize, Vec<u32>>,
}

pub(super) fn is_terminator(instruction: Instruction) -> bool {
    instruction.spec().traits().has(Traits::TERMINATOR)
}

pub(super) fn is_merge(instruction: Instruction) -> bool {
    matches!(instruction.opcode(), op::SelectionMerge | op::LoopMerge)
}

/// Whether it only says something about the ids that it names, and so keeps none of them alive.
pub(super) fn only_describes(instruction: Instruction) -> bool {
    let decorates = instruction.spec().traits().has(Traits::DECORATION | Traits::MEMBER_DECORATION);
    decorates || matches!(instruction.opcode(), op::Name | op::MemberName | op::TypeForwardPointer)
}

fn encoded(opcode: u16, operands: &[u32]) -> Vec<u32> {
    [&[(operands.len() as u32 + 1) << 16 | u32::from(opcode)], operands].concat()
}

impl<'m> Cut<'m> {
    pub fn new(module: &'m Module<'m>) -> Self {
        Self { module, removed: vec![false; module.instruction_count()], terminators: HashMap::new() }
    }

    fn from(&self, index: usize) -> impl Iterator<Item = Instruction<'m>> + use<'m> {
        let module = self.module;
        (index..module.instruction_count()).map(|at| module.instruction(at))
    }

    /// Without its `OpFunctionEnd`.
    fn function(&self, start: usize) -> impl Iterator<Item = Instruction<'m>> + use<'m> {
        self.from(start).take_while(|it| it.opcode() != op::FunctionEnd)
    }

    /// An `OpFunction` takes its function along.
    pub fn remove(&mut self, index: usize) {
        let is_function = self.module.instruction(index).opcode() == op::Function;
        let end = index + if is_function { self.function(index).count() } else { 0 };
        self.removed.iter_mut().take(end + 1).skip(index).for_each(|it| *it = true);
    }

    /// Makes one block of a function. Its blocks stand after those that dominate them, so each id is still defined in time.
    pub fn flatten(&mut self, start: usize) {
        let inner = self.function(start).skip_while(|it| it.opcode() != op::Label).skip(1);
        let shaping: Vec<_> = inner
            .filter(|it| is_terminator(*it) || is_merge(*it) || matches!(it.opcode(), op::Label | op::Phi))
            .collect();
        shaping.iter().rev().skip(1).for_each(|it| self.removed[it.index()] = true);
        if let Some(last) = shaping.last().filter(|last| last.used_ids().any(|id| self.is_label(id))) {
            self.terminators.insert(last.index(), encoded(op::Unreachable, &[]));
        }
    }

    fn is_label(&self, id: u32) -> bool {
        self.module.definition(id).is_some_and(|it| it.opcode() == op::Label)
    }

    /// Has a block go straight to this label, or nowhere, and no longer head a construct.
    pub fn redirect(&mut self, terminator: usize, label: Option<u32>) {
        self.terminators.insert(
            terminator,
            label.map_or_else(|| encoded(op::Unreachable, &[]), |it| encoded(op::Branch, &[it])),
        );
        if let Some(before) = terminator.checked_sub(1).filter(|&at| is_merge(self.module.instruction(at))) {
            self.removed[before] = true;
        }
    }

    /// Joins the block that ends here with the next.
    pub fn join(&mut self, terminator: usize) {
        let phis = self.from(terminator + 2).take_while(|it| it.opcode() == op::Phi).count();
        self.removed.iter_mut().skip(terminator).take(2 + phis).for_each(|it| *it = true);
    }

    /// The labels that an instruction leads to, as it will stand.
    fn targets(&self, instruction: Instruction) -> Vec<u32> {
        match self.terminators.get(&instruction.index()) {
            _ if self.removed[instruction.index()] => Vec::new(),
            Some(words) => words[1..].to_vec(),
            None if is_terminator(instruction) || is_merge(instruction) => {
                instruction.used_ids().filter(|&id| self.is_label(id)).collect()
            }
            None => Vec::new(),
        }
    }

    /// Removes the blocks that nothing leads to any more. Gives the edges that are left.
    fn drop_unreached(&mut self) -> HashSet<(u32, u32)> {
        let (mut blocks, mut open, mut label) = (HashMap::<u32, Vec<Instruction>>::new(), Vec::new(), None);
        for instruction in self.from(0).filter(|it| !self.removed[it.index()]) {
            match instruction.opcode() {
                op::Label => {
                    open.extend(instruction.result().filter(|_| label.is_none()));
                    label = instruction.result();
                }
                op::FunctionEnd => label = None,
                _ => {}
            }
            label.into_iter().for_each(|label| blocks.entry(label).or_default().push(instruction));
        }
        let mut edges = HashSet::new();
        while let Some(label) = open.pop() {
            for instruction in blocks.remove(&label).unwrap_or_default() {
                let targets = self.targets(instruction);
                edges.extend(targets.iter().filter(|_| !is_merge(instruction)).map(|&to| (label, to)));
                open.extend(targets);
            }
        }
        blocks.values().flatten().for_each(|it| self.removed[it.index()] = true);
        edges
    }

    /// Whether an `OpUndef` can stand for what an instruction in a function gave.
    fn is_plain_value(&self, instruction: Instruction) -> bool {
        let declared = instruction.result_type().and_then(|id| self.module.definition(id));
        let is_plain = |it: Instruction| {
            !it.spec().traits().has(Traits::POINTER | Traits::OPAQUE) && it.opcode() != op::TypeVoid
        };
        instruction.opcode() != op::Function
            && declared.is_some_and(|it| is_plain(it) && !self.removed[it.index()])
    }

    /// Removes what uses a removed id. Gives the values that are still used, and become an `OpUndef` instead.
    fn cascade(&mut self, first_function: usize) -> Vec<Instruction<'m>> {
        let mut users = HashMap::<u32, Vec<Instruction>>::new();
        self.from(0).for_each(|user| user.used_ids().for_each(|id| users.entry(id).or_default().push(user)));
        let (mut open, mut undefined) =
            (self.from(0).filter(|it| self.removed[it.index()]).collect::<Vec<_>>(), Vec::new());
        while let Some(gone) = open.pop() {
            let Some(id) = gone.result() else { continue };
            let has_stand_in = gone.index() > first_function && self.is_plain_value(gone);
            undefined.extend(has_stand_in.then_some(gone));
            for user in users.get(&id).into_iter().flatten() {
                let can_do_without = match user.opcode() {
                    op::EntryPoint => gone.opcode() != op::Function,
                    op::Phi if gone.opcode() == op::Label => true,
                    _ => {
                        has_stand_in && user.index() > first_function
                            || self.terminators.contains_key(&user.index())
                    }
                };
                if !can_do_without && !self.removed[user.index()] {
                    self.remove(user.index());
                    open.extend(if user.opcode() == op::Function {
                        self.function(user.index()).collect()
                    } else {
                        vec![*user]
                    });
                }
            }
        }
        let is_used = |it: &Instruction| {
            it.result()
                .and_then(|id| users.get(&id))
                .is_some_and(|all| all.iter().any(|user| !self.removed[user.index()]))
        };
        undefined.retain(|it| is_used(it) && self.is_plain_value(*it));
        undefined.sort_by_key(|it| it.index());
        undefined.dedup();
        undefined
    }

    /// The module that is left.
    pub fn finish(mut self) -> Vec<u32> {
        let module = self.module;
        let edges = (!self.terminators.is_empty()).then(|| self.drop_unreached());
        let first_function = self.from(0).position(|it| it.opcode() == op::Function).unwrap_or(usize::MAX);
        let undefined = self.cascade(first_function);
        let is_left = |id: u32| module.definition_index(id).is_none_or(|at| !self.removed[at]);
        let (mut words, mut label) = (module.words()[..HEADER_WORDS].to_vec(), 0);
        for instruction in self.from(0) {
            for value in undefined.iter().filter(|_| instruction.index() == first_function) {
                words.extend(encoded(
                    op::Undef,
                    &[value.result_type(), value.result()].map(Option::unwrap_or_default),
                ));
            }
            let own = instruction.words();
            match (self.terminators.get(&instruction.index()), instruction.opcode(), &edges) {
                _ if self.removed[instruction.index()] => {}
                (Some(new), ..) => words.extend(new),
                (_, op::EntryPoint, _) => {
                    let gone: Vec<_> = instruction
                        .used_ids_with_offsets()
                        .filter(|it| !is_left(it.1))
                        .map(|it| it.0)
                        .collect();
                    let operands: Vec<_> = (1..own.len())
                        .filter(|at| gone.binary_search(at).is_err())
                        .map(|at| own[at])
                        .collect();
                    words.extend(encoded(op::EntryPoint, &operands));
                }
                (_, op::Phi, Some(edges)) => {
                    let (head, pairs) = own[1..].split_at(2);
                    let pairs =
                        pairs.chunks_exact(2).filter(|pair| edges.contains(&(pair[1], label))).flatten();
                    words.extend(encoded(op::Phi, &head.iter().chain(pairs).copied().collect::<Vec<_>>()));
                }
                (_, opcode, _) => {
                    label = instruction.result().filter(|_| opcode == op::Label).unwrap_or(label);
                    words.extend(own);
                }
            }
        }
        words
    }
}
