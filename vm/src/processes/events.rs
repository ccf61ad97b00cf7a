//! How other threads reach the VM: they queue a request, trip the stack limit and wake it. The
//! ticker is one of them. It trips the limit when a timer or a sample is due, and sleeps otherwise.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use simoun_host::time::{ClockWatch, Moment};
use simoun_image::Tripwire;

/// Something for the VM to do at its next interrupt check.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Request {
    /// The user's interrupt key.
    Interrupt = 1,
    PrintStacks = 2,
    /// Stop as if the image had quit.
    Terminate = 4,
    /// The compiler's thread has code to install.
    Install = 8,
    Sample = 16,
    Timer = 32,
    ExternalSignals = 64,
    /// Run what other threads have queued for the VM's.
    Tasks = 128,
}

#[derive(Clone, Copy)]
pub(crate) struct Requests(u32);

impl Requests {
    pub fn has(self, request: Request) -> bool {
        self.0 & request as u32 != 0
    }
}

/// Something of the host's that an idle VM waits for on its own thread.
pub trait EventSource: Send + Sync {
    /// Answers the external semaphores to signal. It may return early, with none.
    fn wait(&self, timeout: Option<Duration>) -> Vec<usize>;

    /// Ends the wait that is going on, or else the next one.
    fn wake(&self);
}

#[derive(Default)]
struct Schedule {
    external_signals: Vec<usize>,
    source: Option<Arc<dyn EventSource>>,
    timer: Option<Moment>,
    clock_watch: Option<ClockWatch>,
    sample_interval: Option<Duration>,
    /// When the ticker will next look at this, if it will without being told.
    ticker_wakes: Option<Instant>,
    is_idle: bool,
    is_closed: bool,
}

impl Schedule {
    /// When to wake for the timer, or for `other` if that is sooner.
    fn timer_or(&self, other: Option<Instant>) -> Option<Instant> {
        self.timer.map(Moment::due).into_iter().chain(other).min()
    }
}

struct Mailbox {
    requests: AtomicU32,
    tripwire: Tripwire,
    schedule: Mutex<Schedule>,
    vm_wakes: Condvar,
    ticker_wakes: Condvar,
}

/// The requests for a VM and its timers, which any thread may hold.
#[derive(Clone)]
pub struct Events(Arc<Mailbox>);

impl Events {
    pub(crate) fn start(tripwire: Tripwire) -> std::io::Result<Events> {
        let events = Events(Arc::new(Mailbox {
            requests: AtomicU32::new(0),
            tripwire,
            schedule: Mutex::default(),
            vm_wakes: Condvar::new(),
            ticker_wakes: Condvar::new(),
        }));
        events.start_threads().map(|()| events)
    }

    /// A copy of the process has to do this again.
    pub(crate) fn start_threads(&self) -> std::io::Result<()> {
        let (ticker, roused) = (self.clone(), self.clone());
        std::thread::Builder::new().name("ticker".into()).spawn(move || ticker.tick())?;
        // Where the system gives no such notice, the timer is looked at when the VM next wakes.
        let watch = ClockWatch::start(move || roused.clock_has_jumped()).ok();
        // An earlier one is the parent's, and dropping it would end that one's thread.
        std::mem::forget(std::mem::replace(&mut self.schedule().clock_watch, watch));
        Ok(())
    }

    /// Keeps other threads from reaching the VM, until the answer is dropped.
    pub(crate) fn hold(&self) -> impl Sized {
        self.schedule()
    }

    pub fn signal_semaphores(&self, indices: Vec<usize>) {
        if !indices.is_empty() {
            self.schedule().external_signals.extend(indices);
            self.request(Request::ExternalSignals);
        }
    }

    pub fn idle_in(&self, source: Arc<dyn EventSource>) {
        self.schedule().source = Some(source);
    }

    pub fn request(&self, request: Request) {
        // Holding the lock orders this with an idle VM's decision to sleep.
        let schedule = self.schedule();
        self.post(request);
        self.rouse_vm(&schedule);
    }

    /// Whoever is waiting for the timer has to work out again how long to wait.
    fn clock_has_jumped(&self) {
        self.rouse_vm(&self.schedule());
        self.0.ticker_wakes.notify_one();
    }

    fn rouse_vm(&self, schedule: &Schedule) {
        match &schedule.source {
            _ if !schedule.is_idle => {}
            Some(source) => source.wake(),
            None => self.0.vm_wakes.notify_one(),
        }
    }

