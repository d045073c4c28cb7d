//! The matcher against a model that takes no shortcut.

use core::ops::Range;
use core::sync::atomic::AtomicBool;
use std::vec::Vec;

use rstest::rstest;

use super::{Capture, Matcher, PatternError};
use crate::number::tests::Random;

/// How an item that matches one byte is written, and which bytes it accepts.
type Single = (&'static str, fn(u8) -> bool);

const SINGLES: [Single; 13] = [
    ("a", |byte| byte == b'a'),
    ("b", |byte| byte == b'b'),
    ("%-", |byte| byte == b'-'),
    (".", |_| true),
    ("%a", |byte| byte.is_ascii_alphabetic()),
    ("%D", |byte| !byte.is_ascii_digit()),
    ("%s", |byte| byte == b' '),
    ("[%a]", |byte| byte.is_ascii_alphabetic()),
    ("[^a]", |byte| byte != b'a'),
    ("[]b-]", |byte| b"]b-".contains(&byte)),
    ("[0-a]", |byte| (b'0'..=b'a').contains(&byte)),
    ("[^%db]", |byte| !byte.is_ascii_digit() && byte != b'b'),
    ("[%A%Z]", |_| true),
];

#[derive(Clone, Copy)]
enum Item {
    Repeat(Single, &'static str),
    Frontier(Single),
    Position,
    End,
}

impl Item {
    fn random(random: &mut Random) -> Self {
        let single = random.pick(&SINGLES);
        match random.below(10) {
            0 => Self::Position,
            1 if single.0.starts_with('[') => Self::Frontier(single),
            _ => Self::Repeat(single, random.pick(&["", "", "*", "+", "-", "?"])),
        }
    }

    fn spelling(self) -> [&'static str; 2] {
        match self {
            Self::Repeat((text, _), quantifier) => [text, quantifier],
            Self::Frontier((text, _)) => ["%f", text],
            Self::Position => ["(", ")"],
            Self::End => ["$", ""],
        }
    }

    /// Where the item can end, in the order of preference.
    fn ends(self, subject: &[u8], at: usize) -> Vec<usize> {
        let only_if = |holds: bool| holds.then_some(at).into_iter().collect();
        match self {
            Self::Position => only_if(true),
            Self::End => only_if(at == subject.len()),
            Self::Frontier((_, has)) => {
                let byte = |index: usize| subject.get(index).copied().unwrap_or(0);
                only_if(has(byte(at)) && !has(byte(at.wrapping_sub(1))))
            }
            Self::Repeat((_, has), quantifier) => {
                let most = at + subject[at..].iter().take_while(|&&byte| has(byte)).count();
                match quantifier {
                    "*" => (at..=most).rev().collect(),
                    "+" => (at + 1..=most).rev().collect(),
                    "-" => (at..=most).collect(),
                    "?" => (at..=most.min(at + 1)).rev().collect(),
                    _ => (at + 1..=most.min(at + 1)).collect(),
                }
            }
        }
    }
}

/// The end of the match at `at`, and its position captures.
fn model(items: &[Item], subject: &[u8], at: usize) -> Option<(usize, Vec<Capture<'static>>)> {
    let Some((item, rest)) = items.split_first() else { return Some((at, Vec::new())) };
    let (end, mut captures) =
        item.ends(subject, at).into_iter().find_map(|end| model(rest, subject, end))?;
    if let Item::Position = item {
        captures.insert(0, Capture::Position(at));
    }
    Some((end, captures))
}

type Found<'a> = Option<(Range<usize>, Vec<Capture<'a>>)>;

fn search<'a>(subject: &'a [u8], pattern: &'a [u8]) -> Result<Found<'a>, PatternError> {
    static NEVER: AtomicBool = AtomicBool::new(false);
    let mut matcher = Matcher::new(subject, pattern, &NEVER);
    let Some(range) = matcher.search(0)? else { return Ok(None) };
    let captures = (0..matcher.capture_count()).map(|index| matcher.capture(index));
    Ok(Some((range, captures.collect::<Result<_, _>>()?)))
}

#[test]
fn shortcuts_never_change_a_match() {
    let mut random = Random::new(1);
    for _ in 0..100_000 {
        let mut items: Vec<_> = (0..random.below(6)).map(|_| Item::random(&mut random)).collect();
        items.extend((random.below(4) == 0).then_some(Item::End));
        let pattern: std::string::String = items.iter().flat_map(|item| item.spelling()).collect();
        let subject: Vec<_> = (0..random.below(10)).map(|_| random.pick(b"aab1 -]\xE4")).collect();
        let expected = (0..=subject.len()).find_map(|start| {
            model(&items, &subject, start).map(|(end, captures)| (start..end, captures))
        });
        assert_eq!(search(&subject, pattern.as_bytes()), Ok(expected), "{pattern} on {subject:?}");
    }
}

#[rstest]
#[case("a%", Some(PatternError::EndsWithEscape))]
#[case("x%", None)]
#[case("a[b", Some(PatternError::UnclosedSet))]
#[case("x?[", Some(PatternError::UnclosedSet))]
#[case("%b(", Some(PatternError::MissingBalancedPair))]
#[case("%fa", Some(PatternError::MissingFrontierSet))]
#[case("(a%1)", Some(PatternError::CaptureIndex(1)))]
#[case(".*)x", Some(PatternError::UnopenedCapture))]
#[case(")x", Some(PatternError::UnopenedCapture))]
#[case("(a", Some(PatternError::UnfinishedCapture))]
fn a_fault_is_an_error_only_when_reached(
    #[case] pattern: &str,
    #[case] expected: Option<PatternError>,
) {
    assert_eq!(search(b"abc", pattern.as_bytes()).err(), expected);
}

#[rstest]
#[case("a*a*a*a*a*a*a*a*a*a*b")]
#[case("a-a-a-a-a-a-a-a-a-a-b")]
#[case("a?a?a?a?a?a?a?a?a?a?b")]
fn an_interrupt_stops_backtracking(#[case] pattern: &str) {
    let interrupt = AtomicBool::new(true);
    let mut matcher = Matcher::new(&[b'a'; 500], pattern.as_bytes(), &interrupt);
    assert_eq!(matcher.match_at(0), Err(PatternError::Interrupted));
}
