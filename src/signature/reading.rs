//! A whole paste, read: its errors folded by signature, and what it says about the run.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Read;

use super::{Fingerprint, Place, Signature};
use crate::diagnostic::{Blame, Diagnostic, Kind, Subject};
use crate::paste::{self, Hints, PasteError};
use crate::terraform::ResourceAddress;
use crate::terraform::cty::Value;

/// Distinct errors past this are only counted.
const MOST_FINDINGS: usize = 100;
/// How many addresses and value pairs one finding remembers.
const MOST_LISTED: usize = 200;
/// Past this many occurrences a repeated printing is counted again, which bounds the memory.
const MOST_REMEMBERED: usize = 100_000;

#[derive(Debug, Default)]
pub struct Reading {
    pub findings: Vec<Finding>,
    /// Legacy-SDK warnings that may explain the findings.
    pub warnings: Vec<Finding>,
    pub omitted: usize,
    pub hints: Hints,
    unlabelled: Option<Diagnostic>,
    seen: HashSet<u64>,
}

/// All occurrences of one error.
#[derive(Debug)]
pub struct Finding {
    /// The first occurrence.
    pub diagnostic: Diagnostic,
    pub signature: Signature,
    pub fingerprint: Fingerprint,
    pub count: usize,
    pub addresses: Vec<String>,
    values: Vec<[Value; 2]>,
}

impl Reading {
    /// Reads a text that is known to be small, such as a record's sample.
    pub fn of(text: &str) -> Self {
        let mut reading = Self::default();
        reading.absorb(text);
        reading.finish()
    }

    /// Reads a user's input of any size and encoding.
    pub fn from_input(input: impl Read) -> Result<Self, PasteError> {
        let mut reading = Self::default();
        paste::sieve(input, |excerpt| {
            reading.hints.holds_credential =
                reading.hints.holds_credential || paste::holds_credential(excerpt);
            reading.absorb(excerpt);
        })?;
        Ok(reading.finish())
    }

    /// The findings that make a record: the provider's bugs or, if there is none, every error.
    pub fn into_telling(mut self) -> Vec<Finding> {
        if self.findings.iter().any(Finding::is_provider_bug) {
            self.findings.retain(Finding::is_provider_bug);
        }
        self.findings
    }

    fn absorb(&mut self, text: &str) {
        for block in paste::blocks(text, &mut self.hints) {
            let found = Diagnostic::read(&block);
            if found.is_empty() && self.findings.is_empty() && self.unlabelled.is_none() {
                self.unlabelled = Diagnostic::read_unlabelled(&block);
            }
            found.into_iter().for_each(|diagnostic| self.add(diagnostic));
        }
    }

    fn add(&mut self, diagnostic: Diagnostic) {
        let signature = Signature::of(&diagnostic);
        let fingerprint = signature.fingerprint();
        // Terragrunt prints each error three times, and a log holds it once more.
        let is_new = first_time(&mut self.seen, (fingerprint, diagnostic.occurrence()));
        let list = if diagnostic.is_tolerated() { &mut self.warnings } else { &mut self.findings };
        let same =
            list.iter().position(|known| known.fingerprint == fingerprint && known.is_same_error(&signature));
        // A flood of ordinary errors must not push a provider's bug out of the answer.
        if same.is_none() && list.len() == MOST_FINDINGS {
            let displaced =
                list.iter().rposition(|known| !known.is_provider_bug() && signature.kind != Kind::Other);
            let left_out = displaced.map_or(fingerprint, |at| list.remove(at).fingerprint);
            self.omitted += usize::from(!diagnostic.is_tolerated() && first_time(&mut self.seen, left_out));
        }
        match same {
            Some(at) if is_new => list[at].fold(&diagnostic),
            None if list.len() < MOST_FINDINGS => {
                let mut finding = Finding {
                    diagnostic: diagnostic.clone(),
                    signature,
                    fingerprint,
                    count: 0,
                    addresses: Vec::new(),
                    values: Vec::new(),
                };
                finding.fold(&diagnostic);
                list.push(finding);
            }
            _ => {}
        }
    }

    fn finish(mut self) -> Self {
        self.absorb_headlines();
        if let Some(resource) = self.hints.only_resource() {
            let unplaced =
                self.findings.iter_mut().filter(|it| it.addresses.is_empty() && it.is_provider_bug());
            unplaced.for_each(|finding| finding.place_at(&resource));
        }
        if self.findings.is_empty()
            && self.warnings.is_empty()
            && let Some(diagnostic) = self.unlabelled.take()
        {
            self.add(diagnostic);
        }
        if !self.findings.iter().any(Finding::is_provider_bug) {
            let room = MOST_FINDINGS - self.findings.len();
            self.omitted += self.warnings.len().saturating_sub(room);
            self.findings.extend(std::mem::take(&mut self.warnings).into_iter().take(room));
        }
        self
    }

