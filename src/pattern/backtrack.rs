//! The choices that a match has made, and what it tries when it comes back to one.
//!
//! A choice is a small record rather than a frame of recursion, so that the deepest pattern needs
//! little native stack.

use super::class::Class;
use super::lookahead::first_bytes;
use crate::sys::locale::Classes;

/// A repetition that could have taken another length. A place in the pattern is recorded as the
/// number of bytes from there to the pattern's end.
#[derive(Clone, Copy, Default)]
pub struct Choice<Progress> {
    /// Where in the subject the rest of the pattern was last tried.
    pub at: usize,
    /// For `-`, the place of the repeated class. For the others, the least value of `at`.
    pub bound: usize,
    /// The place just after the quantifier.
    pub rest: usize,
    pub progress: Progress,
}

/// The decoded classes of the choice that was retried last. The next retry is usually of the same
/// choice, which then need not be decoded again.
pub struct RetryCache<'a> {
    /// That choice's `rest`.
    rest: usize,
    /// The bytes at which the rest of the pattern can begin.
    next: Class<'a>,
    /// For `-`, the class that is repeated.
    repeated: Class<'a>,
}

impl RetryCache<'_> {
    pub const EMPTY: Self = Self { rest: usize::MAX, next: Class::Any, repeated: Class::Any };
}

impl<Progress> Choice<Progress> {
    /// Whether this choice has no other length left to try.
    #[inline]
    pub fn is_exhausted(&self, pattern: &[u8]) -> bool {
        self.at == self.bound && pattern[pattern.len() - self.rest - 1] != b'-'
    }

    /// Moves `at` to the next place where the rest of the pattern could match, and says whether
    /// there is one. The choice must not be exhausted.
    #[inline(never)]
    pub fn advance<'a>(
        &mut self,
        subject: &[u8],
        pattern: &'a [u8],
        classes: Classes,
        cache: &mut RetryCache<'a>,
    ) -> bool {
        let (before, rest) = pattern.split_at(pattern.len() - self.rest);
        let is_lazy = before.ends_with(b"-");
        if before.ends_with(b"?") {
            self.at = self.bound;
            return true;
        }
        if cache.rest != self.rest {
            (cache.rest, cache.next) = (self.rest, first_bytes(rest, true));
            cache.next.decode();
            if is_lazy && let Ok((class, _)) = Class::parse(&pattern[pattern.len() - self.bound..])
            {
                cache.repeated = class;
                cache.repeated.decode();
            }
        }
        let at = if is_lazy {
            lazy_extension(&subject[self.at..], cache, classes).map(|taken| self.at + taken)
        } else {
            let given_back = &subject[self.bound..self.at];
            cache.next.last_inside(given_back, classes).map(|offset| self.bound + offset)
        };
        at.map(|at| self.at = at).is_some()
    }
}

/// How many bytes of `text`, at least one, a lazy repetition takes before the rest could match.
fn lazy_extension(
    text: &[u8],
    RetryCache { next, repeated, .. }: &RetryCache,
    classes: Classes,
) -> Option<usize> {
    let (&taken, after) = text.split_first()?;
    let skipped = match repeated {
        Class::Any => next.count_outside(after, classes),
        _ if !repeated.contains(taken, classes) => return None,
        _ => {
            let is_passed =
                |byte: &&u8| repeated.contains(**byte, classes) && !next.contains(**byte, classes);
            after.iter().take_while(is_passed).count()
        }
    };
    Some(1 + skipped)
}
