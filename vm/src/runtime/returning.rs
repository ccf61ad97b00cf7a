//! The returns and the stores that rearrange the stack, and what the image is told if they cannot.

use simoun_image::Oop;

use super::Vm;
use crate::common::Transfer;
use crate::stack::Onward;

impl Vm {
    #[inline(always)]
    pub(crate) fn follow(&mut self, onward: Onward) -> Transfer {
        onward.unwrap_or_else(|send| self.send(self.heap.special(send.selector), send.arguments))
    }

    /// The base frame of the active segment has returned.
    pub(crate) fn return_from_base(&mut self, answer: Oop) -> Transfer {
        let id = self.segments.active;
        self.segments.set_top_of(id, self.segments.empty_top(id));
        if self.recorder.has_samples() {
            self.profiling().name_samples_of_active_process();
        }
        let transfer = self.keep_up(Transfer::returning(answer));
        if transfer.target == Transfer::STOP {
            return transfer;
        }
        let onward = self.stack().return_from_base(transfer.value());
        self.follow(onward)
    }

    /// `^answer` in an activation of `block`, which is the top frame's innermost.
    pub(crate) fn non_local_return(&mut self, block: Oop, answer: Oop) -> Transfer {
        let onward = self.stack().non_local_return(block, answer);
        let transfer = self.follow(onward);
        self.keep_up(transfer)
    }

    /// Slot `index` of any object, for the top frame.
    #[inline]
    pub(crate) fn answer_field(&mut self, object: Oop, index: usize) -> Transfer {
        let value = self.stack().read_field(object, index);
        self.keep_up(Transfer::returning(value))
    }

    /// Stores into slot `index` of a context, then goes on in the top frame, handing it `answer` if
    /// it is waiting for one.
    pub(crate) fn write_field(
        &mut self,
        context: Oop,
        index: usize,
        value: Oop,
        answer: Option<Oop>,
    ) -> Transfer {
        let onward = self.stack().write_field(context, index, value, answer);
        let transfer = self.follow(onward);
        self.keep_up(transfer)
    }
}
