//! Saving the image.

use std::os::unix::ffi::{OsStrExt, OsStringExt};

use simoun_image::layout::{context, process};
use simoun_image::{Oop, file};

use crate::plugin::{Answer, Arguments, Failure, Plugin, Transfer, Vm, primitive};
use crate::stack::{Position, Top};

pub const PLUGIN: Plugin =
    Plugin { name: "", named: &[], numbered: &[(97, primitive!(snapshot)), (121, primitive!(image_name))] };

/// Answers true in the saved image when that is resumed, and false here.
fn snapshot(vm: &mut Vm, arguments: Arguments) -> Answer<Transfer> {
    vm.sandbox.check_saving()?;
    let first_handle = vm.handles.len();
    vm.handles.extend(arguments.all());
    let running = vm.spill_everything(Top::Holding(vm.heap.boolean(true)));
    vm.heap.store(vm.active_process(), process::SUSPENDED_CONTEXT, running);
    vm.collect_fully();
    // No frame is left, so looking at a context that still names one widows it.
    for each in vm.heap.objects().filter(|&object| vm.is_context(object)).collect::<Vec<_>>() {
        vm.locate(each);
    }
    let saved = file::save(&vm.heap, &vm.image_path);

    let (send, running) =
        (vm.handles.split_off(first_handle), vm.heap.fetch(vm.active_process(), process::SUSPENDED_CONTEXT));
    vm.heap.store(vm.active_process(), process::SUSPENDED_CONTEXT, vm.heap.nil());
    let top = context::FIRST_TEMPORARY + vm.stack_depth(running) - 1;
    vm.heap.store(running, top, vm.heap.boolean(false));
    let transfer = vm.resume(running, None);
    match saved {
        Err(error) if transfer.target == Transfer::INTERPRET => {
            eprintln!("simoun: cannot save {}: {error}", vm.image_path.display());
            // Put the send back in place of its answer, so that the method can run.
            let position = Position::of(vm.fp());
            vm.set_top(vm.park(vm.fp(), Position { sp: position.sp.at(1), ..position }));
            vm.push_send(0, send);
            Err(Failure::OperationFailed)
        }
        _ => Ok(transfer),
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
