//! Primitives of processes, semaphores and mutexes.

use std::time::{Duration, Instant};

use simoun_image::layout::{Special, context, process, process_list};
use simoun_image::{Format, Oop};

use crate::plugin::{Answer, Arguments, Failure, Plugin, Transfer, Vm, primitive};
use crate::stack::Top;

pub const PLUGIN: Plugin = Plugin {
    name: "",
    named: &[],
    numbered: &[
        (85, primitive!(signal)),
        (86, primitive!(wait)),
        (87, primitive!(resume)),
        (88, primitive!(|vm: &mut Vm, target: Oop| suspend(vm, target, Blocked::Proceeds))),
        (
            134,
            primitive!(|vm: &mut Vm, _: Oop, semaphore: Oop| register(
                vm,
                Special::InterruptSemaphore,
                semaphore
            )),
        ),
        (167, primitive!(yield_to_peers)),
        (185, primitive!(exit_mutex)),
        (186, primitive!(enter_mutex)),
        (
            187,
            primitive!(|vm: &mut Vm, arguments: Arguments| try_mutex(vm, arguments).map(|(_, owned)| owned)),
        ),
        (230, primitive!(relinquish)),
        (568, primitive!(|vm: &mut Vm, target: Oop| suspend(vm, target, Blocked::WaitsAgain))),
        (578, primitive!(|vm: &mut Vm, target: Oop| suspend(vm, target, Blocked::WaitsAgainUntold))),
    ],
};

/// Puts a semaphore, or nil for anything else, in the special objects array.
pub(super) fn register(vm: &mut Vm, which: Special, semaphore: Oop) -> Answer<()> {
    vm.heap.set_special(which, if vm.is_semaphore(semaphore) { semaphore } else { vm.heap.nil() });
    Ok(())
}

/// Does some scheduling, then goes on in whichever process is active. This one will get `answer`.
fn scheduling(vm: &mut Vm, answer: Oop, schedule: impl FnOnce(&mut Vm)) -> Answer<Transfer> {
    let previous = vm.active_process();
    schedule(vm);
    Ok(vm.switch_from(previous, Top::Holding(answer)))
}

fn block_on(vm: &mut Vm, list: Oop, answer: Oop) -> Answer<Transfer> {
    vm.add_last(list, vm.active_process());
    Ok(vm.yield_to_next(Top::Holding(answer)))
}

/// Semaphores and mutexes have a third variable, where a context has its stack pointer.
fn check_list(vm: &Vm, list: Oop) -> Answer<()> {
    let has_three = vm.heap.format_of(list) == Some(Format::FIXED)
        && vm.heap.slot_count(list) > process_list::MUTEX_OWNER;
    has_three.then_some(()).ok_or(Failure::BadReceiver)
}

fn excess_signals(vm: &Vm, semaphore: Oop) -> Answer<i64> {
    check_list(vm, semaphore)?;
    vm.heap.fetch(semaphore, process_list::EXCESS_SIGNALS).as_small().ok_or(Failure::BadReceiver)
}

fn signal(vm: &mut Vm, semaphore: Oop) -> Answer<Transfer> {
    excess_signals(vm, semaphore)?;
    scheduling(vm, semaphore, |vm| vm.signal(semaphore))
}

fn wait(vm: &mut Vm, semaphore: Oop) -> Answer<Transfer> {
    match excess_signals(vm, semaphore)? {
        excess @ 1.. => vm.heap.store(semaphore, process_list::EXCESS_SIGNALS, Oop::small(excess - 1)),
        _ => return block_on(vm, semaphore, semaphore),
    }
    Ok(Transfer::returning(semaphore))
}

/// The context of a process that could run again.
fn suspended_context(vm: &mut Vm, of: Oop) -> Answer {
    let suspended = vm.heap.fetch(of, process::SUSPENDED_CONTEXT);
    (vm.is_context(suspended) && vm.is_alive(suspended)).then_some(suspended).ok_or(Failure::BadReceiver)
}

fn resume(vm: &mut Vm, target: Oop) -> Answer<Transfer> {
    suspended_context(vm, target)?;
    vm.ready_list_of(target).ok_or(Failure::BadReceiver)?;
    scheduling(vm, target, |vm| vm.make_runnable(target))
}

/// What a process that was waiting on a semaphore or a mutex does when it is resumed.
#[derive(PartialEq)]
enum Blocked {
    Proceeds,
    WaitsAgain,
    /// And the suspender is answered nil instead of the list.
    WaitsAgainUntold,
}

