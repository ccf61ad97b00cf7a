//! Sorts files in chunk format into class definitions, methods and do-its, without running any.

use simoun_image::{Format, Oop};

use super::BootstrapError;
use crate::compiler::error::with_plain_line_ends;
use crate::compiler::syntax::{Expression, Kind};
use crate::compiler::{Constant, SourceKind, SyntaxError, parser};
use crate::linker::Linker;

/// The format of SmallInteger and the other classes whose instances are not in the heap.
const IMMEDIATE: Format = Format(7);
const DEFINITION_TAIL: &str = "instanceVariableNames:classVariableNames:poolDictionaries:category:";

/// The text between two exclamation marks.
#[derive(Clone)]
pub struct Chunk {
    pub text: String,
    file: String,
    first_line: usize,
}

impl Chunk {
    pub fn compile(&self, linker: &mut Linker, kind: SourceKind, class: Oop) -> Result<Oop, BootstrapError> {
        let compiled = linker.compile(self.text.as_bytes(), kind, class, self.first_line, None);
        compiled.map_err(|error| BootstrapError::Syntax { file: self.file.clone(), error })
    }

    fn locate(&self, error: SyntaxError) -> BootstrapError {
        BootstrapError::Syntax { file: self.file.clone(), error: error.starting_on_line(self.first_line) }
    }

    fn is_blank(&self) -> bool {
        self.text.trim().is_empty()
    }
}

pub struct ClassDefinition {
    pub name: String,
    pub superclass: Option<String>,
    /// `None` for that of the superclass.
    pub kind: Option<Format>,
    pub instance_variables: Vec<String>,
    pub class_variables: Vec<String>,
    pub category: String,
}

/// A class or its metaclass.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Side {
    pub name: String,
    pub is_meta: bool,
}

#[derive(Default)]
pub struct Program {
    pub classes: Vec<ClassDefinition>,
    /// The instance variables of metaclasses, by their class's name.
    pub class_side_variables: Vec<(String, Vec<String>)>,
    pub methods: Vec<(Side, Chunk)>,
    pub do_its: Vec<Chunk>,
}

enum Declaration {
    Class(ClassDefinition),
    ClassSideVariables(String, Vec<String>),
    Methods(Side),
    Comment,
}

impl Program {
    pub fn read(&mut self, file: &str, text: &str) -> Result<(), BootstrapError> {
        let mut chunks = chunks(file, &with_plain_line_ends(text)).into_iter();
        while let Some(chunk) = chunks.next() {
            let source = chunk.text.as_bytes();
            let do_it =
                parser::parse(source, SourceKind::DoIt).map_err(|e| chunk.locate(e.locate(source)))?;
            let Some(declarations) =
                do_it.body.statements.iter().map(declaration).collect::<Option<Vec<_>>>()
            else {
                self.do_its.push(chunk);
                continue;
            };
            for declaration in declarations {
                match declaration {
                    Declaration::Class(class) => {
                        self.classes.retain(|earlier| earlier.name != class.name);
                        self.classes.push(class);
                    }
                    Declaration::ClassSideVariables(class, names) => {
                        self.class_side_variables.push((class, names))
                    }
                    Declaration::Methods(side) => {
                        let methods = chunks.by_ref().take_while(|method| !method.is_blank());
                        self.methods.extend(methods.map(|method| (side.clone(), method)));
                    }
                    Declaration::Comment => _ = chunks.next(),
                }
            }
        }
        Ok(())
    }
}

fn chunks(file: &str, text: &str) -> Vec<Chunk> {
    let located = |crate::Chunk { text, first_line }| Chunk { text, file: file.into(), first_line };
    crate::chunks(text).into_iter().map(located).collect()
}

fn side(expression: &Expression) -> Option<Side> {
    match &expression.kind {
        Kind::Variable(name) => Some(Side { name: name.text.clone(), is_meta: false }),
        Kind::Send { receiver, selector, .. } if selector == "class" => {
            side(receiver).filter(|side| !side.is_meta).map(|side| Side { is_meta: true, ..side })
        }
        _ => None,
    }
}

fn declaration(statement: &Expression) -> Option<Declaration> {
    let (receiver, selector, arguments) = match &statement.kind {
        Kind::Return(last) => return declaration(last),
        Kind::Send { receiver, selector, arguments } => (receiver, selector.as_str(), arguments),
        _ => return None,
    };
    let text = |index: usize| match &arguments.get(index)?.kind {
        Kind::Constant(Constant::String(bytes) | Constant::Symbol(bytes)) => {
            String::from_utf8(bytes.clone()).ok()
        }
        _ => None,
    };
    let names = |index| Some(text(index)?.split_whitespace().map(String::from).collect());
    match selector {
        "methodsFor:" | "methodsFor:stamp:" | "methodsFor:stamp:prior:" => {
            side(receiver).map(Declaration::Methods)
        }
        "commentStamp:prior:" => Some(Declaration::Comment),
        "instanceVariableNames:" => {
            Some(Declaration::ClassSideVariables(side(receiver).filter(|side| side.is_meta)?.name, names(0)?))
        }
        _ => Some(Declaration::Class(ClassDefinition {
            kind: match selector.strip_suffix(DEFINITION_TAIL)? {
                "subclass:" => None,
                "variableSubclass:" => Some(Format::INDEXABLE),
                "weakSubclass:" => Some(Format::WEAK),
                "ephemeronSubclass:" => Some(Format::EPHEMERON),
                "immediateSubclass:" => Some(IMMEDIATE),
                "variableWordSubclass:" => Some(Format::WORDS),
                "variableByteSubclass:" => Some(Format::BYTES),
                "variableMethodSubclass:" => Some(Format::METHOD),
                _ => return None,
            },
            superclass: match receiver.kind {
                Kind::Constant(Constant::Nil) => None,
                _ => Some(side(receiver).filter(|side| !side.is_meta)?.name),
            },
            name: text(0)?,
            instance_variables: names(1)?,
            class_variables: names(2)?,
            category: text(4)?,
        })),
    }
}
