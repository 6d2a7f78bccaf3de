//! Splits clean lines into blocks: one for each error or warning, and the text between them.

use std::collections::HashMap;

use super::landmarks::{Meaning, labelled};
use super::{BOX, Line, NO_UNIT, Origin};
use crate::terraform::go_string::unescape;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Severity {
    Error,
    Warning,
    /// A log's note of an error, which the paste may also hold as it was printed.
    Logged,
}

#[derive(Debug, Default)]
pub struct Block {
    /// `None` for text that no `Error:` or `Warning:` line opens.
    pub severity: Option<Severity>,
    /// The lines without box, indentation and the opening label. Blank lines are kept.
    pub lines: Vec<String>,
    /// The same on one line, which undoes wrapping.
    pub text: String,
    pub unit: String,
    pub origin: Origin,
    /// Whether it stands in the box that Terraform draws around an error.
    pub is_boxed: bool,
}

impl Block {
    pub fn is_error(&self) -> bool {
        matches!(self.severity, Some(Severity::Error | Severity::Logged))
    }
}

/// A line of `TF_LOG` ends the error above it, where no box shows that it is part of the error.
const LOG_LEVELS: &[&str] = &["[TRACE]", "[DEBUG]", "[INFO]", "[WARN]", "[ERROR]"];

/// How far above its second `Error: ` a conversion error says what it is.
const LONGEST_LEAD: usize = 1000;

/// What quoting, tables and lost encodings leave at the start of a line.
pub(super) const MARGIN: &[char] = &[' ', '\t', '>', '|', '│', '╷', '╵', '`', '*', '\'', '?', '\u{fffd}'];

pub fn split(lines: &[Line<'_>]) -> Vec<Block> {
    let mut blocks = Vec::new();
    let mut open = Builder::default();
    let width = terminal_width(lines);
    let mut glue = false;
    for Line { unit, text: line } in lines {
        let content = line.trim_start_matches(MARGIN).trim_end();
        let margin = &line[..line.len() - line.trim_start_matches(MARGIN).len()];
        let content = if margin.contains("**") { content.trim_end_matches("**") } else { content };
        if glue && !margin.contains(BOX) {
            open.glue(line.trim_end(), line);
        } else if let Some((severity, summary)) = labelled(content)
            && open.can_end_at(summary)
        {
            blocks.extend(open.finish());
            open.block.severity = Some(severity);
            open.push(summary.trim_start_matches([':', ' ']).trim_start_matches("Error: "));
        } else {
            let is_edge = content.is_empty() && margin.contains('╵');
            let is_log_line =
                || !margin.contains(BOX) && content.split(' ').take(3).any(|word| LOG_LEVELS.contains(&word));
            let starts = || Meaning::EndsBlock.starts(content) || is_log_line();
            if is_edge || (open.block.severity.is_some() && !open.in_string && starts()) {
                blocks.extend(open.finish());
            }
            open.push(content);
        }
        open.note_opening(unit, margin);
        glue = width.is_some_and(|width| line.chars().count() == width);
        open.ended_in_space = line.ends_with(' ');
    }
    blocks.extend(open.finish());
    blocks
}

/// The column at which a terminal broke boxed lines, without regard for words, if it did.
fn terminal_width(lines: &[Line<'_>]) -> Option<usize> {
    let mut breaks = HashMap::new();
    for [Line { text: line, .. }, Line { text: next, .. }] in lines.array_windows() {
        if line.starts_with('│') && !next.trim().is_empty() && !next.contains(BOX) {
            *breaks.entry(line.chars().count()).or_insert(0) += 1;
        }
    }
    let widths = breaks.into_iter().filter(|&(width, count)| width >= 40 && (count > 1 || width % 40 == 0));
    widths.map(|(width, _)| width).max()
}

#[derive(Default)]
struct Builder {
    block: Block,
    /// Whether the last line ended inside the string of a cty value.
    in_string: bool,
    has_value: bool,
    ended_in_space: bool,
}

impl Builder {
    /// A wrapped value may put `Error: ` at the start of a line, and a conversion error has a second one.
    fn can_end_at(&self, summary: &str) -> bool {
        let after_path = self.block.lines.last().is_some_and(|line| line.starts_with("Path:"));
        let text = &self.block.text;
        let lead = || &text[text.ceil_char_boundary(text.len().saturating_sub(LONGEST_LEAD))..];
        summary.starts_with("Provider ")
            || !(self.in_string || after_path && lead().contains("convert the value"))
    }

    fn push(&mut self, content: &str) {
        if content.is_empty() && self.block.lines.is_empty() {
            return;
        }
        let content = if content.contains(BOX) { without_box(content) } else { content.to_owned() };
        if !content.is_empty() && !self.block.text.is_empty() {
            self.block.text.push(' ');
        }
        self.block.text.push_str(&content);
        self.track_strings(&content);
        self.block.lines.push(content);
    }

    /// A block is of the unit of its opening. The second line counts, since a paste often starts after its first prefix.
    fn note_opening(&mut self, unit: &str, margin: &str) {
        if matches!(self.block.lines.len(), 1 | 2) && self.block.unit == NO_UNIT {
            self.block.unit.push_str(unit);
        }
        self.block.is_boxed |= !self.block.lines.is_empty() && margin.contains('│');
    }

    fn glue(&mut self, content: &str, line: &str) {
        match self.block.lines.last_mut() {
            Some(last) if !self.ended_in_space && !line.starts_with(' ') => {
                last.push_str(content);
                self.block.text.push_str(content);
                self.track_strings(content);
            }
            _ => self.push(content.trim_start()),
        }
    }

    fn track_strings(&mut self, content: &str) {
        let from = if self.has_value { Some(0) } else { content.find("cty.") };
        self.has_value = from.is_some() && !content.is_empty();
        self.in_string &= self.has_value;
        let mut escaped = false;
        for byte in content[from.unwrap_or(content.len())..].bytes() {
            self.in_string ^= byte == b'"' && !escaped;
            escaped = byte == b'\\' && !escaped;
        }
    }

    fn finish(&mut self) -> Option<Block> {
        let mut block = std::mem::take(self).block;
        // An error that was copied out of a quoted string still has its quotes escaped.
        if block.text.contains("rovider \\\"") && !block.text.contains("rovider \"") {
            block.text = unescape(&block.text);
        }
        (!block.text.is_empty()).then_some(block)
    }
}

fn without_box(content: &str) -> String {
    content.split(BOX).map(str::trim).filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" ")
}
