//! Compiled code from the VM's side: choosing it, having it made, installing, entering and
//! leaving it, and throwing it away.

mod exits;
mod invalidation;
mod jobs;
mod program;
mod targets;
mod tiers;
mod x64;
mod zone;

use std::rc::Rc;

use rustc_hash::FxHashSet;
use simoun_compiler::maps::Safepoint;
use simoun_image::Heap;
use simoun_profiler::picking::SamplingRate;

pub use tiers::Tiers;
pub use zone::Code;

use crate::events::Signaller;
use crate::sends::Caches;
use crate::{JitMode, Options};

pub struct Jit {
    pub stubs: x64::Stubs,
    pub zone: zone::Zone,
    jobs: jobs::Jobs,
    rate: SamplingRate,
    /// The identity hashes of bindings that have changed while code assumed they would not.
    variable_bindings: FxHashSet<u32>,
    /// A flush has come since the last sample.
    wants_recheck: bool,
}

impl Jit {
    pub fn new(
        heap: &Heap,
        caches: &Caches,
        options: &Options,
        signaller: &Signaller,
    ) -> std::io::Result<Jit> {
        let (mut zone, rate) = (zone::Zone::new()?, SamplingRate::default());
        let stubs = x64::Stubs::generate(&mut zone, heap.shared(), caches);
        if matches!(options.jit, JitMode::On | JitMode::Quick) {
            signaller.set_sample_interval(Some(rate.interval()));
        }
        let jobs = jobs::Jobs::new(signaller.clone())?;
        Ok(Jit { stubs, zone, jobs, rate, variable_bindings: FxHashSet::default(), wants_recheck: false })
    }

    /// `None` unless a compiled frame goes on at this address.
    #[inline]
    pub fn safepoint_at(&self, address: usize) -> Option<(&Rc<Code>, &Safepoint)> {
        let code = self.zone.code_at(address)?;
        Some((
            code,
            code.maps.safepoint(address - code.start).expect("compiled frames stop only at safepoints"),
        ))
    }
}
