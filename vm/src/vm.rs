//! Making a VM from its parts, and running it.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use simoun_image::Heap;
use simoun_image::layout::process;

use crate::code::{CodeSpace, Records};
use crate::common::{Ending, JitMode, Options, Sandbox, Statistics};
use crate::jit::Compilations;
use crate::memory::{HeldObjects, LowSpace};
use crate::processes::{Clock, Events, Scheduler, active_process};
use crate::profiling::{Recorder, Recording, Settings};
use crate::runtime::{Plugin, PrimitiveTable, Signaller, Vm, runtime_calls};
use crate::sends::Caches;
use crate::stack::Segments;

impl Vm {
    pub fn new(mut heap: Heap, plugins: Vec<Plugin>, mut options: Options) -> std::io::Result<Box<Vm>> {
        if !crate::code::backend::IS_AVAILABLE {
            options.jit = JitMode::Off;
        }
        if options.stress_gc {
            heap.stress();
        }
        if options.stress_marking {
            heap.mark_all_the_time();
        }
        #[allow(unsafe_code)]
        // SAFETY: this is the heap's one VM, and the record area never leaves this crate but for the compiler.
        let mut records = Records::new(unsafe { heap.record_area() });
        let primitives = PrimitiveTable::new(plugins);
        let (caches, runtime) =
            (Caches::new(&mut records), (options.jit != JitMode::Off).then(runtime_calls));
        let code = CodeSpace::new(records, primitives.directory(), caches.offsets(), runtime)?;
        let (events, (queue, tasks)) = (Events::start(heap.tripwire())?, std::sync::mpsc::channel());
        Ok(Box::new(Vm {
            segments: Segments::new(&code)?,
            scheduler: Scheduler::new(&mut heap),
            recorder: Recorder::default(),
            compilations: Compilations::new(&options, &events)?,
            held: HeldObjects::new(&heap),
            low_space: LowSpace::default(),
            collection_semaphore: None,
            statistics: Statistics::default(),
            clock: Clock::new(),
            signaller: Signaller { events, tasks: queue },
            when_idle: None,
            before_switch: None,
            sandbox: Sandbox::default(),
            image_path: options.image_path.clone(),
            window_system: "none",
            frameless_sends: 0,
            os_error: 0,
            ending: None,
            plugin_states: FxHashMap::default(),
            heap,
            code,
            caches,
            primitives,
            options,
            tasks,
        }))
    }

    /// Resumes the image's active process, and runs until the image quits.
    pub fn run(&mut self) -> Ending {
        let active = active_process(&self.heap);
        let context = self.heap.fetch(active, process::SUSPENDED_CONTEXT);
        self.heap.store(active, process::SUSPENDED_CONTEXT, self.heap.nil());
        let first = self.resume(context, None);
        self.heap.trip();
        crate::interpreter::run_until_stopped(self, first);
        self.ending.take().expect("stopping records why")
    }

    /// Must be called on the thread that runs the VM.
    pub fn start_profiling(&mut self, settings: Settings) -> std::io::Result<()> {
        if settings.needs_counts() {
            self.primitives.count_calls(&mut self.code.primitives);
        }
        self.profiling().start(settings)
    }

    /// Also writes the excerpts that are still open. `None` if nothing was being recorded.
    pub fn stop_profiling(&mut self) -> Option<Recording> {
        self.profiling().stop()
    }

    pub fn heap(&self) -> &Heap {
        &self.heap
    }

    pub fn statistics(&self) -> &Statistics {
        &self.statistics
    }

    /// Primitives that methods which ran have asked for, and that Simoun lacks.
    pub fn missing_primitives(&self) -> &BTreeSet<String> {
        &self.code.primitives.missing
    }
}
