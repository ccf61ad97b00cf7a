//! Which object keeps which alive. One object *dominates* another if every path from the roots to the
//! other goes through it, and so it *retains* all that it dominates.
//!
//! This is the semi-NCA algorithm, arranged to need less memory than the heap itself. The graph libraries
//! want the graph and a list of each node's referrers, which is several times that. Here the heap is the
//! graph, and only the references that lead back or across in a depth-first walk are kept.

use simoun_image::{Format, Heap, Oop};

/// An object's place in the walk. A dominator's is lower than those of the objects that it dominates.
pub type Number = u32;
/// Stands for the roots together, and in `Numbers` for an object that has not been reached.
pub const ROOT: Number = 0;

/// A number for each object, found by its address.
pub struct Numbers {
    base: u64,
    table: Vec<Number>,
}

impl Numbers {
    /// No object is smaller.
    const STEP: u64 = 16;

    pub fn new(heap: &Heap) -> Numbers {
        let (base, last) = (heap.objects().map(Oop::bits))
            .fold((heap.nil().bits(), 0), |(low, high), address| (low.min(address), address.max(high)));
        Numbers { base, table: vec![ROOT; ((last - base) / Self::STEP) as usize + 1] }
    }

    /// `None` for an immediate, or for an object that the image cannot see.
    #[inline]
    pub fn at(&mut self, object: Oop) -> Option<&mut Number> {
        let index = object.bits().wrapping_sub(self.base) / Self::STEP;
        self.table.get_mut(index as usize).filter(|_| !object.is_immediate())
    }

    pub fn clear(&mut self) {
        self.table.fill(ROOT);
    }
}

/// The slots that keep their objects alive. An ephemeron's key does not.
#[inline]
pub fn strong_slots(heap: &Heap, object: Oop) -> (usize, &[Oop]) {
    let slots = heap.references(object);
    match heap.format_of(object) {
        Some(Format::WEAK) => (0, &slots[..heap.named_count(object).min(slots.len())]),
        Some(Format::EPHEMERON) if !slots.is_empty() => (1, &slots[1..]),
        _ => (0, slots),
    }
}

/// An object and a number, in 12 bytes. There may be one for nearly every object.
#[derive(Clone, Copy)]
#[repr(C, packed(4))]
pub struct Step(pub Oop, pub u32);

struct Walk<'a> {
    heap: &'a Heap,
    numbers: &'a mut Numbers,
    /// By number: the object that each was first reached from.
    parents: Vec<Number>,
    /// By number: the lowest referrer among those that were reached before it.
    lowest: Vec<Number>,
    /// The other references, each as its target and then its source.
    references: Vec<(Number, Number)>,
}

/// Numbers the objects that `roots` reach, and answers the nearest dominator of each, by number.
pub fn dominators(heap: &Heap, roots: &[Oop], numbers: &mut Numbers) -> Vec<Number> {
    /// Marks a root that the walk has yet to reach.
    const PENDING_ROOT: Number = Number::MAX;
    for &root in roots {
        numbers.at(root).into_iter().for_each(|number| *number = PENDING_ROOT);
    }
    let mut walk = Walk { heap, numbers, parents: vec![ROOT], lowest: vec![ROOT], references: Vec::new() };
    for &root in roots {
        if walk.numbers.at(root).is_some_and(|number| *number == PENDING_ROOT) {
            walk.from(root);
        }
    }
    let Walk { mut parents, lowest, mut references, .. } = walk;
    references.sort_unstable();
    let semidominators = semidominators(&parents, lowest, references);
    // Each parent is replaced by the dominator, which is its nearest at or below the semidominator.
    for (number, semidominator) in semidominators {
        let mut dominator = if semidominator == ROOT { ROOT } else { parents[number as usize] };
        while dominator > semidominator {
            dominator = parents[dominator as usize];
        }
        parents[number as usize] = dominator;
    }
    parents
}

impl Walk<'_> {
    fn from(&mut self, root: Oop) {
        self.reach(root, ROOT);
        // Each object that has slots left, with the next of them.
        let mut waiting = vec![Step(root, 0)];
        while let Some(Step(object, next)) = waiting.pop() {
            let number = self.numbers.at(object).map_or(ROOT, |number| *number);
            let slots = strong_slots(self.heap, object).1;
            let mut rest = slots.iter().enumerate().skip(next as usize);
            while let Some((index, &slot)) = rest.next() {
                let target = self.heap.follow(slot);
                match self.numbers.at(target).copied() {
                    Some(ROOT) => {
                        self.reach(target, number);
                        // A linked list then takes no room here.
                        if rest.any(|(_, &slot)| !slot.is_immediate() && slot != self.heap.nil()) {
                            waiting.push(Step(object, index as u32 + 1));
                        }
                        waiting.push(Step(target, 0));
                        break;
                    }
                    Some(reached) => self.note_reference(number, reached),
                    None => {}
                }
            }
        }
    }

    fn reach(&mut self, object: Oop, parent: Number) {
        self.numbers.at(object).into_iter().for_each(|number| *number = self.parents.len() as Number);
        self.parents.push(parent);
        self.lowest.push(parent);
    }

    fn note_reference(&mut self, source: Number, target: Number) {
        // Nothing is to be learnt of a root, or of what two roots share.
        let Some(lowest) = self.lowest.get_mut(target as usize).filter(|lowest| **lowest != ROOT) else {
            return;
        };
        if source < target {
            *lowest = source.min(*lowest);
        } else if source > target && self.references.last() != Some(&(target, source)) {
            self.references.push((target, source));
        }
    }
}

/// An object's *semidominator* is the lowest from which a path leads to it through higher ones only.
/// Answers each that is not the object's parent, in ascending order of the objects.
fn semidominators(
    parents: &[Number],
    mut lowest: Vec<Number>,
    mut references: Vec<(Number, Number)>,
) -> impl Iterator<Item = (Number, Number)> + use<> {
    // For the objects that are done, `lowest` becomes the least semidominator on the way to `ancestors`.
    let (mut ancestors, mut unread) = (parents.to_vec(), references.len());
    // An answer takes the place of its object's references. The others go on a list of their own.
    let (mut written, mut others) = (references.len(), Vec::new());
    for number in (1..parents.len() as Number).rev() {
        while let Some(&(_, source)) = references[..unread].last().filter(|&&(target, _)| target == number) {
            unread -= 1;
            let least = least_above(source, number, &mut ancestors, &mut lowest);
            lowest[number as usize] = least.min(lowest[number as usize]);
        }
        let answer = (number, lowest[number as usize]);
        if answer.1 != parents[number as usize] && written > unread {
            written -= 1;
            references[written] = answer;
        } else if answer.1 != parents[number as usize] {
            others.push(answer);
        }
    }
    references.drain(..written);
    drop((ancestors, lowest));
    references.append(&mut others);
    references.sort_unstable();
    references.into_iter()
}

/// The least semidominator of `start` and its ancestors above `bound`. Halves the path for next time.
fn least_above(start: Number, bound: Number, ancestors: &mut [Number], lowest: &mut [Number]) -> Number {
    let (mut at, mut least) = (start as usize, Number::MAX);
    while at > bound as usize {
        let next = ancestors[at] as usize;
        if next > bound as usize {
            (lowest[at], ancestors[at]) = (lowest[at].min(lowest[next]), ancestors[next]);
        }
        (least, at) = (least.min(lowest[at]), ancestors[at] as usize);
    }
    least
}
