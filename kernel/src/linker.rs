//! Makes the compiler's output into objects, with the image's own symbols and bindings. The
//! bootstrap and the running image both compile through here.

use rustc_hash::FxHashMap;
use simoun_image::layout::{Special, association, context};
use simoun_image::{ClassIndex, Dialect, Format, Heap, MethodHeader, Oop};

use crate::compiler::error::{Checked, complain, places};
use crate::compiler::{
    self, Bytecodes, Code, Constant, FreeVariable, Literal, SourceKind, SyntaxError, Target,
};
use crate::layout::{class, class_description, metaclass, system_dictionary};
use crate::lines::Lines;
use crate::tables::{Table, find_binding, find_symbol};
use crate::text;

/// The VM pushes this many values of its own to send `aboutToReturn:through:`.
const RESERVED_SLOTS: usize = 3;

pub struct Linker<'heap> {
    pub heap: &'heap mut Heap,
    pub smalltalk: Oop,
    pub symbol_class: ClassIndex,
    pub association_class: ClassIndex,
    pub method_class: ClassIndex,
    pub block_class: ClassIndex,
    /// An image that version 0.1 saved has none. Its strings hold the bytes of UTF-8, and it cannot
    /// report an undefined name.
    pub wide_classes: Option<WideClasses>,
}

/// Their instances have a word for each character, where a String or a Symbol has a byte.
#[derive(Clone, Copy)]
pub struct WideClasses {
    pub string: ClassIndex,
    pub symbol: ClassIndex,
}

/// What the literals of a method and of its blocks refer to.
struct Bindings {
    variables: FxHashMap<String, Oop>,
    class: Oop,
}

impl<'heap> Linker<'heap> {
    pub fn for_image(heap: &'heap mut Heap) -> Option<Self> {
        let smalltalk = heap.special(Special::Smalltalk);
        let symbols = heap.fetch(smalltalk, system_dictionary::SYMBOL_TABLE);
        let mut class_named = |name: &str, kind: Format| {
            let name: Vec<u32> = text::decode(name.as_bytes()).collect();
            let binding = find_binding(heap, smalltalk, find_symbol(heap, symbols, &name)?)?;
            let class = heap.fetch(binding, association::VALUE);
            (heap.class_format(class)?.kind == kind).then(|| heap.register_class(class))?
        };
        Some(Self {
            symbol_class: class_named("Symbol", Format::BYTES)?,
            association_class: class_named("Association", Format::FIXED)?,
            method_class: class_named("CompiledMethod", Format::METHOD)?,
            block_class: class_named("CompiledBlock", Format::METHOD)?,
            wide_classes: class_named("WideString", Format::WORDS)
                .zip(class_named("WideSymbol", Format::WORDS))
                .map(|(string, symbol)| WideClasses { string, symbol }),
            smalltalk,
            heap,
        })
    }

    pub fn symbol(&mut self, utf8: impl AsRef<[u8]>) -> Oop {
        let (symbols, name) =
            (self.heap.fetch(self.smalltalk, system_dictionary::SYMBOL_TABLE), self.decode(utf8));
        find_symbol(self.heap, symbols, &name).unwrap_or_else(|| {
            let symbol = self.new_text(&name, self.symbol_class, self.wide_classes.map(|wide| wide.symbol));
            Table::Symbols(symbols).add(self.heap, symbol);
            symbol
        })
    }

    pub fn string(&mut self, utf8: impl AsRef<[u8]>) -> Oop {
        self.new_text(&self.decode(utf8), ClassIndex::BYTE_STRING, self.wide_classes.map(|wide| wide.string))
    }

    fn new_text(&mut self, codes: &[u32], narrow: ClassIndex, wide: Option<ClassIndex>) -> Oop {
        let Some(wide) = wide.filter(|_| codes.iter().any(|&code| code > 0xFF)) else {
            return self.heap.new_bytes(narrow, &codes.iter().map(|&code| code as u8).collect::<Vec<_>>());
        };
        let object = self.heap.allocate(wide, Format::WORDS, codes.len());
        self.heap.elements_mut(object).unwrap_or_default().copy_from_slice(codes);
        object
    }

