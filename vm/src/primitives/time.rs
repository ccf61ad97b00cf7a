//! Clocks and the timer.

use std::time::Duration;

use simoun_image::Oop;
use simoun_image::layout::Special;
use simoun_image::primitive as number;

use super::processes::register;
use crate::plugin::{Answer, Arguments, Failure, Plugin, primitive};
use crate::processes::clock::{Clock, MILLISECOND_MASK, Moment, SECONDS_FROM_1901_TO_1970};
use crate::runtime::Vm;

pub const PLUGIN: Plugin = Plugin {
    name: "",
    named: &[
        (
            "primitiveUtcWithOffset",
            primitive!(|vm: &mut Vm, arguments: Arguments| with_offset(
                vm,
                arguments,
                SECONDS_FROM_1901_TO_1970
            )),
        ),
        (
            "primitiveHighResClock",
            primitive!(|vm: &mut Vm, _: Oop| Ok(vm.clock.origin.steady.elapsed().as_nanos() as u64)),
        ),
        ("primitiveMillisecondClockMask", primitive!(|_: &mut Vm, _: Oop| Ok(MILLISECOND_MASK))),
    ],
    numbered: &[
        (number::MILLISECOND_CLOCK, primitive!(|vm: &mut Vm, _: Oop| Ok(vm.clock.milliseconds()))),
        (number::SIGNAL_AT_MILLISECONDS, primitive!(signal_at_milliseconds)),
        (number::SECONDS_CLOCK, primitive!(|vm: &mut Vm, _: Oop| Ok(vm.clock.local() / 1_000_000))),
        (number::UTC_MICROSECONDS, primitive!(|_: &mut Vm, _: Oop| Ok(Clock::utc()))),
        (number::LOCAL_MICROSECONDS, primitive!(|vm: &mut Vm, _: Oop| Ok(vm.clock.local()))),
        (number::SIGNAL_AT_MICROSECONDS, primitive!(signal_at_microseconds)),
        (number::UPDATE_TIME_ZONE, primitive!(update_time_zone)),
        (
            number::UTC_WITH_OFFSET,
            primitive!(|vm: &mut Vm, arguments: Arguments| with_offset(vm, arguments, 0)),
        ),
        (number::COARSE_UTC_MICROSECONDS, primitive!(|_: &mut Vm, _: Oop| Ok(Clock::utc()))),
        (number::COARSE_LOCAL_MICROSECONDS, primitive!(|vm: &mut Vm, _: Oop| Ok(vm.clock.local()))),
    ],
};

fn set_timer(vm: &mut Vm, semaphore: Oop, microseconds_from_now: Option<i64>) -> Answer<()> {
    let wait = microseconds_from_now.filter(|_| vm.heap.is_semaphore(semaphore));
    vm.signaller
        .events
        .set_timer(wait.and_then(|wait| Moment::after(Duration::from_micros(wait.max(0) as u64))));
    register(vm, Special::TimerSemaphore, semaphore)
}

fn signal_at_milliseconds(vm: &mut Vm, _: Oop, semaphore: Oop, tick: i64) -> Answer<()> {
    let now = vm.clock.milliseconds();
    set_timer(vm, semaphore, Some(tick.saturating_sub(now).saturating_mul(1000)))
}

/// A time of zero turns the timer off.
fn signal_at_microseconds(vm: &mut Vm, _: Oop, semaphore: Oop, time: i64) -> Answer<()> {
    set_timer(vm, semaphore, (time != 0).then(|| time.saturating_sub(Clock::utc())))
}

fn update_time_zone(vm: &mut Vm, _: Oop) -> Answer<()> {
    vm.clock.forget_zone();
    Ok(())
}

/// The time and the zone's offset, in a new Array or in the first two slots of the argument. The
/// time counts from `epoch`, which is in seconds after 1901.
fn with_offset(vm: &mut Vm, arguments: Arguments, epoch: i64) -> Answer {
    let utc = Clock::utc();
    let values = [vm.heap.integer(utc - epoch * 1_000_000), Oop::small(vm.clock.offset_at(utc))];
    if arguments.count() == 0 {
        return Ok(vm.heap.new_array(&values));
    }
    let holder: Oop = arguments.get(&vm.heap, 0)?;
    if !vm.heap.has_fields(holder, values.len()) || vm.heap.is_context(holder) {
        return Err(Failure::BadArgument);
    }
    vm.prepare_store(holder)?;
    vm.heap.store_all(holder, 0, &values);
    Ok(holder)
}
