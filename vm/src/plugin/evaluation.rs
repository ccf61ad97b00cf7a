//! Starting Smalltalk code from outside, in an image that has nothing installed for the purpose.

use simoun_image::Oop;
use simoun_image::layout::{Special, association, behavior, context, method_dictionary, process};

use super::Proxy;
use crate::processes::{active_process, ready_lists};

/// `Smalltalk` is the dictionary of globals, or refers to it through an environment.
const MAX_HOPS_TO_GLOBALS: usize = 4;

impl Proxy {
    /// The class of this name, if the image has it as a global.
    pub fn global_class(&self, name: &str) -> Option<Oop> {
        let heap = &self.vm.heap;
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
        let method = self.method_named(self.vm.heap.class_of(receiver), selector)?;
        let (header, nil) = (self.vm.heap.method(method)?.header, self.vm.heap.nil());
        let mut fields = [nil; context::FIRST_TEMPORARY];
        fields[context::PC] = Oop::small(self.vm.heap.initial_pc(header) as i64);
        fields[context::METHOD] = method;
        fields[context::RECEIVER] = receiver;
        let mut temporaries = arguments.to_vec();
        temporaries.resize(header.temporary_count(), nil);
        let context = self.vm.heap.new_context(fields, temporaries.into_iter(), header.frame_size());

        let forked = self.vm.heap.instantiate(self.vm.heap.class_of(active_process(&self.vm.heap)), 0)?;
        self.vm.heap.store(forked, process::SUSPENDED_CONTEXT, context);
        self.vm.heap.store(
            forked,
            process::PRIORITY,
            Oop::small(ready_lists(&self.vm.heap).len() as i64 / 2),
        );
        let forked = self.vm.heap.fields(forked)?;
        self.vm.scheduler.make_runnable(&mut self.vm.heap, forked);
        Some(())
    }

    /// Looks up by spelling, because only the image knows how to make a Symbol.
    fn method_named(&self, class: Oop, name: &str) -> Option<Oop> {
        let heap = &self.vm.heap;
        heap.ancestry(class).find_map(|class| {
            let dictionary = heap.fetch(class, behavior::METHOD_DICTIONARY);
            let keys = heap.pointers(dictionary)?.iter().skip(method_dictionary::FIRST_SELECTOR);
            let selector =
                keys.map(|&key| heap.follow(key)).find(|&key| heap.bytes(key) == Some(name.as_bytes()))?;
            heap.method_in(dictionary, selector)
        })
    }
}
