//! Carries the command's output to where it would have gone, and into the transcript.

use std::io::{self, ErrorKind, Read, Write};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use super::transcript::{Recorder, Stream};

const PIECE: usize = 64 << 10;
const PAUSE: Duration = Duration::from_millis(2);
/// How long output is awaited once the command has ended. Only a process that it left behind can hold it open.
const LONGEST_SILENCE: Duration = Duration::from_secs(1);

pub struct Relays {
    /// The command's standard output and standard error, until it has them.
    ends: Option<[Stdio; 2]>,
    running: Vec<Relay>,
}

struct Relay {
    thread: JoinHandle<()>,
    /// Whether it waits for the command, and not for a slow reader of the output.
    is_idle: Arc<AtomicBool>,
}

/// What the relay reads, and twice the end that the command writes to.
pub type Channel = (Box<dyn Read + Send>, [Stdio; 2]);

impl Relays {
    pub fn start(recorder: &Recorder) -> io::Result<Self> {
        let (source, [output, errors]) = channel(Stream::Output)?;
        let mut running = vec![Relay::start(source, Stream::Output, recorder.clone())?];
        // Only one channel keeps the two streams in the order in which they were written.
        if outputs_are_one() {
            return Ok(Self { ends: Some([output, errors]), running });
        }
        let (source, [errors, _]) = channel(Stream::Errors)?;
        running.push(Relay::start(source, Stream::Errors, recorder.clone())?);
        Ok(Self { ends: Some([output, errors]), running })
    }

    pub fn attach(&mut self, command: &mut Command) {
        if let Some([output, errors]) = self.ends.take() {
            command.stdout(output).stderr(errors);
        }
    }

    /// Waits for the rest of the output of a command that has ended.
    pub async fn drain(&self) {
        let mut silence = Duration::ZERO;
        let open = || self.running.iter().filter(|relay| !relay.thread.is_finished());
        while open().next().is_some() && silence < LONGEST_SILENCE {
            tokio::time::sleep(PAUSE).await;
            if open().all(|relay| relay.is_idle.load(Ordering::Relaxed)) {
                silence += PAUSE;
            }
        }
    }
}

impl Relay {
    fn start(mut source: Box<dyn Read + Send>, stream: Stream, recorder: Recorder) -> io::Result<Self> {
        let is_idle = Arc::new(AtomicBool::new(false));
        let idleness = Arc::clone(&is_idle);
        let thread = thread::Builder::new().spawn(move || {
            let mut buffer = vec![0; PIECE];
            loop {
                idleness.store(true, Ordering::Relaxed);
                let piece = match source.read(&mut buffer) {
                    Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                    // A pseudo-terminal ends with an error.
                    Ok(0) | Err(_) => return,
                    Ok(length) => &buffer[..length],
                };
                idleness.store(false, Ordering::Relaxed);
                // If nobody reads the output any more, the command still has to finish.
                _ = match stream {
                    Stream::Output => pass_on(piece, &mut io::stdout().lock()),
                    Stream::Errors => pass_on(piece, &mut io::stderr().lock()),
                };
                recorder.record(stream, piece);
            }
        })?;
        Ok(Self { thread, is_idle })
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
fn channel(stream: Stream) -> io::Result<Channel> {
    super::terminal::stand_in_for(stream).or_else(|_| pipe())
}

#[cfg(not(unix))]
fn channel(_: Stream) -> io::Result<Channel> {
    pipe()
}

fn pipe() -> io::Result<Channel> {
    let (source, end) = io::pipe()?;
    Ok((Box::new(source), [end.try_clone()?.into(), end.into()]))
}

/// Whether standard output and standard error are the same terminal, pipe or file.
fn outputs_are_one() -> bool {
    #[cfg(unix)]
    if let (Ok(output), Ok(errors)) = (rustix::fs::fstat(io::stdout()), rustix::fs::fstat(io::stderr())) {
        return (output.st_dev, output.st_ino) == (errors.st_dev, errors.st_ino);
    }
    false
}
