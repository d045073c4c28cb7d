//! The backtracking matcher.

use core::ops::Range;
use core::sync::atomic::{AtomicBool, Ordering};

use super::backtrack::{self, RetryCache};
use super::class::{Class, is_literal, is_quantifier};
use super::plan::Plan;
use super::{MAX_CAPTURES, PatternError};
use crate::dialect::library::LIBRARY;
use crate::sys::bytes::find_either_byte;
use crate::sys::locale::Classes;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Capture<'a> {
    Text(&'a [u8]),
    /// `()`, as an offset from the start of the subject.
    Position(usize),
}

/// A capture's bounds in the subject.
#[derive(Clone, Copy, Default)]
struct Span {
    start: usize,
    end: usize,
}

/// The `end` of a position capture.
const NO_TEXT: usize = usize::MAX;

/// The state of the captures along one path through the pattern. It fits in a register, so each
/// choice keeps a copy for backtracking to restore.
#[derive(Clone, Copy, Default)]
struct Progress {
    /// A bit for each capture that is not yet closed.
    open: u32,
    captures: u16,
    /// How many captures and repetitions the path has passed. Its limit bounds the number of
    /// choices, and it is counted so that the same patterns are too complex as on the reference.
    depth: u16,
}

impl Progress {
    #[inline]
    fn add_depth(&mut self) -> Result<(), PatternError> {
        self.depth += 1;
        if self.depth < LIBRARY.max_pattern_depth { Ok(()) } else { Err(PatternError::TooComplex) }
    }
}

type Choice = backtrack::Choice<Progress>;

/// How many choices a match has room for at first, and how many more each time that runs out.
const FIRST_CHOICES: usize = 4;
const MORE_CHOICES: usize = 49;

/// The choices that still have another length to try, which are the first `count` of `slots`.
struct ChoiceStack<'slots> {
    slots: &'slots mut [Choice],
    count: usize,
}

/// Why an attempt gave no match.
#[derive(Clone, Copy)]
enum Stop {
    Mismatch,
    Error(PatternError),
}

impl From<PatternError> for Stop {
    fn from(error: PatternError) -> Self {
        Self::Error(error)
    }
}

/// The outcome of an attempt: the offset in the subject at which its match ends.
type Attempt = Result<usize, Stop>;

/// One pattern against one subject, with the captures of the latest match.
pub struct Matcher<'a> {
    subject: &'a [u8],
    pattern: &'a [u8],
    interrupt: &'a AtomicBool,
    classes: Classes,
    plan: Plan<'a>,
    matched: Progress,
    /// Many matchers live for one match of a pattern with no captures, and never fill this in.
    spans: Option<[Span; MAX_CAPTURES]>,
}

impl<'a> Matcher<'a> {
    /// A `^` in `pattern` is a literal: see [`split_anchor`](super::split_anchor). Matching gives
    /// up soon after `interrupt` is set.
    #[inline(always)]
    pub fn new(subject: &'a [u8], pattern: &'a [u8], interrupt: &'a AtomicBool) -> Self {
        Self {
            subject,
            pattern: super::significant_part(pattern),
            interrupt,
            classes: Classes::current(),
            plan: Plan::Undecided,
            matched: Progress::default(),
            spans: None,
        }
    }

