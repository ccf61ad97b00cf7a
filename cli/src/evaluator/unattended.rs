//! The primitives that differ in an image that is loaded only to run scripts.

use simoun_image::Oop;
use simoun_image::primitive as number;
use simoun_vm::plugin::{Answer, Ending, Failure, Plugin, Proxy, Transfer, primitive};

use super::Session;

/// A start-up that asks for input this often is running a dialog, such as the offer to recover changes.
const POLLS_OF_A_DIALOG: u32 = 2000;

pub const PLUGIN: Plugin = Plugin {
    name: "",
    named: &[],
    numbered: &[
        (number::SNAPSHOT, primitive!(refuse_to_save)),
        (number::SNAPSHOT_EMBEDDED, primitive!(refuse_to_save)),
        (number::NEXT_EVENT, primitive!(no_event)),
    ],
};

/// The saved image would hold the driver, and point into a changes file that is thrown away.
fn refuse_to_save(vm: &mut Proxy, _: Oop) -> Answer<Transfer> {
    let advice = "eval and repl leave an image unchanged; to save it, run it as `simoun IMAGE`";
    Ok(vm.stop(Ending::Fault(advice.into())))
}

/// A dialog that polls would keep the image from going idle, and so the driver from starting. Nobody will
/// answer it, so its process is stopped.
fn no_event(vm: &mut Proxy, sensor: Oop, event: Oop) -> Answer<Transfer> {
    let size = vm.heap().array(event).ok_or(Failure::BadArgument)?.len();
    if vm.heap().is_read_only(event) {
        return Err(Failure::NoModification);
    }
    (0..size).for_each(|index| vm.heap_mut().store(event, index, Oop::small(0)));
    let session = vm.state::<Session>();
    session.early_polls += u32::from(session.wake.is_none());
    if session.early_polls < POLLS_OF_A_DIALOG {
        return Ok(Transfer::returning(sensor));
    }
    session.early_polls = 0;
    Ok(vm.suspend(sensor).unwrap_or(Transfer::returning(sensor)))
}
