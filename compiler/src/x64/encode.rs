//! Encoding instructions whose operands are known only at run time.
//!
//! `dynasm!` would give every one of them the longest displacement and immediate, so operands are
//! encoded here, and `dynasmrt` keeps the buffer, the labels and the jumps.

use dynasmrt::{DynamicLabel, DynasmApi, DynasmLabelApi, dynasm};
use simoun_image::shared::FALSE_OFFSET;
use simoun_image::{Oop, shared_offset};

use super::convention::Assembler;
use crate::backend::{Address, Place};
use crate::ir::Op;

pub const RAX: u8 = 0;
pub const RCX: u8 = 1;
pub const RDX: u8 = 2;
pub const RSP: u8 = 4;
pub const RBP: u8 = 5;
pub const SCRATCH_2: u8 = 10;
/// Any move may use this one.
pub const SCRATCH: u8 = 11;
pub const NIL: u8 = 15;
pub const FIRST_FLOAT: u8 = 16;
pub const FLOAT_SCRATCH: u8 = 31;

/// A register or memory operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rm {
    Register(u8),
    Memory(Address<u8>),
    Literal(u16),
    /// An index into the constants that follow the instructions.
    Pooled(usize),
}

pub const fn at(base: u8, displacement: i32) -> Rm {
    Rm::Memory(Address { base: Some(base), index: None, scale: 0, displacement })
}

pub const fn indexed(base: Option<u8>, index: u8, scale: u8, displacement: i32) -> Rm {
    Rm::Memory(Address { base, index: Some(index), scale, displacement })
}

/// The operations on a register and another operand. All but `Imul` share one encoding, and have
/// their number in it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Alu {
    Add = 0,
    Or = 1,
    And = 4,
    Sub = 5,
    Xor = 6,
    Cmp = 7,
    Imul,
}

/// The operations on a float register and another operand.
#[derive(Clone, Copy)]
#[rustfmt::skip]
pub enum Sse {
    Addsd, Subsd, Mulsd, Divsd, Sqrtsd, Ucomisd, Xorps,
    Cvtsi2sd, Cvttsd2si, Cvtss2sd, Cvtsd2ss,
    Movaps, Movss, Movsd, Movq, StoreMovss, StoreMovsd, StoreMovq,
}

impl Sse {
    /// Its prefix, the size of its general operand, and its opcode.
    #[rustfmt::skip]
    fn encoding(self) -> (u8, Size, u8) {
        const SINGLE: u8 = 0xF3;
        const DOUBLE: u8 = 0xF2;
        match self {
            Sse::Addsd      => (DOUBLE, Size::Half, 0x58),
            Sse::Subsd      => (DOUBLE, Size::Half, 0x5C),
            Sse::Mulsd      => (DOUBLE, Size::Half, 0x59),
            Sse::Divsd      => (DOUBLE, Size::Half, 0x5E),
            Sse::Sqrtsd     => (DOUBLE, Size::Half, 0x51),
            Sse::Ucomisd    => (0x66,   Size::Half, 0x2E),
            Sse::Xorps      => (0,      Size::Half, 0x57),
            Sse::Cvtsi2sd   => (DOUBLE, Size::Word, 0x2A),
            Sse::Cvttsd2si  => (DOUBLE, Size::Word, 0x2C),
            Sse::Cvtss2sd   => (SINGLE, Size::Half, 0x5A),
            Sse::Cvtsd2ss   => (DOUBLE, Size::Half, 0x5A),
            Sse::Movaps     => (0,      Size::Half, 0x28),
            Sse::Movss      => (SINGLE, Size::Half, 0x10),
            Sse::Movsd      => (DOUBLE, Size::Half, 0x10),
            Sse::Movq       => (0x66,   Size::Word, 0x6E),
            Sse::StoreMovss => (SINGLE, Size::Half, 0x11),
            Sse::StoreMovsd => (DOUBLE, Size::Half, 0x11),
            Sse::StoreMovq  => (0x66,   Size::Word, 0x7E),
        }
    }
}

