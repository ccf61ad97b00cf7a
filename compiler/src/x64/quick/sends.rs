//! Sends, and the two special selectors that are never sent.

use simoun_image::bytecode::{Lookup, Selector, SpecialSelector};
use simoun_image::layout::Special;
use simoun_image::shared_offset;

use super::Translator;
use super::stack::RSI;
use crate::SendSite;
use crate::backend::Place;
use crate::ir::Op;
use crate::maps::SafepointKind;
use crate::x64::encode::*;
use crate::x64::instruction::{Callee, Check, Object};

impl Translator<'_> {
    pub fn send(&mut self, selector: Selector, arguments: usize, lookup: Lookup) {
        let (selector, arithmetic) = match selector {
            Selector::Special(SpecialSelector::Identical) => return self.identical(true),
            Selector::Special(SpecialSelector::NotIdentical) => return self.identical(false),
            Selector::Special(SpecialSelector::Class) => return self.class(),
            Selector::Special(which) => {
                let heap = self.program.heap();
                let selector = heap.fetch(heap.special(Special::SpecialSelectors), 2 * which as usize);
                (selector, which.is_arithmetic().then_some(which))
            }
            Selector::Literal(index) => (self.method_literal(index), None),
        };
        // The class on top is the method's own.
        self.pop((lookup == Lookup::DirectedSuper).into());
        let site = self.program.site(SendSite {
            routine: self.out.request.routine,
            pc: self.bytecode().pc as u32,
            selector,
            arguments,
            is_super: lookup != Lookup::Ordinary,
            is_arithmetic: arithmetic.is_some(),
        });
        if let Some(which) = arithmetic {
            return self.arithmetic(which, site);
        }
        let (receiver, depth) = (self.stack.top(arguments), self.stack.depth() - arguments - 1);
        self.flush();
        self.out.code.load(RDX, receiver);
        self.call(Callee::Site(site), &[], SafepointKind::Send, depth);
        self.push(Place::Register(RAX));
    }

    /// All is pushed. The call leaves `depth` values, and comes back to the next bytecode.
    pub fn call(&mut self, callee: Callee, operands: &[Place], kind: SafepointKind, depth: usize) {
        let safepoint = self.safepoint(kind, self.bytecode().next_pc, depth);
        self.out.frame_bytes = self.stack.bytes_at(depth);
        self.out.call(callee, operands, safepoint);
        self.stack.reset(depth);
    }

    /// Pops the top two values, and pushes all below. The first is then in `rdx`, and the second is
    /// answered: in `rsi`, unless `may_stay` allows it to be left as it is.
    pub fn take_operands(&mut self, may_stay: impl Fn(Place) -> bool) -> Place {
        self.flush_below(2);
        let (receiver, argument) = (self.stack.top(1), self.stack.top(0));
        self.out.code.load(RDX, receiver);
        let stays = may_stay(argument);
        if !stays {
            self.out.code.load(RSI, argument);
        }
        self.pop(2);
        if stays { argument } else { Place::Register(RSI) }
    }

    fn identical(&mut self, expected: bool) {
        let is_never_forwarded_to =
            |value| matches!(value, Place::Register(NIL) | Place::Constant(Op::Word(_) | Op::Special(_)));
        let argument = self.take_operands(is_never_forwarded_to);
        let check =
            if is_never_forwarded_to(argument) { Check::Cmp(Condition::Equal) } else { Check::Identical };
        let branch = self.take_jump_along();
        self.answer_test(check, &[Place::Register(RDX), argument], expected, branch);
    }

    fn class(&mut self) {
        self.out.object(Object::Follow, RDX, &[self.stack.top(0)]);
        self.pop(1);
        let class = self.free_register();
        self.out.object(Object::ClassIndex, RCX, &[Place::Register(RDX)]);
        self.out.code.load_rm(class, at(NIL, shared_offset!(class_table)));
        self.out.code.load_rm(class, indexed(Some(class), RCX, 3, 0));
        self.push(Place::Register(class));
    }
}
