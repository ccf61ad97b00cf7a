//! The code zone: which piece of generated code is where, and what room is left.

use std::cell::Cell;
use std::ops::Range;
use std::ptr::NonNull;
use std::rc::Rc;
use std::time::{Duration, Instant};

use simoun_compiler::maps::{Maps, Safepoint};
use simoun_compiler::{Decision, Request, Start, Tier};
use simoun_host::code::CodeMemory;
use simoun_image::Oop;
use simoun_image::shared::RoutineId;

/// Code starts at a multiple of this, so that a table can say whose each address is.
const GRANULE: usize = 64;
const RECENT_SAFEPOINTS: usize = 1024;

/// A return address, with its code and its safepoint.
type Found = (usize, NonNull<Rc<Code>>, NonNull<Safepoint>);

/// An installed piece of machine code.
pub struct Code {
    pub routine: RoutineId,
    pub tier: Tier,
    pub entered: Start,
    /// Addresses where it runs.
    pub start: usize,
    pub entry: usize,
    /// The literals follow the instructions.
    pub instruction_bytes: usize,
    pub literal_count: usize,
    pub parameter_count: usize,
    pub maps: Maps,
    pub decisions: Vec<Decision>,
    /// Invalid code is never entered again, but stays until its last frame has gone.
    pub is_valid: Cell<bool>,
    /// How often the image's reflection has taken a frame out of it.
    pub conversions: Cell<u32>,
}

impl Code {
    pub fn is_optimised(&self) -> bool {
        self.tier == Tier::Optimised
    }

    /// What it was made for.
    pub fn request(&self) -> Request {
        Request { routine: self.routine, tier: self.tier, start: self.entered }
    }

    pub fn size(&self) -> usize {
        (self.instruction_bytes + 8 * self.literal_count).next_multiple_of(GRANULE)
    }
}

pub struct Zone {
    /// `None` in a VM that only interprets.
    memory: Option<CodeMemory>,
    base: usize,
    /// Whatever walks frames asks for the same few again and again.
    recent_safepoints: Box<[Cell<Option<Found>>; RECENT_SAFEPOINTS]>,
    /// For each granule, one more than its code's position in `codes`, or zero.
    owners: Vec<u32>,
    codes: Vec<Option<Rc<Code>>>,
    vacant: Vec<u32>,
    /// Unused offsets, highest first.
    gaps: Vec<Range<usize>>,
    /// Where the stubs end.
    floor: usize,
    /// The code that may have literals in the nursery.
    pub young: Vec<Rc<Code>>,
    pub used_bytes: usize,
    pub invalid_bytes: usize,
    pub is_full: bool,
    pub sweeps: u64,
    pub sweep_time: Duration,
}

impl Zone {
    /// Without memory it is empty, and stays so.
    pub fn new(has_memory: bool) -> std::io::Result<Zone> {
        let memory = has_memory.then(CodeMemory::new).transpose()?;
        let (base, capacity) = memory.as_ref().map_or((0, 0), |it| (it.start(), it.bytes().len()));
        Ok(Zone {
            memory,
            base,
            recent_safepoints: Box::new([const { Cell::new(None) }; RECENT_SAFEPOINTS]),
            owners: vec![0; capacity / GRANULE],
            codes: Vec::new(),
            vacant: Vec::new(),
            gaps: std::iter::once(0..capacity).collect(),
            floor: 0,
            young: Vec::new(),
            used_bytes: 0,
            invalid_bytes: 0,
            is_full: false,
            sweeps: 0,
            sweep_time: Duration::ZERO,
        })
    }

    pub fn base(&self) -> usize {
        self.base
    }

    #[inline]
    fn bytes(&self) -> &[u8] {
        self.memory.as_ref().map_or(&[], CodeMemory::bytes)
    }

    pub fn capacity(&self) -> usize {
        self.bytes().len()
    }

    /// For `perf`, and for a copy of the process. Generated code may have called this, but none may be running.
    pub fn become_anonymous(&mut self) -> std::io::Result<()> {
        let used = self.codes().map(|code| code.start + code.size()).max().unwrap_or(self.stubs().end);
        self.memory.as_mut().map_or(Ok(()), |memory| memory.become_anonymous(used - self.base))
    }

    pub fn stubs(&self) -> Range<usize> {
        self.base()..self.base() + self.floor
    }

    pub fn wants_sweep(&self) -> bool {
        self.is_full || self.invalid_bytes > self.capacity() / 16
    }

    /// The stubs come first, and stay.
    pub fn install_stubs(&mut self, bytes: &[u8]) {
        self.write(self.base(), bytes);
        self.floor = bytes.len().next_multiple_of(GRANULE);
        self.gaps[0].start = self.floor;
    }

    /// Answers the address, or `None` if the zone is full.
    pub fn allocate(&mut self, bytes: usize) -> Option<usize> {
        let size = bytes.next_multiple_of(GRANULE);
        while self.gaps.pop_if(|gap| gap.len() < size).is_some() {}
        self.is_full |= self.gaps.is_empty();
        let gap = self.gaps.last_mut()?;
        gap.start += size;
        self.used_bytes += size;
        Some(gap.start - size + self.base())
    }

