//! Storing and loading image segments. Other VMs do both in place. Here the arrays are replaced, as
//! by `become:`.

use simoun_image::file::segment::{self, SegmentError};
use simoun_image::primitive as number;
use simoun_image::{Become, Format, Oop};

use super::objects::{check_become, exchange_identities};
use super::snapshot::without_frames;
use crate::plugin::{Answer, Arguments, Failure, Plugin, Transfer, primitive};
use crate::runtime::Vm;

pub const PLUGIN: Plugin = Plugin {
    name: "",
    named: &[],
    numbered: &[(number::STORE_SEGMENT, primitive!(store)), (number::LOAD_SEGMENT, primitive!(load))],
};

const REPLACE: Become = Become::OneWay { copy_hash: true };

fn failure(error: SegmentError) -> Failure {
    match error {
        SegmentError::Version => Failure::BadArgument,
        SegmentError::Damaged => Failure::Inappropriate,
        SegmentError::NoMemory => Failure::NoMemory,
        SegmentError::Inexpressible => Failure::LimitExceeded,
    }
}

fn check_replaceable(vm: &Vm, object: Oop) -> Answer<()> {
    check_become(vm, &[(object, object)], REPLACE)
}

/// Fills an array of words and one of out pointers, and cuts both down to what they hold.
fn store(vm: &mut Vm, arguments: Arguments) -> Answer<Transfer> {
    let send: Vec<Oop> = arguments.all().map(|oop| vm.heap.follow(oop)).collect();
    let [receiver, roots, words, out_pointers] = send[..] else { return Err(Failure::BadNumberOfArguments) };
    vm.heap.array(roots).ok_or(Failure::BadArgument)?;
    let word_room = vm.heap.elements::<u32>(words).ok_or(Failure::BadArgument)?.len();
    let pointer_room = vm.heap.array(out_pointers).ok_or(Failure::BadArgument)?.len();
    [words, out_pointers].into_iter().try_for_each(|array| check_replaceable(vm, array))?;

    let stored =
        without_frames(vm, arguments, receiver, |vm| segment::store(&vm.heap, roots, &vm.held.all()));
    let (contents, outside) = match stored {
        Ok(stored) => stored.map_err(failure)?,
        Err(stop) => return Ok(stop),
    };
    if contents.len() > word_room {
        return Err(Failure::WritePastObject);
    }
    if outside.len() > pointer_room {
        return Err(Failure::BadIndex);
    }
    let new_words = vm.heap.allocate(vm.heap.class_index(words), Format::WORDS, contents.len());
    vm.heap.elements_mut(new_words).expect("it was just made").copy_from_slice(&contents);
    let new_pointers = vm.heap.allocate_with(vm.heap.class_index(out_pointers), Format::INDEXABLE, &outside);
    Ok(exchange_identities(vm, &[(words, new_words), (out_pointers, new_pointers)], REPLACE, receiver))
}

/// Answers the array of roots. In Spur the segment becomes an Array of all its objects.
///
/// An older image finds them with `nextObject`, between what is left of the segment and the object
/// that used to follow it, which the receiver has kept. So that one has to move behind them.
fn load(vm: &mut Vm, receiver: Oop, words: Oop, out_pointers: Oop) -> Answer<Transfer> {
    let outside = vm.heap.array(out_pointers).ok_or(Failure::BadArgument)?.to_vec();
    vm.heap.elements::<u32>(words).ok_or(Failure::BadArgument)?;
    check_replaceable(vm, words)?;
    if vm.heap.dialect.is_spur() {
        let objects = segment::load(&mut vm.heap, words, &outside).map_err(failure)?.objects;
        let all = vm.heap.new_array(&objects);
        return Ok(exchange_identities(vm, &[(words, all)], REPLACE, objects[0]));
    }
    let kept: Vec<Oop> = vm.heap.references(receiver).iter().map(|&oop| vm.heap.follow(oop)).collect();
    let marker = vm.heap.objects_after(words).find(|object| kept.contains(object));
    let loaded = segment::load(&mut vm.heap, words, &outside).map_err(failure)?;
    let mut moves = vec![(words, loaded.remainder)];
    if let Some(marker) = marker.filter(|&marker| check_replaceable(vm, marker).is_ok()) {
        moves.push((marker, vm.heap.old_copy(marker)));
    }
    Ok(exchange_identities(vm, &moves, Become::Move, loaded.objects[0]))
}
