//! A known defect. This one shape is the TOML file, the JSON line and the API's body.

use std::collections::BTreeMap;
use std::ops::Not;

use jiff::civil::Date;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{BugId, History, Pattern, Range};
use crate::signature::{Exhibit, Reading, Signature, Symptom};
use crate::terraform::{Provider, Version};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Bug {
    pub id: BugId,
    /// `namespace/type`.
    pub provider: Provider,
    pub title: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub summary: Option<String>,
    /// For a bug that shows in a plan, and not as an error.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub symptom: Option<Symptom>,
    #[serde(default)]
    pub state: State,
    /// The upstream report.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>, format = Date)]
    pub opened: Option<Date>,
    /// Versions that were seen to fail.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub seen_in: Vec<Version>,
    /// What the error left behind.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub aftermath: Option<String>,
    /// Resource types at fault that the samples do not show, as for a crash.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub resource_types: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub samples: Vec<String>,
    /// Its samples are too generic to match on, and give leads only.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub leads_only: bool,
    /// Made by an importer, and not yet approved by a person.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub unreviewed: bool,
    /// Kept for its history, but never matched.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub withdrawn: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub merged_into: Option<BugId>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub affected: Vec<Range>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fix: Option<Evidence>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub workarounds: Vec<Workaround>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub patterns: Vec<Pattern>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<Note>,
    /// Fields that this version does not know. They are kept, so that nothing is lost.
    #[serde(flatten)]
    #[schema(ignore)]
    pub unknown: BTreeMap<String, serde_json::Value>,
}

/// The state of the upstream report when it was read.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
pub enum State {
    #[default]
    Open,
    Closed,
}

impl State {
    pub fn label(self) -> &'static str {
        match self {
            Self::Open => "Open",
            Self::Closed => "Closed",
        }
    }
}

/// Why the fix version is believed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Evidence {
    pub certainty: Certainty,
    #[serde(default)]
    pub evidence: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// The Terraform version that the fix needs as well.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub needs_terraform: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Certainty {
    /// A source ties the fix to this bug.
    Confirmed,
    /// Only the diff, the date or the symptom does.
    Inferred,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Workaround {
    /// Markdown.
    pub text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
}

/// A team's own remark.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Note {
    /// Markdown.
    pub text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub author: Option<String>,
}

/// Adds the items that `ours` lacks.
pub fn join<T: PartialEq + Clone>(ours: &mut Vec<T>, theirs: &[T]) {
    for item in theirs {
        if !ours.contains(item) {
            ours.push(item.clone());
        }
    }
}

impl Bug {
    /// How far `merged_into` is followed. Imported records may go round in a circle.
    pub const MOST_MERGES: usize = 20;

    pub fn new(id: BugId, provider: Provider, title: String) -> Self {
        Self {
            id,
            provider,
            title,
            summary: None,
            symptom: None,
            state: State::Open,
            url: None,
            opened: None,
            seen_in: Vec::new(),
            aftermath: None,
            resource_types: Vec::new(),
            samples: Vec::new(),
            leads_only: false,
            unreviewed: false,
            withdrawn: false,
            merged_into: None,
            affected: Vec::new(),
            fix: None,
            workarounds: Vec::new(),
            patterns: Vec::new(),
            notes: Vec::new(),
            unknown: BTreeMap::new(),
        }
    }

    pub fn history(&self) -> History<'_> {
        History { ranges: &self.affected, seen_in: &self.seen_in, is_open: self.state == State::Open }
    }

    /// Whether it takes part in matching and search.
    pub fn is_active(&self) -> bool {
        !self.withdrawn && self.merged_into.is_none()
    }

    pub fn fix_is_inferred(&self) -> bool {
        self.fix.as_ref().is_some_and(|fix| fix.certainty == Certainty::Inferred)
    }

    /// The signatures of its samples. An ordinary error beside a provider's bug is only noise.
    pub fn signatures(&self) -> Vec<Signature> {
        let mut signatures = Vec::new();
        for reading in self.samples.iter().map(|sample| Reading::of(sample)) {
            for signature in reading.exhibits().iter().flat_map(Exhibit::signatures) {
                if !signatures.contains(signature) {
                    signatures.push(signature.clone());
                }
            }
        }
        signatures
    }

    /// Whether nothing in it can make a match.
    pub fn is_generic(&self) -> bool {
        self.patterns.is_empty() && !self.signatures().iter().any(Signature::is_distinctive)
    }

    /// Adds what `other` knows and this bug does not. Where they disagree, this one wins.
    pub fn absorb(&mut self, other: &Self) {
        if self.history().newest_fix().is_none()
            && other.history().fits(&self.seen_in)
            && other.history().newest_fix().is_some()
        {
            self.take_fix_of(other);
        }
        let compatible =
            other.seen_in.iter().filter(|version| self.history().fits(std::slice::from_ref(version)));
        let compatible: Vec<_> = compatible.cloned().collect();
        join(&mut self.seen_in, &compatible);
        self.join_lists_of(other);
    }

    /// Those that say nothing of versions.
    pub fn join_lists_of(&mut self, other: &Self) {
        join(&mut self.samples, &other.samples);
        join(&mut self.workarounds, &other.workarounds);
        join(&mut self.patterns, &other.patterns);
        join(&mut self.notes, &other.notes);
        join(&mut self.resource_types, &other.resource_types);
    }

    /// The start that this record knows stays, so a fix from before it is none.
    fn take_fix_of(&mut self, other: &Self) {
        let Some(start) = self.affected.iter().find_map(Range::introduced).cloned() else {
            (self.affected, self.fix) = (other.affected.clone(), other.fix.clone());
            return;
        };
        let mut later =
            other.affected.iter().filter(|range| range.fixed().is_some_and(|fixed| *fixed > start));
        if let Some(first) =
            later.next().and_then(|first| Range::new(Some(start.clone()), first.fixed().cloned()).ok())
        {
            (self.affected, self.fix) =
                ([first].into_iter().chain(later.cloned()).collect(), other.fix.clone());
        }
    }

    /// A copy in which `change` has been applied to every free text and link.
    pub fn with_texts(&self, change: impl Fn(&str) -> String) -> Self {
        let mut bug = self.clone();
        let optional = [&mut bug.summary, &mut bug.aftermath, &mut bug.url].into_iter().flatten();
        let texts = (optional.chain([&mut bug.title]).chain(&mut bug.samples).chain(&mut bug.resource_types))
            .chain(bug.fix.iter_mut().flat_map(|fix| fix.url.iter_mut().chain([&mut fix.evidence])))
            .chain(bug.workarounds.iter_mut().flat_map(|it| it.url.iter_mut().chain([&mut it.text])))
            .chain(bug.notes.iter_mut().map(|note| &mut note.text));
        texts.for_each(|text| *text = change(text));
        // What is not free text can't be rewritten, so it goes whole.
        let is_untouched = |json: String| change(&json) == json;
        bug.unknown.retain(|_, value| is_untouched(value.to_string()));
        bug.patterns.retain(|pattern| serde_json::to_string(pattern).is_ok_and(is_untouched));
        bug
    }

    pub fn from_toml(text: &str) -> Result<Self, toml::de::Error> {
        toml::from_str(text)
    }

    pub fn to_toml(&self) -> Result<String, toml::ser::Error> {
        toml::to_string(self)
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a bug has only string keys")
    }
}
