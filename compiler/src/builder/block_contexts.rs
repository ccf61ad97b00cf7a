//! Blocks from before closures. The temporaries that they use are slots of their home context, so
//! those become values again only where escape analysis can remove that context.

use simoun_image::layout::{block_context, context};
use simoun_image::shared::Entry;
use simoun_image::{ClassIndex, Format, Oop};

use super::{Builder, Path};
use crate::ir::*;
use crate::maps::{ActivationMap, ExitReason};

impl Builder<'_> {
    pub(super) fn is_in_block_context(&self) -> bool {
        self.entry(self.current().routine).has(Entry::IS_BLOCK_CONTEXT)
    }

    /// `fixTemps` gives a block another home, so this is no constant.
    pub(super) fn home_of(&mut self, block: Value) -> Value {
        self.load_field(block, block_context::HOME)
    }

    /// Finds the context that has the shared temporaries, before the activation's first bytecode.
    pub(super) fn find_home_context(&mut self) -> Path {
        let (shared, block) = (self.current().body.shared, self.here.values[ActivationMap::CLOSURE]);
        let home = match self.is_in_block_context() {
            true => self.home_of(block),
            false if shared != 0 => self.own_context(),
            false => return Ok(()),
        };
        self.current_mut().home_context = Some(home);
        if self.is_in_block_context() && !self.closures.contains_key(&block) {
            self.state_before = None;
            self.guard(Test::HasClass(ClassIndex::CONTEXT), &[home], true, ExitReason::WrongBlock)?;
            let depth = self.load_slot(Area::Volatile, home, context::STACK_POINTER);
            let needed = self.integer(shared.count_ones().into());
            self.guard(Test::Compare(Relation::LessOrEqual), &[needed, depth], true, ExitReason::WrongBlock)?;
            self.stand_on_requirements();
        }
        Ok(())
    }

    pub(super) fn home_context(&mut self) -> Value {
        self.current().home_context.unwrap_or_else(|| self.own_context())
    }

    /// The area, the context and the slot of a temporary that is shared.
    pub(super) fn shared_slot(&mut self, index: usize) -> Option<(Area, Value, usize)> {
        let is_shared = self.current().body.shares(index);
        is_shared.then(|| (Area::Remote(index as u16), self.home_context(), context::FIRST_TEMPORARY + index))
    }

    pub(super) fn push_home(&mut self) -> Path {
        let home = self.home_context();
        self.homes.insert(home);
        self.answer(0, home)
    }

    /// A `blockCopy:` that no compiler would write is left to the interpreter.
    pub(super) fn block_copy(&mut self, start: usize) -> Path {
        let (home, count, method) = (self.top(1), self.top(0), self.current().method);
        let arguments = self.graph.word_of(count).and_then(|bits| Oop::immediate(bits as u64)?.as_index());
        let Some(arguments) = arguments.filter(|_| self.homes.contains(&home)) else {
            return Err(self.exit(ExitReason::Interpreted));
        };
        let header = self.header_of(method);
        let pc = self.integer((self.program.heap().initial_pc(header) + start) as i64);
        let fields = [self.nil(), pc, self.integer(0), count, pc, home];
        let slots = (fields.len() + header.frame_size()) as u16;
        let shape = Shape { class: ClassIndex::BLOCK_CONTEXT, format: Format::FIXED_AND_INDEXABLE, slots };
        let made = self.add(Op::Allocate(shape), &fields);
        if let Some(routine) = self.program.block_context(method, start, arguments) {
            self.note_own_block(made, routine, self.receiver(), Arguments::new());
        }
        self.answer(2, made)
    }
}
