//! Cases in Cuis 5 must come out as they do on another VM.

mod support;

use std::process::Command;
use std::{env, fs};

/// What the cases write here, and what they write on the peer.
fn run_on_both(cases: &str, lines: usize) -> [String; 2] {
    let folder = support::copy_from_corpus("cuis5-tests");
    let [image, results] = ["tests.image", "results.txt"].map(|name| folder.path().join(name));
    let script = format!(
        "{} [{cases}] on: Error do: [:error | say value: {{error}}].
        {} asFileEntry forceWriteStreamDo: [:file | file nextPutAll: out contents].
        Smalltalk quitPrimitive: 0",
        include_str!("scripts/prelude.st"),
        support::literal(&results),
    );
    let changes = fs::read(image.with_extension("changes")).unwrap();
    support::run(&image, &script);
    let ours = fs::read_to_string(&results).unwrap();

    // Cuis stops to ask about changes that the last run did not save.
    fs::write(image.with_extension("changes"), changes).unwrap();
    fs::remove_file(&results).unwrap();
    let peer = env::var("SIMOUN_PEER").expect("SIMOUN_PEER names the other VM");
    let mut words = peer.split_whitespace();
    let mut command = Command::new(words.next().unwrap());
    assert!(
        command
            .args(words)
            .arg(&image)
            .arg("-s")
            .arg(image.with_file_name("script.st"))
            .status()
            .unwrap()
            .success()
    );
    let theirs = fs::read_to_string(&results).unwrap();
    let outputs = [ours, theirs];
    outputs
        .iter()
        .for_each(|output| assert_eq!(output.lines().count(), lines, "{:?}", output.lines().last()));
    outputs
}

fn compare(cases: &str, lines: usize) {
    let [ours, theirs] = run_on_both(cases, lines);
    ours.lines().zip(theirs.lines()).for_each(|(ours, theirs)| assert_eq!(ours, theirs));
}

/// Edges may fall a pixel apart, so each colour is looked for among the other picture's nearest nine.
#[test]
#[ignore = "needs the cuis5-tests image and SIMOUN_PEER"]
fn balloon() {
    const SIDE: usize = 96;
    const UNSEEN_DIFFERENCE: u8 = 24;
    let is_stray = |picture: &[[u8; 4]], other: &[[u8; 4]], index: usize| {
        let rows = [index.wrapping_sub(SIDE), index, index + SIDE];
        let near = rows.map(|middle| [middle.wrapping_sub(1), middle, middle.wrapping_add(1)]);
        (0..4).any(|channel| {
            let levels = || near.as_flattened().iter().filter_map(|&index| Some(other.get(index)?[channel]));
            let level = picture[index][channel];
            levels().all(|near| near > level.saturating_add(UNSEEN_DIFFERENCE))
                || levels().all(|near| near < level.saturating_sub(UNSEEN_DIFFERENCE))
        })
    };
    let [ours, theirs] = run_on_both(include_str!("scripts/scenes.st"), 72);
    for (scene, lines) in ours.lines().zip(theirs.lines()).enumerate() {
        let [ours, theirs]: [Vec<_>; 2] = [lines.0, lines.1].map(|line| {
            line.split_whitespace().map(|pixel| pixel.parse::<u32>().unwrap().to_le_bytes()).collect()
        });
        assert!(theirs.iter().filter(|&&pixel| pixel != [0xFF; 4]).count() > 500, "scene {scene} is blank");
        let strays = (0..SIDE * SIDE)
            .filter(|&at| is_stray(&ours, &theirs, at) || is_stray(&theirs, &ours, at))
            .count();
        // The peer rounds an oval's control points to whole pixels, which leaves it a little lumpy.
        assert!(strays < 60, "scene {scene} has {strays} stray pixels");
    }
}

#[test]
#[ignore = "needs the cuis5-tests image and SIMOUN_PEER"]
fn bitblt() {
    compare(include_str!("scripts/bitblt.st"), 30000);
}

#[test]
#[ignore = "needs the cuis5-tests image and SIMOUN_PEER"]
fn integers() {
    compare(include_str!("scripts/integers.st"), 8000);
}

#[test]
#[ignore = "needs the cuis5-tests image and SIMOUN_PEER"]
fn strings() {
    compare(include_str!("scripts/strings.st"), 4000);
}

#[test]
#[ignore = "needs the cuis5-tests image and SIMOUN_PEER"]
fn codecs() {
    compare(include_str!("scripts/codecs.st"), 600);
}
