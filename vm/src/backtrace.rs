//! Smalltalk stacks as text, for people.

use std::fmt::Write;

use simoun_image::Oop;
use simoun_image::layout::{Special, process};

use crate::Vm;
use crate::stack::Activation;

/// A runaway recursion is as clear from its top as from all of it.
const MAX_LINES: usize = 100;

impl Vm {
    /// The running process's stack, innermost first, one activation a line.
    pub fn backtrace(&mut self) -> String {
        let top = self.top_of(self.segments.active).map(|frame| self.innermost(frame));
        self.backtrace_from(top)
    }

    /// The stack of every process that has one.
    pub fn all_backtraces(&mut self) -> String {
        let active = self.active_process();
        let class =
            self.heap.not_nil(self.heap.special(Special::ClassProcess)).unwrap_or(self.heap.class_of(active));
        let mut report = String::new();
        for each in self.heap.instances_of(class).collect::<Vec<_>>() {
            let suspended = self.heap.fetch(each, process::SUSPENDED_CONTEXT);
            let (state, stack) = if each == active {
                ("running", self.backtrace())
            } else if self.is_context(suspended) {
                let top = self.locate(suspended);
                ("suspended", self.backtrace_from(Some(top)))
            } else {
                continue;
            };
            let priority = self.heap.describe(self.heap.fetch(each, process::PRIORITY));
            _ = writeln!(report, "Process at priority {priority}, {state}\n{stack}");
        }
        report
    }

    fn backtrace_from(&mut self, mut next: Option<Activation>) -> String {
        let mut lines = Vec::new();
        while let Some(activation) = next.filter(|_| lines.len() < MAX_LINES) {
            match activation {
                Activation::Single(single) => lines.push(self.describe_context(single)),
                Activation::Framed(frame, depth) => match self.safepoint_of(frame) {
                    None => lines.push(self.routine_name(self.routine_of_frame(frame))),
                    Some((code, safepoint)) => {
                        let maps = code.maps.activations(safepoint)[..=depth].iter().rev();
                        lines.extend(maps.map(|map| self.routine_name(map.routine)));
                    }
                },
            }
            next = self.below(activation);
        }
        lines.extend(next.map(|_| "...".to_owned()));
        lines.iter().map(|line| format!("  {line}\n")).collect()
    }

    pub(crate) fn describe_context(&self, oop: Oop) -> String {
        if !self.is_context(oop) {
            return self.heap.describe(oop);
        }
        let prefix = if self.heap.closure_of_context(oop) == self.heap.nil() { "" } else { "[] in " };
        format!("{prefix}{}", self.heap.method_name(self.heap.method_of_context(oop)))
    }
}
