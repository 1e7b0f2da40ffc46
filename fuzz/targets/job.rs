//! Any job is read or refused, and each value that it holds matches itself once written as JSON.
//!
//! What follows a zero byte in the input is each PNG file that the job names.
#![no_main]
#![allow(dead_code, unused_imports, reason = "the pool uses the rest")]

// The whole crate would bring Vulkan, tokio and NATS, and keeps a job's buffers to itself.
#[path = "../../device/src"]
mod device {
    pub mod job;
    pub mod pictures;
    pub mod place;
    pub mod texels;
    pub mod values;
}

use device::job::Job;
use device::texels::{Extent, Format};
use device::{pictures, place, texels, values};

/// A larger buffer is only more zeros.
const FILLED_BYTES: u64 = 1 << 10;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut parts = input.splitn(2, |&byte| byte == 0);
    let Ok(mut job) = Job::parse(parts.next().unwrap_or_default()) else { return };
    let file = parts.next().unwrap_or_default();
    job.file_names().into_iter().for_each(|name| drop(job.attach(name, file.into())));
    job.spec_constants().for_each(drop);
    job.spec_constants.iter().map(|constant| constant.bytes()).for_each(drop);
    job.push_constants.iter().filter(|it| it.size() <= FILLED_BYTES).map(|it| it.bytes()).for_each(drop);
    for buffer in job.buffers.iter().flatten().filter(|buffer| buffer.size() <= FILLED_BYTES) {
        let (Ok(bytes), Ok(expected), scalar) = (buffer.bytes(), buffer.expected(), buffer.scalar) else {
            continue;
        };
        let expected: Vec<_> = expected.bits(scalar).collect();
        for (at, bits) in scalar.read(&bytes).enumerate() {
            let again = scalar.parse(&scalar.to_json(bits)).unwrap();
            assert!(scalar.matches(bits, again, Default::default()), "{bits:x} as {scalar}");
            scalar.matches(expected.get(at).copied().flatten().unwrap_or_default(), bits, buffer.tolerance);
        }
    }
    for image in job.all_images() {
        let format = image.format.or(Format::named("rgba8")).unwrap();
        let of_file = image.size_of_file(&job.files).ok().flatten().map(|[width, height]| [width, height, 1]);
        let size = of_file.unwrap_or([0, 1, 2].map(|axis| image.size.get(axis).copied().unwrap_or(2)));
        let extent = Extent { size, layers: image.layers.unwrap_or(1), levels: image.levels.unwrap_or(1) };
        if extent.bytes(format) > FILLED_BYTES << 4 {
            continue;
        }
        drop(image.expected(&job.files, format, extent));
        if let Ok(texels) = image.bytes(&job.files, format, extent, &vec![0; format.texel_bytes()]) {
            assert_eq!(texels.len() as u64, extent.bytes(format));
            let first_level = &texels[..extent.texels_at(0) as usize * format.texel_bytes()];
            assert_eq!(
                pictures::encode(format, extent.flat_size(), first_level).is_none(),
                format.is_packed()
            );
        }
    }
});
