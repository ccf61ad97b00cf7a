//! Flamegraphs: one SVG with search, zoom and a legend, drawn by `inferno`.
//!
//! That library reads folded lines and colours by name. So a frame's kind, and any semicolon in its
//! name, travel through it as Unicode noncharacters, which no name holds.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::io::Result;

use inferno::flamegraph::color::{BackgroundColor, Color, PaletteMap};
use inferno::flamegraph::{Options, TextTruncateDirection, from_lines};

use crate::{Frame, Kind, Profile, Unit};

const SEMICOLON: &str = "\u{FDEF}";
const FIRST_KIND: char = '\u{FDD0}';
const LAST_KIND: char = '\u{FDEE}';
/// Neighbours of one kind have one colour, so they need a line between them.
const STYLE: &str = "#frames rect { stroke: white; stroke-width: 0.5 } #search { opacity: 1 }";
const EMPTY: &str = r#"<svg xmlns="http://www.w3.org/2000/svg" width="600" height="40"><text x="10" y="24">No samples: the run was too short.</text></svg>"#;

fn colour(kind: Kind) -> Color {
    let [_, r, g, b] = u32::to_be_bytes(match kind {
        Kind::Interpreted => 0xF4A259,
        Kind::Quick => 0xF2DC6B,
        Kind::Optimised => 0x6CC57C,
        Kind::Inlined => 0xA9E2D5,
        Kind::Primitive => 0x7FB2F0,
        Kind::Collector => 0xEE7B7B,
        Kind::Runtime => 0xC3A6E8,
        Kind::Idle => 0xE9EDF2,
        Kind::Rust => 0xCDB39B,
        Kind::Label => 0xD0D0D0,
    });
    Color { r, g, b }
}

fn spell(name: &str, kind: Kind) -> String {
    let marker = (FIRST_KIND..=LAST_KIND).nth(kind as usize).expect("there is a marker for each kind");
    format!("{}{marker}", name.replace(';', SEMICOLON))
}

pub fn render(profile: &Profile) -> Result<String> {
    let (mut palette, mut lines) = (PaletteMap::default(), Vec::new());
    let mut kinds = BTreeSet::from_iter(Kind::ALL.into_iter().filter(|&kind| kind <= Kind::Collector));
    palette.insert("", colour(Kind::Label));
    for (stack, weight) in profile.stacks() {
        let words: Vec<String> = stack.iter().map(|frame| spell(&frame.name, frame.kind)).collect();
        for (word, frame) in words.iter().zip(stack) {
            if palette.get(word).is_none() {
                palette.insert(word, colour(frame.kind));
                kinds.insert(frame.kind);
            }
        }
        lines.push(format!("{} {weight}", words.join(";")));
    }
    let mut options = Options::default();
    options.palette_map = Some(&mut palette);
    let total = profile.total() as f64;
    (options.title, options.count_name) = match profile.unit {
        Unit::Samples(interval) => {
            (format!("Time: {:.2} s", total * interval.as_secs_f64()), "samples".into())
        }
        Unit::Bytes => (format!("Allocated: {:.1} MB", total / 1e6), "bytes".into()),
    };
    kinds.remove(&Kind::Label);
    draw(options, &lines, kinds.into_iter().map(|kind| (kind.name(), colour(kind))))
}

/// The shape of `after`, coloured by the change in each frame's own weight. Processes and tiers
/// differ from run to run, so stacks are matched without them.
pub fn difference(before: &Profile, after: &Profile) -> Result<String> {
    let mut weights = BTreeMap::<String, [u64; 2]>::new();
    for (side, profile) in [before, after].into_iter().enumerate() {
        for (stack, weight) in profile.stacks() {
            let is_process = |frame: &Frame| frame.kind == Kind::Label && frame.name.starts_with("Process ");
            let frames = &stack[usize::from(stack.len() > 1 && is_process(stack[0]))..];
            let words: Vec<_> = frames.iter().map(|frame| spell(&frame.name, Kind::Label)).collect();
            weights.entry(words.join(";")).or_default()[side] += weight;
        }
    }
    let lines = weights.iter().map(|(stack, [before, after])| format!("{stack} {before} {after}"));
    let mut options = Options::default();
    options.title = format!("Difference: {} before, {} after", before.total(), after.total());
    let legend = [("more", Color { r: 255, g: 100, b: 100 }), ("less", Color { r: 100, g: 100, b: 255 })];
    let lines: Vec<_> = lines.filter(|_| after.total() > 0).collect();
    draw(options, &lines, legend.into_iter().map(|(name, colour)| (name.to_owned(), colour)))
}

fn draw(
    mut options: Options,
    lines: &[String],
    legend: impl Iterator<Item = (String, Color)>,
) -> Result<String> {
    if lines.is_empty() {
        return Ok(EMPTY.to_owned());
    }
    options.name_type = String::new();
    // The legend takes the subtitle's line.
    options.subtitle = Some(" ".into());
    options.bgcolors = Some(BackgroundColor::Flat(Color { r: 255, g: 255, b: 255 }));
    options.text_truncate_direction = TextTruncateDirection::Right;
    let mut bytes = Vec::new();
    from_lines(&mut options, lines.iter().map(String::as_str), &mut bytes)?;
    let mut svg = String::from_utf8_lossy(&bytes)
        .replace(|each| (FIRST_KIND..=LAST_KIND).contains(&each), "")
        .replace(SEMICOLON, ";");
    svg.insert_str(svg.rfind("</svg>").expect("the document is an SVG"), &draw_legend(legend));
    Ok(svg)
}

fn draw_legend(entries: impl Iterator<Item = (String, Color)>) -> String {
    let (mut svg, mut x) = (format!(r#"<style>{STYLE}</style><g id="legend">"#), 10);
    for (name, colour) in entries {
        _ = write!(svg, r#"<rect x="{x}" y="36" width="12" height="12" fill="{colour}"/>"#);
        _ = write!(svg, r#"<text x="{}" y="46">{name}</text>"#, x + 16);
        x += 30 + 8 * name.len();
    }
    svg + "</g>"
}
