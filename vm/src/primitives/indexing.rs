//! `at:`, `at:put:`, `size` and their kin, for every format of object.

use simoun_image::primitive as number;
use simoun_image::{ClassIndex, Format, Heap, Oop};

use super::{Index, Small, contexts};
use crate::plugin::{Answer, Arguments, Failure, Plugin, Transfer, primitive};
use crate::runtime::Vm;

pub const PLUGIN: Plugin = Plugin {
    name: "",
    named: &[],
    numbered: &[
        (number::AT, primitive!(at)),
        (number::AT_PUT, primitive!(at_put)),
        (number::SIZE, primitive!(size)),
        (number::CHARACTER_AT, primitive!(character_at)),
        (number::CHARACTER_AT_PUT, primitive!(character_at_put)),
        (number::INST_VAR_AT, primitive!(variable_at)),
        (number::INST_VAR_AT_PUT, primitive!(variable_at_put)),
        (number::REPLACE, primitive!(replace)),
        (
            number::SHORT_AT,
            primitive!(|vm: &mut Vm, object: Oop, index: Index| raw_at::<i16>(&vm.heap, object, index)),
        ),
        (
            number::SHORT_AT_PUT,
            primitive!(|vm: &mut Vm, object: Oop, index: Index, value: i16| raw_at_put(
                vm, object, index, value
            )),
        ),
        (number::FILL, primitive!(fill)),
        (number::COMPARE_BYTES, primitive!(compare_bytes)),
        (number::SIGNED_AT, primitive!(signed_at)),
        (number::SIGNED_AT_PUT, primitive!(signed_at_put)),
        (number::SLOT_AT, primitive!(slot_at)),
        (number::SLOT_AT_PUT, primitive!(slot_at_put)),
        (number::CONTEXT_AT, primitive!(at)),
        (number::CONTEXT_AT_PUT, primitive!(at_put)),
        (number::CONTEXT_SIZE, primitive!(size)),
        (number::FLOAT_AT, primitive!(float_at)),
        (number::FLOAT_AT_PUT, primitive!(float_at_put)),
    ],
};

/// Evaluates `$body` with `$element` as the unsigned or the signed type of the format's elements.
macro_rules! by_width {
    ($format:expr, $element:ident in [$($type:ty),*] => $body:expr) => {{
        let width = 1 << $format.element_shift();
        $(if width == size_of::<$type>() {
            type $element = $type;
            #[allow(clippy::useless_conversion, reason = "one body serves every width")]
            let result = $body;
            result
        } else)* {
            unreachable!("elements are 1, 2, 4 or 8 bytes wide")
        }
    }};
}

#[inline(always)]
fn indexable_format(heap: &Heap, object: Oop) -> Answer<Format> {
    let format = heap.format_of(object).ok_or(Failure::Inappropriate)?;
    if format.is_indexable() { Ok(format) } else { Err(Failure::BadReceiver) }
}

fn bits_format(heap: &Heap, object: Oop) -> Answer<Format> {
    heap.format_of(object).filter(|format| format.is_bits()).ok_or(Failure::BadReceiver)
}

#[inline(always)]
fn raw_at<T: bytemuck::Pod>(heap: &Heap, object: Oop, index: Index) -> Answer<T> {
    heap.bits(object).ok_or(Failure::BadReceiver)?.get(index.0).copied().ok_or(Failure::BadIndex)
}

#[inline(always)]
fn raw_at_put<T: bytemuck::Pod>(vm: &mut Vm, object: Oop, index: Index, value: T) -> Answer<T> {
    bits_format(&vm.heap, object)?;
    *vm.heap.bits_mut(object).ok_or(Failure::NoModification)?.get_mut(index.0).ok_or(Failure::BadIndex)? =
        value;
    Ok(value)
}

