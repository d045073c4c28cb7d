//! Numerals, quoted strings and long brackets.

use super::errors::Quoted;
use super::lexer::{Delimiter, Lexer, is_in_word, is_line_break};
use super::token::Token;
use super::{Result, SYNTAX, Stop};
use crate::dialect::{DIALECT, Lua52, Lua53, Lua54, before, since};
use crate::number::{self, Number, is_space};
use crate::text::{Character, Message};

impl Lexer<'_, '_> {
    /// Reads a numeral that starts after so many `blanks`. Most are a few digits and nothing else.
    #[inline(never)]
    pub fn numeral(&mut self, blanks: usize) -> Result<()> {
        self.input.skip(blanks);
        self.input.set_mark();
        self.token = Token::Number;
        let mut value = 0;
        for (length, &byte) in self.input.unread().iter().enumerate().take(15) {
            if byte.is_ascii_digit() {
                value = value * 10 + i64::from(byte - b'0');
            } else if matches!(byte, b'.' | 0) || is_in_word(byte) {
                break;
            } else {
                self.input.skip(length);
                self.number = if DIALECT.has_integers {
                    Number::Integer(value)
                } else {
                    Number::Float(value as f64)
                };
                return Ok(());
            }
        }
        self.any_numeral().map(drop)
    }

    /// Reads the rest of the numeral that starts at the mark.
    #[inline(never)]
    pub fn any_numeral(&mut self) -> Result<Token> {
        let is_sign = |byte| matches!(byte, b'+' | b'-');
        self.skip_while(|byte| byte.is_ascii_digit() || byte == b'.')?;
        if before(Lua52) {
            // Lua 5.1 takes an exponent's sign and then any word. A zero byte passes for the
            // exponent's letter or its sign, and ends the number.
            if self.take_if(|byte| matches!(byte, b'e' | b'E' | 0))?.is_some() {
                self.take_if(|byte| is_sign(byte) || byte == 0)?;
            }
            self.skip_while(is_in_word)?;
        } else {
            let is_hexadecimal = matches!(self.input.marked(), b"0" | b".0")
                && self.take_if(|byte| byte | 0x20 == b'x')?.is_some();
            let is_exponent = |byte: u8| byte | 0x20 == if is_hexadecimal { b'p' } else { b'e' };
            let continues =
                |byte: u8| byte.is_ascii_hexdigit() || byte == b'.' || is_exponent(byte);
            while let Some(byte) = self.take_if(continues)? {
                if is_exponent(byte) {
                    self.take_if(is_sign)?;
                }
            }
            // Lua 5.4 takes a letter that touches the numeral, which makes that malformed.
            if since(Lua54) {
                self.take_if(is_in_word)?;
            }
        }
        match number::parse_numeral(crate::text::until_zero(self.input.marked())) {
            Some(number) => self.number = number,
            None => return Err(self.error_near_marked("malformed number")),
        }
        Ok(Token::Number)
    }

    /// Reads the rest of a string that `quote` opened.
    #[inline(never)]
    pub fn quoted_string(&mut self, quote: u8) -> Result<Token> {
        self.delimiter = Delimiter::Quote(quote);
        self.text.clear();
        loop {
            self.input.set_mark();
            self.skip_while(|byte| byte != quote && byte != b'\\' && !is_line_break(byte))?;
            let stop = self.input.unread().first().copied();
            let is_verbatim = stop == Some(quote) && self.text.is_empty();
            if is_verbatim {
                let id = self.strings.intern(self.input.marked())?;
                self.string = self.track(id)?;
                self.input.skip(1);
                return Ok(Token::String);
            }
            self.text.extend_from_slice(self.input.marked())?;
            self.input.set_mark();
            match stop {
                Some(b'\\') => self.escape()?,
                Some(byte) if byte == quote => {
                    self.input.skip(1);
                    return self.finish_string();
                }
                Some(_) => return Err(self.error_in_string("unfinished string")),
                None => return Err(self.error_near(&"unfinished string", &Token::Eof)),
            }
        }
    }

    fn finish_string(&mut self) -> Result<Token> {
        let id = self.strings.intern(&self.text)?;
        self.string = self.track(id)?;
        Ok(Token::String)
    }

    /// Reads an escape sequence, whose backslash is at the mark, into the text.
    fn escape(&mut self) -> Result<()> {
        self.input.skip(1);
        let Some(letter) = self.take_if(|_| true)? else { return Ok(()) };
        let byte = match (letter, SYNTAX.greatest_code_point) {
            (b'a', _) => 0x07,
            (b'b', _) => 0x08,
            (b'f', _) => 0x0c,
            (b'n', _) => b'\n',
            (b'r', _) => b'\r',
            (b't', _) => b'\t',
            (b'v', _) => 0x0b,
            (b'\n' | b'\r', _) => self.finish_line_break(letter).map(|()| b'\n')?,
            (b'0'..=b'9', _) => self.decimal_escape(letter)?,
            (b'\\' | b'"' | b'\'', _) => letter,
            // In Lua 5.1 any other escape stands for its character.
            _ if before(Lua52) => letter,
            (b'x', _) => self.hexadecimal_digit()? << 4 | self.hexadecimal_digit()?,
            (b'u', Some(greatest)) => return self.unicode_escape(greatest),
            (b'z', _) => return self.skip_spaces(),
            _ => return Err(self.error_in_string("invalid escape sequence")),
        };
        Ok(self.text.push(byte)?)
    }

