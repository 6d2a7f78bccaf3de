//! Lets each signal reach the command exactly once. A second interrupt makes Terraform abandon its state.
//!
//! Ctrl-C and some runners signal the whole process group, the command included. Others signal Terrata
//! alone, which then has to pass it on. A signal does not say which it was, so an idle `cat` in the group
//! is the witness: if that died, the command got the signal too.

use std::future::{pending, poll_fn};
use std::io::{self, IsTerminal};
use std::os::unix::process::ExitStatusExt;
use std::process::{ExitStatus, Stdio};
use std::task::Poll;
use std::time::Duration;

use futures_util::FutureExt;
use rustix::process::{Pid, Signal, getpgid, getpgrp, kill_process};
use tokio::process::{Child, ChildStdin, Command};
use tokio::signal::unix::{self, SignalKind};
use tokio::time::{sleep, timeout};

/// How far apart the members of a group may get one signal. systemd and `timeout` send it to one after the other.
const SPREAD: Duration = Duration::from_millis(200);

pub struct Signals {
    listeners: Vec<(Signal, unix::Signal)>,
    witness: Option<Witness>,
    /// Those that came while the command ran.
    arrived: Vec<Signal>,
}

struct Witness {
    process: Child,
    /// It ends when this is closed, and so with Terrata.
    _input: Option<ChildStdin>,
}

pub fn ignore() -> io::Result<()> {
    // A handler stays installed for the life of the process.
    [Signal::INT, Signal::TERM].into_iter().try_for_each(|signal| listen(signal).map(drop))
}

fn listen(signal: Signal) -> io::Result<(Signal, unix::Signal)> {
    Ok((signal, unix::signal(SignalKind::from_raw(signal.as_raw()))?))
}

impl Signals {
    pub fn catch() -> io::Result<Self> {
        Ok(Self {
            listeners: vec![listen(Signal::INT)?, listen(Signal::TERM)?],
            witness: Witness::start(),
            arrived: Vec::new(),
        })
    }

    pub async fn wait_for(&mut self, command: &mut Child) -> io::Result<ExitStatus> {
        // Not before the command has started: under `nohup` it has to inherit that these are ignored.
        self.listeners
            .extend([Signal::HUP, Signal::QUIT, Signal::USR1, Signal::USR2].into_iter().flat_map(listen));
        let Some(id) = command.id().and_then(|id| Pid::from_raw(id.cast_signed())) else {
            return command.wait().await;
        };
        let status = loop {
            tokio::select! {
                status = command.wait() => break status,
                () = self.deliver_next(id) => {}
            }
        };
        // The signal that ended the command may still be on its way here.
        if status.as_ref().is_ok_and(|status| status.signal().is_some()) {
            sleep(SPREAD).await;
        }
        self.take_pending();
        status
    }

    pub fn have_arrived(&self) -> bool {
        !self.arrived.is_empty()
    }

    /// A shell stops a loop only if the command died of the interrupt, whatever its status.
    pub fn end_like(self, status: ExitStatus) {
        if status.signal() == Some(Signal::INT.as_raw()) && self.arrived.contains(&Signal::INT) {
            _ = signal_hook::low_level::emulate_default_handler(Signal::INT.as_raw());
        }
    }

    pub async fn next(&mut self) -> Signal {
        next_of(&mut self.listeners).await
    }

    async fn deliver_next(&mut self, command: Pid) {
        let first = tokio::select! {
            signal = next_of(&mut self.listeners) => Some(signal),
            _ = end_of(&mut self.witness) => None,
        };
        self.arrived.extend(first);
        let reached_the_group = match self.witness {
            Some(_) => self.has_witness_died().await,
            None => first == Some(Signal::INT) && io::stdin().is_terminal(),
        };
        let mut signals = Vec::from_iter(first);
        if reached_the_group {
            sleep(SPREAD).await;
            signals.extend(self.take_pending().into_iter().filter(|signal| Some(*signal) != first));
        }
        let has_left_the_group = getpgid(Some(command)).is_ok_and(|group| group != getpgrp());
        if !reached_the_group || has_left_the_group {
            signals.into_iter().for_each(|signal| _ = kill_process(command, signal));
        }
    }

    /// A new one then takes its place.
    async fn has_witness_died(&mut self) -> bool {
        let Ok(end) = timeout(SPREAD, end_of(&mut self.witness)).await else { return false };
        let was_signalled = end.is_ok_and(|status| status.signal().is_some());
        self.witness = was_signalled.then(Witness::start).flatten();
        was_signalled
    }

    fn take_pending(&mut self) -> Vec<Signal> {
        let pending: Vec<Signal> =
            std::iter::from_fn(|| next_of(&mut self.listeners).now_or_never()).collect();
        self.arrived.extend(&pending);
        pending
    }
}

impl Witness {
    fn start() -> Option<Self> {
        let start = |cat| {
            Command::new(cat)
                .current_dir("/")
                .stdin(Stdio::piped())
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()
        };
        let mut process = start("/bin/cat").or_else(|_| start("cat")).ok()?;
        Some(Self { _input: process.stdin.take(), process })
    }
}

async fn end_of(witness: &mut Option<Witness>) -> io::Result<ExitStatus> {
    match witness {
        Some(witness) => witness.process.wait().await,
        None => pending().await,
    }
}

async fn next_of(listeners: &mut [(Signal, unix::Signal)]) -> Signal {
    poll_fn(|context| {
        let mut listeners = listeners.iter_mut();
        let arrived = listeners
            .find_map(|(signal, listener)| listener.poll_recv(context).is_ready().then_some(*signal));
        arrived.map_or(Poll::Pending, Poll::Ready)
    })
    .await
}
