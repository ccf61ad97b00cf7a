//! All that a plugin can reach of the VM.
#![allow(unsafe_code)]

use std::any::TypeId;
use std::path::Path;

use simoun_image::shared::RoutineId;
use simoun_image::{Heap, Oop};
use simoun_profiler::export::Destination;

use crate::code::PrimitiveName;
use crate::common::{Answer, Ending, Failure, Sandbox, Transfer};
use crate::memory::Root;
use crate::processes::clock::Moment;
use crate::processes::{Request, active_process};
use crate::runtime::{Signaller, Vm};
use crate::stack::Arguments;

/// The VM as a plugin sees it: objects, roots, semaphores and callbacks, but no frame, cache or code.
#[repr(transparent)]
pub struct Proxy {
    pub(super) vm: Vm,
}

/// The method whose named primitive a simulator is trying. It is stale once that has answered.
#[derive(Default)]
struct Tried(Option<Oop>);

impl Vm {
    #[inline(always)]
    pub fn proxy(&mut self) -> &mut Proxy {
        // SAFETY: a proxy has the layout of its one field.
        unsafe { &mut *std::ptr::from_mut(self).cast() }
    }
}

impl Signaller {
    /// Runs `task` on the VM's thread, at its next chance to switch process.
    pub fn run_on_vm(&self, task: impl FnOnce(&mut Proxy) + Send + 'static) {
        // A fork must not find the task half queued.
        let held = self.events.hold();
        let sent = self.tasks.send(Box::new(|vm| task(vm.proxy())));
        drop(held);
        if sent.is_ok() {
            self.request(Request::Tasks);
        }
    }
}

impl Proxy {
    #[inline(always)]
    pub fn heap(&self) -> &Heap {
        &self.vm.heap
    }

    /// For making objects and writing to them. Nothing that it can do moves one.
    #[inline(always)]
    pub fn heap_mut(&mut self) -> &mut Heap {
        &mut self.vm.heap
    }

    /// To be called before storing an oop into an object that the image has given. Fails if that is
    /// read-only.
    pub fn prepare_store(&mut self, object: Oop) -> Answer<()> {
        self.vm.prepare_store(object)
    }

    pub fn sandbox(&self) -> &Sandbox {
        &self.vm.sandbox
    }

    pub fn sandbox_mut(&mut self) -> &mut Sandbox {
        &mut self.vm.sandbox
    }

    pub fn signaller(&self) -> &Signaller {
        &self.vm.signaller
    }

    /// Absolute.
    pub fn image_path(&self) -> &Path {
        &self.vm.image_path
    }

    /// What the image is told that it is running under.
    pub fn set_window_system(&mut self, name: &'static str) {
        self.vm.window_system = name;
    }

    /// Runs `task` once, when the image next has nothing to do.
    pub fn when_idle(&mut self, task: impl FnOnce(&mut Proxy) + 'static) {
        self.vm.when_idle = Some(Box::new(|vm| task(vm.proxy())));
    }

    /// Ends the run, once a primitive has answered this or a task has returned.
    pub fn stop(&mut self, ending: Ending) -> Transfer {
        self.vm.stop(ending)
    }

    /// When the image's millisecond clock read zero.
    pub fn clock_origin(&self) -> Moment {
        self.vm.clock.origin
    }

    /// The method that a primitive was called for.
    pub fn primitive_method(&self, arguments: Arguments) -> Oop {
        // A simulator can try a primitive without a method.
        let has_method = arguments.routine != RoutineId::NONE;
        if has_method { self.vm.code.entry(arguments.routine).method.get() } else { self.vm.heap.nil() }
    }

    /// As `primitive_method`, for a primitive that has no number, and so always has a method.
    pub fn named_primitive_method(&mut self, arguments: Arguments) -> Oop {
        let tried = (arguments.routine == RoutineId::NONE).then(|| self.state::<Tried>().0.take());
        tried.flatten().unwrap_or_else(|| self.primitive_method(arguments))
    }

    pub(crate) fn note_tried(&mut self, method: Oop) {
        self.state::<Tried>().0 = Some(method);
    }

    pub fn has_plugin(&self, name: &str) -> bool {
        self.vm.primitives.modules.contains(&name)
    }

    /// For the log and the statistics.
    pub fn note_missing_primitive(&mut self, method: Oop) {
        if let Some(name) = PrimitiveName::of(&self.vm.heap, method) {
            self.vm.code.primitives.note_missing(&self.vm.heap, method, &name);
        }
    }

    /// A plugin's own state, made on first use.
    pub fn state<T: Default + 'static>(&mut self) -> &mut T {
        self.state_and_heap().0
    }

    pub fn state_and_heap<T: Default + 'static>(&mut self) -> (&mut T, &mut Heap) {
        let state = self.vm.plugin_states.entry(TypeId::of::<T>()).or_insert_with(|| Box::<T>::default());
        (state.downcast_mut().expect("states are filed under their type"), &mut self.vm.heap)
    }

    /// A failure that hands the image an operating system's error code.
    pub fn os_error(&mut self, code: i64) -> Failure {
        self.vm.os_error = code;
        Failure::OsError
    }

    /// Keeps an object alive, and follows it as it moves.
    pub fn hold(&mut self, object: Oop) -> Root {
        self.vm.held.hold(object)
    }

    /// Where the object is now.
    pub fn held(&self, root: &Root) -> Oop {
        self.vm.heap.follow(self.vm.held.get(root))
    }

    /// As `held`, for a root that is somewhere in a plugin's state.
    pub fn held_by<T: 'static>(&self, find: impl FnOnce(&T) -> Option<&Root>) -> Option<Oop> {
        find(self.vm.plugin_states.get(&TypeId::of::<T>())?.downcast_ref()?).map(|root| self.held(root))
    }

    pub fn release(&mut self, root: Root) -> Oop {
        self.vm.heap.follow(self.vm.held.release(root))
    }

    pub fn active_process(&self) -> Oop {
        active_process(&self.vm.heap)
    }

    /// Only a task may do this, because the VM switches process after one.
    pub fn signal(&mut self, semaphore: Oop) {
        self.vm.processes().signal(semaphore);
    }

    /// The stack of every process that is not dead.
    pub fn all_backtraces(&mut self) -> String {
        self.vm.processes().all_backtraces()
    }

    /// What is alive, and what retains it.
    pub fn survey(&mut self) -> simoun_profiler::memory::Survey {
        self.vm.memory().survey()
    }

    /// Makes every profile forget what came before.
    pub fn restart_profile(&mut self) {
        self.vm.profiling().restart_profile();
    }

    /// Starts a profile of what comes next. Answers the number to close it by.
    pub fn open_excerpt(&mut self, destination: Destination) -> std::io::Result<u32> {
        self.vm.profiling().open_excerpt(destination)
    }

    /// Writes the excerpt's file.
    pub fn close_excerpt(&mut self, number: u32) -> std::io::Result<()> {
        self.vm.profiling().close_excerpt(number)
    }
}
