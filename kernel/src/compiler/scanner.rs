//! Cuts source bytes into tokens. Strings keep their bytes, whatever the encoding.

use super::error::{Checked, complain};
use super::numbers;
use super::syntax::Constant;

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

fn is_letter(byte: u8) -> bool {
    byte.is_ascii_alphabetic() || byte == b'_' || !byte.is_ascii()
}

fn is_word_part(byte: u8) -> bool {
    is_letter(byte) || byte.is_ascii_digit()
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
            (b'_', next) if !is_word_part(next) => self.advance(1, Token::Assign),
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
            (byte, _) if is_letter(byte) => self.word(),
            (byte, _) if is_binary(byte) => Ok(self.binary()),
            (byte, _) => complain(self.position, format!("unexpected character {:?}", char::from(byte))),
        }
    }

    fn word(&mut self) -> Checked<Token> {
        let start = self.position;
        let Ok(word) = str::from_utf8(self.take_while(is_word_part)) else {
            return complain(start, "a name must be valid UTF-8");
        };
        if self.peek(0) == b':' && self.peek(1) != b'=' {
            return self.advance(1, Token::Keyword(format!("{word}:")));
        }
        Ok(Token::Identifier(word.into()))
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
            byte if is_letter(byte) => self.take_while(|byte| is_word_part(byte) || byte == b':').into(),
            byte if is_binary(byte) || byte == b'|' => self.take_while(|b| is_binary(b) || b == b'|').into(),
            _ => return complain(start, "expected a symbol or an array after #"),
        };
        Ok(Token::Constant(Constant::Symbol(name)))
    }

    fn character(&mut self) -> Checked<Token> {
        let rest = &self.source[self.position + 1..];
        let Some(chunk) = rest[..rest.len().min(4)].utf8_chunks().next() else {
            return complain(self.position, "expected a character after $");
        };
        let (code, length) = match chunk.valid().chars().next() {
            Some(character) => (character.into(), character.len_utf8()),
            None => (rest[0].into(), 1),
        };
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
