//! The vector engine against Cuis's own, and Balloon against geometry.

mod support;

use std::fs;

#[test]
fn balloon_fills_what_its_shapes_cover() {
    let folder = tempfile::tempdir().unwrap();
    let image = folder.path().join("built-in.image");
    fs::write(&image, simoun_kernel::bootstrap(&[]).unwrap()).unwrap();
    support::run(&image, include_str!("scripts/balloon.st"));
}

#[test]
#[ignore = "needs cuis7 in the corpus"]
fn the_vector_engine_draws_as_cuis_does() {
    let folder = support::copy_from_corpus("cuis7");
    // Cuis logs its changes below the working directory.
    std::env::set_current_dir(folder.path()).unwrap();
    let results = folder.path().join("results.txt");
    let script = format!(
        "{} asFileEntry fileContents: ([{}] on: Error do: [:error | error description]). Smalltalk quitPrimitive: 0",
        support::literal(&results),
        include_str!("scripts/vectors.st"),
    );
    support::run(&folder.path().join("cuis7.image"), &script);
    let results = fs::read_to_string(results).unwrap();
    assert_eq!(results.lines().count(), 20, "{results}");
    for line in results.lines() {
        let counts: Vec<u32> = line.split(' ').map(|count| count.parse().unwrap()).collect();
        let [drawn, different, misplaced] = counts[..] else { panic!("{results}") };
        assert!(drawn > 1000 && different.max(misplaced) < drawn / 25, "{results}");
    }
}
