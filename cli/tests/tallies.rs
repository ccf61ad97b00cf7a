//! The primitives that an image's own profiler is built on.

mod support;

use support::{Running, Scratch};

/// The script goes on until it has seen both, so a VM that hides them never finishes.
#[test]
fn samples_show_inlined_methods_and_primitives_under_their_senders() {
    for option in ["--jit=off", "--jit=on", "--jit=eager", "--stress=gc"] {
        let scratch = Scratch::new();
        let mut command = scratch.script(&["--headless", option], "", include_str!("host/tallies.st"));
        Running::start(&mut command).expect(&["#failed", "#done"]);
    }
}

#[test]
fn sampled_addresses_lie_in_the_code_of_the_method_that_ran() {
    let scratch = Scratch::new();
    let mut command = scratch.script(&["--headless"], "", include_str!("host/addresses.st"));
    Running::start(&mut command).expect(&["#(false #failed 0 true 1)", "#(50 false #failed 50)", "0"]);
}
