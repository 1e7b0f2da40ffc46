//! Primitives on the device profile. A clause that reads one runs only with a profile.

use super::{known, primitives};
use crate::evaluate::frame::{Frame, Value};

primitives! {
    feature(text) -> truth, "the device has the feature {0}", Named(|f, name, _| stated(f, name, f.context.profile?.feature(name).map(i64::from)));
    limit(text, int) -> int, "the device's {0}", Named(|f, name, at| stated(f, name, f.context.profile?.limit(name, at as usize)));
    device_extension(text) -> truth, "the device has the extension {0}", Named(|f, name, _| known(f.context.profile?.has_extension(name)));
}

fn stated(frame: &Frame, name: &str, value: Value) -> Value {
    if value.is_none() {
        frame.context.leave_unchecked(name);
    }
    value
}