#[derive(Clone, Copy)]
pub enum Shift {
    RotateLeft = 0,
    RotateRight = 1,
    Left = 4,
    Right = 5,
    RightSigned = 7,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Size {
    Byte,
    Short,
    Half,
    Word,
}

/// Each is next to its opposite.
#[derive(Clone, Copy, PartialEq, Eq)]
#[rustfmt::skip]
pub enum Condition {
    Overflow, NoOverflow, Below, AboveOrEqual, Equal, NotEqual, BelowOrEqual, Above,
    Sign, NoSign, Parity, NoParity, Less, GreaterOrEqual, LessOrEqual, Greater,
}

impl Condition {
    #[rustfmt::skip]
    const ALL: [Condition; 16] = {
        use Condition::*;
        [
            Overflow, NoOverflow, Below, AboveOrEqual, Equal, NotEqual, BelowOrEqual, Above,
            Sign, NoSign, Parity, NoParity, Less, GreaterOrEqual, LessOrEqual, Greater,
        ]
    };

    pub fn negated_if(self, negates: bool) -> Condition {
        Self::ALL[self as usize ^ usize::from(negates)]
    }
}

pub struct Encoder {
    pub asm: Assembler,
    /// The frame is not built, and `rsp` is at the return address.
    pub is_frameless: bool,
    pool: Vec<u64>,
    /// Where a displacement from `rip` has to be filled in, where its instruction ends, and to what.
    references: Vec<(usize, usize, Rm)>,
    /// Where each jump to a label ends.
    jumps: Vec<usize>,
}

impl Encoder {
    /// The count of blocks is a guide to how much room it will need.
    pub fn new(is_frameless: bool, blocks: usize) -> Encoder {
        Encoder {
            asm: Assembler::new_with_capacity(0, 48 * blocks, 0, 0, 3 * blocks, 0, 3 * blocks),
            is_frameless,
            pool: Vec::new(),
            references: Vec::new(),
            jumps: Vec::with_capacity(3 * blocks),
        }
    }

    pub fn offset(&self) -> usize {
        self.asm.offset().0
    }

    /// Adds the pooled constants, after which the literals will come.
    pub fn finish(mut self) -> Option<Vec<u8>> {
        self.asm.align(8, 0xCC);
        let (pool, literals) = (self.offset(), self.offset() + 8 * self.pool.len());
        self.pool.iter().for_each(|&constant| self.asm.push_u64(constant));
        let mut bytes = self.asm.finalize().ok()?;
        for (position, end, target) in self.references {
            let address = if let Rm::Literal(index) = target {
                literals + 8 * index as usize
            } else if let Rm::Pooled(index) = target {
                pool + 8 * index
            } else {
                end
            };
            bytes[position..position + 4].copy_from_slice(&((address - end) as i32).to_le_bytes());
        }
        thread_jumps(&mut bytes, &self.jumps);
        Some(bytes)
    }

    pub fn pooled(&mut self, constant: u64) -> Rm {
        Rm::Pooled(self.pool.iter().position(|&each| each == constant).unwrap_or_else(|| {
            self.pool.push(constant);
            self.pool.len() - 1
        }))
    }

    /// `prefix` is zero for none. `register` may instead extend the opcode.
    fn encode(&mut self, prefix: u8, size: Size, opcode: &[u8], register: u8, rm: Rm, immediate: &[u8]) {
        let (register, high) =
            (register & 15, |part: Option<u8>| part.map_or(0, |register| register >> 3 & 1));
        let (base, index) = match rm {
            Rm::Register(other) => (Some(other), None),
            Rm::Memory(address) => (address.base, address.index),
            Rm::Literal(_) | Rm::Pooled(_) => (None, None),
        };
        let rex = u8::from(size == Size::Word) << 3 | (register >> 3) << 2 | high(index) << 1 | high(base);
        self.asm.extend(
            [prefix, if size == Size::Short { 0x66 } else { 0 }].into_iter().filter(|&byte| byte != 0),
        );
        // Without a prefix, byte registers 4 to 7 are the high halves of the first four.
        if rex != 0 || size == Size::Byte && (register >= 4 || matches!(rm, Rm::Register(4..))) {
            self.asm.push(0x40 | rex);
        }
        self.asm.extend(opcode);
        let field = (register & 7) << 3;
        match rm {
            Rm::Register(other) => self.asm.push(0xC0 | field | other & 7),
            Rm::Memory(address) => self.address(field, address),
            Rm::Literal(_) | Rm::Pooled(_) => {
                self.asm.push(field | 5);
                self.references.push((self.offset(), self.offset() + 4 + immediate.len(), rm));
                self.asm.push_i32(0);
            }
        }
        self.asm.extend(immediate);
    }

