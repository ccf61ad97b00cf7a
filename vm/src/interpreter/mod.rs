//! The bytecode interpreter: one loop for each bytecode set, over shared operations.
//!
//! It never recurses for a send. Whatever it cannot do in a few instructions it leaves to the
//! runtime, and then reloads its registers from whichever frame is on top.

mod arithmetic;
mod operations;
mod registers;
mod sista;
mod v3;

use simoun_image::Oop;
use simoun_image::shared::Entry;

use crate::Vm;
use crate::transfer::Transfer;
use registers::Interpreter;

/// `Err` leaves the loop, for compiled code, the other bytecode set or the end of the run.
type Step = Result<(), Transfer>;

impl Vm {
    /// Runs the top frame, which is interpreted, handing it `answer` if it is waiting for one.
    pub(crate) fn interpret(&mut self, answer: Option<Oop>) -> Transfer {
        if self.entry(self.routine_of_frame(self.top())).has(Entry::IS_SISTA) {
            sista::run(self, answer)
        } else {
            v3::run(self, answer)
        }
    }
}
