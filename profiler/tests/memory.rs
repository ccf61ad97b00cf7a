//! Dominators, against their definition, on graphs that are made in the built-in image's heap.

use std::io::Cursor;

use simoun_image::{Heap, Oop, file};
use simoun_profiler::memory::Survey;
use simoun_profiler::memory::dominators::{Numbers, ROOT, dominators};

fn heap() -> Heap {
    file::read(Cursor::new(simoun_kernel::bootstrap(&[]).unwrap()), 1 << 30).unwrap()
}

/// Which nodes the first two reach without going through `removed`.
fn reached(edges: &[Vec<usize>], removed: Option<usize>) -> Vec<bool> {
    let (mut reached, mut waiting) = (vec![false; edges.len()], vec![0, 1]);
    while let Some(node) = waiting.pop() {
        if Some(node) != removed && !std::mem::replace(&mut reached[node], true) {
            waiting.extend(&edges[node]);
        }
    }
    reached
}

#[test]
fn an_object_dominates_those_that_cannot_be_reached_without_it() {
    let (mut heap, mut random) = (heap(), fastrand::Rng::with_seed(1));
    for _ in 0..400 {
        let count = random.usize(2..40);
        let near = |node: usize, random: &mut fastrand::Rng| match random.u8(..4) {
            0 => random.usize(..count),
            _ => (node + random.usize(1..4)).min(count - 1),
        };
        let edges: Vec<Vec<_>> = (0..count)
            .map(|node| (0..random.usize(1..4)).map(|_| near(node, &mut random)).collect())
            .collect();
        let objects: Vec<_> =
            edges.iter().map(|targets| heap.new_array(&vec![Oop::small(0); targets.len()])).collect();
        for (&object, targets) in objects.iter().zip(&edges) {
            targets.iter().enumerate().for_each(|(slot, &target)| heap.store(object, slot, objects[target]));
        }
        let mut numbers = Numbers::new(&heap);
        let nearest = dominators(&heap, &objects[..2], &mut numbers);
        let numbers: Vec<_> = objects.iter().map(|&object| *numbers.at(object).unwrap()).collect();
        let alive = reached(&edges, None);
        for removed in (0..count).filter(|&node| alive[node]) {
            for (node, survives) in reached(&edges, Some(removed)).into_iter().enumerate() {
                let mut chain = std::iter::successors(Some(numbers[node]), |&at| {
                    (at != ROOT).then(|| nearest[at as usize])
                });
                assert_eq!(chain.any(|at| at == numbers[removed]), alive[node] && !survives, "{edges:?}");
            }
        }
    }
}

#[test]
fn a_long_list_is_one_retainer_and_what_two_hold_is_shared() {
    let mut heap = heap();
    let list = (0..200_000).fold(heap.nil(), |next, _| heap.new_array(&[next, Oop::small(0)]));
    let strings: Vec<_> = (0..2000).map(|_| heap.new_string(&[b'a'; 992])).collect();
    let roots = [list, heap.new_array(&strings), heap.new_array(&strings)];
    let survey = Survey::of(&heap, &roots);
    let [first, second] = [0, 1].map(|row| &survey.retainers[row]);
    assert_eq!((&*first.name, first.contents.total().bytes), ("an Array", 200_000 * 24));
    assert_eq!(second.name, "instances of String with several holders");
    assert!(second.contents.total().bytes >= 2_000_000);
}
