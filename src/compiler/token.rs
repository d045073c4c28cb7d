//! The kinds of token, and how each is spelled.

use super::SYNTAX;
use crate::dialect::{Lua52, before};
use crate::text::Message;

macro_rules! tokens {
    (keywords { $($keyword:ident $word:literal)* } others { $($other:ident $text:literal)* }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Token {
            $($keyword,)*
            $($other,)*
        }

        impl Token {
            #[inline(always)]
            fn reserved(word: &[u8]) -> Option<Self> {
                match word {
                    $($word => Some(Self::$keyword),)*
                    _ => None,
                }
            }

            fn spelling(self) -> &'static [u8] {
                match self {
                    $(Self::$keyword => $word,)*
                    $(Self::$other => $text,)*
                }
            }
        }
    };
}

tokens! {
    keywords {
        And b"and" Break b"break" Do b"do" Else b"else" Elseif b"elseif" End b"end" False b"false"
        For b"for" Function b"function" Goto b"goto" If b"if" In b"in" Local b"local" Nil b"nil"
        Not b"not" Or b"or" Repeat b"repeat" Return b"return" Then b"then" True b"true"
        Until b"until" While b"while"
    }
    others {
        Plus b"+" Minus b"-" Star b"*" Slash b"/" DoubleSlash b"//" Percent b"%" Caret b"^"
        Hash b"#" Ampersand b"&" Tilde b"~" Bar b"|" ShiftLeft b"<<" ShiftRight b">>"
        Equal b"==" NotEqual b"~=" Less b"<" LessEqual b"<=" Greater b">" GreaterEqual b">="
        Assign b"=" OpenParen b"(" CloseParen b")" OpenBrace b"{" CloseBrace b"}"
        OpenBracket b"[" CloseBracket b"]" Semicolon b";" Colon b":" DoubleColon b"::" Comma b","
        Dot b"." Concatenate b".." Ellipsis b"..."
        Name b"<name>" Number b"<number>" String b"<string>" Stray b"<byte>" Eof b"<eof>"
    }
}

impl Token {
    /// The keyword that `word` spells in this dialect.
    #[inline(always)]
    pub fn keyword(word: &[u8]) -> Option<Self> {
        Self::reserved(word).filter(|&token| SYNTAX.has_goto || token != Self::Goto)
    }
}

impl Message for Token {
    fn write(&self, out: &mut dyn FnMut(&[u8])) {
        // Lua 5.1 quotes even `<name>` and `<eof>`.
        let is_class = matches!(self, Self::Name | Self::Eof);
        let quote = (!is_class || before(Lua52)).then_some("'");
        (quote, self.spelling(), quote).write(out);
    }
}
