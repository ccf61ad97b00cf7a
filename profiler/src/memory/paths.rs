//! The shortest way from a root to an object, in the words of the image.

use rustc_hash::FxHashMap;
use simoun_image::layout::{association, behavior};
use simoun_image::{Heap, Oop};

use super::dominators::{Numbers, ROOT, Step, strong_slots};

/// Of a longer path, the middle is left out.
const LONGEST: usize = 14;

#[derive(Clone, Default)]
pub struct Path {
    /// Such as `Registry class>Seen`: the nearest thing on the path that has a name in the image.
    pub holder: String,
    pub steps: Vec<String>,
}

/// The path to each of `targets`. One from the first `roots`, which have names, is taken if there is one.
pub fn paths(heap: &Heap, roots: [&[Oop]; 2], targets: &[Oop], numbers: &mut Numbers) -> Vec<Path> {
    numbers.clear();
    // Each object with its referrer's number. An object's own number is one more than its place here.
    let mut queue = Vec::<Step>::new();
    let mut reach = |queue: &mut Vec<Step>, object: Oop, from: u32| {
        let number = numbers.at(object).filter(|number| **number == ROOT)?;
        queue.push(Step(object, from));
        *number = queue.len() as u32;
        Some(*number)
    };
    let mut found: FxHashMap<Oop, u32> = targets.iter().map(|&target| (target, ROOT)).collect();
    let (mut missing, mut done, mut roots) = (found.len(), 0, roots.into_iter());
    while missing > 0 {
        let (slots, from) = match queue.get(done) {
            Some(&Step(object, _)) => {
                done += 1;
                (strong_slots(heap, object).1, done as u32)
            }
            None => {
                let Some(roots) = roots.next() else { break };
                (roots, ROOT)
            }
        };
        for object in slots.iter().map(|&slot| heap.follow(slot)) {
            if let Some(number) = reach(&mut queue, object, from)
                && let Some(place) = found.get_mut(&object)
            {
                (*place, missing) = (number, missing - 1);
            }
        }
    }
    let path = |target| {
        let step = |number: u32| number.checked_sub(1).map(|index| queue[index as usize]);
        let backwards = std::iter::successors(step(found[target]), |&Step(_, from)| step(from));
        let mut objects: Vec<_> = backwards.map(|Step(object, _)| object).collect();
        objects.reverse();
        describe(heap, &objects)
    };
    targets.iter().map(path).collect()
}

fn describe(heap: &Heap, objects: &[Oop]) -> Path {
    let mut path = Path::default();
    let omitted = LONGEST - 4..objects.len().saturating_sub(4);
    let is_class = |object| heap.index_of_class(object).is_some();
    for (index, &object) in objects.iter().enumerate().filter(|(index, _)| !omitted.contains(index)) {
        if index == omitted.end && !omitted.is_empty() {
            path.steps.push(format!("{} more", omitted.len()));
        }
        let slot = objects.get(index + 1).and_then(|&next| {
            let (first, slots) = strong_slots(heap, object);
            Some(first + slots.iter().position(|&slot| heap.follow(slot) == next)?)
        });
        let variable = slot.and_then(|slot| variable_name(heap, object, slot));
        let key = key_of(heap, object).filter(|_| slot == Some(association::VALUE));
        let step = match (key, variable, slot) {
            (Some(key), ..) => {
                path.holder = format!("{} {key}", path.holder).trim_start().into();
                key
            }
            _ if heap.is_context(object) || heap.method(object).is_some() => {
                let name = heap.describe_context(object);
                if heap.is_context(object) {
                    path.holder = format!("an activation of {name}");
                }
                name
            }
            (_, Some(variable), _) if is_class(object) => {
                let name = heap.class_name(object);
                path.holder =
                    if variable == "classPool" { name.clone() } else { format!("{name} {variable}") };
                format!("{name}.{variable}")
            }
            (_, Some(variable), _) => format!("{}.{variable}", heap.describe(object)),
            (_, None, Some(slot)) => {
                format!("{}[{}]", heap.describe(object), (slot + 1).saturating_sub(heap.named_count(object)))
            }
            (_, None, None) => heap.describe(object),
        };
        path.steps.push(step);
    }
    path
}

/// The name of a global or a class variable, or any other Symbol that is an association's key.
pub fn key_of(heap: &Heap, binding: Oop) -> Option<String> {
    let key = heap.fetch(binding, association::KEY);
    let is_called = |slot, wanted| variable_name(heap, binding, slot).is_some_and(|name| name == wanted);
    // Later Pharos' variables are no Associations, and have a name instead.
    let is_binding = is_called(association::KEY, "key")
        || is_called(association::KEY, "name") && is_called(association::VALUE, "value");
    let is_symbol = heap.class_name(heap.class_of(key)).ends_with("Symbol");
    heap.printable(key).filter(|_| is_binding && is_symbol).map(|name| format!("#{name}"))
}

/// The name of the instance variable at `slot`, if the object's class knows it.
pub fn variable_name(heap: &Heap, object: Oop, slot: usize) -> Option<String> {
    let count = |class| heap.class_format(class).map_or(0, |format| format.named);
    let class = heap.ancestry(heap.class_of(object)).take_while(|&class| count(class) > slot).last()?;
    let inherited = count(heap.fetch(class, behavior::SUPERCLASS));
    let own = count(class).checked_sub(inherited)?;
    // Squeak and Cuis have an Array of the names. Pharo has a layout, whose scope ends with named Slots.
    let fields = heap.pointers(class)?.get(behavior::FORMAT + 1..)?;
    let lists =
        fields.iter().take(3).filter_map(|&field| heap.array(field).filter(|names| names.len() == own));
    let scope = heap.pointers(heap.fetch(*fields.first()?, 1));
    lists.chain(scope).find_map(|list| {
        let name = *list.get(list.len().checked_sub(own)? + slot.checked_sub(inherited)?)?;
        heap.printable(name).or_else(|| heap.printable(heap.fetch(name, 0)))
    })
}
