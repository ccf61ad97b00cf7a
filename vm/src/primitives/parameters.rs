//! The VM parameters of primitive 254. One that has no meaning here is nil.

use simoun_image::Oop;
use simoun_image::file::Settings;

use super::memory::free_bytes;
use crate::plugin::{Answer, Arguments, Failure, Plugin, Vm, primitive};
use crate::stack::SEGMENT_BYTES;

pub const PLUGIN: Plugin = Plugin { name: "", named: &[], numbered: &[(254, primitive!(parameter))] };

const COUNT: usize = 86;
const HEADER_FLAGS: usize = 48;
const MIXED_ARITHMETIC: usize = 75;
/// These two are Pharo's.
const IMAGE_VERSION: usize = 79;
const SKIPS_PINNED_SEGMENTS: usize = 86;
/// The two lowest header flags are not the image's to see.
const HIDDEN_FLAG_BITS: u32 = 2;

const HAS_MULTIPLE_BYTECODE_SETS: u64 = 1;
const HAS_READ_ONLY_OBJECTS: u64 = 1 << 1;
const HAS_BACKING_UP_SUSPEND: u64 = 1 << 5;

/// Hints for another VM's collector. Images set them as they start, so they are kept and answered.
const HINTS: [(usize, u64); 7] = [(5, 0), (6, 0), (11, 0), (24, 32 << 20), (25, 16 << 20), (26, 0), (67, 0)];

#[derive(Default)]
struct Hints(rustc_hash::FxHashMap<usize, Oop>);

fn parameter(vm: &mut Vm, arguments: Arguments) -> Answer {
    if arguments.count() == 0 {
        let all: Vec<Oop> = (1..=COUNT).map(|number| get(vm, number)).collect();
        return Ok(vm.heap.new_array(&all));
    }
    let number = arguments
        .get(&vm.heap, 0)
        .ok()
        .filter(|number| (1..=COUNT).contains(number))
        .ok_or(Failure::BadArgument)?;
    let old = get(vm, number);
    if arguments.count() > 1 {
        set(vm, number, arguments.get(&vm.heap, 1)?)?;
    }
    Ok(old)
}

fn get(vm: &mut Vm, number: usize) -> Oop {
    if let Some(&hint) = vm.state::<Hints>().0.get(&number) {
        return hint;
    }
    let (heap, gc, counts) = (&vm.heap, &vm.heap.statistics, &vm.statistics);
    let value = match number {
        1 => heap.old_bytes() as u64,
        2 => heap.young_bytes() as u64,
        3 => (heap.old_bytes() + heap.eden_capacity()) as u64,
        7 => gc.full_collections,
        8 => gc.full_collection_time.as_millis() as u64,
        9 => gc.scavenges,
        10 => gc.scavenge_time.as_millis() as u64,
        16 => counts.idle_time.as_micros() as u64,
        19 | 44 => heap.eden_capacity() as u64,
        20 => vm.clock.started as u64,
        23 => heap.settings.extra_memory.into(),
        34 => gc.allocated_bytes + heap.young_bytes() as u64,
        39 => heap.mourners.len() as u64,
        40 => heap.dialect.word_size as u64,
        41 => heap.dialect.format.into(),
        42 => vm.segments.count() as u64,
        43 => heap.settings.stack_pages.into(),
        45 => heap.settings.eden_bytes.into(),
        46 => vm.jit.zone.capacity() as u64,
        47 => u64::from(heap.settings.code_kilobytes) << 10,
        HEADER_FLAGS => heap.settings.flags >> HIDDEN_FLAG_BITS,
        49 => u64::from(heap.settings.external_semaphores).max(256),
        53 => 1,
        IMAGE_VERSION => heap.settings.image_version.into(),
        SKIPS_PINNED_SEGMENTS => return heap.boolean(false),
        54 => free_bytes(vm) as u64,
        56 => counts.process_switches,
        57..=59 => counts.interrupt_checks,
        60 => counts.stack_overflows,
        61 => counts.spilled_segments,
        64 => vm.jit.zone.codes().count() as u64,
        65 => HAS_MULTIPLE_BYTECODE_SETS | HAS_READ_ONLY_OBJECTS | HAS_BACKING_UP_SUSPEND,
        66 => SEGMENT_BYTES as u64,
        67 => heap.limit() as u64,
        // The collector runs in full once the heap has doubled.
        55 => return vm.heap.float(1.0),
        MIXED_ARITHMETIC => return heap.boolean(!heap.settings.has(Settings::NO_MIXED_ARITHMETIC)),
        // Counts of things that never happen here. Images do arithmetic on them.
        18 | 21 | 22 | 27..=33 | 35..=38 | 52 | 62 | 63 | 68 | 69 | 72..=74 | 76..=78 | 80..=85 => 0,
        _ => match HINTS.iter().find(|&&(hint, _)| hint == number) {
            Some(&(_, initial)) => initial,
            None => return heap.nil(),
        },
    };
    vm.heap.integer(value)
}

fn set(vm: &mut Vm, number: usize, value: Oop) -> Answer<()> {
    fn narrow<T: TryFrom<i64>>(value: Oop) -> Answer<T> {
        value.as_small().and_then(|value| T::try_from(value).ok()).ok_or(Failure::BadArgument)
    }
    let is_true = vm.heap.boolean_value(value);
    let settings = &mut vm.heap.settings;
    match number {
        23 => settings.extra_memory = narrow(value)?,
        43 => settings.stack_pages = narrow(value)?,
        45 => settings.eden_bytes = narrow(value)?,
        47 => {
            settings.code_kilobytes =
                (narrow::<u32>(value)? >> 10).try_into().or(Err(Failure::BadArgument))?
        }
        HEADER_FLAGS => {
            let hidden = settings.flags & ((1 << HIDDEN_FLAG_BITS) - 1);
            settings.flags = u64::from(narrow::<u16>(value)?) << HIDDEN_FLAG_BITS | hidden;
        }
        IMAGE_VERSION => settings.image_version = narrow(value)?,
        // There is one segment.
        SKIPS_PINNED_SEGMENTS if is_true.is_some() => {}
        49 => settings.external_semaphores = narrow(value)?,
        MIXED_ARITHMETIC => {
            let flag = if is_true.ok_or(Failure::BadArgument)? { 0 } else { Settings::NO_MIXED_ARITHMETIC };
            settings.flags = settings.flags & !Settings::NO_MIXED_ARITHMETIC | flag;
        }
        _ if value.is_immediate() && (number == 55 || HINTS.iter().any(|&(hint, _)| hint == number)) => {
            vm.state::<Hints>().0.insert(number, value);
        }
        // Resetting a count is harmless, and the count stays true.
        19 | 34 | 55 | 68 | 69 | 74 => {}
        _ => return Err(Failure::BadArgument),
    }
    Ok(())
}
