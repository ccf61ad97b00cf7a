//! The VM's own machine code: entering and leaving generated code, and the parts of a send that
//! every site shares. `simoun_compiler::x64::convention` says what the registers hold.

use std::mem::offset_of;

use dynasmrt::{DynasmApi, DynasmLabelApi, dynasm};
use simoun_compiler::x64::convention::{self, Assembler, PATCH_BYTES};
use simoun_image::header::slot_offset;
use simoun_image::layout::{block_context, closure, context};
use simoun_image::shared::{BlockChange, Entry, Link, Shared, Site, Stub};
use simoun_image::{ClassIndex, Header, Oop, shared_offset};

use crate::code::stubs::{BlockStubs, CacheOffsets, RuntimeCalls, Stubs};
use crate::code::{
    BLOCK_CACHE_LINKS, BLOCK_HISTORY_BYTES, BlockHistoryRow, CLASS_SCATTER, SCATTER, SELECTOR_SCATTER,
};
use crate::common::Transfer;

macro_rules! x64 {
    ($asm:expr; $($code:tt)*) => { dynasm!($asm; .arch x64; $($code)*) };
}

const TARGET: i32 = offset_of!(Link, target) as i32;
const SELECTOR: i32 = offset_of!(Link, selector) as i32;
const OPERAND: i32 = offset_of!(Link, operand) as i32;
const ARGUMENT_COUNT: i32 = offset_of!(Link, argument_count) as i32;
const SLOT_COUNT: i32 = Header::SLOTS_SHIFT as i32 / 8;
const LINK_SHIFT: i8 = size_of::<Link>().trailing_zeros() as i8;

/// The stubs' addresses and their instructions, which are to run at `base`.
pub fn generate(
    base: usize,
    shared: &Shared,
    caches: CacheOffsets,
    runtime: &RuntimeCalls,
) -> (Stubs, Vec<u8>) {
    let mut asm = Assembler::new(base);
    let (enter, interpreter) = (base + asm.offset().0, base + enter(&mut asm));
    return_to_host(&mut asm);
    let mut stub = |is_target: bool, emit: &dyn Fn(&mut Assembler)| {
        asm.align(16, 0xCC);
        let offset = if is_target { convention::checked_entry(&mut asm) } else { asm.offset().0 };
        emit(&mut asm);
        base + offset
    };
    let stubs = Stubs {
        enter,
        interpreter,
        base: stub(false, &|asm| {
            x64!(asm; sub rsp, 8; mov rcx, rax);
            call_on_host_stack(asm, runtime.return_from_base);
            // A `ret` has led here already. A second would spoil the prediction of all that follow.
            follow_transfer_by(asm, &|asm| x64!(asm; pop rcx; jmp rcx), &|asm| x64!(asm; jmp rax));
        }),
        restore_registers: stub(false, &|asm| {
            move_registers(asm, false);
            x64!(asm; ret);
        }),
        global_miss: stub(false, &|asm| x64!(asm; ->global_miss: ; mov rcx, rsi; jmp ->miss)),
        miss: stub(false, &|asm| {
            x64!(asm; ->miss:);
            call_runtime(asm, runtime.send_miss);
        }),
        polymorphic: stub(false, &search_pic),
        megamorphic: stub(false, &|asm| megamorphic(asm, caches)),
        perform: stub(true, &|asm| perform(asm, caches)),
        perform_with_arguments: stub(true, &|asm| perform_with_arguments(asm, caches)),
        interpret: stub(true, &|asm| call_runtime(asm, runtime.interpret)),
        primitive: stub(true, &|asm| {
            x64!(asm; ->primitive:);
            call_primitive(asm, runtime.after_primitive);
        }),
        block_values: [true, false].map(|may_switch| {
            let mut value = |embedded| stub(true, &|asm| block_value(asm, caches, embedded, may_switch));
            BlockStubs {
                closure: value(Some([closure::OUTER_CONTEXT, closure::START])),
                full_closure: value(None),
                block_context: value(Some([block_context::HOME, block_context::START])),
            }
        }),
        answer_self: stub(true, &|asm| x64!(asm; mov rax, rdx; ret)),
        answer_special: stub(true, &|asm| x64!(asm; mov eax, [rcx + OPERAND]; add rax, r15; ret)),
        answer_class: stub(true, &|asm| {
            convention::load_receiver_class(asm);
            x64!(asm; mov rcx, [r15 + shared_offset!(class_table)]; mov rax, [rcx + rax * 8]; ret);
        }),
        answer_immediate: stub(true, &|asm| x64!(asm; movsxd rax, DWORD [rcx + OPERAND]; ret)),
        answer_field: stub(true, &|asm| x64!(asm; mov eax, [rcx + OPERAND]; mov rax, [rdx + rax]; ret)),
    };
    let stop = stub(false, &|asm| {
        move_registers(asm, true);
        call_runtime(asm, runtime.stop_at_safepoint);
    });
    let invalidated = stub(false, &|asm| {
        x64!(asm; sub QWORD [rsp], PATCH_BYTES as i32; mov rcx, rax);
        call_runtime(asm, runtime.return_to_invalid_code);
    });
    let collect_and_return = stub(false, &|asm| {
        x64!(asm; mov rcx, rax);
        call_runtime(asm, runtime.collect_and_return);
    });
    let service = stub(false, &|asm| call_runtime(asm, runtime.service));
    for (which, address) in [
        (Stub::SendMiss, stubs.miss),
        (Stub::Interpret, stubs.interpret),
        (Stub::Primitive, stubs.primitive),
        (Stub::Stop, stop),
        (Stub::Invalidated, invalidated),
        (Stub::CollectAndReturn, collect_and_return),
        (Stub::Service, service),
    ] {
        shared.stubs[which as usize].set(address);
    }
    (stubs, asm.finalize().expect("the stubs define every label that they use"))
}

