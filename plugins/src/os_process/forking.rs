//! `forkSqueak`: a copy of the VM and its image, which runs on without a window.

use std::io;

use simoun_image::Oop;
use simoun_vm::plugin::{Answer, Failure, Plugin, Proxy, primitive};

use super::{aio, children, constant};
use crate::objects::require;
use crate::{display, files, network, sound};

const DISPLAY_CONTROL_NAME: &str = "XDisplayControlPlugin";

/// Images fork under a window only if they find this, with which the copy is to let go of the window.
pub const DISPLAY_CONTROL: Plugin = Plugin {
    name: DISPLAY_CONTROL_NAME,
    named: &[
        ("primitiveModuleName", constant!(DISPLAY_CONTROL_NAME.to_owned())),
        ("primitiveIsConnectedToDisplay", primitive!(|vm: &mut Proxy, _: Oop| Ok(display::has_window(vm)))),
        // What has been shown is already on its way.
        (
            "primitiveFlushDisplay",
            primitive!(|vm: &mut Proxy, _: Oop| require(display::has_window(vm), Failure::Inappropriate)),
        ),
        // A copy has let go already, and the VM that opened the window cannot.
        (
            "primitiveDisconnectDisplay",
            primitive!(|vm: &mut Proxy, _: Oop| require(!display::has_window(vm), Failure::Unsupported)),
        ),
    ],
    numbered: &[],
};

/// Answers the child's id, and zero in the child.
pub fn fork(vm: &mut Proxy, _: Oop) -> Answer<i32> {
    vm.sandbox().check_foreign_code()?;
    // Otherwise both would write what is buffered.
    files::flush_all(vm);
    vm.fork(renew).inspect_err(|error| log::warn!("cannot fork: {error}")).or(Err(Failure::OperationFailed))
}

fn renew(vm: &mut Proxy) -> io::Result<()> {
    children::disown(vm);
    display::abandon_window(vm);
    files::forget_watches(vm);
    sound::renew(vm)?;
    network::renew(vm)?;
    #[cfg(feature = "ffi")]
    crate::ffi::threaded::renew(vm)?;
    aio::renew(vm)
}
