//! The objects that retain the most, each with what it holds and the way to it.
//!
//! A leaking collection is retained by a chain of objects that each retain hardly more than it does.
//! The one that is reported is the end of such a chain, where the weight spreads out.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};
use simoun_image::{ClassIndex, Heap, Oop};

use super::census::{Census, Counting};
use super::dominators::{Number, Numbers, ROOT, dominators};
use super::paths::{Path, key_of, paths};

/// An object is looked at if it retains one part in this many of the heap.
const FINEST: u64 = 2000;
const MOST_RETAINERS: usize = 200;
/// An object is reported apart from its dominator if it has this share of that one's bytes, or the
/// second share of the heap's.
const STANDS_OUT: [f64; 2] = [0.3, 0.1];
const LONGEST_CHAIN: usize = 16;

pub struct Retainer {
    /// Such as `an OrderedCollection in Registry #Seen`.
    pub name: String,
    pub steps: Vec<String>,
    /// What it retains, apart from what other retainers are reported for.
    pub contents: Census,
}

/// The live objects of a heap.
pub struct Survey {
    pub classes: Census,
    /// Most bytes first. No object is in two of them.
    pub retainers: Vec<Retainer>,
}

/// What one row of the report stands for.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Row {
    Object(Number),
    /// The small instances of a class that no one object dominates, because several refer to them.
    Shared(u32),
    /// The classes that are small by themselves.
    Classes,
}

impl Row {
    fn of_small(object: Oop, heap: &Heap, classes: &FxHashSet<Oop>) -> Row {
        if classes.contains(&object) { Row::Classes } else { Row::Shared(heap.class_index(object).0) }
    }
}

impl Survey {
    /// The roots are the classes, the special objects and `running`, which the stacks refer to.
    pub fn of(heap: &Heap, running: &[Oop]) -> Survey {
        let table = heap.class_table().iter().map(|&class| heap.follow(class));
        let classes = table.flat_map(|class| [Some(class), heap.sole_instance(class)]).flatten();
        let classes: Vec<_> = classes.filter(|&class| heap.class_format(class).is_some()).collect();
        let named = [&classes[..], &[heap.nil(), heap.special_objects()]].concat();
        let running: Vec<_> = running.iter().map(|&root| heap.follow(root)).collect();
        let mut numbers = Numbers::new(heap);
        let dominators = dominators(heap, &[&named[..], &running].concat(), &mut numbers);
        let classes = classes.into_iter().collect();
        let mut tree = Tree { heap, classes, numbers, dominators, retained: Vec::new() };
        let classes = tree.weigh();
        let rows = tree.choose_rows();
        let (mut numbers, examples, contents) = tree.fill(&rows);
        let paths = paths(heap, [&named, &running], &examples, &mut numbers);

        let retainer =
            |((row, example), (Path { holder, steps }, contents)): ((&Row, Oop), (Path, Counting))| {
                let name = match row {
                    Row::Object(_) if steps.len() == 1 && heap.index_of_class(example).is_some() => {
                        format!("the class {}", heap.class_name(example))
                    }
                    Row::Object(_) if holder.is_empty() => heap.describe(example),
                    Row::Object(_) => format!("{} in {holder}", heap.describe(example)),
                    Row::Classes => "the classes, with their methods".into(),
                    Row::Shared(_) => {
                        format!(
                            "instances of {} with several holders",
                            heap.class_name(heap.class_of(example))
                        )
                    }
                };
                Retainer { name, steps, contents: contents.finish(heap) }
            };
        let mut retainers: Vec<_> =
            rows.iter().zip(examples).zip(paths.into_iter().zip(contents)).map(retainer).collect();
        retainers.sort_by_cached_key(|retainer| Reverse(retainer.contents.total().bytes));
        Survey { classes, retainers }
    }
}

struct Tree<'a> {
    heap: &'a Heap,
    classes: FxHashSet<Oop>,
    numbers: Numbers,
    dominators: Vec<Number>,
    /// Bytes, by number.
    retained: Vec<u64>,
}

struct Large {
    number: Number,
    /// What it retains.
    bytes: f64,
    class: ClassIndex,
    /// The binding of a global or a class variable is always reported by itself, because it has a name.
    is_variable: bool,
}

/// By dominator.
#[derive(Default)]
struct LargeObjects(FxHashMap<Number, Vec<Large>>);

impl LargeObjects {
    fn parts_of(&self, number: Number) -> &[Large] {
        self.0.get(&number).map_or(&[], Vec::as_slice)
    }

    /// Whether it and its main parts are all of classes that are in `chain` already. It is then only the
    /// next link of a list or a tree, or a collection's own Array.
    fn only_repeats(&self, object: &Large, chain: &[ClassIndex]) -> bool {
        let is_main = |part: &&Large| part.is_variable || part.bytes >= STANDS_OUT[0] * object.bytes;
        chain.contains(&object.class)
            && !object.is_variable
            && self.parts_of(object.number).iter().filter(is_main).all(|part| self.only_repeats(part, chain))
    }
}

