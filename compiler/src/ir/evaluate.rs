//! Runs a graph on a toy heap, and notes all that an image could observe. A pass has kept a graph's
//! meaning if those notes stay the same.
//!
//! An access that would be unsafe in machine code is an error here. A send does its worst: it writes
//! to every object that it has ever been able to reach, and makes it read-only. A send or a poll makes
//! every object old.

use simoun_image::{ClassIndex, Oop};

use super::*;
use crate::maps::ExitReason;

/// An argument for a graph.
#[derive(Clone, Copy, Debug)]
pub enum Input {
    Nil,
    Integer(i64),
    Float(f64),
    Unsigned(u64),
    /// An Array of this many SmallIntegers.
    Array(usize),
}

#[derive(Debug, Default)]
pub struct Observed {
    /// Each send, poll, exit and return, with the objects that can be seen there.
    events: Vec<String>,
    /// What an exit in front of each loop would have looked like, and how many events came before it.
    loop_entries: Vec<(usize, String)>,
    is_hoisted_exit: bool,
}

impl Observed {
    /// A guard that has been hoisted may leave the code early, where the original entered a loop.
    pub fn agrees_with(&self, original: &Observed) -> bool {
        match self.events.split_last() {
            Some((exit, before)) if self.is_hoisted_exit => {
                original.events.starts_with(before)
                    && original.loop_entries.contains(&(before.len(), exit.clone()))
            }
            _ => self.events == original.events,
        }
    }
}

struct Object {
    class: ClassIndex,
    slots: Vec<i64>,
    made_with: Vec<i64>,
    is_guarded: bool,
    is_young: bool,
}

struct Machine<'graph> {
    graph: &'graph Graph,
    /// A float's bits, or a word.
    values: Table<i64>,
    /// The oop of each is eight times its index. The first is nil.
    heap: Vec<Object>,
    /// The parameters, and what has been sent.
    published: Vec<i64>,
    observed: Observed,
}

type Safe<T> = Result<T, &'static str>;

#[allow(unsafe_code)]
fn oop(bits: i64) -> Oop {
    // SAFETY: the evaluator's objects are its own, and no real heap sees their oops.
    unsafe { Oop::from_raw(bits as u64) }
}

fn small(integer: i64) -> i64 {
    Oop::small(integer).bits() as i64
}

pub fn run(graph: &Graph, inputs: &[Input]) -> Safe<Observed> {
    let (values, observed) = (graph.per_value(0), Observed::default());
    let mut machine = Machine { graph, values, heap: Vec::new(), published: Vec::new(), observed };
    machine.allocate(ClassIndex::FILLER, Vec::new());
    machine.published = inputs.iter().map(|&input| machine.make(input)).collect();
    let mut block = Graph::ENTRY;
    while let Some(next) = machine.run_block(block)? {
        let position = graph.position_in(block, next);
        let inputs: Vec<i64> =
            graph[next].phis.iter().map(|&phi| machine.get(graph[phi].arguments[position])).collect();
        graph[next].phis.iter().zip(inputs).for_each(|(&phi, input)| machine.values[phi] = input);
        block = next;
    }
    Ok(machine.observed)
}

