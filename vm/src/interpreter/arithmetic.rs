//! The special selectors, which skip the send for the receivers that they nearly always have.

use simoun_image::bytecode::SpecialSelector::{self, *};
use simoun_image::{Format, Header, Oop};

use super::{Interpreter, Step};
use crate::common::arithmetic::{calculate_floats, calculate_integers, compare_floats, satisfies};
use simoun_image::primitive;

impl<const SISTA: bool> Interpreter<'_, SISTA> {
    /// Always called with a constant, so that all but one arm of each match folds away.
    #[inline(always)]
    pub fn send_special(&mut self, which: SpecialSelector) -> Step {
        match which {
            Identical | NotIdentical => {
                let (left, right) = (self.sp.at(1).oop(), self.sp.oop());
                let same = left == right || self.vm.heap.follow(left) == self.vm.heap.follow(right);
                self.sp = self.sp.at(2);
                self.push_comparison(same == (which == Identical))
            }
            Class => {
                self.sp.set_oop(self.vm.heap.class_of(self.sp.oop()));
                Ok(())
            }
            Less | Greater | LessOrEqual | GreaterOrEqual | Equal | NotEqual => self.compare(which),
            Add | Subtract | Multiply | Divide | Modulo | BitShift | FloorDivide | BitAnd | BitOr => {
                self.calculate(which)
            }
            At if self.try_at() => Ok(()),
            AtPut if self.try_at_put() => Ok(()),
            Value | ValueWith if self.has_inlined_closure(which.argument_count()) => {
                self.call(which.argument_count() + 1, |vm| vm.evaluate_or_send(which))
            }
            _ => self.send(self.special_selector(which), which.argument_count()),
        }
    }

    #[inline(always)]
    fn has_inlined_closure(&self, depth: usize) -> bool {
        let receiver = self.vm.heap.follow(self.sp.at(depth as isize).oop());
        self.vm.heap.class_index(receiver) == self.vm.options.inlined_closure_class()
    }

    #[inline(always)]
    fn compare(&mut self, which: SpecialSelector) -> Step {
        let (left, right) = (self.sp.at(1).oop(), self.sp.oop());
        let holds = match (left.as_small(), right.as_small()) {
            (Some(_), Some(_)) => satisfies(which, Some((left.bits() as i64).cmp(&(right.bits() as i64)))),
            _ => match compare_floats(&self.vm.heap, left, right) {
                Some(order) => satisfies(which, order),
                None => return self.send(self.special_selector(which), 1),
            },
        };
        self.sp = self.sp.at(2);
        self.push_comparison(holds)
    }

    /// Most comparisons feed a conditional jump, which is then taken here without a dispatch.
    #[inline(always)]
    fn push_comparison(&mut self, result: bool) -> Step {
        let (short_jump_if_false, long_jump_if_false) = if SISTA { (192, 239) } else { (152, 172) };
        let next = self.peek();
        let distance = if next & !7 == short_jump_if_false {
            self.skip(1);
            (next & 7) + 1
        } else if next == long_jump_if_false {
            self.skip(1);
            self.next()
        } else {
            self.push_boolean(result);
            return Ok(());
        };
        if !result {
            self.skip(std::hint::black_box(distance) as isize);
        }
        Ok(())
    }

    #[inline(always)]
    fn calculate(&mut self, which: SpecialSelector) -> Step {
        let (left, right, heap) = (self.sp.at(1).oop(), self.sp.oop(), &mut self.vm.heap);
        match (left.as_small(), right.as_small()) {
            (Some(left), Some(right)) => {
                let result = calculate_integers(which, left, right);
                if let Some(result) = result.and_then(|it| heap.dialect.small_integer(it)) {
                    self.replace(2, result);
                    return Ok(());
                }
            }
            _ if matches!(which, Add | Subtract | Multiply | Divide) => {
                if let Some(result) = calculate_floats(heap, which, left, right) {
                    self.replace(2, result);
                    return if result.is_immediate() { Ok(()) } else { self.after_allocating() };
                }
            }
            _ => {}
        }
        self.send(self.special_selector(which), 1)
    }

    /// The index, from zero, if this send would run `primitive` on a plain Array.
    #[inline(always)]
    fn array_index(&self, which: SpecialSelector, primitive: u16) -> Option<(Oop, usize)> {
        let count = which.argument_count();
        let (array, index) = (self.sp.at(count as isize).oop(), self.sp.at(count as isize - 1).oop());
        let header = self
            .vm
            .heap
            .header(array)
            .filter(|it| it.format() == Format::INDEXABLE && !it.has(Header::GUARDED))?;
        let routine =
            self.vm.caches.global.routine_for(header.class(), self.special_selector(which), count)?;
        let index = (index.as_small()? as usize).wrapping_sub(1);
        (self.vm.code.entry(routine).primitive_number.get() == primitive
            && index < self.vm.heap.slot_count(array))
        .then_some((array, index))
    }

    #[inline(always)]
    fn try_at(&mut self) -> bool {
        let Some((array, index)) = self.array_index(At, primitive::AT) else { return false };
        self.replace(2, self.vm.heap.fetch(array, index));
        true
    }

    #[inline(always)]
    fn try_at_put(&mut self) -> bool {
        let Some((array, index)) = self.array_index(AtPut, primitive::AT_PUT) else { return false };
        let value = self.sp.oop();
        self.vm.heap.store(array, index, value);
        self.replace(3, value);
        true
    }
}