#[inline(always)]
fn unsigned_at(heap: &Heap, object: Oop, format: Format, index: Index) -> Answer<u64> {
    by_width!(format, Element in [u8, u32, u16, u64] => raw_at::<Element>(heap, object, index).map(Into::into))
}

#[inline(always)]
fn unsigned_at_put(vm: &mut Vm, object: Oop, format: Format, index: Index, value: Option<u64>) -> Answer<()> {
    vm.prepare_store(object)?;
    if index.0 >= vm.heap.element_count(object) {
        return Err(Failure::BadIndex);
    }
    by_width!(format, Element in [u8, u32, u16, u64] => {
        let value = value.and_then(|value| Element::try_from(value).ok()).ok_or(Failure::BadArgument)?;
        raw_at_put(vm, object, index, value).map(drop)
    })
}

/// The oldest images count a Float's two words from the other end.
#[inline(always)]
fn bits_index(heap: &Heap, object: Oop, index: Index) -> Index {
    let is_reversed = heap.class_index(object) == ClassIndex::BOXED_FLOAT && heap.dialect.floats_start_high();
    Index(index.0 ^ usize::from(is_reversed))
}

/// A method is indexed by pc, and only its bytecodes may be reached.
fn bytecode_index(heap: &Heap, method: Oop, index: Index) -> Answer<usize> {
    let parts = heap.method(method).ok_or(Failure::BadReceiver)?;
    (index.0 + 1)
        .checked_sub(heap.initial_pc(parts.header))
        .filter(|&pc| pc < parts.bytecodes.len())
        .ok_or(Failure::BadIndex)
}

#[inline(always)]
fn at(vm: &mut Vm, object: Oop, index: Index) -> Answer {
    let format = indexable_format(&vm.heap, object)?;
    if format.is_bits() {
        let element = unsigned_at(&vm.heap, object, format, bits_index(&vm.heap, object, index))?;
        Ok(vm.heap.integer(element))
    } else if format.is_method() {
        let pc = bytecode_index(&vm.heap, object, index)?;
        Ok(Oop::small(vm.heap.method(object).ok_or(Failure::BadReceiver)?.bytecodes[pc].into()))
    } else if vm.heap.is_context(object) {
        contexts::temporary_at(vm, object, index)
    } else {
        vm.heap
            .references(object)
            .get(vm.heap.named_count(object) + index.0)
            .copied()
            .ok_or(Failure::BadIndex)
    }
}

#[inline(always)]
fn at_put(vm: &mut Vm, object: Oop, index: Index, value: Oop) -> Answer<Transfer> {
    let format = indexable_format(&vm.heap, object)?;
    if format.is_bits() {
        unsigned_at_put(
            vm,
            object,
            format,
            bits_index(&vm.heap, object, index),
            vm.heap.integer_value(value),
        )?;
    } else if format.is_method() {
        let pc = bytecode_index(&vm.heap, object, index)?;
        let byte = vm.heap.integer_value(value).ok_or(Failure::BadArgument)?;
        let onward = vm.memory().edit_method(object, value, |heap| {
            heap.bytecodes_mut(object).expect("it is a method")[pc] = byte
        })?;
        return Ok(vm.follow(onward));
    } else if vm.heap.is_context(object) {
        return contexts::temporary_at_put(vm, object, index, value);
    } else {
        return slot_at_put(vm, object, Index(vm.heap.named_count(object) + index.0), value);
    }
    Ok(Transfer::returning(value))
}

#[inline(always)]
fn size(vm: &mut Vm, object: Oop) -> Answer<usize> {
    indexable_format(&vm.heap, object).or(Err(Failure::BadReceiver))?;
    Ok(match vm.heap.method(object) {
        Some(method) => vm.heap.initial_pc(method.header) - 1 + method.bytecodes.len(),
        None if vm.heap.is_context(object) => vm.stack().stack_depth(object),
        None => vm.heap.element_count(object) - vm.heap.named_count(object),
    })
}

