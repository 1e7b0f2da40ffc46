//! When an edition came out.

use spirule_engine::Edition;

/// The date that an edition states. An edit that kept the revision's number has the day that it was seen in its name.
pub(super) fn published(edition: Edition<'_>) -> Option<String> {
    let seen = edition.name().split_once('-').map(|(_, day)| format!("{day}-01").chars().take(10).collect());
    seen.filter(|day: &String| is_day(day)).max(edition.date().map(Into::into))
}

pub(super) fn is_day(text: &str) -> bool {
    text.len() == 10
        && text
            .bytes()
            .zip(*b"0000-00-00")
            .all(|(byte, form)| byte == form || form == b'0' && byte.is_ascii_digit())
}
