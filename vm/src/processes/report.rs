//! Every process in words, for someone whose image is stuck: its name, what it waits for, and its stack.

use std::cmp::Reverse;
use std::fmt::Write;

use rustc_hash::FxHashMap;
use simoun_image::layout::{Special, process, process_list};
use simoun_image::{Heap, Oop};
use simoun_profiler::memory::{key_of, variable_name};

use super::Processes;
use super::processor::{active_process, ready_lists};

/// A process that has ended stays suspended in one of these, in one dialect or another.
const ENDINGS: [&str; 6] = [
    "Process>>finish",
    ">>terminate",
    ">>terminateActive",
    ">>endProcess",
    ">>doTerminationFromYourself",
    ">>unwindAndStop",
];
/// Or with nothing on its stack but this, as one does that was never started.
const EMPTY_STACK: &str = "[] in BlockClosure>>newProcess";

/// Dialects keep the name in different slots, but it is always a process's first text.
pub fn name_of_process(heap: &Heap, process: Oop) -> Option<String> {
    heap.references(process).iter().find_map(|&slot| heap.printable(slot))
}

impl Processes<'_> {
    /// The running process comes first, and the others by priority. Dead ones are left out.
    pub fn all_backtraces(&mut self) -> String {
        let heap = &*self.stack.heap;
        let active = active_process(heap);
        let base = heap.not_nil(heap.special(Special::ClassProcess)).unwrap_or(heap.class_of(active));
        let classes: Vec<_> =
            heap.class_table().iter().filter(|&&it| heap.ancestry(it).any(|it| it == base)).collect();
        let mut processes: Vec<_> =
            heap.objects().filter(|&it| classes.contains(&&heap.class_of(it))).collect();
        processes
            .sort_by_key(|&each| (each != active, Reverse(heap.fetch(each, process::PRIORITY).as_index())));
        let places =
            places_of(heap, processes.iter().map(|&each| heap.fetch(each, process::LIST)), &processes);

        let mut report = String::new();
        for each in processes {
            let stack =
                if each == active { Some(self.stack.backtrace()) } else { self.stack_of_living(each) };
            if let Some(stack) = stack {
                let heap = &*self.stack.heap;
                let state = if each == active { "running".into() } else { state_of(heap, each, &places) };
                _ = writeln!(report, "{}, {state}\n{stack}", title_of(heap, each));
            }
        }
        report
    }

    fn stack_of_living(&mut self, process: Oop) -> Option<String> {
        let [context, list] =
            [process::SUSPENDED_CONTEXT, process::LIST].map(|it| self.stack.heap.fetch(process, it));
        if !self.stack.heap.is_context(context) || !self.stack.is_alive(context) {
            return None;
        }
        let top = self.stack.locate(context);
        let stack = self.stack.backtrace_from(Some(top));
        let has_ended = stack.lines().take(2).any(|line| ENDINGS.iter().any(|ending| line.ends_with(ending)));
        (list != self.stack.heap.nil() || !has_ended && stack.trim() != EMPTY_STACK).then_some(stack)
    }
}

fn title_of(heap: &Heap, process: Oop) -> String {
    let name = name_of_process(heap, process).map(|name| format!(" '{name}'")).unwrap_or_default();
    let hash = heap.header(process).map_or(0, |header| header.hash());
    let hash = if hash == 0 { String::new() } else { format!(" ({hash})") };
    format!("Process{name}{hash} at priority {}", heap.describe(heap.fetch(process, process::PRIORITY)))
}

fn state_of(heap: &Heap, process: Oop, places: &FxHashMap<Oop, Option<String>>) -> String {
    let list = heap.fetch(process, process::LIST);
    let specials = [
        (Special::TimerSemaphore, "the timer"),
        (Special::LowSpaceSemaphore, "low space"),
        (Special::FinalizationSemaphore, "finalisation"),
        (Special::InterruptSemaphore, "the interrupt key"),
    ];
    if list == heap.nil() {
        return "suspended".into();
    } else if ready_lists(heap).contains(&list) {
        return "ready to run".into();
    } else if let Some((_, event)) = specials.into_iter().find(|&(which, _)| heap.special(which) == list) {
        return format!("waiting for {event}");
    }
    let mut state = format!("waiting on {}", heap.describe(list));
    state.extend(places.get(&list).into_iter().flatten().map(|place| format!(", {place}")));
    if heap.references(heap.special(Special::ExternalObjects)).contains(&list) {
        state += ", which a plugin signals";
    }
    let owner =
        heap.not_nil(heap.fetch(list, process_list::MUTEX_OWNER)).filter(|owner| !owner.is_immediate());
    state.extend(owner.map(|owner| format!(", held by {}", title_of(heap, owner))));
    state
}

/// For each list, a variable that holds it. A global or a class variable is the best.
fn places_of(
    heap: &Heap,
    lists: impl Iterator<Item = Oop>,
    processes: &[Oop],
) -> FxHashMap<Oop, Option<String>> {
    let mut places: FxHashMap<_, _> =
        lists.filter(|&list| list != heap.nil()).map(|list| (list, None)).collect();
    let processes: rustc_hash::FxHashSet<_> = processes.iter().collect();
    for holder in heap.objects().filter(|&object| !heap.is_context(object) && !processes.contains(&object)) {
        for (slot, list) in heap.pointers(holder).unwrap_or_default().iter().enumerate() {
            let Some(place) = places.get_mut(list) else { continue };
            let variable =
                || Some(format!("the {} of {}", variable_name(heap, holder, slot)?, heap.describe(holder)));
            *place = key_of(heap, holder).or(place.take()).or_else(variable);
        }
    }
    places
}
