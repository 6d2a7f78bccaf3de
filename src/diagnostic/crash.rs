//! A provider process that panicked or was killed.

use super::location::{self, locate};
use super::mask::mask;
use super::trace::{self, Frame, PLUGIN, frame};
use super::{Body, Diagnostic, Kind, Phase, after};
use crate::paste::Block;
use crate::terraform::{Provider, head};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Crash {
    /// The class of the panic: its message with the variable parts masked.
    pub panic: Option<String>,
    /// The top library frames, then the top frames in the provider's own code.
    pub frames: Vec<Frame>,
}

/// What Terraform prints for each call that the dead process left unanswered.
const SYMPTOMS: &[&str] = &[
    "Plugin did not respond",
    "failed to respond to the plugin",
    "request was cancelled",
    "plugin crashed!",
    "Stack trace from the",
];

/// These are ordinary words of logs and gRPC clients too, so they count only as an error's whole summary.
const SUMMARIES: &[&str] = &[
    "Request cancelled",
    "Plugin error",
    "rpc error: code = Unavailable desc = transport is closing",
    "rpc error: code = Canceled desc = context canceled",
];

pub fn read(block: &Block) -> Option<Diagnostic> {
    let text = block.text.as_str();
    let panic_start = ["panic: ", "fatal error: "].iter().find_map(|cue| after(text, cue));
    let running = after(text, " [running]");
    let trace = running.or(panic_start).or_else(|| text.contains(" +0x").then_some(text)).unwrap_or_default();
    let trace = head(trace, 60_000);
    let frames = trace::telling_frames(trace);
    // "panic: " also turns up in prose and in ordinary errors; a real one starts its line.
    let opens_line =
        || block.lines.iter().any(|line| line.starts_with("panic: ") || line.starts_with("fatal error: "));
    let was_recovered = || head(text, 300).contains("recovered from panic: ");
    let panic = panic_start.filter(|panic| {
        !frames.is_empty() || panic.starts_with("runtime error") || opens_line() || was_recovered()
    });
    let has_symptom = || {
        let is_error = block.is_error();
        let has_summary = SUMMARIES.iter().any(|summary| {
            text.starts_with(summary)
                || block.lines.iter().any(|line| line.ends_with(summary) && !line.contains("[DEBUG]"))
        });
        has_summary
            || SYMPTOMS.iter().any(|symptom| if is_error { head(text, 300) } else { text }.contains(symptom))
    };
    if frames.is_empty() && panic.is_none() && !has_symptom() {
        return None;
    }
    let crash = Crash { panic: panic.map(panic_class), frames };
    let plugin = plugin_name(text).or_else(|| plugin_name(&crash.own_frames().next()?.package));
    if plugin.is_none() && crash.own_frames().next().is_some_and(|frame| frame.package == "main") {
        // Some other Go program, such as one that a provisioner ran.
        return None;
    }
    // A configuration quoted in the prose around a trace does not locate it.
    let above_symptom = || {
        text.find("The plugin").map_or("", |at| &text[text.ceil_char_boundary(at.saturating_sub(400))..at])
    };
    let located = if block.severity.is_some() { text } else { above_symptom() };
    let mut diagnostic = locate(Kind::PluginCrash, located, Body::Crash(crash));
    diagnostic.provider = diagnostic.provider.or(plugin);
    diagnostic.phase = unanswered_call(text).or_else(|| trace::phase(trace));
    diagnostic.as_printed.message = panic.map(|panic| format!("panic: {}", message_words(panic).join(" ")));
    Some(diagnostic)
}

/// From `the plugin.(*GRPCProvider).ReadResource call`. A paste without labels may hold several.
fn unanswered_call(text: &str) -> Option<Phase> {
    let calls =
        head(text, 60_000).split("(*GRPCProvider).").skip(1).filter_map(|rest| rest.split(' ').next());
    Phase::of_calls(&calls.collect::<Vec<_>>())
}

/// The words of a panic's message, up to its trace.
fn message_words(message: &str) -> Vec<&str> {
    let is_message =
        |word: &&str| !["goroutine", "[signal", "[recovered]"].contains(word) && frame(word).is_none();
    head(message, 400).split(' ').take_while(is_message).collect()
}

fn plugin_name(text: &str) -> Option<Provider> {
    let named = after(text, "from the terraform-provider-").or_else(|| after(text, PLUGIN))?;
    named.split(['_', ' ', '/', '.', ':', '@']).next()?.parse().ok()
}

fn panic_class(message: &str) -> String {
    const FIXED: [&str; 4] = [
        "runtime error: invalid memory address or nil pointer dereference",
        "runtime error: index out of range",
        "runtime error: slice bounds out of range",
        "assignment to entry in nil map",
    ];
    if let Some(class) = FIXED.iter().find(|class| message.starts_with(*class)) {
        return (*class).to_owned();
    }
    let words = message_words(message);
    // `interface {} is nil, not string` is Go types alone, and tells bugs in one function apart.
    if let (true, Some(not)) =
        (message.starts_with("interface conversion"), words.iter().position(|word| *word == "not"))
    {
        return words[..words.len().min(not + 2)].join(" ");
    }
    let masked = mask(&words.join(" "));
    masked.split(' ').take(6).take_while(|word| !word.contains("tftypes")).collect::<Vec<_>>().join(" ")
}

