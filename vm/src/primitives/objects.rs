//! Making objects, and their class, identity and flags.

use simoun_image::layout::context;
use simoun_image::primitive as number;
use simoun_image::{Become, BecomeError, ClassIndex, Format, Header, Oop, file};

use super::Small;
use crate::plugin::{Answer, Arguments, Failure, Plugin, Transfer, primitive};
use crate::processes::is_written_by_scheduling;
use crate::runtime::Vm;

pub const PLUGIN: Plugin = Plugin {
    name: "",
    named: &[("primitiveIsYoung", primitive!(|vm: &mut Vm, object: Oop| Ok(vm.heap.is_young(object))))],
    numbered: &[
        (number::NEW, primitive!(new)),
        (number::NEW_WITH_SIZE, primitive!(new_with_size)),
        (
            number::BECOME_FORWARD,
            primitive!(|vm: &mut Vm, from: Oop, to: Oop| exchange(
                vm,
                from,
                to,
                Become::OneWay { copy_hash: true }
            )),
        ),
        (number::IDENTITY_HASH, primitive!(identity_hash)),
        (number::IDENTICAL, primitive!(|_: &mut Vm, left: Oop, right: Oop| Ok(left == right))),
        (number::CLASS, primitive!(|vm: &mut Vm, object: Oop| Ok(vm.heap.class_of(object)))),
        (
            number::CHANGE_CLASS,
            primitive!(|vm: &mut Vm, object: Oop, example: Oop| change_class(
                vm,
                object,
                vm.heap.class_of(example)
            )),
        ),
        (
            number::BECOME,
            primitive!(|vm: &mut Vm, from: Oop, to: Oop| exchange(vm, from, to, Become::TwoWay)),
        ),
        (number::POINTS_TO, primitive!(points_to)),
        (number::SHALLOW_COPY, primitive!(shallow_copy)),
        (
            number::ADOPT_INSTANCE,
            primitive!(|vm: &mut Vm, class: Oop, object: Oop| change_class(vm, object, class)),
        ),
        (number::SET_IDENTITY_HASH, primitive!(has_or_set_identity_hash)),
        (number::IS_READ_ONLY, primitive!(|vm: &mut Vm, object: Oop| Ok(vm.heap.is_read_only(object)))),
        (number::SET_READ_ONLY, primitive!(set_read_only)),
        (number::COPY_FROM, primitive!(copy_from)),
        (number::NOT_IDENTICAL, primitive!(|_: &mut Vm, left: Oop, right: Oop| Ok(left != right))),
        (number::CLASS_HASH, primitive!(class_hash)),
        (number::MAX_IDENTITY_HASH, primitive!(|vm: &mut Vm, _: Oop| Ok(vm.heap.dialect.hash_mask()))),
        (number::BYTES_OF_INSTANCE, primitive!(bytes_of_instance)),
        (
            number::BYTES_OF_OBJECT,
            primitive!(|vm: &mut Vm, object: Oop| Ok(file::saved_size(&vm.heap, object))),
        ),
        (number::IS_PINNED, primitive!(is_pinned)),
        (number::SET_PINNED, primitive!(set_pinned)),
        (
            number::BECOME_FORWARD_KEEPING_HASH,
            primitive!(|vm: &mut Vm, from: Oop, to: Oop| exchange(
                vm,
                from,
                to,
                Become::OneWay { copy_hash: false }
            )),
        ),
        (
            number::BECOME_FORWARD_CHOOSING_HASH,
            primitive!(|vm: &mut Vm, from: Oop, to: Oop, copy_hash: bool| exchange(
                vm,
                from,
                to,
                Become::OneWay { copy_hash }
            )),
        ),
        (
            number::NEW_PINNED,
            primitive!(
                |vm: &mut Vm, class: Oop| new(vm, class).map(|object| vm.heap.set_pinned(object, true))
            ),
        ),
        (number::NEW_PINNED_WITH_SIZE, primitive!(new_pinned_with_size)),
        // These two need not clear the object, but may.
        (number::NEW_UNCLEARED, primitive!(new_with_size)),
        (number::NEW_PINNED_UNCLEARED, primitive!(new_pinned_with_size)),
    ],
};

pub(super) fn new(vm: &mut Vm, class: Oop) -> Answer {
    let shape = vm.heap.class_format(class).filter(|shape| !shape.kind.is_indexable());
    shape.and_then(|_| vm.heap.instantiate(class, 0)).ok_or(Failure::BadReceiver)
}

