//! Makes the compiler's output into objects, with the image's own symbols and bindings. The
//! bootstrap and the running image both compile through here.

use rustc_hash::FxHashMap;
use simoun_image::layout::{Special, association, context};
use simoun_image::{ClassIndex, Dialect, Format, Heap, MethodHeader, Oop};

use crate::compiler::error::{Checked, complain};
use crate::compiler::{
    self, Bytecodes, Code, Constant, FreeVariable, Literal, SourceKind, SyntaxError, Target,
};
use crate::layout::{class, class_description, metaclass, system_dictionary};
use crate::tables::{Table, find_binding, find_symbol};

/// The VM pushes this many values of its own to send `aboutToReturn:through:`.
const RESERVED_SLOTS: usize = 3;

pub struct Linker<'heap> {
    pub heap: &'heap mut Heap,
    pub smalltalk: Oop,
    pub symbol_class: ClassIndex,
    pub association_class: ClassIndex,
    pub method_class: ClassIndex,
    pub block_class: ClassIndex,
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
            let binding = find_binding(heap, smalltalk, find_symbol(heap, symbols, name.as_bytes())?)?;
            let class = heap.fetch(binding, association::VALUE);
            (heap.class_format(class)?.kind == kind).then(|| heap.register_class(class))?
        };
        Some(Self {
            symbol_class: class_named("Symbol", Format::BYTES)?,
            association_class: class_named("Association", Format::FIXED)?,
            method_class: class_named("CompiledMethod", Format::METHOD)?,
            block_class: class_named("CompiledBlock", Format::METHOD)?,
            smalltalk,
            heap,
        })
    }

    pub fn symbol(&mut self, name: impl AsRef<[u8]>) -> Oop {
        let symbols = self.heap.fetch(self.smalltalk, system_dictionary::SYMBOL_TABLE);
        find_symbol(self.heap, symbols, name.as_ref()).unwrap_or_else(|| {
            let symbol = self.heap.new_bytes(self.symbol_class, name.as_ref());
            Table::Symbols(symbols).add(self.heap, symbol);
            symbol
        })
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
    pub fn compile(&mut self, source: &[u8], kind: SourceKind, class: Oop) -> Result<Oop, SyntaxError> {
        let method = compiler::compile(source, kind, &self.target(class))?;
        self.link(&method, kind, class).map_err(|complaint| complaint.locate(source))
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
            instance_variables: names.take(named).map(|&name| heap.text(name).unwrap_or_default()).collect(),
            is_context: class == heap.class_at(ClassIndex::CONTEXT),
        }
    }

    fn link(&mut self, method: &compiler::Method, kind: SourceKind, class: Oop) -> Checked<Oop> {
        let mut variables = FxHashMap::default();
        for variable in &method.free_variables {
            variables.insert(variable.name.clone(), self.resolve(variable, kind, class)?);
        }
        let bindings = Bindings { variables, class: self.association(self.heap.nil(), class) };
        let trailing = [self.symbol(&method.selector), bindings.class];
        self.code(&method.code, self.method_class, &trailing, &bindings)
    }

    /// An unknown name may be a global that is yet to be defined, if it is capitalised, or else a
    /// variable that do-its share, if one of them has assigned to it.
    fn resolve(&mut self, variable: &FreeVariable, kind: SourceKind, class: Oop) -> Checked<Oop> {
        let key = self.symbol(&variable.name);
        let heap = &*self.heap;
        let this_class = heap.fetch(class, metaclass::THIS_CLASS);
        let owner = if heap.class_of(this_class) == class { this_class } else { class };
        let pools = heap.ancestry(owner).map(|each| heap.fetch(each, class::POOL));
        if let Some(binding) = pools.chain([self.smalltalk]).find_map(|pool| find_binding(heap, pool, key)) {
            return Ok(binding);
        }
        let undeclared = heap.fetch(self.smalltalk, system_dictionary::UNDECLARED);
        let is_global = variable.name.starts_with(char::is_uppercase);
        let is_do_it = kind == SourceKind::DoIt;
        match find_binding(heap, undeclared, key) {
            Some(binding) if is_global || is_do_it => Ok(binding),
            None if is_global || is_do_it && variable.is_assigned_first => {
                Ok(self.bind(undeclared, key, self.heap.nil()))
            }
            _ => complain(variable.position, format!("{} is not declared", variable.name)),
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
            Constant::String(bytes) => self.heap.new_string(bytes),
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
