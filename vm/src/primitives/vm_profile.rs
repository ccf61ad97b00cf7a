//! What an image needs to profile the VM itself: samples of the instruction pointer, and a map of the
//! generated code to look them up in.

use simoun_image::Oop;
use simoun_image::primitive as number;

use super::Small;
use crate::plugin::{Answer, Arguments, Failure, Plugin, primitive};
use crate::runtime::Vm;

pub const PLUGIN: Plugin = Plugin {
    name: "",
    named: &[],
    numbered: &[
        (number::CLEAR_VM_PROFILE, primitive!(clear)),
        (number::CONTROL_VM_PROFILE, primitive!(control)),
        (number::VM_PROFILE_SAMPLES, primitive!(samples)),
        (number::CODE_CONSTITUENTS, primitive!(code_map)),
    ],
};

/// An image takes an address for one of its words.
fn require_wide_words(vm: &Vm) -> Answer<()> {
    (vm.heap.dialect.word_size == size_of::<u64>()).then_some(()).ok_or(Failure::Unsupported)
}

fn clear(vm: &mut Vm, _: Oop) -> Answer<()> {
    vm.profiling().addresses().clear();
    Ok(())
}

/// Starts or stops sampling, and answers how many samples there are. `room` is how many to keep.
fn control(vm: &mut Vm, _: Oop, is_on: bool, room: Option<Small>) -> Answer<usize> {
    require_wide_words(vm)?;
    let room = match room {
        Some(Small(..=0)) => return Err(Failure::Generic),
        Some(Small(count)) => count as usize,
        None => 0,
    };
    let mut profiling = vm.profiling();
    if is_on {
        profiling.start_keeping_addresses().or(Err(Failure::Unsupported))?;
    } else {
        profiling.stop_keeping_addresses();
    }
    let addresses = profiling.addresses();
    addresses.make_room_for(room);
    Ok(addresses.all().len())
}

/// Copies the samples into a bits object with room for as many as are kept, and answers their number.
/// Without an argument, answers whether they are being taken.
fn samples(vm: &mut Vm, arguments: Arguments) -> Answer {
    require_wide_words(vm)?;
    let buffer: Oop = match arguments.count() {
        0 => {
            let is_on = vm.profiling().keeps_addresses();
            return Ok(vm.heap.boolean(is_on));
        }
        1 => arguments.get(&vm.heap, 0)?,
        _ => return Err(Failure::BadNumberOfArguments),
    };
    let room = vm.heap.bits::<u8>(buffer).ok_or(Failure::BadArgument)?.len() / size_of::<u64>();
    let mut profiling = vm.profiling();
    let addresses = profiling.addresses();
    if room < addresses.capacity() {
        return Err(Failure::BadArgument);
    }
    let taken = addresses.all().to_vec();
    let target = vm.heap.bits_mut::<u8>(buffer).ok_or(Failure::NoModification)?;
    target[..size_of_val(&taken[..])].copy_from_slice(bytemuck::cast_slice(&taken));
    Ok(Oop::small(taken.len() as i64))
}

/// Answers an Array in which each method or label is followed by the address where it starts, in the
/// order of those addresses. An argument of true would ask for Cog's maps of pcs and its PICs as well.
fn code_map(vm: &mut Vm, arguments: Arguments) -> Answer {
    require_wide_words(vm)?;
    if arguments.count() > 0 && arguments.get::<bool>(&vm.heap, 0)? {
        return Err(Failure::Unsupported);
    }
    let (zone, heap) = (&vm.code.zone, &mut vm.heap);
    let mut codes: Vec<_> = zone.codes().collect();
    codes.sort_unstable_by_key(|code| code.start);
    let free = codes.last().map_or(zone.stubs().end, |code| code.start + code.size());
    // The image knows the start, the free part and the end by these names.
    let mut parts = vec![(heap.new_string(b"CogCode"), zone.base())];
    parts
        .extend(codes.iter().map(|code| (heap.follow(vm.code.entry(code.routine).method.get()), code.start)));
    parts.push((heap.new_string(b"CCFree"), free));
    parts.push((heap.new_string(b"CCEnd"), zone.base() + zone.capacity()));
    let pairs: Vec<_> =
        parts.into_iter().flat_map(|(part, start)| [part, heap.integer(start as u64)]).collect();
    Ok(heap.new_array(&pairs))
}