fn character_at(vm: &mut Vm, string: Oop, index: Index) -> Answer {
    let code = unsigned_at(&vm.heap, string, bits_format(&vm.heap, string)?, index)?;
    vm.heap.character(code).ok_or(Failure::BadReceiver)
}

fn character_at_put(vm: &mut Vm, string: Oop, index: Index, character: Oop) -> Answer {
    unsigned_at_put(
        vm,
        string,
        bits_format(&vm.heap, string)?,
        index,
        vm.heap.character_code(character).map(Into::into),
    )?;
    Ok(character)
}

/// Spur's `instVarAt:` stops at the named variables. Older VMs' went on into the indexable ones.
fn require_named(heap: &Heap, object: Oop, index: Index) -> Answer<()> {
    let shape = heap.class_format(heap.class_of(object)).filter(|_| heap.dialect.is_spur());
    let is_beyond = shape.is_some_and(|shape| shape.kind.is_indexable() && index.0 >= shape.named);
    if is_beyond { Err(Failure::BadIndex) } else { Ok(()) }
}

fn variable_at(vm: &mut Vm, object: Oop, index: Index) -> Answer {
    require_named(&vm.heap, object, index)?;
    slot_at(vm, object, index)
}

fn variable_at_put(vm: &mut Vm, object: Oop, index: Index, value: Oop) -> Answer<Transfer> {
    require_named(&vm.heap, object, index)?;
    slot_at_put(vm, object, index, value)
}

/// Named and indexable slots alike, counted together.
fn slot_at(vm: &mut Vm, object: Oop, index: Index) -> Answer {
    match vm.heap.format_of(object).ok_or(Failure::BadReceiver)? {
        format if !format.is_pointers() => at(vm, object, index),
        _ if index.0 >= vm.heap.slot_count(object) => Err(Failure::BadIndex),
        _ => Ok(vm.stack().read_field(object, index.0)),
    }
}

#[inline(always)]
fn slot_at_put(vm: &mut Vm, object: Oop, index: Index, value: Oop) -> Answer<Transfer> {
    let format = vm.heap.format_of(object).ok_or(Failure::BadReceiver)?;
    if !format.is_pointers() {
        return bits_at_put(vm, object, index, value);
    }
    vm.prepare_store(object)?;
    if index.0 >= vm.heap.slot_count(object) {
        return Err(Failure::BadIndex);
    }
    if vm.heap.is_context(object) {
        return Ok(vm.write_field(object, index.0, value, Some(value)));
    }
    vm.heap.store(object, index.0, value);
    Ok(Transfer::returning(value))
}

#[inline(never)]
fn bits_at_put(vm: &mut Vm, object: Oop, index: Index, value: Oop) -> Answer<Transfer> {
    at_put(vm, object, index, value)
}

fn signed_at(vm: &mut Vm, object: Oop, index: Index) -> Answer<i64> {
    by_width!(bits_format(&vm.heap, object)?, Element in [i8, i16, i32, i64] => {
        raw_at::<Element>(&vm.heap, object, index).map(Into::into)
    })
}

fn signed_at_put(vm: &mut Vm, object: Oop, index: Index, value: Oop) -> Answer {
    by_width!(bits_format(&vm.heap, object)?, Element in [i8, i16, i32, i64] => {
        let element: Element = vm.heap.integer_value(value).ok_or(Failure::BadArgument)?;
        raw_at_put(vm, object, index, element).and(Ok(value))
    })
}

/// Elements of 32 bits are single precision, and those of 64 double.
fn float_at(vm: &mut Vm, object: Oop, index: Index) -> Answer<f64> {
    match bits_format(&vm.heap, object)?.kind() {
        Format::WORDS => raw_at::<f32>(&vm.heap, object, index).map(f64::from),
        Format::DOUBLE_WORDS => raw_at(&vm.heap, object, index),
        _ => Err(Failure::BadReceiver),
    }
}

