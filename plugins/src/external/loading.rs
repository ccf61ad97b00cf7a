//! Finding a plugin's file, starting it, and finding its functions. A plugin is never unloaded.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::ffi::{CStr, c_char, c_void};
use std::path::Path;
use std::rc::Rc;

use libloading::os::unix::{Library, RTLD_LOCAL, RTLD_NOW};
use rustc_hash::FxHashMap;
use simoun_image::Oop;
use simoun_vm::plugin::{C_INTERFACE_VERSION, Proxy};

use super::{call, table};
use crate::host::listed_in;

pub type Function = unsafe extern "C" fn();

/// `None` for those that are not to be had, so that each is looked for once.
#[derive(Default)]
struct Loaded {
    modules: FxHashMap<Vec<u8>, Option<&'static Library>>,
    /// By module, and then by name.
    primitives: FxHashMap<Vec<u8>, FxHashMap<Vec<u8>, Option<Primitive>>>,
}

/// With the name that a crash report gives it.
type Primitive = (Rc<str>, Function);

pub fn primitive(vm: &mut Proxy, method: Oop) -> Option<Primitive> {
    let (loaded, heap) = vm.state_and_heap::<Loaded>();
    let part = |index| heap.bytes(heap.fetch(heap.fetch(method, 1), index));
    let (module, name) = (part(0)?, part(1)?);
    if let Some(known) = loaded.primitives.get(module).and_then(|primitives| primitives.get(name)) {
        return known.clone();
    }
    let (module, name) = (module.to_vec(), name.to_vec());
    let found =
        function(vm, &module, &name).map(|function| (String::from_utf8_lossy(&name).into(), function));
    if found.is_none() {
        vm.note_missing_primitive(method);
    }
    vm.state::<Loaded>().primitives.entry(module).or_default().insert(name, found.clone());
    found
}

pub fn function(vm: &mut Proxy, module: &[u8], name: &[u8]) -> Option<Function> {
    if !vm.state::<Loaded>().modules.contains_key(module) {
        // A plugin may ask for one of its own functions as it starts.
        vm.state::<Loaded>().modules.insert(module.into(), None);
        let library = load(vm, str::from_utf8(module).ok()?);
        vm.state::<Loaded>().modules.insert(module.into(), library);
    }
    symbol(vm.state::<Loaded>().modules[module]?, name)
}

fn symbol<T: Copy>(library: &Library, name: &[u8]) -> Option<T> {
    // SAFETY: each caller asks for the type of function that the interface gives to that name.
    unsafe { library.get::<T>(name) }.ok().map(|symbol| *symbol)
}

/// The first file of that name that starts.
fn load(vm: &mut Proxy, module: &str) -> Option<&'static Library> {
    if module.contains('/') || vm.has_plugin(module) {
        return None;
    }
    let beside_image = vec![vm.image_path().with_file_name(".")];
    let folders = [
        listed_in("SQUEAK_PLUGINS"),
        beside_image,
        listed_in("SQUEAK_PLUGIN_PATH"),
        listed_in("LD_LIBRARY_PATH"),
    ];
    let files = folders.into_iter().flatten().flat_map(|folder| {
        ["", DLL_PREFIX]
            .map(|prefix| Path::new(".").join(&folder).join(format!("{prefix}{module}{DLL_SUFFIX}")))
    });
    files.filter(|file| file.is_file()).find_map(|file| {
        start(vm, module, &file)
            .inspect_err(|cause| log::warn!("cannot load {}: {cause}", file.display()))
            .ok()
    })
}

fn start(vm: &mut Proxy, module: &str, file: &Path) -> Result<&'static Library, String> {
    call::connect(vm).map_err(|error| error.to_string())?;
    // SAFETY: the image asked for this plugin, and so for its initialisers to run.
    let library =
        unsafe { Library::open(Some(file), RTLD_NOW | RTLD_LOCAL) }.map_err(|error| explain(&error))?;
    let library = &*Box::leak(Box::new(library));
    let name = symbol::<unsafe extern "C" fn() -> *const c_char>(library, b"getModuleName");
    let connect = symbol::<unsafe extern "C" fn(*const c_void) -> isize>(library, b"setInterpreter");
    let connect = connect.ok_or("it is not a plugin, having no setInterpreter")?;
    let initialise = symbol::<unsafe extern "C" fn() -> isize>(library, b"initialiseModule");
    let is_right = |name: *const c_char| {
        // SAFETY: the interface has this be a C string. A version may follow the name.
        !name.is_null() && unsafe { CStr::from_ptr(name) }.to_bytes().starts_with(module.as_bytes())
    };
    let mut outcome = Ok(library);
    let nil = vm.heap().nil();
    // SAFETY: these are called as the interface has them, and in its order. Older plugins answer an
    // `int`, so only that much of an answer counts.
    _ = call::perform(vm, nil, [nil].into_iter().collect(), || unsafe {
        if name.is_some_and(|name| !is_right(name())) {
            outcome = Err(format!("it does not call itself {module}"));
        } else if connect(table::address()) as i32 == 0 {
            let (major, minor) = C_INTERFACE_VERSION;
            outcome =
                Err(format!("it was built for another version of the plugin interface than {major}.{minor}"));
        } else if initialise.is_some_and(|initialise| initialise() as i32 == 0) {
            outcome = Err("its initialiseModule failed".into());
        }
    });
    outcome
}

/// The loader says that a file for another processor does not exist.
fn explain(error: &libloading::Error) -> String {
    let cause = error.to_string();
    let file = cause.split(": cannot open shared object file").next().filter(|file| file.contains('/'));
    match file.is_some_and(|file| Path::new(file).is_file()) {
        true => format!("it is not a library for this processor ({})", std::env::consts::ARCH),
        false => cause,
    }
}
