//! From pasted text to clean blocks, one for each error, and hints about the run.
//!
//! The steps are [`repair`] (colour, mojibake, links), [`unwrap`] (JSON logs, literal `\n`),
//! [`prefix`] (what a CI system puts before each line), [`carriers`] (Pulumi, Crossplane, `TF_LOG`)
//! and [`block`]. They find their way by [`landmarks`].

mod block;
mod carriers;
mod hints;
mod landmarks;
mod prefix;
mod progress;
mod releases;
mod repair;
mod secrets;
mod sieve;
mod unit;
mod unwrap;

use std::borrow::Cow;

use aho_corasick::{AhoCorasick, MatchKind};
pub use block::{Block, Severity};
pub use carriers::Origin;
pub use hints::{Driver, Hints, Tool};
pub use progress::{Action, Activity, Planned};
pub use releases::Release;
pub use repair::repair;
pub use secrets::holds_credential;
pub use sieve::{Input, PasteError, sieve};
pub use unit::NO_UNIT;

/// A line without its prefix, and the unit that the prefix named.
#[derive(Debug, Clone)]
pub struct Line<'a> {
    pub unit: &'a str,
    pub text: Cow<'a, str>,
}

/// Cleans `text` and splits it into blocks, noting versions and progress lines in `hints`.
///
/// `claim` is shown the lines of each stream first, and takes out those that are no part of any error.
pub fn blocks(text: &str, hints: &mut Hints, claim: impl FnMut(&mut Vec<Line<'_>>)) -> Vec<Block> {
    let repaired = repair::repair(text);
    let (mut lines, is_abridged) = unwrap::lines(&repaired);
    hints.is_abridged |= is_abridged;
    hints.absorb(&mut lines);
    let logged = carriers::log::take(&mut lines);
    let mut lanes = prefix::lanes(&lines);
    lanes.iter_mut().for_each(claim);
    let mut blocks: Vec<Block> = lanes.iter().flat_map(|lane| carriers::blocks(lane)).collect();
    blocks.extend(logged);
    if blocks.iter().any(|block| block.origin.is_bridged) {
        hints.driver = Some(Driver::Bridge);
    }
    // Terragrunt's closing report repeats each error without its unit, and must come second.
    blocks.sort_by_key(|block| block.unit == NO_UNIT);
    blocks
}

/// Searches for all of a table's texts at once; of two that start together, the earlier row wins.
pub fn finder(texts: impl IntoIterator<Item = &'static str>) -> AhoCorasick {
    AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(texts).expect("the texts are constants")
}

/// The characters of the frame around a diagnostic.
const BOX: [char; 3] = ['│', '╷', '╵'];
