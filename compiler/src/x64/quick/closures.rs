//! Making closures, their contexts and Arrays, and starting a block's activation from its closure.

use dynasmrt::{DynasmLabelApi, dynasm};
use simoun_image::bytecode::Instruction;
use simoun_image::header::footprint;
use simoun_image::layout::{block_context, closure, context};
use simoun_image::shared::Entry;
use simoun_image::{ClassIndex, Format, Header, Oop, frame};
use smallvec::SmallVec;

use super::Translator;
use super::stack::{integer, slot};
use crate::backend::Place;
use crate::ir::{Op, Shape};
use crate::maps::ExitReason;
use crate::x64::encode::*;
use crate::x64::instruction::{Check, Object};

type Fields = SmallVec<[Place; 12]>;

const NOTHING: Place = Place::Register(NIL);
const OWN_CONTEXT: Place = Place::Frame(frame::CONTEXT as i16);

impl Translator<'_> {
    /// What one run through all the bytecodes may allocate.
    pub fn most_bytes(&self) -> usize {
        let context = footprint(context::FIRST_TEMPORARY + usize::from(self.entry.context_size.get()));
        let made = self.bytecodes.iter().map(|each| match each.instruction {
            Instruction::NewArray { size, .. } => footprint(size),
            Instruction::Closure { copied, .. } | Instruction::FullClosure { copied, .. } => {
                footprint(closure::FULL_FIRST_COPIED + copied)
            }
            Instruction::BlockCopy { .. } => context,
            _ => 0,
        });
        context + made.sum::<usize>()
    }

    /// Pushes a block's receiver and home, then the arguments that need it, and what a closure has copied.
    pub fn open_closure(&mut self) {
        let Some(block) = self.stack.closure else {
            return self.copy_parameters(self.entry.argument_count());
        };
        self.out.code.load(RDX, Place::Frame(block));
        let (receiver, first_copied) = if self.entry.has(Entry::IS_FULL_BLOCK) {
            (slot(RDX, closure::FULL_RECEIVER), closure::FULL_FIRST_COPIED)
        } else {
            let outer = if self.stack.home.is_some() { block_context::HOME } else { closure::OUTER_CONTEXT };
            self.out.code.load(RAX, slot(RDX, outer));
            (slot(RAX, context::RECEIVER), closure::FIRST_COPIED)
        };
        if self.body.field_count > 0 {
            self.out.object(Object::Follow, RAX, &[receiver]);
        }
        self.out.code.push(if self.body.field_count > 0 { Place::Register(RAX) } else { receiver });
        self.push_home_slot();
        self.copy_parameters(self.entry.argument_count());
        (0..self.entry.copied_count.get().into())
            .for_each(|index: usize| self.push(slot(RDX, first_copied + index)));
        self.flush();
    }

    /// A BlockContext's activation keeps the home that it starts with.
    pub fn push_home_slot(&mut self) {
        if let (Some(block), Some(_)) = (self.stack.closure, self.stack.home) {
            self.out.code.load(RDX, Place::Frame(block));
            self.out.code.push(slot(RDX, block_context::HOME));
        }
    }

    /// A closure outlives its method's checks, and its receiver may have become something smaller.
    pub fn require_fields(&mut self) {
        const NOT_POINTERS: u64 = 0b11000;
        if self.stack.closure.is_some() && self.body.field_count > 0 {
            let exit = self.exit(ExitReason::Interpreted);
            self.out.code.load(RDX, Place::Frame(self.stack.receiver));
            self.out.jump_if_immediate(RDX, exit);
            self.out.code.test_byte(at(RDX, Header::FORMAT_SHIFT as i32 / 8), NOT_POINTERS);
            self.out.code.jump_if(Condition::NotEqual, exit);
            self.require_slots(self.body.field_count.min(Header::OVERFLOW_SLOTS), exit);
        }
    }

    /// Makes or checks the context that has the temporaries which are shared with BlockContexts.
    pub fn find_home(&mut self) {
        if let Some(home) = self.stack.home {
            let (exit, needed) =
                (self.exit(ExitReason::WrongBlock), integer(self.body.shared.count_ones() as usize));
            self.out.code.load(RDX, Place::Frame(home));
            self.out.check(Check::Class(ClassIndex::CONTEXT), &[Place::Register(RDX)], true, exit);
            let depth = slot(RDX, context::STACK_POINTER);
            self.out.check(Check::Cmp(Condition::GreaterOrEqual), &[depth, needed], true, exit);
        } else if self.body.shared != 0 {
            self.own_context();
        }
    }

    pub fn home(&self) -> Place {
        self.stack.home.map_or(OWN_CONTEXT, Place::Frame)
    }

    pub fn push_home(&mut self) {
        if self.stack.home.is_none() && self.body.shared == 0 {
            self.own_context();
        }
        self.push(self.home());
    }

    /// Makes the frame's context if there is none yet. A method's closures share the instructions for that.
    pub fn own_context(&mut self) -> Place {
        let count = self.entry.argument_count().min(self.stack.depth());
        self.flush_below(self.stack.depth() - count);
        let known = self.marriage.filter(|&(_, kept)| kept == count);
        let (marry, _) = known.unwrap_or_else(|| {
            let ((shape, fields), block) =
                (self.context_fields(count), self.stack.closure.filter(|_| self.stack.home.is_some()));
            let marry = self.out.later(move |out| {
                block.inspect(|&block| out.code.load(RDX, Place::Frame(block)));
                out.object(Object::Marry(shape), RCX, &fields);
                dynasm!(out.code.asm; .arch x64; ret);
            });
            *self.marriage.insert((marry, count))
        });
        dynasm!(self.out.code.asm; .arch x64; call =>marry);
        OWN_CONTEXT
    }

    /// A married context keeps `count` arguments, as the VM's own do. A BlockContext is to be in `rdx`.
    fn context_fields(&mut self, count: usize) -> (Shape, Fields) {
        let mut fields = Fields::from_slice(&[Place::Constant(Op::FrameSender), NOTHING]);
        let class = if self.stack.home.is_some() {
            fields.push(integer(0));
            fields
                .extend([block_context::ARGUMENT_COUNT, block_context::START].map(|index| slot(RDX, index)));
            fields.push(self.home());
            ClassIndex::BLOCK_CONTEXT
        } else {
            let locals = if self.body.shared == 0 { 0 } else { self.entry.local_count.get().into() };
            fields.extend([integer(count + locals), self.literal(self.entry.method.get())]);
            fields.extend([
                self.stack.closure.map_or(NOTHING, Place::Frame),
                Place::Frame(self.stack.receiver),
            ]);
            fields.extend((0..count).map(|index| self.stack.value(index)));
            fields.extend(std::iter::repeat_n(NOTHING, locals));
            ClassIndex::CONTEXT
        };
        let slots = context::FIRST_TEMPORARY as u16 + self.entry.context_size.get();
        (Shape { class, format: Format::FIXED_AND_INDEXABLE, slots }, fields)
    }

    /// Replaces the top `popped` values with a new object, of which `fields` fills the first slots.
    fn make(&mut self, shape: Shape, fields: &[Place], popped: usize) {
        self.out.allocate(RCX, shape, fields);
        self.pop(popped);
        let made = self.free_register();
        self.out.code.copy(made, RCX);
        self.push(Place::Register(made));
    }

    pub fn new_array(&mut self, size: usize, pop: bool) {
        let fields =
            if pop { self.stack.top_values(size).collect() } else { Fields::from_elem(NOTHING, size) };
        let shape = Shape { class: ClassIndex::ARRAY, format: Format::INDEXABLE, slots: size as u16 };
        self.make(shape, &fields, if pop { size } else { 0 });
    }

    fn make_closure(&mut self, class: ClassIndex, fixed: &[Place], copied: usize, popped: usize) {
        let fields: Fields = fixed.iter().copied().chain(self.stack.top_values(copied)).collect();
        self.make(
            Shape { class, format: Format::FIXED_AND_INDEXABLE, slots: fields.len() as u16 },
            &fields,
            popped,
        );
    }

    /// What the image calls the pc of the bytecode at this offset.
    fn image_pc(&self, offset: usize) -> Place {
        integer(self.program.heap().initial_pc(self.header) + offset)
    }

    pub fn embedded_closure(&mut self, arguments: usize, copied: usize) {
        let fixed = [self.own_context(), self.image_pc(self.bytecode().end), integer(arguments)];
        self.make_closure(ClassIndex::BLOCK_CLOSURE, &fixed, copied, copied);
    }

    pub fn full_closure(
        &mut self,
        literal: usize,
        copied: usize,
        receiver_on_stack: bool,
        without_context: bool,
    ) {
        let (block, outer) =
            (self.method_literal(literal), if without_context { NOTHING } else { self.own_context() });
        let arguments = self.program.heap().method_header(block).argument_count();
        let receiver =
            if receiver_on_stack { self.stack.top(copied) } else { Place::Frame(self.stack.receiver) };
        let fixed = [outer, self.literal(block), integer(arguments), receiver];
        self.make_closure(
            ClassIndex::FULL_BLOCK_CLOSURE,
            &fixed,
            copied,
            copied + usize::from(receiver_on_stack),
        );
    }

    /// A `blockCopy:` that no compiler would write is left to the interpreter.
    pub fn block_copy(&mut self, start: usize) {
        let (home, count, pc) = (self.stack.top(1), self.stack.top(0), self.image_pc(start));
        let is_count = |bits: i32| Oop::immediate(i64::from(bits) as u64).and_then(Oop::as_index).is_some();
        let has_home = self.stack.home.is_some() || self.stack.closure.is_none();
        if home != self.home() || !has_home || !Encoder::immediate_of(count).is_some_and(is_count) {
            return self.leave_to_interpreter();
        }
        let fields = [NOTHING, pc, integer(0), count, pc, home];
        let slots = (fields.len() + self.header.frame_size()) as u16;
        self.make(
            Shape { class: ClassIndex::BLOCK_CONTEXT, format: Format::FIXED_AND_INDEXABLE, slots },
            &fields,
            2,
        );
    }
}
