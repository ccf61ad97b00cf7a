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
