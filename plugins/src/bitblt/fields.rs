//! Reading and checking the instance variables of a BitBlt and its forms.

use simoun_image::{Heap, Oop};
use simoun_vm::plugin::{Answer, Failure, FromOop};

use super::color_map::{ChannelShifts, ColorMap};
use super::copy::{Blit, Measurements, NO_HALFTONE, Rectangle, Source};
use super::form::Layout;
use super::outside::{self, Pixels};
use super::rules::{Rule, RuleArguments};
use crate::objects::{exactly, field, require};

pub mod slot {
    pub const DEST_FORM: usize = 0;
    pub const SOURCE_FORM: usize = 1;
    pub const HALFTONE: usize = 2;
    pub const RULE: usize = 3;
    /// The width and the height follow these two.
    pub const DEST_X: usize = 4;
    pub const DEST_Y: usize = 5;
    pub const SOURCE_X: usize = 8;
    pub const SOURCE_Y: usize = 9;
    /// The y, the width and the height follow.
    pub const CLIP_X: usize = 10;
    pub const COLOR_MAP: usize = 14;
    pub const COUNT: usize = 15;
    /// A WarpBlt adds an x, a y and a z for each of four corners.
    pub const FIRST_CORNER: usize = COUNT;
    pub const CORNER_SIZE: usize = 3;
}

mod form_slot {
    pub const BITS: usize = 0;
    pub const WIDTH: usize = 1;
    pub const HEIGHT: usize = 2;
    pub const DEPTH: usize = 3;
}

mod map_slot {
    pub const SHIFTS: usize = 0;
    pub const MASKS: usize = 1;
    pub const COLORS: usize = 2;
}

/// A SmallInteger, or a Float cut to one. Huge ones, which mean "no limit", are made safe to add.
pub struct Coordinate(pub i64);

impl FromOop for Coordinate {
    #[inline(always)]
    fn from_oop(heap: &Heap, oop: Oop) -> Option<Coordinate> {
        const FAR: i64 = 1 << 48;
        #[cold]
        fn truncated(heap: &Heap, float: Oop) -> Option<i64> {
            heap.float_value(float).filter(|float| float.abs() <= i32::MAX.into()).map(|float| float as i64)
        }
        Some(Coordinate(if oop.is_small() { oop.untagged().clamp(-FAR, FAR) } else { truncated(heap, oop)? }))
    }
}

/// A Form whose bits are enough for its extent and depth.
#[derive(Clone, Copy)]
pub struct Form {
    pub object: Oop,
    pub bits: Oop,
    pub layout: Layout,
}

impl Form {
    #[inline]
    pub fn of(heap: &Heap, object: Oop) -> Answer<Form> {
        let Some(slots @ [_, _, _, _, ..]) = heap.pointers(object) else { return Err(Failure::BadReceiver) };
        let bits = heap.follow(slots[form_slot::BITS]);
        let layout = || {
            let number =
                |index: usize| Coordinate::from_oop(heap, slots[index]).map(|Coordinate(value)| value);
            let words = heap.bits::<u32>(bits)?.len();
            Layout::new(
                number(form_slot::WIDTH)?,
                number(form_slot::HEIGHT)?,
                number(form_slot::DEPTH)?,
                words,
            )
        };
        let layout = layout().or_else(|| Pixels::of(bits).map(|pixels| pixels.layout));
        Ok(Form { object, bits, layout: layout.ok_or(Failure::BadReceiver)? })
    }

    pub fn words<'heap>(&self, heap: &'heap Heap) -> &'heap [u32] {
        heap.bits(self.bits).unwrap_or_default()
    }
}

/// The `bits` of a BitBlt's destination and source, whatever they are.
#[cfg(feature = "ffi")]
pub fn bits_of_forms(heap: &Heap, bit_blt: Oop) -> [Oop; 2] {
    [slot::DEST_FORM, slot::SOURCE_FORM].map(|form| heap.fetch(heap.fetch(bit_blt, form), form_slot::BITS))
}

pub struct Fields {
    pub rule: Rule,
    pub dest: Form,
    pub source: Option<Form>,
    /// Words, and how many of them are rows of the pattern.
    halftone: Option<(Oop, usize)>,
    /// Words, or nil.
    pub map_table: Oop,
    /// The map, but for its table.
    map: ColorMap<'static>,
    target: Rectangle,
    source_x: i64,
    source_y: i64,
    clip: Rectangle,
}

