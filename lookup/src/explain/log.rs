//! Finds the messages in a log, and takes spirv-val's out of the validation layers' wrapping.

/// How much of one message is read.
const MESSAGE_BYTES: usize = 4000;
/// How many lines may follow the first of a tool's message, and of a validation layer's.
const CONTINUATIONS: usize = 8;
const LAYER_CONTINUATIONS: usize = 40;

/// A line with one of these, in any letter case, starts a message.
const STARTS: [&str; 7] = ["error:", "error[", "error :", "warning:", "warning[", "vuid-", "' op "];
/// What a validation layer puts before spirv-val's message: today, and in earlier releases.
const OPENINGS: [&str; 3] =
    ["(spirv-val produced an error):", "is not valid SPIR-V:", "SPIR-V module not valid:"];
/// What it puts after the message.
const SPEC_STATES: &str = "The Vulkan spec states";
const CLOSINGS: [&str; 3] = [SPEC_STATES, "Command to reproduce", " Objects: "];
/// MLIR prints the operation in a note.
pub(super) const OPERATION_NOTE: &str = "see current operation:";

/// Each on one line. Text in which no line looks like the start of a message is a single one.
pub(super) fn messages(log: &str) -> Vec<String> {
    // A build tool ends its progress lines with a lone carriage return.
    let lines = log.trim_start_matches('\u{feff}').lines().flat_map(|line| line.split('\r'));
    let lines: Vec<_> = lines.map(uncolored).flat_map(unflattened).collect();
    let (mut messages, mut at) = (Vec::new(), 0);
    while let Some((first, rest)) = lines[at..].split_first() {
        let more = if is_of_layer(first) {
            Some(layer_continuations(first, rest))
        } else {
            is_start(first).then(|| continuations(first, rest))
        };
        messages.extend(more.map(|more| joined(&lines[at..=at + more])));
        at += 1 + more.unwrap_or(0);
    }
    if messages.is_empty() {
        messages.extend(Some(joined(&lines)).filter(|whole| !whole.is_empty()));
    }
    messages
}

/// spirv-val's own message, if this is one in a validation layer's wrapping.
pub(super) fn unwrapped(message: &str) -> Option<&str> {
    let (_, rest) = OPENINGS.iter().find_map(|opening| message.split_once(opening))?;
    let end = CLOSINGS.iter().filter_map(|closing| rest.find(closing)).min();
    // The layer adds a full stop of its own, even after an instruction.
    Some(rest[..end.unwrap_or(rest.len())].trim().trim_end_matches(['.', ' ']))
}

fn is_start(line: &str) -> bool {
    let lowercase = line.to_lowercase();
    STARTS.iter().any(|sign| lowercase.contains(sign))
}

fn is_layer_heading(line: &str) -> bool {
    line.contains("Validation Error:") || line.contains("Validation Warning:")
}

/// A debug callback gets no heading, and its text starts with the call: `vkCreateShaderModule(): `.
fn names_a_call(line: &str) -> bool {
    let is_call = |before: &str| {
        before.rsplit(|c: char| !c.is_alphanumeric()).next().is_some_and(|it| it.starts_with("vk"))
    };
    line.split_once("():").is_some_and(|(before, _)| is_call(before))
}

fn is_of_layer(line: &str) -> bool {
    is_layer_heading(line) || names_a_call(line) || OPENINGS.iter().any(|opening| line.contains(opening))
}

/// A layer's message goes on to the sentence that it quotes, or else as far as the text that it wraps.
fn layer_continuations(first: &str, rest: &[String]) -> usize {
    if first.contains(SPEC_STATES) {
        return 0;
    }
    let call = usize::from(
        !names_a_call(first) && rest.first().is_some_and(|it| names_a_call(it) && !is_layer_heading(it)),
    );
    let (opening, rest) = (rest[..call].first().map_or(first, |it| it), &rest[call..]);
    let own = rest.iter().take(LAYER_CONTINUATIONS).take_while(|line| !is_of_layer(line));
    let wrapped = || match rest.split_first() {
        Some((first, rest)) if opening.trim_end().ends_with(':') && !is_of_layer(first) => {
            1 + continuations(first, rest)
        }
        _ => continuations(opening, rest),
    };
    // Only the wrapped text's first line may look like the start of a message.
    let mut own = own
        .enumerate()
        .take_while(|(at, line)| *at == 0 || line.contains(SPEC_STATES) || !line.contains("error:"));
    call + own.position(|(_, line)| line.contains(SPEC_STATES)).map_or_else(wrapped, |last| last + 1)
}

