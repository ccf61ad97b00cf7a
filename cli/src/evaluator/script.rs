//! Cutting a script into the steps that an image's compiler takes one at a time.

use simoun_kernel::compiler::{SyntaxError, with_plain_line_ends};
use simoun_kernel::{Chunk, chunks};

pub struct Step {
    chunk: Chunk,
    /// A method or a class comment, for the reader that the last evaluated chunk answered.
    pub is_read: bool,
}

impl Step {
    /// Readers skip leading blanks, so nothing else gets them either, and positions agree.
    fn source(&self) -> &str {
        self.chunk.text.trim_start()
    }

    pub fn text_for_image(&self) -> String {
        if self.is_read { self.source().replace('!', "!!") + "! !" } else { self.source().to_owned() }
    }
}

pub fn steps(script: &str, splits_chunks: bool) -> Vec<Step> {
    let text = with_plain_line_ends(script);
    if !splits_chunks || !code(&text).0.contains('!') {
        return vec![Step { chunk: Chunk { text, first_line: 1 }, is_read: false }];
    }
    let (mut steps, mut chunks) = (Vec::new(), chunks(&text).into_iter());
    let is_blank = |chunk: &Chunk| chunk.text.trim().is_empty();
    while let Some(chunk) = chunks.find(|chunk| !is_blank(chunk)) {
        let (code, _) = code(&chunk.text);
        let words: Vec<&str> = code.split_whitespace().filter(|&word| word != "class").take(2).collect();
        let read_count = match words[..] {
            // Cuis files carry notes for its tools, such as `provides: 'Name' 1 0`.
            [first, ..] if first.ends_with(':') && first.starts_with(char::is_alphabetic) => continue,
            [_, second] if second.starts_with("methodsFor") => usize::MAX,
            [_, "commentStamp:" | "reorganize"] => 1,
            _ => 0,
        };
        steps.push(Step { chunk, is_read: false });
        let read = chunks.by_ref().take(read_count).take_while(|chunk| !is_blank(chunk));
        steps.extend(read.map(|chunk| Step { chunk, is_read: true }));
    }
    steps
}

/// Places the image's complaint about what follows `before`. That is in the current step, unless the
/// step has itself called the compiler.
pub fn locate(current: Option<&Step>, before: &str, message: String) -> SyntaxError {
    let before = with_plain_line_ends(before);
    match current.filter(|step| step.source().starts_with(&before)) {
        Some(step @ Step { chunk, .. }) => {
            let position = chunk.text.len() - step.source().len() + before.len();
            SyntaxError::new(&chunk.text, position, message).starting_on_line(chunk.first_line)
        }
        None => SyntaxError::new(&before, before.len(), message),
    }
}

/// Whether every quote, bracket and run of methods that `text` opens is closed.
pub fn is_complete(text: &str) -> bool {
    let (code, is_in_quotes) = code(text);
    let count = |brackets: [char; 3]| code.matches(brackets).count();
    let is_in_methods = code.trim_start().starts_with('!') && !code.trim_end().ends_with("! !");
    !is_in_quotes && !is_in_methods && count(['(', '[', '{']) <= count([')', ']', '}'])
}

/// `text` with a blank for each string, comment and character literal; and whether it ends inside one.
fn code(text: &str) -> (String, bool) {
    let (mut code, mut characters, mut is_in_quotes) = (String::new(), text.chars(), false);
    while let Some(character) = characters.next() {
        match character {
            '$' => _ = characters.next(),
            '\'' | '"' => is_in_quotes = !characters.any(|inner| inner == character),
            _ => {
                code.push(character);
                continue;
            }
        }
        code.push(' ');
    }
    (code, is_in_quotes)
}
