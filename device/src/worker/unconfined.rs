//! Outside Linux, a worker has only its own process and a deadline. Each confinement reports that it is off.

pub(super) fn take_stdout() -> std::io::Result<std::io::Stdout> {
    Ok(std::io::stdout())
}

pub(super) fn files() -> bool {
    false
}

pub(super) fn memory(_bytes: u64) -> bool {
    false
}

pub(super) fn system_calls() -> bool {
    false
}
