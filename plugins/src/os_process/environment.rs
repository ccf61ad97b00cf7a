//! Arguments, variables and the working directory.
//!
//! The image changes a copy of the variables, which it reads back and its children inherit. Changing
//! the process's own could crash another thread that was reading them.

use std::collections::BTreeMap;
use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

use simoun_image::Oop;
use simoun_vm::plugin::{Answer, Failure, FromOop, Proxy};

use super::{CName, or_error_number};
use crate::objects::HostName;

pub type Variables = BTreeMap<OsString, OsString>;

/// A variable that the image has removed has no value.
#[derive(Default)]
struct Changes(BTreeMap<OsString, Option<OsString>>);

pub fn variables(vm: &mut Proxy) -> Variables {
    let mut variables: Variables = env::vars_os().collect();
    for (name, value) in vm.state::<Changes>().0.clone() {
        match value {
            Some(value) => variables.insert(name, value),
            None => variables.remove(&name),
        };
    }
    variables
}

pub fn value_of(vm: &mut Proxy, name: &OsStr) -> Option<OsString> {
    vm.state::<Changes>().0.get(name).cloned().unwrap_or_else(|| env::var_os(name))
}

/// The two parts of `NAME=value`.
pub fn split(entry: &OsStr) -> Option<(OsString, OsString)> {
    let mut parts =
        entry.as_bytes().splitn(2, |&byte| byte == b'=').map(|part| OsStr::from_bytes(part).into());
    parts.next().filter(|name: &OsString| !name.is_empty()).zip(parts.next())
}

pub fn variable(vm: &mut Proxy, _: Oop, CName(name): CName) -> Answer<HostName> {
    value_of(vm, name.as_os_str()).map(|value| HostName(value.into())).ok_or(Failure::NotFound)
}

/// `NAME=value`, counting from one.
pub fn entry_at(vm: &mut Proxy, _: Oop, index: i64) -> Answer<Option<HostName>> {
    let entry = nth(variables(vm).into_iter(), index);
    Ok(entry.map(|(name, value)| HostName([name, value].join(OsStr::new("=")).into())))
}

pub fn argument_at(_: &mut Proxy, _: Oop, index: i64) -> Answer<Option<HostName>> {
    Ok(nth(env::args_os(), index).map(|argument| HostName(argument.into())))
}

fn nth<T>(mut items: impl Iterator<Item = T>, index: i64) -> Option<T> {
    items.nth(usize::try_from(index).ok()?.checked_sub(1)?)
}

pub fn put(vm: &mut Proxy, _: Oop, entry: Oop) -> Answer {
    let CName(text) = CName::from_oop(vm.heap(), entry).ok_or(Failure::BadArgument)?;
    let (name, value) = split(text.as_os_str()).ok_or(Failure::BadArgument)?;
    vm.state::<Changes>().0.insert(name, Some(value));
    Ok(entry)
}

pub fn unset(vm: &mut Proxy, _: Oop, CName(name): CName) -> Answer<()> {
    vm.state::<Changes>().0.insert(name.into(), None);
    Ok(())
}

/// Answers nil, or an error number.
pub fn change_directory(vm: &mut Proxy, _: Oop, CName(path): CName) -> Answer {
    vm.sandbox().check_path(&path)?;
    or_error_number(env::set_current_dir(path).map(|()| vm.heap().nil()))
}
