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

use crate::common::{Activity, Transfer};
use crate::runtime::Vm;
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

/// Passes control between the interpreter and compiled code, until a transfer stops it. A primitive
/// that calls back into Smalltalk runs one of these inside another.
pub fn run_until_stopped(vm: &mut Vm, mut next: Transfer) {
    loop {
        next = match next.target {
            Transfer::STOP => return,
            Transfer::INTERPRET => interpret(vm, None),
            Transfer::RETURN if vm.segments.sp().get() == vm.code.stubs.interpreter => {
                interpret(vm, Some(next.value()))
            }
            Transfer::RETURN if vm.segments.sp().get() == vm.code.stubs.base => {
                vm.return_from_base(next.value())
            }
            _ => vm.run_machine_code(next),
        };
    }
}

/// Runs the top frame, which is interpreted, handing it `answer` if it is waiting for one.
fn interpret(vm: &mut Vm, answer: Option<Oop>) -> Transfer {
    let is_sista = vm.code.entry(vm.segments.top().routine(&vm.code)).has(Entry::IS_SISTA);
    vm.busy_with(Activity::INTERPRETING, |vm| match vm.recorder.counts.clone() {
        None => run_loop(vm, is_sista, answer, |_, _| {}),
        Some(counts) => run_loop(vm, is_sista, answer, |byte, pc| counts.note_bytecode(is_sista, byte, pc)),
    })
}

fn run_loop(vm: &mut Vm, is_sista: bool, answer: Option<Oop>, observe: impl Fn(u8, usize)) -> Transfer {
    if is_sista {
        sista::run(vm, answer, observe)
    } else if vm.heap.dialect.is_spur() {
        v3::run(vm, answer, observe)
    } else {
        classic::run(vm, answer, observe)
    }
}
