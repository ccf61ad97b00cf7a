//! The objects that Spur's own memory manager keeps in an image file, after `nil`, `false` and
//! `true`: its free lists, then its hidden roots, which lead to the class table and the mourners.

use crate::ClassIndex;

/// Two words end each segment: the words skipped before the next one, and that one's size.
pub const BRIDGE_BYTES: usize = 16;

pub const HIDDEN_POINTERS: ClassIndex = ClassIndex(16);
pub const HIDDEN_WORDS: ClassIndex = ClassIndex(19);

pub const FREE_LISTS: usize = 64;
pub const CLASS_PAGES: usize = 4096;
pub const CLASSES_PER_PAGE: usize = 1024;
pub const HIDDEN_ROOTS: usize = CLASS_PAGES + 8;
pub const MOURN_QUEUE_ROOT: usize = CLASS_PAGES + 2;

/// A page of the mourn queue, which is a stack of untagged words.
pub mod queue_page {
    pub const SLOTS: usize = 4092;
    pub const COUNT: usize = 0;
    pub const ROOT: usize = 1;
    pub const NEXT: usize = 3;
    pub const FIRST_ENTRY: usize = 4;
}
