//! How a thread other than the VM's waits. It runs the jobs that it is sent meanwhile, so a worker
//! that is in a callback can still make the calls that the callback needs.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, Sender, channel};

type Job = Box<dyn FnOnce() + Send>;

thread_local! {
    static MAILBOX: (Sender<Job>, Receiver<Job>) = channel();
}

/// One wait of one thread. Any thread may use it.
#[derive(Clone)]
pub struct Wait {
    jobs: Sender<Job>,
    is_over: Arc<AtomicBool>,
}

impl Wait {
    /// Has `announce` hand the wait to whoever will end it, and then waits.
    pub fn until_ended(announce: impl FnOnce(Wait)) {
        let (mut announce, is_over) = (Some(announce), Arc::<AtomicBool>::default());
        let mut wait_at = |(jobs, received): &(Sender<Job>, Receiver<Job>)| {
            announce.take().expect("only one mailbox is used")(Wait {
                jobs: jobs.clone(),
                is_over: is_over.clone(),
            });
            while !is_over.load(Ordering::Relaxed) {
                received.recv().expect("the mailbox has a sender of its own")();
            }
        };
        // A thread that is ending has lost its mailbox, but its destructors may still call back.
        MAILBOX.try_with(&mut wait_at).unwrap_or_else(|_| wait_at(&channel()));
    }

    pub fn send(&self, job: impl FnOnce() + Send + 'static) {
        // The thread is there until its wait is ended, unless C has ended the thread.
        _ = self.jobs.send(Box::new(job));
    }

    /// Takes effect after the jobs that have been sent, and after any wait that began inside this one.
    pub fn end(&self) {
        let is_over = self.is_over.clone();
        self.send(move || is_over.store(true, Ordering::Relaxed));
    }
}
