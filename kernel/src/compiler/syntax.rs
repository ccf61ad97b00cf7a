//! The syntax tree that the parser builds.

/// The value of a literal.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Constant {
    Nil,
    Boolean(bool),
    /// The magnitude is little-endian and has no leading zeros.
    Integer {
        negative: bool,
        magnitude: Vec<u8>,
    },
    /// The bits of an `f64`.
    Float(u64),
    Character(u32),
    String(Vec<u8>),
    Symbol(Vec<u8>),
    ByteArray(Vec<u8>),
    Array(Vec<Constant>),
}

impl Constant {
    pub fn integer(value: usize) -> Self {
        let significant_bytes = (usize::BITS - value.leading_zeros()).div_ceil(8) as usize;
        Self::Integer { negative: false, magnitude: value.to_le_bytes()[..significant_bytes].to_vec() }
    }

    pub fn symbol(name: &str) -> Self {
        Self::Symbol(name.into())
    }

    /// The constant that a reserved word stands for.
    pub fn named(name: &str) -> Option<Self> {
        match name {
            "nil" => Some(Self::Nil),
            "true" => Some(Self::Boolean(true)),
            "false" => Some(Self::Boolean(false)),
            _ => None,
        }
    }

    pub fn as_i64(&self) -> Option<i64> {
        let Self::Integer { negative, magnitude } = self else { return None };
        let mut bytes = [0; 8];
        bytes.get_mut(..magnitude.len())?.copy_from_slice(magnitude);
        let value = i64::try_from(u64::from_le_bytes(bytes)).ok()?;
        Some(if *negative { -value } else { value })
    }

    pub(super) fn negated(self) -> Self {
        match self {
            Self::Integer { negative, magnitude } => {
                Self::Integer { negative: !negative && !magnitude.is_empty(), magnitude }
            }
            Self::Float(bits) => Self::Float((-f64::from_bits(bits)).to_bits()),
            other => other,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Name {
    pub text: String,
    pub position: usize,
}

#[derive(Debug)]
pub struct Expression {
    pub kind: Kind,
    pub position: usize,
    /// Of this tree. The parser limits it, so that later passes may recurse.
    pub height: usize,
}

#[derive(Debug)]
pub enum Kind {
    Constant(Constant),
    Variable(Name),
    Assignment(Name, Box<Expression>),
    Send {
        receiver: Box<Expression>,
        selector: String,
        arguments: Vec<Expression>,
    },
    /// Each part is a chain of sends whose innermost receiver is `Cascaded`.
    Cascade {
        receiver: Box<Expression>,
        parts: Vec<Expression>,
    },
    Cascaded {
        is_super: bool,
    },
    Brace(Vec<Expression>),
    Block(Box<Body>),
    Return(Box<Expression>),
}

/// What a method and a block have in common.
#[derive(Debug, Default)]
pub struct Body {
    pub arguments: Vec<Name>,
    pub temporaries: Vec<Name>,
    pub statements: Vec<Expression>,
}

#[derive(Debug)]
pub struct Primitive {
    pub number: u16,
    /// The module and function of a named primitive.
    pub name: Option<(Constant, Constant)>,
    pub error_variable: Option<Name>,
}

#[derive(Debug)]
pub struct Method {
    pub selector: String,
    pub primitive: Option<Primitive>,
    pub body: Body,
}

impl Expression {
    pub fn is_super(&self) -> bool {
        match &self.kind {
            Kind::Variable(name) => name.text == "super",
            Kind::Cascaded { is_super } => *is_super,
            _ => false,
        }
    }
}

impl Kind {
    pub(super) fn height(&self) -> usize {
        let highest = |children: &[Expression]| children.iter().map(|child| child.height).max().unwrap_or(0);
        1 + match self {
            Kind::Constant(_) | Kind::Variable(_) | Kind::Cascaded { .. } => 0,
            Kind::Assignment(_, value) | Kind::Return(value) => value.height,
            Kind::Send { receiver, arguments: rest, .. } | Kind::Cascade { receiver, parts: rest } => {
                receiver.height.max(highest(rest))
            }
            Kind::Brace(elements) => highest(elements),
            Kind::Block(body) => highest(&body.statements),
        }
    }
}
