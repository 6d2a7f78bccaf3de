//! Every other error: a message in the provider's own words, kept with its variable parts masked.

use super::blame::{self, Blame};
use super::location;
use super::mask::mask;
use super::wording::{Wording, innermost};
use super::{Body, Diagnostic, Kind, after};
use crate::paste::Block;
use crate::terraform::go_string::unescape;
use crate::terraform::{AttributePath, ResourceAddress, head};

#[derive(Debug, Clone, PartialEq)]
pub struct Message {
    pub text: String,
    pub path: AttributePath,
    pub blame: Blame,
    /// A later paragraph, masked, if the blame stands there and not in the text.
    pub aside: Option<String>,
}

const BAD_ADDRESS: &str = "Invalid address to set";
const UNDECODABLE_STATE: &str = "Failed to decode resource from state";
const MOST_WORDS: usize = 60;
const LONGEST_SHOWN: usize = 1500;
const PROTOCOL_PATH: &str = "AttributeName(";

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
    "missing ",
];

/// What a backend fails to do with a state.
const STORING: &[&str] =
    &["save", "saving", "persist", "persisting", "write", "writing", "upload", "uploading", "serialize"];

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

pub fn read(block: &Block) -> Option<Diagnostic> {
    let is_error = block.is_error() || block.text.starts_with(UNDECODABLE_STATE);
    (is_error || block.text.contains(BAD_ADDRESS))
        .then(|| diagnostic(Wording::of(&block.lines), block, is_error))?
}

pub fn read_unlabelled(block: &Block) -> Option<Diagnostic> {
    if block.severity.is_some() {
        return None;
    }
    // People also paste a message without the label that Terraform put before it. Of one that has
    // lost its top, every paragraph is detail.
    let is_located = || block.lines.iter().take(12).any(|line| location::opens(line));
    if (block.is_boxed && block.lines.len() <= 40) || is_located() {
        let Wording { text, later } = Wording::of(&block.lines);
        let text = if is_located() { text } else { block.text.clone() };
        return diagnostic(Wording { text, later }, block, true);
    }
    let is_short = block.lines.len() <= 4;
    let by_line = block.lines.iter().enumerate().filter(|(_, line)| reports_failure(line)).take(10).find_map(
        |(at, line)| {
            // A short paste may be one message, wrapped.
            let is_wrapped =
                |next: &&String| is_short && next.starts_with(char::is_lowercase) && !reports_failure(next);
            let rest = block.lines[at + 1..].iter().take_while(is_wrapped).flat_map(|line| [" ", line]);
            let whole = line.clone() + &rest.collect::<String>();
            let text = innermost(after_label(&whole).trim_end_matches('`')).to_owned();
            diagnostic(Wording { text, later: Vec::new() }, block, true)
        },
    );
    by_line.or_else(|| {
        (is_short && complains(&block.text)).then(|| diagnostic(Wording::of(&block.lines), block, true))?
    })
}

/// A label that stands in the middle of a line, as a word of its own.
fn after_label(line: &str) -> &str {
    let is_word = |(at, _): &(usize, &str)| !line[..*at].ends_with(char::is_alphanumeric);
    line.match_indices("Error: ").find(is_word).map_or(line, |(at, label)| &line[at + label.len()..])
}

fn reports_failure(line: &str) -> bool {
    let is_chatter = ["[TRACE]", "[DEBUG]", "[INFO]", "[WARN]"].iter().any(|level| line.contains(level));
    let lower = head(line, 500).to_lowercase();
    let cues = ["error:", "error ", "exception: ", "failed:", "failed to "];
    !is_chatter && lower.contains(": ") && cues.iter().any(|cue| lower.contains(cue))
}

fn complains(text: &str) -> bool {
    let opening = head(text, 600).to_lowercase();
    COMPLAINTS.iter().any(|word| opening.contains(word))
}

fn diagnostic(mut wording: Wording, block: &Block, is_error: bool) -> Option<Diagnostic> {
    let leading = take_leading_address(&mut wording.text);
    let (_, subject) = location::find(&block.text);
    let resource = subject.resource().or(leading.as_ref()).or(block.origin.resource.as_ref());
    // The framework says only at the end which attribute it could not read.
    if let Some(last) = wording.later.iter().find(|paragraph| paragraph.starts_with(PROTOCOL_PATH)) {
        wording.text = format!("{} {last}", wording.text);
    }
    let text = bad_address(&block.text).or_else(|| is_error.then(|| masked(&wording.text, resource)))?;
    let lower = text.to_lowercase();
    let is_runner = resource.is_none() && RUNNER_LINES.iter().any(|cue| head(&lower, 80).contains(cue));
    if is_runner || !lower.contains(char::is_alphabetic) {
        return None;
    }
    let kind = kind(&lower, resource.is_some());
    let (blame, aside) = blamed(&text, &wording.later, resource);
    let message = Message { path: path(&text).unwrap_or_default(), text, blame, aside };
    let mut diagnostic = location::locate(kind, &block.text, Body::Message(message));
    if subject.resource().is_none() && leading.is_some() {
        diagnostic.subject = leading.into();
    }
    diagnostic.as_printed.message = is_error.then(|| head(&wording.text, LONGEST_SHOWN).to_owned());
    Some(diagnostic)
}

