//! The conditions and events of a Crossplane resource, as `kubectl get -o yaml` and `describe` print them.

use super::{Line, Origin, Section};
use crate::terraform::go_string::unescape;

/// How Crossplane opens the message of a failed step.
const FAILURES: &[&str] = &[
    "create failed: ",
    "update failed: ",
    "delete failed: ",
    "observe failed: ",
    "connect failed: ",
    "apply failed: ",
    "destroy failed: ",
];

/// The fields of a condition that follow its message.
const NEXT_FIELDS: &[&str] = &["reason:", "status:", "type:", "observedgeneration:", "observed generation:"];

const LONGEST_MESSAGE: usize = 200;

pub(super) fn section<'a>(lane: &[Line<'a>]) -> Option<Section<'a>> {
    let first = lane.first()?;
    let (value, start) = match message_field(&first.text) {
        Some(value) if value.starts_with(['|', '>']) => (lane.get(1)?.text.trim_start(), 1),
        Some(value) => (value, 0),
        None => (event(&first.text)?, 0),
    };
    let opening = value.trim_start_matches(['\'', '"']).trim_start_matches("async ");
    if !FAILURES.iter().any(|failure| opening.starts_with(failure)) && event(&first.text).is_none() {
        return None;
    }
    let following = &lane[start + 1..];
    let continued =
        following[..continuation(following, indentation(first))].iter().map(|line| line.text.trim());
    let whole: Vec<&str> = std::iter::once(value).chain(continued).collect();
    let message = unquoted(&whole.join("\n"));
    let (summary, rest) = message.split_once('\n').unwrap_or((&message, ""));
    let rest = rest.lines().map(|text| Line { unit: first.unit, text: text.to_owned().into() });
    Some(Section {
        origin: Origin { is_bridged: true, ..Origin::default() },
        lines: std::iter::once(first.error(summary)).chain(rest).collect(),
        length: start + whole.len(),
    })
}

fn message_field(line: &str) -> Option<&str> {
    let field = line.trim_start_matches([' ', '-']);
    let value = ["message:", "Message:", "\"message\":"].iter().find_map(|name| field.strip_prefix(name))?;
    Some(value.trim().strip_suffix(',').filter(|quoted| quoted.ends_with('"')).unwrap_or(value.trim()))
}

/// `Warning  CannotCreateExternalResource  2m  managed/…  create failed: …`.
fn event(line: &str) -> Option<&str> {
    let columns =
        line.trim_start().strip_prefix("Warning ").filter(|columns| columns.contains("managed/"))?;
    let failure =
        FAILURES.iter().filter_map(|failure| columns.find(failure)).min().map(|start| &columns[start..]);
    failure.or_else(|| Some(columns.split_once(" kind=")?.1.split_once(' ')?.1.trim_start()))
}

/// How many lines belong to the message: all up to the next field, or else those that are indented.
fn continuation(lines: &[Line<'_>], field_indentation: usize) -> usize {
    let lines = || lines.iter().take(LONGEST_MESSAGE);
    let is_next_field = |line: &Line<'_>| {
        let field = line.text.trim_start().to_lowercase();
        indentation(line) == field_indentation && NEXT_FIELDS.iter().any(|name| field.starts_with(name))
    };
    lines()
        .position(is_next_field)
        .unwrap_or_else(|| lines().take_while(|line| indentation(line) > field_indentation).count())
}

fn indentation(line: &Line<'_>) -> usize {
    line.text.len() - line.text.trim_start_matches([' ', '-']).len()
}

/// YAML's two kinds of quoted text. The closing quote may have been cut off.
fn unquoted(value: &str) -> String {
    if let Some(text) = value.strip_prefix('\'') {
        text.strip_suffix('\'').unwrap_or(text).replace("''", "'")
    } else if let Some(text) = value.strip_prefix('"') {
        unescape(&text.strip_suffix('"').unwrap_or(text).replace("\\\n\\", "").replace("\\\n", ""))
    } else {
        value.to_owned()
    }
}
