//! What another thread can ask of a VM.

use std::sync::Arc;

use super::Vm;
use crate::processes::{EventSource, Events, Request};

pub type Task = Box<dyn FnOnce(&mut Vm) + Send>;

/// A handle on a VM that any thread may use.
#[derive(Clone)]
pub struct Signaller {
    pub(crate) events: Events,
    pub(crate) tasks: std::sync::mpsc::Sender<Task>,
}

impl Signaller {
    pub fn request(&self, request: Request) {
        self.events.request(request);
    }

    /// Signals the semaphore at this index, from one, of the image's external objects.
    pub fn signal_semaphore(&self, index: usize) {
        self.signal_semaphores(vec![index]);
    }

    pub fn signal_semaphores(&self, indices: Vec<usize>) {
        self.events.signal_semaphores(indices);
    }

    /// Only the VM's thread may call this. There is room for one source.
    pub fn idle_in(&self, source: Arc<dyn EventSource>) {
        self.events.idle_in(source);
    }
}
