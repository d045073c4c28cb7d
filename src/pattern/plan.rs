//! How a search moves through its subject.

use super::class::{Class, is_quantifier};
use super::lookahead::first_bytes;

/// The last three are for patterns that have no choices to make, where finding is matching.
pub enum Plan<'a> {
    /// Not needed yet: an anchored match never looks ahead.
    Undecided,
    /// Looking ahead would cost as much as a try, so it waits until a try has failed.
    TryFirst,
    /// Try the pattern wherever the byte `offset` further on is of this class.
    TryAt { class: Class<'a>, offset: usize },
    /// The whole pattern is this class, alone or with `+`.
    Only { class: Class<'a>, repeats: bool },
    /// The whole pattern is this class with `*`.
    Run(Class<'a>),
    /// The whole pattern is one class, and then another with `*`.
    HeadAndRun(Class<'a>, Class<'a>),
}

impl<'a> Plan<'a> {
    /// Precedes each search. A plan that serves a second one is likely to serve many, so its sets
    /// are decoded then.
    #[inline(always)]
    pub fn prepare(&mut self, pattern: &'a [u8]) {
        match self {
            Self::Undecided => self.decide(pattern),
            Self::TryFirst | Self::Only { .. } => {}
            Self::TryAt { class, .. } | Self::Run(class) => class.decode(),
            Self::HeadAndRun(head, tail) => [head, tail].into_iter().for_each(Class::decode),
        }
    }

    #[inline(always)]
    fn decide(&mut self, pattern: &'a [u8]) {
        *self = match pattern {
            [] | [b'(', b')'] => Self::TryFirst,
            _ if !starts_with_class(pattern) => {
                Self::TryAt { class: first_bytes(pattern, false), offset: 0 }
            }
            _ => match Class::parse(pattern) {
                Ok((mut class, rest @ ([] | [b'+']))) => {
                    class.decode();
                    Self::Only { class, repeats: !rest.is_empty() }
                }
                Ok((class, [b'*'])) => Self::Run(class),
                Ok((_, [b'*' | b'-' | b'?', ..])) | Err(_) => Self::TryFirst,
                Ok((head, rest)) => match (whole_run(rest), head) {
                    (Some(tail), _) => Self::HeadAndRun(head, tail),
                    (None, Class::Any | Class::SetText(_)) => Self::TryFirst,
                    (None, _) => Self::TryAt { class: head, offset: 0 },
                },
            },
        };
    }

    /// The plan that looks ahead, past any bytes at the start of `pattern` that may be anything.
    #[inline(never)]
    pub fn looking_ahead(pattern: &'a [u8]) -> Self {
        let mut rest = pattern;
        while let [b'.', next, ..] = rest
            && !is_quantifier(*next)
        {
            rest = &rest[1..];
        }
        let mut class = first_bytes(rest, false);
        class.decode();
        Self::TryAt { class, offset: pattern.len() - rest.len() }
    }
}

#[inline(always)]
fn starts_with_class(pattern: &[u8]) -> bool {
    !matches!(pattern, [b'(' | b')', ..] | [b'$'] | [b'%', b'b' | b'f' | b'0'..=b'9', ..])
}

/// The class of `rest`, which follows a class, if it is only that and `*`.
#[inline(always)]
fn whole_run(rest: &[u8]) -> Option<Class<'_>> {
    let may_be_run = rest.ends_with(b"*") && !rest.starts_with(b"+") && starts_with_class(rest);
    match may_be_run.then(|| Class::parse(rest)) {
        Some(Ok((class, [b'*']))) => Some(class),
        _ => None,
    }
}
