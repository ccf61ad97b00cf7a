//! What a plugin may ask of the VM.

use std::any::TypeId;

use simoun_image::shared::RoutineId;
use simoun_image::{Heap, Oop};
use simoun_profiler::export::Destination;

use crate::common::Failure;
use crate::memory::Root;
use crate::processes::active_process;
use crate::runtime::Vm;
use crate::stack::Arguments;

impl Vm {
    /// When the image's millisecond clock read zero.
    pub fn clock_origin(&self) -> crate::processes::clock::Moment {
        self.clock.origin
    }

    /// The method that a primitive was called for.
    pub fn primitive_method(&self, arguments: Arguments) -> Oop {
        // A simulator can try a primitive without a method.
        let has_method = arguments.routine != RoutineId::NONE;
        if has_method { self.code.entry(arguments.routine).method.get() } else { self.heap.nil() }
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

    /// Keeps an object alive, and follows it as it moves.
    pub fn hold(&mut self, object: Oop) -> Root {
        self.held.hold(object)
    }

    /// Where the object is now.
    pub fn held(&self, root: &Root) -> Oop {
        self.heap.follow(self.held.get(root))
    }

    /// As `held`, for a root that is somewhere in a plugin's state.
    pub fn held_by<T: 'static>(&self, find: impl FnOnce(&T) -> Option<&Root>) -> Option<Oop> {
        find(self.plugin_states.get(&TypeId::of::<T>())?.downcast_ref()?).map(|root| self.held(root))
    }

    pub fn release(&mut self, root: Root) -> Oop {
        self.heap.follow(self.held.release(root))
    }

    pub fn active_process(&self) -> Oop {
        active_process(&self.heap)
    }

    /// Only a task may do this, because the VM switches process after one.
    pub fn signal(&mut self, semaphore: Oop) {
        self.processes().signal(semaphore);
    }

    /// The stack of every process that has one.
    pub fn all_backtraces(&mut self) -> String {
        self.processes().all_backtraces()
    }

    /// Starts a profile of what comes next. Answers the number to close it by.
    pub fn open_excerpt(&mut self, destination: Destination) -> std::io::Result<u32> {
        self.profiling().open_excerpt(destination)
    }

    /// Writes the excerpt's file.
    pub fn close_excerpt(&mut self, number: u32) -> std::io::Result<()> {
        self.profiling().close_excerpt(number)
    }
}
