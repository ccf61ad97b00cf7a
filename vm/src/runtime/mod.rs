//! Joins the parts. `Vm` owns their state, lends it out, and does what takes several of them in turn:
//! a send, an interrupt check, a process switch.

mod calls;
mod crashes;
mod interrupts;
mod returning;
mod sending;
mod signaller;
mod switching;
mod table;

use std::any::{Any, TypeId};
use std::path::PathBuf;

use rustc_hash::FxHashMap;
use simoun_image::{Header, Heap, Oop};

use crate::code::CodeSpace;
use crate::common::{Activity, Answer, Ending, Failure, Options, Sandbox, Statistics, Transfer};
use crate::jit::{Compilations, Jit};
use crate::memory::{CollectionSemaphore, HeldObjects, LowSpace, Memory};
use crate::processes::{Clock, Processes, Scheduler};
use crate::profiling::{Profiling, Recorder};
use crate::sends::{Caches, Sends};
use crate::stack::{Segments, Stack};

pub use calls::runtime_calls;
pub use crashes::{Rescue, report_crashes};
pub use signaller::{Signaller, Task};
pub use table::{Plugin, Primitive, PrimitiveTable};

pub type IdleTask = Box<dyn FnOnce(&mut Vm)>;

/// One running image. A plugin sees it as a `Proxy`.
pub struct Vm {
    pub(crate) heap: Heap,
    pub(crate) code: CodeSpace,
    pub(crate) caches: Caches,
    pub(crate) segments: Segments,
    pub(crate) scheduler: Scheduler,
    pub(crate) recorder: Recorder,
    pub(crate) compilations: Compilations,
    pub(crate) held: HeldObjects,
    pub(crate) low_space: LowSpace,
    pub(crate) collection_semaphore: Option<CollectionSemaphore>,
    pub(crate) primitives: PrimitiveTable,
    pub(crate) statistics: Statistics,
    pub(crate) options: Options,
    pub(crate) clock: Clock,
    pub(crate) signaller: Signaller,
    pub(crate) tasks: std::sync::mpsc::Receiver<Task>,
    /// Runs once, when the image first has nothing to do. It may make processes runnable.
    pub(crate) when_idle: Option<IdleTask>,
    /// Runs once, before another process can run or the image is saved.
    pub(crate) before_switch: Option<fn(&mut Vm)>,
    pub(crate) sandbox: Sandbox,
    /// Absolute. The image may change it before it saves.
    pub(crate) image_path: PathBuf,
    /// What the image is told that it is running under.
    pub(crate) window_system: &'static str,
    /// How many sends are under way in Rust without a frame of their own.
    pub(crate) frameless_sends: u32,
    /// The code that the last `Failure::OsError` hands over.
    pub(crate) os_error: i64,
    pub(crate) ending: Option<Ending>,
    pub(crate) plugin_states: FxHashMap<TypeId, Box<dyn Any>>,
}

impl Vm {
    #[inline(always)]
    pub(crate) fn sends(&mut self) -> Sends<'_> {
        Sends {
            caches: &mut self.caches,
            heap: &mut self.heap,
            code: &mut self.code,
            statistics: &mut self.statistics,
        }
    }

    #[inline(always)]
    pub(crate) fn stack(&mut self) -> Stack<'_> {
        Stack {
            segments: &mut self.segments,
            heap: &mut self.heap,
            code: &mut self.code,
            statistics: &mut self.statistics,
        }
    }

    #[inline(always)]
    pub(crate) fn processes(&mut self) -> Processes<'_> {
        let Vm { scheduler, segments, heap, code, statistics, .. } = self;
        Processes { scheduler, stack: Stack { segments, heap, code, statistics } }
    }

    #[inline(always)]
    pub(crate) fn profiling(&mut self) -> Profiling<'_> {
        let Vm { recorder, segments, heap, code, statistics, .. } = self;
        Profiling { recorder, segments, heap, code, statistics }
    }

    #[inline(always)]
    pub(crate) fn jit(&mut self) -> Jit<'_> {
        let Vm { compilations, caches, recorder, segments, heap, code, statistics, .. } = self;
        Jit { compilations, caches, recorder, segments, heap, code, statistics }
    }

    #[inline(always)]
    pub(crate) fn memory(&mut self) -> Memory<'_> {
        let Vm { held, low_space, compilations, caches, recorder, segments, heap, code, statistics, .. } =
            self;
        let collection_semaphore = &self.collection_semaphore;
        Memory {
            held,
            low_space,
            collection_semaphore,
            compilations,
            caches,
            recorder,
            segments,
            heap,
            code,
            statistics,
        }
    }

    #[inline(always)]
    pub(crate) fn busy_with<T>(&mut self, activity: Activity, work: impl FnOnce(&mut Vm) -> T) -> T {
        let interrupted = activity.begin(self.code.shared());
        let answer = work(self);
        interrupted.begin(self.code.shared());
        answer
    }

    /// Every store that the image asks for comes here first, unless it has seen that the object
    /// is neither read-only nor watched.
    #[inline]
    pub(crate) fn prepare_store(&mut self, object: Oop) -> Answer<()> {
        match self.heap.header(object) {
            Some(header) if !header.has(Header::GUARDED) => Ok(()),
            Some(header) if !header.has(Header::READ_ONLY) => {
                self.stop_watching(object);
                Ok(())
            }
            _ => Err(Failure::NoModification),
        }
    }

    #[cold]
    fn stop_watching(&mut self, object: Oop) {
        self.memory().stop_watching(object);
    }

    /// Ends the run when the answer reaches its loop.
    pub(crate) fn stop(&mut self, ending: Ending) -> Transfer {
        self.ending = Some(ending);
        Transfer::stopping()
    }

    /// Ends the run because the image cannot go on.
    #[cold]
    pub(crate) fn fault(&mut self, cause: impl std::fmt::Display) -> Transfer {
        let report = format!("{cause}\n{}", self.stack().backtrace());
        self.stop(Ending::Fault(report))
    }
}

impl Drop for Vm {
    fn drop(&mut self) {
        // Its signal handler reads the stacks, so it has to go before they do.
        self.recorder = Recorder::default();
        self.signaller.events.close();
    }
}
