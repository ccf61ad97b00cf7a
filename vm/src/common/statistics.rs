//! Counts of what the VM has done.

use std::collections::BTreeMap;
use std::time::Duration;

use simoun_compiler::maps::ExitReason;

#[derive(Clone, Debug, Default)]
pub struct Statistics {
    pub process_switches: u64,
    pub signals: u64,
    pub interrupt_checks: u64,
    pub stack_overflows: u64,
    pub spilled_segments: u64,
    /// How often the collector has scanned the stacks, and how many segments in all and at most.
    pub stack_scans: u64,
    pub scanned_segments: u64,
    pub most_scanned_segments: u64,
    pub idle_time: Duration,

    pub samples: u64,
    pub picked_by_samples: u64,
    pub picked_by_crossings: u64,
    /// Sends from interpreted into compiled code, and the reverse.
    pub crossings: u64,
    pub quick_compilations: u64,
    pub optimised_compilations: u64,
    pub loop_compilations: u64,
    pub fast_paths: u64,
    /// The methods that the compiler would not take, each with its reason.
    pub refused: Vec<String>,
    pub invalidations: u64,
    pub exits: BTreeMap<ExitReason, u64>,
    /// Compiled frames that the image's reflection turned into interpreted ones.
    pub conversions: u64,
    pub loop_entries: u64,
    pub send_misses: u64,
    /// Searches of method dictionaries for what the global cache lacked.
    pub lookups: u64,
    pub monomorphic_sites: u64,
    pub polymorphic_sites: u64,
    pub megamorphic_sites: u64,
    pub code_bytes: u64,
    /// Reading bytecodes and installing code, on the VM's thread.
    pub foreground_compile_time: Duration,
    pub background_compile_time: Duration,
}

impl Statistics {
    pub(crate) fn note_stack_scan(&mut self, segments: usize) {
        self.stack_scans += 1;
        self.scanned_segments += segments as u64;
        self.most_scanned_segments = self.most_scanned_segments.max(segments as u64);
    }
}
