//! A pseudo-terminal for the command's output, so that it keeps its colours and its width.
//!
//! It is nobody's controlling terminal: keys, Ctrl-C among them, still come from the real one.

use std::io::{self, PipeReader, PipeWriter};
use std::os::fd::{AsFd, OwnedFd};
use std::thread;

use rustix::fs::{Mode, OFlags};
use rustix::io::{FdFlags, fcntl_setfd};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use rustix::termios::{OptionalActions, OutputModes, tcgetattr, tcgetwinsize, tcsetattr, tcsetwinsize};
use tokio::signal::unix::{SignalKind, signal};

use super::transcript::Stream;

/// Fails if `stream` does not go to a terminal.
pub fn stand_in_for(stream: Stream) -> io::Result<(PipeReader, PipeWriter)> {
    let real = match stream {
        Stream::Output => io::stdout().as_fd().try_clone_to_owned()?,
        Stream::Errors => io::stderr().as_fd().try_clone_to_owned()?,
    };
    let mut settings = tcgetattr(&real)?;
    let ours = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY)?;
    fcntl_setfd(&ours, FdFlags::CLOEXEC)?;
    grantpt(&ours)?;
    unlockpt(&ours)?;
    let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
    let theirs = rustix::fs::open(ptsname(&ours, Vec::new())?, flags, Mode::empty())?;

    // The real terminal converts the ends of lines, and must get them as they were written.
    settings.output_modes.remove(OutputModes::OPOST);
    tcsetattr(&theirs, OptionalActions::Now, &settings)?;
    tcsetwinsize(&theirs, tcgetwinsize(&real)?)?;
    follow_size(real, ours.try_clone()?)?;
    Ok((ours.into(), theirs.into()))
}

fn follow_size(real: OwnedFd, stand_in: OwnedFd) -> io::Result<()> {
    let runtime = crate::small_runtime()?;
    let mut resizes = runtime.block_on(async { signal(SignalKind::window_change()) })?;
    let follow = move || {
        while runtime.block_on(resizes.recv()).is_some() {
            _ = tcgetwinsize(&real).and_then(|size| tcsetwinsize(&stand_in, size));
        }
    };
    thread::Builder::new().spawn(follow).map(drop)
}