    /// A headline next to a whole error of its kind is that error again: the title of an issue, a
    /// log's summary of it, or one of the calls that a crash left unanswered.
    fn absorb_headlines(&mut self) {
        let kinds: Vec<Kind> =
            self.findings.iter().filter(|it| !it.diagnostic.is_bare()).map(|it| it.signature.kind).collect();
        // "Invalid result object" heads two kinds.
        let is_told = |kind: Kind| {
            kinds.contains(&kind) || (kind == Kind::UnknownAfterApply && kinds.contains(&Kind::InvalidObject))
        };
        let headlines: Vec<Finding> = self
            .findings
            .extract_if(.., |it| it.diagnostic.is_bare() && is_told(it.signature.kind))
            .collect();
        let crash = self.findings.iter_mut().find(|it| it.signature.kind == Kind::PluginCrash);
        let victims = headlines.into_iter().find(|it| it.signature.kind == Kind::PluginCrash);
        if let (Some(crash), Some(victims)) = (crash, victims) {
            crash.complete_from(&victims.diagnostic);
            crash.count = crash.count.max(victims.addresses.len());
            crash.addresses = victims.addresses;
        }
    }
}

fn first_time(seen: &mut HashSet<u64>, what: impl Hash) -> bool {
    let mut hasher = DefaultHasher::new();
    what.hash(&mut hasher);
    if seen.len() < MOST_REMEMBERED { seen.insert(hasher.finish()) } else { !seen.contains(&hasher.finish()) }
}

impl Finding {
    /// Whether the error itself says that the provider is at fault.
    pub fn is_provider_bug(&self) -> bool {
        self.signature.kind != Kind::Other || self.signature.blame() == Some(Blame::Provider)
    }

    pub fn has_unlisted_addresses(&self) -> bool {
        self.addresses.len() == MOST_LISTED && self.count > MOST_LISTED
    }

    /// Whether the occurrences are list elements that only changed places.
    pub fn is_reordering(&self) -> bool {
        let times =
            |side: usize, value: &Value| self.values.iter().filter(|pair| pair[side] == *value).count();
        self.values.len() > 1 && self.values.iter().all(|[planned, _]| times(0, planned) == times(1, planned))
    }

    fn is_same_error(&self, other: &Signature) -> bool {
        let providers = self.signature.provider.as_ref().zip(other.provider.as_ref());
        self.signature.path() == other.path()
            && providers.is_none_or(|(ours, theirs)| ours.agrees_with(theirs))
    }

    fn fold(&mut self, diagnostic: &Diagnostic) {
        let address = diagnostic.subject.resource().and_then(|resource| resource.text.as_ref());
        // Several lines tell of one crash; only those that name a resource add to it.
        let is_echo = diagnostic.kind == Kind::PluginCrash
            && self.count > 0
            && (address.is_none() || self.addresses.is_empty());
        self.count += usize::from(!is_echo);
        self.complete_from(diagnostic);
        if let Some(address) =
            address.filter(|it| self.addresses.len() < MOST_LISTED && !self.addresses.contains(it))
        {
            self.addresses.push(address.clone());
        }
        if let Some(problem) = diagnostic.problem().filter(|_| self.values.len() < MOST_LISTED)
            && let (Some(planned @ (Value::String(_) | Value::Number(_))), Some(actual)) =
                (&problem.planned, &problem.actual)
        {
            self.values.push([planned.clone(), actual.clone()]);
        }
    }

    /// An error that names no resource is taken to be about the only one that the run was working on.
    /// That guess serves the advice; it enters the signature only for a crash, whose fingerprint ignores it.
    fn place_at(&mut self, resource: &ResourceAddress) {
        if self.signature.kind == Kind::PluginCrash {
            self.complete_from(&Diagnostic {
                subject: Subject::Resource(resource.clone()),
                ..self.diagnostic.clone()
            });
        }
        let may_be_it = self.signature.resource_type().is_none_or(|named| named == resource.resource_type);
        if may_be_it && self.signature.place != Place::Provider {
            self.addresses.extend(resource.text.clone());
        }
    }

    /// Takes the provider and the subject from another occurrence, if this one lacks them.
    fn complete_from(&mut self, other: &Diagnostic) {
        let has_namespace =
            |diagnostic: &Diagnostic| diagnostic.provider.as_ref().map(|it| it.namespace().is_some());
        let gains_provider = has_namespace(other) > has_namespace(&self.diagnostic);
        let gains_subject = self.diagnostic.subject == Subject::Unknown && other.subject != Subject::Unknown;
        if gains_provider {
            self.diagnostic.provider.clone_from(&other.provider);
        }
        if gains_subject {
            self.diagnostic.subject = other.subject.clone();
        }
        if gains_provider || gains_subject {
            self.signature = Signature::of(&self.diagnostic);
        }
    }
}
