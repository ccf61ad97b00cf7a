//! What generated code and the VM's stubs agree on.
//!
//! | Register | Holds |
//! |---|---|
//! | `r15` | `nil`, from which the shared state and the record area are addressed |
//! | `rbp`, `rsp` | The Smalltalk frame and stack |
//! | `rcx` | On a call, the site or the link |
//! | `rdx` | On a call through a site, the receiver, which is on the stack too |
//! | `rax` | The answer |
//!
//! A send preserves nothing else. A poll preserves everything.

use dynasmrt::x64::X64Relocation;
use dynasmrt::{DynasmApi, DynasmLabelApi, VecAssembler, dynasm};
use simoun_image::Header;
use simoun_image::shared::Stub;

pub type Assembler = VecAssembler<X64Relocation>;

/// Every target of a link has a class check this many bytes in front of it, where a monomorphic
/// site enters.
pub const CLASS_CHECK_BYTES: usize = 18;
/// The instruction after a send is this long, which is room for the call that `invalidated` makes.
pub const PATCH_BYTES: usize = 7;

/// Leaves the class index of the receiver in `eax`.
pub fn load_receiver_class(asm: &mut Assembler) {
    dynasm!(asm; .arch x64
        ; mov eax, edx
        ; and eax, BYTE 7
        ; jnz BYTE >done
        ; mov eax, [rdx]
        ; and eax, Header::CLASS_MASK as i32
        ; done:
    );
}

/// Emits the class check so that what follows it is aligned, and answers that offset.
pub fn checked_entry(asm: &mut Assembler) -> usize {
    const MISS_BYTES: usize = 7;
    while !(asm.offset().0 + MISS_BYTES + CLASS_CHECK_BYTES).is_multiple_of(32) {
        dynasm!(asm; .arch x64; int3);
    }
    dynasm!(asm; .arch x64
        ; miss:
        ; jmp QWORD [DWORD r15 + Stub::SendMiss.offset()]
    );
    let check = asm.offset().0;
    load_receiver_class(asm);
    dynasm!(asm; .arch x64
        ; cmp eax, [rcx]
        ; jne BYTE <miss
    );
    debug_assert_eq!(asm.offset().0 - check, CLASS_CHECK_BYTES);
    asm.offset().0
}

/// What replaces the instruction after each send of invalidated code.
pub fn invalidated() -> [u8; PATCH_BYTES] {
    let mut asm = Assembler::new(0);
    dynasm!(asm; .arch x64; call QWORD [DWORD r15 + Stub::Invalidated.offset()]);
    asm.finalize()
        .ok()
        .and_then(|bytes| bytes.try_into().ok())
        .expect("the call is one instruction of this length")
}
