//! Where each value is live, and where it is next wanted in a register.
//!
//! Each use is followed back to its definition, so the work is linear in the size of the answer.

use smallvec::SmallVec;

use super::lists::Lists;
use super::select::Tile;
use crate::ir::*;

pub struct Liveness {
    /// Not counting a block's own phis.
    pub on_entry: Table<SmallVec<[Value; 12]>>,
    /// Each block's first position and the one after its last. They count instructions in flow order.
    pub extent: Table<(u32, u32)>,
    /// From the first position where a value is live to the last.
    pub span: Table<(u32, u32)>,
    /// Where hot instructions use it, in order. A state does not need a register.
    uses: Table<SmallVec<[u32; 4]>>,
}

impl Liveness {
    pub fn of(graph: &Graph, flow: &Flow, selected: &Lists<Tile>) -> Liveness {
        let mut liveness = Liveness {
            on_entry: graph.per_block(SmallVec::new()),
            extent: graph.per_block((0, 0)),
            span: graph.per_value((u32::MAX, 0)),
            uses: graph.per_value(SmallVec::new()),
        };
        let (mut home, mut used_in, mut position) =
            (graph.per_value(Graph::ENTRY), graph.per_value(SmallVec::<[Block; 4]>::new()), 0);
        for &block in &flow.order {
            liveness.extent[block] = (position, position + 1 + selected[block].len() as u32);
            for &phi in &graph[block].phis {
                home[phi] = block;
                liveness.cover(phi, position);
            }
            for tile in &selected[block] {
                position += 1;
                home[tile.value] = block;
                liveness.cover(tile.value, position);
                let mut note_use = |liveness: &mut Liveness, used: Value, wants_register: bool| {
                    if !graph[used].op.is_constant() {
                        liveness.cover(used, position);
                        if wants_register {
                            liveness.uses[used].push(position);
                        }
                        if home[used] != block && used_in[used].last() != Some(&block) {
                            used_in[used].push(block);
                        }
                    }
                };
                tile.inputs().for_each(|used| note_use(&mut liveness, used, !graph[block].is_cold));
                graph.state_uses(tile.value).for_each(|used| note_use(&mut liveness, used, false));
                if graph[tile.value].op == Op::Jump {
                    for (phi, input) in outgoing(graph, block) {
                        liveness.cover(phi, position);
                        note_use(&mut liveness, input, false);
                    }
                }
            }
            position += 1;
        }
        for (value, mut pending) in (0..).map(Value).zip(used_in.0) {
            while let Some(block) = pending.pop() {
                if block != home[value] && liveness.on_entry[block].last() != Some(&value) {
                    liveness.on_entry[block].push(value);
                    liveness.cover(value, liveness.extent[block].0);
                    for &from in &graph[block].predecessors {
                        liveness.cover(value, liveness.extent[from].1 - 1);
                        pending.push(from);
                    }
                }
            }
        }
        liveness
    }

    fn cover(&mut self, value: Value, position: u32) {
        let (first, last) = &mut self.span[value];
        (*first, *last) = (position.min(*first), position.max(*last));
    }

    pub fn is_live_into(&self, block: Block, value: Value) -> bool {
        self.on_entry[block].binary_search(&value).is_ok()
    }

    /// How far off the next use is from `position`, going round the loop of this extent if there is one.
    pub fn distance(&self, value: Value, position: u32, around: Option<(u32, u32)>) -> u32 {
        const AFTER_THE_LOOP: u32 = 1 << 24;
        let uses = &self.uses[value];
        let from = |start: u32| uses.get(uses.partition_point(|&each| each < start)).copied();
        let (start, end) = around.unwrap_or((u32::MAX, u32::MAX));
        match (from(position), from(start).filter(|&next| next < end)) {
            (Some(next), _) if next < end => next - position,
            (_, Some(on_next_turn)) => end.saturating_sub(position) + on_next_turn - start,
            (Some(next), _) => AFTER_THE_LOOP + next - position,
            (None, _) => u32::MAX,
        }
    }

    pub fn is_used_within(&self, value: Value, (start, end): (u32, u32)) -> bool {
        self.uses[value].iter().any(|position| (start..end).contains(position))
    }
}

/// Each phi that `block` jumps to, with what it gives that phi.
pub fn outgoing(graph: &Graph, block: Block) -> impl Iterator<Item = (Value, Value)> {
    let targets = graph[block].successors.iter().filter(|&&to| !graph[to].phis.is_empty());
    targets.flat_map(move |&to| {
        let position = graph.position_in(block, to);
        graph[to].phis.iter().map(move |&phi| (phi, graph[phi].arguments[position]))
    })
}
