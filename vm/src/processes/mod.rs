//! Processes: their lists, the scheduler, switching stacks, clocks, and events from other threads.

pub mod clock;
mod events;
mod lists;
mod processor;
mod report;
mod scheduler;
mod switching;

use crate::stack::Stack;

pub(crate) use clock::Clock;
pub use events::{EventSource, Events, Request};
pub use lists::{Process, ProcessList};
pub use processor::{Processor, active_process, is_any_process_ready, is_written_by_scheduling, ready_lists};
pub use report::name_of_process;
pub use scheduler::Scheduler;
pub use switching::ALL_WAITING;

/// The scheduler, with the stacks that it switches between.
pub struct Processes<'vm> {
    pub scheduler: &'vm mut Scheduler,
    pub stack: Stack<'vm>,
}
