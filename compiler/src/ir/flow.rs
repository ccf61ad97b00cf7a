//! The order of blocks, their dominators and their loops.

use rustc_hash::FxHashSet;

use super::{Block, Graph, Table};

#[derive(Clone, Debug)]
pub struct Loop {
    pub header: Block,
    /// The one block that enters it, and the one that jumps back.
    pub entry: Block,
    pub latch: Block,
    /// In order, those of inner loops included.
    pub blocks: Vec<Block>,
    pub parent: Option<usize>,
}

pub struct Flow {
    /// The reachable blocks in reverse postorder. The likelier successor comes next.
    pub order: Vec<Block>,
    /// Each block's place in `order`.
    pub rank: Table<u32>,
    pub dominator: Table<Block>,
    /// When a walk of the dominator tree enters each block, and the size of the tree under it.
    span: Table<(u32, u32)>,
    /// Outer ones first.
    pub loops: Vec<Loop>,
    pub innermost: Table<Option<usize>>,
}

const UNREACHED: u32 = u32::MAX;

impl Flow {
    /// Also cuts off the blocks that cannot be reached.
    pub fn of(graph: &mut Graph) -> Flow {
        let order = reverse_postorder(graph);
        let mut rank = graph.per_block(UNREACHED);
        order.iter().zip(0..).for_each(|(&block, position)| rank[block] = position);
        for block in (0..graph.blocks.len() as u32).map(Block).filter(|&block| rank[block] == UNREACHED) {
            graph[block].successors.clone().into_iter().for_each(|successor| graph.unlink(block, successor));
            (graph[block].phis, graph[block].nodes) = Default::default();
        }
        let (dominator, span, innermost) =
            (graph.per_block(Graph::ENTRY), graph.per_block((0, 1)), graph.per_block(None));
        let mut flow = Flow { order, rank, dominator, span, loops: Vec::new(), innermost };
        flow.find_dominators(graph);
        flow.find_loops(graph);
        flow
    }

    pub fn is_backward(&self, from: Block, to: Block) -> bool {
        self.rank[to] <= self.rank[from]
    }

    #[inline]
    pub fn dominates(&self, above: Block, below: Block) -> bool {
        self.span[below].0.wrapping_sub(self.span[above].0) < self.span[above].1
    }

    pub fn common_dominator(&self, mut a: Block, mut b: Block) -> Block {
        while a != b {
            if self.rank[a] > self.rank[b] { a = self.dominator[a] } else { b = self.dominator[b] }
        }
        a
    }

    /// The loops that `block` is in, innermost first.
    pub fn loops_around(&self, block: Block) -> impl Iterator<Item = usize> {
        std::iter::successors(self.innermost[block], |&index| self.loops[index].parent)
    }

    pub fn loop_headed_by(&self, block: Block) -> Option<&Loop> {
        self.innermost[block].map(|index| &self.loops[index]).filter(|each| each.header == block)
    }

    /// One pass is enough, because every loop is entered through its header.
    fn find_dominators(&mut self, graph: &Graph) {
        for position in 1..self.order.len() {
            let block = self.order[position];
            let forward =
                graph[block].predecessors.iter().copied().filter(|&from| !self.is_backward(from, block));
            self.dominator[block] =
                forward.reduce(|a, b| self.common_dominator(a, b)).expect("it was reached from somewhere");
        }
        for &block in self.order[1..].iter().rev() {
            self.span[self.dominator[block]].1 += self.span[block].1;
        }
        let mut next_child = graph.per_block(1);
        for &block in &self.order[1..] {
            let parent = self.dominator[block];
            self.span[block].0 = self.span[parent].0 + next_child[parent];
            next_child[parent] += self.span[block].1;
        }
    }

    fn find_loops(&mut self, graph: &Graph) {
        for &header in &self.order {
            let &[entry, latch] = &graph[header].predecessors[..] else { continue };
            if !self.is_backward(latch, header) {
                continue;
            }
            let (index, parent) = (Some(self.loops.len()), self.innermost[header]);
            let (mut blocks, mut pending) = (vec![header], vec![latch]);
            self.innermost[header] = index;
            while let Some(block) = pending.pop() {
                if std::mem::replace(&mut self.innermost[block], index) != index {
                    blocks.push(block);
                    pending.extend(&graph[block].predecessors);
                }
            }
            blocks.sort_unstable_by_key(|&block| self.rank[block]);
            self.loops.push(Loop { header, entry, latch, blocks, parent });
        }
    }
}

impl Graph {
    /// The blocks that come after any of `starts`, along paths that keep to blocks which `may_enter`.
    pub fn reached_from(
        &self,
        starts: impl IntoIterator<Item = Block>,
        may_enter: impl Fn(Block) -> bool,
    ) -> FxHashSet<Block> {
        let (mut reached, mut pending) = (FxHashSet::default(), Vec::from_iter(starts));
        while let Some(block) = pending.pop() {
            pending.extend(self[block].successors.iter().filter(|&&to| may_enter(to) && reached.insert(to)));
        }
        reached
    }
}

fn reverse_postorder(graph: &Graph) -> Vec<Block> {
    let (mut order, mut seen, mut path) =
        (Vec::with_capacity(graph.blocks.len()), graph.per_block(false), vec![Graph::ENTRY]);
    seen[Graph::ENTRY] = true;
    while let Some(&block) = path.last() {
        // What is visited last ends up first.
        let unseen = graph[block].successors.iter().rev().filter(|&&successor| !seen[successor]);
        match unseen.min_by(|&&a, &&b| graph[a].frequency.total_cmp(&graph[b].frequency)) {
            Some(&next) => {
                seen[next] = true;
                path.push(next);
            }
            None => order.extend(path.pop()),
        }
    }
    order.reverse();
    order
}
