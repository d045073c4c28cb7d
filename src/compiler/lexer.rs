//! From bytes to tokens.
//!
//! The lexer reads one byte past each token and no further, since a reader may be interactive or
//! have effects of its own. The input's mark is at the start of any token whose
//! source text a message may show.

use super::token::Token;
use super::{Result, SYNTAX, Stop, Uses};
use crate::bytecode::{Failure, Input, StringId, StringPool};
use crate::dialect::{DIALECT, Lua52, before};
use crate::memory::{Memory, Vector};
use crate::number::Number;
use crate::sys::locale::{Classes, class};

pub struct Lexer<'m, 's> {
    pub input: Input<'m, 's>,
    pub chunk_name: &'s [u8],
    pub token: Token,
    /// The value of the token, if it is a name or a string.
    pub string: StringId,
    /// The value of the last numeral.
    pub number: Number,
    /// The token after a name, if the parser has asked for it.
    ahead: Option<(Token, StringId)>,
    /// The line on which reading stands.
    pub line: u32,
    /// The line on which the last token that the parser took ends.
    pub last_line: u32,
    /// How the last string was opened.
    pub delimiter: Delimiter,
    /// The value so far of a string that is not a plain copy of its source.
    pub text: Vector<'m, u8>,
    pub strings: StringPool<'m>,
    /// One for each of `strings`.
    pub uses: Vector<'m, Uses>,
    /// Why compilation stopped. Only running out of memory leaves it as it starts.
    pub failure: Failure<'m>,
}

#[derive(Clone, Copy)]
pub enum Delimiter {
    Quote(u8),
    Brackets { level: usize },
}

/// The token that each byte starts if nothing joins it, or [`Token::Stray`] if only
/// [`Lexer::scan`] can tell.
static STARTS: [Token; 256] = {
    let mut table = [Token::Stray; 256];
    let mut byte = 0u8;
    while byte < 128 {
        table[byte as usize] = match byte {
            b'a'..=b'z' | b'A'..=b'Z' | b'_' => Token::Name,
            b'0'..=b'9' => Token::Number,
            b'=' => Token::Assign,
            b'+' => Token::Plus,
            b'*' => Token::Star,
            b'%' => Token::Percent,
            b'^' => Token::Caret,
            b'#' => Token::Hash,
            b'(' => Token::OpenParen,
            b')' => Token::CloseParen,
            b'{' => Token::OpenBrace,
            b'}' => Token::CloseBrace,
            b'[' => Token::OpenBracket,
            b']' => Token::CloseBracket,
            b';' => Token::Semicolon,
            b',' => Token::Comma,
            b'.' => Token::Dot,
            _ => Token::Stray,
        };
        byte += 1;
    }
    table
};

/// Whether each byte may continue a name.
static IN_WORD: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0u8;
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_';
        byte += 1;
    }
    table
};

#[inline]
pub fn is_in_word(byte: u8) -> bool {
    IN_WORD[usize::from(byte)] || is_letter_of_locale(byte)
}

/// In Lua 5.1 a name may hold whatever the current locale calls a letter.
#[inline]
fn is_letter_of_locale(byte: u8) -> bool {
    before(Lua52) && !byte.is_ascii() && Classes::current().among(class::LETTER, byte) != 0
}

