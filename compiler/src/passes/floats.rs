//! Carries floats across merges and loops in float registers.
//!
//! Each phi that a boxed float reaches becomes two, an oop and a float, which an `Either` joins again.
//! That takes no guess, so it serves a variable that starts as `nil` or `0` too. Every box is still
//! made after this pass; `boxes` then finds those for which the float is enough.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::*;

pub fn run(graph: &mut Graph) -> bool {
    let flow = Flow::of(graph);
    let mut chosen: Vec<_> = graph.placed(&flow.order).filter(|&(_, phi)| graph[phi].op == Op::Phi).collect();
    let mut split = FxHashSet::default();
    let takes_box = |split: &FxHashSet<Value>, phi: Value| {
        let is_box = |input: &Value| graph[*input].op == Op::Box(Boxed::Float) || split.contains(input);
        graph[phi].arguments.iter().any(is_box)
    };
    while chosen.iter().filter(|&&(_, phi)| takes_box(&split, phi) && split.insert(phi)).count() > 0 {}
    chosen.retain(|(_, phi)| split.contains(phi));
    if chosen.is_empty() {
        return false;
    }

    let read = read_as_floats(graph, &flow, &split);
    let floats: FxHashMap<Value, Value> =
        chosen.iter().map(|&(block, phi)| (phi, graph.phi(block, &[], Representation::Float))).collect();
    for &(block, phi) in &chosen {
        let (oop, float) = (graph.phi(block, &[], Representation::Oop), floats[&phi]);
        for (input, from) in graph[phi].arguments.clone().into_iter().zip(graph[block].predecessors.clone()) {
            let (oop_input, float_input) = match (floats.get(&input), graph[input].op) {
                (Some(&float), _) => (input, float),
                (_, Op::Box(Boxed::Float)) => (input, graph[input].arguments[0]),
                _ => halves_of(graph, input, from, read.contains(&phi)),
            };
            graph[oop].arguments.push(oop_input);
            graph[float].arguments.push(float_input);
        }
        let either = graph.node(Op::Box(Boxed::Either), &[oop, float], Origin::default());
        if graph[phi].known.is_float() {
            (graph[oop].known, graph[either].known) = (Type::Float, Type::Float);
            graph[either].proofs = graph.proofs_of_known(oop);
        }
        graph[block].nodes.insert(0, either);
        graph.replace(phi, either);
    }
    graph.sweep();
    true
}

/// Those of the phis whose value is unboxed, there or after further phis.
fn read_as_floats(graph: &Graph, flow: &Flow, phis: &FxHashSet<Value>) -> FxHashSet<Value> {
    let unboxings = graph.placed(&flow.order).filter(|&(_, value)| graph[value].op == Op::Unbox);
    let mut pending: Vec<Value> = unboxings.map(|(_, value)| graph[value].arguments[0]).collect();
    let mut read = FxHashSet::default();
    while let Some(value) = pending.pop() {
        if phis.contains(&value) && read.insert(value) {
            pending.extend(&graph[value].arguments);
        }
    }
    read
}

/// What the two phis get at the end of `from`, for an oop that this code has not boxed.
fn halves_of(graph: &mut Graph, oop: Value, from: Block, is_read: bool) -> (Value, Value) {
    match graph.fold(Op::ImmediateFloat, &[oop]) {
        // An immediate has no identity to keep.
        Folded::To(float) if graph.word_of(oop).is_some() && graph[oop].known.is_float() => {
            (graph.constant(Graph::FLOAT_MARKER), float)
        }
        Folded::To(float) => (oop, float),
        // The marker is the immediate 0.0, so this is right for the one oop whose float still counts.
        _ if !is_read => (oop, graph.constant(Op::Double(0))),
        _ => {
            let float = graph.node(Op::ImmediateFloat, &[oop], Origin::default());
            graph.append(from, float);
            (oop, float)
        }
    }
}