    pub fn subject(&self) -> &'a [u8] {
        self.subject
    }

    /// The match that begins exactly at `start`, which is at most the subject's length.
    #[inline]
    pub fn match_at(&mut self, start: usize) -> Result<Option<Range<usize>>, PatternError> {
        match self.match_tail(
            start,
            self.pattern,
            Progress::default(),
            &mut [Choice::default(); FIRST_CHOICES],
        ) {
            Ok(end) => Ok(Some(start..end)),
            Err(Stop::Mismatch) => Ok(None),
            Err(Stop::Error(error)) => Err(error),
        }
    }

    /// The first match that begins at `start` or later.
    #[inline(always)]
    pub fn search(&mut self, start: usize) -> Result<Option<Range<usize>>, PatternError> {
        let (Some(text), classes) = (self.subject.get(start..), self.classes) else {
            return Ok(None);
        };
        self.plan.prepare(self.pattern);
        let (head, tail) = match &self.plan {
            Plan::Run(class) => return Ok(Some(start..start + class.count_inside(text, classes))),
            Plan::Only { class, repeats } => (class, repeats.then_some(class)),
            Plan::HeadAndRun(head, tail) => (head, Some(tail)),
            _ => return self.search_by_tries(start),
        };
        let start = start + head.count_outside(text, classes);
        let Some(after) = self.subject.get(start + 1..) else { return Ok(None) };
        let more = tail.map_or(0, |tail| tail.count_inside(after, classes));
        Ok(Some(start..start + 1 + more))
    }

    #[inline(never)]
    fn search_by_tries(&mut self, mut start: usize) -> Result<Option<Range<usize>>, PatternError> {
        let mut slots = [Choice::default(); FIRST_CHOICES];
        while start <= self.subject.len() {
            if let Plan::TryAt { class, offset } = &self.plan {
                let Some(text) = self.subject.get(start + offset..) else { break };
                start += class.count_outside(text, self.classes);
            }
            match self.match_tail(start, self.pattern, Progress::default(), &mut slots) {
                Ok(end) => return Ok(Some(start..end)),
                Err(Stop::Error(error)) => return Err(error),
                Err(Stop::Mismatch) => self.check_interrupt()?,
            }
            if let Plan::TryFirst = self.plan {
                self.plan = Plan::looking_ahead(self.pattern);
            }
            start += 1;
        }
        Ok(None)
    }

    /// The number of captures in the latest match.
    #[inline]
    pub fn capture_count(&self) -> usize {
        self.matched.captures.into()
    }

    /// A capture of the latest match, counted from 0.
    #[inline]
    pub fn capture(&self, index: usize) -> Result<Capture<'a>, PatternError> {
        if index >= self.capture_count() {
            return Err(PatternError::AbsentCapture(index as u8 + 1));
        }
        match self.span(index) {
            _ if self.matched.open >> index & 1 != 0 => Err(PatternError::UnfinishedCapture),
            Span { start, end: NO_TEXT } => Ok(Capture::Position(start)),
            Span { start, end } => Ok(Capture::Text(&self.subject[start..end])),
        }
    }

    #[inline(always)]
    fn span(&self, index: usize) -> Span {
        self.spans.as_ref().map_or(Span::default(), |spans| spans[index])
    }

    #[inline(always)]
    fn spans_mut(&mut self) -> &mut [Span; MAX_CAPTURES] {
        self.spans.get_or_insert([Span::default(); _])
    }

    #[inline]
    fn check_interrupt(&self) -> Result<(), PatternError> {
        if self.interrupt.load(Ordering::Relaxed) { Err(PatternError::Interrupted) } else { Ok(()) }
    }

    /// Matches `pattern`, a tail of the whole one, at the position `at`.
    #[inline(always)]
    fn match_tail(
        &mut self,
        at: usize,
        pattern: &'a [u8],
        progress: Progress,
        slots: &mut [Choice],
    ) -> Attempt {
        let mut choices = ChoiceStack { slots, count: 0 };
        match self.follow_path(at, pattern, progress, &mut choices) {
            Err(Stop::Mismatch) if choices.count > 0 => self.backtrack(&mut choices),
            outcome => outcome,
        }
    }

    /// Goes on with a larger stack of choices in a new native frame, when the present one is full.
    #[inline(never)]
    fn match_with_more_slots(
        &mut self,
        at: usize,
        pattern: &'a [u8],
        progress: Progress,
    ) -> Attempt {
        self.match_tail(at, pattern, progress, &mut [Choice::default(); MORE_CHOICES])
    }

    /// Tries the other paths of the choices that have been made, from the latest.
    #[inline(never)]
    fn backtrack(&mut self, choices: &mut ChoiceStack) -> Attempt {
        let mut cache = RetryCache::EMPTY;
        while let Some(latest) = choices.slots[..choices.count].last_mut() {
            self.check_interrupt()?;
            if !latest.advance(self.subject, self.pattern, self.classes, &mut cache) {
                choices.count -= 1;
                continue;
            }
            let choice = *latest;
            // An exhausted choice is dropped now. Each one that stays has added to the depth, so
            // the limit on the depth also limits their number.
            choices.count -= usize::from(choice.is_exhausted(self.pattern));
            let rest = &self.pattern[self.pattern.len() - choice.rest..];
            match self.follow_path(choice.at, rest, choice.progress, choices) {
                Err(Stop::Mismatch) => {}
                outcome => return outcome,
            }
        }
        Err(Stop::Mismatch)
    }

    /// Follows one path to its end, and pushes the choices that it makes on the way.
    #[inline(never)]
    fn follow_path(
        &mut self,
        mut at: usize,
        mut pattern: &'a [u8],
        mut progress: Progress,
        choices: &mut ChoiceStack,
    ) -> Attempt {
        let (subject, classes) = (self.subject, self.classes);
        loop {
            pattern = match pattern {
                [] => {
                    self.matched = progress;
                    return Ok(at);
                }
                [b'(', b')', rest @ ..] => {
                    self.begin_capture(at, &mut progress)?;
                    rest
                }
                [b'(', rest @ ..] => {
                    self.begin_capture(at, &mut progress)?;
                    progress.open |= 1 << (progress.captures - 1);
                    rest
                }
                [b')', rest @ ..] => {
                    let latest = progress.open.checked_ilog2();
                    let latest = latest.ok_or(PatternError::UnopenedCapture)?;
                    progress.open ^= 1 << latest;
                    progress.add_depth()?;
                    self.spans_mut()[latest as usize].end = at;
                    rest
                }
                [b'$'] if at == subject.len() => &[],
                [b'$'] => return Err(Stop::Mismatch),
                [b'%', b'b', rest @ ..] => {
                    let (&pair, rest) =
                        rest.split_first_chunk().ok_or(PatternError::MissingBalancedPair)?;
                    at = self.balanced(at, pair)?;
                    rest
                }
                [b'%', b'f', rest @ ..] => self.frontier(at, rest)?,
                [b'%', digit @ b'0'..=b'9', rest @ ..] => {
                    at = self.back_reference(at, digit - b'0', progress)?;
                    rest
                }
                [byte, next, ..] if is_literal(*byte) && !is_quantifier(*next) => {
                    if subject.get(at) != Some(byte) {
                        return Err(Stop::Mismatch);
                    }
                    at += 1;
                    &pattern[1..]
                }
                _ => {
                    let (class, rest) = Class::parse(pattern)?;
                    let matches =
                        subject.get(at).is_some_and(|&byte| class.contains(byte, classes));
                    match rest {
                        [b'*' | b'-' | b'?', rest @ ..] if !matches => rest,
                        _ if !matches => return Err(Stop::Mismatch),
                        [quantifier @ (b'*' | b'+' | b'-' | b'?'), rest @ ..] => {
                            let Some(slot) = choices.slots.get_mut(choices.count) else {
                                return self.match_with_more_slots(at, pattern, progress);
                            };
                            let before = progress;
                            progress.add_depth()?;
                            let (bound, saved) = match quantifier {
                                b'-' => (pattern.len(), progress),
                                // Without its byte, an optional item adds no depth.
                                b'?' => {
                                    at += 1;
                                    (at - 1, before)
                                }
                                _ => {
                                    let least = at + usize::from(*quantifier == b'+');
                                    at += 1 + class.count_inside(&subject[at + 1..], classes);
                                    // No choice is needed if there is no shorter length, or if the
                                    // pattern ends here, where a shorter one could do no better.
                                    if at == least
                                        || matches!(rest, [] | [b')'] | [b'$'] | [b')', b'$'])
                                    {
                                        pattern = rest;
                                        continue;
                                    }
                                    (least, progress)
                                }
                            };
                            *slot = Choice { at, bound, rest: rest.len(), progress: saved };
                            choices.count += 1;
                            rest
                        }
                        _ => {
                            at += 1;
                            rest
                        }
                    }
                }
            };
        }
    }

    #[inline]
    fn begin_capture(&mut self, at: usize, progress: &mut Progress) -> Result<(), PatternError> {
        let span = self.spans_mut().get_mut(usize::from(progress.captures));
        *span.ok_or(PatternError::TooManyCaptures)? = Span { start: at, end: NO_TEXT };
        progress.captures += 1;
        progress.add_depth()
    }

    /// `%b`
    #[inline(never)]
    fn balanced(&self, at: usize, [open, close]: [u8; 2]) -> Attempt {
        let mut rest = self.subject[at..].strip_prefix(&[open]).ok_or(Stop::Mismatch)?;
        let mut depth = 1usize;
        while depth > 0 {
            let index = find_either_byte(rest, open, close).ok_or(Stop::Mismatch)?;
            depth = if rest[index] == close { depth - 1 } else { depth + 1 };
            rest = &rest[index + 1..];
        }
        Ok(self.subject.len() - rest.len())
    }

    /// `%f`, whose set begins `pattern`. Gives the pattern after the set.
    #[inline(never)]
    fn frontier<'p>(&self, at: usize, pattern: &'p [u8]) -> Result<&'p [u8], Stop> {
        if !pattern.starts_with(b"[") {
            return Err(PatternError::MissingFrontierSet.into());
        }
        let (set, rest) = Class::parse(pattern)?;
        // Beyond either end of the subject stands a zero byte.
        let has =
            |index| set.contains(self.subject.get(index).map_or(0, |&byte| byte), self.classes);
        if has(at) && !has(at.wrapping_sub(1)) { Ok(rest) } else { Err(Stop::Mismatch) }
    }

    /// `%1` to `%9`
    #[inline(never)]
    fn back_reference(&self, at: usize, number: u8, progress: Progress) -> Attempt {
        let index = u16::from(number).wrapping_sub(1);
        if index >= progress.captures || progress.open >> index & 1 != 0 {
            return Err(PatternError::CaptureIndex(number).into());
        }
        let Span { start, end } = self.span(index.into());
        match self.subject.get(start..end) {
            Some(text) if self.subject[at..].starts_with(text) => Ok(at + text.len()),
            _ => Err(Stop::Mismatch),
        }
    }
}
