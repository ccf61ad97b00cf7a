//! The tree that a flamegraph draws, and ways to make it readable.

use std::collections::BTreeMap;

use crate::{Frame, Kind};

/// Deeper frames are left out. Only a profile from another tool has any.
const MAX_DEPTH: usize = 500;
/// A frame is on the way to its widest callee if that has this share of the chain's first frame.
const ON_THE_WAY: f64 = 0.95;
/// Fewer frames than this are not worth folding.
const SHORTEST_FOLD: usize = 3;

#[derive(Default)]
pub struct Node<'a> {
    pub name: &'a str,
    /// In the earlier profile and in the later. One that is drawn by itself is the earlier.
    pub weights: [u64; 2],
    pub kinds: [u64; Kind::ALL.len()],
    /// Such as `(primitive 29)`, if the method was running that.
    pub primitive: Option<&'a str>,
    /// The frames that this one stands for, if it is a fold.
    pub folded: Vec<&'a str>,
    pub children: BTreeMap<(&'a str, Option<Kind>), Node<'a>>,
}

impl<'a> Node<'a> {
    pub fn weight(&self) -> u64 {
        self.weights[0] + self.weights[1]
    }

    pub fn add(&mut self, frames: impl Iterator<Item = &'a Frame>, weights: [u64; 2], splits_tiers: bool) {
        let add_to = |node: &mut Node| node.weights = [0, 1].map(|side| node.weights[side] + weights[side]);
        let mut node = self;
        add_to(node);
        for frame in frames.take(MAX_DEPTH) {
            if frame.is_primitive_number() {
                node.primitive = Some(&frame.name);
                continue;
            }
            node = node.children.entry((&frame.name, splits_tiers.then_some(frame.kind))).or_default();
            node.name = &frame.name;
            node.kinds[frame.kind as usize] += weights[0] + weights[1];
            add_to(node);
        }
    }

    /// Puts one frame in place of each long chain of calls in which nothing branches off to speak of.
    /// The first and the last frame of a chain stay, and so does any that `matters`.
    pub fn fold_chains(&mut self, matters: &impl Fn(&str) -> bool) {
        let least = (ON_THE_WAY * self.weight() as f64).ceil() as u64;
        let chain = std::iter::successors(self.widest_child(least), |node| node.widest_child(least));
        let links =
            chain.take_while(|node| !matters(node.name) && node.widest_child(least).is_some()).count();
        if links >= SHORTEST_FOLD {
            let mut fold = self.take_widest_child();
            fold.folded.push(std::mem::take(&mut fold.name));
            for _ in 1..links {
                let link = fold.take_widest_child();
                fold.folded.push(link.name);
                link.children.into_iter().for_each(|(key, child)| fold.adopt(key, child));
            }
            // The chain's last frame may start another, but a fold does not.
            fold.children.values_mut().for_each(|child| child.fold_chains(matters));
            self.children.values_mut().for_each(|child| child.fold_chains(matters));
            self.children.insert(("", None), fold);
        } else {
            self.children.values_mut().for_each(|child| child.fold_chains(matters));
        }
    }

    fn widest_child(&self, least: u64) -> Option<&Node<'a>> {
        self.children.values().find(|child| child.weight() >= least)
    }

    fn take_widest_child(&mut self) -> Node<'a> {
        let widest = self.children.iter().max_by_key(|(_, child)| child.weight()).map(|(&key, _)| key);
        widest.and_then(|key| self.children.remove(&key)).unwrap_or_default()
    }

    fn adopt(&mut self, key: (&'a str, Option<Kind>), other: Node<'a>) {
        let child = self.children.entry(key).or_default();
        (child.name, child.primitive) = (other.name, child.primitive.or(other.primitive));
        child.weights = [0, 1].map(|side| child.weights[side] + other.weights[side]);
        child.kinds.iter_mut().zip(other.kinds).for_each(|(sum, weight)| *sum += weight);
        other.children.into_iter().for_each(|(key, grandchild)| child.adopt(key, grandchild));
    }

    /// The least weight at which the frames together take no more than `room`.
    pub fn least_weight_within(&self, room: usize, size: impl Fn(&Node) -> usize) -> u64 {
        let (mut nodes, mut waiting) = (Vec::new(), vec![self]);
        while let Some(node) = waiting.pop() {
            nodes.push((node.weight(), size(node)));
            waiting.extend(node.children.values());
        }
        nodes.sort_unstable_by_key(|&(weight, _)| std::cmp::Reverse(weight));
        let mut taken = 0;
        let first_left_out = nodes.into_iter().find(|&(_, size)| {
            taken += size;
            taken > room
        });
        first_left_out.map_or(0, |(weight, _)| weight + 1)
    }
}
