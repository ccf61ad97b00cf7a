//! The tree that analysis hands to code generation: names are resolved, and control messages have
//! become conditionals and loops.

use super::syntax::Constant;

/// An index into the method's table of `Temporary`s.
pub type TemporaryId = usize;

/// An argument or temporary, and what is known of its uses.
#[derive(Default)]
pub struct Temporary {
    /// The first temporary of the declaring scope, which also names that scope's temp vector.
    pub scope: TemporaryId,
    pub is_argument: bool,
    /// A closure refers to it.
    pub is_captured: bool,
    /// It may be assigned after a closure has captured it.
    pub may_change_late: bool,
    /// Known from its first use on: nothing reads its initial `nil`.
    pub is_assigned_first: Option<bool>,
}

impl Temporary {
    /// It lives in a temp vector, because a closure's copy of it could go stale.
    pub fn is_shared(&self) -> bool {
        self.is_captured && self.may_change_late
    }
}

pub enum Variable {
    Temporary(TemporaryId),
    Instance(usize),
    Free(String),
}

/// The body of a method, a closure or an inlined block.
#[derive(Default)]
pub struct Scope {
    pub arguments: Vec<TemporaryId>,
    pub temporaries: Vec<TemporaryId>,
    pub statements: Vec<Node>,
}

pub enum Node {
    Receiver,
    ThisContext,
    Constant(Constant),
    Read(Variable),
    Assign(Variable, Box<Node>),
    Send {
        receiver: Box<Node>,
        selector: String,
        arguments: Vec<Node>,
        is_super: bool,
        position: usize,
    },
    Cascade {
        receiver: Box<Node>,
        parts: Vec<Node>,
    },
    /// The cascade's receiver, which is already on the stack.
    Cascaded,
    Brace(Vec<Node>),
    Closure {
        scope: Box<Scope>,
        captured: Vec<TemporaryId>,
        position: usize,
    },
    Return(Box<Node>),
    /// Runs the first branch if the condition equals `expected`, and otherwise the second.
    If {
        condition: Box<Node>,
        expected: bool,
        branches: Box<[Scope; 2]>,
    },
    /// A missing branch answers the value tested.
    IfNil {
        value: Box<Node>,
        if_nil: Option<Box<Scope>>,
        if_not_nil: Option<Box<Scope>>,
    },
    /// Loops while the condition equals its flag, or without one for ever.
    While {
        condition: Option<(Box<Scope>, bool)>,
        body: Box<Scope>,
    },
    Count {
        start: Box<Node>,
        limit: Box<Node>,
        step: Constant,
        is_upward: bool,
        body: Box<Scope>,
    },
}

impl Scope {
    pub fn answering(constant: Constant) -> Self {
        Self { statements: vec![Node::Constant(constant)], ..Self::default() }
    }
}
