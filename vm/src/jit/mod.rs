//! Compiled code from the VM's side: choosing it, having it made, installing, entering and
//! leaving it, and throwing it away.

mod calls;
mod exits;
mod invalidation;
mod jobs;
mod program;
mod targets;
mod tiers;
mod zone;

use std::rc::Rc;

use rustc_hash::FxHashSet;
use simoun_compiler::maps::Safepoint;
use simoun_image::Heap;
use simoun_profiler::picking::SamplingRate;

pub use tiers::Tiers;
pub use zone::Code;

use crate::code::{CacheOffsets, Stubs, backend};
use crate::events::Signaller;
use crate::sends::Caches;
use crate::{JitMode, Options};

const SAFEPOINT_HINTS: usize = 2048;

pub struct Jit {
    pub stubs: Stubs,
    pub zone: zone::Zone,
    jobs: jobs::Jobs,
    dependents: invalidation::Dependents,
    rate: SamplingRate,
    /// By return address, where its safepoint was last found. Handler searches ask for the same few.
    safepoint_hints: Box<[std::cell::Cell<u16>]>,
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
        let (mut zone, rate) = (zone::Zone::new(options.jit != JitMode::Off)?, SamplingRate::default());
        let mut stubs = Stubs::without_code();
        if options.jit != JitMode::Off {
            let offsets = CacheOffsets { global: caches.global, blocks: caches.blocks };
            let bytes;
            (stubs, bytes) = backend::generate(zone.base(), heap.shared(), offsets, &calls::runtime_calls());
            zone.install_stubs(&bytes);
        }
        if matches!(options.jit, JitMode::On | JitMode::Quick) {
            signaller.set_sample_interval(Some(rate.interval()));
        }
        let jobs = jobs::Jobs::new(signaller.clone())?;
        Ok(Jit {
            dependents: Default::default(),
            safepoint_hints: vec![0.into(); SAFEPOINT_HINTS].into(),
            stubs,
            zone,
            jobs,
            rate,
            variable_bindings: FxHashSet::default(),
            wants_recheck: false,
        })
    }

    /// `None` unless a compiled frame goes on at this address.
    #[inline(always)]
    pub fn safepoint_at(&self, address: usize) -> Option<(&Rc<Code>, &Safepoint)> {
        let code = self.zone.code_at(address)?;
        let (offset, hint) = (address - code.start, &self.safepoint_hints[address / 4 % SAFEPOINT_HINTS]);
        let hinted = code
            .maps
            .safepoints
            .get(hint.get() as usize)
            .filter(|safepoint| safepoint.offset as usize == offset);
        Some((
            code,
            hinted.unwrap_or_else(|| {
                let index =
                    code.maps.safepoint_index(offset).expect("compiled frames stop only at safepoints");
                hint.set(index as u16);
                &code.maps.safepoints[index]
            }),
        ))
    }
}
