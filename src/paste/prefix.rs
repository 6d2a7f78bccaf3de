//! Removes whatever a CI system or wrapper puts before each line.
//!
//! No system is known by name. The text before the start of an error is a prefix if a
//! neighbouring line starts the same way, numbers aside. Lines are then sorted into one lane for
//! each prefix, which untangles units that ran in parallel.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use super::Line;
use super::landmarks::Meaning;
use super::unit::{NO_UNIT, is_hex_id, unit_in};

static LINE_START: LazyLock<AhoCorasick> =
    LazyLock::new(|| super::finder(Meaning::FollowsPrefix.landmarks()));

const LONGEST_PREFIX: usize = 300;
/// How many recent prefixes a line is tried against.
const MOST_PREFIXES: usize = 64;
/// How far away, in lines, the prefix must be seen again. Parallel units put theirs in between.
const NEIGHBOURHOOD: usize = 12;

pub fn lanes<'a>(lines: &'a [Cow<'a, str>]) -> Vec<Vec<Line<'a>>> {
    let mut prefixes: Vec<&str> = Vec::new();
    let mut lanes = vec![Vec::new()];
    let mut lane_of = HashMap::new();
    let mut current: Option<(usize, &str)> = None;
    for (at, line) in lines.iter().enumerate() {
        let is_new = |prefix: &&str| !prefixes.iter().any(|known| strip(prefix, known) == Some(""));
        let found = proposed(line).filter(is_new).and_then(|prefix| confirmed(prefix, lines, at));
        // Confirming can lengthen a prefix into one that is already known.
        if let Some(prefix) = found.filter(is_new) {
            if prefixes.len() == MOST_PREFIXES {
                prefixes.remove(0);
            }
            prefixes.push(prefix);
        }
        let stripped = prefixes.iter().filter_map(|prefix| strip(line, prefix)).min_by_key(|rest| rest.len());
        let (lane, unit, text) = match (stripped, current) {
            (Some(rest), _) => {
                let prefix = &line[..line.len() - rest.len()];
                // The first prefix carries on the opening lane: a paste often starts after its first prefix.
                let next = if lane_of.is_empty() { 0 } else { lanes.len() };
                let lane = *lane_of.entry(identity(prefix)).or_insert(next);
                current = Some((lane, prefix));
                (lane, unit_in(prefix), rest)
            }
            (None, Some((_, prefix))) if is_sibling(line, prefix) => {
                (*lane_of.entry(String::from("\n")).or_insert(lanes.len()), NO_UNIT, &**line)
            }
            (None, current) => (current.map_or(0, |(lane, _)| lane), NO_UNIT, &**line),
        };
        lanes.resize_with(lanes.len().max(lane + 1), Vec::new);
        lanes[lane].push(Line { unit, text: text.into() });
    }
    lanes
}

fn proposed(line: &str) -> Option<&str> {
    let start = LINE_START.find(crate::terraform::head(line, LONGEST_PREFIX))?.start();
    let prefix = line[..start].trim_end();
    // Quoting is removed with the box, and a value can hold any text.
    (prefix.contains(|c: char| !" \t>|".contains(c)) && !prefix.contains("cty.")).then_some(prefix)
}

/// The prefix of the line `at`, if its neighbours bear it out.
fn confirmed<'a>(prefix: &'a str, lines: &'a [Cow<'a, str>], at: usize) -> Option<&'a str> {
    let following = || lines[at + 1..].iter().take(NEIGHBOURHOOD);
    // Some runners label each line of standard error with `Error:`, blank and boxed ones too.
    let labelled = lines[at][prefix.len()..]
        .starts_with(" Error:")
        .then(|| &lines[at][..prefix.len() + " Error:".len()]);
    let is_no_summary =
        |rest: &str| rest.trim_start().chars().next().is_none_or(|first| super::BOX.contains(&first));
    let labelled =
        labelled.filter(|labelled| following().filter_map(|line| strip(line, labelled)).any(is_no_summary));
    // Words alone may be prose, so they must repeat without a gap.
    let is_repeated = if prefix.chars().all(|c| c.is_alphabetic() || c == ' ') {
        following().take(2).filter(|line| strip(line, prefix).is_some()).count() == 2
    } else {
        lines[at.saturating_sub(1)..at].iter().chain(following()).any(|line| strip(line, prefix).is_some())
    };
    labelled.or(is_repeated.then_some(prefix))
}

/// `line` without `prefix`, where any number or id stands for any other and any spacing for any other.
fn strip<'a>(line: &'a str, prefix: &str) -> Option<&'a str> {
    fn token(text: &str) -> Option<(&str, &str)> {
        let first = text.chars().next()?;
        let rest = match first {
            ' ' | '\t' => text.trim_start_matches([' ', '\t']),
            _ if first.is_ascii_alphanumeric() => {
                text.trim_start_matches(|c: char| c.is_ascii_alphanumeric())
            }
            _ => &text[first.len_utf8()..],
        };
        Some(text.split_at(text.len() - rest.len()))
    }
    let is_variable = |token: &str| token.contains(|c: char| c.is_ascii_digit()) || is_hex_id(token);
    let (mut line, mut prefix) = (line.trim_start(), prefix.trim_start());
    while let Some((expected, rest)) = token(prefix) {
        let found;
        (found, line) = token(line)?;
        let are_spaces = expected.trim().is_empty() && found.trim().is_empty();
        if !(expected == found || are_spaces || is_variable(expected) && is_variable(found)) {
            return None;
        }
        prefix = rest;
    }
    Some(line)
}

/// The words of a prefix that are neither clocks nor counters: what names the stream.
fn identity(prefix: &str) -> String {
    let is_clock = |word: &str| {
        word.as_bytes()
            .windows(3)
            .any(|three| three[1] == b':' && three[0].is_ascii_digit() && three[2].is_ascii_digit())
            || word.chars().filter(|c| c.is_alphabetic()).count() < 3
                && word.trim_start_matches(['[', '(', '+']).starts_with(|c: char| c.is_ascii_digit())
    };
    prefix
        .split_whitespace()
        .filter(|word| !is_clock(word) && !is_hex_id(word.trim_matches(['[', ']', ':'])))
        .chain([unit_in(prefix)])
        .collect()
}

/// Whether `line` has a prefix of the same make as `prefix`, and so belongs to another stream.
fn is_sibling(line: &str, prefix: &str) -> bool {
    let first = prefix.split_whitespace().next().unwrap_or_default();
    let opens_alike = strip(line, first).is_some()
        || (first.starts_with('[') && line.starts_with('[') && line.contains("] "));
    let closes_alike = prefix.trim_end().ends_with(" |") && line.contains(" | ");
    opens_alike || closes_alike
}
