//! The stubs are the VM's own machine code: the ways into and out of generated code, and the parts
//! of a send that every site shares. This is what the rest of the VM knows of them.

use super::backend;

/// The addresses of the stubs.
#[derive(Default)]
pub struct Stubs {
    pub(super) enter: usize,
    /// The return address of every interpreted frame.
    pub interpreter: usize,
    /// The return address at the bottom of a segment.
    pub base: usize,
    /// Goes on from a poll.
    pub restore_registers: usize,

    // What a site can dispatch to, besides a target's class check.
    pub miss: usize,
    pub polymorphic: usize,
    pub megamorphic: usize,
    /// The target of a global link that no site has needed yet.
    pub global_miss: usize,

    // Targets of links.
    pub interpret: usize,
    pub primitive: usize,
    pub perform: usize,
    pub perform_with_arguments: usize,
    /// Those that may switch process, and those that may not.
    pub block_values: [BlockStubs; 2],
    pub answer_self: usize,
    /// The link's operand is the answer's distance from nil.
    pub answer_special: usize,
    pub answer_class: usize,
    pub answer_immediate: usize,
    pub answer_field: usize,
}

/// `value` and its kin, for each class of block.
#[derive(Default)]
pub struct BlockStubs {
    pub closure: usize,
    pub full_closure: usize,
    pub block_context: usize,
}

impl Stubs {
    /// For a VM that only interprets. Its frames still need return addresses to be told apart by,
    /// and nothing ever jumps to those.
    pub fn without_code() -> Stubs {
        Stubs { interpreter: 1, base: 2, ..Stubs::default() }
    }

    /// What the instruction at `address` is for. The stubs are laid out in this order.
    pub fn purpose_at(&self, address: usize) -> &'static str {
        let starts = [
            (self.polymorphic, "(polymorphic send)"),
            (self.megamorphic, "(megamorphic send)"),
            (self.perform, "(perform)"),
            (self.interpret, "(dispatch)"),
            (self.block_values[0].closure, "(block call)"),
            (self.answer_self, "(dispatch)"),
        ];
        starts.into_iter().rfind(|&(start, _)| start <= address).map_or("(dispatch)", |(_, purpose)| purpose)
    }

    pub fn with_class_check(&self, target: usize) -> usize {
        target - backend::CLASS_CHECK_BYTES
    }
}

/// Where the two global caches are among the records.
#[derive(Clone, Copy)]
pub struct CacheOffsets {
    pub global: i32,
    pub blocks: i32,
    pub block_history: i32,
}

/// The addresses of the C functions that the stubs call. Each takes the VM and one word, and
/// answers a `Transfer`.
pub struct RuntimeCalls {
    /// Takes the site's address.
    pub send_miss: usize,
    /// Takes the link's address.
    pub interpret: usize,
    /// Takes the routine, and then the transfer that its primitive answered.
    pub after_primitive: usize,
    pub stop_at_safepoint: usize,
    /// These three take the answer that is being returned.
    pub return_to_invalid_code: usize,
    pub return_from_base: usize,
    pub collect_and_return: usize,
    /// Takes the `Service`'s position.
    pub service: usize,
}
