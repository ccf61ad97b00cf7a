//! The built-in image: a Smalltalk [`compiler`], and the [`bootstrap`] that builds a Spur image
//! from the class library in `smalltalk/`. Nothing here runs Smalltalk.
//!
//! The image needs one primitive that other VMs lack, and only to compile while it runs:
//!
//! ```text
//! Compiler class>>primitiveCompile: source in: aClass asDoIt: aBoolean firstLine: anInteger
//!     <primitive: 'primitiveCompile' module: 'CompilerPlugin'>
//! ```
//!
//! It answers a CompiledMethod that is not installed anywhere, or a String that shows a syntax error.
//! [`primitive_compile`] is all of it but the stack handling.

mod bootstrap;
mod chunks;
pub mod compiler;
mod layout;
mod lines;
mod linker;
mod tables;
mod text;

use simoun_image::{Heap, Oop};

pub use bootstrap::{BootstrapError, ImageFormat, bootstrap, bootstrap_in};
pub use chunks::{Chunk, chunks, code_of, is_chunked, plain_script};
use compiler::SourceKind;
use lines::Lines;
use linker::Linker;

/// The `CompilerPlugin`'s primitive, given its four arguments in order. `None` means that it fails:
/// an argument is unsuitable, or the image is not laid out like the built-in one.
///
/// It allocates and never collects. It may add to the symbol table and to `Smalltalk undeclared`.
pub fn primitive_compile(heap: &mut Heap, [source, class, is_do_it, first_line]: [Oop; 4]) -> Option<Oop> {
    let kind = if heap.boolean_value(is_do_it)? { SourceKind::DoIt } else { SourceKind::Method };
    let (class, first_line) = (heap.follow(class), first_line.as_index()?);
    heap.class_format(class)?;
    let mut linker = Linker::for_image(heap)?;
    let source = linker.utf8_of(source)?;
    Some(
        linker
            .compile(&source, kind, class, first_line, Some(Lines::of(&source, first_line)))
            .unwrap_or_else(|error| linker.string(error.to_string())),
    )
}
