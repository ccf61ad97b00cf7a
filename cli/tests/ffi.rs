//! Calls to libc and to a library built for the test, while the collector moves everything it can.
#![cfg(feature = "ffi")]

mod support;

use support::{Running, Scratch};

#[test]
fn call_outs_give_the_right_answers() {
    let scratch = Scratch::new();
    scratch.write("library.c", include_str!("host/library.c"));
    scratch.shell("cc -shared -fPIC -O1 library.c -o libours.so").exits(0);
    let mut command = scratch.script(
        &["--headless", "--stress=gc"],
        "SqueakFFIPrims",
        concat!(include_str!("host/external.st"), include_str!("host/ffi.st")),
    );
    let image = Running::start(&mut command);
    image.expect(&["true", "1024.0", "-3", "-2", "'No such file or directory'", "'7 2.5'"]);
    image.expect(&["ExternalAddress", "-1", "#failed"]);
    image.expect(&["-5", "18446744073709551614", "1.5", "2.5", "-4.0", "-6.0", "254", "0.5", "-9"]);
    image.expect(&["200", "#(-56)"]);
    image.expect(&["-13", "-15", "-4", "-2", "-8", "#failed", "#failed"]);
}

#[test]
fn a_library_is_bound_as_it_loads_and_may_use_those_before_it() {
    let scratch = Scratch::new();
    scratch.write("base.c", "int base(void) { return 20; }");
    scratch.write("user.c", "int base(void); int twice(void) { return 2 * base(); }");
    scratch.shell("cc -shared -fPIC base.c -o libbase.so").exits(0);
    scratch.shell("cc -shared -fPIC -Wl,-z,lazy user.c -o libuser.so").exits(0);
    let classes = include_str!("host/external.st");
    let script = "#(('user' 'twice') ('base' 'base') ('user' 'twice')) do: [:each |
        ((ExternalFunction new name: each last module: each first types: #((16r7040004))) calloutWithArgs: #()) say].
        Smalltalk quitPrimitive: 0!";
    Running::start(&mut scratch.script(&["--headless"], "SqueakFFIPrims", &format!("{classes}{script}")))
        .finish()
        .prints("#failed\n20\n40")
        .complains("undefined symbol: base");
}
