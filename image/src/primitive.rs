//! The catalogue of primitive numbers, as Spur has them. `classic` translates older images' to these.

use std::ops::RangeInclusive;

// SmallIntegers.
pub const ADD: u16 = 1;
pub const SUBTRACT: u16 = 2;
pub const LESS: u16 = 3;
pub const GREATER: u16 = 4;
pub const LESS_OR_EQUAL: u16 = 5;
pub const GREATER_OR_EQUAL: u16 = 6;
pub const EQUAL: u16 = 7;
pub const NOT_EQUAL: u16 = 8;
pub const MULTIPLY: u16 = 9;
pub const DIVIDE: u16 = 10;
pub const MODULO: u16 = 11;
pub const FLOOR_DIVIDE: u16 = 12;
pub const QUOTIENT: u16 = 13;
pub const BIT_AND: u16 = 14;
pub const BIT_OR: u16 = 15;
pub const BIT_XOR: u16 = 16;
pub const BIT_SHIFT: u16 = 17;
pub const MAKE_POINT: u16 = 18;
pub const HASH_MULTIPLY: u16 = 159;
pub const AS_CHARACTER: u16 = 170;
pub const IMMEDIATE_AS_INTEGER: u16 = 171;
pub const HIGH_BIT: u16 = 575;

// LargeIntegers.
pub const LARGE_REMAINDER: u16 = 20;
pub const LARGE_ADD: u16 = 21;
pub const LARGE_SUBTRACT: u16 = 22;
pub const LARGE_LESS: u16 = 23;
pub const LARGE_GREATER: u16 = 24;
pub const LARGE_LESS_OR_EQUAL: u16 = 25;
pub const LARGE_GREATER_OR_EQUAL: u16 = 26;
pub const LARGE_EQUAL: u16 = 27;
pub const LARGE_NOT_EQUAL: u16 = 28;
pub const LARGE_MULTIPLY: u16 = 29;
pub const LARGE_DIVIDE: u16 = 30;
pub const LARGE_MODULO: u16 = 31;
pub const LARGE_FLOOR_DIVIDE: u16 = 32;
pub const LARGE_QUOTIENT: u16 = 33;
pub const LARGE_BIT_AND: u16 = 34;
pub const LARGE_BIT_OR: u16 = 35;
pub const LARGE_BIT_XOR: u16 = 36;
pub const LARGE_BIT_SHIFT: u16 = 37;

// Floats. From `FLOAT_ADD` to `FLOAT_EXP`, `SMALL_FLOAT_OFFSET` gives those of immediate ones.
pub const FLOAT_WORD_AT: u16 = 38;
pub const FLOAT_WORD_AT_PUT: u16 = 39;
pub const AS_FLOAT: u16 = 40;
pub const FLOAT_ADD: u16 = 41;
pub const FLOAT_SUBTRACT: u16 = 42;
pub const FLOAT_LESS: u16 = 43;
pub const FLOAT_GREATER: u16 = 44;
pub const FLOAT_LESS_OR_EQUAL: u16 = 45;
pub const FLOAT_GREATER_OR_EQUAL: u16 = 46;
pub const FLOAT_EQUAL: u16 = 47;
pub const FLOAT_NOT_EQUAL: u16 = 48;
pub const FLOAT_MULTIPLY: u16 = 49;
pub const FLOAT_DIVIDE: u16 = 50;
pub const FLOAT_TRUNCATED: u16 = 51;
pub const FLOAT_FRACTION: u16 = 52;
pub const FLOAT_EXPONENT: u16 = 53;
pub const FLOAT_TIMES_TWO_POWER: u16 = 54;
pub const FLOAT_SQUARE_ROOT: u16 = 55;
pub const FLOAT_SINE: u16 = 56;
pub const FLOAT_ARC_TAN: u16 = 57;
pub const FLOAT_LN: u16 = 58;
pub const FLOAT_EXP: u16 = 59;
pub const FLOAT_COSINE: u16 = 150;
pub const SMALL_FLOAT_COSINE: u16 = 560;

