//! Plugins in C, built for the test and loaded from files.
#![cfg(feature = "ffi")]

mod support;

use std::process::Command;

use support::{Running, Scratch};

fn build(scratch: &Scratch, folder: &str, name: &str, minor_version: u32) {
    scratch.write("plugin.c", include_str!("host/plugin.c"));
    let options = format!("-std=gnu11 -shared -fPIC -pthread -DNAME='\"{name}\"' -DMINOR={minor_version}");
    scratch.shell(&format!("mkdir -p {folder} && cc {options} plugin.c -o {folder}/{name}.so")).exits(0);
}

/// A primitive of `module` that fails answers its error.
fn script(scratch: &Scratch, options: &[&str], module: &str, script: &str) -> Command {
    let methods = ["Scale: a by", "Fill", "Wrap", "Exchange", "Ring", "Attach", "Unbalanced", "Unsupported", "Absent"].map(|head| {
        let name = head.split(':').next().unwrap();
        format!(
            "!Object methodsFor: 'tests'!\nc{head}: b <primitive: 'primitive{name}' module: '{module}' error: code> ^code! !\n"
        )
    });
    let options = [&["--headless"], options].concat();
    scratch.script(
        &options,
        "FilePlugin AsynchFilePlugin",
        &format!("{}{script}. Smalltalk quitPrimitive: 0!", methods.concat()),
    )
}

#[test]
fn primitives_answer_fail_and_keep_objects_while_those_move() {
    let scratch = Scratch::new();
    build(&scratch, ".", "OurPlugin", 17);
    let calls = "| wrapped bell | (nil cScale: 1.5 by: 3) say. (nil cFill: (String new: 3)) say.
        ({nil cScale: 1 by: 3. nil cFill: 3. nil cUnbalanced: 1. nil cUnsupported: 1. nil cAbsent: 1}
            collect: [:error | (Smalltalk specialObjectsArray at: 52) indexOf: error]) say.
        wrapped := nil cWrap: nil. nil cExchange: 'ke', 'pt'.
        1 to: 3000 do: [:i | nil cFill: (String new: 5000)]. Smalltalk garbageCollect.
        {wrapped last. nil cExchange: 1} say.
        bell := Semaphore new. nil cRing: bell register. bell wait. #rung say";
    for option in ["--stress=gc", "--jit=eager"] {
        Running::start(&mut script(&scratch, &[option], "OurPlugin", calls))
            .finish()
            .prints("4.5\n'xxx'\n#(1 3 5 7 11)\n#('last' 'kept')\n#rung");
    }
}

#[test]
fn a_plugin_links_to_names_in_the_executable() {
    let scratch = Scratch::new();
    build(&scratch, ".", "OurPlugin", 17);
    let calls = "| bell pipe text | bell := Semaphore new. pipe := nil cAttach: bell register. bell wait.
        text := String new: 5.
        ((1 to: 2) collect: [:each | nil asyncFileReadResult: pipe with: text with: 1 with: 5]) say. text say";
    Running::start(&mut script(&scratch, &["--stress=gc"], "OurPlugin", calls))
        .finish()
        .prints("#(5 -2)\n'piped'");
}

const TRY: &str = "((nil cScale: 1.5 by: 2) = 3) say";

#[test]
fn plugins_are_found_by_option_and_by_variable() {
    let scratch = Scratch::new();
    build(&scratch, "elsewhere", "OurPlugin", 12);
    Running::start(&mut script(&scratch, &[], "OurPlugin", TRY)).finish().prints("false");
    Running::start(&mut script(&scratch, &["--plugins", "elsewhere"], "OurPlugin", TRY))
        .finish()
        .prints("true");
    for variable in ["SQUEAK_PLUGINS", "SQUEAK_PLUGIN_PATH", "LD_LIBRARY_PATH"] {
        Running::start(script(&scratch, &[], "OurPlugin", TRY).env(variable, "elsewhere"))
            .finish()
            .prints("true");
    }
}

#[test]
fn neither_the_sandbox_nor_a_built_in_plugin_gives_way_to_a_file() {
    let scratch = Scratch::new();
    for (module, first) in [("OurPlugin", "nil disableFileAccess"), ("ZipPlugin", "nil")] {
        build(&scratch, ".", module, 17);
        Running::start(&mut script(&scratch, &[], module, &format!("{first}. {TRY}")))
            .finish()
            .prints("false");
    }
}

#[test]
fn a_plugin_for_another_version_or_processor_says_so() {
    let scratch = Scratch::new();
    let run = || Running::start(&mut script(&scratch, &[], "OurPlugin", TRY)).finish();
    build(&scratch, ".", "OurPlugin", 99);
    run().prints("false").complains("OurPlugin.so: it was built for another version");

    const MACHINE: usize = 18;
    const RISC_V: u8 = 243;
    let mut library = std::fs::read(scratch.folder().join("OurPlugin.so")).unwrap();
    library[MACHINE] = RISC_V;
    scratch.write("OurPlugin.so", library);
    run().prints("false").complains("OurPlugin.so: it is not a library for this processor");
}
