//! Making a copy of the running VM, in a process of its own.

use std::io;

use super::Proxy;

impl Proxy {
    /// Answers the copy's process id, and zero in the copy. There, `renew` has first been called to
    /// replace the threads of plugins, and whatever else they must not share with the parent.
    pub fn fork(&mut self, renew: fn(&mut Proxy) -> io::Result<()>) -> io::Result<i32> {
        let events = self.vm.signaller.events.clone();
        simoun_host::forking::fork(
            || events.hold(),
            || {
                // Unlike all other memory, that for code would stay shared.
                self.vm.code.zone.become_anonymous()?;
                self.vm.recorder.abandon_profile();
                events.start_threads()?;
                self.vm.jit().replace_thread()?;
                self.stop_waiting();
                renew(self)
            },
        )
    }
}
