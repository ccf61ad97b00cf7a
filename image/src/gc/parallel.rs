//! Using a second core while the image is stopped. The thread lasts only as long as its task.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Condvar, Mutex};

use super::live_words::LiveWords;
use super::trace::{Marks, Tracer, Work};
use crate::address::Address;
use crate::space::MB;

/// Whether a task that goes through this many bytes repays starting a thread.
pub fn is_worthwhile(bytes: usize) -> bool {
    bytes >= 8 * MB && std::thread::available_parallelism().is_ok_and(|cores| cores.get() > 1)
}

/// `here` must be able to do the whole task, since the system may refuse a thread.
fn side_by_side(here: impl FnOnce(), there: impl FnOnce() + Send) {
    std::thread::scope(|scope| {
        _ = std::thread::Builder::new().name("collector".into()).spawn_scoped(scope, there);
        here();
    });
}

/// Does each of `count` parts of a task that goes through `bytes`.
pub fn for_each(count: usize, bytes: usize, part: impl Fn(usize) + Sync) {
    let next = AtomicUsize::new(0);
    let work =
        || std::iter::repeat_with(|| next.fetch_add(1, Relaxed)).take_while(|&it| it < count).for_each(&part);
    if is_worthwhile(bytes) { side_by_side(work, work) } else { work() }
}

/// Where a tracer leaves work for one that has run out.
#[derive(Default)]
struct Exchange {
    /// What has been left, and how many tracers are busy.
    state: Mutex<(Option<Work>, usize)>,
    has_changed: Condvar,
    is_wanted: AtomicBool,
}

impl Exchange {
    /// `None` when all is done.
    fn take(&self, was_busy: bool) -> Option<Work> {
        let mut state = self.state.lock().expect("no tracer panics");
        state.1 -= usize::from(was_busy);
        while state.0.is_none() && state.1 > 0 {
            self.is_wanted.store(true, Relaxed);
            state = self.has_changed.wait(state).expect("no tracer panics");
        }
        self.has_changed.notify_all();
        state.0.take().inspect(|_| state.1 += 1)
    }

    fn offer(&self, work: &mut Work) {
        let mut state = self.state.lock().expect("no tracer panics");
        state.0 = state.0.take().or_else(|| work.split());
        if state.0.is_some() {
            self.is_wanted.store(false, Relaxed);
            self.has_changed.notify_all();
        }
    }

    fn trace(&self, tracer: &mut Tracer, marks: Marks, mut is_busy: bool) {
        loop {
            while tracer.advance(marks) {
                if self.is_wanted.load(Relaxed) {
                    self.offer(&mut tracer.work);
                }
            }
            let Some(work) = self.take(is_busy) else { return };
            (tracer.work, is_busy) = (work, true);
        }
    }
}

/// Does all of the tracer's work with two threads. Each has marks of its own, so neither needs a lock
/// or an atomic instruction to mark. Old space ends at `top`.
pub fn trace(tracer: &mut Tracer, marks: Marks, top: Address) {
    let nil = tracer.nil;
    let (mut helper, theirs) = (Tracer::new(nil, tracer.regions.len()), LiveWords::new(nil.address()..top));
    theirs.populate(nil.address()..top);
    theirs.insert(nil.address(), 8);
    let exchange = Exchange { state: Mutex::new((None, 1)), ..Exchange::default() };
    side_by_side(
        || exchange.trace(tracer, Marks { others: Some(&theirs), ..marks }, true),
        || exchange.trace(&mut helper, Marks { own: &theirs, others: Some(marks.own), ..marks }, false),
    );
    marks.own.insert_all(&theirs, top);
    tracer.absorb(helper);
}
