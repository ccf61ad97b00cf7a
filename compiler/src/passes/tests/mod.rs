//! Each pass must keep the meaning of each graph in `graphs.ir`, whatever its arguments.

mod loops;
mod proofs;

use simoun_image::Dialect;

use super::*;
use crate::ir::evaluate::{self, Input};
use crate::ir::{Block, Flow};

/// A graph is a `--- name` line and its text.
const GRAPHS: &str = include_str!("graphs.ir");

const INPUTS: [Input; 10] = [
    Input::Nil,
    Input::Integer(0),
    Input::Integer(1),
    Input::Integer(4),
    Input::Float(0.0),
    Input::Float(1.5),
    Input::Float(1.0e300),
    Input::Unsigned(1 << 63),
    Input::Array(1),
    Input::Array(4),
];

fn graphs() -> impl Iterator<Item = (&'static str, &'static str)> {
    GRAPHS.split("--- ").skip(1).map(|graph| graph.split_once('\n').unwrap())
}

fn graph_named(wanted: &str) -> Graph {
    Graph::parse(graphs().find(|&(name, _)| name == wanted).unwrap().1, Dialect::SPUR_64)
}

fn listing(graph: &mut Graph) -> String {
    let flow = Flow::of(graph);
    graph.listing(&flow)
}

/// The first arguments for which the two differ, and how.
fn difference(original: &Graph, changed: &Graph, choices: &[Input]) -> Option<String> {
    let count = original.parameter_count as u32;
    (0..choices.len().pow(count)).find_map(|choice| {
        let digit = |place: u32| choices[choice / choices.len().pow(place) % choices.len()];
        let inputs: Vec<Input> = (0..count).map(digit).collect();
        let (expected, actual) = (evaluate::run(original, &inputs).unwrap(), evaluate::run(changed, &inputs));
        let agrees = actual.as_ref().is_ok_and(|actual| actual.agrees_with(&expected));
        (!agrees).then(|| format!("for {inputs:?}\n{expected:#?}\nbecame {actual:#?}"))
    })
}

fn assert_meaning_is_kept(change: impl Fn(&mut Graph) -> Result<(), Refusal>) {
    for (name, text) in graphs() {
        for dialect in [Dialect::SPUR_64, Dialect::SPUR_32] {
            let [mut original, mut changed] = [(); 2].map(|()| Graph::parse(text, dialect));
            assert_eq!(original.verify(), Ok(()), "{name}");
            assert_eq!(change(&mut changed), Ok(()), "{name}\n{}", listing(&mut changed));
            if let Some(difference) = difference(&original, &changed, &INPUTS) {
                panic!("{name}\n{}{difference}", listing(&mut changed));
            }
        }
    }
}

#[test]
fn each_pass_alone_keeps_the_meaning() {
    let objects = [PARTIAL_ESCAPE, ESCAPE, CLOSURES, FLOATS, BOXES, CONSTANT_PARTS, SINK];
    for pass in [NUMBER, DEAD_CODE, HOIST, PREDICT, RANGES, SELECTS, CHAINS].into_iter().chain(objects) {
        println!("{}", pass.0);
        assert_meaning_is_kept(|graph| run(graph, pass).map(drop));
    }
}

#[test]
fn the_passes_together_keep_the_meaning() {
    assert_meaning_is_kept(optimise);
}

#[test]
fn the_text_of_a_graph_reads_back() {
    for (name, text) in graphs() {
        let printed = listing(&mut Graph::parse(text, Dialect::SPUR_64));
        assert_eq!(listing(&mut Graph::parse(&printed, Dialect::SPUR_64)), printed, "{name}");
    }
}

