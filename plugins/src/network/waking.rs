//! A socket that ends must wake every process that waits on it, and a signal wakes only one.

use std::iter::{repeat_n, successors};

use simoun_image::Heap;
use simoun_image::layout::{Special, process, process_list};

use super::readiness::{Wish, Wishes};

/// An image can link its processes in a ring.
const MOST_WAITERS: usize = 1 << 20;

/// The index of each of a socket's semaphores, once for every process that waits on it now.
pub fn waiters(heap: &Heap, wishes: &Wishes) -> Vec<usize> {
    let mut indices = wishes.all().map(|wish| wish.semaphore).to_vec();
    indices.dedup();
    indices.into_iter().flat_map(|index| repeat_n(index, waiter_count(heap, index))).collect()
}

/// Also for those that have been told "not yet", and are about to wait.
pub fn everyone(heap: &Heap, wishes: &Wishes) -> Vec<usize> {
    let mut indices = waiters(heap, wishes);
    indices.extend(wishes.all().into_iter().filter_map(Wish::grant));
    indices
}

fn waiter_count(heap: &Heap, index: usize) -> usize {
    let link = |object, slot| heap.not_nil(heap.follow(heap.fetch(object, slot)));
    let semaphore = link(heap.special(Special::ExternalObjects), index.wrapping_sub(1));
    let first = semaphore.and_then(|semaphore| link(semaphore, process_list::FIRST));
    successors(first, |&waiter| link(waiter, process::NEXT_LINK)).take(MOST_WAITERS).count()
}
