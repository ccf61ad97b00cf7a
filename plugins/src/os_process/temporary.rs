//! Files and folders whose names no other has. The image gives a name that ends in `XXXXXX`, and
//! those characters are replaced where they are.

use std::ffi::OsStr;
use std::fs::{DirBuilder, File};
use std::io::{self, ErrorKind};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::Path;

use simoun_image::Oop;
use simoun_vm::plugin::{Answer, Failure, Proxy};

use crate::files;
use crate::objects::{elements_mut, overwrite, require};

const BLANK: &[u8; 6] = b"XXXXXX";
const LETTERS: &[u8] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
const ATTEMPTS: usize = 100;

fn create<T>(vm: &mut Proxy, template: Oop, make: impl Fn(&Path) -> io::Result<T>) -> Answer<T> {
    let mut name = elements_mut::<u8>(vm.heap_mut(), template)?.to_vec();
    require(name.ends_with(BLANK), Failure::BadArgument)?;
    for _ in 0..ATTEMPTS {
        let blank = name.rchunks_mut(BLANK.len()).next().ok_or(Failure::BadArgument)?;
        getrandom::fill(blank).or(Err(Failure::OperationFailed))?;
        blank.iter_mut().for_each(|byte| *byte = LETTERS[usize::from(*byte) % LETTERS.len()]);
        let path = Path::new(OsStr::from_bytes(&name));
        vm.sandbox().check_path(path)?;
        match make(path) {
            Ok(made) => return overwrite(vm.heap_mut(), template, &name).map(|()| made),
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            Err(_) => break,
        }
    }
    Err(Failure::Generic)
}

pub fn file(vm: &mut Proxy, _: Oop, template: Oop) -> Answer {
    let open = |path: &Path| File::options().read(true).write(true).create_new(true).mode(0o600).open(path);
    create(vm, template, open).map(|file| files::new_handle(vm, file, true))
}

pub fn folder(vm: &mut Proxy, _: Oop, template: Oop) -> Answer {
    create(vm, template, |path| DirBuilder::new().mode(0o700).create(path)).map(|()| template)
}

/// Makes nothing.
pub fn name(vm: &mut Proxy, _: Oop, template: Oop) -> Answer {
    let try_name =
        |path: &Path| path.symlink_metadata().map_or(Ok(()), |_| Err(ErrorKind::AlreadyExists.into()));
    create(vm, template, try_name).map(|()| template)
}