/// Takes the transfer in `rdi` and `rsi`, nil in `rdx` and the VM in `rcx`. It keeps the host's stack
/// pointer of the entry that it is nested in, if there is one. It ends with the call by which an
/// interpreted frame sends to compiled code, and answers the offset that this returns to.
fn enter(asm: &mut Assembler) -> usize {
    x64!(asm; push rbx; push rbp; push r12; push r13; push r14; push r15
        ; mov r15, rdx
        ; push QWORD [r15 + shared_offset!(host_sp)]
        ; mov [r15 + shared_offset!(vm)], rcx
        ; mov [r15 + shared_offset!(host_sp)], rsp
        ; mov rax, rdi
        ; mov rdx, rsi
    );
    follow_transfer_by(asm, &|asm| x64!(asm; ret), &|asm| {
        x64!(asm; lea rdi, [->interpreter]; cmp rdi, [rsp]; je ->call_from_interpreter; jmp rax);
    });
    x64!(asm; ->leave:
        ; mov rsp, [r15 + shared_offset!(host_sp)]
        ; pop QWORD [r15 + shared_offset!(host_sp)]
        ; pop r15; pop r14; pop r13; pop r12; pop rbp; pop rbx
        ; pop rcx
        ; jmp rcx
        ; ->call_from_interpreter:
        ; pop rdi
        ; call rax
        ; ->interpreter:
    );
    asm.offset().0
}

/// The transfer is in `rax` and `rdx`.
fn follow_transfer(asm: &mut Assembler) {
    follow_transfer_by(asm, &|asm| x64!(asm; ret), &|asm| x64!(asm; jmp rax));
}

fn follow_transfer_by(
    asm: &mut Assembler,
    emit_return: &dyn Fn(&mut Assembler),
    emit_jump: &dyn Fn(&mut Assembler),
) {
    x64!(asm; mov rsp, [r15 + shared_offset!(sp)]
        ; mov rbp, [r15 + shared_offset!(fp)]
        ; test rdx, rdx
        ; jnz >other
    );
    emit_return(asm);
    x64!(asm; other:
        ; cmp rdx, Transfer::STOP as i32
        ; jbe ->leave
        ; mov rcx, rax
        ; mov rax, rdx
        ; movzx edx, WORD [rcx + ARGUMENT_COUNT]
        ; mov rdx, [rsp + rdx * 8 + 8]
    );
    emit_jump(asm);
}

fn park_frame(asm: &mut Assembler) {
    x64!(asm; mov [r15 + shared_offset!(sp)], rsp; mov [r15 + shared_offset!(fp)], rbp);
}

fn call_runtime(asm: &mut Assembler, function: usize) {
    call_on_host_stack(asm, function);
    follow_transfer(asm);
}

fn call_on_host_stack(asm: &mut Assembler, function: usize) {
    park_frame(asm);
    x64!(asm; mov rsp, [r15 + shared_offset!(host_sp)]
        ; mov rdi, [r15 + shared_offset!(vm)]
        ; mov rsi, rcx
        ; mov rax, QWORD function as i64
        ; call rax
    );
}