pub(super) fn new_with_size(vm: &mut Vm, class: Oop, size: u64) -> Answer {
    let kind = vm.heap.class_format(class).ok_or(Failure::BadReceiver)?.kind;
    let is_float = vm.heap.index_of_class(class) == Some(ClassIndex::BOXED_FLOAT);
    if kind.is_method()
        || kind == Format::FORWARDER
        || !kind.is_indexable() && size != 0
        || is_float && size != 2
    {
        return Err(Failure::BadReceiver);
    }
    // The heap may have room for an object that a 32-bit image could not address, or be saved with.
    let fits = size.saturating_mul(element_size(vm, kind) as u64) >> (8 * vm.heap.dialect.word_size - 1) == 0;
    fits.then(|| vm.heap.instantiate(class, size as usize)).flatten().ok_or(Failure::NoMemory)
}

/// In bytes, as the image sees it.
fn element_size(vm: &Vm, kind: Format) -> usize {
    if kind.is_pointers() { vm.heap.dialect.word_size } else { 1 << kind.element_shift() }
}

pub(super) fn new_pinned_with_size(vm: &mut Vm, class: Oop, size: u64) -> Answer {
    new_with_size(vm, class, size).map(|object| vm.heap.set_pinned(object, true))
}

fn shallow_copy(vm: &mut Vm, object: Oop) -> Answer {
    if vm.heap.is_context(object) {
        Ok(vm.stack().copy_context(object))
    } else if vm.heap.has_room_for(Format::INDEXABLE, vm.heap.slot_count(object)) {
        Ok(vm.heap.shallow_copy(object))
    } else {
        Err(Failure::NoMemory)
    }
}

fn copy_from(vm: &mut Vm, object: Oop, original: Oop) -> Answer<()> {
    if vm.heap.is_context(object) || vm.heap.method(object).is_some() {
        return Err(Failure::Unsupported);
    }
    vm.prepare_store(object)?;
    vm.heap.copy_contents(original, object).then_some(()).ok_or(Failure::BadArgument)
}

fn points_to(vm: &mut Vm, object: Oop, wanted: Oop) -> Answer<bool> {
    // Images use this as a quick `identityIncludes:` for literal Arrays.
    if let Some(elements) = vm.heap.array(object) {
        return Ok(elements.iter().any(|&element| vm.heap.follow(element) == wanted));
    }
    let object = if vm.heap.is_context(object) { vm.stack().copy_context(object) } else { object };
    let slots = vm.heap.references(object).iter().skip(usize::from(vm.heap.method(object).is_some()));
    Ok(slots.map(|&slot| vm.heap.follow(slot)).any(|slot| slot == wanted))
}

fn exchange(vm: &mut Vm, from: Oop, to: Oop, how: Become) -> Answer<Transfer> {
    let (sources, targets) =
        (vm.heap.array(from).ok_or(Failure::BadReceiver)?, vm.heap.array(to).ok_or(Failure::BadArgument)?);
    if sources.len() != targets.len() {
        return Err(Failure::BadArgument);
    }
    let pairs: Vec<_> =
        sources.iter().zip(targets).map(|(&a, &b)| (vm.heap.follow(a), vm.heap.follow(b))).collect();
    check_become(vm, &pairs, how)?;
    Ok(exchange_identities(vm, &pairs, how, from))
}

/// The pairs have passed `check_become`.
pub(super) fn exchange_identities(vm: &mut Vm, pairs: &[(Oop, Oop)], how: Become, answer: Oop) -> Transfer {
    let onward = vm.memory().exchange_identities(pairs, how, answer);
    vm.follow(onward)
}

pub(super) fn check_become(vm: &Vm, pairs: &[(Oop, Oop)], how: Become) -> Answer<()> {
    vm.heap.check_become(pairs, how).map_err(|error| match error {
        BecomeError::Inappropriate => Failure::Inappropriate,
        BecomeError::ReadOnly => Failure::NoModification,
        BecomeError::Pinned => Failure::ObjectIsPinned,
    })
}

fn change_class(vm: &mut Vm, object: Oop, class: Oop) -> Answer<()> {
    if object.is_immediate() || (vm.heap.nil()..=vm.heap.boolean(true)).contains(&object) {
        return Err(Failure::BadReceiver);
    }
    vm.prepare_store(object)?;
    if !vm.heap.change_class(object, class) {
        return Err(Failure::BadReceiver);
    }
    vm.memory().forget_facts_about(object, "an object changed class");
    Ok(())
}

fn identity_hash(vm: &mut Vm, object: Oop) -> Answer<u32> {
    Ok(vm.heap.identity_hash(object).ok_or(Failure::BadReceiver)? & vm.heap.dialect.hash_mask())
}

