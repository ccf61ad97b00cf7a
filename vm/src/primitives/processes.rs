//! Primitives of processes, semaphores and mutexes.

use std::time::{Duration, Instant};

use simoun_host::sampler::undisturbed;
use simoun_image::layout::{Special, context, process, process_list};
use simoun_image::primitive as number;
use simoun_image::{Fields, Oop};

use crate::common::Activity;
use crate::plugin::{Answer, Arguments, Failure, Plugin, Transfer, primitive};
use crate::processes::{Process, ProcessList, Processor, active_process, is_any_process_ready, ready_lists};
use crate::runtime::Vm;
use crate::stack::Top;

pub const PLUGIN: Plugin = Plugin {
    name: "",
    named: &[],
    numbered: &[
        (number::SIGNAL, primitive!(signal)),
        (number::WAIT, primitive!(wait)),
        (number::RESUME, primitive!(resume)),
        (number::SUSPEND, primitive!(|vm: &mut Vm, target: Oop| suspend(vm, target, Blocked::Proceeds))),
        (
            number::INTERRUPT_SEMAPHORE,
            primitive!(|vm: &mut Vm, _: Oop, semaphore: Oop| register(
                vm,
                Special::InterruptSemaphore,
                semaphore
            )),
        ),
        (number::YIELD, primitive!(yield_to_peers)),
        (number::EXIT_MUTEX, primitive!(exit_mutex)),
        (number::ENTER_MUTEX, primitive!(enter_mutex)),
        (
            number::TRY_MUTEX,
            primitive!(|vm: &mut Vm, arguments: Arguments| try_mutex(vm, arguments).map(|(_, owned)| owned)),
        ),
        (number::RELINQUISH, primitive!(relinquish)),
        (
            number::SUSPEND_BACKING_UP,
            primitive!(|vm: &mut Vm, target: Oop| suspend(vm, target, Blocked::WaitsAgain)),
        ),
        (
            number::SUSPEND_BACKING_UP_UNTOLD,
            primitive!(|vm: &mut Vm, target: Oop| suspend(vm, target, Blocked::WaitsAgainUntold)),
        ),
    ],
};

/// Puts a semaphore, or nil for anything else, in the special objects array.
pub(super) fn register(vm: &mut Vm, which: Special, semaphore: Oop) -> Answer<()> {
    vm.heap.set_special(which, if vm.heap.is_semaphore(semaphore) { semaphore } else { vm.heap.nil() });
    Ok(())
}

fn block_on(vm: &mut Vm, list: ProcessList, answer: Oop) -> Answer<Transfer> {
    let processor = Processor::of(&vm.heap).ok_or(Failure::Inappropriate)?;
    list.add_last(&mut vm.heap, processor.active);
    Ok(vm.yield_to_next(processor, answer))
}

/// The list of a semaphore or a mutex, and its third variable.
#[inline(always)]
fn waiters_of(vm: &Vm, receiver: Oop) -> Answer<(ProcessList, Oop)> {
    let fields: Fields<{ process_list::MUTEX_OWNER + 1 }> =
        vm.heap.fields(receiver).ok_or(Failure::BadReceiver)?;
    Ok((ProcessList(fields.first()), fields.get(process_list::MUTEX_OWNER)))
}

fn signal(vm: &mut Vm, semaphore: Oop) -> Answer<Transfer> {
    let (list, excess) = waiters_of(vm, semaphore)?;
    excess.as_small().ok_or(Failure::BadReceiver)?;
    Ok(match list.release_waiter(&mut vm.heap) {
        Some(waiter) => vm.wake(waiter, semaphore),
        None => Transfer::returning(semaphore),
    })
}

fn wait(vm: &mut Vm, semaphore: Oop) -> Answer<Transfer> {
    let (list, excess) = waiters_of(vm, semaphore)?;
    match excess.as_small().ok_or(Failure::BadReceiver)? {
        excess @ 1.. => vm.heap.store(semaphore, process_list::EXCESS_SIGNALS, Oop::small(excess - 1)),
        _ => return block_on(vm, list, semaphore),
    }
    Ok(Transfer::returning(semaphore))
}

/// A process that could run again, and its context.
fn suspended(vm: &mut Vm, target: Oop) -> Answer<(Process, Oop)> {
    let process: Process = vm.heap.fields(target).ok_or(Failure::BadReceiver)?;
    let context = vm.heap.follow(process.get(process::SUSPENDED_CONTEXT));
    (vm.heap.is_context(context) && vm.stack().is_alive(context))
        .then_some((process, context))
        .ok_or(Failure::BadReceiver)
}

