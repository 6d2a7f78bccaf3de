//! "Is it safe to run again?": what an error left in the state, and the commands that recover from it.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::diagnostic::{Blame, Body, Kind, Phrase};
use crate::paste::{Action, Hints, Tool};
use crate::signature::{Finding, Place};
use crate::terraform::Mode;

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Rerun {
    pub safety: Safety,
    /// The answer in a sentence.
    pub headline: String,
    pub explanation: String,
    pub commands: Vec<Command>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Safety {
    /// Running again does no harm.
    Safe,
    /// The paste does not show enough; look before running again.
    CheckFirst,
    /// Running again destroys or duplicates something.
    Unsafe,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Command {
    pub purpose: String,
    /// Quoted for a POSIX shell.
    pub command: String,
}

struct Outcome {
    safety: Safety,
    headline: &'static str,
    explanation: &'static str,
    steps: &'static [Step],
}

/// A purpose, and arguments in which `{}` stands for the address.
type Step = (&'static str, &'static str);

const PLAN: Step = ("See what the next apply would do", "plan");
const APPLY: Step = ("Plan and apply again", "apply");
const UNTAINT: Step = ("Keep the object that was created", "untaint {}");
const UNTAINT_IF: Step = ("If the plan says it is tainted, keep it", "untaint {}");
const LIST: Step = ("See whether it is in the state", "state list {}");
const IMPORT: Step = ("If it exists but is not in the state, import it by its id", "import {} ID");
const REFRESH: Step = ("See what really changed", "plan -refresh-only");
const FORGET: Step = ("Only if it is really gone, forget it", "state rm {}");

const fn outcome(
    safety: Safety,
    headline: &'static str,
    explanation: &'static str,
    steps: &'static [Step],
) -> Outcome {
    Outcome { safety, headline, explanation, steps }
}

const TAINTED: Outcome = outcome(
    Safety::Unsafe,
    "Not yet: the next apply destroys and recreates this resource.",
    "The object was created and saved as tainted. Recreating it will probably meet the same bug. Untaint it to keep it; the mismatch may then come back as an update.",
    &[UNTAINT, PLAN],
);
const UPDATED: Outcome = outcome(
    Safety::Safe,
    "Yes. The update was made and saved.",
    "The resource is not tainted. Plans may keep showing a difference, and the error may come back, until the provider or the configuration changes.",
    &[PLAN],
);
const MAYBE_TAINTED: Outcome = outcome(
    Safety::CheckFirst,
    "Check first: if it was being created, the next apply destroys it.",
    "The paste has no `Creating...` or `Modifying...` line for this resource, so it is unknown which happened. After a create or replace the object exists and is tainted. After an update it is saved, and running again is safe.",
    &[PLAN, UNTAINT_IF],
);
const UNTRACKED: Outcome = outcome(
    Safety::Unsafe,
    "Not yet: the object may exist without being in the state.",
    "The create was sent, but nothing was saved. Running again may make a duplicate or fail on the name. Look for the object, and import it if it is there.",
    &[LIST, IMPORT],
);
const STALE: Outcome = outcome(
    Safety::Safe,
    "Yes, after a look at the plan.",
    "The old state was kept, although the change may have been made.",
    &[REFRESH],
);
const MAYBE_UNTRACKED: Outcome = outcome(
    Safety::CheckFirst,
    "Check first: if it was being created, it may exist without being in the state.",
    "The paste has no `Creating...` or `Modifying...` line for this resource, so it is unknown which happened. After a create nothing was saved: look for the object and import it. After an update, or during a plan, the old state is kept.",
    &[LIST, IMPORT],
);
const RETRY: Outcome = outcome(
    Safety::Safe,
    "Yes, and a second apply often succeeds.",
    "This resource was not changed; those before it were applied. The values that were unknown are known now. A saved plan is stale, so plan again.",
    &[APPLY],
);
const REPEATS: Outcome = outcome(
    Safety::Safe,
    "It does no harm, but it will fail again.",
    "This error comes before the resource is changed, and repeats until the configuration or the provider changes.",
    &[],
);
const SURVIVED: Outcome = outcome(
    Safety::CheckFirst,
    "Check first whether the object is really gone.",
    "It stays in the state although the destroy was sent.",
    &[REFRESH, FORGET],
);
const MAYBE_CREATED: Outcome = outcome(
    Safety::CheckFirst,
    "Check first: the create may have got half way.",
    "If the provider returned an object, it is saved as tainted and the next apply replaces it. If not, nothing was saved, and it may exist untracked.",
    &[LIST, UNTAINT_IF, IMPORT],
);
const UNCLEAR: Outcome = outcome(
    Safety::CheckFirst,
    "Safe if this was a plan. After an apply, check first.",
    "The paste does not show whether this resource was being changed. A failed plan changes nothing. A failed create leaves either a tainted object, which the next apply replaces, or none in the state.",
    &[LIST, PLAN],
);
const UNSAVED: Outcome = outcome(
    Safety::Unsafe,
    "No: the changes were made, but the state was not saved.",
    "Applying again would fork the state. Put the backend right, keep `errored.tfstate` from the working folder, and push it.",
    &[("Store the state that was left behind", "state push errored.tfstate")],
);
const TOLERATED: Outcome = outcome(
    Safety::Safe,
    "Yes. This warning does not fail a run.",
    "The object was saved normally. Such warnings are common and mostly harmless.",
    &[],
);
const YOURS: Outcome = outcome(
    Safety::Safe,
    "Yes, once the cause is put right.",
    "What was applied before the error stays applied. Read the new plan before you approve it.",
    &[],
);

impl Rerun {
    pub fn after(finding: &Finding, hints: &Hints) -> Self {
        let addresses: Vec<_> =
            finding.addresses.iter().map(|address| (address.as_str(), hints.action_on(address))).collect();
        // Of resources in different states, the one at most risk decides.
        let risk = |action: &Option<Action>| match action {
            Some(Action::Create) => 2,
            None => 1,
            Some(_) => 0,
        };
        let unnamed = || {
            finding
                .signature
                .kind
                .eq(&Kind::PluginCrash)
                .then(|| hints.is_creating().then_some(Action::Create))?
        };
        let unlisted = finding.has_unlisted_addresses().then_some(None);
        let action = addresses
            .iter()
            .map(|(_, action)| *action)
            .chain(unlisted)
            .max_by_key(risk)
            .unwrap_or_else(unnamed);
        let outcome = outcome_of(finding, action, hints.tool);
        let at_risk = addresses.iter().filter(|(_, other)| risk(other) > 0 || risk(&action) == 0);
        let mut quoted: Vec<_> = at_risk.map(|(address, _)| shell_quoted(address)).collect();
        if quoted.is_empty() {
            quoted.push("ADDRESS".into());
        }
        let command = |(purpose, arguments): &Step| {
            let times = if arguments.contains("{}") { quoted.len() } else { 1 };
            let lines = quoted[..times]
                .iter()
                .map(|address| format!("{} {}", hints.tool.command(), arguments.replace("{}", address)));
            Command { purpose: (*purpose).into(), command: lines.collect::<Vec<_>>().join("\n") }
        };
        Self {
            safety: outcome.safety,
            headline: outcome.headline.into(),
            explanation: format!(
                "{}{}",
                outcome.explanation,
                if unlisted.is_some() { " More resources failed than are listed here." } else { "" }
            ),
            commands: outcome.steps.iter().map(command).collect(),
        }
    }
}

fn outcome_of(finding: &Finding, action: Option<Action>, tool: Tool) -> Outcome {
    let by_action = |created: Outcome, updated: Outcome, unknown: Outcome| match action {
        Some(Action::Create) => created,
        Some(Action::Update | Action::Destroy) => updated,
        None => unknown,
    };
    let signature = &finding.signature;
    let root_vanished = signature.path().is_empty()
        && finding.diagnostic.problem().is_some_and(|problem| problem.phrase == Phrase::NowAbsent);
    match (&finding.diagnostic.body, signature.kind) {
        _ if finding.diagnostic.is_tolerated() => TOLERATED,
        (Body::Message(message), _) if message.lost_the_state() => UNSAVED,
        (Body::Message(message), _) if message.is_undecodable_result() => {
            by_action(UNTRACKED, STALE, MAYBE_UNTRACKED)
        }
        (Body::Message(message), _)
            if message.blame == Blame::Configuration && action != Some(Action::Create) =>
        {
            YOURS
        }
        (Body::Message(message), _)
            if message.blame == Blame::Environment && signature.resource_type().is_none() =>
        {
            YOURS
        }
        (_, Kind::PluginCrash) => by_action(UNTRACKED, STALE, MAYBE_UNTRACKED),
        _ if signature.mode() == Mode::Data || signature.place == Place::Provider => REPEATS,
        (_, Kind::InvalidPlan | Kind::StateUpgrade) => REPEATS,
        (_, Kind::InconsistentPlan) => RETRY,
        (Body::Violation(violation), _) if violation.survived_destroy() => SURVIVED,
        // Terraform saves nothing here; OpenTofu saves the object, tainted.
        (Body::Violation(violation), _) if violation.is_write_only() && tool == Tool::OpenTofu => {
            by_action(TAINTED, UPDATED, MAYBE_TAINTED)
        }
        (_, Kind::InvalidObject) => by_action(UNTRACKED, STALE, MAYBE_UNTRACKED),
        (Body::Violation(violation), _) if violation.is_cut() && signature.path().is_empty() => {
            by_action(MAYBE_CREATED, STALE, UNCLEAR)
        }
        (_, Kind::InconsistentResult) if root_vanished => by_action(UNTRACKED, STALE, MAYBE_UNTRACKED),
        (_, Kind::InconsistentResult | Kind::UnknownAfterApply) => by_action(TAINTED, UPDATED, MAYBE_TAINTED),
        _ => by_action(MAYBE_CREATED, STALE, UNCLEAR),
    }
}

/// Single quotes are the one form that no character of an address escapes from.
fn shell_quoted(address: &str) -> String {
    let is_plain = address.chars().all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c));
    if is_plain { address.to_owned() } else { format!("'{}'", address.replace('\'', r"'\''")) }
}

impl Safety {
    pub fn id(self) -> &'static str {
        match self {
            Self::Safe => "safe",
            Self::CheckFirst => "check-first",
            Self::Unsafe => "unsafe",
        }
    }
}

#[cfg(test)]
mod tests;