fn live_objects(heap: &Heap, numbers: &mut Numbers) -> impl Iterator<Item = (Oop, usize)> {
    let numbered = heap.objects().filter_map(|object| Some((object, *numbers.at(object)? as usize)));
    numbered.filter(|&(_, number)| number != ROOT as usize)
}

impl Tree<'_> {
    fn weigh(&mut self) -> Census {
        let mut counting = Counting::default();
        self.retained = vec![0; self.dominators.len()];
        for (object, number) in live_objects(self.heap, &mut self.numbers) {
            self.retained[number] = self.heap.footprint(object) as u64;
            counting.add(self.heap, object);
        }
        for (number, &dominator) in self.dominators.iter().enumerate().skip(1).rev() {
            self.retained[dominator as usize] += self.retained[number];
        }
        counting.finish(self.heap)
    }

    fn choose_rows(&mut self) -> Vec<Row> {
        let (all, least) = (self.retained[ROOT as usize] as f64, self.least());
        let (large, mut rows) = self.sort_by_size();
        let mut waiting: Vec<_> = large.parts_of(ROOT).iter().map(|top| (top, vec![top.class])).collect();
        while let Some((whole, chain)) = waiting.pop() {
            let (mut rest, bar) = (whole.bytes, (STANDS_OUT[0] * whole.bytes).min(STANDS_OUT[1] * all));
            for part in large.parts_of(whole.number) {
                if part.is_variable || part.bytes >= bar && !large.only_repeats(part, &chain) {
                    rest -= part.bytes;
                    let above = if part.is_variable { &[] } else { &chain[..] };
                    waiting.push((part, [above, &[part.class]].concat()));
                }
            }
            rows.insert(Row::Object(whole.number), rest as u64);
        }
        let mut rows: Vec<_> = rows.into_iter().filter(|&(_, bytes)| bytes >= least).collect();
        rows.sort_unstable_by_key(|&(row, bytes)| (Reverse(bytes), row));
        rows.into_iter().take(MOST_RETAINERS).map(|(row, _)| row).collect()
    }

    /// Answers the large objects, and the bytes of the small ones that nothing dominates.
    fn sort_by_size(&mut self) -> (LargeObjects, FxHashMap<Row, u64>) {
        let (heap, least) = (self.heap, self.least());
        // Every link of a long list retains much, so only the first few levels of the tree are kept.
        let mut depths = FxHashMap::from_iter([(ROOT, 0)]);
        for (number, dominator) in (0..).zip(&self.dominators).skip(1) {
            if self.retained[number as usize] >= least
                && let Some(&depth @ ..LONGEST_CHAIN) = depths.get(dominator)
            {
                depths.insert(number, depth + 1);
            }
        }
        let (mut large, mut small) = (LargeObjects::default(), FxHashMap::<Row, u64>::default());
        for (object, number) in live_objects(heap, &mut self.numbers) {
            let (dominator, bytes, number) =
                (self.dominators[number], self.retained[number], number as Number);
            if bytes >= least && depths.contains_key(&number) {
                let (class, is_variable) = (heap.class_index(object), key_of(heap, object).is_some());
                large.0.entry(dominator).or_default().push(Large {
                    number,
                    bytes: bytes as f64,
                    class,
                    is_variable,
                });
            } else if dominator == ROOT {
                *small.entry(Row::of_small(object, heap, &self.classes)).or_default() += bytes;
            }
        }
        (large, small)
    }

    fn least(&self) -> u64 {
        (self.retained[ROOT as usize] / FINEST).max(1)
    }

    /// Answers an object for each row, and what the row retains. The rest of the tree is freed.
    fn fill(mut self, rows: &[Row]) -> (Numbers, Vec<Oop>, Vec<Counting>) {
        const NO_ROW: u8 = u8::MAX;
        let (heap, least) = (self.heap, self.least());
        let positions: FxHashMap<Row, u8> = rows.iter().copied().zip(0..).collect();
        let (mut owners, mut examples) = (vec![NO_ROW; self.dominators.len()], vec![heap.nil(); rows.len()]);
        for (object, number) in live_objects(heap, &mut self.numbers) {
            let row = match self.retained[number] >= least {
                true => Row::Object(number as Number),
                false if self.dominators[number] == ROOT => Row::of_small(object, heap, &self.classes),
                false => continue,
            };
            if let Some(&position) = positions.get(&row) {
                (owners[number], examples[usize::from(position)]) = (position, object);
            }
        }
        for (number, &dominator) in self.dominators.iter().enumerate() {
            if owners[number] == NO_ROW {
                owners[number] = owners[dominator as usize];
            }
        }
        let mut contents = vec![Counting::default(); rows.len()];
        for (object, number) in live_objects(heap, &mut self.numbers) {
            contents.get_mut(usize::from(owners[number])).into_iter().for_each(|it| it.add(heap, object));
        }
        (self.numbers, examples, contents)
    }
}
