//! Works out each class's format and index, and then makes the classes and their metaclasses.

use rustc_hash::FxHashMap;
use simoun_image::layout::{behavior, method_dictionary};
use simoun_image::{ClassFormat, ClassIndex, Format, Heap, Oop};

use super::BootstrapError;
use super::program::{ClassDefinition, Program, Side};
use crate::layout::{class, class_description, hashed_collection, metaclass};
use crate::linker::Linker;
use crate::tables::Table;

/// The classes whose index Spur fixes.
const KNOWN_CLASSES: [(&str, ClassIndex); 15] = [
    ("SmallInteger", ClassIndex::SMALL_INTEGER),
    ("Character", ClassIndex::CHARACTER),
    ("SmallFloat64", ClassIndex::SMALL_FLOAT),
    ("LargeNegativeInteger", ClassIndex::LARGE_NEGATIVE_INTEGER),
    ("LargePositiveInteger", ClassIndex::LARGE_POSITIVE_INTEGER),
    ("BoxedFloat64", ClassIndex::BOXED_FLOAT),
    ("Message", ClassIndex::MESSAGE),
    ("MethodContext", ClassIndex::CONTEXT),
    ("BlockClosure", ClassIndex::BLOCK_CLOSURE),
    ("FullBlockClosure", ClassIndex::FULL_BLOCK_CLOSURE),
    ("ByteArray", ClassIndex::BYTE_ARRAY),
    ("Array", ClassIndex::ARRAY),
    ("String", ClassIndex::BYTE_STRING),
    ("Bitmap", ClassIndex::BITMAP),
    ("Point", ClassIndex::POINT),
];

/// A class or a metaclass.
struct Behavior<'a> {
    index: ClassIndex,
    superclass: Option<Side>,
    format: ClassFormat,
    variables: &'a [String],
}

pub struct Classes<'a> {
    definitions: &'a [ClassDefinition],
    behaviors: FxHashMap<Side, Behavior<'a>>,
}

fn side(name: &str, is_meta: bool) -> Side {
    Side { name: name.into(), is_meta }
}

impl<'a> Classes<'a> {
    pub fn plan(program: &'a Program) -> Result<Self, BootstrapError> {
        let mut classes = Self { definitions: &program.classes, behaviors: FxHashMap::default() };
        let mut waiting: Vec<_> =
            program.classes.iter().flat_map(|class| [(class, false), (class, true)]).collect();
        // A class may be defined before its superclass, so each pass plans those that have become ready.
        while let Some(&(first, _)) = waiting.first() {
            let count = waiting.len();
            waiting.retain(|&(class, is_meta)| classes.add(program, class, is_meta).is_none());
            if waiting.len() == count {
                return Err(BootstrapError::NoSuperclass(first.name.clone()));
            }
        }
        match classes.behaviors.iter().find(|(_, each)| each.format.kind.is_bits() && each.format.named > 0) {
            Some((side, _)) => Err(BootstrapError::VariablesInBits(side.name.clone())),
            None => Ok(classes),
        }
    }

    fn add(&mut self, program: &'a Program, class: &'a ClassDefinition, is_meta: bool) -> Option<()> {
        let superclass = match &class.superclass {
            Some(name) => Some(side(name, is_meta)),
            None => is_meta.then(|| side("Class", false)),
        };
        let inherited = match &superclass {
            Some(superclass) => self.behaviors.get(superclass)?.format,
            None => ClassFormat { kind: Format::EMPTY, named: 0 },
        };
        let (variables, kind) = if is_meta {
            let declared = program.class_side_variables.iter().rfind(|(name, _)| *name == class.name);
            (declared.map_or(&[][..], |(_, names)| names), None)
        } else {
            (&class.instance_variables[..], class.kind)
        };
        let named = inherited.named + variables.len();
        let kind = match kind.unwrap_or(inherited.kind) {
            Format::EMPTY if named > 0 => Format::FIXED,
            Format::INDEXABLE if named > 0 => Format::FIXED_AND_INDEXABLE,
            kind => kind,
        };
        let known = KNOWN_CLASSES.iter().find(|(name, _)| *name == class.name && !is_meta);
        let next = ClassIndex(ClassIndex::FIRST_ASSIGNED.0 + self.behaviors.len() as u32);
        let index = known.map_or(next, |&(_, index)| index);
        let behavior = Behavior { index, superclass, format: ClassFormat { kind, named }, variables };
        self.behaviors.insert(side(&class.name, is_meta), behavior);
        Some(())
    }

    /// Of a class of the library.
    pub fn index(&self, name: &str) -> ClassIndex {
        self.behaviors[&side(name, false)].index
    }

