//! Each shortcut against the C library or wider arithmetic, on seeded random operands.

use std::format;
use std::string::String;

use rstest::rstest;

use super::*;
use crate::dialect::{DIALECT, Lua55, before};
use crate::sys::math;
use crate::sys::printf::{self, Layout, Notation};

const ROUNDS: usize = 100_000;

/// SplitMix64.
pub(crate) struct Random(u64);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(seed)
    }

    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        mixed ^ mixed >> 31
    }

    pub fn below(&mut self, limit: usize) -> usize {
        self.bits() as usize % limit
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    /// An integer of any magnitude, which is often at the edge of a range.
    fn integer(&mut self) -> i64 {
        match self.below(4) {
            0 => (1i64 << self.below(64)).wrapping_add(self.pick(&[-1, 0, 1])),
            _ => self.bits() as i64 >> self.below(64),
        }
    }

    /// A float that is often integral, a short decimal, a tie, or next to a power of ten.
    fn float(&mut self) -> f64 {
        let power_of_ten = math::pow(10.0, self.below(24) as f64 - 6.0);
        match self.below(6) {
            0 => f64::from_bits(self.bits()),
            1 => self.integer() as f64,
            2 => self.integer() as f64 / power_of_ten,
            3 => math::ldexp(self.integer() as f64, -(self.below(80) as i32)),
            4 => f64::from_bits(power_of_ten.to_bits() + self.bits() % 200 - 100),
            _ => self.pick(&[0.0, -0.0, 0.5, -1.5, f64::INFINITY, f64::NAN, 9223372036854775808.0]),
        }
    }
}

#[track_caller]
fn assert_same(actual: f64, expected: f64, input: impl core::fmt::Debug) {
    let same = actual.to_bits() == expected.to_bits() || (actual.is_nan() && expected.is_nan());
    assert!(same, "{input:?} gives {actual:?}, not {expected:?}");
}

#[test]
fn integer_division_rounds_down() {
    let mut random = Random::new(1);
    for _ in 0..ROUNDS {
        let (left, right) = (random.integer(), random.integer());
        let (wide_left, wide_right) = (i128::from(left), i128::from(right));
        let quotient = (wide_left * wide_right.signum()).checked_div_euclid(wide_right.abs());
        let remainder = quotient.map(|quotient| (wide_left - quotient * wide_right) as i64);
        assert_eq!(floor_divide(left, right), quotient.map(|quotient| quotient as i64));
        assert_eq!(modulo(left, right), remainder);
    }
}

#[test]
fn float_arithmetic_agrees_with_c() {
    let mut random = Random::new(2);
    for _ in 0..ROUNDS {
        let (left, right) = (random.float(), random.float());
        assert_same(float_remainder(left, right), math::fmod(left, right), (left, right));
        assert_same(floor(left), left.floor(), left);
        assert_same(ceil(left), left.ceil(), left);
        let fitting = |float: f64| i64::try_from(float as i128).ok().filter(|_| !float.is_nan());
        assert_eq!(floor_to_integer(left), fitting(left.floor()));
        assert_eq!(ceil_to_integer(left), fitting(left.ceil()));
    }
}

#[test]
fn mixed_comparisons_are_exact() {
    use core::cmp::Ordering::{Equal, Greater, Less};
    let mut random = Random::new(3);
    for _ in 0..ROUNDS {
        let integer = random.integer();
        let float = if random.below(2) == 0 { integer as f64 } else { random.float() };
        let by_fraction = 0.0.partial_cmp(&if float.is_infinite() { float } else { float.fract() });
        let order = by_fraction.map(|tie| i128::from(integer).cmp(&(float as i128)).then(tie));
        let (left, right) = (Number::Integer(integer), Number::Float(float));
        assert_eq!(equal(left, right), order == Some(Equal));
        assert_eq!(less_than(left, right), order == Some(Less));
        assert_eq!(less_than(right, left), order == Some(Greater));
        assert_eq!(less_equal(left, right), matches!(order, Some(Less | Equal)));
        assert_eq!(less_equal(right, left), matches!(order, Some(Greater | Equal)));
    }
}

#[rstest]
fn formatting_agrees_with_snprintf(
    #[values(Notation::Fixed, Notation::General)] notation: Notation,
) {
    let mut random = Random::new(4);
    let (mut ours, mut theirs) = ([0; FLOAT_ROOM], [0; FLOAT_ROOM]);
    for _ in 0..ROUNDS {
        let (float, any) = (random.float(), random.below(22) as u8);
        let precision = random.pick(&[None, Some(14), Some(any), Some(any)]);
        let layout = Layout { precision, ..Layout::default() };
        let our_length = format_float(&mut ours, float, layout, notation, false);
        let their_length = printf::float(&mut theirs, float, layout, notation, false);
        assert_eq!(ours[..our_length], theirs[..their_length], "{float:?} at {precision:?}");
    }
}

#[rstest]
#[case::decimal("", b"0000123456789", 'e', 340)]
#[case::hexadecimal("0x", b"00000088fF1c", 'p', 1100)]
fn parsing_agrees_with_strtod(
    #[case] prefix: &str,
    #[case] alphabet: &[u8],
    #[case] mark: char,
    #[case] widest_exponent: usize,
) {
    let mut random = Random::new(5);
    for _ in 0..ROUNDS {
        let mut digits = |least: usize| -> String {
            let most = random.pick(&[2, 2, 8, 8, 8, 20, 20, 900]);
            (0..least + random.below(most)).map(|_| char::from(random.pick(alphabet))).collect()
        };
        let (whole, fraction) = (digits(0), digits(1));
        let reach = random.pick(&[25, widest_exponent]);
        let exponent = random.below(2 * reach) as i64 - reach as i64;
        let text = format!("{prefix}{whole}.{fraction}{mark}{exponent}");
        assert_same(parse(text.as_bytes()).unwrap().to_float(), printf::strtod(&text), &text);
    }
}

#[test]
fn a_float_is_shown_with_the_dialects_digits() {
    let mut random = Random::new(8);
    for float in (0..ROUNDS).map(|_| random.float()) {
        let with_digits = |digits| {
            let (mut text, layout) =
                ([0; FLOAT_ROOM], Layout { precision: Some(digits), ..Layout::default() });
            let length = printf::float(&mut text, float, layout, Notation::General, false);
            String::from_utf8_lossy(&text[..length]).into_owned()
        };
        let reads_back = printf::strtod(&with_digits(15)) == float;
        let expected = with_digits(if before(Lua55) {
            14
        } else if reads_back {
            15
        } else {
            17
        });
        assert_eq!(Text::without_float_mark(Number::Float(float)).as_bytes(), expected.as_bytes());
    }
}

#[test]
fn integers_survive_a_round_trip() {
    let mut random = Random::new(6);
    for _ in 0..ROUNDS {
        let integer = random.integer();
        let text = Text::of(Number::Integer(integer));
        assert_eq!(text.as_bytes(), format!("{integer}").as_bytes());
        let expected = if DIALECT.has_integers {
            Number::Integer(integer)
        } else {
            Number::Float(integer as f64)
        };
        assert_eq!(parse(text.as_bytes()), Some(expected));
    }
}

#[rstest]
fn malformed_numerals_are_refused(
    #[values("", " ", "-", ".", "e1", "1e", "1e+", "0x", "0x.p1", "1 2", "- 1", "1..2", "1f")]
    text: &str,
) {
    assert_eq!(parse(text.as_bytes()), None);
}
