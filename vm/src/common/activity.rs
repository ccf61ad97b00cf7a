//! What the VM's thread is busy with. It is kept in one word whether or not anyone is looking, at
//! the cost of a store on the way in and one on the way out.

use std::sync::atomic::{Ordering, compiler_fence};

use simoun_image::shared::{RoutineId, Shared};

/// A constant below, or the routine whose primitive is running. Generated code does not say that
/// it runs: its instruction pointer does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Activity(i32);

impl Activity {
    /// Passing control between the interpreter and compiled code, which is what is left of the runtime.
    pub const RUNTIME: Activity = Activity(0);
    pub const INTERPRETING: Activity = Activity(1);
    pub const SCAVENGING: Activity = Activity(2);
    pub const COLLECTING: Activity = Activity(3);
    pub const COMPILING: Activity = Activity(4);
    pub const IDLE: Activity = Activity(5);
    pub const PROFILING: Activity = Activity(6);
    pub const LOOKING_UP: Activity = Activity(7);
    pub const DEOPTIMISING: Activity = Activity(8);
    pub const CHECKING_INTERRUPTS: Activity = Activity(9);
    pub const CHANGING_SEGMENT: Activity = Activity(10);
    pub const UNWINDING: Activity = Activity(11);
    pub const REFLECTING: Activity = Activity(12);
    pub const MARKING: Activity = Activity(13);

    #[inline(always)]
    pub fn primitive_of(routine: RoutineId) -> Activity {
        Activity(routine.0)
    }

    /// Routines have negative ids.
    pub(crate) fn primitive(self) -> Option<RoutineId> {
        (self.0 < 0).then_some(RoutineId(self.0))
    }

    #[inline(always)]
    pub(crate) fn current(shared: &Shared) -> Activity {
        Activity(shared.activity.load(Ordering::Relaxed))
    }

    /// Answers the activity that this one interrupts.
    #[inline(always)]
    pub(crate) fn begin(self, shared: &Shared) -> Activity {
        let former = Activity::current(shared);
        shared.activity.store(self.0, Ordering::Relaxed);
        compiler_fence(Ordering::SeqCst);
        former
    }
}

/// What `--stats` divides time into.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Share {
    Interpreter,
    /// All generated code, with its sends and the fast paths of primitives.
    Compiled,
    Primitives,
    Gc,
    Runtime,
    Idle,
}

impl Share {
    pub const ALL: [Share; 6] =
        [Share::Interpreter, Share::Compiled, Share::Primitives, Share::Gc, Share::Runtime, Share::Idle];

    pub(crate) fn of(activity: Activity) -> Share {
        match activity {
            Activity::INTERPRETING => Share::Interpreter,
            Activity::SCAVENGING | Activity::MARKING | Activity::COLLECTING => Share::Gc,
            Activity::IDLE => Share::Idle,
            _ if activity.primitive().is_some() => Share::Primitives,
            _ => Share::Runtime,
        }
    }
}