// Elements and slots.
pub const AT: u16 = 60;
pub const AT_PUT: u16 = 61;
pub const SIZE: u16 = 62;
pub const CHARACTER_AT: u16 = 63;
pub const CHARACTER_AT_PUT: u16 = 64;
pub const INST_VAR_AT: u16 = 73;
pub const INST_VAR_AT_PUT: u16 = 74;
pub const REPLACE: u16 = 105;
pub const SHORT_AT: u16 = 143;
pub const SHORT_AT_PUT: u16 = 144;
pub const FILL: u16 = 145;
pub const HAS_SAME_BITS: u16 = 156;
pub const COMPARE_BYTES: u16 = 158;
pub const SIGNED_AT: u16 = 165;
pub const SIGNED_AT_PUT: u16 = 166;
pub const SLOT_AT: u16 = 173;
pub const SLOT_AT_PUT: u16 = 174;
pub const FLOAT_AT: u16 = 238;
pub const FLOAT_AT_PUT: u16 = 239;

// Making objects, and their class, identity and flags.
pub const NEW: u16 = 70;
pub const NEW_WITH_SIZE: u16 = 71;
pub const BECOME_FORWARD: u16 = 72;
pub const IDENTITY_HASH: u16 = 75;
pub const IDENTICAL: u16 = 110;
pub const CLASS: u16 = 111;
pub const CHANGE_CLASS: u16 = 115;
pub const BECOME: u16 = 128;
pub const POINTS_TO: u16 = 132;
pub const SHALLOW_COPY: u16 = 148;
pub const ADOPT_INSTANCE: u16 = 160;
pub const SET_IDENTITY_HASH: u16 = 161;
pub const IS_READ_ONLY: u16 = 163;
pub const SET_READ_ONLY: u16 = 164;
pub const COPY_FROM: u16 = 168;
pub const NOT_IDENTICAL: u16 = 169;
pub const CLASS_HASH: u16 = 175;
pub const MAX_IDENTITY_HASH: u16 = 176;
pub const BYTES_OF_INSTANCE: u16 = 181;
pub const BYTES_OF_OBJECT: u16 = 182;
pub const IS_PINNED: u16 = 183;
pub const SET_PINNED: u16 = 184;
pub const BECOME_FORWARD_KEEPING_HASH: u16 = 248;
pub const BECOME_FORWARD_CHOOSING_HASH: u16 = 249;
pub const NEW_PINNED: u16 = 580;
pub const NEW_PINNED_WITH_SIZE: u16 = 581;
pub const NEW_UNCLEARED: u16 = 582;
pub const NEW_PINNED_UNCLEARED: u16 = 583;
pub const PHARO_NEW_OLD: u16 = 596;
pub const PHARO_NEW_OLD_WITH_SIZE: u16 = 597;
pub const PHARO_NEW_PINNED: u16 = 598;
pub const PHARO_NEW_PINNED_WITH_SIZE: u16 = 599;

// Methods, and what is cached about them.
pub const OBJECT_AT: u16 = 68;
pub const OBJECT_AT_PUT: u16 = 69;
pub const NEW_METHOD: u16 = 79;
pub const FLUSH_CACHE: u16 = 89;
pub const FLUSH_METHOD: u16 = 116;
pub const FLUSH_SELECTOR: u16 = 119;
pub const VOID_VM_STATE: u16 = 214;
pub const VOID_METHOD: u16 = 215;

// Activating methods and blocks.
pub const PERFORM: u16 = 83;
pub const PERFORM_WITH_ARGUMENTS: u16 = 84;
pub const PERFORM_IN_CLASS: u16 = 100;
pub const NAMED: u16 = 117;
pub const TRY_PRIMITIVE: u16 = 118;
pub const CALL_OUT: u16 = 120;
pub const EXECUTE_WITH_ARGUMENTS: u16 = 188;
pub const EXECUTE: u16 = 189;
pub const CLOSURE_COPY: u16 = 200;
pub const BLOCK_VALUE: u16 = 201;
pub const BLOCK_VALUE_1: u16 = 202;
pub const BLOCK_VALUE_2: u16 = 203;
pub const BLOCK_VALUE_3: u16 = 204;
pub const BLOCK_VALUE_4: u16 = 205;
pub const BLOCK_VALUE_WITH_ARGUMENTS: u16 = 206;
pub const FULL_BLOCK_VALUE: u16 = 207;
pub const FULL_BLOCK_VALUE_WITH_ARGUMENTS: u16 = 208;
pub const FULL_BLOCK_VALUE_NO_SWITCH: u16 = 209;
pub const TRY_NAMED_PRIMITIVE: u16 = 218;
pub const BLOCK_VALUE_NO_SWITCH: u16 = 221;
pub const BLOCK_VALUE_1_NO_SWITCH: u16 = 222;

