//! Makes each box as late as it can, or not at all.
//!
//! A box is an object: it has one identity, and whoever has it can write to it. So it is made in one
//! place, which comes before every use that needs the object. Everything that this place leads to sees
//! that object, states included. Everywhere else the box's parts stand for it.
//!
//! The oop phi of an `Either` takes over a box that has not been made, but only if it is the box's
//! last name. Two names for a box that does not exist would each make one of their own.

use rustc_hash::{FxHashMap, FxHashSet};
use simoun_image::ClassIndex;

use super::phis;
use super::places::{Liveness, settle};
use crate::ir::*;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Needs {
    Object,
    /// The user is a phi, and this is which of its arguments the box is.
    Halves(usize),
    /// The user has the box as this argument, and can do with its parts.
    Parts(usize),
    /// The user has the box in its state.
    State,
}

#[derive(Clone, Copy)]
struct Use {
    user: Value,
    /// For a phi, the block that the box comes from.
    block: Block,
    needs: Needs,
}

pub fn run(graph: &mut Graph) -> bool {
    let flow = Flow::of(graph);
    let boxes: Vec<(Block, Value)> =
        graph.placed(&flow.order).filter(|&(_, value)| matches!(graph[value].op, Op::Box(_))).collect();
    let eithers = boxes.iter().filter(|&&(_, value)| graph[value].op == Op::Box(Boxed::Either));
    let oop_phis: FxHashSet<Value> = eithers.map(|&(_, either)| graph[either].arguments[0]).collect();
    let mut all_uses = find_uses(graph, &flow, &oop_phis);
    for (home, boxed) in boxes {
        let uses = all_uses.remove(&boxed).unwrap_or_default();
        let place = place_for(graph, &flow, home, &uses);
        if place != Some(home) {
            graph[home].nodes.retain(|&mut value| value != boxed);
            place.into_iter().for_each(|place| graph[place].nodes.insert(0, boxed));
        }
        let Node { op: Op::Box(kind), arguments: parts, origin, .. } = graph[boxed].clone() else {
            unreachable!("it was chosen for a box")
        };
        let unmade = graph.node(Op::Unmade(kind), &parts, origin);
        for each in uses {
            let is_made = place.is_some_and(|place| flow.dominates(place, each.block));
            rewrite(graph, each, boxed, (!is_made).then_some(unmade));
        }
    }
    remove_constant_phis(graph, oop_phis);
    phis::prune(graph, &flow);
    true
}

/// Also gives each user of a box a state of its own, so that it can be rewritten for that place alone.
fn find_uses(graph: &mut Graph, flow: &Flow, oop_phis: &FxHashSet<Value>) -> FxHashMap<Value, Vec<Use>> {
    let (mut uses, mut owners) = (FxHashMap::<Value, Vec<Use>>::default(), FxHashMap::default());
    for (block, user) in graph.placed(&flow.order).collect::<Vec<_>>() {
        let is_box = |value: &Value| matches!(graph[*value].op, Op::Box(_));
        for (index, argument) in graph[user].arguments.iter().enumerate().filter(|(_, each)| is_box(each)) {
            let (block, needs) = match graph[user].op {
                Op::Phi if oop_phis.contains(&user) && graph[*argument].op != Op::Box(Boxed::Unsigned) => {
                    (graph[block].predecessors[index], Needs::Halves(index))
                }
                Op::Phi => (graph[block].predecessors[index], Needs::Object),
                _ if takes_parts(graph, user, index) => (block, Needs::Parts(index)),
                _ => (block, Needs::Object),
            };
            uses.entry(*argument).or_default().push(Use { user, block, needs });
        }
        let Some(state) = graph[user].state.filter(|&state| graph[state].values.iter().any(is_box)) else {
            continue;
        };
        for held in graph[state].values.iter().filter(|each| is_box(each)) {
            uses.entry(*held).or_default().push(Use { user, block, needs: Needs::State });
        }
        if *owners.entry(state).or_insert(block) != block {
            graph[user].state = Some(graph.state(graph[state].clone()));
        }
    }
    uses
}

/// The marker is itself a float, and no SmallInteger, `nil`, `true` or `false`, so an `Either`'s oop
/// answers most tests for it.
fn takes_parts(graph: &Graph, user: Value, index: usize) -> bool {
    let (node, boxed) = (&graph[user], graph[user].arguments[index]);
    if graph[boxed].op != Op::Box(Boxed::Either) {
        return graph.contents_of(node.op, boxed).is_some();
    }
    match (node.op, node.op.test()) {
        (_, Some(Test::HasClass(class))) => {
            !matches!(class, ClassIndex::SMALL_FLOAT | ClassIndex::BOXED_FLOAT)
        }
        (_, Some(Test::Compare(Relation::Equal))) => {
            let other = &graph[node.arguments[1 - index]];
            other.op.is_constant() && !other.known.is_float() || other.known == Type::INTEGER
        }
        (_, Some(Test::IsFloat | Test::IsNumber | Test::Compare(_) | Test::Overflows(_) | Test::AnyBits))
        | (Op::Unbox | Op::Binary(_) | Op::Checked(_), _) => true,
        _ => false,
    }
}

