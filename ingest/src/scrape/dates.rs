//! Finds the date that a page states.

use crate::regex;

const MONTHS: [&str; 12] =
    ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];

/// `YYYY-MM-DD`, from a Version section, a title page or a footer, in that order.
pub(super) fn stated(text: &str) -> Option<String> {
    let places = [
        regex!(r"Modified Date:?\s([^\n]+)"),
        regex!(r"Revision [Hh]istory\nRevision \d+ - (\S+)"),
        regex!(r"\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun), (\d+ \w+ \d{4}) \d\d:"),
        regex!(r"Last updated\s(\S+)"),
    ];
    places.iter().find_map(|place| parse(&place.captures(text)?[1]))
}

pub(super) fn parse(text: &str) -> Option<String> {
    let forms = [
        regex!(r"^(?<y>\d{4})-(?<m>\d\d?)-(?<d>\d\d?)"),
        regex!(r"^(?<m>\d\d?)/(?<d>\d\d?)/(?<y>\d{4})"),
        regex!(r"^(?<m>[A-Z][a-z]{2})[a-z]* (?<d>\d\d?), (?<y>\d{4})"),
        regex!(r"^(?<d>\d\d?) (?<m>[A-Z][a-z]{2})[a-z]* (?<y>\d{4})"),
    ];
    let date = forms.iter().find_map(|form| form.captures(text))?;
    let named = MONTHS.iter().position(|&month| month == &date["m"]).map(|index| index + 1);
    let month = named.or_else(|| date["m"].parse().ok())?;
    Some(format!("{}-{month:02}-{:0>2}", &date["y"], &date["d"]))
}
