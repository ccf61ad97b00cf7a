//! Slot indices of the objects that the VM looks inside.

/// Entries of the special objects array.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Special {
    Nil = 0,
    False = 1,
    True = 2,
    SchedulerAssociation = 3,
    ClassBitmap = 4,
    ClassSmallInteger = 5,
    ClassByteString = 6,
    ClassArray = 7,
    Smalltalk = 8,
    ClassFloat = 9,
    ClassContext = 10,
    ClassBlockContext = 11,
    ClassPoint = 12,
    ClassLargePositiveInteger = 13,
    Display = 14,
    ClassMessage = 15,
    LowSpaceSemaphore = 17,
    ClassSemaphore = 18,
    ClassCharacter = 19,
    SelectorDoesNotUnderstand = 20,
    SelectorCannotReturn = 21,
    ProcessSignallingLowSpace = 22,
    SpecialSelectors = 23,
    CharacterTable = 24,
    SelectorMustBeBoolean = 25,
    ClassByteArray = 26,
    ClassProcess = 27,
    CompactClasses = 28,
    TimerSemaphore = 29,
    InterruptSemaphore = 30,
    SelectorCannotInterpret = 34,
    ClassBlockClosure = 36,
    ClassFullBlockClosure = 37,
    ExternalObjects = 38,
    FinalizationSemaphore = 41,
    ClassLargeNegativeInteger = 42,
    ClassExternalAddress = 43,
    ClassExternalStructure = 44,
    ClassExternalData = 45,
    ClassExternalFunction = 46,
    ClassExternalLibrary = 47,
    SelectorAboutToReturn = 48,
    SelectorRunWithIn = 49,
    SelectorAttemptToAssign = 50,
    PrimitiveErrorTable = 51,
    ClassAlien = 52,
    SelectorInvokeCallback = 53,
    ClassUnsafeAlien = 54,
}

pub mod association {
    pub const KEY: usize = 0;
    pub const VALUE: usize = 1;
}

pub mod behavior {
    pub const SUPERCLASS: usize = 0;
    pub const METHOD_DICTIONARY: usize = 1;
    pub const FORMAT: usize = 2;
}

pub mod method_dictionary {
    pub const METHODS: usize = 1;
    pub const FIRST_SELECTOR: usize = 2;
}

pub mod context {
    pub const SENDER: usize = 0;
    pub const PC: usize = 1;
    pub const STACK_POINTER: usize = 2;
    pub const METHOD: usize = 3;
    pub const CLOSURE: usize = 4;
    pub const RECEIVER: usize = 5;
    pub const FIRST_TEMPORARY: usize = 6;
    /// Indexable slots in a context, by its method's large-frame flag.
    pub const SMALL_FRAME: usize = 16;
    pub const LARGE_FRAME: usize = 56;
}

/// Where a BlockContext differs from other contexts.
pub mod block_context {
    pub const ARGUMENT_COUNT: usize = 3;
    pub const START: usize = 4;
    pub const HOME: usize = 5;
}

/// Before Spur.
pub mod character {
    pub const VALUE: usize = 0;
}

pub mod closure {
    pub const OUTER_CONTEXT: usize = 0;
    /// A pc in the outer context's method or, in a full closure, the CompiledBlock.
    pub const START: usize = 1;
    pub const ARGUMENT_COUNT: usize = 2;
    pub const FIRST_COPIED: usize = 3;
    pub const FULL_RECEIVER: usize = 3;
    pub const FULL_FIRST_COPIED: usize = 4;
}

pub mod point {
    pub const X: usize = 0;
    pub const Y: usize = 1;
}

pub mod scheduler {
    pub const READY_LISTS: usize = 0;
    pub const ACTIVE_PROCESS: usize = 1;
}

pub mod process {
    pub const NEXT_LINK: usize = 0;
    pub const SUSPENDED_CONTEXT: usize = 1;
    pub const PRIORITY: usize = 2;
    pub const LIST: usize = 3;
}

/// Ready lists, Semaphores and Mutexes are all lists of processes.
pub mod process_list {
    pub const FIRST: usize = 0;
    pub const LAST: usize = 1;
    pub const EXCESS_SIGNALS: usize = 2;
    pub const MUTEX_OWNER: usize = 2;
}
