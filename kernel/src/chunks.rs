//! The chunk format of source files: pieces of text that each end in `!`.

pub struct Chunk {
    pub text: String,
    /// Counted from 1.
    pub first_line: usize,
}

/// A doubled exclamation mark stands for itself.
pub fn chunks(text: &str) -> Vec<Chunk> {
    let (mut chunks, mut line, mut characters) = (Vec::new(), 1, text.chars().peekable());
    while characters.peek().is_some() {
        let mut chunk = Chunk { text: String::new(), first_line: line };
        while let Some(character) =
            characters.next().filter(|&c| c != '!' || characters.next_if_eq(&'!').is_some())
        {
            line += usize::from(character == '\n');
            chunk.text.push(character);
        }
        chunks.push(chunk);
    }
    chunks
}

/// A script with LF ending its lines, and with nothing on the first if that starts with `#!`.
pub fn plain_script(script: &str) -> String {
    let mut text = crate::compiler::with_plain_line_ends(script);
    if text.starts_with("#!") {
        text.drain(..text.find('\n').unwrap_or(text.len()));
    }
    text
}

/// Plain statements have exclamation marks only in strings, comments and characters.
pub fn is_chunked(text: &str) -> bool {
    code_of(text).0.contains('!')
}

/// `text` with a blank for each string, comment and character literal; and the quote that it leaves open.
pub fn code_of(text: &str) -> (String, Option<char>) {
    let (mut code, mut characters, mut open_quote) = (String::new(), text.chars(), None);
    while let Some(character) = characters.next() {
        match character {
            '$' => _ = characters.next(),
            '\'' | '"' => open_quote = (!characters.any(|inner| inner == character)).then_some(character),
            _ => {
                code.push(character);
                continue;
            }
        }
        code.push(' ');
    }
    (code, open_quote)
}
