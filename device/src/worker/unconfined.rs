//! Outside Linux, a worker has only its own process and a deadline. Each confinement reports that it is off.

pub(super) fn files() -> bool {
    false
}

pub(super) fn memory(_bytes: u64) -> bool {
    false
}

pub(super) fn system_calls() -> bool {
    false
}
