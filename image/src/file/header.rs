//! The header of an image file.

use std::io::{self, Read, Seek, SeekFrom, Write};

use byteorder::{BigEndian, ByteOrder, LittleEndian, ReadBytesExt, WriteBytesExt};

use super::LoadError;
use super::spur::SAVED_BASE;
use crate::{Dialect, Heap};

/// What an image asks of its VM, kept in the file's header.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub flags: u64,
    /// Width in the high 16 bits, height in the low.
    pub window_size: u32,
    pub extra_memory: u32,
    pub stack_pages: u16,
    pub code_kilobytes: u16,
    pub eden_bytes: u32,
    pub external_semaphores: u16,
    /// Pharo keeps its version here.
    pub image_version: u16,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings {
            flags: Self::LITTLE_ENDIAN_FLOATS,
            window_size: 1024 << 16 | 768,
            extra_memory: 0,
            stack_pages: 0,
            code_kilobytes: 0,
            eden_bytes: 0,
            external_semaphores: 0,
            image_version: 0,
        }
    }
}

impl Settings {
    pub const FULL_SCREEN: u64 = 1;
    pub const LITTLE_ENDIAN_FLOATS: u64 = 1 << 1;
    /// A preempted process keeps its place at the head of its queue.
    pub const PREEMPTION_KEEPS_PLACE: u64 = 1 << 4;
    pub const QUEUES_WEAKLINGS: u64 = 1 << 6;
    /// Arithmetic primitives fail rather than convert between integers and floats.
    pub const NO_MIXED_ARITHMETIC: u64 = 1 << 8;
    const MIXED_COMPARISON: u64 = 1 << 11;

    /// Whether primitives compare an integer with a float. One flag used to turn off mixed
    /// arithmetic and comparison alike. Newer images set it to turn arithmetic *on*, and have a
    /// second flag for comparison; this reading suits both.
    pub fn mixes_comparisons(&self) -> bool {
        !self.has(Self::NO_MIXED_ARITHMETIC) || self.has(Self::MIXED_COMPARISON)
    }

    pub fn has(&self, flag: u64) -> bool {
        self.flags & flag != 0
    }

    pub fn queues_weaklings(&self) -> bool {
        self.has(Self::QUEUES_WEAKLINGS)
    }
}

pub struct FileHeader {
    pub dialect: Dialect,
    pub is_big_endian: bool,
    pub data_bytes: u64,
    /// Where the heap was when it was saved; the oops in the file count from here.
    pub base: u64,
    pub special_objects: u64,
    pub settings: Settings,
    pub first_segment_bytes: u64,
}

const HEADER_WORDS: usize = 16;
/// An image may be preceded by this much of a `#!` line.
const PREAMBLE_BYTES: u64 = 512;

/// Every format that is known, whether or not it is supported.
fn format_name(format: u32) -> Option<&'static str> {
    Some(match format {
        6502 => "32-bit, without closures",
        6504 | 6505 => "32-bit, before Spur",
        6521 | 7033 => "32-bit Spur",
        68000 | 68002 | 68003 => "64-bit, before Spur",
        68019 => "an early 64-bit Spur",
        68021 | 68533 => "64-bit Spur",
        _ => return None,
    })
}

/// What people most often give in place of an image.
fn impostor(start: &[u8]) -> &'static str {
    match start {
        [] => "an empty file",
        [b'P', b'K', 3, 4, ..] => "a zip archive",
        [0x1F, 0x8B, ..] => "a gzip archive",
        _ if start.starts_with(b"version https://git-lfs") => "a Git LFS pointer",
        _ if start.iter().all(|&byte| byte >= b' ' || byte.is_ascii_whitespace()) => {
            "text, such as a .changes or .sources file"
        }
        _ => "a file of some other kind",
    }
}

impl FileHeader {
    /// In bytes, as it is written.
    pub fn size(dialect: &Dialect) -> usize {
        HEADER_WORDS * dialect.word_size
    }

    /// Makes a written header say that the objects start at `offset` in the file.
    pub fn move_objects(written: &mut [u8], offset: u32) {
        LittleEndian::write_u32(&mut written[4..], offset);
    }

