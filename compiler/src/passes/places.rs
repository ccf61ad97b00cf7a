//! Where an object may be made, if that is to be later than where the bytecodes make it.

use rustc_hash::FxHashSet;

use crate::ir::{Block, Flow, Graph};

/// The blocks on entry to which a value has a use still to come.
pub struct Liveness(FxHashSet<Block>);

impl Liveness {
    /// For a value from `home` that is used in these blocks.
    pub fn of(graph: &Graph, home: Block, uses: impl Iterator<Item = Block>) -> Liveness {
        let (mut live, mut pending) = (FxHashSet::default(), uses.collect::<Vec<_>>());
        while let Some(block) = pending.pop() {
            if block != home && live.insert(block) {
                pending.extend(&graph[block].predecessors);
            }
        }
        Liveness(live)
    }

    pub fn contains(&self, block: Block) -> bool {
        self.0.contains(&block)
    }
}

/// The nearest dominator of `place` that will do. A use that can be reached with the object and without it
/// could not tell which.
pub fn settle(graph: &Graph, flow: &Flow, live: &Liveness, mut place: Block) -> Block {
    let is_after = |place: Block, block: Block| block != place && flow.dominates(place, block);
    while graph.reached_from([place], |block| live.contains(block)).iter().any(|&each| !is_after(place, each))
    {
        place = flow.dominator[place];
    }
    place
}
