//! Searches over bytes, with the C library's vectorised routines.
//!
//! The C library picks the widest vector instructions at run time. The `memchr` crate cannot
//! without `std`, and takes up to two and a half times the instructions to find a byte.

/// The index in `haystack` of the pointer that a search of it gave.
#[inline]
fn index_of(found: *mut libc::c_void, haystack: &[u8]) -> Option<usize> {
    (!found.is_null()).then(|| found.addr() - haystack.as_ptr().addr())
}

/// The index of the first `byte` in `haystack`.
#[inline]
pub fn find_byte(haystack: &[u8], byte: u8) -> Option<usize> {
    // SAFETY: `haystack` is readable for its length.
    let found = unsafe { libc::memchr(haystack.as_ptr().cast(), byte.into(), haystack.len()) };
    index_of(found, haystack)
}

/// The index of the first `needle` in `haystack`, in linear time.
#[inline]
pub fn find(haystack: &[u8], needle: &[u8]) -> Option<usize> {
    match needle {
        [] => Some(0),
        [byte] => find_byte(haystack, *byte),
        _ => {
            let (text, wanted) = (haystack.as_ptr().cast(), needle.as_ptr().cast());
            // SAFETY: both slices are readable for their lengths.
            index_of(unsafe { libc::memmem(text, haystack.len(), wanted, needle.len()) }, haystack)
        }
    }
}
