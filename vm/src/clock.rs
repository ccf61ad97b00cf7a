//! Time as Smalltalk counts it: microseconds since 1901.

use std::time::{Duration, Instant, SystemTime};

pub use crate::host::time_zone_at;

pub const SECONDS_FROM_1901_TO_1970: i64 = 2_177_452_800;
/// The millisecond clock wraps, so that it is a SmallInteger in every image.
pub const MILLISECOND_MASK: i64 = (1 << 29) - 1;

/// The reading of a millisecond clock that was zero at `origin`.
pub fn milliseconds_since(origin: Instant) -> i64 {
    origin.elapsed().as_millis() as i64 & MILLISECOND_MASK
}

pub fn time_zone_now() -> (i64, bool) {
    time_zone_at(Clock::unix() / 1_000_000)
}

pub(crate) struct Clock {
    pub origin: Instant,
    pub started: i64,
    /// Seconds east of Greenwich.
    pub utc_offset: i64,
}

impl Clock {
    pub fn new() -> Clock {
        Clock { origin: Instant::now(), started: Self::utc(), utc_offset: time_zone_now().0 }
    }

    pub fn unix() -> i64 {
        SystemTime::now().duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_micros() as i64
    }

    pub fn utc() -> i64 {
        Self::unix() + SECONDS_FROM_1901_TO_1970 * 1_000_000
    }

    pub fn local(&self) -> i64 {
        Self::utc() + self.utc_offset * 1_000_000
    }

    /// `None` for a moment too far off to be told from never.
    pub fn instant_after(microseconds: i64) -> Option<Instant> {
        Instant::now().checked_add(Duration::from_micros(microseconds.max(0) as u64))
    }
}
