//! Time zones, and time that goes on while the machine sleeps.
#![allow(unsafe_code)]

use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use crate::system::{ClockJumps, THREAD_USAGE};

/// The seconds east of Greenwich at that moment, and whether they include daylight saving.
pub fn time_zone_at(unix_seconds: i64) -> (i64, bool) {
    // SAFETY: all zeroes is a valid `tm`, and both pointers are to locals.
    unsafe {
        let mut local = std::mem::zeroed();
        libc::localtime_r(&unix_seconds, &mut local);
        (local.tm_gmtoff, local.tm_isdst > 0)
    }
}

/// Takes notice if the machine has been moved to another zone.
pub fn reload_time_zone() {
    unsafe extern "C" {
        safe fn tzset();
    }
    tzset();
}

/// A point in time, by two clocks. The steady clock stands still while the machine is suspended,
/// and the wall clock can be set back. So the time that has passed is the greater of what they say.
#[derive(Clone, Copy, Debug)]
pub struct Moment {
    pub steady: Instant,
    wall: SystemTime,
}

impl Moment {
    pub fn now() -> Moment {
        Moment { steady: Instant::now(), wall: SystemTime::now() }
    }

    /// `None` for a moment too far off to be told from never.
    pub fn after(wait: Duration) -> Option<Moment> {
        let now = Moment::now();
        Some(Moment { steady: now.steady.checked_add(wait)?, wall: now.wall.checked_add(wait)? })
    }

    pub fn elapsed(self) -> Duration {
        self.steady.elapsed().max(self.wall.elapsed().unwrap_or_default())
    }

    /// Takes a moment that is still to come, and answers when to wake for it, unless the wall clock
    /// jumps meanwhile.
    pub fn due(self) -> Instant {
        let left = self.wall.duration_since(SystemTime::now()).unwrap_or_default();
        Instant::now().checked_add(left).map_or(self.steady, |by_the_wall| by_the_wall.min(self.steady))
    }
}

/// What the calling thread has had of the processor so far.
#[derive(Clone, Copy)]
pub struct Usage {
    running: Duration,
    /// How often it has given the processor up, to wait for something.
    waits: libc::c_long,
}

impl Usage {
    /// A signal handler may call this.
    pub fn now() -> Usage {
        // SAFETY: all zeroes is a valid `rusage`, and the pointer is to a local.
        let usage = unsafe {
            let mut usage: libc::rusage = std::mem::zeroed();
            libc::getrusage(THREAD_USAGE, &mut usage);
            usage
        };
        let time = |time: libc::timeval| Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000);
        Usage { running: time(usage.ru_utime) + time(usage.ru_stime), waits: usage.ru_nvcsw }
    }

    /// How long the thread has run since `earlier`, if it has not waited for anything but a processor.
    pub fn running_without_a_wait_since(self, earlier: Usage) -> Option<Duration> {
        (self.waits == earlier.waits).then(|| self.running.saturating_sub(earlier.running))
    }
}

/// Has a thread that calls a function whenever the machine resumes or its clock is set, until this
/// is dropped. A wait with a timeout notices neither.
pub struct ClockWatch(Arc<ClockJumps>);

impl ClockWatch {
    pub fn start(on_jump: impl Fn() + Send + 'static) -> io::Result<ClockWatch> {
        let jumps = Arc::new(ClockJumps::new()?);
        let watch = ClockWatch(jumps.clone());
        std::thread::Builder::new().name("clock".into()).spawn(move || {
            while jumps.wait() {
                on_jump();
            }
        })?;
        Ok(watch)
    }
}

impl Drop for ClockWatch {
    fn drop(&mut self) {
        self.0.close();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HOUR: Duration = Duration::from_secs(3600);

    #[test]
    fn a_suspend_counts_as_time_that_has_passed() {
        let slept = |moment: Moment| Moment { wall: moment.wall - 2 * HOUR, ..moment };
        assert!(slept(Moment::now()).elapsed() >= 2 * HOUR);
        assert!(slept(Moment::after(HOUR).unwrap()).due() <= Instant::now());
    }

    #[test]
    fn setting_the_clock_back_puts_nothing_off() {
        let moment = Moment::after(HOUR).unwrap();
        assert_eq!(Moment { wall: moment.wall + HOUR, ..moment }.due(), moment.steady);
    }
}
