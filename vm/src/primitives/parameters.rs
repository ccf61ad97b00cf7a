//! The VM parameters of primitive 254. They are numbered as Cog numbers them, and each says of this VM
//! what it says of that one. Those that Cog leaves nil are nil.

use simoun_image::Oop;
use simoun_image::file::Settings;
use simoun_image::primitive as number;

use crate::plugin::{Answer, Arguments, Failure, FromOop, Plugin, primitive};
use crate::processes::clock::MILLISECOND_MASK;
use crate::runtime::Vm;
use crate::stack::SEGMENT_BYTES;

pub const PLUGIN: Plugin =
    Plugin { name: "", named: &[], numbered: &[(number::VM_PARAMETER, primitive!(parameter))] };

const COUNT: usize = 86;
const TENURES: usize = 11;
const ALLOCATED_BYTES: usize = 34;
const HEADER_FLAGS: usize = 48;
const GROWTH_RATIO: usize = 55;
const HEAP_LIMIT: usize = 67;
const MEAN_SCANNED_SEGMENTS: usize = 68;
const MOST_SCANNED_SEGMENTS: usize = 69;
const MIXED_ARITHMETIC: usize = 75;
/// These two are Pharo's.
const IMAGE_VERSION: usize = 79;
const SKIPS_PINNED_SEGMENTS: usize = 86;
/// The two lowest header flags are not the image's to see.
const HIDDEN_FLAG_BITS: u32 = 2;

const HAS_MULTIPLE_BYTECODE_SETS: u64 = 1;
const HAS_READ_ONLY_OBJECTS: u64 = 1 << 1;
const HAS_BACKING_UP_SUSPEND: u64 = 1 << 5;

/// Settings for another VM's collector, heartbeat and compiler, with their first values. Images set
/// them as they start, so they are kept and answered.
const HINTS: [(usize, u64); 8] =
    [(5, 0), (6, 0), (12, 0), (17, 0), (24, 32 << 20), (25, 16 << 20), (26, 0), (50, MOST_LITERALS)];
const MOST_LITERALS: u64 = (1 << 15) - 1;

/// What the image has set, where that is kept nowhere else.
#[derive(Default)]
struct Changes {
    hints: rustc_hash::FxHashMap<usize, Oop>,
    growth_ratio: Option<f64>,
    /// Added to the true counts, which `--stats` needs whole, since the image last set these.
    tenures: u64,
    allocated_bytes: u64,
}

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
    let changes = vm.proxy().state::<Changes>();
    if let Some(&hint) = changes.hints.get(&number) {
        return hint;
    }
    // The collector runs in full once old space has grown by its own size.
    let growth_ratio = changes.growth_ratio.unwrap_or(1.0);
    let (tenures, allocated_bytes) = (changes.tenures, changes.allocated_bytes);
    let value = match number {
        TENURES => vm.heap.statistics.tenured_objects.wrapping_add(tenures),
        ALLOCATED_BYTES => vm.heap.allocated_bytes().wrapping_add(allocated_bytes),
        GROWTH_RATIO => return vm.heap.float(growth_ratio),
        MEAN_SCANNED_SEGMENTS => {
            let counts = &vm.statistics;
            return vm.heap.float(counts.scanned_segments as f64 / counts.stack_scans.max(1) as f64);
        }
        MIXED_ARITHMETIC => return vm.heap.boolean(!vm.heap.settings.has(Settings::NO_MIXED_ARITHMETIC)),
        SKIPS_PINNED_SEGMENTS => return vm.heap.boolean(false),
        _ => {
            let size = size(vm, number).map(|size| size as u64);
            match size.or_else(|| count(vm, number)).or_else(|| setting(vm, number)) {
                Some(value) => value,
                None => return vm.heap.nil(),
            }
        }
    };
    vm.heap.integer(value)
}

/// How large things are now.
fn size(vm: &Vm, number: usize) -> Option<usize> {
    let heap = &vm.heap;
    Some(match number {
        // Before Spur, these were where the old objects and the young ones end, in one memory.
        1 if !heap.dialect.is_spur() => heap.old_bytes(),
        2 if !heap.dialect.is_spur() => heap.old_bytes() + heap.young_bytes(),
        1 => heap.old_capacity(),
        2 => heap.young_bytes(),
        3 => heap.old_capacity() + heap.young_capacity(),
        19 | 44 => heap.eden_capacity(),
        21 | 80 => heap.remembered_counts().0,
        33 => heap.statistics.last_scavenge.remembered,
        35 => heap.statistics.last_scavenge.survivors,
        39 => heap.mourners.len(),
        42 => vm.segments.count(),
        46 => vm.code.zone.capacity(),
        52 | 81 => heap.remembered_counts().1,
        // Old space is one segment.
        53 => 1,
        54 => heap.old_capacity() - heap.old_bytes(),
        64 => vm.code.zone.codes().count(),
        66 => SEGMENT_BYTES,
        HEAP_LIMIT => heap.limit(),
        76 => vm.segments.unused_headroom(),
        _ => return None,
    })
}

