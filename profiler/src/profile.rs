//! A profile: a tree of named frames, with a weight wherever a sampled stack ended.

use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;

use crate::timeline::{Marker, TimedSample, Timeline};

/// These two bound a profile's memory, however long it runs.
const MAX_NODES: usize = 500_000;
const MAX_FRAMES: usize = 100_000;
const LONGEST_NAME: usize = 200;
/// The longest cycle of calls that is recognised as a recursion.
const LONGEST_CYCLE: usize = 12;

/// What a frame was doing, or how it was running.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Kind {
    Interpreted,
    Quick,
    Optimised,
    Inlined,
    Primitive,
    Collector,
    Runtime,
    Idle,
    /// A function of the VM itself.
    Rust,
    /// No activation: a process, a class, or a note on what was left out.
    Label,
}

impl Kind {
    pub const ALL: [Kind; 10] = {
        use Kind::*;
        [Interpreted, Quick, Optimised, Inlined, Primitive, Collector, Runtime, Idle, Rust, Label]
    };

    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    /// Another tool's kinds are all labels.
    pub fn named(name: &str) -> Kind {
        Kind::ALL.into_iter().find(|kind| kind.name() == name).unwrap_or(Kind::Label)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Frame {
    /// One line, and fit for XML.
    pub name: String,
    pub kind: Kind,
}

impl Frame {
    /// Whether it is an activation of a method or of a block.
    pub fn is_method(&self) -> bool {
        match self.kind {
            Kind::Label => self.name.contains(">>") && !self.is_process(),
            kind => kind <= Kind::Primitive && !self.is_primitive_number(),
        }
    }

    /// Such as `(primitive 29)`, which is on top of the method that has that primitive.
    pub fn is_primitive_number(&self) -> bool {
        self.kind == Kind::Primitive && self.name.starts_with('(')
    }

    pub fn is_process(&self) -> bool {
        self.kind == Kind::Label && self.name.starts_with("Process ")
    }

    /// A block goes by the name of the method that it is in.
    pub fn method(&self) -> &str {
        Frame::method_of(&self.name)
    }

    pub fn method_of(name: &str) -> &str {
        name.trim_start_matches("[] in ")
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FrameId(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StackId(u32);

/// What a weight of one stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Samples(Duration),
    Bytes,
    /// The file that it was read from did not say.
    Unknown,
}

impl Unit {
    /// For a table: the name of a column's unit, and how many of that a weight of one is.
    pub fn column(self) -> (&'static str, f64) {
        match self {
            Unit::Samples(interval) => ("ms", interval.as_secs_f64() * 1e3),
            Unit::Bytes => ("kB", 1e-3),
            Unit::Unknown => ("count", 1.0),
        }
    }

    pub fn amount(self, weight: u64) -> String {
        match (self, weight as f64 * self.column().1) {
            (Unit::Samples(_), milliseconds @ ..1e3) => format!("{milliseconds:.0} ms"),
            (Unit::Samples(_), milliseconds) => format!("{:.2} s", milliseconds / 1e3),
            (Unit::Bytes, kilobytes) => format!("{:.1} MB", kilobytes / 1e3),
            (Unit::Unknown, _) => weight.to_string(),
        }
    }
}

#[derive(Clone, Copy)]
struct Node {
    parent: u32,
    frame: FrameId,
    weight: u64,
}

/// The weights at one moment. The default is the moment before any.
#[derive(Default)]
pub struct Mark(Vec<u64>, Option<Instant>);

#[derive(Clone)]
pub struct Profile {
    pub unit: Unit,
    /// Only if one was asked for.
    pub(crate) timeline: Option<Timeline>,
    frames: Vec<Frame>,
    frame_ids: FxHashMap<Frame, FrameId>,
    nodes: Vec<Node>,
    children: FxHashMap<(u32, FrameId), u32>,
    /// The nodes of the last stack, most of which the next one shares.
    last_path: Vec<u32>,
}

impl Profile {
    const ROOT: u32 = 0;
    /// Stands for whatever there was no more room for.
    const OTHERS: FrameId = FrameId(0);

    pub fn new(unit: Unit) -> Profile {
        Profile {
            unit,
            timeline: None,
            frames: vec![Frame { name: "(others)".into(), kind: Kind::Label }],
            frame_ids: FxHashMap::default(),
            nodes: vec![Node { parent: Self::ROOT, frame: Self::OTHERS, weight: 0 }],
            children: FxHashMap::default(),
            last_path: Vec::new(),
        }
    }

    pub fn intern(&mut self, name: &str, kind: Kind) -> FrameId {
        let frame = Frame { name: printable(name), kind };
        if self.frames.len() == MAX_FRAMES {
            return self.frame_ids.get(&frame).copied().unwrap_or(Self::OTHERS);
        }
        *self.frame_ids.entry(frame).or_insert_with_key(|frame| {
            self.frames.push(frame.clone());
            FrameId(self.frames.len() as u32 - 1)
        })
    }

    pub fn frame(&self, id: FrameId) -> &Frame {
        &self.frames[id.0 as usize]
    }

    /// `stack` is outermost first. Of a recursion, two turns are kept.
    pub fn add(&mut self, stack: impl IntoIterator<Item = FrameId>, weight: u64) -> StackId {
        let mut folded = Vec::with_capacity(self.last_path.len() + LONGEST_CYCLE);
        for frame in stack {
            folded.push(frame);
            folded.truncate(folded.len() - third_turn(&folded).unwrap_or(0));
        }
        let Some(&leaf) = folded.last() else { return StackId(Self::ROOT) };
        // A full tree still knows where the time went, if no longer how it got there.
        let node =
            self.node_of(&folded, MAX_NODES).or_else(|| self.node_of(&[Self::OTHERS, leaf], usize::MAX));
        let node = node.unwrap_or(Self::ROOT);
        self.nodes[node as usize].weight += weight;
        StackId(node)
    }

    /// From now on the times of samples are kept, and markers too.
    pub fn keep_timeline(&mut self) {
        self.timeline.get_or_insert_with(Timeline::starting_now);
    }

    pub fn has_timeline(&self) -> bool {
        self.timeline.is_some()
    }

    /// Says when `weight` was added to `stack`.
    pub fn note_time(&mut self, stack: StackId, weight: u64, time: Instant) {
        let weight = weight.min(i32::MAX as u64) as u32;
        self.timeline
            .iter_mut()
            .for_each(|timeline| timeline.add_sample(TimedSample { time, stack, weight }));
    }

    pub fn add_marker(&mut self, marker: Marker) {
        if let Some(timeline) = &mut self.timeline {
            timeline.add_marker(Marker { detail: printable(&marker.detail), ..marker });
        }
    }

    fn node_of(&mut self, stack: &[FrameId], room: usize) -> Option<u32> {
        let is_shared = |&(&node, &frame): &(&u32, &FrameId)| self.nodes[node as usize].frame == frame;
        let shared = self.last_path.iter().zip(stack).take_while(is_shared).count();
        self.last_path.truncate(shared);
        for &frame in &stack[shared..] {
            let parent = self.last_path.last().copied().unwrap_or(Self::ROOT);
            if self.nodes.len() >= room && !self.children.contains_key(&(parent, frame)) {
                return None;
            }
            self.last_path.push(*self.children.entry((parent, frame)).or_insert_with(|| {
                self.nodes.push(Node { parent, frame, weight: 0 });
                self.nodes.len() as u32 - 1
            }));
        }
        self.last_path.last().copied()
    }

    /// Forgets the stacks. Frames keep their ids, and marks are void.
    pub fn clear(&mut self) {
        self.nodes.truncate(1);
        self.children.clear();
        self.last_path.clear();
        self.timeline.iter_mut().for_each(|timeline| *timeline = Timeline::starting_now());
    }

    pub fn mark(&self) -> Mark {
        Mark(self.nodes.iter().map(|node| node.weight).collect(), Some(Instant::now()))
    }

    /// What has been added after `mark`.
    pub fn since(&self, mark: &Mark) -> Profile {
        let mut later = self.clone();
        later.nodes.iter_mut().zip(&mark.0).for_each(|(node, earlier)| node.weight -= earlier);
        later.timeline.iter_mut().zip(mark.1).for_each(|(timeline, time)| timeline.forget_before(time));
        later
    }

    pub fn total(&self) -> u64 {
        self.nodes.iter().map(|node| node.weight).sum()
    }

    /// Each stack that has a weight, outermost first.
    pub fn stacks(&self) -> impl Iterator<Item = (Vec<&Frame>, u64)> {
        let weighty = (0..).zip(&self.nodes).filter(|(_, node)| node.weight > 0);
        weighty.map(|(index, node)| (self.frames_of(StackId(index)), node.weight))
    }

    /// Outermost first, and never none.
    pub(crate) fn frames_of(&self, stack: StackId) -> Vec<&Frame> {
        let caller = |node: &&Node| (node.parent != Self::ROOT).then(|| &self.nodes[node.parent as usize]);
        let nodes = std::iter::successors(Some(&self.nodes[stack.0 as usize]), caller);
        let mut frames: Vec<_> = nodes.map(|node| self.frame(node.frame)).collect();
        frames.reverse();
        frames
    }
}

/// The length of the cycle that `stack` ends with three turns of.
fn third_turn(stack: &[FrameId]) -> Option<usize> {
    let end = stack.len();
    (1..=LONGEST_CYCLE.min(end / 3)).find(|&cycle| {
        stack[end - 1] == stack[end - 1 - cycle]
            && stack[end - 2 * cycle..] == stack[end - 3 * cycle..end - cycle]
    })
}

/// An image may put anything in a name, but no format has room for controls or noncharacters.
fn printable(name: &str) -> String {
    let is_unfit =
        |each: char| each.is_control() || matches!(each, '\u{FDD0}'..='\u{FDEF}' | '\u{FFFE}' | '\u{FFFF}');
    name.chars()
        .take(LONGEST_NAME)
        .map(|each| if is_unfit(each) { char::REPLACEMENT_CHARACTER } else { each })
        .collect()
}
