//! Profiles keep their weights and their names through every format.

use std::io::Read;
use std::time::{Duration, Instant};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use quick_xml::events::Event;
use simoun_profiler::export::Format;
use simoun_profiler::{Frame, Kind, Profile, Unit, View};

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
    viewed(format, profile, View::default())
}

fn viewed(format: Format, profile: &Profile, view: View) -> String {
    String::from_utf8(format.render(profile, &view).unwrap()).unwrap()
}

fn read_folded(text: impl AsRef<[u8]>) -> std::io::Result<Profile> {
    Format::Folded.read(text.as_ref())
}

/// The words of each row of the first table.
fn rows(table: &str) -> Vec<Vec<&str>> {
    table
        .lines()
        .skip(3)
        .take_while(|row| !row.is_empty())
        .map(|row| row.split_whitespace().collect())
        .collect()
}

fn difference(format: Format, before: &str, after: &str) -> String {
    format
        .render_difference([&read_folded(before).unwrap(), &read_folded(after).unwrap()], &View::default())
        .unwrap()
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
    flate2::read::GzDecoder::new(&Format::Pprof.render(&profile, &View::default()).unwrap()[..])
        .read_to_end(&mut pprof)
        .unwrap();
    let titles = titles(&viewed(Format::Flamegraph, &profile, View { is_unfolded: true, ..View::default() }));
    for name in AWKWARD {
        assert!(titles.contains(&format!("{name} (7 ms, 100.00%; 100% quick)")), "{name} in {titles:?}");
        let mut alone = empty();
        add(&mut alone, &[name], Kind::Quick, 1);
        assert!(text(Format::Table, &alone).contains(&format!("  {name}\n")));
        assert!(String::from_utf8_lossy(&pprof).contains(name));
    }
    assert_eq!(text(Format::Folded, &profile).split(';').count(), AWKWARD.len());
}

#[test]
fn a_method_is_one_frame_and_one_row_unless_its_tiers_are_split() {
    let mut profile = empty();
    add(&mut profile, &["A>>a"], Kind::Interpreted, 1);
    add(&mut profile, &["A>>a"], Kind::Optimised, 3);
    let svg = text(Format::Flamegraph, &profile);
    assert!(titles(&svg).contains(&"A>>a (4 ms, 100.00%; 25% interpreted, 75% optimised)".into()), "{svg}");
    assert_eq!(
        ["#f4a259", "#6cc57c"].map(|colour| svg.matches(&format!("stop-color=\"{colour}")).count()),
        [2, 6]
    );
    assert_eq!(
        rows(&text(Format::Table, &profile)),
        [["100.0%", "4", "100.0%", "100.0%", "optimised", "A>>a"]]
    );
    let split = titles(&viewed(Format::Flamegraph, &profile, View { splits_tiers: true, ..View::default() }));
    assert!(split.contains(&"A>>a (1 ms, 25.00%; 100% interpreted)".into()), "{split:?}");
}

#[test]
fn the_library_and_the_vm_are_charged_to_the_method_that_called_them() {
    let profile = read_folded(
        "A>>main_[0];A>>find_[j];Collection>>detect:_[i];[] in A>>find_[i];String>>=_[p];(primitive 158)_[p] 50
        A>>main_[0];A>>find_[j];Collection>>detect:_[i] 10
        A>>main_[0];A>>make_[j];(scavenge)_[g] 25
        A>>main_[0] 15
        A>>idle_[0];(idle)_[z] 900",
    );
    let table = text(Format::Table, &profile.unwrap());
    let rows: Vec<_> = rows(&table).iter().map(|row| format!("{} {}", row[0], row[5..].join(" "))).collect();
    assert_eq!(
        rows,
        [
            "60.0% A>>find 83% String>>=, from A>>main",
            "25.0% A>>make 100% (scavenge), from A>>main",
            "15.0% A>>main"
        ]
    );
}

#[test]
fn a_library_method_that_is_slow_for_everyone_is_charged_itself() {
    let stacks: String =
        (0..10).map(|caller| format!("A>>m{caller}_[0];Set>>add:_[0];Set>>grow_[0] 5\n")).collect();
    assert_eq!(rows(&text(Format::Table, &read_folded(stacks).unwrap()))[0][5], "Set>>add:");
}

#[test]
fn a_trunk_is_folded_and_views_leave_out_what_they_should() {
    let trunk: String = (0..25).map(|level| format!("Boot>>m{level}_[0];")).collect();
    let stacks = format!(
        "Process 1 'UI';{trunk}A>>a_[0] 60\nProcess 1 'UI';{trunk}A>>b_[0];A>>c_[0] 40\nProcess 2;B>>b_[0] 9"
    );
    let profile = read_folded(stacks).unwrap();
    let titles = titles(&text(Format::Flamegraph, &profile));
    assert!(
        titles.iter().any(|title| title.starts_with("… 24 frames (100, 91.74%; Boot>>m0, Boot>>m1, ")),
        "{titles:?}"
    );
    assert_eq!(titles.iter().filter(|title| title.starts_with("Boot")).count(), 1);
    let folded = |view| viewed(Format::Folded, &profile, view);
    assert_eq!(folded(View { focus: Some("A>>b".into()), ..View::default() }), "A>>b_[0];A>>c_[0] 40\n");
    assert_eq!(
        folded(View { process: Some("Process 2".into()), ..View::default() }),
        "Process 2;B>>b_[0] 9\n"
    );
}