    /// Leaves `file` at the first object.
    pub fn read(file: &mut (impl Read + Seek)) -> Result<FileHeader, LoadError> {
        let mut start = Vec::new();
        file.by_ref().take(PREAMBLE_BYTES + 8 * HEADER_WORDS as u64).read_to_end(&mut start)?;
        let actual = file.seek(SeekFrom::End(0))?;
        let offset = if start.starts_with(b"#!") { PREAMBLE_BYTES } else { 0 };
        let bytes = start.get(offset as usize..).filter(|bytes| bytes.len() >= 4);
        let bytes = bytes.ok_or(LoadError::NotAnImage(impostor(&start)))?;
        let (format, name) = [LittleEndian::read_u32(bytes), BigEndian::read_u32(bytes)]
            .into_iter()
            .find_map(|format| Some((format, format_name(format)?)))
            .ok_or(LoadError::NotAnImage(impostor(&start)))?;
        let dialect = Dialect::of(format).ok_or(LoadError::UnsupportedFormat(format, name))?;
        let is_big_endian = LittleEndian::read_u32(bytes) != format;
        if is_big_endian && dialect.is_spur() {
            return Err(LoadError::UnsupportedFormat(format, "Spur, but big-endian"));
        }
        let parse = if is_big_endian { Self::parse::<BigEndian> } else { Self::parse::<LittleEndian> };
        let shortest = offset + Self::size(&dialect) as u64;
        let (header, header_bytes) = parse(&bytes[4..], dialect, is_big_endian)
            .map_err(|_| LoadError::Truncated { expected: shortest, actual })?;
        let expected = (offset + header_bytes).saturating_add(header.data_bytes);
        if actual < expected {
            return Err(LoadError::Truncated { expected, actual });
        }
        file.seek(SeekFrom::Start(offset + header_bytes))?;
        Ok(header)
    }

    fn parse<Order: ByteOrder>(
        mut bytes: &[u8],
        dialect: Dialect,
        is_big_endian: bool,
    ) -> io::Result<(FileHeader, u64)> {
        let header_bytes = bytes.read_u32::<Order>()?.into();
        let mut words = [0; 6];
        for word in &mut words {
            *word = bytes.read_uint::<Order>(dialect.word_size)?;
        }
        let [data_bytes, base, special_objects, _last_hash, window_size, flags] = words;
        let settings = Settings {
            flags,
            window_size: window_size as u32,
            extra_memory: bytes.read_u32::<Order>()?,
            stack_pages: bytes.read_u16::<Order>()?,
            code_kilobytes: bytes.read_u16::<Order>()?,
            eden_bytes: bytes.read_u32::<Order>()?,
            external_semaphores: bytes.read_u16::<Order>()?,
            image_version: bytes.read_u16::<Order>()?,
        };
        let first_segment_bytes = bytes.read_uint::<Order>(dialect.word_size)?;
        let header = FileHeader {
            dialect,
            is_big_endian,
            data_bytes,
            base,
            special_objects,
            settings,
            first_segment_bytes,
        };
        Ok((header, header_bytes))
    }

    /// For a heap that is saved as one segment, in the host's byte order.
    pub fn of(heap: &Heap, data_bytes: u64, special_objects: u64) -> FileHeader {
        let (dialect, mut settings) = (heap.dialect, heap.settings);
        if !dialect.floats_start_high() {
            settings.flags |= Settings::LITTLE_ENDIAN_FLOATS;
        }
        let first_segment_bytes = if dialect.is_spur() { data_bytes } else { 0 };
        FileHeader {
            dialect,
            is_big_endian: false,
            data_bytes,
            base: SAVED_BASE,
            special_objects,
            settings,
            first_segment_bytes,
        }
    }

    pub fn write(&self, out: &mut impl Write) -> io::Result<()> {
        let (mut bytes, settings, word_size) = (Vec::new(), &self.settings, self.dialect.word_size);
        bytes.write_u32::<LittleEndian>(self.dialect.format)?;
        bytes.write_u32::<LittleEndian>(Self::size(&self.dialect) as u32)?;
        let (hash_seed, window_size) = (u64::from(self.data_bytes as u32 | 1), settings.window_size.into());
        for word in [self.data_bytes, self.base, self.special_objects, hash_seed, window_size, settings.flags]
        {
            bytes.write_uint::<LittleEndian>(word, word_size)?;
        }
        bytes.write_u32::<LittleEndian>(settings.extra_memory)?;
        bytes.write_u16::<LittleEndian>(settings.stack_pages)?;
        bytes.write_u16::<LittleEndian>(settings.code_kilobytes)?;
        bytes.write_u32::<LittleEndian>(settings.eden_bytes)?;
        bytes.write_u16::<LittleEndian>(settings.external_semaphores)?;
        bytes.write_u16::<LittleEndian>(settings.image_version)?;
        bytes.write_uint::<LittleEndian>(self.first_segment_bytes, word_size)?;
        bytes.resize(Self::size(&self.dialect), 0);
        out.write_all(&bytes)
    }
}