/// A class's hash is its place in the class table, which it is given now if need be.
fn class_hash(vm: &mut Vm, class: Oop) -> Answer<u32> {
    if vm.heap.header(class).is_some_and(|header| header.hash() == 0) {
        vm.heap.register_class(class);
    }
    identity_hash(vm, class)
}

/// With no argument, whether there is a hash yet. Otherwise sets it and answers the old one; a
/// last argument of `true` says that the object is a class which is to have that index.
fn has_or_set_identity_hash(vm: &mut Vm, arguments: Arguments) -> Answer {
    let values: Vec<Oop> = arguments.all().map(|oop| vm.heap.follow(oop)).collect();
    let (object, hash, is_class) = match values[..] {
        [object] => {
            return Ok(vm.heap.boolean(vm.heap.header(object).is_some_and(|header| header.hash() != 0)));
        }
        [object, hash, flag] if !flag.is_small() => {
            (object, hash, vm.heap.boolean_value(flag).ok_or(Failure::BadArgument)?)
        }
        [.., object, hash] => (object, hash, false),
        [] => unreachable!("every send has a receiver"),
    };
    let old = vm.heap.header(object).ok_or(Failure::BadReceiver)?.hash();
    let hash =
        hash.as_index().filter(|&hash| hash as u64 <= Header::HASH_MASK).ok_or(Failure::BadArgument)? as u32;
    if is_class && vm.heap.class_format(object).is_none() {
        return Err(Failure::BadReceiver);
    }
    // Another class's instances are not to be taken over.
    let is_taken = vm.heap.not_nil(vm.heap.class_at(ClassIndex(hash))).is_some_and(|class| class != object);
    if is_class && (is_taken || ClassIndex(hash) < ClassIndex::FIRST_ORDINARY) {
        return Err(Failure::BadArgument);
    }
    let index = is_class.then_some(ClassIndex(hash)).or(vm.heap.index_of_class(object));
    vm.heap.set_identity_hash(object, hash);
    if let Some(index) = index {
        vm.heap.set_class_at(index, object);
    }
    if vm.heap.has_flag(object, Header::KNOWN) {
        vm.sends().follow_site_selectors();
        vm.jit().flush_all();
    }
    Ok(Oop::small(old.into()))
}

/// The VM stores into contexts, processes and their lists without asking, so those must stay writable.
fn set_read_only(vm: &mut Vm, object: Oop, read_only: bool) -> Answer<bool> {
    let format = vm.heap.format_of(object).ok_or(Failure::BadReceiver)?;
    let is_scheduling = is_written_by_scheduling(&vm.heap, object);
    if read_only
        && (vm.heap.is_context(object) || is_scheduling || matches!(format, Format::WEAK | Format::EPHEMERON))
    {
        return Err(Failure::Inappropriate);
    }
    let was = vm.heap.is_read_only(object);
    vm.heap.set_flag(object, Header::READ_ONLY, read_only);
    Ok(was)
}

fn is_pinned(vm: &mut Vm, object: Oop) -> Answer<bool> {
    vm.heap.header(object).map(|header| header.has(Header::PINNED)).ok_or(Failure::BadReceiver)
}

fn set_pinned(vm: &mut Vm, object: Oop, pinned: bool) -> Answer<Transfer> {
    let was = is_pinned(vm, object)?;
    if vm.heap.is_context(object) && vm.segments.is_frame_pointer(vm.heap.fetch(object, context::SENDER)) {
        return Err(Failure::BadReceiver);
    }
    let object = if pinned && vm.heap.is_young(object) { vm.memory().tenure(object) } else { object };
    vm.heap.set_pinned(object, pinned);
    Ok(Transfer::returning(vm.heap.boolean(was)))
}

fn bytes_of_instance(vm: &mut Vm, arguments: Arguments) -> Answer<usize> {
    let shape = vm.heap.class_format(arguments.receiver()).ok_or(Failure::BadReceiver)?;
    if shape.kind.is_indexable() != (arguments.count() > 0) {
        return Err(Failure::BadReceiver);
    }
    let size = if arguments.count() == 0 { 0 } else { arguments.get::<Small>(&vm.heap, 0)?.0 };
    let size = usize::try_from(size).ok().filter(|&size| size >> 56 == 0).ok_or(Failure::BadArgument)?;
    let (word_size, bytes) = (vm.heap.dialect.word_size, (shape.named + size) * element_size(vm, shape.kind));
    Ok(file::spur_footprint(bytes.div_ceil(word_size), word_size))
}
