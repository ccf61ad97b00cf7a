//! The global cache, from class and selector to a method. The interpreter and generated code both
//! probe it.
//!
//! It is a hash table with linear probing, which doubles when it is three quarters full. So no lookup pushes
//! another out, however large the program is.
#![allow(unsafe_code)]

use std::num::NonZeroU32;

use rustc_hash::FxHashMap;
use simoun_image::shared::{Link, RoutineId};
use simoun_image::{ClassIndex, Oop, RecordArea};

use crate::code::{CLASS_SCATTER, Records, SELECTOR_SCATTER};

const LEAST_SIZE: usize = 1 << 14;
/// In place of the argument count of a link whose lookup found nothing, so that no send takes it.
const NOT_UNDERSTOOD: usize = u16::MAX as usize;
/// In place of a selector. A probe ends at an empty link, and passes over an abandoned one.
const EMPTY: u64 = 0;
const ABANDONED: u64 = 8;

/// What a lookup asks for. `hash` is the selector's identity hash.
#[derive(Clone, Copy)]
pub struct Key {
    pub class: ClassIndex,
    pub selector: Oop,
    pub hash: u32,
}

/// A link that is not empty. It keeps its key, stale or not, until the table is cleared.
struct Taken {
    position: u32,
    hash: u32,
    /// The one that was taken before it for a selector with that hash.
    previous: Option<NonZeroU32>,
}

pub struct GlobalCache {
    area: RecordArea,
    /// Where the links are among the records.
    pub(super) offset: i32,
    /// Leaves as many bits of a hash as make a position.
    shift: u32,
    largest_size: usize,
    taken: Vec<Taken>,
    /// By selector hash, the last of `taken`, counted from one.
    latest: FxHashMap<u32, NonZeroU32>,
    /// The positions of the selectors that are in the nursery.
    young: Vec<usize>,
}

/// The links that were taken first are the ones that are found soonest, and those tend to be the hot ones.
const fn most_links(size: usize) -> usize {
    size / 4 * 3
}

impl GlobalCache {
    pub fn new(records: &mut Records) -> GlobalCache {
        let affordable = records.offsets().len() / 16 / size_of::<Link>();
        let largest_size = LEAST_SIZE.max(1 << affordable.ilog2());
        let mut cache = GlobalCache {
            // A probe does not wrap around. It may pass the end by as many links as are taken.
            offset: records.reserve::<Link>(largest_size + most_links(largest_size)),
            area: records.clone(),
            shift: 0,
            largest_size,
            taken: Vec::new(),
            latest: FxHashMap::default(),
            young: Vec::new(),
        };
        cache.set_size(LEAST_SIZE);
        cache
    }

    fn size(&self) -> usize {
        1 << (u32::BITS - self.shift)
    }

    /// The table is empty.
    fn set_size(&mut self, size: usize) {
        self.shift = u32::BITS - size.ilog2();
        self.area.shared().global_cache_shift.set(self.shift);
        self.area.renew_with_huge_pages(self.offset..self.offset_at(size));
    }

    #[inline(always)]
    fn offset_at(&self, position: usize) -> i32 {
        self.offset + (position * size_of::<Link>()) as i32
    }

    #[inline(always)]
    fn link_at(&self, position: usize) -> &Link {
        // SAFETY: positions come from `probe`, which meets an empty link before the reserved ones end.
        unsafe { self.area.get_unchecked(self.offset_at(position)) }
    }

    /// The position of the link for this key, or else of an empty one. `ignored` are bits of a link's
    /// class. The stubs probe in the same way.
    #[inline(always)]
    fn probe(&self, class: ClassIndex, selector: Oop, ignored: u32) -> Result<usize, usize> {
        let scattered = (selector.bits() as u32).wrapping_mul(SELECTOR_SCATTER);
        let mut position =
            (scattered.wrapping_add(class.0.wrapping_mul(CLASS_SCATTER)) >> self.shift) as usize;
        loop {
            let link = self.link_at(position);
            if link.selector.get() == selector && link.class.get().0 & !ignored == class.0 {
                return Ok(position);
            }
            if link.selector.get().bits() == EMPTY {
                return Err(position);
            }
            position += 1;
        }
    }

    /// Where the link for this lookup is among the records, if it is cached.
    pub fn link_for(&self, class: ClassIndex, selector: Oop) -> Option<i32> {
        self.probe(class, selector, 0).ok().map(|position| self.offset_at(position))
    }

