//! Timelines, in the Firefox Profiler's processed format. Each process is a thread, a frame's kind is its
//! category, and the markers are on a thread of the VM's.

use std::io::{Error, ErrorKind, Read, Result};
use std::time::{Duration, Instant};

use fxprof_processed_profile as firefox;
use fxprof_processed_profile::{
    CategoryColor, CategoryHandle, CpuDelta, FrameFlags, FrameInfo, MarkerFieldFlags, MarkerFieldFormat,
    MarkerLocations, MarkerTiming, StaticSchemaMarker, StaticSchemaMarkerField, StringHandle, Timestamp,
};
use rustc_hash::FxHashMap;
use serde::Deserialize;

use crate::{Event, Kind, Profile, Unit};

fn colour(kind: Kind) -> CategoryColor {
    match kind {
        Kind::Interpreted => CategoryColor::Orange,
        Kind::Quick => CategoryColor::Yellow,
        Kind::Optimised => CategoryColor::Green,
        Kind::Inlined => CategoryColor::LightGreen,
        Kind::Primitive => CategoryColor::Blue,
        Kind::Collector => CategoryColor::Red,
        Kind::Runtime => CategoryColor::Purple,
        Kind::Idle => CategoryColor::Transparent,
        Kind::Rust => CategoryColor::Brown,
        Kind::Label => CategoryColor::Gray,
    }
}

fn name_and_kind(event: Event) -> (&'static str, Kind) {
    match event {
        Event::Scavenge => ("Scavenge", Kind::Collector),
        Event::Slice => ("Slice of a collection", Kind::Collector),
        Event::FullCollection => ("Full collection", Kind::Collector),
        Event::Compilation => ("Compilation", Kind::Optimised),
        Event::Deoptimisation => ("Deoptimisation", Kind::Interpreted),
        Event::Invalidation => ("Invalidation", Kind::Runtime),
    }
}

struct Marker {
    name: StringHandle,
    category: CategoryHandle,
    detail: StringHandle,
}

impl StaticSchemaMarker for Marker {
    const UNIQUE_MARKER_TYPE_NAME: &'static str = "Simoun";
    const LOCATIONS: MarkerLocations = MarkerLocations::MARKER_CHART
        .union(MarkerLocations::MARKER_TABLE)
        .union(MarkerLocations::TIMELINE_OVERVIEW);
    const CHART_LABEL: Option<&'static str> = Some("{marker.data.detail}");
    const TABLE_LABEL: Option<&'static str> = Some("{marker.data.detail}");
    const FIELDS: &'static [StaticSchemaMarkerField] = &[StaticSchemaMarkerField {
        key: "detail",
        label: "Detail",
        format: MarkerFieldFormat::String,
        flags: MarkerFieldFlags::SEARCHABLE,
    }];

    fn name(&self, _: &mut firefox::Profile) -> StringHandle {
        self.name
    }

    fn category(&self, _: &mut firefox::Profile) -> CategoryHandle {
        self.category
    }

    fn string_field_value(&self, _: u32) -> StringHandle {
        self.detail
    }

    fn number_field_value(&self, _: u32) -> f64 {
        unreachable!("the one field is a string")
    }
}