#[inline]
pub fn is_line_break(byte: u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

impl<'m, 's> Lexer<'m, 's> {
    pub fn new(memory: &'m Memory, input: Input<'m, 's>, chunk_name: &'s [u8]) -> Self {
        Self {
            input,
            chunk_name,
            token: Token::Eof,
            string: StringId(0),
            number: Number::Integer(0),
            ahead: None,
            line: 1,
            last_line: 1,
            delimiter: Delimiter::Quote(b'"'),
            text: Vector::new(memory),
            strings: StringPool::new(memory),
            uses: Vector::new(memory),
            failure: Failure::OutOfMemory,
        }
    }

    /// Moves to the next token. Punctuation is dealt with here, where it needs no stack frame.
    #[inline(never)]
    pub fn advance(&mut self) -> Result<()> {
        self.last_line = self.line;
        if let Some(ahead) = self.ahead {
            ((self.token, self.string), self.ahead) = (ahead, None);
            return Ok(());
        }
        let (blanks, first, second) = match *self.input.unread() {
            [b' ', first, second, ..] => (1, first, second),
            [first, second, ..] => (0, first, second),
            _ => return self.scan(),
        };
        match STARTS[usize::from(first)] {
            Token::Name => self.word(blanks),
            Token::Number => self.numeral(blanks),
            Token::Stray => self.scan(),
            Token::Assign | Token::OpenBracket if second == b'=' || second == first => self.scan(),
            Token::Dot if !second.is_ascii_alphabetic() => self.scan(),
            token => {
                self.input.skip(blanks + 1);
                self.token = token;
                Ok(())
            }
        }
    }

    /// The token after the current one, which is a name.
    pub fn look_ahead(&mut self) -> Result<Token> {
        let (name, last_line) = (self.string, self.last_line);
        self.advance()?;
        let ahead = self.token;
        self.ahead = Some((ahead, self.string));
        (self.token, self.string, self.last_line) = (Token::Name, name, last_line);
        Ok(ahead)
    }

    /// The id of a name that the compiler makes up.
    pub fn intern(&mut self, name: &str) -> Result<StringId> {
        let id = self.strings.intern(name.as_bytes())?;
        self.track(id)
    }

    /// Makes sure that a string that was just interned has its [`Uses`].
    #[inline]
    pub fn track(&mut self, id: StringId) -> Result<StringId> {
        if id.0 as usize == self.uses.len() {
            self.uses.push(Uses::default())?;
        }
        Ok(id)
    }

    #[inline]
    pub fn uses(&mut self, id: StringId) -> &mut Uses {
        &mut self.uses[id.0 as usize]
    }

    /// Reads any token, after any space and comments.
    #[inline(never)]
    fn scan(&mut self) -> Result<()> {
        loop {
            let unread = self.input.unread();
            let blanks = unread.iter().take_while(|&&byte| matches!(byte, b' ' | b'\t')).count();
            let byte = unread.get(blanks).copied();
            self.input.skip(blanks);
            self.input.set_mark();
            let Some(byte) = byte else {
                if self.refill()? {
                    continue;
                }
                self.token = Token::Eof;
                return Ok(());
            };
            let start = STARTS[usize::from(byte)];
            match start {
                Token::Name => return self.word(0),
                Token::Stray if is_letter_of_locale(byte) => return self.word(0),
                Token::Number => return self.numeral(0),
                _ => self.input.skip(1),
            }
            let has_bit_operators = DIALECT.has_integers;
            self.token = match byte {
                b'\n' | b'\r' => {
                    self.finish_line_break(byte)?;
                    continue;
                }
                b'\x0b' | b'\x0c' => continue,
                b'-' if self.take(b'-')? => {
                    self.comment()?;
                    continue;
                }
                b'"' | b'\'' => self.quoted_string(byte)?,
                b'[' => self.bracket()?,
                b'.' => self.dots()?,
                b'=' if self.take(b'=')? => Token::Equal,
                b'~' if self.take(b'=')? => Token::NotEqual,
                b'<' if self.take(b'=')? => Token::LessEqual,
                b'>' if self.take(b'=')? => Token::GreaterEqual,
                b'<' if has_bit_operators && self.take(b'<')? => Token::ShiftLeft,
                b'>' if has_bit_operators && self.take(b'>')? => Token::ShiftRight,
                b'/' if has_bit_operators && self.take(b'/')? => Token::DoubleSlash,
                b':' if SYNTAX.has_goto && self.take(b':')? => Token::DoubleColon,
                b'&' if has_bit_operators => Token::Ampersand,
                b'|' if has_bit_operators => Token::Bar,
                b'~' if has_bit_operators => Token::Tilde,
                b'<' => Token::Less,
                b'>' => Token::Greater,
                b'-' => Token::Minus,
                b'/' => Token::Slash,
                b':' => Token::Colon,
                _ => start,
            };
            return Ok(());
        }
    }

    /// Reads a name or a keyword that starts after so many `blanks`.
    #[inline(never)]
    fn word(&mut self, blanks: usize) -> Result<()> {
        self.input.skip(blanks);
        let unread = self.input.unread();
        let Some(length) = unread.iter().position(|&byte| !is_in_word(byte)) else {
            return self.word_at_edge();
        };
        let word = &unread[..length];
        if let Some(keyword) = Token::keyword(word) {
            self.input.skip(length);
            self.token = keyword;
            return Ok(());
        }
        let id = self.strings.intern_inline(word)?;
        self.input.skip(length);
        (self.token, self.string) = (Token::Name, self.track(id)?);
        Ok(())
    }

    /// Reads a word that may go on beyond the bytes that have been fetched.
    #[cold]
    fn word_at_edge(&mut self) -> Result<()> {
        self.input.set_mark();
        self.skip_while(is_in_word)?;
        self.token = Token::keyword(self.input.marked()).unwrap_or(Token::Name);
        let id = self.strings.intern(self.input.marked())?;
        self.track(id).map(|id| self.string = id)
    }

    #[inline]
    fn dots(&mut self) -> Result<Token> {
        Ok(match self.peek()? {
            Some(b'.') => {
                self.input.skip(1);
                if self.take(b'.')? { Token::Ellipsis } else { Token::Concatenate }
            }
            Some(b'0'..=b'9') => self.any_numeral()?,
            _ => Token::Dot,
        })
    }

    #[inline(never)]
    fn comment(&mut self) -> Result<()> {
        if self.take(b'[')? {
            let level = self.equals_signs()?;
            if self.take(b'[')? {
                return self.long_text(level, false);
            }
        }
        loop {
            let unread = self.input.unread();
            let end = memchr::memchr2(b'\n', b'\r', unread);
            self.input.skip(end.unwrap_or(unread.len()));
            self.input.set_mark();
            if end.is_some() || !self.refill()? {
                return Ok(());
            }
        }
    }

    /// Counts a line break whose `first` byte has been read. `\r\n` and `\n\r` are one break.
    #[inline]
    pub fn finish_line_break(&mut self, first: u8) -> Result<()> {
        self.take(first ^ b'\n' ^ b'\r')?;
        self.line += 1;
        if self.line >= i32::MAX as u32 {
            return Err(self.error(&"chunk has too many lines"));
        }
        Ok(())
    }

    #[inline]
    pub fn peek(&mut self) -> Result<Option<u8>> {
        match self.input.unread().first() {
            Some(&byte) => Ok(Some(byte)),
            None => Ok(if self.refill()? { self.input.unread().first().copied() } else { None }),
        }
    }

    /// Reads the next byte if it is `wanted`.
    #[inline]
    pub fn take(&mut self, wanted: u8) -> Result<bool> {
        Ok(self.take_if(|byte| byte == wanted)?.is_some())
    }

    #[inline]
    pub fn take_if(&mut self, is_wanted: impl Fn(u8) -> bool) -> Result<Option<u8>> {
        let byte = self.peek()?.filter(|&byte| is_wanted(byte));
        self.input.skip(byte.is_some().into());
        Ok(byte)
    }

    #[inline(always)]
    pub fn skip_while(&mut self, is_wanted: impl Fn(u8) -> bool) -> Result<()> {
        loop {
            let unread = self.input.unread();
            let end = unread.iter().position(|&byte| !is_wanted(byte));
            self.input.skip(end.unwrap_or(unread.len()));
            if end.is_some() || !self.refill()? {
                return Ok(());
            }
        }
    }

    /// Fetches more bytes, or returns false at the end.
    #[cold]
    #[inline(never)]
    pub fn refill(&mut self) -> Result<bool> {
        self.input.extend().map_err(|failure| {
            self.failure = failure;
            Stop
        })
    }
}
