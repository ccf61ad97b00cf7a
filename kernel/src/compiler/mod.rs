//! The Smalltalk compiler: source in, bytecodes and literals out, as plain data.
//!
//! ```text
//! scanner -> parser -> syntax -> analysis -> tree -> generator -> assembler -> encoding -> Method
//! ```

mod analysis;
mod assembler;
mod encoding;
pub(crate) mod error;
mod generator;
mod numbers;
pub(crate) mod parser;
mod scanner;
pub(crate) mod syntax;
mod tree;

use rustc_hash::FxHashMap;

pub use encoding::Bytecodes;
pub use error::{SyntaxError, with_plain_line_ends};
pub use syntax::Constant;

pub const MAX_SOURCE_BYTES: usize = 16 << 20;
/// Of parentheses, blocks, arrays and assignments.
pub const MAX_NESTING: usize = 200;
/// Of an expression's tree, to which each message in a chain adds one.
pub const MAX_HEIGHT: usize = 1000;
pub const MAX_ARGUMENTS: usize = 15;
/// The size of a large context.
pub const MAX_FRAME_SLOTS: usize = 56;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SourceKind {
    /// Starts with a message pattern.
    Method,
    /// Temporaries and statements. It answers the value of the last.
    DoIt,
}

/// What the compiler must know of the method's image and class.
#[derive(Clone, Debug, Default)]
pub struct Target {
    pub bytecodes: Bytecodes,
    /// In slot order, inherited ones first.
    pub instance_variables: Vec<String>,
    pub is_context: bool,
    /// The position of each use of a name that is not defined yet, and that place in words. Reading
    /// nil there asks the image whether the name has been defined since.
    pub undefined: FxHashMap<usize, String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Literal {
    Constant(Constant),
    /// The binding of a class variable or a global.
    Variable(String),
    /// A binding whose value is the method's class.
    MethodClass,
    Block(Code),
}

/// The contents of a CompiledMethod or a CompiledBlock, without the trailing literals.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Code {
    pub arguments: usize,
    /// Counts the arguments and a block's copied values too.
    pub temporaries: usize,
    /// The temporaries and the deepest stack of operands.
    pub frame_slots: usize,
    pub primitive: Option<u16>,
    pub literals: Vec<Literal>,
    pub bytecodes: Vec<u8>,
    pub positions: Positions,
}

/// For each message that the source sends, in order: its offset in the bytecodes, and in the source.
pub type Positions = Vec<(usize, usize)>;

/// A name that is neither a temporary nor an instance variable.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FreeVariable {
    pub name: String,
    /// Their positions. There is at least one.
    pub uses: Vec<usize>,
    pub is_assigned_first: bool,
}

impl FreeVariable {
    pub fn is_capitalised(&self) -> bool {
        self.name.starts_with(char::is_uppercase)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Method {
    pub selector: String,
    pub code: Code,
    pub free_variables: Vec<FreeVariable>,
}

/// Compiles any bytes to a method or to an error, and never panics.
pub fn compile(source: &[u8], kind: SourceKind, target: &Target) -> Result<Method, SyntaxError> {
    let compiled = parser::parse(source, kind).and_then(|method| {
        let analysis = analysis::analyse(&method, target)?;
        let code = generator::generate(&analysis, method.primitive.as_ref(), target)?;
        Ok(Method { selector: method.selector, code, free_variables: analysis.free_variables })
    });
    compiled.map_err(|complaint| complaint.locate(source))
}
