//! What a VM needs in order to start: the special objects array, and a scheduler with one process.

use simoun_image::bytecode::SpecialSelector;
use simoun_image::layout::{Special, association, behavior, context, process, scheduler};
use simoun_image::{ClassIndex, Format, Heap, Oop};

use super::classes::Classes;
use crate::linker::Linker;

const SPECIAL_OBJECT_COUNT: usize = 60;
const PRIORITIES: usize = 80;
const USER_PRIORITY: i64 = 40;

const CLASSES: [(Special, &str); 16] = [
    (Special::ClassBitmap, "Bitmap"),
    (Special::ClassSmallInteger, "SmallInteger"),
    (Special::ClassByteString, "String"),
    (Special::ClassArray, "Array"),
    (Special::ClassFloat, "BoxedFloat64"),
    (Special::ClassContext, "MethodContext"),
    (Special::ClassPoint, "Point"),
    (Special::ClassLargePositiveInteger, "LargePositiveInteger"),
    (Special::ClassMessage, "Message"),
    (Special::ClassSemaphore, "Semaphore"),
    (Special::ClassCharacter, "Character"),
    (Special::ClassByteArray, "ByteArray"),
    (Special::ClassProcess, "Process"),
    (Special::ClassBlockClosure, "BlockClosure"),
    (Special::ClassFullBlockClosure, "FullBlockClosure"),
    (Special::ClassLargeNegativeInteger, "LargeNegativeInteger"),
];

const SELECTORS: [(Special, &str); 7] = [
    (Special::SelectorDoesNotUnderstand, "doesNotUnderstand:"),
    (Special::SelectorCannotReturn, "cannotReturn:"),
    (Special::SelectorMustBeBoolean, "mustBeBoolean"),
    (Special::SelectorCannotInterpret, "cannotInterpret:"),
    (Special::SelectorAboutToReturn, "aboutToReturn:through:"),
    (Special::SelectorRunWithIn, "run:with:in:"),
    (Special::SelectorAttemptToAssign, "attemptToAssign:withIndex:"),
];

/// The names of the primitive failure codes from 2 on. The first is nil.
const PRIMITIVE_ERRORS: [&str; 17] = [
    "bad receiver",
    "bad argument",
    "bad index",
    "bad number of arguments",
    "inappropriate operation",
    "unsupported operation",
    "no modification",
    "insufficient object memory",
    "insufficient C memory",
    "not found",
    "bad method",
    "internal error in named primitive machinery",
    "object may move",
    "resource limit exceeded",
    "object is pinned",
    "primitive write beyond end of object",
    "object moved",
];

/// Everything but the first process, which needs methods.
pub fn make_special_objects(linker: &mut Linker, classes: &Classes) {
    let array = linker.heap.allocate(ClassIndex::ARRAY, Format::INDEXABLE, SPECIAL_OBJECT_COUNT);
    linker.heap.set_special_objects(array);
    for (which, name) in CLASSES {
        linker.heap.set_special(which, linker.heap.class_at(classes.index(name)));
    }
    for (which, name) in SELECTORS {
        let selector = linker.symbol(name);
        linker.heap.set_special(which, selector);
    }
    let selectors: Vec<Oop> = (SpecialSelector::ALL.iter())
        .flat_map(|selector| [linker.symbol(selector.name()), Oop::small(selector.argument_count() as i64)])
        .collect();
    let mut errors = vec![linker.heap.nil()];
    errors.extend(PRIMITIVE_ERRORS.map(|name| linker.symbol(name)));
    let scheduler = classes.instantiate(linker.heap, "ProcessorScheduler", 0);
    let [smalltalk_name, processor_name] = ["Smalltalk", "Processor"].map(|name| linker.symbol(name));
    linker.bind(linker.smalltalk, smalltalk_name, linker.smalltalk);
    for (which, value) in [
        (Special::False, linker.heap.boolean(false)),
        (Special::True, linker.heap.boolean(true)),
        (Special::SchedulerAssociation, linker.bind(linker.smalltalk, processor_name, scheduler)),
        (Special::Smalltalk, linker.smalltalk),
        (Special::SpecialSelectors, linker.heap.new_array(&selectors)),
        (Special::ExternalObjects, linker.heap.new_array(&[])),
        (Special::PrimitiveErrorTable, linker.heap.new_array(&errors)),
    ] {
        linker.heap.set_special(which, value);
    }
}

/// Makes the active process, which is about to run `Smalltalk start`.
pub fn make_first_process(linker: &mut Linker, classes: &Classes) {
    let selector = linker.symbol("start");
    let heap = &mut *linker.heap;
    let methods = heap.fetch(heap.class_of(linker.smalltalk), behavior::METHOD_DICTIONARY);
    let method = heap.method_in(methods, selector).expect("the library defines Smalltalk start");
    let context = activation(heap, linker.smalltalk, method);
    let first = classes.instantiate(heap, "Process", 0);
    heap.store(first, process::SUSPENDED_CONTEXT, context);
    heap.store(first, process::PRIORITY, Oop::small(USER_PRIORITY));

    let lists = [(); PRIORITIES].map(|()| classes.instantiate(heap, "LinkedList", 0));
    let lists = heap.new_array(&lists);
    let processor = heap.fetch(heap.special(Special::SchedulerAssociation), association::VALUE);
    heap.store(processor, scheduler::READY_LISTS, lists);
    heap.store(processor, scheduler::ACTIVE_PROCESS, first);
}

fn activation(heap: &mut Heap, receiver: Oop, method: Oop) -> Oop {
    let header = heap.method(method).expect("the linker made it").header;
    let mut fields = [heap.nil(); context::FIRST_TEMPORARY];
    fields[context::PC] = Oop::small(heap.initial_pc(header) as i64);
    fields[context::METHOD] = method;
    fields[context::RECEIVER] = receiver;
    heap.new_context(fields, std::iter::repeat_n(heap.nil(), header.temporary_count()), header.frame_size())
}
