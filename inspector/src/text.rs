//! Text from a target, made safe for a terminal and for any of our formats.

use std::fmt::Display;
use std::io::{Write, stderr};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

/// One line that shows `bytes`, with an escape for all that is not printable.
pub fn printable(bytes: &[u8]) -> String {
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        for character in chunk.valid().chars() {
            match character {
                '\\' | '"' | '\'' => text.push(character),
                _ => text.extend(character.escape_debug()),
            }
        }
        text.extend(chunk.invalid().escape_ascii().map(char::from));
    }
    text
}

pub fn path(path: &Path) -> String {
    printable(path.as_os_str().as_bytes())
}

pub fn warn(message: impl Display) {
    // There is nowhere else to report a failure.
    let _ = writeln!(stderr(), "perigee: {}", printable(message.to_string().as_bytes()));
}

pub fn is_identifier(text: &str) -> bool {
    text.starts_with(|first: char| !first.is_ascii_digit())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_could_steer_a_terminal_is_escaped() {
        assert_eq!(printable("größe 'a' \"b\" <c>".as_bytes()), "größe 'a' \"b\" <c>");
        assert_eq!(printable(b"\x1b[2J\n\xff\0"), r"\u{1b}[2J\n\xff\0");
        assert_eq!(printable("\u{202e}\u{9b}\u{ffff}".as_bytes()), r"\u{202e}\u{9b}\u{ffff}");
    }
}
