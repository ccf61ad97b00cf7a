//! The virtual machine.
use std::any::{Any, TypeId};
use std::ffi::OsString;
use std::path::PathBuf;

use rustc_hash::FxHashMap;
use simoun_image::Heap;

use crate::events::Signaller;
use crate::plugin::Failure;

pub struct Vm {
    pub heap: Heap,
    /// Absolute. The image may change it before it saves.
    pub image_path: PathBuf,
    /// What follows the image on the command line.
    pub image_arguments: Vec<OsString>,
    /// Signals external semaphores, from any thread.
    pub signaller: Signaller,
    plugin_states: FxHashMap<TypeId, Box<dyn Any>>,
    os_error: i64,
}

impl Vm {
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
