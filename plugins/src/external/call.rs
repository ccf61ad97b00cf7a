//! One call of a plugin's primitive. Nothing collects during it, so the oops that C code holds stay good.

use std::cell::Cell;
use std::ptr::NonNull;
use std::sync::atomic::Ordering;

use simoun_host::forking::now_and_in_copies;
use simoun_host::relay::Relay;
use simoun_image::{Heap, Oop};
use simoun_vm::plugin::{Answer, Failure, Proxy, Root};
use smallvec::SmallVec;

use super::exports::ASYNC_FILE_SESSION;

pub type Stack = SmallVec<[Oop; 12]>;

pub struct Call<'vm> {
    pub vm: &'vm mut Proxy,
    pub method: Oop,
    pub argument_count: usize,
    /// The receiver and the arguments, until the primitive replaces them with its answer.
    pub stack: Stack,
    pub remappable: Stack,
    /// A position in the image's table of errors, or zero.
    pub failure: isize,
    /// Old objects that were made for it. C code takes them for young, and stores with no barrier.
    pub made_old: Vec<Oop>,
    /// A copy of the BitBlt that it has loaded.
    pub bit_blt: Option<Oop>,
}

/// The variables of plugins that hold oops from one call to the next, each with a root between calls.
#[derive(Default)]
struct Variables(Vec<(NonNull<u64>, Option<Root>)>);

thread_local!(static CURRENT: Cell<*mut ()> = const { Cell::new(std::ptr::null_mut()) });

/// Plugins signal from threads and signal handlers of their own. They have no way to say which VM they mean.
static SIGNALS: Relay = Relay::new();

pub fn signal_semaphore(index: usize) {
    SIGNALS.send(index);
}

/// Must come before the first plugin starts.
pub fn connect(vm: &mut Proxy) -> std::io::Result<()> {
    if SIGNALS.is_started() {
        return Ok(());
    }
    ASYNC_FILE_SESSION.store(crate::files::asynchronous::session(vm), Ordering::SeqCst);
    let signaller = vm.signaller().clone();
    now_and_in_copies(move || {
        let signaller = signaller.clone();
        SIGNALS.start("plugins", move |index| signaller.signal_semaphore(index))
    })
}

/// Runs C code that may use the table's functions.
pub fn perform(vm: &mut Proxy, method: Oop, stack: Stack, code: impl FnOnce()) -> Answer {
    let is_outermost = CURRENT.get().is_null();
    if is_outermost {
        update_variables(vm);
    }
    let (argument_count, remappable, made_old) = (stack.len() - 1, Stack::new(), Vec::new());
    let mut call =
        Call { vm, method, argument_count, stack, remappable, failure: 0, made_old, bit_blt: None };
    let outer = CURRENT.replace((&raw mut call).cast());
    code();
    CURRENT.set(outer);
    for &object in &call.made_old {
        let slots = call.vm.heap().references(object).to_vec();
        call.vm.heap_mut().store_all(object, 0, &slots);
    }
    if is_outermost {
        hold_variables(call.vm);
    }
    match (call.failure, &call.stack[..]) {
        (0, &[answer]) => Ok(call.heap().follow(answer)),
        (0, _) => Err(Failure::BadNumberOfArguments),
        (code, _) => {
            Err(FAILURES.into_iter().find(|&each| each as isize == code).unwrap_or(Failure::Generic))
        }
    }
}

const FAILURES: [Failure; 18] = {
    use Failure::*;
    [
        BadReceiver,
        BadArgument,
        BadIndex,
        BadNumberOfArguments,
        Inappropriate,
        Unsupported,
        NoModification,
        NoMemory,
        NoCMemory,
        NotFound,
        BadMethod,
        NamedInternal,
        ObjectMayMove,
        LimitExceeded,
        ObjectIsPinned,
        WritePastObject,
        OsError,
        OperationFailed,
    ]
};

fn update_variables(vm: &mut Proxy) {
    let mut variables = std::mem::take(vm.state::<Variables>());
    for (variable, root) in &mut variables.0 {
        if let Some(root) = root.take() {
            // SAFETY: the plugin has given this address for the purpose.
            unsafe { variable.write(vm.release(root).bits()) };
        }
    }
    *vm.state() = variables;
}

fn hold_variables(vm: &mut Proxy) {
    let mut variables = std::mem::take(vm.state::<Variables>());
    for (variable, root) in &mut variables.0 {
        // SAFETY: the plugin keeps an oop at this address, or zero until it has one.
        *root = unsafe {
            Some(variable.read()).filter(|&bits| bits != 0).map(|bits| vm.hold(Oop::from_raw(bits)))
        };
    }
    *vm.state() = variables;
}

/// Runs a function of the table. Outside a primitive, or on another thread, it answers zero.
pub fn with<T: Default>(function: impl FnOnce(&mut Call) -> Answer<T>) -> T {
    // SAFETY: the call outlives the C code that it runs, and is not touched while that is running.
    let Some(call) = (unsafe { CURRENT.get().cast::<Call>().as_mut() }) else { return T::default() };
    function(call).unwrap_or_else(|failure| {
        call.failure = if call.failure == 0 { failure as isize } else { call.failure };
        T::default()
    })
}

impl Call<'_> {
    pub fn heap(&self) -> &Heap {
        self.vm.heap()
    }

    pub fn heap_mut(&mut self) -> &mut Heap {
        self.vm.heap_mut()
    }

    pub fn at_depth(&self, depth: usize) -> Answer {
        let oop = self.stack.iter().rev().nth(depth).ok_or(Failure::BadNumberOfArguments)?;
        Ok(self.heap().follow(*oop))
    }

    pub fn pop(&mut self, count: usize) -> Answer<()> {
        let rest = self.stack.len().checked_sub(count).ok_or(Failure::BadNumberOfArguments)?;
        self.stack.truncate(rest);
        Ok(())
    }

    pub fn answer(&mut self, answer: Oop) {
        self.stack.clear();
        self.stack.push(answer);
    }

    pub fn answer_new(&mut self, make: impl FnOnce(&mut Heap) -> Oop) {
        let answer = make(self.heap_mut());
        self.answer(answer);
    }

    pub fn add_root(&mut self, variable: usize) -> bool {
        let variable = NonNull::new(std::ptr::with_exposed_provenance_mut(variable));
        variable.map(|variable| self.vm.state::<Variables>().0.push((variable, None))).is_some()
    }

    pub fn remove_root(&mut self, variable: usize) -> bool {
        let variables = &mut self.vm.state::<Variables>().0;
        variables.extract_if(.., |(each, _)| each.addr().get() == variable).next().is_some()
    }

    pub fn made(&mut self, object: Oop) -> Oop {
        if !self.heap().is_young(object) && self.heap().pointers(object).is_some() {
            self.made_old.push(object);
        }
        object
    }
}