    fn decimal_escape(&mut self, first: u8) -> Result<u8> {
        let mut value = u32::from(first - b'0');
        for _ in 0..2 {
            let Some(digit) = self.take_if(|byte| byte.is_ascii_digit())? else { break };
            value = value * 10 + u32::from(digit - b'0');
        }
        u8::try_from(value).map_err(|_| {
            if before(Lua52) {
                self.input.set_mark();
                self.error_in_string("escape sequence too large")
            } else if before(Lua53) {
                self.error_in_string("decimal escape too large")
            } else {
                self.bad_escape("decimal escape too large")
            }
        })
    }

    fn hexadecimal_digit(&mut self) -> Result<u8> {
        match self.take_hexadecimal_digit()? {
            Some(digit) => Ok(digit as u8),
            None => Err(self.bad_escape("hexadecimal digit expected")),
        }
    }

    fn take_hexadecimal_digit(&mut self) -> Result<Option<u32>> {
        let byte = self.take_if(|byte| byte.is_ascii_hexdigit())?;
        Ok(byte.and_then(|byte| char::from(byte).to_digit(16)))
    }

    fn unicode_escape(&mut self, greatest: u32) -> Result<()> {
        if !self.take(b'{')? {
            return Err(self.bad_escape("missing '{'"));
        }
        let mut code = u32::from(self.hexadecimal_digit()?);
        while let Some(digit) = self.take_hexadecimal_digit()? {
            if code > greatest >> 4 {
                return Err(self.error_in_string("UTF-8 value too large"));
            }
            code = code << 4 | digit;
        }
        if !self.take(b'}')? {
            return Err(self.bad_escape("missing '}'"));
        }
        let mut outcome = Ok(());
        Character(code).write(&mut |bytes| outcome = self.text.extend_from_slice(bytes));
        Ok(outcome?)
    }

    fn skip_spaces(&mut self) -> Result<()> {
        while let Some(byte) = self.take_if(is_space)? {
            if is_line_break(byte) {
                self.finish_line_break(byte)?;
            }
            self.input.set_mark();
        }
        Ok(())
    }

    /// An error that shows the escape sequence with the byte that is at fault.
    #[cold]
    fn bad_escape(&mut self, problem: &str) -> Stop {
        self.take_if(|_| true).map_or(Stop, |_| self.error_in_string(problem))
    }

    /// Reads what follows a `[`.
    #[inline(never)]
    pub fn bracket(&mut self) -> Result<Token> {
        let level = self.equals_signs()?;
        if self.take(b'[')? {
            self.delimiter = Delimiter::Brackets { level };
            self.long_text(level, true)?;
            self.finish_string()
        } else if level == 0 {
            Ok(Token::OpenBracket)
        } else {
            Err(self.error_near_marked("invalid long string delimiter"))
        }
    }

    pub fn equals_signs(&mut self) -> Result<usize> {
        let before = self.input.marked().len();
        self.skip_while(|byte| byte == b'=')?;
        Ok(self.input.marked().len() - before)
    }

    /// Reads up to the closing bracket of a long string, into the text, or of a long comment.
    pub fn long_text(&mut self, level: usize, is_string: bool) -> Result<()> {
        let first_line = self.line;
        self.text.clear();
        if let Some(byte) = self.take_if(is_line_break)? {
            self.finish_line_break(byte)?;
        }
        // Lua 5.1 refuses `[[` inside `[[ ]]`.
        let refuses_nesting = before(Lua52) && level == 0;
        let is_plain =
            |byte| byte != b']' && !is_line_break(byte) && !(refuses_nesting && byte == b'[');
        loop {
            self.input.set_mark();
            self.skip_while(is_plain)?;
            let plain = self.input.marked().len();
            let Some(stop) = self.take_if(|_| true)? else {
                return Err(self.unfinished_long_text(first_line, is_string));
            };
            let (ends, kept) = if is_line_break(stop) {
                self.finish_line_break(stop)?;
                (false, plain)
            } else if self.equals_signs()? == level && self.take(stop)? {
                (true, plain)
            } else {
                (false, self.input.marked().len())
            };
            if ends && stop == b'[' {
                return Err(self.error_near(&"nesting of [[...]] is deprecated", &Quoted("[")));
            }
            if is_string {
                self.text.extend_from_slice(&self.input.marked()[..kept])?;
                if is_line_break(stop) {
                    self.text.push(b'\n')?;
                }
            }
            if ends {
                return Ok(());
            }
        }
    }

    #[cold]
    fn unfinished_long_text(&mut self, first_line: u32, is_string: bool) -> Stop {
        let what = if is_string { "string" } else { "comment" };
        let start = since(Lua53).then_some((" (starting at line ", first_line, ")"));
        self.error_near(&("unfinished long ", what, start), &Token::Eof)
    }
}
