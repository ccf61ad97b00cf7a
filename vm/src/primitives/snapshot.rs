//! Saving the image.

use std::os::unix::ffi::{OsStrExt, OsStringExt};

use simoun_image::layout::process;
use simoun_image::primitive as number;
use simoun_image::{ClassIndex, Oop, file};

use crate::plugin::{Answer, Arguments, Failure, Plugin, Transfer, primitive};
use crate::processes::active_process;
use crate::runtime::Vm;
use crate::stack::Top;

pub const PLUGIN: Plugin = Plugin {
    name: "",
    named: &[],
    numbered: &[
        (number::SNAPSHOT, primitive!(snapshot)),
        (number::SNAPSHOT_EMBEDDED, primitive!(snapshot)),
        (number::IMAGE_NAME, primitive!(image_name)),
    ],
};

/// Runs `work` while every activation is in its context, as if the current send had answered
/// `answer`. Then the send is under way again, so the primitive may answer or fail. The error
/// stops the VM, whose running context turned out to be malformed.
pub(super) fn without_frames<R>(
    vm: &mut Vm,
    arguments: Arguments,
    answer: Oop,
    work: impl FnOnce(&mut Vm) -> R,
) -> Result<R, Transfer> {
    let kept = vm.held.keep(arguments.all());
    let running = vm.stack().spill_everything(Top::Holding(answer));
    vm.heap.store(active_process(&vm.heap), process::SUSPENDED_CONTEXT, running);
    // No frame is left, so looking at a context that still names one widows it.
    let mut contexts = Vec::new();
    let classes = [ClassIndex::CONTEXT, ClassIndex::BLOCK_CONTEXT];
    // Unlike `collect`, this walks each region in one tight loop.
    (vm.heap.where_instances_lie(&classes).filter(|&object| vm.heap.is_context(object)))
        .for_each(|context| contexts.push(context));
    for each in contexts {
        vm.stack().locate(each);
    }
    let result = work(vm);

    let send = vm.held.take_back(kept);
    let running = vm.heap.fetch(active_process(&vm.heap), process::SUSPENDED_CONTEXT);
    vm.heap.store(active_process(&vm.heap), process::SUSPENDED_CONTEXT, vm.heap.nil());
    let transfer = vm.resume(running, None);
    if transfer.target != Transfer::INTERPRET {
        return Err(transfer);
    }
    vm.segments.repark(1);
    vm.segments.push_send(0, send);
    Ok(result)
}

/// Answers true in the saved image when that is resumed, and false here.
fn snapshot(vm: &mut Vm, arguments: Arguments) -> Answer<Transfer> {
    vm.sandbox.check_saving()?;
    vm.proxy().stop_waiting();
    let saved = without_frames(vm, arguments, vm.heap.boolean(true), |vm| {
        vm.memory().collect_fully();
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
