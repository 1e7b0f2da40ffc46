//! The arguments of `printf` and `DebugPrintf`, against the format.

use spirule_engine::{Context, Findings, Native};
use spirule_spirv::operands::*;
use spirule_spirv::{Instruction, TypeFlags as Flags, op, storage_class};

use super::clause;

/// One conversion specification, such as `%2.1v4hlf`.
struct Specifier<'f> {
    text: &'f str,
    components: Option<u64>,
    length: &'f str,
    conversion: char,
}

/// What a specifier prints.
struct Wanted {
    kind: Flags,
    /// Empty for any.
    widths: &'static [u32],
}

/// One of the two instructions, with what is particular to it.
struct Dialect {
    enough_arguments: Native,
    argument_types: Native,
    format: fn(&Context, u32) -> Option<String>,
    /// `None` where its client does not say.
    wanted: fn(&Specifier) -> Option<Wanted>,
    /// Whether `%ul` is another way to write `%lu`.
    has_ul: bool,
}

const OPENCL: Dialect = Dialect {
    enough_arguments: clause::printf_enough_arguments,
    argument_types: clause::printf_argument_types,
    format: constant_string,
    wanted: opencl_type,
    has_ul: false,
};

const DEBUG: Dialect = Dialect {
    enough_arguments: clause::debug_printf_enough_arguments,
    argument_types: clause::debug_printf_argument_types,
    format: |context, id| {
        let string = context.module.definition(id).filter(|it| it.opcode() == op::String)?;
        Some(string.string(OpString::String).into())
    },
    wanted: debug_type,
    has_ul: true,
};

pub(super) fn check(context: &Context, findings: &mut Findings) {
    let dialect_of = |it: Instruction| match it.extended_spec()?.name() {
        "printf" => Some(&OPENCL),
        "DebugPrintf" => Some(&DEBUG),
        _ => None,
    };
    for call in context.module.instructions_like(|it| it.is_extended() && dialect_of(it).is_some()) {
        let is_wanted =
            |it: &&Dialect| findings.wants(it.enough_arguments) || findings.wants(it.argument_types);
        if let Some(dialect) = dialect_of(call).filter(is_wanted) {
            check_call(context, findings, dialect, call);
        }
    }
}

fn check_call(
    context: &Context,
    findings: &mut Findings,
    dialect: &Dialect,
    call: Instruction,
) -> Option<()> {
    let (&format, arguments) = call.words_from(OpExtInst::Operands).split_first()?;
    let format = (dialect.format)(context, format)?;
    context.spend(format.len())?;
    for (position, specifier) in specifiers(&format, dialect).enumerate() {
        let Some(&argument) = arguments.get(position) else {
            let message = || format!("the format has no argument for its specifier {:?}", specifier.text);
            findings.report(dialect.enough_arguments, call, message);
            break;
        };
        let (ty, Some(Wanted { kind, widths })) = (context.facts.ty(argument), (dialect.wanted)(&specifier))
        else {
            continue;
        };
        let shape = if specifier.components.is_some() { Flags::VECTOR } else { Flags::SCALAR };
        let fits = ty.is(kind)
            && ty.is(shape)
            && ty.count() == specifier.components.or(Some(1))
            && (widths.is_empty() || ty.width().is_none_or(|width| widths.contains(&width)));
        if !fits && ty.id().is_some() {
            let message = || {
                let (name, found) = (context.name(argument), context.describe(argument));
                format!(
                    "{name} is {found}, but {:?} prints {}",
                    specifier.text,
                    english(&specifier, kind, widths)
                )
            };
            findings.report(dialect.argument_types, call, message).word(OpExtInst::Operands + 1 + position);
        }
    }
    Some(())
}

fn english(specifier: &Specifier, kind: Flags, widths: &[u32]) -> String {
    let width = widths.first().map(|width| format!("{width}-bit ")).unwrap_or_default();
    let kind = if kind.intersects(Flags::FLOAT) { "float" } else { "integer" };
    match specifier.components {
        Some(count) => format!("a vector of {count} {width}{kind}s"),
        None => format!("a {width}{kind}"),
    }
}

/// They end at the first that is not understood, since that may take any number of arguments.
fn specifiers<'f>(mut format: &'f str, dialect: &Dialect) -> impl Iterator<Item = Specifier<'f>> {
    std::iter::from_fn(move || {
        format = &format[format.find('%')?..];
        while let Some(rest) = format.strip_prefix("%%") {
            format = &rest[rest.find('%')?..];
        }
        let is_digit = |it: char| it.is_ascii_digit();
        let mut rest = format[1..].trim_start_matches(|it| is_digit(it) || "-+ #.".contains(it));
        let components = rest.strip_prefix('v').and_then(|count| {
            rest = count.trim_start_matches(is_digit);
            count[..count.len() - rest.len()].parse().ok()
        });
        let (length, conversion, after) = match rest.strip_prefix("ul").filter(|_| dialect.has_ul) {
            Some(after) => ("l", 'u', after),
            None => {
                let (length, end) = rest.split_at(rest.find(|it| it != 'h' && it != 'l')?);
                let conversion = end.chars().next().filter(|&it| "diouxXaAeEfFgGcsp".contains(it))?;
                (length, conversion, &end[1..])
            }
        };
        let text = &format[..format.len() - after.len()];
        format = after;
        Some(Specifier { text, components, length, conversion })
    })
}

impl Specifier<'_> {
    fn kind(&self) -> Option<Flags> {
        match self.conversion {
            'c' | 's' | 'p' => None,
            'd' | 'i' | 'o' | 'u' | 'x' | 'X' => Some(Flags::INT),
            _ => Some(Flags::FLOAT),
        }
    }
}

/// The table of the OpenCL environment. A scalar has been promoted as in C.
fn opencl_type(specifier: &Specifier) -> Option<Wanted> {
    let kind = specifier.kind()?;
    let widths: &[u32] = match (specifier.components, specifier.length) {
        (None, _) if kind == Flags::FLOAT => &[32, 64],
        (Some(_), "hh") => &[8],
        (Some(_), "h") => &[16],
        (None, "" | "h" | "hh") | (Some(_), "hl") => &[32],
        (_, "l") => &[64],
        _ => &[],
    };
    Some(Wanted { kind, widths })
}

/// The validation layers print a Boolean as an integer, and widen what is narrow.
fn debug_type(specifier: &Specifier) -> Option<Wanted> {
    let kind = specifier.kind()?;
    if kind == Flags::FLOAT {
        return Some(Wanted { kind, widths: &[] });
    }
    Some(Wanted {
        kind: kind | Flags::BOOL,
        widths: if specifier.length.is_empty() { &[32, 16, 8] } else { &[64] },
    })
}

/// The text that a pointer into an initialized constant variable leads to.
fn constant_string(context: &Context, pointer: u32) -> Option<String> {
    let (facts, (base, offset)) = (context.facts, context.analyses.offset_base(context.constants(), pointer));
    let variable = facts.definition(base).filter(|it| {
        it.opcode() == op::Variable && it.word(OpVariable::StorageClass) == storage_class::UniformConstant
    })?;
    let characters =
        facts.constituents(variable.word(OpVariable::Initializer))?.get(offset.try_into().ok()?..)?;
    context.spend(characters.len())?;
    let byte = |&id: &u32| Some(facts.constant_value(id).filter(|_| facts.ty(id).is(Flags::INT8))? as u8);
    let bytes: Option<Vec<u8>> = characters.iter().map(byte).take_while(|&it| it != Some(0)).collect();
    Some(String::from_utf8_lossy(&bytes?).into())
}