/// What has happened since the start, and how long it took.
fn count(vm: &Vm, number: usize) -> Option<u64> {
    let (gc, counts) = (&vm.heap.statistics, &vm.statistics);
    let milliseconds = |time: std::time::Duration| (time.as_micros() as u64 + 500) / 1000;
    Some(match number {
        // Each collection of old space marks once, and a full one compacts once.
        7 | 27 => gc.full_collections + gc.cycles,
        30 => gc.full_collections,
        8 => milliseconds(gc.old_space_time()),
        9 => gc.scavenges,
        10 => milliseconds(gc.scavenge_pauses.total),
        16 => counts.idle_time.as_micros() as u64,
        18 => milliseconds(gc.compacting_time),
        20 => vm.clock.started as u64,
        31 => gc.growths,
        32 => gc.shrinkings,
        36 => gc.last_end.map_or(0, |end| {
            vm.clock.origin.elapsed().saturating_sub(end.elapsed()).as_millis() as u64
                & MILLISECOND_MASK as u64
        }),
        38 => milliseconds(gc.last_scavenge.time),
        56 => counts.process_switches,
        57..=59 => counts.interrupt_checks,
        60 => counts.stack_overflows,
        61 => counts.spilled_segments,
        62 => vm.code.zone.sweeps,
        63 => milliseconds(vm.code.zone.sweep_time),
        MOST_SCANNED_SEGMENTS => counts.most_scanned_segments,
        72 => milliseconds(gc.old_space_time() - gc.compacting_time),
        // What never happens here: Cog's high-priority ticker, an overflow of the remembered set, other
        // phases of a collection, adding a segment, and Pharo's block compiler and permanent space.
        13..=15 | 22 | 28 | 29 | 37 | 73 | 74 | 77 | 78 | 82..=85 => 0,
        _ => return None,
    })
}

/// What the image's header says, and what the VM offers.
fn setting(vm: &Vm, number: usize) -> Option<u64> {
    let (settings, dialect) = (&vm.heap.settings, &vm.heap.dialect);
    Some(match number {
        23 => settings.extra_memory.into(),
        40 => dialect.word_size as u64,
        41 => dialect.format.into(),
        43 => settings.stack_pages.into(),
        45 => settings.eden_bytes.into(),
        47 => u64::from(settings.code_kilobytes) << 10,
        HEADER_FLAGS => settings.flags >> HIDDEN_FLAG_BITS,
        49 => u64::from(settings.external_semaphores).max(256),
        65 => HAS_MULTIPLE_BYTECODE_SETS | HAS_READ_ONLY_OBJECTS | HAS_BACKING_UP_SUSPEND,
        70 => crate::plugin::C_INTERFACE_VERSION.0.into(),
        71 => crate::plugin::C_INTERFACE_VERSION.1.into(),
        IMAGE_VERSION => settings.image_version.into(),
        _ => HINTS.iter().find(|&&(hint, _)| hint == number)?.1,
    })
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
        TENURES => {
            let change = narrow::<u64>(value)?.wrapping_sub(vm.heap.statistics.tenured_objects);
            vm.proxy().state::<Changes>().tenures = change;
        }
        ALLOCATED_BYTES => {
            let change = narrow::<u64>(value)?.wrapping_sub(vm.heap.allocated_bytes());
            vm.proxy().state::<Changes>().allocated_bytes = change;
        }
        GROWTH_RATIO => {
            let ratio = vm.heap.float_value(value).or(value.as_small().map(|whole| whole as f64));
            vm.proxy().state::<Changes>().growth_ratio = Some(ratio.ok_or(Failure::BadArgument)?);
        }
        // Zero means no limit of the image's own.
        HEAP_LIMIT => match usize::from_oop(&vm.heap, value).ok_or(Failure::BadArgument)? {
            0 => vm.heap.set_limit(usize::MAX),
            bytes => vm.heap.set_limit(bytes),
        },
        MEAN_SCANNED_SEGMENTS => (vm.statistics.stack_scans, vm.statistics.scanned_segments) = (0, 0),
        MOST_SCANNED_SEGMENTS => vm.statistics.most_scanned_segments = narrow(value)?,
        _ if value.is_immediate() && HINTS.iter().any(|&(hint, _)| hint == number) => {
            vm.proxy().state::<Changes>().hints.insert(number, value);
        }
        // Neither can be changed, and an image that tries loses nothing.
        19 | 74 => {}
        _ => return Err(Failure::BadArgument),
    }
    Ok(())
}
