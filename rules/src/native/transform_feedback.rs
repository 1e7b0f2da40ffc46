//! Transform feedback: where each captured output lies in its buffer.

use std::collections::{BTreeMap, BTreeSet};

use spirule_engine::{Context, Findings, Native};
use spirule_spirv::facts::Facts;
use spirule_spirv::{TypeFlags, capability, decoration, storage_class};

use super::{LARGE_BLOCK, clause, distinct_interfaces, part_name, repeats};

/// An output variable, or a member of an output block, with what it declares or inherits.
#[derive(Clone, Copy)]
struct Output {
    variable: u32,
    member: Option<u32>,
    ty: u32,
    buffer: Option<u32>,
    stride: Option<u32>,
    stream: Option<u32>,
    offset: Option<u32>,
    /// How many bytes it takes.
    size: Option<u64>,
}

impl Output {
    fn end(&self) -> Option<u64> {
        Some(u64::from(self.offset?) + self.size?)
    }

    fn is_captured(&self) -> bool {
        self.buffer.is_some() && self.offset.is_some()
    }
}

/// A block's type, and the buffer, the stride and the stream that its members inherit from their variable.
type BlockUse = (u32, [Option<u32>; 3]);

const NARROW: TypeFlags =
    TypeFlags(TypeFlags::INT8.0 | TypeFlags::INT16.0 | TypeFlags::FLOAT16.0 | TypeFlags::ENCODED_FLOAT.0);
const WIDE: TypeFlags = TypeFlags(TypeFlags::INT64.0 | TypeFlags::FLOAT64.0);

struct Capture<'a, 'f> {
    context: &'a Context<'a>,
    findings: &'a mut Findings<'f>,
    /// How many bytes each type takes.
    sizes: Vec<u64>,
    /// The captured members of each large block that an entry point has listed, with those of one buffer, stride and
    /// stream as one output.
    spans: BTreeMap<BlockUse, Vec<Output>>,
}

pub(super) fn check(context: &Context, findings: &mut Findings) {
    let facts = context.facts;
    if !facts.has_capability(capability::TransformFeedback) {
        return;
    }
    let mut capture = Capture { context, findings, sizes: captured_sizes(facts), spans: BTreeMap::new() };
    let is_output = |variable| facts.ty(variable).storage_class() == Some(storage_class::Output);
    let Some(()) = capture.check_module(facts.global_variables().iter().copied().filter(|&id| is_output(id)))
    else {
        return;
    };
    for (_, variables) in distinct_interfaces(context, is_output) {
        let Some(()) = capture.check_interface(&variables) else { return };
    }
}

fn captured_sizes(facts: &Facts) -> Vec<u64> {
    let mut sizes: Vec<u64> = Vec::with_capacity(facts.types().len());
    for ty in facts.types() {
        let of = |id| facts.type_index(id).and_then(|at| sizes.get(at)).copied().unwrap_or(0);
        let aligned =
            |size: u64, id| if facts.ty(id).contains(WIDE) { size.next_multiple_of(8) } else { size };
        let size = match (ty.id().and_then(|id| facts.members(id)), ty.element()) {
            (Some(members), _) => aligned(
                members.iter().fold(0, |end, &member| aligned(end, member) + of(member)),
                ty.id().unwrap_or(0),
            ),
            (_, Some(element)) => of(element).saturating_mul(ty.count().unwrap_or(1)),
            _ => ty.width().map_or(0, |width| u64::from(width / 8)),
        };
        sizes.push(size.min(1 << 32));
    }
    sizes
}

impl Capture<'_, '_> {
    fn output(&self, variable: u32, member: Option<(u32, u32)>, ty: u32) -> Output {
        let facts = self.context.facts;
        let (target, member) = member.map_or((variable, None), |(block, member)| (block, Some(member)));
        let own = |kind| facts.decoration_value(target, member, kind);
        let inherited = |kind| own(kind).or_else(|| facts.decoration_value(variable, None, kind));
        let [buffer, stride, stream] =
            [decoration::XfbBuffer, decoration::XfbStride, decoration::Stream].map(inherited);
        let size = facts.type_index(ty).map(|at| self.sizes[at]);
        Output { variable, member, ty, buffer, stride, stream, offset: own(decoration::Offset), size }
    }

    fn whole(&self, variable: u32) -> Option<Output> {
        Some(self.output(variable, None, self.context.facts.data_type(variable)?))
    }

