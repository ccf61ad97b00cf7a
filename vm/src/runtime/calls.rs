//! Entering generated code, and the functions by which it calls back.
#![allow(unsafe_code)]

use simoun_compiler::maps::SafepointKind;
use simoun_image::shared::{Link, RoutineId, Service};

use super::Vm;
use crate::code::{RuntimeCalls, backend};
use crate::common::{Activity, Transfer};
use crate::jit::Unlinked;

impl Vm {
    /// Runs generated code until it wants the interpreter.
    #[inline(always)]
    pub(crate) fn run_machine_code(&mut self, transfer: Transfer) -> Transfer {
        if transfer.target != Transfer::RETURN {
            self.jit().note_crossing_into_compiled_code();
        }
        let (nil, vm) = (self.heap.nil(), std::ptr::from_mut(self));
        // SAFETY: the stubs are this VM's, made with `runtime_calls`. While they run, the VM is
        // reached only through this pointer, by one runtime call at a time.
        unsafe { backend::enter(&raw const (*vm).code.stubs, transfer, nil, vm) }
    }
}

pub fn runtime_calls() -> RuntimeCalls {
    let address = |function: extern "C" fn(&mut Vm, usize) -> Transfer| function as usize;
    RuntimeCalls {
        send_miss: address(send_miss),
        interpret: address(interpret),
        after_primitive: after_primitive as *const () as usize,
        stop_at_safepoint: address(stop_at_safepoint),
        return_to_invalid_code: address(return_to_invalid_code),
        return_from_base: address(return_from_base),
        collect_and_return: address(collect_and_return),
        service: address(service),
    }
}

extern "C" fn send_miss(vm: &mut Vm, site: usize) -> Transfer {
    let offset = vm.code.records.offset_of(site);
    match vm.busy_with(Activity::LOOKING_UP, |vm| vm.jit().link(offset)) {
        Ok(transfer) => transfer,
        Err(Unlinked::Send { found, class, selector, arguments }) => {
            vm.run_found(found, class, selector, arguments)
        }
        Err(Unlinked::Evaluation(which)) => vm.evaluate_or_send(which),
    }
}

/// Compiled code has called a routine that has none, or one whose stack check has failed.
extern "C" fn interpret(vm: &mut Vm, link: usize) -> Transfer {
    let id = vm.code.records.get::<Link>(vm.code.records.offset_of(link)).routine.get();
    if vm.code.entry(id).code.get() == 0 {
        vm.jit().note_crossing(id, "compiled code keeps calling it");
    }
    vm.activate_interpreted(id)
}

extern "C" fn after_primitive(vm: &mut Vm, id: RoutineId, transfer: Transfer) -> Transfer {
    let transfer = vm.after_primitive(id, transfer);
    if transfer.target == Transfer::INTERPRET {
        vm.jit().note_crossing_into_interpreter();
    }
    transfer
}

/// The top frame has stopped at a poll or an exit, and its registers are saved.
extern "C" fn stop_at_safepoint(vm: &mut Vm, _: usize) -> Transfer {
    let (code, &safepoint) = vm.segments.top().safepoint(&vm.code).expect("only compiled frames poll");
    let code = code.clone();
    let innermost = *code.maps.activations(&safepoint).last().expect("a safepoint has an activation");
    let transfer = match safepoint.kind {
        SafepointKind::Exit(reason) => {
            // It makes the objects that the code had removed.
            let transfer = vm.busy_with(Activity::DEOPTIMISING, |vm| vm.jit().exit(&code, innermost, reason));
            return vm.keep_up(transfer);
        }
        SafepointKind::Hot => vm.jit().note_hot(code.routine, innermost.pc),
        _ => vm.check_interrupts(true),
    };
    let is_still_polling =
        || vm.segments.top().safepoint(&vm.code).is_some_and(|(_, now)| now.kind == safepoint.kind);
    if transfer.target == Transfer::RETURN && is_still_polling() {
        return Transfer::jumping(
            vm.code.stubs.restore_registers,
            vm.code.records.address_of(code.routine.0),
        );
    }
    transfer
}

extern "C" fn return_to_invalid_code(vm: &mut Vm, answer: usize) -> Transfer {
    vm.busy_with(Activity::DEOPTIMISING, |vm| vm.stack().convert_top());
    vm.keep_up(returning(answer))
}

extern "C" fn return_from_base(vm: &mut Vm, answer: usize) -> Transfer {
    vm.busy_with(Activity::CHANGING_SEGMENT, |vm| vm.return_from_base(returning(answer).value()))
}

extern "C" fn collect_and_return(vm: &mut Vm, answer: usize) -> Transfer {
    vm.catch_up(returning(answer))
}

extern "C" fn service(vm: &mut Vm, which: usize) -> Transfer {
    let service = Service::ALL[which];
    let activity =
        if matches!(service, Service::NonLocalReturn) { Activity::UNWINDING } else { Activity::REFLECTING };
    vm.busy_with(activity, |vm| {
        let pushed = vm.segments.sp();
        let value = |depth: isize| vm.heap.follow(pushed.at(1 + depth).oop());
        let index = |depth| value(depth).untagged() as usize;
        match service {
            Service::NonLocalReturn => vm.non_local_return(value(1), value(0)),
            Service::ReadField => vm.answer_field(value(1), index(0)),
            Service::WriteField => vm.write_field(value(2), index(1), value(0), None),
        }
    })
}

fn returning(answer: usize) -> Transfer {
    Transfer { value: answer as u64, target: Transfer::RETURN }
}
