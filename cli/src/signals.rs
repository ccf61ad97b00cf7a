//! Turns the host's signals into requests to the VM.

use std::process::ExitCode;
use std::sync::{Arc, OnceLock};
use std::{io, thread};

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGURG, SIGUSR1, SIGUSR2, SIGXFSZ};
use signal_hook::low_level::emulate_default_handler;
use simoun_vm::plugin::{Proxy, Request, Signaller};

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
        let mut arrivals = signal_hook::iterator::Signals::new(endings.chain(requests))?;
        let signals = Signals::default();
        let Signals { fatal, interrupt } = signals.clone();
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
        Ok(signals)
    }

    /// Makes SIGINT run `handler` on the VM's thread, instead of ending the run.
    pub fn on_interrupt(&self, handler: fn(&mut Proxy)) {
        _ = self.interrupt.set(handler);
    }

    /// Of a run that `Request::Terminate` ended.
    pub fn exit_status(&self) -> ExitCode {
        self.fatal.get().map_or(ExitCode::SUCCESS, |&signal| ExitCode::from(SIGNALLED + signal as u8))
    }
}

/// A write past `ulimit -f` then fails, as it would on a full disk, and does not end the process.
pub fn survive_file_size_limit() -> io::Result<()> {
    signal_hook::flag::register(SIGXFSZ, Arc::default()).map(drop)
}
