//! The bytecodes for `value` and `value:` activate a closure, whatever the image has done to its methods.

use simoun_kernel::{ImageFormat, bootstrap_in};

use crate::support::{Scratch, in_every_mode};

/// What tells an image for Pharo's VM.
const PHARO: &str = "
Object subclass: #CommandLineArguments instanceVariableNames: '' classVariableNames: '' poolDictionaries: '' category: ''!
Object subclass: #TFRunner instanceVariableNames: '' classVariableNames: '' poolDictionaries: '' category: ''!";

fn run(format: ImageFormat, classes: &str, options: &[&str], [none, one]: [&str; 2]) {
    let scratch = Scratch::new();
    scratch.write("my.image", bootstrap_in(format, &[classes]).unwrap());
    scratch.write("script.st", include_str!("../scripts/values.st"));
    // The last three are a wrong argument count, and `perform:` of each selector.
    let replaced = |what| {
        let [none, one] = [none, one].map(|answer| answer.replace('?', what));
        format!("#({none} {none} {one} {one} {what} {what} {what})")
    };
    let plain = "#(1 1 2 2 #refused 1 2)";
    let lines = [plain, &replaced("#method"), &replaced("#object"), plain].join("\n");
    scratch.run(&[options, &["--headless", "my.image", "-s", "script.st"]].concat()).prints(&lines);
}

fn each_reference_vm_takes_one_class_of_closure_for_granted(options: &[&str]) {
    run(ImageFormat::V3In64, "", options, ["1", "2"]);
    run(ImageFormat::Sista64, PHARO, options, ["1", "2"]);
    run(ImageFormat::Sista64, "", options, ["?", "?"]);
}
in_every_mode!(each_reference_vm_takes_one_class_of_closure_for_granted);