/// The block at whose start the box is made, or `home` if it stays where it is.
fn place_for(graph: &Graph, flow: &Flow, home: Block, uses: &[Use]) -> Option<Block> {
    if uses.iter().all(|each| matches!(each.needs, Needs::Parts(_) | Needs::State)) {
        return None;
    }
    let live = Liveness::of(graph, home, uses.iter().map(|each| each.block));
    let is_handed_on = |each: &&Use| matches!(each.needs, Needs::Halves(_));
    let has_another_name = |each: &Use| {
        live.contains(graph[each.block].successors[0])
            || uses.iter().filter(is_handed_on).filter(|other| other.block == each.block).count() > 1
    };
    let needing = uses
        .iter()
        .filter(|each| each.needs == Needs::Object || is_handed_on(each) && has_another_name(each));
    let place = needing.map(|each| each.block).reduce(|a, b| flow.common_dominator(a, b))?;
    Some(settle(graph, flow, &live, place))
}

/// `unmade` stands for the box in a state, if it has not been made where this use is.
fn rewrite(graph: &mut Graph, Use { user, needs, .. }: Use, boxed: Value, unmade: Option<Value>) {
    let (is_either, parts) = (graph[boxed].op == Op::Box(Boxed::Either), graph[boxed].arguments.clone());
    match (needs, graph[user].op, unmade) {
        (Needs::State, _, Some(unmade)) => {
            let state = graph[user].state.expect("it has the box in its state");
            graph[state].values.iter_mut().filter(|each| **each == boxed).for_each(|each| *each = unmade);
        }
        (Needs::Halves(index), _, Some(_)) => {
            graph[user].arguments[index] =
                if is_either { parts[0] } else { graph.constant(Graph::FLOAT_MARKER) };
        }
        (Needs::Parts(_), Op::Unbox, None) => graph[user].arguments.extend(parts.last().copied()),
        (Needs::Parts(_), Op::Unbox, Some(_)) if is_either => graph[user].arguments = parts,
        (Needs::Parts(index), ..) if is_either => graph[user].arguments[index] = parts[0],
        (Needs::Parts(_), _, Some(_)) => graph.replace(user, parts[0]),
        _ => {}
    }
}

/// Nested loops give oop phis that only ever hand each other the marker.
fn remove_constant_phis(graph: &mut Graph, mut constant: FxHashSet<Value>) {
    let marker = graph.constant(Graph::FLOAT_MARKER);
    let varies = |constant: &FxHashSet<Value>, phi: Value| {
        graph[phi].op != Op::Phi
            || graph[phi].arguments.iter().any(|input| *input != marker && !constant.contains(input))
    };
    let all: Vec<Value> = constant.iter().copied().collect();
    while all.iter().filter(|&phi| varies(&constant, *phi) && constant.remove(phi)).count() > 0 {}
    constant.into_iter().for_each(|phi| graph.replace(phi, marker));
}

/// A map says where the parts of an unmade box are, so a constant among them needs a place too.
pub fn place_constant_parts(graph: &mut Graph) -> bool {
    let mut copies = FxHashMap::default();
    for unmade in (0..graph.nodes.len() as u32).map(Value) {
        while let Op::Unmade(kind) = graph[unmade].op
            && let parts = graph[unmade].arguments.clone()
            && let Some(index) = parts.iter().position(|&part| graph[part].op.is_constant())
        {
            match graph.fold(Op::Box(kind), &parts) {
                Folded::To(constant) => graph.replace(unmade, constant),
                Folded::Into(Op::Box(kind), parts) => {
                    (graph[unmade].op, graph[unmade].arguments) = (Op::Unmade(kind), parts);
                }
                _ => {
                    graph[unmade].arguments[index] = *copies.entry(parts[index]).or_insert_with(|| {
                        let copy = graph.node(Op::Variable, &[parts[index]], Origin::default());
                        graph[copy].representation = graph[parts[index]].representation;
                        graph[Graph::ENTRY].nodes.insert(0, copy);
                        copy
                    });
                }
            }
        }
    }
    graph.sweep();
    false
}
