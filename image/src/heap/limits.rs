//! How large the heap may grow. Old space has room above its limit, because the VM's own allocations
//! cannot fail, because pinned objects leave gaps, and so that an image can recover from running low.

use super::Heap;
use crate::Oop;
use crate::space::{MB, Space};

/// Sizes of old space, in bytes.
pub(super) struct Limits {
    /// The limit that the heap was made with. The image can only lower it.
    highest: usize,
    room: usize,
    limit: usize,
    /// Small objects may go this far, so that the image can act on its warning.
    pub overdrawn: usize,
    /// An image that has more than this alive has not heeded its warning.
    exhausted: usize,
}

impl Limits {
    pub fn room_wanted(limit: usize) -> usize {
        limit.saturating_mul(2).saturating_add(1024 * MB)
    }

    pub fn new(limit: usize, room: usize) -> Limits {
        let spare = room - limit;
        Limits {
            highest: limit,
            room,
            limit,
            overdrawn: limit + (limit / 2 + 256 * MB).min(spare / 8 * 5),
            // Spilling a deep stack can by itself take most of the fixed part.
            exhausted: limit + (limit / 8 + 64 * MB).min(spare / 2),
        }
    }
}

impl Heap {
    /// The highest limit that this process has the address space for. A heap that is asked for a
    /// higher one gets this.
    pub fn largest_limit() -> usize {
        (Space::largest() / 4 * 3).saturating_sub(16 * MB)
    }

    #[inline]
    pub fn limit(&self) -> usize {
        self.limits.limit
    }

    /// No lower than what is in use, and no higher than the limit that the heap was made with.
    pub fn set_limit(&mut self, limit: usize) {
        let Limits { highest, room, .. } = self.limits;
        self.limits = Limits { highest, ..Limits::new(limit.max(self.old_bytes()).min(highest), room) };
        self.reschedule();
    }

    /// Ask after a full collection. If it is true, the image cannot go on.
    pub fn is_exhausted(&self) -> bool {
        self.old_bytes() > self.limits.exhausted
    }

    /// Whether the limit allows old space to take this much more.
    pub fn can_grow_by(&self, bytes: usize) -> bool {
        self.fits(bytes, self.room_for_large_object())
    }

    /// Whether the limit has refused something, since the last call, that a collection might make
    /// room for.
    #[inline]
    pub fn take_refusal(&self) -> bool {
        self.has_refused.take()
    }

    #[inline]
    pub(super) fn fits(&self, bytes: usize, room: usize) -> bool {
        if bytes > room && bytes <= self.limit() {
            self.has_refused.set(true);
        }
        bytes <= room
    }

    /// The size of the largest object that the limit allows, and that would still leave room above
    /// it in spite of the gaps.
    fn room_for_large_object(&self) -> usize {
        self.limit().saturating_sub(self.old_bytes()).min(self.unused_room())
    }

    /// What is left of old space, whatever the limit, less a margin for the VM's own needs.
    fn unused_room(&self) -> usize {
        let margin = (self.limits.room - self.limits.overdrawn) / 2;
        (self.space.old.end - self.old_top).saturating_sub(margin)
    }

    /// Gathers what is to go into an Array. That may pass the limit, so that an image which is low on
    /// space can find out why. `None` if the address space has no room for it.
    pub fn gather(&self, objects: impl Iterator<Item = Oop>) -> Option<Vec<Oop>> {
        let (mut gathered, mut has_room) = (Vec::new(), true);
        // Unlike a `for`, this walks each region in one tight loop.
        objects.for_each(|object| {
            has_room = has_room && gathered.try_reserve(1).is_ok();
            if has_room {
                gathered.push(object);
            }
        });
        (has_room && size_of_val(&gathered[..]) <= self.unused_room()).then_some(gathered)
    }
}
