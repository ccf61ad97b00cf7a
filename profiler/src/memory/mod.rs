//! What fills a heap, and what keeps it there.

mod census;
pub mod dominators;
mod paths;
mod report;
mod retainers;

pub use census::{Census, Count};
pub use paths::{key_of, variable_name};
pub use retainers::Survey;
