//! All occurrences of one error in a paste.

use super::{Family, Fingerprint, Place, Signature};
use crate::diagnostic::{Blame, Diagnostic, Kind, Phase, Subject};
use crate::paste::NO_UNIT;
use crate::terraform::ResourceAddress;
use crate::terraform::cty::Value;

const MOST_OCCURRENCES: usize = 1000;
/// How many addresses an answer lists, and how many pairs of values are compared.
const MOST_LISTED: usize = 200;

#[derive(Debug)]
pub struct Finding {
    /// The first occurrence.
    pub diagnostic: Diagnostic,
    pub signature: Signature,
    pub fingerprint: Fingerprint,
    pub count: usize,
    /// One for each resource. There is always at least one.
    pub occurrences: Vec<Occurrence>,
    /// More resources failed than `occurrences` holds.
    pub is_partial: bool,
    values: Vec<[Value; 2]>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Occurrence {
    pub unit: String,
    pub address: Option<String>,
    pub phase: Option<Phase>,
}

impl Occurrence {
    pub(super) fn of(diagnostic: &Diagnostic, unit: &str) -> Self {
        Self { unit: unit.into(), address: diagnostic.address().map(Into::into), phase: diagnostic.phase }
    }

    /// Whether `other` may be this one, told as fully or more so.
    fn is_told_by(&self, other: &Self) -> bool {
        (self.unit == NO_UNIT || self.unit == other.unit)
            && (self.address.is_none() || self.address == other.address)
    }
}

impl Finding {
    pub(super) fn new(
        diagnostic: Diagnostic,
        signature: Signature,
        fingerprint: Fingerprint,
        unit: &str,
    ) -> Self {
        let occurrences = vec![Occurrence::of(&diagnostic, unit)];
        let values = Vec::from_iter(value_pair(&diagnostic));
        Self { diagnostic, signature, fingerprint, count: 1, occurrences, is_partial: false, values }
    }

    /// Whether the error itself says that the provider is at fault.
    pub fn is_provider_bug(&self) -> bool {
        self.signature.kind != Kind::Other || self.signature.blame() == Some(Blame::Provider)
    }

    /// The unit of its first occurrence. Any others run the same version of its provider.
    pub fn unit(&self) -> &str {
        self.occurrences.first().map_or(NO_UNIT, |first| &first.unit)
    }

    pub fn units(&self) -> Vec<String> {
        listed(self.occurrences.iter().map(|it| &it.unit).filter(|unit| *unit != NO_UNIT))
    }

    pub fn addresses(&self) -> Vec<String> {
        listed(self.occurrences.iter().filter_map(|it| it.address.as_ref()))
    }

    pub(super) fn names(&self, address: &str) -> bool {
        self.occurrences.iter().any(|it| it.address.as_deref() == Some(address))
    }

    /// Whether the occurrences are list elements that only changed places.
    pub fn is_reordering(&self) -> bool {
        let times =
            |side: usize, value: &Value| self.values.iter().filter(|pair| pair[side] == *value).count();
        self.values.len() > 1 && self.values.iter().all(|[planned, _]| times(0, planned) == times(1, planned))
    }

    /// For an error of the same fingerprint.
    pub(super) fn is_same_error(&self, diagnostic: &Diagnostic, signature: &Signature) -> bool {
        let providers = self.signature.provider.as_ref().zip(signature.provider.as_ref());
        let (ours, theirs) = (&self.diagnostic.as_printed, &diagnostic.as_printed);
        // Each mistake in a configuration has to be put right by itself.
        let is_another_mistake = signature.blame() == Some(Blame::Configuration)
            && (ours.message != theirs.message || ours.source != theirs.source);
        self.signature.path() == signature.path()
            && providers.is_none_or(|(ours, theirs)| ours.agrees_with(theirs))
            && !is_another_mistake
    }

    /// Whether a log's note may be of this error. Such a note is often the summary alone.
    pub(super) fn is_noted_by(&self, note: &Signature) -> bool {
        let ours = &self.signature;
        let are_messages = matches!((&ours.family, &note.family), (Family::Message(_), Family::Message(_)));
        let is_same_place = note.path().is_empty() || note.path() == ours.path();
        let is_summary = (are_messages || ours.kind == note.kind) && ours.phrase().starts_with(note.phrase());
        let are_both_of_old_state = ours.kind == Kind::StateUpgrade && note.kind == Kind::StateUpgrade;
        let types = ours.resource_type().zip(note.resource_type());
        types.is_none_or(|(ours, theirs)| ours == theirs)
            && ((is_summary && is_same_place) || are_both_of_old_state)
    }

    pub(super) fn fold(&mut self, diagnostic: &Diagnostic, unit: &str) {
        self.count += 1;
        self.complete_from(diagnostic);
        self.note(Occurrence::of(diagnostic, unit));
        if self.values.len() < MOST_LISTED {
            self.values.extend(value_pair(diagnostic));
        }
    }

    pub(super) fn note(&mut self, occurrence: Occurrence) {
        if let Some(vaguer) = self.occurrences.iter_mut().find(|known| known.is_told_by(&occurrence)) {
            let phase = if vaguer.address.is_some() {
                vaguer.phase.or(occurrence.phase)
            } else {
                occurrence.phase.or(vaguer.phase)
            };
            *vaguer = Occurrence { phase, ..occurrence };
        } else if let Some(fuller) = self.occurrences.iter_mut().find(|known| occurrence.is_told_by(known)) {
            fuller.phase = fuller.phase.or(occurrence.phase);
        } else if self.occurrences.len() < MOST_OCCURRENCES {
            self.occurrences.push(occurrence);
        } else {
            self.is_partial = true;
        }
        // Several lines tell of one crash, so it counts once for each resource.
        let is_crash = self.signature.kind == Kind::PluginCrash;
        self.count = if is_crash { self.occurrences.len() } else { self.count.max(self.occurrences.len()) };
    }

    /// An error that names no resource is taken to be about the only one that its run was working on.
    /// That guess serves the advice; it enters the signature only for a crash, whose fingerprint ignores it.
    pub(super) fn place_at(&mut self, at: usize, resource: ResourceAddress) {
        let may_be_it = match &self.signature.place {
            Place::Resource(_, named) => **named == resource.resource_type,
            Place::Provider => false,
            Place::Unknown => self.is_provider_bug(),
        };
        if may_be_it {
            self.occurrences[at].address.clone_from(&resource.text);
        }
        if self.signature.kind == Kind::PluginCrash {
            self.complete_from(&Diagnostic {
                subject: Subject::Resource(resource),
                ..self.diagnostic.clone()
            });
        }
    }

    /// Takes the provider and the subject from another printing, if this one lacks them.
    pub(super) fn complete_from(&mut self, other: &Diagnostic) {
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
            self.fingerprint = self.signature.fingerprint();
        }
    }
}

fn value_pair(diagnostic: &Diagnostic) -> Option<[Value; 2]> {
    let problem = diagnostic.problem()?;
    let planned =
        problem.planned.as_ref().filter(|value| matches!(value, Value::String(_) | Value::Number(_)))?;
    Some([planned.clone(), problem.actual.clone()?])
}

/// The first few, each once.
fn listed<'a>(texts: impl Iterator<Item = &'a String>) -> Vec<String> {
    let mut listed: Vec<String> = Vec::new();
    for text in texts {
        if listed.len() < MOST_LISTED && !listed.contains(text) {
            listed.push(text.clone());
        }
    }
    listed
}
