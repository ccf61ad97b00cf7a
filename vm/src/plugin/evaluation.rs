//! Starting Smalltalk code from outside, in an image that has nothing installed for the purpose.

use simoun_image::Oop;
use simoun_image::layout::{Special, association, behavior, context, method_dictionary, process};

use crate::processes::{active_process, ready_lists};
use crate::runtime::Vm;

/// `Smalltalk` is the dictionary of globals, or refers to it through an environment.
const MAX_HOPS_TO_GLOBALS: usize = 4;

impl Vm {
    /// The class of this name, if the image has it as a global.
    pub fn global_class(&self, name: &str) -> Option<Oop> {
        let heap = &self.heap;
        let bound_class = |binding| {
            let class = heap.fetch(binding, association::VALUE);
            let is_it = heap.bytes(heap.fetch(binding, association::KEY)) == Some(name.as_bytes());
            (is_it && heap.class_format(class).is_some()).then_some(class)
        };
        let mut reached = vec![heap.special(Special::Smalltalk)];
        let mut seen = rustc_hash::FxHashSet::default();
        for _ in 0..MAX_HOPS_TO_GLOBALS {
            let slots = reached.iter().filter_map(|&object| heap.pointers(object)).flatten();
            reached = slots.map(|&slot| heap.follow(slot)).filter(|&slot| seen.insert(slot)).collect();
            if let Some(class) = reached.iter().copied().find_map(bound_class) {
                return Some(class);
            }
        }
        None
    }

    /// Makes a process of middling priority that sends a message, whose method must never return.
    /// Answers `None` if the receiver does not understand it.
    pub fn fork_send(&mut self, receiver: Oop, selector: &str, arguments: &[Oop]) -> Option<()> {
        let method = self.method_named(self.heap.class_of(receiver), selector)?;
        let (header, nil) = (self.heap.method(method)?.header, self.heap.nil());
        let mut fields = [nil; context::FIRST_TEMPORARY];
        fields[context::PC] = Oop::small(self.heap.initial_pc(header) as i64);
        fields[context::METHOD] = method;
        fields[context::RECEIVER] = receiver;
        let mut temporaries = arguments.to_vec();
        temporaries.resize(header.temporary_count(), nil);
        let context = self.heap.new_context(fields, temporaries.into_iter(), header.frame_size());

        let forked = self.heap.instantiate(self.heap.class_of(active_process(&self.heap)), 0)?;
        self.heap.store(forked, process::SUSPENDED_CONTEXT, context);
        self.heap.store(forked, process::PRIORITY, Oop::small(ready_lists(&self.heap).len() as i64 / 2));
        let forked = self.heap.fields(forked)?;
        self.scheduler.make_runnable(&mut self.heap, forked);
        Some(())
    }

    /// Looks up by spelling, because only the image knows how to make a Symbol.
    fn method_named(&self, class: Oop, name: &str) -> Option<Oop> {
        let heap = &self.heap;
        heap.ancestry(class).find_map(|class| {
            let dictionary = heap.fetch(class, behavior::METHOD_DICTIONARY);
            let keys = heap.pointers(dictionary)?.iter().skip(method_dictionary::FIRST_SELECTOR);
            let selector =
                keys.map(|&key| heap.follow(key)).find(|&key| heap.bytes(key) == Some(name.as_bytes()))?;
            heap.method_in(dictionary, selector)
        })
    }
}
