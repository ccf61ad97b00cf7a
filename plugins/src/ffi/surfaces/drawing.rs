//! Locking a BitBlt's surfaces while it draws. Their owners' functions may be callbacks into the image.
#![allow(unsafe_code)]

use std::ffi::c_int;

use simoun_image::{Heap, Oop};
use simoun_vm::plugin::{Answer, Arguments, Failure, Proxy, Transfer};

use super::registry::{self, Format};
use crate::bitblt::bits_of_forms;
use crate::bitblt::form::Layout;
use crate::bitblt::outside::{Pixels, with_pixels};
use crate::ffi::memory;
use crate::ffi::reentry::{self, Loans};
use crate::objects::require;

#[derive(Clone, Copy)]
struct Lock {
    id: c_int,
    format: Format,
    address: usize,
}

impl Lock {
    fn take(id: c_int) -> Option<Lock> {
        let mut format = Format::default();
        let Format { width, height, depth, is_big_endian, pitch } = &mut format;
        (registry::format(id, width, height, depth, is_big_endian) != 0).then_some(())?;
        let address = registry::lock(id, pitch, 0, 0, *width, *height);
        (address != 0).then_some(Lock { id, format, address })
    }

    fn release(self, has_changed: bool) {
        let (width, height) = if has_changed { (self.format.width, self.format.height) } else { (0, 0) };
        registry::unlock(self.id, 0, 0, width, height);
    }

    /// `None` unless every row starts on a word, and is long enough.
    fn pixels(self) -> Option<Pixels> {
        const WORD: usize = size_of::<u32>();
        let Lock { id, format, address } = self;
        let depth = i64::from(format.depth) * if format.is_big_endian != 0 { 1 } else { -1 };
        let tight = Layout::new(format.width.into(), format.height.into(), depth, usize::MAX)?;
        let pitch = usize::try_from(format.pitch).ok()?;
        let is_sound = (address | pitch).is_multiple_of(WORD) && pitch / WORD >= tight.pitch;
        let layout = Layout { pitch: pitch / WORD, ..tight };
        let address = memory::offset(address, 1).ok().filter(|_| is_sound)?;
        Some(Pixels { bits: Oop::small(id.into()), address, layout })
    }
}

/// Runs `draw`, a primitive of a BitBlt, with the surfaces of its forms locked. Fails if it has none.
#[cold]
pub fn draw_locked(
    vm: &mut Proxy,
    mut arguments: Arguments,
    draw: fn(&mut Proxy, Arguments) -> Answer,
) -> Answer<Transfer> {
    let [dest, source] = bits_of_forms(vm.heap(), vm.heap().follow(arguments.receiver()))
        .map(|bits| c_int::try_from(bits.as_small()?).ok());
    let ids = [dest, source.filter(|_| source != dest)];
    require(ids != [None; 2], Failure::BadReceiver)?;
    vm.sandbox().check_foreign_code()?;
    let mut ask_owners = |vm: &mut Proxy, kept: Oop, ask: &mut dyn FnMut()| {
        let name = |_: &Heap, _| "a function of a surface".to_owned();
        // SAFETY: only `kept` and the arguments are used afterwards, and a lock needs no dropping.
        let kept = unsafe { reentry::run(vm, &mut arguments, kept, &mut Loans::default(), name, ask) };
        kept.map(|kept| (kept, arguments))
    };
    let (mut locks, nil) = ([None; 2], vm.heap().nil());
    let arguments = match ask_owners(vm, nil, &mut || locks = ids.map(|id| Lock::take(id?))) {
        Ok((_, arguments)) => arguments,
        Err(stop) => return Ok(stop),
    };
    // SAFETY: the owners promise that their memory is as they describe it until it is unlocked.
    let answer = unsafe { with_pixels(locks.map(|lock| lock?.pixels()), || draw(vm, arguments)) };
    let mut release = || {
        for (lock, has_changed) in locks.into_iter().zip([answer.is_ok(), false]) {
            lock.inspect(|lock| lock.release(has_changed));
        }
    };
    match ask_owners(vm, answer.unwrap_or(nil), &mut release) {
        Ok((kept, _)) => answer.map(|_| Transfer::returning(kept)),
        Err(stop) => Ok(stop),
    }
}
