//! Pharo's threaded FFI, with libc and a C library built for the test.
#![cfg(feature = "ffi")]

mod support;

use support::{Outcome, Running, Scratch, in_every_mode};

fn run(options: &[&str], script: &str) -> Outcome {
    let scratch = Scratch::new();
    scratch.write("threaded.c", include_str!("host/threaded/library.c"));
    scratch.shell("cc -shared -fPIC -pthread -O1 threaded.c -o libthreaded.so").exits(0);
    let accessors: String = (630..645)
        .map(|load| {
            let store = load + 15;
            format!(
                "!Object methodsFor: 'primitives'!
                load{load}: offset <primitive: {load}> ^#failed!
                store{load}: offset put: value <primitive: {store}> ^#failed! !\n"
            )
        })
        .collect();
    let classes = concat!(include_str!("host/external.st"), include_str!("host/threaded/classes.st"));
    let script = format!("{accessors}{classes}{script} #passed say. Smalltalk quitPrimitive: 0!");
    Running::start(&mut scratch.script(&[&["--headless"], options].concat(), " SecurityPlugin", &script))
        .finish()
}

fn every_runner_passes_every_type(options: &[&str]) {
    run(options, include_str!("host/threaded/calls.st")).prints("#passed");
}
in_every_mode!(every_runner_passes_every_type: off ["--jit=off"] stress_gc ["--jit=eager", "--stress=gc"]);

#[test]
fn values_are_loaded_and_stored_at_addresses() {
    run(&["--stress=gc"], include_str!("host/threaded/memory.st")).prints("#passed");
}

fn callbacks_nest_and_come_from_any_thread(options: &[&str]) {
    run(options, include_str!("host/threaded/callbacks.st")).prints("#passed");
}
in_every_mode!(callbacks_nest_and_come_from_any_thread);

#[test]
fn a_call_is_abandoned_if_its_process_ends_during_a_callback() {
    let script = "| caller done | done := Semaphore new.
        caller := [Runner same call: 'forever' with: {Callback on: [:n | caller terminate. done signal. n]}] newProcess.
        caller resume. done wait. Processor yield.
        (Runner same call: 'call' with: {Callback on: [:n | n * 2]. 4}) is: 9.";
    run(&[], script).prints("#passed").complains("abandoned");
}

#[test]
fn endless_nesting_is_refused() {
    let script = "| again | again := Callback on: [:n | Runner same call: 'call' with: {again. n}].
        (Runner same call: 'call' with: {again. 0}) is: 257.";
    run(&[], script).prints("#passed").complains("nested too deeply");
}

#[test]
fn quitting_in_a_callback_does_not_wait_for_c_to_return() {
    for runner in ["same", "worker"] {
        let script = format!(
            "Runner {runner} call: 'forever' with: {{Callback on: [:n | Smalltalk quitPrimitive: 7]}}."
        );
        run(&[], &script).exits(7);
    }
}

#[test]
fn the_sandbox_forbids_all_of_it() {
    let script = "| function worker memory callback |
        function := Function named: 'abs' types: #(int int). worker := Runner worker.
        memory := nil fFIAllocate: 8. callback := Callback on: [:n | n].
        nil disableImageWrite.
        {nil sameThreadCallout: function with: #(1). worker workerCallout: function with: #(1) with: 1.
        Runner new createWorker. nil loadSymbolFromModule: 'abs' with: nil. nil fFIAllocate: 8. nil fFIFree: memory.
        memory load631: 0. memory store631: 0 put: 1. nil copyFromTo: memory with: memory with: 1.
        nil getObjectFromAddress: 8192. callback registerCallback} do: [:each | each is: #failed].";
    run(&[], script).prints("#passed");
}
