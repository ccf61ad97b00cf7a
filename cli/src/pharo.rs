//! What Pharo expects of its own VM. That opens no window, and says so with `--headless`. The image
//! then opens one for itself if it is given `--interactive`.

use std::ffi::OsString;

use simoun_image::Heap;
use simoun_vm::plugin::Plugin;

use crate::args::VmArgs;
use crate::images::class_names;

const INTERACTIVE: &str = "--interactive";

/// Which Pharo an image is, if any.
#[derive(Clone, Copy, PartialEq)]
pub enum Pharo {
    No,
    ForCog,
    /// Pharo 9 left Cog for a VM of its own, which came with the threaded FFI.
    ForOwnVm,
}

impl Pharo {
    /// Reads the name of every class, which takes a millisecond or two in a large image.
    pub fn of(heap: &Heap) -> Pharo {
        let (mut is_pharo, mut has_threaded_ffi) = (false, false);
        for name in class_names(heap) {
            is_pharo |= name == "CommandLineArguments";
            has_threaded_ffi |= name == "TFRunner";
        }
        match (is_pharo, has_threaded_ffi) {
            (false, _) => Pharo::No,
            (true, false) => Pharo::ForCog,
            (true, true) => Pharo::ForOwnVm,
        }
    }
}

/// Tells a Pharo image what its own VM would. Any other image is left as it was asked for.
pub fn adapt(pharo: Pharo, vm: &mut VmArgs, image_arguments: &mut Vec<OsString>) {
    if pharo == Pharo::No {
        return;
    }
    let is_asked = image_arguments.iter().any(|word| word == INTERACTIVE);
    if pharo == Pharo::ForOwnVm {
        // The window comes through the threaded FFI.
        if vm.interactive && !is_asked {
            image_arguments.insert(0, INTERACTIVE.into());
        }
        if vm.interactive || is_asked {
            warn_without_display();
        }
        vm.headless = true;
    } else {
        // Before that the VM opened it, and there is nothing else to do without arguments.
        vm.headless |= !(vm.interactive || is_asked || image_arguments.is_empty());
    }
    vm.words.extend(vm.headless.then(|| "--headless".into()));
}

/// SDL would draw into memory, and Pharo would seem to hang.
fn warn_without_display() {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    if cfg!(target_os = "linux") && !["DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER"].into_iter().any(is_set)
    {
        eprintln!("simoun: Pharo's window may not be shown: neither DISPLAY nor WAYLAND_DISPLAY is set");
    }
}

/// The arguments for an image that is to start and then wait, which Pharo would not do without any.
pub fn keep_running(pharo: Pharo, vm: &mut VmArgs) -> Vec<OsString> {
    if pharo == Pharo::No {
        return Vec::new();
    }
    vm.words.push("--headless".into());
    vec!["--no-quit".into()]
}

/// The plugins that this image's own VM would offer. Pharo's has no MD5Plugin, and Pharo's code for one
/// has it write into a literal, so that every digest after the first would be wrong.
pub fn plugins_for(pharo: Pharo) -> Vec<Plugin> {
    let mut plugins = simoun_plugins::all();
    plugins.retain(|plugin| plugin.name != "MD5Plugin" || pharo == Pharo::No);
    plugins
}