    #[inline(always)]
    pub fn routine_for(&self, class: ClassIndex, selector: Oop, arguments: usize) -> Option<RoutineId> {
        let link = self.link_at(self.probe(class, selector, 0).ok()?);
        (link.argument_count.get() as usize == arguments).then(|| link.routine.get())
    }

    pub fn is_not_understood(&self, class: ClassIndex, selector: Oop) -> bool {
        self.routine_for(class, selector, NOT_UNDERSTOOD).is_some()
    }

    /// `found` has the routine and its argument count, unless the selector is not understood. A link
    /// starts with the target `unlinked`, and goes back to that when it moves.
    pub(super) fn remember(&mut self, key: Key, found: Option<(RoutineId, usize)>, unlinked: usize) {
        if self.taken.len() == most_links(self.size()) {
            self.make_room(unlinked);
        }
        let position = self.probe(key.class, key.selector, Link::STALE).unwrap_or_else(|position| {
            let previous =
                self.latest.insert(key.hash, NonZeroU32::MIN.saturating_add(self.taken.len() as u32));
            self.taken.push(Taken { position: position as u32, hash: key.hash, previous });
            if key.selector < self.area.shared().nil() && !key.selector.is_immediate() {
                self.young.push(position);
            }
            position
        });
        let (link, (id, arguments)) =
            (self.link_at(position), found.unwrap_or((RoutineId::NONE, NOT_UNDERSTOOD)));
        link.selector.set(key.selector);
        link.class.set(key.class);
        link.routine.set(id);
        link.argument_count.set(arguments as u16);
        link.target.set(unlinked);
    }

    /// Drops what is stale, and grows if that is not enough. At its largest, it starts again.
    #[cold]
    fn make_room(&mut self, unlinked: usize) {
        let in_use = self.taken.iter().filter_map(|taken| {
            let link = self.link_at(taken.position as usize);
            let key = Key { class: link.class.get(), selector: link.selector.get(), hash: taken.hash };
            (key.class.0 & Link::STALE == 0 && key.selector.bits() != ABANDONED)
                .then(|| (key, (link.routine.get(), link.argument_count.get())))
        });
        let kept: Vec<_> = in_use.collect();
        self.clear();
        let size = if kept.len() > most_links(self.size()) / 2 { 2 * self.size() } else { self.size() };
        if size <= self.largest_size {
            self.set_size(size);
            for (key, (id, arguments)) in kept {
                self.remember(key, Some((id, arguments.into())), unlinked);
            }
        }
    }

    /// Makes the chosen links of the selectors with this hash look up again.
    pub(super) fn unlink(&self, hash: u32, is_chosen: impl Fn(&Link) -> bool) {
        let taken = |index: NonZeroU32| &self.taken[index.get() as usize - 1];
        std::iter::successors(self.latest.get(&hash).copied().map(taken), |each| each.previous.map(taken))
            .map(|each| self.link_at(each.position as usize))
            .filter(|link| is_chosen(link))
            .for_each(|link| link.class.update(|class| ClassIndex(class.0 | Link::STALE)));
    }

    pub(super) fn clear(&mut self) {
        self.taken.iter().for_each(|taken| self.mark(taken.position as usize, EMPTY));
        self.taken.clear();
        self.latest.clear();
        self.young.clear();
    }

    /// Abandons the links that are not `is_kept`. Probes have to pass over those, so if they are many, all go.
    pub fn retain(&mut self, mut is_kept: impl FnMut(&Link) -> bool) {
        let mut abandoned = 0;
        for position in self.taken.iter().map(|taken| taken.position as usize) {
            let link = self.link_at(position);
            if link.selector.get().bits() == ABANDONED || !is_kept(link) {
                self.mark(position, ABANDONED);
                abandoned += 1;
            }
        }
        if abandoned > self.taken.len() / 4 {
            self.clear();
        }
    }

    /// A scavenge is about to move them.
    pub(super) fn evict_young_keys(&mut self) {
        self.young.iter().for_each(|&position| self.mark(position, ABANDONED));
        self.young.clear();
    }

    fn mark(&self, position: usize, mark: u64) {
        let link = self.link_at(position);
        // SAFETY: a key is only compared.
        link.selector.set(unsafe { Oop::from_raw(mark) });
        link.routine.set(RoutineId::NONE);
    }
}