fn resume(vm: &mut Vm, target: Oop) -> Answer<Transfer> {
    let (process, _) = suspended(vm, target)?;
    Processor::of(&vm.heap).and_then(|it| it.ready_list_of(&vm.heap, process)).ok_or(Failure::BadReceiver)?;
    Ok(vm.wake(process, target))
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
    let (nil, processor) = (vm.heap.nil(), Processor::of(&vm.heap).ok_or(Failure::Inappropriate)?);
    if target == processor.active.oop() {
        return Ok(vm.yield_to_next(processor, nil));
    }
    let list = vm.heap.not_nil(vm.heap.fetch(target, process::LIST)).ok_or(Failure::BadReceiver)?;
    let (process, suspended) = suspended(vm, target)?;
    if !ProcessList::of(&vm.heap, list).is_some_and(|list| list.remove(&mut vm.heap, process)) {
        return Err(Failure::OperationFailed);
    }
    vm.heap.set(process, process::LIST, nil);
    let was_ready =
        ready_lists(&vm.heap).first().is_some_and(|&ready| vm.heap.class_of(ready) == vm.heap.class_of(list));
    if was_ready || blocked == Blocked::Proceeds {
        return Ok(Transfer::returning(list));
    }
    back_up(vm, suspended, list);
    Ok(Transfer::returning(if blocked == Blocked::WaitsAgain { list } else { nil }))
}

/// Puts a context back before its last send, with `list` as the receiver.
fn back_up(vm: &mut Vm, activation: Oop, list: Oop) -> Option<()> {
    vm.stack().divorce(activation);
    let id = vm.code.routine_of_context(&mut vm.heap, activation)?;
    let initial_pc = vm.heap.initial_pc(vm.heap.method_header(vm.code.entry(id).method.get()));
    let pc = vm.heap.fetch(activation, context::PC).as_index()?;
    let send = vm.code.routine(id).body.pcs().take_while(|&each| initial_pc + each < pc).last()?;
    vm.heap.store(activation, context::PC, Oop::small((initial_pc + send) as i64));
    let top = vm.stack().stack_depth(activation).checked_sub(1)?;
    vm.heap.store(activation, context::FIRST_TEMPORARY + top, list);
    Some(())
}

fn yield_to_peers(vm: &mut Vm, receiver: Oop) -> Answer<Transfer> {
    match Processor::of(&vm.heap)
        .and_then(|processor| processor.ready_list_of(&vm.heap, processor.active))
        .filter(|&list| list.first(&vm.heap).is_some())
    {
        Some(list) => block_on(vm, list, receiver),
        None => Ok(Transfer::returning(receiver)),
    }
}

/// Takes the mutex if it is free. Answers the process that asked, and whether it was the owner
/// already, or `None` if another is. A simulator names the process in an argument.
fn try_mutex(vm: &mut Vm, arguments: Arguments) -> Answer<(Oop, Option<bool>)> {
    let mutex = arguments.receiver();
    let asker = if arguments.count() == 0 { active_process(&vm.heap) } else { arguments.get(&vm.heap, 0)? };
    let owner = vm.heap.not_nil(vm.heap.follow(waiters_of(vm, mutex)?.1));
    if owner.is_none() {
        vm.heap.store(mutex, process_list::MUTEX_OWNER, asker);
    }
    Ok((asker, owner.map_or(Some(false), |owner| (owner == asker).then_some(true))))
}

fn enter_mutex(vm: &mut Vm, arguments: Arguments) -> Answer<Transfer> {
    match try_mutex(vm, arguments)? {
        (_, Some(owned)) => Ok(Transfer::returning(vm.heap.boolean(owned))),
        (asker, None) => {
            let processor = Processor::of(&vm.heap).ok_or(Failure::Inappropriate)?;
            let asker = vm.heap.fields(asker).ok_or(Failure::BadArgument)?;
            waiters_of(vm, arguments.receiver())?.0.add_last(&mut vm.heap, asker);
            Ok(vm.yield_to_next(processor, vm.heap.boolean(false)))
        }
    }
}

fn exit_mutex(vm: &mut Vm, mutex: Oop) -> Answer<Transfer> {
    let next = waiters_of(vm, mutex)?.0.remove_first(&mut vm.heap);
    vm.heap.store(mutex, process_list::MUTEX_OWNER, next.map_or(vm.heap.nil(), Fields::oop));
    Ok(next.map_or(Transfer::returning(mutex), |next| vm.wake(next, mutex)))
}

/// When no other process could run, only a timer or an event can change that, so the time asked
/// for does not matter.
fn relinquish(vm: &mut Vm, receiver: Oop, microseconds: u32) -> Answer<Transfer> {
    let is_alone = !is_any_process_ready(&vm.heap);
    // One slice at a time. The idle process will be back, unless something better turns up.
    let is_collecting = is_alone && vm.heap.has_idle_work();
    let kept = vm.held.keep([receiver]);
    if is_collecting {
        vm.memory().collect_slice(true);
    }
    let (receiver, start, previous) = (vm.held.take_back(kept)[0], Instant::now(), active_process(&vm.heap));
    if is_alone && let Some(callback) = vm.when_idle.take() {
        callback(vm);
    } else if !vm.heap.wants_finalization && !vm.low_space.is_due {
        let limit = (!is_alone).then(|| start + Duration::from_micros(microseconds.into()));
        let limit = if is_collecting { Some(start) } else { limit };
        // Not even the sampler ticks meanwhile.
        vm.busy_with(Activity::IDLE, |vm| undisturbed(|| vm.signaller.events.idle(limit)));
        vm.statistics.idle_time += start.elapsed();
    }
    Ok(vm.serve_requests().map_or_else(|stop| stop, |()| vm.switch_from(previous, Top::Holding(receiver))))
}
