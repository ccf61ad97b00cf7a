//! Images of every format: what they see, that they survive saving, and that damage is refused.

use std::fs;
use std::io::Cursor;
use std::path::PathBuf;
use std::process::Command;

use simoun_image::file;
use simoun_vm::{Ending, Options, Vm};

use crate::corpus::copy_of;
use crate::support::{Scratch, simoun};

const DEBIAN_SCRATCH: &str = "/usr/share/scratch/Scratch.image";
const HEAP_LIMIT: usize = 1 << 30;
const MODES: [&[&str]; 6] = [
    &["--jit=off"],
    &["--jit=quick"],
    &["--jit=on"],
    &["--jit=eager"],
    &["--jit=eager", "--stress=gc"],
    &["--jit=eager", "--stress=deopt"],
];

fn from_corpus(name: &str) -> (Scratch, PathBuf) {
    let (scratch, _) = copy_of(name);
    let mut files = fs::read_dir(scratch.path(name)).unwrap().map(|file| file.unwrap().path());
    let image = files.find(|path| path.extension().is_some_and(|it| it == "image")).unwrap();
    (scratch, image)
}

fn debian_scratch() -> (Scratch, PathBuf) {
    let scratch = Scratch::new();
    let image = scratch.path("Scratch.image");
    scratch.write("Scratch.image", fs::read(DEBIAN_SCRATCH).unwrap());
    (scratch, image)
}

fn sees_32_bits((scratch, image): (Scratch, PathBuf)) {
    for mode in MODES {
        let arguments = [&["eval", "--image", image.to_str().unwrap(), "-f", "-"], mode].concat();
        scratch.feed(&arguments, include_str!("../scripts/narrow.st")).prints("'failed:'");
    }
}

/// Loading what was written, and writing that, changes nothing.
fn survives_saving(original: &[u8]) {
    let save = |bytes: &[u8]| {
        let (heap, mut saved) = (file::read(Cursor::new(bytes), HEAP_LIMIT).unwrap(), Vec::new());
        file::write(&heap, &mut saved).unwrap();
        (heap.dialect, heap.objects().count(), saved)
    };
    let first = save(original);
    assert!(save(&first.2) == first);
}

/// Any word may be spoiled. The loader answers, and most often notices.
fn is_checked(original: &[u8]) {
    let (mut seed, mut refused) = (1996u64, 0);
    for _ in 0..40 {
        let mut bytes = original.to_vec();
        for _ in 0..20 {
            seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            let at = (seed >> 33) as usize % (bytes.len() / 4) * 4;
            bytes[at..at + 4].copy_from_slice(&((seed >> 8) as u32).to_le_bytes());
        }
        refused += usize::from(file::read(Cursor::new(bytes), HEAP_LIMIT).is_err());
    }
    assert!(refused > 30, "only {refused} of 40 were refused");
    let half = file::read(Cursor::new(&original[..original.len() / 2]), HEAP_LIMIT);
    assert!(matches!(half, Err(file::LoadError::Truncated { .. })));
}

fn files_are_sound((_scratch, image): (Scratch, PathBuf)) {
    let bytes = fs::read(image).unwrap();
    survives_saving(&bytes);
    is_checked(&bytes);
}

/// Saves an image that, whenever it is resumed, counts the visit in a file, saves itself and quits.
/// Then the two VMs take turns at it. It skips the image's start-up, which may wait for a user.
fn alternates_with_squeak_vm((scratch, image): (Scratch, PathBuf)) {
    const VISITS: &str = "| count file | count := 0.
        Processor activeProcess priority: Processor userInterruptPriority.
        [true] whileTrue: [
        Smalltalk snapshotPrimitive ifFalse: [Smalltalk quitPrimitive].
        count := count + 1.
        file := StandardFileStream new open: 'FOLDER/visit', count printString forWrite: true.
        file nextPutAll: (count * 1.5) printString, ' ', 20 factorial printString; close]";
    let folder = tempfile::tempdir().unwrap();
    let script = VISITS.replace("FOLDER", folder.path().to_str().unwrap());
    // These images take their own path for Mac Roman or Latin-1.
    fs::read_dir(image.parent().unwrap()).unwrap().map(Result::unwrap).for_each(|file| {
        fs::copy(file.path(), folder.path().join(file.file_name())).unwrap();
    });
    let image = folder.path().join(image.file_name().unwrap());

    let heap = file::read(fs::File::open(&image).unwrap(), HEAP_LIMIT).unwrap();
    let options = Options { image_path: image.clone(), ..Options::default() };
    let mut vm = Vm::new(heap, simoun_plugins::all(), options).unwrap();
    vm.when_idle = Some(Box::new(move |vm| {
        let source = vm.heap.new_string(script.as_bytes());
        vm.fork_send(vm.global_class("Compiler").unwrap(), "evaluate:", &[source]).unwrap();
    }));
    assert_eq!(vm.run(), Ending::Quit(0));

    let plugins = fs::read_dir("/usr/lib/squeak").unwrap().next().unwrap().unwrap().path();
    for (visit, float) in [(1, "1.5"), (2, "3.0"), (3, "4.5"), (4, "6.0")] {
        let mut peer = Command::new(plugins.join("squeakvm"));
        peer.arg("-plugins").arg(&plugins).args(["-vm-display-null", "-vm-sound-null"]).arg(&image);
        match visit % 2 {
            1 => scratch.spawn(&mut peer).finish().exits(0),
            _ => scratch.run(&["--headless", image.to_str().unwrap()]).exits(0),
        };
        let noted = fs::read_to_string(folder.path().join(format!("visit{visit}"))).unwrap();
        assert_eq!(noted, format!("{float} 2432902008176640000"));
    }
}

