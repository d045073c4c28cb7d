//! Searches over bytes, with vectorised routines.
//!
//! The C library picks the widest vector instructions at run time. The `memchr` crate cannot
//! without `std`, and takes up to two and a half times the instructions to find a byte. But its
//! search for a string is vectorised, and the C library's is not.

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

/// The index of the first byte in `haystack` that is `one` or `other`.
#[inline]
pub fn find_either_byte(haystack: &[u8], one: u8, other: u8) -> Option<usize> {
    /// A byte this near is found sooner with no vectors.
    const NEAR: usize = 8;
    let (near, far) = haystack.split_at(haystack.len().min(NEAR));
    let found = near.iter().position(|&byte| byte == one || byte == other);
    found.or_else(|| Some(NEAR + memchr::memchr2(one, other, far)?))
}

/// The index of the first `needle` in `haystack`, in linear time.
#[inline]
pub fn find(haystack: &[u8], needle: &[u8]) -> Option<usize> {
    match needle {
        [] => Some(0),
        [byte] => find_byte(haystack, *byte),
        _ => find_several(haystack, needle),
    }
}

/// Goes from one occurrence of the first byte to the next, which needs no preparation and is the
/// quickest way while they are rare. Once false starts come more often than one in the needle's
/// length and [`RARE_SPACING`] bytes, a search that studies the needle takes over.
#[inline(never)]
fn find_several(haystack: &[u8], needle: &[u8]) -> Option<usize> {
    const FREE_FALSE_STARTS: usize = 12;
    let starts = &haystack[..=haystack.len().checked_sub(needle.len())?];
    let (mut start, mut false_starts) = (0, 0usize);
    while false_starts.saturating_sub(FREE_FALSE_STARTS) * (needle.len() + RARE_SPACING) <= start {
        start += find_byte(&starts[start..], needle[0])?;
        let candidate = &haystack[start..][..needle.len()];
        if candidate.last() == needle.last() && candidate == needle {
            return Some(start);
        }
        (start, false_starts) = (start + 1, false_starts + 1);
    }
    find_with_preparation(&haystack[start..], needle).map(|offset| start + offset)
}

/// A false start costs about as much as the prepared search takes for this many bytes.
const RARE_SPACING: usize = 128;

#[inline(never)]
fn find_with_preparation(haystack: &[u8], needle: &[u8]) -> Option<usize> {
    memchr::memmem::find(haystack, needle)
}
