//! What the table's functions do, where that takes more than a line.

use std::ffi::{CStr, c_char};
use std::ptr::with_exposed_provenance;

use simoun_image::layout::Special;
use simoun_image::{Format, Oop};
use simoun_vm::plugin::{Answer, Failure, FromOop};

use super::call::Call;
use super::{loading, table};
use crate::bitblt;
use crate::objects::require;

/// The bytes in an object's header.
pub const HEADER: usize = 8;

/// The bytes of a C string that a plugin has passed.
pub fn text<'text>(address: usize) -> Answer<&'text [u8]> {
    require(address != 0, Failure::BadArgument)?;
    // SAFETY: the interface has the plugin pass a C string, which is used before the function returns.
    Ok(unsafe { CStr::from_ptr(with_exposed_provenance::<c_char>(address)) }.to_bytes())
}

impl Call<'_> {
    pub fn value<T: FromOop>(&self, oop: Oop) -> Answer<T> {
        T::from_oop(self.heap(), oop).ok_or(Failure::Generic)
    }

    pub fn is(&self, oop: Oop, kinds: &[Format]) -> bool {
        self.heap().format_of(oop).is_some_and(|format| kinds.contains(&format.kind()))
    }

    pub fn has_format(&self, oop: Oop, test: fn(Format) -> bool) -> bool {
        self.heap().format_of(oop).is_some_and(test)
    }

    pub fn special(&self, index: usize) -> Oop {
        self.heap().follow(self.heap().fetch(self.heap().special_objects(), index))
    }

    pub fn class(&self, which: Special) -> Oop {
        self.special(which as usize)
    }

    pub fn global_class(&self, name: &str) -> Oop {
        self.vm.global_class(name).unwrap_or(self.heap().nil())
    }

    pub fn is_kind_of(&self, class: Oop, is_it: impl Fn(Oop) -> bool) -> bool {
        self.heap().ancestry(class).any(is_it)
    }

    pub fn is_named(&self, class: Oop, name: &[u8]) -> bool {
        self.heap().class_name(class).as_bytes() == name
    }

    /// In elements, with any named slots.
    pub fn length(&self, oop: Oop) -> usize {
        self.heap().pointers(oop).map_or_else(|| self.heap().element_count(oop), <[Oop]>::len)
    }

    pub fn element_size(&self, oop: Oop) -> usize {
        let size = |format: Format| {
            if format.is_pointers() { size_of::<Oop>() } else { 1 << format.element_shift() }
        };
        self.heap().format_of(oop).map_or(0, size)
    }

    pub fn named_count(&self, oop: Oop) -> usize {
        if self.heap().pointers(oop).is_some() { self.heap().named_count(oop) } else { 0 }
    }

    pub fn address(&self, object: Oop, slot: usize) -> Answer<usize> {
        require(!object.is_immediate(), Failure::Generic)?;
        Ok(object.bits() as usize + HEADER + slot * size_of::<Oop>())
    }

    pub fn address_of_bits(&self, object: Oop) -> Answer<usize> {
        require(self.has_format(object, Format::is_bits), Failure::Generic).and(self.address(object, 0))
    }

    pub fn fetch(&self, object: Oop, index: usize) -> Oop {
        self.heap().follow(self.heap().fetch(object, index))
    }

    pub fn store(&mut self, object: Oop, index: usize, value: Oop) -> Answer {
        require(!self.heap().is_context(object), Failure::Inappropriate)?;
        self.vm.prepare_store(object)?;
        self.heap_mut().store(object, index, value);
        Ok(value)
    }

    fn position(&self, object: Oop, index: usize) -> Answer<usize> {
        let position = index.checked_sub(1).and_then(|index| index.checked_add(self.named_count(object)));
        position.filter(|&position| position < self.length(object)).ok_or(Failure::BadIndex)
    }

    /// As `basicAt:`.
    pub fn element(&mut self, object: Oop, index: usize) -> Answer {
        let (position, size) = (self.position(object, index)?, self.element_size(object));
        let Some(bytes) = self.heap().bits::<u8>(object) else { return Ok(self.fetch(object, position)) };
        let mut value = [0; 8];
        value[..size].copy_from_slice(&bytes[position * size..][..size]);
        Ok(self.heap_mut().integer(u64::from_le_bytes(value)))
    }

    pub fn set_element(&mut self, object: Oop, index: usize, value: Oop) -> Answer {
        let (position, size) = (self.position(object, index)?, self.element_size(object));
        if !self.has_format(object, Format::is_bits) {
            return self.store(object, position, value);
        }
        let number = self.value::<u64>(value)?.to_le_bytes();
        require(number[size..].iter().all(|&byte| byte == 0), Failure::BadArgument)?;
        let bytes = self.heap_mut().bits_mut::<u8>(object).ok_or(Failure::NoModification)?;
        bytes[position * size..][..size].copy_from_slice(&number[..size]);
        Ok(value)
    }

    pub fn instantiate(&mut self, class: Oop, size: usize) -> Answer {
        let is_fixed = self.heap().class_format(class).is_some_and(|shape| !shape.kind.is_indexable());
        let object = self.heap_mut().instantiate(class, if is_fixed { 0 } else { size });
        Ok(self.made(object.ok_or(Failure::NoMemory)?))
    }

    /// Only an object of bits may be pinned, because no cache relies on where one is.
    pub fn set_pinned(&mut self, object: Oop, is_pinned: bool) -> Answer {
        require(self.has_format(object, Format::is_bits), Failure::Inappropriate)?;
        // Pinning a young one leaves a forwarder, which must be off the stacks before they run again.
        if is_pinned && self.heap().is_young(object) {
            self.heap_mut().request_full_collection();
            self.heap().trip();
        }
        Ok(self.heap_mut().set_pinned(object, is_pinned))
    }

    /// The plugin frees it.
    pub fn c_string(&self, string: Oop) -> Answer<usize> {
        let bytes = self.heap().bytes(string).ok_or(Failure::BadArgument)?;
        // SAFETY: no more than the length is read.
        Ok(unsafe { libc::strndup(bytes.as_ptr().cast(), bytes.len()) }.expose_provenance())
    }

    /// Of the built-in plugins, only BitBlt lends functions, as it does to those that draw.
    pub fn function(&mut self, name: &[u8], module: &[u8]) -> usize {
        match module {
            b"BitBltPlugin" => table::bit_blt_function(name),
            _ => loading::function(self.vm, module, name).map_or(0, |function| function as usize),
        }
    }

    pub fn load_bit_blt(&mut self, bit_blt: Oop) -> bool {
        let is_sound = bitblt::is_sound(self.heap(), bit_blt);
        self.bit_blt = is_sound.then(|| self.heap_mut().shallow_copy(bit_blt));
        is_sound
    }

    pub fn copy_bits(&mut self, span: Option<[i32; 3]>) -> Answer<()> {
        bitblt::copy_span(self.vm, self.bit_blt.ok_or(Failure::Generic)?, span)
    }
}
