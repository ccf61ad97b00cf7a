//! Pages that tell when they are first touched. One in the way of a bump allocator stops it at the
//! very instruction that allocates, whether that is Rust or generated code, and costs it nothing else.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::io::Result;
use std::ptr::NonNull;
use std::rc::Rc;

use crate::pages::page_size;
use crate::signals::{self, Registers};

/// Runs in a signal handler, so it must not allocate, lock or panic.
pub trait Watcher {
    /// Answers whether `address` was in one of its guards, which it has then lifted.
    fn touched(&self, address: usize, at: Registers) -> bool;
}

thread_local! {
    static WATCHER: Cell<Option<NonNull<dyn Watcher>>> = const { Cell::new(None) };
}

/// Hands this thread's faults to a watcher, until it is dropped.
pub struct Watch {
    _watcher: Rc<dyn Watcher>,
}

impl Watch {
    pub fn start(watcher: Rc<dyn Watcher>) -> Result<Watch> {
        signals::use_signal_stack()?;
        signals::handle(libc::SIGSEGV, on_fault)?;
        WATCHER.set(Some(NonNull::from(&*watcher)));
        Ok(Watch { _watcher: watcher })
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        WATCHER.set(None);
    }
}

extern "C" fn on_fault(signal: c_int, info: &libc::siginfo_t, context: &libc::ucontext_t) {
    // SAFETY: a watch keeps its watcher alive, and this signal has an address.
    let is_expected = WATCHER.get().is_some_and(|watcher| unsafe {
        watcher.as_ref().touched(info.si_addr() as usize, crate::system::registers(context))
    });
    if !is_expected {
        crate::crashes::on_crash(signal, info, context);
    }
}

/// At most one page that can be neither read nor written.
pub struct Guard {
    page: Cell<Option<usize>>,
    page_size: usize,
}

impl Default for Guard {
    fn default() -> Guard {
        Guard { page: Cell::new(None), page_size: page_size() }
    }
}

impl Guard {
    pub fn page_size(&self) -> usize {
        self.page_size
    }

    /// `page` is the start of a writable page that holds nothing yet.
    pub fn place(&self, page: usize) {
        if self.page.get() != Some(page) {
            self.lift();
            self.page.set(Some(page));
            self.protect(page, libc::PROT_NONE);
        }
    }

    pub fn covers(&self, address: usize) -> bool {
        self.page.get().is_some_and(|page| (page..page + self.page_size).contains(&address))
    }

    pub fn lift(&self) {
        if let Some(page) = self.page.take() {
            self.protect(page, libc::PROT_READ | libc::PROT_WRITE);
        }
    }

    fn protect(&self, page: usize, access: c_int) {
        // SAFETY: the page keeps its contents, and whoever touches it gets its access back.
        unsafe { libc::mprotect(page as *mut c_void, self.page_size, access) };
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        self.lift();
    }
}
