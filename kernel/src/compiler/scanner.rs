//! Cuts source bytes into tokens. Strings keep their bytes, whatever the encoding.

use super::error::{Checked, complain};
use super::numbers;
use super::syntax::Constant;
use crate::text;

#[derive(Clone, Debug, PartialEq)]
pub enum Token {
    Identifier(String),
    /// With its colon.
    Keyword(String),
    /// A bar is always a token of its own, because it also encloses temporaries.
    Binary(String),
    Number(Constant),
    /// A character, string or symbol.
    Constant(Constant),
    Assign,
    ArrayStart,
    ByteArrayStart,
    /// One of `^ . ; : ( ) [ ] { }`.
    Mark(u8),
    End,
}

/// Answers each token with its position. The last is `End`.
pub fn scan(source: &[u8]) -> Checked<Vec<(Token, usize)>> {
    let mut scanner = Scanner { source, position: 0 };
    if source.starts_with("\u{feff}".as_bytes()) {
        scanner.position = 3;
    }
    let mut tokens = Vec::new();
    loop {
        let end_of_last = scanner.position;
        scanner.skip_separators()?;
        let start = scanner.position;
        if start == source.len() {
            tokens.push((Token::End, end_of_last));
            return Ok(tokens);
        }
        tokens.push((scanner.token()?, start));
    }
}

struct Scanner<'a> {
    source: &'a [u8],
    position: usize,
}

fn is_letter(character: char) -> bool {
    character == '_' || unicode_ident::is_xid_start(character) && !is_invisible(character)
}

fn is_word_part(character: char) -> bool {
    unicode_ident::is_xid_continue(character) && !is_invisible(character)
}

/// Unicode's default ignorable characters. It allows some in names, where they would hide a difference.
fn is_invisible(character: char) -> bool {
    matches!(u32::from(character),
        0xAD | 0x34F | 0x61C | 0x115F | 0x1160 | 0x17B4 | 0x17B5 | 0x180B..=0x180F | 0x200B..=0x200F
        | 0x202A..=0x202E | 0x2060..=0x206F | 0x3164 | 0xFE00..=0xFE0F | 0xFEFF | 0xFFA0 | 0xE0000..=0xE0FFF)
}

fn describe(character: char) -> String {
    let looks = match character {
        _ if character.is_ascii() => return format!("{character:?}"),
        '\u{A0}' | '\u{2007}' | '\u{202F}' => "a no-break space".into(),
        _ if character.is_whitespace() => "a space".into(),
        _ if character.is_control() || is_invisible(character) => "an invisible character".into(),
        _ => character.to_string(),
    };
    format!("U+{:04X} ({looks})", u32::from(character))
}

fn is_binary(byte: u8) -> bool {
    b"+-*/\\<>=~@%&?,".contains(&byte)
}

impl<'a> Scanner<'a> {
    /// Zero past the end.
    fn peek(&self, ahead: usize) -> u8 {
        self.source.get(self.position + ahead).copied().unwrap_or(0)
    }

