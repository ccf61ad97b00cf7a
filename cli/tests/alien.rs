//! The Alien interface, callbacks from a C library built for the test, and surfaces.
#![cfg(feature = "ffi")]

mod support;

use support::{Outcome, Running, Scratch, in_every_mode};

fn run(options: &[&str], script: &str) -> Outcome {
    let scratch = Scratch::new();
    scratch.write("callers.c", include_str!("host/callers.c"));
    scratch.shell("cc -shared -fPIC -pthread -O1 callers.c -o libcallers.so").exits(0);
    let script = [include_str!("host/external.st"), include_str!("host/alien.st"), script].concat();
    let options = [&["--headless"], options].concat();
    Running::start(&mut scratch.script(
        &options,
        "IA32ABI SqueakFFIPrims SecurityPlugin SurfacePlugin BitBltPlugin",
        &script,
    ))
    .finish()
}

#[test]
fn aliens_hold_data_and_call_functions() {
    run(&["--stress=gc"], include_str!("host/aliens.st")).prints("#passed");
}

fn callbacks_nest_collect_and_switch_process(options: &[&str]) {
    run(options, include_str!("host/callbacks.st")).prints("#passed");
}
in_every_mode!(callbacks_nest_collect_and_switch_process);

#[test]
fn a_callback_from_another_thread_is_refused() {
    let script =
        "((Alien named: 'on_a_thread') call: {Alien unary: [:n | n]}) say. Smalltalk quitPrimitive: 0!";
    run(&[], script).prints("-1").complains("it came on another thread");
}

#[test]
fn endless_nesting_is_refused() {
    let script = "| again | again := Alien unary: [:n | (Alien named: 'call') call: {again. n}].
        ((Alien named: 'call') call: {again. 0}) say. Smalltalk quitPrimitive: 0!";
    run(&[], script).prints("256").complains("nested too deeply");
}

#[test]
fn quitting_in_a_callback_does_not_wait_for_c_to_return() {
    let script = "| quit | quit := Alien unary: [:n | Smalltalk quitPrimitive: 7].
        nil ffi: 'forever' with: {Alien unary: [:n | (Alien named: 'forever') call: {quit}]}!";
    run(&[], script).exits(7);
}

#[test]
fn the_sandbox_forbids_all_of_it() {
    let script = "| call thunk memory |
        call := Alien named: 'call'. thunk := Alien unary: [:n | n]. memory := Alien at: (nil primCalloc: 8).
        nil disableImageWrite.
        {call primCallOutIntegralReturn: nil with: thunk with: 1. nil primAllocateExecutablePage.
        nil primThunkEntryAddress. nil primLoadLibrary: 'callers'. nil primMalloc: 8. memory primSignedByteAt: 1.
        memory primSignedByteAtPut: 1 with: 1. memory primAlienReplace: 1 with: 1 with: 'a' with: 1.
        memory primAddressFieldPut: 0. nil primFree: 8192} do: [:each | each is: #failed].
        #passed say. Smalltalk quitPrimitive: 0!";
    run(&[], script).prints("#passed");
}

fn bit_blt_draws_to_and_from_surfaces(options: &[&str]) {
    run(options, include_str!("host/surfaces.st")).prints("#passed");
}
in_every_mode!(bit_blt_draws_to_and_from_surfaces: off ["--jit=off"] stress_gc ["--jit=eager", "--stress=gc"]);
