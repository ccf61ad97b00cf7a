//! Replaces a branch that only chooses between two values, and goes either way often, with a choice
//! that needs no jump. The processor could not have predicted that branch.

use super::phis;
use crate::ir::*;

/// A branch whose rarer side has less than this share of its runs is predicted well enough.
const BALANCED: f32 = 0.2;
/// Both sides' work is then done every time.
const MOST_NODES: usize = 2;
const MOST_PHIS: usize = 2;

pub fn run(graph: &mut Graph) -> bool {
    let flow = Flow::of(graph);
    let mut has_changed = false;
    for &block in &flow.order {
        if let Some((relation, sides, merge)) = diamond_at(graph, &flow, block) {
            flatten(graph, block, relation, sides, merge);
            has_changed = true;
        }
    }
    if has_changed {
        let flow = Flow::of(graph);
        phis::prune(graph, &flow);
    }
    has_changed
}

/// The blocks from one way out of a branch to the next merge.
fn side_from(graph: &Graph, first: Block) -> Option<(Vec<Block>, Block)> {
    let mut blocks = vec![first];
    loop {
        let &[next] = &graph[*blocks.last()?].successors[..] else { return None };
        if graph[next].predecessors.len() > 1 {
            return Some((blocks, next));
        }
        blocks.push(next);
    }
}

fn work_of(graph: &Graph, side: &[Block]) -> Vec<Value> {
    graph.placed(side).map(|(_, value)| value).filter(|&value| graph[value].op != Op::Jump).collect()
}

fn diamond_at(graph: &Graph, flow: &Flow, block: Block) -> Option<(Relation, [Vec<Block>; 2], Block)> {
    let Op::Branch(Test::Compare(relation)) = graph[graph.end_of(block)].op else { return None };
    let ((if_true, merge), (if_false, other)) =
        (side_from(graph, graph[block].successors[0])?, side_from(graph, graph[block].successors[1])?);
    let sides = [if_true, if_false];
    let [a, b] = sides.each_ref().map(|side| graph[side[0]].frequency);
    let is_cheap_and_safe = |side: &Vec<Block>, &value: &Value| {
        let is_cheap = matches!(
            graph[value].op,
            Op::Load(Width::Oop, _)
                | Op::Binary(Binary::Add | Binary::Subtract | Binary::And | Binary::Or | Binary::Xor)
        );
        is_cheap && !side.iter().any(|&each| graph[value].proofs.contains(&Proof::Arrival(each)))
    };
    let suits = |side: &Vec<Block>| {
        let work = work_of(graph, side);
        work.len() <= MOST_NODES && work.iter().all(|value| is_cheap_and_safe(side, value))
    };
    let phis = &graph[merge].phis;
    (merge == other
        && flow.loop_headed_by(merge).is_none()
        && a.min(b) >= BALANCED * (a + b)
        && (1..=MOST_PHIS).contains(&phis.len())
        && phis.iter().all(|&phi| graph[phi].representation != Representation::Float)
        && sides.iter().all(suits))
    .then_some((relation, sides, merge))
}

/// The block goes on along its first side, which is left empty.
fn flatten(graph: &mut Graph, block: Block, relation: Relation, sides: [Vec<Block>; 2], merge: Block) {
    for side in &sides {
        work_of(graph, side).into_iter().for_each(|value| graph.append(block, value));
        for &each in side {
            graph[each].nodes = [graph.end_of(each)][..].into();
        }
    }
    let ends = sides.each_ref().map(|side| side[side.len() - 1]);
    let (branch, [first, second]) = (graph.end_of(block), ends.map(|end| graph.position_in(end, merge)));
    let Node { arguments: compared, origin, .. } = graph[branch].clone();
    for phi in graph[merge].phis.clone() {
        let [x, y] = [first, second].map(|position| graph[phi].arguments[position]);
        if x != y {
            graph[phi].arguments[first] =
                graph.compute_in(block, Op::Select(relation), &[compared[0], compared[1], x, y], origin);
        }
    }
    (graph[branch].op, graph[branch].arguments) = (Op::Jump, Arguments::new());
    graph.unlink(block, sides[1][0]);
    graph.unlink(ends[1], merge);
    for &each in &sides[0] {
        (graph[each].frequency, graph[each].is_cold) = (graph[block].frequency, graph[block].is_cold);
    }
}
