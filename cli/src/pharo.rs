//! Pharo's command line. Its own VM opens no window, and says so with `--headless`. The image then
//! opens one for itself if it is given `--interactive`.

use std::ffi::OsString;

use simoun_image::Heap;

use crate::args::VmArgs;

const INTERACTIVE: &str = "--interactive";

/// Tells a Pharo image what its own VM would. Any other image is left as it was asked for.
pub fn adapt(heap: &Heap, vm: &mut VmArgs, image_arguments: &mut Vec<OsString>) {
    if !has_class(heap, "CommandLineArguments") {
        return;
    }
    let is_asked = image_arguments.iter().any(|word| word == INTERACTIVE);
    if has_class(heap, "TFRunner") {
        // Since Pharo 9 the window comes through the threaded FFI, of which this class is a part.
        if vm.interactive && !is_asked {
            image_arguments.insert(0, INTERACTIVE.into());
        }
        vm.headless = true;
    } else {
        // Before that the VM opened it, and there is nothing else to do without arguments.
        vm.headless |= !(vm.interactive || is_asked || image_arguments.is_empty());
    }
    vm.words.extend(vm.headless.then(|| "--headless".into()));
}

/// A class without instances is not in the table, but its metaclass is.
fn has_class(heap: &Heap, name: &str) -> bool {
    let classes = heap.class_table().iter().filter_map(|&metaclass| heap.sole_instance(metaclass));
    classes.into_iter().any(|class| heap.class_name(class) == name)
}
