//! Guards workgroup memory against races, and against reads of what nothing has written.

mod cells;
mod order;
mod shadow;

use std::collections::BTreeSet;

use ash::vk::ShaderStageFlags;
use spirule_spirv::{Analyses, Instruction, execution_model, op, storage_class};

use self::cells::Cells;
use self::order::Rivals;
pub(super) use self::shadow::Shadow;
use super::accesses::{Access, Sizes, pointers};
use super::faults::Fault;
use super::guards::Guards;
use super::records::Buffer;
use crate::task::{Data, Task};

/// The shadows of all workgroups take no more than this.
const SHADOW_WORDS: u32 = 1 << 22;
/// These two leave a stamp some bits for its epoch.
const MOST_ACCESSES: usize = 1 << 14;
const MOST_INVOCATIONS: u64 = 1 << 12;

pub(super) struct Workgroup<'s> {
    analyses: &'s Analyses<'s>,
    cells: Cells<'s>,
    shadow: Shadow,
    /// Whether every write leaves a stamp, so that a cell without one is unwritten.
    sees_all_writes: bool,
    /// The Private variable that counts the barriers.
    barriers: u32,
    tick: u32,
    /// The function for each kind of access.
    touch: [u32; 4],
}

impl<'s> Workgroup<'s> {
    /// There is none if the functions use no workgroup memory, or if it cannot be checked, which `g` is told.
    pub fn new(
        g: &mut Guards,
        analyses: &'s Analyses<'s>,
        sizes: &'s Sizes<'s>,
        functions: &BTreeSet<u32>,
        task: &Task,
    ) -> Option<Self> {
        let (facts, entry) = (analyses.facts(), g.builder.entry);
        let bodies =
            functions.iter().map(|&function| facts.functions()[function as usize].instructions.clone());
        let code: Vec<_> = bodies.flat_map(|body| facts.module().instructions_in(body)).collect();
        let uses = code.iter().flat_map(|&it| {
            pointers(facts, it, storage_class::Workgroup).into_iter().map(move |pointer| (it, pointer))
        });
        let uses: Vec<_> = uses.collect();
        let variables =
            uses.iter().map(|it| it.1).filter(|&id| facts.opcode(id) == Some(op::Variable)).collect();
        let along = |axis| analyses.workgroup_size(entry.instruction, axis, |id| analyses.specialized(id));
        let invocations =
            (0..3).try_fold(1u64, |all, axis| all.checked_mul(along(axis)?)).unwrap_or(MOST_INVOCATIONS);
        let is_launched_by_tasks = entry.model == execution_model::MeshEXT
            && task.stage_flags() & ShaderStageFlags::TASK_EXT.as_raw() != 0;
        let cells = match uses.len() {
            0 => return None,
            _ if is_launched_by_tasks => Err("a task stage launches the workgroups"),
            _ if !uses.iter().all(|it| facts.opcode(it.1).is_some_and(cells::is_followed)) => {
                Err("the module has variable or untyped pointers to it")
            }
            count if count > MOST_ACCESSES || invocations > MOST_INVOCATIONS => {
                Err("the module is too large")
            }
            _ => Cells::new(&mut g.builder, sizes, &variables, functions).ok_or("its layout is not known"),
        };
        let cells = cells.map_err(|why| g.unchecked.insert(format!("workgroup memory, since {why}"))).ok()?;

        let mut sees_all_writes = true;
        for &(user, pointer) in &uses {
            let opcode = user.opcode();
            let is_watched = !Access::of(user).is_empty() && cells.touched(user, pointer).is_some();
            if !(is_watched || cells::derives(opcode) || opcode == op::FunctionCall) {
                g.unchecked.insert(format!("races of {} on workgroup memory", user.name()));
                sees_all_writes &= user.name().contains("Load");
            }
        }
        let rivals = Rivals::of(analyses, &code);
        g.unchecked.extend(rivals.gap().map(String::from));
        g.unchecked.extend((!sees_all_writes).then(|| "reads of unwritten workgroup memory".into()));
        let invocation_bits = invocations.next_power_of_two().ilog2();
        let shadow =
            Shadow { rivals, accesses: Vec::new(), invocation_bits, at: 0, cells: cells.count, groups: 0 };
        let b = &mut g.builder;
        let (barriers, tick, touch) = (b.private_word(), b.id(), [(); 4].map(|()| b.id()));
        Some(Self { analyses, cells, shadow, sees_all_writes, barriers, tick, touch })
    }

