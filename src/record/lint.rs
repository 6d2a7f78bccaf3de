//! What a record must satisfy to be stored, and what it should.

use super::{Bug, Pattern};
use crate::paste::holds_credential;
use crate::signature::{Exhibit, Reading, Signature, scrub_text};

#[derive(Debug, thiserror::Error)]
pub enum InvalidBug {
    #[error("the title is empty")]
    NoTitle,
    #[error("the provider {0:?} needs its namespace, as in hashicorp/aws")]
    NoNamespace(String),
    #[error("a bug needs a sample of its error or a pattern")]
    NothingToMatch,
    #[error("the link {0:?} must start with https:// or http://")]
    BadLink(String),
    #[error("a pattern needs a resource type, a path or a regex")]
    WidePattern,
    #[error("a pattern's regex can't be used: {0}")]
    BadRegex(regex::Error),
    #[error("a workaround or note has no text")]
    EmptyText,
    #[error("a bug can't be merged into itself")]
    MergedIntoItself,
}

const LOST_CHARACTERS: &str = "a character was lost, and shows as \u{fffd}; save the file as UTF-8";

impl Bug {
    /// Checks the record for storing. A sample that seems to hold a credential is scrubbed.
    pub fn admitted(mut self) -> Result<Self, InvalidBug> {
        self = self.without_purged_links();
        let links = [&self.url]
            .into_iter()
            .chain(self.fix.iter().map(|fix| &fix.url))
            .chain(self.workarounds.iter().map(|it| &it.url));
        if let Some(link) = links.flatten().find(|link| !is_web_link(link)) {
            return Err(InvalidBug::BadLink(link.clone()));
        }
        if let Some(fault) = self.patterns.iter().find_map(Pattern::regex_fault) {
            return Err(InvalidBug::BadRegex(fault.clone()));
        }
        for sample in self.samples.iter_mut().filter(|sample| holds_credential(sample)) {
            *sample = scrub_text(sample).join("\n");
        }
        let mut texts =
            self.workarounds.iter().map(|it| &it.text).chain(self.notes.iter().map(|it| &it.text));
        let faults = [
            (self.title.trim().is_empty(), InvalidBug::NoTitle),
            (self.provider.namespace().is_none(), InvalidBug::NoNamespace(self.provider.to_string())),
            (
                self.samples.iter().all(|sample| sample.trim().is_empty()) && self.patterns.is_empty(),
                InvalidBug::NothingToMatch,
            ),
            (self.patterns.iter().any(Pattern::is_too_wide), InvalidBug::WidePattern),
            (texts.any(|text| text.trim().is_empty()), InvalidBug::EmptyText),
            (self.merged_into.as_ref() == Some(&self.id), InvalidBug::MergedIntoItself),
        ];
        faults.into_iter().find(|(holds, _)| *holds).map_or(Ok(self), |(_, fault)| Err(fault))
    }

    /// What is doubtful in a record that may still be stored.
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings: Vec<_> =
            self.unknown.keys().map(|field| format!("the field `{field}` is not known")).collect();
        for (number, sample) in (1..).zip(&self.samples) {
            let reading = Reading::of(sample);
            let signatures: Vec<_> = reading.exhibits().iter().flat_map(Exhibit::signatures).collect();
            if signatures.is_empty() {
                warnings.push(format!("sample {number} holds no error that Terrata can read"));
            } else if self.patterns.is_empty()
                && !signatures.iter().any(|signature| signature.is_distinctive())
            {
                warnings.push(format!("sample {number} has too little detail to be more than a lead"));
            }
        }
        if self.has_lost_characters() {
            warnings.push(LOST_CHARACTERS.into());
        }
        if !self.history().fits(&self.seen_in) {
            warnings.push("a version in `seen_in` lies outside `affected`".into());
        }
        warnings
    }

    /// What keeps a record out of the bundled data, where every claim needs its source.
    pub fn publication_faults(&self) -> Vec<String> {
        let has_evidence = self.fix.as_ref().is_some_and(|fix| !fix.evidence.is_empty());
        let is_scrubbed =
            |sample: &String| scrub_text(sample).concat().trim().lines().eq(sample.trim().lines());
        let faults = [
            (self.url.is_none(), "`url` must link to the report"),
            (
                self.history().newest_fix().is_some() != has_evidence,
                "a fix version and `[fix]` with its evidence go together",
            ),
            (!self.history().fits(&self.seen_in), "a version in `seen_in` lies outside `affected`"),
            (
                !self.samples.iter().all(is_scrubbed),
                "each sample must be one error, as `terrata scrub` prints it",
            ),
            (
                !self.leads_only && self.is_generic(),
                "its samples are too generic to match on, and give leads only; add a fuller one, or `leads_only = true`",
            ),
            (
                self.signatures()
                    .iter()
                    .filter_map(Signature::symptom)
                    .min_by_key(|it| Some(*it) != self.symptom)
                    != self.symptom,
                "a sample that is a plan goes together with its `symptom`: perpetual-diff or forced-replacement",
            ),
            (self.has_lost_characters(), LOST_CHARACTERS),
            (!self.unknown.is_empty(), "it has a field that is not known"),
        ];
        faults.into_iter().filter(|(holds, _)| *holds).map(|(_, fault)| fault.to_owned()).collect()
    }

    /// Samples are left out: a log may have been damaged long before it was recorded.
    fn has_lost_characters(&self) -> bool {
        let workarounds = self.workarounds.iter().map(|workaround| &workaround.text);
        let notes = self.notes.iter().map(|note| &note.text);
        let mut prose = [&self.title]
            .into_iter()
            .chain(&self.summary)
            .chain(&self.aftermath)
            .chain(workarounds)
            .chain(notes);
        prose.any(|text| text.contains(char::REPLACEMENT_CHARACTER))
    }
}

pub fn is_web_link(link: &str) -> bool {
    (link.starts_with("https://") || link.starts_with("http://"))
        && !link.contains(|c: char| c.is_whitespace() || c.is_control())
}