/// A message goes on to the instruction that it quotes, or else for as long as it is indented.
fn continuations(first: &str, rest: &[String]) -> usize {
    if instruction_start(first).is_some_and(|at| first[..at].ends_with("= ")) {
        return 0;
    }
    // spirv-val may give the reason, with its VUID, on a line of its own.
    let is_own = |line: &&String| {
        line.starts_with("[VUID-") && first.trim_end().ends_with(':') || !is_start(line) && !is_of_layer(line)
    };
    let own = rest.iter().take(CONTINUATIONS).take_while(is_own);
    let is_quote = |line: &String| {
        line.contains(OPERATION_NOTE) || line.starts_with(' ') && instruction_start(line).is_some()
    };
    // A blank line may stand before the instruction, which is always indented.
    let quoted = own.clone().position(is_quote);
    let own = own.take_while(|line| !line.trim().is_empty());
    let quoted = quoted.or_else(|| own.clone().position(|line| instruction_start(line).is_some()));
    quoted.map_or_else(|| own.take_while(|line| line.starts_with([' ', '\t'])).count(), |last| last + 1)
}

fn uncolored(line: &str) -> String {
    let mut pieces = line.split("\u{1b}[");
    let first = pieces.next().unwrap_or_default();
    let rest =
        pieces.map(|piece| piece.split_once(|c: char| c.is_ascii_alphabetic()).map_or("", |(_, text)| text));
    [first].into_iter().chain(rest).collect()
}

/// A log that was pasted into a box of one line has lost its line ends. Each of its messages gets a line again.
fn unflattened(line: String) -> Vec<String> {
    if line.len() <= MESSAGE_BYTES {
        return vec![line];
    }
    let starts = ["error: ", "warning: ", "Validation Error: ", "vkCreate"]
        .iter()
        .flat_map(|sign| line.match_indices(sign));
    let mut cuts: Vec<_> = starts.map(|(at, _)| at).chain([0, line.len()]).collect();
    cuts.sort_unstable();
    cuts.windows(2).map(|cut| line[cut[0]..cut[1]].into()).collect()
}

fn joined(lines: &[String]) -> String {
    let words = lines.iter().flat_map(|line| line.split_whitespace()).take(MESSAGE_BYTES);
    let mut text = words.collect::<Vec<_>>().join(" ");
    text.truncate(text.floor_char_boundary(MESSAGE_BYTES));
    text
}

/// Where the opcode stands, if the text ends in a line of assembly.
pub(super) fn instruction_start(text: &str) -> Option<usize> {
    let is_opcode = |at: &usize| {
        text[at + 2..].starts_with(char::is_uppercase) && (*at == 0 || text[..*at].ends_with(' '))
    };
    let at = text.rmatch_indices("Op").map(|(at, _)| at).find(is_opcode)?;
    let operands = text[at..].split('"').next().unwrap_or_default();
    // Prose ends in a full stop, and has more words in lower case than an extended instruction's name.
    let prose = operands.split_whitespace().filter(|word| word.starts_with(char::is_lowercase)).count();
    (text[..at].ends_with("= ") || prose == 0 && !operands.ends_with('.')).then_some(at)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_log_gives_its_messages_with_their_instructions() {
        let log = "[1/2] cc a.c\r\n\u{1b}[31merror:\u{1b}[0m line 7: Wrong.\r\nSee why.\r\n  OpStore %a %b\r\n\r\n\
                   ninja: stopped\r\nk.mlir:3:8: error: 'spirv.IAdd' op is odd\r\ndone";
        assert_eq!(
            messages(log),
            ["error: line 7: Wrong. See why. OpStore %a %b", "k.mlir:3:8: error: 'spirv.IAdd' op is odd"]
        );
        assert_eq!(messages("just\nwords"), ["just words"]);
        assert!(messages(" \n").is_empty());
    }
}