    fn decode(&self, utf8: impl AsRef<[u8]>) -> Vec<u32> {
        match self.wide_classes {
            Some(_) => text::decode(utf8.as_ref()).collect(),
            None => utf8.as_ref().iter().copied().map(u32::from).collect(),
        }
    }

    pub fn utf8_of(&self, string: Oop) -> Option<Vec<u8>> {
        let string = self.heap.follow(string);
        match self.heap.bytes(string) {
            Some(bytes) if bytes.is_ascii() || self.wide_classes.is_none() => Some(bytes.to_vec()),
            _ => Some(text::encode(&text::codes(self.heap, string)?)),
        }
    }

    fn association(&mut self, key: Oop, value: Oop) -> Oop {
        self.heap.allocate_with(self.association_class, Format::FIXED, &[key, value])
    }

    /// Sets `key` in an IdentityDictionary, and answers its binding.
    pub fn bind(&mut self, dictionary: Oop, key: Oop, value: Oop) -> Oop {
        if let Some(binding) = find_binding(self.heap, dictionary, key) {
            self.heap.store(binding, association::VALUE, value);
            return binding;
        }
        let binding = self.association(key, value);
        Table::Bindings(dictionary).add(self.heap, binding);
        binding
    }

    /// Answers a CompiledMethod for `class`, without installing it.
    pub fn compile(
        &mut self,
        source: &[u8],
        kind: SourceKind,
        class: Oop,
        first_line: usize,
        lines: Option<Lines>,
    ) -> Result<Oop, SyntaxError> {
        let mut target = self.target(class);
        let compile = |target: &Target| {
            compiler::compile(source, kind, target).map_err(|error| error.starting_on_line(first_line))
        };
        let mut method = compile(&target)?;
        // Only compiling tells which names are free, so code that has undefined ones is compiled again.
        let uses = self.uses_of_undefined(&method, class);
        if !uses.is_empty() && self.wide_classes.is_some() {
            target.undefined = places(source, first_line, uses);
            method = compile(&target)?;
        }
        let lines = lines.map_or(self.heap.nil(), |lines| lines.table(self.heap, &method.code));
        self.link(&method, kind, class, lines)
            .map_err(|complaint| complaint.locate(source).starting_on_line(first_line))
    }

    fn uses_of_undefined(&mut self, method: &compiler::Method, class: Oop) -> Vec<usize> {
        let globals = method.free_variables.iter().filter(|variable| variable.is_capitalised());
        let undefined = globals.filter(|variable| {
            let key = self.symbol(&variable.name);
            self.declared(key, class).is_none()
        });
        undefined.flat_map(|variable| variable.uses.iter().copied()).collect()
    }

    /// The binding of a class variable or a global.
    fn declared(&self, key: Oop, class: Oop) -> Option<Oop> {
        let heap = &*self.heap;
        let this_class = heap.fetch(class, metaclass::THIS_CLASS);
        let owner = if heap.class_of(this_class) == class { this_class } else { class };
        let pools = heap.ancestry(owner).map(|each| heap.fetch(each, class::POOL));
        pools.chain([self.smalltalk]).find_map(|pool| find_binding(heap, pool, key))
    }

    fn bytecodes(&self) -> Bytecodes {
        if self.heap.dialect.format & Dialect::MULTIPLE_BYTECODE_SETS == 0 {
            Bytecodes::V3
        } else {
            Bytecodes::Sista
        }
    }

    fn target(&self, class: Oop) -> Target {
        let heap = &*self.heap;
        let ancestry: Vec<Oop> = heap.ancestry(class).collect();
        let names = ancestry.iter().rev().flat_map(|&each| {
            heap.array(heap.fetch(each, class_description::INSTANCE_VARIABLES)).unwrap_or_default()
        });
        let named = heap.class_format(class).map_or(0, |format| format.named);
        Target {
            bytecodes: self.bytecodes(),
            instance_variables: names
                .take(named)
                .map(|&name| String::from_utf8_lossy(&self.utf8_of(name).unwrap_or_default()).into())
                .collect(),
            undefined: FxHashMap::default(),
            is_context: class == heap.class_at(ClassIndex::CONTEXT),
        }
    }

