//! A profile: a tree of named frames, with a weight wherever a sampled stack ended.

use std::time::Duration;

use rustc_hash::FxHashMap;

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
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Frame {
    /// One line, and fit for XML.
    pub name: String,
    pub kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FrameId(u32);

/// What a weight of one stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Samples(Duration),
    Bytes,
}

#[derive(Clone, Copy)]
struct Node {
    parent: u32,
    frame: FrameId,
    weight: u64,
}

/// The weights at one moment. The default is the moment before any.
#[derive(Default)]
pub struct Mark(Vec<u64>);

#[derive(Clone)]
pub struct Profile {
    pub unit: Unit,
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
    pub fn add(&mut self, stack: impl IntoIterator<Item = FrameId>, weight: u64) {
        let mut folded = Vec::with_capacity(self.last_path.len() + LONGEST_CYCLE);
        for frame in stack {
            folded.push(frame);
            folded.truncate(folded.len() - third_turn(&folded).unwrap_or(0));
        }
        let Some(&leaf) = folded.last() else { return };
        // A full tree still knows where the time went, if no longer how it got there.
        let node =
            self.node_of(&folded, MAX_NODES).or_else(|| self.node_of(&[Self::OTHERS, leaf], usize::MAX));
        self.nodes[node.unwrap_or(Self::ROOT) as usize].weight += weight;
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
    }

    pub fn mark(&self) -> Mark {
        Mark(self.nodes.iter().map(|node| node.weight).collect())
    }

    /// What has been added after `mark`.
    pub fn since(&self, mark: &Mark) -> Profile {
        let mut later = self.clone();
        later.nodes.iter_mut().zip(&mark.0).for_each(|(node, earlier)| node.weight -= earlier);
        later
    }

    pub fn total(&self) -> u64 {
        self.nodes.iter().map(|node| node.weight).sum()
    }

    /// Each stack that has a weight, outermost first.
    pub fn stacks(&self) -> impl Iterator<Item = (Vec<&Frame>, u64)> {
        self.nodes.iter().filter(|node| node.weight > 0).map(|leaf| {
            let caller =
                |node: &&Node| (node.parent != Self::ROOT).then(|| &self.nodes[node.parent as usize]);
            let mut stack: Vec<_> =
                std::iter::successors(Some(leaf), caller).map(|node| self.frame(node.frame)).collect();
            stack.reverse();
            (stack, leaf.weight)
        })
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