/// Calls the definition of the linked routine's primitive, and the runtime only if that does not
/// simply answer. `Arguments` goes in `rsi` and `rdx`.
fn call_primitive(asm: &mut Assembler, after_primitive: usize) {
    park_frame(asm);
    x64!(asm; movsxd rbx, DWORD [rcx + offset_of!(Link, routine) as i32]
        ; lea rsi, [rsp + 8]
        ; movzx edx, WORD [rcx + ARGUMENT_COUNT]
        ; mov rax, rbx
        ; shl rax, 32
        ; or rdx, rax
        ; mov [r15 + shared_offset!(activity)], ebx
        ; mov rsp, [r15 + shared_offset!(host_sp)]
        ; mov rdi, [r15 + shared_offset!(vm)]
        ; call QWORD [r15 + rbx + offset_of!(Entry, definition) as i32]
        ; mov DWORD [r15 + shared_offset!(activity)], 0
        ; test rdx, rdx
        ; jnz BYTE >unusual
        ; mov rsp, [r15 + shared_offset!(sp)]
        ; mov rbp, [r15 + shared_offset!(fp)]
        ; ret
        ; unusual:
        ; mov rdi, [r15 + shared_offset!(vm)]
        ; mov esi, ebx
        ; mov rcx, rdx
        ; mov rdx, rax
        ; mov rax, QWORD after_primitive as i64
        ; call rax
    );
    follow_transfer(asm);
}

/// Leaves the return address on the stack, for the host to see who is being returned to.
fn return_to_host(asm: &mut Assembler) {
    x64!(asm; sub rsp, 8);
    park_frame(asm);
    x64!(asm; xor edx, edx; jmp ->leave);
}

/// Moves each register that code may keep a value in to its place in `Shared::registers`, or back.
#[allow(clippy::useless_conversion, reason = "`dynasm!` converts every register number")]
fn move_registers(asm: &mut Assembler, saves: bool) {
    const RESERVED: [u8; 3] = [4, 5, 15];
    for number in 0..16 {
        let [general, float] =
            [0, 16].map(|first| shared_offset!(registers) + 8 * (first + i32::from(number)));
        match (saves, RESERVED.contains(&number)) {
            (_, true) => {}
            (true, _) => x64!(asm; mov [r15 + general], Rq(number)),
            (false, _) => x64!(asm; mov Rq(number), [r15 + general]),
        }
        match saves {
            true => x64!(asm; movsd [r15 + float], Rx(number)),
            false => x64!(asm; movsd Rx(number), [r15 + float]),
        }
    }
}

fn search_pic(asm: &mut Assembler) {
    convention::load_receiver_class(asm);
    x64!(asm; mov rsi, rcx; movsxd rcx, DWORD [rcx + offset_of!(Site, pic) as i32]; add rcx, r15);
    for _ in 0..Site::PIC_LINKS {
        x64!(asm; cmp eax, [rcx]
            ; jne BYTE >next
            ; jmp QWORD [rcx + TARGET]
            ; next:
            ; add rcx, size_of::<Link>() as i32
        );
    }
    x64!(asm; jmp ->global_miss);
}

/// With a selector in `rdi`, finds the receiver's link of the global cache as `GlobalCache::probe` does.
/// It leaves that in `rcx`, and what `rcx` held in `rsi`. The code of `found` must end with a jump, and
/// what follows is for a lookup that is not cached.
fn probe_global_cache(asm: &mut Assembler, caches: CacheOffsets, found: impl Fn(&mut Assembler)) {
    convention::load_receiver_class(asm);
    x64!(asm; mov rsi, rcx
        ; mov ecx, [r15 + shared_offset!(global_cache_shift)]
        ; imul r8d, edi, SELECTOR_SCATTER as i32
        ; imul r10d, eax, CLASS_SCATTER as i32
        ; add r8d, r10d
        ; shr r8d, cl
        ; shl r8d, LINK_SHIFT
        ; lea rcx, [r15 + r8 + caches.global]
        ; probe:
        ; cmp rdi, [rcx + SELECTOR]
        ; jne BYTE >another
        ; cmp eax, [rcx]
        ; jne BYTE >another
    );
    found(asm);
    x64!(asm; another:
        ; cmp QWORD [rcx + SELECTOR], 0
        ; lea rcx, [rcx + size_of::<Link>() as i32]
        ; jne BYTE <probe
    );
}

/// The site notes the class, for the optimiser.
fn megamorphic(asm: &mut Assembler, caches: CacheOffsets) {
    x64!(asm; mov rdi, [rcx + SELECTOR]);
    probe_global_cache(asm, caches, |asm| x64!(asm; mov [rsi + OPERAND], eax; jmp QWORD [rcx + TARGET]));
    x64!(asm; jmp ->global_miss);
}

