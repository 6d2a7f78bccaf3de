//! Both of a command's streams as one text, in which neither breaks into a line of the other.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::sync::mpsc::{self, Receiver, SyncSender};

/// The reader may fall this many pieces behind before the command has to wait for it.
const BACKLOG: usize = 64;
/// A longer line is handed on in parts.
const LONGEST_LINE: usize = 1 << 20;

#[derive(Clone, Copy)]
pub enum Stream {
    Output,
    Errors,
}

enum Message {
    Piece(Stream, Vec<u8>),
    End,
}

#[derive(Clone)]
pub struct Recorder(SyncSender<Message>);

pub struct Transcript {
    /// `None` after the end.
    messages: Option<Receiver<Message>>,
    /// The start of each stream's next line.
    unfinished: [Vec<u8>; 2],
    ready: VecDeque<u8>,
}

pub fn open() -> (Recorder, Transcript) {
    let (sender, receiver) = mpsc::sync_channel(BACKLOG);
    (
        Recorder(sender),
        Transcript { messages: Some(receiver), unfinished: Default::default(), ready: VecDeque::new() },
    )
}

/// Once the transcript is dropped, as by a panic of its reader, recording does nothing.
impl Recorder {
    pub fn record(&self, stream: Stream, piece: &[u8]) {
        _ = self.0.send(Message::Piece(stream, piece.into()));
    }

    pub fn end(self) {
        _ = self.0.send(Message::End);
    }
}

impl Transcript {
    fn add(&mut self, stream: Stream, piece: &[u8]) {
        let unfinished = &mut self.unfinished[stream as usize];
        let end_of_lines = memchr::memrchr(b'\n', piece).map(|at| at + 1);
        let Some(end) = end_of_lines.or((unfinished.len() > LONGEST_LINE).then_some(piece.len())) else {
            return unfinished.extend(piece);
        };
        let (lines, rest) = piece.split_at(end);
        self.ready.extend(&std::mem::replace(unfinished, rest.into()));
        self.ready.extend(lines);
    }

    fn end(&mut self) {
        self.messages = None;
        for line in self.unfinished.iter().filter(|line| !line.is_empty()) {
            self.ready.extend(line.iter().chain(b"\n"));
        }
    }
}

impl Read for Transcript {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.ready.is_empty()
            && let Some(messages) = &self.messages
        {
            match messages.recv() {
                Ok(Message::Piece(stream, piece)) => self.add(stream, &piece),
                Ok(Message::End) | Err(_) => self.end(),
            }
        }
        self.ready.read(buffer)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_stay_whole_and_none_is_lost() {
        let (recorder, transcript) = open();
        recorder.record(Stream::Output, b"one\nEnter a value: ");
        recorder.record(Stream::Errors, b"Error: ");
        recorder.record(Stream::Output, b"yes\ntwo");
        recorder.record(Stream::Errors, b"boom\nlast");
        recorder.clone().end();
        assert_eq!(
            io::read_to_string(transcript).unwrap(),
            "one\nEnter a value: yes\nError: boom\ntwo\nlast\n"
        );
    }
}
