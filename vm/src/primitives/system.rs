//! What the image can ask about the VM and its host, and quitting.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;

use simoun_image::Oop;
use simoun_image::primitive as number;

use super::Index;
use crate::common::Ending;
use crate::plugin::{Answer, Arguments, Failure, Plugin, Transfer, primitive};
use crate::runtime::Vm;

const VERSION: &str = concat!("Simoun ", env!("CARGO_PKG_VERSION"));
/// Squeak reads a number off the end of this, and Pharo warns of an old VM without a date in the
/// next. They name the VMs that Simoun was written to agree with.
const INTERPRETER: &str =
    concat!("Simoun ", env!("CARGO_PKG_VERSION"), " compatible with VMMaker.oscog-eem.3324");
const SOURCES: &str =
    concat!("Simoun ", env!("CARGO_PKG_VERSION"), " compatible with Pharo's VM of Date: 2024-10-16");
const LONGEST_FILE_NAME: &str = "255";

pub const PLUGIN: Plugin = Plugin {
    name: "",
    named: &[
        ("primitiveImageFormatVersion", primitive!(|vm: &mut Vm, _: Oop| Ok(vm.heap.dialect.format))),
        ("primitiveVMVersion", primitive!(version)),
        ("primitiveInterpreterSourceVersion", primitive!(|_: &mut Vm, _: Oop| Ok(SOURCES.to_owned()))),
        ("primitivePlatformSourceVersion", primitive!(version)),
        ("primitiveBytecodeSetsAvailable", primitive!(bytecode_sets)),
        ("primitiveMultipleBytecodeSetsActive", primitive!(multiple_bytecode_sets)),
    ],
    numbered: &[
        (number::QUIT, primitive!(quit)),
        (
            number::EXIT_TO_DEBUGGER,
            primitive!(|vm: &mut Vm, _: Oop| Ok(vm.fault("the image asked for the VM's debugger"))),
        ),
        (number::NOTHING, primitive!(|_: &mut Vm, _: Arguments| Ok(()))),
        (number::VM_PATH, primitive!(vm_folder)),
        (number::ATTRIBUTE, primitive!(attribute)),
        // A plugin that has been loaded stays so, and is not listed.
        (number::FLUSH_MODULES, primitive!(|_: &mut Vm, _: Oop| Ok(()))),
        (number::UNLOAD_MODULE, primitive!(|_: &mut Vm, _: Oop, _module: Oop| Ok(()))),
        (
            number::BUILT_IN_MODULE,
            primitive!(|vm: &mut Vm, _: Oop, index: Index| Ok(vm
                .primitives
                .modules
                .get(index.0)
                .map(ToString::to_string))),
        ),
        (number::EXTERNAL_MODULE, primitive!(|_: &mut Vm, _: Oop, _: Index| Ok(None::<Oop>))),
    ],
};

fn version(_: &mut Vm, _: Oop) -> Answer<String> {
    Ok(VERSION.to_owned())
}

fn bytecode_sets(vm: &mut Vm, _: Oop) -> Answer {
    let names = ["EncoderForV3", "EncoderForV3PlusClosures", "EncoderForSistaV1"]
        .map(|name| vm.heap.new_string(name.as_bytes()));
    Ok(vm.heap.new_array(&names))
}

/// Answers, or first sets, the flag in the format number that a saved image will have.
fn multiple_bytecode_sets(vm: &mut Vm, arguments: Arguments) -> Answer<bool> {
    const FLAG: u32 = simoun_image::Dialect::MULTIPLE_BYTECODE_SETS;
    if arguments.count() > 0 {
        let is_active: bool = arguments.get(&vm.heap, 0)?;
        vm.heap.dialect.format = vm.heap.dialect.format & !FLAG | if is_active { FLAG } else { 0 };
    }
    Ok(vm.heap.dialect.format & FLAG != 0)
}

fn quit(vm: &mut Vm, arguments: Arguments) -> Answer<Transfer> {
    let status = if arguments.count() == 0 { 0 } else { arguments.get(&vm.heap, 0)? };
    Ok(vm.stop(Ending::Quit(status)))
}

fn vm_folder(vm: &mut Vm, _: Oop) -> Answer {
    let folder = std::env::current_exe().or(Err(Failure::NotFound))?.with_file_name("");
    Ok(vm.heap.new_string(folder.as_os_str().as_bytes()))
}

/// The command line is numbered around the image, which is 1; 1001 and up describe the platform.
fn attribute(vm: &mut Vm, _: Oop, number: i64) -> Answer {
    let text: Option<OsString> = match number {
        ..0 => vm.options.vm_arguments.get(number.unsigned_abs() as usize - 1).cloned(),
        0 => std::env::current_exe().ok().map(Into::into),
        1 => Some(vm.image_path.clone().into()),
        2..=1000 => vm.options.image_arguments.get(number as usize - 2).cloned(),
        1001 => Some("unix".into()),
        1002 => Some("linux-gnu".into()),
        1003 => Some(std::env::consts::ARCH.into()),
        1201 => Some(LONGEST_FILE_NAME.into()),
        1005 => Some(vm.window_system.into()),
        1004 | 1007 => Some(INTERPRETER.into()),
        1006 | 1008 => Some(VERSION.into()),
        1009 => Some(SOURCES.into()),
        // Pharo asks whether an idle VM wakes for I/O.
        1010 => Some("AIO".into()),
        _ => None,
    };
    Ok(vm.heap.new_string(text.ok_or(Failure::Generic)?.as_bytes()))
}
