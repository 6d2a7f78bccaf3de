//! From pasted text to clean blocks, one for each error, and hints about the run.
//!
//! The steps are [`repair`] (colour, mojibake, links), [`unwrap`] (JSON logs, literal `\n`),
//! [`prefix`] (what a CI system puts before each line) and [`block`]. They find their way by [`landmarks`].

mod block;
mod hints;
mod landmarks;
mod prefix;
mod repair;
mod secrets;
mod sieve;
mod unwrap;

use aho_corasick::{AhoCorasick, MatchKind};
pub use block::{Block, Severity};
pub use hints::{Action, Hints, Tool};
pub use secrets::holds_credential;
pub use sieve::{PasteError, sieve};

/// Cleans `text` and splits it into blocks, noting versions and progress lines in `hints`.
pub fn blocks(text: &str, hints: &mut Hints) -> Vec<Block> {
    let repaired = repair::repair(text);
    let mut lines = unwrap::lines(&repaired);
    hints.absorb(&mut lines);
    prefix::lanes(&lines).iter().flat_map(|lane| block::split(lane)).collect()
}

/// Searches for all of a table's texts at once; of two that start together, the earlier row wins.
pub fn finder(texts: impl IntoIterator<Item = &'static str>) -> AhoCorasick {
    AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(texts).expect("the texts are constants")
}

/// The characters of the frame around a diagnostic.
const BOX: [char; 3] = ['│', '╷', '╵'];