fn suspend(vm: &mut Vm, target: Oop, blocked: Blocked) -> Answer<Transfer> {
    let nil = vm.heap.nil();
    if target == vm.active_process() {
        return Ok(vm.yield_to_next(Top::Holding(nil)));
    }
    let list = vm.heap.not_nil(vm.heap.fetch(target, process::LIST)).ok_or(Failure::BadReceiver)?;
    let suspended = suspended_context(vm, target)?;
    if !vm.remove(list, target) {
        return Err(Failure::OperationFailed);
    }
    vm.set_link(target, process::LIST, nil);
    let was_ready =
        vm.ready_lists().first().is_some_and(|&ready| vm.heap.class_of(ready) == vm.heap.class_of(list));
    if was_ready || blocked == Blocked::Proceeds {
        return Ok(Transfer::returning(list));
    }
    back_up(vm, suspended, list);
    Ok(Transfer::returning(if blocked == Blocked::WaitsAgain { list } else { nil }))
}

/// Puts a context back before its last send, with `list` as the receiver.
fn back_up(vm: &mut Vm, activation: Oop, list: Oop) -> Option<()> {
    vm.divorce(activation);
    let id = vm.routine_of_context(activation)?;
    let initial_pc = vm.heap.initial_pc(vm.method_header(vm.entry(id).method.get()));
    let pc = vm.heap.fetch(activation, context::PC).as_index()?;
    let send = vm.routine(id).body.pcs().take_while(|&each| initial_pc + each < pc).last()?;
    vm.heap.store(activation, context::PC, Oop::small((initial_pc + send) as i64));
    let top = vm.stack_depth(activation).checked_sub(1)?;
    vm.heap.store(activation, context::FIRST_TEMPORARY + top, list);
    Some(())
}

fn yield_to_peers(vm: &mut Vm, receiver: Oop) -> Answer<Transfer> {
    match vm.ready_list_of(vm.active_process()).filter(|&list| vm.first_in(list).is_some()) {
        Some(list) => block_on(vm, list, receiver),
        None => Ok(Transfer::returning(receiver)),
    }
}

/// Takes the mutex if it is free. Answers the process that asked, and whether it was the owner
/// already, or `None` if another is. A simulator names the process in an argument.
fn try_mutex(vm: &mut Vm, arguments: Arguments) -> Answer<(Oop, Option<bool>)> {
    let mutex = arguments.receiver();
    let asker = if arguments.count() == 0 { vm.active_process() } else { arguments.get(&vm.heap, 0)? };
    check_list(vm, mutex)?;
    let owner = vm.heap.not_nil(vm.heap.fetch(mutex, process_list::MUTEX_OWNER));
    if owner.is_none() {
        vm.heap.store(mutex, process_list::MUTEX_OWNER, asker);
    }
    Ok((asker, owner.map_or(Some(false), |owner| (owner == asker).then_some(true))))
}

fn enter_mutex(vm: &mut Vm, arguments: Arguments) -> Answer<Transfer> {
    match try_mutex(vm, arguments)? {
        (_, Some(owned)) => Ok(Transfer::returning(vm.heap.boolean(owned))),
        (asker, None) => {
            vm.add_last(arguments.receiver(), asker);
            Ok(vm.yield_to_next(Top::Holding(vm.heap.boolean(false))))
        }
    }
}

fn exit_mutex(vm: &mut Vm, mutex: Oop) -> Answer<Transfer> {
    check_list(vm, mutex)?;
    let next = vm.remove_first(mutex);
    vm.heap.store(mutex, process_list::MUTEX_OWNER, next.unwrap_or(vm.heap.nil()));
    scheduling(vm, mutex, |vm| next.into_iter().for_each(|next| vm.make_runnable(next)))
}

/// When no other process could run, only a timer or an event can change that, so the time asked
/// for does not matter.
fn relinquish(vm: &mut Vm, receiver: Oop, microseconds: u32) -> Answer<Transfer> {
    let (start, previous) = (Instant::now(), vm.active_process());
    let is_alone = vm.ready_lists().iter().all(|&list| vm.first_in(list).is_none());
    if is_alone && let Some(callback) = vm.when_idle.take() {
        callback(vm);
    } else if !vm.heap.wants_finalization && !vm.is_space_low {
        vm.idle((!is_alone).then(|| start + Duration::from_micros(microseconds.into())));
        vm.statistics.idle_time += start.elapsed();
    }
    Ok(vm.serve_requests().map_or_else(|stop| stop, |()| vm.switch_from(previous, Top::Holding(receiver))))
}
