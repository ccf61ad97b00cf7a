//! What the compiler says about a source it refuses.

use std::fmt;

use rustc_hash::FxHashMap;

/// A complaint about the byte at `position`, before its line is known.
#[derive(Debug)]
pub(crate) struct Complaint {
    pub position: usize,
    pub message: String,
}

pub(crate) type Checked<T> = Result<T, Complaint>;

pub(crate) fn complain<T>(position: usize, message: impl Into<String>) -> Checked<T> {
    Err(Complaint { position, message: message.into() })
}

/// A refused source. It displays as the message, the offending line, and a caret under the cause.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SyntaxError {
    pub message: String,
    /// Counted from 1.
    pub line: usize,
    /// Counted from 1, in characters.
    pub column: usize,
    before: String,
    after: String,
}

/// How many characters of a long line are shown on each side of the caret.
const EXCERPT_REACH: usize = 100;

impl Complaint {
    pub fn locate(self, source: &[u8]) -> SyntaxError {
        let (before, after) = source.split_at(self.position.min(source.len()));
        let before = with_plain_line_ends(&String::from_utf8_lossy(before));
        let line_start = before.rsplit('\n').next().unwrap_or_default();
        let column = line_start.chars().count();
        let after = String::from_utf8_lossy(after);
        SyntaxError {
            message: self.message,
            line: before.matches('\n').count() + 1,
            column: column + 1,
            before: line_start.chars().skip(column.saturating_sub(EXCERPT_REACH)).collect(),
            after: after.chars().take_while(|c| !matches!(c, '\r' | '\n')).take(EXCERPT_REACH).collect(),
        }
    }
}

/// Words each of these positions as a [`SyntaxError`] would, in one pass over the source.
pub(crate) fn places(
    source: &[u8],
    first_line: usize,
    mut positions: Vec<usize>,
) -> FxHashMap<usize, String> {
    positions.sort_unstable();
    let (mut start, mut line, mut column) = (0, first_line.max(1), 1);
    let place = |position| {
        for character in with_plain_line_ends(&String::from_utf8_lossy(&source[start..position])).chars() {
            (line, column) = if character == '\n' { (line.saturating_add(1), 1) } else { (line, column + 1) };
        }
        start = position;
        (position, format!("line {line}, column {column}"))
    };
    positions.into_iter().map(place).collect()
}

/// `text` without a byte order mark, and with LF ending its lines.
pub fn with_plain_line_ends(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n")
}

impl SyntaxError {
    /// What another compiler has said about the byte at `position`.
    pub fn new(source: &str, position: usize, message: String) -> Self {
        Complaint { position, message }.locate(source.as_bytes())
    }

    /// The same error, for a source that starts on `first_line` of its file.
    pub fn starting_on_line(mut self, first_line: usize) -> Self {
        self.line = self.line.saturating_add(first_line.saturating_sub(1));
        self
    }
}

impl fmt::Display for SyntaxError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { message, line, column, before, after } = self;
        // Keeping the tabs puts the caret right whatever their width.
        let indent: String = before.chars().map(|c| if c == '\t' { c } else { ' ' }).collect();
        write!(f, "line {line}, column {column}: {message}\n{before}{after}\n{indent}^")
    }
}

impl std::error::Error for SyntaxError {}
