//! Runs a command as if it ran alone, and keeps a transcript of what it prints.
//!
//! The command keeps its standard input and its process group, and so the terminal and job control.
//! Only its output takes a detour.

mod relay;
#[cfg(unix)]
mod terminal;
mod transcript;

#[cfg_attr(unix, path = "signals/unix.rs")]
#[cfg_attr(windows, path = "signals/windows.rs")]
mod signals;

use std::io;
use std::process::{Command, ExitStatus};
use std::thread;

pub use relay::pass_on;
use tokio::runtime::Runtime;
use tokio::sync::oneshot;
pub use transcript::Transcript;

use self::relay::Relays;
use self::signals::Signals;
use self::transcript::Recorder;

pub struct Supervisor {
    signals: Signals,
    relays: Relays,
    recorder: Recorder,
    runtime: Runtime,
}

impl Supervisor {
    /// Does all that can fail, before anything is started. The transcript has to be read or dropped.
    pub fn prepare() -> io::Result<(Self, Transcript)> {
        let runtime = crate::small_runtime()?;
        let (recorder, transcript) = transcript::open();
        let relays = Relays::start(&recorder)?;
        let signals = runtime.block_on(async { Signals::catch() })?;
        Ok((Self { signals, relays, recorder, runtime }, transcript))
    }

    /// Returns once the command has ended, and its output has been passed on.
    pub fn run(&mut self, mut command: Command) -> io::Result<ExitStatus> {
        self.relays.attach(&mut command);
        self.runtime.block_on(async {
            let mut child = tokio::process::Command::from(command).spawn()?;
            let status = self.signals.wait_for(&mut child).await?;
            self.relays.drain().await;
            Ok(status)
        })
    }

    /// Ends the transcript, and waits for `work`. A signal or a panic cuts that short.
    pub fn conclude(mut self, work: impl FnOnce() + Send + 'static) {
        let (done, finished) = oneshot::channel();
        _ = thread::Builder::new().spawn(move || {
            self.recorder.end();
            work();
            done.send(())
        });
        self.runtime.block_on(async {
            tokio::select! { _ = finished => {}, _ = self.signals.next() => {} }
        });
    }
}

/// For a process that reads a command's output from a pipe. Ctrl-C and a runner's SIGTERM reach the whole
/// pipeline; Terraform then stops cleanly, and needs its output read until it has.
pub fn outlast_interrupts() -> io::Result<()> {
    crate::small_runtime()?.block_on(async { signals::ignore() })
}