    /// The block whose members are captured one by one. Of an array of blocks, the first stands for all: the others
    /// go to the buffers after it.
    fn block(&self, whole: &Output) -> Option<u32> {
        let facts = self.context.facts;
        facts
            .ty(whole.ty)
            .innermost()
            .filter(|&block| facts.ty(block).is(TypeFlags::BLOCK) && whole.offset.is_none())
    }

    fn large_block(&self, whole: &Output) -> Option<BlockUse> {
        let is_large = |&block: &u32| self.context.facts.ty(block).count() > Some(LARGE_BLOCK as u64);
        Some((self.block(whole).filter(is_large)?, [whole.buffer, whole.stride, whole.stream]))
    }

    /// Adds the members of its block. `None` if the budget is spent.
    fn add_members(&self, whole: &Output, outputs: &mut Vec<Output>) -> Option<()> {
        let Some(block) = self.block(whole) else { return Some(()) };
        let members = self.context.facts.members(block).unwrap_or_default();
        // Each takes several look-ups, and its memory. A small block is paid for by the words that name it.
        self.context.spend(members.len().saturating_sub(LARGE_BLOCK) * size_of::<Output>() / 2)?;
        outputs.extend(
            (0..).zip(members).map(|(member, &ty)| self.output(whole.variable, Some((block, member)), ty)),
        );
        Some(())
    }

    fn check_module(&mut self, variables: impl Iterator<Item = u32>) -> Option<()> {
        let (mut all, mut seen) = (Vec::new(), BTreeSet::new());
        for whole in variables.filter_map(|variable| self.whole(variable)) {
            all.push(whole);
            if self.large_block(&whole).is_none_or(|key| seen.insert(key)) {
                self.add_members(&whole, &mut all)?;
            }
        }
        self.check_agreement(&all, [clause::module_strides_agree, clause::module_streams_agree]);
        all.chunk_by(|a, b| a.variable == b.variable).for_each(|parts| self.check_variable(parts));
        Some(())
    }

    fn check_interface(&mut self, variables: &[u32]) -> Option<()> {
        let wholes: Vec<_> = variables.iter().filter_map(|&variable| self.whole(variable)).collect();
        if wholes.iter().any(|whole| self.large_block(whole).is_some())
            && self.is_plainly_right(&wholes) == Some(true)
        {
            return Some(());
        }
        let mut outputs = Vec::new();
        for whole in &wholes {
            outputs.push(*whole);
            let first = outputs.len();
            self.add_members(whole, &mut outputs)?;
            self.spans.extend(self.large_block(whole).map(|key| (key, spans(&outputs[first..]))));
        }
        self.check_agreement(&outputs, [clause::entry_strides_agree, clause::entry_streams_agree]);
        self.check_ranges(&mut outputs);
        Some(())
    }

    /// Whether all large blocks were checked before, and nothing conflicts with their spans.
    fn is_plainly_right(&self, wholes: &[Output]) -> Option<bool> {
        let mut outputs = Vec::new();
        for whole in wholes {
            outputs.push(*whole);
            match self.large_block(whole) {
                Some(key) => outputs.extend(self.spans.get(&key)?),
                None => self.add_members(whole, &mut outputs)?,
            }
        }
        self.context.spend(outputs.len())?;
        let agree = FIELDS.iter().all(|&(_, field)| disagreement(&outputs, field).is_none());
        Some(agree && overlaps(&mut outputs).next().is_none())
    }

    fn name(&self, output: &Output) -> String {
        part_name(self.context, output.variable, output.member)
    }

    fn report(&mut self, name: Native, output: &Output, says: &str) {
        let message = format!("{} {says}", self.name(output));
        self.findings.report(name, self.context.facts.definition(output.variable), || message);
    }

    fn check_agreement(&mut self, outputs: &[Output], names: [Native; 2]) {
        for (name, (what, field)) in names.into_iter().zip(FIELDS) {
            if let Some([(first, wanted), (other, found)]) = disagreement(outputs, field) {
                let says =
                    format!("has {what} {found}, but {} has {wanted} in the same buffer", self.name(first));
                self.report(name, other, &says);
            }
        }
    }

