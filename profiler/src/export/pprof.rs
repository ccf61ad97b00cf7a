//! pprof's format: a gzipped `perftools.profiles.Profile` message.

use std::io::{Error, Result, Write};

use flate2::{Compression, write::GzEncoder};
use quick_protobuf::Writer;
use rustc_hash::FxHashMap;

use crate::{Frame, Profile, Unit};

/// Field numbers, from `profile.proto`.
mod field {
    pub const SAMPLE_TYPE: u32 = 1;
    pub const SAMPLE: u32 = 2;
    pub const LOCATION: u32 = 4;
    pub const FUNCTION: u32 = 5;
    pub const STRING_TABLE: u32 = 6;
    pub const PERIOD_TYPE: u32 = 11;
    pub const PERIOD: u32 = 12;

    pub const TYPE_NAME: u32 = 1;
    pub const TYPE_UNIT: u32 = 2;
    pub const SAMPLE_LOCATION: u32 = 1;
    pub const SAMPLE_VALUE: u32 = 2;
    pub const ID: u32 = 1;
    pub const LOCATION_LINE: u32 = 4;
    pub const LINE_FUNCTION: u32 = 1;
    pub const FUNCTION_NAME: u32 = 2;
    pub const FUNCTION_FILE: u32 = 4;
}

#[derive(Default)]
struct Message(Vec<u8>);

impl Message {
    const IN_MEMORY: &str = "writing to memory succeeds";

    fn number(mut self, field: u32, value: u64) -> Message {
        Writer::new(&mut self.0)
            .write_with_tag(field << 3, |out| out.write_uint64(value))
            .expect(Self::IN_MEMORY);
        self
    }

    fn bytes(mut self, field: u32, bytes: &[u8]) -> Message {
        const LENGTH_DELIMITED: u32 = 2;
        let tag = field << 3 | LENGTH_DELIMITED;
        Writer::new(&mut self.0).write_with_tag(tag, |out| out.write_bytes(bytes)).expect(Self::IN_MEMORY);
        self
    }

    fn nested(self, field: u32, build: impl FnOnce(Message) -> Message) -> Message {
        self.bytes(field, &build(Message::default()).0)
    }
}

pub fn render(profile: &Profile) -> Result<Vec<u8>> {
    let (measure, unit, period) = match profile.unit {
        Unit::Samples(interval) => {
            ("wall", "nanoseconds", u64::try_from(interval.as_nanos()).map_err(Error::other)?)
        }
        Unit::Bytes => ("alloc_space", "bytes", 1),
    };
    let mut strings = vec![String::new()];
    let mut index_of = |text: &str| {
        strings.push(text.to_owned());
        strings.len() as u64 - 1
    };
    let (measure, unit) = (index_of(measure), index_of(unit));
    let value_type = |it: Message| it.number(field::TYPE_NAME, measure).number(field::TYPE_UNIT, unit);
    let mut message = Message::default()
        .nested(field::SAMPLE_TYPE, value_type)
        .nested(field::PERIOD_TYPE, value_type)
        .number(field::PERIOD, period);

    let mut ids = FxHashMap::<&Frame, u64>::default();
    for (stack, weight) in profile.stacks() {
        let mut sample = Message::default().number(field::SAMPLE_VALUE, weight * period);
        for frame in stack.into_iter().rev() {
            let next = ids.len() as u64 + 1;
            let id = *ids.entry(frame).or_insert(next);
            sample = sample.number(field::SAMPLE_LOCATION, id);
            if id == next {
                // With the kind as its file, `-top` adds up a method's tiers and `-files` tells them apart.
                let (name, file) = (index_of(&frame.name), index_of(&frame.kind.name()));
                message = message
                    .nested(field::FUNCTION, |it| {
                        it.number(field::ID, id)
                            .number(field::FUNCTION_NAME, name)
                            .number(field::FUNCTION_FILE, file)
                    })
                    .nested(field::LOCATION, |it| {
                        it.number(field::ID, id)
                            .nested(field::LOCATION_LINE, |line| line.number(field::LINE_FUNCTION, id))
                    });
            }
        }
        message = message.bytes(field::SAMPLE, &sample.0);
    }
    let message = strings.iter().fold(message, |it, text| it.bytes(field::STRING_TABLE, text.as_bytes()));
    let mut zipped = GzEncoder::new(Vec::new(), Compression::default());
    zipped.write_all(&message.0)?;
    zipped.finish()
}
