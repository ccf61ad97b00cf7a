//! Starting programs, and learning how they ended.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use rustix::process::{Pid, WaitOptions};
use simoun_image::{Heap, Oop};
use simoun_vm::plugin::{Answer, Arguments, Failure, Proxy};

use super::{CName, environment};
use crate::files::descriptors::lend;
use crate::objects::{bytes, elements_mut, require};

/// Says why a program could not be started, and ends as a child that could not start it would.
const EXCUSE: &str = r#"printf '%s\n' "$0" >&2; exit 255"#;

/// Takes the program, its three standard streams, its arguments and its environment as two
/// tables of strings, and its folder. All but the program and its arguments may be nil.
pub fn spawn(vm: &mut Proxy, arguments: Arguments) -> Answer<i64> {
    vm.sandbox().check_foreign_code()?;
    let heap = vm.heap();
    let (CName(program), folder): (_, Option<CName>) = (arguments.get(heap, 0)?, arguments.get(heap, 8)?);
    let streams: [Option<Oop>; 3] =
        [arguments.get(heap, 1)?, arguments.get(heap, 2)?, arguments.get(heap, 3)?];
    let words = strings(heap, arguments.get(heap, 4)?, arguments.get(heap, 5)?)?;
    let variables = match arguments.get(heap, 6)? {
        Some(table) => {
            let entries = strings(heap, table, arguments.get(heap, 7)?)?;
            entries.iter().filter_map(|entry| environment::split(entry)).collect()
        }
        None => environment::variables(vm),
    };
    // A bare name is a file in the child's folder, and is not to be looked for along the path.
    let mut command = Command::new(Path::new(".").join(&program));
    command.args(words.iter().skip(1)).env_clear().envs(variables);
    if let Some(name) = words.first() {
        command.arg0(name);
    }
    if let Some(CName(folder)) = folder {
        command.current_dir(folder);
    }
    let child = connect(vm, &mut command, streams)?.spawn().or_else(|error| {
        let excuse = format!("{}: {error}", program.display());
        connect(vm, Command::new("/bin/sh").args(["-c", EXCUSE, &excuse]), streams).or(Err(error))?.spawn()
    });
    Ok(child.map_or(-1, |child| child.id().into()))
}

fn connect<'it>(
    vm: &mut Proxy,
    command: &'it mut Command,
    streams: [Option<Oop>; 3],
) -> Answer<&'it mut Command> {
    let [input, output, errors] =
        streams.map(|handle| handle.map_or(Ok(Stdio::inherit()), |handle| lend(vm, handle).map(Stdio::from)));
    Ok(command.stdin(input?).stdout(output?).stderr(errors?))
}

/// Where the strings of a table start. It has room before them for a pointer to each, and a null.
fn starts(heap: &Heap, table: Oop, offsets: Oop) -> Answer<Vec<usize>> {
    let (size, offsets) = (bytes(heap, table)?.len(), heap.array(offsets).ok_or(Failure::BadArgument)?);
    require((offsets.len() + 1) * size_of::<usize>() <= size, Failure::BadArgument)?;
    let start = |offset: &Oop| offset.as_index().filter(|&start| start < size).ok_or(Failure::BadArgument);
    offsets.iter().map(start).collect()
}

fn strings(heap: &Heap, table: Oop, offsets: Oop) -> Answer<Vec<OsString>> {
    let bytes = bytes(heap, table)?;
    Ok(starts(heap, table, offsets)?
        .into_iter()
        .map(|start| CName::of(&bytes[start..]).0)
        .map(PathBuf::into)
        .collect())
}

/// Fills in a table's pointers, which are good until it moves.
pub fn fix_pointers(vm: &mut Proxy, _: Oop, table: Oop, offsets: Oop, _count: Oop) -> Answer {
    let starts = starts(vm.heap(), table, offsets)?;
    let bytes = elements_mut::<u8>(vm.heap_mut(), table)?;
    let base = bytes.as_ptr().addr();
    bytes
        .as_chunks_mut()
        .0
        .iter_mut()
        .zip(starts)
        .for_each(|(slot, start)| *slot = (base + start).to_ne_bytes());
    Ok(table)
}

/// Answers the child's id and its status as `waitpid` gives it, or nil unless it has ended.
pub fn reap(vm: &mut Proxy, _: Oop, child: i32) -> Answer<Option<Oop>> {
    let ended = match child {
        -1 => rustix::process::wait(WaitOptions::NOHANG),
        _ => rustix::process::waitpid(process(child)?, WaitOptions::NOHANG),
    };
    Ok(ended.ok().flatten().map(|(child, status)| {
        vm.heap_mut()
            .new_array(&[child.as_raw_pid(), status.as_raw()].map(|number| Oop::small(number.into())))
    }))
}

/// `None` for zero, which stands for this process.
pub fn process(id: i32) -> Answer<Option<Pid>> {
    require(id >= 0, Failure::BadArgument).map(|()| Pid::from_raw(id))
}

struct Doomed {
    children: Vec<i32>,
    signal: i32,
}

impl Default for Doomed {
    fn default() -> Doomed {
        Doomed { children: Vec::new(), signal: libc::SIGTERM }
    }
}

pub fn kill_on_exit(vm: &mut Proxy, _: Oop, children: Oop, signal: Option<i32>) -> Answer<()> {
    vm.sandbox().check_foreign_code()?;
    let id = |child: &Oop| vm.heap().integer_value(*child).filter(|&id: &i32| id > 0);
    let children = vm.heap().array(children).and_then(|children| children.iter().map(id).collect());
    let doomed = vm.state::<Doomed>();
    doomed.children = children.ok_or(Failure::BadArgument)?;
    doomed.signal = signal.unwrap_or(doomed.signal);
    Ok(())
}

/// Signals the processes that the image has asked not to outlive it.
pub fn signal_children_on_exit(vm: &mut Proxy) {
    let Doomed { children, signal } = vm.state::<Doomed>();
    children.drain(..).for_each(|child| _ = simoun_host::unix::kill(child, *signal));
}

/// For a copy of the VM, whose end is not its parent's.
pub fn disown(vm: &mut Proxy) {
    vm.state::<Doomed>().children.clear();
}

pub fn set_group(vm: &mut Proxy, _: Oop, member: i32, group: i32) -> Answer<()> {
    vm.sandbox().check_foreign_code()?;
    rustix::process::setpgid(process(member)?, process(group)?).or(Err(Failure::Generic))
}

pub fn start_session(vm: &mut Proxy, _: Oop) -> Answer<i32> {
    vm.sandbox().check_foreign_code()?;
    rustix::process::setsid().map(Pid::as_raw_pid).or(Err(Failure::Generic))
}

pub fn nice(vm: &mut Proxy, _: Oop, increment: i32) -> Answer<i32> {
    vm.sandbox().check_foreign_code()?;
    rustix::process::nice(increment).or(Err(Failure::Generic))
}
