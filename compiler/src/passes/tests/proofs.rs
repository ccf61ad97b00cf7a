//! A pass that removes a test hands its dependents the proofs that made it needless. Without those the
//! graph would mean the same, until another pass moved them.

use super::*;
use crate::ir::{Proof, Value};

fn after((_, pass): Pass, name: &str) -> Graph {
    let mut graph = graph_named(name);
    pass(&mut graph);
    graph.sweep();
    graph
}

fn guard(number: u32) -> Proof {
    Proof::Guard(Value(number))
}

#[test]
fn a_repeated_test_leaves_the_first_as_the_proof() {
    let graph = after(NUMBER, "tests repeat a guard");
    for dependent in [4, 5, 6] {
        assert_eq!(graph[Value(dependent)].proofs[..], [guard(2)], "v{dependent}");
    }
}

#[test]
fn a_test_that_ranges_decide_leaves_the_way_there_as_the_proof() {
    let graph = after(RANGES, "tests of a size follow from earlier ones");
    for load in [5, 6] {
        assert_eq!(graph[Value(load)].proofs[..], [guard(1), Proof::Arrival(Block(1)), guard(3)], "v{load}");
    }
}

#[test]
fn a_sum_that_loses_its_check_stays_after_the_test_that_bounds_it() {
    let graph = after(RANGES, "a box from before a loop is sent on each turn");
    assert_eq!(graph[Value(6)].proofs[..], [Proof::Arrival(Block(2))]);
}

#[test]
fn a_hoisted_sum_stays_after_its_test_for_overflow() {
    let graph = after(HOIST, "only the first turn of a loop may meet no integer, and a sum does not vary");
    let [Proof::Guard(test)] = graph[Value(4)].proofs[..] else { panic!("it rests on one guard") };
    assert!(matches!(graph[test].op.test(), Some(Test::Overflows(_))));
}

#[test]
fn a_send_may_find_a_closure_that_it_was_not_given() {
    let mut graph = after(CLOSURES, "a closure is checked after a send that is not given it");
    assert_eq!(listing(&mut graph).matches("Guard Compare(Equal)").count(), 4);
}