    pub fn find(&self, heap: &Heap, side: &Side) -> Result<Oop, BootstrapError> {
        let behavior = self.behaviors.get(side).ok_or_else(|| BootstrapError::NoClass(side.name.clone()))?;
        Ok(heap.class_at(behavior.index))
    }

    /// An instance of a class of the library.
    pub fn instantiate(&self, heap: &mut Heap, name: &str, indexable: usize) -> Oop {
        self.allocate(heap, &side(name, false), indexable)
    }

    fn allocate(&self, heap: &mut Heap, side: &Side, indexable: usize) -> Oop {
        let Behavior { index, format, .. } = self.behaviors[side];
        heap.allocate(index, format.kind, format.named + indexable)
    }

    pub fn new_dictionary(&self, heap: &mut Heap, name: &str) -> Oop {
        let dictionary = self.instantiate(heap, name, 0);
        Table::Bindings(dictionary).clear(heap);
        dictionary
    }

    /// Fills the class table with classes whose slots are all nil.
    pub fn allocate_all(&self, heap: &mut Heap) {
        for ClassDefinition { name, .. } in self.definitions {
            for (is_meta, class) in [(false, side(name, true)), (true, side("Metaclass", false))] {
                let object = self.allocate(heap, &class, 0);
                heap.set_class_at(self.behaviors[&side(name, is_meta)].index, object);
            }
        }
    }

    /// Fills in everything but the methods, and makes each class a global.
    pub fn define_all(&self, linker: &mut Linker) -> Result<(), BootstrapError> {
        for definition in self.definitions {
            let class = self.define_behavior(linker, &side(&definition.name, false))?;
            let meta = self.define_behavior(linker, &side(&definition.name, true))?;
            linker.heap.store(meta, metaclass::THIS_CLASS, class);

            let children =
                self.definitions.iter().filter(|each| each.superclass.as_ref() == Some(&definition.name));
            let subclasses: Vec<Oop> =
                children.map(|each| linker.heap.class_at(self.index(&each.name))).collect();
            let pool = self.new_dictionary(linker.heap, "IdentityDictionary");
            for variable in &definition.class_variables {
                let key = linker.symbol(variable);
                linker.bind(pool, key, linker.heap.nil());
            }
            let name = linker.symbol(&definition.name);
            for (slot, value) in [
                (class::SUBCLASSES, linker.heap.new_array(&subclasses)),
                (class::NAME, name),
                (class::POOL, pool),
                (class::CATEGORY, linker.symbol(&definition.category)),
            ] {
                linker.heap.store(class, slot, value);
            }
            linker.bind(linker.smalltalk, name, class);
        }
        Ok(())
    }

    fn define_behavior(&self, linker: &mut Linker, side: &Side) -> Result<Oop, BootstrapError> {
        let Behavior { index, superclass, format, variables } = &self.behaviors[side];
        let names: Vec<Oop> = variables.iter().map(|name| linker.string(name)).collect();
        let heap = &mut *linker.heap;
        let object = heap.class_at(*index);
        for (slot, value) in [
            (behavior::SUPERCLASS, superclass.as_ref().map_or(Ok(heap.nil()), |side| self.find(heap, side))?),
            (behavior::METHOD_DICTIONARY, self.method_dictionary(heap, &[])),
            (behavior::FORMAT, Oop::small(i64::from(format.kind.0) << 16 | format.named as i64)),
            (class_description::INSTANCE_VARIABLES, heap.new_array(&names)),
            (class_description::SOURCES, self.new_dictionary(heap, "IdentityDictionary")),
        ] {
            heap.store(object, slot, value);
        }
        Ok(object)
    }

    /// Of two methods with one selector, the later stays.
    pub fn method_dictionary(&self, heap: &mut Heap, methods: &[(Oop, Oop)]) -> Oop {
        let size = (methods.len() * 3 / 2 + 2).next_power_of_two();
        let (mut selectors, mut values) = (vec![heap.nil(); size], vec![heap.nil(); size]);
        for &(selector, method) in methods {
            let mut index = heap.identity_hash(selector).unwrap_or(0) as usize % size;
            while ![heap.nil(), selector].contains(&selectors[index]) {
                index = (index + 1) % size;
            }
            (selectors[index], values[index]) = (selector, method);
        }
        let tally = selectors.iter().filter(|&&selector| selector != heap.nil()).count();
        let (dictionary, values) =
            (self.instantiate(heap, "MethodDictionary", size), heap.new_array(&values));
        heap.store(dictionary, hashed_collection::TALLY, Oop::small(tally as i64));
        heap.store(dictionary, method_dictionary::METHODS, values);
        heap.store_all(dictionary, method_dictionary::FIRST_SELECTOR, &selectors);
        dictionary
    }
}
