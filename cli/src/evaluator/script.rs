//! Cutting a script into the steps that an image's compiler takes one at a time.

use simoun_kernel::compiler::{SyntaxError, with_plain_line_ends};
use simoun_kernel::{Chunk, chunks, code_of, is_chunked};

pub struct Step {
    chunk: Chunk,
    /// A method or a class comment, for the reader that the last evaluated chunk answered.
    pub is_read: bool,
    /// The image takes the whole script, and counts its lines itself.
    is_whole: bool,
}

impl Step {
    /// Readers skip leading blanks, so no other step gets them either, and positions agree.
    pub fn source(&self) -> &str {
        if self.is_whole { &self.chunk.text } else { self.chunk.text.trim_start() }
    }

    /// The line that `source` starts on.
    pub fn line(&self) -> usize {
        let Chunk { text, first_line } = &self.chunk;
        first_line + text[..text.len() - self.source().len()].matches('\n').count()
    }
}

pub fn steps(script: &str, splits_chunks: bool) -> Vec<Step> {
    let text = simoun_kernel::plain_script(script);
    if !splits_chunks || !is_chunked(&text) {
        return vec![Step { chunk: Chunk { text, first_line: 1 }, is_read: false, is_whole: !splits_chunks }];
    }
    let (mut steps, mut chunks) = (Vec::new(), chunks(&text).into_iter());
    let is_blank = |chunk: &Chunk| chunk.text.trim().is_empty();
    while let Some(chunk) = chunks.find(|chunk| !is_blank(chunk)) {
        let (code, _) = code_of(&chunk.text);
        let words: Vec<&str> = code.split_whitespace().filter(|&word| word != "class").take(2).collect();
        let read_count = match words[..] {
            // Cuis files carry notes for its tools, such as `provides: 'Name' 1 0`.
            [first, ..] if first.ends_with(':') && first.starts_with(char::is_alphabetic) => continue,
            [_, second] if second.starts_with("methodsFor") => usize::MAX,
            [_, "commentStamp:" | "reorganize"] => 1,
            _ => 0,
        };
        steps.push(Step { chunk, is_read: false, is_whole: false });
        let read = chunks.by_ref().take(read_count).take_while(|chunk| !is_blank(chunk));
        steps.extend(read.map(|chunk| Step { chunk, is_read: true, is_whole: false }));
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

/// What the lines read so far have opened and not closed.
#[derive(Default)]
pub struct Nesting {
    quote: Option<char>,
    brackets: isize,
    /// `None` until there has been some code.
    starts_methods: Option<bool>,
    ends_methods: bool,
}

impl Nesting {
    pub fn read(&mut self, line: &str) {
        let (code, quote) = code_of(&format!("{}{line}", self.quote.unwrap_or(' ')));
        let count = |brackets: [char; 3]| code.matches(brackets).count() as isize;
        self.quote = quote;
        self.brackets += count(['(', '[', '{']) - count([')', ']', '}']);
        let code = code.trim();
        if !code.is_empty() {
            self.starts_methods.get_or_insert(code.starts_with('!'));
            self.ends_methods = code.ends_with("! !");
        }
    }

    /// Whether every quote, bracket and run of methods is closed.
    pub fn is_closed(&self) -> bool {
        let is_in_methods = self.starts_methods == Some(true) && !self.ends_methods;
        self.quote.is_none() && self.brackets <= 0 && !is_in_methods
    }
}