impl Machine<'_> {
    fn allocate(&mut self, class: ClassIndex, slots: Vec<i64>) -> i64 {
        self.heap.push(Object { class, made_with: slots.clone(), slots, is_guarded: false, is_young: true });
        8 * (self.heap.len() as i64 - 1)
    }

    fn make(&mut self, input: Input) -> i64 {
        match input {
            Input::Nil => 0,
            Input::Integer(integer) => small(integer),
            Input::Float(float) => self.make_box(Boxed::Float, &[float.to_bits() as i64]),
            Input::Unsigned(bits) => self.make_box(Boxed::Unsigned, &[bits as i64]),
            Input::Array(size) => self.allocate(ClassIndex::ARRAY, (1..=size as i64).map(small).collect()),
        }
    }

    fn make_box(&mut self, boxed: Boxed, parts: &[i64]) -> i64 {
        let (dialect, bits) = (self.graph.dialect, parts[parts.len() - 1]);
        let immediate = match boxed {
            Boxed::Either if Op::Word(parts[0]) != Graph::FLOAT_MARKER => return parts[0],
            Boxed::Unsigned => dialect.small_integer(bits).filter(|_| bits >= 0),
            _ => Oop::small_float(f64::from_bits(bits as u64)).filter(|_| dialect.immediate_floats),
        };
        immediate.map_or_else(|| self.allocate(boxed.shape().class, vec![bits]), |oop| oop.bits() as i64)
    }

    fn get(&self, value: Value) -> i64 {
        match self.graph[value].op {
            Op::Word(word) => word,
            Op::Double(bits) => bits as i64,
            Op::Special(_) => 0,
            _ => self.values[value],
        }
    }

    fn object(&mut self, word: i64) -> Safe<&mut Object> {
        let object = self.heap.get_mut(word as usize / 8).filter(|_| !oop(word).is_immediate());
        object.ok_or("it takes for an object what is none")
    }

    fn class_of(&mut self, word: i64) -> Safe<ClassIndex> {
        Ok(if oop(word).is_immediate() { oop(word).tag() } else { self.object(word)?.class })
    }

    fn slot(&mut self, object: i64, offset: i64) -> Safe<&mut i64> {
        let slot = self.object(object)?.slots.get_mut((offset / 8 - 1) as usize);
        slot.filter(|_| offset % 8 == 0).ok_or("it reaches outside an object")
    }

    fn unbox(&mut self, boxed: Boxed, word: i64) -> Safe<i64> {
        let object = Some(self.object(word)?).filter(|object| object.class == boxed.shape().class);
        Ok(object.ok_or("it unboxes something else")?.slots[0])
    }

    /// Answers the next block, unless the code has been left.
    fn run_block(&mut self, block: Block) -> Safe<Option<Block>> {
        let data = &self.graph[block];
        for &value in &data.nodes {
            let node = &self.graph[value];
            let arguments: Vec<i64> = node.arguments.iter().map(|&argument| self.get(argument)).collect();
            let leaves = match (node.op, &arguments[..]) {
                (Op::Jump, _) => return Ok(Some(data.successors[0])),
                (Op::Branch(test), _) => {
                    return Ok(Some(data.successors[usize::from(!self.test(test, &arguments)?)]));
                }
                (Op::Guard { test, expected, .. }, _) => self.test(test, &arguments)? != expected,
                (Op::Checked(binary), &[a, b]) => {
                    let (result, overflows) = binary.apply(a, b).ok_or("it divides by zero")?;
                    self.values[value] = result;
                    overflows
                }
                (Op::Exit(_), _) => true,
                (Op::Return | Op::Send(_) | Op::Poll, _) => {
                    self.published.extend(arguments);
                    let event = format!("{} {}", node.op, self.describe(node));
                    self.observed.events.push(event);
                    self.heap.iter_mut().for_each(|object| object.is_young = false);
                    if node.op == Op::Send(0) {
                        self.write_to_everything();
                    }
                    false
                }
                (Op::LoopEntry, _) => {
                    let entry = (self.observed.events.len(), self.describe(node));
                    self.observed.loop_entries.push(entry);
                    false
                }
                (op, _) => {
                    self.values[value] = self.compute(op, &arguments)?;
                    false
                }
            };
            if leaves {
                let exit = self.describe(node);
                self.observed.events.push(exit);
                self.observed.is_hoisted_exit = matches!(
                    node.op,
                    Op::Guard { reason, .. } | Op::Exit(reason)
                        if matches!(reason, ExitReason::Hoisted | ExitReason::Predicted)
                );
                break;
            }
        }
        Ok(None)
    }

    fn test(&mut self, test: Test, arguments: &[i64]) -> Safe<bool> {
        let float = |bits: i64| f64::from_bits(bits as u64);
        Ok(match (test, arguments) {
            (Test::Identical | Test::IdenticalToSettled | Test::Compare(Relation::Equal), &[a, b]) => a == b,
            (Test::Compare(Relation::Less), &[a, b]) => a < b,
            (Test::Compare(Relation::LessOrEqual), &[a, b]) => a <= b,
            (Test::Compare(Relation::Below), &[a, b]) => (a as u64) < b as u64,
            (Test::CompareFloats(relation), &[a, b]) => relation.holds_of_floats(float(a), float(b)),
            (Test::HasClass(class), &[a]) => self.class_of(a)? == class,
            (Test::IsFloat, &[a]) => Type::Class(self.class_of(a)?).is_float(),
            (Test::IsUnsigned, &[a]) => {
                oop(a).as_index().is_some() || self.class_of(a)? == ClassIndex::LARGE_POSITIVE_INTEGER
            }
            (Test::Overflows(binary), &[a, b]) => binary.apply(a, b).is_some_and(|(_, overflows)| overflows),
            (Test::IsIntact, &[a]) => self.object(a).map(|closure| closure.slots == closure.made_with)?,
            (Test::IsGuarded, &[a]) => self.object(a)?.is_guarded,
            (Test::IsYoung, &[a]) => self.object(a).is_ok_and(|object| object.is_young),
            _ => unimplemented!("{test:?}"),
        })
    }

    fn compute(&mut self, op: Op, arguments: &[i64]) -> Safe<i64> {
        let float = |bits: i64| f64::from_bits(bits as u64);
        let immediate_float = |word: i64| oop(word).as_small_float().map(|it| it.to_bits() as i64);
        Ok(match (op, arguments) {
            (Op::Parameter(index), _) => self.published[index as usize],
            (Op::Variable, &[a]) => a,
            (Op::Binary(binary), &[a, b]) => binary.apply(a, b).ok_or("it divides by zero")?.0,
            (Op::Float(binary), &[a, b]) => binary.apply(float(a), float(b)).to_bits() as i64,
            (Op::Select(relation), &[a, b, x, y]) => {
                [y, x][usize::from(self.test(Test::Compare(relation), &[a, b])?)]
            }
            (Op::ClassIndex, &[a]) => self.class_of(a)?.0.into(),
            (Op::Box(boxed), parts) => self.make_box(boxed, parts),
            (Op::Unbox, &[a, known]) if immediate_float(a).is_some() => known,
            (Op::Unbox, &[a, ..]) => immediate_float(a).map_or_else(|| self.unbox(Boxed::Float, a), Ok)?,
            (Op::ImmediateFloat, &[a]) => immediate_float(a).unwrap_or(-1),
            (Op::UnboxUnsigned, &[a]) => {
                oop(a).as_small().map_or_else(|| self.unbox(Boxed::Unsigned, a), Ok)?
            }
            (Op::ElementCount(_), &[a]) => self.object(a)?.slots.len() as i64,
            (Op::Load(..), &[object, offset]) => *self.slot(object, offset)?,
            (Op::Store(..), &[object, offset, stored]) => {
                std::mem::replace(self.slot(object, offset)?, stored)
            }
            (Op::Copy(_), &[to, to_offset, from, from_offset, bytes]) => {
                for offset in (0..bytes).step_by(8) {
                    *self.slot(to, to_offset + offset)? = *self.slot(from, from_offset + offset)?;
                }
                0
            }
            (Op::Allocate(shape), fields) => self.allocate(shape.class, fields.to_vec()),
            _ => unimplemented!("{op:?}"),
        })
    }

    /// The objects that `roots` lead to, in the order in which they are met.
    fn reachable(&self, roots: &[i64]) -> Vec<i64> {
        let (mut met, mut pending) = (Vec::new(), roots.to_vec());
        while let Some(word) = pending.pop() {
            if !oop(word).is_immediate() && !met.contains(&word) {
                met.push(word);
                pending.extend(
                    Some(&self.heap[word as usize / 8])
                        .filter(|it| !it.is_box())
                        .iter()
                        .flat_map(|it| &it.slots),
                );
            }
        }
        met
    }

    fn write_to_everything(&mut self) {
        for word in self.reachable(&self.published) {
            let object = &mut self.heap[word as usize / 8];
            let is_box = object.is_box();
            object.is_guarded = true;
            let changed = object.slots.iter_mut().filter(|slot| is_box || oop(**slot).is_small());
            changed.for_each(|slot| *slot += 8);
        }
    }

    /// What an interpreter would be given for a value of this state. `made` has each object once.
    fn materialise(&mut self, value: Value, state: &State, made: &mut FxHashMap<Value, i64>) -> i64 {
        let node = &self.graph[value];
        match node.op {
            _ if made.contains_key(&value) => {}
            Op::Unmade(boxed) => {
                let parts: Vec<i64> = node.arguments.iter().map(|&part| self.get(part)).collect();
                made.insert(value, self.make_box(boxed, &parts));
            }
            Op::Virtual(shape) => {
                let object = self.allocate(shape.class, Vec::new());
                made.insert(value, object);
                let from_it = state.objects.iter().skip_while(|&&(each, _)| each != value);
                let start = state.values.len() - from_it.map(|&(_, count)| count as usize).sum::<usize>();
                let fields = state.values[start..][..shape.slots.into()].iter();
                self.heap[object as usize / 8].slots =
                    fields.map(|&it| self.materialise(it, state, made)).collect();
            }
            _ => return self.get(value),
        }
        made[&value]
    }

    /// The node's state and all that is published, with objects numbered so that identity shows.
    fn describe(&mut self, node: &Node) -> String {
        let (mut roots, mut made, mut pc) = (self.published.clone(), FxHashMap::default(), 0);
        if let Some(state) = node.state.map(|state| &self.graph[state]) {
            pc = state.activations[0].pc;
            let values = &state.values[..state.activations[0].count as usize];
            roots.extend(values.iter().map(|&value| self.materialise(value, state, &mut made)));
        }
        let met = self.reachable(&roots);
        let names = |words: &[i64]| -> Vec<String> {
            let name = |&word: &i64| met.iter().position(|&it| it == word).map(|index| format!("#{index}"));
            words.iter().map(|word| name(word).unwrap_or(format!("{:?}", oop(*word)))).collect()
        };
        let objects =
            met.iter().map(|&word| &self.heap[word as usize / 8]).map(|object| match object.is_box() {
                true => format!("{}: {:x}", object.class.0, object.slots[0]),
                false => format!("{}: {}", object.class.0, names(&object.slots).join(" ")),
            });
        format!("at {pc} [{}] where {:?}", names(&roots).join(" "), objects.collect::<Vec<_>>())
    }
}

impl Object {
    fn is_box(&self) -> bool {
        [Boxed::Float, Boxed::Unsigned].iter().any(|boxed| boxed.shape().class == self.class)
    }
}
