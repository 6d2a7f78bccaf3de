//! What a commit did to one file, apart from comments and white space.

use std::collections::HashSet;
use std::ops::Range;

use imara_diff::{Algorithm, Diff, InternedInput};

use super::go;

/// One line of code that was added or removed.
pub struct ChangedLine<'a> {
    /// The version of the file that has the line.
    file: &'a [&'a str],
    at: usize,
    pub is_added: bool,
}

pub fn changed_lines<'a>(before: &'a [&'a str], after: &'a [&'a str]) -> Vec<ChangedLine<'a>> {
    let mut input = InternedInput::default();
    input.update_before(before.iter().copied());
    input.update_after(after.iter().copied());
    let mut changed = Vec::new();
    for hunk in Diff::compute(Algorithm::Histogram, &input).hunks() {
        let side = |file, range: Range<u32>, is_added| {
            let lines = range.map(|at| ChangedLine { file, at: at as usize, is_added });
            let lines = lines.map(|line| (line.code().replace(char::is_whitespace, ""), line));
            lines.filter(|(solid, _)| !solid.is_empty()).collect::<Vec<_>>()
        };
        let (removed, added) = (side(before, hunk.before, false), side(after, hunk.after, true));
        // A line that is on both sides was only indented or aligned anew.
        let [old, new] = [&removed, &added].map(|side| side.iter().map(|(solid, _)| solid.clone()).collect());
        let only_in = |side: Vec<(String, _)>, other: HashSet<String>| {
            side.into_iter().filter(move |(solid, _)| !other.contains(solid)).map(|(_, line)| line)
        };
        changed.extend(only_in(removed, new).chain(only_in(added, old)));
    }
    changed
}

impl<'a> ChangedLine<'a> {
    pub fn text(&self) -> &'a str {
        self.file[self.at]
    }

    pub fn code(&self) -> &'a str {
        go::code(self.text())
    }

    pub fn function(&self) -> Option<String> {
        go::function_at(self.file, self.at)
    }

    /// The line and those that enclose it. Of a function's first line, only the name tells what it is about.
    pub fn context(&self) -> impl Iterator<Item = &'a str> {
        let without_signature = |line: &'a str| match line.strip_prefix("func ") {
            Some(rest) => rest.trim_start_matches('(').split('(').next().unwrap_or(rest),
            None => go::code(line),
        };
        std::iter::once(self.text()).chain(go::enclosing(self.file, self.at)).map(without_signature)
    }
}