impl Crash {
    pub fn own_frames(&self) -> impl Iterator<Item = &Frame> {
        self.frames.iter().filter(|frame| frame.is_own())
    }

    /// The top frame in the provider's own code or, if the trace ends before it, the top frame.
    pub fn site(&self) -> Option<&Frame> {
        self.own_frames().next().or(self.frames.first())
    }

    /// Whether the panic is one of Go's own, which any function can meet.
    pub fn is_runtime_panic(&self) -> bool {
        let classes = ["runtime error", "interface conversion", "assignment to", "concurrent map"];
        self.panic.as_ref().is_some_and(|panic| classes.iter().any(|class| panic.starts_with(class)))
    }

    pub(super) fn print(&self, diagnostic: &Diagnostic) -> String {
        let location = location::print(diagnostic);
        let mut paragraphs = Vec::new();
        if !location.is_empty() || diagnostic.is_bare() {
            paragraphs.push(format!("Error: Plugin did not respond\n{location}"));
        }
        if let Some(provider) = &diagnostic.provider {
            paragraphs.push(format!("Stack trace from the {PLUGIN}{} plugin:\n", provider.name()));
        }
        paragraphs.extend(self.panic.iter().map(|panic| format!("panic: {panic}\n")));
        if !self.frames.is_empty() {
            let lines =
                self.frames.iter().map(|frame| format!("{}.{}(...)\n", frame.package, frame.function));
            paragraphs.push(format!("goroutine 1 [running]:\n{}", lines.collect::<String>()));
        }
        paragraphs.join("\n")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::paste::{Hints, blocks};

    fn crash(text: &str) -> Option<(Diagnostic, Crash)> {
        let diagnostic = blocks(text, &mut Hints::default(), |_| ()).iter().find_map(read)?;
        let Body::Crash(crash) = diagnostic.body.clone() else { return None };
        Some((diagnostic, crash))
    }

    #[test]
    fn a_panic_keeps_its_class_and_loses_its_values() {
        for (message, class) in [
            ("runtime error: index out of range [3] with length 2", "runtime error: index out of range"),
            ("runtime error: slice bounds out of range [:9]", "runtime error: slice bounds out of range"),
            ("assignment to entry in nil map goroutine 4", "assignment to entry in nil map"),
            (
                "interface conversion: interface {} is nil, not string goroutine 4",
                "interface conversion: interface {} is nil, not string",
            ),
            (r#"unknown zone "prod" [recovered] panic: again"#, r#"unknown zone "*""#),
            ("one two three four five six seven", "one two three four five six"),
        ] {
            assert_eq!(panic_class(message), class);
        }
    }

    #[test]
    fn keeps_the_top_of_the_library_and_of_the_providers_own_code() {
        let own = |name: &str| format!("a.io/terraform-provider-acme/disk.{name}(0x1)");
        let sdk = |name: &str| format!("github.com/hashicorp/terraform-plugin-sdk/schema.{name}(0x1)");
        for (trace, functions, site) in [
            (vec![own("a"), own("a"), sdk("X"), own("b"), own("c")], "a b", "a"),
            (
                vec!["runtime.throw(0x1)".into(), sdk("W"), sdk("X"), sdk("Y"), sdk("Z"), own("a")],
                "W X Y a",
                "a",
            ),
            (vec![sdk("X"), "created by".into(), own("a")], "X", "X"),
        ] {
            let (_, crash) =
                crash(&format!("panic: boom\n\ngoroutine 1 [running]:\n{}", trace.join("\n"))).unwrap();
            let found: Vec<_> = crash.frames.iter().map(|frame| frame.function.as_str()).collect();
            assert_eq!(
                (found.join(" ").as_str(), crash.site().unwrap().function.as_str()),
                (functions, site)
            );
        }
    }

    #[test]
    fn tells_a_crash_from_talk_of_one() {
        // For a crash: its provider, its resource type, and whether it has no trace.
        for (text, expected) in [
            ("Error: Plugin did not respond\n\n  with acme_disk.a,", Some(("", "acme_disk", true))),
            ("Error: Request cancelled", Some(("", "", true))),
            ("Error: The terraform-provider-acme_v1.2.0 plugin crashed!", Some(("acme", "", true))),
            (
                "panic: boom\n\ngoroutine 1 [running]:\na.io/terraform-provider-acme/disk.read(0x1)",
                Some(("acme", "", false)),
            ),
            ("fatal error: concurrent map writes", Some(("", "", false))),
            ("Error: async create failed: recovered from panic: no size", Some(("", "", false))),
            ("panic: boom\n\ngoroutine 1 [running]:\nmain.main()", None),
            ("Error: the service said: panic: try again later", None),
            ("Error: reading disk: Request cancelled by the user", None),
            ("[DEBUG] provider.stdio: rpc error: code = Unavailable desc = transport is closing", None),
        ] {
            let found = crash(text).map(|(diagnostic, _)| diagnostic);
            let found = found.as_ref().map(|it| {
                let resource_type = it.subject.resource().map_or("", |address| &address.resource_type);
                (it.provider.as_ref().map_or("", Provider::as_str), resource_type, it.is_bare())
            });
            assert_eq!(found, expected, "{text}");
        }
    }
}