    fn link(&mut self, method: &compiler::Method, kind: SourceKind, class: Oop, lines: Oop) -> Checked<Oop> {
        let mut variables = FxHashMap::default();
        for variable in &method.free_variables {
            variables.insert(variable.name.clone(), self.resolve(variable, kind, class)?);
        }
        let bindings = Bindings { variables, class: self.association(lines, class) };
        let trailing = [self.symbol(&method.selector), bindings.class];
        self.code(&method.code, self.method_class, &trailing, &bindings)
    }

    /// An unknown name may be a global that is yet to be defined, if it is capitalised, or else a
    /// variable that do-its share, if one of them has assigned to it.
    fn resolve(&mut self, variable: &FreeVariable, kind: SourceKind, class: Oop) -> Checked<Oop> {
        let key = self.symbol(&variable.name);
        if let Some(binding) = self.declared(key, class) {
            return Ok(binding);
        }
        let undeclared = self.heap.fetch(self.smalltalk, system_dictionary::UNDECLARED);
        let is_global = variable.is_capitalised();
        let is_do_it = kind == SourceKind::DoIt;
        match find_binding(self.heap, undeclared, key) {
            Some(binding) if is_global || is_do_it => Ok(binding),
            None if is_global || is_do_it && variable.is_assigned_first => {
                Ok(self.bind(undeclared, key, self.heap.nil()))
            }
            _ => complain(variable.uses[0], format!("{} is not declared", variable.name)),
        }
    }

    fn code(
        &mut self,
        code: &Code,
        class: ClassIndex,
        trailing: &[Oop],
        bindings: &Bindings,
    ) -> Checked<Oop> {
        // The sign of the header tells the bytecode set.
        let sign =
            if self.bytecodes() == Bytecodes::Sista { self.heap.dialect.min_small_integer() } else { 0 };
        let header = header(code, code.literals.len() + trailing.len(), sign);
        let Some(object) = self.heap.new_method(class, header, code.bytecodes.len()) else {
            return complain(0, "there is no room for this method");
        };
        self.heap.bytecodes_mut(object).unwrap_or_default().copy_from_slice(&code.bytecodes);
        let mut literals = Vec::new();
        for literal in &code.literals {
            literals.push(match literal {
                Literal::Constant(constant) => self.constant(constant),
                Literal::Variable(name) => bindings.variables[name],
                Literal::MethodClass => bindings.class,
                Literal::Block(block) => self.code(block, self.block_class, &[object], bindings)?,
            });
        }
        literals.extend(trailing);
        self.heap.store_all(object, 1, &literals);
        Ok(object)
    }

    fn constant(&mut self, constant: &Constant) -> Oop {
        match constant {
            Constant::Nil => self.heap.nil(),
            Constant::Boolean(value) => self.heap.boolean(*value),
            Constant::Integer { negative, magnitude } => match constant.as_i64() {
                Some(value) => self.heap.integer(value),
                None if *negative => self.heap.new_bytes(ClassIndex::LARGE_NEGATIVE_INTEGER, magnitude),
                None => self.heap.new_bytes(ClassIndex::LARGE_POSITIVE_INTEGER, magnitude),
            },
            Constant::Float(bits) => self.heap.float(f64::from_bits(*bits)),
            Constant::Character(code) => Oop::character(*code),
            Constant::String(utf8) => self.string(utf8),
            Constant::Symbol(name) => self.symbol(name),
            Constant::ByteArray(bytes) => self.heap.new_byte_array(bytes),
            Constant::Array(elements) => {
                let elements: Vec<Oop> = elements.iter().map(|element| self.constant(element)).collect();
                self.heap.new_array(&elements)
            }
        }
    }
}

fn header(code: &Code, literal_count: usize, sign: i64) -> MethodHeader {
    const HAS_PRIMITIVE: u32 = 16;
    const LARGE_FRAME: u32 = 17;
    const TEMPORARIES: u32 = 18;
    const ARGUMENTS: u32 = 24;
    let fields = literal_count
        | usize::from(code.primitive.is_some()) << HAS_PRIMITIVE
        | usize::from(code.frame_slots + RESERVED_SLOTS > context::SMALL_FRAME) << LARGE_FRAME
        | code.temporaries << TEMPORARIES
        | code.arguments << ARGUMENTS;
    MethodHeader(Oop::small(sign | fields as i64))
}