// These four always fail. They only mark their method.
pub const SIMULATION_GUARD: u16 = 19;
pub const ATOMIC_MARKER: u16 = 123;
pub const UNWIND_MARKER: u16 = 198;
pub const HANDLER_MARKER: u16 = 199;

// Contexts.
pub const SET_STACK_POINTER: u16 = 76;
pub const FIND_UNWIND: u16 = 195;
pub const TERMINATE_TO: u16 = 196;
pub const FIND_HANDLER: u16 = 197;
pub const CONTEXT_AT: u16 = 210;
pub const CONTEXT_AT_PUT: u16 = 211;
pub const CONTEXT_SIZE: u16 = 212;

// Processes.
pub const SIGNAL: u16 = 85;
pub const WAIT: u16 = 86;
pub const RESUME: u16 = 87;
pub const SUSPEND: u16 = 88;
pub const INTERRUPT_SEMAPHORE: u16 = 134;
pub const YIELD: u16 = 167;
pub const EXIT_MUTEX: u16 = 185;
pub const ENTER_MUTEX: u16 = 186;
pub const TRY_MUTEX: u16 = 187;
pub const RELINQUISH: u16 = 230;
pub const SUSPEND_BACKING_UP: u16 = 568;
pub const SUSPEND_BACKING_UP_UNTOLD: u16 = 578;

// Memory and image files.
pub const SOME_INSTANCE: u16 = 77;
pub const NEXT_INSTANCE: u16 = 78;
pub const SNAPSHOT: u16 = 97;
/// On Unix it does the same.
pub const SNAPSHOT_EMBEDDED: u16 = 247;
pub const STORE_SEGMENT: u16 = 98;
pub const LOAD_SEGMENT: u16 = 99;
pub const BYTES_LEFT: u16 = 112;
pub const IMAGE_NAME: u16 = 121;
pub const LOW_SPACE_SEMAPHORE: u16 = 124;
pub const SIGNAL_AT_BYTES_LEFT: u16 = 125;
pub const SPECIAL_OBJECTS: u16 = 129;
pub const FULL_COLLECTION: u16 = 130;
pub const SCAVENGE: u16 = 131;
pub const SOME_OBJECT: u16 = 138;
pub const NEXT_OBJECT: u16 = 139;
pub const FETCH_MOURNER: u16 = 172;
pub const ALL_INSTANCES: u16 = 177;
pub const ALL_OBJECTS: u16 = 178;
pub const GROW: u16 = 180;

// Clocks and the timer.
pub const MILLISECOND_CLOCK: u16 = 135;
pub const SIGNAL_AT_MILLISECONDS: u16 = 136;
pub const SECONDS_CLOCK: u16 = 137;
pub const UTC_MICROSECONDS: u16 = 240;
pub const LOCAL_MICROSECONDS: u16 = 241;
pub const SIGNAL_AT_MICROSECONDS: u16 = 242;
pub const UPDATE_TIME_ZONE: u16 = 243;
pub const UTC_WITH_OFFSET: u16 = 244;
pub const COARSE_UTC_MICROSECONDS: u16 = 245;
pub const COARSE_LOCAL_MICROSECONDS: u16 = 246;

// The VM and its host.
pub const QUIT: u16 = 113;
pub const EXIT_TO_DEBUGGER: u16 = 114;
pub const NOTHING: u16 = 122;
pub const VM_PATH: u16 = 142;
pub const ATTRIBUTE: u16 = 149;
pub const CLEAR_VM_PROFILE: u16 = 250;
pub const CONTROL_VM_PROFILE: u16 = 251;
pub const VM_PROFILE_SAMPLES: u16 = 252;
pub const CODE_CONSTITUENTS: u16 = 253;
pub const VM_PARAMETER: u16 = 254;
pub const FLUSH_MODULES: u16 = 570;
pub const UNLOAD_MODULE: u16 = 571;
pub const BUILT_IN_MODULE: u16 = 572;
pub const EXTERNAL_MODULE: u16 = 573;

