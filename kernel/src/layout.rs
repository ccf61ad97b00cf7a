//! Slots of the class library's objects that the VM does not know, but the compiler does.

pub mod class_description {
    pub const INSTANCE_VARIABLES: usize = 3;
    pub const SOURCES: usize = 4;
}

pub mod class {
    pub const SUBCLASSES: usize = 5;
    pub const NAME: usize = 6;
    pub const POOL: usize = 7;
    pub const CATEGORY: usize = 8;
}

pub mod metaclass {
    pub const THIS_CLASS: usize = 5;
}

pub mod hashed_collection {
    pub const TALLY: usize = 0;
    pub const ARRAY: usize = 1;
}

pub mod system_dictionary {
    pub const UNDECLARED: usize = 2;
    pub const SYMBOL_TABLE: usize = 3;
    pub const START_UP_ACTIONS: usize = 4;
}
