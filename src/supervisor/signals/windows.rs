//! A console sends Ctrl-C to each of its processes, so Terrata only has to outlast it.

use std::io;
use std::process::ExitStatus;

use tokio::process::Child;
use tokio::signal::windows::{CtrlBreak, CtrlC, ctrl_break, ctrl_c};

pub struct Signals {
    interrupts: CtrlC,
    breaks: CtrlBreak,
    have_arrived: bool,
}

pub fn ignore() -> io::Result<()> {
    // A handler counts only while its listener lives.
    Signals::catch().map(std::mem::forget)
}

impl Signals {
    pub fn catch() -> io::Result<Self> {
        Ok(Self { interrupts: ctrl_c()?, breaks: ctrl_break()?, have_arrived: false })
    }

    pub async fn wait_for(&mut self, command: &mut Child) -> io::Result<ExitStatus> {
        loop {
            tokio::select! {
                status = command.wait() => return status,
                () = self.next() => self.have_arrived = true,
            }
        }
    }

    pub fn have_arrived(&self) -> bool {
        self.have_arrived
    }

    /// The status says it all.
    pub fn end_like(self, _: ExitStatus) {}

    pub async fn next(&mut self) {
        tokio::select! { _ = self.interrupts.recv() => {}, _ = self.breaks.recv() => {} }
    }
}