pub fn render(profile: &Profile) -> Result<Vec<u8>> {
    let (Some(timeline), Unit::Samples(interval)) = (&profile.timeline, profile.unit) else {
        return Err(Error::new(ErrorKind::InvalidInput, "only a run with --profile writes a timeline"));
    };
    let stamp = |time: Instant| {
        Timestamp::from_nanos_since_reference(
            time.saturating_duration_since(timeline.start.0).as_nanos() as u64
        )
    };
    let (mut out, start) =
        (firefox::Profile::new("Simoun", timeline.start.1.into(), interval.into()), stamp(timeline.start.0));
    out.set_symbolicated(true);
    let categories = Kind::ALL.map(|kind| out.add_category(&kind.name(), colour(kind)));
    let process = out.add_process("Simoun", std::process::id(), start);
    let vm = out.add_thread(process, 0, start, false);
    out.set_thread_name(vm, "Collector and compiler");
    out.set_thread_show_markers_in_timeline(vm, true);
    out.add_initial_visible_thread(vm);
    for marker in &timeline.markers {
        let timing = match marker.time.is_empty() {
            true => MarkerTiming::Instant(stamp(marker.time.start)),
            false => MarkerTiming::Interval(stamp(marker.time.start), stamp(marker.time.end)),
        };
        let (name, kind) = name_and_kind(marker.event);
        let (name, detail) = (out.intern_string(name), out.intern_string(&marker.detail));
        out.add_marker(vm, timing, Marker { name, category: categories[kind as usize], detail });
    }

    let (mut threads, mut stacks) = (FxHashMap::default(), FxHashMap::default());
    for sample in &timeline.samples {
        let (thread, stack) = *stacks.entry(sample.stack).or_insert_with(|| {
            let frames = profile.frames_of(sample.stack);
            let number = threads.len() as u32 + 1;
            let thread = *threads.entry(frames[0]).or_insert_with(|| {
                let thread = out.add_thread(process, number, start, false);
                out.set_thread_name(thread, &frames[0].name);
                out.add_initial_visible_thread(thread);
                thread
            });
            let infos = frames[1..].iter().map(|frame| FrameInfo {
                frame: firefox::Frame::Label(out.intern_string(&frame.name)),
                category_pair: categories[frame.kind as usize].into(),
                flags: FrameFlags::empty(),
            });
            let infos: Vec<_> = infos.collect();
            (thread, out.intern_stack_frames(thread, infos.into_iter()))
        });
        let busy = CpuDelta::from(interval * sample.weight);
        out.add_sample(thread, stamp(sample.time), stack, busy, sample.weight as i32);
    }
    Ok(serde_json::to_vec(&out)?)
}

/// The parts of the format that say what the stacks weigh. Its tables are stored by column.
#[derive(Deserialize)]
struct File {
    meta: Meta,
    threads: Vec<Thread>,
}

#[derive(Deserialize)]
struct Meta {
    /// In milliseconds.
    interval: f64,
    categories: Vec<Named<String>>,
}

#[derive(Deserialize)]
struct Named<T> {
    name: T,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Thread {
    name: String,
    samples: Samples,
    stack_table: Stacks,
    frame_table: Frames,
    func_table: Named<Vec<usize>>,
    string_array: Vec<String>,
}

#[derive(Deserialize)]
struct Samples {
    stack: Vec<Option<usize>>,
    weight: Vec<u32>,
}

#[derive(Deserialize)]
struct Stacks {
    prefix: Vec<Option<usize>>,
    frame: Vec<usize>,
}

#[derive(Deserialize)]
struct Frames {
    func: Vec<usize>,
    category: Vec<usize>,
}

pub fn read(input: impl Read) -> Result<Profile> {
    let File { meta, threads } = serde_json::from_reader(input)?;
    let interval = Duration::try_from_secs_f64(meta.interval / 1e3).map_err(Error::other)?;
    let kinds: Vec<_> = meta.categories.iter().map(|category| Kind::named(&category.name)).collect();
    let mut profile = Profile::new(Unit::Samples(interval));
    for thread in threads {
        thread.add_to(&mut profile, &kinds).ok_or_else(super::damaged)?;
    }
    Ok(profile)
}

impl Thread {
    fn add_to(&self, profile: &mut Profile, kinds: &[Kind]) -> Option<()> {
        let root = profile.intern(&self.name, Kind::Label);
        let frames =
            self.frame_table.func.iter().zip(&self.frame_table.category).map(|(&function, &category)| {
                let name = self.string_array.get(*self.func_table.name.get(function)?)?;
                Some(profile.intern(name, *kinds.get(category)?))
            });
        let frames: Vec<_> = frames.collect::<Option<_>>()?;
        for (&(mut next), &weight) in self.samples.stack.iter().zip(&self.samples.weight) {
            let mut stack = Vec::new();
            while let Some(index) = next {
                stack.push(*frames.get(*self.stack_table.frame.get(index)?)?);
                next = *self.stack_table.prefix.get(index).filter(|&&prefix| prefix < Some(index))?;
            }
            profile.add([root].into_iter().chain(stack.into_iter().rev()), weight.into());
        }
        Some(())
    }
}
