//! Time as Smalltalk counts it: microseconds since 1901.

use std::time::SystemTime;

pub use simoun_host::time::{Moment, time_zone_at};

pub const SECONDS_FROM_1901_TO_1970: i64 = 2_177_452_800;
/// The millisecond clock wraps, so that it is a SmallInteger in every image.
pub const MILLISECOND_MASK: i64 = (1 << 29) - 1;

/// The reading of a millisecond clock that was zero at `origin`.
pub fn milliseconds_since(origin: Moment) -> i64 {
    origin.elapsed().as_millis() as i64 & MILLISECOND_MASK
}

pub fn time_zone_now() -> (i64, bool) {
    simoun_host::time::reload_time_zone();
    time_zone_at(Clock::unix() / 1_000_000)
}

pub(crate) struct Clock {
    pub origin: Moment,
    pub started: i64,
    /// The most milliseconds that have been seen to pass.
    milliseconds: i64,
    /// A second of UTC, and the zone's offset during it. An offset changes only between seconds.
    zone: Option<(i64, i64)>,
}

impl Clock {
    pub fn new() -> Clock {
        Clock { origin: Moment::now(), started: Self::utc(), milliseconds: 0, zone: None }
    }

    pub fn unix() -> i64 {
        SystemTime::now().duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_micros() as i64
    }

    pub fn utc() -> i64 {
        Self::unix() + SECONDS_FROM_1901_TO_1970 * 1_000_000
    }

    pub fn local(&mut self) -> i64 {
        let utc = Self::utc();
        utc + self.offset_at(utc) * 1_000_000
    }

    /// Never goes back, which an image would take for the clock wrapping.
    pub fn milliseconds(&mut self) -> i64 {
        self.milliseconds = self.milliseconds.max(self.origin.elapsed().as_millis() as i64);
        self.milliseconds & MILLISECOND_MASK
    }

    /// The seconds east of Greenwich, at a time that `utc` has just answered.
    pub fn offset_at(&mut self, utc: i64) -> i64 {
        let second = utc / 1_000_000;
        self.zone.take_if(|(known, _)| *known != second);
        let look_up = || {
            simoun_host::time::reload_time_zone();
            (second, time_zone_at(second - SECONDS_FROM_1901_TO_1970).0)
        };
        self.zone.get_or_insert_with(look_up).1
    }

    pub fn forget_zone(&mut self) {
        self.zone = None;
    }
}