    fn address(&mut self, field: u8, Address { base, index, scale, displacement }: Address<u8>) {
        const SIB_FOLLOWS: u8 = 4;
        const NO_BASE: u8 = 5;
        let low_base = base.map_or(NO_BASE, |base| base & 7);
        let (mode, bytes) = match displacement {
            _ if base.is_none() => (0, 4),
            0 if low_base != NO_BASE => (0, 0),
            -128..128 => (0x40, 1),
            _ => (0x80, 4),
        };
        if index.is_some() || low_base == SIB_FOLLOWS || base.is_none() {
            self.asm.extend([
                mode | field | SIB_FOLLOWS,
                scale << 6 | index.map_or(SIB_FOLLOWS, |index| index & 7) << 3 | low_base,
            ]);
        } else {
            self.asm.push(mode | field | low_base);
        }
        self.asm.extend(&displacement.to_le_bytes()[..bytes]);
    }

    fn op(&mut self, size: Size, opcode: &[u8], register: u8, rm: Rm) {
        self.encode(0, size, opcode, register, rm, &[]);
    }

    pub fn sse(&mut self, sse: Sse, register: u8, rm: Rm) {
        let (prefix, size, opcode) = sse.encoding();
        self.encode(prefix, size, &[0x0F, opcode], register, rm, &[]);
    }

    /// Loads this much, and clears the rest of the register.
    pub fn movzx(&mut self, size: Size, to: u8, from: Rm) {
        match size {
            Size::Byte => self.op(Size::Half, &[0x0F, 0xB6], to, from),
            Size::Short => self.op(Size::Half, &[0x0F, 0xB7], to, from),
            Size::Half | Size::Word => self.op(size, &[0x8B], to, from),
        }
    }

    pub fn movsx(&mut self, size: Size, to: u8, from: Rm) {
        let opcode: &[u8] = match size {
            Size::Byte => &[0x0F, 0xBE],
            Size::Short => &[0x0F, 0xBF],
            Size::Half => &[0x63],
            Size::Word => &[0x8B],
        };
        self.op(Size::Word, opcode, to, from);
    }

    pub fn lea(&mut self, to: u8, address: Rm) {
        self.op(Size::Word, &[0x8D], to, address);
    }

    pub fn alu(&mut self, alu: Alu, to: u8, from: Rm) {
        match alu {
            Alu::Imul => self.op(Size::Word, &[0x0F, 0xAF], to, from),
            _ => self.op(Size::Word, &[(alu as u8) << 3 | 3], to, from),
        }
    }

    pub fn cmov(&mut self, condition: Condition, to: u8, from: Rm) {
        self.op(Size::Word, &[0x0F, 0x40 | condition as u8], to, from);
    }

    /// The position of the lowest bit that is set. There must be one.
    pub fn bsf(&mut self, to: u8, from: Rm) {
        self.op(Size::Word, &[0x0F, 0xBC], to, from);
    }

    pub fn compare_memory(&mut self, left: Rm, right: u8) {
        self.op(Size::Word, &[0x39], right, left);
    }

    pub fn imul_immediate(&mut self, to: u8, from: Rm, factor: i32) {
        self.encode(0, Size::Word, &[0x69], to, from, &factor.to_le_bytes());
    }

    pub fn mul(&mut self, factor: u8) {
        self.op(Size::Word, &[0xF7], 4, Rm::Register(factor));
    }

    /// Divides `rax`, after extending it into `rdx`.
    pub fn idiv(&mut self, divisor: u8) {
        dynasm!(self.asm; .arch x64; cqo);
        self.op(Size::Word, &[0xF7], 7, Rm::Register(divisor));
    }

    pub fn increment(&mut self, size: Size, rm: Rm) {
        self.op(size, &[0xFF], 0, rm);
    }

    pub fn alu_immediate(&mut self, alu: Alu, size: Size, to: Rm, value: i32) {
        match i8::try_from(value) {
            Ok(small) => self.encode(
                0,
                size,
                &[if size == Size::Byte { 0x80 } else { 0x83 }],
                alu as u8,
                to,
                &[small as u8],
            ),
            Err(_) => self.encode(0, size, &[0x81], alu as u8, to, &value.to_le_bytes()),
        }
    }

