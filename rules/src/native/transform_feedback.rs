//! Transform feedback: where each captured output lies in its buffer.

use spirule_engine::{Context, Findings};
use spirule_spirv::facts::Facts;
use spirule_spirv::{TypeFlags, capability, decoration, storage_class};

use super::{listed_by, part_name, repeats};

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
}

const NARROW: TypeFlags =
    TypeFlags(TypeFlags::INT8.0 | TypeFlags::INT16.0 | TypeFlags::FLOAT16.0 | TypeFlags::ENCODED_FLOAT.0);
const WIDE: TypeFlags = TypeFlags(TypeFlags::INT64.0 | TypeFlags::FLOAT64.0);

struct Capture<'a, 'f> {
    context: &'a Context<'a>,
    findings: &'a mut Findings<'f>,
    /// How many bytes each type takes.
    sizes: Vec<u64>,
}

pub(super) fn check(context: &Context, findings: &mut Findings) {
    let facts = context.facts;
    if !facts.has_capability(capability::TransformFeedback) {
        return;
    }
    let mut capture = Capture { context, findings, sizes: captured_sizes(facts) };
    let mut all = outputs(facts, facts.global_variables());
    capture.check_agreement(&mut all, ["module_strides_agree", "module_streams_agree"]);
    all.chunk_by(|a, b| a.variable == b.variable).for_each(|parts| capture.check_variable(parts));
    for entry in facts.entry_points() {
        let variables = listed_by(context, entry);
        let mut outputs = outputs(facts, &variables);
        capture.check_agreement(&mut outputs, ["entry_strides_agree", "entry_streams_agree"]);
        capture.check_ranges(&mut outputs);
    }
}

