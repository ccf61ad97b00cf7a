//! The primitive numbers that the VM itself has to recognise.

use std::ops::RangeInclusive;

pub const BIT_XOR: u16 = 16;
pub const AT: u16 = 60;
pub const AT_PUT: u16 = 61;
pub const PERFORM: u16 = 83;
pub const PERFORM_WITH_ARGUMENTS: u16 = 84;
pub const SNAPSHOT: u16 = 97;
/// An immediate float's primitives are this far above a boxed one's.
pub const SMALL_FLOAT_OFFSET: u16 = 500;
pub const NAMED: u16 = 117;
/// These four always fail. They only mark their method.
pub const SIMULATION_GUARD: u16 = 19;
pub const ATOMIC_MARKER: u16 = 123;
pub const UNWIND_MARKER: u16 = 198;
pub const HANDLER_MARKER: u16 = 199;
pub const BLOCK_VALUE: u16 = 201;
pub const BLOCK_VALUE_WITH_ARGUMENTS: u16 = 206;
/// Methods that only answer the receiver, a constant or an instance variable.
pub const QUICK: RangeInclusive<u16> = 256..=519;
pub const QUICK_FIELDS: RangeInclusive<u16> = 264..=519;
/// Stands in for one of those in an old image, if the variable may be a context's.
pub const CONTEXT_GETTER: u16 = crate::classic::RETIRED + *QUICK_FIELDS.start();

/// `value`, `value:` and so on, for either kind of closure.
pub fn is_block_value(number: u16) -> bool {
    matches!(number, BLOCK_VALUE..=205 | 207)
}

/// `valueNoContextSwitch` and its kin.
pub fn is_unswitchable_block_value(number: u16) -> bool {
    matches!(number, 209 | 221 | 222)
}

/// What a quick method answers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quick {
    Operand(crate::bytecode::Operand),
    Field(usize),
}

impl Quick {
    #[inline]
    pub fn of(primitive: u16) -> Option<Quick> {
        use crate::bytecode::Operand;
        Some(match primitive {
            256 => Quick::Operand(Operand::Receiver),
            257 | 258 => Quick::Operand(Operand::Boolean(primitive == 257)),
            259 => Quick::Operand(Operand::Nil),
            260..=263 => Quick::Operand(Operand::Integer(i64::from(primitive) - 261)),
            264..=519 => Quick::Field(usize::from(primitive - QUICK_FIELDS.start())),
            _ => return None,
        })
    }
}

/// `hashMultiply` answers the low bits of a product with this.
pub const HASH_MULTIPLIER: i64 = 1_664_525;
pub const HASH_MASK: i64 = (1 << 28) - 1;
