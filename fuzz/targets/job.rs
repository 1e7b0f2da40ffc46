//! Any job is read or refused, and each value that it holds matches itself once written as JSON.
#![no_main]
#![allow(dead_code, reason = "the pool uses the rest")]

// The whole crate would bring Vulkan, tokio and NATS, and keeps a job's buffers to itself.
#[path = "../../device/src"]
mod device {
    pub mod job;
    pub mod values;
}

use device::job::Job;
use device::values;

/// A larger buffer is only more zeros.
const FILLED_BYTES: u64 = 1 << 10;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Ok(job) = Job::parse(input) else { return };
    job.spec_constants().for_each(drop);
    job.spec_constants.iter().map(|constant| constant.bytes()).for_each(drop);
    job.push_constants.iter().map(|constants| constants.bytes()).for_each(drop);
    for buffer in job.buffers.iter().flatten().filter(|buffer| buffer.size() <= FILLED_BYTES) {
        let (Ok(bytes), Ok(expected), scalar) = (buffer.bytes(), buffer.expected(), buffer.scalar) else {
            continue;
        };
        for (at, bits) in scalar.read(&bytes).enumerate() {
            let again = scalar.parse(&scalar.to_json(bits)).unwrap();
            assert!(scalar.matches(bits, again, Default::default()), "{bits:x} as {scalar}");
            scalar.matches(expected.get(at).copied().flatten().unwrap_or_default(), bits, buffer.tolerance);
        }
    }
});
