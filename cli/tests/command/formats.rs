//! Images of every format: what they see, that they survive saving, and that damage is refused.

use std::fs;
use std::io::Cursor;
use std::path::PathBuf;
use std::process::Command;

use simoun_image::file;
use simoun_vm::{Ending, Options, Vm};

use crate::corpus::copy_of;
use crate::running_out;
use crate::support::{SIMOUN, Scratch, simoun};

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

/// The same image, saved in another format of its family.
fn reformatted(name: &str, format: u32) -> (Scratch, PathBuf) {
    let (scratch, image) = from_corpus(name);
    let mut heap = file::read(fs::File::open(&image).unwrap(), HEAP_LIMIT).unwrap();
    heap.dialect.format = format;
    file::save(&heap, &image).unwrap();
    assert_eq!(fs::read(&image).unwrap()[..4], format.to_le_bytes());
    (scratch, image)
}

fn sees_32_bits((scratch, image): (Scratch, PathBuf)) {
    for mode in MODES {
        let arguments = [&["eval", "--image", image.to_str().unwrap(), "-f", "-"], mode].concat();
        scratch.feed(&arguments, include_str!("../scripts/narrow.st")).prints("'failed:'");
    }
}

fn outlives_runaways((scratch, image): (Scratch, PathBuf)) {
    running_out::a_real_image_goes_on(&scratch, image.to_str().unwrap());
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

const SEGMENTS: &str = include_str!("../scripts/segments.st");

fn has_segments((scratch, image): (Scratch, PathBuf)) {
    let script = format!("{SEGMENTS} (Array new: 1) perform: 'segmentFailures' asSymbol");
    for mode in MODES {
        scratch
            .feed(&[&["eval", "--image", image.to_str().unwrap(), "-f", "-"], mode].concat(), &script)
            .prints("'failed:'");
    }
}

/// Its null sound driver fails to stop sound, so Scratch would open a debugger instead of saving.
fn squeak_vm() -> Vec<String> {
    let plugins = fs::read_dir("/usr/lib/squeak").unwrap().next().unwrap().unwrap().path();
    let plugins = plugins.to_str().unwrap();
    [&format!("{plugins}/squeakvm"), "-plugins", plugins, "-vm-display-null", "-vm-sound-OSS"]
        .map(String::from)
        .into()
}

fn peer_in(variable: &str) -> Vec<String> {
    std::env::var(variable).unwrap().split_whitespace().map(String::from).collect()
}

/// Has Simoun run `script` in a copy of the image, where it is to save and quit. Then the peer and
/// Simoun take turns at that copy, and each turn leaves a note in a file. Answers the notes.
fn take_turns((scratch, image): (Scratch, PathBuf), peer: &[String], script: &str) -> [String; 4] {
    // These images take their own path for Mac Roman or Latin-1.
    let folder = tempfile::tempdir().unwrap();
    fs::read_dir(image.parent().unwrap()).unwrap().map(Result::unwrap).for_each(|file| {
        fs::copy(file.path(), folder.path().join(file.file_name())).unwrap();
    });
    let image = folder.path().join(image.file_name().unwrap());
    let script = script.replace("FOLDER", folder.path().to_str().unwrap());

    let heap = file::read(fs::File::open(&image).unwrap(), HEAP_LIMIT).unwrap();
    let options = Options { image_path: image.clone(), ..Options::default() };
    let mut vm = Vm::new(heap, simoun_plugins::all(), options).unwrap();
    vm.proxy().when_idle(move |vm| {
        let source = vm.heap_mut().new_string(script.replace('\n', "\r").as_bytes());
        vm.fork_send(vm.global_class("Compiler").unwrap(), "evaluate:", &[source]).unwrap();
    });
    assert_eq!(vm.run(), Ending::Quit(0));

    [1, 2, 3, 4].map(|visit| {
        match visit % 2 {
            1 => scratch.spawn(Command::new(&peer[0]).args(&peer[1..]).arg(&image)).finish().exits(0),
            _ => scratch.run(&["--headless", image.to_str().unwrap()]).exits(0),
        };
        fs::read_to_string(folder.path().join(format!("visit{visit}"))).unwrap()
    })
}

/// Each VM resumes what the other saved with the bare primitive, and loads the segment that it stored.
fn alternates(image: (Scratch, PathBuf), peer: Vec<String>) {
    const VISITS: &str = "Processor activeProcess priority: Processor userInterruptPriority.
        1 to: 5 do: [:count |
            stored := Array new perform: 'storeSample' asSymbol.
            Smalltalk snapshotPrimitive ifFalse: [Smalltalk quitPrimitive].
            (StandardFileStream new open: 'FOLDER/visit', count printString forWrite: true)
                nextPutAll: (count * 1.5) printString, ' ', 20 factorial printString, ' ';
                nextPutAll: (Array new perform: 'loadsSample:' asSymbol with: stored) printString;
                close]";
    let expected = ["1.5", "3.0", "4.5", "6.0"].map(|float| format!("{float} 2432902008176640000 true"));
    assert_eq!(take_turns(image, &peer, &format!("| stored | {SEGMENTS} {VISITS}")), expected);
}

/// Each VM starts what the other saved, with all the image's shutting down and starting up.
fn starts_on_both_vms(image: (Scratch, PathBuf)) {
    let notes = take_turns(image, &squeak_vm(), include_str!("../scripts/visits.st"));
    assert_eq!(notes, [1, 2, 3, 4].map(|visit| format!("{visit} with 0 debuggers")));
}

fn draws_as_its_own_vm_does(image: (Scratch, PathBuf)) {
    let [theirs, ours, ..] = take_turns(image, &squeak_vm(), include_str!("../scripts/effects.st"));
    assert_eq!(theirs.lines().count(), 40 * 10);
    ours.lines().zip(theirs.lines()).for_each(|(ours, theirs)| assert_eq!(ours, theirs));
    assert_eq!(ours.len(), theirs.len());
}

fn exchanges_projects(image: (Scratch, PathBuf)) {
    let notes = take_turns(image, &squeak_vm(), include_str!("../scripts/projects.st"));
    assert_eq!(notes, ["#(false 107 1.5)", "#(false 207 3.0)", "#(false 307 4.5)", "#(false 407 6.0)"]);
}

fn reaches_for_its_server((scratch, image): (Scratch, PathBuf)) {
    for mode in MODES {
        let mut command = Command::new(SIMOUN);
        command.arg("--headless").args(mode).arg(&image).env("SERVER_URL", "ws://localhost/io");
        scratch.spawn(&mut command).wait_for("connectToUrl:withEventSemaphore:");
    }
}

macro_rules! tests {
    ($($name:ident $reason:literal: $check:expr;)*) => {$(
        #[test]
        #[ignore = $reason]
        fn $name() {
            $check;
        }
    )*};
}

tests! {
    debian_scratch_runs "needs Debian's scratch": sees_32_bits(debian_scratch());
    debian_scratch_outlives_runaways "needs Debian's scratch": outlives_runaways(debian_scratch());
    debian_scratch_loads_and_saves "needs Debian's scratch": files_are_sound(debian_scratch());
    debian_scratch_has_segments "needs Debian's scratch": has_segments(debian_scratch());
    debian_scratch_alternates "needs Debian's scratch and squeak-vm": alternates(debian_scratch(), squeak_vm());
    debian_scratch_starts_on_both_vms "needs Debian's scratch and squeak-vm": starts_on_both_vms(debian_scratch());
    debian_scratch_has_effects "needs Debian's scratch and squeak-vm": draws_as_its_own_vm_does(debian_scratch());
    etoys_starts_on_both_vms "needs etoys in $SIMOUN_CORPUS, and squeak-vm": starts_on_both_vms(from_corpus("etoys"));
    etoys_exchanges_projects "needs etoys in $SIMOUN_CORPUS, and squeak-vm": exchanges_projects(from_corpus("etoys"));
    etoys_runs "needs etoys in $SIMOUN_CORPUS": sees_32_bits(from_corpus("etoys"));
    etoys_outlives_runaways "needs etoys in $SIMOUN_CORPUS": outlives_runaways(from_corpus("etoys"));
    etoys_alternates "needs etoys in $SIMOUN_CORPUS, and squeak-vm": alternates(from_corpus("etoys"), squeak_vm());
    mini_runs "needs mini in $SIMOUN_CORPUS": sees_32_bits(from_corpus("mini"));
    mini_outlives_runaways "needs mini in $SIMOUN_CORPUS": outlives_runaways(from_corpus("mini"));
    mini_loads_and_saves "needs mini in $SIMOUN_CORPUS": files_are_sound(from_corpus("mini"));
    squeak_3_7_runs "needs squeak37 in $SIMOUN_CORPUS": sees_32_bits(from_corpus("squeak37"));
    squeak_3_7_outlives_runaways "needs squeak37 in $SIMOUN_CORPUS": outlives_runaways(from_corpus("squeak37"));
    cuis_3_runs "needs cuis3 in $SIMOUN_CORPUS": sees_32_bits(from_corpus("cuis3"));
    cuis_3_outlives_runaways "needs cuis3 in $SIMOUN_CORPUS": outlives_runaways(from_corpus("cuis3"));
    cuis_3_alternates "needs cuis3 in $SIMOUN_CORPUS, and squeak-vm": alternates(from_corpus("cuis3"), squeak_vm());
    native_floats_run "needs cuis3 in $SIMOUN_CORPUS": sees_32_bits(reformatted("cuis3", 6505));
    native_floats_alternate "needs cuis3 in $SIMOUN_CORPUS, and squeak-vm": alternates(reformatted("cuis3", 6505), squeak_vm());
    flagged_spur_32_alternates "needs cuis5-32 in $SIMOUN_CORPUS, and $SIMOUN_PEER_32": alternates(reformatted("cuis5-32", 7033), peer_in("SIMOUN_PEER_32"));
    spur_32_runs "needs cuis5-32 in $SIMOUN_CORPUS": sees_32_bits(from_corpus("cuis5-32"));
    spur_32_outlives_runaways "needs cuis5-32 in $SIMOUN_CORPUS": outlives_runaways(from_corpus("cuis5-32"));
    spur_32_loads_and_saves "needs cuis5-32 in $SIMOUN_CORPUS": files_are_sound(from_corpus("cuis5-32"));
    spur_32_has_segments "needs cuis5-32 in $SIMOUN_CORPUS": has_segments(from_corpus("cuis5-32"));
    spur_32_alternates "needs cuis5-32 in $SIMOUN_CORPUS, and $SIMOUN_PEER_32": alternates(from_corpus("cuis5-32"), peer_in("SIMOUN_PEER_32"));
    spur_64_has_segments "needs cuis5 in $SIMOUN_CORPUS": has_segments(from_corpus("cuis5"));
    spur_64_alternates "needs cuis5 in $SIMOUN_CORPUS, and $SIMOUN_PEER": alternates(from_corpus("cuis5"), peer_in("SIMOUN_PEER"));
    code_paradise_starts "needs code-paradise in $SIMOUN_CORPUS": reaches_for_its_server(from_corpus("code-paradise"));
    code_paradise_loads_and_saves "needs code-paradise in $SIMOUN_CORPUS": files_are_sound(from_corpus("code-paradise"));
}

#[test]
#[ignore = "needs cuis5-32 in $SIMOUN_CORPUS"]
fn spur_32_measures_objects_in_its_own_words() {
    let (scratch, image) = from_corpus("cuis5-32");
    let script = "!Object methodsFor: 'checks' stamp: 'x 1/1/2020 00:00'!
        bytesTaken <primitive: 182> ^nil! bytesFor: size <primitive: 181> ^nil! try: size <primitive: 71> ^nil! !
        {(Array new: 10) bytesTaken. Array bytesFor: 10. (String new: 1200) bytesTaken. String bytesFor: 1200.
        Array try: SmallInteger maxVal}";
    scratch.run(&["eval", "--image", image.to_str().unwrap(), script]).prints("#(48 48 1216 1216 nil)");
}

#[test]
fn a_walk_over_instances_outlasts_scavenges() {
    let script = "Object subclass: #Walked instanceVariableNames: 'link' classVariableNames: '' poolDictionaries: '' category: 'Checks'!
        !Object methodsFor: 'checks'!
        firstOne <primitive: 77> ^nil! nextOne <primitive: 78> ^nil! scavenge <primitive: 131>! !
        | kept each met |
        kept := ((1 to: 50) collect: [:index | Walked new]) reversed.
        met := OrderedCollection new.
        each := Walked firstOne.
        [each isNil] whileFalse: [met add: each. nil scavenge. each := each nextOne].
        {met size. kept allSatisfy: [:one | met includes: one]}";
    simoun(&["eval", script]).prints("#(50 true)");
}

#[test]
fn what_code_paradise_asks_for_is_there() {
    Scratch::new().feed(&["eval", "-f", "-"], include_str!("../scripts/code-paradise.st")).prints("#()");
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

#[test]
fn versions_read_as_squeak_and_pharo_expect() {
    let script = "!Object methodsFor: 'checks'!
        attribute: number <primitive: 149> ^nil!
        sources <primitive: 'primitiveInterpreterSourceVersion'> ^nil! !
        #(1004 1007 1010) do: [:each | Transcript show: (nil attribute: each); cr]. nil sources";
    let stdout = simoun(&["eval", script]).exits(0).stdout.clone();
    let [version, interpreter, wakes, sources] = stdout.lines().collect::<Vec<_>>()[..] else {
        panic!("{stdout}")
    };
    for text in [version, interpreter] {
        let package = text.split(' ').find(|word| word.starts_with("VMMaker")).unwrap();
        // Squeak does not trust the image segments of a VM before this one.
        assert!(package.rsplit('.').next().unwrap().parse::<u32>().unwrap() >= 2295);
    }
    assert_eq!(wakes, "AIO");
    assert!(sources.split_once("Date: ").unwrap().1 > "2019-01-05");
}

#[test]
fn what_squeak_sets_as_it_starts_is_kept() {
    let script = "!Object methodsFor: 'checks'!
        parameter: number <primitive: 254> ^#failed!
        parameter: number put: value <primitive: 254> ^#failed! !
        nil parameter: 6 put: ((nil parameter: 44) * 0.9 / 320) rounded; parameter: 48 put: 4 + 16 + 32.
        {(nil parameter: 6) > 0. nil parameter: 48. (nil parameter: 42) > 0. (nil parameter: 65) bitAnd: 1 + 2 + 32}";
    simoun(&["eval", script]).prints("#(true 52 true 35)");
}

#[test]
fn a_missing_primitive_is_named_in_the_log_and_the_statistics() {
    let scratch = Scratch::new();
    scratch.write(
        "odd.st",
        "!Object methodsFor: 'checks'!
        odd <primitive: 'primitiveOdd' module: 'OddPlugin'> ^1! far <primitive: 999> ^2! !
        nil odd + nil far",
    );
    let outcome = scratch.shell("SIMOUN_LOG=info \"$0\" eval --stats stats.json -f odd.st");
    outcome.prints("3").complains("OddPlugin.primitiveOdd of Object>>odd").complains("999 of Object>>far");
    let stats: serde_json::Value = serde_json::from_slice(&scratch.read("stats.json")).unwrap();
    assert_eq!(stats["missing_primitives"], serde_json::json!(["999", "OddPlugin.primitiveOdd"]));
}
