//! Calls to libc and to a library built for the test, while the collector moves everything it can.
#![cfg(feature = "ffi")]

mod host;

use host::{Folder, Running};

#[test]
fn call_outs_give_the_right_answers() {
    let folder = Folder::new();
    folder.write("library.c", include_str!("host/library.c"));
    folder.run("cc -shared -fPIC -O1 library.c -o libours.so");
    let mut command = folder.script(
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
    let folder = Folder::new();
    folder.write("base.c", "int base(void) { return 20; }");
    folder.write("user.c", "int base(void); int twice(void) { return 2 * base(); }");
    folder.run("cc -shared -fPIC base.c -o libbase.so");
    folder.run("cc -shared -fPIC -Wl,-z,lazy user.c -o libuser.so");
    let classes = include_str!("host/external.st");
    let script = "#(('user' 'twice') ('base' 'base') ('user' 'twice')) do: [:each |
        ((ExternalFunction new name: each last module: each first types: #((16r7040004))) calloutWithArgs: #()) say].
        Smalltalk quitPrimitive: 0!";
    let output =
        folder.script(&["--headless"], "SqueakFFIPrims", &format!("{classes}{script}")).output().unwrap();
    assert_eq!(output.stdout, b"#failed\n20\n40\n");
    assert!(String::from_utf8(output.stderr).unwrap().contains("undefined symbol: base"));
}