macro_rules! tests {
    ($($name:ident $reason:literal: $check:ident($image:expr);)*) => {$(
        #[test]
        #[ignore = $reason]
        fn $name() {
            $check($image);
        }
    )*};
}

tests! {
    debian_scratch_runs "needs Debian's scratch": sees_32_bits(debian_scratch());
    debian_scratch_loads_and_saves "needs Debian's scratch": files_are_sound(debian_scratch());
    debian_scratch_alternates "needs Debian's scratch and squeak-vm": alternates_with_squeak_vm(debian_scratch());
    etoys_runs "needs etoys in $SIMOUN_CORPUS": sees_32_bits(from_corpus("etoys"));
    etoys_alternates "needs etoys in $SIMOUN_CORPUS, and squeak-vm": alternates_with_squeak_vm(from_corpus("etoys"));
    mini_runs "needs mini in $SIMOUN_CORPUS": sees_32_bits(from_corpus("mini"));
    mini_loads_and_saves "needs mini in $SIMOUN_CORPUS": files_are_sound(from_corpus("mini"));
    squeak_3_7_runs "needs squeak37 in $SIMOUN_CORPUS": sees_32_bits(from_corpus("squeak37"));
    cuis_3_runs "needs cuis3 in $SIMOUN_CORPUS": sees_32_bits(from_corpus("cuis3"));
    cuis_3_alternates "needs cuis3 in $SIMOUN_CORPUS, and squeak-vm": alternates_with_squeak_vm(from_corpus("cuis3"));
    spur_32_runs "needs cuis5-32 in $SIMOUN_CORPUS": sees_32_bits(from_corpus("cuis5-32"));
    spur_32_loads_and_saves "needs cuis5-32 in $SIMOUN_CORPUS": files_are_sound(from_corpus("cuis5-32"));
    code_paradise_loads_and_saves "needs code-paradise in $SIMOUN_CORPUS": files_are_sound(from_corpus("code-paradise"));
}

#[test]
fn what_pharo_asks_for_is_there() {
    let script = "!ByteArray methodsFor: 'checks'!
        int16At: offset <primitive: 604> ^#failed!
        int16At: offset put: value <primitive: 619> ^#failed!
        doubleAt: offset <primitive: 614> ^#failed!
        doubleAt: offset put: value <primitive: 629> ^#failed!
        characterAt: offset <primitive: 610> ^#failed!
        booleanAt: offset <primitive: 600> ^#failed!
        sameBits: other <primitive: 156> ^#failed!
        parameter: number <primitive: 254> ^#failed!
        parameter: number put: value <primitive: 254> ^#failed!
        attribute: number <primitive: 149> ^#failed! !
        !ByteArray class methodsFor: 'checks'!
        old: size <primitive: 597> ^#failed! !
        | bytes | bytes := ByteArray old: 12.
        bytes int16At: 1 put: -191; doubleAt: 3 put: 2.5; parameter: 79 put: 120.
        {bytes int16At: 1. bytes doubleAt: 3. bytes characterAt: 1. bytes booleanAt: 0. bytes int16At: 11.
        bytes int16At: 0 put: 40000. bytes sameBits: bytes copy. bytes sameBits: (ByteArray new: 12).
        bytes parameter: 79. bytes parameter: 86. bytes attribute: 1201}
            = #(-191 2.5 $A false failed failed true false 120 false '255')";
    simoun(&["eval", script]).prints("true");
}
