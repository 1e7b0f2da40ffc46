//! The boundary with C: pointers come in, and no panic goes out.

use std::borrow::Cow;
use std::ffi::{CStr, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// `None` for NULL. Any other pointer must be to a string that ends with a zero byte.
pub unsafe fn text<'a>(pointer: *const c_char) -> Option<Cow<'a, str>> {
    (!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) }.to_string_lossy())
}

/// `None` for a pointer that cannot hold so many. An empty C++ vector gives NULL, which is no items.
pub unsafe fn items<'a, T>(pointer: *const T, count: usize) -> Option<&'a [T]> {
    let is_possible =
        !pointer.is_null() && pointer.is_aligned() && count <= isize::MAX as usize / size_of::<T>();
    match count {
        0 => Some(&[]),
        _ => is_possible.then(|| unsafe { std::slice::from_raw_parts(pointer, count) }),
    }
}

/// Keeps a panic from unwinding into the caller, where it would abort the process.
pub fn guarded<T>(work: impl FnOnce() -> Option<T>) -> Option<T> {
    catch_unwind(AssertUnwindSafe(work)).ok().flatten()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_panic_stops_at_the_boundary() {
        assert_eq!(super::guarded(|| -> Option<u8> { panic!("a fault of ours") }), None);
    }
}