impl Fields {
    pub fn of(heap: &Heap, bit_blt: Oop) -> Answer<Fields> {
        let slots = heap
            .pointers(bit_blt)
            .and_then(<[Oop]>::first_chunk::<{ slot::COUNT }>)
            .ok_or(Failure::BadReceiver)?;
        let rule = slots[slot::RULE].as_small().and_then(Rule::numbered).ok_or(Failure::BadReceiver)?;
        let rule = if matches!(rule, Rule::Multiply) && !heap.dialect.is_spur() {
            Rule::ClassicMultiply
        } else {
            rule
        };
        let input = |index: usize| heap.not_nil(heap.follow(slots[index])).filter(|_| !rule.ignores_source());
        let dest = Form::of(heap, heap.follow(slots[slot::DEST_FORM]))?;
        let source = input(slot::SOURCE_FORM).map(|form| Form::of(heap, form)).transpose()?;
        let number = |index: usize, default: usize| match heap.not_nil(slots[index]) {
            Some(oop) => {
                Coordinate::from_oop(heap, oop).map(|Coordinate(value)| value).ok_or(Failure::BadReceiver)
            }
            None => Ok(default as i64),
        };
        let rectangle = |first: usize| {
            let (width, height) =
                (number(first + 2, dest.layout.width)?, number(first + 3, dest.layout.height)?);
            Ok(Rectangle { x: number(first, 0)?, y: number(first + 1, 0)?, width, height })
        };
        let mut fields = Fields {
            rule,
            dest,
            source,
            halftone: input(slot::HALFTONE).map_or(Ok(None), |halftone| halftone_rows(heap, halftone))?,
            map_table: heap.nil(),
            map: ColorMap::default(),
            target: rectangle(slot::DEST_X)?,
            source_x: 0,
            source_y: 0,
            clip: rectangle(slot::CLIP_X)?,
        };
        if let Some(source) = source {
            (fields.source_x, fields.source_y) = (number(slot::SOURCE_X, 0)?, number(slot::SOURCE_Y, 0)?);
            fields.read_color_map(heap, heap.follow(slots[slot::COLOR_MAP]), source.layout.depth)?;
        }
        Ok(fields)
    }

    /// A map is nil, a table of words, or a ColorMap with shifts and masks as well.
    fn read_color_map(&mut self, heap: &Heap, map: Oop, source_depth: u32) -> Answer<()> {
        let explicit = heap.pointers(map).is_some_and(|slots| slots.len() > map_slot::COLORS);
        self.map_table = if explicit { heap.fetch(map, map_slot::COLORS) } else { map };
        let size = heap
            .not_nil(self.map_table)
            .map_or(Some(0), |table| heap.elements::<u32>(table).map(<[u32]>::len));
        let size = size.filter(|&size| size == 0 || size.is_power_of_two()).ok_or(Failure::BadReceiver)?;
        self.map.explicit = explicit;
        if !explicit {
            self.map.shifts = ChannelShifts::between(source_depth, self.dest.layout.depth, size);
        } else if let (Some(masks), Some(shifts)) =
            (field(heap, map, map_slot::MASKS)?, field(heap, map, map_slot::SHIFTS)?)
        {
            self.map.shifts = ChannelShifts::new(exactly(heap, masks)?, exactly(heap, shifts)?);
        }
        Ok(())
    }

    /// Fails if the destination's bits are read-only, or are also the halftone or the map.
    #[inline]
    pub fn borrow<'a>(&self, heap: &'a mut Heap, arguments: RuleArguments<'a>) -> Answer<Blit<'a>> {
        let (map_table, source) = (heap.not_nil(self.map_table), self.source.map(|source| source.bits));
        if self.dest.bits.is_small() || source.is_some_and(Oop::is_small) {
            let (dest_bits, source_bits, heap) = outside::borrow(heap, self.dest.bits, source)?;
            let others = |object| (object != self.dest.bits).then(|| heap.bits(object)).flatten();
            return self.blit(dest_bits, source_bits, others, map_table, arguments);
        }
        let (dest_bits, others) = heap.bits_mut_and_others(self.dest.bits).ok_or(Failure::NoModification)?;
        let others = |object| others.bits(object);
        self.blit(dest_bits, source.and_then(others), others, map_table, arguments)
    }

    #[inline(always)]
    fn blit<'a>(
        &self,
        dest_bits: &'a mut [u32],
        source_bits: Option<&'a [u32]>,
        others: impl Fn(Oop) -> Option<&'a [u32]>,
        map_table: Option<Oop>,
        arguments: RuleArguments<'a>,
    ) -> Answer<Blit<'a>> {
        let words = |object: Oop| others(object).ok_or(Failure::BadReceiver);
        let table = map_table.map_or(Ok(&[][..]), words)?;
        let tallies = if let Rule::Tally { .. } = self.rule { table.to_vec() } else { Vec::new() };
        Ok(Blit {
            rule: self.rule,
            arguments,
            dest: self.dest.layout,
            dest_bits,
            source: self.source.map(|source| Source { layout: source.layout, bits: source_bits }),
            halftone: self.halftone.map_or(Ok(NO_HALFTONE), |(bits, rows)| Ok(&words(bits)?[..rows]))?,
            map: ColorMap { table, ..self.map },
            target: self.target,
            source_x: self.source_x,
            source_y: self.source_y,
            clip: self.clip,
            measurements: Measurements { difference: 0, tallies },
            damage: None,
        })
    }
}

/// A halftone is words, or a Form one word wide. A Form that is hibernating counts as none.
fn halftone_rows(heap: &Heap, halftone: Oop) -> Answer<Option<(Oop, usize)>> {
    let (bits, rows) = match heap.elements::<u32>(halftone) {
        Some(words) => (halftone, words.len()),
        None => (heap.fetch(halftone, form_slot::BITS), field(heap, halftone, form_slot::HEIGHT)?),
    };
    let Some(words) = heap.elements::<u32>(bits) else { return Ok(None) };
    require((1..=words.len()).contains(&rows), Failure::BadReceiver)?;
    Ok(Some((bits, rows)))
}