    /// Comes before the instruction. `words` are its own, with the indexes already guarded.
    pub fn guard(&mut self, g: &mut Guards, instruction: Instruction, words: &[u32]) {
        if order::is_workgroup_barrier(self.analyses, instruction) {
            let void = g.builder.ty(op::TypeVoid, &[]);
            g.builder.value(op::FunctionCall, void, &[self.tick]);
        } else if cells::derives(instruction.opcode()) {
            self.cells.derive(&mut g.builder, instruction, words);
        } else if instruction.opcode() == op::FunctionCall {
            self.cells.pass(&mut g.builder, instruction);
        }
        for &(at, access) in Access::of(instruction) {
            self.access(g, instruction, instruction.word(at), access);
        }
    }

    /// Comes after the instruction.
    pub fn follow(&self, g: &mut Guards, instruction: Instruction) {
        if order::is_workgroup_barrier(self.analyses, instruction) {
            shadow::fence(&mut g.builder);
        }
    }

    fn access(
        &mut self,
        g: &mut Guards,
        instruction: Instruction,
        pointer: u32,
        access: Access,
    ) -> Option<()> {
        let b = &mut g.builder;
        let (cell, count) = (self.cells.start(b, pointer)?, self.cells.touched(instruction, pointer)?);
        let (count, number, zero) = (b.u32(count), b.u32(self.shadow.accesses.len() as u32), b.u32(0));
        self.shadow.accesses.push((instruction.index(), access));
        let pair = b.vector_type(2);
        let found = b.value(op::FunctionCall, pair, &[self.touch[access as usize], cell, count, number]);
        let [rival, written] = [0, 1].map(|at| b.word(op::CompositeExtract, &[found, at]));
        if self.shadow.rivals != Rivals::Nobody {
            let races = g.builder.test(op::INotEqual, rival, zero);
            g.report(Fault::Race(access), races, &[rival]);
        }
        if self.sees_all_writes
            && self.cells.initialized < self.cells.count
            && self.needs_value(instruction, access)
        {
            let b = &mut g.builder;
            let initialized = b.u32(self.cells.initialized);
            let (has_no_initializer, has_no_write) =
                (b.test(op::UGreaterThanEqual, cell, initialized), b.test(op::IEqual, written, zero));
            let bad = b.test(op::LogicalAnd, has_no_initializer, has_no_write);
            g.report(Fault::Unwritten, bad, &[]);
        }
        Some(())
    }

    /// Whether what the memory held before makes a difference.
    fn needs_value(&self, instruction: Instruction, access: Access) -> bool {
        let facts = self.analyses.facts();
        let is_used =
            |result| facts.users(result).iter().any(|&user| facts.function_of(user as usize).is_some());
        match instruction.opcode() {
            op::CopyMemory => access == Access::Read,
            // Compilers store a byte by clearing its bits in a word, and then setting them.
            op::Load | op::AtomicLoad | op::AtomicExchange | op::AtomicAnd => {
                is_used(instruction.result_id())
            }
            _ => instruction.result().is_some(),
        }
    }

    /// Appends the shadow to `data`, and the functions to the code.
    pub fn finish(mut self, g: &mut Guards, buffer: Buffer, dispatch: [u32; 3], data: &mut Data) -> Shadow {
        let all = dispatch.into_iter().fold(1, u32::saturating_mul);
        let shadow = &mut self.shadow;
        shadow.at = data.bytes.len() as u32 / 4;
        shadow.groups = all.min(SHADOW_WORDS / shadow.group_words().max(1));
        if shadow.groups < all {
            g.unchecked
                .insert(format!("workgroup memory after the first {} of {all} workgroups", shadow.groups));
        }
        data.bytes.resize(4 * (shadow.at + 1 + shadow.groups * shadow.group_words()) as usize, 0);
        shadow.add_tick_function(&mut g.builder, buffer, self.tick, self.barriers);
        for kind in shadow.kinds() {
            let function = (self.touch[kind as usize], kind);
            shadow.add_touch_function(&mut g.builder, buffer, function, self.barriers, dispatch);
        }
        self.shadow
    }
}
