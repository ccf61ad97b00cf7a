//! Every requirement of a fast path is put to the test: `guards.st` gives each one operands that fail it.

use simoun_kernel::ImageFormat;

use crate::support::Scratch;

fn agree_with_the_interpreter(format: ImageFormat) {
    let scratch = Scratch::with_image_in(format);
    scratch.write("guards.st", include_str!("guards.st"));
    let [expected, actual] = ["--jit=off", "--jit=eager"]
        .map(|mode| scratch.run(&[mode, "--max-heap=200M", "--headless", "my.image", "-f", "guards.st"]));
    assert!(expected.exits(0).stdout.ends_with("#done\n"));
    let lines = expected.stdout.lines().zip(actual.stdout.lines().chain(std::iter::repeat("")));
    assert_eq!(lines.filter(|(expected, actual)| expected != actual).take(5).collect::<Vec<_>>(), []);
    actual.exits(0);
}

#[test]
fn in_64_bits() {
    agree_with_the_interpreter(ImageFormat::Sista64);
}

#[test]
fn in_32_bits() {
    agree_with_the_interpreter(ImageFormat::Sista32);
}
