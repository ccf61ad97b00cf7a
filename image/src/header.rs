//! Spur's 64-bit object header.

/// A position in the class table. Headers and send caches name classes by it.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Debug, Default)]
#[repr(transparent)]
pub struct ClassIndex(pub u32);

impl ClassIndex {
    /// Marks dead space that a walk over the heap skips.
    pub const FILLER: Self = Self(0);
    pub const SMALL_INTEGER: Self = Self(1);
    pub const CHARACTER: Self = Self(2);
    pub const SMALL_FLOAT: Self = Self(4);
    pub const FORWARDER: Self = Self(8);
    /// Objects with a lower index belong to a memory manager, and the image never sees them.
    pub const FIRST_ORDINARY: Self = Self(32);
    pub const LARGE_NEGATIVE_INTEGER: Self = Self(32);
    pub const LARGE_POSITIVE_INTEGER: Self = Self(33);
    pub const BOXED_FLOAT: Self = Self(34);
    pub const MESSAGE: Self = Self(35);
    pub const CONTEXT: Self = Self(36);
    pub const BLOCK_CLOSURE: Self = Self(37);
    pub const FULL_BLOCK_CLOSURE: Self = Self(38);
    pub const BYTE_ARRAY: Self = Self(50);
    pub const ARRAY: Self = Self(51);
    pub const BYTE_STRING: Self = Self(52);
    pub const BITMAP: Self = Self(53);
    pub const POINT: Self = Self(54);
    /// Only images from before Spur have these two. The first is one bit away from `CONTEXT`.
    pub const BLOCK_CONTEXT: Self = Self(Self::CONTEXT.0 | 512);
    pub const BOXED_CHARACTER: Self = Self(Self::CHARACTER.0 | 512);
    /// Indices below this one are reserved for the classes that the VM knows.
    pub const FIRST_ASSIGNED: Self = Self(1024);

    #[inline]
    pub const fn is_immediate(self) -> bool {
        self.0 < Self::FORWARDER.0
    }

    #[inline(always)]
    pub const fn is_context(self) -> bool {
        self.0 & !(Self::CONTEXT.0 ^ Self::BLOCK_CONTEXT.0) == Self::CONTEXT.0
    }
}

/// What an object's body holds. For narrow elements, the low bits count the unused ones in the
/// last word.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Debug)]
pub struct Format(pub u8);

impl Format {
    pub const EMPTY: Self = Self(0);
    pub const FIXED: Self = Self(1);
    pub const INDEXABLE: Self = Self(2);
    pub const FIXED_AND_INDEXABLE: Self = Self(3);
    pub const WEAK: Self = Self(4);
    pub const EPHEMERON: Self = Self(5);
    pub const FORWARDER: Self = Self(7);
    pub const DOUBLE_WORDS: Self = Self(9);
    pub const WORDS: Self = Self(10);
    pub const SHORTS: Self = Self(12);
    pub const BYTES: Self = Self(16);
    pub const METHOD: Self = Self(24);

    /// The kind of bits whose elements have 1, 2, 4 or 8 bytes.
    #[inline]
    pub const fn of_width(bytes: usize) -> Format {
        match bytes {
            1 => Self::BYTES,
            2 => Self::SHORTS,
            4 => Self::WORDS,
            _ => Self::DOUBLE_WORDS,
        }
    }

    #[inline]
    pub const fn is_pointers(self) -> bool {
        self.0 <= Self::EPHEMERON.0
    }

    #[inline]
    pub const fn is_bits(self) -> bool {
        self.0 >= Self::DOUBLE_WORDS.0 && self.0 < Self::METHOD.0
    }

    #[inline]
    pub const fn is_method(self) -> bool {
        self.0 >= Self::METHOD.0
    }

    #[inline]
    pub const fn is_indexable(self) -> bool {
        matches!(self.0, 2..=4 | 9..)
    }

    /// Log2 of an element's size in bytes.
    #[inline]
    pub const fn element_shift(self) -> u32 {
        match self.0 {
            16.. => 0,
            12.. => 1,
            10.. => 2,
            _ => 3,
        }
    }

    /// How many elements of the last word are padding.
    #[inline]
    pub const fn unused_elements(self) -> usize {
        self.0 as usize & ((8 >> self.element_shift()) - 1)
    }

    /// The format as a class states it, without the count of unused elements.
    #[inline]
    pub const fn kind(self) -> Format {
        Format(self.0 - self.unused_elements() as u8)
    }

