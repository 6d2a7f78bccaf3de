//! The answer for a change in a plan. Like the rest of the answer, its fields are only ever added.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::answer::{FixCoverage, Strength};
use super::{FixLead, Match, Upstream, UpstreamStatus};
use crate::advice::{Report, Suggestion};
use crate::plan::ChangeAction;
use crate::record::Verdict;
use crate::signature::Symptom;
use crate::terraform::{Provider, Version};

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct ChangeAnswer {
    /// `null` for lines that were pasted without their resource.
    pub resource_type: Option<String>,
    pub action: ChangeAction,
    pub count: usize,
    /// The first 200.
    pub addresses: Vec<String>,
    /// The one whose values are in `causes` and `suggestions`. The others may have other values.
    pub values_of: Option<String>,
    pub units: Vec<String>,
    /// What changes, apart from what only becomes unknown.
    pub paths: Vec<String>,
    /// Those of `paths` that force the replacement.
    pub forces: Vec<String>,
    /// What it is, if nobody intended it.
    pub symptom: Symptom,
    pub provider: Option<Provider>,
    pub provider_version: Option<Version>,
    pub fingerprint: Option<String>,
    /// Whether anything suggests that it is not intended: a match, a strong lead, or two values that mean the same.
    pub is_suspect: bool,
    pub headline: String,
    pub causes: Vec<ChangeCause>,
    /// Best first, and `likely` at most.
    pub matches: Vec<Match>,
    pub fixes: Vec<FixLead>,
    pub fix_coverage: Option<FixCoverage>,
    pub suggestions: Vec<Suggestion>,
    /// The change, scrubbed.
    pub sample: String,
    pub upstream: Upstream,
    /// Present when no known bug explains it.
    pub report: Option<Report>,
}

/// These are the user's own values. They are returned to the user and kept nowhere.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct ChangeCause {
    pub path: String,
    /// In HCL syntax; `null` if it may be a secret.
    pub before: Option<String>,
    pub after: Option<String>,
    /// All that the two differ in, if they seem to mean the same.
    pub differs_only_in: Option<String>,
}

impl ChangeAnswer {
    pub fn confident(&self) -> impl Iterator<Item = &Match> {
        self.matches.iter().filter(|found| found.is_confident())
    }

    pub fn leads(&self) -> impl Iterator<Item = &Match> {
        self.matches.iter().filter(|found| !found.is_confident())
    }

    pub fn is_replacement(&self) -> bool {
        self.action == ChangeAction::Replace
    }

    /// The strong lead, unless a match has a fix to offer.
    pub fn possible_fix(&self) -> Option<&FixLead> {
        let has_fix = self
            .confident()
            .next()
            .is_some_and(|bug| bug.fixed_in.is_some() && bug.verdict <= Verdict::Unknown);
        self.fixes.first().filter(|fix| fix.strength == Strength::Strong && !has_fix)
    }

    /// Whether it is worth more than a count. A look-up was asked for, and so was its outcome.
    pub fn is_shown(&self) -> bool {
        self.is_suspect || self.resource_type.is_none() || self.upstream.status != UpstreamStatus::NotAsked
    }

    /// As in `acme_disk is replaced for zone`, with code in backticks.
    pub fn name(&self) -> String {
        let resource =
            self.resource_type.as_ref().map_or_else(|| "A resource".into(), |name| format!("`{name}`"));
        let (verb, paths) = match self.action {
            ChangeAction::Replace if !self.forces.is_empty() => ("replaced for", &self.forces),
            ChangeAction::Replace => ("replaced, with changes to", &self.paths),
            ChangeAction::Update => ("updated at", &self.paths),
        };
        let more = if paths.len() > 3 { " and more" } else { "" };
        match paths.len() {
            0 if self.is_replacement() => format!("{resource} is replaced, and the paste does not show why"),
            0 => format!("{resource} is updated, with no known value that changes"),
            length => format!("{resource} is {verb} `{}`{more}", paths[..length.min(3)].join("`, `")),
        }
    }

    /// A warning, where what is shown of one resource might be taken for all.
    pub fn only_of(&self) -> Option<String> {
        let address = self.values_of.as_ref().filter(|_| self.count > 1)?;
        Some(format!("The values and the advice are those of `{address}`; the others may differ."))
    }

    /// Sets what follows from its matches, leads and causes.
    pub fn conclude(&mut self) {
        let resemblance =
            self.causes.iter().find_map(|cause| Some((&cause.path, cause.differs_only_in.as_ref()?)));
        let finding = if let Some(best) = self.confident().next() {
            let opening = if best.verdict > Verdict::Unknown {
                "it looks like a known bug"
            } else {
                "it is likely a known bug"
            };
            Some(format!("{opening}. {}", best.verdict_text))
        } else if let Some(hit) = self.upstream.confident().next() {
            Some(format!(
                "the provider's tracker has what is likely the same. Unreviewed: {}",
                hit.verdict_text
            ))
        } else if let Some(fix) = self.possible_fix() {
            Some(format!("there is a possible fix: {}", fix.reason))
        } else {
            resemblance.map(|(path, words)| {
                let attribute = path.split('[').next().filter(|_| path.ends_with(']')).unwrap_or(path);
                format!("the provider may be at fault: `{attribute}` differs only in {words}.")
            })
        };
        self.is_suspect = finding.is_some();
        self.headline = match finding {
            Some(finding) => format!("If you did not change this, {finding}"),
            None if self.resource_type.is_none() => {
                "Which resource is this? Paste its `resource \"TYPE\"` line too.".into()
            }
            None => "Nothing suggests that this change is unintended.".into(),
        };
    }
}
