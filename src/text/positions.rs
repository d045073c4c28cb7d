//! Positions in a string, as scripts give them.

/// A position in a string of `length` bytes, counted from 1, where negative ones count from the
/// end. Anything before the start is 0.
#[inline]
pub fn absolute_position(position: i64, length: usize) -> usize {
    match usize::try_from(position) {
        Ok(position) => position,
        Err(_) => (length + 1).saturating_sub(position.unsigned_abs() as usize),
    }
}

/// The bytes from position `first` to position `last`, clipped to the string.
#[inline]
pub fn between_positions(text: &[u8], first: i64, last: i64) -> &[u8] {
    let start = absolute_position(first, text.len()).saturating_sub(1);
    let end = absolute_position(last, text.len()).min(text.len());
    text.get(start..end).unwrap_or_default()
}
