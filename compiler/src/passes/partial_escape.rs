//! Makes an object only where it is handed on, and with the slots that it has by then.
//!
//! Each such place gets a copy of the object, and all that the place leads to uses the copy. That leaves
//! the original to this code alone, so `escape` removes it next. No use can be reached from two places, or
//! both with a copy and without, so nothing can tell that there was more than one object.

use rustc_hash::FxHashMap;
use simoun_image::header::slot_offset;
use smallvec::smallvec;

use super::escape::{accessed_field, holds_of_removed};
use super::places::{Liveness, settle};
use crate::ir::*;

/// Each place repeats the code that makes the object.
const MOST_PLACES: usize = 3;
/// Unless stores are saved, the places together must run at most this share of the time.
const WORTHWHILE: f32 = 0.75;

#[derive(Clone, Copy)]
struct Use {
    user: Value,
    /// For a phi, the block that the object comes from.
    block: Block,
    /// The user is a phi, and this is which of its arguments the object is.
    input: Option<usize>,
    escapes: bool,
}

pub fn run(graph: &mut Graph) -> bool {
    let flow = Flow::of(graph);
    let (objects, mut uses) = find_uses(graph, &flow);
    let mut has_split = false;
    // An object comes before any that is made with it, whose copy then gets the right one.
    for (home, object) in objects {
        has_split |= split(graph, &flow, home, object, &uses.remove(&object).unwrap_or_default());
    }
    has_split
}

type Uses = FxHashMap<Value, Vec<Use>>;

/// The uses within one block are in order, but for those of phis.
fn find_uses(graph: &Graph, flow: &Flow) -> (Vec<(Block, Value)>, Uses) {
    let (mut objects, mut uses) = (Vec::new(), Uses::default());
    let (mut last_state, mut held) = (None, Vec::new());
    let is_object = |value: Value| matches!(graph[value].op, Op::Allocate(_));
    for (block, user) in graph.placed(&flow.order) {
        let node = &graph[user];
        objects.extend(is_object(user).then_some((block, user)));
        for (index, &object) in node.arguments.iter().enumerate().filter(|&(_, &each)| is_object(each)) {
            let input = (node.op == Op::Phi).then_some(index);
            let is_access = accessed_field(graph, user).is_some()
                && (matches!(node.op, Op::Load(..)) || !graph[object].known.is_closure());
            let escapes = index > 0 || !is_access && !holds_of_removed(node.op);
            let block = input.map_or(block, |input| graph[block].predecessors[input]);
            uses.entry(object).or_default().push(Use { user, block, input, escapes });
        }
        let Some(state) = node.state else { continue };
        // The guards of one bytecode share a state.
        if last_state.replace(state) != Some(state) {
            held.clear();
            held.extend(graph[state].values.iter().copied().filter(|&each| is_object(each)));
        }
        for &object in &held {
            uses.entry(object).or_default().push(Use { user, block, input: None, escapes: false });
        }
    }
    (objects, uses)
}

fn split(graph: &mut Graph, flow: &Flow, home: Block, object: Value, uses: &[Use]) -> bool {
    let Some(places) = places_for(graph, flow, home, uses) else { return false };
    // Each place is in front of a node.
    let places: Vec<(Block, usize)> = (places.into_iter())
        .map(|place| {
            let first = uses.iter().find(|each| each.block == place && each.escapes && each.input.is_none());
            (place, position_of(graph, place, first.map_or(graph.end_of(place), |first| first.user)))
        })
        .collect();
    let place_before = |graph: &Graph, each: &Use| {
        places.iter().position(|&(place, position)| match each.block == place {
            true => each.input.is_some() || position_of(graph, place, each.user) >= position,
            false => flow.dominates(place, each.block),
        })
    };
    let copies_used: Vec<Option<usize>> = uses.iter().map(|each| place_before(graph, each)).collect();
    let mut stored = FxHashMap::default();
    for (each, _) in uses.iter().zip(&copies_used).filter(|(_, copy)| copy.is_none()) {
        if let (Op::Store(_, area), Some((into, index))) =
            (graph[each.user].op, accessed_field(graph, each.user))
        {
            stored.extend((into == object).then_some((index, area)));
        }
    }
    let frequency: f32 = places.iter().map(|&(place, _)| graph[place].frequency).sum();
    if stored.is_empty() && frequency >= WORTHWHILE * graph[home].frequency {
        return false;
    }
    let copies: Vec<Value> = places.iter().map(|&place| insert_copy(graph, object, &stored, place)).collect();
    let mut states = FxHashMap::default();
    for (each, copy) in uses.iter().zip(copies_used).filter_map(|(each, copy)| Some((each, copies[copy?]))) {
        let rename =
            |values: &mut [Value]| values.iter_mut().filter(|it| **it == object).for_each(|it| *it = copy);
        let arguments = &mut graph[each.user].arguments;
        match each.input {
            Some(input) => arguments[input] = copy,
            None => rename(arguments),
        }
        if let Some(state) = graph[each.user].state.filter(|&state| graph[state].values.contains(&object)) {
            graph[each.user].state = Some(*states.entry((state, copy)).or_insert_with(|| {
                let mut renamed = graph[state].clone();
                rename(&mut renamed.values);
                graph.state(renamed)
            }));
        }
    }
    true
}

/// No block among them leads to another, nor to a use that could be reached without it.
fn places_for(graph: &Graph, flow: &Flow, home: Block, uses: &[Use]) -> Option<Vec<Block>> {
    let mut needing: Vec<Block> = uses.iter().filter(|each| each.escapes).map(|each| each.block).collect();
    needing.sort_unstable_by_key(|&block| flow.rank[block]);
    if *needing.first()? == home {
        return Some(vec![home]);
    }
    let (live, mut places) = (Liveness::of(graph, home, uses.iter().map(|each| each.block)), Vec::new());
    for block in needing {
        if !places.iter().any(|&place| flow.dominates(place, block)) {
            let place = settle(graph, flow, &live, block);
            places.retain(|&other| !flow.dominates(place, other));
            places.push(place);
            if places.len() > MOST_PLACES {
                return None;
            }
        }
    }
    Some(places)
}

fn position_of(graph: &Graph, block: Block, value: Value) -> usize {
    graph[block].nodes.iter().position(|&each| each == value).expect("it is in this block")
}

/// `stored` has the slots that may have changed since the object was made.
fn insert_copy(
    graph: &mut Graph,
    object: Value,
    stored: &FxHashMap<usize, Area>,
    (block, position): (Block, usize),
) -> Value {
    let Node { op, arguments: mut fields, origin, .. } = graph[object].clone();
    let mut nodes = Vec::new();
    for (&index, &area) in stored {
        let offset = graph.word(slot_offset(index).into());
        fields[index] = graph.node(Op::Load(Width::Oop, area), &[object, offset], origin);
        graph[fields[index]].proofs = smallvec![Proof::Given];
        nodes.push(fields[index]);
    }
    let copy = graph.node(op, &fields, origin);
    nodes.push(copy);
    graph[block].nodes.insert_from_slice(position, &nodes);
    copy
}
