//! Finding shared libraries and their symbols. A library stays loaded for as long as the VM lives.
#![allow(unsafe_code)]

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::ffi::{OsString, c_void};
use std::path::{Path, PathBuf};

use libloading::os::unix::{Library, RTLD_GLOBAL, RTLD_NOW};
use log::Level;
use rustc_hash::FxHashMap;
use simoun_vm::plugin::Proxy;

use super::{Outcome, Problem};
use crate::host::listed_in;

#[derive(Default)]
struct Libraries(FxHashMap<PathBuf, Library>);

/// The empty name stands for everything that the VM itself is linked with.
pub fn load<'vm>(vm: &'vm mut Proxy, name: &Path) -> Outcome<&'vm Library> {
    if !vm.state::<Libraries>().0.contains_key(name) {
        let library =
            if name.as_os_str().is_empty() { Library::this() } else { open(name, vm.image_path())? };
        vm.state::<Libraries>().0.insert(name.into(), library);
    }
    Ok(&vm.state::<Libraries>().0[name])
}

/// Looks for `name`, `name.so`, `libname` and `libname.so`: in the folder for plugins, beside the image,
/// in the working directory, along the path for plugins, and then wherever the system does.
fn open(name: &Path, image: &Path) -> Outcome<Library> {
    let spellings = [("", ""), ("", DLL_SUFFIX), (DLL_PREFIX, ""), (DLL_PREFIX, DLL_SUFFIX)];
    let files = spellings.map(|(prefix, suffix)| {
        PathBuf::from(OsString::from_iter([prefix.as_ref(), name.as_os_str(), suffix.as_ref()]))
    });
    let local = vec![image.with_file_name("."), ".".into()];
    let folders = [listed_in("SQUEAK_PLUGINS"), local, listed_in("SQUEAK_PLUGIN_PATH")].into_iter().flatten();
    let nearby = folders.flat_map(|folder| files.clone().map(|file| folder.join(file)));
    let mut faults = Vec::new();
    for path in nearby.filter(|path| path.is_file()).chain(files.clone()) {
        // Binding now turns a missing symbol into an error here, where later it would end the VM. Binding
        // globally lets a library use those that the image loaded before it.
        // SAFETY: the image asked for this library, and so for its initialisers to run.
        match unsafe { Library::open(Some(&path), RTLD_NOW | RTLD_GLOBAL) } {
            Ok(library) => return Ok(library),
            Err(error) => faults.push((path, error)),
        }
    }
    for (path, error) in faults {
        log::log!(if path.is_file() { Level::Warn } else { Level::Info }, "FFI: {error}");
    }
    Err(Problem::ModuleNotFound)
}

pub fn symbol(vm: &mut Proxy, library: &Path, name: &[u8]) -> Outcome<usize> {
    if library == Path::new(super::surfaces::PLUGIN.name) {
        return super::surfaces::function_named(name).ok_or(Problem::AddressNotFound);
    }
    // SAFETY: the symbol is only read as an address.
    let symbol = unsafe { load(vm, library)?.get::<*mut c_void>(name) }.or(Err(Problem::AddressNotFound))?;
    Ok(symbol.into_raw().expose_provenance())
}
