//! The primitives of `AndreasSystemProfiler`, which asks for one sample at a time and tallies the
//! stack of the process that was sampled.
//!
//! That process runs on to its next interrupt check, by when it has left any primitive and any
//! inlined method. So the profiler is shown *stand-ins*: contexts for the activations that have
//! returned since, on top of those that have not. The real stack is back before any other process runs.

use std::time::{Duration, Instant};

use simoun_image::layout::{Special, closure, context, process};
use simoun_image::shared::{Entry, RoutineId};
use simoun_image::{Heap, Oop};

use crate::plugin::{Answer, Failure, Plugin, Root, primitive};
use crate::runtime::Vm;

pub const PLUGIN: Plugin = Plugin {
    name: "",
    named: &[
        ("primitiveProfileSemaphore", primitive!(set_semaphore)),
        ("primitiveProfileStart", primitive!(start)),
        ("primitiveProfileSample", primitive!(sampled_process)),
        // A primitive that was running has a stand-in, which puts it under its true sender.
        ("primitiveProfilePrimitive", primitive!(|vm: &mut Vm, _: Oop| Ok(vm.heap.nil()))),
        // An image scales its requests by this. It is the sampler's ticks that lead to those checks here.
        (
            "primitiveInterruptChecksPerMSec",
            primitive!(|vm: &mut Vm, _: Oop| Ok(vm.profiling().samples_per_millisecond())),
        ),
    ],
    numbered: &[],
};

/// How many activations may have begun or ended between a sample and its interrupt check.
const MOST_CHANGES: usize = 48;
/// Two stacks that agree on this many activations are taken to agree on the rest.
const ENOUGH_IN_COMMON: usize = 16;

/// The slots of the Array that has the objects of a profile.
const SEMAPHORE: usize = 0;
const SAMPLED: usize = 1;

#[derive(Default)]
struct Tallying {
    /// It is pinned, because a sample is stored where no root can be reached.
    objects: Option<Root>,
    routines: Vec<RoutineId>,
    /// An Array of a process, its real context and its stand-in.
    hidden: Option<Root>,
}

fn objects(vm: &mut Vm) -> Oop {
    vm.proxy().held_by(|it: &Tallying| it.objects.as_ref()).unwrap_or_else(|| {
        let objects = vm.heap.new_array(&[vm.heap.nil(); 2]);
        let objects = vm.heap.set_pinned(objects, true);
        vm.proxy().state::<Tallying>().objects = Some(vm.proxy().hold(objects));
        objects
    })
}

fn set_semaphore(vm: &mut Vm, _: Oop, semaphore: Option<Oop>) -> Answer<()> {
    if semaphore.is_some_and(|semaphore| !vm.heap.is_semaphore(semaphore)) {
        return Err(Failure::BadArgument);
    }
    let (objects, nil) = (objects(vm), vm.heap.nil());
    vm.heap.store_all(objects, SEMAPHORE, &[semaphore.unwrap_or(nil), nil]);
    vm.profiling().stop_listening();
    Ok(())
}

/// Asks for a sample after some ticks of the high-resolution clock. Zero asks for none.
fn start(vm: &mut Vm, _: Oop, ticks: i64) -> Answer<()> {
    show_real_stack(vm);
    let (objects, signaller) = (objects(vm), vm.signaller.clone());
    if ticks <= 0 || vm.heap.fetch(objects, SEMAPHORE) == vm.heap.nil() {
        vm.profiling().stop_listening();
        return Ok(());
    }
    let receive = move |heap: &mut Heap, process, routines| {
        heap.store(objects, SAMPLED, process);
        signaller.run_on_vm(move |vm| {
            vm.state::<Tallying>().routines = routines;
            vm.signal(vm.heap().follow(vm.heap().fetch(objects, SEMAPHORE)));
        });
    };
    let due = Instant::now() + Duration::from_nanos(ticks as u64);
    vm.profiling().listen(due, Box::new(receive)).or(Err(Failure::Unsupported))
}

/// Answers each sample once, and nil after that.
fn sampled_process(vm: &mut Vm, _: Oop) -> Answer {
    show_real_stack(vm);
    let objects = objects(vm);
    let sampled = vm.heap.follow(vm.heap.fetch(objects, SAMPLED));
    vm.heap.store(objects, SAMPLED, vm.heap.nil());
    let routines = std::mem::take(&mut vm.proxy().state::<Tallying>().routines);
    let real = vm.heap.follow(vm.heap.fetch(sampled, process::SUSPENDED_CONTEXT));
    if let Some(shown) = stack_as_sampled(vm, real, &routines).filter(|&shown| shown != real) {
        let hidden = vm.heap.new_array(&[sampled, real, shown]);
        vm.proxy().state::<Tallying>().hidden = Some(vm.proxy().hold(hidden));
        vm.heap.store(sampled, process::SUSPENDED_CONTEXT, shown);
        vm.before_switch = Some(show_real_stack);
    }
    Ok(sampled)
}

