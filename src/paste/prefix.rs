//! Removes whatever a CI system or wrapper puts before each line.
//!
//! No system is known by name. The text before the start of an error is a prefix if a
//! neighbouring line starts the same way, numbers aside. Lines are then sorted into one lane for
//! each prefix, which untangles units that ran in parallel.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::hash::Hasher;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use fnv::FnvHasher;

use super::Line;
use super::landmarks::Meaning;
use super::unit::{NO_UNIT, is_hex_id, unit_in};

static LINE_START: LazyLock<AhoCorasick> =
    LazyLock::new(|| super::finder(Meaning::FollowsPrefix.landmarks()));

const LONGEST_PREFIX: usize = 300;
/// How far away, in lines, the prefix must be seen again. Parallel units put theirs in between.
const NEIGHBOURHOOD: usize = 12;

pub fn lanes<'a>(lines: &'a [Cow<'a, str>]) -> Vec<Vec<Line<'a>>> {
    let mut prefixes = Prefixes::default();
    let mut lanes = vec![Vec::new()];
    let mut lane_of = HashMap::new();
    let mut current: Option<(usize, &str)> = None;
    for (at, line) in lines.iter().enumerate() {
        let found =
            proposed(line).filter(|it| !prefixes.has(it)).and_then(|prefix| confirmed(prefix, lines, at));
        found.into_iter().for_each(|prefix| prefixes.add(prefix));
        let stripped = prefixes.strip_longest(line);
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

/// The prefixes found so far, by their shapes. So a line costs the same among hundreds of units as among two.
#[derive(Default)]
struct Prefixes {
    shapes: HashSet<u64>,
    most_tokens: usize,
}

impl Prefixes {
    fn has(&self, prefix: &str) -> bool {
        shapes(prefix).last().is_some_and(|(shape, _)| self.shapes.contains(&shape))
    }

    fn add(&mut self, prefix: &str) {
        self.shapes.extend(shapes(prefix).last().map(|(shape, _)| shape));
        self.most_tokens = self.most_tokens.max(tokens(prefix).count());
    }

    fn strip_longest<'a>(&self, line: &'a str) -> Option<&'a str> {
        let known = shapes(line).take(self.most_tokens).filter(|(shape, _)| self.shapes.contains(shape));
        known.last().map(|(_, rest)| rest)
    }
}

/// Each token with the text after it. Any number or id stands for any other, and any spacing for any other.
fn tokens(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let mut rest = text.trim_start();
    std::iter::from_fn(move || {
        let first = rest.chars().next()?;
        let after = match first {
            ' ' | '\t' => rest.trim_start_matches([' ', '\t']),
            _ if first.is_ascii_alphanumeric() => {
                rest.trim_start_matches(|c: char| c.is_ascii_alphanumeric())
            }
            _ => &rest[first.len_utf8()..],
        };
        let token = &rest[..rest.len() - after.len()];
        rest = after;
        let is_variable = token.contains(|c: char| c.is_ascii_digit()) || is_hex_id(token);
        Some((
            if is_variable {
                "0"
            } else if first.is_whitespace() {
                " "
            } else {
                token
            },
            after,
        ))
    })
}

/// A hash of each of the text's beginnings, with the text after it.
fn shapes(text: &str) -> impl Iterator<Item = (u64, &str)> {
    let mut shape = FnvHasher::default();
    tokens(text).map(move |(token, rest)| {
        shape.write(token.as_bytes());
        (shape.finish(), rest)
    })
}

fn strip<'a>(line: &'a str, prefix: &str) -> Option<&'a str> {
    let mut found = tokens(line);
    tokens(prefix).try_fold(line.trim_start(), |_, (expected, _)| {
        found.next().filter(|(token, _)| *token == expected).map(|(_, rest)| rest)
    })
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