#[test]
fn an_access_without_its_proofs_is_rejected_and_would_be_unsafe() {
    for name in ["both arms of a branch check a class", "a test of the size leaves the loop"] {
        let mut graph = graph_named(name);
        graph.nodes.iter_mut().filter(|node| node.op != Op::Phi).for_each(|node| node.proofs.clear());
        assert!(graph.verify().unwrap_err().ends_with("is unchecked, and has no proof"));
        graph.without.push(Technique::Prediction);
        hoist::run(&mut graph);
        assert!(difference(&graph_named(name), &graph, &INPUTS).unwrap().contains("Err("), "{name}");
    }
}

#[test]
fn an_access_in_front_of_its_proof_is_rejected() {
    let text = "b0:
        v0 = Parameter(0)
        v2 = Unbox v0  given v1
        v1 = Guard IsFloat else WrongClass: v0  at 0 [v0]
        Return v0";
    let fault = Graph::parse(text, Dialect::SPUR_64).verify();
    assert_eq!(fault.unwrap_err(), "v2 = Unbox in b0 does not come after its proofs");
}

/// The operations that optimising leaves in the graph's loops.
fn left_in_loops(name: &str) -> Vec<String> {
    let mut graph = graph_named(name);
    optimise(&mut graph).unwrap();
    let flow = Flow::of(&mut graph);
    let operations = graph.placed(&flow.loops[0].blocks).map(|(_, value)| graph[value].op.to_string());
    operations.filter(|op| !["Phi", "Jump", "Poll"].contains(&&op[..])).collect()
}

#[test]
fn an_access_follows_its_guard_out_of_a_loop() {
    assert_eq!(left_in_loops("a guard and its load do not vary"), ["Branch(Compare(Less))", "Checked(Add)"]);
}

#[test]
fn a_float_that_only_states_see_is_never_boxed() {
    let left = left_in_loops("nested loops sum floats");
    assert!(left.iter().all(|op| !op.to_lowercase().contains("box")), "{left:?}");
}

#[test]
fn a_counted_loop_keeps_no_check_of_its_counter_or_its_index() {
    let left = left_in_loops("a counter is an index");
    assert_eq!(left, ["Branch(Compare(LessOrEqual))", "Add", "Load(Oop, Element)", "Add"]);
}

#[test]
fn a_rare_way_that_no_turn_can_change_is_left_out_of_the_loop() {
    assert_eq!(left_in_loops("a rare send depends on no turn"), ["Branch(Compare(Less))", "Add"]);
}

#[test]
fn a_store_to_one_class_leaves_a_load_from_another_in_front_of_the_loop() {
    let left = left_in_loops("two classes have a variable at one index");
    assert!(
        left.iter().any(|op| op.starts_with("Store")) && !left.iter().any(|op| op.starts_with("Load")),
        "{left:?}"
    );
}

/// The operations that optimising leaves in one block.
fn left_in_block(name: &str, block: u32) -> Vec<String> {
    let mut graph = graph_named(name);
    optimise(&mut graph).unwrap();
    let operations = graph[Block(block)].nodes.iter().map(|&value| graph[value].op.to_string());
    operations.filter(|op| !op.starts_with("Parameter")).collect()
}

#[test]
fn an_object_is_made_only_on_the_path_that_hands_it_on() {
    let name = "an object and its holder are sent on a rare path";
    assert_eq!(left_in_block(name, 0), ["Branch(Compare(Equal))"]);
    assert_eq!(left_in_block(name, 1), ["Allocate of class 51", "Allocate of class 51", "Send", "Return"]);
}

#[test]
fn an_object_is_made_with_what_is_stored_into_it() {
    assert_eq!(
        left_in_block("an object is filled after a send", 0),
        ["Send", "Allocate of class 51", "Return"]
    );
}

#[test]
fn the_greater_of_two_is_chosen_without_a_jump() {
    assert!(left_in_block("the greater of two", 0).ends_with(&["Select(Less)".into(), "Jump".into()]));
}

#[test]
fn a_class_is_read_once_for_a_chain_of_tests() {
    assert_eq!(left_in_block("a chain of classes", 0), ["ClassIndex", "Branch(Compare(Equal))"]);
}
