//! Every other error: a message in the provider's own words, kept with its variable parts masked.

use super::location::{self, read_with};
use super::mask::mask;
use super::{Body, Diagnostic, Kind, after};
use crate::paste::{Block, Severity};
use crate::terraform::go_string::unescape;
use crate::terraform::{AttributePath, head};

#[derive(Debug, Clone, PartialEq)]
pub struct Message {
    pub text: String,
    pub path: AttributePath,
    pub blame: Blame,
}

/// Whom the wording of a message points at.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Blame {
    Provider,
    Configuration,
    /// Credentials, permissions, quotas, locks and the network.
    Environment,
    Unclear,
}

const BAD_ADDRESS: &str = "Invalid address to set";
const UNDECODABLE_STATE: &str = "Failed to decode resource from state";
const MOST_WORDS: usize = 60;

/// What a CI runner or wrapper says about a failed step. All tables are in lower case.
const RUNNER_LINES: &[&str] = &[
    "exit code",
    "exit status",
    "exited with",
    "job failed",
    "build step",
    "script returned",
    "error occurred:",
    "errors occurred",
    "run failed",
    "update failed",
    "operation was canceled",
    "failed to execute \"",
    "failed with error code",
];

const COMPLAINTS: &[&str] = &[
    "invalid ",
    "cannot ",
    "couldn't ",
    "unable to ",
    "unexpected ",
    "malformed ",
    "must be ",
    "not found",
    "unmarshal",
];

const STATE_UPGRADE: &[&str] = &[
    "upgrade resource state",
    "upgraded resource state",
    "upgraderesourcestate",
    "state upgrade",
    "upgrading state",
    "upgrade state",
    "prior state",
    "state migration",
    "migrating state",
    "migrate state",
    "instance state: could not read",
    "previously saved state",
];

/// Errors of the state decoder, which name no cause; against a resource they mean an old state.
const DECODER: &[&str] = &[
    "string is required",
    "a number is required",
    "a bool is required",
    "missing expected [",
    "missing expected {",
    "unsupported attribute \"",
];

#[rustfmt::skip]
const BLAME: &[(Blame, &[&str])] = &[
    (Blame::Provider, &[
        "invalid address to set", "always an error in the provider", "always an error with the provider",
        "always a problem with the provider", "always an issue in the", "always an issue with the",
        "bug in the provider", "internal validation of the provider", "state read error",
        "type validation error", "element conversion error", "object attribute value",
        "invalid object attribute type", "invalid schema path", "invalid schema implementation",
        "has invalid schema", "missing resource state after", "missing resource import state",
        "error modifying state", "set item just set doesn't exist", "diffs didn't match during apply",
        "provider deferred changes", "invalid attribute implementation", "unexpected planned resource state",
    ]),
    (Blame::Configuration, &[
        "unsupported argument", "unsupported attribute:", "unsupported block type",
        "missing required argument", "invalid reference", "reference to undeclared", "invalid index",
        "invalid count argument", "invalid for_each argument", "invalid function argument",
        "error in function call", "no value for required variable", "invalid value for variable",
        "invalid value for input variable", "incorrect attribute value type",
        "argument or block definition required", "duplicate resource", "cycle:", "module not installed",
        "inconsistent dependency lock file", "invalid resource type", "instance cannot be destroyed",
        "conflicting configuration arguments", "saved plan is stale",
        "failed to query available provider packages", "backend initialization required",
        "invalid expression", "resource precondition failed", "resource postcondition failed",
        "resource already managed", "unsupported terraform core version", "unsupported opentofu core version",
        "local-exec provisioner error", "remote-exec provisioner error", "invalid provider configuration",
    ]),
    (Blame::Environment, &[
        "credentials", "credential source", "accessdenied", "access denied", "not authorized", "unauthorized",
        "authorizationfailed", "forbidden", "permission denied", "expiredtoken", "invalidclienttokenid",
        "authentication failed", "quota", "limitexceeded", "state lock", "failed to save state",
        "failed to persist state", "no such host", "connection refused", "az login", "invalid api token",
        "invalid access token", "statuscode: 401", "error 401", "i/o timeout",
    ]),
];

pub fn read(block: &Block) -> Option<Diagnostic> {
    let is_error = block.severity == Some(Severity::Error) || block.text.starts_with(UNDECODABLE_STATE);
    let text = bad_address(&block.text).or_else(|| is_error.then(|| mask(&wording(&block.lines))))?;
    diagnostic(text, &block.text)
}

pub fn read_unlabelled(block: &Block) -> Option<Diagnostic> {
    let reports_failure = |line: &&String| {
        let is_chatter = ["[TRACE]", "[DEBUG]", "[INFO]", "[WARN]"].iter().any(|level| line.contains(level));
        let lower = head(line, 500).to_lowercase();
        !is_chatter
            && lower.contains(": ")
            && ["error:", "error ", "failed:", "failed to "].iter().any(|cue| lower.contains(cue))
    };
    let mut lines = block.lines.iter().filter(|_| block.severity.is_none()).filter(reports_failure).take(10);
    let by_line = lines.find_map(|line| {
        diagnostic(mask(after(line, "Error: ").unwrap_or(line).trim_end_matches('`')), &block.text)
    });
    // People also paste a message alone, without the label that Terraform put before it.
    let is_bare_message = block.severity.is_none() && block.lines.len() <= 4 && complains(&block.text);
    by_line.or_else(|| is_bare_message.then(|| diagnostic(mask(&wording(&block.lines)), &block.text))?)
}

fn complains(text: &str) -> bool {
    let opening = head(text, 600).to_lowercase();
    COMPLAINTS.iter().any(|word| opening.contains(word))
}

