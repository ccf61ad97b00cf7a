//! Builds an image from sources in chunk format.

mod characters;
mod classes;
mod program;
mod specials;

use rustc_hash::FxHashMap;
use simoun_image::file::Settings;
use simoun_image::layout::behavior;
use simoun_image::{Dialect, Heap, NoRoots, Oop};

use crate::compiler::{SourceKind, SyntaxError};
use crate::layout::{class_description, system_dictionary};
use crate::linker::{Linker, WideClasses};
use crate::tables::Table;
use classes::Classes;
use program::Program;

const HEAP_LIMIT: usize = 256 << 20;

macro_rules! library {
    ($($name:literal)*) => { [$(($name, include_str!(concat!("../../smalltalk/", $name)))),*] };
}

const LIBRARY: &[(&str, &str)] = &library!(
    "objects.st" "classes.st" "methods.st" "contexts.st" "exceptions.st" "processes.st"
    "numbers.st" "integers.st" "floats.st" "geometry.st"
    "collections.st" "arrays.st" "lists.st" "hashed.st" "characters.st" "strings.st" "utf8.st"
    "streams.st" "files.st" "system.st"
);

#[derive(Debug, thiserror::Error)]
pub enum BootstrapError {
    #[error("{file}, {error}")]
    Syntax { file: String, error: SyntaxError },
    #[error("the superclass of {0} is not defined, or inherits from it")]
    NoSuperclass(String),
    #[error("{0} has methods, but no definition")]
    NoClass(String),
    #[error("{0} holds bytes or words, so it cannot have named variables")]
    VariablesInBits(String),
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

/// The Spur formats that the image can be built in, by their numbers in a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImageFormat {
    /// That of the image in the `simoun` command.
    Sista64 = 68533,
    Sista32 = 7033,
    V3In64 = 68021,
    V3In32 = 6521,
}

impl ImageFormat {
    pub const ALL: [Self; 4] = [Self::Sista64, Self::Sista32, Self::V3In64, Self::V3In32];
}

/// Answers the bytes of an image file that holds the class library and `extra_sources`.
///
/// The sources are in chunk format. Their class definitions and methods are in the image from the
/// start. Their other chunks run when it starts, in order, before it looks at its arguments.
pub fn bootstrap(extra_sources: &[&str]) -> Result<Vec<u8>, BootstrapError> {
    bootstrap_in(ImageFormat::Sista64, extra_sources)
}

/// The same as [`bootstrap`], in any format.
pub fn bootstrap_in(format: ImageFormat, extra_sources: &[&str]) -> Result<Vec<u8>, BootstrapError> {
    let mut program = Program::default();
    for (file, text) in LIBRARY {
        program.read(file, text)?;
    }
    for (index, text) in extra_sources.iter().enumerate() {
        program.read(&format!("source {}", index + 1), text)?;
    }
    let classes = Classes::plan(&program)?;

    let dialect = Dialect::of(format as u32).expect("each of these formats is supported");
    let first_classes = ["UndefinedObject", "False", "True"].map(|name| classes.index(name));
    let mut heap = Heap::new(dialect, HEAP_LIMIT, first_classes)?;
    heap.settings.flags |= Settings::PREEMPTION_KEEPS_PLACE;
    classes.allocate_all(&mut heap);

    let mut linker = linker(&mut heap, &classes);
    specials::make_special_objects(&mut linker, &classes);
    classes.define_all(&mut linker)?;
    let character_class = linker.heap.class_at(classes.index("Character"));
    characters::install_tables(&mut linker, character_class);
    install_methods(&mut linker, &classes, &program)?;
    install_do_its(&mut linker, &program)?;
    specials::make_first_process(&mut linker, &classes);

    #[allow(unsafe_code)]
    // SAFETY: no oop is used from here on.
    unsafe {
        heap.collect_everything(&mut NoRoots)
    };
    let mut bytes = Vec::new();
    simoun_image::file::write(&heap, &mut bytes)?;
    Ok(bytes)
}

/// Makes `Smalltalk`, with no globals and no symbols yet.
fn linker<'heap>(heap: &'heap mut Heap, classes: &Classes) -> Linker<'heap> {
    let smalltalk = classes.new_dictionary(heap, "SystemDictionary");
    let undeclared = classes.new_dictionary(heap, "IdentityDictionary");
    let symbols = classes.instantiate(heap, "Set", 0);
    Table::Symbols(symbols).clear(heap);
    heap.store(smalltalk, system_dictionary::UNDECLARED, undeclared);
    heap.store(smalltalk, system_dictionary::SYMBOL_TABLE, symbols);
    Linker {
        heap,
        smalltalk,
        symbol_class: classes.index("Symbol"),
        association_class: classes.index("Association"),
        method_class: classes.index("CompiledMethod"),
        block_class: classes.index("CompiledBlock"),
        wide_classes: Some(WideClasses {
            string: classes.index("WideString"),
            symbol: classes.index("WideSymbol"),
        }),
    }
}

fn install_methods(linker: &mut Linker, classes: &Classes, program: &Program) -> Result<(), BootstrapError> {
    let mut methods: FxHashMap<_, Vec<(Oop, Oop)>> = FxHashMap::default();
    for (side, chunk) in &program.methods {
        let class = classes.find(linker.heap, side)?;
        let method = chunk.compile(linker, SourceKind::Method, class)?;
        let selector =
            linker.heap.method_selector(method).expect("the linker gives each method its selector");
        let source = linker.string(chunk.text.trim());
        linker.bind(linker.heap.fetch(class, class_description::SOURCES), selector, source);
        methods.entry(side).or_default().push((selector, method));
    }
    for (side, methods) in methods {
        let dictionary = classes.method_dictionary(linker.heap, &methods);
        linker.heap.store(classes.find(linker.heap, side)?, behavior::METHOD_DICTIONARY, dictionary);
    }
    Ok(())
}

fn install_do_its(linker: &mut Linker, program: &Program) -> Result<(), BootstrapError> {
    let class = linker.heap.class_of(linker.heap.nil());
    let mut actions = Vec::new();
    for chunk in &program.do_its {
        actions.push(chunk.compile(linker, SourceKind::DoIt, class)?);
    }
    let actions = linker.heap.new_array(&actions);
    linker.heap.store(linker.smalltalk, system_dictionary::START_UP_ACTIONS, actions);
    Ok(())
}