    fn take_while(&mut self, wanted: impl Fn(u8) -> bool) -> &'a [u8] {
        let rest = &self.source[self.position..];
        let length = rest.iter().take_while(|&&byte| wanted(byte)).count();
        self.position += length;
        &rest[..length]
    }

    /// `None` past the end, and where the bytes are not UTF-8.
    fn peek_character(&self, ahead: usize) -> Option<char> {
        let rest = self.source.get(self.position + ahead..)?;
        match rest.first()? {
            byte if byte.is_ascii() => Some(char::from(*byte)),
            _ => rest[..rest.len().min(4)].utf8_chunks().next()?.valid().chars().next(),
        }
    }

    fn take_characters(&mut self, wanted: impl Fn(char) -> bool) -> String {
        let mut text = String::new();
        while let Some(character) = self.peek_character(0).filter(|&character| wanted(character)) {
            self.position += character.len_utf8();
            text.push(character);
        }
        text
    }

    fn advance(&mut self, length: usize, token: Token) -> Checked<Token> {
        self.position += length;
        Ok(token)
    }

    fn skip_separators(&mut self) -> Checked<()> {
        loop {
            self.take_while(|byte| byte.is_ascii_whitespace());
            if self.peek(0) != b'"' {
                return Ok(());
            }
            self.quoted("comment")?;
        }
    }

    fn token(&mut self) -> Checked<Token> {
        match (self.peek(0), self.peek(1)) {
            (b':', b'=') => self.advance(2, Token::Assign),
            (b'_', _) if !self.peek_character(1).is_some_and(is_word_part) => self.advance(1, Token::Assign),
            (b'#', b'(') => self.advance(2, Token::ArrayStart),
            (b'#', b'[') => self.advance(2, Token::ByteArrayStart),
            (b'#', _) => self.symbol(),
            (b'$', _) => self.character(),
            (b'\'', _) => Ok(Token::Constant(Constant::String(self.quoted("string")?))),
            (b'|', _) => self.advance(1, Token::Binary("|".into())),
            (b'0'..=b'9', _) => {
                let (number, end) = numbers::read(self.source, self.position)?;
                self.advance(end - self.position, Token::Number(number))
            }
            (byte, _) if b"^.;:()[]{}".contains(&byte) => self.advance(1, Token::Mark(byte)),
            (byte, _) if is_binary(byte) => Ok(self.binary()),
            (byte, _) => match self.peek_character(0) {
                Some(character) if is_letter(character) => self.word(),
                Some(character) => {
                    complain(self.position, format!("unexpected character {}", describe(character)))
                }
                None => complain(self.position, format!("unexpected byte 0x{byte:02X}, which is not UTF-8")),
            },
        }
    }

    fn word(&mut self) -> Checked<Token> {
        let word = self.take_characters(is_word_part);
        if self.peek(0) == b':' && self.peek(1) != b'=' {
            return self.advance(1, Token::Keyword(format!("{word}:")));
        }
        Ok(Token::Identifier(word))
    }

    fn binary(&mut self) -> Token {
        let mut selector = String::new();
        loop {
            selector.push(self.peek(0).into());
            self.position += 1;
            let starts_negative_number = self.peek(0) == b'-' && self.peek(1).is_ascii_digit();
            if !is_binary(self.peek(0)) || starts_negative_number {
                return Token::Binary(selector);
            }
        }
    }

    fn symbol(&mut self) -> Checked<Token> {
        let start = self.position;
        self.take_while(|byte| byte == b'#');
        let name = match self.peek(0) {
            b'\'' => self.quoted("symbol")?,
            _ if self.peek_character(0).is_some_and(is_letter) => {
                self.take_characters(|each| is_word_part(each) || each == ':').into()
            }
            byte if is_binary(byte) || byte == b'|' => self.take_while(|b| is_binary(b) || b == b'|').into(),
            _ => return complain(start, "expected a symbol or an array after #"),
        };
        Ok(Token::Constant(Constant::Symbol(name)))
    }

    fn character(&mut self) -> Checked<Token> {
        let rest = &self.source[self.position + 1..];
        let Some(code) = text::decode(&rest[..rest.len().min(4)]).next() else {
            return complain(self.position, "expected a character after $");
        };
        let length = char::from_u32(code).map_or(1, char::len_utf8);
        self.advance(1 + length, Token::Constant(Constant::Character(code)))
    }

    /// The text up to the next quote like the one at hand. A doubled quote stands for itself.
    fn quoted(&mut self, what: &str) -> Checked<Vec<u8>> {
        let (start, quote) = (self.position, self.peek(0));
        let mut text = Vec::new();
        loop {
            self.position += 1;
            text.extend(self.take_while(|byte| byte != quote));
            if self.position == self.source.len() {
                return complain(start, format!("this {what} has no end"));
            }
            self.position += 1;
            if self.peek(0) != quote {
                return Ok(text);
            }
            text.push(quote);
        }
    }
}
