//! Checks that a closure is as it was made, where the image may have written to it.
//!
//! The builder inlines a closure of its own with the values that it put in, behind an `IsIntact` guard.
//! Most such closures have been removed by now, and their guards with them. A guard that is left is
//! needed only if something else can have got hold of the closure. It becomes a test of each slot.

use rustc_hash::FxHashMap;
use simoun_image::header::slot_offset;
use smallvec::smallvec;

use crate::ir::*;

pub fn run(graph: &mut Graph) -> bool {
    let flow = Flow::of(graph);
    let is_check = |graph: &Graph, value: Value| graph[value].op.test() == Some(Test::IsIntact);
    let checks: Vec<_> = graph.placed(&flow.order).filter(|&(_, value)| is_check(graph, value)).collect();
    if checks.is_empty() {
        return false;
    }
    // Any call may find a closure, in this frame's context or among all objects.
    let (mut calls, mut homes, mut uses) =
        (Vec::new(), FxHashMap::default(), FxHashMap::<_, Vec<_>>::default());
    for (block, value) in graph.placed(&flow.order).filter(|&(_, value)| !is_check(graph, value)) {
        let is_closure = |value: Value| graph[value].known.is_closure();
        calls.extend((graph[value].op.effect() == Effect::Calls).then_some(block));
        homes.extend(is_closure(value).then_some((value, block)));
        for &closure in graph[value].arguments.iter().filter(|&&each| is_closure(each)) {
            uses.entry(closure).or_default().push(block);
        }
    }
    let (mut exposed, mut has_added_tests) = (FxHashMap::default(), false);
    for &(block, check) in &checks {
        let closure = graph[check].arguments[0];
        let blocks = exposed.entry(closure).or_insert_with(|| {
            let handing_over = || calls.iter().chain(uses.get(&closure).into_iter().flatten()).copied();
            // Going through its own block again makes another closure.
            let mut blocks = graph.reached_from(handing_over(), |block| Some(&block) != homes.get(&closure));
            blocks.extend(handing_over());
            blocks
        });
        let guards =
            if blocks.contains(&block) { test_each_slot(graph, block, check) } else { Proofs::new() };
        has_added_tests |= !guards.is_empty();
        graph.discharge(Proof::Guard(check), guards);
        graph.remove(check);
    }
    graph.sweep();
    has_added_tests
}

fn test_each_slot(graph: &mut Graph, block: Block, check: Value) -> Proofs {
    let Node { op: Op::Guard { reason, .. }, arguments, state, origin, .. } = graph[check].clone() else {
        unreachable!("the builder never branches on it")
    };
    let (closure, mut tests, mut guards) = (arguments[0], Vec::new(), Proofs::new());
    let Op::Allocate(shape) = graph[closure].op else { unreachable!("this code has made it") };
    for (index, made_with) in graph[closure].arguments.clone().into_iter().enumerate() {
        let offset = graph.word(slot_offset(index).into());
        let load = Op::Load(Width::Oop, Area::of_closure(shape.class, index));
        let now = graph.node(load, &[closure, offset], origin);
        let same = Op::Guard { test: Test::Compare(Relation::Equal), expected: true, reason };
        let guard = graph.node(same, &[now, made_with], origin);
        (graph[now].proofs, graph[guard].state) = (smallvec![Proof::Given], state);
        tests.extend([now, guard]);
        guards.push(Proof::Guard(guard));
    }
    let position = graph[block].nodes.iter().position(|&each| each == check).expect("it is in this block");
    graph[block].nodes.insert_from_slice(position, &tests);
    guards
}
