//! Finds a message's own words in its block: without location, snippet, and what wrappers put before it.

use super::after;
use super::location::{self, read_with};
use crate::terraform::head;

/// Pulumi, Crossplane and gRPC put these before a provider's message, one inside the other.
const WRAPPERS: &[&str] = &[
    "* ",
    "Error: ",
    "error: ",
    "Preview failed: ",
    "sdk.helper_schema: ",
    "sdk.proto: ",
    "async create failed: ",
    "async update failed: ",
    "async delete failed: ",
    "create failed: ",
    "update failed: ",
    "delete failed: ",
    "observe failed: ",
    "connect failed: ",
    "apply failed: ",
    "destroy failed: ",
    "cannot apply: ",
    "cannot destroy: ",
    "cannot run refresh: refresh failed: ",
    "cannot run plan: plan failed: ",
    "cannot compute the instance diff: ",
];

const LONGEST_SUMMARY: usize = 8;
/// For one that a location line shows the end of.
const LONGEST_LOCATED_SUMMARY: usize = 60;
const MOST_PARAGRAPHS: usize = 6;

pub struct Wording {
    /// The summary and, unless that chains its causes, the first paragraph of the detail.
    pub text: String,
    /// The next paragraphs, which may be the error's or just what followed it.
    pub later: Vec<String>,
}

impl Wording {
    pub fn of(lines: &[String]) -> Self {
        let located = lines.iter().take(LONGEST_LOCATED_SUMMARY).position(|line| location::opens(line));
        let length = located.unwrap_or_else(|| {
            lines
                .iter()
                .take(LONGEST_SUMMARY)
                .enumerate()
                .take_while(|(at, line)| *at == 0 || is_prose(line))
                .count()
        });
        let (summary, rest) = lines.split_at(length);
        // A summary may start with an HTTP status, and then looks like a line of a snippet.
        let is_summary =
            |(at, line): &(usize, &String)| is_prose(line) || (*at == 0 && starts_with_status(line));
        let summary = joined(summary.iter().enumerate().filter(is_summary).map(|(_, line)| line));
        let mut later = paragraphs(rest);
        let (summary, inline_detail) = split_at_inline_location(&summary);
        let summary = innermost(summary);
        // A summary that chains its causes has no detail: what follows it is something else.
        let has_detail =
            !summary.contains(": ") && later.first().is_some_and(|it| !it.starts_with(['-', '#']));
        let text = match inline_detail {
            Some(detail) if !detail.is_empty() && !summary.contains(": ") => format!("{summary}: {detail}"),
            None if has_detail && summary.is_empty() => innermost(&later.remove(0)).to_owned(),
            None if has_detail => format!("{summary}: {}", later.remove(0)),
            _ => summary.to_owned(),
        };
        Self { text, later }
    }
}

fn is_location(line: &str) -> bool {
    let is_numbered = line.split_once(':').is_some_and(|(number, _)| number.parse::<u32>().is_ok());
    location::opens(line) || is_numbered || line.starts_with('├')
}

fn starts_with_status(line: &str) -> bool {
    line.split_once(':')
        .is_some_and(|(number, _)| number.parse().is_ok_and(|status: u16| (400..600).contains(&status)))
}

fn is_prose(line: &str) -> bool {
    !line.is_empty() && !is_location(line) && !line.starts_with("exit status")
}

fn joined<'a>(lines: impl Iterator<Item = &'a String>) -> String {
    lines.map(String::as_str).collect::<Vec<_>>().join(" ")
}

fn paragraphs(lines: &[String]) -> Vec<String> {
    // Under a snippet's rule come the values of its variables, up to the next blank line.
    let paragraphs =
        lines.split(String::is_empty).filter(|lines| !lines.iter().any(|line| line.starts_with('├')));
    let prose = paragraphs.map(|lines| {
        joined(lines.iter().skip_while(|line| is_location(line)).take_while(|line| is_prose(line)).take(100))
    });
    prose.filter(|paragraph| !paragraph.is_empty()).take(MOST_PARAGRAPHS).collect()
}

/// The summary and the detail of an error that has lost its line breaks.
fn split_at_inline_location(text: &str) -> (&str, Option<&str>) {
    match head(text, 8000)
        .match_indices(" with ")
        .find(|(at, cue)| read_with(&text[at + cue.len()..]).is_some())
    {
        Some((at, _)) => (text[..at].trim_end(), Some(after(&text[at..], "\" { ").unwrap_or_default())),
        None => (text, None),
    }
}

/// The provider's own message, inside all that wraps it.
pub fn innermost(mut text: &str) -> &str {
    // Go prints a list of diagnostics as `[{0 summary detail []}]`.
    if let Some(listed) = after(text, ": [{0 ").or_else(|| after(text, ": [{* ")) {
        text = listed.split(" []}").next().unwrap_or(listed);
    }
    text = after(text, "tfbridge] ").unwrap_or(text);
    while let Some(inner) = unwrapped(text.trim_start()) {
        text = inner;
    }
    text.split(": provider=").next().unwrap_or(text).trim()
}

fn unwrapped(text: &str) -> Option<&str> {
    if let Some(inner) = WRAPPERS.iter().find_map(|wrapper| text.strip_prefix(wrapper)) {
        return Some(inner);
    }
    if text.starts_with("[AttributeName(") {
        return text.split_once(")] ").map(|(_, inner)| inner);
    }
    let (opening, inner) = text.split_once(": ").or_else(|| Some((text.strip_suffix(':')?, "")))?;
    let words: Vec<&str> = opening.splitn(4, ' ').collect();
    let is_wrapper = match words[..] {
        // Go's multierror puts a count before its list.
        [count, "error" | "errors" | "error(s)", "occurred"] => count.parse::<u32>().is_ok(),
        ["error" | "errors" | "error(s)", "occurred"] => !inner.starts_with("Failed to execute"),
        ["Error", "calling", call] => {
            call.starts_with(char::is_uppercase) && call.chars().all(char::is_alphabetic)
        }
        [_verb, urn, ..] if urn.starts_with("urn:pulumi:") => !opening.ends_with(" state"),
        [position] => position.contains(".go:"),
        _ => false,
    };
    is_wrapper.then_some(inner)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wrappers_come_off_and_the_providers_own_chain_stays() {
        let message = "reading disk: no size";
        for wrapped in [
            "1 error occurred: * creating urn:pulumi:dev::shop::acme:index/disk:Disk::my disk: 1 error occurred: * {}",
            "sdk-v2/provider2.go:572: sdk.helper_schema: {}: provider=acme@6.1.0",
            "Preview failed: [pf/tfbridge] Error calling ReadResource: {}",
            "[AttributeName(\"size\")] {}",
            "create failed: async create failed: failed to create the resource: [{0 {}  []}]",
            "observe failed: cannot run refresh: refresh failed: {}",
            "2 error(s) occurred: {}",
            "{}",
        ] {
            assert_eq!(innermost(&wrapped.replace("{}", message)), message, "{wrapped}");
        }
    }
}
