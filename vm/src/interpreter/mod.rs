//! The bytecode interpreter: one loop for each bytecode set, over shared operations.
//!
//! It never recurses for a send. Whatever it cannot do in a few instructions it leaves to the
//! runtime, and then reloads its registers from whichever frame is on top.

mod arithmetic;
mod classic;
mod operations;
mod registers;
mod sista;
mod v3;

use simoun_image::Oop;
use simoun_image::shared::Entry;

use crate::Vm;
use crate::profiling::Activity;
use crate::transfer::Transfer;
use registers::Interpreter;

type Step = Result<(), Detour>;

/// What a bytecode leaves to the one copy of the code that does it.
enum Detour {
    Send {
        selector: Oop,
        arguments: usize,
    },
    Return(Oop),
    /// The runtime has been called, and has answered this.
    Follow(Transfer),
}

/// The loop itself. Each of the 256 bytecodes gets its own copy of `$step`, with its operands
/// folded in, so that each is one dispatch. `$observe` sees each bytecode first.
macro_rules! run_bytecodes {
    ($interpreter:expr, $step:ident, $observe:ident) => {{
        let mut it = $interpreter;
        loop {
            $observe(it.peek() as u8, it.pc());
            let step = seq_macro::seq!(BYTE in 0..=255 { match it.next() as u8 { #(BYTE => $step::<BYTE>(&mut it),)* } });
            if let Err(detour) = step && let Err(transfer) = it.take(detour) {
                return transfer;
            }
        }
    }};
}
use run_bytecodes;

/// A `match` on a constant that keeps only the arm taken. With a real one, each of the 256 copies
/// would hand all the arms to the optimiser, which takes minutes.
macro_rules! by_bytecode {
    ($byte:ident; $($bytes:pat => $arm:expr,)*) => {
        $(if const { matches!($byte, $bytes) } { $arm } else)* { unreachable!("the last arm takes the rest") }
    };
}
use by_bytecode;

impl Vm {
    /// Runs the top frame, which is interpreted, handing it `answer` if it is waiting for one.
    pub(crate) fn interpret(&mut self, answer: Option<Oop>) -> Transfer {
        let is_sista = self.entry(self.routine_of_frame(self.top())).has(Entry::IS_SISTA);
        self.busy_with(Activity::INTERPRETING, |vm| match vm.counts.clone() {
            None => vm.run_loop(is_sista, answer, |_, _| {}),
            Some(counts) => {
                vm.run_loop(is_sista, answer, |byte, pc| counts.note_bytecode(is_sista, byte, pc))
            }
        })
    }

    fn run_loop(&mut self, is_sista: bool, answer: Option<Oop>, observe: impl Fn(u8, usize)) -> Transfer {
        if is_sista {
            sista::run(self, answer, observe)
        } else if self.heap.dialect.is_spur() {
            v3::run(self, answer, observe)
        } else {
            classic::run(self, answer, observe)
        }
    }
}
