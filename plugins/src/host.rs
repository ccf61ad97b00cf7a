//! Small plugins that ask the host one thing: its environment, folders and random bytes.

use std::env;
use std::path::PathBuf;
use std::sync::Once;

use simoun_image::Oop;
use simoun_vm::plugin::{Answer, Failure, Plugin, Proxy, primitive};

use crate::files::working_directory;
use crate::objects::{HostName, elements_mut, host_string, overwrite};
use crate::os_process::environment::value_of;

pub const ENVIRONMENT: Plugin = Plugin {
    name: "",
    named: &[
        ("primitiveGetenv", primitive!(variable)),
        ("primitiveGetCurrentWorkingDirectory", primitive!(working_directory)),
    ],
    numbered: &[],
};

pub const SECURITY: Plugin = Plugin {
    name: "SecurityPlugin",
    named: &[
        (
            "primitiveCanWriteImage",
            primitive!(|vm: &mut Proxy, _: Oop| Ok(vm.sandbox().check_saving().is_ok())),
        ),
        ("primitiveDisableImageWrite", primitive!(disable_image_write)),
        (
            "primitiveGetSecureUserDirectory",
            primitive!(|vm: &mut Proxy, _: Oop| Ok(HostName(folder(vm, "SQUEAK_SECUREDIR", "secure")))),
        ),
        (
            "primitiveGetUntrustedUserDirectory",
            primitive!(|vm: &mut Proxy, _: Oop| Ok(HostName(untrusted_folder(vm)))),
        ),
    ],
    numbered: &[],
};

pub const UUID: Plugin =
    Plugin { name: "UUIDPlugin", named: &[("primitiveMakeUUID", primitive!(make_uuid))], numbered: &[] };

/// Images look for secure random bytes under this name, and some for MD5.
pub const ENTROPY: Plugin = Plugin {
    name: "CroquetPlugin",
    named: &[
        ("primitiveGatherEntropy", primitive!(gather_entropy)),
        ("primitiveMD5Transform", primitive!(crate::digests::hash_md5_words)),
    ],
    numbered: &[],
};

/// The usual soft limit, of 1,024 descriptors, is there for programs that use `select`.
pub fn allow_many_descriptors() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| _ = rlimit::increase_nofile_limit(u64::MAX));
}

fn variable(vm: &mut Proxy, _: Oop, HostName(name): HostName) -> Answer<Option<Oop>> {
    Ok(value_of(vm, name.as_os_str()).map(|value| host_string(vm.heap_mut(), value)))
}

/// The folders that an environment variable names.
#[cfg(feature = "ffi")]
pub fn listed_in(variable: &str) -> Vec<PathBuf> {
    env::var_os(variable).iter().flat_map(env::split_paths).collect()
}

/// The folder that an environment variable names, or else one beside the image.
fn folder(vm: &Proxy, variable: &str, default: &str) -> PathBuf {
    env::var_os(variable).map_or_else(|| vm.image_path().with_file_name(default), PathBuf::from)
}

/// Where an image that has given up file access may still keep files.
pub fn untrusted_folder(vm: &Proxy) -> PathBuf {
    vm.sandbox().folder().map_or_else(|| folder(vm, "SQUEAK_USERDIR", "My Squeak"), PathBuf::from)
}

fn disable_image_write(vm: &mut Proxy, _: Oop) -> Answer<()> {
    vm.sandbox_mut().deny_saving();
    Ok(())
}

fn gather_entropy(vm: &mut Proxy, _: Oop, buffer: Oop) -> Answer<bool> {
    getrandom::fill(elements_mut(vm.heap_mut(), buffer)?).or(Err(Failure::OperationFailed))?;
    Ok(true)
}

/// A random UUID: version 4, of the standard variant.
fn make_uuid(vm: &mut Proxy, uuid: Oop) -> Answer<()> {
    let mut bytes = [0u8; 16];
    getrandom::fill(&mut bytes).or(Err(Failure::OperationFailed))?;
    (bytes[6], bytes[8]) = (bytes[6] & 0x0F | 0x40, bytes[8] & 0x3F | 0x80);
    overwrite(vm.heap_mut(), uuid, &bytes)
}
