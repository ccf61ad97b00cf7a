//! Reads an object's class once for a chain of tests that ask for one class after another.
//!
//! The tests become comparisons of words, which say nothing about types, so this comes last.

use crate::ir::*;

pub fn run(graph: &mut Graph) -> bool {
    let flow = Flow::of(graph);
    for &block in &flow.order {
        let first = graph.end_of(block);
        let Some(object) = tested_object(graph, first) else { continue };
        let chain: Vec<Value> = std::iter::successors(Some((block, first)), |&(block, test)| {
            let next = *graph[block].successors.get(1).filter(|_| test == graph.end_of(block))?;
            let test = graph[next].nodes[0];
            (tested_object(graph, test) == Some(object)).then_some((next, test))
        })
        .map(|(_, test)| test)
        .collect();
        if chain.len() > 1 {
            let index = graph.compute_in(block, Op::ClassIndex, &[object], graph[first].origin);
            chain.into_iter().for_each(|test| compare_instead(graph, test, index));
        }
    }
    false
}

/// An immediate's class is tested by one bit as it is.
fn tested_object(graph: &Graph, test: Value) -> Option<Value> {
    matches!(graph[test].op.test(), Some(Test::HasClass(class)) if !class.is_immediate())
        .then(|| graph[test].arguments[0])
}

fn compare_instead(graph: &mut Graph, node: Value, index: Value) {
    if let Op::Guard { test, .. } | Op::Branch(test) = &mut graph[node].op
        && let Test::HasClass(class) = std::mem::replace(test, Test::Compare(Relation::Equal))
    {
        graph[node].arguments = [index, graph.word(class.0.into())][..].into();
    }
}
