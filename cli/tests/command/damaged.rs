//! Files that are not images, or no longer whole ones.

use std::io::Cursor;
use std::ops::Range;
use std::time::Duration;

use fastrand::Rng;

use crate::support::{Scratch, built_in_image, simoun};

#[test]
fn other_files_are_named_for_what_they_are() {
    let impostors: [(&[u8], &str); 5] = [
        (b"", "an empty file"),
        (b"PK\x03\x04\x14\0\0\0\x08\0", "a zip archive"),
        (b"\x1f\x8b\x08\0\0\0\0\0", "a gzip archive"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 8631904\n", "a Git LFS pointer"),
        (b"'From Cuis 5.0 of 7 November 2016'!\r\r----QUIT----!\r", ".changes"),
    ];
    let scratch = Scratch::new();
    for (contents, cause) in impostors {
        scratch.write("my.image", contents);
        for command in [&["my.image"][..], &["inspect", "my.image"], &["eval", "--image", "my.image", "1"]] {
            scratch.run(command).refuses(cause);
        }
    }
    simoun(&["absent.image"]).refuses("absent.image: No such file");
    simoun(&["."]).refuses("directory");
}

#[test]
fn a_truncated_image_is_refused() {
    let (scratch, image) = (Scratch::new(), built_in_image());
    for length in (1..16).map(|part| image.len() * part / 16).chain([8, 127, 128, image.len() - 1]) {
        scratch.write("my.image", &image[..length]);
        scratch.run(&["my.image"]).refuses("truncated");
    }
}

/// A few changes of one kind, in the header, among the first objects or anywhere.
fn damaged(seed: u64) -> Vec<u8> {
    let (mut image, mut random) = (built_in_image().to_vec(), Rng::with_seed(seed));
    let words = random.choice([16, 2000, image.len() / 8, image.len() / 8, image.len() / 8]).unwrap();
    let kind = random.u8(..3);
    for _ in 0..random.choice([1, 1, 2, 20]).unwrap() {
        let word = random.usize(..words) * 8;
        match kind {
            0 => image[word + random.usize(..8)] = random.u8(..),
            1 => image[word + random.usize(..8)] ^= 1 << random.u8(..8),
            // Another word is often a sound oop, so this gets past the loader.
            _ => {
                let other = random.usize(..image.len() / 8) * 8;
                image.copy_within(other..other + 8, word);
            }
        }
    }
    image
}

fn load_damaged(seeds: Range<u64>) {
    let loaded = |&seed: &u64| {
        let heap = simoun_image::file::read(Cursor::new(damaged(seed)), 32 << 20);
        heap.map(|heap| assert_eq!(heap.verify(), Ok(()), "seed {seed}")).is_ok()
    };
    let count = seeds.clone().filter(loaded).count();
    println!("{count} of {} loaded", seeds.end);
    assert!(count > 0 && count < seeds.count());
}

/// Damage that leaves sound objects can make the Smalltalk do anything, even loop. The VM must survive it.
fn run_damaged(seeds: Range<u64>) {
    let scratch = Scratch::new();
    let script =
        "Smalltalk garbageCollect. (Smalltalk allClasses collect: [:each | each name]) asSet size / 7.0";
    let mut statuses = std::collections::BTreeMap::<Option<i32>, u32>::new();
    let mut crashes = Vec::new();
    for seed in seeds {
        scratch.write("my.image", damaged(seed));
        let mode = ["--jit=off", "--jit=eager"][seed as usize % 2];
        let mut running = scratch.start(&[mode, "--headless", "--max-heap=16M", "my.image", "-e", script]);
        if !running.ends_within(Duration::from_secs(1)) {
            running.signal("TERM");
        }
        let outcome = running.finish();
        *statuses.entry(outcome.status.code()).or_default() += 1;
        // The signal may also come before the command has begun to listen for it.
        let was_terminated = std::os::unix::process::ExitStatusExt::signal(&outcome.status) == Some(15);
        if !was_terminated && (outcome.status.code().is_none() || outcome.stderr.contains("panicked")) {
            crashes.push(format!("seed {seed}: {} {:.300}", outcome.status, outcome.stderr));
        }
    }
    println!("exit statuses: {statuses:?}");
    assert!(crashes.is_empty(), "{}", crashes.join("\n"));
}

#[test]
fn what_loads_is_a_sound_heap() {
    load_damaged(0..1000);
}

#[test]
fn what_runs_ends_without_a_crash() {
    run_damaged(0..300);
}

#[test]
#[ignore = "the long form of the two tests of random damage"]
fn much_more_random_damage() {
    load_damaged(0..20_000);
    run_damaged(0..5000);
}