fn show_real_stack(vm: &mut Vm) {
    let Some(hidden) = vm.proxy().state::<Tallying>().hidden.take() else { return };
    let hidden = vm.proxy().release(hidden);
    let [sampled, real, shown] = [0, 1, 2].map(|index| vm.heap.follow(vm.heap.fetch(hidden, index)));
    if vm.heap.fetch(sampled, process::SUSPENDED_CONTEXT) == shown {
        vm.heap.store(sampled, process::SUSPENDED_CONTEXT, real);
    }
}

/// `None` if the stack from `top` has nothing in common with the sample.
fn stack_as_sampled(vm: &mut Vm, top: Oop, sampled: &[RoutineId]) -> Option<Oop> {
    let (mut real, mut next) = (Vec::new(), top);
    while vm.heap.is_context(next) && real.len() < MOST_CHANGES + ENOUGH_IN_COMMON {
        real.push((next, vm.code.routine_of_context(&mut vm.heap, next)?));
        next = vm.stack().read_field(next, context::SENDER);
    }
    let agree = |&(ended, begun): &(usize, usize)| {
        sampled[ended..].iter().zip(&real[begun..]).take(ENOUGH_IN_COMMON).all(|(one, other)| *one == other.1)
    };
    let changes = |size: usize| 0..size.min(MOST_CHANGES);
    let (ended, begun) = changes(sampled.len())
        .flat_map(|ended| changes(real.len()).map(move |begun| (ended, begun)))
        .find(agree)?;
    sampled[..ended].iter().rev().try_fold(real[begun].0, |sender, &routine| {
        let model = real.iter().find(|(_, each)| *each == routine).map(|&(context, _)| context);
        stand_in(vm, routine, sender, model)
    })
}

/// A sample has no objects in it. They come from `model`, a real context of the same routine, or from
/// a block's home. Failing those, the receiver is a blank instance of the method's class.
fn stand_in(vm: &mut Vm, routine: RoutineId, sender: Oop, model: Option<Oop>) -> Option<Oop> {
    let entry = vm.code.is_routine(routine).then(|| vm.code.entry(routine))?;
    let (method, is_block, nil) = (entry.method.get(), entry.has(Entry::IS_BLOCK), vm.heap.nil());
    let (block, receiver) = match model {
        Some(model) => (vm.heap.closure_of_context(model), vm.heap.receiver_of_context(model)),
        None if is_block => {
            let outer = outer_context(vm, method, sender)?;
            let block = vm.heap.instantiate(vm.heap.special(Special::ClassBlockClosure), 0)?;
            vm.heap.store(block, closure::OUTER_CONTEXT, outer);
            (block, vm.heap.receiver_of_context(outer))
        }
        None => (nil, instance_for(&mut vm.heap, method)?),
    };
    Some(idle_context(&mut vm.heap, [sender, method, block, receiver]))
}

/// The nearest activation of the code that has the block in it, or else a stand-in for its method.
fn outer_context(vm: &mut Vm, block: Oop, mut sender: Oop) -> Option<Oop> {
    let (home, nil) = (vm.heap.home_method(block), vm.heap.nil());
    for _ in 0..MOST_CHANGES {
        if !vm.heap.is_context(sender) {
            break;
        }
        let code = vm.heap.method_of_context(sender);
        if code == block && home == block || code != block && vm.heap.references(code).contains(&block) {
            return Some(sender);
        }
        sender = vm.stack().read_field(sender, context::SENDER);
    }
    let receiver = instance_for(&mut vm.heap, home)?;
    Some(idle_context(&mut vm.heap, [nil, home, nil, receiver]))
}

/// It has a pc, because Cuis 5 takes a process whose context has none for one that has ended.
fn idle_context(heap: &mut Heap, [sender, method, block, receiver]: [Oop; 4]) -> Oop {
    let pc = Oop::small(heap.initial_pc(heap.method_header(method)) as i64);
    let fields = [sender, pc, Oop::small(0), method, block, receiver];
    heap.new_context(fields, std::iter::empty(), context::LARGE_FRAME)
}

fn instance_for(heap: &mut Heap, method: Oop) -> Option<Oop> {
    let class = heap.method_class(method);
    let constants = [heap.nil(), heap.boolean(true), heap.boolean(false), Oop::small(0), Oop::character(0)];
    let existing = constants.into_iter().chain(Oop::small_float(1.0)).chain(heap.sole_instance(class));
    let existing = existing.chain([method]).find(|&each| heap.class_of(each) == class);
    existing.or_else(|| heap.instantiate(class, 0))
}
