//! Profiles keep their weights and their names through every format.

use std::io::Read;
use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use quick_xml::events::Event;
use simoun_profiler::export::{Format, difference, read_folded};
use simoun_profiler::{Frame, Kind, Profile, Unit};

const AWKWARD: [&str; 7] =
    ["Magnitude>><", "Boolean>>&", "Pipe>>;", "Größe>>über:", "日本>>a 1", "A>>]]><script>", "B>>\"'"];

fn empty() -> Profile {
    Profile::new(Unit::Samples(Duration::from_millis(1)))
}

fn add(profile: &mut Profile, names: &[&str], kind: Kind, weight: u64) {
    let stack: Vec<_> = names.iter().map(|name| profile.intern(name, kind)).collect();
    profile.add(stack, weight);
}

fn text(format: Format, profile: &Profile) -> String {
    String::from_utf8(format.render(profile).unwrap()).unwrap()
}

fn sorted_stacks(profile: &Profile) -> Vec<(Vec<&Frame>, u64)> {
    let mut stacks: Vec<_> = profile.stacks().collect();
    stacks.sort();
    stacks
}

/// The tooltips, as an XML reader sees them.
fn titles(svg: &str) -> Vec<String> {
    let (mut reader, mut titles) = (quick_xml::Reader::from_str(svg), Vec::new());
    loop {
        match reader.read_event().unwrap() {
            Event::Start(tag) if tag.name().as_ref() == b"title" => {
                let span = reader.read_to_end(tag.name()).unwrap();
                titles.push(
                    quick_xml::escape::unescape(&svg[span.start as usize..span.end as usize])
                        .unwrap()
                        .into_owned(),
                );
            }
            Event::Eof => return titles,
            _ => {}
        }
    }
}

#[test]
fn awkward_names_come_out_right_in_every_format() {
    let mut profile = empty();
    add(&mut profile, &AWKWARD, Kind::Quick, 7);
    let mut pprof = Vec::new();
    flate2::read::GzDecoder::new(&Format::Pprof.render(&profile).unwrap()[..])
        .read_to_end(&mut pprof)
        .unwrap();
    let titles = titles(&text(Format::Flamegraph, &profile));
    for name in AWKWARD {
        assert!(titles.contains(&format!("{name} (7 samples, 100.00%)")), "{name} in {titles:?}");
        assert!(text(Format::Table, &profile).contains(&format!("  {name}\n")));
        assert!(String::from_utf8_lossy(&pprof).contains(name));
    }
    assert_eq!(text(Format::Folded, &profile).split(';').count(), AWKWARD.len());
}

#[test]
fn tiers_have_their_own_colours_but_share_a_row() {
    let mut profile = empty();
    add(&mut profile, &["A>>a"], Kind::Interpreted, 1);
    add(&mut profile, &["A>>a"], Kind::Optimised, 3);
    let svg = text(Format::Flamegraph, &profile);
    let fill = |title: &str| {
        svg.split_once(title).unwrap().1.split("fill=").nth(1).unwrap().split('"').nth(1).unwrap()
    };
    assert_ne!(fill("A&gt;&gt;a (1 "), fill("A&gt;&gt;a (3 "));
    let legend = svg.split_once("id=\"legend\"").unwrap().1;
    assert!(
        legend.contains(&format!("fill=\"{}\"/><text", fill("A&gt;&gt;a (3 ")))
            && legend.contains(">optimised<")
    );
    let table = text(Format::Table, &profile);
    let row: Vec<_> = table.lines().nth(1).unwrap().split_whitespace().collect();
    assert_eq!(row, ["100.0%", "4", "100.0%", "4", "optimised", "A>>a"]);
}

#[test]
fn a_recursion_keeps_two_turns() {
    let mut profile = empty();
    add(&mut profile, &[&["root"][..], &["a", "b", "c"].repeat(100), &["leaf"]].concat(), Kind::Label, 1);
    assert_eq!(text(Format::Folded, &profile), "root;a;b;c;a;b;c;leaf 1\n");
}

#[test]
fn a_full_profile_stops_growing_and_loses_no_weight() {
    let mut profile = empty();
    let frames: Vec<_> = (0..1000).map(|index| profile.intern(&format!("m{index}"), Kind::Quick)).collect();
    frames.iter().for_each(|&outer| frames.iter().for_each(|&inner| profile.add([outer, inner], 1)));
    assert_eq!(profile.total(), 1_000_000);
    assert!(profile.stacks().count() <= 501_000);
}

#[test]
fn a_difference_matches_stacks_across_tiers_and_processes() {
    let before = read_folded("Process 1 (priority 40);A>>a_[0] 10\n".as_bytes()).unwrap();
    let after = read_folded("\u{FEFF}Process 2 (priority 40);A>>a_[j] 40\r\n\r\n".as_bytes()).unwrap();
    let titles = titles(&difference(&before, &after).unwrap());
    assert!(titles.contains(&"A>>a (40 samples, 100.00%; +75.00%)".to_owned()), "{titles:?}");
}

#[test]
fn a_bad_folded_line_is_named() {
    let error = read_folded("a 1\nno count\n".as_bytes()).err().unwrap();
    assert_eq!(error.to_string(), "line 2 is not a stack followed by a count");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 64, ..ProptestConfig::default() })]

    #[test]
    fn any_names_survive_folding_and_drawing(
        stacks in prop::collection::vec((prop::collection::vec(any::<Vec<char>>(), 1..6), 0..9usize, 1..1000u64), 0..8),
    ) {
        let mut profile = empty();
        for (names, kind, weight) in &stacks {
            let names: Vec<_> = names.iter().map(|name| format!("A>>{}", String::from_iter(name).replace('\u{FF1B}', ""))).collect();
            add(&mut profile, &names.iter().map(String::as_str).collect::<Vec<_>>(), Kind::ALL[*kind], *weight);
        }
        prop_assert_eq!(profile.total(), stacks.iter().map(|stack| stack.2).sum::<u64>());
        let read = read_folded(text(Format::Folded, &profile).as_bytes()).unwrap();
        prop_assert_eq!(sorted_stacks(&read), sorted_stacks(&profile));
        let titles = titles(&text(Format::Flamegraph, &profile));
        for frame in profile.stacks().flat_map(|(stack, _)| stack) {
            prop_assert!(titles.iter().any(|title| title.starts_with(&frame.name)));
        }
    }
}
