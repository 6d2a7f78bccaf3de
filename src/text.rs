//! Where bytes become text: pastes, files, request bodies and other programs' output alike.
//!
//! Text is UTF-8, unless a byte order mark says that it is UTF-16. The mark is dropped, and a byte
//! that fits neither becomes `�`.

use std::borrow::Cow;
use std::io::{self, Read};
use std::path::Path;

use encoding_rs::{Decoder, UTF_8};

/// What a pipe holds, and what stays in the processor's cache while it is searched.
const PIECE: usize = 64 << 10;
const USUAL_INPUT: usize = 4 << 10;

pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    UTF_8.decode(bytes).0
}

/// The text of a file. `-` is standard input.
pub fn read_file(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    if path == "-" {
        io::stdin().read_to_end(&mut bytes)?;
    } else {
        bytes = std::fs::read(path)?;
    }
    Ok(decode(&bytes).into_owned())
}

/// Whether it has too many values to be parsed into a tree, where each takes a hundred times its two bytes.
pub fn is_dense_json(json: &str) -> bool {
    const MOST_VALUES: usize = 200_000;
    json.len() > MOST_VALUES && memchr::memchr3_iter(b',', b'[', b'{', json.as_bytes()).count() > MOST_VALUES
}

/// `1 bug`, `2 bugs`.
pub fn counted(count: usize, noun: &str) -> String {
    let ending = if noun.ends_with('x') { "es" } else { "s" };
    format!("{count} {noun}{}", if count == 1 { "" } else { ending })
}

/// Input that may be too large to hold, decoded a piece at a time.
pub struct Stream<R> {
    input: R,
    decoder: Decoder,
    piece: Vec<u8>,
    has_ended: bool,
}

impl<R: Read> Stream<R> {
    pub fn new(input: R) -> Self {
        Self { input, decoder: UTF_8.new_decoder(), piece: Vec::with_capacity(USUAL_INPUT), has_ended: false }
    }

    pub fn has_ended(&self) -> bool {
        self.has_ended
    }

    /// Appends the next piece to `text`. It must not be called once the input has ended.
    pub fn read_into(&mut self, text: &mut String) -> io::Result<()> {
        self.piece.clear();
        self.has_ended = (&mut self.input).take(PIECE as u64).read_to_end(&mut self.piece)? < PIECE;
        text.reserve(self.decoder.max_utf8_buffer_length(self.piece.len()).unwrap_or_default());
        _ = self.decoder.decode_to_string(&self.piece, text, self.has_ended);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whole_and_streamed_input_give_the_same_text() {
        // Long enough for a piece to end inside a character.
        let text = "│ é\r\n".repeat(PIECE / 3);
        let marked = format!("\u{feff}{text}");
        let little_endian = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let big_endian = marked.encode_utf16().flat_map(u16::to_be_bytes).collect();
        let cases: [(Vec<u8>, &str); 5] = [
            (text.clone().into(), &text),
            (marked.into(), &text),
            (little_endian, &text),
            (big_endian, &text),
            (b"caf\xe9 au lait \xe2\x94".into(), "caf\u{fffd} au lait \u{fffd}"),
        ];
        for (bytes, expected) in cases {
            let (mut stream, mut streamed) = (Stream::new(bytes.as_slice()), String::new());
            while !stream.has_ended() {
                stream.read_into(&mut streamed).unwrap();
            }
            assert!(streamed == expected && decode(&bytes) == expected);
        }
    }
}