    fn post(&self, request: Request) {
        self.0.requests.fetch_or(request as u32, Ordering::SeqCst);
        self.0.tripwire.trip();
    }

    fn schedule(&self) -> MutexGuard<'_, Schedule> {
        self.0.schedule.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn take_requests(&self) -> Requests {
        Requests(if self.has_requests() { self.0.requests.swap(0, Ordering::SeqCst) } else { 0 })
    }

    pub(crate) fn has_requests(&self) -> bool {
        self.0.requests.load(Ordering::SeqCst) != 0
    }

    pub(crate) fn take_external_signals(&self) -> Vec<usize> {
        std::mem::take(&mut self.schedule().external_signals)
    }

    pub(crate) fn set_timer(&self, timer: Option<Moment>) {
        let mut schedule = self.schedule();
        schedule.timer = timer;
        self.rouse_ticker_for(timer.map(|timer| timer.steady), &schedule);
    }

    pub(crate) fn set_sample_interval(&self, interval: Option<Duration>) {
        let mut schedule = self.schedule();
        schedule.sample_interval = interval;
        self.rouse_ticker_for(interval.map(|interval| Instant::now() + interval), &schedule);
    }

    fn rouse_ticker_for(&self, due: Option<Instant>, schedule: &Schedule) {
        if due.is_some_and(|due| schedule.ticker_wakes.is_none_or(|wakes| due < wakes)) {
            self.0.ticker_wakes.notify_one();
        }
    }

    /// Sleeps the VM's thread until a request, its timer or `limit`.
    pub(crate) fn idle(&self, limit: Option<Instant>) {
        let mut schedule = self.schedule();
        schedule.is_idle = true;
        loop {
            let until = schedule.timer_or(limit);
            if self.has_requests() || until.is_some_and(|until| until <= Instant::now()) {
                break;
            }
            let Some(source) = schedule.source.clone() else {
                schedule = wait_until(&self.0.vm_wakes, schedule, until);
                continue;
            };
            drop(schedule);
            let semaphores = source.wait(time_left(until));
            schedule = self.schedule();
            if !semaphores.is_empty() {
                schedule.external_signals.extend(semaphores);
                // The VM serves its requests next, so the limit need not trip.
                self.0.requests.fetch_or(Request::ExternalSignals as u32, Ordering::SeqCst);
            }
        }
        schedule.is_idle = false;
        self.fire_timer(&mut schedule);
        let next_sample = schedule.sample_interval.map(|interval| Instant::now() + interval);
        self.rouse_ticker_for(schedule.timer_or(next_sample), &schedule);
    }

    pub(crate) fn close(&self) {
        let mut schedule = self.schedule();
        (schedule.is_closed, schedule.clock_watch) = (true, None);
        self.0.ticker_wakes.notify_one();
    }

    fn fire_timer(&self, schedule: &mut Schedule) {
        if schedule.timer.take_if(|timer| timer.due() <= Instant::now()).is_some() {
            self.post(Request::Timer);
        }
    }

    fn tick(&self) {
        let (mut schedule, mut last_sample) = (self.schedule(), Instant::now());
        while !schedule.is_closed {
            schedule.ticker_wakes = None;
            if schedule.is_idle {
                schedule = wait_until(&self.0.ticker_wakes, schedule, None);
                last_sample = Instant::now();
                continue;
            }
            self.fire_timer(&mut schedule);
            if schedule.sample_interval.is_some_and(|interval| last_sample.elapsed() >= interval) {
                last_sample = Instant::now();
                self.post(Request::Sample);
            }
            let next_sample = schedule.sample_interval.map(|interval| last_sample + interval);
            let wakes = schedule.timer_or(next_sample);
            schedule.ticker_wakes = wakes;
            schedule = wait_until(&self.0.ticker_wakes, schedule, wakes);
        }
    }
}

fn time_left(until: Option<Instant>) -> Option<Duration> {
    until.map(|until| until.saturating_duration_since(Instant::now()))
}

fn wait_until<'lock>(
    condition: &Condvar,
    schedule: MutexGuard<'lock, Schedule>,
    until: Option<Instant>,
) -> MutexGuard<'lock, Schedule> {
    match time_left(until) {
        Some(timeout) => condition.wait_timeout(schedule, timeout).unwrap_or_else(PoisonError::into_inner).0,
        None => condition.wait(schedule).unwrap_or_else(PoisonError::into_inner),
    }
}
