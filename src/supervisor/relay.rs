//! Carries the command's output to where it would have gone, and into the transcript.

use std::io::{self, ErrorKind, PipeReader, PipeWriter, Read, Write};
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use super::transcript::{Recorder, Stream};

const PIECE: usize = 64 << 10;
const PAUSE: Duration = Duration::from_millis(2);

pub struct Relays {
    /// The command's standard output and standard error, until it has started.
    ends: Option<[PipeWriter; 2]>,
    running: Vec<Relay>,
}

struct Relay {
    stream: Stream,
    source: PipeReader,
    thread: JoinHandle<()>,
    /// Whether it waits for the command, and not for a slow reader of the output.
    is_idle: Arc<AtomicBool>,
}

impl Relays {
    pub fn start(recorder: &Recorder) -> io::Result<Self> {
        let mut running = Vec::new();
        let mut relayed = |stream| {
            let (source, end) = channel(stream)?;
            running.push(Relay::start(source, stream, recorder.clone())?);
            io::Result::Ok(end)
        };
        let output = relayed(Stream::Output)?;
        // Only one channel keeps the two streams in the order in which they were written.
        let errors = if outputs_are_one() { output.try_clone()? } else { relayed(Stream::Errors)? };
        Ok(Self { ends: Some([output, errors]), running })
    }

    pub fn attach(&self, command: &mut Command) -> io::Result<()> {
        if let Some([output, errors]) = &self.ends {
            command.stdout(output.try_clone()?).stderr(errors.try_clone()?);
        }
        Ok(())
    }

    /// Waits for the rest of the output of a command that has ended. Only a process that it left behind can hold
    /// that open, and for that it waits `patience` in all.
    pub async fn drain(&mut self, patience: Duration) {
        self.ends = None;
        let mut waited = Duration::ZERO;
        while self.open().next().is_some() && waited < patience {
            tokio::time::sleep(PAUSE).await;
            if self.open().all(|relay| relay.is_idle.load(Ordering::Relaxed)) {
                waited += PAUSE;
            }
        }
    }

    fn open(&self) -> impl Iterator<Item = &Relay> {
        self.running.iter().filter(|relay| !relay.thread.is_finished())
    }
}

/// Whatever still writes must not meet a broken pipe: it may be Terraform, saving its state.
impl Drop for Relays {
    fn drop(&mut self) {
        if self.ends.is_none() {
            self.open().for_each(|relay| _ = relay.hand_over());
        }
    }
}

impl Relay {
    fn start(source: PipeReader, stream: Stream, recorder: Recorder) -> io::Result<Self> {
        let is_idle = Arc::new(AtomicBool::new(false));
        let (input, idleness) = (source.try_clone()?, Arc::clone(&is_idle));
        let thread = thread::Builder::new().spawn(move || relay(input, stream, &recorder, &idleness))?;
        Ok(Self { stream, source, thread, is_idle })
    }

    /// Leaves a `cat` in its place, where no signal to the group reaches it.
    fn hand_over(&self) -> io::Result<()> {
        let mut cat = Command::new("cat");
        cat.stdin(self.source.try_clone()?).stderr(std::process::Stdio::null());
        if let Stream::Errors = self.stream {
            cat.stdout(io::stderr());
        }
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut cat, 0);
        cat.spawn().map(drop)
    }
}

fn relay(mut source: PipeReader, stream: Stream, recorder: &Recorder, is_idle: &AtomicBool) {
    let (mut buffer, mut has_warned) = (vec![0; PIECE], false);
    loop {
        is_idle.store(true, Ordering::Relaxed);
        let piece = match source.read(&mut buffer) {
            Err(error) if error.kind() == ErrorKind::Interrupted => continue,
            // A pseudo-terminal ends with an error.
            Ok(0) | Err(_) => return,
            Ok(length) => &buffer[..length],
        };
        is_idle.store(false, Ordering::Relaxed);
        let outcome = match stream {
            Stream::Output => pass_on(piece, &mut io::stdout().lock()),
            Stream::Errors => pass_on(piece, &mut io::stderr().lock()),
        };
        // Wherever its output can't go, the command still has to finish.
        if let Some(error) =
            outcome.err().filter(|error| error.kind() != ErrorKind::BrokenPipe && !has_warned)
        {
            tracing::warn!("some of the command's output is lost: {error}");
            has_warned = true;
        }
        recorder.record(stream, piece);
    }
}

/// Writes all of `bytes` at once. Some CI runners hand out pipes that do not block, so a full one is waited for.
pub fn pass_on(mut bytes: &[u8], destination: &mut impl Write) -> io::Result<()> {
    loop {
        let outcome = match bytes {
            [] => destination.flush().map(|()| 0),
            _ => destination.write(bytes),
        };
        match outcome {
            Ok(0) => return Ok(()),
            Ok(written) => bytes = &bytes[written..],
            Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {
                thread::sleep(PAUSE)
            }
            Err(error) => return Err(error),
        }
    }
}

#[cfg(unix)]
fn channel(stream: Stream) -> io::Result<(PipeReader, PipeWriter)> {
    super::terminal::stand_in_for(stream).or_else(|_| io::pipe())
}

#[cfg(not(unix))]
fn channel(_: Stream) -> io::Result<(PipeReader, PipeWriter)> {
    io::pipe()
}

/// Whether standard output and standard error are the same terminal, pipe or file.
fn outputs_are_one() -> bool {
    #[cfg(unix)]
    if let (Ok(output), Ok(errors)) = (rustix::fs::fstat(io::stdout()), rustix::fs::fstat(io::stderr())) {
        return (output.st_dev, output.st_ino) == (errors.st_dev, errors.st_ino);
    }
    false
}