fn outputs(facts: &Facts, variables: &[u32]) -> Vec<Output> {
    let mut outputs = Vec::new();
    for &variable in variables
        .iter()
        .filter(|&&variable| facts.ty(variable).storage_class() == Some(storage_class::Output))
    {
        let Some(ty) = facts.data_type(variable) else { continue };
        let read = |target, member, ty| {
            let inherited = |kind| {
                facts
                    .decoration_value(target, member, kind)
                    .or_else(|| facts.decoration_value(variable, None, kind))
            };
            let [buffer, stride, stream] =
                [decoration::XfbBuffer, decoration::XfbStride, decoration::Stream].map(inherited);
            Output {
                variable,
                member,
                ty,
                buffer,
                stride,
                stream,
                offset: facts.decoration_value(target, member, decoration::Offset),
            }
        };
        outputs.push(read(variable, None, ty));
        // Of an array of blocks, the first stands for all: the others go to the buffers after it.
        let block = facts.ty(ty).innermost().filter(|&block| {
            facts.ty(block).is(TypeFlags::BLOCK) && !facts.is_decorated(variable, decoration::Offset)
        });
        if let Some((block, members)) = block.zip(block.and_then(|block| facts.members(block))) {
            outputs.extend((0..).zip(members).map(|(member, &ty)| read(block, Some(member), ty)));
        }
    }
    outputs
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
    fn name(&self, output: &Output) -> String {
        part_name(self.context, output.variable, output.member)
    }

    fn report(&mut self, name: &str, output: &Output, says: &str) {
        let message = format!("{} {says}", self.name(output));
        self.findings.report(name, self.context.facts.definition(output.variable), || message);
    }

    fn end(&self, output: &Output) -> Option<u64> {
        Some(u64::from(output.offset?) + self.sizes[self.context.facts.type_index(output.ty)?])
    }

    fn check_agreement(&mut self, outputs: &mut [Output], [strides, streams]: [&str; 2]) {
        type Field = fn(&Output) -> Option<u32>;
        let fields: [(_, _, Field); 2] =
            [(strides, "XfbStride", |it| it.stride), (streams, "Stream", |it| it.stream)];
        for (name, what, field) in fields {
            // The members of one block may go to several streams, of which only one is captured.
            let is_captured =
                |it: &&Output| it.buffer.is_some() && (it.member.is_none() || it.offset.is_some());
            let mut given: Vec<_> =
                outputs.iter().filter(is_captured).filter_map(|it| Some((it, field(it)?))).collect();
            if let Some(((first, wanted), (other, found))) =
                repeats(&mut given, |it| it.0.buffer).find(|(a, b)| a.1 != b.1)
            {
                self.report(
                    name,
                    other,
                    &format!("has {what} {found}, but {} has {wanted} in the same buffer", self.name(first)),
                );
            }
        }
    }

    /// `parts` is a variable, and then the members of its block.
    fn check_variable(&mut self, parts: &[Output]) {
        let ty = |output: &Output| self.context.facts.ty(output.ty);
        for (output, offset) in parts.iter().filter_map(|it| Some((it, it.offset?))) {
            let (name, alignment) = if ty(output).contains(WIDE) {
                ("wide_offset_aligned", 8)
            } else {
                ("offset_aligned_to_four", 4)
            };
            if ty(output).contains(NARROW) {
                self.report(
                    "captured_widths",
                    output,
                    "is captured, and holds numbers of fewer than 32 bits",
                );
            } else if offset % alignment != 0 {
                self.report(
                    name,
                    output,
                    &format!(
                        "has Offset {offset}, which is not a multiple of {alignment}; {} would do",
                        offset.saturating_add(alignment - offset % alignment)
                    ),
                );
            }
            match output.stride.filter(|_| output.buffer.is_some()) {
                None => self.report(
                    "captured_has_buffer",
                    output,
                    "has an Offset, but lacks XfbBuffer or XfbStride",
                ),
                Some(stride) if stride % if ty(output).contains(TypeFlags::FLOAT64) { 8 } else { 4 } != 0 => {
                    self.report(
                        "stride_aligned",
                        output,
                        &format!(
                            "has XfbStride {stride}, which is not a multiple of the size of its components"
                        ),
                    )
                }
                Some(stride) if self.end(output) > Some(stride.into()) => self.report(
                    "captured_within_stride",
                    output,
                    &format!("ends past the XfbStride of {stride}"),
                ),
                Some(_) => {}
            }
        }
        let members = parts[1..].iter().filter(|it| it.offset.is_some());
        if let Some(first) =
            members.clone().next().filter(|_| members.clone().any(|it| ty(it).contains(WIDE)))
        {
            let (start, end) =
                (first.offset.map_or(0, u64::from), members.filter_map(|it| self.end(it)).max().unwrap_or(0));
            if start % 8 != 0 {
                self.report(
                    "wide_block_aligned",
                    first,
                    &format!("has Offset {start}, but its block captures 64-bit numbers"),
                );
            } else if end % 8 != 0
                && first.stride.is_some_and(|stride| u64::from(stride) < end.next_multiple_of(8))
            {
                self.report("wide_block_size", &parts[0], &format!("captures 64-bit numbers in {} bytes, with no room to round that up to a multiple of 8", end - start));
            }
        }
        let mut buffers = parts[1..].iter().filter_map(|it| Some((it, it.buffer?)));
        if let Some((other, found)) =
            buffers.next().and_then(|(_, wanted)| buffers.find(|&(_, found)| found != wanted))
        {
            self.report(
                "block_in_one_buffer",
                other,
                &format!("has XfbBuffer {found}, unlike an earlier member"),
            );
        }
    }

    fn check_ranges(&mut self, outputs: &mut Vec<Output>) {
        outputs.retain(|it| it.buffer.is_some() && it.offset.is_some());
        outputs.sort_by_key(|it| (it.buffer, it.offset));
        for pair in outputs.windows(2).filter(|pair| pair[0].buffer == pair[1].buffer) {
            if let Some((end, offset)) =
                self.end(&pair[0]).zip(pair[1].offset).filter(|&(end, offset)| end > offset.into())
            {
                self.report(
                    "captured_disjoint",
                    &pair[1],
                    &format!("has Offset {offset}, inside {}, which ends at {end}", self.name(&pair[0])),
                );
            }
        }
    }
}
