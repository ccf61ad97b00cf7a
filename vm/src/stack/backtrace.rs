//! Smalltalk stacks as text, for people.

use super::Stack;
use super::contexts::Activation;

/// A runaway recursion is as clear from its top as from all of it.
const MAX_LINES: usize = 100;

impl Stack<'_> {
    /// The running process's stack, innermost first, one activation a line.
    pub fn backtrace(&mut self) -> String {
        let top = self.segments.top_of(self.segments.active).map(|frame| frame.innermost(self.code));
        self.backtrace_from(top)
    }

    pub fn backtrace_from(&mut self, mut next: Option<Activation>) -> String {
        let mut lines = Vec::new();
        while let Some(activation) = next.filter(|_| lines.len() < MAX_LINES) {
            match activation {
                Activation::Single(single) => lines.push(self.heap.describe_context(single)),
                Activation::Framed(frame, depth) => match frame.safepoint(self.code) {
                    None => lines.push(self.code.routine_name(self.heap, frame.routine(self.code))),
                    Some((code, safepoint)) => {
                        let maps = code.maps.activations(safepoint)[..=depth].iter().rev();
                        lines.extend(maps.map(|map| self.code.routine_name(self.heap, map.routine)));
                    }
                },
            }
            next = self.below(activation);
        }
        lines.extend(next.map(|_| "...".to_owned()));
        lines.iter().map(|line| format!("  {line}\n")).collect()
    }
}
