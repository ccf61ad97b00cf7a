//! The VM's side of object memory: its roots, when to collect, and the changes to objects that frames,
//! caches and code have to follow.

mod changes;
mod collecting;
mod held;
mod reports;
mod roots;

use simoun_image::Heap;

use crate::code::CodeSpace;
use crate::common::Statistics;
use crate::jit::{Compilations, Jit};
use crate::profiling::{Profiling, Recorder};
use crate::sends::{Caches, Sends};
use crate::stack::{Segments, Stack};

pub use collecting::{CollectionSemaphore, LowSpace};
pub use held::{HeldObjects, Root};

/// The heap, with everything that refers into it.
pub struct Memory<'vm> {
    pub held: &'vm mut HeldObjects,
    pub low_space: &'vm mut LowSpace,
    pub collection_semaphore: &'vm Option<CollectionSemaphore>,
    pub compilations: &'vm mut Compilations,
    pub caches: &'vm mut Caches,
    pub recorder: &'vm mut Recorder,
    pub segments: &'vm mut Segments,
    pub heap: &'vm mut Heap,
    pub code: &'vm mut CodeSpace,
    pub statistics: &'vm mut Statistics,
}

impl Memory<'_> {
    #[inline(always)]
    fn stack(&mut self) -> Stack<'_> {
        Stack { segments: self.segments, heap: self.heap, code: self.code, statistics: self.statistics }
    }

    #[inline(always)]
    fn sends(&mut self) -> Sends<'_> {
        Sends { caches: self.caches, heap: self.heap, code: self.code, statistics: self.statistics }
    }

    #[inline(always)]
    fn profiling(&mut self) -> Profiling<'_> {
        Profiling {
            recorder: self.recorder,
            segments: self.segments,
            heap: self.heap,
            code: self.code,
            statistics: self.statistics,
        }
    }

    #[inline(always)]
    fn jit(&mut self) -> Jit<'_> {
        Jit {
            compilations: self.compilations,
            caches: self.caches,
            recorder: self.recorder,
            segments: self.segments,
            heap: self.heap,
            code: self.code,
            statistics: self.statistics,
        }
    }
}