    pub fn write(&mut self, address: usize, bytes: &[u8]) {
        let offset = address - self.base();
        let memory = self.memory.as_mut().expect("only a VM that compiles writes code");
        memory.write(offset, bytes);
    }

    pub fn instructions(&self, code: &Code) -> &[u8] {
        &self.bytes()[code.start - self.base()..][..code.instruction_bytes]
    }

    pub fn register(&mut self, code: Rc<Code>) {
        let position = self.vacant.pop().unwrap_or_else(|| {
            if self.codes.len() == self.codes.capacity() {
                self.forget_safepoints();
            }
            self.codes.push(None);
            self.codes.len() as u32 - 1
        });
        let granules = self.granules_of(&code);
        self.owners[granules].fill(position + 1);
        self.codes[position as usize] = Some(code);
    }

    fn granules_of(&self, code: &Code) -> Range<usize> {
        let first = (code.start - self.base()) / GRANULE;
        first..first + code.size() / GRANULE
    }

    /// `None` outside the zone, and in the stubs.
    #[inline(always)]
    pub fn code_at(&self, address: usize) -> Option<&Rc<Code>> {
        let owner = *self.owners.get(address.wrapping_sub(self.base()) / GRANULE)?;
        self.codes[(owner as usize).checked_sub(1)?].as_ref()
    }

    /// `None` unless a compiled frame goes on at this address.
    #[inline(always)]
    #[allow(unsafe_code)]
    pub fn safepoint_at(&self, address: usize) -> Option<(&Rc<Code>, &Safepoint)> {
        let recent = &self.recent_safepoints[address / 4 % RECENT_SAFEPOINTS];
        match recent.get() {
            // SAFETY: both point into `codes`, and are forgotten before that moves or loses anything.
            Some((known, code, safepoint)) if known == address => unsafe {
                Some((code.as_ref(), safepoint.as_ref()))
            },
            _ => self.code_at(address).map(|code| {
                let safepoint = code
                    .maps
                    .safepoint(address - code.start)
                    .expect("compiled frames stop only at safepoints");
                recent.set(Some((address, code.into(), safepoint.into())));
                (code, safepoint)
            }),
        }
    }

    fn forget_safepoints(&mut self) {
        self.recent_safepoints.fill(Cell::new(None));
    }

    pub fn codes(&self) -> impl Iterator<Item = &Rc<Code>> {
        self.codes.iter().flatten()
    }

    pub fn literals(&self, code: &Code) -> impl Iterator<Item = Oop> {
        (0..code.literal_count).map(|index| self.literal(code, index))
    }

    #[inline]
    #[allow(unsafe_code)]
    pub fn literal(&self, code: &Code, index: usize) -> Oop {
        let words =
            &self.bytes()[code.start - self.base + code.instruction_bytes..][..8 * code.literal_count];
        // SAFETY: installing the code wrote oops there, and collections keep them up to date.
        unsafe { Oop::from_raw(u64::from_ne_bytes(words.as_chunks().0[index])) }
    }

    /// Writes only what changes, because a store near running instructions stalls the processor.
    pub fn visit_literals(&mut self, code: &Code, visit: &mut dyn FnMut(Oop) -> Oop) {
        for index in 0..code.literal_count {
            let (old, address) = (self.literal(code, index), code.start + code.instruction_bytes + 8 * index);
            let new = visit(old);
            if new != old {
                self.write(address, &new.bits().to_ne_bytes());
            }
        }
    }

    /// Frees the invalid code that `is_running` does not claim. Answers the bytes still in use.
    pub fn sweep(&mut self, is_running: impl Fn(&Code) -> bool) -> usize {
        let start = Instant::now();
        self.forget_safepoints();
        for position in 0..self.codes.len() {
            if let Some(code) = self.codes[position].take_if(|code| !code.is_valid.get() && !is_running(code))
            {
                let granules = self.granules_of(&code);
                self.owners[granules].fill(0);
                self.vacant.push(position as u32);
            }
        }
        let mut used: Vec<_> = self.codes().map(|code| self.granules_of(code)).collect();
        used.sort_unstable_by_key(|granules| granules.start);
        let starts = used.iter().map(|granules| granules.start * GRANULE).chain([self.capacity()]);
        let ends = std::iter::once(self.floor).chain(used.iter().map(|granules| granules.end * GRANULE));
        self.gaps = ends.zip(starts).map(|(end, start)| end..start).filter(|gap| !gap.is_empty()).collect();
        self.gaps.reverse();
        (self.invalid_bytes, self.is_full) = (0, false);
        self.sweeps += 1;
        self.sweep_time += start.elapsed();
        self.used_bytes = used.iter().map(|granules| granules.len() * GRANULE).sum();
        self.used_bytes
    }
}