    pub fn shift(&mut self, shift: Shift, register: u8, count: u32) {
        self.encode(0, Size::Word, &[0xC1], shift as u8, Rm::Register(register), &[count as u8]);
    }

    pub fn shift_by_cl(&mut self, shift: Shift, register: u8) {
        self.op(Size::Word, &[0xD3], shift as u8, Rm::Register(register));
    }

    /// Sets the flags by the register's own value.
    pub fn test(&mut self, register: u8) {
        self.op(Size::Word, &[0x85], register, Rm::Register(register));
    }

    pub fn test_byte(&mut self, rm: Rm, bits: u64) {
        self.encode(0, Size::Byte, &[0xF6], 0, rm, &[bits as u8]);
    }

    pub fn test_half(&mut self, rm: Rm, bits: u64) {
        self.encode(0, Size::Half, &[0xF7], 0, rm, &(bits as u32).to_le_bytes());
    }

    pub fn store_immediate(&mut self, size: Size, to: Rm, value: i32) {
        let bytes = match size {
            Size::Byte => 1,
            Size::Short => 2,
            Size::Half | Size::Word => 4,
        };
        self.encode(
            0,
            size,
            &[if size == Size::Byte { 0xC6 } else { 0xC7 }],
            0,
            to,
            &value.to_le_bytes()[..bytes],
        );
    }

    pub fn immediate_of(place: Place) -> Option<i32> {
        if let Place::Constant(Op::Word(word)) = place { word.try_into().ok() } else { None }
    }

    /// Any place that is no constant.
    pub fn located(&self, place: Place) -> Rm {
        match place {
            Place::Register(register) => Rm::Register(register),
            Place::Frame(slot) if self.is_frameless => at(RSP, 8 * (i32::from(slot) - 1)),
            Place::Frame(slot) => at(RBP, 8 * i32::from(slot)),
            Place::Memory(address) => Rm::Memory(address),
            Place::Constant(op) => unreachable!("{op} is a constant"),
        }
    }

    /// Only `FrameSender` takes an instruction, and the scratch register.
    pub fn rm(&mut self, place: Place) -> Rm {
        match place {
            Place::Constant(Op::Literal(index)) => Rm::Literal(index),
            Place::Constant(Op::Special(FALSE_OFFSET)) => at(NIL, shared_offset!(false_object)),
            Place::Constant(Op::Special(_)) => at(NIL, shared_offset!(true_object)),
            Place::Constant(Op::Word(word)) => self.pooled(word as u64),
            Place::Constant(Op::Double(bits)) => self.pooled(bits),
            Place::Constant(_) => {
                self.lea(SCRATCH, at(RBP, Oop::INTEGER_TAG as i32));
                Rm::Register(SCRATCH)
            }
            _ => self.located(place),
        }
    }

    pub fn load_word(&mut self, to: u8, word: i64) {
        if let Ok(small) = i32::try_from(word).map(|small| (small < 0).then_some(small))
            && let Some(negative) = small
        {
            return self.store_immediate(Size::Word, Rm::Register(to), negative);
        }
        let is_wide = u32::try_from(word).is_err();
        self.asm.extend(Some(0x40 | u8::from(is_wide) << 3 | to >> 3).filter(|&rex| rex != 0x40));
        self.asm.push(0xB8 | to & 7);
        self.asm.extend(&word.to_le_bytes()[..if is_wide { 8 } else { 4 }]);
    }

    pub fn load_rm(&mut self, to: u8, from: Rm) {
        match (to >= FIRST_FLOAT, from) {
            (_, Rm::Register(same)) if same == to => {}
            (false, Rm::Register(float @ FIRST_FLOAT..)) => self.sse(Sse::StoreMovq, float, Rm::Register(to)),
            (false, _) => self.op(Size::Word, &[0x8B], to, from),
            (true, Rm::Register(FIRST_FLOAT..)) => self.sse(Sse::Movaps, to, from),
            (true, Rm::Register(_)) => self.sse(Sse::Movq, to, from),
            (true, _) => self.sse(Sse::Movsd, to, from),
        }
    }

    pub fn copy(&mut self, to: u8, from: u8) {
        self.load_rm(to, Rm::Register(from));
    }

