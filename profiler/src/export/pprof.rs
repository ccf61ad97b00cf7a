//! pprof's format: a gzipped `perftools.profiles.Profile` message.

use std::io::{Result, Write};

use flate2::{Compression, write::GzEncoder};
use indexmap::IndexSet;
use pprof::protos::{self, Function, Line, Location, Message, Sample, ValueType};

use crate::{Profile, Unit};

pub fn render(profile: &Profile) -> Result<Vec<u8>> {
    let (measure, unit, period) = match profile.unit {
        Unit::Samples(interval) => ("wall", "nanoseconds", interval.as_nanos() as i64),
        Unit::Bytes => ("alloc_space", "bytes", 1),
    };
    let (mut strings, mut frames) = (IndexSet::from([String::new()]), IndexSet::new());
    let mut index_of = |text: &str| strings.insert_full(text.to_owned()).0 as i64;
    let value_type = ValueType { ty: index_of(measure), unit: index_of(unit) };
    let samples = profile.stacks().map(|(stack, weight)| Sample {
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
