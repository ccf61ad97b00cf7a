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
