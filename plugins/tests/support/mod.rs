//! Runs a script in a VM that has every plugin.

use std::env;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use simoun_vm::{Ending, Options, Vm};

const HEAP_LIMIT: usize = 128 << 20;

/// Runs `image -s script`, which must quit with status 0 and leave the heap sound.
/// The script is saved beside the image. The VM is answered, so that dropping it hides nothing.
pub fn run(image: &Path, script: &str) -> Box<Vm> {
    let script_path = image.with_file_name("script.st");
    fs::write(&script_path, script).unwrap();
    let heap = simoun_image::file::read(File::open(image).unwrap(), HEAP_LIMIT).unwrap();
    let image_arguments = vec!["-s".into(), script_path.into()];
    let options = Options { image_path: image.to_owned(), image_arguments, ..Options::default() };
    let mut vm = Vm::new(heap, simoun_plugins::all(), options).unwrap();
    assert_eq!(vm.run(), Ending::Quit(0));
    assert_eq!(vm.proxy().heap_mut().verify(), Ok(()));
    assert!(simoun_plugins::close_files(vm.proxy()));
    vm
}

/// A path as a Smalltalk string.
pub fn literal(path: &Path) -> String {
    format!("'{}'", path.to_str().unwrap().replace('\'', "''"))
}

#[allow(dead_code, reason = "some test files need no corpus")]
pub fn copy_from_corpus(name: &str) -> tempfile::TempDir {
    let corpus = env::var_os("SIMOUN_CORPUS")
        .map_or_else(|| env::home_dir().unwrap().join(".cache/simoun/corpus"), PathBuf::from);
    let folder = tempfile::tempdir().unwrap();
    for file in fs::read_dir(corpus.join(name)).unwrap().map(Result::unwrap) {
        fs::copy(file.path(), folder.path().join(file.file_name())).unwrap();
    }
    folder
}
