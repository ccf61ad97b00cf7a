//! Keeps floats unboxed across merges and loops.
//!
//! A phi that only ever has floats becomes a phi of unboxed ones. One that may have something else,
//! such as the `nil` or the `0` that a variable starts as, becomes two: an oop, and a float that
//! counts when the oop is the marker. That takes no guess, and a state still has the exact value.

use rustc_hash::{FxHashMap, FxHashSet};
use simoun_image::ClassIndex;

use super::phis;
use crate::ir::*;

pub fn run(graph: &mut Graph) -> bool {
    let flow = Flow::of(graph);
    let all: Vec<(Block, Value)> =
        flow.order.iter().flat_map(|&block| graph[block].phis.iter().map(move |&phi| (block, phi))).collect();
    let mut split = FxHashSet::default();
    let takes_box = |split: &FxHashSet<Value>, phi: Value| {
        graph[phi].arguments.iter().any(|&input| graph[input].op == Op::Box || split.contains(&input))
    };
    while all.iter().filter(|&&(_, phi)| takes_box(&split, phi) && split.insert(phi)).count() > 0 {}
    if split.is_empty() {
        return false;
    }
    let mut pure = split.clone();
    let is_float = |pure: &FxHashSet<Value>, input: &Value| {
        if split.contains(input) { pure.contains(input) } else { graph[*input].known.is_float() }
    };
    while all
        .iter()
        .filter(|(_, phi)| {
            !graph[*phi].arguments.iter().all(|input| is_float(&pure, input)) && pure.remove(phi)
        })
        .count()
        > 0
    {}

    let (marker, zero) = (graph.constant(Graph::FLOAT_MARKER), graph.constant(Op::Double(0)));
    let chosen: Vec<_> = all.into_iter().filter(|(_, phi)| split.contains(phi)).collect();
    let mut halves = FxHashMap::default();
    for &(block, phi) in &chosen {
        let oop = if pure.contains(&phi) { marker } else { graph.phi(block, &[], Representation::Oop) };
        halves.insert(phi, (oop, graph.phi(block, &[], Representation::Float)));
    }
    for &(block, phi) in &chosen {
        let (oop, float) = halves[&phi];
        for (input, from) in graph[phi].arguments.clone().into_iter().zip(graph[block].predecessors.clone()) {
            let inputs = halves.get(&input).copied().unwrap_or_else(|| match graph[input].op {
                Op::Box => (marker, graph[input].arguments[0]),
                _ if oop == marker => {
                    let unboxed = graph.node(Op::Unbox, &[input], Origin::default());
                    graph.append(from, unboxed);
                    (marker, unboxed)
                }
                _ => (input, zero),
            });
            if oop != marker {
                graph[oop].arguments.push(inputs.0);
            }
            graph[float].arguments.push(inputs.1);
        }
    }
    for &(block, phi) in &chosen {
        let (oop, float) = halves[&phi];
        let joined = if oop == marker {
            graph.node(Op::Box, &[float], Origin::default())
        } else {
            graph.node(Op::Either, &[oop, float], Origin::default())
        };
        graph[block].nodes.insert(0, joined);
        graph.replace(phi, joined);
    }
    phis::prune(graph, &flow);
    flow.order
        .iter()
        .flat_map(|&block| graph[block].nodes.clone())
        .collect::<Vec<_>>()
        .into_iter()
        .for_each(|value| use_halves(graph, value));
    true
}

/// Most uses of an `Either` can do with one half, and so need no box.
fn use_halves(graph: &mut Graph, value: Value) {
    let op = graph[value].op;
    for index in 0..graph[value].arguments.len() {
        let either = &graph[graph[value].arguments[index]];
        if either.op != Op::Either {
            continue;
        }
        // The marker is itself a float, and no SmallInteger, `nil`, `true` or `false`.
        let takes_oop = match (op, op.test()) {
            (Op::Unbox, _) => return graph[value].arguments = either.arguments.clone(),
            (_, Some(Test::HasClass(class))) => {
                !matches!(class, ClassIndex::SMALL_FLOAT | ClassIndex::BOXED_FLOAT)
            }
            (_, Some(Test::Compare(Relation::Equal))) => {
                let other = &graph[graph[value].arguments[1 - index]];
                other.op.is_constant() && !other.known.is_float() || other.known == Type::INTEGER
            }
            (
                _,
                Some(Test::IsFloat | Test::IsNumber | Test::Compare(_) | Test::Overflows(_) | Test::AnyBits),
            )
            | (Op::Binary(_) | Op::Checked(_), _) => true,
            _ => false,
        };
        if takes_oop {
            graph[value].arguments[index] = either.arguments[0];
        }
    }
}
