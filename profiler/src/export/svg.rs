//! A tree as one SVG with search and zoom, laid out by `inferno`.
//!
//! That library reads folded lines, and has one colour and one tooltip for each name. So each frame's
//! number travels through it behind a Unicode noncharacter, which no name holds, and its own tooltip
//! and fill are put in afterwards.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::io::Result;

use inferno::flamegraph::color::{BackgroundColor, Color};
use inferno::flamegraph::{Direction, Options, TextTruncateDirection, from_lines};
use quick_xml::escape::partial_escape as escape;

use super::tree::Node;

const NUMBER: char = '\u{FDD0}';
const SEMICOLON: &str = "\u{FDEF}";
/// The narrowest frames are left out to keep the file within about this many bytes.
const ROOM: usize = 1_200_000;
const BYTES_AROUND_A_FRAME: usize = 190;
/// So are those with less than one part in this many, which is about a pixel.
const FINEST: u64 = 1200;
/// The library's idea of the picture's width, and of a character's.
const WIDTH: f64 = 1200.0;
const CHARACTER: f64 = 7.3;
/// The header goes between the title and the frames.
const HEADER_TOP: usize = 36;
const HEADER_HEIGHT: usize = 64;
const STYLE: &str = "#frames rect, #bars rect { stroke: white; stroke-width: 0.5 } #search { opacity: 1 } \
    #bars svg { cursor: pointer } #frames .stands-out rect { stroke: black; stroke-width: 1 } \
    .stands-out text, #bars .name { font-weight: bold }";
/// A click on a bar searches for its method, and a frame that is too narrow for its name shows the selector.
const SCRIPT: &str = r"
const nameOf = frame => frame.querySelector('title').textContent.replace(/ \([^(]*\)$/, '');
function findFramesOf(bar) {
    reset_search();
    search(nameOf(bar).replace(/[^\w ]/g, '\\$&') + ' \\(');
}
const fitNames = update_text_for_elements;
update_text_for_elements = frames => {
    fitNames(frames);
    for (const frame of frames) {
        const label = frame.querySelector('text'), name = nameOf(frame), room = label.textContent.length;
        const selector = name.slice(name.indexOf('>>') + 2);
        if (room < 4)
            label.textContent = '';
        else if (name.includes('>>') && label.textContent.endsWith('..'))
            label.textContent = selector.length <= room ? selector : selector.slice(0, room - 2) + '..';
    }
};";
const EMPTY: &str = r#"<svg xmlns="http://www.w3.org/2000/svg" width="600" height="40"><text x="10" y="24">No samples: the run was too short, or the view leaves none.</text></svg>"#;

/// A frame is filled with this many bands, from the top down. Each is an RGB colour.
pub type Bands = [u32; 4];

pub struct Look {
    /// For the tooltip.
    pub details: String,
    pub bands: Bands,
    pub stands_out: bool,
}

/// One of the few methods that are shown above the frames, as wide as all its frames together.
pub struct Bar<'a> {
    pub name: &'a str,
    pub remark: String,
    /// Of the picture's width.
    pub share: f64,
    pub colour: u32,
}

pub struct Picture<'a> {
    pub title: String,
    pub legend: Vec<(String, u32)>,
    pub bars: Vec<Bar<'a>>,
    pub root: Node<'a>,
    pub hangs_down: bool,
}

/// The library's input, and the look of each frame in it.
#[derive(Default)]
struct Lines {
    lines: Vec<String>,
    looks: Vec<Look>,
}

impl Lines {
    fn add(&mut self, node: &Node, path: &str, least: u64, look: &impl Fn(&Node) -> Look) {
        let mut own = node.weight();
        for child in node.children.values().filter(|child| child.weight() >= least) {
            own -= child.weight();
            let name = match child.folded.len() {
                0 => child.name.replace(';', SEMICOLON),
                count => format!("… {count} frames"),
            };
            // A line that started with a blank or a hash would be trimmed or skipped.
            let separator = if path.is_empty() { "\u{FDEE}" } else { ";" };
            let path = format!("{path}{separator}{name}{NUMBER}{}{NUMBER}", self.looks.len());
            self.looks.push(look(child));
            self.add(child, &path, least, look);
        }
        if own > 0 {
            self.lines.push(format!("{} {own}", if path.is_empty() { "(others)" } else { path }));
        }
    }
}