    /// The exact format and the number of words that `elements` of this kind take.
    #[inline]
    pub const fn sized(self, elements: usize) -> (Format, usize) {
        let per_word_shift = 3 - self.element_shift();
        let unused = elements.wrapping_neg() & ((1 << per_word_shift) - 1);
        (Format(self.0 + unused as u8), (elements + unused) >> per_word_shift)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Header(pub u64);

impl Header {
    pub const CLASS_MASK: u64 = (1 << 22) - 1;
    /// Compiled code assumes this object's contents, so a store has to tell the VM.
    pub const WATCHED: u64 = 1 << 22;
    pub const READ_ONLY: u64 = 1 << 23;
    pub const FORMAT_SHIFT: u32 = 24;
    pub const FORMAT_MASK: u64 = 31;
    pub const REMEMBERED: u64 = 1 << 29;
    pub const PINNED: u64 = 1 << 30;
    /// For a collector that makes a list without repeats. It is clear again afterwards.
    pub const SEEN: u64 = 1 << 31;
    pub const HASH_SHIFT: u32 = 32;
    pub const HASH_MASK: u64 = (1 << 22) - 1;
    /// The class table, a cache or compiled code names this object, so `become:` has to tell the VM.
    pub const KNOWN: u64 = 1 << 54;
    /// Marking this object may release an ephemeron whose key it is.
    pub const AWAITED: u64 = 1 << 55;
    pub const SLOTS_SHIFT: u32 = 56;
    /// With this count, the real one is in the word before the header.
    pub const OVERFLOW_SLOTS: usize = 255;

    /// Either bit takes a store off its fast path.
    pub const GUARDED: u64 = Self::WATCHED | Self::READ_ONLY;
    /// None of these bits is set in a forwarder, and some are in every other object.
    pub const NOT_FORWARDER: u64 = Self::CLASS_MASK & !(ClassIndex::FORWARDER.0 as u64);
    /// Bits that mean something only to a running memory manager, ours or another VM's.
    pub const TRANSIENT: u64 = Self::WATCHED | Self::REMEMBERED | Self::SEEN | Self::KNOWN | Self::AWAITED;

    #[inline]
    pub const fn new(class: ClassIndex, format: Format, slots: usize) -> Header {
        let slots = if slots < Self::OVERFLOW_SLOTS { slots } else { Self::OVERFLOW_SLOTS };
        Header((slots as u64) << Self::SLOTS_SHIFT | (format.0 as u64) << Self::FORMAT_SHIFT | class.0 as u64)
    }

    #[inline]
    pub const fn class(self) -> ClassIndex {
        ClassIndex((self.0 & Self::CLASS_MASK) as u32)
    }

    #[inline]
    pub const fn format(self) -> Format {
        Format((self.0 >> Self::FORMAT_SHIFT & Self::FORMAT_MASK) as u8)
    }

    #[inline]
    pub const fn hash(self) -> u32 {
        (self.0 >> Self::HASH_SHIFT & Self::HASH_MASK) as u32
    }

    #[inline]
    pub const fn short_slot_count(self) -> usize {
        (self.0 >> Self::SLOTS_SHIFT) as usize
    }

    #[inline]
    pub const fn has(self, bits: u64) -> bool {
        self.0 & bits != 0
    }

    #[inline]
    pub const fn is_forwarder(self) -> bool {
        !self.has(Self::NOT_FORWARDER)
    }

    #[inline]
    pub const fn with(self, bits: u64, on: bool) -> Header {
        Header(if on { self.0 | bits } else { self.0 & !bits })
    }

    #[inline]
    pub const fn with_class(self, class: ClassIndex) -> Header {
        Header(self.0 & !Self::CLASS_MASK | class.0 as u64)
    }

    #[inline]
    pub const fn with_format(self, format: Format) -> Header {
        Header(self.0 & !(Self::FORMAT_MASK << Self::FORMAT_SHIFT) | (format.0 as u64) << Self::FORMAT_SHIFT)
    }

    #[inline]
    pub const fn with_hash(self, hash: u32) -> Header {
        Header(self.0 & !(Self::HASH_MASK << Self::HASH_SHIFT) | (hash as u64) << Self::HASH_SHIFT)
    }
}

/// The bytes that an object of `slots` words takes. Even an empty one has room to be forwarded.
#[inline]
pub const fn footprint(slots: usize) -> usize {
    8 * (1 + if slots == 0 { 1 } else { slots } + (slots >= Header::OVERFLOW_SLOTS) as usize)
}

/// Where slot `index` lies, in bytes from the header.
#[inline]
pub const fn slot_offset(index: usize) -> i32 {
    8 + 8 * index as i32
}
