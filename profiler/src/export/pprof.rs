//! pprof's format: a gzipped `perftools.profiles.Profile` message.

use std::io::{Error, Read, Result, Write};
use std::time::Duration;

use flate2::{Compression, read::GzDecoder, write::GzEncoder};
use indexmap::IndexSet;
use pprof::protos::{self, Function, Line, Location, Message, Sample, ValueType};
use rustc_hash::FxHashMap;

use crate::{Kind, Profile, Unit, View};

/// Bytes, once unzipped.
const LARGEST: u64 = 1 << 30;

pub fn render(profile: &Profile, view: &View) -> Result<Vec<u8>> {
    let (measure, unit, period) = match profile.unit {
        Unit::Samples(interval) => ("wall", "nanoseconds", interval.as_nanos() as i64),
        Unit::Bytes => ("alloc_space", "bytes", 1),
        Unit::Unknown => ("samples", "count", 1),
    };
    let (mut strings, mut frames) = (IndexSet::from([String::new()]), IndexSet::new());
    let mut index_of = |text: &str| strings.insert_full(text.to_owned()).0 as i64;
    let value_type = ValueType { ty: index_of(measure), unit: index_of(unit) };
    let samples = view.stacks(profile).map(|(stack, weight)| Sample {
        location_id: stack.into_iter().rev().map(|frame| frames.insert_full(frame).0 as u64 + 1).collect(),
        value: vec![(weight as i64).saturating_mul(period)],
        label: Vec::new(),
    });
    let sample = samples.collect();
    // With the kind as its file, `-top` adds up a method's tiers and `-files` tells them apart.
    let function = (1..).zip(&frames).map(|(id, frame)| Function {
        id,
        name: index_of(&frame.name),
        filename: index_of(&frame.kind.name()),
        ..Function::default()
    });
    let location = |id| Location { id, line: vec![Line { function_id: id, line: 0 }], ..Location::default() };
    let message = protos::Profile {
        sample,
        function: function.collect(),
        location: (1..=frames.len() as u64).map(location).collect(),
        string_table: strings.into_iter().collect(),
        sample_type: vec![value_type.clone()],
        period_type: Some(value_type),
        period,
        ..protos::Profile::default()
    };
    let mut zipped = GzEncoder::new(Vec::new(), Compression::default());
    zipped.write_all(&message.encode_to_vec())?;
    zipped.finish()
}

pub fn read(input: impl Read) -> Result<Profile> {
    let mut bytes = Vec::new();
    if GzDecoder::new(input).take(LARGEST).read_to_end(&mut bytes)? as u64 == LARGEST {
        return Err(Error::other("it unzips to more than 1 GB"));
    }
    profile_of(&protos::Profile::decode(&bytes[..])?).ok_or_else(super::damaged)
}

fn profile_of(message: &protos::Profile) -> Option<Profile> {
    let text = |index: i64| message.string_table.get(index as usize);
    let period = message.period.max(1) as u64;
    let (unit, step) = match text(message.sample_type.last()?.unit)?.as_str() {
        "nanoseconds" => (Unit::Samples(Duration::from_nanos(period)), period),
        "bytes" => (Unit::Bytes, 1),
        _ => (Unit::Unknown, 1),
    };
    let (mut profile, mut total) = (Profile::new(unit), 0u64);
    let functions = (message.function.iter())
        .map(|it| Some((it.id, profile.intern(text(it.name)?, Kind::named(text(it.filename)?)))));
    let functions: FxHashMap<_, _> = functions.collect::<Option<_>>()?;
    let locations: FxHashMap<_, _> = message.location.iter().map(|it| (it.id, &it.line)).collect();
    for sample in &message.sample {
        let weight = u64::try_from(*sample.value.last()?).ok()? / step;
        total = total.checked_add(weight).filter(|&sum| sum <= super::HEAVIEST)?;
        let mut stack = Vec::new();
        for id in sample.location_id.iter().rev() {
            for line in locations.get(id)?.iter().rev() {
                stack.push(*functions.get(&line.function_id)?);
            }
        }
        profile.add(stack, weight);
    }
    Some(profile)
}