impl Picture<'_> {
    pub fn draw(&self, look: impl Fn(&Node) -> Look) -> Result<String> {
        if self.root.weight() == 0 {
            return Ok(EMPTY.to_owned());
        }
        let size =
            |node: &Node| BYTES_AROUND_A_FRAME + escape(node.name).len() + escape(look(node).details).len();
        let least = self.root.least_weight_within(ROOM, size).max(self.root.weight() / FINEST);
        let mut lines = Lines::default();
        lines.add(&self.root, "", least, &look);

        let mut options = Options::default();
        options.title.clone_from(&self.title);
        options.font_width = CHARACTER / options.font_size as f64;
        (options.name_type, options.count_name) = (String::new(), "in all".into());
        options.bgcolors = Some(BackgroundColor::Flat(Color { r: 255, g: 255, b: 255 }));
        options.text_truncate_direction = TextTruncateDirection::Right;
        options.direction = if self.hangs_down { Direction::Inverted } else { Direction::Straight };
        let mut bytes = Vec::new();
        from_lines(&mut options, lines.lines.iter().map(String::as_str), &mut bytes)?;
        let svg = String::from_utf8_lossy(&bytes).replace(SEMICOLON, ";").replace('\u{FDEE}', "");
        Ok(self.with_header(&with_looks(&svg, &lines.looks), &lines.looks))
    }

    /// Makes the picture taller, and moves the frames and the line of details down.
    fn with_header(&self, svg: &str, looks: &[Look]) -> String {
        let height: usize = between(svg, " height=\"", "\"").1.parse().unwrap_or(0);
        let taller = height + HEADER_HEIGHT;
        let lowered = format!(r#"<text transform="translate(0 {HEADER_HEIGHT})""#);
        let mut svg = svg
            .replacen(&format!(" height=\"{height}\""), &format!(" height=\"{taller}\""), 2)
            .replacen(&format!(" {WIDTH} {height}\""), &format!(" {WIDTH} {taller}\""), 1)
            .replacen(r#"<svg id="frames""#, &format!(r#"<svg id="frames" y="{HEADER_HEIGHT}""#), 1)
            .replacen(r#"<text id="details""#, &format!(r#"{lowered} id="details""#), 1)
            .replacen(r#"<text id="matched""#, &format!(r#"{lowered} id="matched""#), 1);
        let mixtures: BTreeSet<_> = looks.iter().map(|look| look.bands).filter(is_mixture).collect();
        let gradients: String = mixtures.into_iter().map(gradient).collect();
        let header = format!(
            "<style>{STYLE}</style><script><![CDATA[{SCRIPT}]]></script><defs>{gradients}</defs>{}{}",
            self.draw_legend(),
            self.draw_bars()
        );
        svg.insert_str(svg.rfind("</svg>").expect("the document is an SVG"), &header);
        svg
    }

    fn draw_legend(&self) -> String {
        let (mut svg, mut x) = (r#"<g id="legend">"#.to_owned(), 10);
        for (name, colour) in &self.legend {
            _ = write!(
                svg,
                r##"<rect x="{x}" y="{HEADER_TOP}" width="12" height="12" fill="#{colour:06x}"/>"##
            );
            _ = write!(svg, r#"<text x="{}" y="{}">{name}</text>"#, x + 16, HEADER_TOP + 10);
            x += 30 + 8 * name.len();
        }
        svg + "</g>"
    }

    fn draw_bars(&self) -> String {
        let (mut svg, mut x) = (r#"<g id="bars">"#.to_owned(), 100.0 * 10.0 / WIDTH);
        for Bar { name, remark, share, colour } in &self.bars {
            let width = 100.0 * share * (WIDTH - 20.0) / WIDTH;
            // The selector says more than the class, if there is room for only one.
            let fits = name.chars().count() as f64 * CHARACTER < share * WIDTH;
            let label = name.split_once(">>").filter(|_| !fits).map_or(*name, |(_, selector)| selector);
            let (name, label, details) = (escape(*name), escape(label), escape(without_brackets(remark)));
            let (y, remark) = (HEADER_TOP + 20, escape(remark));
            _ = write!(
                svg,
                r##"<svg x="{x:.3}%" y="{y}" width="{width:.3}%" height="34" onclick="findFramesOf(this)"><title>{name} ({details})</title><rect width="100%" height="34" fill="#{colour:06x}"/><text class="name" x="3" y="14">{label}</text><text x="3" y="28">{remark}</text></svg>"##
            );
            x += width;
        }
        svg + "</g>"
    }
}

/// Each frame is `<g><title>…</title><rect … fill="…"/><text>…</text></g>`.
fn with_looks(svg: &str, looks: &[Look]) -> String {
    let plain = Look { details: String::new(), bands: [super::flamegraph::PLAIN; 4], stands_out: false };
    let mut frames = svg.split("<g><title>");
    let mut result = frames.next().unwrap_or_default().to_owned();
    for frame in frames {
        let (title, rest) = frame.split_once("</title>").unwrap_or_default();
        let (name, number, _) = between(title, NUMBER.encode_utf8(&mut [0; 4]), "\u{FDD0}");
        let look = number.parse().ok().and_then(|number: usize| looks.get(number));
        let title =
            look.map_or(title.into(), |look| format!("{name} ({})", escape(without_brackets(&look.details))));
        let look = look.unwrap_or(&plain);
        let (before_fill, _, rest) = between(rest, "fill=\"", "\"");
        let (text, end) = rest.split_once("</text>").unwrap_or_default();
        let (tags, label) = text.rsplit_once('>').unwrap_or_default();
        let text = format!("{tags}>{}", escape(fitted(&unescaped(name), &unescaped(label))));
        let class = if look.stands_out { r#" class="stands-out""# } else { "" };
        let fill = fill(look.bands);
        _ = write!(result, r#"<g{class}><title>{title}</title>{before_fill}fill="{fill}"{text}</text>{end}"#);
    }
    result
}

fn unescaped(text: &str) -> String {
    quick_xml::escape::unescape(text).unwrap_or_default().into()
}

/// Does as `SCRIPT` does, for a page that shows the picture without running that.
fn fitted(name: &str, label: &str) -> String {
    let room = label.chars().count();
    match (label.split_once(NUMBER), name.split_once(">>")) {
        (Some((whole, _)), _) => whole.into(),
        _ if room < 4 => String::new(),
        (None, Some((_, selector))) if selector.chars().count() <= room => selector.into(),
        (None, Some((_, selector))) => selector.chars().take(room - 2).chain("..".chars()).collect(),
        _ => label.into(),
    }
}

/// What comes before the first `open`, between that and the next `close`, and after.
fn between<'a>(text: &'a str, open: &str, close: &str) -> (&'a str, &'a str, &'a str) {
    let (before, rest) = text.split_once(open).unwrap_or((text, ""));
    let (inside, after) = rest.split_once(close).unwrap_or((rest, ""));
    (before, inside, after)
}

/// The library's script takes a frame's name to end at the tooltip's last opening bracket.
fn without_brackets(details: &str) -> String {
    details.replace(['(', ')'], "")
}

fn is_mixture(bands: &Bands) -> bool {
    bands.iter().any(|&band| band != bands[0])
}

fn gradient_name(bands: Bands) -> String {
    format!("m{:x}", bands.iter().fold(0u32, |name, &band| name.wrapping_mul(0x0100_0193) ^ band))
}

fn fill(bands: Bands) -> String {
    if is_mixture(&bands) { format!("url(#{})", gradient_name(bands)) } else { format!("#{:06x}", bands[0]) }
}

fn gradient(bands: Bands) -> String {
    let stop = |edge: usize| {
        let offset = edge.div_ceil(2) as f64 / bands.len() as f64;
        format!(r##"<stop offset="{offset}" stop-color="#{:06x}"/>"##, bands[edge / 2])
    };
    let stops: String = (0..2 * bands.len()).map(stop).collect();
    format!(r#"<linearGradient id="{}" x2="0" y2="1">{stops}</linearGradient>"#, gradient_name(bands))
}
