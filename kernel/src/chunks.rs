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
