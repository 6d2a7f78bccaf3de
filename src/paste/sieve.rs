//! Reads a log of any size in constant memory, and passes on only the parts around its errors.
//!
//! Cleaning a line costs far more than searching it, so the errors are found first. Input of every
//! size takes this one way, so the answer never depends on how much else a log holds.

use std::collections::HashSet;
use std::io::{self, Read};
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use memchr::memmem::Finder;

use super::landmarks::Meaning;
use crate::terraform::head;
use crate::text::Stream;

#[derive(Debug, thiserror::Error)]
pub enum PasteError {
    #[error("the paste is empty; paste the error that Terraform or OpenTofu printed")]
    Empty,
    #[error(
        "this is a binary file, not text; for a saved plan or an archive, paste the error output instead"
    )]
    Binary,
    #[error("the input could not be read: {0}")]
    Read(#[from] io::Error),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Input {
    /// What someone gave to be read. It may be a plan in JSON, or a mistake.
    Paste,
    /// Whatever a command prints. It is never refused, and never held whole.
    Output,
}

/// The start and the end are always kept. That is all of most pastes, and where a fragment stands in the rest.
const EDGE: usize = 32 << 10;
/// What is kept after the last sign of an error.
const WINDOW: usize = 12 << 10;
/// What is kept before it, since other programs name the resource first.
const LEAD: usize = 1 << 10;
/// An excerpt is passed on once it has this size.
const EXCERPT: usize = 256 << 10;
/// Where errors follow each other without a gap, it ends before one of them once it has this size.
const CROWDED: usize = 1 << 20;
/// A short line costs as much to read as one of this length.
const SHORTEST_LINE: usize = 32;
/// No line or excerpt grows past this.
const LONGEST: usize = 8 << 20;
const LARGEST_JSON_PLAN: usize = 512 << 20;

/// Shows that an open error goes on, as a long value or a stack trace does; or an open plan.
const SEQUELS: &[&str] = &["cty.", " +0x", " -> ", " unchanged "];

/// Lines with one of these tell of the run, and are of use on their own.
const HINTS: &[&str] = &[
    "ing...",
    ": Still ",
    " complete",
    " errored after",
    ": Import",
    ": Preparing",
    " will be ",
    " must be ",
    ": Plan to ",
    "Planning failed",
    "encountered a problem",
    "plugin started",
    "+ provider",
    "provider_selections",
    "- Install",
    "- Using ",
    "- Download",
    "previously-",
    "OpenTofu",
    "tofu apply",
    "tofu plan",
    "terraform apply",
    " is tainted",
];

/// Every line of a `TF_LOG` may name a plugin and its version, so only the first of each is kept.
static PLUGIN: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new("terraform-provider-"));
const MOST_PLUGINS: usize = 200;

static OPENING: LazyLock<AhoCorasick> = LazyLock::new(|| openings_or(&[]));
static OPENING_OR_SEQUEL: LazyLock<AhoCorasick> = LazyLock::new(|| openings_or(SEQUELS));
static OPENING_OR_HINT: LazyLock<AhoCorasick> = LazyLock::new(|| openings_or(HINTS));