fn diagnostic(text: String, whole: &str) -> Option<Diagnostic> {
    let (provider, subject) = location::find(whole);
    // An unquoted address reads like an attribute path, so masking has let it through.
    let own_type = subject.resource().map(|resource| format!("{}.", resource.resource_type));
    let is_address =
        |word: &str| word.starts_with("module.") || own_type.as_ref().is_some_and(|own| word.contains(own));
    let words = text.split(' ').take(MOST_WORDS).map(|word| if is_address(word) { "*" } else { word });
    let text = words.collect::<Vec<_>>().join(" ");
    let lower = text.to_lowercase();
    let holds = |cues: &[&str]| cues.iter().any(|cue| lower.contains(cue));
    // A result that does not fit the provider's schema is reported as a bare path and type.
    let is_undecodable = lower.starts_with("[\"") && lower.ends_with("required");
    // Terraform's own complaints are whole summaries; a service may use the same words further on.
    let points = |(blame, cues): &&(Blame, &[&str])| {
        if *blame == Blame::Configuration {
            cues.iter().any(|cue| lower.starts_with(cue))
        } else {
            holds(cues)
        }
    };
    let blame = if is_undecodable {
        Blame::Provider
    } else {
        BLAME.iter().find(points).map_or(Blame::Unclear, |(blame, _)| *blame)
    };
    let has_resource = subject.resource().is_some();
    let is_runner = !has_resource && RUNNER_LINES.iter().any(|cue| head(&lower, 80).contains(cue));
    let kind = if holds(STATE_UPGRADE) || (has_resource && DECODER.iter().any(|cue| lower.starts_with(cue))) {
        Kind::StateUpgrade
    } else if holds(&["resource identity", "identity schema"]) {
        Kind::Identity
    } else {
        Kind::Other
    };
    let body = Body::Message(Message { path: path(&text).unwrap_or_default(), text, blame });
    (!is_runner && lower.contains(char::is_alphabetic)).then_some(Diagnostic {
        kind,
        provider,
        subject,
        body,
    })
}

/// The SDK's complaint is known by its path, whatever words the provider puts around it.
fn bad_address(text: &str) -> Option<String> {
    let rest = head(after(text, "Invalid address to set: ")?, 4000);
    let path =
        AttributePath::sdk(&mut &*rest).or_else(|_| AttributePath::sdk(&mut unescape(rest).as_str())).ok()?;
    Some(format!("{BAD_ADDRESS}: {}", path.to_sdk()))
}

fn path(text: &str) -> Option<AttributePath> {
    if let Some(at) = text.find("AttributeName(") {
        AttributePath::protocol(&mut &text[at..]).ok()
    } else if let Some(rest) = text.strip_prefix("[\"") {
        AttributePath::framework(&mut rest.split('"').next()?).ok()
    } else {
        AttributePath::sdk(&mut text.strip_prefix(BAD_ADDRESS)?.strip_prefix(": ")?).ok()
    }
}

/// The summary and the first paragraph of the detail, without location and snippet.
fn wording(lines: &[String]) -> String {
    let is_with = |line: &str| {
        line.strip_prefix("with ").is_some_and(|rest| rest.ends_with(',') || read_with(rest).is_some())
    };
    let is_location = |line: &str| {
        let numbered = line.split_once(':').is_some_and(|(number, _)| number.parse::<u32>().is_ok());
        is_with(line)
            || numbered
            || line.starts_with('├')
            || (line.starts_with("on ") && line.contains(" line "))
    };
    let is_prose =
        |line: &&String| !line.is_empty() && !is_location(line) && !line.starts_with("exit status");
    let summary: Vec<&str> = lines.iter().take_while(is_prose).take(8).map(String::as_str).collect();
    let rest = &lines[summary.len()..];
    let summary = summary.join(" ");
    // Go's multierror puts a count before the list of errors.
    let counted = ["error occurred: ", "errors occurred: "]
        .iter()
        .find_map(|cue| after(head(&summary, 2000), cue).filter(|_| summary.starts_with(char::is_numeric)));
    let summary = counted.unwrap_or(&summary);
    let inline =
        summary.match_indices(" with ").find(|(at, cue)| read_with(&summary[at + cue.len()..]).is_some());
    let (summary, detail) = if let Some((at, _)) = inline {
        (&summary[..at], after(&summary[at..], "\" { ").unwrap_or_default().to_owned())
    } else {
        // Under a snippet's rule come the values of its variables, up to the next blank line.
        let mut paragraphs =
            rest.split(String::is_empty).filter(|lines| !lines.iter().any(|line| line.starts_with('├')));
        let detail = paragraphs.find_map(|lines| {
            let prose: Vec<&str> = lines
                .iter()
                .skip_while(|line| is_location(line))
                .take_while(is_prose)
                .map(String::as_str)
                .collect();
            (!prose.is_empty()).then(|| prose.join(" "))
        });
        (summary, detail.unwrap_or_default())
    };
    // A summary that chains its causes has no detail: what follows it is something else.
    if summary.contains(": ") || detail.is_empty() || detail.starts_with(['-', '#']) {
        summary.to_owned()
    } else {
        format!("{}: {detail}", summary.trim_end())
    }
}

impl Message {
    /// Whether the apply went through, but its state could not be stored.
    pub fn lost_the_state(&self) -> bool {
        ["Failed to save state", "Failed to persist state"]
            .iter()
            .any(|summary| self.text.starts_with(summary))
    }

    /// Whether it is the bare path and type with which Terraform rejects a result that does not fit the schema.
    pub fn is_undecodable_result(&self) -> bool {
        self.blame == Blame::Provider && self.text.starts_with('[')
    }

    pub(super) fn print(&self, diagnostic: &Diagnostic) -> String {
        format!("Error: {}\n{}", self.text, location::print(diagnostic))
    }
}