// The display and input.
pub const MOUSE_POINT: u16 = 90;
pub const SUPPORTS_DEPTH: u16 = 91;
pub const SET_DISPLAY_MODE: u16 = 92;
pub const INPUT_SEMAPHORE: u16 = 93;
pub const NEXT_EVENT: u16 = 94;
pub const COPY_BITS: u16 = 96;
pub const BE_CURSOR: u16 = 101;
pub const BE_DISPLAY: u16 = 102;
pub const SCAN_CHARACTERS: u16 = 103;
pub const DRAW_LOOP: u16 = 104;
pub const SCREEN_SIZE: u16 = 106;
pub const MOUSE_BUTTONS: u16 = 107;
pub const KEYBOARD_NEXT: u16 = 108;
pub const KEYBOARD_PEEK: u16 = 109;
pub const DEFER_UPDATES: u16 = 126;
pub const SHOW_RECTANGLE: u16 = 127;
pub const INTERRUPT_KEY: u16 = 133;
pub const BEEP: u16 = 140;
pub const CLIPBOARD: u16 = 141;
pub const WARP_BITS: u16 = 147;
pub const FORCE_DISPLAY_UPDATE: u16 = 231;
pub const SET_FULL_SCREEN: u16 = 233;

// Pharo's loads of C values from bits objects. `STORE_OFFSET` gives the store of each.
pub const LOAD_BOOLEAN: u16 = 600;
pub const LOAD_UINT8: u16 = 601;
pub const LOAD_INT8: u16 = 602;
pub const LOAD_UINT16: u16 = 603;
pub const LOAD_INT16: u16 = 604;
pub const LOAD_UINT32: u16 = 605;
pub const LOAD_INT32: u16 = 606;
pub const LOAD_UINT64: u16 = 607;
pub const LOAD_INT64: u16 = 608;
pub const LOAD_POINTER: u16 = 609;
pub const LOAD_CHAR8: u16 = 610;
pub const LOAD_CHAR16: u16 = 611;
pub const LOAD_CHAR32: u16 = 612;
pub const LOAD_FLOAT32: u16 = 613;
pub const LOAD_FLOAT64: u16 = 614;
/// Those for the memory at an ExternalAddress are this far above the ones for bits objects.
pub const EXTERNAL_OFFSET: u16 = 30;

/// An immediate float's primitives are this far above a boxed one's.
pub const SMALL_FLOAT_OFFSET: u16 = 500;
/// Each of Pharo's stores of a C value is this far above its load.
pub const STORE_OFFSET: u16 = 15;

/// Methods that only answer the receiver, a constant or an instance variable.
pub const QUICK: RangeInclusive<u16> = 256..=519;
pub const QUICK_FIELDS: RangeInclusive<u16> = 264..=519;
/// Stands in for one of those in an old image, if the variable may be a context's.
pub const CONTEXT_GETTER: u16 = crate::classic::RETIRED + *QUICK_FIELDS.start();

/// `value`, `value:` and so on, for either kind of closure.
pub fn is_block_value(number: u16) -> bool {
    matches!(number, BLOCK_VALUE..=BLOCK_VALUE_4 | FULL_BLOCK_VALUE)
}

/// `valueNoContextSwitch` and its kin.
pub fn is_unswitchable_block_value(number: u16) -> bool {
    matches!(number, FULL_BLOCK_VALUE_NO_SWITCH | BLOCK_VALUE_NO_SWITCH | BLOCK_VALUE_1_NO_SWITCH)
}

/// What a quick method answers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quick {
    Operand(crate::bytecode::Operand),
    Field(usize),
}

impl Quick {
    #[inline]
    pub fn of(primitive: u16) -> Option<Quick> {
        use crate::bytecode::Operand;
        Some(match primitive {
            256 => Quick::Operand(Operand::Receiver),
            257 | 258 => Quick::Operand(Operand::Boolean(primitive == 257)),
            259 => Quick::Operand(Operand::Nil),
            260..=263 => Quick::Operand(Operand::Integer(i64::from(primitive) - 261)),
            264..=519 => Quick::Field(usize::from(primitive - QUICK_FIELDS.start())),
            _ => return None,
        })
    }
}

/// `hashMultiply` answers the low bits of a product with this.
pub const HASH_MULTIPLIER: i64 = 1_664_525;
pub const HASH_MASK: i64 = (1 << 28) - 1;
