//! Which bytes can begin a match, so that other positions are skipped without a try.
//!
//! The end of the subject has no byte, and is always tried.

use super::class::Class;
use super::set::Set;

/// The most items that are looked at, which bounds the cost. It is also fewer than the captures
/// that a pattern may have, so no skipped try could have had too many.
const MOST_ITEMS: usize = 8;

/// A class with every byte at which `pattern` could match or raise an error.
///
/// A `)` with no open capture is an error, which must not be skipped. `has_been_tried` says that
/// the pattern has already failed once without that error, so the search may look past a `)`.
#[inline]
pub fn first_bytes(mut pattern: &[u8], has_been_tried: bool) -> Class<'_> {
    let mut optional: Option<Set> = None;
    // A frontier takes no byte, and what follows it is usually the better guide.
    let mut fallback = Class::Any;
    for _ in 0..MOST_ITEMS {
        let (mut class, is_required, rest) = match pattern {
            [b'(', b')', rest @ ..] | [b'(', rest @ ..] => {
                pattern = rest;
                continue;
            }
            [b')', rest @ ..] if has_been_tried => {
                pattern = rest;
                continue;
            }
            [b'$'] => return Class::Set(optional.unwrap_or_default()),
            [b'%', b'b', open, _, rest @ ..] => (Class::Byte(*open), true, rest),
            [b'%', b'f', b'[', ..] => {
                let Ok((set, rest)) = Class::parse(&pattern[2..]) else { break };
                if optional.is_none() {
                    fallback = set;
                }
                pattern = rest;
                continue;
            }
            [] | [b')', ..] | [b'%', b'b' | b'f' | b'0'..=b'9', ..] => break,
            _ => match Class::parse(pattern) {
                Ok((class, [b'*' | b'-' | b'?', rest @ ..])) => (class, false, rest),
                Ok((class, rest)) => (class, true, rest),
                Err(_) => break,
            },
        };
        if let Class::Any = class {
            break;
        }
        if is_required && optional.is_none() {
            return class;
        }
        let union = optional.get_or_insert_default();
        class.decode();
        union.add(&class);
        if is_required {
            return Class::Set(*union);
        }
        pattern = rest;
    }
    fallback
}
