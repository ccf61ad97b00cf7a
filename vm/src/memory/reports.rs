//! Telling the user what fills the heap.

use simoun_profiler::memory::{Census, Survey};

use super::Memory;

impl Memory<'_> {
    /// The top frame must be parked. Nothing is collected, and no object moves.
    pub fn survey(&mut self) -> Survey {
        let mut running = Vec::new();
        self.with_roots(false, |_, roots| {
            roots.strong(&mut |oop| {
                running.push(oop);
                oop
            })
        });
        Survey::of(self.heap, &running)
    }

    /// Call it after a full collection. The image's own warning is a window, which nobody may be able to
    /// see. A survey would say more, but needs memory.
    #[cold]
    pub fn report_shortage(&mut self) {
        const CLASSES: usize = 8;
        if log::log_enabled!(target: "gc", log::Level::Warn)
            && !std::mem::replace(&mut self.low_space.is_reported, true)
        {
            let (used, limit) = (self.heap.old_bytes() >> 20, self.heap.limit() >> 20);
            log::warn!(
                target: "gc",
                "the image is running out of memory, with {used} MB alive and a limit of {limit} MB (see --max-heap)\n\
                {}kill -URG {} shows what retains them, and so does --profile-heap.",
                Census::of(self.heap).table(CLASSES),
                std::process::id(),
            );
        }
    }
}