    /// `parts` is a variable, and then the members of its block.
    fn check_variable(&mut self, parts: &[Output]) {
        let ty = |output: &Output| self.context.facts.ty(output.ty);
        for output in parts {
            self.check_output(output);
        }
        let members = parts[1..].iter().filter(|it| it.offset.is_some());
        if let Some(first) = members.clone().next()
            && members.clone().any(|it| ty(it).contains(WIDE))
        {
            let (start, end) =
                (first.offset.map_or(0, u64::from), members.filter_map(Output::end).max().unwrap_or(0));
            if start % 8 != 0 {
                let says = format!("has Offset {start}, but its block captures 64-bit numbers");
                self.report(clause::wide_block_aligned, first, &says);
            } else if end % 8 != 0 && first.stride.is_some_and(|it| u64::from(it) < end.next_multiple_of(8)) {
                let lack = "no room to round that up to a multiple of 8";
                let says = format!("captures 64-bit numbers in {} bytes, with {lack}", end - start);
                self.report(clause::wide_block_size, &parts[0], &says);
            }
        }
        let mut buffers = parts[1..].iter().filter_map(|it| Some((it, it.buffer?)));
        if let Some((_, wanted)) = buffers.next()
            && let Some((other, found)) = buffers.find(|&(_, found)| found != wanted)
        {
            let says = format!("has XfbBuffer {found}, unlike an earlier member");
            self.report(clause::block_in_one_buffer, other, &says);
        }
    }

    fn check_output(&mut self, output: &Output) {
        let (ty, Some(offset)) = (self.context.facts.ty(output.ty), output.offset) else { return };
        let mut report = |name, says: &str| self.report(name, output, says);
        let (name, alignment) = match ty.contains(WIDE) {
            true => (clause::wide_offset_aligned, 8),
            false => (clause::offset_aligned_to_four, 4),
        };
        if ty.contains(NARROW) {
            report(clause::captured_widths, "is captured, and holds numbers of fewer than 32 bits");
        } else if offset % alignment != 0 {
            let better = offset.saturating_add(alignment - offset % alignment);
            report(
                name,
                &format!("has Offset {offset}, which is not a multiple of {alignment}; {better} would do"),
            );
        }
        let Some(stride) = output.stride.filter(|_| output.buffer.is_some()) else {
            return report(clause::captured_has_buffer, "has an Offset, but lacks XfbBuffer or XfbStride");
        };
        if stride % if ty.contains(TypeFlags::FLOAT64) { 8 } else { 4 } != 0 {
            let says =
                format!("has XfbStride {stride}, which is not a multiple of the size of its components");
            report(clause::stride_aligned, &says);
        } else if output.end() > Some(stride.into()) {
            report(clause::captured_within_stride, &format!("ends past the XfbStride of {stride}"));
        }
    }

    fn check_ranges(&mut self, outputs: &mut Vec<Output>) {
        for [earlier, later] in overlaps(outputs) {
            let (offset, end) = (later.offset.unwrap_or(0), earlier.end().unwrap_or(0));
            let says = format!("has Offset {offset}, inside {}, which ends at {end}", self.name(earlier));
            self.report(clause::captured_disjoint, later, &says);
        }
    }
}

type Field = fn(&Output) -> Option<u32>;

/// What all outputs in one buffer agree on.
const FIELDS: [(&str, Field); 2] = [("XfbStride", |it| it.stride), ("Stream", |it| it.stream)];

/// Two outputs in one buffer whose field differs, each with its value.
fn disagreement(outputs: &[Output], field: Field) -> Option<[(&Output, u32); 2]> {
    // The members of one block may go to several streams, of which only one is captured.
    let counts = |it: &&Output| it.buffer.is_some() && (it.member.is_none() || it.offset.is_some());
    let mut given: Vec<_> = outputs.iter().filter(counts).filter_map(|it| Some((it, field(it)?))).collect();
    repeats(&mut given, |it| it.0.buffer).find(|(a, b)| a.1 != b.1).map(Into::into)
}

/// Each captured output that starts inside the one before it, after that one.
fn overlaps(outputs: &mut Vec<Output>) -> impl Iterator<Item = &[Output; 2]> {
    outputs.retain(Output::is_captured);
    outputs.sort_by_key(|it| (it.buffer, it.offset));
    outputs.array_windows().filter(|[a, b]| a.buffer == b.buffer && a.end() > b.offset.map(u64::from))
}

/// The captured ones, with those of one buffer, stride and stream joined from the first byte to the last.
fn spans(members: &[Output]) -> Vec<Output> {
    let key = |it: &Output| (it.buffer, it.stride, it.stream);
    let mut captured: Vec<_> = members.iter().copied().filter(Output::is_captured).collect();
    captured.sort_by_key(|it| (key(it), it.offset));
    let joined = |run: &[Output]| {
        let end = run.iter().filter_map(Output::end).max();
        Output { size: end.zip(run[0].offset).map(|(end, start)| end - u64::from(start)), ..run[0] }
    };
    captured.chunk_by(|a, b| key(a) == key(b)).map(joined).collect()
}