/// Terraform 0.11 names the resource at the start of the message.
fn take_leading_address(text: &mut String) -> Option<ResourceAddress> {
    let (mut opening, rest) =
        text.split_once(": ").filter(|(opening, _)| ResourceAddress::is_whole(opening))?;
    let address = ResourceAddress::parser(&mut opening).ok()?;
    // An attribute's path has the same look, but not these words after it.
    if !address.resource_type.contains('_') || !(rest.starts_with('"') || rest.starts_with("Error ")) {
        return None;
    }
    *text = rest.to_owned();
    Some(address)
}

fn masked(text: &str, resource: Option<&ResourceAddress>) -> String {
    // An unquoted address reads like an attribute path, so masking lets it through.
    let own_type = resource.map(|resource| format!("{}.", resource.resource_type));
    let is_address =
        |word: &str| word.starts_with("module.") || own_type.as_ref().is_some_and(|own| word.contains(own));
    let text = mask(text);
    let words = text.split(' ').take(MOST_WORDS).map(|word| if is_address(word) { "*" } else { word });
    mask(&words.collect::<Vec<_>>().join(" "))
}

fn kind(lower: &str, has_resource: bool) -> Kind {
    let holds = |cues: &[&str]| cues.iter().any(|cue| lower.contains(cue));
    if holds(STATE_UPGRADE) || (has_resource && DECODER.iter().any(|cue| lower.starts_with(cue))) {
        Kind::StateUpgrade
    } else if holds(&["resource identity", "identity schema"]) {
        Kind::Identity
    } else {
        Kind::Other
    }
}

/// The blame, and the later paragraph that it stands in if the text does not tell.
fn blamed(text: &str, later: &[String], resource: Option<&ResourceAddress>) -> (Blame, Option<String>) {
    let own = Blame::of(text);
    let later = later.iter().filter(|_| own == Blame::Unclear && text.contains(": "));
    let mut asides =
        later.map(|paragraph| masked(paragraph, resource)).map(|aside| (Blame::of(&aside), Some(aside)));
    asides.find(|(blame, _)| matches!(blame, Blame::Provider | Blame::Environment)).unwrap_or((own, None))
}

/// The SDK's complaint is known by its path, whatever words the provider puts around it.
fn bad_address(text: &str) -> Option<String> {
    let rest = head(after(text, "Invalid address to set: ")?, 4000);
    let path =
        AttributePath::sdk(&mut &*rest).or_else(|_| AttributePath::sdk(&mut unescape(rest).as_str())).ok()?;
    Some(format!("{BAD_ADDRESS}: {}", path.to_sdk()))
}

fn path(text: &str) -> Option<AttributePath> {
    if let Some(at) = text.find(PROTOCOL_PATH) {
        AttributePath::protocol(&mut &text[at..]).ok()
    } else if let Some(rest) = text.strip_prefix("[\"") {
        AttributePath::framework(&mut rest.split('"').next()?).ok()
    } else {
        AttributePath::sdk(&mut text.strip_prefix(BAD_ADDRESS)?.strip_prefix(": ")?).ok()
    }
}

impl Message {
    pub fn reword(&mut self, change: impl Fn(&str) -> String) {
        self.text = change(&self.text);
        self.aside = self.aside.as_deref().map(change);
        self.path = path(&self.text).unwrap_or_default();
    }

    /// Whether it is the SDK's complaint about a path, in which there is nothing of the user's.
    pub fn is_sdk_complaint(&self) -> bool {
        self.text.starts_with(BAD_ADDRESS) && !self.path.is_empty()
    }

    /// Whether the apply went through, but its state could not be stored.
    pub fn lost_the_state(&self) -> bool {
        let summary = self.summary().replace("the ", "");
        let is_of_state = |verb: &&str| summary.contains(&format!("{verb} state"));
        STORING.iter().any(is_of_state)
            && !summary.contains("state lock")
            && !summary.contains("state machine")
            // `state mv` and `state rm` stop on this before they have changed anything.
            && !self.text.contains("schema version")
    }

    /// Whether it says that something was being created, updated or deleted.
    pub fn speaks_of_a_change(&self) -> bool {
        ["creat", "updat", "delet", "modif", "waiting"].iter().any(|stem| self.summary().contains(stem))
    }

    /// The first link in its chain of causes, in lower case.
    fn summary(&self) -> String {
        self.text.split(':').next().unwrap_or_default().to_lowercase()
    }

    /// Whether it is the bare path and type with which Terraform rejects a result that does not fit the schema.
    pub fn is_undecodable_result(&self) -> bool {
        blame::is_undecodable_result(&self.text)
    }

    /// Whether a provisioner failed, which it does only after its resource was made.
    pub fn is_of_provisioner(&self) -> bool {
        self.text.split(':').next().is_some_and(|summary| summary.ends_with(" provisioner error"))
    }

    pub(super) fn print(&self, diagnostic: &Diagnostic) -> String {
        let aside = self.aside.as_ref().map(|aside| format!("\n{aside}\n"));
        format!("Error: {}\n{}{}", self.text, location::print(diagnostic), aside.unwrap_or_default())
    }
}
