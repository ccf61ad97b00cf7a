//! Turns the host's signals into requests to the VM.

use std::sync::{Arc, OnceLock};
use std::{io, thread};

use signal_hook::consts::{SIGHUP, SIGINT, SIGPIPE, SIGTERM, SIGURG, SIGUSR1, SIGUSR2, SIGXFSZ};
use signal_hook::low_level::emulate_default_handler;
use simoun_vm::plugin::{Proxy, Request, Signaller};

use simoun_host::forking::now_and_in_copies;
use simoun_host::is_ignored;

/// Shells report a process that a signal ended as this plus the signal's number.
const SIGNALLED: u8 = 128;

#[derive(Clone, Default)]
pub struct Signals {
    fatal: Arc<OnceLock<i32>>,
    interrupt: Arc<OnceLock<fn(&mut Proxy)>>,
}

impl Signals {
    pub fn forward_to(vm: Signaller, takes_user_signals: bool) -> io::Result<Signals> {
        // `nohup`, and a shell that starts a job in the background, ask for one of these to be ignored.
        let endings = [SIGHUP, SIGINT, SIGTERM].into_iter().filter(|&signal| !is_ignored(signal));
        let requests = [SIGUSR1, SIGUSR2, SIGURG].into_iter().filter(|_| takes_user_signals);
        let (wanted, signals): (Vec<_>, _) = (endings.chain(requests).collect(), Signals::default());
        let shared = signals.clone();
        now_and_in_copies(move || shared.clone().listen(&wanted, vm.clone())).map(|()| signals)
    }

    fn listen(self, wanted: &[i32], vm: Signaller) -> io::Result<()> {
        let mut arrivals = signal_hook::iterator::Signals::new(wanted)?;
        let Signals { fatal, interrupt } = self;
        thread::Builder::new().name("signals".into()).spawn(move || {
            for signal in &mut arrivals {
                match signal {
                    SIGUSR1 => vm.request(Request::PrintStacks),
                    SIGUSR2 => vm.run_on_vm(crate::profile::toggle),
                    SIGURG => vm.run_on_vm(crate::profile::report_retainers),
                    SIGINT if interrupt.get().is_some() => vm.run_on_vm(*interrupt.wait()),
                    _ if fatal.set(signal).is_ok() => vm.request(Request::Terminate),
                    // A terminal that closes sends it twice: from the shell, and from the system.
                    SIGHUP => {}
                    // The VM did not heed the first one, so it is held up in a primitive.
                    _ => _ = emulate_default_handler(signal),
                }
            }
        })?;
        Ok(())
    }

    /// Makes SIGINT run `handler` on the VM's thread, instead of ending the run.
    pub fn on_interrupt(&self, handler: fn(&mut Proxy)) {
        _ = self.interrupt.set(handler);
    }

    /// Of a run that `Request::Terminate` ended.
    pub fn exit_status(&self) -> u8 {
        self.fatal.get().map_or(0, |&signal| SIGNALLED + signal as u8)
    }
}

/// A write past `ulimit -f`, or to a pipe that nobody reads, then fails and does not end the process.
/// They are not ignored, because a program that the image starts through C would inherit that.
pub fn survive_failed_writes() -> io::Result<()> {
    [SIGXFSZ, SIGPIPE].into_iter().try_for_each(simoun_host::disregard)
}
