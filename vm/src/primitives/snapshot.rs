//! Saving the image.

use std::os::unix::ffi::{OsStrExt, OsStringExt};

use simoun_image::layout::process;
use simoun_image::{Oop, file};

use crate::plugin::{Answer, Arguments, Failure, Plugin, Transfer, Vm, primitive};
use crate::stack::{Position, Top};

pub const PLUGIN: Plugin =
    Plugin { name: "", named: &[], numbered: &[(97, primitive!(snapshot)), (121, primitive!(image_name))] };

impl Vm {
    /// Runs `work` while every activation is in its context, as if the current send had answered
    /// `answer`. Then the send is under way again, so the primitive may answer or fail. The error
    /// stops the VM, whose running context turned out to be malformed.
    pub(super) fn without_frames<R>(
        &mut self,
        arguments: Arguments,
        answer: Oop,
        work: impl FnOnce(&mut Vm) -> R,
    ) -> Result<R, Transfer> {
        let first_handle = self.handles.len();
        self.handles.extend(arguments.all());
        let running = self.spill_everything(Top::Holding(answer));
        self.heap.store(self.active_process(), process::SUSPENDED_CONTEXT, running);
        // No frame is left, so looking at a context that still names one widows it.
        for each in self.heap.objects().filter(|&object| self.is_context(object)).collect::<Vec<_>>() {
            self.locate(each);
        }
        let result = work(self);

        let send = self.handles.split_off(first_handle);
        let running = self.heap.fetch(self.active_process(), process::SUSPENDED_CONTEXT);
        self.heap.store(self.active_process(), process::SUSPENDED_CONTEXT, self.heap.nil());
        let transfer = self.resume(running, None);
        if transfer.target != Transfer::INTERPRET {
            return Err(transfer);
        }
        let position = Position::of(self.fp());
        self.set_top(self.park(self.fp(), Position { sp: position.sp.at(1), ..position }));
        self.push_send(0, send);
        Ok(result)
    }
}

/// Answers true in the saved image when that is resumed, and false here.
fn snapshot(vm: &mut Vm, arguments: Arguments) -> Answer<Transfer> {
    vm.sandbox.check_saving()?;
    vm.stop_waiting_for_errands();
    let saved = vm.without_frames(arguments, vm.heap.boolean(true), |vm| {
        vm.collect_fully();
        file::save(&vm.heap, &vm.image_path)
    });
    match saved {
        Ok(Ok(())) => Ok(Transfer::returning(vm.heap.boolean(false))),
        Ok(Err(error)) => {
            simoun_host::report(format_args!("simoun: cannot save {}: {error}\n", vm.image_path.display()));
            Err(Failure::OperationFailed)
        }
        Err(stop) => Ok(stop),
    }
}

/// Answers the image's path or, given one, changes it.
fn image_name(vm: &mut Vm, arguments: Arguments) -> Answer {
    if arguments.count() == 0 {
        return Ok(vm.heap.new_string(vm.image_path.as_os_str().as_bytes()));
    }
    let name: Oop = arguments.get(&vm.heap, 0)?;
    let path = std::ffi::OsString::from_vec(vm.heap.bytes(name).ok_or(Failure::BadArgument)?.to_vec());
    vm.sandbox.check_saving().and(vm.sandbox.check_path(path.as_ref()))?;
    vm.image_path = std::path::absolute(path).or(Err(Failure::BadArgument))?;
    Ok(arguments.receiver())
}
