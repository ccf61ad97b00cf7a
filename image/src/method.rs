//! CompiledMethods and CompiledBlocks.

use crate::bytecode::BytecodeSet;
use crate::layout::{association, context};
use crate::{Heap, Oop};

/// The SmallInteger in a method's first slot.
#[derive(Clone, Copy, Debug)]
pub struct MethodHeader(pub Oop);

impl MethodHeader {
    #[inline(always)]
    pub(crate) const fn field(self, shift: u32, bits: u32) -> usize {
        (self.0.untagged() >> shift) as usize & ((1 << bits) - 1)
    }

    #[inline(always)]
    pub const fn literal_count(self) -> usize {
        self.field(0, 15)
    }

    #[inline]
    pub const fn has_primitive(self) -> bool {
        self.field(16, 1) != 0
    }

    /// The indexable slots of this method's contexts.
    #[inline]
    pub const fn frame_size(self) -> usize {
        if self.field(17, 1) != 0 { context::LARGE_FRAME } else { context::SMALL_FRAME }
    }

    /// Arguments and copied values count among the temporaries.
    #[inline]
    pub const fn temporary_count(self) -> usize {
        self.field(18, 6)
    }

    #[inline]
    pub const fn argument_count(self) -> usize {
        self.field(24, 4)
    }

    #[inline]
    pub const fn bytecode_set(self) -> BytecodeSet {
        if self.0.untagged() < 0 {
            BytecodeSet::Sista
        } else if self.is_classic() {
            BytecodeSet::Classic
        } else {
            BytecodeSet::V3
        }
    }

    /// The first bytecode, in bytes from the object's header.
    #[inline(always)]
    pub const fn bytecodes_offset(self) -> usize {
        8 * (2 + self.literal_count())
    }
}

/// A method's parts. Inside the VM a pc is an index into `bytecodes`.
#[derive(Clone, Copy)]
pub struct Method<'heap> {
    pub header: MethodHeader,
    /// May hold forwarders.
    pub literals: &'heap [Oop],
    /// Includes the trailer, which only the image understands.
    pub bytecodes: &'heap [u8],
}

impl Method<'_> {
    /// In Spur's numbering, or zero if there is none.
    #[inline]
    pub fn primitive(&self) -> u16 {
        match self.bytecodes {
            [_, low, high, ..] if self.header.has_primitive() => u16::from_le_bytes([*low, *high]),
            _ => self.header.classic_primitive(),
        }
    }
}

/// Blocks nest no deeper than this in their home method; a longer chain is a cycle.
const MAX_BLOCK_NESTING: usize = 1024;

impl Heap {
    #[inline]
    pub fn method(&self, oop: Oop) -> Option<Method<'_>> {
        if !self.format_of(oop)?.is_method() {
            return None;
        }
        let header = MethodHeader(oop.slot(0).oop());
        let bytecodes = self.body(oop).get(header.bytecodes_offset() - 8..)?;
        Some(Method { header, literals: oop.slot(1).slice(header.literal_count()), bytecodes })
    }

    /// For an object that is known to be a method.
    #[inline]
    pub fn method_header(&self, method: Oop) -> MethodHeader {
        MethodHeader(self.references(method).first().copied().unwrap_or(Oop::small(0)))
    }

    /// What the image adds to our pcs: it counts from one, over the header and the literals too.
    #[inline]
    pub fn initial_pc(&self, header: MethodHeader) -> usize {
        (1 + header.literal_count()) * self.dialect.word_size + 1
    }

    /// Literal `index` from the end, or nil.
    fn trailing_literal(&self, method: Oop, index: usize) -> Oop {
        let literal = self.method(method).and_then(|method| method.literals.iter().rev().nth(index).copied());
        self.follow(literal.unwrap_or(self.nil()))
    }

    /// The method that a CompiledBlock is written in. A method is its own home.
    pub fn home_method(&self, code: Oop) -> Oop {
        std::iter::successors(Some(code), |&inner| {
            Some(self.trailing_literal(inner, 0)).filter(|&outer| self.method(outer).is_some())
        })
        .take(MAX_BLOCK_NESTING)
        .last()
        .unwrap_or(code)
    }

    /// The class that defines `method`, or nil.
    pub fn method_class(&self, method: Oop) -> Oop {
        self.fetch(self.trailing_literal(self.home_method(method), 0), association::VALUE)
    }

    /// The selector that `method` says it has, directly or through its properties.
    pub fn method_selector(&self, method: Oop) -> Option<Oop> {
        const PROPERTIES_SELECTOR: usize = 1;
        let literal = self.trailing_literal(self.home_method(method), 1);
        [literal, self.fetch(literal, PROPERTIES_SELECTOR)]
            .into_iter()
            .find(|&each| self.text(each).is_some())
    }
}