#[test]
fn a_flamegraph_of_very_many_stacks_stays_small() {
    let mut profile = empty();
    for tower in 0..1500 {
        let names: Vec<_> =
            (0..30).map(|level| format!("SomeLongClassName{tower}>>andALongSelector{level}:")).collect();
        add(&mut profile, &names.iter().map(String::as_str).collect::<Vec<_>>(), Kind::Quick, 1500 + tower);
    }
    let svg = viewed(Format::Flamegraph, &profile, View { is_unfolded: true, ..View::default() });
    assert!((1_000_000..1_500_000).contains(&svg.len()), "{}", svg.len());
}

#[test]
fn a_timeline_is_read_back_whole() {
    let mut profile = empty();
    profile.keep_timeline();
    for (process, name, weight) in
        [("Process 1", AWKWARD[4], 2), ("Process 2", "A>>a", 1), ("Process 1", "A>>a", 4)]
    {
        let frames = [profile.intern(process, Kind::Label), profile.intern(name, Kind::Inlined)];
        let stack = profile.add(frames, weight);
        profile.note_time(stack, weight, Instant::now());
    }
    let read = Format::Timeline.read(text(Format::Timeline, &profile).as_bytes()).unwrap();
    assert_eq!((read.unit, sorted_stacks(&read)), (profile.unit, sorted_stacks(&profile)));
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
    frames.iter().for_each(|&outer| frames.iter().for_each(|&inner| _ = profile.add([outer, inner], 1)));
    assert_eq!(profile.total(), 1_000_000);
    assert!(profile.stacks().count() <= 501_000);
}

/// Fifty methods under two callers, sampled at random with a seed. `extra` is the share that is added to
/// the seventh.
fn run(seed: u64, samples: u32, extra: f64) -> String {
    let mut random = fastrand::Rng::with_seed(seed);
    let line = |_| {
        let method = if random.f64() < extra { 7 } else { random.u32(0..50).min(random.u32(0..50)) };
        format!("Process {seed};A>>main_[0];A>>part{}_[1];B>>m{method}_[j] 1\n", method % 2)
    };
    (0..samples).map(line).collect()
}

#[test]
fn a_difference_marks_a_tenth_and_no_noise_whatever_the_speed_of_the_machine() {
    for (seed, samples) in (1..).zip([1400, 2000, 2200, 3000]) {
        let same = difference(Format::Table, &run(0, 2000, 0.0), &run(seed, samples, 0.0));
        assert!(same.ends_with("No method changed by more than the noise.\n"), "{same}");
        let slower = difference(Format::Table, &run(0, 2000, 0.0), &run(seed, samples, 0.1));
        assert_eq!([rows(&slower)[0][0], rows(&slower)[0][4]], ["grew", "B>>m7"], "{slower}");
        assert!(rows(&slower)[1][0].ends_with('%'), "{slower}");
    }
}

#[test]
fn what_has_gone_is_drawn() {
    let before = "Process 1;A>>a_[0] 400\nProcess 1;A>>gone_[0] 100";
    let svg = difference(Format::Flamegraph, before, "\u{FEFF}Process 2;A>>a_[j] 410\r\n\r\n");
    let fill =
        |title: &str| svg.split_once(title).unwrap().1.split("fill=\"").nth(1).unwrap()[..7].to_owned();
    assert_eq!(fill("A&gt;&gt;gone (100 before, 0 after)"), "#8ab4ff");
    assert_eq!(fill("A&gt;&gt;a (400 before, 410 after)"), "#ececec");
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
        stacks in prop::collection::vec((prop::collection::vec(any::<Vec<char>>(), 1..6), 0..9usize, 10..1000u64), 0..8),
    ) {
        let mut profile = empty();
        for (names, kind, weight) in &stacks {
            let names: Vec<_> = names.iter().map(|name| format!("A>>{}", String::from_iter(name).replace('\u{FF1B}', ""))).collect();
            add(&mut profile, &names.iter().map(String::as_str).collect::<Vec<_>>(), Kind::ALL[*kind], *weight);
        }
        prop_assert_eq!(profile.total(), stacks.iter().map(|stack| stack.2).sum::<u64>());
        let read = read_folded(text(Format::Folded, &profile).as_bytes()).unwrap();
        prop_assert_eq!(sorted_stacks(&read), sorted_stacks(&profile));
        let read = Format::Pprof.read(&Format::Pprof.render(&profile, &View::default()).unwrap()[..]).unwrap();
        prop_assert_eq!((read.unit, sorted_stacks(&read)), (profile.unit, sorted_stacks(&profile)));
        let titles = titles(&viewed(Format::Flamegraph, &profile, View { is_unfolded: true, ..View::default() }));
        for frame in profile.stacks().flat_map(|(stack, _)| stack) {
            prop_assert!(titles.iter().any(|title| title.starts_with(&frame.name)));
        }
    }
}