fn float_at_put(vm: &mut Vm, object: Oop, index: Index, value: Oop) -> Answer {
    let float = vm
        .heap
        .float_value(value)
        .or(value.as_small().map(|integer| integer as f64))
        .ok_or(Failure::BadArgument)?;
    match bits_format(&vm.heap, object)?.kind() {
        Format::WORDS => raw_at_put(vm, object, index, float as f32).and(Ok(value)),
        Format::DOUBLE_WORDS => raw_at_put(vm, object, index, float).and(Ok(value)),
        _ => Err(Failure::BadReceiver),
    }
}

fn fill(vm: &mut Vm, object: Oop, value: u64) -> Answer<()> {
    by_width!(bits_format(&vm.heap, object)?, Element in [u8, u16, u32, u64] => {
        let element = Element::try_from(value).or(Err(Failure::BadArgument))?;
        vm.heap.elements_mut::<Element>(object).ok_or(Failure::NoModification)?.fill(element);
    });
    Ok(())
}

/// `replaceFrom:to:with:startingAt:`. Where the ranges overlap, it copies from the front.
fn replace(vm: &mut Vm, to: Oop, first: Index, last: Small, from: Oop, start: Index) -> Answer<()> {
    let (Some(format), Some(source)) = (vm.heap.format_of(to), vm.heap.format_of(from)) else {
        return Err(Failure::Inappropriate);
    };
    let count =
        usize::try_from(last.0).ok().and_then(|last| last.checked_sub(first.0)).ok_or(Failure::BadIndex)?;
    let are_pointers =
        format.is_pointers() && source.is_pointers() && !vm.heap.is_context(to) && !vm.heap.is_context(from);
    if !are_pointers && (!format.is_bits() || format.kind() != source.kind()) {
        return Err(Failure::Inappropriate);
    }
    vm.prepare_store(to)?;
    let heap = &mut vm.heap;
    if are_pointers {
        let (from, to) = ((from, heap.named_count(from) + start.0), (to, heap.named_count(to) + first.0));
        return heap.copy_slots(from, to, count).then_some(()).ok_or(Failure::BadIndex);
    }
    if first.0 + count > heap.element_count(to) || start.0 + count > heap.element_count(from) {
        return Err(Failure::BadIndex);
    }
    let [first, start, count] = [first.0, start.0, count].map(|elements| elements << format.element_shift());
    let (bytes, others) = heap.bits_mut_and_others::<u8>(to).ok_or(Failure::BadReceiver)?;
    match others.bits(from) {
        Some(source) => bytes[first..first + count].copy_from_slice(&source[start..start + count]),
        None if (start..start + count).contains(&first) => {
            (0..count).for_each(|index| bytes[first + index] = bytes[start + index])
        }
        None => bytes.copy_within(start..start + count, first),
    }
    Ok(())
}

/// The difference between the first bytes that differ, or else between the sizes. A second
/// argument gives each byte its place in the order.
fn compare_bytes(vm: &mut Vm, arguments: Arguments) -> Answer<i64> {
    let bytes = |oop| vm.heap.bytes(oop).ok_or(Failure::BadArgument);
    let (left, right) = (bytes(arguments.receiver())?, bytes(arguments.get(&vm.heap, 0)?)?);
    let order: Option<&[u8; 256]> = match arguments.count() {
        1 => None,
        2 => Some(bytes(arguments.get(&vm.heap, 1)?)?.try_into().or(Err(Failure::BadArgument))?),
        _ => return Err(Failure::BadNumberOfArguments),
    };
    let place = |byte: u8| i64::from(order.map_or(byte, |order| order[byte as usize]));
    let difference = left
        .iter()
        .zip(right)
        .filter(|(a, b)| a != b)
        .map(|(&a, &b)| place(a) - place(b))
        .find(|&it| it != 0);
    Ok(difference.unwrap_or(left.len() as i64 - right.len() as i64))
}
