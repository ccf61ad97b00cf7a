//! Sending signals, and having those that come signal semaphores.

use rustc_hash::FxHashMap;
use simoun_host::{forwarding, unix};
use simoun_image::Oop;
use simoun_vm::plugin::{Answer, Failure, Proxy, Request};

use crate::files::descriptors::status;

/// The index of each forwarded signal's semaphore.
#[derive(Default)]
struct Forwarded(FxHashMap<i32, usize>);

/// To `kill` this means all of the user's processes. In an image it is a child that failed to start.
const EVERYONE: i32 = -1;

pub fn send(vm: &mut Proxy, process: Oop, signal: i32) -> i32 {
    let is_allowed = |&process: &i32| process != EVERYONE && vm.sandbox().check_foreign_code().is_ok();
    vm.heap()
        .integer_value(process)
        .filter(is_allowed)
        .map_or(-1, |process| status(unix::kill(process, signal)))
}

fn handler(vm: &mut Proxy, address: std::io::Result<usize>) -> Answer {
    Ok(vm.heap_mut().new_byte_array(&address.or(Err(Failure::Generic))?.to_ne_bytes()))
}

/// Without a semaphore, it gives the signal back. Answers the address of the handler that is replaced.
pub fn forward(vm: &mut Proxy, _: Oop, signal: i32, semaphore: Option<usize>) -> Answer {
    vm.sandbox().check_foreign_code()?;
    let (signaller, index) = (vm.signaller().clone(), semaphore.unwrap_or(0));
    let replaced = match index {
        0 => forwarding::take_back(signal),
        _ => forwarding::lend(signal, move || signaller.signal_semaphore(index)),
    };
    let replaced = handler(vm, replaced)?;
    vm.state::<Forwarded>().0.insert(signal, index);
    Ok(replaced)
}

pub fn print_stacks_on(vm: &mut Proxy, _: Oop, signal: i32) -> Answer {
    vm.sandbox().check_foreign_code()?;
    let signaller = vm.signaller().clone();
    handler(vm, forwarding::lend(signal, move || signaller.request(Request::PrintStacks)))
}

pub fn semaphore_for(vm: &mut Proxy, _: Oop, signal: i32) -> Answer<usize> {
    Ok(vm.state::<Forwarded>().0.get(&signal).copied().unwrap_or(0))
}
