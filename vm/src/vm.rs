//! The virtual machine, and the loop that passes control between its parts.

use std::any::{Any, TypeId};
use std::ffi::OsString;
use std::path::PathBuf;

use rustc_hash::FxHashMap;
use simoun_image::layout::process;
use simoun_image::{Heap, Oop, SideArea};

use crate::clock::Clock;
use crate::events::Signaller;
use crate::jit::Jit;
use crate::plugin::{Arguments, Failure, Plugin};
use crate::primitives::PrimitiveTable;
use crate::profiling::{Counts, Profiler};
use crate::routines::Routines;
use crate::sends::Caches;
use crate::side::SideAllocator;
use crate::stack::{Segments, States};
use crate::transfer::Transfer;
use crate::{Options, Sandbox, Statistics};

/// How a run ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    /// The image quit, with this status.
    Quit(i32),
    /// The image cannot go on. The text names the cause and shows the Smalltalk stack.
    Fault(String),
    /// `Request::Terminate` came.
    Terminated,
}

type IdleCallback = Box<dyn FnOnce(&mut Vm)>;

pub struct Vm {
    pub heap: Heap,
    /// Absolute. The image may change it before it saves.
    pub image_path: PathBuf,
    /// What follows the image on the command line.
    pub image_arguments: Vec<OsString>,
    /// Signals external semaphores, from any thread.
    pub signaller: Signaller,
    pub statistics: Statistics,
    pub sandbox: Sandbox,
    /// Oops that Rust code holds across a collection.
    pub handles: Vec<Oop>,
    /// Runs once, when the image first has nothing to do. It may make processes runnable.
    pub when_idle: Option<IdleCallback>,
    /// What the image is told that it is running under.
    pub window_system: &'static str,
    /// The special selectors, out of their array so that a bytecode finds one in a single load.
    pub(crate) special_selectors: [Oop; 32],
    pub(crate) options: Options,
    pub(crate) side: SideArea,
    pub(crate) side_allocator: SideAllocator,
    pub(crate) segments: Segments,
    pub(crate) spare_states: Option<Box<States>>,
    pub(crate) routines: Routines,
    pub(crate) caches: Caches,
    pub(crate) primitives: PrimitiveTable,
    pub(crate) jit: Jit,
    pub(crate) profiler: Option<Box<Profiler>>,
    /// Only while the profiler counts bytecodes and primitives.
    pub(crate) counts: Option<std::rc::Rc<Counts>>,
    pub(crate) clock: Clock,
    /// Free bytes below which the low-space semaphore is signalled; zero once it has been.
    pub(crate) low_space_threshold: usize,
    pub(crate) is_space_low: bool,
    pub(crate) forwarders_met: usize,
    /// No process that the VM has made ready has a higher priority than this.
    pub(crate) highest_ready: usize,
    pub(crate) ending: Option<Ending>,
    pub(crate) os_error: i64,
    plugin_states: FxHashMap<TypeId, Box<dyn Any>>,
}

impl Vm {
    pub fn new(mut heap: Heap, plugins: Vec<Plugin>, mut options: Options) -> std::io::Result<Box<Vm>> {
        if !crate::code::backend::IS_AVAILABLE {
            options.jit = crate::JitMode::Off;
        }
        if options.stress_gc {
            heap.stress();
        }
        let (side, mut side_allocator) = (heap.side_area(), SideAllocator::new(&heap.side_area()));
        let caches = Caches::new(&mut side_allocator);
        let signaller = Signaller::start(heap.tripwire())?;
        Ok(Box::new(Vm {
            image_path: options.image_path.clone(),
            image_arguments: options.image_arguments.clone(),
            statistics: Statistics::default(),
            sandbox: Sandbox::default(),
            handles: Vec::new(),
            when_idle: None,
            window_system: "none",
            special_selectors: crate::memory::special_selectors(&heap),
            segments: Segments::new(heap.nil())?,
            spare_states: None,
            routines: Routines::default(),
            primitives: PrimitiveTable::new(plugins),
            jit: Jit::new(&heap, &caches, &options, &signaller)?,
            profiler: None,
            counts: None,
            clock: Clock::new(),
            low_space_threshold: 0,
            is_space_low: false,
            forwarders_met: 0,
            highest_ready: usize::MAX,
            ending: None,
            os_error: 0,
            plugin_states: FxHashMap::default(),
            heap,
            options,
            side,
            side_allocator,
            caches,
            signaller,
        }))
    }

    /// Resumes the image's active process, and runs until the image quits.
    pub fn run(&mut self) -> Ending {
        self.drop_ended_processes();
        let context = self.heap.fetch(self.active_process(), process::SUSPENDED_CONTEXT);
        self.heap.store(self.active_process(), process::SUSPENDED_CONTEXT, self.heap.nil());
        let mut next = self.resume(context, None);
        self.heap.trip();
        loop {
            next = match next.target {
                Transfer::STOP => return self.ending.take().expect("stopping records why"),
                Transfer::INTERPRET => self.interpret(None),
                Transfer::RETURN if self.sp().get() == self.jit.stubs.interpreter => {
                    self.interpret(Some(next.value()))
                }
                Transfer::RETURN if self.sp().get() == self.jit.stubs.base => {
                    self.return_from_base(next.value())
                }
                _ => self.run_machine_code(next),
            };
        }
    }

    /// Ends the run when the answer reaches `run`.
    pub fn stop(&mut self, ending: Ending) -> Transfer {
        self.ending = Some(ending);
        Transfer::stopping()
    }

    /// Ends the run because the image cannot go on.
    #[cold]
    pub(crate) fn fault(&mut self, cause: impl std::fmt::Display) -> Transfer {
        let report = format!("{cause}\n{}", self.backtrace());
        self.stop(Ending::Fault(report))
    }

    /// When the image's millisecond clock read zero.
    pub fn clock_origin(&self) -> crate::clock::Moment {
        self.clock.origin
    }

    /// The method that a primitive was called for.
    pub fn primitive_method(&self, arguments: Arguments) -> Oop {
        self.entry(arguments.routine).method.get()
    }

    /// A plugin's own state, made on first use.
    pub fn state<T: Default + 'static>(&mut self) -> &mut T {
        self.state_and_heap().0
    }

    pub fn state_and_heap<T: Default + 'static>(&mut self) -> (&mut T, &mut Heap) {
        let state = self.plugin_states.entry(TypeId::of::<T>()).or_insert_with(|| Box::<T>::default());
        (state.downcast_mut().expect("states are filed under their type"), &mut self.heap)
    }

    /// A failure that hands the image an operating system's error code.
    pub fn os_error(&mut self, code: i64) -> Failure {
        self.os_error = code;
        Failure::OsError
    }
}

impl Drop for Vm {
    fn drop(&mut self) {
        // Its signal handler reads the stacks, so it has to go before they do.
        self.profiler = None;
        self.signaller.close();
    }
}
