//! The range of a word, from the operations that made it. It removes overflow and bounds checks.

use super::{Binary, Graph, Op, Relation, Value, Width};

/// Both ends are included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub low: i64,
    pub high: i64,
}

/// Looking further back finds little, and costs time on every question.
const DEPTH: u32 = 5;

impl Range {
    pub const ANY: Range = Range { low: i64::MIN, high: i64::MAX };

    pub fn union(self, other: Range) -> Range {
        Range { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    /// Where they have nothing in common the code cannot be reached, and any range will do.
    pub fn intersection(self, other: Range) -> Range {
        let common = Range { low: self.low.max(other.low), high: self.high.min(other.high) };
        if common.low <= common.high { common } else { self }
    }

    pub fn contains(self, other: Range) -> bool {
        self.low <= other.low && other.high <= self.high
    }

    pub const fn only(word: i64) -> Range {
        Range { low: word, high: word }
    }

    const fn up_to(high: i64) -> Range {
        Range { low: 0, high }
    }

    pub fn relates(self, relation: Relation, other: Range) -> Option<bool> {
        let (always, never) = match relation {
            Relation::Below if self.low < 0 || other.low < 0 => return None,
            Relation::Less | Relation::Below => (self.high < other.low, self.low >= other.high),
            Relation::LessOrEqual => (self.high <= other.low, self.low > other.high),
            Relation::Equal => (false, self.high < other.low || self.low > other.high),
        };
        (always || never).then_some(always)
    }

    /// `None` if the operation might overflow.
    pub fn combine(self, binary: Binary, other: Range) -> Option<Range> {
        let corners = |operation: fn(i64, i64) -> Option<i64>| {
            let all = [
                operation(self.low, other.low)?,
                operation(self.low, other.high)?,
                operation(self.high, other.low)?,
                operation(self.high, other.high)?,
            ];
            Some(Range { low: *all.iter().min()?, high: *all.iter().max()? })
        };
        let count = (other.low == other.high && (0..63).contains(&other.low)).then_some(other.low);
        match binary {
            Binary::Add => corners(i64::checked_add),
            Binary::Subtract => corners(i64::checked_sub),
            Binary::Multiply => corners(i64::checked_mul),
            Binary::ShiftLeft => count.and_then(|_| corners(|value, count| value.checked_mul(1 << count))),
            Binary::ShiftRight => count.and_then(|_| corners(|value, count| Some(value >> count))),
            Binary::ShiftRightUnsigned => {
                count.filter(|&count| count > 0).map(|count| Range::up_to((u64::MAX >> count) as i64))
            }
            Binary::Modulo => Some(Range::up_to(other.high.max(1) - 1)),
            Binary::FloorQuotient => Some(self.union(Range::only(0))),
            Binary::And => [self, other]
                .into_iter()
                .filter(|range| range.low >= 0)
                .map(|range| range.high)
                .min()
                .map(Range::up_to),
            Binary::Or | Binary::Xor if self.low >= 0 && other.low >= 0 => {
                Some(Range::up_to(i64::MAX >> (self.high | other.high | 1).leading_zeros().saturating_sub(1)))
            }
            _ => None,
        }
    }
}

impl Width {
    pub fn range(self) -> Range {
        match self {
            Width::Byte => Range::up_to(u8::MAX.into()),
            Width::Short => Range::up_to(u16::MAX.into()),
            Width::Word32 => Range::up_to(u32::MAX.into()),
            Width::Signed16 => Range { low: i16::MIN.into(), high: i16::MAX.into() },
            Width::Signed32 => Range { low: i32::MIN.into(), high: i32::MAX.into() },
            _ => Range::ANY,
        }
    }
}

impl Graph {
    pub fn range_of(&self, value: Value) -> Range {
        self.range_within(value, DEPTH)
    }

    /// `None` if the operation might overflow.
    pub fn range_of_result(&self, binary: Binary, a: Value, b: Value) -> Option<Range> {
        self.range_of(a).combine(binary, self.range_of(b))
    }

    fn range_within(&self, value: Value, depth: u32) -> Range {
        let node = &self[self.resolve(value)];
        match node.op {
            Op::Word(word) => Range::only(word),
            Op::Load(width, _) => width.range(),
            // No address space has room for more.
            Op::ElementCount(_) => Range::up_to(1 << 52),
            Op::Binary(binary) | Op::Checked(binary) if depth > 0 => {
                let [a, b] = [0, 1].map(|index| self.range_within(node.arguments[index], depth - 1));
                a.combine(binary, b).unwrap_or(Range::ANY)
            }
            _ => Range::ANY,
        }
    }
}