    /// No move changes the flags.
    pub fn load(&mut self, to: u8, from: Place) {
        match from {
            Place::Constant(Op::Word(word)) => self.load_word(to, word),
            Place::Constant(Op::Double(0)) if to >= FIRST_FLOAT => self.sse(Sse::Xorps, to, Rm::Register(to)),
            Place::Constant(Op::Special(offset)) => self.lea(to, at(NIL, offset)),
            _ => {
                let from = self.rm(from);
                self.load_rm(to, from);
            }
        }
    }

    pub fn store_register(&mut self, to: Rm, from: u8) {
        if from >= FIRST_FLOAT {
            self.sse(Sse::StoreMovsd, from, to)
        } else {
            self.op(Size::Word, &[0x89], from, to)
        }
    }

    pub fn store(&mut self, to: Rm, from: Place) {
        match (to, from, Self::immediate_of(from)) {
            (Rm::Register(register), ..) => self.load(register, from),
            (_, Place::Register(register), _) => self.store_register(to, register),
            (.., Some(value)) => self.store_immediate(Size::Word, to, value),
            _ => {
                self.load(SCRATCH, from);
                self.store_register(to, SCRATCH);
            }
        }
    }

    /// Stores the low part of a register or of an immediate.
    pub fn store_sized(&mut self, size: Size, to: Rm, from: Place) {
        match (size, from, Self::immediate_of(from)) {
            (Size::Word, ..) => self.store(to, from),
            (.., Some(value)) => self.store_immediate(size, to, value),
            (Size::Byte, Place::Register(register), _) => self.op(size, &[0x88], register, to),
            (_, Place::Register(register), _) => self.op(size, &[0x89], register, to),
            _ => unreachable!("the pattern asked for a register or an immediate"),
        }
    }

    pub fn push(&mut self, from: Place) {
        match (from, Self::immediate_of(from)) {
            (Place::Register(register), _) => {
                self.asm.extend((register >= 8).then_some(0x41).into_iter().chain([0x50 | register & 7]))
            }
            (_, Some(small @ -128..128)) => self.asm.extend([0x6A, small as u8]),
            (_, Some(value)) => dynasm!(self.asm; .arch x64; push DWORD value),
            _ => {
                let from = self.rm(from);
                self.op(Size::Half, &[0xFF], 6, from);
            }
        }
    }

    pub fn call(&mut self, through: Rm) {
        self.op(Size::Half, &[0xFF], 2, through);
    }

    pub fn jump_through(&mut self, through: Rm) {
        self.op(Size::Half, &[0xFF], 4, through);
    }

    pub fn label(&mut self) -> DynamicLabel {
        self.asm.new_dynamic_label()
    }

    pub fn bind(&mut self, label: DynamicLabel) {
        self.asm.dynamic_label(label);
    }

    pub fn jump(&mut self, label: DynamicLabel) {
        dynasm!(self.asm; .arch x64; jmp =>label);
        self.jumps.push(self.offset());
    }

    pub fn jump_if(&mut self, condition: Condition, label: DynamicLabel) {
        macro_rules! jumps {
            ($($condition:ident $jump:ident)*) => {
                match condition { $(Condition::$condition => dynasm!(self.asm; .arch x64; $jump =>label),)* }
            };
        }
        jumps!(Overflow jo NoOverflow jno Below jb AboveOrEqual jae Equal je NotEqual jne BelowOrEqual jbe Above ja
            Sign js NoSign jns Parity jp NoParity jnp Less jl GreaterOrEqual jge LessOrEqual jle Greater jg);
        self.jumps.push(self.offset());
    }
}

/// Sends each jump that would land on a jump to where that one leads. Blocks are threaded before
/// they are emitted; these are the ways back from what is out of line.
fn thread_jumps(bytes: &mut [u8], ends: &[usize]) {
    const JMP: u8 = 0xE9;
    const JMP_BYTES: usize = 5;
    for &end in ends {
        let target_of = |end: usize| {
            end.wrapping_add_signed(bytemuck::pod_read_unaligned::<i32>(&bytes[end - 4..end]) as isize)
        };
        let onward = |&target: &usize| (bytes[target] == JMP).then(|| target_of(target + JMP_BYTES));
        let target =
            std::iter::successors(Some(target_of(end)), onward).take(ends.len()).last().unwrap_or(end);
        bytes[end - 4..end].copy_from_slice(&(target.wrapping_sub(end) as i32).to_le_bytes());
    }
}
