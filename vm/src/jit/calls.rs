//! Entering generated code, and the functions by which it calls back.
#![allow(unsafe_code)]

use simoun_image::Oop;
use simoun_image::shared::{Link, RoutineId, Service};

use crate::Vm;
use crate::code::{RuntimeCalls, backend};
use crate::transfer::Transfer;

impl Vm {
    /// Runs generated code until it wants the interpreter.
    pub(crate) fn run_machine_code(&mut self, transfer: Transfer) -> Transfer {
        if transfer.target != Transfer::RETURN {
            self.note_crossing_into_compiled_code();
        }
        let (nil, vm) = (self.heap.nil(), std::ptr::from_mut(self));
        // SAFETY: the stubs are this VM's, made with `runtime_calls`. While they run, the VM is
        // reached only through this pointer, by one runtime call at a time.
        unsafe { backend::enter(&raw const (*vm).jit.stubs, transfer, nil, vm) }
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
    vm.send_miss(vm.side.offset_of(site))
}

extern "C" fn interpret(vm: &mut Vm, link: usize) -> Transfer {
    vm.activate_from_compiled_code(vm.side.at::<Link>(vm.side.offset_of(link)).routine.get())
}

extern "C" fn after_primitive(vm: &mut Vm, id: RoutineId, transfer: Transfer) -> Transfer {
    let transfer = vm.after_primitive(id, transfer);
    if transfer.target == Transfer::INTERPRET {
        vm.note_crossing_into_interpreter();
    }
    transfer
}

extern "C" fn stop_at_safepoint(vm: &mut Vm, _: usize) -> Transfer {
    let transfer = vm.stop_at_safepoint();
    // An exit has made the objects that the code had removed.
    if transfer.target == Transfer::INTERPRET { vm.keep_up(transfer) } else { transfer }
}

extern "C" fn return_to_invalid_code(vm: &mut Vm, answer: usize) -> Transfer {
    vm.convert(vm.top());
    vm.keep_up(returning(answer))
}

extern "C" fn return_from_base(vm: &mut Vm, answer: usize) -> Transfer {
    vm.return_from_base(returning(answer).value())
}

extern "C" fn collect_and_return(vm: &mut Vm, answer: usize) -> Transfer {
    vm.catch_up(returning(answer))
}

extern "C" fn service(vm: &mut Vm, which: usize) -> Transfer {
    let transfer = vm.serve(Service::ALL[which]);
    vm.keep_up(transfer)
}

fn returning(answer: usize) -> Transfer {
    Transfer::returning(Oop::from_bits(answer as u64))
}
