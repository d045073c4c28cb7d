//! Lua's patterns, matched over bytes.
//!
//! A pattern is read as it is matched, never compiled: most subjects are short, and a fault in a
//! pattern is an error only when matching reaches it. Three things make that quick.
//!
//! - An item is decoded once for its whole run, which is then a tight loop (`class`). A set is
//!   decoded only when it has enough bytes to test (`set`).
//! - Positions whose byte cannot begin the rest of the pattern are never tried (`lookahead`), and the
//!   simplest patterns need no tries at all (`plan`).
//! - There is no alternation, so a capture's number depends only on its place in the pattern.
//!   Captures need no undoing, and the matcher keeps a small record only where it has a choice.

#![forbid(unsafe_code)]

mod backtrack;
mod class;
mod lookahead;
mod matcher;
mod plan;
mod set;
#[cfg(test)]
mod tests;

pub use matcher::{Capture, Matcher};

use crate::dialect::{Lua52, Lua53, before, since};
use crate::sys::bytes::find_byte;
use crate::text::Message;

pub const MAX_CAPTURES: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PatternError {
    EndsWithEscape,
    UnclosedSet,
    MissingBalancedPair,
    MissingFrontierSet,
    /// `%n` names no finished capture.
    CaptureIndex(u8),
    /// The same in a replacement.
    AbsentCapture(u8),
    UnopenedCapture,
    UnfinishedCapture,
    TooManyCaptures,
    TooComplex,
    Interrupted,
}

impl Message for PatternError {
    fn write(&self, out: &mut dyn FnMut(&[u8])) {
        // 5.1 does not say which capture or argument is at fault.
        let is_detailed = since(Lua52);
        let numbered = |number| ("invalid capture index %", u32::from(number));
        let text = match *self {
            Self::EndsWithEscape => "malformed pattern (ends with '%')",
            Self::UnclosedSet => "malformed pattern (missing ']')",
            Self::MissingBalancedPair if is_detailed => {
                "malformed pattern (missing arguments to '%b')"
            }
            Self::MissingBalancedPair => "unbalanced pattern",
            Self::MissingFrontierSet => "missing '[' after '%f' in pattern",
            Self::CaptureIndex(number) if is_detailed => return numbered(number).write(out),
            Self::AbsentCapture(number) if since(Lua53) => return numbered(number).write(out),
            Self::CaptureIndex(_) | Self::AbsentCapture(_) => "invalid capture index",
            Self::UnopenedCapture => "invalid pattern capture",
            Self::UnfinishedCapture => "unfinished capture",
            Self::TooManyCaptures => "too many captures",
            Self::TooComplex => "pattern too complex",
            Self::Interrupted => "interrupted",
        };
        text.write(out);
    }
}

/// The bytes that are read as a pattern. In 5.1 a zero byte ends it.
#[inline]
fn significant_part(pattern: &[u8]) -> &[u8] {
    if before(Lua52) { crate::text::until_zero(pattern) } else { pattern }
}

/// Whether `find` takes `pattern` as plain text.
#[inline]
pub fn is_plain(pattern: &[u8]) -> bool {
    const SPECIAL: &[u8] = b"%.-*+?^$([";
    /// From this length on, a vectorised search for each special byte is the quicker way.
    const LONG: usize = 64;
    let pattern = significant_part(pattern);
    if pattern.len() < LONG {
        !pattern.iter().any(|byte| SPECIAL.iter().any(|special| special == byte))
    } else {
        SPECIAL.iter().all(|&special| find_byte(pattern, special).is_none())
    }
}

/// Whether `pattern` is anchored to its starting position, and the pattern without the anchor.
#[inline]
pub fn split_anchor(pattern: &[u8]) -> (bool, &[u8]) {
    match pattern {
        [b'^', rest @ ..] => (true, rest),
        _ => (false, pattern),
    }
}