/// As `probe_global_cache`, for a send of `r9` arguments that a primitive would make. Leaves to
/// that primitive unless the link is ready for it.
fn probe_for_perform(asm: &mut Assembler, caches: CacheOffsets) {
    probe_global_cache(asm, caches, |asm| {
        x64!(asm; cmp r9w, [rcx + ARGUMENT_COUNT]
            ; jne BYTE >in_full
            ; lea rax, [->global_miss]
            ; cmp rax, [rcx + TARGET]
            ; jne BYTE >ready
            ; jmp BYTE >in_full
        );
    });
    x64!(asm; in_full:
        ; mov rcx, rsi
        ; jmp ->primitive
        ; ready:
    );
}

/// `perform:with:` and its kin. Putting the receiver in the selector's place makes it a plain send.
fn perform(asm: &mut Assembler, caches: CacheOffsets) {
    x64!(asm; movzx r9d, WORD [rcx + ARGUMENT_COUNT]; mov rdi, [rsp + r9 * 8]; dec r9d);
    probe_for_perform(asm, caches);
    x64!(asm; mov [rsp + r9 * 8 + 8], rdx; jmp QWORD [rcx + TARGET]);
}

/// The Array's elements take the place of the selector and itself.
fn perform_with_arguments(asm: &mut Assembler, caches: CacheOffsets) {
    x64!(asm; mov rbx, [rsp + 8]
        ; test bl, Oop::TAG_MASK as i8
        ; jnz ->primitive
        ; mov eax, [rbx]
        ; and eax, Header::CLASS_MASK as i32
        ; cmp eax, ClassIndex::ARRAY.0 as i32
        ; jne ->primitive
        ; movzx r9d, BYTE [rbx + SLOT_COUNT]
        ; mov rdi, [rsp + 16]
    );
    probe_for_perform(asm, caches);
    x64!(asm; pop rax
        ; add rsp, 16
        ; jmp BYTE >more
        ; element:
        ; add rbx, 8
        ; push QWORD [rbx]
        ; more:
        ; dec r9d
        ; jns BYTE <element
        ; push rax
        ; jmp QWORD [rcx + TARGET]
    );
}

/// Probes the block cache as `BlockCache::routine_for` does, and notes in the link and in its history
/// which block ran.
/// `embedded` has the slots of its outer context and its start, unless it is a full closure.
fn block_value(asm: &mut Assembler, caches: CacheOffsets, embedded: Option<[usize; 2]>, may_switch: bool) {
    const CHANGES: i32 = offset_of!(Link, block_changes) as i32;
    if !may_switch {
        x64!(asm; mov [r15 + shared_offset!(unswitchable)], rsp);
    }
    x64!(asm; movzx esi, WORD [rcx + ARGUMENT_COUNT]);
    if let Some([outer, start]) = embedded {
        x64!(asm; mov rax, [rdx + slot_offset(outer)]
            ; test al, 7
            ; jnz ->primitive
            ; mov rax, [rax + slot_offset(context::METHOD)]
            ; mov edi, [rdx + slot_offset(start)]
            ; shl edi, 4
            ; xor esi, edi
        );
    } else {
        x64!(asm; mov rax, [rdx + slot_offset(closure::START)]);
    }
    x64!(asm; imul edi, esi, SCATTER as i32
        ; shr edi, 16
        ; xor edi, eax
        ; and edi, (BLOCK_CACHE_LINKS as i32 - 1) << 3
        ; lea rdi, [r15 + rdi * 4 + caches.blocks]
        ; cmp rax, [rdi + SELECTOR]
        ; jne ->primitive
        ; cmp esi, [rdi]
        ; jne ->primitive
        ; movzx eax, BYTE [rdx + SLOT_COUNT]
        ; cmp eax, [rdi + OPERAND]
        ; jne ->primitive
        ; mov eax, [rdi + offset_of!(Link, routine) as i32]
        ; cmp eax, [rcx + OPERAND]
        ; je BYTE >same
        ; mov [rcx + OPERAND], eax
        ; movzx r8d, WORD [rcx + CHANGES]
        ; and r8d, (size_of::<BlockHistoryRow>() / size_of::<BlockChange>()) as i32 - 1
        ; mov esi, ecx
        ; sub esi, r15d
        ; mov r9d, esi
        ; and r9d, (BLOCK_HISTORY_BYTES - size_of::<BlockHistoryRow>()) as i32
        ; lea r9d, [r9 + r8 * 8]
        ; mov [r15 + r9 + caches.block_history + offset_of!(BlockChange, link) as i32], esi
        ; mov [r15 + r9 + caches.block_history + offset_of!(BlockChange, routine) as i32], eax
        ; cmp WORD [rcx + CHANGES], i16::MAX
        ; adc WORD [rcx + CHANGES], 0
        ; same:
        ; mov rcx, rdi
        ; jmp QWORD [rdi + TARGET]
    );
}
