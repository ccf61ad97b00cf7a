//! Clocks and the timer.

use simoun_image::Oop;
use simoun_image::layout::Special;

use super::processes::register;
use crate::clock::{Clock, MILLISECOND_MASK, milliseconds_since, time_zone_now};
use crate::plugin::{Answer, Arguments, Failure, Plugin, Vm, primitive};

pub const PLUGIN: Plugin = Plugin {
    name: "",
    named: &[
        (
            "primitiveUtcWithOffset",
            primitive!(|vm: &mut Vm, arguments: Arguments| with_offset(vm, arguments, Clock::unix())),
        ),
        (
            "primitiveHighResClock",
            primitive!(|vm: &mut Vm, _: Oop| Ok(vm.clock.origin.elapsed().as_nanos() as u64)),
        ),
        ("primitiveMillisecondClockMask", primitive!(|_: &mut Vm, _: Oop| Ok(MILLISECOND_MASK))),
    ],
    numbered: &[
        (135, primitive!(|vm: &mut Vm, _: Oop| Ok(milliseconds(vm)))),
        (136, primitive!(signal_at_milliseconds)),
        (137, primitive!(|vm: &mut Vm, _: Oop| Ok(vm.clock.local() / 1_000_000))),
        (240, primitive!(|_: &mut Vm, _: Oop| Ok(Clock::utc()))),
        (241, primitive!(|vm: &mut Vm, _: Oop| Ok(vm.clock.local()))),
        (242, primitive!(signal_at_microseconds)),
        (243, primitive!(update_time_zone)),
        (244, primitive!(|vm: &mut Vm, arguments: Arguments| with_offset(vm, arguments, Clock::utc()))),
        (245, primitive!(|_: &mut Vm, _: Oop| Ok(Clock::utc()))),
        (246, primitive!(|vm: &mut Vm, _: Oop| Ok(vm.clock.local()))),
    ],
};

fn milliseconds(vm: &Vm) -> i64 {
    milliseconds_since(vm.clock.origin)
}

fn set_timer(vm: &mut Vm, semaphore: Oop, microseconds_from_now: Option<i64>) -> Answer<()> {
    let due = microseconds_from_now.filter(|_| vm.is_semaphore(semaphore)).and_then(Clock::instant_after);
    vm.signaller.set_timer(due);
    register(vm, Special::TimerSemaphore, semaphore)
}

fn signal_at_milliseconds(vm: &mut Vm, _: Oop, semaphore: Oop, tick: i64) -> Answer<()> {
    set_timer(vm, semaphore, Some(tick.saturating_sub(milliseconds(vm)).saturating_mul(1000)))
}

/// A time of zero turns the timer off.
fn signal_at_microseconds(vm: &mut Vm, _: Oop, semaphore: Oop, time: i64) -> Answer<()> {
    set_timer(vm, semaphore, (time != 0).then(|| time.saturating_sub(Clock::utc())))
}

fn update_time_zone(vm: &mut Vm, _: Oop) -> Answer<()> {
    vm.clock.utc_offset = time_zone_now().0;
    Ok(())
}

/// The time and the zone's offset, in a new Array or in the first two slots of the argument.
fn with_offset(vm: &mut Vm, arguments: Arguments, microseconds: i64) -> Answer {
    vm.clock.utc_offset = time_zone_now().0;
    let values = [vm.heap.integer(microseconds), Oop::small(vm.clock.utc_offset)];
    if arguments.count() == 0 {
        return Ok(vm.heap.new_array(&values));
    }
    let holder: Oop = arguments.get(&vm.heap, 0)?;
    if !vm.heap.has_fields(holder, values.len()) || vm.is_context(holder) {
        return Err(Failure::BadArgument);
    }
    vm.prepare_store(holder)?;
    vm.heap.store_all(holder, 0, &values);
    Ok(holder)
}