fn openings_or(others: &[&'static str]) -> AhoCorasick {
    super::finder(Meaning::OpensExcerpt.landmarks().chain(others.iter().copied()))
}

/// Calls `excerpt` with the parts of `input` that are worth reading.
pub fn sieve(input: impl Read, kind: Input, mut excerpt: impl FnMut(&str)) -> Result<(), PasteError> {
    let mut input = Stream::new(input);
    let mut unread = String::new();
    while unread.len() <= 2 * EDGE && !input.has_ended() {
        input.read_into(&mut unread)?;
    }
    let is_paste = kind == Input::Paste;
    if is_paste && is_binary(&unread) {
        return Err(PasteError::Binary);
    }
    // A plan in JSON is one value, and has to be read whole.
    let is_json_plan = is_paste && unread.len() > 2 * EDGE && is_start_of_json_plan(head(&unread, EDGE));
    while is_json_plan && !input.has_ended() && unread.len() < LARGEST_JSON_PLAN {
        input.read_into(&mut unread)?;
    }
    if unread.len() <= 2 * EDGE || (is_json_plan && input.has_ended()) {
        if is_paste && unread.trim().is_empty() {
            return Err(PasteError::Empty);
        }
        excerpt(&unread);
        return Ok(());
    }
    let mut kept = Kept { text: String::new(), window: EDGE, plugins: HashSet::new() };
    loop {
        // The end is held back, since nobody knows yet that it is the end.
        let sifted = &unread[..unread.floor_char_boundary(unread.len().saturating_sub(EDGE))];
        let whole_lines = memchr::memrchr(b'\n', sifted.as_bytes()).map_or(0, |at| at + 1);
        let length = if sifted.len() > LONGEST { sifted.len() } else { whole_lines };
        kept.sift(&unread[..length]);
        unread.drain(..length);
        if input.has_ended() {
            break;
        }
        if let Some(end) = kept.end_of_excerpt() {
            excerpt(&kept.text[..end]);
            kept.text.drain(..end);
        }
        input.read_into(&mut unread)?;
    }
    excerpt(&(kept.text + &unread));
    Ok(())
}

fn is_start_of_json_plan(text: &str) -> bool {
    text.contains("\"format_version\"")
        || text.trim_start().strip_prefix('{').is_some_and(|rest| head(rest, 100).contains("\"applyable\""))
}

/// Text may hold a stray control character; binary data is full of them.
fn is_binary(start: &str) -> bool {
    let sample = head(start, 4096);
    let controls = sample.bytes().filter(|byte| matches!(byte, 0..=6 | 14..=26)).count();
    controls > 0 && controls * 50 > sample.chars().count()
}

struct Kept {
    text: String,
    /// How many more bytes belong to the current error.
    window: usize,
    plugins: HashSet<String>,
}

impl Kept {
    /// `None` until there is enough. An excerpt ends between two errors or resources if it can.
    fn end_of_excerpt(&self) -> Option<usize> {
        let text = &self.text;
        if text.len() > if self.window == 0 { EXCERPT } else { LONGEST } {
            return Some(text.len());
        }
        let recent = &text[text.ceil_char_boundary(CROWDED.max(text.len().saturating_sub(EXCERPT)))..];
        let starts = ["╷", "\nError: ", " will be updated in-place", " must be replaced"];
        let last =
            starts.iter().find_map(|start| memchr::memmem::rfind(recent.as_bytes(), start.as_bytes()))?;
        let at = text.ceil_char_boundary(text.len() - recent.len() + last + 1);
        Some(start_of_line(text, at)).filter(|end| *end > 0)
    }

    fn sift(&mut self, mut lines: &str) {
        while !lines.is_empty() {
            if self.window == 0 {
                let Some(found) = OPENING_OR_HINT.find(lines) else { return self.keep_new_plugins(lines) };
                let skipped;
                (skipped, lines) = lines.split_at(start_of_line(lines, found.start()));
                let is_opening = OPENING.is_match(lines.lines().next().unwrap_or_default());
                let (skipped, lead) = split_off_lead(skipped, if is_opening { LEAD } else { 0 });
                self.keep_new_plugins(skipped);
                self.text.push_str(lead);
            }
            let (line, rest) = lines.split_at(lines.find('\n').map_or(lines.len(), |at| at + 1));
            let was_open = self.window > 0;
            let renews = if was_open { OPENING_OR_SEQUEL.is_match(line) } else { OPENING.is_match(line) };
            self.window = self.window.saturating_sub(line.len().max(SHORTEST_LINE)).max(if renews {
                WINDOW
            } else {
                0
            });
            self.text.push_str(line);
            if was_open && self.window == 0 {
                self.text.push_str("╵\n");
            }
            lines = rest;
        }
    }

    fn keep_new_plugins(&mut self, lines: &str) {
        let mut file = "";
        for at in PLUGIN.find_iter(lines.as_bytes()) {
            if file.contains("_v") && lines[at..].starts_with(file) {
                continue;
            }
            file = head(&lines[at..], 100).split([' ', ':', '/', '"', '\n']).next().unwrap_or_default();
            if file.contains("_v") && self.plugins.len() < MOST_PLUGINS && !self.plugins.contains(file) {
                self.plugins.insert(file.into());
                self.text.extend([&lines[start_of_line(lines, at)..at], file, "\n"]);
            }
        }
    }
}

fn start_of_line(text: &str, at: usize) -> usize {
    text[..at].rfind('\n').map_or(0, |end| end + 1)
}

/// Splits off the last whole lines that fit into `length`.
fn split_off_lead(lines: &str, length: usize) -> (&str, &str) {
    let Some(earliest) = lines.len().checked_sub(length + 1) else { return ("", lines) };
    let end = memchr::memchr(b'\n', &lines.as_bytes()[earliest..]);
    lines.split_at(end.map_or(lines.len(), |end| earliest + end + 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kept(input: &[u8]) -> Result<String, PasteError> {
        let mut text = String::new();
        sieve(input, Input::Paste, |excerpt| text.push_str(excerpt)).map(|()| text)
    }

    #[test]
    fn keeps_errors_and_hints_of_a_large_log_and_little_else() {
        let noise = "2026-01-02T03:04:05Z [TRACE] walking the graph\n".repeat(40_000);
        let plugin = "[DEBUG] provider.terraform-provider-a_v1.2.3: reading\n".repeat(100);
        let log =
            format!("{noise}a_b.c: Creating...\n{plugin}{noise}heading:\nError: boom\n\ndetail\n{noise}");
        let text = kept(log.as_bytes()).unwrap();
        for part in
            ["a_b.c: Creating...\n", "terraform-provider-a_v1.2.3\n", "heading:\nError: boom\n\ndetail\n"]
        {
            assert_eq!(text.matches(part).count(), 1, "{part}");
        }
        assert!(text.len() < 2 * EDGE + 2 * WINDOW);
    }

    #[test]
    fn decodes_utf16_and_refuses_what_is_not_text() {
        let utf16: Vec<u8> = "\u{feff}│ Error: x".encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_eq!(kept(&utf16).unwrap(), "│ Error: x");
        assert!(matches!(kept(b"PK\x03\x04\x14\0\0\0"), Err(PasteError::Binary)));
        assert!(matches!(kept(b" \r\n"), Err(PasteError::Empty)));
    }
}
