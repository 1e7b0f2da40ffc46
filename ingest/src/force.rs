//! Tells what a sentence does to a module.

use spirule_catalog::Force;

use crate::regex;
use crate::sentences::Reading;

pub(crate) fn of(reading: &Reading) -> Force {
    if reading.is_note || reading.is_lead {
        return Force::Descriptive;
    }
    let leads = reading.leads.iter().rev().filter(|_| reading.is_bullet);
    let mut forces = [&reading.text].into_iter().chain(leads).map(|text| of_words(text));
    forces.find(|&force| force != Force::Descriptive).unwrap_or(Force::Descriptive)
}

fn of_words(text: &str) -> Force {
    let demands = regex!(
        r"(?ix) \b( must | shall | (is|are|be) \s (\w+ \s)? (invalid|illegal|disallowed) | ^invalid | only \s valid
          | valid \s only | not \s (be \s)? (valid|allowed|permitted|legal) )\b"
    );
    let undefines = regex!(
        r"(?ix) \b( (is|are|be|becomes?|remains?) \s (\w+ \s)? (undefined|poison)
          | (in|has|have|causes?|produces?|returns?|gives?) \s (an \s)? undefined )\b"
    );
    let restricts = regex!(
        r"(?x) \b( [Cc]an \s? not | can't \s exceed | ([Cc]an|[Mm]ay) \s only | [Mm]ay \s not \s be \s used | [Rr]equires
          | ^Legal \s values \s (range | for \s it \s are \s either) | ^If \s \w+ \s is \s used, \s \w+ \s is \s required
          | (is|are) \s required \s (to|for|if|when) | [Aa]ppl(y|ies) \s only | ^Apply \s to | [Oo]nly \s appl(y|ies)
          | [Oo]nly \s (be \s)? (allowed|permitted|used|supported|available) | ^Only \s .* \s (can|may|allowed|supported|valid)
          | (allowed|permitted) \s only | (is|are) \s (restricted|limited) \s to | (has|have|needs?) \s to \s be
          | ^Allow \s the \s use )\b"
    );
    if demands.is_match(text) {
        Force::Normative
    } else if undefines.is_match(text) {
        Force::Undefined
    } else if restricts.is_match(text) {
        Force::Normative
    } else {
        Force::Descriptive
    }
}

/// Whether the words after an operand's name give it a type: "is a 32-bit integer scalar".
pub(crate) fn types_operand(predicate: &str) -> bool {
    regex!(
        r"(?x) ^\s (is|are) \s (the \s <id> \s of \s)? an? \s ((\S+) \s){0,3}
          (Op[A-Z]\w+ | Debug[A-Z]\w+ | integer | floating-point | Boolean | scalar | vector | pointer)\b"
    )
    .is_match(predicate)
}
