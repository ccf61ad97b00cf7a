//! Time as Smalltalk counts it: microseconds since 1901.

use std::time::{Duration, Instant, SystemTime};

const MICROSECONDS_FROM_1901_TO_1970: i64 = 2_177_452_800_000_000;

pub struct Clock {
    pub origin: Instant,
    pub started: i64,
    /// Seconds east of Greenwich.
    pub utc_offset: i64,
}

impl Clock {
    pub fn new() -> Clock {
        Clock { origin: Instant::now(), started: Self::utc(), utc_offset: Self::read_utc_offset() }
    }

    pub fn unix() -> i64 {
        SystemTime::now().duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_micros() as i64
    }

    pub fn utc() -> i64 {
        Self::unix() + MICROSECONDS_FROM_1901_TO_1970
    }

    pub fn local(&self) -> i64 {
        Self::utc() + self.utc_offset * 1_000_000
    }

    pub fn read_utc_offset() -> i64 {
        crate::host::utc_offset_at(Self::unix() / 1_000_000)
    }

    /// `None` for a moment too far off to be told from never.
    pub fn instant_after(microseconds: i64) -> Option<Instant> {
        Instant::now().checked_add(Duration::from_micros(microseconds.max(0) as u64))
    }
}
