//! Finding shared libraries and their symbols. A library stays loaded for as long as the VM lives.
#![allow(unsafe_code)]

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::ffi::c_void;
use std::path::{Path, PathBuf};

use libloading::os::unix::Library;
use rustc_hash::FxHashMap;
use simoun_vm::plugin::Vm;

use super::{Outcome, Problem};

#[derive(Default)]
struct Libraries(FxHashMap<PathBuf, Library>);

/// The empty name stands for everything that the VM itself is linked with.
pub fn load<'vm>(vm: &'vm mut Vm, name: &Path) -> Outcome<&'vm Library> {
    if !vm.state::<Libraries>().0.contains_key(name) {
        let library = if name.as_os_str().is_empty() { Library::this() } else { open(name, &vm.image_path)? };
        vm.state::<Libraries>().0.insert(name.into(), library);
    }
    Ok(&vm.state::<Libraries>().0[name])
}

/// Looks beside the image, then wherever the system does, for `name`, `name.so` and `libname.so`.
fn open(name: &Path, image: &Path) -> Outcome<Library> {
    let stem = name.display();
    let files =
        [name.into(), format!("{stem}{DLL_SUFFIX}").into(), format!("{DLL_PREFIX}{stem}{DLL_SUFFIX}").into()];
    let beside_image = files.clone().map(|file: PathBuf| image.with_file_name(file));
    let attempt = |path: &PathBuf| {
        // SAFETY: the image asked for this library, and so for its initialisers to run.
        unsafe { Library::new(path) }.inspect_err(|error| log::info!("FFI: {error}")).ok()
    };
    beside_image.iter().chain(&files).find_map(attempt).ok_or(Problem::ModuleNotFound)
}

pub fn symbol(vm: &mut Vm, library: &Path, name: &[u8]) -> Outcome<usize> {
    // SAFETY: the symbol is only read as an address.
    let symbol = unsafe { load(vm, library)?.get::<*mut c_void>(name) }.or(Err(Problem::AddressNotFound))?;
    Ok(symbol.into_raw().expose_provenance())
}
