//! Having a crash reported, and what is worth saving written out.
#![allow(unsafe_code)]

use std::io;

use simoun_host::crashes::{self, Step};

use super::Vm;
use crate::profiling::Interrupted;

/// Something that is worth writing out before the process dies. It runs on another thread.
pub type Rescue = Box<dyn FnOnce(&mut Vm, &Interrupted) + Send>;

/// From now on, a crash on any thread prints where it was and the Smalltalk stack, and runs the
/// rescues. Call it once in a process, on the thread that runs the VM.
pub fn report_crashes(vm: &'static mut Vm, rescues: Vec<Rescue>) -> io::Result<&'static mut Vm> {
    let address = std::ptr::from_mut(vm).expose_provenance();
    // SAFETY: the VM lives for ever, and a step runs only once its thread has stopped for good. The
    // VM may be in any state, which is why the process is given up whatever a step does.
    let stopped = move || unsafe { &mut *std::ptr::with_exposed_provenance_mut::<Vm>(address) };
    let mut steps: Vec<Step> = vec![
        Box::new(move |crash| stopped().profiling().print_place(crash)),
        Box::new(move |crash| stopped().profiling().print_stack(crash)),
    ];
    steps.extend(rescues.into_iter().map(|rescue| -> Step {
        Box::new(move |_| {
            let vm = stopped();
            let interrupted = vm.profiling().interrupted();
            rescue(vm, &interrupted)
        })
    }));
    crashes::report(steps).map(|()| vm)
}
